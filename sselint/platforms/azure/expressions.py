"""Bicep's expressions, read into values. ARM's, which stand between brackets in JSON strings, are a part of them."""

import re
from collections.abc import Callable, Sequence

from sselint.model import Span
from sselint.model.regexes import lazy_regex
from sselint.sources.budget import Budget
from sselint.sources.values import Value, joined, literal, unknown

_SPACE = lazy_regex(r"(?:\s++|//[^\n]*+|/\*.*?(?:\*/|\Z)|#[^\n]*+)*+", re.DOTALL)
_TOKEN = lazy_regex(r"'''.*?(?:'''|\Z)|-?[0-9]+|\w+|\S|\Z", re.DOTALL)
_TEXT = lazy_regex(r"(?:[^'\\$]++|\\.|''|\$(?!\{))*+", re.DOTALL)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_OPERATORS = frozenset("?=!<>&|+-*/%")
_WORKED_OUT = "it is worked out when the template is deployed"


class Expression:
    """Each method raises OverBudgetError, and none raises for bad syntax: what cannot be read is unknown."""

    def __init__(self, span: Span, named: Callable[[str], Value], budget: Budget) -> None:
        """`named` gives a parameter or a variable."""
        self._source, self._at, self._end = span
        self._named, self._budget = named, budget

    def _peek(self) -> re.Match[str]:
        space = _SPACE.match(self._source.text, self._at, self._end)
        token = space and _TOKEN.match(self._source.text, space.end(), self._end)
        assert token
        return token

    def _take(self, wanted: str = "") -> str:
        token = self._peek()
        if wanted in ("", token[0]):
            self._budget.step()
            self._at = token.end()
            return token[0]
        return ""

    def _since(self, start: int) -> Span:
        return Span(self._source, start, max(start, self._at))

    def value(self) -> Value:
        with self._budget.nested():
            start = self._peek().start()
            value = self._operand()
            while (operator := self._peek()[0]) in _OPERATORS:
                while self._peek()[0] in _OPERATORS:
                    self._take()
                self.value() if operator == "?" else self._operand()
                if operator == "?" and self._take(":"):
                    self.value()
                value = unknown(self._since(start), _WORKED_OUT)
            return value

    def _operand(self) -> Value:
        start = self._peek().start()
        token = self._take()
        if token == "if":
            # A resource that is deployed on a condition is judged as if it were.
            self._take("(")
            self._list(")")
            return self.value()
        value = self._primary(token, start)
        # On a new line, a bracket starts the next item of a list.
        while (step := self._source.text[self._at : min(self._at + 1, self._end)]) in (".", "["):
            self._at += 1
            self._take("?")
            key = self._take() if step == "." else next(iter(self._list("]")), value).text or ""
            found = value[int(key) if key.isdecimal() and len(key) < 9 else key]
            if self._source.text.startswith("(", self._at) and self._take():
                found = _called(key, self._list(")"), self._since(start))
            value = found.used_at(self._since(start), "") if found else unknown(self._since(start), _WORKED_OUT)
        return value

    def _primary(self, token: str, start: int) -> Value:
        if token == "'":
            return self._string(start)
        if token == "{":
            return self._object(start)
        if token in _CLOSERS:
            is_loop = self._peek()[0] == "for"
            items = self._list(_CLOSERS[token])
            if token == "[" and not is_loop:
                return Value(items, self._since(start))
            return items[0] if len(items) == 1 else unknown(self._since(start), _WORKED_OUT)
        if token in ("true", "false") or token.lstrip("-").isdecimal():
            return literal(self._since(start))
        if token == "null":
            return Value(None, self._since(start))
        if token.isidentifier() and self._source.text.startswith("(", self._at) and self._take():
            arguments = self._list(")")
            if token not in ("parameters", "variables") or not arguments:
                return _called(token, arguments, self._since(start))
            token = f"{token} {arguments[0].text}".lower()
        elif not token.isidentifier():
            return unknown(self._since(start), _WORKED_OUT)
        return self._named(token).used_at(self._since(start), f"from {token.rpartition(' ')[2]}")

    def _list(self, closer: str) -> list[Value]:
        items = []
        while self._peek()[0] and not self._take(closer):
            items += [] if self._take(",") else [self.value()]
        return items

    def _object(self, start: int) -> Value:
        entries, is_open = {}, False
        while self._peek()[0] and not self._take("}"):
            begins = self._peek().start()
            key = self._string(begins).text if self._take("'") else self._take()
            if key and self._take(":"):
                entries[key] = self.value()
            elif key != ",":
                # A spread, or a nested resource.
                is_open |= key == "."
                self._primary(key, begins) if key in _CLOSERS else None
        span = self._since(start)
        return Value(entries, span).but(rest=unknown(span, _WORKED_OUT) if is_open else None)

    def _string(self, start: int) -> Value:
        text, parts = self._source.text, []
        while (plain := _TEXT.match(text, self._at, self._end)) and self._at < self._end:
            parts.append(Value(re.sub(r"\\(.)|'(')", r"\1\2", plain[0]), self._since(start)))
            self._at = min(plain.end() + 1, self._end)
            if not text.startswith("${", plain.end(), self._end):
                break
            self._at += 1
            parts += self._list("}")
        return joined(parts, self._since(start))


def _called(name: str, arguments: Sequence[Value], place: Span) -> Value:
    """The functions with which names and ids are made."""
    name = name.lower()
    if name == "resourceid" and arguments:
        return joined([Value("/", place), arguments[-1]], place)
    if name == "concat" and not any(one.is_list for one in arguments):
        return joined(arguments, place)
    if name == "format" and arguments and arguments[0].text:
        pieces = re.split(r"\{([0-9]{1,2})\}", arguments[0].text)
        given = dict(enumerate(arguments[1:]))
        hidden = unknown(place, _WORKED_OUT)
        return joined(
            [given.get(int(one), hidden) if n % 2 else Value(one, place) for n, one in enumerate(pieces)], place
        )
    if name == "int" and arguments:
        return arguments[0].used_at(place, "")
    return unknown(place, _WORKED_OUT)
