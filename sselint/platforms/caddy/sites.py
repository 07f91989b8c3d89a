"""Each site block as a proxy."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sselint.model import Proxy, Request, Span
from sselint.platforms.caddy.handlers import ORDER, Builder, Handler, Handlers, Nesting, Passed, applied, nestings, run
from sselint.platforms.caddy.imports import Caddyfile
from sselint.platforms.caddy.matchers import is_host
from sselint.platforms.caddy.routes import CaddyForward, Route, split_address
from sselint.platforms.caddy.syntax import UNKNOWN, Directive
from sselint.topology.catalogue import Tag

PROGRAM = "caddy"
_REWRITES_UNDONE = 6


class Address(NamedTuple):
    # Empty for any host. None where a variable hides it.
    host: str | None
    port: int | None

    def rank(self, request: Request) -> int | None:
        """How well it fits: a name beats a wildcard, which beats no name. None where it does not."""
        host, port = request.asked_host, request.asked_port
        if self.host and host and not is_host(self.host, host):
            return None
        # The port that a client asks for is often mapped to another.
        return (0 if not self.host else 1 if "*" in self.host else 2) + 3 * (not port or self.port in (None, port))


def sites_of(caddyfile: Caddyfile, version: Tag | None) -> list["Site"]:
    """Raises InputError."""
    options = next((one for one in caddyfile.directives[:1] if not one.tokens), None)
    named_routes = {one.name[2:-1]: one for one in caddyfile.directives if one.name.startswith("&(")}
    blocks = [one for one in caddyfile.directives if one.tokens and not one.name.startswith("&(")]
    # A file of one site needs no braces.
    if blocks and blocks[0].block is None and any(one.name.removesuffix("_path") in ORDER for one in blocks):
        blocks = [blocks[0]._replace(block=blocks[1:])]
    builder, blocks = Builder(options, named_routes), [one for one in blocks if one.block is not None]
    return [Site(caddyfile, block, builder.handlers(block, {}), options, version) for block in blocks]


class Site(Proxy):
    program = PROGRAM

    def __init__(
        self, file: Caddyfile, block: Directive, handlers: Handlers, options: Directive | None, tag: Tag | None
    ) -> None:
        written = [word for token in block.tokens for word in token.text.split(",") if word]
        self.addresses = list(map(_address, written))
        self.names = [address.host for address in self.addresses if address.host]
        self.config, self.is_complete = Span(file.source), not file.missing
        self._file, self.place = file, (file.source, block.region.in_file)
        self._nestings = {nesting[-1][1]: nesting for nesting in nestings(handlers)}
        context = " ".join(written).replace(UNKNOWN, "$")
        servers = options.all("servers") if options else []
        writes = {one.port: _write_timeout(servers, one.port) for one in self.addresses}
        self.routes = {handler: Route(nesting, context, writes, tag) for handler, nesting in self._nestings.items()}
        self._reached = cache(lambda request: list(run(handlers, Passed(request))))

    @property
    def group(self) -> object:
        return self._file

    def listens_on(self, port: int | None) -> bool:
        # With automatic HTTPS, a site also answers on port 80.
        return port is None or any(one.port in (None, port) or (one.port, port) == (443, 80) for one in self.addresses)

    def route(self, request: Request) -> list[CaddyForward]:
        reached = self._reached(request)
        return [CaddyForward(self.routes[handler], request, passed) for handler, passed in reached if request.path]

    def samples(self) -> Iterator[CaddyForward]:
        hosts = {address.host for address in self.addresses}
        host = next((host for host in hosts if host and "*" not in host and len(hosts) == 1), None)
        for handler, route in self.routes.items():
            request = Request(route.prefixes[0], host=host)
            yield CaddyForward(route, request, _along(self._nestings[handler], Passed(request)))

    def candidates(self, sample: CaddyForward, path: str) -> list[str]:
        """The path itself, and the path with each beginning that a handler on the way may have exchanged."""
        handlers = [one for modifiers, handler in sample.hop.nesting for one in (*modifiers, handler)]
        paths = [path]
        for outer, inner in [swap for handler in handlers for swap in _swaps(handler)][::-1][:_REWRITES_UNDONE]:
            paths += [outer + one[len(inner) :] for one in paths if one.startswith(inner)]
        return paths


def _along(nesting: Nesting, passed: Passed) -> Passed:
    for modifiers, handler in nesting:
        for modifier in modifiers:
            if (takes := modifier.matcher.takes(passed.request)) is not False:
                passed = applied(modifier, passed, is_sure=bool(takes))
        passed = applied(handler, passed, is_sure=True)
    return passed


def _swaps(handler: Handler) -> list[tuple[str, str]]:
    """Beginnings of a path, each with what the handler makes of it."""
    if handler.stripped:
        return [(handler.stripped, "")]
    if handler.name == "uri" and handler.args[:1] == ["replace"] and handler.args[2:]:
        return [(handler.args[1], handler.args[2])]
    if handler.name != "rewrite" or not handler.args:
        return []
    start, placeholder, _ = handler.args[0].partition("?")[0].partition("{")
    return [("", start)] if placeholder else [(prefix, start) for prefix in handler.matcher.prefixes]


def _address(written: str) -> Address:
    scheme, host, port = split_address(written)
    if UNKNOWN in written or "{" in written:
        return Address(None if re.search(f"[{UNKNOWN}{{]", host) else host, port)
    return Address(host, port or (80 if scheme == "http" else 443))


def _write_timeout(servers: Sequence[Directive], port: int | None) -> Directive | None:
    """A `servers` block for the port replaces the one for all."""
    fitting = [one for one in servers if one.args and split_address(one.args[0])[2] == port]
    fitting = fitting or [one for one in servers if not one.args]
    return fitting[0].last("timeouts", "write") if fitting else None
