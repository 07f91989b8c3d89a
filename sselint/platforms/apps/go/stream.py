"""One stream's request at one Go program."""

import re
from functools import cached_property

from sselint.app.files import GO, SCRIPT, searched_in
from sselint.app.syntax import Node, syntax_of
from sselint.model.endpoint import sample_of
from sselint.model.http import EVENT_STREAM
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.app import App
from sselint.platforms.apps.go.flow import Flow
from sselint.platforms.apps.go.names import Names
from sselint.platforms.apps.go.settings import Settings
from sselint.platforms.apps.go.values import Values
from sselint.sources.project import Project

_TAKES_REQUEST = lazy_regex(r"\b(?:ResponseWriter|http\.Request|(?:gin|echo)\.Context)\b")
_ASKS_FOR_EVENTS = lazy_regex(
    rb"""(?i)accept["']?\s*[:,]\s*["'`][^"'`\n]*text/event-stream|fetchEventSource|new SSE\("""
)


def takes_request(function: Node) -> bool:
    listed = function.field("parameters")
    kinds = (one.field("type") for one in (listed.children if listed else ()))
    return any(kind and kind.kind != "function_type" and _TAKES_REQUEST.search(kind.text) for kind in kinds)


def _flow(project: Project) -> Flow:
    return Flow(Names(searched_in(project)))


def _has_client_that_asks(project: Project) -> bool:
    pages = searched_in(project).holding(SCRIPT, b"/event-stream", b"EventSource", b"SSE(")
    return any(_ASKS_FOR_EVENTS.search(file.data) for file in pages)


class GoStream:
    def __init__(self, app: App) -> None:
        self.app = app
        self.flow = app.project.once(_flow)
        self.names = self.flow.names
        endpoint, request = app.endpoint, app.request
        # Go's routers are mostly mounted at the root, so a path whose start is not known is still the best guess.
        route = endpoint.path if endpoint else None
        self.path = request.path or (route and sample_of(route))
        self.method = request.method or (endpoint and endpoint.method) or "GET"
        known = {"path": self.path, "route": re.sub(r"\{(\w+)\}", r":\1", route) if route else self.path}
        accept = EVENT_STREAM if self.accepts_events else "*/*" if request.is_declared else None
        headers = {"accept": accept, "upgrade": "", "accept-encoding": "gzip, deflate, br"}
        self.values = Values(self.flow, app.shared(Settings), {**known, "method": self.method, **headers})

    @cached_property
    def accepts_events(self) -> bool:
        """EventSource and MCP clients say so. `fetch`, which a POST needs, does only if it is told to."""
        endpoint = self.app.endpoint
        return (
            self.method == "GET" or bool(endpoint and endpoint.is_mcp) or self.app.project.once(_has_client_that_asks)
        )

    def sources(self, *needles: bytes) -> list[Node]:
        """The program's files that hold any of these, parsed."""
        return [syntax_of(file).root for file in self.app.files(GO, *needles)]
