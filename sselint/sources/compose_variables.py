"""The variables of one Compose project: those that fill in its file, and those that each container gets."""

import os
from collections.abc import Iterator, Sequence

from sselint.model import Span
from sselint.model.regexes import lazy_regex
from sselint.model.span import line_before
from sselint.sources.budget import Budget
from sselint.sources.env_files import read_env_file
from sselint.sources.nodes import Node
from sselint.sources.project import Project
from sselint.sources.rendering import note_use
from sselint.sources.values import Value, document_value, unknown
from sselint.sources.variables import NAME, Dialect, Substitution, assignment, configured

_PLACEHOLDER = lazy_regex(rf"(?<!\$)\$(?:\{{({NAME})[^{{}}\n]*+\}}|({NAME}))")


class Interpolation:
    def __init__(self, project: Project, path: str, env_files: Sequence[str]) -> None:
        """The `env_files` fill in the file at `path`, and the last wins. They are not passed on to any container."""
        self._project, self._name = project, project.name_of(path)
        self._given = configured(project.options_for(path).vars)
        self._dotenv = {name: value for one in env_files for name, value in read_env_file(project, one, {}).items()}
        # A fix must know of the other services that take a value, though nothing asks for their variables.
        source = project.read(path)
        for found in _PLACEHOLDER.finditer(source.text) if self._dotenv else ():
            before = line_before(source.text, found.start(), 80)
            if (value := self._dotenv.get(found[1] or found[2])) and "#" not in before:
                note_use(value, Span(source, *found.span()))

    def _substitution(self) -> Substitution:
        return Substitution(Dialect.COMPOSE, self._dotenv, Budget(self._project, self._name), self._given)

    def span(self, span: Span) -> Span:
        with self._project.reading():
            return self._substitution().span(span)
        return span

    def value(self, node: Node) -> Value:
        return self._filled(self._substitution(), document_value(node))

    def _filled(self, substitution: Substitution, written: Value) -> Value:
        with self._project.reading():
            return substitution.value(written)
        return unknown(written.place, "it could not be worked out")

    def environment(self, parts: Sequence[tuple[Node, str]]) -> dict[str, Value]:
        """`parts` are what each file says of a service, with the directory that its paths start from."""
        variables: dict[str, Value] = {}
        for node, home in parts:
            for entry in node.items_at("env_file") or filter(None, [node.get("env_file")]):
                if path := self.value(entry.get("path") or entry).text:
                    path = os.path.normpath(os.path.join(home, path))
                    variables |= read_env_file(self._project, path, self._dotenv, variables)
        return variables | self.listed([node.get("environment") for node, _ in parts])

    def listed(self, nodes: Sequence[Node | None]) -> dict[str, Value]:
        """Mappings, or lists of `NAME=value`. A name alone takes its value from outside."""
        substitution, variables = self._substitution(), {}
        for name, written in (pair for node in nodes if node for pair in _pairs(node)):
            if written.absent:
                variables[name] = self._dotenv.get(name) or unknown(written.place, "no file gives it a value")
            else:
                variables[name] = self._filled(substitution, written)
        return variables


def _pairs(node: Node) -> Iterator[tuple[str, Value]]:
    yield from ((name, document_value(value)) for name, value in node.entries.items())
    yield from (assignment(document_value(item)) for item in node.items)
