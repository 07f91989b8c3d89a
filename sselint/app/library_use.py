"""Which library a call belongs to, and what it sends as the program has set it up."""

import re
from collections.abc import Iterator, Sequence

from sselint.app.constants import yields
from sselint.app.files import RUST, SCRIPT, TRANSLATED, SourceFile
from sselint.app.libraries import Library
from sselint.app.options import call_of, calls_in_service, entries_of, options_of, resolved
from sselint.app.packages import depends_on, release_of
from sselint.app.symbols import Symbols
from sselint.app.syntax import DECORATORS, FUNCTIONS, Call, Node
from sselint.app.times import Times
from sselint.app.versions import Release, numbers
from sselint.model.regexes import lazy_regex

# The options by which the MCP SDKs answer each call whole, with their values.
_JSON_MODES = {
    **dict.fromkeys(("json_response", "is_json_response_enabled", "enableJsonResponse"), "true"),
    "responseMode": "json",
}
_RUST_JSON_MODE = lazy_regex(rb"json_response(?:\(|: | = )true")
_MANAGER = "StreamableHTTPSessionManager"
_MAX_REEXPORTS = 3


class LibraryUse:
    def __init__(self, symbols: Symbols, times: Times) -> None:
        self._symbols = symbols
        self._times = times

    def as_used(self, candidates: Sequence[Library], name: Node, route: Node | None) -> Library | None:
        """The row that a name stands for, less what its release, its options or its route's declaration take away."""
        library = self._chosen(candidates, name) if candidates else None
        if library is None or not _acts(library, name, route):
            return None
        release = release_of(name.file, library.package) if library.since or library.option_since else None
        if library.since and (release is None or release.is_before(library.since) is not False):
            return None
        if library.option_since and release and not _may_have(release, library.option_since):
            library = library._replace(option="")
        if name.file.language in TRANSLATED:
            return library
        return library._replace(heartbeat=self._heartbeat(library, name, route))

    def answers_in_json(self, name: Node) -> bool:
        """Whether an MCP server or transport, or the one whose method this is, is told to answer each call whole."""
        if name.file.language == RUST:
            return name.text == "StreamableHttpService" and bool(_RUST_JSON_MODE.search(name.file.data))
        call = call_of(name)
        wraps_manager = name.text == "StreamableHTTPASGIApp"
        owner = call.first() if call and wraps_manager else name.owner
        if owner and owner.member and owner.member[1].text == "session_manager":
            # An MCP server makes its manager from its own settings.
            server = resolved(self._symbols, owner.member[0])
            owner = server if server.call else owner
        made = resolved(self._symbols, owner).call if owner else None
        if any(map(self._is_json_mode, filter(None, [call, made]))):
            return True
        is_unknown = (wraps_manager or name.text == "handle_request") and not (made and made.name == _MANAGER)
        managers = list(calls_in_service(name.file, _MANAGER, _MANAGER)) if is_unknown else []
        return bool(managers) and all(map(self._is_json_mode, managers))

    def _is_json_mode(self, call: Call) -> bool:
        options = options_of(self._symbols, call)
        if call.name == _MANAGER and call.args[2:]:
            options["json_response"] = call.args[2]
        return any(self._word(options.get(option)) == value for option, value in _JSON_MODES.items())

    def _word(self, value: Node | None) -> str | None:
        return resolved(self._symbols, value).text.strip("\"'`").lower() if value else None

    def _chosen(self, candidates: Sequence[Library], name: Node) -> Library | None:
        """Libraries share names, so the import decides, then the manifest, then the order of the candidates."""
        file = name.file
        if not name.owner and file.language not in TRANSLATED and resolved(self._symbols, name).kind in FUNCTIONS:
            return None
        if len(candidates) == 1:
            return candidates[0]
        for module in self._origins(file, name.owner.text if name.owner else name.text):
            if own := [one for one in candidates if re.match(rf"{re.escape(one.package)}(?:[./]|$)", module)]:
                return own[0]
            package = "/".join(module.split("/")[: 1 + module.startswith("@")])
            if file.language == SCRIPT and not module.startswith(".") and release_of(file, package):
                return None
        listed = (one for one in candidates if file.language == SCRIPT and depends_on(file, one.package))
        return next(listed, candidates[0])

    def _origins(self, file: SourceFile, word: str, depth: int = 0) -> Iterator[str]:
        """The module that a name is imported from, then those from which the program's own files pass it on."""
        modules = self._symbols.modules
        for entry in modules.imports(file) if depth < _MAX_REEXPORTS else ():
            if f"{word}.".startswith(f"{entry.alias}."):
                yield entry.module
                if target := modules.target(file, entry):
                    yield from self._origins(*target, depth + 1)

    def _heartbeat(self, library: Library, name: Node, route: Node | None) -> float | None:
        call = call_of(name)
        options = options_of(self._symbols, call) if call else {}
        if library.pings_if and self._word(options.get(library.pings_if[0])) != library.pings_if[1]:
            return None
        if library.route_switch and route and route.call:
            settings = (entries_of(self._symbols, one) for one in options_of(self._symbols, route.call).values())
            if any(self._word(entries.get(library.route_switch)) == "false" for entries in settings):
                return None
        if library.is_plugin:
            options = self._registered_with(library, name.file)
        if (written := options.get(library.option)) is None:
            return library.heartbeat
        return self._times.interval(written)

    def _registered_with(self, library: Library, near: SourceFile) -> dict[str, Node]:
        """The options of `app.register(plugin, options)`."""
        for call in calls_in_service(near, "register", library.package):
            plugin = call.args[0] if call.args else None
            if plugin and library.package in " ".join((plugin.text, *self._origins(plugin.file, plugin.text))):
                return options_of(self._symbols, call)
        return {}


def _may_have(release: Release, firsts: Sequence[str]) -> bool:
    """Someone who writes an option has a release that takes it, unless the files rule that out."""
    earlier = [first for first in map(numbers, firsts) if first[0] <= release.oldest[0]]
    return bool(earlier) and (not release.is_exact or release.oldest >= max(earlier))


def _acts(library: Library, name: Node, route: Node | None) -> bool:
    """A response class is either called by the handler, or named in its route and left to the framework."""
    call = call_of(name)
    if name.file.language in TRANSLATED:
        callback = call and call.first("callback")
        return not library.needs_yield or bool(callback and yields(callback))
    if call and call.callee.holds(name):
        return not library.needs_yield
    decorator = name.enclosing(DECORATORS)
    handler = decorator.parent.field("definition") if decorator and decorator.parent else route
    if handler is None or handler.kind not in FUNCTIONS:
        return True
    # Where the handler calls it too, that call has the options.
    return yields(handler) if library.needs_yield else not (decorator and f"{name.text}(" in handler.text)
