"""A stream's request and its response, as they are at one point of the path."""

from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from sselint.model.regexes import lazy_regex
from sselint.model.span import Span

EVENT_STREAM = "text/event-stream"
ACCEL = "x-accel-buffering"
# Of a heartbeat that is sent at an interval which no file gives. It shortens no silence, and any known one is shorter.
UNKNOWN_INTERVAL = inf
# In a test of a header: those of a WebSocket and of gRPC, which a stream's client does not send.
OTHER_PROTOCOL = lazy_regex(r"(?i)upgrade|websocket|grpc")

_LOCAL_HOST = lazy_regex(r"[^.]*|[0-9.]+|\[.*|.*\.(?:localhost|local|internal|svc)")
_USUAL_PORTS = {"http": 80, "https": 443}


class Request(NamedTuple):
    """A part is None where it is not known."""

    path: str | None = None
    method: str | None = None
    scheme: str | None = None
    host: str | None = None
    port: int | None = None
    query: str = ""
    # Those that are known, by lower-case name.
    headers: Mapping[str, str] = {"accept": EVENT_STREAM}
    # What the hop in front speaks. None where that is the client, or does not say.
    http_version: str | None = None
    # The user gave the address, so its query is whole and its path is meant.
    is_declared: bool = False

    def __hash__(self) -> int:
        """By the address alone, since a mapping has no hash."""
        return hash(self[:6])

    @property
    def public_host(self) -> str | None:
        """The host, unless it is one that clients on the internet cannot have asked for."""
        return None if not self.host or _LOCAL_HOST.fullmatch(self.host) else self.host

    @property
    def asked_host(self) -> str | None:
        """The host to route by. Without a scheme it comes from no URL, and may be only a container's own name."""
        return self.host if self.scheme else self.public_host

    @property
    def asked_port(self) -> int | None:
        return self.port or _USUAL_PORTS.get(self.scheme or "")

    @property
    def label(self) -> str:
        return address_label(self.method, self.scheme, self.host, self.port, self.path)


def address_label(method: str | None, scheme: str | None, host: str | None, port: int | None, path: str | None) -> str:
    """It has no query, which may hold a token."""
    origin = f"{f'{scheme}://' if scheme else ''}{host or ''}{f':{port}' if port else ''}"
    return f"{method or ''} {origin}{path or '/...'}".strip()


class Response(NamedTuple):
    """Times are seconds."""

    media_type: str
    # By lower-case name.
    headers: Mapping[str, str]
    think_gap: float
    heartbeat: float | None
    duration: float
    # The user has listed the headers, so one that is missing is not sent.
    headers_known: bool = False
    # A hop further in holds the bytes.
    held: bool = False
    # The setting by which the hop just inside sends no chunks.
    unchunked_by: Span | None = None

    @property
    def silence(self) -> float:
        """The longest time without a byte. A heartbeat cannot get past a hop that holds bytes."""
        return min(self.heartbeat, self.think_gap) if self.heartbeat and not self.held else self.think_gap

    @property
    def is_silence_known(self) -> bool:
        """If not, `silence` is only the most that it can be."""
        return self.held or self.heartbeat != UNKNOWN_INTERVAL

    @property
    def accel(self) -> str | None:
        """The value of X-Accel-Buffering."""
        return self.headers.get(ACCEL, "").strip().lower() or None
