"""Cloudflare Workers and other fetch-style handlers that pass an upstream's response on."""

from stringzilla import contains

from sselint.app.files import SCRIPT, SCRIPTS, SourceFile, codebase_of
from sselint.app.frameworks import FETCH_ROUTERS
from sselint.model import Platform
from sselint.model.regexes import lazy_regex
from sselint.sources.candidates import has_any
from sselint.sources.project import Project

_NEEDLES = (b"fetch", b"onRequest", b".serve(")
_EXPORTS = (b"export default", b" as default", b"extends DurableObject", b"extends WorkerEntrypoint")
_WORKER_WORDS = (b"addEventListener", b".serve(", b"onRequest")
_WORKER = lazy_regex(rb"""addEventListener\(\s*["']fetch|(?:Deno|Bun)\.serve\(|export (?:\w+ ){1,2}onRequest""")
# A browser's service worker listens for "fetch" too.
_BROWSER_WORKER = lazy_regex(
    rb"""addEventListener\(\s*["'](?:install|activate|message|push)|skipWaiting|clients\.claim"""
)
_FETCH_METHOD = lazy_regex(rb"fetch(?=\s*(?:\([^()]*\)[^(){};]*\{|[:,}]))")
_ROUTE_EXPORT = lazy_regex(rb"export (?:async function|function|const) (?:GET|POST|PUT|PATCH)\b|export default")
_LOOK_BACK = 80


def read(project: Project) -> Platform:
    files = [file for file in codebase_of(project).holding(SCRIPT, *_NEEDLES) if _may_hold_handler(file)]
    if not files:
        return Platform()
    from sselint.platforms.relays.platform import Relays

    return Relays(project, files)


def _has_fetch_method(data: bytes) -> bool:
    before = (data[max(0, found.start() - _LOOK_BACK) : found.start()] for found in _FETCH_METHOD.finditer(data))
    return any((b"\n" + text).rstrip(b" \t").endswith((b"\n", b"{", b",", b"async")) for text in before)


def _may_hold_handler(file: SourceFile) -> bool:
    data = file.data
    if not file.name.endswith(SCRIPTS):
        return False
    is_worker = has_any(data, _WORKER_WORDS)
    if is_worker and contains(data, b"addEventListener") and _BROWSER_WORKER.search(data):
        return False
    if (has_any(data, _EXPORTS) and _has_fetch_method(data)) or (is_worker and _WORKER.search(data)):
        return True
    if not contains(data, b"fetch("):
        return False
    in_routes = file.name.startswith(("route.", "+server.")) or "api" in file.directory
    return has_any(data, FETCH_ROUTERS) or (in_routes and bool(_ROUTE_EXPORT.search(data)))
