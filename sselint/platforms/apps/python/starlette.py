"""Starlette's GZipMiddleware, which FastAPI exports too."""

from collections.abc import Iterator

from sselint.app.files import PYTHON
from sselint.app.packages import release_of
from sselint.app.symbols import name_of
from sselint.app.syntax import Node
from sselint.model import Compression, Label, Origin, Response, Setting
from sselint.model.http import EVENT_STREAM
from sselint.model.logic import all_of
from sselint.platforms.apps.app import App
from sselint.platforms.apps.hop import AppHop
from sselint.platforms.apps.python.conditions import runs
from sselint.platforms.apps.python.following import imported, is_encoded, passes_through

# starlette/middleware/gzip.py: the first release that respects Content-Encoding, that skips event streams, and that
# flushes other streams. With each, the first FastAPI that allows it, from the packages' metadata.
_RESPECTS_ENCODING = ("0.22.0", "0.88.0")
_SKIPS_EVENTS = ("0.46.0", "0.115.10")
_FLUSHES = ("1.5.0", "0.133.0")


def _registrations(app: App) -> list[tuple[Node, Node | None]]:
    """Each with the application that it wraps."""
    found = []
    for name in imported(app, ("starlette", "fastapi"), "GZipMiddleware"):
        node = next((outer for outer in name.ancestors() if outer.call), None)
        call = node.call if node else None
        if node and call and call.callee is name:
            found.append((name, call.first("app")))
        elif node and call and call.name in ("add_middleware", "Middleware"):
            found.append((name, call.receiver if call.name == "add_middleware" else _listed_for(app, node)))
    return found


def _listed_for(app: App, entry: Node) -> Node | None:
    """The call that is given a list as its `middleware`."""
    listed = entry.parent
    name = name_of(listed) if listed else None
    holders = (use.parent for use in (app.symbols.uses(name) if name else filter(None, [listed])))
    keywords = (one for one in holders if one and one.kind == "keyword_argument")
    return next((outer for one in keywords for outer in one.ancestors() if outer.call), None)


def _older_than(name: Node, firsts: tuple[str, str]) -> Label | None:
    """Where the files rule out a release. pip takes the newest that they allow."""
    for package, first in zip(("starlette", "fastapi"), firsts, strict=True):
        release = release_of(name.file, package)
        if release and release.is_before(first):
            return Label(release.span, f"this means a Starlette before {firsts[0]}")
        if release and release.is_exact:
            break
    return None


def hops(app: App) -> Iterator[AppHop]:
    for name, wrapped in app.shared(_registrations):
        yield from _hop(app, name, wrapped)


def _hop(app: App, name: Node, wrapped: Node | None) -> Iterator[AppHop]:
    on = all_of([runs(app, name), passes_through(app, wrapped) if wrapped else None])
    is_events = not app.endpoint or app.endpoint.content_type == EVENT_STREAM
    firsts = _SKIPS_EVENTS if is_events else _FLUSHES
    old = _older_than(name, firsts)
    if on is False or old is None:
        return
    # Middleware of the app's own can take the request's Accept-Encoding away.
    on = None if app.files(PYTHON, b'b"accept-encoding"', b"b'accept-encoding'") else on
    change = f"upgrade Starlette to {firsts[0]} or later, which FastAPI allows from {firsts[1]}"
    can_opt_out = not _older_than(name, _RESPECTS_ENCODING)
    change = f'give the response headers={{"Content-Encoding": "identity"}}, or {change}' if can_opt_out else change

    def spares(response: Response) -> bool:
        is_skipped = response.media_type == EVENT_STREAM and not _older_than(name, _SKIPS_EVENTS)
        return is_skipped or (can_opt_out and is_encoded(response))

    setting = Setting[object]("GZipMiddleware", True, Origin.EXPLICIT, name.span)
    compression = Compression("starlette-gzip", setting, on, True, change, (old,))
    yield AppHop("python", "GZipMiddleware", name.span, compression=compression, spares=spares)
