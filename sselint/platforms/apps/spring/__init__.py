"""Spring MVC's limit on an asynchronous response. A Flux or a Flow has none, under MVC and under WebFlux."""

from collections.abc import Callable, Iterator
from functools import cache

from sselint.app.files import SourceFile
from sselint.app.syntax import CLASSES, FUNCTIONS, Node, syntax_of
from sselint.model import Limit, Origin, Setting
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.app import App
from sselint.platforms.apps.hop import AppHop
from sselint.platforms.apps.spring.timeouts import default_timeout, seconds_of, sources

_EMITTER = lazy_regex(rb"\b(?:\w*SseEmitter\w*|ResponseBodyEmitter)\(")
_TYPE = lazy_regex(r"\b[A-Z]\w*")
_CALLED = lazy_regex(r"\.(\w+)\(")
_MAX_EMITTERS = 200
_OWN = ("SseEmitter", "ResponseBodyEmitter")


def _made_in(file: SourceFile, start: int, end: int) -> Iterator[Node]:
    """Each construction of an emitter, or of a subclass."""
    for found in _EMITTER.finditer(file.data, start, end):
        node = syntax_of(file).at(found.end() - 1)
        made = next((one for one in (node, node.parent) if one and one.call), None)
        if made and made.call and found[0][:1].isupper() and "Emitter" in made.call.callee.text:
            yield made


def _emitters(app: App) -> list[Node]:
    return [node for file in sources(app, b"Emitter") for node in _made_in(file, 0, len(file.data))]


def _by_method(app: App) -> dict[tuple[str, str], list[Node]]:
    """By their method's name, with that of its class and of each interface."""
    named: dict[tuple[str, str], list[Node]] = {}
    for node in app.shared(_emitters):
        methods = (outer.field_text("name") for outer in node.ancestors() if outer.kind in FUNCTIONS)
        method, holder = next(filter(None, methods), ""), node.enclosing(CLASSES)
        for owner in _TYPE.findall(" ".join(map(holder.field_text, ("name", "interfaces", "bases"))) if holder else ""):
            named.setdefault((owner, method), []).append(node)
    return named


def _types_in(app: App) -> Callable[[SourceFile], list[str]]:
    return cache(lambda file: list(dict.fromkeys(_TYPE.findall(file.data.decode("utf-8", "replace")))))


def _of_stream(app: App) -> list[Node]:
    """Those that the handler makes, or the methods that it calls. Types are not known, so names decide."""
    named = app.shared(_by_method)
    found: list[Node] = []
    for code in app.reach:
        found += _made_in(code.file, code.start, code.end)
        owners, methods = app.shared(_types_in)(code.file), _CALLED.findall(code.text)
        found += (
            node for method in dict.fromkeys(methods) for owner in owners for node in named.get((owner, method), ())
        )
    returns_one = any("Emitter" in code.field_text("type") for code in app.reach)
    return found or (app.shared(_emitters)[:_MAX_EMITTERS] if returns_one else [])


def _own_timeout(app: App, emitter: Node) -> Node | None:
    """None where it leaves that to MVC."""
    assert emitter.call
    given = emitter.call.first()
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
        place = own[times.index(longest)].span if longest else None
        limit = Setting("the emitter's timeout", longest, Origin.EXPLICIT, place) if longest else None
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
