"""The rules that are particular to HAProxy."""

import re
from collections.abc import Iterator

from sselint.checks.findings import about, refusal
from sselint.checks.limits import idle
from sselint.model import Finding, Kind, Label, Origin, Setting, Step, Verdict
from sselint.platforms.haproxy.routes import HAProxyForward, Route
from sselint.platforms.haproxy.sections import Section
from sselint.platforms.haproxy.syntax import UNKNOWN, Line
from sselint.platforms.haproxy.timeouts import parse_time, value_at

# The branches that compress with SLZ, each with its first release that flushes: github.com/haproxy/haproxy, commit
# 56f15298d. The changelogs list it for 2.6.15 and 2.8.1, and not for 2.4.23 to 2.4.30. That of 2.7 was not checked.
_FLUSHES_FROM = {(2, 4): None, (2, 5): None, (2, 6): 15, (2, 7): 10, (2, 8): 1}


def findings_at(step: Step[HAProxyForward]) -> list[Finding]:
    """A behaviour has room for one idle limit, so the second of TCP mode is judged here."""
    found = [*(idle(step, timeout.limit) for timeout in step.forward.timeouts[1:]), _old_compressor(step)]
    return [finding for finding in found if finding]


def _old_compressor(step: Step[HAProxyForward]) -> Finding | None:
    route, response = step.forward.hop, step.response
    if route.is_tcp or not route.tag or route.tag.version[:2] not in _FLUSHES_FROM:
        return None
    major, minor, *patch = route.tag.version
    mended = _FLUSHES_FROM[major, minor]
    # A tag with no patch number is the branch's last release.
    if mended and (not patch or patch[0] >= mended):
        return None
    # The compressor decides before any `http-response` rule has changed a header.
    if "content-encoding" in response.headers or "no-transform" in response.headers.get("cache-control", ""):
        return None
    algorithms, types = _compression(route, "algo"), _compression(route, "type")
    algorithms = [line for line in algorithms if line.is_sure and re.search("gzip|deflate", " ".join(line.words))]
    prefixes = tuple(word.lower() for line in types if line.is_sure for word in line.words[2:])
    if not algorithms or (types and not response.media_type.startswith(prefixes)):
        return None
    return about(
        step,
        Setting("compression", True, Origin.EXPLICIT, (types or algorithms)[-1].span),
        Verdict.FRAGILE,
        f"HAProxy {route.tag.text} compresses {response.media_type}, and does not flush what it compresses",
        "depending on its size, an event arrives only when the next one is sent",
        "upgrade to HAProxy 2.8.1 or later, or have compression type list only other types",
        related=(Label(route.tag.span, "the version is pinned here"),),
        rule="haproxy-compression",
        kind=Kind.COMPRESSION,
    )


def _compression(route: Route, kind: str) -> list[Line]:
    """The backend's list, where it has one, replaces the frontend's."""
    key = f"compression {kind}"
    return (route.backend.all(key) if route.backend else []) or route.frontend.all(key)


def refusals(section: Section) -> Iterator[Finding]:
    """The idle limits with which HAProxy does not start."""
    for line in section.own("timeout server", "timeout client", "timeout tunnel"):
        at = value_at(line)
        text = " ".join(line.words[at:])
        # What begins with no digit may be a template's placeholder.
        is_plain = line.is_sure and UNKNOWN not in text and text[:1].isdigit()
        if is_plain and (parse_time(text) is None or line.word(at + 1)):
            name = " ".join(line.words[:at])
            message, sees = f"{name} needs one time of at most 24 days", "HAProxy refuses the whole config"
            advice = "write a whole number and a unit in lower case, with no space between, such as 300s"
            yield refusal("haproxy-invalid-value", message, line.upto(at + 1), sees, advice, f"{section.title} {name}")
