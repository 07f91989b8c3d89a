"""A cursor over an expression's text, and the literals that it reads."""

import re
from typing import NoReturn

from sselint.model.regexes import lazy_regex
from sselint.platforms.cloudflare.expressions.syntax import (
    HOLE,
    HOLE_START,
    ExpressionError,
    Literal,
    Members,
    Open,
    Partial,
    Range,
)

_SPACE = lazy_regex(r"[ \t\r\n]*")
_QUOTED = lazy_regex(r'"((?:[^"\\]++|\\.)*+)"', re.DOTALL)
# After `matches`, a quote inside a character class does not end the string.
_QUOTED_REGEX = lazy_regex(r'"((?:[^"\\\[]++|\\.|\[(?:[^\]\\]++|\\.)*+\])*+)"', re.DOTALL)
_RAW = lazy_regex(r'r(#{0,255})"(.*?)"\1', re.DOTALL)
_ESCAPE = lazy_regex(rb'\\(?:(["\\])|x([0-9A-Fa-f]{2})|([0-3][0-7]{2})|)')
_INTEGER = r"(0x[0-9A-Fa-f]{1,16}|0[0-7]{0,22}|-?[1-9][0-9]{0,18})"
_NUMBER = lazy_regex(rf"{_INTEGER}(?![\w.:])")
_NUMBER_RANGE = lazy_regex(rf"{_INTEGER}\.\.{_INTEGER}(?![\w.:])")
_IP = r"(?:[0-9]{1,3}(?:\.[0-9]{1,3}){3}|[0-9A-Fa-f]{0,4}(?::[0-9A-Fa-f]{0,4}){2,7}(?:\.[0-9]{1,3}){0,3})"
_ADDRESSES = lazy_regex(rf"{_IP}(?:\.\.{_IP}|/[0-9]{{1,3}})?(?![\w.:])")
_LIST = lazy_regex(r"\$[a-z0-9_.]+")


class Cursor:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self._advance(0)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Move past a match, and past the space after it."""
        match = pattern.match(self.text, self.position)
        if match:
            self._advance(match.end())
        return match

    def take_text(self, text: str) -> bool:
        found = self.text.startswith(text, self.position)
        if found:
            self._advance(self.position + len(text))
        return found

    def expect(self, text: str) -> None:
        if not self.take_text(text):
            self.fail(f'expected "{text}"')

    def fail(self, message: str) -> NoReturn:
        """Quotes none of the text, which may hold a secret header's value."""
        where = f"character {self.position + 1}" if self.position < len(self.text) else "the end"
        raise ExpressionError(f"{message} at {where}")

    def _advance(self, position: int) -> None:
        space = _SPACE.match(self.text, position)
        self.position = space.end() if space else position


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def read_literal(cursor: Cursor, *, regex: bool = False) -> Literal | None:
    """None where no literal starts here. The client's address is never known, so an IP address is `Open`."""
    if match := cursor.take(_QUOTED_REGEX if regex else _QUOTED):
        if HOLE_START in match[1]:
            return Partial(match[1])
        body = encoded(match[1])
        if regex:
            return re.sub(rb'\\(")|(\\.)', rb"\1\2", body) if b'\\"' in body else body
        return _ESCAPE.sub(_unescaped, body) if b"\\" in body else body
    if match := cursor.take(_RAW):
        return Partial(match[2]) if HOLE_START in match[2] else encoded(match[2])
    if match := cursor.take(_NUMBER):
        return _integer(match[1])
    if match := cursor.take(HOLE):
        return Open(match[1])
    if match := cursor.take(_ADDRESSES):
        return Open("ip.src", hash(match[0]))
    return None


def read_members(cursor: Cursor) -> Members | Open:
    """What follows `in`."""
    if match := cursor.take(_LIST):
        return Open(f"the list {match[0]}")
    if match := cursor.take(HOLE):
        return Open(match[1])
    cursor.expect("{")
    plain: set[bytes | int] = set()
    others: list[Range | Partial | Open] = []
    while not cursor.take_text("}"):
        if match := cursor.take(_NUMBER_RANGE):
            others.append(Range(_integer(match[1]), _integer(match[2])))
        elif (member := read_literal(cursor)) is None:
            cursor.fail('expected "}" or a value, with spaces between values and no commas')
        elif isinstance(member, bytes | int):
            plain.add(member)
        else:
            others.append(member)
    return Members(frozenset(plain), tuple(others))


def _integer(text: str) -> int:
    return int(text, 16 if text.startswith("0x") else 8 if text.startswith("0") else 10)


def _unescaped(escape: re.Match[bytes]) -> bytes:
    if not escape.lastindex:
        raise ExpressionError(r"a string allows only the escapes \", \\, \xHH and \OOO")
    return escape[1] or bytes([int(escape[2], 16) if escape[2] else int(escape[3], 8)])
