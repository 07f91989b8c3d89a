"""Go's and Sprig's functions on numbers, lists and maps."""

import math
import operator
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import reduce
from itertools import accumulate
from typing import Any

from sselint.model import InputError, Source
from sselint.sources.gotemplate.data import (
    Table,
    Unknown,
    kind_of,
    origin_of,
    placed,
    runs_of,
    text_of,
    truth,
    unknown_in,
)
from sselint.sources.gotemplate.printing import shown, type_of
from sselint.sources.gotemplate.scalars import scalar_of
from sselint.sources.gotemplate.strings import Functions, sized
from sselint.sources.gotemplate.versions import satisfies, version_parts
from sselint.sources.nodes import Node
from sselint.sources.yaml_nodes import read_yaml


def entry(table: Any, key: Any, default: Any = None) -> Any:
    if hidden := unknown_in(key) or (table if type(table) is Unknown else None):
        return hidden
    return dict.get(table, key, table.rest if type(table) is Table and table.rest else default)


def _map(value: Any) -> dict[str, Any]:
    """Go passes nil for a map as an empty one."""
    if not isinstance(value, dict | None):
        raise TypeError
    return {} if value is None else value


def _list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError
    return value


def _index(value: Any, *steps: Any) -> Any:
    for step in steps:
        value = value[step] if isinstance(value, list) and type(step) is not Unknown else entry(value, step)
    return value


def _dig(*arguments: Any) -> Any:
    *keys, default, value = arguments
    for key in keys:
        if (value := entry(value, key, KeyError)) is KeyError:
            return default
    return value


def _pick(first: Any, second: Any, condition: Any) -> Any:
    holds = truth(condition)
    return holds if isinstance(holds, Unknown) else first if holds else second


def _coalesce(*values: Any) -> Any:
    return reduce(lambda later, value: _pick(value, later, value), reversed(values), None)


def _is_same(first: Any, second: Any) -> bool:
    return type_of(first) == type_of(second) and bool(first == second)


def _equals(first: Any, *others: Any) -> bool:
    return any(
        _compare(operator.eq, first, other) if None not in (first, other) else first is other for other in others
    )


def _compare(holds: Callable[[Any, Any], bool], first: Any, second: Any) -> bool:
    if kind_of(first) != kind_of(second):
        raise TypeError
    return holds(first, second)


def _float(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        return 0.0
    return number if math.isfinite(number) else 0.0


def _int(value: Any) -> int:
    if isinstance(value, str):
        whole = re.fullmatch(r"([-+]?(0?)[0-9]{1,18})(?:\.0*)?", value)
        return int(whole[1], 8 if whole[2] else 10) if whole else 0
    return _wrapped(int(value)) if isinstance(value, int | float) else 0


def _wrapped(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63


def _quotient(first: int, second: int) -> int:
    return abs(first) // abs(second) * (1 if (first < 0) == (second < 0) else -1)


def _whole(combine: Callable[[int, int], int]) -> Callable[..., int]:
    return lambda *values: reduce(lambda first, second: _wrapped(combine(first, second)), map(_int, values))


def _decimal(combine: Callable[[Any, Any], Any]) -> Callable[..., float]:
    """Sprig reckons these in decimal."""

    def reckon(*values: Any) -> float:
        from decimal import Decimal

        return _float(reduce(combine, (Decimal(repr(_float(value))) for value in values)))

    return reckon


def _steps(start: int, stop: int, step: int) -> list[int]:
    numbers = range(start, stop, step) if step else range(0)
    sized(len(numbers) * 64)
    return list(numbers)


def deep_copy(value: Any) -> Any:
    if isinstance(value, dict):
        table = Table(value)
        for key, item in value.items():
            if isinstance(item, (dict, list)):
                table[key] = deep_copy(item)
        if type(value) is Table:
            table.nodes, table.rest = value.nodes, value.rest
        return table
    return list(map(deep_copy, value)) if isinstance(value, list) else value


def _merge(target: Any, *sources: Any, overwrites: bool = False) -> Any:
    target = _map(target)
    for source in map(_map, sources):
        for key, value in list(source.items()):
            old = target.get(key)
            if isinstance(old, dict) and isinstance(value, dict):
                target[key] = old if old is value else _merge(old, value, overwrites=overwrites)
            elif overwrites or (not old and value is not None):
                target[key] = value
    return target


def _decoded(text: Any, kind: type) -> Any:
    """Each scalar keeps the place of its text."""
    if type(text) is Unknown:
        return text
    try:
        roots = read_yaml(Source("", text))
    except InputError:
        raise ValueError from None
    runs, size = runs_of(text), sum(getattr(root, "size", 1) for root in roots)
    starts = [0, *accumulate(run.length for run in runs)]
    sized(size * 64)

    def moved(node: Node) -> Any:
        if node.is_mapping:
            return {key: moved(below) for key, below in node.entries.items()}
        if node.text is None:
            return list(map(moved, node.items)) if node.is_list else None
        own = runs[bisect_right(starts, node.span.start) - 1 : bisect_left(starts, node.span.end)]
        written = text_of(node.text, own)
        return unknown_in(written) or placed(scalar_of(node), origin_of([written]))

    value = moved(roots[0]) if roots else None
    return kind() if value is None else value if isinstance(value, kind) else unknown_in(text) or _list(None)


def _semver(version: str) -> dict[str, Any]:
    numbers, prerelease = version_parts(version)
    return {**dict(zip(("Major", "Minor", "Patch"), numbers, strict=True)), "Prerelease": prerelease}


# These only pass values on, so an argument may be unknown.
CHOOSING: Functions = {
    "default": lambda default, value=None, *_: _pick(value, default, value),
    "ternary": _pick,
    "required": lambda _, given: Unknown("it is required, and no file sets it") if given in (None, "") else given,
    "fail": lambda _: "",
    "lookup": lambda *_: Unknown("lookup reads it from the cluster"),
    "coalesce": _coalesce,
    "not": lambda value: _pick(False, True, value),
    "empty": lambda value: _pick(False, True, value),
    "list": lambda *values: list(values),
    "tuple": lambda *values: list(values),
    "dict": lambda *values: dict(zip(map(shown, values[::2]), (*values[1::2], ""), strict=False)),
    "index": _index,
    "dig": _dig,
    "get": lambda table, key: entry({} if table is None else table, key, ""),
    "hasKey": lambda table, key: _pick(True, False, _has_key(table, key)),
    "append": lambda values, value: [*_list(values), value],
    "prepend": lambda values, value: [value, *_list(values)],
    "fromYaml": lambda text: _decoded(text, dict),
    "fromJson": lambda text: _decoded(text, dict),
    "fromYamlArray": lambda text: _decoded(text, list),
    "fromJsonArray": lambda text: _decoded(text, list),
    "kindOf": lambda value: value if type(value) is Unknown else kind_of(value),
    "typeOf": lambda value: value if type(value) is Unknown else type_of(value),
    "kindIs": lambda kind, value: value if type(value) is Unknown else kind == kind_of(value),
    "typeIs": lambda name, value: value if type(value) is Unknown else name == type_of(value),
    "typeIsLike": lambda name, value: value if type(value) is Unknown else name == type_of(value),
}


def _has_key(table: Any, key: Any) -> bool | Unknown:
    found = entry({} if table is None else table, key, KeyError)
    return found if type(found) is Unknown and not (isinstance(table, dict) and key in table) else found is not KeyError


# These look at the top level of their arguments only.
SHALLOW: Functions = {
    "len": lambda value: len(value.encode() if isinstance(value, str) else value),
    "first": lambda values: next(iter(_list(values)), None),
    "last": lambda values: next(reversed(_list(values)), None),
    "rest": lambda values: _list(values)[1:],
    "initial": lambda values: _list(values)[:-1],
    "reverse": lambda values: _list(values)[::-1],
    "concat": lambda *lists: [value for values in lists for value in _list(values)],
    "compact": lambda values: list(filter(None, _list(values))),
    "slice": lambda values, start=0, end=None: _list(values)[_int(start) : None if end is None else _int(end)],
    "keys": lambda *tables: [key for table in tables for key in _map(table)],
    "values": lambda table: list(_map(table).values()),
    "pluck": lambda key, *tables: [table[key] for table in map(_map, tables) if key in table],
    "pick": lambda table, *keys: {key: table[key] for key in keys if key in _map(table)},
    "omit": lambda table, *keys: {key: value for key, value in _map(table).items() if key not in keys},
    "all": lambda *values: all(values),
    "any": lambda *values: any(values),
    "int": _int,
    "int64": _int,
    "float64": _float,
    "add": _whole(operator.add),
    "add1": lambda value: _int(value) + 1,
    "sub": _whole(operator.sub),
    "mul": _whole(operator.mul),
    "div": _whole(_quotient),
    "mod": _whole(lambda first, second: first - second * _quotient(first, second)),
    "max": _whole(max),
    "min": _whole(min),
    "addf": _decimal(operator.add),
    "subf": _decimal(operator.sub),
    "mulf": _decimal(operator.mul),
    "divf": _decimal(operator.truediv),
    "maxf": _decimal(max),
    "minf": _decimal(min),
    "floor": lambda value: float(math.floor(_float(value))),
    "ceil": lambda value: float(math.ceil(_float(value))),
    "until": lambda count: _steps(0, count, -1 if count < 0 else 1),
    "untilStep": _steps,
    "semver": _semver,
    "semverCompare": satisfies,
}
# These go through all that their arguments hold, and keep what is unknown in it.
COPYING: Functions = {
    "deepCopy": deep_copy,
    "merge": _merge,
    "mergeOverwrite": lambda *tables: _merge(*tables, overwrites=True),
}
# These go through it too, and need all of it to be known.
COMPARING: Functions = {
    "eq": _equals,
    "ne": lambda first, second: not _equals(first, second),
    "lt": lambda first, second: _compare(operator.lt, first, second),
    "le": lambda first, second: _compare(operator.le, first, second),
    "gt": lambda first, second: _compare(operator.gt, first, second),
    "ge": lambda first, second: _compare(operator.ge, first, second),
    "deepEqual": _is_same,
    "has": lambda needle, values: any(_is_same(needle, value) for value in _list(values or [])),
    "without": lambda values, *others: [one for one in _list(values) if not any(_is_same(one, o) for o in others)],
    "uniq": lambda values: list({(kind_of(value), shown(value)): value for value in _list(values)}.values()),
    "sortAlpha": lambda values: sorted(map(shown, values if isinstance(values, list) else [values])),
}
