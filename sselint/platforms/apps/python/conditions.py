"""Whether a statement runs for a stream, as far as the `if`s before it test its request or its response."""

import operator
import re
from collections.abc import Callable, Iterator

from sselint.app.options import resolved
from sselint.app.syntax import FUNCTIONS, Node
from sselint.model.endpoint import UNKNOWN
from sselint.model.http import EVENT_STREAM
from sselint.model.logic import COMPARISONS, all_of, any_of, negated
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.app import App

_STREAMED = lazy_regex(r"\w+\.(?:is_streamed|streaming)|isinstance\(\w+, [^)]*Stream[^)]*\)+|.*[\"']streaming[\"'].*")
_TESTS: dict[str, Callable[[str, str], bool]] = {
    **COMPARISONS,
    "is": operator.eq,
    "startswith": str.startswith,
    "endswith": str.endswith,
    "in": lambda part, whole: part in whole,
}
_OPPOSITES = {"!=": "==", "not in": "in", "is not": "is"}
_RETURN = lazy_regex(rb"return\b(?<!\wreturn)")
_MAX_DEPTH = 20


def runs(app: App, statement: Node) -> bool | None:
    return all_of(_outcomes(app, statement))


def _outcomes(app: App, node: Node) -> Iterator[bool | None]:
    for outer in node.ancestors():
        if outer.kind in FUNCTIONS:
            return
        if outer.kind in ("except_clause", "conditional_expression", "case_clause"):
            yield None
        for arm in (outer, *outer.children) if outer.kind == "if_statement" else ():
            condition, body = arm.field("condition"), arm.field("consequence")
            if condition and body and condition.end <= node.start:
                holds = _truth(app, condition)
                yield holds if body.holds(node) else negated(holds)
        before = (one for one in outer.children if one.end <= node.start) if outer.kind == "block" else ()
        for earlier in (one for one in before if one.kind == "if_statement"):
            condition, body = earlier.field("condition"), earlier.field("consequence")
            if condition and body and _RETURN.search(node.file.data, earlier.start, earlier.end):
                is_plain = body.end == earlier.end and body.children[-1].kind == "return_statement"
                holds = _truth(app, condition)
                yield negated(holds) if is_plain or (holds is False and body.end == earlier.end) else None


def _truth(app: App, condition: Node, depth: int = 0) -> bool | None:
    node = resolved(app.symbols, condition) if condition.kind == "identifier" else condition.bare
    parts = node.children
    if depth > _MAX_DEPTH:
        return None
    if node.kind == "not_operator":
        return negated(_truth(app, parts[0], depth + 1))
    if node.kind == "boolean_operator":
        return (all_of if node.field_text("operator") == "and" else any_of)(_truth(app, it, depth + 1) for it in parts)
    if node.kind == "comparison_operator" and len(parts) == 2:
        word = " ".join(node.file.data[parts[0].end : parts[1].start].decode(errors="replace").split())
        holds = _compared(app, parts[0], _OPPOSITES.get(word, word), parts[1])
        return negated(holds) if word in _OPPOSITES else holds
    if node.call and node.call.receiver and node.call.args and node.call.name in _TESTS:
        return _compared(app, node.call.receiver, node.call.name, node.call.args[0])
    return True if _STREAMED.fullmatch(node.text) else None


def _compared(app: App, left: Node, word: str, right: Node) -> bool | None:
    lefts = _values(app, left)
    # Most conditions are about something else, and following a name can parse many files.
    if any(UNKNOWN in value for value in lefts):
        return None
    rights = _values(app, right)
    if word == "in" and resolved(app.symbols, right).kind in ("list", "tuple", "set"):
        word = "=="
    if word not in _TESTS or any(UNKNOWN in value for value in rights):
        return None
    return any(_TESTS[word](one, other) for one in lefts for other in rights)


def _values(app: App, node: Node) -> list[str]:
    """A status is compared as text, since all have three digits."""
    value = resolved(app.symbols, node)
    if value.kind in ("list", "tuple", "set"):
        return [one for item in value.children for one in app.constants.strings(item)]
    known = {
        r"\.path\b|\[.path.\]": app.request.path,
        r"\.method\b": app.request.method,
        r"\.status(?:_code)?$": "200",
        r"(?i)[.\"']content.type|\.mimetype|\.media_type": app.endpoint.content_type if app.endpoint else EVENT_STREAM,
        r"^__name__$": "__main__",
        r"^[0-9]{3}$": value.text,
    }
    found = (it or UNKNOWN for sign, it in known.items() if value.kind != "string" and re.search(sign, value.text))
    return list(found)[:1] or app.constants.strings(value)
