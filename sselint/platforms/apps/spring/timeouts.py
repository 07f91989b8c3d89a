"""MVC's default timeout: from Java config or XML, else from Boot's properties, else the container's."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from sselint.app.files import JVM, SourceFile, searched_in
from sselint.app.options import call_of, resolved
from sselint.app.spring import PLACEHOLDER, SETTINGS_FILE, relaxed, seconds_in, values_in
from sselint.app.syntax import Node, syntax_of
from sselint.model import InputError, Origin, Setting, Span
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.app import App
from sselint.sources.project import Project
from sselint.topology.catalogue import catalogue_of
from sselint.topology.commands import word_in

# The default of the Servlet API's AsyncContext.setTimeout, and of Tomcat's asyncTimeout.
_CONTAINERS_TIMEOUT = 30
_NAME = "Spring MVC's async timeout"
_KEY = "spring.mvc.async.request-timeout"
_IN_XML = lazy_regex(r"""async-support\b[^<>]{0,300}?default-timeout=["']([^"']*)""")
_CONFIG_SERVER = lazy_regex(r"configserver:|nacos:|nacos\.config|cloud\.config|apollo[.:]|consul:")
_YEAR = 365 * 86400


class Builds:
    """Files by the directory of their build, whose modules become one program."""

    def __init__(self, project: Project) -> None:
        self._codebase, programs = searched_in(project), catalogue_of(project).programs
        self.top = cache(lambda directory: programs.workspace(programs.root_of(directory)))
        self.holding = cache(self._holding)
        settings = (path for path in self._codebase.paths if path.endswith((".properties", ".yml", ".yaml", ".xml")))
        self.settings = grouped((self.top(os.path.dirname(path)), path) for path in settings)

    def _holding(self, needle: bytes) -> dict[str, list[SourceFile]]:
        files = (file for language in JVM for file in self._codebase.holding(language, needle))
        return grouped((self.top(file.directory), file) for file in files)


def _builds(app: App) -> Builds:
    return app.project.once(Builds)


def sources(app: App, needle: bytes) -> list[SourceFile]:
    return _builds(app).holding(needle).get(_builds(app).top(app.root), [])


def seconds_of(app: App, milliseconds: Node) -> float | None:
    """0 for no limit, and None where it is not known."""
    value = resolved(app.symbols, milliseconds)
    if value.text.startswith("-") or value.text.endswith("MAX_VALUE") or app.constants.number(value) == 0:
        return 0
    seconds = app.traits.intervals.times.seconds(value)
    return 0 if seconds and seconds > _YEAR else seconds


def default_timeout(app: App) -> Setting[float] | None:
    """Of several profiles, the most lenient counts. The default has no place."""
    # Boot's own settings for MVC are off in an app that switches MVC on itself.
    is_boot = not any(
        app.holds(file.path) and b"\n@EnableWebMvc" in file.data for file in sources(app, b"@EnableWebMvc")
    )
    given = list(_in_code(app)) or list(_in_environment(app) if is_boot else ()) or list(_in_files(app, is_boot))
    if not given:
        return Setting(
            _NAME, _CONTAINERS_TIMEOUT, Origin.DEFAULT, None, "none is set, so the servlet container's applies"
        )
    if any(seconds == 0 for seconds, _ in given):
        return None
    seconds, span = max(given, key=lambda one: (one[0] is None, one[0]))
    return Setting(_NAME, seconds, Origin.EXPLICIT if seconds else Origin.UNKNOWN, span)


def _in_code(app: App) -> Iterator[tuple[float | None, Span | None]]:
    signs = {"setDefaultTimeout": b"AsyncSupportConfigurer", "setAsyncRequestTimeout": b"", "setAsyncTimeout": b""}
    for name, sign in signs.items():
        for file in (file for file in sources(app, name.encode()) if sign in file.data):
            calls = filter(None, map(call_of, syntax_of(file).named(name)))
            yield from ((seconds_of(app, call.args[0]), call.args[0].span) for call in calls if call.args)


def _in_environment(app: App) -> Iterator[tuple[float | None, Span | None]]:
    for name, text in app.environment.items():
        if relaxed(name) == relaxed(_KEY):
            yield _duration(app, text or "$"), None
    for service in app.containers:
        stage = app.catalogue.stage(service)
        said = " ".join([*service.command, *(stage.command if stage else ()), *filter(None, app.environment.values())])
        yield from ((_duration(app, text), None) for text in re.findall(rf"{_KEY}=(\S*)", said))


def _in_files(app: App, is_boot: bool) -> Iterator[tuple[float | None, Span | None]]:
    top = _builds(app).top(app.root)
    paths = _builds(app).settings.get(top, [])
    settings = [path for path in paths if is_boot and SETTINGS_FILE.fullmatch(os.path.basename(path))]
    for path in [path for path in settings if app.holds(path)] or settings:
        with suppress(InputError):
            source = app.project.read(path)
            spans = values_in(source, path, _KEY)
            yield from ((_duration(app, span.text), span) for span in spans)
            if not spans and _CONFIG_SERVER.search(source.text):
                yield None, word_in(Span(source, 0, len(source.text)), _CONFIG_SERVER.pattern)
    for path in (
        path for path in paths if path.endswith(".xml") and re.search("servlet|mvc|context|spring", path[len(top) :])
    ):
        if _IN_XML.search(app.codebase.text_of(path)) and (found := _IN_XML.search(app.project.read(path).text)):
            yield _duration(app, found[1]), Span(app.project.read(path), *found.span(1))


def _duration(app: App, written: str) -> float | None:
    text = written.strip("\"'")
    if found := PLACEHOLDER.fullmatch(text):
        text = app.environment.get(found[1], found[2]) or ""
    seconds = seconds_in(text)
    return None if seconds is None else 0 if not 0 < seconds < _YEAR else seconds
