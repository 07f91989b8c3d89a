"""The `${source:address, fallback}` variables of a service, worked out for one stage."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from sselint.model import InputError, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.budget import Budget
from sselint.sources.candidates import DOCUMENT_SUFFIXES
from sselint.sources.cloudformation import FRAMEWORK_VARIABLE
from sselint.sources.documents import Node, read_documents
from sselint.sources.project import Project
from sselint.sources.uses import Kind, Uses
from sselint.sources.values import LazyEntries, Value, document_value, joined, unknown

DEFAULT_STAGE = "dev"
# Stands for the stage while the stages that a service has settings for are looked for.
ANY_STAGE = "\0"
_STAGE_OPTIONS = (("opt", "stage"), ("env", "stage"))
_SOURCE = lazy_regex(r"([\w.-]+)(?:\((.*)\))?\s*(?::(.*))?", re.DOTALL)
_LITERAL = lazy_regex(r"""(["'])(.*)\1|(-?[0-9.]+|true|false)""", re.DOTALL)
_TOKEN = lazy_regex(r"""\$\{|[{}(),]|'[^'{}]*'|"[^"{}]*\"""")


class Variables:
    def __init__(self, project: Project, config: Value, stage: str | None) -> None:
        """`stage` is what `--stage` gives."""
        self._project = project
        self._home = os.path.dirname(config.span.source.path or "")
        self._stage = stage
        self._budget = Budget(project, config.span.file)
        self._uses = Uses(self._settings)
        self._filled: dict[Span, Value] = {}
        self._files: dict[str, Value] = {}
        # The variables that name something which the files do not have. The framework refuses to deploy with one.
        self.dangling: set[Span] = set()
        # Filled under ANY_STAGE.
        self.stages: dict[str, None] = {}
        self.config = self._resolved(config)

    def fill(self, node: Node) -> Value | None:
        return (
            self._resolved(document_value(node))
            if not node.tag and FRAMEWORK_VARIABLE.search(node.text or "")
            else None
        )

    def _settings(self) -> Iterator[tuple[Kind, Value]]:
        for name, section in self.config.entries.items():
            parts = section.entries.values() if name == "functions" else [section]
            yield from (((name,), part) for part in parts)

    def visit(self, value: Value) -> None:
        """Work out all that lies below a value."""
        self._budget.step()
        with self._budget.nested():
            for part in value.items if value.is_list else value.entries.values():
                self.visit(part)

    def _resolved(self, value: Value) -> Value:
        if getattr(value.syntax, "tag", "").startswith("!") or any(key.startswith("Fn::") for key in value.entries):
            return unknown(value.place, "CloudFormation works this out").but(syntax=value.syntax)
        if value.is_mapping:
            return value.but(data=LazyEntries(value.entries, lambda key: self._resolved(value.entries[key])))
        if value.is_list:
            return value.but(data=[self._resolved(item) for item in value.items])
        if not (isinstance(value.data, str) and FRAMEWORK_VARIABLE.search(value.data)):
            return value
        if value.span not in self._filled:
            self._filled[value.span] = unknown(value.span, "this variable depends on itself")
            self._filled[value.span] = self._text(value.data, value.span)
        return self._filled[value.span]

    def _text(self, text: str, place: Span) -> Value:
        parts, position = [], 0
        with self._budget.nested():
            while start := FRAMEWORK_VARIABLE.search(text, position):
                sources, end = _split(text, start.end())
                parts += [Value(text[position : start.start()], place), self._first_of(sources, place)]
                position = end
        if len(parts) == 2 and not (parts[0].text or text[position:]):
            return parts[1]
        self._budget.write(sum(len(part.partial) for part in parts))
        return joined([*parts, Value(text[position:], place)], place)

    def _first_of(self, sources: list[str], place: Span) -> Value:
        for source in sources:
            self._budget.step()
            if literal := _LITERAL.fullmatch(source):
                value = self._text(literal[3] or literal[2], place)
                at = place.text.rfind(literal[3]) if literal[3] else -1
                # A number that is written as a fallback can be edited where it stands.
                span = place._replace(start=place.start + at, end=place.start + at + len(source))
                written = value.but(place=span, syntax=span) if at >= 0 else value
                return self._uses.take(written, place, f"unless {sources[0]} is given" if sources[1:] else "")
            if source == "null":
                return Value(None, place)
            if value := self._text(source, place) if source.startswith("${") else self._source(source, place):
                return self._uses.take(value, place, f"from {value.span.place}" if value.known else "")
        if not sources[-1].startswith(("env", "opt")):
            self.dangling.add(place)
        return unknown(place, f"no file here gives {sources[0].partition('$')[0][:60]}")

    def _source(self, source: str, place: Span) -> Value:
        filled = self._text(source, place)
        if not (parsed := _SOURCE.fullmatch(filled.text or "")):
            return unknown(place, filled.provenance or "this variable is not understood")
        name, argument, address = parsed[1], (parsed[2] or "").strip("\"' "), (parsed[3] or "").strip()
        if name == "self":
            return self._at(self.config, address, place)
        if name == "file":
            return self._at(self._file(argument, place), address, place)
        if name == "strToBool":
            return Value(argument.lower() in ("true", "1"), place)
        if (name, address) == ("sls", "stage"):
            return self.stage(place)
        if name == "param":
            stage = self.stage(place).partial
            paths = [one for own in (stage, "default") for one in (f"stages.{own}.params", f"params.{own}")]
            return next(
                filter(None, (self._at(self.config, f"{path}.{address}", place) for path in paths)), Value(None, place)
            )
        if name in ("opt", "env"):
            # What is given on the command line or by the machine has no say, so a fallback applies.
            return Value(self._stage if (name, address.lower()) in _STAGE_OPTIONS else None, place)
        return unknown(place, f"looked up through {name} when the service is deployed")

    def stage(self, place: Span) -> Value:
        return Value(self._stage, place) or self.config["provider"]["stage"] or Value(DEFAULT_STAGE, place)

    def _at(self, value: Value, address: str, place: Span) -> Value:
        if value is self.config and address == "provider.stage" and self._stage is not None:
            return self.stage(place)
        steps = address.split(".") if address else []
        for position, step in enumerate(steps, 1):
            if step == ANY_STAGE:
                rest = ".".join(steps[position:])
                self._budget.step(len(value.entries))
                self.stages |= {key: None for key, one in value.entries.items() if self._at(one, rest, place)}
            value = value[int(step[:9]) if value.is_list and step.isdecimal() else step]
        return value

    def _file(self, written: str, place: Span) -> Value:
        project, path = self._project, os.path.normpath(os.path.join(self._home, written))
        if ANY_STAGE in path:
            before, _, after = path.partition(ANY_STAGE)
            fitting = (one for one in project.found if fnmatchcase(one, path.replace(ANY_STAGE, "*")))
            self.stages |= dict.fromkeys(one[len(before) : len(one) - len(after)] for one in fitting)
            return Value(None, place)
        if path not in self._files:
            self._files[path] = unknown(place, f"{written} is not YAML or JSON, so it is not read")
            if not project.may_read(path, place.source.path):
                self._files[path] = unknown(place, f"{written} lies outside the checkout")
            elif not project.has_say(path):
                self._files[path] = Value(None, place)
            elif path.endswith(DOCUMENT_SUFFIXES):
                try:
                    documents = read_documents(project.read(path, origin=place.source.path))
                    self._files[path] = (
                        self._resolved(document_value(documents[0])) if documents else Value(None, place)
                    )
                except InputError as error:
                    project.skip_for(error)
        return self._files[path]


def _split(text: str, start: int) -> tuple[list[str], int]:
    """The sources of the variable whose first begins at `start`, and where the variable ends."""
    sources, depth = [], 0
    for token in _TOKEN.finditer(text, start):
        if depth == 0 and token[0] in (",", "}"):
            sources.append(text[start : token.start()].strip())
            start = token.end()
            if token[0] == "}":
                return sources, start
        else:
            depth += (token[0] in ("${", "{", "(")) - (token[0] in ("}", ")"))
    return ["an unclosed variable"], len(text)
