"""Spring MVC's limit on an asynchronous response. A Flux or a Flow has none, under MVC and under WebFlux."""

import re
from collections.abc import Iterator

from sselint.app.syntax import CLASSES, FUNCTIONS, Node, syntax_of
from sselint.model import Limit, Origin, Setting
from sselint.platforms.apps.app import App
from sselint.platforms.apps.hop import AppHop
from sselint.platforms.apps.spring.timeouts import default_timeout, seconds_of, sources

_EMITTER = re.compile(rb"\b(?:\w*SseEmitter\w*|ResponseBodyEmitter)\(")
_OWN = ("SseEmitter", "ResponseBodyEmitter")


def _emitters(app: App) -> list[Node]:
    """Each construction of one, or of a subclass."""
    found = ((file, one) for file in sources(app, b"Emitter") for one in _EMITTER.finditer(file.data))
    nodes = (syntax_of(file).at(one.end() - 1) for file, one in found if one[0][:1].isupper())
    made = (next((it for it in (node, node.parent) if it and it.call), None) for node in nodes)
    return [node for node in made if node and node.call and "Emitter" in node.call.callee.text]


def _by_function(app: App) -> dict[str, list[Node]]:
    named: dict[str, list[Node]] = {}
    for node in app.shared(_emitters):
        holders = (outer.field_text("name") for outer in node.ancestors() if outer.kind in FUNCTIONS)
        named.setdefault(next(filter(None, holders), ""), []).append(node)
    return named


def _of_stream(app: App) -> list[Node]:
    """Those that the handler makes, or the methods that it calls. Types are not known, so names decide."""
    everyone, named = app.shared(_emitters), app.shared(_by_function)
    own = [node for name in {one.field_text("name") for one in app.reach} for node in named.get(name, ())]
    own = [node for node in own if any(code.holds(node) for code in app.reach)]
    words = {word for code in app.reach for word in re.findall(r"\.(\w+)\(", code.text)}
    called = [node for word in sorted(words & named.keys()) for node in named[word]]
    returns_one = any("Emitter" in code.field_text("type") for code in app.reach)
    return own + [node for node in called if _is_known_to(node, app.reach)] or (everyone if returns_one else [])


def _is_known_to(emitter: Node, users: list[Node]) -> bool:
    """Whether a user's file names its class, or an interface of that class."""
    holder = emitter.enclosing(CLASSES)
    names = (
        re.findall(r"\b[A-Z]\w+", " ".join(map(holder.field_text, ("name", "interfaces", "bases")))) if holder else []
    )
    return not names or any(name.encode() in user.file.data for name in names for user in users)


def _own_timeout(app: App, emitter: Node) -> Node | None:
    """None where it leaves that to MVC."""
    assert emitter.call
    given = next(iter(emitter.call.args), None)
    name = emitter.call.callee.text.rpartition(".")[2]
    if name in _OWN:
        return given if given and given.text != "null" else None
    # A subclass decides for itself.
    return given or emitter


def hops(app: App) -> Iterator[AppHop]:
    emitters = _of_stream(app)
    own = [timeout for one in emitters if (timeout := _own_timeout(app, one))]
    if own:
        times = [seconds_of(app, timeout) for timeout in own]
        longest = max(filter(None, times)) if all(times) else None
        limit = (
            Setting("the emitter's timeout", longest, Origin.EXPLICIT, own[times.index(longest)].span)
            if longest
            else None
        )
        yield AppHop("spring", "SseEmitter", emitters[0].span, max_duration=limit)
        return
    bodies = [code.field("type") for code in app.reach if "StreamingResponseBody" in code.field_text("type")]
    for place in (one.span for one in (emitters or bodies)[:1] if one):
        setting = app.shared(default_timeout)
        change = "set spring.mvc.async.request-timeout=-1"
        if setting and setting.span and setting.span.file.endswith((".java", ".kt", ".xml")):
            change = "set MVC's default timeout to -1"
        change = f"make the emitter with SseEmitter(0L), which has no limit, or {change}" if emitters else change
        total = setting and Limit("spring-async-timeout", setting._replace(span=setting.span or place), change)
        yield AppHop("spring", "SseEmitter" if emitters else "StreamingResponseBody", place, total=total)
