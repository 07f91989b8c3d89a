"""New blocks for streams, from what the user says of them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sselint.model import InputError, Snippet, Stream
from sselint.platforms.generating import longest_silence, read_listen, read_upstream, refuse_parameters
from sselint.platforms.nginx.fixing.wanted import essentials
from sselint.platforms.nginx.layout import quoted
from sselint.platforms.nginx.locations import normalised

_SERVER_NAME = re.compile(r"(?:\*\.)?[\w.-]+(?:\.\*)?|\[[0-9a-fA-F:.]+\]", re.ASCII)


class Site(NamedTuple):
    """What a whole server needs beyond its streams. An empty field is taken from their URLs."""

    names: Sequence[str] = ()
    listen: str | None = None
    certificate: str | None = None
    key: str | None = None


def location_blocks(streams: Sequence[Stream], upstream: str) -> list[Snippet]:
    """One for each path. Raises InputError."""
    return [Snippet("nginx/location.conf.j2", location) for location in _locations(streams, upstream)]


def settings_snippet(streams: Sequence[Stream], upstream: str | None) -> Snippet:
    """The directives alone, to include in a location. Raises InputError."""
    return Snippet("nginx/snippet.conf.j2", _directives(streams, upstream))


def server_blocks(streams: Sequence[Stream], upstream: str, site: Site) -> list[Snippet]:
    """One for each host and port that the streams name. A bare path goes into each. Raises InputError."""
    if bool(site.certificate) != bool(site.key):
        raise InputError("TLS needs both a certificate and its key")
    by_server: dict[tuple[str | None, str], list[Stream]] = {}
    for stream in streams:
        if stream.host:
            by_server.setdefault((None if site.names else stream.host, _listen(site, stream)), []).append(stream)
    bare = [stream for stream in streams if not stream.host]
    snippets = []
    for (host, listen), own in by_server.items() or {(None, _listen(site, Stream())): []}.items():
        names = site.names or [host or "_"]
        if wrong := [name for name in names if not _SERVER_NAME.fullmatch(name)]:
            raise InputError(f'"{wrong[0]}" is not a server name: write it as api.example.com or *.example.com')
        variables = {
            "names": names,
            "listen": listen,
            "certificate": site.certificate and _file(site.certificate),
            "key": site.key and _file(site.key),
            "locations": _locations([*own, *bare], upstream),
        }
        snippets.append(Snippet("nginx/server.conf.j2", variables))
    return snippets


def _listen(site: Site, stream: Stream) -> str:
    """Without a certificate, TLS ends further out, so the port of an https URL is not this server's."""
    same_scheme = (stream.scheme == "https") == bool(site.certificate)
    listen = site.listen or str((same_scheme and stream.port) or (443 if site.certificate else 80))
    read_listen(listen)
    return listen


def _file(path: str) -> str:
    if not path.isprintable() or "$" in path:
        raise InputError('the name of a certificate or key cannot hold "$" or a control character')
    return quoted(path)


def _locations(streams: Sequence[Stream], upstream: str) -> list[dict[str, object]]:
    by_path: dict[str, list[Stream]] = {}
    for stream in streams:
        by_path.setdefault(_path(stream.path or "/"), []).append(stream)
    return [{"path": quoted(path), **_directives(own, upstream, path)} for path, own in by_path.items()]


def _path(written: str) -> str:
    path = normalised(written)
    if not path.isprintable():
        raise InputError("a path cannot hold a line break or another control character")
    refuse_parameters(path)
    return path


def _directives(streams: Sequence[Stream], upstream: str | None, path: str = "/") -> dict[str, object]:
    return {**_target(upstream, path), "settings": essentials(longest_silence(streams))}


def _target(upstream: str | None, path: str) -> dict[str, object]:
    if upstream is None:
        return {"upstream": None, "upstream_uri": None, "upstream_tls": False}
    target = read_upstream(upstream)
    uri = target.uri_for(path)
    return {
        "upstream": f"{target.scheme}://{target.authority}{uri}",
        "upstream_uri": uri or None,
        "upstream_tls": target.tls,
    }
