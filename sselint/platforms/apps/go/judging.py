"""The hops that a stream passes inside a Go program."""

import re
from collections.abc import Iterator
from math import inf

from sselint.app.files import GO
from sselint.app.syntax import FUNCTIONS, Node
from sselint.model import Buffering, Compression, Limit, Origin, Setting
from sselint.model.span import Label
from sselint.platforms.apps.app import App
from sselint.platforms.apps.go.flow import At
from sselint.platforms.apps.go.handler import Handler
from sselint.platforms.apps.go.middleware import Does, Effect, Effects
from sselint.platforms.apps.go.names import calls_in, found_in
from sselint.platforms.apps.go.servers import all_servers, may_serve_anything, port_of, write_timeout
from sselint.platforms.apps.go.visit import Visit, takes_request
from sselint.platforms.apps.go.ways import Walker, Ways, handler_around
from sselint.platforms.apps.hop import AppHop

# Their servers are not net/http's.
_OTHER_SERVERS = re.compile(rb"gofiber/|cloudwego/hertz|valyala/fasthttp")
_MAKES_HANDLER = re.compile(r"New(?:SSE|StreamableHTTP)(?:Server|Handler)$|sse\.New$")
_LIFT = "call http.NewResponseController(w).SetWriteDeadline(time.Time{}) at the start of the stream's handler"
_UNSURE = "it cannot be told whether this applies to the stream"


def hops(app: App) -> Iterator[AppHop]:
    code = app.code
    if (code and _OTHER_SERVERS.search(code.start.file.data)) or any(
        one.platform in ("lambda", "vercel") for one in app.passed
    ):
        return
    visit = Visit(app)
    ways, handler = _ways(visit)
    found = [_Way(visit, handler, end if isinstance(end, At) else None, effects) for end, effects in ways.items()]
    # Of several servers that may be the one, the most lenient counts.
    way = max(found, key=lambda one: one.leniency)
    yield from _fronting(visit, way.server)
    yield from way.hops


def _ways(visit: Visit) -> tuple[Ways, Handler]:
    code = visit.app.code
    if code is None:
        return {None: {}}, Handler(visit, None, [])
    walker, start, route = Walker(visit, code.route), code.start, code.route
    made = next((one for one in (start, *start.ancestors()) if one.call), None)
    if made and made.call and _MAKES_HANDLER.search(made.call.callee.text) and not visit.flow.callees(made, ()):
        return walker.from_value(At(made)) or {None: {}}, Handler(visit, start, [])
    is_named = route and route.call and start in route.call.args
    named = [one.node for one in visit.flow.origins(At(start)) if one.node.kind in FUNCTIONS] if is_named else []
    function = next(iter(named), None) if is_named else handler_around(start)
    ways = walker.from_function(function, None) if function else {}
    if route and route.call and route.call.receiver and route.call.args and not any(ways):
        outer = walker.from_route(route, At(route.call.args[-1]))
        ways = {end: ways.get(None, {}) | effects for end, effects in outer.items()}
    own = [one for one in code.trail if one.kind in FUNCTIONS and one.file.language == GO]
    functions = list(dict.fromkeys(filter(None, [function, *(one for one in own if takes_request(one))])))
    return ways or {None: {}}, Handler(visit, start, functions)


def _fronting(visit: Visit, server: At | None) -> Iterator[AppHop]:
    """The hops before a ReverseProxy of the same program that leads to the server's port."""
    roots = visit.sources(b"ReverseProxy") if server else []
    port = port_of(visit, server) if server and roots else None
    for made in (one for root in roots if port for one in calls_in(root, "NewSingleHostReverseProxy")):
        targets = [one for arg in (made.call.args if made.call else ()) for one in visit.flow.origins(At(arg))]
        texts = (visit.values.of(At(node, one.stack)) for one in targets for node in _parts(one.node))
        if any(re.search(rf"(?:localhost|127\.0\.0\.1):{port}\b", str(text)) for text in texts):
            ways = Walker(visit, None).from_value(At(made))
            for end, effects in list(ways.items())[:1]:
                if isinstance(end, At) and end.node is not (server and server.node):
                    yield from _Way(visit, Handler(visit, made, []), end, effects).hops


def _parts(target: Node) -> list[Node]:
    """Of `url.Parse(address)` or `url.URL{Host: address}`."""
    if target.call:
        return target.call.args
    return [one.parent.parent.children[-1] for one in found_in(target, rb"Host:") if one.parent and one.parent.parent]


class _Way:
    def __init__(self, visit: Visit, handler: Handler, server: At | None, effects: Effects) -> None:
        self._visit, self._handler, self.server, self._effects = visit, handler, server, effects
        self._own_limit = handler.own_limit()
        self.hops = [*self._server(), *filter(None, map(self._middleware, reversed(effects))), *self._own()]

    @property
    def leniency(self) -> tuple[int, float]:
        limits = [hop.total.setting.value or inf for hop in self.hops if hop.total]
        return -sum(bool(hop.buffering or hop.compression) for hop in self.hops), min(limits, default=inf)

    def _server(self) -> Iterator[AppHop]:
        visit, handler = self._visit, self._handler
        if not visit.app.files(GO, b"WriteTimeout"):
            return
        servers = (
            [self.server] if self.server else [one for one in all_servers(visit) if may_serve_anything(visit, one)]
        )
        limits = [(one, write_timeout(visit, one)) for one in servers]
        server, limit = next(((one, own) for one, own in limits if own), (None, None))
        if server is None or limit is None:
            return
        is_sure = self.server or (len({own and own.value for _, own in limits}) == 1 and not handler.lifts)
        span = (server.node.field("type", "function") or server.node).span
        is_lifted, hiding = self._lifted()
        if is_lifted:
            yield AppHop(GO, "http.Server", span)
            return
        if not is_sure or is_lifted is None:
            limit = limit._replace(value=None, origin=Origin.UNKNOWN, provenance=_UNSURE)
        change, related = f"{_LIFT}, or raise WriteTimeout to {{seconds}} seconds", ()
        if hiding:
            is_own = hiding.place.kind == "type_identifier"
            own = f"give {hiding.name} the method Unwrap() http.ResponseWriter"
            change = (
                f"{own if is_own else f'upgrade {hiding.name} or keep it off this route'}, or set WriteTimeout to 0"
            )
            related = (Label(hiding.place.span, "its ResponseWriter has no Unwrap, so SetWriteDeadline fails"),)
        sees = "the first write after {limit} fails and the connection is closed, even while events flow"
        yield AppHop(
            GO, "http.Server", span, total=Limit("go-write-timeout", limit, change, consequence=sees, related=related)
        )

    def _lifted(self) -> tuple[bool | None, Effect | None]:
        """Whether the write deadline is moved for the stream, and what keeps that from working."""
        handler, effects = self._handler, list(self._effects)
        # The outermost attempt has the fewest wrappers to get through.
        attempts = [(index, handler.lifts_in(one.place)) for index, one in enumerate(effects) if one.does is Does.RUNS]
        attempts = [(-1, [place for code in handler.functions for place in handler.lifts_in(code)]), *attempts]
        index, places = next(((index, places) for index, places in reversed(attempts) if places), (0, []))
        if not places:
            return False, None
        hiding = [one for one in effects[index + 1 :] if one.does in (Does.HIDES_DEADLINE, Does.HOLDS)]
        if sure := next((one for one in hiding if self._effects[one]), None):
            return False, sure
        self._own_limit = self._own_limit or handler.single_deadline(places)
        return True, None

    def _middleware(self, effect: Effect) -> AppHop | None:
        does, place, name, seconds = effect
        is_sure, handler = self._effects[effect], self._handler
        if does in (Does.RUNS, Does.HIDES_DEADLINE, Does.FLUSHES):
            return None
        span = (place.call.callee if place.call else place).span
        switch = Setting[object](
            name,
            is_sure or None,
            Origin.EXPLICIT if is_sure else Origin.UNKNOWN,
            span,
            "on the stream's way" if is_sure else _UNSURE,
        )
        on = is_sure or None
        if does is Does.ENDS_CONTEXT:
            if not handler.heeds_context():
                return None
            known = seconds if is_sure else None
            limit = Setting(name, known, Origin.UNKNOWN if known is None else Origin.EXPLICIT, span, switch.provenance)
            sees = "the request's context ends after {limit}, and the stream with it, with no error"
            return AppHop(
                GO, name, span, total=Limit("go-context-timeout", limit, _exempting(effect), consequence=sees)
            )
        if does is Does.HOLDS:
            state = f"{name} keeps the whole response until the handler returns"
            return AppHop(
                GO,
                name,
                span,
                buffering=Buffering(
                    "go-timeout-handler", switch, on, state, _exempting(effect) + "; a longer limit does not help"
                ),
            )
        if does is Does.COMPRESSES:
            change = f'add gzip.WithExcludedPaths([]string{{"{self._visit.path or "/the/stream"}"}}), or upgrade gin-contrib/gzip to 1.2.0'
            return AppHop(GO, name, span, compression=Compression("go-gin-gzip", switch, on, True, change))
        if not is_sure or (does is Does.HIDES_FLUSHER and not self._is_innermost(effect)):
            return None
        state = f"{name} wraps the ResponseWriter and has no Flush method"
        change = f"give {name} a Flush() method that calls http.NewResponseController(w.ResponseWriter).Flush()"
        return AppHop(GO, name, span, buffering=Buffering("go-no-flush", switch, True, state, change))

    def _is_innermost(self, wrapper: Effect) -> bool:
        first = next(one for one in self._effects if one.does is not Does.RUNS)
        return first == wrapper and self._handler.needs_flusher()

    def _own(self) -> Iterator[AppHop]:
        is_flushed = any(one.does in (Does.FLUSHES, Does.HOLDS) for one in self._effects)
        write = None if is_flushed else self._handler.unflushed_write()
        if write:
            span = (write.call.callee if write.call else write).span
            setting = Setting[object]("Flush", False, Origin.DEFAULT, span, "nothing flushes this")
            change = "call http.NewResponseController(w).Flush() after each event"
            buffering = Buffering("go-no-flush", setting, True, "the handler never flushes its events", change)
            yield AppHop(GO, "handler", span, buffering=buffering, max_duration=self._own_limit)
        elif self._own_limit and self._own_limit.span:
            yield AppHop(GO, "handler", self._own_limit.span, max_duration=self._own_limit)


def _exempting(effect: Effect) -> str:
    if "labstack/echo" in effect.place.file.data.decode(errors="replace") and effect.name.startswith(
        ("middleware.", "echo")
    ):
        return "use its WithConfig form, with a Skipper that returns true for the stream's path"
    if effect.name.startswith("context."):
        return "have the middleware pass the stream's requests on without a deadline"
    return f"register the stream's route outside {effect.name}, and put the other routes in a group of their own"
