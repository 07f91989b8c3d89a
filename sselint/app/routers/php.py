"""Laravel's route files, whose way Lumen and Slim share, Symfony's attributes, and scripts that are served as files."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property

from sselint.app.files import PHP, SourceFile, nearest
from sselint.app.frameworks import VERBS
from sselint.app.options import call_of, calls_in
from sselint.app.routers import ACTIONS, Entry, Nesting, Route, Router, chain, chained_to, only_verb, spelt, verb
from sselint.app.routers.symfony import Symfony
from sselint.app.syntax import CLASSES, FUNCTIONS, STRINGS, Call, Node, syntax_of
from sselint.model.endpoint import UNKNOWN, Address, Endpoint, joined
from sselint.model.regexes import lazy_regex

_RESOURCES = ("resource", "apiResource")
_ROUTES = VERBS | {"any", "match", "map", *_RESOURCES}
_ROUTERS = lazy_regex(r"\\?(?:[\w\\]+\\)?Route|(?:this->)?(?:router|app|group|routes|api)")
_TABLE = lazy_regex(rb"Route::|\$(?:router|app|group|routes|api)->")
_ACTION_NAMES = {"create": "store", "new": "create"}
_WEB_ROOT = lazy_regex(r".*/(?:public|public_html|www|html|htdocs|web|webroot)(/.*)")


class Php(Router):
    @cached_property
    def _symfony(self) -> Symfony:
        return Symfony(self.symbols, self.constants)

    @cached_property
    def _imports(self) -> Callable[[SourceFile], dict[str, str]]:
        return cache(_imports_of)

    def _class_of(self, written: Node) -> str:
        """`Name::class`, by its file's `use` statements."""
        name = written.text.removesuffix("::class").strip("\"'")
        first, _, rest = name.partition("\\")
        used = self._imports(written.file).get(first)
        return "^" + spelt(used, rest) if used else spelt(name)

    def of_definition(self, definition: Node) -> Iterator[Route]:
        holder, name = definition.enclosing(CLASSES), definition.field_text("name")
        if holder is None or definition.kind not in FUNCTIONS or not name:
            return
        yield from self._symfony.of_definition(definition)
        for heir in self.heirs(holder, name, "extends|use"):
            files = self.codebase.mentioning(PHP, heir.field_text("name"))
            yield from self.listed(files, heir, name)

    def of_call(self, node: Node, inside: Node) -> Iterator[Route]:
        call, file = node.call, node.file
        if node.parent is None and not (
            inside.enclosing(FUNCTIONS) or file.name == "index.php" or self._includers(file)
        ):
            below = _WEB_ROOT.fullmatch(file.path_in_service)
            yield Route(Address(below[1] if below else f"{UNKNOWN}/{file.name}"), node)
        elif call and _is_route(node) and call.args[-1].holds(inside) and call.args[-1].kind in FUNCTIONS:
            yield from (Route(self._address(nesting, node), node) for nesting in self.nestings(node))

    def _is_table(self, file: SourceFile) -> bool:
        return bool(_TABLE.search(file.data))

    def entries(self, file: SourceFile) -> Iterator[Entry]:
        for node in filter(_is_route, calls_in(syntax_of(file).root, _ROUTES)):
            call = node.call
            assert call
            for nesting in self.nestings(node):
                address = self._address(nesting, node)
                if call.name not in _RESOURCES:
                    yield Entry(Route(address, node), *self._target(nesting, node, call.args[-1]))
                    continue
                controller = self._target(nesting, node, call.args[1])[0]
                only, but = (self._set(nesting, node, key) for key in ("only", "except"))
                for action, (method, is_member, rest) in ACTIONS.items():
                    name = _ACTION_NAMES.get(action, action)
                    path = joined(
                        joined(address.path.replace(".", "/{id}/"), "{id}" if is_member else ""), rest and name
                    )
                    if name not in self._all(but) and (not only or name in self._all(only)):
                        yield Entry(Route(Address(path, method), node), controller, name)

    def _all(self, values: list[Node]) -> list[str]:
        return [text for value in values for text in self.texts(value)]

    def _set(self, nesting: Nesting, route: Node, key: str) -> list[Node]:
        """The values that the groups around a route and its own chain give to an attribute, the outermost first."""
        values: list[Node] = []
        for call in (call for node in (*nesting.nodes, chained_to(route)) for call in chain(node)):
            if call.name == key:
                values += call.args
            elif call.name == "group" and key in call.keywords:
                values.append(call.keywords[key])
            elif (
                call.name == "group"
                and key == "prefix"
                and call.args[1:]
                and call.args[0].kind not in ("object", "list")
            ):
                values.append(call.args[0])
        return values

    def _address(self, nesting: Nesting, route: Node) -> Address:
        call = route.call
        assert call
        path = nesting.base
        # The file that `withRouting` is given as `api` has a prefix of its own.
        if _group_of(nesting, route) == "api" and not any(one.name == "group" and _loads(one) for one in nesting.calls):
            written = (one.keyword("apiPrefix") for one in nesting.calls)
            path = "/" + self.text(next(filter(None, written), None), "api")
        for prefix in self._set(nesting, route, "prefix"):
            path = joined(path, self.text(prefix))
        is_listed = call.name in ("match", "map")
        own = re.sub(r"\[.*\]$|/\{\w+\?\}", "", self.text(call.args[is_listed]))
        return Address(joined(path, own) or "/", only_verb(call.args[0].text) if is_listed else verb(call.name))

    def _target(self, nesting: Nesting, route: Node, written: Node) -> tuple[str, str]:
        """`[Name::class, "action"]`, `"Name@action"`, an invokable class, or an action of the group's controller."""
        written = written.entries.get("uses", written)
        if written.kind == "list" and len(written.children) == 2:
            return self._class_of(written.children[0]), self.text(written.children[1])
        if written.kind == "binary_expression":
            return self._class_of(written.children[0]), self.text(written.children[-1]).lstrip(":@")
        if written.kind not in STRINGS:
            return self._class_of(written), "__invoke"
        name, sign, action = re.sub(":+", "@", self.text(written)).partition("@")
        if not sign and (controllers := self._set(nesting, route, "controller")):
            return self._class_of(controllers[-1]), name
        spaces = [text for text in self._all(self._set(nesting, route, "namespace")) if UNKNOWN not in text]
        return spelt(*([] if name.startswith("\\") else spaces), name), action or "__invoke"

    def included_at(self, outer: Node) -> list[Node] | None:
        if outer.parent is not None:
            return None
        is_usual = (
            outer.file.name in ("web.php", "api.php", "index.php", "routes.php") or b"withRouting" in outer.file.data
        )
        is_provider = b"ServiceProvider" in outer.file.data and not self._includers(outer.file)
        return self._includers(outer.file) or (None if is_usual or is_provider else [])

    def _includers(self, file: SourceFile) -> list[Node]:
        """The strings that name a file, and no nearer one of the same name."""
        sites, pattern = [], re.compile(rb"""["'][./]*((?:[\w-]+/)*%s)["']""" % re.escape(file.name.encode()))
        for other in self.codebase.holding(PHP, file.name.encode()):
            for found in pattern.finditer(other.data) if other is not file else ():
                ending = os.sep + found[1].decode().replace("/", os.sep)
                alike = sorted(
                    (one for one in self.codebase.files(PHP) if one.path.endswith(ending)),
                    key=lambda one: len(one.path),
                )
                site = syntax_of(other).at(found.start(1))
                is_loaded = any(
                    one.kind == "require" or (one.call and one.call.name in _LOADERS) for one in site.ancestors()
                )
                sites += [site] if is_loaded and nearest(alike, other)[:1] == [file] else []
        return sites

    def middleware(self, route: Node, trail: Sequence[Node], endpoint: Endpoint) -> Iterator[Node]:
        if not route.call:
            yield from self._symfony.middleware(route, trail, endpoint)
            return
        names = {"", "append", "prepend", "use"}
        for nesting in self.nestings(route):
            given = self._set(nesting, route, "middleware")
            names |= {_group_of(nesting, route), *(text.partition(":")[0] for text in self._all(given))}
            yield from (code for value in given for code in self.with_named(value))
        for file in route.file.service_files(b"withMiddleware", b"HttpKernel"):
            for found in re.finditer(rb"::class\b", file.data):
                named = syntax_of(file).at(found.start() - 1)
                if _registered_as(named) in names:
                    yield from filter(None, [self.meaning(named)])


_LOADERS = ("group", "withRouting", "loadRoutesFrom")


def _is_route(node: Node) -> bool:
    call = node.call
    first = chain(node)[0].receiver if call and call.name in _ROUTES and call.args[1:] else None
    closure = node.enclosing(FUNCTIONS)
    # Slim hands a group to its callback, under any name.
    is_group = first and closure and any(one.text == first.text for one in closure.parameters[:1]) and call_of(closure)
    return bool(first and _ROUTERS.fullmatch(first.text.replace("$", ""))) or bool(
        is_group and is_group.name == "group"
    )


def _loads(group: Call) -> bool:
    return bool(group.args) and group.args[-1].kind not in FUNCTIONS and "api.php" in group.args[-1].text


def _group_of(nesting: Nesting, route: Node) -> str:
    """`web` or `api`, by the file of routes that the application is given."""
    top = next((node for node in nesting.nodes if node.call and node.call.name == "withRouting"), None)
    if top is None or top.call is None:
        return "api" if not nesting.base and route.file.name == "api.php" else "web"
    files = [route.file.name, *(node.file.name for node in nesting.nodes)]
    api = top.call.keyword("api")
    return "api" if api and any(re.search(rf"\b{re.escape(name)}", api.text) for name in files) else "web"


def _registered_as(name: Node) -> str | None:
    """The alias or the group under which the application lists a middleware class. Empty if it is for every route."""
    for outer in name.ancestors():
        if outer.pair and outer.pair[0] not in ("append", "prepend"):
            return outer.pair[0]
        if outer.call:
            is_group = outer.call.name.lower().endswith("group")
            return outer.call.args[0].text.strip("\"'") if is_group else outer.call.name
        if outer.assignment:
            return "" if outer.assignment[0].text == "middleware" else None
    return None


def _imports_of(file: SourceFile) -> dict[str, str]:
    found = re.findall(rb"(?m)^\s*use \\?((?:\w+\\)*(\w+))(?: as (\w+))?;", file.data)
    return {(alias or last).decode(): whole.decode() for whole, last, alias in found}


ROUTER = Php
