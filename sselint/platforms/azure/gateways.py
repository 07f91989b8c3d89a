"""An Application Gateway's listeners, rules and path maps."""

from collections.abc import Sequence
from functools import cache

from sselint.model import Buffering, Limit, Target
from sselint.model.behaviour import Cause
from sselint.platforms.azure.defaults import ARM_REQUEST_TIMEOUT, REQUEST_TIMEOUT, RESPONSE_BUFFERING
from sselint.platforms.hosted.routing import Route, Router, Rule, Site, rewrite_to
from sselint.sources.resource import Resource, block, heading
from sselint.sources.values import UNKNOWN_PART, Value, unknown

_BUFFERING, _TIMEOUT = "azure-gateway-buffering", "azure-gateway-timeout"
_STORAGE = ("azurerm_storage_account.", ".blob.core.windows.net", ".web.core.windows.net")


def targets_of(hosts: Sequence[Value], name: str, port: float | None = None) -> list[Target]:
    """Less those that are storage accounts, which serve files and never a stream."""
    return [
        Target((host.text or "").lower(), int(port) if port else None, name, frozenset(host.links))
        for host in hosts
        if not any(mark in text for text in (host.partial, *host.links) for mark in _STORAGE)
    ]


class Gateway(Router):
    def __init__(self, resource: Resource) -> None:
        self._resource, self._is_arm = resource, resource.format == "arm"
        self._blocks = cache(lambda kind: {one["name"].identity: one for one in resource[kind].items})
        self._buffers = resource["global"]["response_buffering_enabled"]
        addresses = (one["public_ip_address_id"] for one in resource["frontend_ip_configuration"].items)
        self.names = resource.aliases.union(*(address.links for address in addresses))
        sites: list[Site] = []
        routing = resource["request_routing_rule"].items
        for rule in sorted(routing, key=lambda rule: rule["priority"].number or 0):
            listener, rules = self._named("http_listener", rule["http_listener_name"]), self._rules(rule)
            port = self._named("frontend_port", listener["frontend_port_name"])["port"].number
            hosts = [one.partial for key in ("host_name", "host_names") for one in listener[key].items if one.partial]
            sites += [Site(host, rules, port) for host in hosts or ["*"]]
        # Priority alone decides (learn.microsoft.com/azure/application-gateway/configuration-listeners). Where it is
        # not known, the listeners without a host name are taken to come last, as Microsoft advises.
        if not all(rule["priority"].number for rule in routing):
            sites.sort(key=lambda site: site.host == "*")
        super().__init__(resource.span, resource.scope, sites)

    @property
    def group(self) -> object:
        """A Bicep file and the JSON that is compiled from it are one gateway twice."""
        return self._resource.scope if self._is_arm else Gateway

    def _named(self, kind: str, name: Value) -> Value:
        blocks = self._blocks(kind)
        if name.identity in blocks or name.absent:
            return blocks.get(name.identity, name)
        if len(blocks) == 1:
            return next(iter(blocks.values()))
        return unknown(name.place, f"no {kind} is known to have this name")

    def _rules(self, rule: Value) -> list[Rule]:
        owner = f"{self._resource.address} {rule['name'].partial.replace(UNKNOWN_PART, '')}".strip()
        if rule.unknown or rule["rule_type"].text == "Basic" or not rule["url_path_map_name"].partial:
            return [Rule("/*", self._route("default route", owner, rule))]
        paths = self._named("url_path_map", rule["url_path_map_name"])
        rules = [
            Rule(path.partial, self._route(f"path {path.partial}", owner, one), ignore_case=True)
            for one in paths["path_rule"].items
            for path in one["paths"].items
        ]
        return [*rules, Rule("/*", self._route("default route", owner, paths, "default_"))]

    def _route(self, name: str, owner: str, rule: Value, prefix: str = "") -> Route | None:
        settings, pool, rewrites = (
            self._named(kind, rule[f"{prefix}{kind}_name"])
            for kind in ("backend_http_settings", "backend_address_pool", "rewrite_rule_set")
        )
        hosts = pool["fqdns"].items or [Value(None, pool.place)]
        targets = targets_of(hosts, pool["name"].text or "", settings["port"].number)
        if not (targets and rule[f"{prefix}backend_http_settings_name"].partial):
            return None
        timeout = settings["request_timeout"]
        key, default = ("requestTimeout", ARM_REQUEST_TIMEOUT) if self._is_arm else ("request_timeout", REQUEST_TIMEOUT)
        limit = timeout.setting(key, default.value)
        is_rewritten = any(one["url"]["path"].partial for one in rewrites["rewrite_rule"].items)
        return Route(
            "azure",
            name,
            heading(rule),
            owner,
            [heading(rule) if prefix else block(rule), block(settings), self._resource.span],
            targets,
            None if is_rewritten else rewrite_to(settings["path"]),
            Limit(_TIMEOUT, limit._replace(span=limit.span or heading(settings)), f"set {key} to {{seconds}}"),
            buffering=self._buffering(),
            editable={_TIMEOUT: timeout, _BUFFERING: self._buffers},
        )

    def _buffering(self) -> Buffering | None:
        # Microsoft documents the buffers for v2 only.
        if self._resource["sku"]["tier"].text in ("Standard", "WAF"):
            return None
        key = "enableResponseBuffering" if self._is_arm else "response_buffering_enabled"
        setting = self._buffers.text_setting(key, RESPONSE_BUFFERING.value)
        on = True if self._buffers.absent else self._buffers.flag
        return Buffering(
            _BUFFERING,
            setting._replace(span=setting.span or self._resource.span),
            on,
            "response buffering is on" if on else "",
            f"set {key} to false in the gateway's globalConfiguration"
            if self._is_arm
            else f"set {key} = false in the global block, which also needs request_buffering_enabled",
            [Cause("the gateway collects the response before it sends it")],
        )
