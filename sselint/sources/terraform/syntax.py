"""HCL files as bodies, blocks and expressions, parsed by tree-sitter."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import tree_sitter
import tree_sitter_hcl

from sselint.model import InputError, Source, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.json_nodes import read_json
from sselint.sources.nodes import Node, pasted_cause

MAX_HCL_BYTES = 16 * 2**20
_LABELS = {"resource": 2, "data": 2, "module": 1, "variable": 1, "output": 1, "locals": 0}
# Typographic spaces and quotes, which must not pass for letters of a name.
_TYPOGRAPHIC = lazy_regex("[\u00a0\u2000-\u201f]")
_NOT_ASCII = lazy_regex(r"[^\x01-\x7f]")
# The grammar knows an exponent only after a fraction, so 1e2 is shown to it as digits alone.
_WHOLE_WITH_EXPONENT = lazy_regex(r"(?<![\w.])[0-9]++[eE][-+]?[0-9]++(?!\w)")
_UNIT = lazy_regex(r"=[ \t]*+([0-9]++)[a-zA-Z]")
_CONFLICT = lazy_regex(r"^<{7} ", re.MULTILINE)
_TYPOS = {
    r"^[ \t]*+[\w-]++[ \t]*+=\s*+$": "a value is missing",
    r"^[ \t]*+[\w-]++[ \t]*+=\s*+'": "text takes double quotes",
    r'^[^"#/]*+"[^"$]*+$': "a quote is not closed",
}
_CLOSERS = {"block_end": "}", "object_end": "}", "tuple_end": "]", "}": "}", "]": "]", ")": ")"}


class Syntax(NamedTuple):
    """A node of the syntax tree, in its file."""

    source: Source
    node: tree_sitter.Node

    @property
    def kind(self) -> str:
        return self.node.type

    @property
    def span(self) -> Span:
        return Span(self.source, self.node.start_byte, self.node.end_byte)

    @property
    def text(self) -> str:
        return self.source.text[self.node.start_byte : self.node.end_byte]

    @property
    def parts(self) -> list[Syntax]:
        """The children, with punctuation but without comments."""
        return [Syntax(self.source, child) for child in self.node.children if child.type != "comment"]

    def all(self, kind: str) -> list[Syntax]:
        return [Syntax(self.source, child) for child in self.node.children if child.type == kind]


Expression = Syntax | Node


class Block:
    """A block, or a whole file, which is a block without a header."""

    def __init__(self, syntax: Expression, words: Sequence[str], header: Span) -> None:
        self.syntax = syntax
        self.kind, *self.labels = words or [""]
        self.header = header

    def _members(self, kind: str) -> Iterator[Syntax]:
        for body in self.syntax.all("body") if isinstance(self.syntax, Syntax) else ():
            yield from body.all(kind)

    @cached_property
    def attributes(self) -> dict[str, Expression]:
        """Each attribute's expression. In JSON, nested blocks are attributes too."""
        if isinstance(self.syntax, Node):
            return dict(self.syntax.entries)
        return {parts[0].text: parts[-1] for parts in (member.parts for member in self._members("attribute"))}

    @cached_property
    def blocks(self) -> list[Block]:
        return [_block(member) for member in self._members("block")]

    def overridden_by(self, override: Block) -> None:
        """As Terraform applies an override file: attributes one by one, and nested blocks by kind."""
        self.attributes |= override.attributes
        replaced = {block.kind for block in override.blocks}
        self.blocks = [block for block in self.blocks if block.kind not in replaced] + override.blocks


def _block(syntax: Syntax) -> Block:
    words = [part for part in syntax.parts if part.kind in ("identifier", "string_lit")]
    header = syntax.span._replace(end=words[-1].span.end if words else syntax.span.start)
    return Block(syntax, [word.text.strip('"') for word in words], header)


def read_blocks(source: Source) -> list[Block]:
    """The top-level blocks of a file in either of Terraform's syntaxes. Raises InputError."""
    if not source.name.endswith(".json"):
        return parse_hcl(source).blocks
    sections = (section for document in read_json(source) for section in document.entries.items())
    return [block for kind, node in sections if kind in _LABELS for block in _json_blocks(node, [kind], node.key_span)]


def _json_blocks(node: Node, words: list[str], header: Span) -> Iterator[Block]:
    for member in node.items or [node]:
        if len(words) > _LABELS[words[0]]:
            yield Block(member, words, header)
        else:
            for label, inner in member.entries.items():
                yield from _json_blocks(inner, [*words, label], inner.key_span)


def parse_template(text: str) -> Syntax | None:
    """The expression that a string of the JSON syntax stands for. None if it does not parse."""
    try:
        expression = parse_hcl(Source("", f'text = "{text}"')).attributes.get("text")
    except InputError:
        return None
    return expression if isinstance(expression, Syntax) else None


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_hcl.language()))


def parse_hcl(source: Source) -> Block:
    """Raises InputError."""
    if len(source.text) > MAX_HCL_BYTES:
        raise InputError(f"larger than the limit of {MAX_HCL_BYTES // 2**20} MB for Terraform source", source.name)
    # One byte for each character makes tree-sitter's offsets ours. Text is always taken from the source.
    text = _NOT_ASCII.sub("_", _TYPOGRAPHIC.sub("@", source.text))
    text = _WHOLE_WITH_EXPONENT.sub(lambda number: "0" * len(number[0]), text)
    root = _parser().parse(text.encode("ascii") + b"\n").root_node
    # The grammar ignores line ends, so it would take the unit in `5m` for the start of the next block.
    for match in _UNIT.finditer(text):
        node = root.descendant_for_byte_range(*match.span(1))
        if node and node.type == "numeric_lit" and node.end_byte == match.end(1):
            raise InputError("not valid Terraform: a number takes no unit", Span(source, *match.span(1)))
    if root.has_error:
        raise _syntax_error(source, root)
    return _block(Syntax(source, root))


def _syntax_error(source: Source, node: tree_sitter.Node) -> InputError:
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    # An error node starts with whatever did parse before the fault.
    whole = ("block", "attribute", "body", "comment")
    culprit = next((child for child in node.children if child.type not in whole), node)
    conflict = _CONFLICT.search(source.text)
    offset = conflict.start() if conflict else min(culprit.start_byte, len(source.text.rstrip()))
    cause = "a syntax error starts here, or a brace or quote is open"
    if node.is_missing and node.type in _CLOSERS:
        cause = f'"{_CLOSERS[node.type]}" is missing'
    place, cause = _typo_near(Span(source, offset, offset)) or (Span(source, offset, offset), cause)
    return InputError(f"not valid Terraform: {cause}", place)


def _typo_near(fault: Span) -> tuple[Span, str] | None:
    """The parser often stumbles a line after a typo, or gives up the line before it as well."""
    source = fault.source
    for line in (fault.line, fault.line - 1, fault.line + 1):
        if 0 < line < len(source.line_starts):
            place = Span(source, source.line_starts[line - 1], source.line_starts[line - 1])
            typos = (cause for sign, cause in _TYPOS.items() if re.search(sign, source.line_text(line)))
            if cause := pasted_cause(place) or next(typos, None):
                return place, cause
    return None
