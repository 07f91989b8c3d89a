"""Middleware that reads a response's whole body before it passes it on."""

import re
from collections.abc import Iterator

from sselint.app.constants import yields
from sselint.app.files import PYTHON
from sselint.app.options import matches_among
from sselint.app.syntax import FUNCTIONS, Node
from sselint.model import Buffering, Origin, Setting
from sselint.model.logic import all_of, any_of
from sselint.platforms.apps.app import App
from sselint.platforms.apps.hop import AppHop
from sselint.platforms.apps.python.conditions import runs
from sselint.platforms.apps.python.following import passes_through

# For Starlette, Flask and Django: a literal in the file, how a body is read, and the test that spares a stream.
_READS = {
    b".body_iterator": (
        rb"async for \w+ in \w+\.(body_iterator)\b",
        '"text/event-stream" in {}.headers.get("content-type", "")',
    ),
    b"after_": (rb"\b(?:resp|response|res|r)\.(get_data\(|add_etag\(|data\b(?! *=[^=]))", "{}.is_streamed"),
    b".streaming_content": (rb"(?:join|list)\(\w+\.(streaming_content)\)", "{}.streaming"),
}


def _reads(app: App) -> list[tuple[Node, str]]:
    found = []
    for needle, (pattern, test) in _READS.items():
        for node in matches_among(app.files(PYTHON, needle), pattern):
            function = node.enclosing(FUNCTIONS)
            if function and node.owner and _waits_in(function, node, node.owner):
                found.append((node, test.format(node.owner.text)))
    return found


def _waits_in(function: Node, read: Node, response: Node) -> bool:
    """Whether the middleware itself reads the response that it was handed. A generator passes each chunk on."""
    is_given = any(one.text == response.text for one in function.parameters[-1:])
    name = re.escape(response.text)
    is_awaited = re.search(
        rf"\b{name}(?:: *[\w.]+)? = (?:await )?(?:\w*next\w*|(?:self\.)?get_response)\(", function.text
    )
    loop = read.enclosing(frozenset({"for_statement", "generator_expression"}))
    is_lazy = loop and (loop.kind == "generator_expression" or re.search(r"\bbreak\b", loop.text))
    is_hook = function.field_text("name") == "process_response" or not read.text.endswith(("_iterator", "_content"))
    return bool(is_awaited or (is_given and is_hook)) and not is_lazy and not yields(function)


def hops(app: App) -> Iterator[AppHop]:
    for read, test in app.shared(_reads):
        hooks = [hook for hook in app.middleware.hooks(read) if not hook.is_route]
        if app.endpoint and not (hooks and app.middleware.covers(read, app.endpoint, app.code and app.code.route)):
            continue
        each = (all_of([runs(app, it.place), not it.router or passes_through(app, it.router)]) for it in hooks)
        if (on := all_of([runs(app, read), any_of(each)])) is not False:
            place = (read.parent or read).span
            setting = Setting[object]("whether this middleware reads the stream's body", True, Origin.EXPLICIT, place)
            state = "this middleware reads the response's whole body before it passes it on"
            buffering = Buffering(
                "python-middleware-reads-body", setting, on, state, f"return the response first if {test}"
            )
            function = read.enclosing(FUNCTIONS) or read
            yield AppHop("python", f"middleware {function.field_text('name')}", place, buffering=buffering)
