"""Findings about one setting."""

from typing import Any

from sselint.model import Finding, Setting, Severity, Span, Step, Verdict

LUMP = "events arrive in one lump, when a buffer fills or the stream ends"
WHOLE = "the client gets nothing until the response has ended, and then every event at once"


def about(
    step: Step[Any], setting: Setting[object], effect: Verdict, message: str, sees: str = "", do: str = "", **more: Any
) -> Finding:
    """As severe as its effect: an error where events are held or cut, and a warning where they may be."""
    severity = Severity.ERROR if effect >= Verdict.HELD else Severity.WARNING if effect else Severity.NOTE
    more.setdefault("written", setting.written)
    return Finding(severity, effect, message, setting.span or step.hop.span, setting.provenance, sees, do, **more)


def unknown(step: Step[Any], setting: Setting[object], advice: str, **more: Any) -> Finding:
    """Unknown never turns into the default: it is a finding under the setting's own rule."""
    return about(step, setting, Verdict.UNKNOWN, f"{setting.name} cannot be known from these files", do=advice, **more)


def refusal(rule: str, message: str, span: Span, sees: str, do: str, subject: str = "") -> Finding:
    """A value that the proxy itself refuses, whatever streams."""
    return Finding(Severity.ERROR, Verdict.CUT, message, span, "", sees, do, subject=subject, rule=rule)
