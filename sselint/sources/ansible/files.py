"""The files of an Ansible project, and the variables in them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from sselint.model import InputError, Source, Span
from sselint.model.index import grouped
from sselint.sources.candidates import YAML_SUFFIXES
from sselint.sources.documents import read_documents
from sselint.sources.project import Project
from sselint.sources.values import Value, document_value, unknown

_VAULT = "$ANSIBLE_VAULT"
_ENDINGS = ("", *YAML_SUFFIXES, ".json")


class Layer(NamedTuple):
    """Variables of one precedence."""

    values: Mapping[str, Value]
    # False where it holds more than could be read, as a vault does.
    is_whole: bool = True
    # Its file is there and is not valid, so it may replace any weaker value.
    is_broken: bool = False


def unsure(layers: Iterable[Layer]) -> Layer:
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
        self.named, self.under = cache(self._named), cache(self._under)
        self.layer, self.layers = cache(self._layer), cache(self._layers)

    def source(self, path: str) -> Source | None:
        try:
            return self.project.read(path) if self.project.has_say(path) else None
        except InputError as error:
            self.project.skip_for(error, ", so its variables were not used")
            return None

    def _document(self, path: str, *, quietly: bool = False) -> Value | None:
        """None where it is not there, is encrypted or cannot be read."""
        source = self.source(path)
        if source is None or source.text.startswith(_VAULT):
            return None
        try:
            return next(map(document_value, read_documents(source)), Value(None, Span(source)))
        except InputError as error:
            if not quietly:
                self.project.skip_for(error, ", so its variables were not used")
            return None

    def _layer(self, path: str) -> Layer:
        if (document := self.document(path)) is not None:
            return Layer(document.entries)
        source = self.source(path)
        return Layer({}, is_whole=False, is_broken=bool(source and not source.text.startswith(_VAULT)))

    def _named(self, directory: str, name: str) -> list[str]:
        """The file of that name, with any ending, or the files in the directory of that name."""
        path = os.path.join(directory, name)
        files = [path + ending for ending in _ENDINGS if self.project.has_say(path + ending)]
        return files[:1] or [one for one in self.under(path) if os.path.splitext(one)[1] in _ENDINGS]

    def _under(self, directory: str) -> list[str]:
        is_there = "\0" not in directory and os.path.isdir(directory) and self.project.holds(directory)
        found = (
            os.path.join(home, name) for home, _, names in (os.walk(directory) if is_there else ()) for name in names
        )
        return sorted(
            path for path in found if not os.path.basename(path).startswith(".") and self.project.has_say(path)
        )

    def _layers(self, directory: str, name: str) -> list[Layer]:
        return [self.layer(path) for path in self.named(directory, name)]

    def template(self, includer: Source, name: str) -> Source | None:
        """What an include names: beside the template, else in a `templates` directory above it, or beside that."""
        home = os.path.dirname(includer.path or "")
        base = home.rpartition(f"{os.sep}templates")[0] or home
        paths = (os.path.normpath(os.path.join(one, name)) for one in (home, os.path.join(base, "templates"), base))
        return next(filter(None, map(self.source, paths)), None)
