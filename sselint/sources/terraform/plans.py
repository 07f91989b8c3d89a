"""`terraform show -json` of a plan or of state, and raw state. These hold secrets, so spans are excerpts."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from sselint.model import InputError, Source, Span
from sselint.model.index import at, list_at
from sselint.model.regexes import lazy_regex
from sselint.sources.excerpts import excerpt
from sselint.sources.json_nodes import JsonNode, read_json
from sselint.sources.resource import Resource, TypeFilter
from sselint.sources.values import LazyEntries, Reference, Value, unknown

_INDEX = r'\[(?:[0-9]+|"(?:[^"\\]|\\.)*")\]'
_MODULE_STEP = lazy_regex(rf"module\.([\w-]+)(?:{_INDEX})?\.")
_TRAVERSAL = lazy_regex(rf"((?:data\.)?[\w-]+)\.([\w-]+)({_INDEX})?(?:\.([\w-]+))?")


def _children(node: JsonNode | None, key: str) -> list[JsonNode]:
    return list(node.entries[key].items) if node and key in node.entries else []


class Plan:
    def __init__(self, source: Source) -> None:
        documents = read_json(source)
        if len(documents) != 1:
            raise InputError("expected one plan or state: the output of `terraform show -json`", source.name)
        self._source = source
        self._root = documents[0]
        self.scope = source.path or source.name
        self._format = "plan" if self._root.entries.keys() & {"planned_values", "resource_changes"} else "state"
        self._resources: dict[JsonNode, Resource] = {}
        self._configurations: dict[str, dict[str, Any]] = {}

    def find(self, types: TypeFilter) -> Iterator[Resource]:
        for node in self._listed:
            kind = ("data." if node.data.get("mode") == "data" else "") + str(node.data.get("type"))
            if kind not in types:
                continue
            if "instances" not in node.data:
                holder, key = (node.entries["change"], "after") if "change" in node.data else (node, "values")
                yield self._resource(kind, node, str(node.data.get("address")), holder.entries.get(key))
            for instance in _children(node, "instances"):
                if instance.is_mapping and not instance.data.get("deposed"):
                    address = ".".join(filter(None, [node.text_at("module"), kind, node.text_at("name")]))
                    if index := instance.get("index_key"):
                        address += f"[{json.dumps(index.text) if index.is_string else index.text}]"
                    yield self._resource(kind, node, address, instance.entries.get("attributes"))

    @cached_property
    def _listed(self) -> list[JsonNode]:
        values = self._root.entries.get("planned_values") or self._root.entries.get("values")
        if not values and self._format == "plan":
            return [node for node in _children(self._root, "resource_changes") if at(node.data, "change", "after")]
        modules = [values.entries.get("root_module") if values else self._root]
        for module in modules:
            modules += _children(module, "child_modules")
        return [node for module in modules for node in _children(module, "resources") if node.is_mapping]

    @cached_property
    def _unknowns(self) -> dict[str, Any]:
        changes = list_at(self._root.data, "resource_changes")
        current = (change for change in changes if not at(change, "deposed"))
        return {str(at(change, "address")): at(change, "change", "after_unknown") for change in current}

    @cached_property
    def addresses(self) -> set[str]:
        return {str(node.data.get("address")) for node in self._listed}

    def _resource(self, kind: str, node: JsonNode, address: str, body: JsonNode | None) -> Resource:
        if (body or node) not in self._resources:
            header = excerpt(node.entries.get("address") or node.entries.get("name") or node)
            name = node.text_at("name") or ""
            instance = _Instance(self, address, header)
            written = self._configuration(instance.module).get(f"{kind}.{name}")
            expressions = at(written, "expressions") or ({} if written else None)
            values = instance.value(body, self._unknowns.get(address), expressions).but(place=header)
            self._resources[body or node] = Resource(
                kind, name, address, self.scope, self._format, self._source, values, header, header
            )
        return self._resources[body or node]

    def module_call(self, module: str) -> Any:
        """The configuration of the call that makes a module, such as "module.a[0].module.b."."""
        call = {"module": at(self._root.data, "configuration", "root_module")}
        for name in _MODULE_STEP.findall(module):
            call = at(call, "module", "module_calls", name)
        return call

    def _configuration(self, module: str) -> dict[str, Any]:
        if module not in self._configurations:
            resources = list_at(self.module_call(module), "module", "resources")
            self._configurations[module] = {str(at(resource, "address")): resource for resource in resources}
        return self._configurations[module]


class _Instance:
    """Joins a resource's planned values, the marks on those that are unknown, and its configured expressions."""

    def __init__(self, plan: Plan, address: str, header: Span) -> None:
        self._plan = plan
        self._header = header
        self.module = "".join(step[0] for step in _steps(address))
        index = re.search(f"{_INDEX}$", address)
        self._index = index[0] if index else ""
        self._traced: dict[tuple[str, str], list[Reference]] = {}

    def value(self, node: JsonNode | None, marks: Any, expression: Any) -> Value:
        """`expression` is None where the plan does not say what was written."""
        refs = tuple(dict.fromkeys(self._references(self.module, expression)))
        if marks is True:
            # What is left unset is marked unknown as well, where the provider computes the default.
            if expression == {} or expression == {"constant_value": None}:
                return Value(None, self._header)
            return unknown(self._header, "known only after apply").but(refs=refs)
        if node is None:
            return Value(None, self._header)
        value = Value(node.text, lambda: excerpt(node))
        value.refs = refs
        if node.is_list:
            marks = list_at(marks)
            value.data = [
                self.value(item, marks[index] if index < len(marks) else None, _block_for(item, index, expression))
                for index, item in enumerate(node.items)
            ] or None
        elif node.is_mapping:

            def entry(key: str) -> Value:
                is_block = isinstance(expression, dict) and not expression.keys() & {"references", "constant_value"}
                written = expression.get(key, {}) if is_block else expression
                return self.value(node.entries.get(key), at(marks, key), written)

            keys = dict.fromkeys([*node.data, *(marks if isinstance(marks, dict) else ())])
            value.data = LazyEntries(keys, entry)
        return value

    def _references(self, module: str, expression: Any) -> Iterator[Reference]:
        names = [name for name in list_at(expression, "references") if isinstance(name, str)]
        same_index = any(name.startswith(("each.", "count.")) for name in names)
        for name in names:
            # Each reference is listed again without its last steps.
            if not any(other.startswith((f"{name}.", f"{name}[")) for other in names):
                if (module, name) not in self._traced:
                    self._traced[module, name] = []
                    self._traced[module, name] = list(self._trace(module, name))
                for reference in self._traced[module, name]:
                    twin = reference.address + self._index
                    yield reference._replace(address=twin) if same_index and twin in self._plan.addresses else reference

    def _trace(self, module: str, name: str) -> Iterator[Reference]:
        match = _TRAVERSAL.match(name)
        if not match:
            return
        kind, label, index, attribute = match.groups("")
        if kind == "var" and module:
            argument = at(self._plan.module_call(module), "expressions", label)
            yield from self._references(module[: _steps(module)[-1].start()], argument)
        elif kind == "module":
            inner = f"{module}module.{label}{index}."
            output = at(self._plan.module_call(inner), "module", "outputs", attribute, "expression")
            yield from self._references(inner, output)
        elif kind not in ("var", "local", "each", "count", "path", "terraform"):
            yield Reference(self._plan.scope, f"{module}{kind}.{label}{index}", attribute)


def _steps(address: str) -> list[re.Match[str]]:
    steps: list[re.Match[str]] = []
    while step := _MODULE_STEP.match(address, steps[-1].end() if steps else 0):
        steps.append(step)
    return steps


def _block_for(item: JsonNode, index: int, expression: Any) -> Any:
    """The configured block behind a planned one. Terraform reorders sets, so constants decide before position."""
    if not isinstance(expression, list):
        return expression or None

    def agrees(block: Any) -> bool:
        constants = {key: at(member, "constant_value") for key, member in block.items()}
        return all(item.text_at(key) == text for key, text in constants.items() if isinstance(text, str))

    blocks = [block for block in [*expression[index : index + 1], *expression] if isinstance(block, dict)]
    return next(filter(agrees, blocks), None)
