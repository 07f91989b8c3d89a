"""One Vercel project: its functions and rewrites, and which of them answers a path."""

import os
from collections.abc import Iterator, Mapping, Sequence

from sselint.model import Evidence, Origin, Request
from sselint.model.index import ByPrefix, grouped
from sselint.model.regexes import lazy_regex
from sselint.platforms.vercel.config import Entries, Entry, read_config
from sselint.platforms.vercel.conventions import Handler
from sselint.platforms.vercel.frameworks import Framework
from sselint.platforms.vercel.functions import Function, Functions
from sselint.platforms.vercel.patterns import (
    ADAPTER_CONFIG,
    files_for,
    is_server,
    route_rank,
    route_takes,
    runtime_convention,
)
from sselint.platforms.vercel.rewrites import Rewrite, Rewrites
from sselint.sources.project import Project

# A Python file without one of these names is a helper.
_PYTHON_ENTRY = lazy_regex(r"\b(?:app|application|handler)\b")
# The values of "framework" under which a glob must match a file in api/. None leaves it to Vercel to detect.
_STRICT_FRAMEWORKS = (None, "sveltekit", "sveltekit-1", "astro", "nuxtjs", "remix", "react-router")


class Deployment:
    def __init__(self, project: Project, root: str, paths: Sequence[str]) -> None:
        """`paths` are the files under `root` that can be functions. Raises InputError."""
        self.root = root
        self._project = project
        self._config = config = read_config(project, root)
        self._files = files = {os.path.relpath(path, root).replace(os.sep, "/"): path for path in paths}
        self._entries = entries = Entries(config)
        framework = Framework(project, root, config, files)
        covered = grouped((entry, file) for file in files for entry in entries.covering(file))
        # The entries that fail the build.
        self.refused = list(self._refused(framework.closed, covered))
        maker = Functions(project, root, config, entries, list(filter(ADAPTER_CONFIG.fullmatch, files)))
        self._by_file = dict(self._built(maker, framework))
        placed = {*covered, *self.refused, *(entry for file in files for entry in entries.meant_for(file))}
        self._unseen = {entry: maker.of_entry(entry) for entry in entries.all if entry.duration and entry not in placed}
        self.functions = [*self._by_file.values(), *self._unseen.values(), *filter(None, [maker.adapter])]
        routed = sorted((one for one in self.functions if one.route), key=lambda one: route_rank(one.route or ""))
        self._static = {function.route: function for function in routed}
        self._dynamic = ByPrefix((_fixed_start(one.route), one) for one in routed if one.route and "[" in one.route)
        servers = [function for file, function in self._by_file.items() if is_server(file)]
        servers += [function for entry, function in self._unseen.items() if is_server(entry.text)]
        self._server = maker.adapter or next(iter(servers), None)
        self._rewrites = Rewrites(project, config)
        self.external = [rewrite for rewrite in self._rewrites.all if rewrite.is_hop]
        self.hops = [*self.functions, *self.external]
        if config and (self.hops or self.refused):
            project.claim(config.span.source)

    def destination(self, request: Request) -> tuple[Function | Rewrite | None, str]:
        """Files come before rewrites, and rewrites before routes with parameters. Raises InputError."""
        path = request.path or ""
        if function := self._static.get(path.rstrip("/") or "/"):
            return function, path
        if taken := self._rewrites.first_taking(request):
            rewrite, path = taken
            if rewrite.leaves:
                return rewrite if rewrite.is_hop else None, path
        return self._function_for(path), path

    def has_file_for(self, path: str) -> bool:
        """Whether a file is named for this very path, as a catch-all or a page is not."""
        dynamic = (one for one in self._taking(path) if "[..." not in (one.route or ""))
        return any(one and not one.is_page for one in (self._static.get(path), *dynamic))

    def _taking(self, path: str) -> list[Function]:
        fitting = self._dynamic.starting(_slashed(path))
        return [function for function in fitting if route_takes(function.route or "", path)]

    def _function_for(self, path: str) -> Function | None:
        if function := self._by_file.get(path[1:]) or self._static.get(path.rstrip("/") or "/"):
            return function
        dynamic, names = self._taking(path), [path[1:], *files_for(path)]
        covering = {entry for name in names for entry in self._entries.covering(name)} if self._unseen else ()
        unseen = [function for entry, function in self._unseen.items() if entry in covering]
        # An app in api/index gets its paths by rewrites, which may be in the framework's config.
        index = self._static.get("/api") if path.startswith("/api/") else None
        handlers = (function for function in dynamic if not function.is_page)
        return next(filter(None, (*handlers, *unseen, index, self._server, *dynamic)), None)

    def _refused(self, closed: tuple[str, ...], covered: Mapping[Entry, Sequence[str]]) -> Iterator[Entry]:
        """The globs that aim at a framework's routes, and match no function in api/."""
        config = self._config
        if config["framework"].text not in _STRICT_FRAMEWORKS or config["builds"] or config["services"]:
            return
        for entry in self._entries.all:
            files = covered.get(entry, ())
            is_aimed = any(name.startswith(closed) for name in (entry.glob.plain_start, *files))
            if is_aimed and not any(file.startswith(("api/", "middleware.")) for file in files):
                yield entry

    def _built(self, maker: Functions, framework: Framework) -> Iterator[tuple[str, Function]]:
        others = (file for file in self._files if file not in framework.handlers and self._is_named(file, framework))
        handlers = [*framework.handlers.values(), *(Handler(file, None, runtime_convention(file)) for file in others)]
        actions = self._actions([handler.file for handler in handlers if handler.is_page])
        for handler in handlers:
            with self._project.reading():
                function = maker.of_handler(handler)
                function.actions = actions.get(self._files[handler.file], ())
                if _may_stream(function):
                    yield handler.file, function

    def _is_named(self, file: str, framework: Framework) -> bool:
        """Whether vercel.json makes a function of a file that has no route."""
        entries = () if file.startswith(framework.closed) else self._entries.covering(file)
        return any(entry.text == file or is_server(file) or self._config["builds"] for entry in entries[:1])

    def _actions(self, pages: Sequence[str]) -> Mapping[str, tuple[Evidence, ...]]:
        if not pages:
            return {}
        from sselint.app.server_actions import streaming_actions

        return streaming_actions(self._project, [self._files[page] for page in pages])


def _slashed(path: str) -> str:
    """With one slash after each segment, and no other."""
    return "".join(f"{segment}/" for segment in path.split("/") if segment)


def _fixed_start(route: str) -> str:
    """The segments before its first parameter."""
    return _slashed(route.partition("[")[0].rpartition("/")[0])


def _may_stream(function: Function) -> bool:
    """Most pages do not, so one counts only where something marks it."""
    text = function.code.text if function.code else ""
    if function.is_page:
        return function.is_marked or function.limit.origin is not Origin.DEFAULT
    return not function.name.endswith(".py") or bool(_PYTHON_ENTRY.search(text))
