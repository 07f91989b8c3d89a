"""The app's own server, middleware and handler, as the innermost hops."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from sselint.model import Arrival, Finding, Hop, Platform, Proxy, Step
from sselint.sources.project import Project

if TYPE_CHECKING:
    from sselint.platforms.apps.app import App
    from sselint.platforms.apps.hop import AppHop


class Runtime(NamedTuple):
    # Of its source files.
    suffixes: tuple[str, ...]
    # These decide where the handler is not known.
    manifests: tuple[str, ...]


# By the module that exports `hops(app: App) -> Iterable[AppHop]`, outermost first.
RUNTIMES: dict[str, Runtime] = {
    "go": Runtime((".go",), ("go.mod",)),
    "node": Runtime((".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"), ("package.json",)),
    "python": Runtime((".py",), ("pyproject.toml", "requirements.txt", "setup.py", "Pipfile", "manage.py")),
    "cowboy": Runtime((".ex",), ("mix.exs",)),
    "rails": Runtime((".rb",), ()),
    "spring": Runtime((".java", ".kt"), ()),
}


class Apps(Platform):
    """Has no hop until a stream arrives, and imports a runtime only for a stream that ends in its language."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._shown: dict[object, Hop] = {}
        self._listed: list[Hop] = []
        self.hops = self._listed

    def inside(self, arrival: Arrival) -> Sequence[Proxy]:
        from sselint.platforms.apps.app import App

        app = App(self._project, arrival)
        hops: list[AppHop] = []
        with self._project.reading():
            hops += (hop for name in _runtimes_of(app) for hop in import_module(f"{__name__}.{name}").hops(app))
            if arrival.is_direct and not (hops or arrival.passed):
                hops += app.plain_hop()
        for hop in hops:
            # Each stream gets hops of its own, since one handler can lift a limit that another is under.
            first = self._shown.setdefault((hop.platform, hop.name, hop.span), hop)
            hop.shown_as = None if first is hop else first
            self._listed += [hop] * (first is hop)
            for span in hop.places():
                self._project.claim(span.source)
        return hops

    def plan_fixes(self, findings: Sequence[Finding], paths: Sequence[Sequence[Step[Any]]]) -> None:
        for finding in findings:
            finding.fix_note = "source code is not edited"


def _runtimes_of(app: "App") -> list[str]:
    if app.handler_file:
        return [name for name, runtime in RUNTIMES.items() if app.handler_file.lower().endswith(runtime.suffixes)]
    # That a page opens a stream does not show that its own program serves it.
    names = app.manifests if app.request.is_declared else ()
    return [name for name, runtime in RUNTIMES.items() if any(one in names for one in runtime.manifests)]


def read(project: Project) -> Platform:
    return Apps(project)
