"""One use of a Terraform module: its variables, locals, resources and the modules that it calls."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sselint.model import InputError, Source, Span
from sselint.sources.resource import Resource, TypeFilter
from sselint.sources.terraform.directories import Directories, Directory, module_source
from sselint.sources.terraform.expressions import Scope
from sselint.sources.terraform.operators import elements
from sselint.sources.terraform.syntax import Block, Syntax
from sselint.sources.uses import Kind, Uses
from sselint.sources.values import LazyEntries, Reference, Value, unknown
from sselint.sources.walk import is_within

MAX_INSTANCES = 10_000
MAX_MODULE_DEPTH = 30
MAX_STEPS = 500_000
_STEPS_AN_INSTANCE = 10


@dataclass(repr=False)
class Root:
    """What the modules under one root module share."""

    directories: Directories
    path: str
    uses: Uses
    # As on Resource.
    scope: str
    deployment: str = ""
    steps: int = 0
    modules: int = 0


class Instance(NamedTuple):
    # None without `count` or `for_each`, and for the one instance that stands for an unknown number.
    key: int | str | None
    address: str
    values: Value


class Module:
    def __init__(self, root: Root, directory: Directory, inputs: Mapping[str, Value], prefix: str = "") -> None:
        self._root = root
        self.uses = root.uses
        self._directory = directory
        self._inputs = inputs
        self._prefix = prefix
        self._scope = Scope(self)
        self._values: dict[str, Value] = {}
        self._instances: dict[Block, list[Instance]] = {}
        self._children: dict[str, Module] = {}
        self._resources: dict[tuple[Block, str], Resource] = {}

    def find(
        self, types: TypeFilter, files: Container[Source] | None = None, wanted: bool = True
    ) -> Iterator[Resource]:
        """The input is what a root module's `files` declare, and all in the modules they call. Raises InputError."""
        directories = self._root.directories
        directories.report_broken(self._directory, types)
        for kind, name, block in self._directory.declared:
            in_input = wanted and (files is None or block.syntax.source in files)
            called = directories.called_by(self._directory, block)
            if called and directories.leads_to(called, types):
                for instance in self._expand(kind, name, block):
                    yield from self._child(called, block, instance).find(types, wanted=in_input)
            elif (full_type := f"module:{module_source(block)}" if kind == "module" else kind) in types:
                instances = self._expand(kind, name, block)
                if not instances and in_input and full_type not in types.quiet:
                    directories.notice(block.header, f"{self._prefix}{kind}.{name} is not created with these variables")
                for instance in instances:
                    yield self._resource(full_type, name, block, instance, in_input)

    def _resource(self, kind: str, name: str, block: Block, instance: Instance, in_input: bool) -> Resource:
        key, address, values = instance
        if (block, address) not in self._resources:
            header, region = block.header, block.syntax.span
            self._resources[block, address] = Resource(
                kind, name, address, self._root.scope, "terraform", header.source, values, header, region, in_input
            )
            self._resources[block, address].deployment = self._root.deployment or self._caller
            self._resources[block, address].certain = key is not None or not _repeats(block)
        return self._resources[block, address]

    @property
    def _caller(self) -> str:
        """A module that lies outside of its root module may serve others too."""
        root = self._root
        return "" if is_within(self._directory.path, root.path) else root.directories.name_of(root.path)

    def settings(self) -> Iterator[tuple[Kind, Value]]:
        """Every block here and in the modules that it calls, also those that these variables leave out."""
        for kind, name, block in self._directory.declared:
            called = self._root.directories.called_by(self._directory, block)
            anyhow = dict.fromkeys(("count", "each"), unknown(block.header, ""))
            instances = self._expand(kind, name, block)
            for instance in instances or [Instance(None, "", self._scope.binding(anyhow).body(block))]:
                yield (kind, module_source(block) if kind == "module" else ""), instance.values
                yield from self._child(called, block, instance).settings() if called and instances else ()
        for name, block in self._directory.variables.items():
            yield ("variable", name), self._scope.body(block)["validation"]

    def _child(self, directory: Directory, call: Block, instance: Instance) -> Module:
        if instance.address not in self._children:
            self._root.modules += 1
            if self._prefix.count("module.") >= MAX_MODULE_DEPTH:
                raise InputError(f"modules call each other deeper than the limit of {MAX_MODULE_DEPTH}", call.header)
            if self._root.modules > MAX_INSTANCES:
                raise InputError(f"more module calls than the limit of {MAX_INSTANCES:,}", call.header)
            inputs = instance.values.entries
            self._children[instance.address] = Module(self._root, directory, inputs, f"{instance.address}.")
        return self._children[instance.address]

    def _expand(self, kind: str, name: str, block: Block) -> list[Instance]:
        if block not in self._instances:
            instances = []
            for key, bound in self._repetitions(block):
                if not self.spend(_STEPS_AN_INSTANCE):
                    raise InputError(f"takes more than the limit of {MAX_STEPS:,} steps to expand", block.header)
                index = "" if key is None else f"[{json.dumps(key, ensure_ascii=False)}]"
                values = self._scope.binding(bound).body(block)
                instances.append(Instance(key, f"{self._prefix}{kind}.{name}{index}", values))
            self._instances[block] = instances
        return self._instances[block]

    def _repetitions(self, block: Block) -> Iterator[tuple[int | str | None, dict[str, Value]]]:
        place = block.header
        if "count" in block.attributes:
            count = self._scope.evaluate(block.attributes["count"])
            if count.number is None:
                yield None, {"count": unknown(place, count.provenance)}
            elif count.number > MAX_INSTANCES:
                raise InputError(f"count is above the limit of {MAX_INSTANCES:,}", count.span)
            for index in range(int(count.number or 0)):
                yield index, {"count": Value({"index": Value(index, place)}, place)}
        elif "for_each" in block.attributes:
            collection = self._scope.evaluate(block.attributes["for_each"])
            for key, value in elements(collection):
                key = value if collection.is_list else key
                yield key.text, {"each": Value({"key": key, "value": value}, place)}
        else:
            yield None, {}

    def spend(self, steps: int = 1) -> bool:
        self._root.steps += steps
        return self._root.steps <= MAX_STEPS

    def read_file(self, path: Value) -> Value:
        if path.text is None:
            return path
        try:
            return Value(self._root.directories.read_beside(self._root.path, path.text).text, path.place)
        except InputError as error:
            return unknown(path.place, str(error))

    def lookup(self, name: str, place: Span) -> Value:
        directory = self._directory
        if name == "var":
            return self._namespace(name, self._variable_names, self._variable, place)
        if name == "local":
            return self._namespace(name, directory.locals, self._local, place)
        if name == "path":
            paths = {"module": os.path.relpath(directory.path, self._root.path), "root": ".", "cwd": "."}
            return Value({key: Value(path, place) for key, path in paths.items()}, place)
        if name == "terraform":
            return unknown(place, "depends on the workspace")
        if name == "data":
            return _Namespace(lambda kind: self.lookup(f"data.{kind}", place), place)
        return _Namespace(
            lambda label: self._once(f"{name}.{label}", place, lambda: self._object(name, label, place)), place
        )

    @cached_property
    def _variable_names(self) -> dict[str, None]:
        return dict.fromkeys([*self._inputs, *self._directory.variables])

    def _namespace(self, kind: str, names: Mapping[str, object], compute: Callable[[str], Value], place: Span) -> Value:
        def member(name: str) -> Value:
            if name not in names:
                return unknown(place, f"{kind}.{name} is not defined in these files")
            return self._once(f"{kind}.{name}", place, lambda: compute(name))

        return _Namespace(member, place)

    def _once(self, name: str, place: Span, compute: Callable[[], Value]) -> Value:
        if name not in self._values:
            self._values[name] = unknown(place, f"{name} depends on itself")
            self._values[name] = compute()
        return self._values[name]

    def _local(self, name: str) -> Value:
        return _described(self._scope.evaluate(self._directory.locals[name]), f"local.{name}")

    def _variable(self, name: str) -> Value:
        block = self._directory.variables.get(name)
        if block is None:
            return _described(self._inputs[name], f"var.{name}")
        declaration = self._scope.body(block)
        if name in self._inputs and (self._inputs[name] or declaration["nullable"].flag is not False):
            value = _described(self._inputs[name], f"var.{name}")
        elif "default" in block.attributes:
            value = _described(declaration["default"], f"the default of var.{name}")
        else:
            return unknown(block.header, f"var.{name} has no default, and no tfvars file sets it")
        kind = block.attributes.get("type")
        return self._with_optionals(value, kind) if isinstance(kind, Syntax) and "optional" in kind.text else value

    def _with_optionals(self, value: Value, kind: Syntax) -> Value:
        """Fill in the defaults that a variable's type gives with `optional(type, default)`."""
        call = kind.parts[0]
        arguments = [found for listed in call.all("function_arguments") for found in listed.all("expression")]
        if not arguments:
            return value
        name, inner = call.parts[0].text, arguments[0]
        if name == "optional":
            default = self._scope.evaluate(arguments[1]) if arguments[1:] else value.but(missing=False)
            return self._with_optionals(value or default, inner)
        if value.is_list:
            return value.but(data=[self._with_optionals(item, inner) for item in value.items])
        if not value.is_mapping:
            return value
        kinds = dict.fromkeys(value.entries, inner)
        if name == "object":
            members = (element for shape in inner.parts[0].all("object") for element in shape.all("object_elem"))
            kinds = {member.parts[0].text.strip('"'): member.parts[-1] for member in members}
        return value.but(data=LazyEntries(kinds, lambda key: self._with_optionals(value[key], kinds[key])))

    def _object(self, kind: str, name: str, place: Span) -> Value:
        """A resource or a module call, as other expressions see it."""
        block = self._directory.by_address.get((kind, name))
        if block is None:
            return self._computed(f"{self._prefix}{kind}.{name}", place)
        try:
            found = {item.key: self._exported(block, item) for item in self._expand(kind, name, block)}
        except InputError as error:
            return unknown(place, error.problem.message)
        if None in found and _repeats(block):
            return _AnyInstance(found[None])
        if "count" in block.attributes:
            return Value(list(found.values()), place)
        return found[None] if None in found else Value({str(key): value for key, value in found.items()}, place)

    def _computed(self, address: str, place: Span) -> Value:
        reference = Reference(self._root.scope, address)
        return unknown(place, f"comes from {address}, and is known only once it is applied").but(refs=(reference,))

    def _exported(self, block: Block, instance: Instance) -> Value:
        computed = self._computed(instance.address, block.header)
        if block.kind != "module":
            written = instance.values.entries

            def attribute(key: str) -> Value:
                value = self._once(f"{instance.address}.{key}", block.header, lambda: written[key])
                return value.but(refs=computed[key].refs + value.refs) if value else computed[key]

            return Value(LazyEntries(written, attribute), block.header).but(rest=computed, refs=computed.refs)
        called = self._root.directories.called_by(self._directory, block)
        if called is None:
            return computed
        child = self._child(called, block, instance)
        return Value(LazyEntries(called.outputs, child.output), block.header).but(rest=computed)

    def output(self, name: str) -> Value:
        block = self._directory.outputs[name]
        return self._once(f"output.{name}", block.header, lambda: self._scope.body(block)["value"])


class _Namespace(Value):
    """`var`, `local` or a resource type: any name may follow it."""

    def __init__(self, member: Callable[[str], Value], place: Span) -> None:
        super().__init__(None, place)
        self.unknown, self.provenance = True, "is not a value that these files define"
        self._member = member

    def __getitem__(self, step: str | int) -> Value:
        return self._member(str(step))


class _AnyInstance(Value):
    """The instances of a block whose number is unknown. Every index gives the one that stands for them."""

    def __init__(self, instance: Value) -> None:
        super().__init__(None, instance.place)
        self.unknown, self.provenance, self.refs = True, "depends on an unknown count or for_each", instance.refs
        self._instance = instance

    def __getitem__(self, step: str | int) -> Value:
        return self._instance[step]


def _repeats(block: Block) -> bool:
    return "count" in block.attributes or "for_each" in block.attributes


def _described(value: Value, name: str) -> Value:
    if value.provenance or value.is_mapping or value.is_list:
        return value
    return value.but(provenance=f"from {name} ({value.span.place})")
