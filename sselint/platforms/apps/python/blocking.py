"""gunicorn's uvicorn worker, which is killed when an async generator keeps its event loop from turning."""

import re
from collections.abc import Iterator
from math import inf, prod

from sselint.app.syntax import FUNCTIONS, Node
from sselint.model import Label, Limit, Setting
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.app import App
from sselint.platforms.apps.hop import AppHop
from sselint.platforms.apps.python.following import bodies_in, calls_in, generator_behind, is_async
from sselint.platforms.gunicorn.settings import settings_of, timeout_of
from sselint.topology.commands import Command, commands_of

# Each branch starts with a literal, which makes the search of long code many times faster.
_RESPONSES = rb"Response\((?:(?<=\bStreamingResponse\()|(?<=\bStreamingHttpResponse\()|(?<=\bEventSourceResponse\())"
_BLOCKS = rb"sleep\((?:(?<=\btime\.sleep\()|(?<![\w.]sleep\())|\.iter_(?:lines|content)\("
_LOOPS = frozenset({"for_statement", "while_statement"})
_SUSPENDS = lazy_regex(r"\b(?:await|async)\b")


def _generators(app: App) -> Iterator[Node]:
    """FastAPI also streams what a handler itself yields."""
    for code in app.code.trail if app.code else ():
        yield from filter(None, (generator_behind(app, body) for _, body in bodies_in(code, _RESPONSES)))
        yield from [code] if code.kind in FUNCTIONS else []


def _blocked_for(app: App, node: Node, generator: Node) -> float:
    """The least time for which a call keeps the event loop, with the loops around it that never await."""
    call = node.call
    if call is None or node.enclosing(FUNCTIONS) is not generator or (node.parent and node.parent.kind == "await"):
        return 0
    if call.callee.text == "sleep" and not re.search(rb"from time import .*\bsleep\b", node.file.data):
        return 0
    around = (outer for outer in node.ancestors() if outer.kind in _LOOPS and generator.holds(outer))
    loops = [loop.text for loop in around if "yield" in loop.text and not _SUSPENDS.search(loop.text)]
    if call.name != "sleep":
        # It reads another stream, and so blocks for as long as this one lasts.
        return inf if loops else 0
    seconds = app.constants.number(call.args[0]) if call.args else None
    return seconds * prod(map(_turns, loops)) if seconds else 0


def _turns(loop: str) -> float:
    """1 where the code does not say."""
    if counted := re.match(r"for \w+ in range\((?:(\d{1,9}), *)?(\d{1,9})\)", loop):
        return max(int(counted[2]) - int(counted[1] or 0), 1)
    return inf if loop.startswith("while True") else 1


def hops(app: App) -> Iterator[AppHop]:
    own = (one for one in _generators(app) if one.kind in FUNCTIONS and is_async(one))
    blocks = [(_blocked_for(app, call, one), call) for one in own for call in calls_in(one, _BLOCKS)]
    seconds, call = max(blocks, key=lambda block: block[0], default=(0, None))
    if not (seconds and call and call.call):
        return

    def limit_of(command: Command) -> Setting[float] | None:
        given = settings_of(app.project, command) if command.server == "gunicorn" else {}
        is_uvicorn = "worker_class" in given and "uvicorn" in (given["worker_class"].text or "").lower()
        return timeout_of("the timeout of gunicorn's worker", given, command) if is_uvicorn else None

    def allows(command: Command) -> float:
        return (limit.value if (limit := limit_of(command)) else None) or inf

    command = commands_of(app.project).serving(app.service, app.root, allows)
    if command and (limit := limit_of(command)) and allows(command) < seconds:
        place, name = call.call.callee.span, call.call.callee.text
        setting = limit._replace(span=place, provenance=f"{name} blocks the event loop, so the worker seems dead")
        change = "await asyncio.sleep instead" if call.call.name == "sleep" else "use an async client"
        related = (Label(limit.span, "the worker's timeout"),) if limit.span else ()
        change += ", or write the generator with `def`, which Starlette runs in a thread"
        total = Limit("gunicorn-blocked-loop", setting, change, related=related)
        yield AppHop("python", "event loop", place, total=total)
