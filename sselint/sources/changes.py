"""Turning the values that findings want into edits."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sselint.model import Edit, Finding, Span, Step, Verdict
from sselint.model.finding import BY_HAND, MAY_BE_RIGHT
from sselint.sources.editing import NotEditable
from sselint.sources.uses import set_setting
from sselint.sources.values import Value


class Change(NamedTuple):
    # A value of a document, or the text to replace.
    value: Value | Span
    new: int | str
    caveat: str = ""
    # How the new value is written, such as "{}s".
    spelling: str = ""


def step_to_fix(finding: Finding) -> Step[Any]:
    """Raises NotEditable for a fault of the file itself, and for a value that is not known."""
    if finding.step is None:
        raise NotEditable(BY_HAND)
    if finding.effect is Verdict.UNKNOWN:
        raise NotEditable(MAY_BE_RIGHT)
    return finding.step


def plan_changes(findings: Sequence[Finding], change_for: Callable[[Finding], Change]) -> None:
    """`change_for` raises NotEditable with the reason. Findings that share a value all write the largest."""
    wanted: dict[tuple[Span, str], list[tuple[int | str, Edit, Finding]]] = {}
    for finding in findings:
        try:
            value, new, finding.fix_note, spelling = change_for(finding)
            written = spelling.replace("{}", str(new)) if spelling else new
            edit = Edit(value, str(written)) if isinstance(value, Span) else set_setting(value, written)
        except NotEditable as reason:
            finding.fix_note = str(reason)
        else:
            key = value.vacancy[1] if isinstance(value, Value) and value.vacancy else ""
            wanted.setdefault((edit.span, key), []).append((new, edit, finding))
    chosen = {place: max(own, key=lambda one: one[0])[1] for place, own in wanted.items()}
    insertions: dict[Span, list[str]] = {}
    for span, text in chosen.values():
        if span.start == span.end:
            insertions.setdefault(span, []).append(text)
    for place, (span, text) in chosen.items():
        # In YAML a mapping and its parent can end on one line. What is added to the inner one has to come first.
        texts = sorted(insertions.get(span, [text]), key=lambda added: len(added.lstrip()) - len(added))
        for _, _, finding in wanted[place]:
            finding.edits = (Edit(span, "".join(texts)),)
