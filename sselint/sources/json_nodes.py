"""JSON nodes. The `json` module parses; a node's place is looked for only when it is asked for."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from sselint.model import InputError, Source, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.nodes import MAX_NESTING, Node, pasted_cause


class _Number(str):
    """A number as it was typed."""

    __slots__ = ()


_DECODER = json.JSONDecoder(parse_int=_Number, parse_float=_Number, parse_constant=_Number, strict=False)
_TOKEN = lazy_regex(r"[^\s,:]")
_LITERALS = {True: "true", False: "false"}


class JsonNode(Node):
    is_json = is_flow = True

    def __init__(self, source: Source, data: Any, parent: JsonNode | None = None, step: str | int = 0) -> None:
        self.source = source
        # Dicts, lists, text, booleans and None, for walking a large document without making nodes.
        self.data = data
        self._parent = parent
        # The key or index under the parent; with no parent, the offset.
        self.step = step
        kind = type(data)
        if kind is dict:
            self.is_mapping = True
        elif kind is list:
            self.is_list = True
        elif data is None:
            self.is_null = True
        else:
            self.text = _LITERALS[data] if kind is bool else str(data)
            self.is_string = kind is str

    @cached_property
    def offsets(self) -> tuple[int, int]:
        """Where the key starts, and where the value does."""
        if self._parent is None:
            return int(self.step), int(self.step)
        return self._parent._offsets_of(self.step)

    @cached_property
    def span(self) -> Span:
        start = self.offsets[1]
        return Span(self.source, start, _DECODER.raw_decode(self.source.text, start)[1])

    @property
    def key_span(self) -> Span:
        start = self.offsets[0]
        return Span(self.source, start, _DECODER.raw_decode(self.source.text, start)[1])

    @cached_property
    def items(self) -> Sequence[JsonNode]:
        items = self.data if self.is_list else ()
        return [JsonNode(self.source, item, self, index) for index, item in enumerate(items)]

    @cached_property
    def entries(self) -> Mapping[str, JsonNode]:
        entries = self.data if self.is_mapping else {}
        return {key: JsonNode(self.source, item, self, key) for key, item in entries.items()}

    @property
    def pairs(self) -> list[tuple[Node, Node]]:
        return [(JsonNode(self.source, key, None, node.offsets[0]), node) for key, node in self.entries.items()]

    def _offsets_of(self, step: str | int) -> tuple[int, int]:
        found, scan = self._search
        # Of a key that is written twice the last one counts, so a small mapping is searched to its end.
        thorough = self.is_mapping and len(self.source.text) < 2**21
        while (thorough or step not in found) and (child := next(scan, None)):
            found[child[0]] = child[1:]
        return found[step]

    @cached_property
    def _search(self) -> tuple[dict[str | int, tuple[int, int]], Iterator[tuple[str | int, int, int]]]:
        return {}, self._children()

    def _children(self) -> Iterator[tuple[str | int, int, int]]:
        text = self.source.text
        offset, index = _next_token(text, self.offsets[1] + 1), 0
        while text[offset] not in "]}":
            step, start = index, offset
            if self.is_mapping:
                step, end = _DECODER.raw_decode(text, offset)
                offset = _next_token(text, end)
            yield step, start, offset
            offset, index = _next_token(text, _DECODER.raw_decode(text, offset)[1]), index + 1


def _next_token(text: str, offset: int) -> int:
    match = _TOKEN.search(text, offset)
    return match.start() if match else len(text)


def read_json(source: Source) -> list[JsonNode]:
    """Each document in a file: several commands may have written to it in turn. Raises InputError."""
    text, documents = source.text, []
    offset = _next_token(text, 0)
    try:
        while offset < len(text):
            data, end = _DECODER.raw_decode(text, offset)
            documents.append(JsonNode(source, data, None, offset))
            offset = _next_token(text, end)
    except json.JSONDecodeError as error:
        place = Span(source, error.pos, error.pos)
        raise InputError(f"not valid JSON: {_cause(error, place)}", place) from None
    except RecursionError:
        raise InputError(f"nested deeper than the limit of {MAX_NESTING} levels", source.name) from None
    return documents


def _cause(error: json.JSONDecodeError, place: Span) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].lstrip()
    if not after:
        return "the text ends too early"
    if after.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if before.endswith(",") and after[0] in "]}":
        return "a comma stands before a closing bracket"
    return pasted_cause(place) or error.msg[0].lower() + error.msg[1:].removesuffix(" at").removesuffix(" starting")
