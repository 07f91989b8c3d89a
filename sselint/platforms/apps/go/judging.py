"""The way that a stream takes through a Go program."""

import re
from collections.abc import Iterator

from sselint.app.handlers import Code
from sselint.app.syntax import FUNCTIONS, Node
from sselint.platforms.apps.app import App
from sselint.platforms.apps.go.flow import At
from sselint.platforms.apps.go.handler import Handler
from sselint.platforms.apps.go.names import calls_in, keyed
from sselint.platforms.apps.go.relays import relayed_by
from sselint.platforms.apps.go.servers import port_of
from sselint.platforms.apps.go.visit import Visit, takes_request
from sselint.platforms.apps.go.walker import Walker, Ways, handler_around
from sselint.platforms.apps.go.way import Way
from sselint.platforms.apps.hop import AppHop
from sselint.platforms.apps.relay import relay_hops

# Their servers are not net/http's.
_OTHER_SERVERS = re.compile(rb"gofiber/|cloudwego/hertz|valyala/fasthttp")
_MAKES_HANDLER = re.compile(r"New(?:SSE|StreamableHTTP)(?:Server|Handler)$|sse\.New$")
_ROUTERS = (b".NewServeMux(", b".NewRouter(", b"gin.New(", b"gin.Default(", b"echo.New(")
_MAKES_ROUTER = re.compile(r"(?:/http\.NewServeMux|/(?:chi|mux)\.NewRouter|/(?:gin|echo)\.(?:New|Default))$")


def hops(app: App) -> Iterator[AppHop]:
    code = app.code
    if code and _OTHER_SERVERS.search(code.start.file.data):
        return
    visit = Visit(app)
    ways, functions = _traced(visit, code) if code else ({}, [])
    is_traced, handler = any(ways), Handler(visit, code and code.start, functions)
    ways = ways if is_traced else _by_only_router(visit, ways, code and code.route)
    ends = ((end if isinstance(end, At) else None, effects) for end, effects in ways.items())
    # Of several servers that may be the one, the most lenient counts.
    way = max((Way(visit, handler, *end, is_traced=is_traced) for end in ends), key=lambda one: one.leniency)
    yield from _fronting(visit, way.server) if way.server else ()
    yield from way.hops
    if relayed := relayed_by(visit, handler):
        yield from relay_hops(app, relayed)


def _traced(visit: Visit, code: Code) -> tuple[Ways, list[Node]]:
    """The ways from the handler outwards, and the handler's own functions."""
    start, trail, route = code
    walker = Walker(visit, route)
    made = next((one for one in (start, *start.ancestors()) if one.call), None)
    if made and made.call and _MAKES_HANDLER.search(made.call.callee.text) and not visit.flow.callees(made, ()):
        ways = walker.from_value(At(made))
        return ways if any(ways) else Walker(visit, None).from_value(At(made)), []
    if route and route.call and start in route.call.args:
        function = next((one.node for one in visit.flow.origins(At(start)) if one.node.kind in FUNCTIONS), None)
    else:
        function = handler_around(start)
    ways = walker.from_function(function, None) if function else {}
    if walker.route and walker.route.call and not any(ways):
        outer = walker.from_route(walker.route, At(walker.route.call.args[-1]))
        ways = {end: ways.get(None, {}) | effects for end, effects in outer.items()}
    own = (one for one in trail if one.kind in FUNCTIONS and takes_request(one))
    return ways, list(dict.fromkeys(filter(None, [function, *own])))


def _by_only_router(visit: Visit, lost: Ways, route: Node | None) -> Ways:
    """Where the handler is not known or cannot be followed, a program's only router is still on its way."""
    calls = (one for root in visit.sources(*_ROUTERS) for one in calls_in(root, "NewServeMux|NewRouter|New|Default"))
    routers = [one for one in calls if _MAKES_ROUTER.search(visit.names.qualified(one))]
    ways = Walker(visit, None).from_router(At(routers[0]), route or routers[0]) if len(routers) == 1 else {}
    inner = lost.get(None, {})
    # A handler that was followed as far as its route has met that router's middleware, if it is under it.
    return {end: inner if route else inner | effects for end, effects in (ways or {None: {}}).items()}


def _fronting(visit: Visit, server: At) -> Iterator[AppHop]:
    """The hops before a ReverseProxy of the same program that leads to the server's port."""
    proxies = [one for root in visit.sources(b"ReverseProxy(") for one in calls_in(root, "NewSingleHostReverseProxy")]
    port = port_of(visit, server) if proxies else None
    for made in proxies if port else ():
        if any(re.search(rf"(?:localhost|127\.0\.0\.1):{port}\b", one) for one in _targets(visit, made)):
            for end, effects in list(Walker(visit, None).from_value(At(made)).items())[:1]:
                if isinstance(end, At) and end.node is not server.node:
                    yield from Way(visit, Handler(visit, made, []), end, effects, is_traced=True).hops


def _targets(visit: Visit, proxy: Node) -> Iterator[str]:
    """From `url.Parse(address)` or `url.URL{Host: address}`."""
    for node, stack, _ in (
        one for arg in (proxy.call.args if proxy.call else ()) for one in visit.flow.origins(At(arg))
    ):
        addresses = node.call.args if node.call else filter(None, [keyed(node, "Host")])
        yield from (str(visit.values.of(At(one, stack))) for one in addresses)
