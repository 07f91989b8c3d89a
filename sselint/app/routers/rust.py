"""The routers of axum, actix-web and Rocket, which are built by chains of calls."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property

from sselint.app.mounts import Mounts
from sselint.app.routers import Route, Router, chain, chained_to, only_verb, verb
from sselint.app.syntax import FUNCTIONS, STRINGS, Call, Node
from sselint.model.endpoint import UNKNOWN, Address, Endpoint, joined

# Calls that take a path and a handler, and those that give a handler to one of actix's resources.
_ROUTES = ("route", "route_service", "nest_service", "api_route", "at")
_OF_RESOURCE = ("route", "to", "get", "post")
# Calls that make a router with a prefix of its own.
_SCOPES = ("scope", "resource")
_APPLICATIONS = ("App::new", "rocket::build", "rocket::custom", "rocket::ignite")
_SERVES = ("serve", "into_make_service", "into_make_service_with_connect_info")
# axum's layers cover what was added before them. actix's cover the whole scope.
_LAYERS = ("layer", "route_layer")
_WRAPS = ("wrap", "wrap_fn", "attach")


def _is_method(call: Call) -> bool:
    """`value.name()`, as opposed to `module::name()`."""
    return call.receiver is not None and not call.callee.file.data.startswith(b"::", call.receiver.end)


class _Chains(Mounts):
    names = frozenset({"nest", "nest_service", "merge", "fallback_service", "service", "configure", "mount", "routes"})
    max_depth = 120

    @cached_property
    def _known_ends(self) -> dict[Node, tuple[Node, Node]]:
        return {}

    def ends(self, link: Node) -> tuple[Node, Node]:
        """The start and the last call of a chain. It can be hundreds of calls long, and is all one router."""
        if link not in self._known_ends:
            links = [chained_to(link)]
            while (call := links[-1].call) and call.receiver and _is_method(call):
                links.append(call.receiver)
            self._known_ends.update(dict.fromkeys([link, *links], (links[-1], links[0])))
        return self._known_ends[link]

    def _of_router(self, router: Node) -> Iterable[str]:
        return super()._of_router(self.ends(router)[0])

    def _of_made(self, node: Node, call: Call) -> Iterable[str]:
        if call.callee.text.endswith(_APPLICATIONS):
            self.of_value(node)
            return [""]
        paths = self._constants.strings(call.args[0]) if call.name in _SCOPES and call.args else [""]
        return [joined(prefix, path) for prefix in self.of_value(node) or [UNKNOWN] for path in paths]

    def _of_value(self, value: Node) -> Iterator[str]:
        parent, last = value.parent, self.ends(value)[1]
        call = parent.parent.call if parent and parent.kind == "arguments" and parent.parent else None
        if any(one.name in _SERVES for one in filter(None, [last.call, call])):
            yield ""
        elif last is not value and _continues(value):
            yield from self._of_all([last])
        elif parent and parent.kind in ("block", "else_clause", "if_statement", "expression_statement", "match_arm"):
            is_result = parent.kind == "if_statement" or (parent.children[-1] is value and parent.text[-1:] != ";")
            yield from self._of_all([parent] if is_result else [])
        else:
            yield from super()._of_value(value)

    def _wraps(self, node: Node, call: Call) -> bool:
        return call.name in ("Ok", "Some", "new", "layer", "routes")


def _continues(value: Node) -> bool:
    return bool(value.parent and value.parent.member and value.parent.member[0] is value)


class Rust(Router):
    @cached_property
    def _chains(self) -> _Chains:
        return _Chains(self.symbols, self.constants)

    @cached_property
    def _layers(self) -> Callable[[Node], list[Call]]:
        return cache(lambda last: [call for call in chain(last) if call.name in _WRAPS + _LAYERS])

    def of_call(self, node: Node, inside: Node) -> Iterator[Route]:
        call = node.call
        if call is None or call.receiver is None or inside.start < call.callee.end or not _is_method(call):
            return
        if call.name in _ROUTES and len(call.args) == 2 and call.args[1].holds(inside):
            paths = self.texts(call.args[0])
        elif call.name in _OF_RESOURCE and chain(node)[0].name == "resource":
            paths = [""]
        else:
            return
        method = _method(node, inside)
        for prefix in self._chains.of_router(call.receiver):
            yield from (Route(Address(joined(prefix, path), method), node, call.args[-1]) for path in paths)

    def of_definition(self, definition: Node) -> Iterator[Route]:
        for mark in definition.decorators:
            # utoipa's attribute only describes a handler, unless its `routes!` registers that.
            is_route = verb(mark.name) or mark.name == "route" or (mark.name == "path" and self._is_listed(definition))
            written = mark.keyword("path", "uri") or next((arg for arg in mark.args if arg.kind in STRINGS), None)
            if is_route and written:
                others = (
                    one.text
                    for one in (*mark.args, *mark.keywords.values())
                    if one is not written and one.kind != "token_tree"
                )
                method = verb(mark.name) or only_verb(" ".join(others))
                path = self.text(written).partition("?")[0].replace("..>", ">")
                for prefix in self._chains.of_value(definition) or [UNKNOWN]:
                    yield Route(Address(joined(prefix, path), method), definition)

    def _is_listed(self, function: Node) -> bool:
        name = function.field("name")
        users = (use.parent.parent for use in (self.symbols.uses(name) if name else ()) if use.parent)
        return any(user and user.call and user.call.name == "routes" for user in users)

    def middleware(self, route: Node, trail: Sequence[Node], endpoint: Endpoint) -> Iterator[Node]:
        start = route.call.receiver if route.call else route
        way = [route, *(self._chains.way_from(start) if start else ())]
        # The calls by which the route, or a router around it, joins another.
        joins = [
            route,
            *filter(None, (one.parent.parent for one in way if one.parent and one.parent.kind == "arguments")),
        ]
        own = [arg for arg in route.call.args[1:] if arg.call] if route.call else []
        for last in dict.fromkeys([*own, *(self._chains.ends(node)[1] for node in way + joins)]):
            after = min((one.end for one in joins if last.holds(one) and last.start == one.start), default=0)
            for call in self._layers(last):
                if call.name in _WRAPS or call.callee.end > after:
                    yield from (code for arg in call.args for code in self.with_named(arg))


def _method(route: Node, handler: Node) -> str | None:
    """In `get(handler)` and in `web::get().to(handler)`."""
    for outer in handler.ancestors():
        call = outer.call if route.holds(outer) else None
        if call and call.callee.end <= handler.start:
            named = chain(outer)[0].name if call.name == "to" else call.name
            if verb(named) and (outer.enclosing(FUNCTIONS) is route.enclosing(FUNCTIONS)):
                return verb(named)
    return None


ROUTER = Rust
