"""From code that starts a stream to the routes that reach it, through helpers in any file."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from sselint.app.files import PYTHON
from sselint.app.frameworks import VERBS
from sselint.app.imports import DEFAULT
from sselint.app.routes import Routes, file_route
from sselint.app.symbols import Symbols, is_default_export, name_of, scope_of, value_of
from sselint.app.syntax import CLASSES, FUNCTIONS, Node
from sselint.model.endpoint import Address, joined

# How many helpers may stand between a route and the code that streams.
MAX_CALLS = 5
_MAX_ROUTES = 200
# Methods that a framework calls on a class that is registered as a whole.
_ENTRY_METHODS = VERBS | {"__init__", "__call__", "constructor", "dispatch", "ServeHTTP", "create", "list", "retrieve"}


class Handler(NamedTuple):
    address: Address
    # What names the route.
    place: Node
    # The functions and values on the way, from the code that streams to the route.
    trail: tuple[Node, ...]


class Code(NamedTuple):
    """A stream's handler."""

    # What starts the stream. For a route that nothing shows to stream, the handler as its route names it.
    start: Node
    # As on Handler. `route` is None where none was found.
    trail: Sequence[Node]
    route: Node | None


class Handlers:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self.routes = Routes(symbols)
        self._known: dict[tuple[Node, int], list[Handler]] = {}

    def reaching(self, node: Node, calls: int = MAX_CALLS) -> list[Handler]:
        """Works outwards from a node, and stops at the first thing around it that has routes."""
        trail: tuple[Node, ...] = ()
        verb = None
        for outer in _around(node):
            if outer.kind in CLASSES and trail and verb is None:
                break
            if outer.kind in FUNCTIONS:
                trail = (outer,)
                name = name_of(outer)
                verb = name.text if name and name.text in _ENTRY_METHODS else None
            found = [
                Handler(address, place, (action,) if action else () if trail else (outer,))
                for address, place, action in self.routes.given(outer, node)
            ]
            # The other members of an object do not stream because one of its methods does.
            if not found and outer is not node and not (outer.kind == "object" and trail):
                found = self._through_uses(outer, calls)
            if found:
                method = verb.upper() if verb in VERBS and outer.kind in CLASSES else None
                return [
                    Handler(Address(address.path, address.method or method), place, (*trail, *later))
                    for address, place, later in found
                ]
        return []

    def _through_uses(self, outer: Node, calls: int) -> list[Handler]:
        if (outer, calls) not in self._known:
            self._known[outer, calls] = []
            found: dict[Address, Handler] = {}
            for handler in self._find_through_uses(outer, calls):
                found.setdefault(handler.address, handler)
                if len(found) == _MAX_ROUTES:
                    break
            self._known[outer, calls] = list(found.values())
        return self._known[outer, calls]

    def _find_through_uses(self, outer: Node, calls: int) -> Iterator[Handler]:
        name = name_of(outer)
        is_default = is_default_export(outer)
        if not (name or is_default):
            return
        if (address := file_route(outer.file)) and (method := _exported_as(name, is_default)) is not None:
            yield Handler(Address(address.path, method or address.method), name or outer, (outer,))
            return
        if not calls:
            return
        if outer.file.language == PYTHON and (action := _viewset_action(outer)):
            holder = outer.enclosing(CLASSES)
            for address, _, _ in self._through_uses(holder, calls) if holder else ():
                yield Handler(Address(joined(address.path, action)), outer, ())
            return
        is_code = outer.kind in FUNCTIONS or outer.kind in CLASSES
        if name and not is_code and name.parent and name.parent.kind == "pair":
            return
        # A local variable matters only where it is itself registered; else the function around it does.
        if name and not is_code and (scope := scope_of(name)) and scope.kind not in CLASSES and not name.owner:
            calls = 1
        uses = list(self._symbols.uses(name)) if name else []
        if is_default or any(map(is_default_export, uses)):
            uses += self._symbols.imported_uses(outer.file, DEFAULT)
        for use in uses:
            if address and (is_default_export(use) or (use.parent and use.parent.kind == "export_specifier")):
                alias = use.parent.field("alias") if use.parent else None
                yield Handler(Address(address.path, _exported_as(alias, False) or address.method), use, (outer,))
            elif not (outer.holds(use) or value_of(use) or _asks_for_no_stream(use)):
                for handler in self.reaching(use, calls - 1):
                    yield handler if outer.kind in CLASSES else handler._replace(trail=(outer, *handler.trail))


def _around(node: Node) -> Iterator[Node]:
    """A node and its ancestors. TypeScript's grammar puts a decorator beside its method, not in it."""
    for outer in (node, *node.ancestors()):
        yield outer
        if outer.kind == "decorator" and outer.parent and outer.parent.kind == "class_body":
            members = outer.parent.children
            yield from islice((member for member in members[members.index(outer) :] if member.kind != "decorator"), 1)


def _asks_for_no_stream(use: Node) -> bool:
    call = use.parent.call if use.parent else None
    flag = call.keyword("stream", "streaming") if call else None
    return flag is not None and flag.text.lower() == "false"


def _exported_as(name: Node | None, is_default: bool) -> str | None:
    """The method that a file's export answers: empty for any, None if it is no handler."""
    word = name.text.removeprefix("onRequest") if name else ""
    if is_default or (name and not word):
        return ""
    return word.upper() if word.lower() in VERBS and word[0].isupper() else None


def _viewset_action(method: Node) -> str | None:
    """The path that Django REST framework's `@action` adds to that of its view set."""
    for call in method.decorators if method.kind in FUNCTIONS else ():
        if call.name == "action" and (detail := call.keyword("detail")):
            written = call.keyword("url_path")
            name = written.text.lstrip("r").strip("\"'") if written else method.field_text("name")
            return f"{'{id}/' if detail.text == 'True' else ''}{name}/"
    return None
