"""Servers, their listeners, and which server a request goes to."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from sselint.platforms.nginx.blocks import Block
from sselint.platforms.nginx.listens import Listen, listens_of
from sselint.platforms.nginx.patterns import search
from sselint.platforms.nginx.reading.syntax import HOLE, Directive, arguments
from sselint.platforms.nginx.reading.templates import placeholders
from sselint.platforms.nginx.tree import Tree


class Server:
    __slots__ = ("block", "label", "listens", "names", "tree")

    def __init__(self, block: Block, tree: Tree) -> None:
        self.block = block
        self.tree = tree
        self.names = [name for directive in block.all("server_name") for name in arguments(directive.raw)]
        self.listens = listens_of(block)
        self.label = _label(block)

    def tls_listen(self, listens: Sequence[Listen]) -> Listen | None:
        """The first that speaks TLS. One server's `ssl` flag holds for all that share the socket."""
        for listen in listens:
            if "ssl" in listen.flags:
                return listen
            if shared := self.tree.tls_sockets.get(listen[:2]):
                return shared
        return None

    def speaks_http2(self, listens: Sequence[Listen]) -> bool:
        switched_on = any(http2.value.lower() == "on" for http2 in self.block.inherited("http2"))
        flagged = any("http2" in listen.flags for listen in listens)
        return flagged or (switched_on and self.tls_listen(listens) is not None)


def _label(server: Block) -> str:
    """The first name as it is written, else the first listener."""
    for name in ("server_name", "listen"):
        for directive in server.all(name):
            if (first := (placeholders(directive) or [directive.value])[0]) not in ("", "_"):
                return first
    return ""


class _Socket:
    """The servers on one port, by name. The first to claim a name keeps it."""

    def __init__(self, servers: Sequence[Server], port: int | None) -> None:
        # Wildcards are keys too, as "*.example.com" and "www.*".
        self._by_name: dict[str, Server] = {}
        self._regexes: list[tuple[str, Directive, Server]] = []
        marked = []
        for server in servers:
            for directive in server.block.all("server_name"):
                for name in directive.args:
                    if name.startswith("~"):
                        self._regexes.append((name[1:], directive, server))
                    else:
                        for key in (name[1:], f"*{name}") if name.startswith(".") else (name,):
                            self._by_name.setdefault(key.lower(), server)
            if any(listen.port == port and listen.is_default for listen in server.listens):
                marked.append(server)
        self.default = next(iter(marked or servers), None)

    def named(self, host: str) -> Server | None:
        """In nginx's order: exact, the longest leading wildcard, the longest trailing one, the first regex."""
        labels = host.split(".")
        leading = (".".join(["*", *labels[cut:]]) for cut in range(1, len(labels)))
        trailing = (".".join([*labels[:cut], "*"]) for cut in range(len(labels) - 1, 0, -1))
        for name in (host, *leading, *trailing):
            if name in self._by_name:
                return self._by_name[name]
        matching = (server for regex, where, server in self._regexes if search(regex, host, where, ignore_case=True))
        return next(matching, None)


class ServerIndex:
    def __init__(self, servers: Sequence[Server]) -> None:
        self._servers = servers
        self._sockets: dict[int | None, _Socket] = {}

    @cached_property
    def by_port(self) -> dict[int | None, list[Server]]:
        by_port: dict[int | None, list[Server]] = {}
        for server in self._servers:
            for port in {listen.port for listen in server.listens}:
                by_port.setdefault(port, []).append(server)
        return by_port

    @cached_property
    def templated(self) -> dict[int | None, list[Server]]:
        """By port, those with a name that a template fills in."""
        return {port: [one for one in own if HOLE in "".join(one.names)] for port, own in self.by_port.items()}

    def _socket(self, port: int | None) -> _Socket:
        if port not in self._sockets:
            self._sockets[port] = _Socket(self.by_port.get(port, ()), port)
        return self._sockets[port]

    def named(self, host: str, port: int | None) -> Server | None:
        """The server on a port that has a name for `host`."""
        return self._socket(port).named(host)

    def default(self, port: int | None) -> Server | None:
        return self._socket(port).default
