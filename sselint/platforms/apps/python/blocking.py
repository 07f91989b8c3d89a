"""gunicorn's uvicorn worker, which is killed when an async generator keeps its event loop from turning."""

import re
from collections.abc import Iterator
from math import inf

from sselint.app.syntax import FUNCTIONS, Node
from sselint.model import Label, Limit, Setting
from sselint.platforms.apps.app import App
from sselint.platforms.apps.hop import AppHop
from sselint.platforms.apps.python.reading import bodies_in, calls_in, generator_behind, is_async
from sselint.platforms.gunicorn.settings import settings_of, timeout_of
from sselint.topology.commands import Command, commands_of

_RESPONSES = rb"\b(?:Streaming(?:Http)?|EventSource)Response\("
_BLOCKS = rb"\btime\.sleep\(|(?<![\w.])sleep\(|\.iter_(?:lines|content)\("
_LOOPS = frozenset({"for_statement", "while_statement"})
_SUSPENDS = re.compile(r"\b(?:await|async)\b")


def _generators(app: App) -> Iterator[Node]:
    """FastAPI also streams what a handler itself yields."""
    for code in app.code.trail if app.code else ():
        yield from filter(None, (generator_behind(app, body) for _, body in bodies_in(code, _RESPONSES)))
        yield from [code] if code.kind in FUNCTIONS else []


def _blocked_for(app: App, call: Node, generator: Node) -> float:
    """Without end where it is in a loop that yields and never awaits."""
    statement = call.parent
    if call.enclosing(FUNCTIONS) is not generator or not call.call or not statement or statement.kind == "await":
        return 0
    if call.call.callee.text == "sleep" and not re.search(rb"from time import .*\bsleep\b", call.file.data):
        return 0
    loops = [outer for outer in call.ancestors() if outer.kind in _LOOPS and generator.holds(outer)]
    # A loop of a few turns is over as soon.
    turns = re.match(r"for \w+ in range\((?:(\d{1,9}), *)?(\d{1,9})\)", loops[-1].text) if loops else None
    seconds = app.constants.number(call.call.args[0]) if call.call.name == "sleep" and call.call.args else None
    if loops and "yield" in loops[-1].text and not _SUSPENDS.search(loops[-1].text):
        if turns and not loops[1:]:
            return (seconds or 0) * (int(turns[2]) - int(turns[1] or 0))
        # A short pause between words is only for show, and their number is not known.
        is_open = loops[-1].kind == "while_statement" or call.call.name != "sleep" or turns
        return inf if is_open else seconds or 0
    return seconds or 0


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
