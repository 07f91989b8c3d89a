"""Cowboy's idle timeout, under Phoenix or Plug. Only what the client sends resets it, so it limits a whole stream."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from sselint.app.files import ELIXIR
from sselint.app.packages import HEX, packages_of
from sselint.model import InputError, Limit, Origin, Setting, Source, Span
from sselint.model.regexes import lazy_regex
from sselint.model.span import line_before
from sselint.platforms.apps.app import App
from sselint.platforms.apps.hop import AppHop

# doc/src/manual/cowboy_http.asciidoc: the default, the first release with the limit, and the first that can reset it.
_DEFAULT, _FIRST, _RESETS = 60, "2.0", "2.11"
_NAME = "Cowboy's idle_timeout"
_TIMEOUT = lazy_regex(r"\bidle_timeout: *((?::timer\.(\w+)\()?([\w:@.]+)\)?( *\*)?)")
_UNITS = {None: 0.001, "seconds": 1, "minutes": 60, "hours": 3600}
_OPTIONS = lazy_regex(r"protocol_options|set_options|:cowboy\.start_")
_LISTENER = lazy_regex(r"\bhttps?:(?= *\[)|\bPlug\.Cowboy\b")


def _sources(app: App) -> list[Source]:
    """The program's own first. An umbrella project configures its apps from above."""
    homes = [os.path.join(home, "config") for home in (app.root, app.catalogue.programs.workspace(app.root))]
    names = ((home, name) for home in homes for name in app.codebase.by_directory.get(home, ()))
    paths = [
        os.path.join(home, name)
        for home, name in names
        if name.endswith(".exs") and name not in ("dev.exs", "test.exs")
    ]
    sources = []
    for path in dict.fromkeys([*paths, *(file.path for file in app.files(ELIXIR, b"idle_timeout", b"Plug.Cowboy"))]):
        with suppress(InputError):
            sources.append(app.project.read(path))
    return sources


def _matches(sources: list[Source], pattern: re.Pattern[str]) -> Iterator[tuple[Source, re.Match[str]]]:
    for source in sources:
        for found in pattern.finditer(source.text):
            if "#" not in line_before(source.text, found.start(), 200):
                yield source, found


def _setting(source: Source, found: re.Match[str]) -> Setting[float]:
    is_number = re.fullmatch(r"[0-9][0-9_]{0,15}", found[3]) and found[2] in _UNITS and not found[4]
    seconds = int(found[3].replace("_", "")) * _UNITS[found[2]] if is_number else None
    return Setting(_NAME, seconds, Origin.EXPLICIT if is_number else Origin.UNKNOWN, Span(source, *found.span(1)))


def _hop(app: App) -> AppHop | None:
    packages = packages_of(app.codebase)
    # An umbrella's app names the shared lock file, and may still have an old one of its own.
    shared = re.search(r'lockfile: *"(.*)/mix.lock"', app.codebase.text_of(os.path.join(app.root, "mix.exs")))
    home = os.path.normpath(os.path.join(app.root, shared[1])) if shared else app.root
    cowboy = packages.release(HEX, home, "cowboy")
    # Cowboy can come with another package, while Bandit serves the app.
    if not cowboy or cowboy.is_before(_FIRST) is not False or packages.release(HEX, home, "bandit"):
        return None
    sources = _sources(app)
    given = list(_matches([one for one in sources if _OPTIONS.search(one.text)], _TIMEOUT))
    place = next((Span(source, *found.span()) for source, found in _matches(sources, _LISTENER)), None)
    if place is None:
        return None
    if any(found[3] == ":infinity" for _, found in given):
        return AppHop("cowboy", "Cowboy", place)
    default = Setting[float](_NAME, _DEFAULT, Origin.DEFAULT, place, "it is not set, so the default applies")
    setting = max((_setting(*one) for one in given), key=lambda one: (one.unknown, one.value), default=default)
    limit = Limit("cowboy-idle-timeout", setting, "give the listener protocol_options: [idle_timeout: :infinity]")
    resets = any(_matches(sources, re.compile("reset_idle_timeout_on_send: *true"))) and not cowboy.is_before(_RESETS)
    return AppHop("cowboy", "Cowboy", place, idle=limit if resets else None, total=None if resets else limit)


def hops(app: App) -> Iterator[AppHop]:
    yield from filter(None, [app.shared(_hop)])
