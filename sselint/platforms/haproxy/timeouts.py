"""HAProxy's idle limits, as written and as they apply to one request."""

from collections.abc import Iterable
from typing import NamedTuple

from sselint.model import Limit, Origin, Setting, Span
from sselint.model.regexes import lazy_regex
from sselint.platforms.haproxy.sections import Rule, Section
from sselint.platforms.haproxy.syntax import Line

SERVER_RULE, TCP_RULE = "haproxy-server-timeout", "haproxy-tcp-timeout"
LONGEST = (2**31 - 1) / 1000
# HAProxy reads no further than the first unit: 1h30m is an hour, and 5sec is 5s.
_TIME = lazy_regex(r"([0-9]{1,20})(?:(us|ms|[smhd]).*)?")
_UNITS = {"us": 1e-6, "ms": 1e-3, None: 1e-3, "s": 1, "m": 60, "h": 3600, "d": 86400}


def parse_time(text: str) -> float | None:
    """Seconds, or None where HAProxy would refuse the text."""
    found = _TIME.fullmatch(text)
    seconds = round(int(found[1]) * _UNITS[found[2]], 6) if found else None
    return seconds if seconds is not None and seconds <= LONGEST else None


def value_at(line: Line) -> int:
    """Which word of a timeout's line is the time."""
    return {"timeout": 2, "http-request": 3}.get(line.words[0], 1)


class Timeout(NamedTuple):
    limit: Limit
    # Where the time is written. None where a variable gives it.
    value: Span | None


def timeout_of(side: str, section: Section, overrides: Iterable[tuple[Rule, bool]] = ()) -> Timeout | None:
    """None where there is no limit. `overrides` are the `set-timeout` rules that the request may have met."""
    name = f"timeout {side}"
    line, holder = section.last(name) or (None, section)
    is_sure = bool(line and line.is_sure)
    for rule, has_run in overrides:
        if rule.line.word(2) == side and rule.section in section.lineage:
            line, holder, is_sure = rule.line, rule.section, has_run
    if line is None:
        return None
    at = value_at(line)
    text, span = line.word(at), line.upto(at + 1)
    seconds = parse_time(text) if is_sure else None
    if seconds == 0:
        return None
    is_literal = span.text.rstrip("\"'").endswith(text) and "$" not in span.text
    if seconds is None:
        why = "its value is not a plain time" if is_sure else "a condition decides whether this line applies"
        setting = Setting[float](name, None, Origin.UNKNOWN, span, why)
    else:
        notes = [f"inherited from {holder.title}"] * (holder is not section) + ["a variable sets it"] * (not is_literal)
        notes += ["a number with no unit is milliseconds"] * text.isdigit()
        origin = Origin.EXPLICIT if holder is section else Origin.INHERITED
        setting = Setting(name, seconds, origin, span, "; ".join(notes))
    limit = Limit(SERVER_RULE if side == "server" else TCP_RULE, setting, f"raise {name} to {{seconds}}s", LONGEST)
    return Timeout(limit, line.spans[at] if is_literal and text else None)
