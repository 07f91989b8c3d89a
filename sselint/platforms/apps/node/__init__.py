"""Node and Bun."""

from collections.abc import Iterator

from sselint.platforms.apps.app import App
from sselint.platforms.apps.hop import AppHop
from sselint.platforms.apps.node import compressors, relays, timeouts
from sselint.platforms.apps.node.stream import NodeStream


def hops(app: App) -> Iterator[AppHop]:
    stream = NodeStream(app)
    yield from in_front(stream)
    yield from relays.hops(stream)


def in_front(stream: NodeStream) -> Iterator[AppHop]:
    """The server and the middleware."""
    yield from timeouts.hops(stream)
    yield from compressors.hops(stream)
