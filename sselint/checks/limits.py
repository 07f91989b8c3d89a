"""Time limits: idle against a silence, and total and draining against a duration."""

from functools import cache
from math import ceil, inf
from typing import Any

from sselint.checks.findings import about, unknown
from sselint.model import Finding, Kind, Limit, Response, Severity, Step, Verdict
from sselint.model.duration import format_duration

_MARGIN = 1.25
_HEARTBEATS = (15, 10, 5, 2, 1)
_EFFECTS = {Severity.ERROR: Verdict.CUT, Severity.WARNING: Verdict.FRAGILE, Severity.NOTE: Verdict.STREAMS}


def raised_limit(seconds: float) -> int:
    """The limit that a fix writes: a margin above `seconds`, rounded up to a round figure."""
    wanted = seconds * _MARGIN
    step = 1 if wanted <= 10 else 5 if wanted <= 60 else 60
    return max(1, ceil(wanted / step) * step)


def raised_within(seconds: float, ceiling: float | None) -> int | None:
    """The same, where the platform allows no more than a ceiling. None where that is not enough."""
    return int(min(raised_limit(seconds), ceiling or inf)) if seconds < (ceiling or inf) else None


@cache
def heartbeat_within(limit: float) -> float:
    """A heartbeat interval that fits twice into an idle limit."""
    return next((interval for interval in _HEARTBEATS if interval * 2 <= limit), limit / 2)


def is_sure_to_cut(limit: float, response: Response) -> bool:
    """Whether an idle limit ends the stream. A heartbeat at an unknown interval may outrun any but 0."""
    return limit <= response.silence if response.is_silence_known else not limit


def doubt_about(finding: Finding, response: Response) -> str:
    """Why a finding about a silence may not hold, if there is a reason."""
    if response.is_silence_known or finding.kind is not Kind.IDLE or finding.effect is not Verdict.CUT:
        return ""
    return "" if finding.limit == 0 else "unless its heartbeat, whose interval is unknown, comes sooner"


def idle(step: Step[Any], limit: Limit) -> Finding | None:
    response, seconds = step.response, limit.setting.value
    finding = _outlasted(step, limit, Kind.IDLE, response.silence, "can be silent for")
    if finding is None or seconds is None:
        return finding
    heartbeat = f"have the app send a heartbeat every {format_duration(heartbeat_within(seconds))}"
    if not response.is_silence_known:
        heartbeat = "declare the heartbeat's interval with --heartbeat"
    elif response.held and response.heartbeat:
        finding.message += " because a hop further in holds its heartbeat"
        heartbeat = "stop the hop further in from holding bytes, so that the heartbeat gets this far"
    if not finding.advice:
        ceiling = format_duration(limit.ceiling or 0)
        finding.advice = f"{heartbeat}: this limit cannot be raised above {ceiling}{limit.ceiling_caveat}"
    else:
        finding.advice += (f", or {heartbeat}" if seconds >= 1 and not response.held else "") + limit.caveat
    finding.consequence = finding.consequence or (
        f"after {format_duration(seconds)} of silence the stream ends with no error event, "
        "or fails if no header was sent yet"
        if seconds
        else "the stream fails at the first pause: 0 does not mean unlimited"
    )
    return finding


def total(step: Step[Any], limit: Limit, kind: Kind = Kind.TOTAL) -> Finding | None:
    """No heartbeat lifts a limit on the whole response."""
    finding = _outlasted(step, limit, kind, step.response.duration, "can last")
    if finding and limit.setting.value is not None:
        shown, ceiling = format_duration(limit.setting.value), format_duration(limit.ceiling or 0)
        finding.advice = (
            finding.advice or f"serve the stream another way, or resume it: this limit cannot exceed {ceiling}"
        )
        finding.consequence = finding.consequence or f"the stream ends after {shown}, even while events flow"
    return finding


def drain(step: Step[Any], limit: Limit) -> Finding | None:
    """Only a stream that starts at the very moment of a deploy needs more than its own length."""
    return None if limit.setting.value == step.response.duration else total(step, limit, Kind.OTHER)


def _outlasted(step: Step[Any], limit: Limit, kind: Kind, needed: float, verb: str) -> Finding | None:
    """Its advice is empty where the limit cannot be raised far enough."""
    setting = limit.setting
    if not setting.unknown and (setting.value is None or setting.value > needed):
        return None
    more = {"rule": limit.rule, "kind": kind, "subject": limit.subject, "related": limit.related}
    if setting.value is None:
        finding = unknown(step, setting, f"make sure that it is above {format_duration(needed)}", **more)
        if limit.severity is Severity.NOTE:
            # Not knowing cannot be worse than the worst that could be known.
            finding.severity, finding.effect = Severity.NOTE, Verdict.STREAMS
        return finding
    shown, wanted = format_duration(setting.value), raised_within(needed, limit.ceiling)
    message = f"{setting.name} is {shown}, and the stream {verb} {format_duration(needed)}"
    sees, advice = limit.consequence.replace("{limit}", shown), limit.change.replace("{seconds}", str(wanted))
    effect = _EFFECTS[limit.severity]
    return about(
        step, setting, effect, message, sees, advice if wanted else "", limit=setting.value, length=needed, **more
    )
