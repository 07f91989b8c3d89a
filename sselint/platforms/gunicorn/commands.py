"""The commands that start a project's Python servers: in containers, in their scripts, and in Procfiles."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from sselint.model import InputError, Service, Span
from sselint.sources.project import Project
from sselint.topology.catalogue import catalogue_of

if TYPE_CHECKING:
    from sselint.sources.variables import Variables

_NAMES = "gunicorn|uvicorn|daphne|hypercorn|granian"
_SERVER = re.compile(rf"(?:\S*/)?({_NAMES})")
_UNFILLED = re.compile(r"\$(?:\{[^{}]*\}|\w+)")
_SEPARATOR = re.compile(r"[;&|]+|[0-9]?>.*")
_SCRIPT = re.compile(r"\S+\.(?:ba)?sh|\S*(?:entrypoint|start)[\w-]*")
# These name a server without starting it.
_MENTIONS = frozenset({"echo", "pip", "pip3", "install", "add", "pkill", "pgrep", "killall", "which", "command", "log"})
_MAX_DEPTH = 3


class Command(NamedTuple):
    """A word is a lone $ where a variable hides it."""

    service: Service
    # The server's name, then its arguments.
    words: Sequence[str]
    span: Span
    # Where a script runs it, the variables at that point.
    variables: "Variables | None" = None

    @property
    def is_gunicorn(self) -> bool:
        return self.words[0] == "gunicorn"


def commands_in(project: Project) -> Iterator[Command]:
    catalogue = catalogue_of(project)
    for service in catalogue.services:
        stage = catalogue.stage(service)
        start = dict(stage.start) if stage else {}
        for key, (_, span) in start.items():
            if _takes_variables(span.text):
                from sselint.sources.dockerfile import command_words

                span = _filled(project, service, span)
                start[key] = command_words(span), span
        if service.command and service.command_span:
            start["CMD"] = list(service.command), service.command_span
        if "ENTRYPOINT" in start and any(map(_SERVER.fullmatch, start["ENTRYPOINT"][0])):
            words, span = start.pop("ENTRYPOINT")
            start["CMD"] = words + start.get("CMD", ([], span))[0], span
        # An entry point that is a script mostly ends by running the command.
        own = (_started(project, service, *start[key], 0) for key in ("CMD", "ENTRYPOINT") if key in start)
        yield from next(filter(None, map(list, own)), [])
    for path in (path for path in catalogue.files if path.endswith(os.sep + "Procfile")):
        with suppress(InputError):
            source = project.read(path)
            for line in re.finditer(r"(?m)^web:(.*)", source.text):
                service = catalogue.source(os.path.dirname(path))
                span = _filled(project, service, Span(source, *line.span(1)))
                yield from _started(project, service, shell_words(span.text), span, 0)


def _started(project: Project, service: Service, words: Sequence[str], span: Span, depth: int) -> Iterator[Command]:
    catalogue, start = catalogue_of(project), 0
    for index, word in enumerate(words if depth <= _MAX_DEPTH else ()):
        if _SEPARATOR.fullmatch(word):
            start = index + 1
        elif not _MENTIONS.isdisjoint(words[start:index][:4]):
            continue
        elif server := _SERVER.fullmatch(word):
            end = next((at for at in range(index, len(words)) if _SEPARATOR.fullmatch(words[at])), None)
            yield Command(service, [server[1], *words[index + 1 : end]], span)
            return
        elif " " in word and words[index - 1].endswith("c"):
            if _takes_variables(word):
                from sselint.platforms.gunicorn.shell import filled_word

                word = filled_word(project, service, word, span)
            yield from _started(project, service, shell_words(word), _filled(project, service, span), depth + 1)
        elif _SCRIPT.fullmatch(word) and (path := catalogue.file_of(service, word)):
            yield from _in_script(project, service, path, depth + 1)


def _in_script(project: Project, service: Service, path: str, depth: int) -> Iterator[Command]:
    with suppress(InputError):
        if re.search(_NAMES, (script := project.read(path)).text):
            from sselint.platforms.gunicorn.shell import script_lines

            for line, variables in script_lines(project, service, script, _NAMES):
                if any(map(_SERVER.fullmatch, words := shell_words(line.text))):
                    yield from (
                        one._replace(variables=variables) for one in _started(project, service, words, line, depth)
                    )


def _takes_variables(text: str) -> bool:
    return "$" in text and "gunicorn" in text


def _filled(project: Project, service: Service, span: Span) -> Span:
    if not _takes_variables(span.text):
        return span
    from sselint.platforms.gunicorn.shell import filled

    return filled(project, service, span)


def shell_words(text: str) -> list[str]:
    import shlex

    text = _UNFILLED.sub("$", re.sub(r"\\\r?\n", " ", text[:4096]))
    lexer = shlex.shlex(text, posix=True, punctuation_chars=";&|")
    lexer.whitespace_split = True
    with suppress(ValueError):
        return list(lexer)
    return []
