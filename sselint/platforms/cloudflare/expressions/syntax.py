"""The tree of an expression."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from sselint.model.regexes import lazy_regex

# Text that the input leaves open, such as `${var.host}`, stands between two private-use characters.
HOLE_START = "\ue000"
HOLE = lazy_regex("\ue000([^\ue001]*)\ue001")
EACH = ...


class ExpressionError(Exception):
    """Cloudflare would refuse this expression."""


class Open(NamedTuple):
    """Something that the input does not say, in words. `case` tells apart the alternatives of one unknown."""

    name: str
    case: object = None


class Partial(NamedTuple):
    """A string literal with holes in it."""

    text: str


class Range(NamedTuple):
    first: int
    last: int


class Members(NamedTuple):
    """A set literal. `others` are the members that no lookup in `plain` can find."""

    plain: frozenset[bytes | int]
    others: tuple[Range | Partial | Open, ...]


class Access(NamedTuple):
    """A field, or with `arguments` a call, and the indexes after it. An index of `EACH` is `[*]`."""

    name: str
    arguments: tuple[Term, ...] | None = None
    indexes: tuple[object, ...] = ()


class Comparison(NamedTuple):
    subject: Access | Open
    operator: str
    operand: Literal | Members


class Logic(NamedTuple):
    """`and`, `or` or `xor` over two or more operands, or `not` over one."""

    operator: str
    operands: tuple[Expression, ...]


Literal: TypeAlias = bytes | int | Partial | Open
Expression: TypeAlias = bool | Open | Access | Comparison | Logic
Term: TypeAlias = Expression | Literal | Members


def hole(name: str) -> str:
    """Text that stands for an unknown value inside an expression."""
    return HOLE_START + re.sub(r"[^\w.()-]+", " ", name).strip() + "\ue001"


def negation(operand: Expression) -> Expression:
    return not operand if isinstance(operand, bool) else Logic("not", (operand,))


def joined(operator: str, operands: Iterable[Expression]) -> Expression:
    """`and` or `or`, with constants folded. Stops reading at an operand that decides it."""
    decisive = operator == "or"
    left = []
    for operand in operands:
        if operand is decisive:
            return decisive
        if not isinstance(operand, bool):
            left.append(operand)
    return Logic(operator, tuple(left)) if len(left) > 1 else left[0] if left else not decisive


def leaves(term: Term) -> Iterator[Term]:
    """The fields, literals and unknowns in a term, from left to right."""
    pending = [term]
    while pending:
        part = pending.pop()
        if isinstance(part, Logic):
            pending += reversed(part.operands)
        elif isinstance(part, Comparison):
            pending += (part.operand, part.subject)
        elif isinstance(part, Access) and part.arguments is not None:
            pending += reversed(part.arguments)
        else:
            yield part


def fields_of(term: Term) -> set[str]:
    return {leaf.name for leaf in leaves(term) if isinstance(leaf, Access)}
