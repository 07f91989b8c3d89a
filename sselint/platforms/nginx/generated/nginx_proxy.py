"""nginx-proxy writes a server for each container's VIRTUAL_HOST, and includes the user's files from vhost.d."""

import os
import re
from collections.abc import Iterator, Sequence
from hashlib import sha1
from typing import NamedTuple

from sselint.model import Service, Span
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.platforms.nginx.base_config import Base
from sselint.platforms.nginx.generated.hosts import MAIN, File, Host, containers, files_under, start_of
from sselint.platforms.nginx.layout import quoted
from sselint.platforms.nginx.reading.version import Version
from sselint.sources.project import Project
from sselint.sources.values import Value
from sselint.topology.catalogue import catalogue_of
from sselint.topology.deployments import variables_for

_PROGRAM = "nginx-proxy"
_IMAGE = "(?:nginxproxy|jwilder|nginx-proxy)/nginx-proxy"
_VHOSTS = "/etc/nginx/vhost.d"
_PROXY_CONF = "/etc/nginx/proxy.conf"
_GENERATED = "/etc/nginx/conf.d/default.conf"
# All that follows is as nginx.tmpl in its repository has it, as of 1.11.
_MAIN = "http { keepalive_timeout 65; include /etc/nginx/conf.d/*.conf; }"
_BUFFERS_SINCE = (1, 5)
# The first release whose nginx speaks HTTP/1.1 to upstreams by default.
_NEW_NGINX_SINCE = (1, 10, 2)
_PASSES = {
    "uwsgi": "uwsgi_pass ",
    "fastcgi": "fastcgi_pass ",
    "grpc": "grpc_pass grpc://",
    "https": "proxy_pass https://",
}
_FOR_TLS = ("LETSENCRYPT_HOST", "ACME_HOST", "CERT_NAME")
_SETTING = lazy_regex("|".join(("VIRTUAL_", *_FOR_TLS)))
_FRAGMENT = lazy_regex(r"(?:_[0-9a-f]{40})?_location(?:_override)?$")
# A host whose name no file gives.
_UNNAMED = "_"


class _Route(NamedTuple):
    path: str
    # The pass directive.
    passing: str
    service: Service | None = None
    has_tls: bool = False
    # Its host may be written in an env file, of which a report shows nothing.
    is_private: bool = False


def hosts(project: Project, paths: Sequence[str]) -> Iterator[Host]:
    placed: set[File] = set()
    for service, tag, files in containers(project, _IMAGE):
        assert service.span
        placed.update(files.values())
        if "/app/nginx.tmpl" in files:
            project.skip("this nginx-proxy has a template of its own, which is not read", service.span)
            continue
        routes = _routes(project, service)
        yield from _host(project, files, routes, service.span, tag, [service.graph] * bool(service.graph))
    # Without a container, only the names that nginx-proxy alone gives to files tell whose they are.
    loose = (path for path in paths if path not in placed and _FRAGMENT.search(path))
    for directory in dict.fromkeys(map(os.path.dirname, loose)):
        files = files_under(project, directory, _VHOSTS) if directory.endswith("/vhost.d") else {}
        if anchor := start_of(project, *files.values()):
            yield from _host(project, files, {}, anchor, "", [])


def _routes(project: Project, proxy: Service) -> dict[str, list[_Route]]:
    """By host. The containers of other Compose files can share its network, so they count where it has none."""
    services = catalogue_of(project).services
    found = [(one, host, route) for one in services if one.span for host, route in _published(project, one, one.span)]
    own = [entry for entry in found if entry[0].graph == proxy.graph]
    return grouped((host, route) for _, host, route in own or found)


def _published(project: Project, service: Service, place: Span) -> Iterator[tuple[str, _Route]]:
    values = {name: one for name, one in variables_for(project, service, place.source).items() if _SETTING.match(name)}
    variables = {name: value.text for name, value in values.items()}
    is_private = any(service.environment.get(name) != text for name, text in variables.items() if "_HOST" in name)
    has_tls = not values.keys().isdisjoint(_FOR_TLS)

    def route(path: str, port: str | None, protocol: str | None, destination: str | None) -> _Route:
        address = (service.name if service.hosts else "$upstream") + (f":{port}" if (port or "").isdecimal() else "")
        start, _, scheme = _PASSES.get(protocol or "", "proxy_pass http://").partition(" ")
        return _Route(path, f"{start} {quoted(scheme + address + (destination or ''))};", service, has_tls, is_private)

    if text := variables.get("VIRTUAL_HOST_MULTIPORTS"):
        for host, paths in Value(text, place).decoded().entries.items():
            for path, own in paths.entries.items() or [("/", paths)]:
                yield host, route(path, own["port"].text, own["proto"].text, own["dest"].text)
    elif "VIRTUAL_HOST" in variables:
        settings = (variables.get(f"VIRTUAL_{name}") for name in ("PORT", "PROTO", "DEST"))
        only = route(variables.get("VIRTUAL_PATH") or "/", *settings)
        yield from ((host.strip(), only) for host in (variables["VIRTUAL_HOST"] or _UNNAMED).split(",") if host.strip())


def _host(
    project: Project, files: dict[str, File], routes: dict[str, list[_Route]], place: Span, tag: str, graphs: list[str]
) -> Iterator[Host]:
    names = (_FRAGMENT.sub("", os.path.basename(path)) for path in files if os.path.dirname(path) == _VHOSTS)
    others = sorted({name for name in names if "." in name.strip(".") or "$" in name} - routes.keys())
    if _UNNAMED in routes and others:
        # The files tell what the variable may be.
        routes = {**dict.fromkeys(others, routes.pop(_UNNAMED)), **routes}
    elif not routes:
        has_default = any(path.startswith(f"{_VHOSTS}/default") for path in files)
        routes = {name: [_Route("/", "proxy_pass http://$upstream;")] for name in [*others, *[_UNNAMED] * has_default]}
    if not routes:
        return
    release = tuple(map(int, found[0].split("."))) if (found := re.match(r"[0-9]{1,4}(?:\.[0-9]{1,4})+", tag)) else ()
    settings = "proxy_http_version 1.1;" + "proxy_buffering off;" * (() < release < _BUFFERS_SINCE)
    lines = [f"include {_PROXY_CONF};" if _PROXY_CONF in files else settings]
    # A file that is mounted from outside the checkout may set anything.
    lines += [f"include {quoted(path)};" for path, file in files.items() if not file and "/conf.d/" in path]
    files = {path: file for path, file in files.items() if path != _GENERATED and (file or path != MAIN)}
    for number, (name, own) in enumerate(routes.items()):
        files[f"/generated/{number}"] = _server(project, files, name, own, place)
        lines.append(f"include /generated/{number};")
    anchor = start_of(project, *(file for path, file in files.items() if path.startswith("/etc/nginx/"))) or place
    base = {
        MAIN: Base(_MAIN, anchor, _PROGRAM, "vhost.d/HOST_location"),
        _GENERATED: Base("\n".join(lines), anchor, _PROGRAM, ""),
    }
    # A tag such as 1.10 stands for the last release of that line.
    is_new = not release or (*release, 99)[:3] >= _NEW_NGINX_SINCE
    version = Version((1, 29, 7), f"or later, in {_PROGRAM}") if is_new else None
    yield Host({**base, **files}, version=version, graphs=graphs)


def _server(project: Project, files: dict[str, File], name: str, routes: list[_Route], place: Span) -> Base:
    stem = _digest(name) if name.startswith("~") else name
    used: list[File] = []

    def first(*names: str) -> str:
        """The include of the first of these files that exists."""
        path = next((path for one in names if (path := f"{_VHOSTS}/{one}") in files), None)
        if path is None:
            return ""
        # A wildcard host's file has a name that an include would take for a pattern.
        files[alias := path.replace("*", "%")] = files[path]
        used.append(files[path])
        return f"include {quoted(alias)};"

    services = [route.service for route in routes if route.service]
    # Reports call a server by its first name.
    stand_in = [route.service.name for route in routes if route.service and route.is_private]
    names = [*stand_in[:1], _UNNAMED if "$" in name and stem == name else name]
    lines = [f"server_name {' '.join(map(quoted, names))};", "listen 80;"]
    if any(route.has_tls for route in routes) or any(path.startswith("/etc/nginx/certs") for path in files):
        lines.append("listen 443 ssl http2;")
    for path, (route, *_) in grouped((route.path, route) for route in routes).items():
        own = f"{stem}_{_digest(path)}_location"
        override = first(f"{own}_override", *[f"{stem}_location_override"] * (path == "/"))
        inner = "" if override else first(own, f"{stem}_location", "default_location")
        lines.append(override or f"location {quoted(path)} {{ {route.passing} {inner} }}")
    if _VHOSTS in files:
        files[f"{_VHOSTS}/{stem}"] = None
    lines.append(first(stem, "default"))
    anchor = start_of(project, *used) or next((one.span for one in services if one.span), place)
    shown = "HOST" if name == _UNNAMED or stand_in else stem
    return Base(f"server {{ {' '.join(lines)} }}", anchor, _PROGRAM, f"vhost.d/{shown}_location")


def _digest(text: str) -> str:
    return sha1(text.encode("utf-8", "replace"), usedforsecurity=False).hexdigest()
