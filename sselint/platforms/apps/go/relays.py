"""From what a Go handler writes back to the upstream request that feeds it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sselint.app.syntax import FUNCTIONS, Node
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.go.flow import At
from sselint.platforms.apps.go.handler import LOOPS, Handler
from sselint.platforms.apps.go.names import calls_in, found_in
from sselint.platforms.apps.go.servers import limit_of
from sselint.platforms.apps.go.stream import GoStream
from sselint.platforms.relays.relayed import Relayed, reads_whole, whole_timeout

# Calls that give what their first argument gives.
_PASSES_ON = lazy_regex(r"(?:bufio|bytes|strings|encoding/json|io)\.(?:New\w+|TeeReader|LimitReader|NopCloser)$")
_READS_ALL = ("io.ReadAll", "io/ioutil.ReadAll")
_BRANCHES = frozenset({"if_statement", "expression_case"})
_PARSES = lazy_regex(r'(?s)Prefix\([^\n]*"data:.*\bcontinue\b')
_NO_TIMEOUT = "leave the client's Timeout out, and limit the wait for headers with Transport.ResponseHeaderTimeout"
_MAX_SOURCES = 200


class Feed(NamedTuple):
    # The call that asks the upstream, what waits for the end of its body, and what parses its events.
    asks: At
    whole: Node | None = None
    parses: Node | None = None


def relayed_by(stream: GoStream, handler: Handler) -> Relayed | None:
    if not stream.app.files("go", b".Body"):
        return None
    tracer = _Tracer(stream)
    feeds = [feed for write in handler.writes for feed in tracer.of_write(write, handler)]
    # Of several upstreams, one that streams shows that the others only feed it.
    feed = min(feeds, key=lambda one: bool(one.whole), default=None)
    call = feed.asks.node.call if feed else None
    if feed is None or call is None:
        return None
    clients = stream.flow.origins(At(call.receiver, feed.asks.stack)) if call.receiver else []
    limits = [limit_of(stream, one, "Timeout") for one in clients]
    known = [one for one in limits if one and one.value]
    total = max(known, key=lambda one: one.value or 0) if known and len(known) == len(limits) else None
    return Relayed(
        call.callee.span,
        [url for written in _addresses(stream, feed.asks) for url in stream.app.constants.strings(written)],
        reads_whole(feed.whole.span, "write and flush each piece of the body as it is read") if feed.whole else None,
        total=total and whole_timeout(total._replace(name="http.Client.Timeout"), _NO_TIMEOUT),
        parses=feed.parses.span if feed.parses else None,
        keeps_headers=any(re.search(r"range \w*[rR]es\w*\.Header\b", code.text) for code in handler.reach),
    )


def _addresses(stream: GoStream, asks: At) -> Iterator[Node]:
    call = asks.node.call
    if call and call.name == "Do":
        made = (one.node.call for arg in call.args for one in stream.flow.origins(At(arg, asks.stack)))
        yield from (one.args[-2] for one in made if one and one.name.startswith("NewRequest") and one.args[1:])
    elif call:
        yield from call.args[:1]


class _Tracer:
    def __init__(self, stream: GoStream) -> None:
        self._flow, self._names = stream.flow, stream.names
        self._seen: set[At] = set()

    def of_write(self, write: At, handler: Handler) -> Iterator[Feed]:
        node, stack, _ = write
        # An error's body is read and written whole, and so is the answer to a caller that does not stream.
        function = node.enclosing(FUNCTIONS)
        if node.call and node.call.args and not node.enclosing(LOOPS) and function and ".Body" in function.text:
            branch = node.enclosing(_BRANCHES)
            body = branch and (branch.field("consequence") or branch)
            is_plain = not body or (handler.start and body.holds(handler.start) and body.holds(node))
            is_as_it_is = len(node.call.args) == 1 or node.call.name not in ("Fprintf", "SSEvent")
            feeds = self._of(At(node.call.args[-1], stack)) if is_as_it_is else ()
            yield from (one for one in feeds if not one.whole or (is_plain and handler.streams_at(node)))
        for depth, place in reversed(list(enumerate([*(frame.call for frame in stack), node]))):
            if place and (loop := place.enclosing(LOOPS)):
                yield from self._of_loop(At(loop, stack[:depth]))

    def _of_loop(self, at: At) -> Iterator[Feed]:
        loop, stack, _ = at
        reads = (one.call.receiver for one in calls_in(loop, r"Scan|Read\w*|Decode") if one.call)
        ranged = loop.children[0].field("right") if loop.children[0].kind == "range_clause" else None
        received = (one.parent for one in found_in(loop, rb"(?<=<-)\w") if one.parent)
        channels = (one.children[0] for one in received if one.kind == "unary_expression")
        parses = loop.children[0] if _PARSES.search(loop.text) else None
        for source in filter(None, (*reads, ranged, *channels)):
            for feed in self._of(At(source, stack)):
                # One that asks again and again is polling.
                places = (feed.asks.node, *(frame.call for frame in feed.asks.stack))
                if not any(place and loop.holds(place) for place in places):
                    yield feed._replace(parses=feed.parses or parses)

    def _of(self, at: At) -> Iterator[Feed]:
        if at in self._seen or len(self._seen) > _MAX_SOURCES:
            return
        self._seen.add(at)
        for made in self._flow.origins(at):
            node, stack, _ = made
            call, name = node.call, self._names.qualified(node)
            if node.member and node.member[1].text == "Body":
                asked = self._flow.origins(At(node.member[0], stack))
                yield from (Feed(one) for one in asked if one.node.call and one.node.call.name in ("Do", "Get", "Post"))
            elif call and call.args and (name in _READS_ALL or _PASSES_ON.match(name) or call.name == "string"):
                whole = node if name in _READS_ALL else None
                yield from (one._replace(whole=one.whole or whole) for one in self._of(At(call.args[0], stack)))
            elif call and call.name == "make" and call.args and call.args[0].kind == "channel_type":
                yield from self._of_channel(made)

    def _of_channel(self, made: At) -> Iterator[Feed]:
        """Only one that ends with its upstream, and not a subscriber's, which a shared reader fills."""
        uses = [one for one in self._flow.aliases(made) if one.node.kind == "identifier" and one.node.parent]
        closed = (node for node, *_ in uses if node.file.data.endswith(b"close(", 0, node.start))
        closing = {node.enclosing(FUNCTIONS) for node in closed}
        for node, stack, _ in uses:
            loop = node.enclosing(LOOPS) if node.parent and node.parent.field("channel") is node else None
            if loop and loop.enclosing(FUNCTIONS) in closing:
                yield from (one for one in self._of_loop(At(loop, stack)) if not one.whole)
