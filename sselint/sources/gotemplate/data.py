"""What a template computes with. These are Python's own types, with subclasses that remember where they are written."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from sselint.model import Span
from sselint.sources.nodes import Node
from sselint.sources.rendering import Rendering
from sselint.sources.values import UNKNOWN_WORD, Value

# Stands in text for a part that is not known.
HOLE = "\ue000"


class Run(NamedTuple):
    """A stretch of text on its way to a `Rendering`, while functions may still cut and move it."""

    length: int
    # The text that it is a copy of, else the action that printed it. None until one has.
    at: Span | None = None
    is_copy: bool = False
    # The literal that it comes from.
    value: Value | None = None
    # For a hole, why it is not known.
    why: str = ""


class Text(str):
    __slots__ = ("runs",)
    runs: list[Run]


class Float(float):
    __slots__ = ("origin",)
    origin: Value


class Integer(int):
    origin: Value


class Flag(int):
    """True or false, since bool has no subclasses."""

    origin: Value


class Table(dict[str, Any]):
    """A mapping of a values file."""

    # The mappings that were merged into it, the strongest last.
    nodes: tuple[Node, ...] = ()
    # What a key that it lacks stands for, where the defaults of a missing chart may hold that key.
    rest: "Unknown | None" = None


class Strings(list[str]):
    """Go's `[]string`, which only `typeOf` and `deepEqual` tell from any other list."""


class Unknown(NamedTuple):
    why: str


def text_of(characters: str, runs: list[Run]) -> Text:
    text = Text(characters)
    text.runs = runs
    return text


def runs_of(text: str) -> list[Run]:
    return text.runs if type(text) is Text else [_unplaced(len(text))]


def hole(unknown: Unknown) -> Text:
    return text_of(HOLE, [Run(1, why=unknown.why)])


def unknown_in(value: object) -> Unknown | None:
    if type(value) is Unknown:
        return value
    if isinstance(value, str) and HOLE in value:
        return next((Unknown(run.why) for run in runs_of(value) if run.why), Unknown("it is not known"))
    return None


def origin_of(values: Iterable[object]) -> Value | None:
    """Where a result of these is best changed: the last of them that a values file holds, else the last literal."""
    literals: list[Value] = []
    for value in values:
        if type(value) is Text:
            literals += [run.value for run in value.runs if run.value is not None]
        elif isinstance(value, (Float, Integer, Flag)):
            literals.append(value.origin)
    literals.reverse()
    return next((value for value in literals if isinstance(value.syntax, Node)), literals[0] if literals else None)


def placed(value: Any, origin: Value | None) -> Any:
    """A scalar that is worked out from what is written at `origin`."""
    kind = type(value)
    if origin is None or kind not in (str, int, float, bool):
        return value
    if kind is str:
        return text_of(value, [Run(len(value), None, False, origin)])
    number = Flag(value) if kind is bool else Integer(value) if kind is int else Float(value)
    number.origin = origin
    return number


def joined(parts: Iterable[str], separator: str = "") -> str:
    parts = [one for part in parts for one in (separator, part)][1:] if separator else list(parts)
    if len(parts) == 1:
        return parts[0]
    runs: list[Run] = []
    for part in parts:
        if type(part) is Text:
            runs += part.runs if part else ()
        elif part:
            runs.append(_unplaced(len(part)))
    return text_of("".join(parts), runs)


@lru_cache(maxsize=256)
def _unplaced(length: int) -> Run:
    return Run(length)


def spliced(text: str, changes: Iterable[tuple[int, int, str]]) -> str:
    """With each range replaced. The ranges are in order, and do not overlap."""
    old, runs, parts = runs_of(text), list[Run](), list[str]()
    index = run_start = position = 0
    for start, end, new in (*changes, (len(text), len(text), "")):
        parts += (text[position:start], new)
        while position < start:
            run = old[index]
            run_end = run_start + run.length
            if run_end > position:
                stop = min(start, run_end)
                runs.append(run if stop - position == run.length else _part(run, position - run_start, stop - position))
                position = stop
            if run_end <= position:
                index, run_start = index + 1, run_end
        if new:
            runs += runs_of(new)
        position = end
    return text_of("".join(parts), runs)


def _part(run: Run, offset: int, length: int) -> Run:
    at = run.at
    if at and run.is_copy:
        at = Span(at.source, at.start + offset, at.start + offset + length)
    return Run(length, at, run.is_copy, run.value, run.why)


def cut(text: str, start: int, end: int) -> str:
    if start == 0 and end >= len(text):
        return text
    start, end = min(start, end, len(text)), min(end, len(text))
    runs = runs_of(text)
    if len(runs) == 1:
        return text_of(text[start:end], [_part(runs[0], start, end - start)])
    return spliced(text, [(0, start, ""), (end, len(text), "")])


def substituted(text: str, pattern: str, new: str | Callable[[re.Match[str]], str]) -> str:
    changes = [(*found.span(), new if isinstance(new, str) else new(found)) for found in re.finditer(pattern, text)]
    return spliced(text, changes) if changes else text


def copy_of(span: Span) -> Text:
    source, start, end = span
    return text_of(source.text[start:end], [Run(end - start, span, True)])


def print_to(out: Rendering, text: str, default: Span) -> None:
    """`default` is the place of what no action printed."""
    position = 0
    for length, at, is_copy, value, _ in _merged(runs_of(text)):
        position += length
        if at and is_copy:
            out.copy(at)
        elif HOLE in (part := text[position - length : position]):
            out.hole(at or default, part.replace(HOLE, UNKNOWN_WORD))
        elif value is not None and part:
            out.fill(value, at or default, part)
        else:
            out.add(part, at or default)


def _merged(runs: list[Run]) -> list[Run]:
    """What one action adds is one piece, however many functions made it."""
    merged: list[Run] = []
    for run in runs:
        if not run.is_copy and run.value is None and merged and merged[-1][1:4] == run[1:4]:
            merged[-1] = Run(merged[-1].length + run.length, run.at)
        else:
            merged.append(run)
    return merged


def truth(value: Any) -> bool | Unknown:
    """Text that has a known part is not empty, whatever its holes hold."""
    if type(value) is Unknown:
        return value
    if isinstance(value, str) and value and not value.strip(HOLE):
        return unknown_in(value) or True
    return value.rest if type(value) is Table and value.rest and not value else bool(value)


def kind_of(value: object) -> str:
    """As Go's reflection names it."""
    return next((kind for types, kind in _KINDS if isinstance(value, types)), "invalid")


_KINDS: list[tuple[type | tuple[type, ...], str]] = [
    (str, "string"),
    (dict, "map"),
    (list, "slice"),
    ((bool, Flag), "bool"),
    (float, "float64"),
    (int, "int"),
]
