"""Choosing edits that fit together, and applying them to text."""

from bisect import bisect_right, insort
from collections.abc import Iterable, Sequence
from operator import itemgetter

from sselint.model import Edit, Finding, Source

# Within one file, spans sort by their offsets.
_SPAN = itemgetter(0)


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Identical edits are made once, and insertions at one place keep their order. Raises ValueError on overlap."""
    pieces, position = [], 0
    for span, replacement in sorted(dict.fromkeys(edits), key=_SPAN):
        if span.start < position:
            raise ValueError(f"edits overlap at {span.place}")
        pieces += [text[position : span.start], replacement]
        position = span.end
    return "".join([*pieces, text[position:]])


def fitting_edits(findings: Iterable[Finding]) -> tuple[dict[Source, list[Edit]], list[Finding]]:
    """The edits of each source in the order of their places, and the findings that they belong to.

    A finding with an edit that overlaps an earlier finding's is left out whole.
    """
    chosen: dict[Source, list[Edit]] = {}
    seen: set[Edit] = set()
    applied = []
    for finding in findings:
        fresh = [edit for edit in dict.fromkeys(finding.edits) if edit not in seen]
        if not finding.edits or [edit for edit in fresh if _overlaps(edit, chosen.get(edit.span.source, ()))]:
            continue
        for edit in fresh:
            insort(chosen.setdefault(edit.span.source, []), edit, key=_SPAN)
        seen.update(fresh)
        applied.append(finding)
    return chosen, applied


def insertions(ordered: Iterable[Edit]) -> list[tuple[int, Edit]]:
    """Those of a file's edits that only add text, each with the offset that this text has once all are made."""
    found, growth = [], 0
    for edit in ordered:
        (_, start, end), text = edit
        if start == end:
            found.append((start + growth, edit))
        growth += len(text) - (end - start)
    return found


def _overlaps(edit: Edit, ordered: Sequence[Edit]) -> bool:
    span = edit.span
    index = bisect_right(ordered, span, key=_SPAN)
    neighbours = ordered[index - (index > 0) : index + 1]
    return any(start < span.end and span.start < end for (_, start, end), _ in neighbours)
