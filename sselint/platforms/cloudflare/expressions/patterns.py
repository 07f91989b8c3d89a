"""Wildcards and regular expressions, as Cloudflare reads them, with limits on size and time."""

from __future__ import annotations

import re
from functools import lru_cache
from time import process_time
from typing import TYPE_CHECKING

from sselint.model.regexes import lazy_regex
from sselint.platforms.cloudflare.expressions.syntax import ExpressionError
from sselint.sources.regex_size import REGEX_TOKEN, oversize

if TYPE_CHECKING:
    from regex import Match, Pattern

MAX_REGEX_SECONDS = 0.25
MAX_SLOW_REGEX_SECONDS = 2.0
_LONGEST_PLAIN_REGEX = 400
_SLOW_SECONDS = 0.002

_NOT_IN_RUST = lazy_regex(r"\(\?<?[=!]|\(\?(?:P[=>]|[>(|#&R0-9+])|\(\*|\\[0-9gkGKZX]")
# Patterns that are sure to compile. Compiling is slow, so these wait until a stream needs them.
_ATOM = r"(?:[\w/.:=&@%~,-]|\\[dws./?+-]|\[\^?(?:a-[zf]|A-[ZF]|0-9|[_/.])+-?\])(?:[*+?]|\{[1-3]?[0-9]\})?"
_PLAIN_REGEX = lazy_regex(rf"(?:\(\?i\))?\^?(?:{_ATOM}|\((?:\?:)?(?:{_ATOM}|[|$])*+\)[*+?]?)*+\$?", re.ASCII)
_LITERAL_TOKEN = lazy_regex(r"[\w/:=&@%~,-]|\\[./?-]", re.ASCII)
_WILDCARD_TOKEN = lazy_regex(rb"\\.?|\*+|[^\\*]+", re.DOTALL)


def wildcard_pieces(pattern: bytes) -> list[bytes]:
    """The text between the stars. Raises ExpressionError."""
    if b"\\" not in pattern and b"**" not in pattern:
        return pattern.split(b"*")
    pieces = [b""]
    for token in _WILDCARD_TOKEN.findall(pattern):
        if token == b"*":
            pieces.append(b"")
        elif token.startswith(b"*"):
            raise ExpressionError('a wildcard cannot hold "**"')
        elif token.startswith(b"\\") and token not in (b"\\*", b"\\\\"):
            raise ExpressionError(r"a wildcard allows only the escapes \* and \\")
        else:
            pieces[-1] += token.removeprefix(b"\\")
    return pieces


def wildcard_captures(pattern: bytes, subject: bytes, *, strict: bool) -> list[bytes] | None:
    """What each star takes, each as little as it can. None where the whole subject does not match."""
    text = subject if strict else subject.lower()
    first, *rest = wildcard_pieces(pattern if strict else pattern.lower())
    if not rest:
        return [] if text == first else None
    position, end = len(first), len(text) - len(rest[-1])
    if position > end or not (text.startswith(first) and text.endswith(rest[-1])):
        return None
    captures = []
    for piece in rest[:-1]:
        found = text.find(piece, position, end)
        if found < 0:
            return None
        captures.append(subject[position:found])
        position = found + len(piece)
    return [*captures, subject[position:end]]


def validate_regex(pattern: bytes) -> None:
    """Raises ExpressionError."""
    if len(pattern) > _LONGEST_PLAIN_REGEX or not _PLAIN_REGEX.fullmatch(pattern.decode("latin-1")):
        _compiled(pattern)


def required_text(pattern: bytes) -> bytes:
    """The longest run of plain text that every match holds, letter case aside. Empty where there is none."""
    text = pattern.decode("latin-1")
    if re.search(r"\(\?[a-zA-Z]*x|\\[xuUpP]|\[[^\]]*\[", text):
        return b""
    runs, depth = [""], 0
    for match in REGEX_TOKEN.finditer(text):
        token = match[0]
        depth += (token == "(") - (token == ")")
        if token == "|" and not depth:
            return b""
        if not depth and _LITERAL_TOKEN.fullmatch(token):
            runs[-1] += token[-1]
            continue
        if token in "?*" or token.startswith("{"):
            runs[-1] = runs[-1][:-1]
        runs.append("")
    return max(runs, key=len).encode()


@lru_cache(maxsize=16384)
def _compiled(pattern: bytes) -> Pattern[bytes]:
    import regex

    translated = _translated(pattern.decode("latin-1"))
    try:
        return regex.compile(translated.encode("latin-1"), regex.VERSION1)
    except Exception as error:
        raise ExpressionError(f"this regex cannot be read: {getattr(error, 'msg', 'it is too complex')}") from None


def _translated(pattern: str) -> str:
    """Rust's syntax as the regex module spells it. Raises ExpressionError."""
    if cause := oversize(pattern):
        raise ExpressionError(f"this regex {cause}")
    parts = []
    for token in REGEX_TOKEN.finditer(pattern):
        text = token[0]
        if refused := _NOT_IN_RUST.match(pattern, token.start()):
            raise ExpressionError(f'"{refused[0]}" is not allowed: the regex has no look-around and no back-references')
        if text == "[":
            raise ExpressionError('this regex cannot be read: a "[" is never closed')
        parts.append(re.sub(r"^\\x\{0*([0-9A-Fa-f]{2})\}", r"\\x\1", text) if len(text) > 4 else text)
    # The U flag swaps greedy and lazy, which cannot change whether there is a match.
    return re.sub(r"(?<!\\)\(\?([imsx]*)U([imsx]*[:)])", r"(?\1\2", "".join(parts)).replace("(?)", "")


class RegexRunner:
    """Cloudflare's engine takes linear time and ours backtracks, so a search that runs too long is unknown."""

    def __init__(self) -> None:
        self.gave_up: set[bytes] = set()
        self._slow_seconds = 0.0

    def search(self, pattern: bytes, subject: bytes) -> Match[bytes] | None:
        """Raises TimeoutError."""
        if pattern in self.gave_up or self._slow_seconds > MAX_SLOW_REGEX_SECONDS:
            self.gave_up.add(pattern)
            raise TimeoutError
        compiled = _compiled(pattern)
        started = process_time()
        try:
            return compiled.search(subject, timeout=MAX_REGEX_SECONDS)
        except TimeoutError:
            self.gave_up.add(pattern)
            raise
        finally:
            if (seconds := process_time() - started) > _SLOW_SECONDS:
                self._slow_seconds += seconds
