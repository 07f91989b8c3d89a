"""From rendered text back to files: the value that a span is about, and the edit that changes it there."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from sselint.model import Edit, Span
from sselint.model.duration import parse_duration
from sselint.model.regexes import lazy_regex
from sselint.sources.editing import NotEditable
from sselint.sources.quoting import SCALAR
from sselint.sources.rendering import Piece, Rendered
from sselint.sources.uses import set_filled

_QUOTES = "\"'"
_KEY = lazy_regex(r"""[\w./"'-]+: +["']?""")
_SWITCHES = {"true": True, "false": False}


def written_at(span: Span, number: float | None = None) -> Span | None:
    """Where the value of the setting at a span is written, if a template filled it in.

    Of several values, the one that spells `number` is meant.
    """
    source, start, end = span
    if not isinstance(source, Rendered) or "\n" in span.text.strip():
        return None
    whole = span.text.strip(_QUOTES)
    found: list[tuple[bool, int, Span]] = []
    for piece in source.pieces_in(start, end):
        text = source.text[piece.start : piece.end]
        # A host or a password within a longer argument is not the setting's value.
        starts_word = piece.start <= start or source.text[piece.start - 1] in " \t=" + _QUOTES
        is_entry = _KEY.fullmatch(source.text, start, piece.start) and not source.text[piece.end : end].strip(_QUOTES)
        # Go prints a large number with an exponent.
        is_scalar = starts_word and re.fullmatch(rf"{SCALAR}|[\d.]+e\+\d+", text, re.IGNORECASE)
        if piece.value is not None and (whole in text or is_entry or is_scalar):
            found.append((parse_duration(text) != number, len(found), piece.value.span))
    return (written_at(min(found)[2], number) or min(found)[2].in_file) if found else None


def in_files(edit: Edit, planned: frozenset[Edit] = frozenset()) -> Edit:
    """An edit of rendered text as one of the template or of the written value. Raises NotEditable.

    `planned` are all the edits of the run, which say where else the same change is wanted.
    """
    source, start, end = edit.span
    if not isinstance(source, Rendered):
        return edit
    pieces = source.pieces_in(start, end)
    if start == end:
        # At the edge of a value, the text goes beside its placeholder.
        before = source.pieces_in(max(start - 1, 0), start)
        pieces = [piece for piece in (*before, *pieces) if piece.is_copy][:1] or pieces
        if pieces and not pieces[0].is_copy and before[0].end == start and source.text[start : start + 1] in "\r\n":
            at = before[0].at
            return _in_template(edit, before[0], at._replace(start=at.end))
    if len(pieces) == 1 and pieces[0].is_copy:
        at, shift = pieces[0].at, pieces[0].at.start - pieces[0].start
        return _in_template(edit, pieces[0], Span(at.source, start + shift, end + shift))
    filled = [piece for piece in pieces if piece.value is not None]
    if start == end or not filled:
        raise NotEditable(f"a template prints this ({edit.span.place}), so change it by hand")
    return in_files(_of_value(edit, source, filled, planned), planned)


def _in_template(edit: Edit, piece: Piece, place: Span) -> Edit:
    source = edit.span.source
    assert isinstance(source, Rendered)
    if place.source.path is None:
        raise NotEditable("this input is not a file that can be edited")
    if piece.is_copy and _repeats(source)[piece.at] > 1:
        raise NotEditable(f"the template prints {place.place} more than once, so change it by hand")
    # An include or a block scalar is printed at another depth than it is written at.
    printed, written = (len(line) - len(line.lstrip(" ")) for line in (edit.span.line_text, place.line_text))
    text = re.sub(rf"\n {{0,{printed}}}(?![\r\n])", lambda found: _shifted(found[0], written - printed), edit.text)
    return Edit(place, re.sub(r"\r?\n", place.source.newline, text))


def _shifted(margin: str, by: int) -> str:
    return "\n" + " " * max(0, len(margin) - 1 + by)


def _of_value(edit: Edit, source: Rendered, filled: Sequence[Piece], planned: frozenset[Edit]) -> Edit:
    _, start, end = edit.span
    # An edit may write the setting's name again.
    name = "".join(source.text[start : filled[0].start].rpartition(" ")[:2])
    kept = len(name) * edit.text.startswith(name)
    start, new = start + kept, edit.text[kept:].strip(_QUOTES)
    for piece in filled:
        before = source.text[start : piece.start].lstrip(_QUOTES)
        after = source.text[piece.end : end].rstrip(_QUOTES)
        # The edit may take only a part of the value.
        whole = source.text[piece.start : start] + new + source.text[end : piece.end]
        seconds, unit = parse_duration(new), parse_duration(f"1{after}")
        if seconds and unit and after.isalpha() and not before:
            whole = f"{-int(-seconds // unit)}{after}"
        if piece.value is None or not (whole.startswith(before) and whole.endswith(after)):
            continue
        old, text = source.text[piece.start : piece.end], whole[len(before) : len(whole) - len(after)]
        if old != piece.value.text:
            raise NotEditable(f"a template works this out from {piece.value.span.place}, so change that by hand")
        # Whatever else takes a bare number may not take a unit.
        text = text.removesuffix("s") if old.isdecimal() and text.removesuffix("s").isdecimal() else text
        return set_filled(piece.value, _SWITCHES.get(text, text), piece.at, _placeholders(planned), piece.through)
    raise NotEditable(f"a template puts this together ({edit.span.place}), so change it by hand")


@lru_cache(maxsize=1)
def _repeats(source: Rendered) -> Counter[Span]:
    return Counter(piece.at for piece in source.pieces)


@lru_cache(maxsize=1)
def _placeholders(edits: frozenset[Edit]) -> set[Span]:
    return {
        at
        for (source, start, end), _ in edits
        if isinstance(source, Rendered) and start < end
        for piece in source.pieces_in(start, end)
        for at in (piece.at, *piece.through)
    }
