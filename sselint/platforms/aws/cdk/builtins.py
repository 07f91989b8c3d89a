"""The operators of JavaScript and Python, and the few parts of their libraries that settings pass through."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count

from sselint.model.logic import ARITHMETIC, COMPARISONS, any_of
from sselint.platforms.aws.cdk.objects import Arguments, Builtin, Object, one_of, opaque, text_of, truth
from sselint.platforms.aws.cdk.program import CONDITIONAL, Run
from sselint.sources.values import Place, Value

# JavaScript and Python give a remainder different signs.
_OPERATORS = {sign: one for sign, one in ARITHMETIC.items() if sign != "%"} | COMPARISONS
_EQUAL = {"==": True, "===": True, "is": True, "!=": False, "!==": False, "is not": False}
_TEXT_METHODS: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(("toLowerCase", "lower"), str.lower),
    **dict.fromkeys(("toUpperCase", "upper"), str.upper),
    **dict.fromkeys(("trim", "strip"), str.strip),
}
# What an enum's member, or one of the library's constants, is asked for.
_OWN_VALUE = ("value", "cachePolicyId", "cache_policy_id", "layerVersionArn", "layer_version_arn")
_UNCHANGED: tuple[str, ...] = ("String", "str", "Object.freeze", "list", "tuple", "os.path.abspath", "os.path.realpath")
_UNCHANGED += ("url.fileURLToPath",)
# Methods that change a collection in a way that is not followed.
_CHANGING = frozenset({"pop", "shift", "splice", "remove", "clear", "insert", "setdefault"})


class External(Object):
    """An environment variable or a context key that no file sets. A fallback that is written beside it applies."""

    exists = False

    def __init__(self, place: Place, name: str) -> None:
        super().__init__(place)
        self.name = name
        self.provenance = f"{name} is given when the app is synthesized"

    def otherwise(self, fallback: Value) -> Value:
        if not fallback.known:
            return fallback or self
        return fallback.but(provenance=fallback.provenance or f"unless {self.name} is given")


def binary(run: Run, sign: str, left: Value, right: Value, place: Place) -> Value:
    if sign in _EQUAL:
        same = equal(left, right)
        return opaque(place, [left, right]) if same is None else Value(same == _EQUAL[sign], place)
    if sign in ("in", "not in") and (right.is_list or right.is_mapping):
        found = _holds(right, left)
        return opaque(place, [left]) if found is None else Value(found == (sign == "in"), place)
    if isinstance(left.data, float) and isinstance(right.data, float) and sign in _OPERATORS:
        with suppress(ArithmeticError):
            return Value(_OPERATORS[sign](left.data, right.data), place)
    if sign == "+" and left.is_list and right.is_list:
        return Value(spread(run, left) + spread(run, right), place)
    if sign == "|" and left.is_mapping:
        return merged(run, Value({}, place), [left, right])
    if sign in ("+", "/") and any(isinstance(side.data, str) or side.template for side in (left, right)):
        return text_of([left, Value("/" * (sign == "/"), place), right], place)
    return opaque(place, [left, right])


def equal(left: Value, right: Value) -> bool | None:
    if left.absent or right.absent:
        other = right if left.absent else left
        return other.absent if not other.unknown or truth(other) else None
    return None if left.text is None or right.text is None else left.data == right.data


def _holds(collection: Value, wanted: Value) -> bool | None:
    members = [Value(key, wanted.place) for key in collection.entries] if collection.is_mapping else collection.items
    return any_of([*(equal(one, wanted) for one in members), False if collection.rest is None else None])


def spread(run: Run, value: Value) -> list[Value]:
    """What a loop meets. One unknown item stands for those of an unknown collection."""
    if isinstance(value.data, list):
        items = list(value.data)
    elif value.is_mapping:
        items = [Value(key, entry.place) for key, entry in value.entries.items()]
        items += filter(None, [value.rest])
    elif value.choices:
        items = [item for way in value.choices if way for item in spread(run, way)]
    else:
        items = [opaque(value.place, [value])] if value else []
    run.spend(len(items))
    return items


def merged(run: Run, target: Value, others: Sequence[Value]) -> Value:
    """Spreads mappings into the first. An unknown one may replace any key."""
    names = target.data
    if not isinstance(names, dict):
        return opaque(target.place, [target])
    for other in others:
        ways = other.choices or [other]
        if doubt := next((way.rest or way for way in ways if way.unknown or way.rest is not None), None):
            target.rest = opaque(other.place, [doubt])
            names.update(dict.fromkeys(names, target.rest))
        keys = dict.fromkeys(key for way in ways for key in way.entries)
        run.spend(len(keys) + len(names) // 16)
        for key in keys:
            names[key] = one_of([way.entries.get(key, target[key]) for way in ways], other.place, other.provenance)
    return target


def member(run: Run, owner: Value, name: str, place: Place) -> Value:
    if isinstance(owner, Object):
        return owner.member(name, place)
    if owner.choices:
        return one_of([member(run, way, name, place) for way in owner.choices], place, owner.provenance)
    if owner.is_mapping:
        return owner.entries[name] if name in owner.entries else owner.rest or Value(None, place)
    if owner.absent or (name in _OWN_VALUE and owner.text is not None):
        return owner
    if name == "parent" and owner.text:
        return owner.but(data=os.path.dirname(owner.text))
    if name == "length" and owner.is_list and not any(item.unknown for item in owner.items):
        return Value(float(len(owner.items)), place)
    return opaque(place, [owner])


def item(run: Run, owner: Value, key: Value, place: Place) -> Value:
    if key.text is None:
        ways = list(owner.entries.values()) if owner.is_mapping else owner.items if owner.is_list else ()
        run.spend(len(ways))
        return one_of([*ways, *filter(None, [owner.rest])], place, key.provenance) if ways else opaque(place, [owner])
    if isinstance(owner.data, list) and key.text.isdecimal():
        return owner[int(key.text[:9])]
    return member(run, owner, key.text, place)


def method(run: Run, owner: Value, name: str, given: Arguments) -> Value | None:
    """A method of a string, a list or a Python dict. None where it is no such thing."""
    place, first, data = given.region, given.positional[0] if given.positional else None, owner.data
    if name in ("toString", "resolve", "absolute", "as_posix") and (owner.text or owner.template):
        return owner
    if name in _TEXT_METHODS and isinstance(data, str):
        return owner.but(data=_TEXT_METHODS[name](data))
    if name in _CHANGING and isinstance(data, (list, dict)):
        doubt = opaque(place)
        data.append(doubt) if isinstance(data, list) else merged(run, owner, [doubt])
    if name == "get" and first is not None and name not in owner.entries and (owner.is_mapping or owner.choices):
        found = item(run, owner, first, place)
        return one_of([way or given.at(1, "default") for way in found.choices or [found]], place, found.provenance)
    if name == "get" and isinstance(owner, External):
        return owner.otherwise(given.at(1, "default"))
    if owner.is_mapping and name not in owner.entries:
        if name == "update":
            unless = [Value({}, place)] * bool(run.branch)
            merged(run, owner, [one_of([one, *unless], place, CONDITIONAL) for one in [*given.positional, given.named]])
        elif name == "copy":
            return merged(run, Value({}, place), [owner])
        elif name in ("items", "keys", "values"):
            return _listed(run, owner, name)
        return opaque(place)
    if not isinstance(data, list):
        return None
    if name in ("push", "append", "unshift", "extend"):
        data += [one for added in given.positional for one in (spread(run, added) if name == "extend" else [added])]
    elif name == "concat":
        return Value(
            [one for part in (owner, *given.positional) for one in (spread(run, part) if part.is_list else [part])],
            place,
        )
    elif name == "slice" and all(isinstance(bound.data, float) for bound in given.positional):
        start, end, *_ = [*(int(bound.number or 0) for bound in given.positional), None, None]
        return Value(spread(run, owner)[start:end], place)
    elif name == "includes" and first is not None:
        return binary(run, "in", first, owner, place)
    elif name in ("forEach", "map", "flatMap", "filter") and isinstance(first, Object):
        items = spread(run, owner)
        results = [first.call(given.passing(one, Value(float(index), place))) for index, one in enumerate(items)]
        if name == "filter":
            results = [one for one, kept in zip(items, results, strict=True) if truth(kept) is not False]
        return Value([one for result in results for one in (result.items if name == "flatMap" else [result])], place)
    return opaque(place, given.all)


def _listed(run: Run, mapping: Value, what: str) -> Value:
    if not mapping.is_mapping:
        return opaque(mapping.place, [mapping])
    pairs = [(key, mapping[key.text] if key.text is not None else key) for key in spread(run, mapping)]
    made = [Value([key, one], one.place) if what == "items" else key if what == "keys" else one for key, one in pairs]
    return Value(made, mapping.place)


def _zipped(run: Run, collections: Sequence[Value | None], start: float = 0) -> Value | None:
    """None stands for the numbers from `start`."""
    given = [one for one in collections if one is not None]
    if not given or any(one.unknown for one in given):
        return opaque(given[0].place, given) if given else None
    place = given[0].place
    columns = [
        (Value(float(n), place) for n in count(start)) if one is None else spread(run, one) for one in collections
    ]
    return Value([Value(list(row), place) for row in zip(*columns, strict=False)], place)


def _number(given: Arguments) -> Value:
    value = given.at(0)
    if isinstance(value, External):
        return value
    return opaque(given.region, [value]) if value.number is None else value.but(data=value.number)


def _calculated(name: str, given: Arguments) -> Value:
    numbers = [value.number for value in given.positional if value.number is not None]
    if not numbers or len(numbers) < len(given.positional):
        return opaque(given.region, given.positional)
    picked = {"min": min(numbers), "max": max(numbers), "floor": numbers[0] // 1, "ceil": -(-numbers[0] // 1)}[name]
    return next((value for value in given.positional if value.data == picked), Value(picked, given.region))


def _path(given: Arguments) -> Value:
    parts = [part.text for part in given.positional]
    if not parts or None in parts:
        return opaque(given.region, given.positional)
    return text_of([Value(os.path.normpath("/".join(filter(None, parts))), given.region)], given.region)


def _variable(given: Arguments) -> Value:
    return External(given.region, f"the environment variable {given.at(0, 'key').partial}").otherwise(
        given.at(1, "default")
    )


def standard(run: Run, path: str, place: Place) -> Value | None:
    """What a dotted name of either language's own library stands for."""
    owner, _, name = path.rpartition(".")
    if owner in ("process.env", "os.environ") and name != "get":
        return External(place, f"the environment variable {name}")
    functions: dict[tuple[str, ...], Callable[[Arguments], Value | None]] = {
        ("Number", "parseInt", "parseFloat", "Number.parseInt", "int", "float"): _number,
        _UNCHANGED: lambda given: given.positional[0] if given.positional else Value([], place),
        ("Math.floor", "Math.ceil", "Math.min", "Math.max", "min", "max", "math.ceil"): partial(_calculated, name),
        ("enumerate",): lambda given: _zipped(run, [None, given.at(0)], given.at(1, "start").number or 0),
        ("zip",): lambda given: _zipped(run, given.positional),
        ("len",): lambda given: member(run, given.at(0), "length", place),
        ("typing.cast",): lambda given: given.positional[-1] if given.positional else None,
        ("path.join", "path.resolve", "os.path.join", "pathlib.Path"): _path,
        ("path.dirname", "os.path.dirname"): lambda given: member(run, given.at(0), "parent", place),
        ("os.getenv", "os.environ.get"): _variable,
        ("dict",): lambda given: merged(run, Value({}, given.region), [*given.positional, given.named]),
        ("Object.assign",): lambda given: merged(run, next(iter(given.positional), given.named), given.positional[1:]),
        ("Object.entries",): lambda given: _listed(run, given.at(0), "items"),
        ("Object.keys", "Object.values"): lambda given: _listed(run, given.at(0), name),
        ("dataclasses.field", "pydantic.Field"): lambda given: given.at(0, "default") or opaque(place),
    }
    return next((Builtin(place, function) for paths, function in functions.items() if path in paths), None)
