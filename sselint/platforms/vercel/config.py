"""vercel.json, and the entries in it that set a function's duration."""

import os
import re
from collections.abc import Iterator
from functools import cached_property

from sselint.model import InputError, Source, Span
from sselint.model.index import grouped
from sselint.platforms.vercel.globs import Glob
from sselint.platforms.vercel.patterns import CONFIG
from sselint.sources.json_nodes import read_json
from sselint.sources.project import Project
from sselint.sources.values import Value, document_value


def read_config(project: Project, root: str) -> Value:
    """Absent where there is no such file. Raises InputError."""
    path = os.path.join(root, CONFIG)
    if not os.path.isfile(path) or project.is_excluded(path):
        return Value(None, Span(Source(CONFIG, "")))
    source = project.read(path)
    documents = list(read_json(source))
    if len(documents) != 1 or not documents[0].is_mapping:
        raise InputError("must hold one JSON object", Span(source))
    return document_value(documents[0])


class Entry:
    """A glob of `functions` or `builds`, and the duration that it sets."""

    def __init__(self, text: str, duration: Value, span: Span, *, is_build: bool = False) -> None:
        self.text = text
        self.glob = Glob(text, span)
        self.duration = duration
        self.span = span
        self.is_build = is_build

    @cached_property
    def as_meant(self) -> Glob:
        """As if its brackets stood for themselves, as they do in a route's name."""
        return Glob(re.sub(r"\\?([\[\]])", r"\\\1", self.text), self.span)


class Entries:
    def __init__(self, config: Value) -> None:
        self.all = list(_entries(config))
        self._by_directory = grouped(
            (entry.glob.plain_start.rpartition("/")[0], (rank, entry)) for rank, entry in enumerate(self.all)
        )

    def _near(self, file: str) -> list[Entry]:
        """Those that begin in a directory above the file, as they are written."""
        above = {"", *(file[: slash.start()] for slash in re.finditer("/", file))}
        return [entry for _, entry in sorted(pair for one in above for pair in self._by_directory.get(one, ()))]

    def covering(self, file: str) -> list[Entry]:
        """Vercel takes the first."""
        return [entry for entry in self._near(file) if entry.glob.covers(file)]

    def meant_for(self, file: str) -> list[Entry]:
        """Those that miss a file only because brackets in a glob are a character class."""
        near = (entry for entry in self._near(file) if "[" in entry.text) if "[" in file else ()
        return [entry for entry in near if entry.as_meant.covers(file) and not entry.glob.covers(file)]


def _entries(config: Value) -> Iterator[Entry]:
    for glob, settings in config["functions"].entries.items():
        yield Entry(glob, settings["maxDuration"], settings.syntax.key_span)
    for build in config["builds"].items:
        if (glob := build["src"].text or "") and not re.search("static|next", build["use"].text or "static"):
            yield Entry(glob.lstrip("./"), build["config"]["maxDuration"], build["src"].span, is_build=True)
