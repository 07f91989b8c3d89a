"""The files that CDK apps may import, and which of them an import means."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence

from sselint.app.files import PYTHON, SCRIPT, SourceFile, codebase_of
from sselint.model.index import grouped
from sselint.sources.project import Project
from sselint.sources.walk import ancestors


class Files:
    def __init__(self, project: Project, paths: Iterable[str]) -> None:
        self.project = project
        self.paths = set(paths)
        self._sorted = sorted(self.paths)
        self._by_name = grouped(
            (os.path.basename(stem), (stem, path)) for path in self._sorted for stem in _stems(path)
        )
        self._read = {file.path: file for kind in (PYTHON, SCRIPT) for file in codebase_of(project).files(kind)}

    def under(self, directory: str) -> list[str]:
        """Less those of other apps further down."""
        first, last = (bisect_left(self._sorted, directory + end) for end in (os.sep, chr(ord(os.sep) + 1)))
        own = self._sorted[first:last]
        others = {os.path.dirname(path) for path in own if path.endswith(os.sep + "cdk.json")} - {directory}
        return [path for path in own if not others or others.isdisjoint(ancestors(path))]

    def read(self, path: str) -> SourceFile:
        """Empty if it cannot be read, which is recorded."""
        if path not in self._read:
            codebase, data = codebase_of(self.project), b""
            with self.project.reading():
                data = codebase.content(path)
            self._read[path] = SourceFile(codebase, path, PYTHON if path.endswith(".py") else SCRIPT, data)
        return self._read[path]

    def imported(self, name: str, importer: SourceFile, tops: Sequence[str]) -> str | None:
        """`tops` are where a name that is not relative is looked for first. None for a package."""
        is_python = importer.language == PYTHON
        if is_python:
            dots = len(name) - len(name.lstrip("."))
            path = "./" * bool(dots) + "../" * (dots - 1) + name[dots:].replace(".", "/")
        else:
            path = re.sub(r"\.[mc]?[jt]sx?$|\.json$", "", name)
        is_relative = path.startswith(".")
        wanted = [os.path.normpath(os.path.join(top, path)) for top in ([importer.directory] if is_relative else tops)]
        alike = [
            (stem, found)
            for stem, found in self._by_name.get(os.path.basename(wanted[0]), ())
            if found.endswith(".py") == is_python and found.endswith(".json") == name.endswith(".json")
        ]
        fitting = [found for stem, found in alike if stem in wanted]
        if not (fitting or is_relative or name.startswith(("aws", "@aws", "node:"))) and "/" in path:
            # Through a search path or an alias, which can be set in many ways.
            ending = "/" + re.sub(r"^[@~#]\w*/", "", path)
            fitting = [found for stem, found in alike if stem.endswith(ending)]
            fitting = [found for found in fitting if found.startswith(tops[-1] + os.sep)] or fitting
            fitting = fitting if len({os.path.dirname(found) for found in fitting}) == 1 else []
        # TypeScript, before what was compiled from it.
        return max(fitting, key=lambda found: found.endswith("ts"), default=None)


def _stems(path: str) -> list[str]:
    """The paths by which a file is imported."""
    stem = os.path.splitext(path)[0]
    return [stem, os.path.dirname(stem)] if os.path.basename(stem) in ("index", "__init__") else [stem]
