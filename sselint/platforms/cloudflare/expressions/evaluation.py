"""Evaluating an expression for a request. The answer is true, false, or the part that stays open."""

import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

from sselint.model.regexes import lazy_regex
from sselint.platforms.cloudflare.expressions.fields import MISSING, UNKNOWN, Request, Table
from sselint.platforms.cloudflare.expressions.functions import call
from sselint.platforms.cloudflare.expressions.literals import encoded
from sselint.platforms.cloudflare.expressions.patterns import required_text, wildcard_captures
from sselint.platforms.cloudflare.expressions.syntax import (
    EACH,
    HOLE,
    Access,
    Comparison,
    Expression,
    Logic,
    Members,
    Open,
    Partial,
    Range,
    Term,
    joined,
    leaves,
    negation,
)

HOST = Access("http.host")
# A host that no rule names.
OTHER_HOST = "\x01"

_OPERATORS: dict[str, Callable[[Any, Any], object]] = {
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge", "contains")},
    "bitwise_and": lambda value, mask: isinstance(value, int) and value & mask,
    "wildcard": lambda value, pattern: wildcard_captures(pattern, value, strict=False) is not None,
    "strict wildcard": lambda value, pattern: wildcard_captures(pattern, value, strict=True) is not None,
}
_NAMED_HOST = lazy_regex(rb"(?:[^/]*://)?([^/?]*)")
_MOST_HOSTS_TRIED = 50


class _Each(list[object]):
    """The values that `[*]` maps over."""


def evaluate(expression: Expression, request: Request) -> Expression:
    if isinstance(expression, Logic):
        results = (evaluate(operand, request) for operand in expression.operands)
        if expression.operator == "not":
            return negation(next(results))
        return _exclusive(list(results)) if expression.operator == "xor" else joined(expression.operator, results)
    value = value_of(expression, request)
    if isinstance(value, bool):
        return value
    if value is MISSING:
        return False
    if request.host is None and any(_is_url(leaf) for leaf in leaves(expression)):
        return _for_any_host(expression, request)
    return expression


def value_of(term: Term, request: Request) -> object:
    if isinstance(term, Comparison):
        value = value_of(term.subject, request)
        if isinstance(term.subject, Access) and _maps(term.subject):
            if isinstance(value, _Each):
                return [_compared(item, term, request) for item in value]
            return UNKNOWN
        return _compared(value, term, request)
    if isinstance(term, Access):
        value = request.field(term.name) if term.arguments is None else _called(term.name, term.arguments, request)
        for index in term.indexes:
            value = _indexed(value, index)
        return value
    if isinstance(term, Logic):
        if term.operator == "not" and isinstance(inner := value_of(term.operands[0], request), list | bool):
            return not inner if isinstance(inner, bool) else [_inverse(item) for item in inner]
        return UNKNOWN if term.operator == "not" or not isinstance(result := evaluate(term, request), bool) else result
    return term if isinstance(term, bytes | int) else UNKNOWN


def causes(residue: Expression, request: Request) -> Iterator[str]:
    """Why an evaluation stayed open: the fields, lists and variables that are not known."""
    named = False
    for name in _unknown_names(residue, request):
        named = True
        yield name
    if not named:
        yield "a function or regex that could not be evaluated"


def _unknown_names(residue: Expression, request: Request) -> Iterator[str]:
    for leaf in leaves(residue):
        for part in leaf.others if isinstance(leaf, Members) else (leaf,):
            if isinstance(part, Open):
                yield part.name
            elif isinstance(part, Partial):
                yield from HOLE.findall(part.text)
            elif _is_url(part) and request.host is None:
                yield HOST.name
            elif isinstance(part, Access) and value_of(part, request) in (UNKNOWN, MISSING):
                keys = [key.decode("utf-8", "replace") for key in part.indexes if isinstance(key, bytes)]
                yield part.name + "".join(f'["{key}"]' for key in keys)


def _is_url(leaf: object) -> bool:
    return isinstance(leaf, Access) and leaf.name.endswith("full_uri")


def _maps(access: Access) -> bool:
    """Whether the value is one of many, under `[*]`."""
    if EACH in access.indexes:
        return True
    first = access.arguments[0] if access.arguments and not access.indexes else None
    return isinstance(first, Access) and access.name not in ("any", "all") and _maps(first)


def _inverse(value: object) -> object:
    return not value if isinstance(value, bool) else UNKNOWN


def _exclusive(results: list[Expression]) -> Expression:
    odd = sum(result is True for result in results) % 2 == 1
    left = tuple(result for result in results if not isinstance(result, bool))
    if not left:
        return odd
    rest = left[0] if len(left) == 1 else Logic("xor", left)
    return negation(rest) if odd else rest


def _called(name: str, arguments: tuple[Term, ...], request: Request) -> object:
    values = [value_of(argument, request) for argument in arguments]
    if values and isinstance(values[0], _Each) and name not in ("any", "all"):
        return _Each(call(name, [item, *values[1:]], request.regexes) for item in values[0])
    if name in ("starts_with", "ends_with") and len(arguments) == 2 and _rules_out(arguments[1], values[0]):
        return False
    return call(name, values, request.regexes)


def _indexed(value: object, index: object) -> object:
    if value is MISSING:
        return _Each() if index is EACH else MISSING
    if isinstance(value, Table) and isinstance(index, bytes):
        # A header's name is always in lower case, so no request has this one.
        return value.entries.get(index, value.otherwise if index == index.lower() else MISSING)
    if isinstance(value, list) and index is EACH:
        return _Each(value)
    if isinstance(value, list) and isinstance(index, int) and not isinstance(value, _Each):
        return value[index] if index < len(value) else MISSING
    return UNKNOWN


def _compared(value: object, comparison: Comparison, request: Request) -> object:
    name, operand = comparison.operator, comparison.operand
    if value is MISSING:
        # Cloudflare's documentation says false for `ne`, and its open-source engine says true.
        return UNKNOWN if name == "ne" else False
    if not isinstance(value, bytes | int):
        return UNKNOWN
    if isinstance(operand, Members):
        return _is_member(value, operand)
    if isinstance(operand, Partial):
        decidable = name in ("eq", "ne", "contains") or name.endswith("wildcard")
        return name == "ne" if decidable and _rules_out(operand, value) else UNKNOWN
    if type(operand) is not type(value):
        return UNKNOWN
    if name == "matches" and isinstance(operand, bytes) and isinstance(value, bytes):
        try:
            return request.regexes.search(operand, value) is not None
        except TimeoutError:
            return UNKNOWN
    return bool(_OPERATORS[name](value, operand))


def _is_member(value: bytes | int, members: Members) -> object:
    if value in members.plain:
        return True
    result: object = False
    for member in members.others:
        if isinstance(member, Range):
            if isinstance(value, int) and member.first <= value <= member.last:
                return True
        elif not _rules_out(member, value):
            result = UNKNOWN
    return result


def _rules_out(literal: object, value: object) -> bool:
    """Whether the known parts of a string with holes already keep it from matching."""
    if not (isinstance(literal, Partial) and isinstance(value, bytes)) or "\\" in literal.text:
        return False
    return not all(piece in value.lower() for piece in encoded(HOLE.sub("*", literal.text)).lower().split(b"*"))


def _for_any_host(test: Expression, request: Request) -> Expression:
    """A test of the whole URL whose host is not known. It is tried with each host that it names, and with another."""
    literals = [literal for leaf in leaves(test) for literal in (leaf.plain if isinstance(leaf, Members) else (leaf,))]
    elsewhere = value_of(test, request.with_host(OTHER_HOST))
    if len(literals) > _MOST_HOSTS_TRIED:
        return test
    if isinstance(test, Comparison) and test.operator == "matches":
        path = regex_path(test.operand)
        if request.uri and path.lower() not in encoded(request.uri).lower():
            return False
        return elsewhere is True or test
    texts = [encoded(HOLE.sub("x", text.text)) if isinstance(text, Partial) else text for text in literals]
    hosts = {found[1] for text in texts if isinstance(text, bytes) and (found := _NAMED_HOST.match(text))} - {b""}
    results = {host: value_of(test, request.with_host(host.decode("latin-1").replace("*", "x"))) for host in hosts}
    if not all(isinstance(result, bool) for result in (elsewhere, *results.values())):
        return test
    differing = sorted(host for host, result in results.items() if result is not elsewhere)
    on_these = joined("or", [host_test(host) for host in differing])
    return negation(on_these) if elsewhere else on_these


def host_test(pattern: bytes) -> Comparison:
    return Comparison(HOST, "wildcard" if b"*" in pattern else "eq", re.sub(rb"\*+", b"*", pattern.replace(b"\\", b"")))


def regex_path(pattern: object) -> bytes:
    """Text that a regex over the whole URL needs after the host."""
    if not (isinstance(pattern, bytes) and required_text(pattern)):
        return b""
    after_host = re.match(rb"[^/]*://(?:\[[^\]]*\]|\([^()/]*\)|[^/\[(])*+(/.*)", pattern)
    return required_text(after_host[1]) if after_host else b""
