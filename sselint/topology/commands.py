"""The commands that start a project's Python servers: in containers, in their scripts, and in files of their own."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from sselint.model import InputError, Service, Setting, Span
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.sources.candidates import YAML_SUFFIXES, candidates
from sselint.sources.project import Project
from sselint.sources.start_files import SHELL_LINE, SUPERVISOR, start_files, start_lines
from sselint.sources.walk import ancestors
from sselint.topology.catalogue import catalogue_of

if TYPE_CHECKING:
    from sselint.sources.variables import Variables

_NAMES = "gunicorn|uvicorn|daphne|hypercorn|granian|uwsgi|waitress-serve"
_SERVER = lazy_regex(rf"(?:\S*/)?({_NAMES})")
_UNFILLED = lazy_regex(r"\$(?:\{[^{}]*\}|\w+)")
_SEPARATOR = lazy_regex(r"[;&|]+|[0-9]?>.*")
_SCRIPT = lazy_regex(r"\S+\.(?:ba)?sh|\S*(?:entrypoint|start)[\w-]*")
_START_SCRIPT = lazy_regex(r"(?:start(?:up)?|run|boot|entrypoint)\.sh")
# These name a server without starting it.
_MENTIONS = frozenset({"echo", "pip", "pip3", "install", "add", "pkill", "pgrep", "killall", "which", "command", "log"})
# After these, a server's name is that of a user or a directory.
_MENTIONS |= {"chown", "chmod", "mkdir", "touch", "rm", "ln", "cp", "cd", "adduser", "useradd"}
_APPLICATION = lazy_regex(r"([A-Za-z_][\w.]*):[A-Za-z_][\w.]*(?:\(.*)?")
_MAX_DEPTH = 3
# More seconds than any limit allows.
NO_LIMIT = 1e12


@dataclass(eq=False, repr=False)
class Command:
    """A word is a lone $ where a variable hides it."""

    service: Service
    # The server's name, then its arguments.
    words: Sequence[str]
    span: Span
    # Those that its script, its file or its own line sets.
    own_variables: "Variables"

    @property
    def server(self) -> str:
        return self.words[0]

    @property
    def place(self) -> Span:
        """Where it names the server."""
        return word_in(self.span, rf"\b{self.server}\b(?![./-])")

    @property
    def module(self) -> str:
        """The `web.wsgi` of `web.wsgi:application`."""
        named = (_APPLICATION.fullmatch(word) for word in reversed(self.words) if not word.startswith("python:"))
        return next((found[1] for found in named if found), "")


def variables_of(project: Project, command: Command) -> "Variables":
    from sselint.topology.deployments import variables_for

    return {**variables_for(project, command.service, command.span.source), **command.own_variables}


def allowed_by(limit: Setting[float] | None) -> float:
    """An unknown limit ranks between every known one and none."""
    return NO_LIMIT if limit is None else NO_LIMIT / 2 if limit.value is None else limit.value


def commands_of(project: Project) -> "Commands":
    return project.once(Commands)


class Commands:
    def __init__(self, project: Project) -> None:
        self._project, self._catalogue = project, catalogue_of(project)
        self.all = [command for service in self._catalogue.services for command in self._of_container(service)]
        used = {command.span.source.path for command in self.all}
        own = (path for path in start_files(self._catalogue.files, project.root) if path not in used)
        self.all += (command for path in own for command in self._of_file(path))
        self.all += self._of_loose_scripts()
        if self.all or any(candidates(project, YAML_SUFFIXES, (b"gunicorn", b"uwsgi"))):
            self._add_workloads()
        self._by_service = grouped((command.service, command) for command in self.all)
        # The Kubernetes platform has its own objects for the same containers.
        self._by_place = grouped((one.span, one) for one in self._by_service if one.span)

    def _add_workloads(self) -> None:
        """A Dockerfile's command does not count by itself where a workload starts its image."""
        catalogue = self._catalogue
        started = [command for service in catalogue.workloads for command in self._of_container(service)]
        run = {built[0] for one in started if (built := catalogue.build_of(one.service))}
        self.all = [one for one in self.all if one.service.graph or one.service.build not in run] + started

    def _of_container(self, service: Service) -> list[Command]:
        stage = self._catalogue.stage(service)
        start = dict(stage.start) if stage else {}
        for key, (_, span) in start.items():
            if _takes_variables(span.text):
                from sselint.sources.dockerfile import command_words

                span = _filled(self._project, service, "", span, {})[1]
                start[key] = command_words(span), span
        if service.command and service.command_span:
            start["CMD"] = list(service.command), service.command_span
        if "ENTRYPOINT" in start and any(map(_SERVER.fullmatch, start["ENTRYPOINT"][0])):
            words, span = start.pop("ENTRYPOINT")
            start["CMD"] = words + start.get("CMD", ([], span))[0], span
        # An entry point that is a script mostly ends by running the command. A single word picks one of its branches.
        is_word = "CMD" in start and _SERVER.fullmatch(" ".join(start["CMD"][0]))
        keys = ("ENTRYPOINT", "CMD") if is_word else ("CMD", "ENTRYPOINT")
        own = (_started(self._project, service, *start[key], 0) for key in keys if key in start)
        return next(filter(None, map(list, own)), [])

    def _of_file(self, path: str) -> Iterator[Command]:
        """Such a file can lie anywhere, so the module that it starts shows which program is meant."""
        catalogue, home = self._catalogue, os.path.dirname(path)
        top = home if path.endswith("Procfile") else catalogue.programs.root_of(home)
        for command in _in_start_file(self._project, catalogue.source(top), path, 0):
            if path.endswith("Procfile"):
                yield command
                continue
            module = os.sep + command.module.replace(".", os.sep)
            endings = (module + ".py", os.path.join(module, "__init__.py"))
            near = [one.removesuffix(end) for end in endings for one in self._modules.get(top, ()) if one.endswith(end)]
            if near and top not in near:
                # Several programs can have a `main`, and the file's working directory then names one.
                named = [one for one in near if os.path.basename(one) in command.span.source.text]
                yield replace(command, service=catalogue.source(min(named or near, key=len)))
            else:
                yield command

    def _of_loose_scripts(self) -> list[Command]:
        """A hosting platform's dashboard can name a start script, so one counts where no file starts the program."""
        catalogue, found = self._catalogue, list[Command]()
        for root in catalogue.programs.roots if not (self.all or catalogue.services) else ():
            for name in filter(_START_SCRIPT.fullmatch, catalogue.programs.files_in.get(root, ())):
                found += _in_script(self._project, catalogue.source(root), os.path.join(root, name), 0)
        return found

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        """By each program that they lie below."""
        modules = (path for path in self._catalogue.files if path.endswith(".py"))
        tops = {*self._catalogue.programs.roots, self._project.root}
        return grouped((top, path) for path in modules for top in ancestors(path) if top in tops)

    @cached_property
    def _by_root(self) -> dict[str, list[Service]]:
        runs = ((service, self._catalogue.runs(service)) for service in self._by_service)
        return grouped((root, service) for service, found in runs if found for root in found.roots)

    def serving(self, service: Service, root: str, allows: Callable[[Command], float]) -> Command | None:
        """The command by which to judge a program's stream, given how much each one allows.

        Where several of one deployment may be the one that serves it, the most lenient counts. Each deployment has to
        work, so of those the strictest counts.
        """
        services = self._by_place.get(service.span, []) if service.span else self._by_root.get(root, [])
        services = [service] if service.span and service in services else services
        by_graph = grouped((one.graph, command) for one in services for command in self._by_service.get(one, ()))
        return min((max(own, key=allows) for own in by_graph.values()), key=allows, default=None)


def _started(project: Project, service: Service, words: Sequence[str], span: Span, depth: int) -> Iterator[Command]:
    catalogue, start = catalogue_of(project), 0
    for index, word in enumerate(words if depth <= _MAX_DEPTH else ()):
        if _SEPARATOR.fullmatch(word):
            start = index + 1
        elif not _MENTIONS.isdisjoint(words[start:index][:4]):
            continue
        elif server := _SERVER.fullmatch(word):
            end = next((at for at in range(index, len(words)) if _SEPARATOR.fullmatch(words[at])), None)
            before = dict(one.split("=", 1) for one in words[start:index] if "=" in one)
            yield Command(service, [server[1], *words[index + 1 : end]], span, _placed(before, span))
            return
        elif " " in word and words[index - 1].endswith("c"):
            text, filled = _filled(project, service, word, span, {})
            yield from _started(project, service, shell_words(text), filled, depth + 1)
        elif os.path.basename(word) == "supervisord":
            named = (catalogue.file_of(service, one) for one in words[index + 1 :] if one.endswith((".conf", ".ini")))
            copied = (here for there, here in catalogue.mounts(service).items() if SUPERVISOR.search(there))
            for config in dict.fromkeys(filter(None, (*named, *copied))):
                yield from _in_start_file(project, service, config, depth + 1)
        elif _SCRIPT.fullmatch(word) and (path := catalogue.file_of(service, word)):
            yield from _in_script(project, service, path, depth + 1)


def _in_start_file(project: Project, service: Service, path: str, depth: int) -> Iterator[Command]:
    try:
        lines = list(start_lines(project.read(path), path))
    except InputError as error:
        # Anything may be called app.yaml, such as a chart's template.
        if not path.endswith("app.yaml"):
            project.skip_for(error, ", so its start command was not read")
        return
    for written in lines:
        own = _placed(written.variables, written.span)
        text, span = _filled(project, service, written.text, written.span, own)
        for line in SHELL_LINE.findall(text):
            for command in _started(project, service, shell_words(line), span, depth):
                yield replace(command, own_variables={**own, **command.own_variables})


def _in_script(project: Project, service: Service, path: str, depth: int) -> Iterator[Command]:
    with suppress(InputError):
        if re.search(_NAMES, (script := project.read(path)).text):
            from sselint.topology.shell import script_lines

            for line, variables in script_lines(project, service, script, _NAMES):
                if any(map(_SERVER.fullmatch, words := shell_words(line.text))):
                    for command in _started(project, service, words, line, depth):
                        yield replace(command, own_variables={**variables, **command.own_variables})


def _takes_variables(text: str) -> bool:
    """Only these two servers have settings that matter."""
    return "$" in text and ("gunicorn" in text or "uwsgi" in text)


def _filled(project: Project, service: Service, text: str, span: Span, own: "Variables") -> tuple[str, Span]:
    """A command and its place, each with its variables filled in."""
    if not (_takes_variables(text) or _takes_variables(span.text)):
        return text, span
    from sselint.topology.shell import filled, filled_word

    return filled_word(project, service, text, span, own), filled(project, service, span, own)


def _placed(texts: Mapping[str, str | None], near: Span) -> "Variables":
    if not texts:
        return {}
    from sselint.topology.shell import placed

    return placed(texts, near)


def shell_words(text: str) -> list[str]:
    import shlex

    text = _UNFILLED.sub("$", re.sub(r"\\\r?\n", " ", text[:4096]))
    lexer = shlex.shlex(text, posix=True, punctuation_chars=";&|")
    lexer.whitespace_split = True
    with suppress(ValueError):
        return list(lexer)
    return []


def word_in(span: Span, pattern: str) -> Span:
    """A command's other words may be secrets."""
    found = re.compile(pattern).search(span.source.text, span.start, span.end)
    return Span(span.source, *found.span()) if found else span._replace(end=span.start)
