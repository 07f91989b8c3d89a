"""What holds a stream's events at the edge: the cache, compression, buffering and quick tunnels."""

from sselint.model import Finding, Kind, Severity, Verdict
from sselint.model.http import EVENT_STREAM
from sselint.model.regexes import lazy_regex
from sselint.platforms.cloudflare.checks.registry import checks, finding_for
from sselint.platforms.cloudflare.defaults import COMPRESSED_TYPES, INSPECTED_TYPES
from sselint.platforms.cloudflare.precedence import Ruling
from sselint.platforms.cloudflare.rulings import Rulings
from sselint.platforms.cloudflare.zone import (
    CACHE_RULES,
    COMPRESSION_RULES,
    CONFIGURATION,
    PAGE_RULES,
    RESPONSE_CACHE_RULES,
    RESPONSE_HEADERS,
    SETTINGS,
    QuickTunnel,
    Topic,
)

_FORBIDS_STORAGE = lazy_regex(r"no-store|no-cache|private|\b(?:s-maxage|max-age)=0+\b")
# Strongest first.
_CACHE_HEADERS = ("cloudflare-cdn-cache-control", "cdn-cache-control", "cache-control")
_REPLAY = "a client gets a replay of another client's events, and waits while that other stream is open"


@checks.rule("cloudflare-cache", Kind.CACHE)
def cache(seen: Rulings) -> Finding | None:
    eligible = seen.over_cases(seen.eligibility)
    if eligible is None:
        return None
    stream, title = seen.request, eligible.rule.title
    advice = 'add a last cache rule that matches the stream and sets "cache" to false'
    storable = seen.ruling(Topic.STORAGE, RESPONSE_CACHE_RULES, default=seen.by_default(Topic.STORAGE))
    forced = seen.ruling(Topic.FORCED_TTL, CACHE_RULES, PAGE_RULES)
    if storable and forced:
        by = "" if forced.rule is eligible.rule else f", for which {forced.rule.title} sets the time"
        message = f"{title} caches {stream.label} whatever the app's headers say{by}"
        ruling = eligible.doubting(*forced.doubts, *storable.doubts)
        return finding_for(ruling, Severity.ERROR, Verdict.HELD, message, _REPLAY, advice)
    control = next((value for name in _CACHE_HEADERS if (value := seen.response.headers.get(name)) is not None), None)
    if storable and control is not None and not _FORBIDS_STORAGE.search(control.lower()) and "age=" in control.lower():
        message = f"{title} caches {stream.label}, and the app's Cache-Control allows it"
        return finding_for(eligible.doubting(*storable.doubts), Severity.ERROR, Verdict.HELD, message, _REPLAY, advice)
    consequence = "the stream passes through the cache, which may hold its events"
    if storable and not _FORBIDS_STORAGE.search((control or "").lower()):
        consequence += ", and may replay them to other clients unless the app forbids it with Cache-Control"
    message = f"{title} makes {stream.label} eligible for the cache"
    return finding_for(eligible, Severity.WARNING, Verdict.FRAGILE, message, consequence, advice)


def _transformable(seen: Rulings) -> Ruling | None:
    """None where `no-transform` surely reaches the compressor."""
    protected = "no-transform" in (seen.response.headers.get("cache-control") or "").lower()
    default = None if protected else seen.by_default(Topic.TRANSFORMABLE)
    return seen.ruling(Topic.TRANSFORMABLE, RESPONSE_HEADERS, RESPONSE_CACHE_RULES, default=default)


@checks.rule("cloudflare-compression", Kind.COMPRESSION)
def compression(seen: Rulings) -> Finding | None:
    forced = seen.ruling(Topic.FORCED_COMPRESSION, COMPRESSION_RULES)
    transformable = forced and _transformable(seen)
    if not (forced and transformable):
        return None
    codec = f" with {forced.effect.detail}" if forced.effect.on else ""
    return finding_for(
        forced.doubting(*transformable.doubts),
        Severity.WARNING,
        Verdict.FRAGILE,
        f"{forced.rule.title} compresses {seen.request.label}{codec}",
        "the compressor may hold events until it has enough to send",
        'add a last compression rule that matches the stream with the algorithm "none", or have the app send'
        ' "Cache-Control: no-transform"',
    )


@checks.rule("cloudflare-response-buffering", Kind.BUFFERING)
def response_buffering(seen: Rulings) -> Finding | None:
    ruling = seen.ruling(Topic.RESPONSE_BUFFERING, PAGE_RULES, SETTINGS)
    return ruling and finding_for(
        ruling,
        Severity.WARNING,
        Verdict.FRAGILE,
        f"{ruling.rule.title} turns response_buffering on for {seen.request.label}",
        "where this deprecated setting still acts, the client gets nothing until the stream ends",
        'set response_buffering to "off"',
    )


@checks.rule("cloudflare-content-type", Kind.COMPRESSION)
def content_type(seen: Rulings) -> Finding | None:
    media_type = seen.response.media_type
    if media_type not in COMPRESSED_TYPES.value:
        return None
    by_type = seen.by_default(Topic.COMPRESSION_BY_TYPE)
    compressed = _transformable(seen) and seen.ruling(Topic.COMPRESSION_BY_TYPE, COMPRESSION_RULES, default=by_type)
    inspected = None
    if media_type in INSPECTED_TYPES.value:
        inspected = seen.ruling(Topic.INSPECTION, CONFIGURATION, default=seen.by_default(Topic.INSPECTION))
    ruling = compressed or inspected
    if ruling is None:
        return None
    acts = ["compresses"] * bool(compressed) + ["inspects"] * bool(inspected)
    remedies = ['have the app send "Cache-Control: no-transform"'] * bool(compressed)
    remedies += ['set response_body_buffering to "none" in a configuration rule'] * bool(inspected)
    return finding_for(
        ruling,
        Severity.WARNING,
        Verdict.FRAGILE,
        f"Cloudflare {' and '.join(acts)} {seen.request.label}, because it is labelled {media_type}",
        "the first events may wait until more have arrived",
        f"label the stream {EVENT_STREAM}, or {' and '.join(remedies)}",
    )


@checks.rule("cloudflare-quick-tunnel", Kind.BUFFERING)
def quick_tunnel(seen: Rulings) -> Finding | None:
    if not isinstance(seen.zone, QuickTunnel):
        return None
    held = seen.request.method == "GET"
    return Finding(
        Severity.ERROR if held else Severity.WARNING,
        Verdict.HELD if held else Verdict.FRAGILE,
        f"{seen.request.label} goes through a quick tunnel, which does not support event streams",
        seen.zone.span,
        consequence="the events of a GET arrive only when it ends; a POST streams today, but is not promised to",
        advice='use a named tunnel: "cloudflared tunnel create NAME", then "cloudflared tunnel run NAME"',
    )
