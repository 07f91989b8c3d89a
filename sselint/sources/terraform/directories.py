"""The files of each Terraform module, parsed only when they can lead to a resource that is asked for."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from sselint.model import InputError, Source, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.project import LEADS_OUT, Project
from sselint.sources.resource import TypeFilter
from sselint.sources.walk import is_within, real_beside

if TYPE_CHECKING:
    from sselint.sources.terraform.syntax import Block, Expression

_LOCAL_SOURCE = lazy_regex(r'source"?\s*[=:]\s*"(\.\.?(?:/[^"\n]*)?)"')
_REPOSITORY = lazy_regex(r"[/:]([\w-]+)/terraform-([a-z0-9]+)-([\w-]+)(?:\.git)?(//[^?]*)?(?:\?.*)?$")
_UNKNOWN = "; what this file defines is unknown"


def module_source(call: Block) -> str:
    """Where a module comes from. A registry module has one name, whether it is taken from there or from git."""
    source = (call.attributes["source"].text or "").strip('"') if "source" in call.attributes else ""
    if not source.startswith(".") and (match := _REPOSITORY.search(source)):
        return f"{match[1]}/{match[3]}/{match[2]}{match[4] or ''}"
    return source.removeprefix("registry.terraform.io/").removeprefix("registry.opentofu.org/")


class Directory:
    """One module's files."""

    def __init__(self, path: str, inputs: list[Source], others: list[Source]) -> None:
        self.path = path
        # The files that are to be judged. The others only give context.
        self.inputs = set(inputs)
        self.sources = [*others, *inputs]
        self._broken: dict[Source, InputError] = {}

    @property
    def broken(self) -> Mapping[Source, InputError]:
        """The files that do not parse."""
        _ = self._blocks
        return self._broken

    @cached_property
    def _blocks(self) -> list[Block]:
        from sselint.sources.terraform.syntax import read_blocks

        blocks: list[Block] = []
        for source in sorted(self.sources, key=_is_override):
            try:
                parsed = read_blocks(source)
            except InputError as error:
                self._broken[source] = error
                continue
            originals = {(block.kind, *block.labels): block for block in blocks} if _is_override(source) else {}
            for block in parsed:
                if block.labels and (original := originals.get((block.kind, *block.labels))):
                    original.overridden_by(block)
                else:
                    blocks.append(block)
        return blocks

    def _named(self, kind: str) -> dict[str, Block]:
        return {block.labels[0]: block for block in self._blocks if block.kind == kind and block.labels}

    @cached_property
    def variables(self) -> dict[str, Block]:
        return self._named("variable")

    @cached_property
    def outputs(self) -> dict[str, Block]:
        return self._named("output")

    @cached_property
    def locals(self) -> dict[str, Expression]:
        blocks = (block for block in self._blocks if block.kind == "locals")
        return {name: expression for block in blocks for name, expression in block.attributes.items()}

    @cached_property
    def declared(self) -> list[tuple[str, str, Block]]:
        """Resources, data sources and module calls, each with the two halves of its address."""
        return [
            (".".join([block.kind, *block.labels[:-1]]).removeprefix("resource."), block.labels[-1], block)
            for block in self._blocks
            if (block.kind, len(block.labels)) in (("resource", 2), ("data", 2), ("module", 1))
        ]

    @cached_property
    def by_address(self) -> dict[tuple[str, str], Block]:
        return {(kind, name): block for kind, name, block in self.declared}

    @cached_property
    def local_sources(self) -> set[str]:
        """What looks like the source of a local module, before anything is parsed."""
        return {path for source in self.sources for path in _LOCAL_SOURCE.findall(source.text)}


class Directories:
    def __init__(self, project: Project, inputs: Mapping[str, Source]) -> None:
        self._project = project
        self.name_of = project.name_of
        self._inputs: dict[str, list[Source]] = {}
        for path, source in inputs.items():
            # A pipe is a module of its own. A link belongs to the directory that it lies in.
            directory = project.real_path(os.path.dirname(path)) if source.path else source.name
            self._inputs.setdefault(directory, []).append(source)
        self._named = {project.real_path(path) for path in project.named}
        self._loaded: dict[str, Directory] = {}
        self._leads: dict[tuple[Directory, TypeFilter], bool] = {}
        self._calls: dict[tuple[str, str], Directory | None] = {}
        self.of_input = [self._load(path) for path in self._inputs]

    def _load(self, path: str, origin: str | None = None) -> Directory:
        if path not in self._loaded:
            inputs, others = self._inputs.get(path, []), []
            known = set(inputs)
            for name in self.names_in(path):
                if name.endswith((".tf", ".tf.json", ".tofu")) and not name.startswith((".", "#")):
                    try:
                        file = os.path.join(path, name)
                        source = self._project.read(file, origin=origin or file)
                    except InputError as error:
                        self._project.skip_for(error, _UNKNOWN)
                        continue
                    if source not in known and (inputs or not self._project.is_excluded(source.path or "")):
                        others.append(source)
            self._loaded[path] = Directory(path, inputs, others)
        return self._loaded[path]

    def names_in(self, path: str) -> list[str]:
        try:
            return sorted(os.listdir(path)) if os.path.isabs(path) else []
        except OSError:
            return []

    def _at(self, caller: Directory, source: str) -> Directory | None:
        if (caller.path, source) not in self._calls:
            path = real_beside(caller.path, source)
            usable = os.path.isabs(caller.path) and self._may_enter(caller, source) and os.path.isdir(path)
            self._calls[caller.path, source] = self._load(path, _file_in(caller.path)) if usable else None
        return self._calls[caller.path, source]

    def _may_enter(self, caller: Directory, source: str) -> bool:
        return self._project.may_read(real_beside(caller.path, source), _file_in(caller.path))

    def list_unread_calls(self, caller: Directory) -> None:
        """A module that cannot be read may hold any resource, so its call counts even where nothing else does."""
        if not all(self._at(caller, source) for source in caller.local_sources):
            for _, _, block in caller.declared:
                if block.syntax.source in caller.inputs:
                    self.called_by(caller, block)

    def called_by(self, caller: Directory, call: Block) -> Directory | None:
        """The local module that a block calls, if it is such a call."""
        source = module_source(call) if call.kind == "module" else ""
        if not source.startswith("."):
            return None
        called = self._at(caller, source)
        if called is None:
            cause = "was not found, so its resources are not judged" if self._may_enter(caller, source) else LEADS_OUT
            self._project.skip(f"the module {source} {cause}", call.header)
        return called

    def leads_to(self, start: Directory, types: TypeFilter) -> bool:
        """Whether the text of a module, or of one that it seems to call, declares one of the types."""
        if (start, types) not in self._leads:
            reached, pending = {start}, [start]
            for directory in pending:
                called = {found for source in directory.local_sources if (found := self._at(directory, source))}
                pending += called - reached
                reached |= called
            texts = (source.text for directory in reached for source in directory.sources)
            self._leads[start, types] = any(map(types.is_declared, texts))
        return self._leads[start, types]

    def report_broken(self, directory: Directory, types: TypeFilter) -> None:
        """A file that does not parse is a problem where it can hold or change a resource that is to be judged."""
        project = self._project
        for source, error in directory.broken.items():
            alone = Directory(directory.path, [source], [])
            asked_for = project.sole_platform or source.path is None or source.path in self._named
            is_input = source in directory.inputs or not directory.inputs
            if is_input and (asked_for or _is_override(source) or self.leads_to(alone, types)):
                project.fail(error)
            elif error.problem not in project.problems:
                project.skip_for(error, _UNKNOWN)

    def read_beside(self, directory: str, path: str) -> Source:
        """A file that an expression names. Raises InputError."""
        project, real = self._project, real_beside(directory, path)
        if not (is_within(real, project.root) and project.may_read(real, _file_in(directory))):
            error = InputError("lies outside the project, so it is not read", path)
            project.skip_for(error)
            raise error
        return project.read(real)

    def notice(self, place: Span, text: str) -> None:
        self._project.notices.append(f"{place.place}: {text}")


def _file_in(directory: str) -> str:
    """Stands for any file of a module, as the origin of a path."""
    return os.path.join(directory, "main.tf")


def _is_override(source: Source) -> bool:
    return bool(re.search(r"(?:^|[/\\_])override\.tf(?:\.json)?$", source.name))
