"""The functions that a runtime calls with a request, and whose return value is the response."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from sselint.app.constants import assigned_to
from sselint.app.files import SourceFile
from sselint.app.frameworks import FETCH_ROUTERS, VERBS
from sselint.app.routes import Routes, file_route
from sselint.app.symbols import Symbols, is_default_export, value_of
from sselint.app.syntax import CLASSES, FUNCTIONS, WRAPPERS, Node, syntax_of
from sselint.model.endpoint import UNKNOWN, Address, Endpoint, joined
from sselint.model.regexes import lazy_regex

WRANGLER_FILES = ("wrangler.toml", "wrangler.json", "wrangler.jsonc")
_WRANGLER_ROUTES = lazy_regex(r"""(?m)^[^#/\n]*?\b(?:routes?|pattern)["']?\s*[=:]\s*(\[[^\]]*\]|["'][^"'\n]*["'])""")
_ROUTE_PATTERN = lazy_regex(r"""(zone_\w+["']?\s*[=:]\s*)?["'](?:https?://)?([\w*-]*\.[\w.-]+)(/[^"'\s]*)?["']""")


class Entry(NamedTuple):
    name: str
    place: Node
    function: Node
    # Runs on workerd, where the clone and compression behaviour was measured.
    is_worker: bool
    # None for a handler that takes every request.
    path: str | None = None
    method: str | None = None


def function_of(symbols: Symbols, node: Node | None) -> Node | None:
    """The function that an expression is or names."""
    if node and node.bare.kind not in FUNCTIONS:
        name = symbols.definition(node.bare)
        node = assigned_to(name) if name else None
    return node.bare if node and node.bare.kind in FUNCTIONS else None


def entries_in(file: SourceFile, symbols: Symbols, routes: Routes) -> Iterator[Entry]:
    for name in syntax_of(file).named("fetch"):
        member = name if name.kind == "shorthand_property_identifier" else name.parent
        holder = member.parent if member and member.pair else None
        if member and member.pair and holder and _is_exported_handler(symbols, holder):
            function = function_of(symbols, member.pair[1])
            yield from [Entry("fetch handler", name, function, True)] if function else ()
    for word, title in (("addEventListener", "fetch listener"), ("serve", "fetch handler")):
        for name in syntax_of(file).named(word):
            node = name.enclosing(frozenset({"call_expression"}))
            call = node.call if node else None
            if call and call.name == word and call.args and (word == "serve" or call.args[0].text[1:-1] == "fetch"):
                function = function_of(symbols, call.keyword("fetch") or call.args[-1])
                yield from [Entry(title, name, function, word != "serve")] if function else ()
    yield from _file_routed(file, symbols)
    if any(router in file.data for router in FETCH_ROUTERS):
        yield from _routed(file, symbols, routes)


def _is_exported_handler(symbols: Symbols, holder: Node) -> bool:
    if holder.kind == "class_body" and holder.parent and holder.parent.kind in CLASSES:
        head = holder.parent.text[: holder.start - holder.parent.start]
        return "WorkerEntrypoint" in head or "DurableObject" in head
    outermost = holder
    # Casts, and wrappers such as `instrument(handler, settings)`, stand for the handler.
    for outer in holder.ancestors():
        if not (outer.kind in WRAPPERS or outer.kind == "arguments" or outer.call):
            break
        outermost = outer
    sides = outermost.parent.assignment if outermost.parent else None
    return is_default_export(outermost) or bool(sides and any(map(_is_made_default, symbols.uses(sides[0]))))


def _is_made_default(use: Node) -> bool:
    call = use.parent.parent if use.parent and use.parent.kind == "arguments" else None
    return is_default_export(call or use) or bool(use.parent and use.parent.field_text("alias") == "default")


def _entry_at(address: Address, place: Node, function: Node, is_worker: bool) -> Entry:
    path = Endpoint("", ()).at(address).path
    return Entry(f"{address.method or 'route'} {path or '/...'}", place, function, is_worker, path, address.method)


def _file_routed(file: SourceFile, symbols: Symbols) -> Iterator[Entry]:
    address = file_route(file)
    for found in re.finditer(rb"export (?:async function|function|const) (onRequest)?(\w*)", file.data):
        verb = found[2].decode()
        name = syntax_of(file).at(found.end() - 1)
        function = function_of(symbols, value_of(name))
        is_verb = verb.lower() in VERBS and verb[0].isupper()
        if function and ((found[1] and (is_verb or not verb)) or (address and is_verb)):
            own = Address(address.path if address else UNKNOWN, verb.upper() or None)
            yield _entry_at(own, name, function, bool(found[1]))
    default = re.search(rb"export default (?:async )?(f)unction", file.data)
    if address and default and (function := function_of(symbols, syntax_of(file).at(default.start(1)))):
        yield _entry_at(address, function.field("name") or function, function, False)


def _routed(file: SourceFile, symbols: Symbols, routes: Routes) -> Iterator[Entry]:
    is_worker = wrangler_file(file) is not None
    for verb in (*sorted(VERBS), "all"):
        for name in syntax_of(file).named(verb):
            node = name.parent.parent if name.owner and name.parent else None
            call = node.call if node else None
            function = function_of(symbols, call.args[-1]) if call and len(call.args) > 1 else None
            if call and call.receiver and function:
                path = routes.constants.strings(call.args[0])[0]
                address = joined(routes.mounts.of_router(call.receiver)[0], path)
                yield _entry_at(Address(address, None if verb == "all" else verb.upper()), name, function, is_worker)


def wrangler_file(file: SourceFile) -> str | None:
    for directory in (file.directory, os.path.dirname(file.directory), file.service):
        for name in WRANGLER_FILES:
            if name in file.codebase.by_directory.get(directory, ()):
                return os.path.join(directory, name)
    return None


def runs_on_cloudflare(entry: Entry) -> bool:
    """Bun and Deno take the same default export as a Worker, so that alone does not tell."""
    return entry.is_worker and (entry.place.text.startswith("onRequest") or bool(wrangler_file(entry.place.file)))


def deployed_on(file: SourceFile) -> list[tuple[str, str]]:
    """The patterns for host and path of a Worker's routes. Empty where its settings name none."""
    path = wrangler_file(file)
    listed = _WRANGLER_ROUTES.findall(file.codebase.text_of(path)) if path else []
    patterns = (pattern for text in listed for pattern in _ROUTE_PATTERN.findall(text))
    return [(host.lower(), below or "/*") for zone, host, below in patterns if not zone]


def is_deployed_for(routes: list[tuple[str, str]], host: str | None, path: str | None) -> bool:
    fits = (
        (host is None or fnmatchcase(host, on_host)) and (path is None or fnmatchcase(path, below))
        for on_host, below in routes
    )
    return not routes or any(fits)
