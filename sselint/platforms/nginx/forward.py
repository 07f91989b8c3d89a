"""One request at one route: how it arrives, and how it is passed on."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from sselint.model import Behaviour, Edit, Forward, Request, Response, Setting, Span, Step, Target
from sselint.platforms.nginx.behaviour import behaviour_of
from sselint.platforms.nginx.likeness import Place, likeness_of, places_of, span_at
from sselint.platforms.nginx.listens import Listen, split_address
from sselint.platforms.nginx.reading.syntax import HOLE
from sselint.platforms.nginx.route import Address, Route, TcpRoute, split_target

if TYPE_CHECKING:
    from sselint.platforms.nginx.requests import Outcome, RequestState


class NginxForward(Forward[Route]):
    """Each part is worked out on first use: most routes of a large config are never followed."""

    def __init__(
        self,
        route: Route,
        request: Request,
        resolve: Callable[[Route, str], Sequence[Target]],
        outcome: Outcome | None = None,
    ) -> None:
        """Without an `outcome`, the request is known to reach the route."""
        self.hop = route
        self.request = request
        self._resolve = resolve
        self._outcome = outcome
        self._targets: Sequence[Target] | None = None
        # nginx answers 301 to the stream's path with a slash added.
        self.slash_redirect = outcome is not None and outcome.slash_redirect

    @cached_property
    def _state(self) -> RequestState:
        if self._outcome:
            return self._outcome.request
        from sselint.platforms.nginx.requests import RequestState

        state = RequestState(self.request, self.hop.server)
        state.run(self.hop.server.block)
        state.uri = self.request.path or HOLE
        state.run(self.hop.block)
        return state

    @property
    def _address(self) -> str:
        written = self.hop.pass_directive.value
        return self._state.expand(written) if "$" in written else written

    @property
    def prefixes(self) -> Sequence[str]:  # type: ignore[override]
        return self.hop.prefixes

    @property
    def targets(self) -> Sequence[Target]:  # type: ignore[override]
        if self._targets is None:
            self._targets = self._resolve(self.hop, self._address)
        return self._targets

    @property
    def listens(self) -> Sequence[Listen]:
        """Those that the request can come in by."""
        listens, port = self.hop.server.listens, self.request.asked_port
        return [listen for listen in listens if listen.port == port] or listens

    @property
    def origins(self) -> Sequence[str]:
        server = self.hop.server
        host = next((name for name in server.names if re.fullmatch(r"[A-Za-z0-9][\w.-]*", name)), "localhost")
        listen = server.tls_listen(self.listens) or self.listens[0]
        scheme, usual_port = ("https", 443) if "ssl" in listen.flags else ("http", 80)
        return [f"{scheme}://{host}" + ("" if listen.port in (None, usual_port) else f":{listen.port}")]

    @cached_property
    def sent(self) -> Request:  # type: ignore[override]
        route, request = self.hop, self.request
        if isinstance(route, TcpRoute):
            return request._replace(port=None)
        address, state = split_target(self._address), self._state
        uri = _upstream_uri(route, address, state) if request.path else HOLE
        named, encodings = (route.header_directive("proxy_set_header", name) for name in ("host", "accept-encoding"))
        host = state.expand("".join(named.args[1:2])) if named else address.authority
        return request._replace(
            path=None if HOLE in uri else uri,
            query=state.expand("$args"),
            scheme="https" if address.scheme in ("https", "grpcs") else "http",
            host=split_address(host)[0] or None,
            port=None,
            headers=_accepting(request, "".join(encodings.args[1:2])) if encodings else request.headers,
            http_version=(route.http_version and route.http_version.value) or "1.1",
        )

    def behaviour(self, response: Response) -> Behaviour:
        route = self.hop
        inside = self._state.inside if "if" in route.block.own else None
        return behaviour_of(route, self.request, response, route.server.tls_listen(self.listens), inside)

    @property
    def likeness(self) -> Hashable | None:
        route, request = self.hop, self.request
        # MCP clients leave out the slash, and a check looks at what becomes of them.
        if self.slash_redirect or "if" in route.block.own or route.selector.path.endswith("/mcp/"):
            return None
        tree = route.server.tree
        kind = not tree.is_rendered and likeness_of(route.block, tree.kinds)
        _, method, scheme, _, port, _, headers, version, _ = request
        return (tree, kind, route.family, method, scheme, port, version, *headers.items()) if kind else None

    def places_like(self, other: NginxForward) -> Callable[[Span], Span]:
        route, header, places = self.hop, other.hop.span, other._places
        return lambda at: route.span if at == header else span_at(route.block, places[at]) if at in places else at

    @cached_property
    def _places(self) -> dict[Span, Place]:
        return places_of(self.hop.block)

    @property
    def keep_alive(self) -> Setting[float] | None:
        """None where only a base config that its vendor does not publish gives it, since that is a guess."""
        source = next((one.document.source for one in self.hop.block.inherited("keepalive_timeout")), None)
        return None if source and source.is_guessed else self.hop.keep_alive

    def keep_alive_edits(self, seconds: int) -> tuple[Edit, ...]:
        from sselint.platforms.nginx.keep_alive import keep_alive_edits

        return keep_alive_edits(self.hop, seconds)


NginxStep = Step[NginxForward]


def _upstream_uri(route: Route, target: Address, request: RequestState) -> str:
    if target.uri is None or route.family != "proxy":
        return request.uri
    if "$" in route.pass_directive.raw:
        return target.uri.partition("?")[0]
    if request.rewritten_in_place:
        return request.uri
    return target.uri.partition("?")[0] + request.uri[len(route.selector.path) :]


def _accepting(request: Request, encodings: str) -> dict[str, str]:
    """A header that is made of variables is left out, as one that is not known."""
    others = {name: value for name, value in request.headers.items() if name != "accept-encoding"}
    return others if "$" in encodings else {**others, "accept-encoding": encodings}
