"""uWSGI. Options apply in order, and the last wins: variables, then flags, then a file that is named with no flag."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from sselint.model import InputError, Limit, Origin, Setting, Span
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.app import App
from sselint.platforms.apps.hop import AppHop
from sselint.topology.commands import Command, allowed_by, commands_of, variables_of, word_in

# plugins/http/http.c in uWSGI 2.0.31, and measured there. `http-socket` starts no such router.
_HTTP_TIMEOUT = 60
_ROUTERS = ("http", "https", "https2")
_SHORT = {"-t": "harakiri", "-x": "xml", "-y": "yaml", "-j": "json"}
# By the option that loads a file, a section or an entry of it. uWSGI reads YAML line by line too.
_ENTRIES = {
    "ini": r"(?m)^[ \t]*(?:\[(.*)\]|([\w-]+)[ \t]*(?:=[ \t]*(\S*).*)?)",
    **dict.fromkeys(("yaml", "yml"), r"(?m)^(?:([\w-]+):|[ \t]+([\w-]+):[ \t]*(\S*))"),
    **dict.fromkeys(("xml", "xmlconfig"), r"(?s)<!--.*?(?:-->|\Z)|<(uwsgi)\b|<([\w-]++)[^<>]*+>([^<\s]*)"),
}
_UNREAD = ("json", "js", "emperor")
_REFERENCE = lazy_regex(r"([$%])\((\w[\w-]*)\)")
_BRANCH = lazy_regex(r"if-.*|for(?:-.*)?")
_MAX_FILES = 10


class Option(NamedTuple):
    name: str
    # None where it is not known.
    text: str | None
    span: Span


class Options:
    def __init__(self, app: App, command: Command) -> None:
        self._app, self._command, self._opened = app, command, 0
        self._variables = variables_of(app.project, command)
        self.given: dict[str, Option] = {}
        # What was not read, and may set any option after this point.
        self.hidden: Span | None = None
        for option in (*self._from_variables(), *self._flags()):
            self._apply(option)

    def _from_variables(self) -> Iterator[Option]:
        for name, value in self._variables.items():
            if name.startswith("UWSGI_"):
                yield Option(name[6:].lower().replace("_", "-"), value.text, value.span)

    def _flags(self) -> Iterator[Option]:
        words, span, files = self._command.words, self._command.span, []
        for before, word, after in zip(words, words[1:], [*words[2:], ""], strict=False):
            flag, value = word.partition("=")[::2] if word.startswith("--") else (word[:2], word[2:])
            is_value = before.startswith("-") and "=" not in before
            if flag.startswith("--") or flag in _SHORT:
                place = word_in(span, rf"""(?<![\w-]){re.escape(flag)}(?![a-z-])(?:["',=\s]*[0-9]+\b)?""")
                yield Option(_SHORT.get(flag, flag[2:]), None if "$" in (value or after) else value or after, place)
            elif (kind := re.search(r"\.(ini|xml|ya?ml|json)(?::\w+)?$", word)) and before[2:] != kind[1]:
                files += [Option(kind[1], word, self._command.place)] * (before not in (*_SHORT, "--touch-reload"))
            elif word.startswith("$") and not is_value:
                yield Option("ini", None, word_in(span, r"\$\{?[\w@*]+"))
        yield from files

    def _apply(self, option: Option, home: str = "") -> None:
        if option.name in (*_ENTRIES, *_UNREAD):
            is_read = option.name in _ENTRIES and self._include(option, home)
            self.hidden = self.hidden if is_read else option.span
            self.given = self.given if is_read else {k: v._replace(text=None) for k, v in self.given.items()}
        else:
            self.given[option.name] = option

    def _include(self, option: Option, home: str) -> bool:
        written, _, section = (option.text or "$").partition(":")
        beside = os.path.join(os.path.dirname(home), written.removeprefix("%d")) if written else home
        path = self._app.catalogue.file_of(self._command.service, written) if written and not home else beside
        self._opened += 1
        with suppress(InputError):
            if path and self._opened <= _MAX_FILES:
                for entry in self._entries(_ENTRIES[option.name], path, section or "uwsgi"):
                    self._apply(entry, path)
                return True
        return False

    def _entries(self, pattern: str, path: str, wanted: str) -> Iterator[Option]:
        source, section, is_branch = self._app.project.read(path), "", False
        for found in re.finditer(pattern, source.text):
            section, name = found[1] or section, found[2]
            if name and section == wanted:
                is_branch = bool(_BRANCH.fullmatch(name)) or (is_branch and name not in ("endif", "endfor"))
                text = _REFERENCE.sub(self._referred, found[3] or "")
                place = Span(source, *found.span(3 if text.isdigit() else 2))
                yield Option(name, None if is_branch or "$" in text else text, place)

    def _referred(self, found: re.Match[str]) -> str:
        value = (self._variables if found[1] == "$" else self.given).get(found[2])
        return (None if value is None else value.text) or "$"

    def seconds(self, name: str, default: int | None) -> Setting[float] | None:
        """0 stands for the default."""
        option, title = self.given.get(name), f"uWSGI's {name}"
        if option and not re.fullmatch("[0-9]{1,9}", option.text or ""):
            return Setting(title, None, Origin.UNKNOWN, option.span, "the files do not say")
        if option and int(option.text or 0):
            return Setting(title, int(option.text or 0), Origin.EXPLICIT, option.span)
        if self.hidden and not option:
            return Setting(title, None, Origin.UNKNOWN, self.hidden, "these options were not read")
        router = next((self.given[one].span for one in _ROUTERS if one in self.given), None)
        return (
            Setting(title, default, Origin.DEFAULT, router, "it is not set, so the default applies")
            if default
            else None
        )


def _hop(app: App, command: Command) -> AppHop | None:
    if command.server != "uwsgi":
        return None
    options = Options(app, command)
    # A proxy that speaks the uwsgi protocol, or that is sent to another socket, passes the router by.
    has_other_socket = any(name.endswith("socket") and name != "shared-socket" for name in options.given)
    is_routed = any(name in options.given for name in _ROUTERS) and not (has_other_socket and app.passed)
    idle, total = (
        options.seconds("http-timeout", _HTTP_TIMEOUT) if is_routed else None,
        options.seconds("harakiri", None),
    )
    return AppHop(
        "python",
        "uWSGI",
        command.place,
        idle=idle and Limit("uwsgi-http-timeout", idle, "set http-timeout = {seconds}"),
        total=total
        and Limit("uwsgi-harakiri", total, "set harakiri = {seconds}, or serve the stream from an instance without it"),
    )


def _unstarted(app: App) -> list[Command]:
    """A base image or an emperor starts uWSGI where no file of the program does."""
    names = app.catalogue.programs.files_in.get(app.root, ())
    for name in (name for name in names if name == "uwsgi.ini"):
        source = app.project.read(os.path.join(app.root, name))
        return [
            Command(app.catalogue.source(app.root), ["uwsgi", "--ini", name], Span(source, 0, len(source.text)), {})
        ]
    return []


def hops(app: App) -> Iterator[AppHop]:
    hop_of = cache(lambda command: _hop(app, command))

    def allows(command: Command) -> float:
        hop = hop_of(command)
        return min(allowed_by(limit and limit.setting) for limit in ((hop.idle, hop.total) if hop else (None,)))

    started = commands_of(app.project).serving(app.service, app.root, allows)
    yield from filter(None, map(hop_of, [started] if started else app.shared(_unstarted)))
