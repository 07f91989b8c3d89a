"""What every generator makes of the user's streams and upstream, before a template spells it for one proxy."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sselint.checks.limits import heartbeat_within, raised_within
from sselint.model import InputError, Stream
from sselint.model.duration import format_duration
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex

_HOST = r"(?:\[[0-9a-fA-F:.]+\]|[\w.-]+)"
_UPSTREAM = lazy_regex(
    rf"(?:(?P<scheme>https?)://)?(?P<authority>unix:(?P<socket>/[\w./@+-]+):?|(?P<host>{_HOST})(?::(?P<port>[0-9]{{1,5}}))?)"
    r"(?P<uri>/[\w./~%@:+,=-]*)?",
    re.ASCII | re.IGNORECASE,
)
_LISTEN = lazy_regex(rf"(?:({_HOST}):)?([0-9]{{1,5}})", re.ASCII)
_HOST_NAME = lazy_regex(r"[a-z0-9]+(?:(?:\.|-+)[a-z0-9]+)*")
# What has a meaning in no proxy's syntax, and reads the same before and after a URL is decoded.
_NOT_PLAIN = lazy_regex(r"[^\w./~@:+=-]|//|/\.\.?(?![^/])", re.ASCII)
_PORTS = range(1, 65536)
_USUAL_LIMIT = 60
_LONGEST_NAME = 60


class Upstream(NamedTuple):
    scheme: str
    # As the user wrote it: a host and perhaps a port, or a socket.
    authority: str
    host: str
    port: int
    socket: str
    # What replaces the route's path.
    uri: str

    @property
    def tls(self) -> bool:
        return self.scheme == "https"

    def uri_for(self, path: str) -> str:
        """A lone slash is how browsers spell an origin. Kept, it would turn /mcp/x into //x."""
        return "" if self.uri == "/" and not path.endswith("/") else self.uri


class Route(NamedTuple):
    """The requests whose path begins with `path`."""

    name: str
    path: str
    # What stands for `path` on the way to the app. Empty where nothing changes.
    replacement: str

    @property
    def pattern(self) -> str:
        """As a regex, with no backslash for a config's own quoting to take."""
        return re.sub(r"[.+]", r"[\g<0>]", self.path)


class Site(NamedTuple):
    # Empty for any host.
    host: str
    # The port at which clients speak TLS to it. 0 for none.
    tls: int
    # The longest path first, for the proxies that take the first match.
    routes: Sequence[Route]


def read_upstream(text: str) -> Upstream:
    """Raises InputError."""
    match = _UPSTREAM.fullmatch(text.strip())
    # The text is not repeated: it may hold a password or a token.
    if not match or int(match["port"] or 80) not in _PORTS or re.fullmatch("https?|[0-9]+", match["authority"]):
        raise InputError(
            "the upstream is not an address that can be written as it is: write it as http://127.0.0.1:8000, "
            "https://host/path or unix:/run/app.sock, with no password, query, variable, quote or space"
        )
    scheme = (match["scheme"] or "http").lower()
    port = int(match["port"] or (443 if scheme == "https" else 80))
    return Upstream(scheme, match["authority"], match["host"] or "", port, match["socket"] or "", match["uri"] or "")


def read_listen(text: str) -> tuple[str, int]:
    """The address, which may be empty, and the port. Raises InputError."""
    match = _LISTEN.fullmatch(text)
    if not match or int(match[2]) not in _PORTS:
        raise InputError(f'"{text}" is not an address to listen on: write it as 8080 or 127.0.0.1:8080')
    return match[1] or "", int(match[2])


def longest_silence(streams: Sequence[Stream]) -> float:
    return max(min(stream.heartbeat or stream.think_gap, stream.think_gap) for stream in streams)


def idle_limit(streams: Sequence[Stream], ceiling: float | None = None) -> int:
    """The limit that `--fix` would write, but not so short that it fails slow requests. Raises InputError."""
    silence = longest_silence(streams)
    if (limit := raised_within(silence, ceiling)) is None:
        beat = format_duration(heartbeat_within(ceiling or 0))
        raise InputError(
            f"the stream can be silent for {format_duration(silence)}, and this idle limit cannot be raised above "
            f"{format_duration(ceiling or 0)}: have the app send a heartbeat and add --heartbeat {beat}, or give a "
            "shorter --think-gap"
        )
    return max(limit, _USUAL_LIMIT)


def refuse_parameters(path: str) -> None:
    if parameter := re.search(r"[{}*]|(?<=/)[:<]", path):
        prefix = path[: parameter.start()]
        raise InputError(f'a route matches "{path}" letter for letter: give the part before the parameter, {prefix}')


def sites_for(streams: Sequence[Stream], upstream: Upstream | None) -> list[Site]:
    """One for each host, then one for any host if a stream names none. Such a stream goes into each."""
    paths = dict.fromkeys(_plain(stream.path or "/", "a path") for stream in streams)
    routes: dict[str, Route] = {}
    names: set[str] = set()
    for number, path in enumerate(paths, 1):
        replacement = _plain(upstream.uri_for(path), "the upstream's path") if upstream else ""
        name = "_".join(["stream", *re.findall("[a-z0-9]+", path.lower())])[:_LONGEST_NAME]
        # Two underscores are in no other name.
        name += f"__{number}" * (name in names)
        names.add(name)
        routes[path] = Route(name, path, replacement * (replacement != path))
    by_host = grouped((stream.host or "", stream) for stream in streams)
    sites = []
    for host in sorted(by_host, key=lambda host: not host):
        if host and not _HOST_NAME.fullmatch(host):
            raise InputError(f'"{host}" is not a host name: write it as api.example.com')
        own = dict.fromkeys(stream.path or "/" for stream in (*by_host[host], *by_host.get("", ())))
        tls = next((stream.port or 443 for stream in by_host[host] if stream.scheme == "https"), 0)
        sites.append(Site(host, tls, [routes[path] for path in sorted(own, key=len, reverse=True)]))
    return sites


def _plain(path: str, what: str) -> str:
    refuse_parameters(path)
    if odd := _NOT_PLAIN.search(path):
        raise InputError(
            f'{what} cannot hold "{odd[0]}" here, since proxies differ on how they match it: use letters, digits and '
            "-._~/@:+=, or give only the part before it"
        )
    return path
