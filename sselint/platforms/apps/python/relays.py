"""From a response's body back to the upstream request that feeds it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sselint.app.files import PYTHON
from sselint.app.options import matches_in
from sselint.app.syntax import FUNCTIONS, Node
from sselint.model import Buffering, Cause
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.app import App
from sselint.platforms.apps.hop import AppHop
from sselint.platforms.apps.python.clients import AIOHTTP, HTTPX, REQUESTS, SDK, UpstreamCall, limits, upstream_call
from sselint.platforms.apps.python.conditions import runs
from sselint.platforms.apps.python.following import bodies_in, function_behind, generator_behind, value_behind
from sselint.platforms.apps.relay import relay_hops
from sselint.platforms.relays.relayed import Relayed, reads_whole

_CLIENTS = (b"httpx", b"requests", b"aiohttp", b"openai", b"anthropic")
# Methods and attributes that give a body piece by piece, those that give its events, and those that give it whole.
_PIECES = lazy_regex(r"a?iter_(?:bytes|raw|text|lines|content|any|chunked|chunks)|raw")
_EVENTS = lazy_regex(r"a?iter_sse|events|text_stream")
_WHOLE = lazy_regex(r"content|text|a?read")
# Calls that give what their first argument gives: as it comes, or once it has ended.
_WRAPPERS = ("stream_with_context", "iter", "aiter", "enumerate", "SSEClient", "iterate_in_threadpool")
_COLLECTORS = ("list", "tuple", "join")
_PARSES = lazy_regex(r"""json\.loads|startswith\(\(?b?["']data""")
_CHANGES = {
    HTTPX: "ask with client.stream(...), or client.send(request, stream=True), and pass each chunk on as it comes",
    REQUESTS: "pass stream=True, and pass each chunk of iter_content(None) on as it comes",
    AIOHTTP: "pass each chunk of response.content.iter_any() on as it comes",
    SDK: "yield each piece in the loop that reads the SDK's stream",
}
# httpx fills each chunk before it gives it. Below this size, hardly an event waits.
_LARGE_CHUNK = 256
_MAX_STEPS = 200


class Feed(NamedTuple):
    upstream: UpstreamCall
    # What takes the body from the upstream's response, what waits for its end, and what parses its events.
    reader: Node | None = None
    whole: Node | None = None
    parses: Node | None = None


class Feeds:
    def __init__(self, app: App) -> None:
        self._app = app
        self._seen: set[Node] = set()

    def of(self, written: Node) -> Iterator[Feed]:
        node = value_behind(self._app, written)
        if node in self._seen or len(self._seen) > _MAX_STEPS:
            return
        self._seen.add(node)
        call = node.call
        owner, name = (call.callee if call else node).member or (None, call.callee if call else node)
        if call and (upstream := upstream_call(self._app, call)):
            yield Feed(upstream, parses=call.callee if upstream.library == SDK else None)
        elif owner and (_PIECES.fullmatch(name.text) or _EVENTS.fullmatch(name.text) or _WHOLE.fullmatch(name.text)):
            yield from (_read(feed, node, name) for feed in self.of(owner))
        elif owner and name.text in ("split", "splitlines", "decode", "encode"):
            yield from self.of(owner)
        elif call and call.args and call.name in _WRAPPERS + _COLLECTORS:
            yield from self._until_the_end(call.args[0], node if call.name in _COLLECTORS else None)
        elif node.kind in ("list_comprehension", "generator_expression") and node.children[1:]:
            source = node.children[1].field("right")
            yield from (
                self._until_the_end(source, node if node.kind == "list_comprehension" else None) if source else ()
            )
        elif node.text in ("[]", '""', "''", 'b""', "b''"):
            yield from self._collected(written, node)
        elif node.kind == "list" and len(node.children) == 1:
            yield from self.of(node.children[0])
        elif generator := generator_behind(self._app, node):
            yield from self.yielded(generator)
        elif call and (function := function_behind(self._app, call)):
            returns = (one for one in _statements(function, rb"\breturn\b") if one.children)
            yield from (feed for one in returns for feed in self.of(one.children[0]))

    def _until_the_end(self, source: Node, collector: Node | None) -> Iterator[Feed]:
        return (feed._replace(whole=feed.whole or collector) for feed in self.of(source))

    def yielded(self, generator: Node) -> Iterator[Feed]:
        for statement in _statements(generator, rb"\byield\b"):
            loops = [one for one in statement.ancestors() if one.kind == "for_statement" and generator.holds(one)]
            if statement.text.startswith("yield from") or not loops:
                is_plain = statement.text.startswith("yield from") or runs(self._app, statement)
                yield from self.of(statement.children[0]) if statement.children and is_plain else ()
            for loop, source in ((loop, source) for loop in loops if (source := loop.field("right"))):
                parses = source if _PARSES.search(loop.text) else None
                yield from (feed._replace(parses=feed.parses or parses) for feed in self.of(source))

    def _collected(self, name: Node, empty: Node) -> Iterator[Feed]:
        """A list or a string that a loop fills, and passes nothing on from."""
        function = empty.enclosing(FUNCTIONS)
        fills = rb"\b%s(?= \+= |\.append\()" % re.escape(name.text.encode())
        for use in _statements(function, fills) if function and name.kind == "identifier" else ():
            loop = use.enclosing(frozenset({"for_statement"}))
            source = loop and loop.field("right")
            if loop and source and loop.end <= name.start and not re.search(r"\b(?:yield|break|put\w*)\b", loop.text):
                yield from self._until_the_end(source, source)


def _statements(function: Node, pattern: bytes) -> Iterator[Node]:
    """The nodes that start with a match, less those of inner functions."""
    nodes = (node for node in matches_in(function, pattern) if not node.kind.startswith("string"))
    return (node for node in nodes if node.enclosing(FUNCTIONS) is function)


def _read(feed: Feed, reader: Node, name: Node) -> Feed:
    # aiohttp's `content` is the stream itself.
    is_whole = _WHOLE.fullmatch(name.text) and (name.text != "content" or feed.upstream.library in (HTTPX, REQUESTS))
    parses = feed.parses or (name if _EVENTS.fullmatch(name.text) else None)
    return feed._replace(reader=reader, whole=feed.whole or (reader if is_whole else None), parses=parses)


def _read_before(app: App, feed: Feed) -> Node | None:
    """A read of the whole body that comes first, as for a log."""
    response = feed.reader and feed.reader.call and feed.reader.call.receiver
    function = feed.upstream.call.callee.enclosing(FUNCTIONS) if feed.upstream.library in (HTTPX, REQUESTS) else None
    if function is None or response is None:
        return None
    reads = _statements(function, rb"\b%s(?=\.(?:a?read\(|text\b|content\b))" % re.escape(response.text.encode()))
    own = (one for one in reads if one.start < response.start and value_behind(app, one) is value_behind(app, response))
    return next((one.parent for one in own if runs(app, one)), None)


def _holding(app: App, feed: Feed) -> Buffering | None:
    change = _CHANGES.get(feed.upstream.library, "pass each chunk on as it comes")
    if feed.upstream.waits_for_the_end:
        how = f"asks with {feed.upstream.call.name}(), which returns only once the upstream's body has ended"
        return reads_whole(feed.upstream.call.callee.span, change, how)
    if whole := feed.whole or _read_before(app, feed):
        return reads_whole(whole.span, change)
    call = feed.reader.call if feed.reader and feed.upstream.library == HTTPX else None
    size = call and call.first("chunk_size")
    if size and (app.constants.number(size) or 0) >= _LARGE_CHUNK:
        held = reads_whole(size.span, "leave chunk_size out", "asks httpx for chunks of a fixed size")
        setting = held.setting._replace(provenance="")
        return held._replace(setting=setting, causes=[Cause("httpx waits until each chunk is full")])
    return None


def _uses_client(app: App) -> bool:
    return bool(app.files(PYTHON, *_CLIENTS))


def hops(app: App) -> Iterator[AppHop]:
    if not (app.code and app.shared(_uses_client)):
        return
    bodies = dict(pair for code in app.code.trail for pair in bodies_in(code, rb"Response\((?<!JSONResponse\()"))
    streaming = [one for one in bodies if one.holds(app.code.start)] or list(bodies)
    feeds = Feeds(app)
    found = [feed for one in streaming for feed in feeds.of(bodies[one])]
    # FastAPI also streams what a handler itself yields.
    found += (feed for code in app.code.trail if code.kind in FUNCTIONS for feed in feeds.yielded(code))
    asks = [feed for feed in found if feed.reader or feed.upstream.library == SDK]
    # A reply that is read whole may be a single answer, which the handler only sends as an event.
    streams = [one for one in asks if not one.whole or one.whole is not one.reader or _is_stream(one, streaming)]
    if not streams:
        return
    # Of several upstreams, one that streams shows that the others only feed it.
    feed = min(streams, key=lambda one: bool(_holding(app, one)))
    upstream = feed.upstream
    idle, total = limits(app, upstream)
    keeps_headers = any(re.search(r"headers=(?:dict\()?\w+\.headers\b", one.text) for one in streaming)
    parses = feed.parses.span if feed.parses else None
    relayed = Relayed(
        upstream.call.callee.span, upstream.urls, _holding(app, feed), idle, total, None, parses, keeps_headers
    )
    yield from relay_hops(app, relayed)


def _is_stream(feed: Feed, responses: list[Node]) -> bool:
    """Whether the code shows that the upstream streams, or gives the client its body as it is."""
    function = feed.upstream.call.callee.enclosing(FUNCTIONS)
    is_direct = feed.whole and any(one.enclosing(FUNCTIONS) is feed.whole.enclosing(FUNCTIONS) for one in responses)
    says_so = function and re.search(r"""stream["']?(?:=|: )True""", function.text)
    return bool(is_direct or says_so)
