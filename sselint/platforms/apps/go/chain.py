"""The chain of middleware from a server to a handler, as hops with their rules and advice."""

from collections.abc import Callable, Iterator
from math import inf

from sselint.app.files import GO
from sselint.app.syntax import Node
from sselint.model import Buffering, Compression, Label, Limit, Origin, Response, Setting, Span
from sselint.platforms.apps.go.flow import At
from sselint.platforms.apps.go.handler import Handler
from sselint.platforms.apps.go.middleware import Effect, Effects, Kind
from sselint.platforms.apps.go.servers import all_servers, default_limit, limit_of, may_serve_anything
from sselint.platforms.apps.go.stream import GoStream
from sselint.platforms.apps.hop import AppHop

_LIFT = "call http.NewResponseController(w).SetWriteDeadline(time.Time{}) at the start of the stream's handler"
_UNSURE = "it cannot be told whether this applies to the stream"
_CLOSED = "the first write after {limit} fails and the connection is closed, even while events flow"
_REFUSED = "after {limit} the client gets an error status, and none of the events"
_ENDED = "the request's context ends after {limit}, and the stream with it, with no error"


class Chain:
    def __init__(
        self, stream: GoStream, handler: Handler, server: At | None, effects: Effects, *, is_traced: bool
    ) -> None:
        """`is_traced` is whether the handler itself was followed all the way to `server`."""
        self._stream, self._handler, self.server, self._is_traced = stream, handler, server, is_traced
        deadlines = [one for one in effects if one.kind is Kind.ENDS_CONTEXT]
        own = [one for one in deadlines if any(code.holds(one.place) for code in handler.functions)]
        self._effects = {effect: is_sure for effect, is_sure in effects.items() if effect not in own}
        self._own_limit = handler.own_limit()
        self.hops = [*self._server(), *filter(None, map(self._middleware, reversed(self._effects))), *self._own()]

    @property
    def leniency(self) -> tuple[int, float]:
        limits = [hop.total.setting.value or inf for hop in self.hops if hop.total]
        return -sum(bool(hop.buffering or hop.compression) for hop in self.hops), min(limits, default=inf)

    def _server(self) -> Iterator[AppHop]:
        stream = self._stream
        if not stream.app.files(GO, b"WriteTimeout", b"labstack/echo/v5"):
            return
        others = () if self.server else all_servers(stream)
        servers = [self.server] if self.server else [one for one in others if may_serve_anything(stream, one)]
        limits = {one: limit_of(stream, one, "WriteTimeout") or default_limit(stream, one) for one in servers}
        server, limit = next(((one, own) for one, own in limits.items() if own), (None, None))
        if server is None or limit is None:
            return
        is_agreed = len({own and own.value for own in limits.values()}) == 1
        if not (self._is_traced or (is_agreed and not self._handler.lifts)):
            limit = limit._replace(value=None, origin=Origin.UNKNOWN, provenance=_UNSURE)
        span = (server.node.field("type", "function") or server.node).span
        spares = _outlasts(min((own.value or 0) for own in limits.values() if own)) if limit.unknown else None
        yield AppHop(GO, "http.Server", span, total=self._unless_lifted(limit), spares=spares)

    def _unless_lifted(self, limit: Setting[float]) -> Limit | None:
        handler, effects = self._handler, list(self._effects)
        attempts = [(-1, [place for code in handler.functions for place in handler.lifts_in(code)])]
        attempts += ((at, handler.lifts_in(one.place)) for at, one in enumerate(effects) if one.kind is Kind.RUNS)
        # The outermost attempt has the fewest wrappers to get through.
        index, places = next(((index, places) for index, places in reversed(attempts) if places), (0, []))
        total = Limit("go-write-timeout", limit, f"{_LIFT}, or raise it to {{seconds}} seconds", consequence=_CLOSED)
        if not places:
            return total
        for hiding in (one for one in effects[index + 1 :] if one.kind is Kind.HIDES_DEADLINE and self._effects[one]):
            change = f"give {hiding.name} the method Unwrap() http.ResponseWriter"
            change = f"upgrade {hiding.name} or keep it off this route" if hiding.place.call else change
            label = Label(_head(hiding.place), "its ResponseWriter has no Unwrap, so SetWriteDeadline fails")
            return total._replace(change=f"{change}, or set WriteTimeout to 0", related=(label,))
        self._own_limit = self._own_limit or handler.single_deadline(places)
        return None

    def _middleware(self, effect: Effect) -> AppHop | None:
        kind, place, name, seconds = effect
        on = self._effects[effect] or None
        if kind is Kind.ENDS_CONTEXT and self._handler.heeds_context():
            setting = _setting(effect, seconds if on else None)
            limit = Limit("go-context-timeout", setting, self._exempting(effect), consequence=_ENDED)
            return AppHop(GO, name, _head(place), total=limit, spares=None if on else _outlasts(seconds or 0))
        if kind is Kind.COMPRESSES:
            path = self._stream.path or "/the/stream"
            change = f'add gzip.WithExcludedPaths([]string{{"{path}"}}), or upgrade gin-contrib/gzip to 1.2.0'
            compression = Compression("go-gin-gzip", _setting(effect, on), on, True, change)
            return AppHop(GO, name, _head(place), compression=compression)
        total = None
        if kind is Kind.HOLDS:
            rule, state = "go-timeout-handler", f"{name} keeps the whole response until the handler returns"
            change = f"{self._exempting(effect)}; a longer limit does not help"
            if on and seconds:
                total = Limit(rule, _setting(effect, seconds), change, consequence=_REFUSED, subject="limit")
        elif on and (kind is Kind.HIDES_FLUSH or (kind is Kind.HIDES_FLUSHER and self._needs_flusher_of(effect))):
            rule, state = "go-no-flush", f"{name} wraps the ResponseWriter and has no Flush method"
            change = f"give {name} a Flush() method that calls http.NewResponseController(w.ResponseWriter).Flush()"
        else:
            return None
        buffering = Buffering(rule, _setting(effect, on), on, state, change)
        return AppHop(GO, name, _head(place), buffering=buffering, total=total)

    def _needs_flusher_of(self, wrapper: Effect) -> bool:
        innermost = next(one for one in self._effects if one.kind is not Kind.RUNS)
        return innermost == wrapper and self._handler.needs_flusher()

    def _exempting(self, effect: Effect) -> str:
        package = self._stream.names.qualified(effect.place)
        if "labstack/echo" in package:
            return "give its config a Skipper that returns true for the stream's path"
        if package.startswith("context."):
            return "have the middleware pass the stream's requests on without a deadline"
        return f"register the stream's route outside {effect.name}, and put the other routes in a group of their own"

    def _own(self) -> Iterator[AppHop]:
        is_flushed = any(one.kind is Kind.FLUSHES for one in self._effects)
        if not is_flushed and (write := self._handler.unflushed_write()):
            setting = Setting("Flush", False, Origin.DEFAULT, _head(write), "nothing flushes this")
            change = "call http.NewResponseController(w).Flush() after each event"
            buffering = Buffering("go-no-flush", setting, True, "the handler never flushes its events", change)
            yield AppHop(GO, "handler", _head(write), buffering=buffering, max_duration=self._own_limit)
        elif self._own_limit and self._own_limit.span:
            yield AppHop(GO, "handler", self._own_limit.span, max_duration=self._own_limit)


def _outlasts(seconds: float) -> Callable[[Response], bool]:
    """Whether a limit applies does not matter where it is long enough."""
    return lambda response: seconds > response.duration


def _head(place: Node) -> Span:
    """A call without its arguments."""
    return (place.call.callee if place.call else place).span


def _setting(effect: Effect, value: float | None) -> Setting[float]:
    origin, provenance = (Origin.UNKNOWN, _UNSURE) if value is None else (Origin.EXPLICIT, "on the stream's way")
    return Setting(effect.name, value, origin, _head(effect.place), provenance)
