"""The values of options, read alike for the command line, the config file and the Python API."""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from sselint.engine.rules import rules_named, unknown_name
from sselint.model import InputError, Severity, Source, Span, Stream, Suppression
from sselint.model.duration import parse_duration


def duration_value(text: str, where: Span | None = None) -> float:
    seconds = parse_duration(text.strip())
    if not seconds:
        raise InputError(f'"{text}" is not a duration above zero: write it as nginx does, such as 90s or 5m', where)
    return seconds


def version_value(text: str, where: Span | None = None) -> str:
    if not re.fullmatch(r"[0-9]{1,3}\.[0-9]{1,3}(\.[0-9]{1,3}){0,2}", text):
        raise InputError(f'"{text}" is not an nginx version: write it as 1.26 or 1.29.7', where)
    return text


def severity_value(text: str, where: Span | None = None) -> Severity:
    if text.upper() not in Severity.__members__:
        raise InputError(f'"{text}" is not a severity: use note, warning or error', where)
    return Severity[text.upper()]


def rules_value(text: str) -> list[str]:
    """Ids or prefixes, with commas."""
    return [rule for name in text.split(",") if name for rule in rules_named(name.strip())]


def read_overrides(values: Mapping[str, Any]) -> dict[str, Any]:
    """Fields of Options, without those that are None. Raises InputError."""
    for name in values.keys() - _READERS.keys():
        raise InputError(unknown_name("option", name, _READERS))
    return {name: named(name, _READERS[name], value) for name, value in values.items() if value is not None}


def named(name: str, read: Callable[[Any], Any], value: object) -> Any:
    """`read(value)`, with the argument's name in its InputError."""
    try:
        return read(value)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def seconds(value: object) -> float:
    if isinstance(value, str):
        return duration_value(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < 2**63:
        raise InputError(f'{value!r} is not a duration above zero: give seconds, or text such as "5m"')
    return duration_value(f"{value * 1000:.0f}ms")


def text(value: object) -> str:
    """A path is text too."""
    return str(_of(str, "text", os.fspath(value) if isinstance(value, os.PathLike) else value))


def texts(value: object) -> list[str]:
    return [text(item) for item in _items(value)]


def _items(value: object) -> Iterable[Any]:
    """A lone value stands for a list of one."""
    return value if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) else [value]


def _of(kind: Any, wanted: str, value: Any) -> Any:
    if not isinstance(value, kind):
        raise InputError(f"expected {wanted}, not {type(value).__name__}")
    return value


def _flag(value: object) -> Any:
    return _of(bool, "True or False", value)


def _rules(value: object) -> list[str]:
    return [rule for names in texts(value) for rule in rules_value(names)]


def _client_limit(value: object) -> tuple[float, Span | None]:
    limit, span = value if isinstance(value, tuple) and len(value) == 2 else (value, None)
    return seconds(limit), _of(Span | None, "seconds", span)


def _stream(value: object) -> Stream:
    stream: Stream = _of(Stream, "Stream objects (load_options reads addresses)", value)
    for time in (stream.think_gap, stream.heartbeat, stream.max_duration):
        if time is not None:
            seconds(_of(int | float, "a stream's times in seconds", time))
    return stream


def _node(value: object) -> object:
    """Data, as if a config file held it."""
    from sselint.sources.documents import Node, read_documents

    return (
        value
        if isinstance(value, Node)
        else read_documents(Source("vars", json.dumps([value], default=str)))[0].items[0]
    )


_READERS: Mapping[str, Callable[[Any], Any]] = {
    "streams": lambda value: [_stream(item) for item in _items(value)],
    "think_gap": seconds,
    "heartbeat": seconds,
    "order": texts,
    "bypasses": texts,
    "client_idle_timeout": _client_limit,
    "nginx_version": lambda value: version_value(text(value)),
    "all_routes": _flag,
    "select": _rules,
    "ignore": _rules,
    "fail_on": lambda value: value if isinstance(value, Severity) else severity_value(text(value)),
    "suppress": lambda value: [_of(Suppression, "Suppression objects", item) for item in _items(value)],
    "baseline": text,
    "directory": text,
    "exclude": texts,
    "include_map": lambda value: {text(there): text(here) for there, here in _of(Mapping, "a mapping", value).items()},
    "vars": lambda value: {text(name): _node(one) for name, one in _of(Mapping, "a mapping", value).items()},
    "app_paths": texts,
    "confine_to": text,
}
