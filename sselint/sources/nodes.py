"""A value in a YAML or JSON document, with its place."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from sselint.model import Source, Span

MAX_NESTING = 200
_LONGEST_TYPED_LINE = 300
_PASTED = {
    r"^\s*```": "this line is a Markdown code fence",
    r"^(<{7}|={7}|>{7})": "this line is a merge conflict marker",
    "\u00a0": "this line holds a no-break space",
    "[\u201c\u201d]": "this line holds curly quotes",
    r"(?<!\$)\{\{(?!resolve:)|\{%|<%": "this line is an unrendered template",
}


def pasted_cause(place: Span) -> str | None:
    """What typing and pasting leave on a line, for which a parser's own message names no cause."""
    line = place.line_text
    # A minified file is one line, in which a sign may stand anywhere.
    if len(line) > _LONGEST_TYPED_LINE:
        return None
    return next((cause for sign, cause in _PASTED.items() if re.search(sign, line)), None)


class Node:
    """Scalars stay text, so `no` and `1.30` mean what was typed."""

    source: Source
    # An explicit tag, such as "!Ref".
    tag = ""
    is_mapping = False
    is_list = False
    is_null = False
    # Quoted, or a block scalar: text even where it looks like a number.
    is_string = False
    is_json = False
    # Written between brackets or braces.
    is_flow = False
    # Under a YAML anchor, so that an edit would reach every alias too.
    is_shared = False
    # A scalar's text. None for null and for collections.
    text: str | None = None

    @property
    def span(self) -> Span:
        raise NotImplementedError

    @property
    def key_span(self) -> Span:
        """The key under which this node is written, or its own span where there is none."""
        raise NotImplementedError

    @property
    def items(self) -> Sequence[Node]:
        """A list's items. Empty for anything else."""
        raise NotImplementedError

    @property
    def pairs(self) -> list[tuple[Node, Node]]:
        """A mapping's keys and values as written. Empty for anything else."""
        raise NotImplementedError

    @property
    def entries(self) -> Mapping[str, Node]:
        """A mapping as a program would load it: merge keys applied, and the last duplicate wins."""
        raise NotImplementedError

    def get(self, *path: str | int) -> Node | None:
        """The node below this one, or None where it is missing or null."""
        node: Node | None = self
        for step in path:
            if node is None:
                return None
            if isinstance(step, str):
                node = node.entries.get(step)
            else:
                node = node.items[step] if 0 <= step < len(node.items) else None
        return None if node is None or node.is_null else node

    def text_at(self, *path: str | int) -> str | None:
        node = self.get(*path)
        return node.text if node else None

    def items_at(self, *path: str | int) -> Sequence[Node]:
        node = self.get(*path)
        return node.items if node else ()
