"""A Go program's HTTP servers, and the WriteTimeout of each."""

import re
from collections.abc import Iterator

from sselint.app.packages import release_of
from sselint.app.syntax import Node
from sselint.model import Origin, Setting
from sselint.platforms.apps.go.flow import At
from sselint.platforms.apps.go.names import assigned, call_of, calls_in, found_in, keyed, selected
from sselint.platforms.apps.go.visit import Visit

SERVER = "net/http.Server"
LISTENS = {f"net/http.{name}" for name in ("ListenAndServe", "ListenAndServeTLS", "Serve", "ServeTLS")}
# The methods with which a framework, or an MCP server, starts a server of its own.
STARTS = ("Run", "RunTLS", "RunListener", "Start", "StartTLS", "StartAutoTLS", "StartH2CServer")
_MAKES_SERVER = (b"http.Server{", b"http.ListenAndServe", b"http.Serve(", b"gin.Default(", b"gin.New(", b"echo.New(")
_ECHO = "github.com/labstack/echo"
_ROUTERS = ("github.com/gin-gonic/gin.Default", "github.com/gin-gonic/gin.New", f"{_ECHO}.New")


def servers_at(visit: Visit, at: At) -> list[At]:
    """What makes the server that an expression stands for. Echo's own is known by what makes the Echo."""
    sides = at.node.member
    is_echos = sides and sides[1].text in ("Server", "TLSServer") and not visit.names.definition(at.node)
    return visit.flow.origins(At(sides[0], at.stack) if sides and is_echos else at)


def all_servers(visit: Visit) -> Iterator[At]:
    names = visit.names
    for root in visit.sources(*_MAKES_SERVER):
        made = (name.parent.parent for name in found_in(root, rb"Server\{") if name.parent)
        yield from (At(one) for one in made if one and names.type_of(one) == SERVER)
        for call in calls_in(root, "ListenAndServe|ListenAndServeTLS|Serve|New|Default"):
            name = names.qualified(call)
            members = (selected(one.node) for one in (visit.flow.aliases(At(call)) if name in _ROUTERS else ()))
            if name in LISTENS or any(one and one[1] in STARTS for one in members):
                yield At(call)


def settings_of(visit: Visit, server: At, field: str) -> list[At]:
    """What a field is given, in turn."""
    node, stack, _ = server
    given = [At(value, stack) for value in [keyed(node, field) if node.kind == "composite_literal" else None] if value]
    for option in node.call.args if node.call else ():
        # mcp-go is handed the server that it is to start.
        if option.call and re.fullmatch(r"With\w*HTTPServer", option.call.name) and option.call.args:
            own = servers_at(visit, At(option.call.args[0], stack))
            given += (value for one in own if not one.node.call for value in settings_of(visit, one, field))
    is_variable = node.kind == "identifier"
    starts = [At(one, stack) for one in visit.names.occurrences(node)] if is_variable else [server]
    uses = (visit.flow.uses(start) for start in starts)
    for alias in dict.fromkeys(
        one for own in uses for name in (field, "Server", "TLSServer") for one in own.get(name, ())
    ):
        member = selected(alias.node)
        if member and member[1] in ("Server", "TLSServer"):
            member = selected(member[0])
        if member and member[1] == field and (value := assigned(member[0])):
            given.append(At(value[0], alias.stack, value[1]))
    return given


def handler_of(visit: Visit, server: At) -> list[At]:
    """Empty for the default mux."""
    call = server.node.call
    if call and visit.names.qualified(server.node) in LISTENS:
        given = [At(arg, server.stack) for arg in call.args[-1:]]
    else:
        given = [server] if call else settings_of(visit, server, "Handler")
    return [one for one in given if one.node.kind != "nil"]


def default_mux_servers(visit: Visit, near: Node) -> list[At]:
    servers = [one for one in all_servers(visit) if not handler_of(visit, one)]
    return [one for one in servers if one.node.file.directory == near.file.directory] or servers


def may_serve_anything(visit: Visit, server: At) -> bool:
    """False where all its routes are in plain sight and none can stream, as for metrics and health checks."""
    handlers = [one for given in handler_of(visit, server) for one in visit.flow.origins(given)]
    if not handlers:
        return bool(visit.sources(b"http.Handle(", b"http.HandleFunc("))
    for made in handlers:
        if "promhttp" in made.node.text:
            continue
        routes = [call_of(one[0]) for alias in visit.flow.aliases(made) if (one := selected(alias.node))]
        paths = [
            one.call.args[0].text
            for one in routes
            if one and one.call and one.call.name.startswith("Handle") and one.call.args
        ]
        if not paths or not all(
            re.search(r"metrics|health|ready|live|debug|pprof|ping|callback", path) for path in paths
        ):
            return True
    return False


def port_of(visit: Visit, server: At) -> str | None:
    call = server.node.call
    given = [At(call.args[0], server.stack)] if call and call.args else settings_of(visit, server, "Addr")
    found = re.search(r":([0-9]+)$", str(visit.values.of(given[-1]))) if given else None
    return found and found[1]


def default_limit(visit: Visit, server: At) -> Setting[float] | None:
    """The server that Echo 5.0 starts has a WriteTimeout of its own. That of the previews of 5.0 has none."""
    is_echo = visit.names.qualified(server.node) == f"{_ECHO}.New"
    release = release_of(server.node.file, f"{_ECHO}/v5") if is_echo else None
    if release and release.is_before("5.1.0") and "-" not in release.span.line_text:
        return Setting("WriteTimeout", 30.0, Origin.DEFAULT, server.node.span, "the default of Echo 5.0")
    return None


def limit_of(visit: Visit, made: At, field: str) -> Setting[float] | None:
    """A timeout of a server or a client. None where there is no limit."""
    values = visit.values
    judged = ((values.runs(one.node, one.stack, made.node), one) for one in settings_of(visit, made, field))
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
