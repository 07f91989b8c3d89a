"""Durations as nginx and Go spell them, held as seconds."""

import re
from functools import lru_cache

from sselint.model.http import UNKNOWN_INTERVAL
from sselint.model.regexes import lazy_regex

_UNIT_SECONDS = (7 * 86400, 86400, 3600, 60, 1, 0.001, 1)
# As ngx_parse_time reads a timeout: units from large to small, each once, then perhaps bare seconds.
# "1m" must not take the "m" of "1ms", and a space after a number stands for "s".
_DURATION = lazy_regex(
    r"(?=.*[0-9])(?:([0-9]*)w *)?(?:([0-9]*)d *)?(?:([0-9]*)h *)?(?:([0-9]*)m(?!s) *)?"
    r"(?:(?:([0-9]*)s *)?(?:([0-9]*)ms *)?|([0-9]*) +)([0-9]*)"
)
_GO_UNITS = {"ns": 1e-9, "us": 1e-6, "\u00b5s": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600, "d": 86400}
_GO_PART = rf"([0-9]+\.?[0-9]*|\.[0-9]+)({'|'.join(_GO_UNITS)})"
_LARGEST_MILLISECONDS = 2**63 - 1
_LONGEST_SPELLING = 100


@lru_cache(maxsize=1024)
def parse_duration(text: str) -> float | None:
    """Seconds, or None where nginx would refuse the text as a timeout."""
    match = _DURATION.fullmatch(text) if len(text) <= _LONGEST_SPELLING else None
    if not match:
        return None
    parts = zip(match.groups(), (*_UNIT_SECONDS, 1), strict=True)
    seconds = round(sum(int(number) * unit for number, unit in parts if number), 3)
    return seconds if seconds * 1000 <= _LARGEST_MILLISECONDS else None


def parse_go_duration(text: str) -> float | None:
    """As Go's `time.ParseDuration` reads it, and days too. None for a number with no unit, other than 0."""
    if len(text) > _LONGEST_SPELLING or not re.fullmatch(f"[-+]?(?:0|(?:{_GO_PART})+)", text):
        return None
    seconds = sum(float(number) * _GO_UNITS[unit] for number, unit in re.findall(_GO_PART, text))
    return round(-seconds if text[0] == "-" else seconds, 9)


def format_duration(seconds: float) -> str:
    """A spelling that `parse_duration` and nginx both read back."""
    return f"{int(seconds)}s" if seconds == int(seconds) else f"{round(seconds * 1000)}ms"


def how_often(interval: float) -> str:
    return "at an unknown interval" if interval == UNKNOWN_INTERVAL else f"every {format_duration(interval)}"
