"""YAML as Helm reads it: version 1.1, where a bare `off` is false, and every number a float."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

from sselint.model import Span
from sselint.model.regexes import lazy_regex
from sselint.sources.gotemplate.data import Run, Table, Text, Unknown, placed, text_of
from sselint.sources.nodes import Node
from sselint.sources.values import UNKNOWN_WORD, document_value

_FLAGS = {
    spelling: flag
    for flag, words in ((True, ("y", "yes", "true", "on")), (False, ("n", "no", "false", "off")))
    for word in words
    for spelling in (word, word.title(), word.upper())
}
_FLOAT = lazy_regex(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]{1,3})?")
_INTEGER = lazy_regex(r"[-+]?0(?:([0-7]{1,21})|[xX][0-9a-fA-F]{1,16}|[oO][0-7]{1,21}|b[01]{1,64})")


@lru_cache(maxsize=1024)
def resolved(plain: str) -> str | bool | float:
    """What a scalar without quotes means."""
    if plain[:1] not in "+-.0123456789":
        return _FLAGS.get(plain, plain)
    digits = plain.replace("_", "")
    if whole := _INTEGER.fullmatch(digits):
        return float(int(digits, 8 if whole[1] else 0))
    return float(digits) if _FLOAT.fullmatch(digits) and abs(float(digits)) < 1e308 else plain


def scalar_of(node: Node) -> str | bool | float:
    return node.text or "" if node.is_string or (node.tag and node.tag.endswith(":str")) else resolved(node.text or "")


def data_of(node: Node) -> Any:
    if (text := node.text) is not None and text != UNKNOWN_WORD:
        return _lines(node, text) if "\n" in text else placed(scalar_of(node), document_value(node))
    if text or (node.is_flow and node.source.text.startswith("{{", node.span.start)):
        return Unknown("a template fills it in")
    if not node.is_mapping:
        return [data_of(item) for item in node.items] if node.is_list else None
    table = Table({_key(key, below) if key in _FLAGS else key: data_of(below) for key, below in node.entries.items()})
    table.nodes, table.rest = (node,), table.pop(UNKNOWN_WORD, None) and Unknown("a template fills it in")
    return table


def _key(key: str, value: Node) -> str:
    """A bare `on` is true as a key too."""
    return str(_FLAGS[key]).lower() if value.key_span.text == key else key


def _lines(node: Node, text: str) -> Text:
    """Each line is looked for in the file, so that a config in a block scalar keeps its own lines."""
    source, position, end = node.span
    if source.text.startswith(("|", ">"), position):
        position = source.text.find("\n", position, end) + 1
    runs = []
    with suppress(ValueError):
        for line in re.findall(r"[^\n]+|\n", text):
            start = source.text.index(line, position, end)
            position = start + len(line)
            runs.append(Run(len(line), Span(source, start, position), True))
    return text_of(text, [*runs, Run(len(text) - sum(run.length for run in runs), node.span)])
