"""Symfony's routes: attributes, doc comments, and the YAML files that list routes or put a prefix before them."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from sselint.app.files import SourceFile
from sselint.app.routers import Route, Router, class_path, only_verb, spelt
from sselint.app.syntax import CLASSES, Node, syntax_of
from sselint.model import InputError
from sselint.model.endpoint import UNKNOWN, Address, Endpoint, joined
from sselint.model.regexes import lazy_regex
from sselint.sources import documents

_IN_COMMENT = lazy_regex(rb"""@Route\(\s*(?:path\s*=\s*)?"([^"\n]*)"([^\n]*)""")
_TABLE = lazy_regex(r"config/routes(?:/[\w-]+)?\.ya?ml")
_MAX_COMMENT = 4000


class Symfony(Router):
    @cached_property
    def _tables(self) -> dict[str, list[tuple[str, documents.Node]]]:
        return {}

    def of_definition(self, definition: Node) -> Iterator[Route]:
        holder, name = definition.enclosing(CLASSES), definition.field_text("name")
        if holder is None:
            return
        outer = self._written(holder)
        own = self._written(definition) or ([Address("")] if outer and name == "__invoke" else [])
        for prefix in self._prefixes(definition.file) if own else ():
            for start, address in ((start, address) for start in outer or [Address("")] for address in own):
                path = joined(prefix, start.path + address.path)
                yield Route(Address(path, address.method or start.method), definition)
        for _, entry in self._listed(definition.file):
            written = entry.text_at("controller") or entry.text_at("defaults", "_controller") or ""
            controller, _, action = written.partition("::")
            if (listed := entry.text_at("path")) and (f"^{spelt(controller)}", action or "__invoke") == (
                class_path(holder),
                name,
            ):
                methods = entry.get("methods")
                yield Route(Address(listed, only_verb(methods.span.text) if methods else None), definition)

    def _written(self, definition: Node) -> list[Address]:
        found = []
        for mark in (mark for mark in definition.decorators if mark.name == "Route"):
            methods = mark.keyword("methods")
            path = self.text(mark.first("path"))
            found.append(Address(path, only_verb(methods.text) if methods else None))
        above = definition.file.data[max(0, definition.start - _MAX_COMMENT) : definition.start].rstrip()
        for path, rest in _IN_COMMENT.findall(above.rpartition(b"/**")[2]) if above.endswith(b"*/") else ():
            found.append(
                Address(
                    path.decode("utf-8", "replace"), only_verb(rest.decode("utf-8", "replace").partition("methods")[2])
                )
            )
        return found

    def _prefixes(self, file: SourceFile) -> list[str]:
        """Of the imports that take in a file. Without any, the application may be set up in a way that is not read."""
        prefixes = []
        for directory, entry in self._listed(file):
            resource = entry.text_at("resource") or entry.text_at("resource", "path")
            below = os.path.normpath(os.path.join(directory, resource.partition("*")[0])) if resource else None
            if resource == "routing.controllers" or (below and f"{file.path}{os.sep}".startswith(below + os.sep)):
                written = entry.get("prefix")
                prefixes.append("" if written is None else re.sub(r"%[^%]*%", UNKNOWN, written.text or UNKNOWN))
        return list(dict.fromkeys(prefixes)) or [UNKNOWN]

    def _listed(self, near: SourceFile) -> Iterator[tuple[str, documents.Node]]:
        """The entries of the service's route files, each with the directory of its file."""
        if near.service not in self._tables:
            self._tables[near.service] = list(self._read(near.service))
        return iter(self._tables[near.service])

    def _read(self, service: str) -> Iterator[tuple[str, documents.Node]]:
        project = self.codebase.project
        for directory in (os.path.join(service, "config"), os.path.join(service, "config", "routes")):
            for path in (os.path.join(directory, name) for name in self.codebase.by_directory.get(directory, ())):
                try:
                    is_table = _TABLE.fullmatch(os.path.relpath(path, service).replace(os.sep, "/"))
                    for document in documents.read_documents(project.read(path)) if is_table else ():
                        yield from ((directory, entry) for _, entry in document.pairs)
                except InputError as error:
                    project.skip_for(error, ", so its routes were not read")

    def middleware(self, route: Node, trail: Sequence[Node], endpoint: Endpoint) -> Iterator[Node]:
        """Listeners of the response event."""
        return (syntax_of(file).root for file in route.file.service_files(b"Event\\ResponseEvent"))
