"""Traces a stream from its handler to its server."""

import re
from collections.abc import Iterator

from sselint.app.handlers import Code
from sselint.app.syntax import FUNCTIONS, Node
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.app import App
from sselint.platforms.apps.go.chain import Chain
from sselint.platforms.apps.go.flow import At
from sselint.platforms.apps.go.handler import Handler
from sselint.platforms.apps.go.names import calls_in, keyed
from sselint.platforms.apps.go.relays import relayed_by
from sselint.platforms.apps.go.servers import is_for_operators, port_of
from sselint.platforms.apps.go.stream import GoStream, takes_request
from sselint.platforms.apps.go.walker import Chains, Walker, handler_around
from sselint.platforms.apps.hop import AppHop
from sselint.platforms.apps.relay import relay_hops

# Their servers are not net/http's.
_OTHER_SERVERS = lazy_regex(rb"gofiber/|cloudwego/hertz|valyala/fasthttp")
_MAKES_HANDLER = lazy_regex(r"New(?:SSE|StreamableHTTP)(?:Server|Handler)$|sse\.New$")
_ROUTERS = (b".NewServeMux(", b".NewRouter(", b"gin.New(", b"gin.Default(", b"echo.New(")
_MAKES_ROUTER = lazy_regex(r"(?:/http\.NewServeMux|/(?:chi|mux)\.NewRouter|/(?:gin|echo)\.(?:New|Default))$")


def hops(app: App) -> Iterator[AppHop]:
    code = app.code
    if code and _OTHER_SERVERS.search(code.start.file.data):
        return
    stream = GoStream(app)
    chains, functions = _traced(stream, code) if code else ({}, [])
    is_traced, handler = any(chains), Handler(stream, code and code.start, functions)
    chains = chains if is_traced else _by_only_router(stream, chains, code and code.route)
    ends = ((end if isinstance(end, At) else None, effects) for end, effects in chains.items())
    # Of several servers that may be the one, the most lenient counts.
    chain = max((Chain(stream, handler, *end, is_traced=is_traced) for end in ends), key=lambda one: one.leniency)
    yield from _fronting(stream, chain.server) if chain.server else ()
    yield from chain.hops
    if relayed := relayed_by(stream, handler):
        yield from relay_hops(app, relayed)


def _traced(stream: GoStream, code: Code) -> tuple[Chains, list[Node]]:
    """The chains from the handler outwards, and the handler's own functions."""
    start, trail, route = code
    walker = Walker(stream, route)
    made = next((one for one in (start, *start.ancestors()) if one.call), None)
    if made and made.call and _MAKES_HANDLER.search(made.call.callee.text) and not stream.flow.callees(made, ()):
        chains = walker.from_value(At(made))
        return chains if any(chains) else Walker(stream, None).from_value(At(made)), []
    if route and route.call and start in route.call.args:
        function = next((one.node for one in stream.flow.origins(At(start)) if one.node.kind in FUNCTIONS), None)
    else:
        function = handler_around(start)
    chains = walker.from_function(function, None) if function else {}
    if walker.route and walker.route.call and not any(chains):
        outer = walker.from_route(walker.route, At(walker.route.call.args[-1]))
        chains = {end: chains.get(None, {}) | effects for end, effects in outer.items()}
    own = (one for one in trail if one.kind in FUNCTIONS and takes_request(one))
    return chains, list(dict.fromkeys(filter(None, [function, *own])))


def _by_only_router(stream: GoStream, lost: Chains, route: Node | None) -> Chains:
    """Where the handler is not known or cannot be followed, a program's only router is still on its way."""
    calls = (one for root in stream.sources(*_ROUTERS) for one in calls_in(root, "NewServeMux|NewRouter|New|Default"))
    routers = [one for one in calls if _MAKES_ROUTER.search(stream.names.qualified(one))]
    routers = [one for one in routers if not is_for_operators(stream, At(one))]
    chains = Walker(stream, None).from_router(At(routers[0]), route or routers[0]) if len(routers) == 1 else {}
    inner = lost.get(None, {})
    # A handler that was followed as far as its route has met that router's middleware, if it is under it.
    return {end: inner if route else inner | effects for end, effects in (chains or {None: {}}).items()}


def _fronting(stream: GoStream, server: At) -> Iterator[AppHop]:
    """The hops before a ReverseProxy of the same program that leads to the server's port."""
    proxies = [one for root in stream.sources(b"ReverseProxy(") for one in calls_in(root, "NewSingleHostReverseProxy")]
    port = port_of(stream, server) if proxies else None
    for made in proxies if port else ():
        if any(re.search(rf"(?:localhost|127\.0\.0\.1):{port}\b", one) for one in _targets(stream, made)):
            for end, effects in list(Walker(stream, None).from_value(At(made)).items())[:1]:
                if isinstance(end, At) and end.node is not server.node:
                    yield from Chain(stream, Handler(stream, made, []), end, effects, is_traced=True).hops


def _targets(stream: GoStream, proxy: Node) -> Iterator[str]:
    """From `url.Parse(address)` or `url.URL{Host: address}`."""
    for node, stack, _ in stream.flow.origins(At(proxy.call.args[0])) if proxy.call and proxy.call.args else ():
        addresses = node.call.args if node.call else filter(None, [keyed(node, "Host")])
        yield from (str(stream.values.of(At(one, stack))) for one in addresses)
