"""cloudflared: the routing of a named tunnel, and the commands that start a quick one."""

import re
from collections.abc import Iterator

from sselint.model import InputError, Source, Span
from sselint.model.regexes import lazy_regex
from sselint.model.span import line_before
from sselint.platforms.cloudflare.expressions.literals import encoded
from sselint.platforms.cloudflare.expressions.patterns import validate_regex
from sselint.platforms.cloudflare.expressions.syntax import Comparison, Expression, ExpressionError, joined
from sselint.platforms.cloudflare.reading.conditions import PATH, host_condition, text_with_holes, unknown
from sselint.platforms.cloudflare.zone import Effect, QuickTunnel, Rule, Topic, Tunnel
from sselint.sources.values import Value

_ANSWERS_ITSELF = lazy_regex(r"http_status:|hello[_-]world|(?:ssh|rdp|smb|bastion|socks-proxy)\b")
_COMMAND = lazy_regex(r"""cloudflared(?:\.exe|:[\w.-]+)?(?=[ \t"',])(?:\\\r?\n|[^\n;&|#]){0,500}""")
_SERVICE = lazy_regex(r"""(?:--url|TUNNEL_URL)[=\s\\"',]+([^\s"',]+)""")
_NOT_QUICK = lazy_regex(r"""(?:^|[\s"'])(?:run|access|--(?:token|name|hostname|config)|TUNNEL_(?:TOKEN|NAME))\b""")


def tunnel_of(config: Value, span: Span | None = None) -> Tunnel | None:
    """From cloudflared's config file, or the API's or Terraform's form of it. Raises InputError."""
    ingress = config["ingress"] or config["ingress_rule"]
    entries = ingress.items
    if span is None and not (
        config.is_mapping and ingress.is_list and entries and all(e["service"].text for e in entries)
    ):
        if not (config.is_mapping and config["tunnel"].text and config["credentials-file"] and config["url"].text):
            return None
        return Tunnel(config["tunnel"].span, [_entry(True, config["url"])], [None])
    rules = [_entry(_condition(entry), entry["service"]) for entry in entries]
    hosts = [
        entry["hostname"].text if entry["hostname"].text not in ("", "*") else None
        for entry, rule in zip(entries, rules, strict=True)
        if rule.effects[Topic.SERVICE].on
    ]
    return Tunnel(span or (config["tunnel"] or entries[0]["service"]).span, rules, hosts)


def _entry(condition: Expression, service: Value) -> Rule:
    forwards = not _ANSWERS_ITSELF.match(service.partial)
    return Rule("a tunnel's entry", condition, {Topic.SERVICE: Effect(forwards, service)})


def _condition(entry: Value) -> Expression:
    path = entry["path"]
    on_path: Expression = unknown(path) if path.unknown else True
    if path.text:
        try:
            validate_regex(encoded(path.text))
        except ExpressionError as error:
            raise InputError(str(error), path.span) from None
        on_path = Comparison(PATH, "matches", encoded(path.text))
    return joined("and", [host_condition(text_with_holes(entry["hostname"])), on_path])


def tunnels_in_manifest(document: Value) -> Iterator[Tunnel | QuickTunnel]:
    """In a Compose file or a Kubernetes object. Raises InputError."""
    if document["kind"].text == "ConfigMap":
        for text in document["data"].entries.values():
            if "ingress:" in text.partial and (tunnel := tunnel_of(text.decoded())):
                # The whole string would be too much to quote.
                tunnel.span = (document["metadata"]["name"] or document["kind"]).span
                yield tunnel
    pod = document["spec"]["template"]["spec"] or document["spec"]
    for container in (*document["services"].entries.values(), *pod["containers"].items):
        parts = [container[key] for key in ("entrypoint", "command", "args") if container[key]]
        words = [text for part in parts for text in part.texts]
        if "cloudflared" not in " ".join([container["image"].partial, *words]):
            continue
        variables = container["environment"] or container["env"]
        words += variables.texts + [f"{name}={value.partial}" for name, value in variables.entries.items()]
        words += [f"{item['name'].partial}={item['value'].partial}" for item in variables.items if variables.is_list]
        if service := _quick_service(" ".join(words)):
            yield QuickTunnel((parts[-1] if parts else container["image"]).span, service)


def quick_tunnels_in_script(source: Source) -> Iterator[QuickTunnel]:
    text = source.text
    for command in _COMMAND.finditer(text):
        before = line_before(text, command.start(), 200)
        if not re.search(r"#|\becho\b", before) and (service := _quick_service(command[0])):
            yield QuickTunnel(Span(source, command.start(), command.start() + len(command[0].rstrip())), service)


def _quick_service(command: str) -> str | None:
    """Where a command that starts a quick tunnel sends requests."""
    service = _SERVICE.search(command)
    return service[1] if service and not _NOT_QUICK.search(command) else None
