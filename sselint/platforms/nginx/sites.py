"""Each server as a proxy: which route takes a request, and where that leads."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from sselint.model import Proxy, Request, Span, Target
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.platforms.nginx.blocks import Block
from sselint.platforms.nginx.forward import NginxForward
from sselint.platforms.nginx.listens import ANY_ADDRESS, split_address
from sselint.platforms.nginx.locations import REGEX_MODIFIERS, alternatives_of
from sselint.platforms.nginx.reading.mounts import PROGRAM
from sselint.platforms.nginx.reading.syntax import HOLE
from sselint.platforms.nginx.reading.templates import placeholders
from sselint.platforms.nginx.route import Route, TcpRoute, split_target
from sselint.platforms.nginx.servers import Server, ServerIndex
from sselint.platforms.nginx.tree import Tree
from sselint.sources.patterns import literal_prefixes
from sselint.topology.graph import LOOPBACK

_HOST_NAME = lazy_regex(r"\.?((?:[A-Za-z0-9-]+\.)+[A-Za-z0-9]+)")
_SITES_DIRECTORY = lazy_regex(r"sites-.*|.*\.d|vhosts?")
_NONE: frozenset[Proxy] = frozenset()


class Config:
    """The servers of one tree."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.sites = [Site(self, block, routes, Route) for block, routes in tree.servers.items()]
        self.tcp_sites = [Site(self, block, [block], TcpRoute) for block in tree.tcp_servers]
        self.index = ServerIndex([site.server for site in self.sites])
        self.site_of = {site.server: site for site in self.sites}
        self._targets: dict[str, Sequence[Target]] = {}
        self._listeners: dict[object, frozenset[Proxy]] = {}

    @property
    def routes(self) -> list[Route]:
        return [route for site in self.sites + self.tcp_sites for route in site.routes.values()]

    def targets(self, route: Route, address: str) -> Sequence[Target]:
        """`address` is the pass directive's, with its variables filled in."""
        written = route.pass_directive
        has_variables = HOLE in address or "$" in written.raw
        # The name of a variable says what stands there, more often than its value does.
        named = placeholders(written) if written.document.source.is_rendered else []
        key = address + written.written + "".join(named) if has_variables or named else address
        if key not in self._targets:
            scheme, authority, _ = split_target(address)
            group = self.tree.upstreams.get(authority.lower())
            words = [entry.written for entry in group.all("server")] if group else [authority.replace(HOLE, "")]
            words += [split_target(span.text).authority for span in written.arg_spans] if has_variables else [authority]
            servers = [one for one in group.all("server") if one.document.source.is_rendered] if group else []
            words += [split_target(one).authority for one in named] + [" ".join(placeholders(one)) for one in servers]
            # A variable at the end may be the URI.
            places = route.upstream_addresses(authority.rstrip(HOLE) or HOLE) or [HOLE]
            addresses = (split_address(place, 443 if scheme in ("https", "grpcs") else 80) for place in places)
            self._targets[key] = [
                Target(host.replace(HOLE, "$"), port, " ".join(words).lower(), proxies=self._listening(host, port))
                for host, port in addresses
            ]
        return self._targets[key]

    def _listening(self, address: str, port: int | None) -> frozenset[Proxy]:
        """The servers of this config that an upstream's address leads back to."""
        if not (address and (port or address.startswith("unix:")) and port in self.index.by_port):
            return _NONE
        reachable = (address, *ANY_ADDRESS, "127.0.0.1", "localhost") if LOOPBACK.fullmatch(address) else (address,)
        if (key := (reachable, port)) not in self._listeners:
            sites = (site for one in reachable for site in self._by_socket.get((one, port), ()))
            self._listeners[key] = frozenset(sites)
        return self._listeners[key]

    @cached_property
    def _by_socket(self) -> dict[tuple[str, int | None], list[Proxy]]:
        return grouped((listen[:2], site) for site in self.sites for listen in site.server.listens)


class Site(Proxy):
    program = PROGRAM

    def __init__(self, config: Config, block: Block, routes: Iterable[Block], kind: type[Route]) -> None:
        self.server = server = Server(block, config.tree)
        self.routes = {block: kind(block, server, block.pass_directive) for block in routes if block.pass_directive}
        self.of = config
        self.graphs = config.tree.graphs
        self.is_tcp = kind is TcpRoute

    @property
    def config(self) -> Span:  # type: ignore[override]
        entry = self.server.tree.entry
        return Span(entry.source, entry.start, entry.start)

    @property
    def home(self) -> str | None:
        directive = self.server.block.directive
        return (directive.document if directive else self.server.tree.entry).source.path

    @property
    def names(self) -> list[str]:  # type: ignore[override]
        return self.server.names

    def runs_itself(self, file: str) -> str:
        return "Passenger may run the source instead" if file.endswith(".rb") and self._has_passenger else ""

    @cached_property
    def _has_passenger(self) -> bool:
        directive = self.server.block.directive
        return bool(directive and re.search(r"(?m)^[^#\n]*\bpassenger_enabled\s+on\b", directive.document.source.text))

    @cached_property
    def group(self) -> object:
        """Sites that lie side by side are one nginx, even where no main config says so."""
        directory = os.path.dirname(self.config.source.path or "")
        return (
            directory
            if _SITES_DIRECTORY.fullmatch(os.path.basename(directory))
            else self.of.tree.variant_of or self.of.tree
        )

    @property
    def is_public(self) -> bool:  # type: ignore[override]
        return not all(
            one.address.startswith("unix:") or LOOPBACK.fullmatch(one.address) for one in self.server.listens
        )

    @property
    def is_complete(self) -> bool:  # type: ignore[override]
        return not self.server.tree.missing and not self.server.tree.entry.templated

    def listens_on(self, port: int | None) -> bool:
        return port is None or any(listen.port in (port, None) for listen in self.server.listens)

    def route(self, request: Request) -> Sequence[NginxForward]:
        if self.is_tcp or not (self.routes and request.path):
            return [NginxForward(route, request, self.of.targets) for route in self.routes.values() if self.is_tcp]
        from sselint.platforms.nginx.requests import follow

        outcome = follow(self.server, request)
        taker = self.routes.get(outcome.block)
        if taker is None or (outcome.status and not outcome.slash_redirect):
            return [NginxForward(route, request, self.of.targets) for route in self._templated(request.path)]
        others = (NginxForward(route, request, self.of.targets) for route in self._alternatives(taker, request.path))
        return [NginxForward(taker, request, self.of.targets, outcome), *others]

    def _alternatives(self, taker: Route, path: str) -> Iterator[Route]:
        """Routes that take a path instead if a template goes another way: in another branch, or with no base path."""
        if not taker.block.directive or not taker.block.directive.document.templated:
            return
        yield from filter(None, map(self.routes.get, alternatives_of(taker.block)))
        for route in self.routes.values() if taker.selector.modifier in ("", "^~") else ():
            if route.block.directive and HOLE in route.block.directive.raw:
                modifier, written = route.selector
                bare = "/" + written.lstrip(HOLE).removeprefix("/")
                fits = path == bare if modifier == "=" else modifier not in REGEX_MODIFIERS and path.startswith(bare)
                if fits and len(bare) > len(taker.selector.path):
                    yield route

    def _templated(self, path: str) -> Iterator[Route]:
        """Routes whose path a template fills in, and which may therefore take a path that no other does."""
        for route in self._with_holes:
            modifier, written = route.selector
            if modifier in REGEX_MODIFIERS or path.startswith(written.partition(HOLE)[0]):
                yield route

    @cached_property
    def _with_holes(self) -> list[Route]:
        return [route for route in self.routes.values() if HOLE in route.selector.path]

    def samples(self) -> Iterable[NginxForward]:
        named = _HOST_NAME.fullmatch(" ".join(self.server.names).removesuffix(" _"))
        if (
            named
            and self.server.tree.is_rendered
            and any(one.span.is_private for one in self.server.block.all("server_name"))
        ):
            # It would be shown in the stream's address.
            named = None
        host, targets = named[1].lower() if named else None, self.of.targets
        return [
            NginxForward(route, Request(route.sample_path, None, None, host), targets) for route in self.routes.values()
        ]

    def candidates(self, sample: NginxForward, path: str) -> Iterator[str]:
        """The path itself, and the path with each beginning that the route or a rewrite may have exchanged."""
        yield path
        for outer, inner in self._swaps(sample.hop):
            if f"{path}/".startswith(f"{inner.rstrip('/')}/"):
                yield outer.rstrip("/") + path[len(inner.rstrip("/")) :] or "/"

    def keeps_path(self, sample: NginxForward) -> bool:
        return not self._swaps(sample.hop)

    def _swaps(self, route: Route) -> list[tuple[str, str]]:
        address = split_target(route.pass_directive.value)
        if address.uri is None and "$" not in address.authority:
            return self._rewrites
        return self._rewrites + [(outer, re.split(f"[$?{HOLE}]", address.uri or "")[0]) for outer in route.prefixes]

    @cached_property
    def _rewrites(self) -> list[tuple[str, str]]:
        blocks = dict.fromkeys([self.server.block, *self.server.block.children, *self.routes])
        rewrites = ([*rewrite.args, "", ""][:2] for block in blocks for rewrite in block.all("rewrite"))
        return [(outer, re.split(r"[$?]", to)[0]) for pattern, to in rewrites for outer in literal_prefixes(pattern)]
