"""Whether a condition holds while a stream is being answered."""

import re

from sselint.app.constants import assigned_to
from sselint.app.symbols import Symbols
from sselint.app.syntax import NAMES, STRINGS, Node
from sselint.model import Request
from sselint.model.logic import COMPARISONS, all_of, any_of, negated
from sselint.model.regexes import lazy_regex

_STREAMING = lazy_regex(r"stream|(?<![a-z])sse(?![a-z])|Stream|STREAM|SSE|Sse")
_NOT_STREAMING = lazy_regex(r"(?i)non?[-_]?stream")
_MEDIA_TYPE = lazy_regex(r"(?i)(?:application|text|image)/[\w.+-]*|json|html")
_PATH_TESTS = {"startsWith": str.startswith, "endsWith": str.endswith, "includes": str.__contains__}
# Where a stream's path is not known, a branch for one path is the stream's only if that path is named like one.
_STREAM_PATH = lazy_regex(r"(?i)stream|sse|event|chat|completion|mcp|messages|responses|generate|/(?:api|v\d+)/?$")
_MAX_DEPTH = 20


class Guards:
    """The answers are True, False, or None for not known."""

    def __init__(self, symbols: Symbols, request: Request) -> None:
        self._symbols = symbols
        self._request = request
        self._answers: dict[tuple[Node, str, str], bool | None] = {}

    def agrees_with(self, other: "Guards") -> bool:
        """Whether its request gives the same answers to all that the other's was asked."""
        return all(self._answer(*asked) == answer for asked, answer in other._answers.items())

    def holds(self, condition: Node, depth: int = 0) -> bool | None:
        node = condition.bare
        operator = node.field_text("operator")
        if depth > _MAX_DEPTH:
            return None
        if operator == "!" and node.children:
            return negated(self.holds(node.children[0], depth + 1))
        if operator in ("&&", "||", "??"):
            return (all_of if operator == "&&" else any_of)(self.holds(side, depth + 1) for side in node.children)
        if operator[:2] in COMPARISONS and len(node.children) == 2:
            return self.compares(node.children[0].bare, operator[:2], node.children[1].bare, depth)
        call = node.call
        if call and call.receiver and call.args:
            is_of_type = call.receiver.kind == "regex" and "type" in call.args[0].text.lower()
            if is_of_type and _MEDIA_TYPE.search(call.receiver.text):
                return bool(_STREAMING.search(call.receiver.text))
            if call.receiver.kind == "array" and "status" in call.args[0].text:
                return "200" in call.receiver.text
        if call and call.receiver and call.name in _PATH_TESTS and call.args and call.args[0].kind in STRINGS:
            return self._tests(call.receiver, call.name, call.args[0].text[1:-1])
        if node.kind in NAMES and not _STREAMING.search(node.text) and (value := self._value(node)):
            return self.holds(value, depth + 1) if value.kind not in ("true", "false") else None
        if re.search(r"(?:\.|^)ok$", node.text) or re.fullmatch(r"\w+\??\.body", node.text):
            return True
        return not _NOT_STREAMING.search(node.text) if _STREAMING.search(node.text) else None

    def _value(self, name: Node) -> Node | None:
        defined = self._symbols.local(name)
        return assigned_to(defined) if defined else None

    def compares(self, left: Node, operator: str, right: Node, depth: int = 0) -> bool | None:
        if left.kind in STRINGS or left.kind == "number":
            if operator not in ("==", "!="):
                return None
            left, right = right, left
        if right.kind == "number" and right.text.isascii() and right.text.isdigit() and "status" in left.text.lower():
            return bool(COMPARISONS[operator](200, int(right.text[:9])))
        equal = None
        if right.kind in STRINGS:
            equal = self._tests(left, "", right.text[1:-1])
        elif (
            right.kind in ("true", "false", "null", "undefined") and (inner := self.holds(left, depth + 1)) is not None
        ):
            equal = inner == (right.kind == "true")
        return None if equal is None or operator not in ("==", "!=") else equal == (operator == "==")

    def _tests(self, subject: Node, test: str, text: str) -> bool | None:
        return self._answers.setdefault((subject, test, text), self._answer(subject, test, text))

    def _answer(self, subject: Node, test: str, text: str) -> bool | None:
        """Of the request's path or method, or the response's media type, against a literal. No `test` is equality."""
        request = self._request
        if text.startswith("/"):
            if request.path is None:
                return None if _STREAM_PATH.search(text) else False
            return bool(_PATH_TESTS.get(test, str.__eq__)(request.path, text))
        if "method" in subject.text.lower():
            return (
                text.upper() == request.method if request.method else None if text.upper() in ("GET", "POST") else False
            )
        if _STREAMING.search(text):
            return True
        if _MEDIA_TYPE.fullmatch(text):
            return text.lower() in request.headers.get("accept", "")
        return text == "true" if text in ("true", "false") and _STREAMING.search(subject.text) else None
