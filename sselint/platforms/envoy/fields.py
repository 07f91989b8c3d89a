"""Fields and durations, as protobuf's JSON mapping spells them."""

import re
from functools import lru_cache

from sselint.model import Origin, Setting
from sselint.model.duration import parse_go_duration
from sselint.model.regexes import lazy_regex
from sselint.sources.values import Value

_DURATION = lazy_regex(r"(?:[0-9]{1,12}(?:\.[0-9]*)?|\.[0-9]+)s")
NOT_A_DURATION = "not a duration that Envoy reads"


@lru_cache(maxsize=512)
def camel(name: str) -> str:
    return re.sub("_(.)", lambda letter: letter[1].upper(), name)


def field(value: Value, path: str) -> Value:
    """What lies at a dotted path. Each name may also be written in camelCase."""
    for name in path.split("."):
        value = value[camel(name) if camel(name) in value.entries else name]
    return value


def duration(name: str, value: Value, default: float | None = None) -> Setting[float]:
    """A duration of 0 is no limit."""
    if value.absent:
        return value.setting(name, default)
    seconds = float(value.partial[:-1]) if _DURATION.fullmatch(value.partial) else None
    if value.is_mapping and value.entries.keys() <= {"seconds", "nanos"}:
        whole, nanos = (value[key].number if value[key] else 0 for key in ("seconds", "nanos"))
        seconds = None if whole is None or nanos is None or min(whole, nanos) < 0 else whole + nanos / 1e9
    if seconds is None:
        return Setting(name, None, Origin.UNKNOWN, value.span, value.provenance or NOT_A_DURATION)
    return Setting(name, seconds or None, Origin.EXPLICIT, value.span, value.provenance)


def is_refused(value: Value) -> bool:
    """A time in another notation. Any other text may be a placeholder."""
    text = value.partial
    return not _DURATION.fullmatch(text) and (value.number is not None or parse_go_duration(text) is not None)
