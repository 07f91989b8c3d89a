"""What all of the CDK's constructs have in common: a path, resources, and the ways to override their properties."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from sselint.platforms.aws.cdk.builtins import External
from sselint.platforms.aws.cdk.objects import Arguments, Builtin, Object, fold, of_type, one_of, opaque, props, span_of
from sselint.platforms.aws.cdk.program import CONDITIONAL, Run
from sselint.sources.resource import Resource, called, shaped
from sselint.sources.uses import holds
from sselint.sources.values import Place, Reference, Value, unknown

_SECONDS = {"millis": 0.001, "milliseconds": 0.001, "seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}
Maker = Callable[["Synthesis", Arguments], Value]
# By the folded name of a module and a class or function in it, such as "lambda.function".
MAKERS: dict[str, Maker] = {}


def makes(*names: str) -> Callable[[Any], Any]:
    def register(maker: Any) -> Any:
        MAKERS.update(dict.fromkeys(map(fold, names), maker))
        return maker

    return register


class Synthesis:
    """The resources of one app. They share a scope, since its stacks refer to each other."""

    def __init__(self, run: Run, directory: str, context: Value) -> None:
        self.run = run
        self.directory = directory
        self.context = context
        self.resources: dict[str, Resource] = {}
        self._taken = Counter[str]()

    def add(self, kind: str, path: str, given: Arguments, properties: object) -> Resource:
        self.run.spend(10)
        # The branches of a condition may each make one of this path.
        self._taken[path] += 1
        address = f"{path}#{self._taken[path]}".removesuffix("#1")
        span = span_of(given.place)
        values, region = shaped(properties, span), span_of(given.region)
        resource = Resource(
            f"AWS::{kind}", address, address, self.directory, "cloudformation", span.source, values, span, region
        )
        resource.certain = self.run.branch is None
        self.resources[address] = resource
        return resource

    def link(self, resource: Resource, attribute: str = "") -> Value:
        reference = Reference(self.directory, resource.address, attribute)
        return unknown(resource.span, "known only once the stack is deployed").but(refs=(reference,))

    def located(self, path: Value) -> Value:
        """The CDK resolves a relative path from the directory of cdk.json."""
        return path.but(data=os.path.normpath(os.path.join(self.directory, path.text))) if path.text else path

    def override(self, resource: Resource, steps: Sequence[str], value: Value) -> None:
        container = resource.values
        for position, step in enumerate(steps, 1):
            data, old = container.data, container[int(step[:9]) if step.isdecimal() else step]
            is_last = position == len(steps)
            if is_last:
                new = one_of([old, value], value.place, CONDITIONAL) if self.run.branch and resource.certain else value
            elif old.absent:
                new = Value({}, value.place)
            elif old.is_list and (not steps[position].isdecimal() or not old[int(steps[position][:9])]):
                new, is_last = unknown(value.place, "an override changes this"), True
            else:
                new = old
            if isinstance(data, list) and step.isdecimal():
                data[int(step)] = new
            elif isinstance(data, dict):
                data[next((key for key in data if fold(key) == fold(step)), step[0].upper() + step[1:])] = new
            if is_last:
                return
            container = new

    def override_any(self, steps: Sequence[str], place: Place) -> None:
        """An override of a construct that was not followed may be that of any which has the property."""
        self.run.spend(len(self.resources))
        for resource in self.resources.values():
            if steps and fold(steps[0]) in map(fold, resource.values.entries):
                self.override(resource, steps, unknown(place, "this override may apply to it"))


def override_steps(method: str, path: Value) -> list[str]:
    """The path that an escape hatch names, below a resource's properties. Empty for any other method."""
    steps = [step for step in path.partial.split(".") if step]
    if fold(method) in ("addpropertyoverride", "addpropertydeletionoverride"):
        return steps
    return steps[1:] if fold(method) in ("addoverride", "adddeletionoverride") and steps[:1] == ["Properties"] else []


@cache
def _members(kind: type) -> dict[str, str]:
    return {fold(name.partition("_")[2]): name for name in dir(kind) if name.startswith(("do_", "get_"))}


class Made(Object):
    """What a call into the library returns. Methods named do_ are the CDK's methods, and get_ its properties."""

    # The folded name of what was called.
    kind = ""

    def __init__(self, app: Synthesis, given: Arguments) -> None:
        super().__init__(given.place)
        self.app = app
        self.given = given
        self.refs = opaque(given.place, given.all).refs

    def member(self, name: str, place: Place) -> Value:
        own = _members(type(self)).get(fold(name))  # type: ignore[arg-type]
        if own is None:
            return opaque(place, [self])
        method = getattr(self, own)
        found: Value = Builtin(place, method) if own.startswith("do_") else method()
        return found


class Construct(Made):
    """One that is not known any better has only its place in the tree."""

    resource: Resource | None = None
    provenance = "known only once the stack is deployed"

    def __init__(self, app: Synthesis, given: Arguments) -> None:
        super().__init__(app, given)
        parents = [parent.path for parent in of_type(given.at(0, "scope"), Construct)]
        name = given.at(1, "id") or given.at(1, "construct_id")
        self.path: str = "/".join(filter(None, [*parents[:1], re.sub(r"\s", "-", name.partial)]))[-500:]
        self.options = given.options(2)
        self.refs = (Reference(app.directory, self.path),)
        self.build()

    def build(self) -> None:
        """Add its resources."""

    def declare(self, kind: str, properties: object) -> Resource:
        self.resource = self.app.add(kind, self.path, self.given, properties)
        self.refs = self.app.link(self.resource).refs
        return self.resource

    def child(self, given: Arguments, name: Value | str, options: Value | Mapping[str, object]) -> Arguments:
        """The arguments for a construct that a method or a pattern makes."""
        return given.passing(self, shaped(name, given.place), shaped(options, given.place))

    def option(self, name: str) -> Value:
        return option(self.options, name, self.given)

    def member(self, name: str, place: Place) -> Value:
        if fold(name).endswith("override"):
            return Builtin(
                place, lambda given: self.override(override_steps(name, given.at(0, "path")), given.at(1, "value"))
            )
        if fold(name) not in _members(type(self)):  # type: ignore[arg-type]
            return unknown(place, self.provenance).but(refs=tuple(ref._replace(attribute=name) for ref in self.refs))
        return super().member(name, place)

    def override(self, steps: Sequence[str], value: Value) -> None:
        if self.resource:
            self.app.override(self.resource, steps, value)
        else:
            self.app.override_any(steps, value.place)

    def get_node(self) -> Value:
        return self

    get_default_child = get_node

    def do_find_child(self, given: Arguments) -> Value:
        return self if given.at(0, "id").text == "Resource" else opaque(given.region)

    def do_try_get_context(self, given: Arguments) -> Value:
        key = given.at(0, "key")
        return self.app.context[key.partial] or External(given.region, f"the context key {key.partial}")

    do_get_context = do_try_get_context


class LowLevel(Construct):
    """A Cfn class, whose options are the resource's properties."""

    @classmethod
    def of(cls, kind: str) -> Maker:
        def make(app: Synthesis, given: Arguments) -> Value:
            construct = cls(app, given)
            construct.declare(kind, construct.options.but(place=given.place) or {})
            return construct

        return make


@makes("CfnParameter")
class Parameter(Construct):
    def get_value(self) -> Value:
        default = self.options["default"]
        if "SSM" in self.options["type"].partial or not default:
            return unknown(self.place, f"the parameter {self.path} is given when the stack is deployed")
        return default.but(provenance=f"the default of the parameter {self.path}")

    get_value_as_number = get_value_as_string = get_value


class Duration(Made):
    # Its amount, which is where a finding points.
    seconds: Value

    def member(self, name: str, place: Place) -> Value:
        if unit := _SECONDS.get(fold(name).removeprefix("to")):
            return Builtin(place, lambda _: scaled(self.seconds, 1 / unit))
        if name in ("plus", "minus"):
            return Builtin(place, lambda given: self._sum(given, 1 if name == "plus" else -1))
        return opaque(place)

    def _sum(self, given: Arguments, sign: int) -> Value:
        own, other = self.seconds.number, in_seconds(given.at(0, "rhs")).number
        total = opaque(given.region) if own is None or other is None else Value(own + sign * other, given.region)
        return self.but(seconds=total)


def _duration(unit: float) -> Maker:
    def make(app: Synthesis, given: Arguments) -> Value:
        seconds = scaled(given.at(0, "amount"), unit)
        is_here = seconds.known and holds(span_of(given.region), seconds.span)
        return Duration(app, given).but(seconds=seconds.but(place=given.region) if is_here else seconds)

    return make


MAKERS.update({f"duration.{name}": _duration(unit) for name, unit in _SECONDS.items()})


def scaled(amount: Value, factor: float) -> Value:
    if amount.number is None:
        return opaque(amount.place, [amount])
    return amount.but(data=round(amount.number * factor, 6))


def in_seconds(value: Value) -> Value:
    ways = [way.seconds if isinstance(way, Duration) else way for way in value.choices or [value]]
    return one_of(ways, value.place, value.provenance)


def option(options: Value, name: str, given: Arguments) -> Value:
    """An option under its name in the caller's language. A Duration is in seconds."""
    call, value = span_of(given.region), in_seconds(options[name])
    if value.known and not holds(call, value.span):
        value = value.but(place=given.place, written=value)
    return called(re.sub("[A-Z]", lambda big: f"_{big[0].lower()}", name) if call.file.endswith(".py") else name, value)


def described(value: Value) -> tuple[str, Arguments] | None:
    """The last words of what made a value, such as "httporigin", with its arguments. None unless there is one way."""
    ways = [props(way) for way in value.choices or [value] if way]
    if len(ways) != 1 or not isinstance(ways[0], Made):
        return None
    return ways[0].kind.partition(".")[2], ways[0].given
