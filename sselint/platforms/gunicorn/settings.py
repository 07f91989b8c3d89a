"""The settings that decide whether gunicorn limits a response. Flags beat GUNICORN_CMD_ARGS, which beats the file."""

import ast
import operator
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from sselint.model import InputError, Origin, Setting, Source, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.origins import written_at
from sselint.sources.project import Project
from sselint.sources.variables import Variables
from sselint.topology.catalogue import catalogue_of
from sselint.topology.commands import Command, shell_words, variables_of, word_in

# gunicorn/config.py in gunicorn 23 and 27.
_DEFAULTS = {"timeout": "30", "worker_class": "sync", "threads": "1"}
_FLAGS = {
    "--timeout": "timeout",
    "--worker-class": "worker_class",
    "--threads": "threads",
    "--config": "config",
    "-t": "timeout",
    "-k": "worker_class",
    "-c": "config",
    "--chdir": "chdir",
}
_ARGUMENTS = "GUNICORN_CMD_ARGS"
_SYNC = ("sync", "gunicorn.workers.sync.SyncWorker", "egg:gunicorn#sync")

_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
# Whoever gives each core a thread means more than one.
_CORES = "2"
_NUMBER = lazy_regex("[0-9]{1,9}")


class Given(NamedTuple):
    # None where it is not known.
    text: str | None
    span: Span
    # Where a variable gives it.
    written: Span | None = None


def settings_of(project: Project, command: Command) -> dict[str, Given]:
    """Those that are given."""
    given: dict[str, Given] = {}
    if (variable := variables_of(project, command).get(_ARGUMENTS)) is not None:
        given = _flags(["$"] if variable.text is None else shell_words(variable.text), variable.span)
    given |= _flags(command.words[1:], command.span)
    return {**_in_file(project, command, given, command.place), **given}


def total_limit(project: Project, command: Command) -> Setting[float] | None:
    """Only the sync worker is killed for a long response."""
    given = settings_of(project, command)
    timeout, worker, threads = (given[name].text if name in given else default for name, default in _DEFAULTS.items())
    if timeout == "0" or worker not in (None, *_SYNC) or threads not in (None, "0", "1"):
        return None
    if hidden := [one for name, one in given.items() if one.text is None and name in _DEFAULTS]:
        return Setting("gunicorn's worker timeout", None, Origin.UNKNOWN, hidden[0].span, "the files do not say")
    return timeout_of("the timeout of gunicorn's sync worker", given, command)


def timeout_of(name: str, given: Mapping[str, Given], command: Command) -> Setting[float]:
    if "timeout" not in given:
        why = "--timeout is not set, so the default applies"
        return Setting(name, int(_DEFAULTS["timeout"]), Origin.DEFAULT, command.place, why)
    text, span, written = given["timeout"]
    if text and _NUMBER.fullmatch(text):
        return Setting(name, int(text), Origin.EXPLICIT, span, "", written)
    return Setting(name, None, Origin.UNKNOWN, span, "not a number")


def _flags(words: Sequence[str], span: Span) -> dict[str, Given]:
    given: dict[str, Given] = {}
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        flag, value = word.partition("=")[::2] if word.startswith("--") else (word[:2], word[2:].removeprefix("="))
        if flag in _FLAGS:
            place = word_in(span, rf"""(?<![\w-]){flag}(?:["',=\s]*[0-9]+\b)?""")
            given[_FLAGS[flag]] = Given(None if "$" in (value or after) else value or after, place)
        elif word.startswith("$") and ":" not in word and (not before.startswith("-") or "=" in before):
            # It may hold any flags.
            given = dict.fromkeys(_DEFAULTS, Given(None, word_in(span, r"\$\{?[\w@*]+"))) | given
    return given


def _in_file(project: Project, command: Command, flags: Mapping[str, Given], place: Span) -> dict[str, Given]:
    named, home = flags.get("config"), flags.get("chdir", Given("", place)).text or ""
    written = (named.text or "$" if named else "gunicorn.conf.py").removeprefix("file:")
    if written.startswith("python:"):
        written = written.removeprefix("python:").replace(".", "/") + ".py"
    catalogue = catalogue_of(project)
    path = catalogue.file_of(command.service, os.path.join(home, written))
    path = path or catalogue.file_of(command.service, written)
    with suppress(InputError, SyntaxError, ValueError, RecursionError, MemoryError):
        if path:
            source = project.read(path)
            project.claim(source)
            return dict(_assigned(source, variables_of(project, command)))
    return dict.fromkeys(_DEFAULTS, Given(None, named.span if named else place)) if named or path else {}


def _assigned(source: Source, environment: Variables) -> Iterator[tuple[str, Given]]:
    """The file is read as data and never run."""
    known: dict[str, str | None] = {}
    for statement in ast.parse(source.text).body:
        is_plain = isinstance(statement, ast.Assign | ast.AnnAssign)
        value = _constant(statement.value, known, environment) if is_plain else None  # type: ignore[attr-defined]
        # A hook's own variables are no settings.
        for node in () if isinstance(statement, ast.FunctionDef | ast.ClassDef) else ast.walk(statement):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                names = [node.id]
            elif isinstance(node, ast.alias):
                names = list(_DEFAULTS) if node.name == "*" else [node.asname or node.name]
            else:
                continue
            known |= dict.fromkeys(names, value)
            line = Span(source, source.line_starts[min(node.lineno, len(source.line_starts)) - 1], len(source.text))
            place = word_in(line, r"\w+(?: *= *[0-9]+\b)?")
            asked = (
                environment.get(one.value)
                for one in ast.walk(statement)
                if isinstance(one, ast.Constant) and isinstance(one.value, str)
            )
            written = next(
                (written_at(one.span) or one.span for one in asked if one is not None and one.text == value), None
            )
            yield from ((name, Given(value or None, place, written)) for name in names if name in _DEFAULTS)


def _constant(node: ast.expr | None, known: Mapping[str, str | None], variables: Variables) -> str | None:
    """As text, which is empty for a variable that is not set."""
    if isinstance(node, ast.Constant):
        return None if node.value is None else str(node.value)
    if isinstance(node, ast.Name):
        return known.get(node.id)
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or):
        return next((text for one in node.values if (text := _constant(one, known, variables)) != ""), "")
    if isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
        sides = [_constant(one, known, variables) or "" for one in (node.left, node.right)]
        return str(_ARITHMETIC[type(node.op)](*map(int, sides))) if all(map(_NUMBER.fullmatch, sides)) else None
    if isinstance(node, ast.Subscript) and ast.unparse(node.value).endswith("environ"):
        name = _constant(node.slice, known, variables) or ""
        return variables[name].text if name in variables else None
    if not isinstance(node, ast.Call):
        return None
    function = ast.unparse(node.func).removeprefix("os.")
    given = [_constant(one, known, variables) or "" for one in (*node.args, *(it.value for it in node.keywords))]
    if function.endswith("cpu_count") or not given:
        return _CORES if function.endswith("cpu_count") else None
    if function in ("getenv", "environ.get") and given[0]:
        return variables[given[0]].text if given[0] in variables else given[1] or None if given[1:] else ""
    if function in ("max", "min") and all(map(_NUMBER.fullmatch, given)):
        return (max if function == "max" else min)(given, key=int)
    return given[0] or None if function in ("int", "str") else None
