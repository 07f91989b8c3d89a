"""The files of an Ansible project, and the variables in them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from sselint.model import InputError, Source, Span
from sselint.model.index import grouped
from sselint.sources.documents import read_documents
from sselint.sources.project import Project
from sselint.sources.values import Value, document_value, unknown

YAML = (".yml", ".yaml")
_ENDINGS = ("", *YAML, ".json")


class Layer(NamedTuple):
    """Variables of one precedence."""

    values: Mapping[str, Value]
    # False where it holds more than could be read, as a vault does.
    is_whole: bool = True


def doubted(layers: Iterable[Layer]) -> Layer:
    """For variables that may or may not apply."""
    return Layer(
        {name: unknown(one.place, "it may not apply") for layer in layers for name, one in layer.values.items()}
    )


class Files:
    def __init__(self, project: Project, paths: Sequence[str]) -> None:
        self.project = project
        self.paths = paths
        self.by_directory = grouped((os.path.dirname(path), path) for path in paths)
        self.document = cache(self._document)

    def source(self, path: str) -> Source | None:
        try:
            return self.project.read(path) if self.project.has_say(path) else None
        except InputError as error:
            self.project.skip_for(error, ", so its variables were not used")
            return None

    def _document(self, path: str, *, quietly: bool = False) -> Value | None:
        """None where it is not there, is encrypted or cannot be read."""
        source = self.source(path)
        if source is None or source.text.startswith("$ANSIBLE_VAULT"):
            return None
        try:
            return next(map(document_value, read_documents(source)), Value(None, Span(source)))
        except InputError as error:
            if not quietly:
                self.project.skip_for(error, ", so its variables were not used")
            return None

    def layer(self, path: str) -> Layer:
        document = self.document(path)
        return Layer({}, is_whole=False) if document is None else Layer(document.entries)

    def named(self, directory: str, name: str) -> list[str]:
        """The file of that name, with any ending, or the files in the directory of that name."""
        path = os.path.join(directory, name)
        files = [path + ending for ending in _ENDINGS if self.project.has_say(path + ending)]
        return files[:1] or [one for one in self.under(path) if os.path.splitext(one)[1] in _ENDINGS]

    def under(self, directory: str) -> list[str]:
        is_there = "\0" not in directory and os.path.isdir(directory) and self.project.holds(directory)
        found = (
            os.path.join(home, name) for home, _, names in (os.walk(directory) if is_there else ()) for name in names
        )
        return sorted(
            path for path in found if not os.path.basename(path).startswith(".") and self.project.has_say(path)
        )

    def layers(self, directory: str, name: str) -> list[Layer]:
        return [self.layer(path) for path in self.named(directory, name)]

    def template(self, includer: Source, name: str) -> Source | None:
        """What an include names: beside the template, else in a `templates` directory above it, or beside that."""
        home = os.path.dirname(includer.path or "")
        base = home.rpartition(f"{os.sep}templates")[0] or home
        paths = (os.path.normpath(os.path.join(one, name)) for one in (home, os.path.join(base, "templates"), base))
        return next(filter(None, map(self.source, paths)), None)
