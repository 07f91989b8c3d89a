"""Nginx Proxy Manager writes a file for each host, and includes the user's files from /data/nginx/custom."""

import os
from collections.abc import Iterator, Sequence

from sselint.model import Span
from sselint.platforms.nginx.base_config import Base
from sselint.platforms.nginx.generated.hosts import MAIN, File, Host, containers, files_under, start_of
from sselint.platforms.nginx.reading.syntax import Document
from sselint.sources.project import Project

_PROGRAM = "Nginx Proxy Manager"
_WHERE = "the host's Advanced tab"
_IMAGE = "jc21/nginx-proxy-manager"
_DATA = "/data/nginx"
_HOSTS = f"{_DATA}/proxy_host/"
_ADVANCED = "/the-advanced-tab"
_FOR_EACH_HOST = f"{_DATA}/custom/server_proxy.conf"
# As of 2.15: docker/rootfs/etc/nginx and backend/templates/proxy_host.conf in its repository.
_FILES = {
    MAIN: f"""
        http {{
            proxy_http_version 1.1; proxy_cache off; proxy_ignore_client_abort off; gzip on; keepalive_timeout 90s;
            proxy_connect_timeout 90s; proxy_read_timeout 90s; proxy_send_timeout 90s;
            include {_DATA}/custom/http_top.conf; include {_DATA}/proxy_host/*.conf; include {_DATA}/custom/http.conf;
        }}""",
    "/etc/nginx/conf.d/include/proxy.conf": "proxy_pass $forward_scheme://$server:$port$request_uri;",
}
_LOCATION = "location / { include conf.d/include/proxy.conf; }"
# Certificates, filters, logs, and a location for static files.
_HARMLESS = r"^/etc/nginx/conf\.d/include/|^/data/nginx/custom/.*\[\.\]conf$"


def hosts(project: Project, paths: Sequence[str], documents: Sequence[Document]) -> Iterator[Host]:
    """`documents` are hosts, or the text of a host's Advanced tab, wherever they are kept."""
    machines: list[tuple[dict[str, File], list[str]]] = [
        ({path: file for path, file in files.items() if file}, [service.graph] * bool(service.graph))
        for service, _, files in containers(project, _IMAGE)
    ]
    placed = {file for files, _ in machines for file in files.values()}
    loose = [one for one in documents if one.source.path and one.source.path not in placed and _is_proxy_host(one)]
    customs = (os.path.dirname(path) for path in paths if path.endswith("/custom/server_proxy.conf"))
    beside = [
        files_under(project, top, f"{_DATA}/custom") for top in customs if f"{top}/server_proxy.conf" not in placed
    ]
    machines += [(files, []) for files in beside]
    for files, graphs in machines or [({}, [])]:
        for number, document in enumerate(loose):
            path = f"{_HOSTS}saved{number}.conf"
            if any(directive.name == "server" for directive in document.directives):
                files[path] = document.source.path
            else:
                files[f"{path}.advanced"] = document.source.path
                has_root = any(one.name == "location" and one.args == ["/"] for one in document.directives)
                files[path] = _server(Span(document.source), f"include {path}.advanced; {_LOCATION * (not has_root)}")
        loose = []
        yield from _host(project, files, graphs)


def _is_proxy_host(document: Document) -> bool:
    """Not a copy of the program's main config or of one of its includes."""
    names = {directive.name for directive in document.directives}
    return not names & {"http", "proxy_pass"} and bool(names & {"server", "location"})


def _server(anchor: Span, body: str) -> Base:
    return Base(f"server {{ {body} include {_FOR_EACH_HOST}; }}", anchor, _PROGRAM, _WHERE)


def _host(project: Project, files: dict[str, File], graphs: list[str]) -> Iterator[Host]:
    """With none of its hosts or fragments here, nothing says that the program has a host for this project."""
    first = next((files[path] for path in sorted(files) if path.startswith(_HOSTS) and path.endswith(".conf")), None)
    custom = (files.get(f"{_DATA}/custom/{name}.conf") for name in ("server_proxy", "http_top", "http"))
    anchor = Span(first.template) if isinstance(first, Base) else start_of(project, first, *custom)
    if anchor is None:
        return
    if first is None:
        # One host stands for those in the program's database. With no file for all hosts, that is where they are set.
        files[f"{_HOSTS}any.conf"] = _server(
            anchor, _LOCATION + f" include {_ADVANCED};" * (_FOR_EACH_HOST not in files)
        )
        files[_ADVANCED] = None
    base = {path: Base(text, anchor, _PROGRAM, _WHERE) for path, text in _FILES.items()}
    yield Host({**base, **files}, _HARMLESS, graphs=graphs)
