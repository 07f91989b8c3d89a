"""A Go program's HTTP servers, and the WriteTimeout of each."""

import re
from collections.abc import Iterator

from sselint.app.options import called_at
from sselint.app.packages import release_of
from sselint.app.syntax import Node
from sselint.model import Origin, Setting
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.go.flow import At
from sselint.platforms.apps.go.names import assigned, calls_in, found_in, keyed, selected
from sselint.platforms.apps.go.stream import GoStream

SERVER = "net/http.Server"
LISTENS = {f"net/http.{name}" for name in ("ListenAndServe", "ListenAndServeTLS", "Serve", "ServeTLS")}
# The methods with which a framework, or an MCP server, starts a server of its own.
STARTS = ("Run", "RunTLS", "RunListener", "Start", "StartTLS", "StartAutoTLS", "StartH2CServer")
_MAKES_SERVER = (b"http.Server{", b"http.ListenAndServe", b"http.Serve(", b"gin.Default(", b"gin.New(", b"echo.New(")
_FOR_OPERATORS = lazy_regex(r"metrics|health|ready|live|debug|pprof|ping|callback")
_ECHO = "github.com/labstack/echo"
_ROUTERS = ("github.com/gin-gonic/gin.Default", "github.com/gin-gonic/gin.New", f"{_ECHO}.New")


def servers_at(stream: GoStream, at: At) -> list[At]:
    """What makes the server that an expression stands for. Echo's own is known by what makes the Echo."""
    sides = at.node.member
    is_echos = sides and sides[1].text in ("Server", "TLSServer") and not stream.names.definition(at.node)
    return stream.flow.origins(At(sides[0], at.stack) if sides and is_echos else at)


def all_servers(stream: GoStream) -> Iterator[At]:
    names = stream.names
    for root in stream.sources(*_MAKES_SERVER):
        made = (name.parent.parent for name in found_in(root, rb"Server\{") if name.parent)
        yield from (At(one) for one in made if one and names.type_of(one) == SERVER)
        for call in calls_in(root, "ListenAndServe|ListenAndServeTLS|Serve|New|Default"):
            name = names.qualified(call)
            members = (selected(one.node) for one in (stream.flow.aliases(At(call)) if name in _ROUTERS else ()))
            if name in LISTENS or any(one and one[1] in STARTS for one in members):
                yield At(call)


def settings_of(stream: GoStream, server: At, field: str) -> list[At]:
    """What a field is given, in turn."""
    node, stack, _ = server
    given = [At(value, stack) for value in [keyed(node, field) if node.kind == "composite_literal" else None] if value]
    for option in node.call.args if node.call else ():
        # mcp-go is handed the server that it is to start.
        if option.call and re.fullmatch(r"With\w*HTTPServer", option.call.name) and option.call.args:
            own = servers_at(stream, At(option.call.args[0], stack))
            given += (value for one in own if not one.node.call for value in settings_of(stream, one, field))
    is_variable = node.kind == "identifier"
    starts = [At(one, stack) for one in stream.names.occurrences(node)] if is_variable else [server]
    uses = (stream.flow.uses(start) for start in starts)
    for alias in dict.fromkeys(
        one for own in uses for name in (field, "Server", "TLSServer") for one in own.get(name, ())
    ):
        member = selected(alias.node)
        if member and member[1] in ("Server", "TLSServer"):
            member = selected(member[0])
        if member and member[1] == field and (value := assigned(member[0])):
            given.append(At(value[0], alias.stack, value[1]))
    return given


def handler_of(stream: GoStream, server: At) -> list[At]:
    """Empty for the default mux."""
    call = server.node.call
    if call and stream.names.qualified(server.node) in LISTENS:
        given = [At(arg, server.stack) for arg in call.args[-1:]]
    else:
        given = [server] if call else settings_of(stream, server, "Handler")
    return [one for one in given if one.node.kind != "nil"]


def default_mux_servers(stream: GoStream, near: Node) -> list[At]:
    servers = [one for one in all_servers(stream) if not handler_of(stream, one)]
    return [one for one in servers if one.node.file.directory == near.file.directory] or servers


def may_serve_anything(stream: GoStream, server: At) -> bool:
    """False where all its routes are in plain sight and none can stream, as for metrics and health checks."""
    handlers = [one for given in handler_of(stream, server) for one in stream.flow.origins(given)]
    if not handlers:
        return bool(stream.sources(b"http.Handle(", b"http.HandleFunc("))
    return not all(is_for_operators(stream, made) for made in handlers)


def is_for_operators(stream: GoStream, handler: At) -> bool:
    routes = (called_at(one[0]) for alias in stream.flow.aliases(handler) if (one := selected(alias.node)))
    calls = (one.call for one in routes if one and one.call and one.call.name.startswith("Handle"))
    paths = [call.args[0].text for call in calls if call and call.args]
    return "promhttp" in handler.node.text or (bool(paths) and all(map(_FOR_OPERATORS.search, paths)))


def port_of(stream: GoStream, server: At) -> str | None:
    call = server.node.call
    given = [At(call.args[0], server.stack)] if call and call.args else settings_of(stream, server, "Addr")
    found = re.search(r":([0-9]+)$", str(stream.values.of(given[-1]))) if given else None
    return found and found[1]


def default_limit(stream: GoStream, server: At) -> Setting[float] | None:
    """The server that Echo 5.0 starts has a WriteTimeout of its own. That of the previews of 5.0 has none."""
    is_echo = stream.names.qualified(server.node).startswith(f"{_ECHO}.New")
    release = release_of(server.node.file, f"{_ECHO}/v5") if is_echo else None
    is_set = any("BeforeServeFunc" in root.text for root in stream.sources(b".WriteTimeout")) if release else False
    if release and release.is_before("5.1.0") and "-" not in release.span.line_text and not is_set:
        return Setting("WriteTimeout", 30.0, Origin.DEFAULT, server.node.span, "the default of Echo 5.0")
    return None


def limit_of(stream: GoStream, made: At, field: str) -> Setting[float] | None:
    """A timeout of a server or a client. None where there is no limit."""
    values = stream.values
    judged = ((values.runs(one.node, one.stack, made.node), one) for one in settings_of(stream, made, field))
    given = [(runs, one) for runs, one in judged if runs is not False]
    seconds = values.as_seconds(values.last_of([(runs, values.of(one)) for runs, one in given])) if given else 0
    if seconds is not None and seconds <= 0:
        return None
    value = given[-1][1].node
    span = (value.enclosing(frozenset({"keyed_element", "assignment_statement"})) or value).span
    if seconds is None or not any(runs for runs, _ in given):
        return Setting(field, None, Origin.UNKNOWN, span, "this is decided when the program runs")
    is_literal = re.fullmatch(r"[0-9\s*]*time\.[A-Z]\w+[\s*0-9]*", value.text)
    return Setting(field, seconds, Origin.EXPLICIT, span, "set here" if is_literal else "as the project's files set it")
