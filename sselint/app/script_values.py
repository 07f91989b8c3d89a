"""JavaScript's values, as far as settings need them, and the built-in functions that settings are written with."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Callable
from typing import Any, NamedTuple

from sselint.app.syntax import Node
from sselint.model import Origin, Setting
from sselint.model.endpoint import UNKNOWN
from sselint.model.logic import any_of
from sselint.model.regexes import lazy_regex
from sselint.sources.patterns import search

# None is undefined and null, a float is a number, and a Python function is a built-in one.
Value = Any
MAX_LENGTH = 2000
_URL = lazy_regex(r"((?:[a-z]+://|\$\{\w+\}|\0)[^/?#]*)?([^?#]*)(\?[^#]*)?")


class _Opaque:
    """What only the running program knows."""


OPAQUE = _Opaque()


class Unset(str):
    """An environment variable that no file sets. It is falsy, and reads `${NAME}` in a longer string."""

    __slots__ = ()


class Object(dict[str, Value]):
    def __init__(self, node: Node | None = None, /, *, is_open: bool = False, **entries: Value) -> None:
        super().__init__(entries)
        self.node = node
        # Where each key is given its value.
        self.places: dict[str, Node] = {}
        # It may have other keys too.
        self.is_open = is_open

    def __missing__(self, key: str) -> Value:
        return OPAQUE if self.is_open else None

    def take(self, other: Value) -> Object:
        if isinstance(other, Object):
            self.update(other)
            self.places |= other.places
        self.is_open |= other is OPAQUE or (isinstance(other, Object) and other.is_open)
        return self


class Url(Object):
    def __init__(self, written: Value, base: Value = None) -> None:
        own, other = (_URL.match(text(part)) for part in (written, base or ""))
        assert own and other
        origin = other[1] if own[1] is None or (other[1] and own[1] == UNKNOWN) else own[1]
        super().__init__(is_open=True, origin=origin or "", pathname=own[2] or (UNKNOWN if own[1] == UNKNOWN else "/"))
        self.update(search=own[3] or "", href=str(self), clone=lambda: Url(str(self)))

    def __str__(self) -> str:
        origin = self["origin"]
        if host := self.get("host") or self.get("hostname"):
            origin = f"http://{text(host)}" + (f":{text(self['port'])}" if self.get("port") else "")
        return f"{text(origin)}{text(self['pathname'])}"


class Closure(NamedTuple):
    function: Node
    scope: ChainMap[str, Value]


class Regex(NamedTuple):
    pattern: str
    flags: str
    node: Node

    def find(self, subject: str) -> Any:
        """Raises InputError."""
        return search(self.pattern, subject, self.node.span, ignore_case="i" in self.flags)


def truth(value: Value) -> bool | None:
    if value is OPAQUE or value == UNKNOWN:
        return None
    return isinstance(value, list | dict) or (bool(value) and not isinstance(value, Unset))


def text(value: Value) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    return str(value) if isinstance(value, str | Url) else UNKNOWN


def number(value: Value = None, *_: Value) -> Value:
    """Not a number is falsy, like an unset variable, which therefore stays one."""
    if isinstance(value, float | Unset):
        return value
    return float(value) if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,15}(?:\.[0-9]+)?", value) else OPAQUE


def limit_in_seconds(
    name: str, value: Value, place: Node, why: str = "set here", unit: float = 0.001
) -> Setting[float] | None:
    """None for no limit, which zero is too."""
    if truth(value) is False:
        return None
    if isinstance(value, float):
        return Setting(name, round(value * unit, 3), Origin.EXPLICIT, place.span, why)
    return Setting(name, None, Origin.UNKNOWN, place.span, "could not be evaluated")


def equal(left: Value, right: Value) -> Value:
    left, right = (None if isinstance(one, Unset) else one for one in (left, right))
    is_open = any(one is OPAQUE or (isinstance(one, str) and UNKNOWN in one) for one in (left, right))
    return OPAQUE if is_open else left is right or (not isinstance(left, list | dict) and left == right)


def boolean(answer: bool | None) -> Value:
    return OPAQUE if answer is None else answer


def flat(items: list[Value]) -> list[Value]:
    return [one for item in items for one in (item if isinstance(item, list) else [item])][:MAX_LENGTH]


def _found(subject: str, is_found: object) -> Value:
    """What is not in the known part of a string may be in the rest."""
    return True if is_found else OPAQUE if UNKNOWN in subject else False


def _replace(subject: str, old: Value, new: Value) -> Value:
    found = old.find(subject) if isinstance(old, Regex) else re.search(re.escape(text(old)), subject)
    if not found:
        return subject
    filled = re.sub(r"\$([1-9])", lambda group: (*found.groups(""), *[""] * 9)[int(group[1]) - 1], text(new))
    return (subject[: found.start()] + filled + subject[found.end() :])[:MAX_LENGTH]


def _includes(items: list[Value], item: Value) -> Value:
    return boolean(any_of(truth(equal(one, item)) for one in items))


def _test(regex: Regex, subject: Value = None) -> Value:
    return subject is not None and _found(text(subject), regex.find(text(subject)))


# By name. Each is given its receiver, then its arguments.
STRING_METHODS: dict[str, Callable[..., Value]] = {
    "startsWith": lambda own, part: own.startswith(part) or (UNKNOWN in own[: len(part)] and OPAQUE),
    "endsWith": lambda own, part: own.endswith(part) or (UNKNOWN in own[-len(part) :] and OPAQUE),
    "includes": lambda own, part: _found(own, part in own),
    "indexOf": lambda own, part: OPAQUE if UNKNOWN in own else float(own.find(part)),
    "match": lambda own, regex: _test(regex, own) or None,
    "replace": _replace,
    "split": lambda own, mark: own.split(mark),
    "slice": lambda own, start, end=None: own[int(start) : end and int(end)],
    "toLowerCase": str.lower,
    "trim": str.strip,
    "toString": str,
}
METHODS: dict[type, dict[str, Value]] = {
    str: STRING_METHODS,
    Regex: {"test": _test},
    Url: {"toString": str},
    list: {
        "includes": _includes,
        "has": _includes,
        "push": lambda own, *items: own.extend(items),
        "unshift": lambda own, *items: own.__setitem__(slice(0, 0), items),
        "concat": lambda own, *more: flat([own, *more]),
        "flat": flat,
    },
}
GLOBALS: dict[str, Value] = {
    **dict.fromkeys(("Number", "parseInt", "parseFloat"), number),
    "String": lambda value: "undefined" if value is None else value if isinstance(value, str) else text(value),
    "Boolean": lambda value, *_: boolean(truth(value)),
    "Set": lambda items=None: [] if items is None else items,
    "URL": Url,
    "Array": Object(is_open=True, isArray=lambda value: value if value is OPAQUE else isinstance(value, list)),
    "Object": Object(is_open=True, freeze=lambda value: value),
    "Promise": Object(is_open=True, resolve=lambda value: value),
}
