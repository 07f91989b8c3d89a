"""The ways in which a piece of code is given an address: decorators, calls, tests of the URL, and file names."""

import re
from collections.abc import Iterator
from importlib import import_module

from sselint.app.constants import Constants
from sselint.app.files import JAVA, JVM, PYTHON, SCRIPT, TRANSLATED, SourceFile
from sselint.app.frameworks import (
    CONTROLLERS,
    FILE_ROUTES,
    LISTED_ROUTES,
    PATH_KEYWORDS,
    ROUTES,
    VERBS,
)
from sselint.app.mounts import Mounts
from sselint.app.routers import Route, Router, global_prefix, only_verb
from sselint.app.symbols import Symbols
from sselint.app.syntax import CLASSES, FUNCTIONS, NAMES, STRINGS, Call, Node, syntax_of
from sselint.model.endpoint import UNKNOWN, Address, joined
from sselint.model.regexes import lazy_regex

_URL_TEST = lazy_regex(r"""(?:url|path|pathname)\)?\s*(?:===?\s*|\??\.startsWith\(\s*)["'`](/[^"'`]*)""", re.IGNORECASE)
_OTHERS_LEAVE = lazy_regex(r"""if \([\w.() ]*(?:url|path|pathname) !==? ["'`](/[^"'`]*)["'`]\)[^;]{0,300}?\breturn\b""")
_CASE = lazy_regex(r"""case\s+["'`](/[^"'`]*)""")
_EXPORTS_HANDLER = lazy_regex(rb"export\s+(?:default|(?:const|async function|function) (?:onRequest|[A-Z]{3,6}\b))")


def file_route(file: SourceFile) -> Address | None:
    """The address of a file in a framework that routes by file name."""
    below = file.path_in_service
    found = FILE_ROUTES.fullmatch(below) if file.language == SCRIPT else None
    if found is None or (found.lastgroup not in ("next", "svelte") and not _EXPORTS_HANDLER.search(file.data)):
        return None
    if found.lastgroup in ("vercel", "nitro", "nuxt") and re.search(rb"Router\(|express\(|new Hono", file.data):
        return None
    path, _, verb = found[found.lastgroup or 0].rpartition(".")
    path, verb = (path, verb) if verb in VERBS else (found[found.lastgroup or 0], "")
    # Groups and slots only arrange the files.
    path = re.sub(r"/(?:\([^/]*\)|@[^/]*)|/index$|/_middleware$", "", path)
    base = global_prefix(file, "next") if found.lastgroup in ("next", "pages") else ""
    return Address(joined(base, path or "/"), verb.upper() or None)


def tested_path(branch: Node, inside: Node) -> Address | None:
    """For servers without a router: the path that an `if` or a `case` asks for."""
    consequence = branch.field("consequence")
    if branch.kind == "if_statement" and consequence and consequence.holds(inside):
        condition = branch.field_text("condition")
        if found := _URL_TEST.search(condition):
            return Address(found[1], only_verb(re.sub(r"/[\w/-]*", "", condition)))
    earlier = (one for one in branch.children if one.end <= inside.start) if branch.kind == "statement_block" else ()
    if found := next(filter(None, (_OTHERS_LEAVE.match(one.text) for one in earlier)), None):
        return Address(found[1])
    found = _CASE.match(branch.text[:200]) if branch.kind in ("switch_case", "expression_case") else None
    return Address(found[1]) if found else None


def _method(call: Call) -> str | None:
    verb = call.name.lower().removeprefix("add_").removesuffix("mapping")
    if verb in VERBS or verb == "sse":
        return verb.upper() if verb in VERBS else "GET"
    listed = call.keyword("methods", "method")
    return only_verb(listed.text) if listed else None


class Routes:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self.constants = Constants(symbols)
        self.mounts = Mounts(symbols, self.constants)
        self._routers: dict[str, Router] = {}

    def router_of(self, file: SourceFile) -> Router | None:
        """What knows the frameworks of a translated language."""
        if file.language in TRANSLATED and file.language not in self._routers:
            module = import_module(f"sselint.app.routers.{file.language}")
            self._routers[file.language] = module.ROUTER(self._symbols, self.constants)
        return self._routers.get(file.language)

    def given(self, outer: Node, inside: Node) -> Iterator[Route]:
        """The routes that a node gives to code inside it, in whichever way."""
        is_definition, router = outer.kind in FUNCTIONS or outer.kind in CLASSES, self.router_of(outer.file)
        if router:
            yield from router.of_definition(outer) if is_definition else router.of_call(outer, inside)
        addresses = self.decorated(outer) if is_definition else self.registered(outer, inside)
        yield from (Route(address, outer) for address in (*addresses, tested_path(outer, inside)) if address)

    def _paths(self, call: Call) -> list[str]:
        written = call.keyword(*PATH_KEYWORDS) or next((arg for arg in call.args if arg.kind != "object"), None)
        paths = self.constants.strings(written) if written else [""]
        if call.callee.file.language in JVM and any("${" in path for path in paths):
            from sselint.app.spring import filled_in

            return [one for path in paths for one in filled_in(path, call.callee.file)]
        return paths

    def decorated(self, definition: Node) -> Iterator[Address]:
        """The routes that a function's or a class's own decorators give it."""
        is_own = definition.file.language in TRANSLATED and definition.file.language not in JVM
        for call in () if is_own else definition.decorators:
            is_jax_rs = call.name == "Path" and definition.kind in FUNCTIONS
            if call.name.lower() not in ROUTES and not is_jax_rs:
                continue
            if definition.file.language == PYTHON:
                if call.name == "patch" and (call.receiver is None or call.receiver.text == "mock"):
                    continue
                prefixes = self.mounts.of_router(call.receiver) if call.receiver else [UNKNOWN]
            elif definition.kind in CLASSES or call.name.isupper():
                continue
            else:
                prefixes = self._of_controller(definition)
            for path in self._paths(call):
                yield from (Address(joined(prefix, path), _method(call)) for prefix in prefixes)

    def _of_controller(self, method: Node) -> list[str]:
        holder = method.enclosing(CLASSES)
        calls = [call for call in (holder.decorators if holder else ()) if call.name in CONTROLLERS]
        file = method.file
        # The class did not parse, so its prefix is lost.
        if holder is None and file.language in JVM:
            return [UNKNOWN]
        base = global_prefix(file, JAVA) if file.language in JVM else self._nest_prefix(method, calls)
        own = [path for call in calls for path in self._paths(call) if path]
        return [joined(base or "/", path) for path in own or [""]]

    def _nest_prefix(self, method: Node, controllers: list[Call]) -> str:
        """The global prefix, and the version where that is part of the URL."""
        setting = _nest_setting(method.file, "setGlobalPrefix")
        prefix = self.constants.strings(setting.args[0])[0] if setting and setting.args else ""
        versioning = _nest_setting(method.file, "enableVersioning")
        if versioning is None or not all("URI" in options.text for options in versioning.args):
            return prefix
        versions = [call.args[0] for call in method.decorators if call.name == "Version" and call.args]
        versions += filter(None, [call.keyword("version", "defaultVersion") for call in (*controllers, versioning)])
        version = self.constants.strings(versions[0])[0] if versions else UNKNOWN
        return prefix if version == UNKNOWN else joined(prefix, f"v{version}")

    def registered(self, node: Node, inside: Node) -> Iterator[Address]:
        """The routes that a call such as `app.get("/x", handler)` gives to code in its arguments."""
        call = node.call
        if call is None or inside.end <= call.callee.end or node.file.language in TRANSLATED:
            return
        if call.name.lower() not in ROUTES or not (call.receiver or call.name in LISTED_ROUTES):
            # A project's own helper: it is given the handler and a path, and adds who knows what.
            literals = (arg for arg in call.args if inside in call.args and arg.kind in STRINGS and not inside.call)
            for literal in (arg for arg in literals if arg.text[1:2] == "/"):
                yield Address(
                    UNKNOWN + literal.text[1:-1],
                    only_verb(" ".join(arg.text for arg in call.args[:4] if arg is not literal and arg is not inside)),
                )
            return
        method = _method(call)
        paths: list[str] = []
        for written in filter(None, [call.keyword(*PATH_KEYWORDS), *call.args[:3]]):
            if written.holds(inside) or written.kind in FUNCTIONS or written.kind == "object":
                continue
            values = self.constants.strings(written)
            if values[0].lower() in VERBS and not paths:
                method = values[0].upper()
            elif written.kind in STRINGS or values != [UNKNOWN] or _is_named_path(written):
                paths = paths or values
        chained = call.receiver.call if call.receiver else None
        if not paths and (call.name == "use" or (chained and call.name in VERBS)):
            paths = [""]
        for path in paths:
            # Go's own mux takes the method in the pattern.
            verb, _, rest = path.partition(" ")
            address = Address(rest, verb) if verb.lower() in VERBS else Address(path, method)
            if node.file.language == SCRIPT and address.path[:1] not in ("", "/", "*", UNKNOWN):
                continue
            for prefix in self.mounts.of_registration(node, call):
                if address.path or prefix.strip(UNKNOWN + "/") or call.name != "use":
                    yield address._replace(path=joined(prefix, address.path))


def _nest_setting(file: SourceFile, name: str) -> Call | None:
    """The call of an application's method, anywhere in a file's service."""
    others = (other for other in file.codebase.mentioning(SCRIPT, name) if other.service == file.service)
    nodes = (use.enclosing(frozenset({"call_expression"})) for other in others for use in syntax_of(other).named(name))
    return next((node.call for node in nodes if node), None)


def _is_named_path(node: Node) -> bool:
    return (node.kind in NAMES or node.member is not None) and bool(re.search("(?i)path|url|endpoint", node.text))
