"""What a program's expressions stand for, beyond the plain values of a config file."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from sselint.model import Span
from sselint.sources.values import Place, Value, joined, references_of, unknown

T = TypeVar("T")
_MAX_CHOICES = 16
_MAX_TEXT = 4096


def fold(name: str) -> str:
    """The same for TypeScript's idleTimeout, Python's idle_timeout and CloudFormation's IdleTimeout."""
    return name.replace("_", "").replace("-", "").lower()


class Names(dict[str, Value]):
    """Variables, fields or keys. An assignment to one is certain only in the branch that made them."""

    def __init__(self, branch: object = None) -> None:
        self.branch = branch


class Object(Value):
    """Something that has members or can be called. As a setting it is unknown."""

    unknown = True
    provenance = "this expression is not followed"
    # False where it may as well be undefined or empty.
    exists = True

    def __init__(self, place: Place) -> None:
        super().__init__(None, place)

    def member(self, name: str, place: Place) -> Value:
        return unknown(place, self.provenance, [self])

    def call(self, given: Arguments) -> Value:
        return unknown(given.place, self.provenance, given.all)

    def unwrapped(self) -> Value:
        """What a library sees in it."""
        return self


class Builtin(Object):
    def __init__(self, place: Place, function: Callable[[Arguments], Value | None]) -> None:
        super().__init__(place)
        self._function = function

    def call(self, given: Arguments) -> Value:
        result = self._function(given)
        return Value(None, given.place) if result is None else result


class Props(Value):
    """A mapping that is handed to the library, which may spell its keys in any language's way."""

    def __getitem__(self, step: str | int) -> Value:
        if isinstance(step, int):
            return super().__getitem__(step)
        if self.choices:
            return one_of([props(choice)[step] for choice in self.choices], self.place, self.provenance)
        key = next((key for key in self.entries if fold(key) == fold(step)), step)
        return props(super().__getitem__(key))


def props(value: Value, in_list: bool = False) -> Value:
    value = value.unwrapped() if isinstance(value, Object) else value
    if value.is_list and not in_list:
        return value.but(data=[props(item, True) for item in value.items])
    if not (value.is_mapping or value.choices):
        return value
    wrapped = Props(None, value.place)
    vars(wrapped).update(vars(value))
    return wrapped


class Arguments(NamedTuple):
    positional: Sequence[Value]
    # A mapping: Python's keyword arguments.
    named: Value
    # What is called, and the whole call.
    place: Place
    region: Place
    # The result is thrown away, so the call is there for what it changes.
    is_statement: bool = False

    @property
    def all(self) -> list[Value]:
        return [*self.positional, *self.named.entries.values()]

    def at(self, index: int, name: str = "") -> Value:
        return props(self.positional[index]) if index < len(self.positional) else props(self.named)[name]

    def options(self, index: int) -> Value:
        """The object that TypeScript passes last, and that Python spreads into keywords."""
        return props(self.positional[index] if index < len(self.positional) else self.named)

    def passing(self, *positional: Value) -> Arguments:
        return self._replace(positional=positional, named=Value({}, self.place))


def span_of(place: Place) -> Span:
    return Value(None, place).span


def one_of(values: Iterable[Value], place: Place, why: str) -> Value:
    """The value of an expression that can go several ways."""
    ways: dict[object, Value] = {}
    for way in (way for value in values for way in value.choices or [value]):
        ways.setdefault(way.text if way.text is not None or way.absent else id(way.data or way), way)
    if len(ways) == 1:
        return next(iter(ways.values()))
    if len(ways) > _MAX_CHOICES:
        return unknown(place, why)
    return unknown(place, why, ways.values()).but(choices=tuple(ways.values()))


def of_type(value: Value, kind: type[T]) -> list[T]:
    """The objects of a kind that a value may be."""
    return [way for way in map(props, value.choices or [value]) if isinstance(way, kind)]


def text_of(parts: Sequence[Value], place: Place) -> Value:
    if sum(len(part.partial) + len(part.refs) for part in parts) > _MAX_TEXT:
        return unknown(place, "too long to work out")
    return joined([part if part.text is not None or part.unknown else opaque(place, [part]) for part in parts], place)


def opaque(place: Place, parts: Sequence[Value] = ()) -> Value:
    """The result of something that is not followed. It is unknown for the same reason as its first unknown part."""
    why = next((part.provenance for part in parts if part.unknown), Object.provenance)
    return unknown(place, why).but(refs=references_of(parts)[:_MAX_CHOICES])


def truth(value: Value, is_python: bool = False) -> bool | None:
    if isinstance(value, Object):
        return value.exists or None
    if value.unknown:
        ways = {truth(way, is_python) for way in value.choices}
        return ways.pop() if len(ways) == 1 else None
    if value.is_list or value.is_mapping:
        return not is_python or bool(value.data) or (False if value.rest is None else None)
    return bool(value.data)
