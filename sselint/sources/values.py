"""One model of a configured value, whatever file it comes from: known, absent or unknown, with its place."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from sselint.model import InputError, Origin, Setting, Source, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.nodes import Node

UNKNOWN_PART = "${...}"
# The same in rendered text. It is plain in YAML, and every reader takes it for a placeholder.
UNKNOWN_WORD = "__UNKNOWN__"
MAX_TEXT = 2**22
_NUMBER = lazy_regex(r"\s*[-+]?[0-9]{1,18}(\.[0-9]*)?([eE][-+]?[0-9]{1,2})?\s*")
# Stands for an unknown part while text is parsed: it must be plain in YAML wherever it falls.
_HOLE = lazy_regex(r"__sselint_hole_([0-9]{1,9})__")
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Reference(NamedTuple):
    """A mention of a resource. `scope` tells apart the stacks and root modules that use one address."""

    scope: str
    address: str
    attribute: str = ""

    @property
    def key(self) -> str:
        return f"{self.scope}#{self.address}"


class LazyEntries(Mapping[str, "Value"]):
    """A mapping whose values are worked out when they are first asked for. Most never are."""

    def __init__(self, keys: Collection[str], compute: Callable[[str], Value]) -> None:
        self._keys = keys
        self._compute = compute
        self._values: dict[str, Value] = {}

    def get(self, key: str, default: Any = None) -> Any:
        if key not in self._values:
            if key not in self._keys:
                return default
            self._values[key] = self._compute(key)
        return self._values[key]

    def __getitem__(self, key: str) -> Value:
        value: Value | None = self.get(key)
        if value is None:
            raise KeyError(key)
        return value

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


Data = str | int | float | bool | list["Value"] | Mapping[str, "Value"] | None
Place = Span | Callable[[], Span]


class Value:
    """Looking into a value never raises: what is not set is absent, and what lies below an unknown is unknown."""

    unknown = False
    # Absent because there is no such key or item, rather than because it is null.
    missing = False
    # Where the value comes from, or why it is unknown, in words.
    provenance = ""
    # The literal that this value is taken from, where that is written in another place.
    written: Value | None = None
    # Makes the edit that changes `written`, if nothing else would lose by it: see `sources/uses.py`.
    edit_written: Any = None
    refs: tuple[Reference, ...] = ()
    # For text that is only partly known.
    template = ""
    holes: tuple[Value, ...] = ()
    # For an unknown value that is one of a few: those.
    choices: tuple[Value, ...] = ()
    # What a key that a mapping does not list stands for, where that is not "absent".
    rest: Value | None = None
    # The syntax that spells this very value in place, for edits: a node, or the span of bare text. None where it is
    # worked out or comes from elsewhere.
    syntax: Any = None
    # The container and the key of a value that is not written at all.
    vacancy: tuple[Value, str] | None = None

    def __init__(self, data: Data, place: Place) -> None:
        self.data = data
        self.place = place

    def but(self, **changes: Any) -> Value:
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), **changes)
        return changed

    @property
    def span(self) -> Span:
        """Where the value is used. For an absent value, its container."""
        if not isinstance(self.place, Span):
            self.place = self.place()
        return self.place

    @property
    def as_written(self) -> Value | None:
        """The literal behind it, which may be itself. None where it is worked out."""
        return self if self.syntax is not None else self.written

    @property
    def absent(self) -> bool:
        return self.data is None and not self.unknown

    @property
    def known(self) -> bool:
        return self.data is not None

    def __bool__(self) -> bool:
        return self.data is not None or self.unknown

    @property
    def origin(self) -> Origin:
        return Origin.UNKNOWN if self.unknown else Origin.DEFAULT if self.data is None else Origin.EXPLICIT

    @property
    def is_list(self) -> bool:
        return isinstance(self.data, list)

    @property
    def is_mapping(self) -> bool:
        # Asked about any other type, `isinstance` would make the slow check of an abstract base class.
        return type(self.data) is LazyEntries or isinstance(self.data, dict)

    @property
    def text(self) -> str | None:
        data = self.data
        if isinstance(data, str):
            return data
        if isinstance(data, bool):
            return str(data).lower()
        return str(data).removesuffix(".0") if isinstance(data, (int, float)) else None

    @property
    def partial(self) -> str:
        """The text, with UNKNOWN_PART for each part that is not known."""
        return self.template or UNKNOWN_PART if self.unknown else self.text or ""

    @property
    def number(self) -> float | None:
        text = self.text
        return float(text) if text and _NUMBER.fullmatch(text) else None

    @property
    def flag(self) -> bool | None:
        return _FLAGS.get((self.text or "").strip().lower())

    @property
    def items(self) -> Sequence[Value]:
        """A list's items, less those that are absent. Anything else that is set is a list of one."""
        if isinstance(self.data, list):
            return [item for item in self.data if item]
        return [self] if self else []

    @property
    def texts(self) -> list[str]:
        return [text for item in self.items if (text := item.text) is not None]

    @property
    def entries(self) -> Mapping[str, Value]:
        data = self.data
        return data if type(data) is LazyEntries or isinstance(data, dict) else {}

    @property
    def links(self) -> set[str]:
        """The names by which this value points at resources: see `Resource.aliases`."""
        return {reference.key for reference in self.refs} | ({self.text} if self.text else set())

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for two uses of one name, even where a part of it is known only once it is deployed."""
        return (self.text,) if self.known else (self.partial, self.refs or self.provenance)

    def __getitem__(self, step: str | int) -> Value:
        """A key on a list looks into its first item, since Terraform's blocks are lists."""
        data = self.data
        if self.unknown:
            refs = tuple(ref._replace(attribute=f"{ref.attribute}.{step}".lstrip(".")) for ref in self.refs)
            return self.but(refs=refs, template="", holes=(), choices=())
        if isinstance(step, int):
            items = data if isinstance(data, list) else self.items
            return items[step] if 0 <= step < len(items) else Value(None, self.place).but(missing=True)
        if type(data) is LazyEntries or isinstance(data, dict):
            entry: Value | None = data.get(step)
            if entry is not None:
                return entry
        elif isinstance(data, list) and self.items:
            return self.items[0][step]
        if self.rest is not None:
            return self.rest[step]
        value = Value(None, self.place)
        value.missing, value.vacancy = True, (self, step)
        return value

    # Without this, Python would iterate through `__getitem__` for ever.
    __iter__ = None

    def get(self, *path: str | int) -> Value:
        value = self
        for step in path:
            value = value[step]
        return value

    def setting(self, name: str, default: float | None) -> Setting[float]:
        if self and self.number is None:
            return Setting(name, None, Origin.UNKNOWN, self.span, self.provenance if self.unknown else "not a number")
        return self._setting(name, self.number, default)

    def text_setting(self, name: str, default: str | None) -> Setting[str]:
        if self and self.text is None:
            return Setting(name, None, Origin.UNKNOWN, self.span, self.provenance if self.unknown else "not text")
        return self._setting(name, self.text, default)

    def _setting(self, name: str, value: Any, default: Any) -> Setting[Any]:
        if self.absent:
            return Setting(name, default, Origin.DEFAULT, None, f"{name} is not set, so the default applies")
        return Setting(
            name, value, Origin.EXPLICIT, self.span, self.provenance, self.written.span if self.written else None
        )

    def used_at(self, place: Place, provenance: str) -> Value:
        """This value as another place takes it. The provenance of the first step, nearest the literal, stays."""
        provenance = self.provenance or provenance
        return self.but(place=place, provenance=provenance, syntax=None, vacancy=None, written=self.as_written)

    def decoded(self) -> Value:
        """The document that a JSON or YAML string holds. Any other value stays as it is."""
        if not isinstance(self.data, str) and not self.template:
            return self
        from sselint.sources.documents import read_documents

        numbers = count()
        text = re.sub(re.escape(UNKNOWN_PART), lambda _: f"__sselint_hole_{next(numbers)}__", self.partial)
        try:
            documents = read_documents(Source("text.yaml", text))
        except InputError as error:
            return unknown(self.place, self.provenance if self.unknown else error.problem.message, [self])
        return self._embedded(documents[0]) if documents else Value(None, self.place)

    def _embedded(self, node: Node) -> Value:
        numbers = [int(number) for number in _HOLE.findall(node.text or "")]
        if not numbers:
            return Value(node_data(node, self._embedded), self.place)
        holes = tuple(self.holes[number] for number in numbers if number < len(self.holes))
        value = unknown(self.place, holes[0].provenance if holes else self.provenance, holes)
        return value.but(template=_HOLE.sub(UNKNOWN_PART, node.text or ""), holes=holes)


def literal(span: Span, text: str | None = None, place: Span | None = None) -> Value:
    """Bare text, as in an env file. `text` is what it means, and `place` what to show: the same with its quotes."""
    value = Value(span.text if text is None else text, place or span)
    value.syntax = span
    return value


def unknown(place: Place, provenance: str, parts: Iterable[Value] = ()) -> Value:
    """A value that cannot be known. It mentions the resources that its `parts` mention."""
    value = Value(None, place)
    value.unknown, value.provenance, value.refs = True, provenance, references_of(parts)
    return value


def references_of(parts: Iterable[Value]) -> tuple[Reference, ...]:
    return tuple(dict.fromkeys(reference for part in parts for reference in part.refs))


def joined(parts: Sequence[Value], place: Place) -> Value:
    """The parts' text, one after another."""
    if sum(len(part.partial) for part in parts) > MAX_TEXT:
        return unknown(place, f"longer than the limit of {MAX_TEXT // 2**20} MB")
    text = "".join(part.partial for part in parts)
    if hidden := [part for part in parts if part.unknown]:
        holes = tuple(hole for part in hidden for hole in part.holes or (part,))
        return unknown(place, hidden[0].provenance, parts).but(template=text, holes=holes)
    provenance = next((part.provenance for part in parts if part.provenance), "")
    return Value(text, place).but(refs=references_of(parts), provenance=provenance)


def either(first: Value, second: Value, place: Place, provenance: str) -> Value:
    """One of two values, where the condition that picks it is unknown."""
    if first.text is not None and first.text == second.text:
        return first.used_at(place, "")
    return unknown(place, provenance, [first, second, *first.items, *second.items]).but(choices=(first, second))


def node_data(node: Node, convert: Callable[[Node], Value]) -> Data:
    if node.is_mapping:
        entries = node.entries
        return LazyEntries(entries, lambda key: convert(entries[key]))
    return [convert(item) for item in node.items] if node.is_list else node.text


def document_value(node: Node, convert: Callable[[Node], Value] | None = None) -> Value:
    """A YAML or JSON node as a value. `convert` reads the nodes below it, for formats that have expressions."""
    value = Value(node.text or node_data(node, convert or document_value), lambda: node.span)
    value.syntax = node
    return value
