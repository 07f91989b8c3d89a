"""Dockerfiles: what an image is based on, what is copied into it, and what it starts."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from sselint.model import Source, Span
from sselint.model.regexes import lazy_regex

if TYPE_CHECKING:
    from sselint.sources.budget import Budget
    from sselint.sources.values import Value
    from sselint.sources.variables import Variables

_INSTRUCTION = lazy_regex(
    r"(?im)^[ \t]*(FROM|ARG|ENV|COPY|ADD|WORKDIR|CMD|ENTRYPOINT)[ \t]+"
    r"((?:[^\\\r\n]++|\\[ \t]*\r?\n(?:[ \t]*#.*\n)*+|\\)*+)"
)
_CONTINUATION = lazy_regex(r"\\[ \t]*\r?\n(?:[ \t]*#.*\n)*")
_VARIABLE = lazy_regex(r"\$(?:\{(\w+)(?::?-([^${}]*))?\}|(\w+))")
_WORD = (
    r"""(?:"(?P<double>(?:[^"\\\n]|\\.)*+)"|'(?P<single>[^'\n]*+)'|(?P<bare>(?:\$\{[^}\n]*+\}|\\[^\r\n]|[^\s\\])*+))"""
)
_PAIR = lazy_regex(rf"(?m)^[ \t]*#.*|(?<!\S)(?P<name>[\w.-]++)(?:={_WORD})?")
_ASSIGNED = lazy_regex(r"""(?<![\w-])([\w.-]++)(?=[= \t]\s*("[^"]*"|\S*))""")
_OLD_PAIR = lazy_regex(r"(?P<name>[\w.-]++)[ \t]++" + _WORD.partition("(?P<bare>")[0] + r"(?P<bare>.*\S))")


class Written(NamedTuple):
    """A value, with a lone $ for each variable that the file does not set."""

    text: str
    span: Span


class Copy(NamedTuple):
    # Relative to the build's context, and perhaps a glob.
    origin: str
    target: str


class Stage:
    """One FROM and what follows it, on top of the earlier stage that it names, if any."""

    def __init__(self, base: Written, parent: "Stage | None") -> None:
        self.base: Written = parent.base if parent else base
        self.copies: list[Copy] = list(parent.copies) if parent else []
        # The stages and images that it copies from.
        self.uses: list[str] = list(parent.uses) if parent else []
        self.environment: dict[str, Written] = dict(parent.environment) if parent else {}
        # Each ARG and ENV that bears on it. Those before the first FROM are GLOBAL.
        self.assignments: list[tuple[str, Span]] = list(parent.assignments) if parent else []
        self.start: dict[str, tuple[list[str], Span]] = dict(parent.start) if parent else {}
        self.workdir: str = parent.workdir if parent else "/"

    @property
    def command(self) -> list[str]:
        return [word for key in ("ENTRYPOINT", "CMD") if key in self.start for word in self.start[key][0]]

    def variables(self, given: "Variables", budget: "Budget", *, at_build: bool = False) -> "dict[str, Value]":
        """The image's, or those of a RUN. `given` are the build's arguments. Raises OverBudgetError."""
        from sselint.sources.values import literal
        from sselint.sources.variables import Dialect, Substitution

        scopes: dict[str, dict[str, Value]] = {"GLOBAL": {}, "ARG": {}, "ENV": {}}
        for instruction, (source, start, end) in self.assignments:
            budget.step(sum(map(len, scopes.values())) // 100)
            seen = scopes["GLOBAL"] if instruction == "GLOBAL" else scopes["ARG"] | scopes["ENV"]
            old = instruction == "ENV" and _OLD_PAIR.match(source.text, start, end)
            for pair in [old] if old else _PAIR.finditer(source.text, start, end):
                name, kind = pair["name"], pair.lastgroup
                if instruction != "ENV" and name in given:
                    scopes[instruction][name] = given[name]
                elif kind == "name" and name in scopes["GLOBAL"]:
                    scopes[instruction][name] = scopes["GLOBAL"][name]
                elif kind and kind != "name":
                    value = literal(Span(source, *pair.span(kind)))
                    substitution = Substitution(Dialect.SHELL, seen, budget)
                    scopes[instruction][name] = value if kind == "single" else substitution.value(value)
        return scopes["ARG"] | scopes["ENV"] if at_build else scopes["ENV"]


class Dockerfile:
    def __init__(self, source: Source) -> None:
        self.source = source
        # By name and by number.
        self._stages: dict[str, Stage] = {}
        self._last: Stage | None = None
        self._count = 0
        self._arguments: dict[str, str] = {}
        self._globals: list[tuple[str, Span]] = []
        for found in _INSTRUCTION.finditer(source.text):
            self._apply(found[1].upper(), _CONTINUATION.sub(" ", found[2]), Span(source, *found.span(2)))

    def stage(self, name: str = "") -> Stage | None:
        """The one that a build targets, by default the last."""
        return self._stages.get(name.lower(), self._last)

    def origins(self, name: str = "") -> Iterator[str]:
        """All of the context that goes into a stage, also by way of the stages that it copies from."""
        pending, seen = [self.stage(name)], set()
        while pending:
            if (stage := pending.pop()) and stage not in seen:
                seen.add(stage)
                yield from (copy.origin for copy in stage.copies)
                pending += map(self._stages.get, stage.uses)

    def _expanded(self, text: str) -> str:
        known = self._last.environment if self._last else {}

        def value(found: re.Match[str]) -> str:
            name = found[1] or found[3]
            return (known[name].text if name in known else self._arguments.get(name)) or found[2] or "$"

        # Variables that are built from each other can double in length at each step.
        return _VARIABLE.sub(value, text)[:4096]

    def _apply(self, instruction: str, rest: str, span: Span) -> None:
        stage, written = self._last, _words(self._expanded(rest))
        words = [word for word in written if not word.startswith("--")]
        if instruction in ("ARG", "ENV"):
            (stage.assignments if stage else self._globals).append((instruction if stage else "GLOBAL", span))
        if instruction == "ARG":
            self._arguments.update(word.partition("=")[::2] for word in words if "=" in word)
        elif instruction == "FROM" and words:
            self._last = Stage(Written(words[0], span), self._stages.get(words[0].lower()))
            self._last.assignments = self._last.assignments or list(self._globals)
            self._stages.update(dict.fromkeys([str(self._count), *map(str.lower, words[2:3])], self._last))
            self._count += 1
        elif stage is None or not (words or instruction in ("CMD", "ENTRYPOINT")):
            return
        elif instruction == "WORKDIR":
            stage.workdir = os.path.join(stage.workdir, words[0])
        elif instruction == "ENV":
            pairs = (
                [word.partition("=")[::2] for word in words] if "=" in words[0] else [(words[0], " ".join(written[1:]))]
            )
            stage.environment.update({name: Written(value, _assignment(span, name)) for name, value in pairs})
        elif instruction in ("CMD", "ENTRYPOINT"):
            stage.start[instruction] = written, span
        elif used := [word.partition("=")[2].lower() for word in written if word.startswith("--from=")]:
            stage.uses += used
        else:
            stage.copies += [Copy(origin.lstrip("/"), os.path.join(stage.workdir, words[-1])) for origin in words[:-1]]


def _assignment(line: Span, name: str) -> Span:
    """One variable's part of an ENV, whose others may be secrets."""
    found = next((one for one in _ASSIGNED.finditer(line.text) if one[1] == name), None)
    return Span(line.source, line.start + found.start(), line.start + found.end(2)) if found else line


def command_words(span: Span) -> list[str]:
    """Those of a CMD or an ENTRYPOINT, with its variables left for the container's shell."""
    return _words(_CONTINUATION.sub(" ", span.text))


def _words(text: str) -> list[str]:
    with suppress(ValueError, TypeError, RecursionError):
        return [str(word) for word in json.loads(text)] if text.startswith("[") else shlex.split(text)
    return re.findall(r"""[^\s"',\[\]]+""", text)
