"""Ktor's routing blocks and Spring's router DSL. Spring's annotations are read as Java's are."""

from collections.abc import Iterator, Sequence

from sselint.app.files import JAVA
from sselint.app.frameworks import VERBS
from sselint.app.options import calls_in
from sselint.app.routers import Nesting, Route, Router, global_prefix, only_verb, verb
from sselint.app.symbols import name_of
from sselint.app.syntax import FUNCTIONS, NAMES, STRINGS, Call, Node
from sselint.model.endpoint import UNKNOWN, Address, Endpoint, joined

_ROUTES = VERBS | {"sse", "handle"}
# The blocks at which paths start, each with the setting that puts a prefix before them all.
_ROOTS = {"routing": "ktor", "router": JAVA, "coRouter": JAVA}
_TAKES_ROUTES = ("Route", "Routing", "RouterFunctionDsl", "CoRouterFunctionDsl")


class Kotlin(Router):
    def of_call(self, node: Node, inside: Node) -> Iterator[Route]:
        call = node.call
        if call is None or call.name.lower() not in _ROUTES or (call.receiver and call.receiver.text != "this"):
            return
        is_handler = (
            call.args and call.args[-1].holds(inside) and (call.name.isupper() or call.args[-1].kind in FUNCTIONS)
        )
        if not (is_handler or (call.name == "sse" and call.callee is inside)):
            return
        for nesting in self.nestings(node):
            prefix, method = self._place(nesting, node)
            own = "GET" if call.name == "sse" and not method else verb(call.name)
            yield from (Route(Address(joined(prefix, path), own or method), node) for path in self._paths(call))

    def _paths(self, call: Call) -> list[str]:
        written = call.keyword("path", "pattern") or next((arg for arg in call.args if arg.kind not in FUNCTIONS), None)
        if written is None or (written.kind not in STRINGS and not call.args[1:] and call.name.isupper()):
            return [""]
        # A typed resource carries its own path.
        resource = self.meaning(written) if written.kind in NAMES or written.member else None
        if resource and resource.decorators:
            classes = [one for one in (resource, *resource.ancestors()) if one.kind == resource.kind]
            marks = (mark for one in reversed(classes) for mark in one.decorators if mark.name == "Resource")
            return ["/".join(self.text(arg) for mark in marks for arg in mark.args[:1])]
        return self.texts(written)

    def _place(self, nesting: Nesting, node: Node) -> tuple[str, str | None]:
        prefix, method = UNKNOWN, None
        for call in nesting.calls:
            if call.name in _ROOTS or (call.name == "install" and call.args[0].text.startswith("Routing")):
                prefix = global_prefix(node.file, _ROOTS.get(call.name, "ktor"))
            elif call.name in ("route", "method"):
                prefix = joined(prefix, self._paths(call)[0] if call.name == "route" else "")
                method = (
                    only_verb(" ".join(arg.text for arg in call.args if arg.text.startswith("HttpMethod."))) or method
                )
            elif call.name == "nest" and call.receiver:
                test = call.receiver.call
                written = call.receiver if test is None else test.args[0] if test.name == "path" and test.args else None
                prefix = joined(prefix, self.text(written))
        return prefix, method

    def included_at(self, outer: Node) -> list[Node] | None:
        name = name_of(outer) if outer.kind in FUNCTIONS and outer.field_text("receiver") in _TAKES_ROUTES else None
        return self.symbols.uses(name) if name else None

    def middleware(self, route: Node, trail: Sequence[Node], endpoint: Endpoint) -> Iterator[Node]:
        """A plugin counts for the route in whose block it is installed, and outside any route for all."""
        around = {node for nesting in self.nestings(route) for node in nesting.nodes}
        for node in self.calls_in_service(route.file, b"io.ktor.server", "install", "intercept"):
            for nesting in self.nestings(node):
                scopes = [
                    one for one in nesting.nodes if one.call and one.call.name not in ("routing", "embeddedServer")
                ]
                if not nesting.base and around.issuperset(scopes) and not any(calls_in(node, _ROUTES - {"get"})):
                    yield from self.with_named(node)


ROUTER = Kotlin
