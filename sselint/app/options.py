"""What a call is told, wherever its options are written."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from sselint.app.constants import assigned_to
from sselint.app.files import SourceFile
from sselint.app.symbols import Symbols
from sselint.app.syntax import COMMENTS, NAMES, Call, Node, syntax_of

_SPREADS = ("spread_element", "dictionary_splat")
_MAX_DEPTH = 5


def call_of(name: Node) -> Call | None:
    """The innermost call that a name is part of."""
    return next((outer.call for outer in (name, *name.ancestors()) if outer.call), None)


def called_at(callee: Node) -> Node | None:
    """The call that an expression is the function of."""
    parent = callee.parent
    return parent if parent and parent.call and parent.call.callee is callee else None


def calls_in(code: Node, names: Collection[str]) -> Iterator[Node]:
    """The calls of some names within a node."""
    pattern = re.compile(rb"\b(?:%s)\b" % "|".join(map(re.escape, names)).encode())
    for found in pattern.finditer(code.file.data, code.start, code.end):
        name = syntax_of(code.file).at(found.start())
        node = next((outer for outer in islice(name.ancestors(), 3) if outer.call), None)
        if node and node.call and node.call.name in names and node.call.callee.end == name.end == found.end():
            yield node


def matches_in(code: Node, pattern: bytes) -> Iterator[Node]:
    """The node at which each match starts, or its group if it has one. Comments are left out."""
    found = re.compile(pattern).finditer(code.file.data, code.start, code.end)
    nodes = (syntax_of(code.file).at(one.start(one.lastindex or 0)) for one in found)
    return (node for node in nodes if node.kind not in COMMENTS)


def matches_among(files: Iterable[SourceFile], pattern: bytes) -> Iterator[Node]:
    """A file with no match is not parsed."""
    return (node for one in files if re.search(pattern, one.data) for node in matches_in(syntax_of(one).root, pattern))


def calls_in_service(near: SourceFile, name: str, needle: str) -> Iterator[Call]:
    """The calls of a name, in those files of the same program that hold `needle`."""
    for file in near.service_files(needle.encode()):
        calls = map(call_of, syntax_of(file).named(name))
        yield from (call for call in calls if call and call.name == name)


def resolved(symbols: Symbols, node: Node) -> Node:
    """The value behind a name, else the node itself."""
    for _ in range(_MAX_DEPTH):
        node = node.bare
        name = symbols.definition(node) if node.kind in NAMES or (node.member and not node.call) else None
        value = assigned_to(name) if name else None
        if value is None:
            break
        node = value
    return node


def options_of(symbols: Symbols, call: Call) -> dict[str, Node]:
    """Its keywords, and the keys of the objects that it is given, also by name or by spreading."""
    given = {key: value for arg in call.args for key, value in entries_of(symbols, arg).items()}
    return call.keywords | given


def entries_of(symbols: Symbols, node: Node, depth: int = 0) -> dict[str, Node]:
    value = resolved(symbols, node.children[0] if node.kind in _SPREADS and node.children else node)
    if depth > _MAX_DEPTH:
        return {}
    if value.call and value.call.name in ("dict", "Headers"):
        inner = entries_of(symbols, value.call.args[0], depth + 1) if value.call.args else {}
        return inner | value.call.keywords
    entries: dict[str, Node] = {}
    for child in value.children if value.kind in ("object", "dictionary") else ():
        entries |= entries_of(symbols, child, depth + 1) if child.kind in _SPREADS else filter(None, [child.pair])
    return entries
