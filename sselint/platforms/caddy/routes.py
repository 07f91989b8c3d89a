"""A `reverse_proxy` as a hop, and what it does to a response."""

import re
from collections.abc import Iterator, Mapping, Sequence

from sselint.model import Behaviour, Buffering, Forward, Hop, Limit, Origin, Request, Response, Setting, Span, Target
from sselint.model.duration import parse_go_duration
from sselint.model.http import ACCEL
from sselint.model.regexes import lazy_regex
from sselint.platforms.caddy.handlers import Nesting, Passed
from sselint.platforms.caddy.syntax import UNKNOWN, Directive
from sselint.topology.catalogue import Tag

READ_RULE, WRITE_RULE, BUFFERING_RULE = "caddy-read-timeout", "caddy-write-timeout", "caddy-buffering"
_ADDRESS = lazy_regex(r"(?:([\w+]+)://)?(\[[^\]]*\]|[^:/]*)(?::([0-9]{1,5}))?")
_MAX_PREFIXES = 32


def split_address(written: str) -> tuple[str, str, int | None]:
    """The scheme, the host and the port."""
    found = _ADDRESS.match(written.lower())
    assert found
    return found[1] or "", found[2], int(found[3]) if found[3] else None


class Route(Hop):
    platform = "caddy"
    is_named_by_path = True

    def __init__(
        self, nesting: Nesting, site: str, writes: Mapping[int | None, Directive | None], tag: Tag | None
    ) -> None:
        """`writes` are the servers' write timeouts, by port. `tag` is None unless an image pins a version."""
        handler = nesting[-1][1]
        self.nesting, self.directive, self.writes, self.tag = nesting, handler.directive, writes, tag
        self._site = site
        base, label, self.prefixes = "", "*", ["/"]
        for _, outer in nesting:
            if outer.matcher.conditions:
                label = base + outer.directive.args[0] if outer.directive.args[0][0] == "/" else outer.directive.args[0]
                self.prefixes = [base + prefix for prefix in outer.matcher.prefixes[:_MAX_PREFIXES]] or self.prefixes
            base += outer.stripped
        super().__init__(f"{handler.name} {label}".replace(UNKNOWN, "$"), handler.directive.tokens[0].span)
        upstreams = [*handler.args, *(address for line in self.directive.all("to") for address in line.args)]
        self.targets = list(map(_target, upstreams)) or [Target()]
        self.read_timeout = (
            self.directive.last("transport", "read_timeout") if handler.name == "reverse_proxy" else None
        )
        self.buffers = self.directive.last("response_buffers") or self.directive.last("buffer_responses")

    @property
    def context(self) -> str:
        return self._site

    def regions(self) -> Sequence[Span]:
        """Its own block, and the first lines of the blocks around it."""
        return [self.directive.region, *(outer.directive.span for _, outer in self.nesting[:-1])]


def _target(written: str) -> Target:
    scheme, host, port = split_address(written)
    host = "" if host == "unix" else re.sub(f"{UNKNOWN}|{{.*", "$", host or "localhost")
    return Target(
        host, port or (None if "$" in host else 443 if scheme == "https" else 80), written.lower().replace(UNKNOWN, "")
    )


class CaddyForward(Forward[Route]):
    def __init__(self, route: Route, request: Request, passed: Passed) -> None:
        super().__init__(route, request, route.targets, route.prefixes, request._replace(path=passed.request.path))
        self.wrappers = passed.wrappers
        self.write_timeout = route.writes.get(request.asked_port, next(iter(route.writes.values()), None))
        if passed.doubt:
            self.doubt = f"the matcher at {passed.doubt.directive.span.place} may or may not take the request"

    def behaviour(self, response: Response) -> Behaviour:
        route = self.hop
        behaviour = Behaviour(response._replace(headers=self._headers(response), unchunked_by=None))
        if route.read_timeout:
            behaviour.idle = Limit(READ_RULE, _time(route.read_timeout), "raise read_timeout to {seconds}s")
        if self.write_timeout:
            behaviour.total = Limit(WRITE_RULE, _time(self.write_timeout), "raise the write timeout to {seconds}s")
        if (buffers := route.buffers) and buffers.args != ["0"]:
            on = None if UNKNOWN in "".join(buffers.args) else True
            setting = Setting(buffers.name, on, Origin.EXPLICIT if on else Origin.UNKNOWN, buffers.span)
            state = f"{buffers.name} holds the response until the buffer is full"
            behaviour.buffering = Buffering(BUFFERING_RULE, setting, on, state, f"delete {buffers.name}")
        return behaviour

    def _headers(self, response: Response) -> Mapping[str, str]:
        """Caddy ignores X-Accel-Buffering, but can add or drop it for an nginx further out."""
        headers = dict(response.headers)
        for name, *value in self._header_changes():
            if name.lower().lstrip("+?>") == ACCEL and len(value) == 1:
                headers[ACCEL] = value[0]
            elif name.lower() == f"-{ACCEL}":
                headers.pop(ACCEL, None)
        return headers

    def _header_changes(self) -> Iterator[Sequence[str]]:
        yield from (line.args for line in self.hop.directive.all("header_down") if line.args)
        for handler in (handler for handler, is_sure in self.wrappers if is_sure and handler.name == "header"):
            yield from filter(
                None, [handler.args, *([line.name, *line.args] for line in handler.directive.block or ())]
            )


def _time(directive: Directive) -> Setting[float]:
    """A time of 0 or less is no limit."""
    name = "the write timeout" if directive.name == "write" else directive.name
    if (seconds := parse_go_duration("".join(directive.args))) is None:
        is_hidden = UNKNOWN in "".join(directive.args)
        return Setting(
            name, None, Origin.UNKNOWN, directive.span, "a variable sets it" if is_hidden else "not a duration"
        )
    value = directive.tokens[-1].span
    is_own = value.source is directive.region.source and directive.region.start < value.start < directive.region.end
    span, provenance = (directive.span, "") if is_own else (value, f"passed to {directive.span.place}")
    return Setting(name, seconds if seconds > 0 else None, Origin.EXPLICIT, span, provenance)
