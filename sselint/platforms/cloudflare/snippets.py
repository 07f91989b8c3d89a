"""Rules and settings to print, as API calls or as Terraform for either provider."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from sselint.checks.limits import heartbeat_within, raised_within
from sselint.model import Certainty, Snippet, Stream
from sselint.model.duration import format_duration
from sselint.model.regexes import lazy_regex
from sselint.platforms.cloudflare import defaults
from sselint.platforms.cloudflare.zone import (
    CACHE_RULES,
    COMPRESSION_RULES,
    CONFIGURATION,
    FIREWALL,
    Dialect,
)
from sselint.sources.editing import as_hcl
from sselint.sources.signs import names_a_stream

CLOUDFLARE_ID = lazy_regex(r"[0-9a-f]{32}")
_LONGEST_EXPRESSION = 4096


class Remedy(NamedTuple):
    """A rule that exempts streams from something."""

    phase: str
    description: str
    action: str
    parameters: Mapping[str, object]
    caveat: str = ""


class Target(NamedTuple):
    """Where a snippet goes. `zone` and `ruleset` are ids or Terraform references, and empty where not known."""

    dialect: Dialect
    zone: str = ""
    ruleset: str = ""


class _Reference(str):
    """Terraform text that is not a string."""


BYPASS_CACHE = Remedy(CACHE_RULES, "Do not cache event streams", "set_cache_settings", {"cache": False})
NO_COMPRESSION = Remedy(
    COMPRESSION_RULES, "Do not compress event streams", "compress_response", {"algorithms": [{"name": "none"}]}
)
NO_INSPECTION = Remedy(
    CONFIGURATION,
    "Do not buffer streamed responses",
    "set_config",
    {"response_body_buffering": "none"},
    "Security features that read response bodies no longer see these.",
)


def skip(parameters: Mapping[str, object]) -> Remedy:
    caveat = "This lets every client past those defences on these paths, so the app has to authenticate them."
    return Remedy(FIREWALL, "Do not challenge event streams", "skip", parameters, caveat)


def heartbeat_comments(limit: float) -> list[str]:
    return [
        f"Cloudflare ends a stream after {format_duration(limit)} without a byte. Have the app send a comment",
        f'(": ping" and an empty line) at once, and then every {format_duration(heartbeat_within(limit))}.',
    ]


def advice_snippet(comments: Sequence[str]) -> Snippet:
    return Snippet("cloudflare/advice.txt.j2", {"comments": comments})


def rule_snippets(
    remedy: Remedy, streams: Iterable[Stream], target: Target, *, rewritten: bool = False
) -> Iterator[Snippet]:
    """`rewritten` says that a URL rewrite may have changed the streams' paths by the time the rule runs."""
    first = remedy.phase == FIREWALL
    rules: list[dict[str, object]] = [
        {
            "description": remedy.description,
            "expression": expression,
            "action": remedy.action,
            "action_parameters": remedy.parameters,
            "enabled": True,
        }
        for expression in _expressions(streams, "raw." if rewritten else "")
    ]
    comments = [f"Cloudflare: {remedy.description.lower()}.", *filter(None, [remedy.caveat])]
    shared = {"comments": comments, "phase": remedy.phase, "rules": rules}
    if target.dialect is Dialect.API:
        ids = {"zone_id": _id(target.zone), "ruleset_id": _id(target.ruleset)}
        for rule in rules:
            body = json.dumps(rule | ({"position": {"index": 1}} if first else {}), indent=2)
            yield Snippet("cloudflare/rule.sh.j2", {**shared, **ids, "quoted_body": shlex.quote(body)})
        return
    blocks = target.dialect is Dialect.TERRAFORM_V4
    body_fields = {"zone_id": _zone_id(target), "name": "default", "kind": "zone", "phase": remedy.phase}
    name = f"streams_{remedy.phase.removeprefix('http_')}"
    lines = _body({"rules": rules}, "", blocks) if blocks else (f"{_value(rule, '')}," for rule in rules)
    yield Snippet(
        "cloudflare/rule.tf.j2",
        {
            **shared,
            "ruleset": target.ruleset,
            "position": "first" if first else "last",
            "rule": "\n".join(lines),
            "resource": _resource("cloudflare_ruleset", name, {**body_fields, "rules": rules}, blocks),
        },
    )


def setting_snippet(name: str, value: str | int, target: Target, comments: Sequence[str]) -> Snippet:
    shared = {"comments": comments, "name": name, "value": value}
    if target.dialect is Dialect.API:
        body = shlex.quote(json.dumps({"value": value}))
        return Snippet("cloudflare/setting.sh.j2", {**shared, "zone_id": _id(target.zone), "quoted_body": body})
    zone = {"zone_id": _zone_id(target)}
    if target.dialect is Dialect.TERRAFORM_V4:
        resource = _resource("cloudflare_zone_settings_override", name, {**zone, "settings": {name: str(value)}}, True)
    else:
        resource = _resource("cloudflare_zone_setting", name, {**zone, "setting_id": name, "value": str(value)}, False)
    return Snippet("cloudflare/setting.tf.j2", {**shared, "resource": resource})


def zone_snippets(streams: Sequence[Stream], target: Target, *, enterprise: bool) -> Iterator[Snippet]:
    """What lets these streams through a zone, whatever its other rules cache or compress."""
    silence = max(stream.response.silence for stream in streams)
    if silence >= defaults.READ_TIMEOUT.value:
        wanted = raised_within(silence, defaults.MAX_READ_TIMEOUT.value) if enterprise else None
        if wanted:
            yield setting_snippet("proxy_read_timeout", wanted, target, ["Only an Enterprise plan accepts this."])
        else:
            yield advice_snippet(heartbeat_comments(defaults.READ_TIMEOUT.value))
    yield from rule_snippets(BYPASS_CACHE, streams, target)
    yield from rule_snippets(NO_COMPRESSION, streams, target)
    if inspected := [stream for stream in streams if stream.media_type in defaults.INSPECTED_TYPES.value]:
        yield from rule_snippets(NO_INSPECTION, inspected, target)


def _expressions(streams: Iterable[Stream], prefix: str) -> list[str]:
    """As few as Cloudflare's limit on their length allows."""
    expressions: list[str] = []
    for test in dict.fromkeys(_test(stream, f"{prefix}http.request.uri.path") for stream in streams):
        if expressions and len(longer := f"{expressions[-1]} or {test}") <= _LONGEST_EXPRESSION:
            expressions[-1] = longer
        else:
            expressions.append(test)
    return expressions


def has_own_path(stream: Stream) -> bool:
    """False where only a wide route is known, for all of which a rule would lift the cache, compression or guards."""
    path = stream.path or ""
    if stream.certainty is Certainty.DECLARED:
        return bool(path)
    return bool(path) and (not path.endswith("/") or names_a_stream(path))


def _test(stream: Stream, field: str) -> str:
    path = stream.path or "/"
    # A route that was found by its prefix carries streams below it.
    is_prefix = stream.certainty is Certainty.DETECTED and path.endswith("/") and path != "/"
    test = f"starts_with({field}, {_quoted(path)})" if is_prefix else f"{field} eq {_quoted(path)}"
    # Discovery fills in a route's parameters with 1.
    parameter = r"\{\w+\}|1" if stream.certainty is Certainty.DETECTED else r"\{\w+\}"
    pattern, parameters = re.subn(rf"(?<=/)(?:{parameter})(?=/|$)", "*", re.sub(r"[\\*]", r"\\\g<0>", path))
    if parameters:
        test = f"{field} strict wildcard {_quoted(pattern + '*' * is_prefix)}"
    host = stream.request.public_host
    return f"(http.host eq {_quoted(host)} and {test})" if host else f"({test})"


def _quoted(text: str) -> str:
    data = text.encode("utf-8", "surrogateescape").replace(b"\\", b"\\\\").replace(b'"', b'\\"')
    return '"' + "".join(chr(byte) if 32 <= byte < 127 else f"\\x{byte:02x}" for byte in data) + '"'


def _id(text: str) -> str:
    return text if CLOUDFLARE_ID.fullmatch(text) else ""


def _zone_id(target: Target) -> str:
    is_reference = re.fullmatch(r"[A-Za-z_][\w-]*(?:\.[\w-]+|\[[0-9]+\])+", target.zone, re.ASCII)
    return _id(target.zone) or _Reference(target.zone if is_reference else "var.zone_id")


def _resource(kind: str, name: str, fields: Mapping[str, object], blocks: bool) -> str:
    return "\n".join([f'resource "{kind}" "{name}" {{', *_body(fields, "  ", blocks), "}"])


def _body(fields: Mapping[str, object], indent: str, blocks: bool) -> Iterator[str]:
    """Laid out as `terraform fmt` does. Provider v4 writes objects, and lists of them, as blocks."""

    def is_nested(field: tuple[str, object]) -> bool:
        value = field[1]
        return isinstance(value, dict) or (isinstance(value, list) and isinstance(value[0], dict))

    for nested, group in groupby(sorted(fields.items(), key=is_nested), is_nested):
        run = dict(group)
        for name, value in run.items():
            if nested and blocks:
                items: list[Any] = value if isinstance(value, list) else [value]
                for item in items:
                    yield from (f"{indent}{name} {{", *_body(item, indent + "  ", blocks), f"{indent}}}")
            else:
                yield f"{indent}{name.ljust(0 if nested else max(map(len, run)))} = {_value(value, indent)}"


def _value(value: object, indent: str) -> str:
    if isinstance(value, _Reference):
        return value
    if isinstance(value, dict):
        return "\n".join(["{", *_body(value, indent + "  ", False), f"{indent}}}"])
    if isinstance(value, list):
        return f"[{', '.join(_value(item, indent) for item in value)}]"
    return as_hcl(value)
