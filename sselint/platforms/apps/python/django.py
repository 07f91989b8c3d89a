"""Django's GZipMiddleware, and its generators under a server of the other kind."""

import re
from collections.abc import Iterator

from sselint.app.files import PYTHON
from sselint.app.options import matches_among
from sselint.app.packages import release_of
from sselint.app.syntax import FUNCTIONS, Node
from sselint.model import Buffering, Compression, Label, Origin, Setting
from sselint.model.logic import all_of
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.app import App
from sselint.platforms.apps.hop import AppHop
from sselint.platforms.apps.python.conditions import runs
from sselint.platforms.apps.python.following import (
    bodies_in,
    generator_behind,
    imported,
    is_async,
    is_encoded,
    is_for_development,
)
from sselint.topology.commands import Command, commands_of

_GZIP = b"django.middleware.gzip.GZipMiddleware"
_FLUSHES_GZIP = "6.1"
# From here on, StreamingHttpResponse reads an iterator of the wrong kind into a list.
_ADAPTS_ITERATORS = "4.2"
_OTHER_FRAMEWORK = lazy_regex(rb"(?m)^(?:from|import) (?:fastapi|starlette|flask|aiohttp|channels|(?:fast)?mcp)\b")


def hops(app: App) -> Iterator[AppHop]:
    files = [code.file.data for code in app.code.trail] if app.code else []
    if any(b"StreamingHttpResponse" in data for data in files) or not any(map(_OTHER_FRAMEWORK.search, files)):
        yield from _gzip(app)
        yield from _generator(app)


def _listed(app: App) -> list[Node]:
    """The entries of MIDDLEWARE. None where any code takes one out again."""
    files = [file for file in app.files(PYTHON, _GZIP) if not is_for_development(file)]
    entries = [node for node in matches_among(files, re.escape(_GZIP)) if node.text == _GZIP.decode()]
    is_taken_out = re.compile(rb"""(?:remove\(|!= )\s*["']\Z""")
    is_out = any(is_taken_out.search(one.file.data, max(one.start - 40, 0), one.start) for one in entries)
    return [] if is_out else entries


def _decorators(app: App) -> list[Node]:
    return list(imported(app, ("django",), "gzip_page"))


def _gzip(app: App) -> Iterator[AppHop]:
    around = [code.parent or code for code in app.code.trail if code.kind in FUNCTIONS] if app.code else []
    around = [one for one in around if one.kind == "decorated_definition"]
    around += [app.code.route] if app.code and app.code.route and app.code.route.call else []
    own = [name for name in app.shared(_decorators) if any(one.holds(name) for one in around)]
    for entry in [*own, *app.shared(_listed)][:1]:
        release = release_of(entry.file, "django")
        # Which release a range gives depends on the version of Python.
        on = all_of([release.is_before(_FLUSHES_GZIP) if release else None, runs(app, entry)])
        if on is not False:
            name = "gzip_page" if own else "GZipMiddleware"
            change = f'set response["Content-Encoding"] = "identity" in the view, or upgrade to Django {_FLUSHES_GZIP}'
            related = (Label(release.span, "the release of Django"),) if release else ()
            setting = Setting[object](f"Django's {name}", True, Origin.EXPLICIT, entry.span)
            compression = Compression("django-gzip", setting, on, True, change, related)
            yield AppHop("python", name, entry.span, compression=compression, spares=is_encoded)


def _speaks_asgi(command: Command) -> bool | None:
    """A project can name its modules as it likes, and gunicorn's worker can be either."""
    said = " ".join(command.words).lower()
    if command.server in ("uwsgi", "waitress-serve"):
        return False
    if ("asgi" in said) != bool(re.search(r"(?<!u)wsgi", said)):
        return "asgi" in said
    return True if command.server in ("uvicorn", "daphne") and "wsgi" not in said else None


def _generator(app: App) -> Iterator[AppHop]:
    trail = app.code.trail if app.code else ()
    bodies = [body for code in trail for _, body in bodies_in(code, rb"\bStreamingHttpResponse\(")]
    generators = [generator_behind(app, body) for body in bodies]
    kinds = {one and (is_async(one) or (one.kind not in FUNCTIONS and "async for" in one.text)) for one in generators}
    if len(kinds) != 1 or None in kinds or app.files(PYTHON, b".streaming_content ="):
        return
    body, is_asynchronous = bodies[0], kinds.pop()
    release = release_of(body.file, "django")
    command = commands_of(app.project).serving(
        app.service, app.root, lambda one: _speaks_asgi(one) in (None, is_asynchronous)
    )
    if command is None or _speaks_asgi(command) in (None, is_asynchronous):
        return
    if release and release.is_before(_ADAPTS_ITERATORS):
        return
    kind, protocol, wanted = ("an async", "WSGI", "def") if is_asynchronous else ("a sync", "ASGI", "async def")
    state = f"StreamingHttpResponse is given {kind} generator, which Django reads to its end under {protocol}"
    why = f"{command.server} serves the app over {protocol}, at {command.place.place}"
    place = (body.call.callee if body.call else body).span
    setting = Setting[object]("the response's generator", True, Origin.EXPLICIT, place, why)
    change = f"write the generator with `{wanted}`, or serve the app over {'ASGI' if is_asynchronous else 'WSGI'}"
    buffering = Buffering("django-generator", setting, True, state, change)
    yield AppHop("python", "StreamingHttpResponse", place, buffering=buffering)
