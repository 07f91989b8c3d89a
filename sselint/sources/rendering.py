"""Text that a template prints, in which each piece remembers where it is written.

A `Rendered` is a `Source`, so every reader parses it as it would a file.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sselint.model import Source, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.budget import Budget
from sselint.sources.values import Value, literal

_LINE = lazy_regex(r"\S(?:[^\n]*\S)?")


class Piece(NamedTuple):
    start: int
    end: int
    # In a file: the text that it is a copy of, or else the placeholder that printed it.
    at: Span
    is_copy: bool = False
    # The literal that it was filled in from.
    value: Value | None = None
    # The placeholders that this value passed through on its way to `at`.
    through: tuple[Span, ...] = ()


class Rendered(Source):
    """It has its template's name and path. Offsets and `position` are its own; a span's `place` is in a file."""

    __slots__ = ("_starts", "deployment", "pieces", "template", "within")
    is_rendered = True

    def __init__(self, template: Source, text: str, pieces: Sequence[Piece], deployment: str = "") -> None:
        super().__init__(template.name, text, template.path, template.encoding)
        self.template: Source = template.template if isinstance(template, Rendered) else template
        self.pieces, self.within = pieces, template.within
        self.deployment = deployment
        self._starts = [piece.start for piece in pieces]

    def named(self, deployment: str) -> "Rendered":
        return Rendered(self.template, self.text, self.pieces, deployment)

    def pieces_in(self, start: int, end: int) -> Sequence[Piece]:
        """Those that a range touches. For an empty range, the one that it lies in."""
        first = max(bisect_right(self._starts, start) - 1, 0)
        return self.pieces[first : max(bisect_left(self._starts, end), first + 1)]

    def in_file(self, start: int, end: int) -> Span:
        pieces = self.pieces_in(start, end)
        if not pieces or start == end == 0:
            return Span(self.template)
        first = _cut(pieces[0], start, end).at
        # What an include printed at its end is in another file.
        ends = (_cut(piece, start, end).at for piece in reversed(pieces))
        return first._replace(end=next(at.end for at in ends if at.source is first.source and at.end >= first.start))

    def holds_private(self, start: int, end: int) -> bool:
        return any((one.value.span if one.value else one.at).is_private for one in self.pieces_in(start, end))

    def unfilled(self, start: int, end: int) -> str:
        parts, last = [], None
        for piece in self.pieces_in(start, end):
            if piece.is_copy or piece.at != last:
                parts.append(_cut(piece, start, end).at.text)
            last = piece.at
        return "".join(parts)


def _cut(piece: Piece, start: int, end: int) -> Piece:
    start = min(max(start, piece.start), piece.end)
    end = max(start, min(end, piece.end))
    shift = piece.at.start - piece.start
    at = Span(piece.at.source, start + shift, end + shift) if piece.is_copy else piece.at
    return piece._replace(start=start, end=end, at=at)


class Rendering:
    """Assembles a `Rendered`. Spans may lie in other rendered text. Each method may raise OverBudgetError."""

    def __init__(self, template: Source, budget: Budget) -> None:
        self._template = template
        self._budget = budget
        self._texts: list[str] = []
        self._pieces: list[Piece] = []
        self._length = 0

    def copy(self, span: Span) -> None:
        """The template's own text, or a part of earlier output."""
        if not span.source.is_rendered:
            self._append(span.text, span, True)
            return
        for text, piece in _parts(span):
            self._append(text, *piece[2:])

    def add(self, text: str, at: Span) -> None:
        """Text that is written nowhere, such as indentation, a quote or the result of a sum."""
        self._append(text, at.in_file)

    def hole(self, at: Span, text: str | None = None) -> None:
        """A value that is not known. The placeholder stays, or `text`, which the reader must take to be one."""
        if text is None:
            self.copy(at)
        else:
            self.add(text, at)

    def fill(self, value: Value, at: Span, text: str | None = None) -> None:
        """A value, for the placeholder `at`. `text` is how it prints, where that is not `value.text`.

        A value of several lines counts as template text, so that a route in it is reported where it is written.
        """
        text = (value.text or "") if text is None else text
        written, at = value.as_written, at.in_file
        if written is None:
            self.add(text, at)
        elif "\n" in text.strip():
            self._lines(text, written.span, at)
        elif (own := written.text) and (own != text or written.span.source.is_rendered) and _is_within(own, text):
            before, _, after = text.partition(own)
            self.add(before, at)
            for part, piece in _literals(own, written, at):
                self._append(part, *piece[2:])
            self.add(after, at)
        else:
            self._append(text, at, value=written)
            note_use(written, at)

    def _lines(self, text: str, written: Span, at: Span) -> None:
        """A block scalar is written with more indentation than it has, so its lines are looked for one by one."""
        if text == written.text:
            self.copy(written)
            return
        source, position, end = written
        done = 0
        for line in _LINE.finditer(text):
            found = source.text.find(line[0], position, end)
            if found < 0:
                break
            self.add(text[done : line.start()], Span(source, found, found))
            done, position = line.end(), found + len(line[0])
            self.copy(Span(source, found, position))
        rest = text[done:]
        self.add(rest, written if rest.strip() else Span(source, position, position) if done else at)

    def _append(
        self, text: str, at: Span, is_copy: bool = False, value: Value | None = None, through: tuple[Span, ...] = ()
    ) -> None:
        if length := len(text):
            self._budget.write(length)
            self._texts.append(text)
            start, self._length = self._length, self._length + length
            self._pieces.append(Piece(start, self._length, at, is_copy, value, through))

    def source(self, deployment: str = "") -> Rendered:
        """What was printed. Findings in it name the `deployment`."""
        return Rendered(self._template, "".join(self._texts), tuple(self._pieces), deployment)

    def value(self) -> Value:
        """The same as a value, as for an include or a variable that is made of others. Its span can be cut up."""
        return literal(Span(self.source(), 0, self._length))


def spliced(span: Span, fills: Iterable[tuple[Span, Value]], budget: Budget) -> Span:
    """A text with a value in place of each of some placeholders, which are in order. Itself, where there are none."""
    (source, done, end), out = span, Rendering(span.source, budget)
    for at, value in fills:
        out.copy(Span(source, done, at.start))
        out.fill(value, at)
        done = at.end
    if done == span.start:
        return span
    out.copy(Span(source, done, end))
    return out.value().span


def _is_within(own: str, text: str) -> bool:
    """As it is within quotes or before a unit, and not as 6 is within 360."""
    before, found, after = text.partition(own)
    return bool(found) and not (before[-1:].isalnum() or after[:1].isdigit())


def _parts(span: Span) -> Iterator[tuple[str, Piece]]:
    source, start, end = span
    if not isinstance(source, Rendered):
        yield span.text, Piece(0, 0, span, True)
        return
    for piece in source.pieces_in(start, end):
        part = _cut(piece, start, end)
        yield source.text[part.start : part.end], part


def _literals(text: str, written: Value, at: Span) -> Iterator[tuple[str, Piece]]:
    """A value that was itself rendered, such as `${SECONDS}s`, is made of several."""
    span = written.syntax if isinstance(written.syntax, Span) else written.span
    offset = span.text.find(text) if isinstance(span.source, Rendered) else -1
    parts = list(_parts(Span(span.source, span.start + offset, span.start + offset + len(text)))) if offset >= 0 else []
    # One that is only a copy keeps its own syntax, which knows how to quote.
    if all(piece.is_copy for _, piece in parts) and not (parts and isinstance(written.syntax, Span)):
        parts = [(text, Piece(0, 0, at, value=written))]
    for part, piece in parts:
        value = literal(piece.at) if piece.is_copy else piece.value
        if value is not None:
            note_use(value, at)
        through = piece.through if piece.is_copy or piece.at == at else (*piece.through, piece.at)
        yield part, Piece(0, 0, at, False, value, through)


def note_use(written: Value, at: Span) -> None:
    """Record a placeholder that takes a literal, so that a fix knows what else it would change."""
    source, start, _ = written.span.in_file
    source.uses.setdefault(start, {})[at.in_file] = None
