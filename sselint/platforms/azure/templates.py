"""Application Gateways in Bicep and in ARM's JSON, put into the shape that Terraform gives them."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache

from sselint.model import InputError, Source, Span
from sselint.model.regexes import lazy_regex
from sselint.platforms.azure import GATEWAY
from sselint.platforms.azure.expressions import Expression
from sselint.sources.budget import Budget
from sselint.sources.documents import Node, read_documents
from sselint.sources.project import Project
from sselint.sources.rendering import Rendering
from sselint.sources.resource import Resource
from sselint.sources.unread import place_of
from sselint.sources.values import UNKNOWN_PART, Value, document_value, unknown

_TYPE = "microsoft.network/applicationgateways"
_GATEWAY = lazy_regex(rf"(?im)^[ \t]*resource +(\w+) +'{_TYPE}@[^']*'\s*=")
_DECLARATION = lazy_regex(r"(?m)^[ \t]*(param|var) +(\w+)[^=\n]*+(=)?")
_UNREAD = {
    "a Front Door in Bicep or an ARM template is not read": (
        r"""(?im)(?:^[ \t]*resource +\w+ +'|"type"\s*:\s*")"""
        r"""(?:(?:microsoft\.cdn/profiles/)?afdendpoints(?:/routes)?|microsoft\.network/frontdoors)(?:"|[^'/]*'\s*=)"""
    ),
    "a registry module is not read": (
        r"(?m)^[ \t]*module +\w+ +'br[/:][^']*/(?:application-gateway|front-door|cdn/profile):"
    ),
}
_STRING_OR_COMMENT = lazy_regex(r'"(?:[^"\\]++|\\.)*+"?|(//[^\r\n]*|/\*.*?(?:\*/|\Z))', re.DOTALL)
_GIVEN = lazy_regex(r"""(?m)^[ \t]*(?:param +)?["']?(\w+)["']?[ \t]*[:=]""")
_TO = {"backend_http_settings_name": "backendHttpSettings", "backend_address_pool_name": "backendAddressPool"}
_TO |= {"rewrite_rule_set_name": "rewriteRuleSet"}
# From Terraform's name to ARM's, which for a block comes with the block's own fields.
_Fields = Mapping[str, "str | tuple[str, _Fields]"]
_FIELDS: _Fields = {
    "sku": "sku",
    "global": ("globalConfiguration", {"response_buffering_enabled": "enableResponseBuffering"}),
    "frontend_port": ("frontendPorts", {"port": "port"}),
    "backend_address_pool": ("backendAddressPools", {"fqdns": "backendAddresses"}),
    "backend_http_settings": (
        "backendHttpSettingsCollection",
        {"port": "port", "path": "path", "request_timeout": "requestTimeout"},
    ),
    "http_listener": (
        "httpListeners",
        {"frontend_port_name": "frontendPort", "host_name": "hostName", "host_names": "hostNames"},
    ),
    "request_routing_rule": (
        "requestRoutingRules",
        {"priority": "priority", "rule_type": "ruleType", "http_listener_name": "httpListener", **_TO}
        | {"url_path_map_name": "urlPathMap"},
    ),
    "url_path_map": (
        "urlPathMaps",
        {"path_rule": ("pathRules", {"paths": "paths", **_TO})}
        | {f"default_{own}": f"default{name[0].upper()}{name[1:]}" for own, name in _TO.items()},
    ),
    "rewrite_rule_set": (
        "rewriteRuleSets",
        {"rewrite_rule": ("rewriteRules", {"url": ("actionSet.urlConfiguration", {"path": "modifiedPath"})})},
    ),
}


def gateways_in(project: Project, sources: Sequence[Source], beside: Sequence[str]) -> Iterator[Resource]:
    """`beside` are the files that may give a template its parameters."""
    givers: dict[str, set[Source]] = {}
    for path in beside:
        with suppress(InputError):
            source = project.read(path)
            for name in _GIVEN.findall(source.text):
                givers.setdefault(name.lower(), set()).add(source)
    for source in sources:
        for reason, sign in _UNREAD.items():
            if place := place_of(sign, source):
                project.skip(reason, place)
        given = {name for name, own in givers.items() if len(own) > (source in own)}
        budget = Budget(project, source.name)
        try:
            if source.name.lower().endswith(".bicep"):
                found = list(_from_bicep(source, given, budget))
            else:
                found = [
                    one
                    for node in read_documents(_without_comments(source, budget))
                    for one in _from_json(node, given, budget)
                ]
            for name, heading, body in found:
                if _field(body, "properties.requestRoutingRules").is_list:
                    values = _translated(body, _FIELDS, budget)
                    region = heading._replace(start=min(heading.start, body.span.start), end=body.span.end)
                    yield Resource(
                        GATEWAY, name, name, source.path or source.name, "arm", source, values, heading, region
                    )
                else:
                    project.skip("this Application Gateway's rules are worked out when it is deployed", heading)
        except InputError as error:
            project.skip_for(error)


def _without_comments(source: Source, budget: Budget) -> Source:
    """ARM's JSON may have them."""
    out, done = Rendering(source, budget), 0
    for found in _STRING_OR_COMMENT.finditer(source.text):
        if found[1]:
            out.copy(Span(source, done, found.start()))
            done = found.end()
    if not done:
        return source
    out.copy(Span(source, done, len(source.text)))
    return out.source()


def _parameter(name: str, default: Callable[[], Value] | None, given: Collection[str], place: Span) -> Value:
    if default and name.lower() not in given:
        return default()
    return unknown(place, f"the parameter {name} gets its value from outside the template")


def _from_bicep(source: Source, given: Collection[str], budget: Budget) -> Iterator[tuple[str, Span, Value]]:
    declared = {found[2]: found for found in _DECLARATION.finditer(source.text)}

    def after(found: re.Match[str]) -> Value:
        return Expression(Span(source, found.end(), len(source.text)), named, budget).value()

    @cache
    def named(name: str) -> Value:
        found = declared.get(name)
        if found and found[1] == "param":
            return _parameter(name, (lambda: after(found)) if found[3] else None, given, Span(source, *found.span()))
        return after(found) if found else unknown(Span(source), f"{name} is known once it is deployed")

    for found in _GATEWAY.finditer(source.text):
        yield found[1], Span(source, *found.span()), after(found)


def _from_json(template: Node, given: Collection[str], budget: Budget) -> Iterator[tuple[str, Span, Value]]:
    kinds = ((kind, template.get(kind)) for kind in ("parameters", "variables"))
    declared = {f"{kind} {name}".lower(): one for kind, own in kinds if own for name, one in own.entries.items()}

    def evaluated(node: Node) -> Value:
        text = node.text or ""
        if not (text.startswith("[") and text.endswith("]")) or text.startswith("[["):
            return document_value(node, evaluated)
        span = Span(Source(node.source.name, text), 1, len(text) - 1)
        value = Expression(span, named, budget).value()
        return value.but(place=node.span, syntax=None)

    @cache
    def named(name: str) -> Value:
        kind, _, own = name.partition(" ")
        node = declared.get(name)
        if node and kind == "variables":
            return evaluated(node)
        default = node and node.get("defaultValue")
        return _parameter(own, (lambda: evaluated(default)) if default else None, given, template.span)

    listed = template.get("resources")
    for node in (*listed.items, *listed.entries.values()) if listed else ():
        kind = node.get("type")
        if kind and (kind.text or "").lower() == _TYPE and node.text_at("existing") != "true":
            name = evaluated(node)["name"].partial.replace(UNKNOWN_PART, "") or "gateway"
            yield name, kind.span, evaluated(node)
        elif inner := node.get("properties", "template"):
            passed = node.get("properties", "parameters")
            yield from _from_json(inner, {name.lower() for name in (passed.entries if passed else ())}, budget)


def _field(value: Value, path: str) -> Value:
    """Azure ignores the case of keys."""
    for key in path.split("."):
        value = value[
            key if key in value.entries else {one.lower(): one for one in value.entries}.get(key.lower(), key)
        ]
    return value


def _translated(block: Value, fields: _Fields, budget: Budget) -> Value:
    budget.step()
    if block.is_list:
        return Value([_translated(one, fields, budget) for one in block.items], block.place)
    if block.unknown:
        return block
    properties, entries = _field(block, "properties") or block, {"name": _name(_field(block, "name"))}
    for own, theirs in fields.items():
        value = _field(properties, theirs if isinstance(theirs, str) else theirs[0])
        if not isinstance(theirs, str):
            # A setting of a block that is missing is missing too, and a fix may add both.
            value = _translated(value, theirs[1], budget) if value or own == "global" else value
        elif own == "fqdns":
            value = Value([one["fqdn"] for one in value.items], value.place)
        elif own.endswith("_name") and own != "host_name":
            value = _name(_field(value, "id"))
        entries[own] = value
    return Value(entries, block.place)


def _name(value: Value) -> Value:
    """The last step of an id, spelled so that it is equal for two uses of one unknown name."""
    if not value or (value.unknown and "parameter" not in value.provenance and not value.template):
        return value
    holes = iter(value.holes or [value])
    text = re.sub(re.escape(UNKNOWN_PART), lambda _: f"<{next(holes, value).provenance}>", value.partial)
    return Value(re.sub(r"<the parameter (\w+) [^>]*>", r"<\1>", text).rpartition("/")[2].lower(), value.place)
