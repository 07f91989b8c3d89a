"""The resources in a project's Terraform, plans, state and CloudFormation. Each file is parsed once."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING

from stringzilla import contains

from sselint.model import InputError, Source
from sselint.model.regexes import lazy_regex
from sselint.sources.candidates import DOCUMENT_SUFFIXES, documents_with, holding, opening_bytes
from sselint.sources.project import Project
from sselint.sources.resource import NESTED_STACKS, Resource, ResourceIndex, TypeFilter
from sselint.sources.walk import beside

if TYPE_CHECKING:
    from sselint.sources.terraform.roots import Roots

__all__ = ["Resource", "ResourceIndex", "find_resources", "is_infrastructure"]

_SUFFIXES = (*DOCUMENT_SUFFIXES, ".template", ".cfn", ".tfstate")
_TERRAFORM_SUFFIXES = (".tf", ".tf.json", ".tofu")
_VARIABLE_SUFFIXES = (".tfvars", ".tfvars.json")
_PLAN_KEYS = (
    (b'"root_module"',),
    (b'"resource_changes"',),
    (b'"terraform_version"', b'"lineage"'),
    (b'"instances"', b'"managed"'),
)
_SIGNS = (b"AWS::", *(first for first, *_ in _PLAN_KEYS))
_TEMPLATE = lazy_regex(rb"""Resources["']?\s*:""")
_HCL = lazy_regex(rb'^[ \t]*(?:resource[ \t]+"[\w-]+"|module)[ \t]+"[\w-]+"\s*\{', re.MULTILINE)
Reader = Callable[[TypeFilter], Iterable[Resource]]


def find_resources(
    project: Project,
    types: Iterable[str],
    *,
    siblings: bool = False,
    quiet: Iterable[str] = (),
    each_deployment: bool = True,
) -> list[Resource]:
    """Resources of these types. `siblings` adds those from the files beside a named Terraform file.

    A resource that a count or a condition leaves out gets a notice, unless its type is among `quiet`. A root
    module gives its resources once for each of its variable files, unless `each_deployment` is off.
    """
    found = project.once(_Inventory).find(TypeFilter(types, quiet, each_deployment=each_deployment))
    return [resource for resource in found if siblings or resource.in_input]


def is_infrastructure(project: Project, path: str) -> bool:
    """Whether a file is in one of the formats that `find_resources` reads."""
    inventory = project.once(_Inventory)
    return path in inventory.terraform or path in inventory.variables or path in inventory.documents


def _is_plan_or_state(data: bytes) -> bool:
    """By the keys that hold the resources, since people trim the rest before they share a plan."""
    return any(all(map(contains, repeat(data), keys)) for keys in _PLAN_KEYS)


class _Inventory:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.terraform: dict[str, Source] = {}
        self.variables: dict[str, None] = {}
        self.documents: dict[str, tuple[Source, str]] = {}
        self._readers: dict[str, Reader] = {}
        for path in project.named:
            with project.reading():
                self._sort(path, named=True)
        terraform = dict.fromkeys(documents_with(project, _TERRAFORM_SUFFIXES + _VARIABLE_SUFFIXES))
        others = (path for path in documents_with(project, _SUFFIXES) if path not in terraform)
        for path in [*terraform, *holding(project, others, _SIGNS)]:
            with project.reading():
                self._sort(path, named=False)
        for source, kind in self.documents.values():
            if kind == "template" and any(stack in source.text for stack in NESTED_STACKS):
                # Whether a broken template matters is decided where its resources are asked for.
                with suppress(InputError):
                    self._list_unread_stacks(source)

    def _list_unread_stacks(self, source: Source) -> None:
        """A nested template that is among the inputs is judged as a template of its own."""
        from sselint.sources.cloudformation import nested_stacks

        for name, location, span in nested_stacks(source):
            path = beside(os.path.dirname(source.path or ""), location)
            if not location or os.path.realpath(path) not in self._document_paths:
                self._project.skip(f"the template of the nested stack {name} is not among the inputs", span)

    @cached_property
    def _document_paths(self) -> set[str | None]:
        return {source.path for source, _ in self.documents.values()}

    def _sort(self, path: str, named: bool) -> None:
        project = self._project
        if path.endswith(_VARIABLE_SUFFIXES):
            self.variables[path] = None
        elif path.lower().endswith(_TERRAFORM_SUFFIXES):
            self.terraform[path] = project.read(path)
        else:
            data = opening_bytes(project, path)
            if b"{" in data and _is_plan_or_state(data):
                self.documents[path] = project.read(path), "plan"
            elif contains(data, b"AWS::") and _TEMPLATE.search(data):
                self.documents[path] = project.read(path), "template"
            elif named and _HCL.search(data):
                self.terraform[path] = project.read(path)

    def find(self, types: TypeFilter) -> Iterator[Resource]:
        if any(types.is_mentioned(source.text) or "module" in source.text for source in self.terraform.values()):
            yield from self._roots.find(types)
        for path, (source, kind) in self.documents.items():
            if types.is_mentioned(source.text) and not self._is_superseded(path):
                try:
                    yield from self._reader(path, source, kind)(types)
                except InputError as error:
                    # A broken file that holds nothing of ours must not fail a project's check.
                    if path in self._project.named or types.is_declared(source.text):
                        self._project.fail(error)

    @cached_property
    def _roots(self) -> Roots:
        from sselint.sources.terraform.roots import Roots

        return Roots(self._project, self.terraform, list(self.variables))

    def _is_superseded(self, path: str) -> bool:
        """State beside its own source is the past: it would keep a finding alive after the source was fixed."""
        if not path.endswith(".tfstate") or path in self._project.named:
            return False
        directory = os.path.dirname(path).partition(f"{os.sep}terraform.tfstate.d")[0]
        if not any(os.path.dirname(file) == directory for file in self.terraform):
            return False
        self._project.skip(
            "this state was left out, since its source was read: name it to judge it", self._project.name_of(path)
        )
        return True

    def _reader(self, path: str, source: Source, kind: str) -> Reader:
        if path not in self._readers:
            if kind == "plan":
                from sselint.sources.terraform.plans import Plan

                self._readers[path] = Plan(source).find
            else:
                from sselint.sources.cloudformation import Templates

                self._readers[path] = Templates(source, self._project.notices).find
        return self._readers[path]
