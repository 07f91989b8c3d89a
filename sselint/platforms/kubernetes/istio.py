"""Istio's VirtualServices. github.com/istio/api at b8f8791: networking/v1alpha3/virtual_service.proto."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sselint.model import Kind, Limit
from sselint.model.duration import parse_go_duration
from sselint.platforms.kubernetes.hops import Match, Rule
from sselint.platforms.kubernetes.manifests import Cluster, Manifest
from sselint.platforms.kubernetes.routing import host_of, service_named
from sselint.platforms.kubernetes.timers import TimedRoute, Timer, written
from sselint.sources.project import Project
from sselint.sources.values import Value, unknown

_MATCHES = {"exact": Match.EXACT, "prefix": Match.START, "regex": Match.REGEX}
_UNCONDITIONAL = {"name", "uri", "ignoreUriCase", "method", "statPrefix"}
_MAX_DELEGATIONS = 32


def istio_rules(project: Project, cluster: Cluster, *, has_other_routes: bool) -> Iterator[Rule]:
    services = [one for one in cluster.all("VirtualService") if one.in_input and one.spec["http"]]
    has_entrance = has_other_routes or any(map(_gateways, services))
    delegates = Counter[Manifest]()
    for service in services:
        if not service.spec["hosts"].items:
            continue
        if has_entrance and not _gateways(service):
            project.skip(f"{service.title} names no gateway, so only calls within the mesh pass it", service.span)
        else:
            yield from _rules(project, cluster, service, delegates)
    for service in services:
        if not (service.spec["hosts"].items or service in delegates):
            project.skip(f"no VirtualService that was read delegates to {service.title}", service.span)


def _gateways(service: Manifest) -> tuple[str, ...]:
    return tuple(sorted({one.partial.rpartition("/")[2] for one in service.spec["gateways"].items} - {"mesh"}))


def _entries(
    project: Project, cluster: Cluster, service: Manifest, delegates: Counter[Manifest]
) -> Iterator[tuple[Manifest, Value, Value]]:
    """Each route in order, with its object and the route that delegates to it, or itself."""
    for outer in service.spec["http"].items:
        if not (to := outer["delegate"]):
            yield service, outer, outer
        elif found := cluster.find("VirtualService", to["name"], service, to["namespace"].text or service.namespace):
            delegates[found] += 1
            if delegates[found] <= _MAX_DELEGATIONS:
                yield from ((found, inner, outer) for inner in found.spec["http"].items)
            else:
                project.skip(f"more than {_MAX_DELEGATIONS} routes delegate to {found.title}", to.span)
        else:
            project.skip("the VirtualService that this route delegates to is not in the input", to.span)


def _rules(project: Project, cluster: Cluster, service: Manifest, delegates: Counter[Manifest]) -> Iterator[Rule]:
    gateways = _gateways(service)
    table = ("istio", gateways or service, service.overlay)
    hosts = {host_of(one): one.partial for one in service.spec["hosts"].items} if gateways else {None: "mesh"}
    for index, (owner, route, outer) in enumerate(_entries(project, cluster, service, delegates)):
        matches: Sequence[Value] = (route["match"] or outer["match"]).items or [Value(None, route.span)]
        uris = [match["uri"] or outer["match"]["uri"] if route is not outer else match["uri"] for match in matches]
        hop = TimedRoute(owner, route, _path(uris[0])[0] or "/")
        holder = route if route["timeout"] else outer
        if timeout := holder["timeout"]:
            setting = written("timeout", timeout, parse_go_duration(timeout.partial))
            advice = "raise timeout to {seconds}s, or delete it for no limit"
            hop.timers = [Timer(Kind.TOTAL, Limit("kubernetes-istio-timeout", setting, advice), holder, "timeout")]
        is_last = False
        for match, uri in zip(matches, uris, strict=True):
            if gateways and match["gateways"].texts == ["mesh"]:
                continue
            path, kind = _path(uri)
            method = match["method"]["exact"].text
            is_conditional = bool(match.entries.keys() - _UNCONDITIONAL or (match["method"] and not method))
            takes_all = (path, kind) == ("/", Match.START) and not (is_conditional or method)
            is_last |= takes_all
            if path and kind is Match.REGEX:
                path = f"^(?:{path})$"
            elif path and match["ignoreUriCase"].flag:
                path, kind = f"^{re.escape(path)}{'$' * (kind is Match.EXACT)}", Match.REGEX_ANY_CASE
            for to in (one["destination"] for one in route["route"].items):
                name = service_named(to["host"])
                for host, site in hosts.items():
                    rule = Rule(hop, table, "" if host == "*" else host, path, kind, match.span, name)
                    # Where several objects share a host, the routes that take every request go last.
                    rule.rank, rule.method, rule.conditional = (not takes_all, -index), method, is_conditional
                    rule.port, rule.rewrite, rule.site = to["port"]["number"], _rewrite(route["rewrite"], kind), site
                    yield rule
        if is_last:
            return


def _path(uri: Value) -> tuple[str | None, Match]:
    key = next((key for key in _MATCHES if uri[key]), "prefix")
    return None if uri[key].unknown else uri[key].text or "/", _MATCHES[key]


def _rewrite(rewrite: Value, kind: Match) -> Value:
    if rewrite["uriRegexRewrite"] or (rewrite["uri"] and kind is Match.REGEX_ANY_CASE):
        return unknown(rewrite.span, "a regex rewrites the path")
    return rewrite["uri"]
