"""Following Python's names to the functions, generators and applications behind them."""

import re
from collections.abc import Iterator

from sselint.app.constants import arguments_for, assigned_to, yields
from sselint.app.files import PYTHON, SourceFile
from sselint.app.namesakes import is_distinctive
from sselint.app.options import resolved
from sselint.app.symbols import value_of
from sselint.app.syntax import CLASSES, FUNCTIONS, Call, Node, syntax_of
from sselint.model import Response
from sselint.platforms.apps.app import App

_APPLICATION = rb"\b(?:FastAPI|Starlette|Flask)\("
_BRANCHES = frozenset({"if_statement", "try_statement", "match_statement"})
_MAX_STEPS = 3


def is_encoded(response: Response) -> bool:
    return "content-encoding" in response.headers


def imported(app: App, packages: tuple[str, ...], name: str) -> Iterator[Node]:
    """Each use of a library's name in the program, also under another name or through its module."""
    for file in app.files(PYTHON, name.encode()):
        entries = [one for one in app.symbols.modules.imports(file) if one.module.partition(".")[0] in packages]
        own = [one.alias for one in entries if one.name == name]
        for node in (node for word in {name, *own} for node in syntax_of(file).named(word)):
            if node.owner and node.parent and any(node.owner.text == one.alias for one in entries):
                yield node.parent
            elif node.text in own and not node.enclosing(frozenset({"import_from_statement"})):
                yield node


def calls_in(code: Node, pattern: bytes) -> Iterator[Node]:
    """The calls whose opening parenthesis ends a match."""
    for found in re.compile(pattern).finditer(code.file.data, code.start, code.end):
        node = syntax_of(code.file).at(found.end() - 1).parent
        yield from [node] if node and node.call else []


def bodies_in(code: Node, pattern: bytes) -> Iterator[tuple[Node, Node]]:
    """The responses that some code makes, each with its body."""
    for node, call in ((node, node.call) for node in calls_in(code, pattern) if node.call):
        if body := call.first("content", "streaming_content", "response"):
            yield node, body


def is_async(function: Node) -> bool:
    return function.file.data.startswith(b"async", function.start)


def _definition(app: App, node: Node) -> Node | None:
    """Types are not known. An attribute of `self` is looked for in its own class first, and a method by its name."""
    owner, name = node.member or (None, node)
    holder = node.enclosing(CLASSES) if owner and owner.text == "self" else None
    named = syntax_of(node.file).named(name.text) if holder else []
    own = [one for one in named if holder and holder.holds(one) and (value := value_of(one)) and value.text != "None"]
    # Starlette's `app.state` is filled at startup, in whichever file.
    for file in app.files(PYTHON, f"state.{name.text} =".encode()) if owner and owner.text.endswith("state") else ():
        kept = syntax_of(file).named(name.text, after="state.")
        own += (one for one in kept if (value := value_of(one)) and value.text != "None")
    if found := own[0] if own else app.symbols.definition(node):
        return found
    files = app.files(PYTHON, f"def {name.text}(".encode()) if owner and is_distinctive(name.text) else []
    methods = [one for file in files[:2] for one in app.symbols.defined_in(file, name.text)]
    return methods[0] if len(methods) == 1 else None


def function_behind(app: App, call: Call) -> Node | None:
    name = _definition(app, call.callee)
    function = assigned_to(name) if name else None
    return function if function and function.kind in FUNCTIONS else None


def value_behind(app: App, node: Node) -> Node:
    """As `resolved`, and also through `with ... as name`, and a parameter that has one caller."""
    for _ in range(3 * _MAX_STEPS):
        node = node.bare
        opened = _opened_as(node)
        name = _definition(app, node) if not opened and node.kind in ("identifier", "attribute") else None
        passed = arguments_for(app.symbols, name) if name else []
        value = opened or (assigned_to(name) if name else None) or (passed[0] if len(passed) == 1 else None)
        if value is None:
            break
        node = value
    return node.bare


def _opened_as(name: Node) -> Node | None:
    blocks = (
        (outer for outer in name.ancestors() if outer.kind == "with_statement") if name.kind == "identifier" else ()
    )
    items = (item.field("value") for block in blocks for item in reversed(block.children[0].children))
    own = (one for one in items if one and one.end <= name.start and one.field_text("alias") == name.text)
    return next((one.children[0] for one in own), None)


def generator_behind(app: App, body: Node) -> Node | None:
    """The generator that a response is given. None where a branch or a decorator may make it another."""
    node = body.bare
    for _ in range(2 * _MAX_STEPS):
        if node.kind == "generator_expression" or node.kind in FUNCTIONS:
            return node if node.kind not in FUNCTIONS or (yields(node) and not _is_wrapped(node)) else None
        name = _definition(app, node.call.callee if node.call else node)
        branch = name.enclosing(_BRANCHES) if name else None
        value = assigned_to(name) if name and not (branch and not _is_beside(name, body)) else None
        if value is None:
            return None
        node = value.bare
    return None


def _is_wrapped(function: Node) -> bool:
    marks = function.parent.children[:-1] if function.parent and function.parent.kind == "decorated_definition" else []
    return any(mark.text not in ("@staticmethod", "@classmethod", "@stream_with_context") for mark in marks)


def _is_beside(name: Node, use: Node) -> bool:
    block = name.enclosing(frozenset({"block"}))
    return bool(block and block.holds(use))


def made_by(app: App, router: Node, depth: int = 0) -> list[Node]:
    """The calls that make an application, also where a function is handed it."""
    value = resolved(app.symbols, router)
    name = None if value.call or depth > _MAX_STEPS else app.symbols.definition(value)
    passed = arguments_for(app.symbols, name)[:_MAX_STEPS] if name else []
    return [value] if value.call else [made for one in passed for made in made_by(app, one, depth + 1)]


def _applications(app: App) -> list[Node]:
    files = app.files(PYTHON, b"FastAPI(", b"Starlette(", b"Flask(")
    return [node for file in files for node in calls_in(syntax_of(file).root, _APPLICATION)]


def passes_through(app: App, router: Node) -> bool | None:
    """Whether the stream is served by an application, or by one that is mounted in it."""
    made, everyone = made_by(app, router), app.shared(_applications)
    above = app.middleware.routers_above(app.code.route) if app.code and app.code.route else []
    if any(one in above for one in made):
        return True
    prefixes = [prefix for one in made or [router] for prefix in app.routes.mounts.of_router(one)]
    path = app.request.path or ""
    is_elsewhere = path and all(one.startswith("/") and "{" not in one and not path.startswith(one) for one in prefixes)
    if is_elsewhere or (app.endpoint and app.endpoint.runs_alone):
        return False
    if not everyone[1:] or (app.code and app.code.route and any(one.holds(app.code.route) for one in made)):
        return True
    # An application that is mounted in a way that was not followed has a prefix.
    others = [one for one in above if one in everyone and app.routes.mounts.of_router(one) == [""]]
    return False if made and others and all(one in everyone for one in made) else None


def is_for_development(file: SourceFile) -> bool:
    return bool(re.search(r"(?i)(?:^|[-_])(?:dev|development|local|debug|testing|ci)(?:[-_]|\.py)", file.name))
