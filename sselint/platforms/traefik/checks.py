"""The rules that are particular to Traefik."""

from collections.abc import Iterator

from sselint.checks.findings import about, refusal, unknown
from sselint.model import Checks, Finding, Kind, Label, Origin, Setting, Step, Verdict
from sselint.platforms.traefik.entry_points import WRITE_TIMEOUT, seconds_in
from sselint.platforms.traefik.options import Option
from sselint.platforms.traefik.routers import TraefikForward

COMPRESS_RULE = "traefik-compress"
# github.com/traefik/traefik/pull/11583. A tag with no patch number means the last patch, so 3.3 flushes.
_COMPRESS_HOLDS_FROM, _COMPRESS_FLUSHES_FROM = (3, 0), (3, 3, 5)

checks = Checks[Step[TraefikForward]]()


@checks.rule(COMPRESS_RULE, Kind.COMPRESSION)
def old_compressor(step: Step[TraefikForward]) -> Finding | None:
    tag, media_type = step.forward.hop.tag, step.response.media_type
    if not (tag and tag.version and _COMPRESS_HOLDS_FROM <= (*tag.version, 99)[:3] < _COMPRESS_FLUSHES_FROM):
        return None
    for compress in compressors(step):
        setting = Setting("compress", True, Origin.EXPLICIT, compress.span)
        advice = f"add {media_type} to excludedContentTypes, or upgrade to Traefik 3.3.5 or later"
        if compress["includedcontenttypes"]:
            advice = f"take {media_type} out of includedContentTypes, or upgrade to Traefik 3.3.5 or later"
        if any(one.is_unknown for one in (compress, *compress.entries.values())):
            return unknown(step, setting, advice)
        message = f"compress takes {media_type}, and Traefik {tag.text} does not flush its first kilobyte"
        sees = "a client that accepts Brotli, as browsers do, gets no event until that much has come"
        related = (Label(tag.span, "the version is pinned here"),)
        return about(step, setting, Verdict.FRAGILE, message, sees, advice, related=related)
    return None


def compressors(step: Step[TraefikForward]) -> Iterator[Option]:
    """Those that may sit on the response. One that offers gzip alone flushes."""
    media_type = step.response.media_type
    for one in () if step.response.headers.get("content-encoding") else step.forward.middlewares:
        compress = one.options["compress"]
        included, least = compress["includedcontenttypes"], compress["minresponsebodybytes"].text
        is_taken = not included.words or included.is_unknown or media_type in _types(included)
        is_spared = media_type in _types(compress["excludedcontenttypes"]) or compress["encodings"].words == ["gzip"]
        if compress.is_on and is_taken and not is_spared and least != "1":
            yield compress


def _types(option: Option) -> list[str]:
    return [word.partition(";")[0].strip().lower() for word in option.words]


def refusals(static: Option) -> Iterator[Finding]:
    """The settings with which Traefik does not start."""
    for entry_point in static["entrypoints"].entries.values():
        option = entry_point[WRITE_TIMEOUT]
        if option.text and not option.is_unknown and seconds_in(option.text) is None:
            message, sees = "writeTimeout is not a duration", "Traefik does not start"
            advice = "write whole seconds, or a number with s, m or h, such as 300s"
            yield refusal("traefik-invalid-value", message, option.span, sees, advice, entry_point.name)
