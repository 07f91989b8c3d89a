"""What is known about one event stream."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from operator import attrgetter
from typing import Any, NamedTuple

from sselint.model.grades import Certainty
from sselint.model.http import EVENT_STREAM, Request, Response, address_label
from sselint.model.problem import InputError
from sselint.model.regexes import lazy_regex
from sselint.model.span import Span

DEFAULT_THINK_GAP = 240.0
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "QUERY")
_ADDRESS = lazy_regex(
    r"(?:(?P<method>[A-Za-z]+)\s+)?"
    r"(?:(?P<scheme>https?)://(?:[^/@\s]*@)?(?P<host>\[[^\]]+\]|[^/:?#\s]+)(?::(?P<port>[0-9]{1,5}))?)?"
    r"(?P<path>/[^?#\s]*)?(?:\?(?P<query>[^#\s]*))?(?:#\S*)?",
    re.IGNORECASE,
)


class Evidence(NamedTuple):
    """One reason to think that a route streams."""

    text: str
    span: Span | None = None
    # It shows the response's heartbeat or headers, and so also speaks for a declared stream.
    is_trait: bool = False

    def __str__(self) -> str:
        return f"{self.text} ({self.span.place})" if self.span else self.text


@dataclass(slots=True, eq=False)
class Stream:
    """A request and how its response behaves. An address part is None where it is not known. Times are seconds."""

    path: str | None = None
    method: str | None = None
    scheme: str | None = None
    host: str | None = None
    port: int | None = None
    query: str = ""
    think_gap: float = DEFAULT_THINK_GAP
    heartbeat: float | None = None
    max_duration: float | None = None
    content_type: str = EVENT_STREAM
    origin_headers: Mapping[str, str] = field(default_factory=dict)
    # Names of hops: from the client inwards, and those that the stream does not pass.
    order: Sequence[str] = ()
    bypasses: Sequence[str] = ()
    certainty: Certainty = Certainty.DECLARED
    evidence: tuple[Evidence, ...] = ()

    def at(self, address: str) -> "Stream":
        """This stream at `[METHOD ]PATH-OR-URL`."""
        match = _ADDRESS.fullmatch(address.strip())
        if not match or not (match["host"] or match["path"]):
            raise InputError(f'"{address}" is not a stream: write a path (/mcp) or a URL (https://example.com/mcp)')
        method = (match["method"] or self.method or "GET").upper()
        if method not in METHODS:
            raise InputError(f'"{method}" is not an HTTP method: use one of {", ".join(METHODS)}')
        return replace(
            self,
            method=method,
            scheme=match["scheme"] and match["scheme"].lower(),
            host=match["host"] and match["host"].lower().rstrip("."),
            port=int(match["port"]) if match["port"] else None,
            path=match["path"] or "/",
            query=match["query"] or "",
        )

    def sent_as(self, request: Request, evidence: tuple[Evidence, ...], certainty: Certainty) -> "Stream":
        """This stream at a request's address. Quicker than `replace`, for a copy at each of thousands of routes."""
        values: tuple[Any, ...] = (*request[:6], *_traits(self), certainty, evidence)
        return Stream(*values)

    @property
    def request(self) -> Request:
        address = self.path, self.method, self.scheme, self.host, self.port, self.query
        return Request(*address, {"accept": self.media_type}, None, self.certainty is Certainty.DECLARED)

    @property
    def response(self) -> Response:
        """As the app sends it."""
        headers = {name.lower(): value for name, value in self.origin_headers.items()}
        is_declared = self.certainty is Certainty.DECLARED
        return Response(self.media_type, headers, self.think_gap, self.heartbeat, self.duration, is_declared)

    @property
    def likeness(self) -> Hashable:
        """The same for streams that differ only in their address."""
        times = self.think_gap, self.heartbeat, self.max_duration
        return self.method, self.certainty, self.content_type, times, *self.origin_headers.items()

    @property
    def label(self) -> str:
        return address_label(self.method, self.scheme, self.host, self.port, self.path)

    @property
    def duration(self) -> float:
        """How long the whole response may take."""
        return self.max_duration or self.think_gap

    @property
    def media_type(self) -> str:
        return self.content_type.partition(";")[0].strip().lower()


_traits = attrgetter(*(own.name for own in fields(Stream)[6:-2]))
