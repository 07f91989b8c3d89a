"""Middleware that compresses or digests a response, and so sits on its events."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sselint.app.compressible import is_compressible, opts_out, says_no_transform
from sselint.app.imports import DEFAULT
from sselint.app.middleware import Hook
from sselint.app.packages import depends_on, release_of
from sselint.app.routes import file_route
from sselint.app.script_values import OPAQUE, Object, Regex, Value, truth
from sselint.app.syntax import FUNCTIONS, Node
from sselint.model import Buffering, Compression, Label, Origin, Response, Setting
from sselint.model.http import ACCEL, EVENT_STREAM
from sselint.model.logic import all_of
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.hop import AppHop
from sselint.platforms.apps.node.coverage import Factory, covers_stream, registrations
from sselint.platforms.apps.node.stream import NodeStream

_NO_TRANSFORM = 'send "Cache-Control: no-cache, no-transform" with the stream'
_FLUSH = lazy_regex(rb"\.flush\b")
_NAMES_RESPONSE = lazy_regex(r"(?i)(?:res\w*|raw|client|conn\w*|any|flushable|\})[)!\s]{0,3}$")
_DROPS_ACCEPT_ENCODING = lazy_regex(rb"""(?i)delete [\w.]+\[["']accept-encoding|accept-encoding["']\] ?=[^=]""")
_WRITES_RAW = lazy_regex(r"\.raw\b|\.hijack\(|\.sse\b|ctx\.res\b|\.respond\s*=\s*false|\bwriteHead\(")
_SETS_MEDIA_TYPE = lazy_regex(r"(?i)content-type|\.type\b|Stream\w*Response\(")
_LOOPS = frozenset({"for_in_statement", "for_statement", "while_statement", "do_statement"})
# The first release of the AI SDK that flushes what it pipes to a response.
_AI_SDK_FLUSHES = "7.0.20"


def _filtered(stream: NodeStream, test: Value, *arguments: Value) -> bool | None:
    """What a filter, or a regex for media types, says."""
    if isinstance(test, Regex):
        return bool(test.find(stream.media_type))
    answers = set(map(truth, _evaluator(stream).returns(test, *arguments)))
    return answers.pop() if len(answers) == 1 else None


def _evaluator(stream: NodeStream) -> Value:
    default = is_compressible(stream.media_type)
    return stream.evaluator(compression=Factory(filter=lambda *_: default), compressible=lambda *_: default)


def flushes(stream: NodeStream) -> bool:
    start = stream.code.start if stream.code else None
    if start and start.text.startswith("pipe") and "Stream" in start.text:
        release = release_of(start.file, "ai")
        return not (release and release.is_before(_AI_SDK_FLUSHES))
    return any(_follows_a_write(mark) and stream.may_run(mark) for mark in stream.marks(b".flush", _FLUSH))


def _follows_a_write(mark: Node) -> bool:
    """One that only follows the headers sends no event, and nor does a logger's."""
    function, owner = mark.enclosing(FUNCTIONS), mark.owner.text if mark.owner else ""
    before = mark.file.data[function.start : mark.start] if function else b""
    if not _NAMES_RESPONSE.search(owner[-40:]):
        return f"{owner}.write(".encode() in before
    return b"event-stream" not in before or b".write(" in before or bool(mark.enclosing(_LOOPS))


def _express(stream: NodeStream, options: Object, made: Node) -> bool | None:
    is_unasked = any(map(stream.may_run, stream.marks(b"ncoding", _DROPS_ACCEPT_ENCODING)))
    if flushes(stream) or is_unasked or _flushes_each_write(made, ""):
        return False
    if options["filter"] is None:
        return is_compressible(stream.media_type)
    return _filtered(stream, options["filter"], *stream.exchange())


def _flushes_each_write(made: Node, brotli_off: str = r"|\bbr:\s*false") -> bool:
    """Browsers prefer Brotli, so gzip's option alone does not help."""
    return all(re.search(one, made.text) for one in ("Z_(?:SYNC|FULL|PARTIAL)_FLUSH", f"OPERATION_FLUSH{brotli_off}"))


def _koa(stream: NodeStream, options: Object, made: Node) -> bool | None:
    if re.search(rf"\.compress\s*=\s*false|{_WRITES_RAW.pattern}", stream.text) or _flushes_each_write(made):
        return False
    if options["filter"] is None:
        return is_compressible(stream.media_type)
    return _filtered(stream, options["filter"], stream.media_type)


def _is_hono_before(made: Node, version: str) -> bool | None:
    """With no lock file, a range gets its newest release."""
    release = release_of(made.file, "hono")
    return bool(release.is_before(version)) if release else None


def _hono_compress(stream: NodeStream, options: Object, made: Node) -> bool | None:
    is_old = _is_hono_before(made, "4.6.17")
    # Later releases leave alone what Hono's own helpers have marked as chunked.
    if is_old is False and re.search(r"(?i)stream(?:SSE|Text)\(|transfer-encoding", stream.text):
        return False
    if "contentTypeFilter" in options:
        return _filtered(stream, options["contentTypeFilter"], stream.media_type)
    return is_old if stream.media_type == EVENT_STREAM else is_compressible(stream.media_type)


def _hono_etag(stream: NodeStream, options: Object, made: Node) -> bool | None:
    if stream.method not in (None, "GET") or re.search(r"""(?i)["']etag["']""", stream.text):
        return False
    return stream.media_type != EVENT_STREAM or _is_hono_before(made, "5.0.6")


class Library(NamedTuple):
    package: str
    export: str
    rule: str
    # Whether it acts on a stream, given its options and the call that makes it.
    acts: Callable[[NodeStream, Object, Node], bool | None]
    spares: Callable[[Response], bool] | None
    change: str


def _is_encoded(response: Response) -> bool:
    return says_no_transform(response) or "content-encoding" in response.headers


_ETAG = Library("hono/etag", "etag", "hono-etag", _hono_etag, None, "keep the route out of etag(), or use Hono 5.0.6")
_LIBRARIES = (
    Library("compression", DEFAULT, "express-compression", _express, opts_out, _NO_TRANSFORM),
    Library("koa-compress", DEFAULT, "koa-compress", _koa, _is_encoded, "set ctx.compress = false in the handler"),
    Library("hono/compress", "compress", "hono-compress", _hono_compress, _is_encoded, _NO_TRANSFORM),
    _ETAG,
)


def hops(stream: NodeStream) -> Iterator[AppHop]:
    if stream.media_type != EVENT_STREAM and not _SETS_MEDIA_TYPE.search(stream.text):
        # Nothing is compressed without a media type.
        return
    if stream.code is None and stream.files(b"no-transform"):
        return
    for library in _LIBRARIES:
        for made in stream.calls_of(library.package, library.export):
            yield from _held_by(stream, library, made)
    yield from _fastify(stream)
    yield from _next_js(stream)


def _options(stream: NodeStream, args: list[Node]) -> Object:
    return Object().take(_evaluator(stream).value(args[0]) if args else None)


def _setting(name: str, made: Node, on: bool | None) -> Setting[object]:
    if on is None:
        return Setting(f"whether {name} acts on the stream", None, Origin.UNKNOWN, made.span, "could not be followed")
    return Setting(name, True, Origin.EXPLICIT, made.span, "runs for the stream's route")


def _held_by(stream: NodeStream, library: Library, made: Node) -> Iterator[AppHop]:
    assert made.call
    places = list(registrations(stream, made, library.package, library.export))
    acts = library.acts(stream, _options(stream, made.call.args), made) if places else False
    name = f"{library.package if library.export == DEFAULT else library.export}()"
    # Several are most often the servers of different commands.
    for place, runs in sorted(places, key=lambda one: not one[1])[: acts is not False]:
        on = all_of([acts, runs])
        setting = _setting(name, made, on)
        hop = AppHop("node", name, place.span, spares=library.spares)
        if library is _ETAG:
            hop.buffering = Buffering(library.rule, setting, on, "etag() reads the whole stream", library.change)
        else:
            hop.compression = Compression(library.rule, setting, on, True, library.change, _handler(stream))
        yield hop


def _handler(stream: NodeStream) -> tuple[Label, ...]:
    return (Label(stream.code.start.span, "the stream starts here"),) if stream.code else ()


def _fastify(stream: NodeStream) -> Iterator[AppHop]:
    """It ignores `no-transform`, and hooks only the routes that are added once it has loaded."""
    route = stream.code.route if stream.code else None
    if route is None or _WRITES_RAW.search(stream.text) or re.search(r"\bcompress\s*:\s*false", route.text):
        return
    for name in stream.imported("@fastify/compress"):
        place = name.parent.parent if name.parent else None
        call = place.call if place else None
        if not (place and call and call.name == "register" and call.receiver):
            continue
        options = _options(stream, call.args[1:])
        is_awaited = place.parent is not None and place.parent.kind == "await_expression"
        is_beside = route.file is place.file and route.enclosing(FUNCTIONS) is place.enclosing(FUNCTIONS)
        if False in (options["global"], options["globalCompression"]) or (
            is_beside and (route.start < place.start or not is_awaited)
        ):
            continue
        types = options["customTypes"]
        acts = (stream.media_type != EVENT_STREAM and is_compressible(stream.media_type)) or (
            types is not None and (None if types is OPAQUE else _filtered(stream, types, stream.media_type))
        )
        if (on := all_of([acts, covers_stream(stream, Hook(place, call.receiver))])) is not False:
            setting = _setting("@fastify/compress", place, on)
            change = "give the route the option { compress: false }"
            compression = Compression("fastify-compress", setting, on, True, change, _handler(stream))
            yield AppHop("node", "@fastify/compress", place.span, compression=compression, spares=_has_own_encoding)


def _has_own_encoding(response: Response) -> bool:
    return response.headers.get("content-encoding", "identity") != "identity"


def _next_js(stream: NodeStream) -> Iterator[AppHop]:
    """A Pages API route is compressed, and an App Router route is not. Both get the config's headers."""
    place = stream.code and (stream.code.route or stream.code.start)
    if not (place and file_route(place.file) and depends_on(place.file, "next")):
        return
    from sselint.platforms.nextjs.config import next_app

    app = next_app(stream.app.project, stream.app.root)
    headers = app.headers_for(stream.app.request)
    if ACCEL in headers and app.file:
        yield AppHop("nextjs", "headers", app.file.span(0, 0), headers={ACCEL: headers[ACCEL]})
    if "/pages/api/" not in place.file.path:
        return
    is_edge = re.search(rb"""runtime\s*[:=]\s*["'](?:experimental-)?edge""", place.file.data)
    compression = app.compression(Response(stream.media_type, headers, 0, None, 0))
    if compression and app.has_own_server and not (is_edge or flushes(stream)):
        start = stream.code.start if stream.code else place
        yield AppHop("nextjs", "Pages API route", start.span, compression=compression, spares=opts_out)
