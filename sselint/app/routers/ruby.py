"""Rails' routes.rb and filters, Sinatra's blocks, and the Rack apps that either mounts."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from sselint.app.files import RUBY, SourceFile
from sselint.app.frameworks import VERBS
from sselint.app.options import calls_in
from sselint.app.routers import ACTIONS, Entry, Nesting, Route, Router, only_verb, spelt, verb
from sselint.app.syntax import CLASSES, FUNCTIONS, NAMES, STRINGS, Call, Node, syntax_of
from sselint.model.endpoint import UNKNOWN, Address, Endpoint, joined
from sselint.model.regexes import lazy_regex

_RESOURCES = ("resources", "resource")
_FILTERS = ("before_action", "prepend_before_action", "append_before_action", "around_action", "before_filter")
# The blocks of Sinatra, Grape and Rack that add to a path.
_GROUPS = ("namespace", "map", "group", *_RESOURCES)
_TABLE = lazy_regex(r"/config/routes(?:\.rb|/.*)$")
_MAX_BASES = 5


class Scope(NamedTuple):
    """What the blocks around a line of routes.rb have set."""

    path: str
    module: str = ""
    controller: str = ""
    # Inside a resource, the paths of the whole and of one of its members.
    collection: str = ""
    member: str = ""
    # Where the members of shallow resources are, once `shallow` is on.
    shallow_path: str = ""
    is_shallow: bool = False


class Ruby(Router):
    def of_definition(self, definition: Node) -> Iterator[Route]:
        holder, name = definition.enclosing(CLASSES), definition.field_text("name")
        if holder is None or definition.kind not in FUNCTIONS or not name:
            return
        for heir in self.heirs(holder, name, "<|include"):
            yield from self.listed(self._tables, heir, name)
        for site in (self.included_at(holder) or ()) if name == "call" else ():
            yield from (Route(Address(self._scope(nesting).path or "/"), site) for nesting in self.nestings(site))

    def of_call(self, node: Node, inside: Node) -> Iterator[Route]:
        call, holder = node.call, node.enclosing(CLASSES)
        if call is None or call.receiver:
            return
        if call.name in _FILTERS and holder and any(arg.holds(inside) for arg in call.args):
            actions = (one for one in holder.children if one.kind in FUNCTIONS)
            for action in (one for one in actions if self._allows(call, one.field_text("name"))):
                yield from (route._replace(action=action) for route in self.of_definition(action))
        elif call.name in VERBS and call.args:
            is_block = call.args[-1].kind in FUNCTIONS and inside.start >= call.callee.end
            for nesting in self.nestings(node) if is_block else ():
                # Grape adds a prefix and a version that are set elsewhere.
                prefix = UNKNOWN if b"Grape" in node.file.data else ""
                path = joined(prefix + self._scope(nesting).path, self.text(call.args[0]) if call.args[1:] else "")
                yield Route(Address(path or "/", verb(call.name)), node)

    @cached_property
    def _tables(self) -> list[SourceFile]:
        return list(filter(self.is_table, self.codebase.files(RUBY)))

    def _is_table(self, file: SourceFile) -> bool:
        return bool(_TABLE.search(file.path.replace(os.sep, "/")))

    def entries(self, file: SourceFile) -> Iterator[Entry]:
        # An engine's controllers are in its own namespace.
        is_engine = b"Engine.routes" in file.data
        for node in calls_in(syntax_of(file).root, {*VERBS, "match", *_RESOURCES}):
            for nesting in self.nestings(node):
                scope, call = self._scope(nesting), node.call
                assert call
                lines = self._actions(scope, call) if call.name in _RESOURCES else self._matches(scope, call)
                for address, module, target in lines:
                    controller, _, action = target.partition("#")
                    name = spelt("" if controller.startswith("/") else module, f"{controller}_controller")
                    path = re.sub(r"\([^()]*\)", "", re.sub(r"\([^()]*\)", "", address.path))
                    yield Entry(Route(address._replace(path=path), node), name if is_engine else "^" + name, action)

    def _actions(self, outer: Scope, call: Call) -> Iterator[tuple[Address, str, str]]:
        for name in (self.text(arg) for arg in call.args if arg.kind in NAMES | STRINGS):
            scope = self._resource(outer, call, name)
            for action, (method, is_member, rest) in ACTIONS.items():
                if self._allows(call, action) and (action != "index" or call.name == "resources"):
                    address = Address(joined(scope.member if is_member else scope.collection, rest), method)
                    yield address, scope.module, f"{scope.controller}#{action}"

    def _allows(self, call: Call, action: str) -> bool:
        only = call.keyword("only")
        return (only is None or action in self.texts(only)) and action not in self.texts(call.keyword("except"))

    def _matches(self, scope: Scope, call: Call) -> Iterator[tuple[Address, str, str]]:
        """`get "path", to: "controller#action"`, and the ways in which either part is left out."""
        written = [(self.text(arg), call.keyword("to")) for arg in call.args if arg.kind != "object"]
        written = written or list(islice(call.keywords.items(), 1))
        base = {"member": scope.member, "collection": scope.collection}.get(self.text(call.keyword("on")), scope.path)
        via = call.keyword("via")
        for path, to in written:
            words = re.sub(r"\(.*", "", path).strip("/").replace("-", "_")
            controller, _, action = self.text(to).rpartition("#")
            controller = controller or self.text(call.keyword("controller"))
            action = action or self.text(call.keyword("action"))
            if not action:
                named, _, action = words.rpartition("/")
                controller = controller or named
            address = Address(
                joined(base, self.text(call.keyword("path"), path)), only_verb(via.text) if via else verb(call.name)
            )
            yield address, self._module(scope, call), f"{controller or scope.controller}#{action}"

    def _module(self, scope: Scope, call: Call, default: str = "") -> str:
        return f"{scope.module}/{self.text(call.keyword('module'), default)}"

    def _scope(self, nesting: Nesting) -> Scope:
        scope = Scope(nesting.base, shallow_path=nesting.base)
        for node, call in zip(nesting.nodes, nesting.calls, strict=True):
            first = self.text(next((arg for arg in call.args if arg.kind in NAMES | STRINGS), None))
            if call.name == "mount":
                at = self.text(call.keyword("at") or next(iter(call.keywords.values()), None))
                scope = Scope(joined(scope.path, at), shallow_path=joined(scope.path, at))
            elif not self.is_table(node.file):
                scope = scope._replace(path=joined(scope.path, first if call.name in _GROUPS else ""))
            elif call.name in _RESOURCES:
                scope = self._resource(scope, call, first)
            elif call.name in ("namespace", "scope"):
                path = self._path(call, first)
                scope = scope._replace(
                    path=joined(scope.path, path),
                    shallow_path=joined(scope.shallow_path, self.text(call.keyword("shallow_path"), path)),
                    module=self._module(scope, call, first if call.name == "namespace" else ""),
                    controller=self.text(call.keyword("controller"), scope.controller),
                )
            elif call.name in ("member", "collection"):
                scope = scope._replace(path=getattr(scope, call.name))
            elif call.name == "controller":
                scope = scope._replace(controller=first)
            elif call.name == "shallow":
                scope = scope._replace(is_shallow=True)
        return scope

    def _path(self, call: Call, default: str) -> str:
        written = call.keyword("path")
        return "" if written and written.text == "nil" else self.text(written, default)

    def _resource(self, scope: Scope, call: Call, name: str) -> Scope:
        path, shallow = self._path(call, name), call.keyword("shallow")
        is_shallow = shallow.text == "true" if shallow else scope.is_shallow
        collection = member = nested = joined(scope.path, path)
        if call.name == "resources":
            above = joined(scope.shallow_path, path) if is_shallow else collection
            key = self.text(call.keyword("param"), "id")
            member, nested = joined(above, f":{key}"), joined(above, f":{_singular(name)}_{key}")
        controller = self.text(call.keyword("controller"), name if call.name == "resources" else _plural(name))
        return Scope(nested, self._module(scope, call), controller, collection, member, scope.shallow_path, is_shallow)

    def included_at(self, outer: Node) -> list[Node] | None:
        call, file = outer.call, outer.file
        if call and call.name == "concern" and call.args:
            return [use for table in self._tables for use in _given(table, call.args[0].text, "concerns")]
        if call and call.name == "draw" and "Engine" in call.callee.text:
            return self._mounts(call.callee.text.partition(".")[0])
        if outer.kind in CLASSES:
            return self._mounts(outer.field_text("name")) or None
        drawn = re.search(r"/config/routes/(.*)\.rb$", file.path.replace(os.sep, "/")) if outer.parent is None else None
        return [use for table in self._tables for use in _given(table, drawn[1], "draw")] or None if drawn else None

    def _mounts(self, name: str) -> list[Node]:
        pattern = re.compile(rb"\b(?:mount|run)[ (][\w:]*\b%s\b" % re.escape(name.encode()))
        files = self.codebase.mentioning(RUBY, name)
        return [syntax_of(file).at(found.end() - 1) for file in files for found in pattern.finditer(file.data)]

    def middleware(self, route: Node, trail: Sequence[Node], endpoint: Endpoint) -> Iterator[Node]:
        action = next((one for one in reversed(trail) if one.kind == "function_definition"), None)
        holder = action.enclosing(CLASSES) if action else None
        for _ in range(_MAX_BASES):
            if action is None or holder is None:
                break
            for node in self.calls(holder, *_FILTERS):
                if node.call and self._allows(node.call, action.field_text("name")):
                    yield from (code for arg in node.call.args for code in self.with_named(arg))
            bases = holder.field("bases")
            holder = self.meaning(bases.children[0]) if bases and bases.children else None
        for node in self.calls(route.enclosing(CLASSES) or syntax_of(route.file).root, "before", "after"):
            asked = self.text(node.call.args[0]) if node.call and node.call.args[1:] else ""
            if node.parent and node.parent.holds(route) and asked.partition("*")[0] in (endpoint.path or ""):
                yield node
        for node in self.calls_in_service(route.file, b"config.middleware", "use", "insert_before", "insert_after"):
            yield from self.with_named(node)
        for file in route.file.service_files(b"default_headers"):
            for name in syntax_of(file).named("default_headers"):
                yield from [one for one in name.ancestors() if one.call or one.assignment][:1]


def _given(file: SourceFile, name: str, taker: str) -> Iterator[Node]:
    """Where a name is given to a call or a keyword. Rails' other names may be spelt the same."""
    for found in re.finditer(
        rb"""\b%s(?::| =>)?[ (][^\n]*?[:"'\[ ]%s\b""" % (taker.encode(), re.escape(name.encode())), file.data
    ):
        yield syntax_of(file).at(found.end() - 1)


def _singular(name: str) -> str:
    return re.sub(r"ies$", "y", name).removesuffix("s")


def _plural(name: str) -> str:
    if re.search(r"(?:ss|us|x|ch|sh)$", name):
        return name + "es"
    return re.sub(r"(?<=[^aeiou])y$", "ie", name).removesuffix("s") + "s"


ROUTER = Ruby
