"""One view of the syntax trees of every language that is parsed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import tree_sitter

from sselint.app import languages
from sselint.app.files import SourceFile, offsets_of
from sselint.app.languages.shapes import Shape
from sselint.model import Span

FUNCTIONS = languages.FUNCTIONS
CLASSES = languages.CLASSES
DECORATORS = languages.DECORATORS
STRINGS = languages.STRINGS
COMMENTS = languages.COMMENTS
NAMES = languages.NAMES
WRAPPERS = languages.WRAPPERS
LISTS = languages.LISTS
CONDITIONALS = languages.CONDITIONALS
# Code that is nested deeper than this is generated.
MAX_NESTING = 100


def syntax_of(file: SourceFile) -> Syntax:
    syntax = file.parsed = file.parsed or Syntax(file)
    return syntax


class Syntax:
    """A file, parsed once a node is asked for. Only the few nodes around a match are ever made."""

    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self._nodes: dict[int, Node] = {}
        self._named: dict[tuple[str, str, str], list[Node]] = {}

    @cached_property
    def _tree(self) -> tree_sitter.Node | Shape:
        return languages.parse(self.file)

    @cached_property
    def root(self) -> Node:
        return self.wrap(self._tree)

    def wrap(self, raw: tree_sitter.Node | Shape) -> Node:
        node = self._nodes.get(raw.id)
        if node is None:
            node = self._nodes[raw.id] = Node(self, raw)
        return node

    def at(self, offset: int) -> Node:
        """The smallest node that holds a byte."""
        raw = self._tree.named_descendant_for_byte_range(offset, offset + 1)
        return self.wrap(raw) if raw else self.root

    def named(self, name: str, *, after: str = "", unless: str = "") -> list[Node]:
        """Each identifier of this name: directly `after` some text, `unless` a pattern follows it."""
        key = name, after, unless
        if key not in self._named:
            data, needle = self.file.data, (after + name).encode()
            goes_on = re.compile(rf"[\w$]|{unless or '(?!)'}".encode()).match
            ends = (start + len(needle) for start in offsets_of(needle, data))
            nodes = (self.at(end - 1) for end in ends if not goes_on(data, end))
            self._named[key] = [node for node in nodes if node.kind in NAMES and node.text == name]
        return self._named[key]


class Call(NamedTuple):
    """A call, a construction, or an annotation. `keywords` also holds the keys of object literals among `args`."""

    name: str
    callee: Node
    receiver: Node | None
    args: list[Node]
    keywords: dict[str, Node]

    def keyword(self, *names: str) -> Node | None:
        return next((self.keywords[name] for name in names if name in self.keywords), None)

    def first(self, *names: str) -> Node | None:
        """The first argument, which may also be given under one of these keywords."""
        return self.keyword(*names) or next(iter(self.args), None)


class Node:
    def __init__(self, syntax: Syntax, raw: tree_sitter.Node | Shape) -> None:
        self._syntax = syntax
        self._raw = raw
        self.file = syntax.file
        self.kind = raw.type
        self.start = raw.start_byte
        self.end = raw.end_byte

    @property
    def text(self) -> str:
        return self.file.data[self.start : self.end].decode("utf-8", "replace")

    @property
    def span(self) -> Span:
        return self.file.span(self.start, self.end)

    @cached_property
    def parent(self) -> Node | None:
        raw = self._raw.parent
        return self._syntax.wrap(raw) if raw else None

    @cached_property
    def children(self) -> list[Node]:
        return [self._syntax.wrap(raw) for raw in self._raw.named_children if raw.type not in COMMENTS]

    def field(self, *names: str) -> Node | None:
        for name in names:
            if raw := self._raw.child_by_field_name(name):
                return self._syntax.wrap(raw)
        return None

    def field_text(self, name: str) -> str:
        node = self.field(name)
        return node.text if node else ""

    def ancestors(self) -> Iterator[Node]:
        node = self.parent
        for _ in range(MAX_NESTING):
            if node is None:
                return
            yield node
            node = node.parent

    def enclosing(self, kinds: frozenset[str]) -> Node | None:
        return next((node for node in self.ancestors() if node.kind in kinds), None)

    def holds(self, other: Node) -> bool:
        return self.file is other.file and self.start <= other.start and other.end <= self.end

    @property
    def bare(self) -> Node:
        """Without parentheses, casts and `await`."""
        node = self
        while node.kind in WRAPPERS and node.children:
            node = node.children[0]
        return node

    def _sides(self, table: Mapping[str, tuple[str, str]]) -> tuple[Node, Node] | None:
        if self.kind not in table:
            return None
        left, right = map(self.field, table[self.kind])
        return (left, right) if left and right else None

    @property
    def member(self) -> tuple[Node, Node] | None:
        """The two sides of `owner.name`."""
        return self._sides(languages.MEMBERS)

    @property
    def assignment(self) -> tuple[Node, Node] | None:
        sides = self._sides(languages.ASSIGNMENTS)
        return sides and (sides[0].bare, sides[1].bare)

    @property
    def pair(self) -> tuple[str, Node] | None:
        if self.kind == "shorthand_property_identifier":
            return self.text, self
        if self.kind == "method_definition":
            return self.field_text("name"), self
        sides = self._sides(languages.PAIRS)
        return sides and (sides[0].text.strip("\"'"), sides[1])

    @property
    def entries(self) -> dict[str, Node]:
        """The keys and values of an object literal."""
        return dict(pair for child in self.children if (pair := child.pair))

    @property
    def owner(self) -> Node | None:
        """For the name in `owner.name`, what stands before the dot."""
        parent = self.parent
        if parent and parent.kind == "method_reference" and parent.children[0] is not self:
            return parent.children[0]
        sides = parent.member if parent else None
        return sides[0] if sides and sides[1] is self else None

    @cached_property
    def call(self) -> Call | None:
        callee = self.field(languages.CALLEES[self.kind]) if self.kind in languages.CALLEES else None
        if callee is None:
            return None
        # The TypeScript grammar reads `await r.json<T>()` as a call of `await r.json`.
        callee = callee.bare
        receiver, name = self.member or callee.member or (None, callee)
        arguments = self.field("arguments")
        args = [arg for arg in (arguments.children if arguments else ()) if arg.kind not in languages.PAIRS]
        keywords = arguments.entries if arguments else {}
        for arg in args:
            if arg.kind == "object":
                keywords |= arg.entries
        return Call(name.text if name.kind in NAMES else "", callee, receiver and receiver.bare, args, keywords)

    @cached_property
    def decorators(self) -> list[Call]:
        """Those of a function or a class, wherever its grammar puts them."""
        parent, found = self.parent, list(self.children)
        found += [mark for child in self.children if child.kind == "modifiers" for mark in child.children]
        if parent and parent.kind in ("decorated_definition", "export_statement"):
            found += parent.children
        elif parent and parent.kind == "class_body":
            for sibling in reversed(parent.children[: parent.children.index(self)]):
                if sibling.kind != "decorator":
                    break
                found.append(sibling)
        marks = [node.children[0] if node.kind == "decorator" and node.children else node for node in found]
        wanted = ("decorator", "annotation", "marker_annotation")
        return [mark.call for node, mark in zip(found, marks, strict=True) if node.kind in wanted and mark.call]

    @cached_property
    def parameters(self) -> list[Node]:
        """The names of a function's parameters, or the patterns that stand for them."""
        listed = self.field("parameters", "parameter")
        if listed is None or listed.kind in NAMES:
            return [listed] if listed else []
        names = []
        for entry in listed.children:
            if entry.kind == "parameter_declaration":
                names += [child for child in entry.children if child.kind == "identifier"]
            else:
                names.append(entry.field("pattern", "name") or next(iter(entry.children), entry))
        return [name for name in names if name.text not in ("self", "cls")]
