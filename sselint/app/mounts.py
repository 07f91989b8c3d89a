"""The prefixes under which a router is served, followed through variables, calls and files."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from sselint.app.constants import Constants, arguments_for, assigned_to, function_called, last_returned
from sselint.app.files import GO, PYTHON
from sselint.app.frameworks import APPLICATIONS, GROUPS, LISTED_ROUTES, MOUNTS, PREFIX_KEYWORDS, WRAPS_ROUTER
from sselint.app.imports import DEFAULT, stem_of
from sselint.app.symbols import Symbols, function_taking, is_default_export, name_of
from sselint.app.syntax import FUNCTIONS, LISTS, NAMES, STRINGS, WRAPPERS, Call, Node, syntax_of
from sselint.model.endpoint import UNKNOWN, joined

# Expressions that hold a router and are mounted in its place.
_CARRIERS = LISTS | WRAPPERS | {"argument_list", "arguments", "keyword_argument", "binary_operator", "list_splat"}
_ROUTER_PARTS = ("urls", "routes", "router", "default")
# Flask's prefix at registration stands in place of the blueprint's own. This marks one.
_REPLACES = "\1"
_MAX_PREFIXES = 6


class Mounts:
    # Calls that put a router under a prefix.
    names = MOUNTS
    max_depth = 40

    def __init__(self, symbols: Symbols, constants: Constants) -> None:
        self._symbols = symbols
        self._constants = constants
        self._known: dict[tuple[Node, str], list[str]] = {}
        self._open: list[Node] = []
        self._leads_to: dict[Node, dict[Node, None]] = {}

    def _once(self, node: Node, find: Callable[[Node], Iterable[str]]) -> list[str]:
        """Also ends the loops that names can form."""
        key = node, find.__name__
        if self._open:
            self._leads_to.setdefault(self._open[-1], {})[node] = None
        if key not in self._known:
            self._known[key] = []
            self._open.append(node)
            found = dict.fromkeys(find(node)) if len(self._open) < self.max_depth else {}
            self._open.pop()
            whole = [prefix for prefix in found if not prefix.startswith(UNKNOWN)]
            self._known[key] = list(islice(whole or found, _MAX_PREFIXES))
        return self._known[key]

    def of_router(self, router: Node) -> list[str]:
        """For the expression on which a route is registered."""
        return self._once(router.bare, self._of_router) or [UNKNOWN]

    def of_value(self, value: Node) -> list[str]:
        """Where the value of an expression ends up mounted. Empty if it is not."""
        return [prefix.removesuffix(_REPLACES) for prefix in self._once(value, self._of_value)]

    def way_from(self, start: Node) -> list[Node]:
        """The expressions through which a router or a value was followed outwards."""
        way = [start.bare]
        seen = set(way)
        for node in way:
            later = [one for one in self._leads_to.get(node, ()) if one not in seen]
            seen.update(later)
            way += later
        return way

    def of_registration(self, node: Node, call: Call) -> list[str]:
        if call.receiver is None or call.name == "StripPrefix":
            return self.of_value(node) or [""]
        return self.of_router(call.receiver)

    def _of_router(self, router: Node) -> Iterable[str]:
        if router.call:
            return self._of_made(router, router.call)
        name = self._symbols.definition(router)
        if name is None:
            if router.member and router.member[1].text == "router" and not _is_typed_as_root(router.member[1]):
                return self.of_router(router.member[0])
            return (
                [""]
                if router.text in ("http", "app") or (router.member and _is_typed_as_root(router.member[1]))
                else []
            )
        if function := function_taking(name):
            passed = [prefix for node in arguments_for(self._symbols, name) for prefix in self.of_router(node)]
            found = self.of_value(function) or passed
            return [""] if _is_typed_as_root(name) and all(prefix == UNKNOWN for prefix in found) else found
        value = assigned_to(name)
        return self.of_router(value) if value else []

    def _of_made(self, node: Node, call: Call) -> Iterable[str]:
        first = call.args[0] if call.args else None
        if call.receiver and call.name in GROUPS and first and len(call.args) == 1 + _middleware(node, call):
            outer = self.of_router(call.receiver)
            return [joined(prefix, own) for prefix in outer for own in self._constants.strings(first)]
        is_chained = call.receiver and call.receiver.call and call.receiver.call.name != "require"
        if call.receiver and (is_chained or call.name in ("With", "Use")):
            return self.of_router(call.receiver)
        if node.file.language == GO and first and first.call and first.call.name in GROUPS:
            return self.of_router(first)
        factory = function_called(self._symbols, call)
        returned = last_returned(factory) if factory else None
        if returned and (made := [prefix for prefix in self.of_router(returned) if prefix != UNKNOWN]):
            return made
        written = call.keyword(*PREFIX_KEYWORDS) or (
            (call.keyword("path") or first) if call.name.lower() == "namespace" else None
        )
        own = self._constants.strings(written)[0] if written else ""
        outer = self._once(node, self._of_value)
        if not outer and call.name.endswith("Api") and (holder := first or self._initialised_with(node)):
            outer = self.of_router(holder)
        # `require("express")()` is named by its module.
        is_root = APPLICATIONS.fullmatch(call.name or call.callee.text.removeprefix("require(").strip("\"')"))
        if is_root:
            # An application is handed to many things. Only a mount on something known moves it.
            outer = [prefix for prefix in outer if not prefix.startswith(UNKNOWN)]
        # Starlette answers with and without its root path.
        if not outer and (root := call.keyword("root_path")):
            outer = ["", *self._constants.strings(root)]
        return [
            prefix.removesuffix(_REPLACES) if prefix.endswith(_REPLACES) else joined(prefix, own)
            for prefix in outer or ["" if is_root else UNKNOWN]
        ]

    def _initialised_with(self, extension: Node) -> Node | None:
        """The `app` of a Flask extension's `init_app(app)`."""
        name = name_of(extension)
        users = (use.parent.parent for use in (self._symbols.uses(name) if name else ()) if use.parent)
        calls = (user.call for user in users if user and user.call)
        return next((call.args[0] for call in calls if call.name == "init_app" and call.args), None)

    def _of_value(self, value: Node) -> Iterator[str]:
        parent = value.parent
        if parent is None:
            return
        symbols = self._symbols
        if is_default_export(value):
            yield from self._of_all(symbols.imported_uses(value.file, DEFAULT))
        if name := name_of(value):
            yield from self._of_all(symbols.uses(name))
            if name.text == "urlpatterns":
                yield from self._of_url_module(name)
        elif parent.kind == "augmented_assignment" and parent.field_text("left") == "urlpatterns":
            yield from self._of_url_module(parent)
        elif value.kind == "shorthand_property_identifier":
            yield from self._of_all(symbols.imported_uses(value.file, value.text))
        elif parent.kind == "return_statement" or parent.field("body") is value:
            yield from self._of_all(filter(None, [value.enclosing(FUNCTIONS)]))
        elif parent.kind == "for_statement" and (variable := parent.field("left")) and variable is not value:
            yield from self._of_all(node for node in syntax_of(value.file).named(variable.text) if parent.holds(node))
        elif parent.call:
            yield from self._of_all([parent] if parent.call.callee is value or self._wraps(parent, parent.call) else [])
        elif parent.member and parent.member[0] is value:
            is_chain = value.call and parent.parent and parent.parent.call
            if is_chain or parent.member[1].text.lower() in _ROUTER_PARTS:
                yield from self._of_all([parent])
        elif parent.kind in _CARRIERS:
            yield from self._of_argument(parent, value) or self._of_all([parent])

    def _of_argument(self, holder: Node, argument: Node) -> list[str]:
        """The prefixes that a call gives to one of its arguments, by itself or in its body."""
        node = holder.parent.parent if holder.kind == "keyword_argument" and holder.parent else holder.parent
        call = node.call if node else None
        if node is None or call is None:
            return []
        if call.name in self.names and (call.receiver or call.name in LISTED_ROUTES):
            return self._mounted(node, call, argument)
        function = function_called(self._symbols, call)
        parameters = function.parameters if function else []
        taking = (p for index, p in enumerate(parameters) if argument in (call.keyword(p.text), *call.args[index:][:1]))
        return list(self._of_all(use for parameter in taking for use in self._symbols.uses(parameter)))

    def _mounted(self, node: Node, call: Call, argument: Node) -> list[str]:
        written = call.keyword(*PREFIX_KEYWORDS, "path")
        if written is None and len(call.args) + len(call.keywords) > 1 and not call.args[0].holds(argument):
            first = call.args[0]
            is_path = looks_like_path(first) or self._constants.strings(first)[0].startswith("/")
            written = first if is_path or (first.kind in NAMES and first.text.isupper()) else None
        has_hidden_options = any(arg.kind == "dictionary_splat" for arg in call.args)
        own = self._constants.strings(written) if written else [UNKNOWN if has_hidden_options else ""]
        mark = _REPLACES if written and call.name == "register_blueprint" else ""
        return [joined(prefix, path) + mark for prefix in self.of_registration(node, call) for path in own]

    def _wraps(self, node: Node, call: Call) -> bool:
        """Whether a call's result stands for the router that it is given, as with middleware."""
        return call.name not in MOUNTS and (node.file.language == GO or bool(WRAPS_ROUTER.search(call.name)))

    def _of_all(self, values: Iterable[Node]) -> Iterator[str]:
        for value in values:
            yield from self._once(value, self._of_value)

    def _of_url_module(self, inside: Node) -> Iterator[str]:
        """Django includes a module by its dotted name."""
        file = inside.file
        for other in self._symbols.codebase.mentioning(PYTHON, stem_of(file)):
            for found in re.finditer(rb"""include\(\s*\(?\s*["']([\w.]+)["']""", other.data):
                if self._symbols.modules.resolve(other, found[1].decode()) is file:
                    yield from self._of_all(filter(None, [syntax_of(other).at(found.start(1)).enclosing(STRINGS)]))


def looks_like_path(argument: Node) -> bool:
    """Whether a first argument that cannot be read is a path, and not middleware."""
    return argument.kind in STRINGS or bool(re.search(r"(?i)(?:path|prefix|url|base|root)\W*$", argument.text))


def _is_typed_as_root(name: Node) -> bool:
    """Whether a parameter or a field is declared with the type of a whole application."""
    declaration = rb"\b%s:? +[\w.*]*(?:Engine|Hertz|Echo|App|Express|Flask|FastAPI)\b" % re.escape(name.text.encode())
    declaration += rb"|\b(?:WebApplication|IApplicationBuilder) %s\b" % re.escape(name.text.encode())
    within = name.parent if name.parent and not name.owner else syntax_of(name.file).root
    return bool(re.search(declaration, within.text.encode()))


def _middleware(node: Node, call: Call) -> int:
    """How many arguments after a group's prefix are middleware. Only Go's groups take any."""
    return len(call.args) - 1 if node.file.language == GO else 0
