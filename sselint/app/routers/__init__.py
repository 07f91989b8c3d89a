"""How the frameworks of each translated language give code its address. This is what they have in common."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from sselint.app.constants import Constants
from sselint.app.files import SourceFile
from sselint.app.frameworks import GLOBAL_PREFIXES, VERBS
from sselint.app.namesakes import plain
from sselint.app.options import calls_in
from sselint.app.symbols import Symbols, value_of
from sselint.app.syntax import CLASSES, FUNCTIONS, NAMES, Call, Node, syntax_of
from sselint.model.endpoint import UNKNOWN, Address, Endpoint
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex

# The actions of a resource: each with its method, whether it is about one member, and what follows in its path.
ACTIONS = {
    "index": ("GET", False, ""),
    "create": ("POST", False, ""),
    "new": ("GET", False, "new"),
    "show": ("GET", True, ""),
    "edit": ("GET", True, "edit"),
    "update": (None, True, ""),
}
_VERB = lazy_regex(r"\b(?:Method)?(GET|POST|PUT|PATCH|DELETE)\b", re.IGNORECASE)
_MAX_INCLUDES = 6
_MAX_WAYS = 8
_MAX_NAMES = 30


class Route(NamedTuple):
    address: Address
    # What names the route.
    place: Node
    # The handler, where that is not just the place or the code that was asked about.
    action: Node | None = None


class Entry(NamedTuple):
    """A line of a table of routes."""

    route: Route
    # As `class_path` gives it, or the end of that.
    controller: str
    action: str


class Nesting(NamedTuple):
    """The calls that a node is written in, the outermost first."""

    nodes: tuple[Node, ...]
    # Empty, or UNKNOWN where it was not found what includes the outermost.
    base: str

    @property
    def calls(self) -> list[Call]:
        return [node.call for node in self.nodes if node.call]


class Router:
    def __init__(self, symbols: Symbols, constants: Constants) -> None:
        self.symbols = symbols
        self.codebase = symbols.codebase
        self.constants = constants
        # One file can hold every route, so nothing is searched for in it once for each stream.
        self.calls = cache(lambda code, *names: list(calls_in(code, names)))
        self._by_action = cache(self._index_entries)
        self.is_table = cache(self._is_table)
        self._by_base = cache(_index_heirs)
        self._nestings: dict[Node, list[Nesting] | None] = {}
        self._includes = 0

    def of_definition(self, definition: Node) -> Iterable[Route]:
        """The routes of a function or a class."""
        return ()

    def of_call(self, node: Node, inside: Node) -> Iterable[Route]:
        """The routes that any other node gives to code inside it."""
        return ()

    def middleware(self, route: Node, trail: Sequence[Node], endpoint: Endpoint) -> Iterable[Node]:
        """The code that runs around a route's handler."""
        return ()

    def included_at(self, outer: Node) -> list[Node] | None:
        """The places at which a block, a class or a file of routes is included. None if it just stands where it is."""
        return None

    def _is_table(self, file: SourceFile) -> bool:
        """Whether a file may have `entries`."""
        return False

    def entries(self, file: SourceFile) -> Iterable[Entry]:
        """The routes in a file that name their handler."""
        return ()

    def nestings(self, node: Node) -> list[Nesting]:
        """One for each way in which a node is included."""
        calls: tuple[Node, ...] = ()
        for outer in node.ancestors():
            if (above := self._above(outer)) is not None:
                return [Nesting(one.nodes + calls, one.base) for one in above]
            if outer.call and node.start >= outer.call.callee.end:
                calls = (outer, *calls)
        return [Nesting(calls, "")]

    def _above(self, outer: Node) -> list[Nesting] | None:
        if outer not in self._nestings:
            if (sites := self.included_at(outer)) is None:
                return self._nestings.setdefault(outer, None)
            # An include that leads back here adds no way.
            self._nestings[outer] = []
            self._includes += 1
            ways = (way for site in sites if self._includes <= _MAX_INCLUDES for way in self.nestings(site))
            self._nestings[outer] = list(islice(ways, _MAX_WAYS)) or [Nesting((), UNKNOWN)]
            self._includes -= 1
        return self._nestings[outer]

    def listed(self, tables: Iterable[SourceFile], holder: Node, action: str) -> Iterator[Route]:
        """The routes to a method of a class."""
        own = class_path(holder)
        for file in filter(self.is_table, tables):
            entries = self._by_action(file).get((own.rpartition("/")[2], action), ())
            yield from (entry.route for entry in entries if own.endswith(entry.controller))

    def actions(self, table: SourceFile, controller: str, name: str) -> Iterator[Node]:
        """The methods that an entry names."""
        for file in self.codebase.mentioning(table.language, name):
            is_named = controller.rpartition("/")[2].encode() in file.data.lower()
            for action in filter(None, map(value_of, self.symbols.defined_in(file, name) if is_named else ())):
                holder = action.enclosing(CLASSES)
                yield from [action] if holder and class_path(holder).endswith(controller) else []

    def _index_entries(self, file: SourceFile) -> dict[tuple[str, str], list[Entry]]:
        return grouped(((entry.controller.rpartition("/")[2], entry.action), entry) for entry in self.entries(file))

    def text(self, node: Node | None, default: str = "") -> str:
        """The first value of an argument."""
        return self.constants.strings(node)[0] if node else default

    def texts(self, node: Node | None) -> list[str]:
        return self.constants.strings(node) if node else []

    def calls_in_service(self, near: SourceFile, needle: bytes, *names: str) -> Iterator[Node]:
        for file in near.service_files(needle):
            yield from self.calls(syntax_of(file).root, *names)

    def meaning(self, name: Node) -> Node | None:
        """The function, class or value that a name stands for."""
        defined = self.symbols.definition(name)
        return value_of(defined) if defined else None

    def with_named(self, code: Node) -> Iterator[Node]:
        """Middleware as it is registered, and the functions, classes and values that it names."""
        yield code
        waiting = [] if code.kind in FUNCTIONS else [code]
        for node in islice(waiting, _MAX_NAMES):
            waiting += node.children
            yield from filter(None, [self.meaning(node)] if node.kind in NAMES else [])

    def heirs(self, holder: Node, action: str, inherits: str) -> list[Node]:
        """A class, and those that take a method from it. `inherits` is the pattern of what stands before its name."""
        found = [holder]
        for base in islice(found, _MAX_NAMES):
            name = base.field_text("name")
            for file in self.codebase.mentioning(holder.file.language, name):
                for offset in self._by_base(file, inherits).get(name.encode(), ()):
                    heir = syntax_of(file).at(offset).enclosing(CLASSES)
                    if heir and heir not in found and not any(map(heir.holds, self.symbols.defined_in(file, action))):
                        found.append(heir)
        return found


def _index_heirs(file: SourceFile, inherits: str) -> dict[bytes, list[int]]:
    found = re.finditer(rf"(?:{inherits})\s+(?:\w*[:\\])*(\w+)".encode(), file.data)
    return grouped((one[1], one.start(1)) for one in found)


def class_path(holder: Node) -> str:
    """The full name of a class, in the spelling of `spelt`."""
    classes = [one for one in (holder, *holder.ancestors()) if one.kind in CLASSES]
    names = (f"{one.field_text('scope')}/{one.field_text('name')}" for one in reversed(classes))
    namespace = re.search(rb"(?m)^(?:<\?php )?namespace ([\w\\]+)", holder.file.data)
    return "^" + spelt(namespace[1].decode() if namespace else "", *names)


def spelt(*names: str) -> str:
    """`/admin/importscontroller` for `Admin::ImportsController` and `admin/imports_controller` alike."""
    return "".join(f"/{plain(word)}" for name in names for word in re.findall(r"\w+", name))


def chain(node: Node) -> list[Call]:
    """The calls of `a().b().c()`, in that order."""
    calls: list[Call] = []
    call = node.call
    while call:
        calls.append(call)
        call = call.receiver.call if call.receiver else None
    return calls[::-1]


def chained_to(node: Node) -> Node:
    """The last call of the chain that a call is part of."""
    while node.parent and node.parent.member and node.parent.parent and node.parent.parent.call:
        node = node.parent.parent
    return node


def block_of(call: Call, inside: Node) -> Node | None:
    """A call's last argument, if that is a block which holds a node."""
    return next((arg for arg in call.args[-1:] if arg.kind in ("lambda", "do") and arg.holds(inside)), None)


def verb(name: str) -> str | None:
    return name.upper() if name.lower() in VERBS else None


def only_verb(text: str) -> str | None:
    verbs = {verb.upper() for verb in _VERB.findall(text)}
    return verbs.pop() if len(verbs) == 1 else None


def global_prefix(file: SourceFile, framework: str) -> str:
    names, setting = GLOBAL_PREFIXES[framework]
    for directory in (file.service, os.path.join(file.service, "src", "main", "resources")):
        for name in sorted(filter(names.fullmatch, file.codebase.by_directory.get(directory, ())), key=len):
            if found := setting.search(file.codebase.text_of(os.path.join(directory, name))):
                return found[1]
    return ""
