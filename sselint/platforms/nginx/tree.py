"""One entry point's blocks, and what its servers share: upstreams, maps and the version."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property

from sselint.platforms.nginx.blocks import Block
from sselint.platforms.nginx.builder import Builder
from sselint.platforms.nginx.listens import Listen, listens_of
from sselint.platforms.nginx.reading.syntax import Directive, Document
from sselint.platforms.nginx.reading.version import Version

FAMILIES = ("proxy", "fastcgi", "uwsgi", "scgi", "grpc")
PASSES = {f"{family}_pass": family for family in FAMILIES}


class Tree:
    def __init__(
        self, entry: Document, built: Builder, version: Callable[[], Version], adopted_by: "Tree | None"
    ) -> None:
        self.entry = entry
        self.root = built.root
        self.blocks = built.blocks
        self.missing = built.missing
        self.documents = built.documents
        self._mounting = built.mounting
        self._version = version
        # The main config whose http block this lone site is taken to be included in.
        self.adopted_by = adopted_by
        # Where deployments mount different files into one config, each has a tree, and reports show the first.
        self.graphs: Sequence[str] = ()
        self.variant_of: Tree | None = None
        self.is_main = self.root.kind == "main"
        self.http = next((block for block in self.root.children if block.kind == "http"), None)
        # Each server's block, with the blocks of its routes.
        self.servers: dict[Block, list[Block]] = {}
        self.tcp_servers: list[Block] = []
        self.kinds: dict[Hashable, int] = {}
        self._upstreams: list[Block] = []
        self._collect(self.root)
        if not self.is_main and ("location" in self.root.own or not PASSES.keys().isdisjoint(self.root.own)):
            self._add_routes(self.root, self.servers.setdefault(self.root, []))

    @cached_property
    def version(self) -> Version:
        return self._version()

    @cached_property
    def is_rendered(self) -> bool:
        return any(document.source.is_rendered for document in self.documents)

    @cached_property
    def takes_sites(self) -> bool:
        """A main config that gets its servers from files that are put in place later."""
        if self.http in self._mounting:
            return all(server.directive and server.directive.document is not self.entry for server in self.servers)
        return not self.servers and any(block is self.http for block, _ in self.missing)

    @cached_property
    def tls_sockets(self) -> dict[tuple[str, int | None], Listen]:
        with_tls = (server for server in self.servers if any("ssl" in one.raw for one in server.all("listen")))
        listens = (listen for server in with_tls for listen in listens_of(server) if "ssl" in listen.flags)
        return {listen[:2]: listen for listen in listens if listen.port}

    @cached_property
    def upstreams(self) -> dict[str, Block]:
        outer = self.adopted_by.upstreams if self.adopted_by else {}
        return outer | {block.directive.value.lower(): block for block in self._upstreams if block.directive}

    @cached_property
    def maps(self) -> dict[str, Directive]:
        """By the name of the variable that each defines."""
        blocks = (block for http in (self.http or self.root).lineage()[::-1] for block in http.all("map"))
        return {block.args[-1][1:].lower(): block for block in blocks if block.children and len(block.args) == 2}

    def _collect(self, outer: Block) -> None:
        for block in outer.children:
            if block.kind in ("http", "stream"):
                self._collect(block)
            elif block.kind == "upstream":
                self._upstreams.append(block)
            elif block.kind == "server" and _is_tcp(block):
                self.tcp_servers.append(block)
                block.pass_directive = block.own.get("proxy_pass")
            elif block.kind == "server":
                self._add_routes(block, self.servers.setdefault(block, []))

    def _add_routes(self, block: Block, routes: list[Block]) -> None:
        if block.kind != "server" and (pass_directive := _pass_of(block)):
            block.pass_directive = pass_directive
            routes.append(block)
        for child in block.children:
            if child.kind == "location":
                self._add_routes(child, routes)


def _is_tcp(server: Block) -> bool:
    if server.parent and server.parent.kind == "fragment":
        target = server.own.get("proxy_pass")
        return target is not None and "://" not in target.raw and "location" not in server.own
    return server.parent is not None and server.parent.kind == "stream"


def _pass_of(location: Block) -> Directive | None:
    """A location's own pass directive, else one in its `if` or `limit_except` blocks."""
    for block in (location, *location.children):
        if block is location or block.kind != "location":
            for name in PASSES:
                if name in block.own:
                    return block.own[name]
    return None
