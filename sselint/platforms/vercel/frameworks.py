"""Which framework builds a project, and which files it makes functions of."""

import os
import re
from collections.abc import Collection, Iterator
from functools import cache

from sselint.model.regexes import lazy_regex
from sselint.platforms.vercel.conventions import ASTRO, NEXT_APP, NEXT_PAGES
from sselint.platforms.vercel.patterns import SCRIPT, handler_named
from sselint.sources.project import Project
from sselint.sources.values import Value

_REMIX_PACKAGE = lazy_regex(r'"@(?:remix-run/(?:dev|node|react)"|react-router/|vercel/(?:remix|react-router)")')
_REMIX_ROOT = lazy_regex(rf"app/root{SCRIPT}")
_LAYOUT = lazy_regex(rf"layout{SCRIPT}")
# A file that shows a framework, and the directory of its server routes.
_ROUTE_DIRECTORIES = {
    lazy_regex(r"src/routes/(?:.*/)?\+[^/]+"): "src/routes/",
    lazy_regex(r"astro\.config\.\w+"): "src/pages/",
    lazy_regex(r"nuxt\.config\.\w+"): "server/",
}


class Framework:
    def __init__(self, project: Project, root: str, config: Value, files: Collection[str]) -> None:
        """Raises InputError."""
        self._project = project
        self._root = root
        self._layout_in = cache(self._find_layout)
        self.handlers = {handler.file: handler for handler in filter(None, map(handler_named, files))}
        # Where the routes lie that "functions" in vercel.json cannot set.
        self.closed = tuple(one for sign, one in _ROUTE_DIRECTORIES.items() if any(map(sign.fullmatch, files)))
        if self._is_remix(config, files):
            from sselint.platforms.vercel.remix import Remix

            remix = Remix(project, root)
            self.closed += (remix.directory,)
            self.handlers = {file: one for file, one in self.handlers.items() if one.convention is not NEXT_APP}
            self.handlers |= {handler.file: handler for handler in remix.handlers() if handler.file in files}
        for file, handler in self.handlers.items():
            if handler.is_page:
                self.handlers[file] = handler._replace(parents=tuple(self._layouts_above(file)))
            elif handler.convention is NEXT_PAGES and file.startswith(self.closed):
                self.handlers[file] = handler._replace(convention=ASTRO)

    def _is_remix(self, config: Value, files: Collection[str]) -> bool:
        if named := config["framework"].text:
            return named in ("remix", "react-router")
        manifest = os.path.join(self._root, "package.json")
        packages = self._project.read(manifest).text if os.path.isfile(manifest) else ""
        if packages:
            return bool(_REMIX_PACKAGE.search(packages)) and not re.search(r'"next"\s*:', packages)
        return any(map(_REMIX_ROOT.fullmatch, files))

    def _layouts_above(self, file: str) -> Iterator[str]:
        while (file := file.rpartition("/")[0]) not in ("", "src"):
            yield from self._layout_in(file)

    def _find_layout(self, directory: str) -> list[str]:
        names = map(os.path.basename, self._project.files_in(os.path.join(self._root, directory)))
        return [f"{directory}/{name}" for name in names if _LAYOUT.fullmatch(name)]
