"""From a request to the route in the source that answers it, whether or not that route is seen to stream."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from sselint.app.constants import assigned_to
from sselint.app.files import GO, JAVA, PYTHON, SCRIPT, TRANSLATED, SourceFile
from sselint.app.handlers import Code
from sselint.app.routers import Router
from sselint.app.routes import file_route
from sselint.app.served import Servers, servers_of
from sselint.app.syntax import CLASSES, DECORATORS, FUNCTIONS, NAMES, Node, syntax_of
from sselint.model import Endpoint, Evidence, Request
from sselint.model.endpoint import Address, same_route
from sselint.sources.candidates import has_any
from sselint.sources.project import Project

_MAX_FILES = 100
_MAX_LITERALS = 40
# Calls whose path stands for all that lies below it.
_TAKES_SUBTREE = ("use", "mount")


def answering(
    project: Project, request: Request, streams: Sequence[Endpoint], may_answer: Callable[[str], bool]
) -> list[Endpoint]:
    """Among the `streams` that were found, else among all routes. `may_answer` is asked about each file."""
    path = request.path or ""

    def allows(one: Endpoint) -> bool:
        return may_answer(one.file) and (not request.method or one.method in (None, request.method))

    servers, steps = servers_of(project), [step for step in path.split("/") if step]
    if found := [one for one in streams if one.takes(path) and allows(one)]:
        whole = [one for one in found if one.whole]
        fitted = whole or [servers.for_request(one, path) if one.code else one for one in found]
        return sorted(fitted, key=lambda one: not one.code)
    # The routes of a file that spell a word. Most streams share their first words.
    spelt: dict[tuple[SourceFile, str], list[tuple[Endpoint, bool]]] = project.memo(answering)
    # The longest route wins, so the search starts with the last word.
    for word in (step for step in reversed(steps) if "{" not in step):
        files = (
            file for language in (GO, PYTHON, SCRIPT, JAVA, *TRANSLATED) for file in _spelling(servers, language, word)
        )
        own = list(islice((file for file in files if may_answer(file.path)), _MAX_FILES))
        spelt |= {(file, word): list(_routes(servers, file, word)) for file in own if (file, word) not in spelt}
        routes = (one for file in own for one in spelt[file, word])
        if found := [
            one for one, subtree in routes if allows(one) and (one.takes(path) or _is_above(one, subtree, path))
        ]:
            return [servers.for_request(max(found, key=lambda one: (one.whole, len(one.path or ""))), path)]
    return []


def _is_above(route: Endpoint, takes_subtree: bool, path: str) -> bool:
    prefix = re.sub(r"/\{\w*\}$", "", route.path or "").rstrip("/")
    start = "/".join(path.split("/")[: prefix.count("/") + 1])
    return takes_subtree and route.whole and bool(prefix) and same_route(prefix, start)


def _spelling(servers: Servers, language: str, word: str) -> list[SourceFile]:
    codebase = servers.symbols.codebase
    named = [file for file in codebase.files(SCRIPT) if word in file.path] if language == SCRIPT else []
    if language in TRANSLATED:
        return codebase.holding(language, word.encode(), word.title().encode())
    spellings = f"/{word}".encode(), f"{word}/".encode()
    own = (file for file in codebase.mentioning(language, word) if has_any(file.data, spellings))
    return list(dict.fromkeys([*named, *own]))


def _routes(servers: Servers, file: SourceFile, word: str) -> Iterator[tuple[Endpoint, bool]]:
    """Those that spell a word, each with whether it also takes the paths below its own."""
    if router := servers.routes.router_of(file):
        yield from ((_endpoint(address, code), False) for address, code in _translated(servers, router, file, word))
        return
    if address := file_route(file):
        root = syntax_of(file).root
        yield _endpoint(address, Code(root, (root,), None)), "[..." in file.path
    for literal in islice(re.finditer(rb"""["'`/]%s["'`/]""" % re.escape(word.encode()), file.data), _MAX_LITERALS):
        node = next((one for one in syntax_of(file).at(literal.start() + 1).ancestors() if one.call), None)
        if node is None or node.call is None:
            continue
        if function := _decorated_by(node):
            code = Code(function, (function,), function)
            yield from ((_endpoint(one, code), "path" in one.path) for one in servers.routes.decorated(function))
        elif node.call.args[1:]:
            handler = node.call.args[-1]
            code = Code(handler, _behind(servers, handler), node)
            for one in servers.routes.registered(node, handler):
                is_open = re.search(r"\*\w*$|\.\.\.\}$", one.path) or (file.language == GO and one.path.endswith("/"))
                yield _endpoint(one, code), bool(is_open) or node.call.name.lower() in _TAKES_SUBTREE


def _translated(servers: Servers, router: Router, file: SourceFile, word: str) -> Iterator[tuple[Address, Code]]:
    """The word can be in a table of routes, in a call or an attribute, or be the name of a method."""
    for (address, place, _), controller, name in router.entries(file) if router.is_table(file) else ():
        actions = router.actions(file, controller, name) if word in address.path else ()
        yield from ((address, Code(action, (action,), place)) for action in actions)
    for found in islice(re.finditer(rb"(?i)\b%s(?:Async)?\b" % re.escape(word.encode()), file.data), _MAX_LITERALS):
        around = list(islice(syntax_of(file).at(found.start()).ancestors(), 5))
        is_attribute = any(outer.kind in DECORATORS for outer in around)
        members = [one for outer in around if is_attribute and outer.kind in CLASSES for one in outer.children]
        for outer in (one for one in (*around, *members[:_MAX_LITERALS]) if one.call or one.kind in FUNCTIONS):
            handler = outer.call.args[-1] if outer.call and outer.call.args else outer
            # In `get(handler)`, what is around the handler gives the method.
            inside = handler.call.args[-1] if handler.call and handler.call.args else handler
            for address, place, _ in servers.routes.given(outer, inside):
                yield address, Code(handler, tuple(router.with_named(handler))[::-1], place)


def _decorated_by(call: Node) -> Node | None:
    holder = call.parent.parent if call.parent and call.parent.kind in ("decorator", "modifiers") else None
    function = holder and (holder.field("definition") or holder)
    return function if function and function.kind in FUNCTIONS else None


def _behind(servers: Servers, handler: Node) -> tuple[Node, ...]:
    """The handler as the route writes it, after the function or value that it names."""
    named = handler.call.callee if handler.call else handler
    name = servers.symbols.definition(named) if named.kind in NAMES or named.member else None
    return (*filter(None, [name and assigned_to(name)]), handler)


def _endpoint(address: Address, code: Code) -> Endpoint:
    place = code.route or code.start
    return Endpoint(place.file.path, (Evidence("its route", place.span),), code=code).at(address)
