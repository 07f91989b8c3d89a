"""The root modules among a project's Terraform directories, and the variable files that each one loads."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from sselint.model import InputError, Source
from sselint.model.index import grouped
from sselint.sources.documents import read_documents
from sselint.sources.project import Project
from sselint.sources.resource import Resource, TypeFilter
from sselint.sources.terraform import variable_files
from sselint.sources.terraform.directories import Directories, Directory
from sselint.sources.values import Value, document_value
from sselint.sources.walk import ancestors, is_within

if TYPE_CHECKING:
    from sselint.sources.terraform.modules import Module
    from sselint.sources.uses import Kind


class Roots:
    def __init__(self, project: Project, inputs: Mapping[str, Source], paths: Sequence[str]) -> None:
        self._project = project
        self._directories = Directories(project, inputs)
        self._named = {path: position for position, path in enumerate(project.named)}
        # By the nearest module around them. A named file that lies in none serves them all.
        self._variable_files: dict[str | None, list[str]] = {}
        modules = {directory.path for directory in self._directories.of_input}
        for path in paths:
            around = ancestors(os.path.realpath(os.path.dirname(path)))
            self._variable_files.setdefault(next(filter(modules.__contains__, around), None), []).append(path)
        self._modules: dict[tuple[Directory, str], Module] = {}
        self._listed = set(paths)
        self._read: dict[str, Mapping[str, Value]] = {}
        for directory in self._directories.of_input:
            self._directories.list_unread_calls(directory)

    def find(self, types: TypeFilter) -> Iterator[Resource]:
        directories = self._directories
        relevant = [directory for directory in directories.of_input if directories.leads_to(directory, types)]
        called = {directory: self._called_from(directory) for directory in relevant}
        # A module that another one calls is judged with its caller's arguments, not with its defaults.
        inner = {module for caller in relevant for module in called[caller] if caller not in called.get(module, ())}
        for directory in relevant:
            if directory not in inner:
                for deployment, files in self._deployments(directory, types).items():
                    with self._project.reading():
                        yield from self._module(directory, deployment, files).find(types, directory.inputs)

    def _called_from(self, start: Directory) -> set[Directory]:
        reached, pending = set(), [start]
        while pending:
            caller = pending.pop()
            for _, _, block in caller.declared:
                if caller is not start or block.syntax.source in start.inputs:
                    called = self._directories.called_by(caller, block)
                    if called and called not in reached:
                        reached.add(called)
                        pending.append(called)
        return reached

    def _deployments(self, directory: Directory, types: TypeFilter) -> dict[str, list[str]]:
        """The variable files of each, in which the last wins. A named file counts as `-var-file`."""
        project = self._project
        loaded = variable_files.automatic(directory.path, self._directories.names_in(directory.path))
        if any(is_within(directory.path, top) for top in project.directories):
            # What the search has not found, git ignores.
            loaded = [path for path in loaded if path in self._listed or project.is_excluded(path)]
        own = [path for path in self._variable_files.get(directory.path, ()) if path not in loaded]
        if named := [path for path in [*self._named_strays, *own] if path in self._named]:
            return {"": loaded + sorted(named, key=self._named.__getitem__)}
        found = {}
        if types.each_deployment:
            declared = directory.variables.keys()
            usable = [path for path in own if declared & self._values(path).keys()]
            # A file that lies in no module is for those nearby which declare all that it sets.
            strays = (path for name in declared for path in self._strays.get(name, ()))
            nearby = (path for path in strays if is_within(directory.path, variable_files.reach(path)))
            usable += [path for path in nearby if self._values(path).keys() <= declared]
            found = variable_files.deployments([path for path in usable if not variable_files.is_sample(path)])
            found = dict(islice(found.items(), variable_files.MAX_DEPLOYMENTS))
        used = {path for files in found.values() for path in files}
        for path in (path for path in own if path not in used):
            project.skip("these variables are not loaded; name the file, as with -var-file", project.name_of(path))
        each = {project.name_of(name): loaded + files for name, files in found.items()}
        # Beside a single other file, those that Terraform loads are a deployment too, if they leave nothing unset.
        given = {name for path in loaded for name in self._values(path)}
        is_whole = all(name in given or "default" in one.attributes for name, one in directory.variables.items())
        return each if each and not (len(each) == 1 and loaded and is_whole) else {"": loaded, **each}

    @cached_property
    def _named_strays(self) -> list[str]:
        return [path for path in self._variable_files.get(None, ()) if path in self._named]

    @cached_property
    def _strays(self) -> dict[str, list[str]]:
        """The files that lie in no module, by the first variable that each sets."""
        paths = (path for path in self._variable_files.get(None, ()) if not variable_files.is_sample(path))
        return grouped((name, path) for path in paths for name in islice(self._values(path), 1))

    def _values(self, path: str) -> Mapping[str, Value]:
        from sselint.sources.terraform.expressions import Scope
        from sselint.sources.terraform.syntax import parse_hcl

        if path not in self._read:
            self._read[path] = {}
            try:
                source = self._project.read(path)
                if path.endswith(".json"):
                    documents = map(document_value, read_documents(source))
                    self._read[path] = {name: value for one in documents for name, value in one.entries.items()}
                else:
                    constants = self._module(Directory(os.path.dirname(path), [], []), "", [])
                    self._read[path] = Scope(constants).body(parse_hcl(source)).entries
            except InputError as error:
                # One that nothing loads by itself may be a template, or encrypted.
                is_loaded = path in self._named or variable_files.automatic("", [os.path.basename(path)])
                (self._project.fail if is_loaded else self._project.skip_for)(error)
        return self._read[path]

    def _module(self, directory: Directory, deployment: str, files: Sequence[str]) -> Module:
        from sselint.sources.terraform.modules import Module, Root
        from sselint.sources.uses import Uses

        key = directory, deployment
        if key not in self._modules:
            inputs = {name: value for path in files for name, value in self._values(path).items()}
            scope = f"{directory.path}\0{deployment}" if deployment else directory.path
            root = Root(self._directories, directory.path, Uses(lambda: self._settings(key)), scope, deployment)
            self._modules[key] = Module(root, directory, inputs)
        return self._modules[key]

    def _settings(self, key: tuple[Directory, str]) -> Iterator[tuple[Kind, Value]]:
        with suppress(InputError):
            yield from self._modules[key].settings()
