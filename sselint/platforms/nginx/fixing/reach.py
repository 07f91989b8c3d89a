"""What else a change to a route would touch."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import dropwhile
from typing import Any

from sselint.model import Certainty, Evidence, InputError, Request, Step
from sselint.model.index import grouped
from sselint.platforms.nginx.blocks import Block
from sselint.platforms.nginx.forward import NginxStep
from sselint.platforms.nginx.locations import REGEX_MODIFIERS
from sselint.platforms.nginx.reading.syntax import Directive
from sselint.platforms.nginx.requests import follow
from sselint.platforms.nginx.route import Route, TcpRoute
from sselint.platforms.nginx.servers import Server
from sselint.platforms.nginx.sites import Config

# A path segment that no config mentions.
ANY_SEGMENT = "zq7xw"


def takes(route: Route, path: str) -> bool:
    return _taker(route.server, path) is route.block


# Routes come server by server, and each of a server's regex locations asks about the same path.
@lru_cache(maxsize=2)
def _taker(server: Server, path: str) -> Block | None:
    try:
        outcome = follow(server, Request(path))
    except InputError:
        return None
    return outcome.block if outcome.status is None else None


def is_catch_all(route: Route) -> bool:
    """`location /`, or whatever else a request for any path ends up in, such as the fallback of `try_files`."""
    if isinstance(route, TcpRoute) or route.block.directive is None:
        return False
    modifier, path = route.selector
    if modifier == "@" or modifier in REGEX_MODIFIERS or path.endswith(".php"):
        return takes(route, f"/{ANY_SEGMENT}")
    return path in ("/", "") and modifier != "="


def heirs(block: Block, name: str) -> list[Block]:
    """The nested locations that would inherit a directive from `block`."""
    found: list[Block] = []
    for child in block.children:
        if child.kind == "location" and name not in child.own:
            found += [child, *heirs(child, name)]
    return found


def header_of(route: Route) -> Directive:
    """The same for every route that one written location makes."""
    return route.block.directive or route.pass_directive


def _server_shown(route: Route) -> Server:
    """One server in several deployments counts once."""
    return (route.shown_as if isinstance(route.shown_as, Route) else route).server


class Reach:
    """Indexes over all that was read, each built on first use."""

    def __init__(self, configs: Sequence[Config], paths: Sequence[Sequence[Step[Any]]]) -> None:
        self._configs = configs
        self._all_paths = paths
        self._holders: dict[str, dict[Directive, list[Block]]] = {}
        self._auth_paths: dict[Server, set[str]] = {}

    @cached_property
    def _paths(self) -> list[list[NginxStep]]:
        own = ([step for step in path if isinstance(step.forward.hop, Route)] for path in self._all_paths)
        return list(filter(None, own))

    @cached_property
    def _twins(self) -> dict[Directive, list[Route]]:
        return grouped((header_of(route), route) for config in self._configs for route in config.routes)

    def twins(self, route: Route) -> list[Route]:
        """The routes of one written location: several where its file is included several times."""
        twins, graphs = self._twins[header_of(route)], route.server.tree.graphs
        return [twin for twin in twins if twin.server.tree.graphs == graphs] if len(twins) > 1 else twins

    @cached_property
    def _steps(self) -> dict[Route, list[NginxStep]]:
        return grouped((step.forward.hop, step) for path in self._all_paths for step in path)

    def evidence(self, route: Route) -> list[Evidence]:
        return list(dict.fromkeys(reason for step in self._steps.get(route, ()) for reason in step.stream.evidence))

    def holders(self, directive: Directive) -> list[Block]:
        """The blocks that a directive stands in, directly or through an include."""
        name = directive.name
        if name not in self._holders:
            index = self._holders[name] = {}
            for block in (block for config in self._configs for block in config.tree.blocks if name in block.own):
                for entry in block.all(name):
                    index.setdefault(entry, []).append(block)
        return self._holders[name][directive]

    def is_auth_check(self, route: Route) -> bool:
        """Whether the location answers nginx's own `auth_request`, which a client's request waits for."""
        server = route.server
        if "internal" not in route.block.own:
            return False
        if server not in self._auth_paths:
            blocks = (server.block, *heirs(server.block, ""))
            self._auth_paths[server] = {check.value for block in blocks for check in block.inherited("auth_request")}
        return route.selector.path in self._auth_paths[server]

    @cached_property
    def streaming(self) -> set[Route]:
        """Those with a stream, unless that is only a bare path that falls into several servers' catch-alls."""
        sure: set[Route] = set()
        for stream, paths in grouped(
            (path[0].stream, [step.forward.hop for step in path]) for path in self._paths
        ).items():
            is_bare = stream.certainty is Certainty.DECLARED and stream.host is None and len(paths) > 1
            in_doubt = is_bare and len({_server_shown(path[0]) for path in paths if is_catch_all(path[0])}) > 1
            sure.update(route for path in paths for route in (dropwhile(is_catch_all, path) if in_doubt else path))
        return sure
