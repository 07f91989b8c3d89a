"""YAML nodes, built from libyaml's events: its own composer recurses without a limit."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import yaml
from yaml import (
    AliasEvent,
    DocumentEndEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from sselint.model import InputError, Source, Span
from sselint.sources.nodes import MAX_NESTING, Node, pasted_cause

MAX_ALIASED_NODES = 1_000_000
_TOO_DEEP = f"nested deeper than the limit of {MAX_NESTING} levels"
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})


class YamlNode(Node):
    children: Sequence[YamlNode] = ()
    key: YamlNode | None = None
    # The nodes in this one once its aliases are expanded, and the levels too where an alias can bring it in.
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
    def __init__(self, source: Source, event: Any) -> None:
        self.source, self.start, self.end = source, event.start_mark.index, event.end_mark.index
        if event.style:
            self.text, self.is_string = event.value, True
        elif event.value not in _NULLS or event.tag:
            self.text = event.value
        else:
            self.is_null = True


class _Collection(YamlNode):
    _entries: dict[str, Node] | None = None

    def __init__(self, source: Source, event: Any, is_mapping: bool) -> None:
        self.source, self.start, self.end = source, event.start_mark.index, event.end_mark.index
        self.is_mapping, self.is_list, self.is_flow = is_mapping, not is_mapping, bool(event.flow_style)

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
    # The collections that are open, each with its anchor, the children of the one around it, and the count before it.
    opened: list[tuple[YamlNode, str | None, list[YamlNode], int]] = []
    siblings: list[YamlNode] = []
    # How many nodes there are once the aliases are expanded, and how many of them the aliases add.
    count = aliased = 0
    is_shared = False
    node: YamlNode
    for event in events:
        kind = type(event)
        if kind is ScalarEvent:
            node = _Scalar(source, event)
            if event.anchor or event.tag or is_shared:
                node.tag, node.is_shared = event.tag or "", is_shared or bool(event.anchor)
                if event.anchor:
                    anchors[event.anchor] = node
            siblings.append(node)
            count += 1
        elif kind is MappingStartEvent or kind is SequenceStartEvent:
            node = _Collection(source, event, kind is MappingStartEvent)
            node.tag = event.tag or ""
            node.is_shared = is_shared = is_shared or bool(event.anchor)
            opened.append((node, event.anchor, siblings, count))
            node.children = siblings = []
            count += 1
            if len(opened) > MAX_NESTING:
                raise InputError(_TOO_DEEP, node.span)
        elif kind is MappingEndEvent or kind is SequenceEndEvent:
            children = siblings
            node, anchor, siblings, before = opened.pop()
            # libyaml ends a block where the next token starts, after any comments that belong to that token.
            node.end = event.end_mark.index if node.is_flow else max(node.end, children[-1].end)
            node.size = count - before
            if kind is MappingEndEvent:
                pairs = iter(children)
                for key in pairs:
                    value = next(pairs)
                    value.key = value.key or key
            if is_shared:
                node.height = 1 + max((child.height for child in children), default=0)
                is_shared = bool(opened) and opened[-1][0].is_shared
            if anchor:
                anchors[anchor] = node
            siblings.append(node)
        elif kind is AliasEvent:
            place = Span(source, event.start_mark.index, event.end_mark.index)
            if event.anchor not in anchors:
                # Not named, since an unquoted password that starts with "*" reads as one.
                raise InputError("not valid YAML: this alias has no complete anchor before it", place)
            node = anchors[event.anchor]
            count, aliased = count + node.size, aliased + node.size
            if aliased > MAX_ALIASED_NODES:
                raise InputError(f"YAML aliases expand past the limit of {MAX_ALIASED_NODES:,} values", place)
            if len(opened) + node.height > MAX_NESTING:
                raise InputError(_TOO_DEEP, node.span)
            siblings.append(node)
            if opened:
                opened[-1][0].end = place.end
        elif kind is DocumentEndEvent:
            yield siblings.pop()
            anchors = {}
