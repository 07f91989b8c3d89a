"""HCL's operators, indexing and iteration, on values that may be unknown."""

from sselint.model import Span
from sselint.model.logic import ARITHMETIC, COMPARISONS, all_of, any_of
from sselint.sources.terraform.functions import NotKnown, plain
from sselint.sources.values import Value, unknown

_OPERATORS = ARITHMETIC | COMPARISONS
BINARY = (*_OPERATORS, "&&", "||")


def unary(sign: str, value: Value, place: Span) -> Value:
    operand = value.flag if sign == "!" else value.number
    if operand is None:
        return unknown(place, value.provenance)
    return Value(not operand if sign == "!" else -operand, place)


def binary(sign: str, left: Value, right: Value, place: Span) -> Value:
    provenance = (right if right.unknown and not left.unknown else left).provenance or right.provenance
    result = _apply(sign, left, right)
    if result is None:
        return unknown(place, provenance or f'the operands of "{sign}" do not fit it')
    return Value(result, place).but(provenance=provenance)


def _apply(sign: str, left: Value, right: Value) -> float | bool | None:
    if sign in ("&&", "||"):
        return (any_of if sign == "||" else all_of)([left.flag, right.flag])
    if sign in ("==", "!="):
        same = _equal(left, right)
        return None if same is None else same == (sign == "==")
    if left.number is None or right.number is None or (sign in "/%" and not right.number):
        return None
    result: float | bool = _OPERATORS[sign](left.number, right.number)
    return result


def _equal(left: Value, right: Value) -> bool | None:
    if left.absent or right.absent:
        other = right if left.absent else left
        return None if other.unknown else other.absent
    try:
        return bool(plain(left) == plain(right) or (left.text is not None and left.text == right.text))
    except NotKnown:
        return None


def index(value: Value, key: Value) -> Value:
    if value.unknown:
        # The one instance that stands for an unknown count answers to every index.
        return value if not value.refs or not value.refs[0].attribute else value[key.partial]
    if key.absent:
        return key.but(missing=True)
    if key.text is None:
        return unknown(key.place, key.provenance, [item for _, item in elements(value)])
    return value[int(key.number)] if value.is_list and key.number is not None else value[key.text]


def elements(collection: Value) -> list[tuple[Value, Value]]:
    """The keys and values to loop over. An unknown collection gives one unknown pair."""
    place = collection.place
    if collection.unknown:
        return [(collection.but(refs=()), collection)]
    if isinstance(collection.data, list):
        return [(Value(position, place), item) for position, item in enumerate(collection.data)]
    return [(Value(key, place), collection.entries[key]) for key in sorted(collection.entries)]
