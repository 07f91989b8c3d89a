"""A chart's files and the charts that it depends on, from a directory or a .tgz."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fnmatch import translate
from functools import cache, cached_property, lru_cache, partial
from typing import NamedTuple

from sselint.model import InputError, Source
from sselint.model.index import grouped
from sselint.model.problem import SkippedInputError
from sselint.sources.gotemplate.data import Table
from sselint.sources.helm import CHART_FILE
from sselint.sources.helm.values import table_in
from sselint.sources.project import Project, decode
from sselint.sources.walk import ancestors, real_beside

MAX_ARCHIVE_BYTES = 2**25
# By each file's path within the chart.
Files = Mapping[str, Callable[[], Source]]


@contextmanager
def skipping(project: Project) -> Iterator[None]:
    """What cannot be read is listed. It fails no run, since it may hold no route."""
    try:
        yield
    except InputError as error:
        project.skip_for(error)


class Dependency(NamedTuple):
    # The key of its values.
    name: str
    # None where it is not in the checkout.
    chart: "Chart | None"
    # As Chart.yaml lists it.
    entry: Table


class Chart:
    """Its properties raise InputError."""

    def __init__(self, loader: "Loader", home: str, files: Files, depth: int = 0) -> None:
        self._loader = loader
        self._depth = depth
        self.home = home
        self.files = files

    def _table(self, name: str) -> Table:
        return table_in(self.files[name]()) if name in self.files else Table()

    @cached_property
    def metadata(self) -> Table:
        return self._table("Chart.yaml")

    @cached_property
    def defaults(self) -> Table:
        """A null counts as not set, unless it is there to delete a dependency's default."""
        table = self._table("values.yaml")
        waiting, kept = [table], {one.name for one in self.dependencies}
        while waiting:
            own = waiting.pop()
            for key, value in list(own.items()):
                if value is None:
                    del own[key]
                elif type(value) is Table and not (own is table and key in kept):
                    waiting.append(value)
        return table

    @cached_property
    def name(self) -> str:
        return str(self.metadata.get("name") or os.path.basename(self.home))

    @cached_property
    def is_library(self) -> bool:
        return self.metadata.get("type") == "library"

    @cached_property
    def dependencies(self) -> list[Dependency]:
        listed = self.metadata.get("dependencies") or self._table("requirements.yaml").get("dependencies")
        held = {chart.name: chart for chart in self._vendored()}
        entries = [one for one in listed if isinstance(one, Table)] if isinstance(listed, list) else []
        unlisted = held.keys() - {str(entry.get("name")) for entry in entries}
        return [
            *(Dependency(str(one.get("alias") or one.get("name")), self._find(one, held), one) for one in entries),
            *(Dependency(name, held[name], Table()) for name in sorted(unlisted)),
        ]

    def _find(self, entry: Table, held: "Mapping[str, Chart]") -> "Chart | None":
        """A chart's own source is preferred to a packed copy, since that is what a person edits."""
        scheme, _, path = str(entry.get("repository")).partition("://")
        beside = self._loader.load(os.path.join(self.home, path)) if scheme == "file" else None
        return beside or held.get(str(entry.get("name")))

    def _vendored(self) -> "Iterator[Chart]":
        inner = grouped((name.split("/")[1], name) for name in self.files if name.startswith("charts/"))
        for name, own in inner.items() if self._depth < 10 else ():
            home, prefix = os.path.join(self.home, "charts", name), f"charts/{name}/"
            if name.startswith(("_", ".")):
                continue
            if f"{prefix}Chart.yaml" in own:
                files = ((path.removeprefix(prefix), self.files[path]) for path in own)
                yield self._loader.load(home) or Chart(self._loader, home, dict(files), self._depth + 1)
            elif name.endswith(".tgz") and not own[1:]:
                with self._loader.project.reading():
                    yield Chart(self._loader, home, self._loader.unpacked(home, self.files[own[0]]), self._depth + 1)


class Loader:
    """The charts of a checkout, each read once."""

    def __init__(self, project: Project, homes: Sequence[str]) -> None:
        self.project = project
        self._charts: dict[str, Chart | None] = {}
        self._unpacked = 0
        # What a search has listed need not be listed again.
        self._listed: dict[str, list[str]] = {home: [] for home in homes if self.is_searched(home)}
        tops = tuple(home + os.sep for home in self._listed)
        inside = grouped((path.rpartition(os.sep)[0], path) for path in project.found if path.startswith(tops))
        for directory, paths in inside.items():
            for home in ancestors(directory):
                self._listed.get(home, []).extend(paths)

    def is_searched(self, home: str) -> bool:
        return (home + os.sep).startswith(tuple(top + os.sep for top in self.project.directories))

    def is_listed(self, path: str) -> bool:
        """Whether a file is there, and neither excluded nor ignored by git."""
        return path in self._inputs or (os.path.isfile(path) and not self.is_searched(path))

    @cached_property
    def _inputs(self) -> set[str]:
        return {*self.project.found, *self.project.named}

    def load(self, directory: str) -> Chart | None:
        project = self.project
        home = directory if directory in self._listed else real_beside("", directory)
        if home not in self._charts:
            paths = self._listed.get(home)
            if paths is not None:
                paths = paths + [path for path in project.named if path.startswith(home + os.sep)]
            elif project.holds(home) and not self.is_searched(home) and os.path.isfile(f"{home}/Chart.yaml"):
                paths = list(project.glance(home))
            files = {path[len(home) + 1 :]: partial(project.read, path, origin=path) for path in paths or ()}
            for name in [] if "Chart.yaml" in files else list(filter(CHART_FILE.fullmatch, files)):
                files.setdefault("Chart.yaml", files[name])
            self._charts[home] = Chart(self, home, _unignored(files)) if "Chart.yaml" in files else None
        return self._charts[home]

    def unpacked(self, path: str, read: Callable[[], Source]) -> Files:
        """In memory. Its files have no path, so nothing edits them. Raises InputError."""
        import gzip
        import io
        import tarfile
        import zlib

        name = self.project.name_of(path)
        packed = read.data if isinstance(read, _Member) else self.project.read_bytes(path, origin=path)
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(packed)).read(MAX_ARCHIVE_BYTES + 1)
            self._unpacked += len(data)
            if len(data) > MAX_ARCHIVE_BYTES or self._unpacked > 8 * MAX_ARCHIVE_BYTES:
                raise SkippedInputError(f"unpacks to more than the limit of {MAX_ARCHIVE_BYTES // 2**20} MB", name)
            with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
                members = [member for member in archive if member.isreg()]
        except (OSError, EOFError, tarfile.TarError, zlib.error):
            raise SkippedInputError("this is not a packed chart", name) from None
        return {
            one.name.partition("/")[2]: _Member(
                f"{name}/{one.name}", data[one.offset_data : one.offset_data + one.size]
            )
            for one in members
        }


class _Member:
    """A file of an archive."""

    def __init__(self, name: str, data: bytes) -> None:
        self.data = data
        self._read = cache(partial(decode, name, data))

    def __call__(self) -> Source:
        return self._read()


def _unignored(files: Files) -> Files:
    """Less the templates that .helmignore names."""
    if ".helmignore" not in files:
        return files
    is_ignored = _ignoring(files[".helmignore"]().text)
    return {name: read for name, read in files.items() if not (name.startswith("templates/") and is_ignored(name))}


# Most charts have the file that `helm create` wrote, and templates of the same names.
@lru_cache(maxsize=16)
def _ignoring(text: str) -> Callable[[str], bool]:
    lines = map(str.strip, text.splitlines())
    patterns = [line.strip("/") for line in lines if line and line[0] not in "#!" and line.count("*") < 4]
    ignored = re.compile("|".join(map(translate, patterns)) or "$^")
    return lru_cache(lambda name: any(map(ignored.match, (name, os.path.dirname(name), *name.split("/")))))
