"""From sightings of code that streams to the endpoints that serve it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sselint.app.constants import yields
from sselint.app.files import GO, JVM, OTHER, SCRIPT, TRANSLATED, searched_in
from sselint.app.handlers import Code, Handler, Handlers
from sselint.app.keep_alive import kept_alive
from sselint.app.library_use import LibraryUse
from sselint.app.media_type import given_to_responses
from sselint.app.piping import UNLABELLED, piped_url
from sselint.app.signals import FILE_WORDS, Sighting
from sselint.app.symbols import Symbols, name_of
from sselint.app.syntax import COMMENTS, DECORATORS, FUNCTIONS, STRINGS, Call, Node, syntax_of
from sselint.app.tokens import token_type
from sselint.app.traits import Trait, Traits, header_in_text
from sselint.model import Evidence
from sselint.model.duration import how_often
from sselint.model.endpoint import UNBUFFERED, UNKNOWN, Address, Endpoint, joined
from sselint.model.regexes import lazy_regex
from sselint.sources.project import Project

_RETURNS_STREAM = lazy_regex(r"Emitter|Flux|Flow|Sink|^(?:Object|Any)|^ResponseEntity<(?:[?*]|Object|Any)>")
# What may stand before the media type in a string that sets it.
_LEADS_TYPE = lazy_regex(rb"(?is).{0,3}|.content-type: ?")


def servers_of(project: Project) -> "Servers":
    """One for each project, so that discovery and the hops inside the app follow a name once."""
    return project.once(Servers)


class Servers:
    def __init__(self, project: Project) -> None:
        self.symbols = symbols = Symbols(searched_in(project))
        self._handlers = Handlers(symbols)
        self.routes = self._handlers.routes
        self.constants = self.routes.constants
        self.traits = Traits(symbols, self.routes)
        self._libraries = LibraryUse(symbols, self.traits.intervals.times)

    def endpoints(self, sighting: Sighting) -> Iterator[Endpoint]:
        file, start, _, signal = sighting
        if file.language == OTHER:
            yield _with_traits(_unplaced(sighting), header_in_text(file), None)
            return
        node = syntax_of(file).at(start + 4 if file.data.startswith(b"new ", start) else start)
        string = node if node.kind in STRINGS else node.parent if node.parent and node.parent.kind in STRINGS else None
        if (
            node.kind in COMMENTS
            or node is syntax_of(file).root
            or (string and (signal.pattern or not _LEADS_TYPE.fullmatch(file.data, string.start, start)))
        ):
            return
        if not signal.pattern:
            last = syntax_of(file).at(sighting.end - 1)
            literal = string or (last.parent if last.owner else None) or last
            for use in given_to_responses(self.symbols, literal):
                seen = sighting if use is literal else Sighting(use.file, use.start, use.end, signal)
                yield from self._routed(seen, use)
        elif signal.weak:
            yield from self._token_stream(sighting, node)
        # The older SSE transport has no JSON mode.
        elif signal.serves == "/sse" or not self._libraries.answers_in_json(node):
            yield from self._routed(sighting, node) if signal.serves is None else self._whole_server(sighting, node)

    def _routed(self, sighting: Sighting, node: Node) -> Iterator[Endpoint]:
        handlers = [one for code in _inheriting(node) or [node] for one in self._handlers.reaching(code)]
        handlers = [handler for handler in handlers if not _only_starts(handler, sighting)]
        for handler in (handler for handler in handlers if not _only_feeds(handler, sighting)):
            yield from (self._endpoint(sighting, node, one) for one in _by_method(handler, sighting))
        function = node.enclosing(FUNCTIONS) or (node if sighting.file.language in TRANSLATED else None)
        if not handlers and function and _looks_served(function, sighting):
            yield self._described(_unplaced(sighting), sighting, node, [function])

    def _whole_server(self, sighting: Sighting, name: Node) -> Iterator[Endpoint]:
        """An MCP server brings its own route."""
        node = next((outer for outer in name.ancestors() if outer.call), None)
        call = node.call if node else None
        if node is None or call is None or call.receiver is None:
            return
        if sighting.signal.transports and not self._may_use(call, sighting.signal.transports):
            return
        if not re.search(rb"(?i)mcp|flask_sse", sighting.file.data):
            return
        written = call.keyword("path", "mount_path", "url_prefix", "streamable_http_path", "sse_path")
        server = self.symbols.definition(call.receiver)
        made = server.parent.assignment if server and server.parent else None
        runs_alone = call.name.startswith("run")
        port = call.keyword("port")
        if made and made[1].call:
            port = port or made[1].call.keyword("port")
            written = written or made[1].call.keyword("sse_path" if "sse" in call.name else "streamable_http_path")
        path = self.constants.strings(written)[0] if written else sighting.signal.serves or ""
        mounts = self.routes.mounts
        router = call.first("router") if call.name.startswith("mount") else None
        for prefix in mounts.of_router(router) if router else mounts.of_value(node) or ["/"]:
            endpoint = self._endpoint(sighting, name, Handler(Address(joined(prefix, path)), node, ()))
            number = self.constants.number(port) if port and runs_alone else None
            yield replace(endpoint, runs_alone=runs_alone, port=int(number) if number else None)

    def _may_use(self, call: Call, transports: tuple[str, ...]) -> bool:
        """Where the choice is made at run time, those that the file spells out."""
        chosen = call.first("transport")
        values = self.constants.strings(chosen) if chosen else []
        if values == [UNKNOWN]:
            data = call.callee.file.data
            values = [name for name in transports for quote in "\"'" if f"{quote}{name}{quote}".encode() in data]
        return not set(values).isdisjoint(transports)

    def _token_stream(self, sighting: Sighting, node: Node) -> Iterator[Endpoint]:
        # A helper for downloads has many callers, and following them is slow.
        if FILE_WORDS.search((node.enclosing(FUNCTIONS) or node).text):
            return
        url = piped_url(self.symbols, self.constants, node) if node.text == "pipe" else None
        for handler in self._handlers.reaching(node, 1):
            if url is not None:
                yield replace(self._endpoint(sighting, node, handler), content_type=UNLABELLED, pipes=url)
            elif media_type := token_type(self.symbols, self.constants, sighting.signal, node, handler):
                yield replace(self._endpoint(sighting, node, handler), content_type=media_type)

    def _endpoint(self, sighting: Sighting, node: Node, handler: Handler) -> Endpoint:
        endpoint = _unplaced(sighting).at(handler.address)
        if endpoint.path:
            route = f"{endpoint.method or ''} {'' if endpoint.whole else '...'}{endpoint.path}".strip()
            evidence = [Evidence(f"{route} streams with {_quoted(sighting)}", endpoint.evidence[0].span)]
            if handler.place.file is not sighting.file:
                evidence.append(Evidence("its route", handler.place.span))
            endpoint = replace(endpoint, evidence=tuple(evidence), file=handler.place.file.path)
        return self._described(endpoint, sighting, node, handler.trail, handler.place)

    def for_request(self, endpoint: Endpoint, path: str) -> Endpoint:
        """With the traits of its code and middleware. The request shows the prefix that the source may not."""
        _, trail, route = endpoint.code
        asked = endpoint if endpoint.whole else endpoint.at(Address(path, endpoint.method))
        header = None if UNBUFFERED.keys() <= endpoint.headers.keys() else self.traits.header(trail, asked, route)
        endpoint = replace(endpoint, headers={**self.traits.headers(trail, asked, route), **endpoint.headers})
        return _with_traits(endpoint, header, None if endpoint.heartbeat else self.traits.heartbeat(trail))

    def _described(
        self, endpoint: Endpoint, sighting: Sighting, node: Node, trail: Sequence[Node], route: Node | None = None
    ) -> Endpoint:
        span = sighting.file.span(sighting.start, sighting.end)
        library = self._libraries.as_used(sighting.signal.libraries, node, route)
        header = Trait(span) if library and library.header else self.traits.header(trail, endpoint, route)
        seconds = library.heartbeat if library and library.pings_on in ("", endpoint.method) else None
        if library and node.file.language in TRANSLATED:
            seconds = kept_alive(self.symbols, self.traits.intervals, library, self.traits.reach(trail))
        headers = self.traits.headers(trail, endpoint, route)
        headers |= {"Content-Encoding": library.encoding} if library and library.encoding else {}
        # A release from before the header and the heartbeat says `no-transform` all the same.
        earlier = (one for one in sighting.signal.libraries if one.since)
        if any(one.no_transform for one in ([library] if library else earlier)):
            headers["Cache-Control"] = "no-cache, no-transform"
        endpoint = replace(endpoint, code=Code(node, trail, route), headers=headers)
        return _with_traits(endpoint, header, Trait(span, seconds) if seconds else self.traits.heartbeat(trail))


def _quoted(sighting: Sighting) -> str:
    if sighting.signal.serves is not None:
        return "an MCP server" if sighting.signal.serves else "Flask-SSE"
    text = sighting.file.data[sighting.start : sighting.end].decode("utf-8", "replace")
    return re.split(r"[(<>\s]", text.removeprefix("new ").removeprefix("Flux<"))[0].rstrip(".")


def _unplaced(sighting: Sighting) -> Endpoint:
    evidence = Evidence(f"the app streams with {_quoted(sighting)}", sighting.file.span(sighting.start, sighting.end))
    file, content_type = sighting.file, sighting.signal.content_type
    return Endpoint(file.path, (evidence,), content_type=content_type, is_mcp=b"mcp" in file.data.lower())


def _with_traits(endpoint: Endpoint, header: Trait | None, heartbeat: Trait | None) -> Endpoint:
    if header:
        evidence = Evidence("it sends X-Accel-Buffering: no", header.span, True)
        endpoint = replace(
            endpoint, headers={**endpoint.headers, **UNBUFFERED}, evidence=(*endpoint.evidence, evidence)
        )
    if heartbeat and heartbeat.seconds:
        evidence = Evidence(f"it sends a heartbeat {how_often(heartbeat.seconds)}", heartbeat.span, True)
        endpoint = replace(endpoint, heartbeat=heartbeat.seconds, evidence=(*endpoint.evidence, evidence))
    return endpoint


def _inheriting(name: Node) -> list[Node]:
    """For a FastAPI router's `default_response_class`: its handlers in the same file that yield."""
    made = next((outer for outer in name.ancestors() if outer.call), None)
    default = made.call.keyword("default_response_class") if made and made.call else None
    router = name_of(made) if made and default and default.holds(name) else None
    decorators = (use.enclosing(DECORATORS) for use in syntax_of(name.file).named(router.text)) if router else ()
    functions = (one.parent.field("definition") for one in decorators if one and one.parent)
    own = (one for one in functions if one and not any(call.keyword("response_class") for call in one.decorators))
    return list(filter(yields, own))


def _by_method(handler: Handler, sighting: Sighting) -> list[Handler]:
    """A route for every method is two streams where its library pings on only one of them."""
    if handler.address.method or not any(library.pings_on for library in sighting.signal.libraries):
        return [handler]
    return [handler._replace(address=Address(handler.address.path, method)) for method in ("POST", "GET")]


def _only_starts(handler: Handler, sighting: Sighting) -> bool:
    """A route can reach the Go code that sets an MCP server up, as one for a restart does, and not serve it."""
    if sighting.file.language != GO or not sighting.file.data.startswith(b"New", sighting.start):
        return False
    if any(".ServeHTTP(" in one.text for one in handler.trail[-2:]):
        return False
    heads = (one.field_text("parameters") + one.field_text("result") for one in handler.trail if one.kind in FUNCTIONS)
    return not all(re.search(r"Handler|Writer|(?:SSE|HTTP)Server|(?:gin|echo)\.Context", head) for head in heads)


def _only_feeds(handler: Handler, sighting: Sighting) -> bool:
    """A Spring route that sends events to other clients' emitters returns none itself."""
    method = handler.place
    if not sighting.signal.pattern or method.file.language not in JVM or method.kind not in FUNCTIONS:
        return False
    # Kotlin infers the type of a body that is one expression.
    if not method.field("type") and not method.field_text("body").startswith("{"):
        return False
    return not _RETURNS_STREAM.search(method.field_text("type") + method.field_text("parameters"))


def _looks_served(function: Node, sighting: Sighting) -> bool:
    """Without a route, browser code that sets the header on a request must not pass for a server."""
    if sighting.file.language != SCRIPT or sighting.signal.pattern:
        return not sighting.signal.needs_route
    return bool(re.search(r"\b(?:res|reply|response|ctx|c)\.(?:set|write|header|raw|type)|Response\(", function.text))
