"""Limits on a silent socket: Node's, which are off by default, and Bun's, which is on."""

import os
import re
from collections.abc import Iterator
from math import inf

from sselint.app.options import called_at, resolved
from sselint.app.script_values import OPAQUE, Object, Value, limit_in_seconds
from sselint.app.symbols import is_default_export
from sselint.app.syntax import Node
from sselint.model import Limit, Origin, Setting
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.hop import AppHop
from sselint.platforms.apps.node.coverage import covers_stream, is_reached
from sselint.platforms.apps.node.stream import NodeStream

_SERVER_TIMEOUT = lazy_regex(rb"\.(?<!\bwindow\.)(?<!\bthis\.)(?:timeout(?=\s*=[^=])|setTimeout(?=\())")
_SOCKET_TIMEOUT = lazy_regex(rb"\b(?:req|request|res|response|reply|socket|connection|raw)\??\.setTimeout(?=\(|\?\.)")
_ON_TIMEOUT = lazy_regex(rb"""[sS]erver\.on\(["']timeout""")
_MAKES_SERVER = ("listen", "createServer", "createSecureServer", "getHttpServer", "serve", "createAdaptorServer")
_FASTIFY = (("fastify", "default"), ("fastify", "fastify"), ("@nestjs/platform-fastify", "FastifyAdapter"))
_LIFT = "call req.socket.setTimeout(0) in the stream's handler"
_BUN_SERVE = lazy_regex(rb"\bBun\.serve\b")
_BUN_TIMEOUT = lazy_regex(rb"\.timeout(?=(?:\?\.)?\(\s*[A-Za-z_][\w.! ]{0,60},)")
_DEFAULT_EXPORT = lazy_regex(rb"export default (?:\{|\w)")
_RUNS_FILE = lazy_regex(r"\bbun(?: run)?(?: --[\w-]+)* (?:\./)?([\w./-]+\.[cm]?[jt]sx?)\b")
_BUN_LIFT = "call server.timeout(request, 0) in the stream's handler, or set idleTimeout: 0"
BUN_IDLE, ELYSIA_IDLE = 10.0, 30.0


def hops(stream: NodeStream) -> Iterator[AppHop]:
    """Where several servers may be the stream's, the most lenient is taken."""
    for servers in (list(_node_limits(stream)), list(_bun_limits(stream))):
        if hop := max(servers, key=_allowed, default=None):
            yield from [hop] if hop.idle else ()


def _allowed(hop: AppHop) -> float:
    return inf if hop.idle is None else hop.idle.setting.value or 1e9


def _node_hop(name: str, place: Node, milliseconds: Value) -> AppHop:
    setting = limit_in_seconds(name, milliseconds, place)
    return AppHop("node", name, place.span, idle=setting and Limit("node-socket-timeout", setting, _LIFT))


def _is_lifted(stream: NodeStream, mark: Node) -> bool:
    """By the handler, whose own limit is meant, or for a handler that is not known."""
    return stream.code is None or stream.runs(mark)


def _node_limits(stream: NodeStream) -> Iterator[AppHop]:
    """The socket's own limit stands over the server's. A callback takes the place of closing the socket."""
    evaluator, own = stream.evaluator(), []
    for mark in stream.marks(b".setTimeout", _SOCKET_TIMEOUT):
        if _is_lifted(stream, mark):
            return
        node = called_at(mark.parent or mark)
        covering = (hook for hook in stream.app.middleware.hooks(mark) if covers_stream(stream, hook) is not False)
        if node and node.call and node.call.args and any(covering):
            is_plain = not node.call.args[1:] and not any(one.kind == "if_statement" for one in mark.ancestors())
            own.append(_node_hop("setTimeout", node, evaluator.value(node.call.args[0]) if is_plain else 0.0))
    yield from own or _server_limits(stream)


def _server_limits(stream: NodeStream) -> Iterator[AppHop]:
    evaluator = stream.evaluator()
    for mark in stream.marks(b"imeout", _SERVER_TIMEOUT):
        place = mark.parent.parent if mark.parent else None
        if not (place and mark.owner and _serves(stream, mark.owner)) or is_reached(stream, place) is False:
            continue
        written = place.call.args if place.call else place.children[1:]
        handlers = [*written[1:], *stream.marks(b"timeout", _ON_TIMEOUT)]
        is_handled = handlers and not re.search(r"\.(?:destroy|end)\(", place.text)
        if written and not is_handled:
            yield _node_hop("server.timeout", place, evaluator.value(written[0]))
    for made in (one for export in _FASTIFY for one in stream.calls_of(*export)):
        if made.call and made.call.args and stream.is_served_by(made) is not False:
            options = evaluator.value(made.call.args[0])
            if isinstance(options, Object) and (place := options.places.get("connectionTimeout")):
                yield _node_hop("connectionTimeout", place, options["connectionTimeout"])


def _serves(stream: NodeStream, server: Node) -> bool:
    """Whether an expression is an HTTP server, and not that of another app."""
    made = resolved(stream.app.symbols, server)
    call = made.call
    if call is None:
        is_fastifys = made.member and made.member[1].text == "server" and made.member[0].text != "this"
        return bool(made.member and is_fastifys and stream.is_served_by(made.member[0]) is not False)
    if call.name not in _MAKES_SERVER or (call.receiver and call.receiver.text in ("net", "tls")):
        return False
    listener = call.receiver if call.name in ("listen", "getHttpServer") else next(reversed(call.args), None)
    if listener is None or (listener.call and listener.call.name in _MAKES_SERVER):
        return listener is None or _serves(stream, listener)
    if listener.field("body"):
        return not stream.code or any(map(listener.holds, (stream.code.start, *stream.code.trail)))
    return stream.is_served_by(listener) is not False


def _bun_limits(stream: NodeStream) -> Iterator[AppHop]:
    servers = list(_bun_servers(stream))
    code = [stream.code.start, *stream.code.trail] if stream.code else []
    holding = [one for one in servers if any(map(one[0].holds, code))]
    # Beside a server of Node's, one that hands its requests to no app is for something else.
    has_other = stream.files(b"express()", b"astify(", b"new Koa(", b"NestFactory", b"@hono/node-server")
    is_web_app = stream.app.catalogue.programs.is_web_app(stream.app.root)
    with_app = [one for one in servers if re.search(r"\.fetch\b|Elysia", one[0].text)]
    for place, options, default in holding or ([] if has_other or is_web_app else with_app or servers):
        if not all(map(stream.is_for_other_path, stream.marks(b".timeout", _BUN_TIMEOUT))):
            return
        settings, name = Object().take(options), "idleTimeout"
        place, setting = settings.places.get(name, place), None
        if settings[name] != 0:
            unset = Setting(name, default, Origin.DEFAULT, place.span, "the default")
            setting = limit_in_seconds(name, settings[name], place, unit=1) or unset
        yield AppHop("bun", name, place.span, idle=setting and Limit("bun-idle-timeout", setting, _BUN_LIFT))


def _bun_servers(stream: NodeStream) -> Iterator[tuple[Node, Value, float]]:
    """Each with its options and its default limit."""
    evaluator = stream.evaluator()
    spelled = (called_at(mark.parent or mark) for mark in stream.marks(b"Bun.serve", _BUN_SERVE))
    for made in filter(None, [*spelled, *stream.calls_of("bun", "serve")]):
        if made.call and made.call.args:
            yield made, evaluator.value(made.call.args[0]), BUN_IDLE
    for made in stream.calls_of("elysia", "Elysia"):
        if made.call and b".listen(" in made.file.data and not stream.files(b"@elysiajs/node"):
            is_set = stream.files(b"idleTimeout")
            given = Object().take(evaluator.value(made.call.first()))["serve"]
            yield made, given or (OPAQUE if is_set else None), ELYSIA_IDLE
    started = _started_by_bun(stream)
    for mark in stream.marks(b"export default", _DEFAULT_EXPORT) if started else ():
        is_exported = any(map(is_default_export, (mark, mark.parent or mark)))
        if mark.file.path in started and is_exported and b"Bun.serve" not in mark.file.data:
            options = evaluator.value(mark)
            if "fetch" in Object().take(options) or stream.is_served_by(mark):
                yield mark, options if isinstance(options, Object) else None, BUN_IDLE


def _started_by_bun(stream: NodeStream) -> set[str]:
    """Bun serves the default export of the file that it is told to run."""
    app = stream.app
    texts = [app.codebase.text_of(os.path.join(app.root, name)) for name in ("package.json", "Dockerfile")]
    said = " ".join([*texts, *(word for one in app.containers for word in one.command)]).replace('", "', " ")
    is_worker = any(name.startswith("wrangler.") for name in app.catalogue.programs.files_in.get(app.root, ()))
    return {os.path.normpath(os.path.join(app.root, name)) for name in _RUNS_FILE.findall(said) if not is_worker}
