"""The addresses that a server listens on."""

from functools import lru_cache
from typing import NamedTuple

from sselint.platforms.nginx.blocks import Block
from sselint.platforms.nginx.reading.syntax import HOLE, Directive, arguments

ANY_ADDRESS = ("", "*", "0.0.0.0", "[::]")


class Listen(NamedTuple):
    address: str = ""
    # None for a socket file, and where a template fills it in or the server block is not in the input.
    port: int | None = None
    flags: tuple[str, ...] = ()
    directive: Directive | None = None

    @property
    def is_default(self) -> bool:
        return "default_server" in self.flags or "default" in self.flags


@lru_cache(maxsize=4096)
def split_address(text: str, default_port: int = 80) -> tuple[str, int | None]:
    """Host and port of `host:port`, `port`, `host` or `unix:path`."""
    if text.startswith("unix:"):
        return text, None
    host, colon, port = text.lower().rpartition(":")
    if port.isascii() and port.isdigit() and len(port) <= 5:
        return host, int(port)
    if colon and not port.endswith("]"):
        return host, None
    return ("", None) if HOLE in text else (text.lower(), default_port)


def listens_of(server: Block) -> list[Listen]:
    old_style = ("ssl",) if "on" in [ssl.value.lower() for ssl in server.inherited("ssl")] else ()
    listens = [
        Listen(*split_address(args[0]), args[1:] + old_style, directive)
        for directive in server.all("listen")
        if (args := arguments(directive.raw))
    ]
    return listens or [Listen(port=80 if server.kind == "server" else None, flags=old_style)]
