"""A stream as the source shows it, and the spelling of its path."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from sselint.model.http import EVENT_STREAM
from sselint.model.regexes import lazy_regex
from sselint.model.stream import Evidence, Stream

# Stands in a string for a part that only the running program knows.
UNKNOWN = "\0"
UNBUFFERED = {"X-Accel-Buffering": "no"}
_PARAMETER = lazy_regex(
    r"\(\?P?<(\w+)>[^)]*\)|<(?:\w+:)?(\w+)>|\{\*?(\w+)(?:[^{}]|\{[^{}]*\})*\}|(?<=/):(\w+)(?:\{[^}]*\}|\([^)]*\))?[?*+]?"
    r"|\[+(?:\.\.\.)?(\w+)\]+|\*+(\w*)|\([^)]*\)"
)
_PLACEHOLDER = lazy_regex(r"\{\w*\}")


class Address(NamedTuple):
    """A path as frameworks spell it, perhaps with UNKNOWN parts."""

    path: str
    method: str | None = None


@dataclass(eq=False, repr=False)
class Endpoint:
    """`path` has `{name}` for each parameter. It is None where all we know is that the service streams."""

    file: str
    evidence: tuple[Evidence, ...]
    path: str | None = None
    method: str | None = None
    # False where a prefix that could not be worked out may come before `path`.
    whole: bool = False
    # The path is the one that a browser asks for, not the one that the app is asked for.
    public: bool = False
    content_type: str = EVENT_STREAM
    headers: Mapping[str, str] = field(default_factory=dict)
    heartbeat: float | None = None
    # The URL of another service's stream whose body it passes on, heartbeats and all.
    pipes: str = ""
    # Its file speaks of MCP.
    is_mcp: bool = False
    # An MCP server that is started by itself, not mounted in an app, and the port that it is given.
    runs_alone: bool = False
    port: int | None = None
    # The handler's `app.handlers.Code`. None where only a page, a document or unparsed text shows the stream.
    code: Any = None

    def at(self, address: Address) -> "Endpoint":
        written = address.path.lstrip("/") if address.path.lstrip("/").startswith(UNKNOWN) else address.path
        whole = not written.startswith(UNKNOWN)
        path = _tidy("/" + written.lstrip(UNKNOWN + "/"))
        known = whole or bool(_PLACEHOLDER.sub("", path).strip("/"))
        return replace(self, path=path if known else None, method=address.method, whole=whole)

    def takes(self, path: str) -> bool:
        """Whether a request's path fits as much as is known of this one."""
        return bool(self.path) and (same_route if self.whole else ends_alike)(self.path or "", path)

    def describe(self, template: Stream) -> Stream:
        """The user's own heartbeat stands over one that was read."""
        return replace(
            template,
            path=self.path if self.whole else None,
            method=self.method,
            content_type=self.content_type,
            origin_headers=self.headers,
            heartbeat=template.heartbeat or self.heartbeat,
            evidence=self.evidence,
        )


def joined(prefix: str, path: str) -> str:
    return f"{prefix.rstrip('/')}/{path.lstrip('/')}" if path else prefix


def _tidy(path: str) -> str:
    path = _PARAMETER.sub(lambda found: "{" + (next(filter(None, found.groups()), "") or "path") + "}", path)
    path = re.sub(r"[\^$?\\]", "", path)
    path = re.sub(f"{UNKNOWN}+", "{value}", path)
    return re.sub(r"/+", "/", "/" + re.sub(r"[\s#]", "", path))


def sample_of(path: str) -> str:
    """A request's path that fits. A digit passes the patterns that configs use for ids, names and hashes alike."""
    return _PLACEHOLDER.sub("1", path)


def with_parameters(path: str, template: str) -> str:
    """A request's path, with the parameters of the route that it ends as. Undoes `sample_of`."""
    steps = path.split("/")
    for back, step in enumerate(reversed(template.split("/")[1:][-len(steps) :]), 1):
        if steps[-back] == sample_of(step):
            steps[-back] = step
    return "/".join(steps)


def ends_alike(path: str, other: str) -> bool:
    """Whether the shorter path is the end of the longer one. A parameter stands for any segment."""
    pairs = list(zip(reversed(path.strip("/").split("/")), reversed(other.strip("/").split("/")), strict=False))
    fits = all(one == two or "{" in one + two for one, two in pairs)
    return fits and any(one == two and "{" not in one for one, two in pairs)


def same_route(path: str, other: str) -> bool:
    return path == other or (path.strip("/").count("/") == other.strip("/").count("/") and ends_alike(path, other))
