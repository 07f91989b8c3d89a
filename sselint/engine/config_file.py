"""The keys of `.sselint.yaml`."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sselint.engine.option_values import duration_value, severity_value, version_value
from sselint.engine.rules import rules_named, unknown_name
from sselint.model import Certainty, Evidence, InputError, Options, Source, Stream, Suppression
from sselint.sources.documents import Node, read_documents

Readers = Mapping[str, Callable[[Node], Any]]
# Options that the command line sets for every stream, whatever the file says of each.
_PER_STREAM = ("think_gap", "heartbeat")


def read_config(source: Source, directory: str, overrides: Mapping[str, Any]) -> Options:
    documents = [document for document in read_documents(source) if not document.is_null]
    if len(documents) > 1:
        raise InputError("expected one YAML document", documents[1].span)
    fields = _fields(documents[0], _TOP_LEVEL) if documents else {}
    entries = fields.pop("streams", None)
    if "baseline" in fields:
        fields["baseline"] = os.path.normpath(os.path.join(directory, fields["baseline"].replace("\\", "/")))
    options = Options(**{"directory": directory, **fields, **overrides})
    if entries is None:
        return options
    forced = {name: overrides[name] for name in _PER_STREAM if name in overrides}
    return replace(options, streams=[replace(_stream(entry, options), **forced) for entry in entries])


def _fields(node: Node, readers: Readers) -> dict[str, Any]:
    fields = {}
    for key, value in _pairs(node):
        name = _text(key)
        if name not in readers:
            raise InputError(f"{unknown_name('key', name, readers)} (keys here: {', '.join(readers)})", key.span)
        if name in fields:
            raise InputError(f'"{name}" is set twice', key.span)
        if not value.is_null:
            fields[name] = readers[name](value)
    return fields


def _pairs(node: Node) -> Sequence[tuple[Node, Node]]:
    if not node.is_mapping:
        raise InputError('expected "key: value" pairs', node.span)
    return node.pairs


def _text(node: Node) -> str:
    if node.text is None:
        raise InputError("expected a single value", node.span)
    return node.text


def _items(node: Node) -> Sequence[Node]:
    """A lone value stands for a list of one."""
    return node.items if node.is_list else [node]


def _texts(node: Node) -> list[str]:
    return [_text(item) for item in _items(node)]


def _text_map(node: Node) -> dict[str, str]:
    return {_text(key): _text(value) for key, value in _pairs(node)}


def _file_name(node: Node) -> str:
    if not (name := _text(node)) or not name.isprintable():
        raise InputError("expected the name of a file", node.span)
    return name


def _duration(node: Node) -> float:
    return duration_value(_text(node), node.span)


def _rules(node: Node) -> list[str]:
    return [rule_id for item in _items(node) for rule_id in rules_named(_text(item), item.span)]


def _stream(node: Node, options: Options) -> Stream:
    fields = _fields(node, _STREAM) if node.is_mapping else {"url": _text(node)}
    if "url" not in fields:
        raise InputError('a stream needs a "url"', node.span)
    address = fields.pop("url")
    try:
        stream = replace(options.template(Certainty.DECLARED), **fields).at(address)
    except InputError as error:
        raise InputError(error.problem.message, node.span) from None
    return replace(stream, evidence=(Evidence(stream.label, node.span),))


def _suppressions(node: Node) -> list[Suppression]:
    suppressions = []
    for entry in _items(node):
        fields = _fields(entry, _SUPPRESSION)
        if "rule" not in fields:
            raise InputError('a suppression needs a "rule"', entry.span)
        rules, reason = fields.pop("rule"), fields.pop("reason", "")
        suppressions += [Suppression(rule, reason, entry.span, **fields) for rule in rules]
    return suppressions


_SUPPRESSION: Readers = {"rule": _rules, "file": _text, "route": _text, "reason": _text}
_STREAM: Readers = {
    "url": _text,
    "method": _text,
    "think_gap": _duration,
    "heartbeat": _duration,
    "max_duration": _duration,
    "content_type": _text,
    "origin_headers": _text_map,
    "order": _texts,
    "bypasses": _texts,
}
_TOP_LEVEL: Readers = {
    "streams": _items,
    "think_gap": _duration,
    "heartbeat": _duration,
    "order": _texts,
    "bypasses": _texts,
    "client_idle_timeout": lambda node: (_duration(node), node.span),
    "nginx_version": lambda node: version_value(_text(node), node.span),
    "exclude": _texts,
    "include_map": _text_map,
    "vars": lambda node: {_text(key): value for key, value in _pairs(node)},
    "select": _rules,
    "ignore": _rules,
    "fail_on": lambda node: severity_value(_text(node), node.span),
    "suppress": _suppressions,
    "baseline": _file_name,
}
