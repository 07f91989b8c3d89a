"""The rules that are particular to Caddy."""

from collections.abc import Iterator

from sselint.checks.findings import about, refusal
from sselint.model import Checks, Finding, Kind, Label, Origin, Setting, Step, Verdict
from sselint.model.duration import parse_go_duration
from sselint.platforms.caddy.routes import CaddyForward, Route
from sselint.platforms.caddy.syntax import UNKNOWN, Directive
from sselint.sources.patterns import glob_matches

# github.com/caddyserver/caddy, commits 976469ca0 and 9f97df227.
_ENCODE_FLUSHES_FROM = (2, 9)
_BUFFER_RESPONSES_GONE_FROM = (2, 8)
_ENCODED_TYPES = ("text/*", "application/json*")

checks = Checks[Step[CaddyForward]]()


@checks.rule("caddy-encode", Kind.COMPRESSION)
def old_encoder(step: Step[CaddyForward]) -> Finding | None:
    tag, response = step.forward.hop.tag, step.response
    if not tag or tag.version >= _ENCODE_FLUSHES_FROM or response.headers.get("content-encoding"):
        return None
    for handler, is_sure in step.forward.wrappers:
        if is_sure and handler.name == "encode" and _encodes(handler.directive, response.media_type):
            return about(
                step,
                Setting("encode", True, Origin.EXPLICIT, handler.directive.span),
                Verdict.FRAGILE,
                f"encode compresses {response.media_type}, and Caddy {tag.text} does not flush what it compresses",
                "if the first event is over 512 bytes, events arrive in one lump",
                "upgrade to Caddy 2.9 or later, or give encode a matcher that leaves out the stream's path",
                related=(Label(tag.span, "the version is pinned here"),),
            )
    return None


def _encodes(encode: Directive, media_type: str) -> bool:
    conditions = [[line.name, *line.args] for line in encode.all("match", "header")]
    conditions += [line.args for line in encode.all("match") if line.args]
    listed = [words[2] for words in conditions if words[2:] and words[1].lower() == "content-type"]
    return any(glob_matches(pattern, media_type) for pattern in listed or _ENCODED_TYPES)


def refusals(route: Route) -> Iterator[Finding]:
    """The settings of a route with which Caddy does not start."""
    for directive in filter(None, [route.read_timeout, *route.writes.values()]):
        written = " ".join(directive.args)
        if UNKNOWN not in written and "{" not in written and parse_go_duration(written) is None:
            yield _refusal(directive, f"{directive.name} needs one duration", "write a number and a unit, such as 300s")
    is_current = not route.tag or route.tag.version >= _BUFFER_RESPONSES_GONE_FROM
    for directive in route.directive.all("buffer_responses") if is_current else ():
        yield _refusal(directive, "Caddy 2.8 and later have no buffer_responses", "delete it")


def _refusal(directive: Directive, message: str, advice: str) -> Finding:
    sees = "Caddy refuses the whole config"
    return refusal("caddy-invalid-value", message, directive.span, sees, advice, directive.name)
