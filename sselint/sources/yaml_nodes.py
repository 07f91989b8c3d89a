"""YAML nodes, built from libyaml's events: its own composer recurses without a limit."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import yaml

from sselint.model import InputError, Source, Span
from sselint.sources.nodes import MAX_NESTING, Node, pasted_cause

MAX_ALIASED_NODES = 1_000_000
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})


class YamlNode(Node):
    children: Sequence[YamlNode] = ()
    key: YamlNode | None = None
    # The nodes and the levels in this one once its aliases are expanded.
    size = 1
    height = 0

    start: int
    end: int

    @property
    def span(self) -> Span:
        return Span(self.source, self.start, self.end)

    @property
    def key_span(self) -> Span:
        return (self.key or self).span

    @property
    def items(self) -> Sequence[Node]:
        return self.children if self.is_list else ()

    @property
    def pairs(self) -> list[tuple[Node, Node]]:
        return list(zip(self.children[::2], self.children[1::2], strict=True)) if self.is_mapping else []

    @property
    def entries(self) -> Mapping[str, Node]:
        return {}


class _Scalar(YamlNode):
    def __init__(self, source: Source, event: Any, is_shared: bool) -> None:
        self.source, self.start, self.end = source, event.start_mark.index, event.end_mark.index
        self.text = event.value
        if event.style or event.tag or event.anchor or is_shared or self.text in _NULLS:
            self.tag, self.is_shared, self.is_string = (
                event.tag or "",
                is_shared or bool(event.anchor),
                bool(event.style),
            )
            if not (self.is_string or self.tag) and self.text in _NULLS:
                self.is_null, self.text = True, None


class _Collection(YamlNode):
    def __init__(self, source: Source, event: Any, is_shared: bool) -> None:
        self.source, self.start, self.end = source, event.start_mark.index, event.end_mark.index
        self.tag, self.is_shared, self.key = event.tag or "", is_shared or bool(event.anchor), None
        self.is_mapping = type(event) is yaml.MappingStartEvent
        self.is_list = not self.is_mapping
        self.is_flow = bool(event.flow_style)
        self._entries: dict[str, Node] | None = None

    @property
    def entries(self) -> Mapping[str, Node]:
        if self._entries is None:
            merged: dict[str, Node] = {}
            own: dict[str, Node] = {}
            children = iter(self.children if self.is_mapping else ())
            for key in children:
                value = next(children)
                if key.text == "<<" and not key.is_string:
                    for base in reversed(value.items or [value]):
                        merged.update(base.entries)
                elif key.text is not None:
                    own[key.text] = value
            self._entries = merged | own if merged else own
        return self._entries


def read_yaml(source: Source) -> list[Node]:
    """Each file is parsed once, however many readers look at it. Raises InputError."""
    if source.parsed is None:
        source.parsed = _parsed(source)
    return list(source.parsed)


def _parsed(source: Source) -> list[Node]:
    try:
        parser = yaml.CBaseLoader(source.text.encode("utf-8", "replace"))
        return list(_compose(source, iter(parser.get_event, None)))
    except yaml.MarkedYAMLError as error:
        offset = min(error.problem_mark.index if error.problem_mark else 0, len(source.text))
        place = Span(source, offset, offset)
        tabbed = place.line_text.lstrip(" ").startswith("\t")
        cause = "a tab is used for indentation" if tabbed else pasted_cause(place) or error.problem
        raise InputError(f"not valid YAML: {cause}", place) from None
    except yaml.YAMLError as error:
        raise InputError(f"not valid YAML: {str(error).splitlines()[0]}", source.name) from None


def _compose(source: Source, events: Iterator[Any]) -> Iterator[YamlNode]:
    anchors: dict[str, YamlNode] = {}
    # The collections that are open, each with its anchor and the children of the one around it.
    opened: list[tuple[YamlNode, str | None, list[YamlNode]]] = []
    siblings: list[YamlNode] = []
    aliased, is_shared = 0, False
    node: YamlNode
    for event in events:
        kind = type(event)
        if kind is yaml.ScalarEvent:
            node = _Scalar(source, event, is_shared)
            if event.anchor:
                anchors[event.anchor] = node
            siblings.append(node)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            node = _Collection(source, event, is_shared)
            is_shared = node.is_shared
            opened.append((node, event.anchor, siblings))
            node.children = siblings = []
            _refuse_nesting(len(opened), node)
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            node, anchor, siblings = opened.pop()
            _close(node, event.end_mark.index)
            is_shared = is_shared and bool(opened) and opened[-1][0].is_shared
            if anchor:
                anchors[anchor] = node
            siblings.append(node)
        elif kind is yaml.AliasEvent:
            place = Span(source, event.start_mark.index, event.end_mark.index)
            if event.anchor not in anchors:
                # Not named, since an unquoted password that starts with "*" reads as one.
                raise InputError("not valid YAML: this alias has no complete anchor before it", place)
            node = anchors[event.anchor]
            aliased += node.size
            if aliased > MAX_ALIASED_NODES:
                raise InputError(f"YAML aliases expand past the limit of {MAX_ALIASED_NODES:,} values", place)
            _refuse_nesting(len(opened) + node.height, node)
            siblings.append(node)
            if opened:
                opened[-1][0].end = place.end
        elif kind is yaml.DocumentEndEvent:
            yield siblings.pop()
            anchors = {}


def _close(node: YamlNode, end: int) -> None:
    children = node.children
    # libyaml ends a block where the next token starts, after any comments that belong to that token.
    node.end = end if node.is_flow else max(node.end, children[-1].end)
    size, height, key = 1, 0, None
    for child in children:
        size += child.size
        if child.height > height:
            height = child.height
        if key is None:
            key = child if node.is_mapping else None
        else:
            child.key, key = child.key or key, None
    node.size, node.height = size, height + 1


def _refuse_nesting(depth: int, node: YamlNode) -> None:
    if depth > MAX_NESTING:
        raise InputError(f"nested deeper than the limit of {MAX_NESTING} levels", node.span)
