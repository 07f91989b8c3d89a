"""Translating a tree into the kinds of node that the rest of `app` reads.

A rule says what one kind of node becomes. It runs only when something looks inside the node's parent.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple, TypeAlias

import tree_sitter

Raw: TypeAlias = tree_sitter.Node
Place: TypeAlias = "Raw | Shape | tuple[int, int]"
Part: TypeAlias = "Raw | Shape | None"
# A list stands in the node's place, so that a wrapper is left out of the tree.
Rule: TypeAlias = "Callable[[Raw], Part | list[Part]]"


class Grammar(NamedTuple):
    rules: Mapping[str, Rule]
    # Rewrites what the grammar would misread, at the same length. A node's text is still that of the file.
    mask: Callable[[bytes], bytes] = bytes


class Translation:
    def __init__(self, grammar: Grammar, language: tree_sitter.Language, data: bytes) -> None:
        self._grammar = grammar
        self._language = language
        self._data = data

    def root(self) -> Shape:
        raw = tree_sitter.Parser(self._language).parse(self._grammar.mask(self._data)).root_node
        root = Program(raw, len(self._data))
        root.translation = self
        return root

    def shapes(self, part: Part) -> Iterable[Shape]:
        waiting = [part]
        while waiting:
            one = waiting.pop()
            if isinstance(one, Masked):
                waiting.append(one.read(self._data, self._language))
            elif isinstance(one, Shape):
                one.translation = self
                yield one
            elif one is not None and not one.type.endswith("comment"):
                rule = self._grammar.rules.get(one.type)
                made = rule(one) if rule else kept(one, one.type)
                waiting += reversed(made) if isinstance(made, list) else [made]


class Shape:
    """A node of a translated tree, with as much of the interface of tree-sitter's own as `Node` needs."""

    translation: Translation
    start_byte: int
    end_byte: int
    parent: Shape | None = None

    def __init__(self, kind: str, at: Place, /, *others: Part, **fields: Part) -> None:
        self.type = kind
        self.start_byte, self.end_byte = at if isinstance(at, tuple) else (at.start_byte, at.end_byte)
        self.id = id(self)
        self._parts = [*fields.items(), *(("", other) for other in others)]

    @cached_property
    def _inside(self) -> list[tuple[str, Shape]]:
        inside = [(field, shape) for field, part in self._parts for shape in self.translation.shapes(part)]
        for _, shape in inside:
            shape.parent = self
        return sorted(inside, key=lambda entry: entry[1].start_byte)

    @cached_property
    def named_children(self) -> list[Shape]:
        return [shape for field, shape in self._inside if field != "operator"]

    @cached_property
    def _fields(self) -> dict[str, Shape]:
        return dict(reversed(self._inside))

    def child_by_field_name(self, name: str) -> Shape | None:
        return self._fields.get(name)

    def named_descendant_for_byte_range(self, start: int, end: int) -> Shape:
        shape = self
        while index := bisect_right(shape.named_children, start, key=lambda child: child.start_byte):
            if shape.named_children[index - 1].end_byte < end:
                break
            shape = shape.named_children[index - 1]
        return shape


class Program(Shape):
    def __init__(self, raw: Raw, size: int) -> None:
        super().__init__("program", (0, size), *raw.named_children)
        self._raw = raw
        self._comments: dict[int, Shape] = {}

    def named_descendant_for_byte_range(self, start: int, end: int) -> Shape:
        """Rules drop comments, and what is written in one must not pass for the code around it."""
        raw = self._raw.named_descendant_for_byte_range(start, end)
        if raw and raw.type.endswith("comment"):
            return self._comments.setdefault(raw.id, Shape("comment", raw))
        return super().named_descendant_for_byte_range(start, end)


class Masked(Shape):
    """Text that may have been masked. If it starts with `sign`, the rest is parsed by itself and given to `rule`."""

    def __init__(self, at: Place, sign: bytes, rule: Callable[[Raw], Part]) -> None:
        super().__init__("", at)
        self._sign = sign
        self._rule = rule

    def read(self, data: bytes, language: tree_sitter.Language) -> Part:
        if not data.startswith(self._sign, self.start_byte):
            return None
        within = tree_sitter.Range((0, 0), (0, 0), self.start_byte + len(self._sign), self.end_byte)
        found = parts(tree_sitter.Parser(language, included_ranges=[within]).parse(data).root_node)
        return self._rule(found[0]) if found else None


def parts(raw: Raw | None, *kinds: str) -> list[Raw]:
    """The children of some kinds, or all but comments."""
    children = raw.named_children if raw else []
    return [one for one in children if (one.type in kinds if kinds else not one.type.endswith("comment"))]


def part(raw: Raw | None, *kinds: str) -> Raw | None:
    return next(iter(parts(raw, *kinds)), None)


def field(raw: Raw | None, name: str) -> Raw | None:
    return raw.child_by_field_name(name) if raw else None


def text(raw: Raw | None) -> str:
    return (raw.text or b"").decode("utf-8", "replace") if raw else ""


def kept(raw: Raw, kind: str, **chosen: Part) -> Shape:
    """Under another kind, with its children and their fields, and with some children chosen for other fields."""
    others: list[Part] = []
    taken = {one.id for one in chosen.values() if one}
    for index, child in enumerate(raw.children):
        name = raw.field_name_for_child(index)
        if child.id in taken:
            continue
        if name and name not in chosen and (child.is_named or name == "operator"):
            chosen[name] = child
        elif child.is_named:
            others.append(child)
    return Shape(kind, raw, *others, **chosen)


def becomes(kind: str, **fields: str | int) -> Rule:
    """The rule that renames a node. Each new field is an old one, or a child by its place."""

    def child(raw: Raw, old: str | int) -> Raw | None:
        return field(raw, old) if isinstance(old, str) else next(iter(parts(raw)[old:]), None)

    return lambda raw: kept(raw, kind, **{new: child(raw, old) for new, old in fields.items()})


def leaf(kind: str, skip: int = 0, cut: int = 0) -> Rule:
    """The rule for a word, less the signs before and after it."""
    return lambda raw: Shape(kind, (raw.start_byte + skip, raw.end_byte - cut))


def spliced(raw: Raw) -> list[Part]:
    return list(raw.named_children)


def member(owner: Raw | Shape | None, name: Raw | Shape) -> Raw | Shape:
    at = (owner or name).start_byte, name.end_byte
    return Shape("member_expression", at, object=owner, property=name) if owner else name


def call(at: Raw | Shape, callee: Raw | Shape | None, args: Iterable[Part]) -> Shape:
    arguments = Shape("arguments", (callee.end_byte if callee else at.start_byte, at.end_byte), *args)
    return Shape("call_expression", at, function=callee, arguments=arguments)


def keyword(at: Raw, name: Raw | Shape | None, value: Part) -> Part:
    """An argument, with its name if it has one. The name is no use of a variable."""
    return Shape("keyword_argument", at, name=Shape("key", name), value=value) if name else value


def decorator(mark: Shape) -> Shape:
    return Shape("decorator", mark, mark)


def returning(at: Place, statements: list[Raw]) -> Shape:
    """A body whose value is that of its last statement."""
    last = [Shape("return_statement", one, one) for one in statements[-1:]]
    return Shape("block", at, *statements[:-1], *last)


def function(at: Place, name: Part, parameters: list[Shape], body: Part, *others: Part, **fields: Part) -> Shape:
    """Without a body it only declares one, and without a name it is a closure."""
    listed = None
    if parameters:
        listed = Shape("parameters", (parameters[0].start_byte, parameters[-1].end_byte), *parameters)
    kind = "lambda" if name is None else "function_definition" if body else "signature"
    return Shape(kind, at, *others, name=name, parameters=listed, body=body, **fields)


def parameter(raw: Raw, name: Raw | None, default: Raw | None = None) -> Shape:
    return Shape("parameter", raw, name=name, value=default)


def interpolation(at: Place, value: Part) -> Shape:
    return Shape("interpolation", at, value)
