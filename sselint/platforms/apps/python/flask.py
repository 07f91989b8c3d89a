"""Flask-Compress."""

from collections.abc import Iterator

from sselint.app.files import PYTHON
from sselint.app.options import calls_in_service, matches_among, resolved
from sselint.app.packages import release_of
from sselint.app.symbols import name_of
from sselint.app.syntax import FUNCTIONS, STRINGS, Node
from sselint.app.versions import Release
from sselint.model import Compression, Origin, Setting
from sselint.model.http import EVENT_STREAM
from sselint.model.logic import all_of, negated
from sselint.platforms.apps.app import App
from sselint.platforms.apps.hop import AppHop
from sselint.platforms.apps.python.conditions import runs
from sselint.platforms.apps.python.following import imported, is_encoded, is_for_development, passes_through

# flask_compress.py: of the types that it compresses by default, those that tokens are sent in, by first release.
_DEFAULT_TYPES = {"text/html": "0", "application/json": "0", "text/plain": "1.17"}
# The one release that skips every stream, and the first that reads its types only when it is given the app.
_SKIPS_STREAMS, _FREEZES_TYPES = (1, 12, 0), "1.17"
_TYPES = "COMPRESS_MIMETYPES"


def _registrations(app: App) -> list[tuple[Node, Node]]:
    """Each call that gives it an app, and that app."""
    found = []
    for made in (name.parent for name in imported(app, ("flask_compress",), "Compress")):
        own = name_of(made) if made else None
        later = calls_in_service(own.file, "init_app", f"{own.text}.init_app") if own else ()
        calls = [call for call in later if call.receiver and resolved(app.symbols, call.receiver) is made]
        chained = made.parent.parent if made and made.parent and made.parent.member else None
        for call in filter(None, [*(one.call for one in (made, chained) if one), *calls]):
            found += [(call.callee, given) for given in [call.keyword("app"), *call.args[:1]] if given]
    return found


def _settings(app: App) -> dict[str, list[tuple[Node, Node]]]:
    """By name, each place that sets one, with the value that it gives or adds."""
    found: dict[str, list[tuple[Node, Node]]] = {}
    files = (file for file in app.files(PYTHON, b"COMPRESS_") if not is_for_development(file))
    for name in matches_among(files, rb"\bCOMPRESS_(?:MIMETYPES|STREAMS|REGISTER)\b"):
        key = name.parent if name.parent and name.parent.kind in STRINGS else name
        if value := next(filter(None, (_given(outer, key) for outer in key.ancestors())), None):
            found.setdefault(name.text, []).append((key, value))
    return found


def _given(outer: Node, key: Node) -> Node | None:
    if outer.call and outer.call.name in ("setdefault", "append", "extend", "add"):
        return next(iter(outer.call.args[-1:]), None)
    value = outer.field("right", "value") if outer.kind.endswith(("assignment", "pair", "keyword_argument")) else None
    return value if value and value.start >= key.end else None


def _is_off(app: App, name: str) -> bool | None:
    words = {resolved(app.symbols, value).text for _, value in app.shared(_settings).get(name, ())}
    return False if words <= {"True"} else True if words == {"False"} else None


def _lists(app: App, media_type: str, start: Node, release: Release | None) -> tuple[bool | None, Node | None]:
    """Whether the type is one to compress, and the setting that says so."""
    written = app.shared(_settings).get(_TYPES, [])
    if not (release and release.is_before(_FREEZES_TYPES)):
        scope = start.enclosing(FUNCTIONS)
        late = [key for key, _ in written if key.file is start.file and key.enclosing(FUNCTIONS) is scope]
        written = [(key, value) for key, value in written if key not in late or key.start < start.start]
    for key, value in written:
        whole = resolved(app.symbols, value)
        items = [one for part in (whole, *whole.children) for one in (part, *part.children) if one.kind in STRINGS]
        if any(item.text[1:-1] == media_type for item in items) or media_type in app.constants.strings(value):
            return runs(app, key), key
    first = _DEFAULT_TYPES.get(media_type)
    return bool(first and not written and not (release and release.is_before(first))), None


def hops(app: App) -> Iterator[AppHop]:
    media_type = app.endpoint.content_type if app.endpoint else EVENT_STREAM
    for start, wrapped in app.shared(_registrations):
        release = release_of(start.file, "flask-compress")
        is_listed, key = _lists(app, media_type, start, release)
        is_old = bool(release and release.is_before("1.12"))
        switches = ("COMPRESS_REGISTER",) if is_old else ("COMPRESS_REGISTER", "COMPRESS_STREAMS")
        switched_on = (negated(_is_off(app, name)) for name in switches)
        on = is_listed is not False and all_of(
            [is_listed, runs(app, start), passes_through(app, wrapped), *switched_on]
        )
        if on is not False and not (release and release.is_exact and release.oldest == _SKIPS_STREAMS):
            change = f"take {media_type} out of {_TYPES}" + ("" if is_old else ", or set COMPRESS_STREAMS = False")
            setting = Setting[object]("Flask-Compress", True, Origin.EXPLICIT, (key or start).span)
            compression = Compression("flask-compress", setting, on, True, change)
            yield AppHop("python", "Flask-Compress", start.span, compression=compression, spares=is_encoded)
