"""Which release of a package a program runs: what its lock file says, else what its manifest allows.

Lock files run to megabytes and only one entry is wanted, with its place. So they are searched, not parsed.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from sselint.app.files import ELIXIR, GO, PYTHON, SCRIPT, Codebase, SourceFile, searched_in
from sselint.app.versions import Release, allowed_by, spanning
from sselint.model import InputError, Source, Span
from sselint.model.span import line_before
from sselint.sources.project import Project

# The last group of each pattern below is a version or a range.
_EXACT = r"([0-9]{1,8}\.[0-9]{1,8}\.[0-9]{1,8})"
_PEP_440 = r"(?:\[[^\]\n]{0,200}\])?[ \t(]*((?:[<>=!~]=?=?[ \t]*[0-9][\w.*+]{0,40}(?:[ \t]*,[ \t]*(?=[<>=!~]))?){0,9})"
_REQUIREMENTS = r"(?:requirements/.*|[\w.-]*(?:requirements|constraints)[\w.-]*)"
_LONGEST_LINE = 500


class Ecosystem(NamedTuple):
    # The names of files. A directory with a lock file takes no package from the directories above it.
    locks: str
    manifests: str
    # Given the package's name, patterns for its entry.
    locked: Callable[[str], str]
    asked: Callable[[str], str]


def _in_npm_lock(name: str) -> str:
    # The name comes first, since a literal is quick to find.
    whole = rf"""{name}(?:(?<=node_modules/{name})|(?<=[\s"']/{name})|(?<![\w./-]{name}))"""
    return rf"""{whole}(?:(?:@[^\n]{{0,500}}|":\s?\{{)\s*"?version"?:? ?"?|[@/]){_EXACT}"""


def _in_python_lock(name: str) -> str:
    toml, pipenv = rf'name = "{name}"\s+version = "', rf' *"{name}": \{{[^{{}}]*?"version": "(?==)'
    pinned = rf"{name}(?:\[[^\]\n]{{0,200}}\])? *(?===)"
    return rf"(?im)^(?:{toml}|{pipenv}|{pinned})((?:===? *)?[0-9][0-9.*]{{0,40}})"


def _in_python_manifest(name: str) -> str:
    table = rf"""^[ \t]*["']?{name}["']? *= *(?:\{{[^{{}}\n]*?version *= *)?["']([^"'\n]{{0,200}})"""
    return rf"""(?im){table}|(?<![^\s"']){name}(?![\w./-]){_PEP_440}"""


NPM = Ecosystem(
    r"package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|yarn\.lock|bun\.lock",
    r"package\.json",
    _in_npm_lock,
    lambda name: rf'"{name}"\s*:\s*"([^"\n]{{0,200}})',
)
PYPI = Ecosystem(
    rf"(?:uv|poetry|pdm|Pipfile)\.lock|pylock\.toml|{_REQUIREMENTS}\.(?:txt|lock)",
    rf"pyproject\.toml|Pipfile|setup\.(?:py|cfg)|environment\.ya?ml|Dockerfile|{_REQUIREMENTS}\.(?:txt|in)",
    _in_python_lock,
    _in_python_manifest,
)
GO_MODULES = Ecosystem(
    r"go\.mod",
    r"go\.mod",
    # A module that is replaced has two entries, and so a range.
    lambda name: rf"(?m)(?:^[ \t]*(?:require[ \t]+)?|=> ){name}[ \t]+v{_EXACT}",
    lambda name: rf"(?m)^[ \t]*(?:require[ \t]+)?{name}[ \t]()",
)
GEMS = Ecosystem(
    r"Gemfile\.lock|gems\.locked",
    r"Gemfile|gems\.rb",
    lambda name: rf"(?m)^    {name} \(([0-9.]*[0-9])",
    lambda name: rf"""gem[ (]+["']{name}["'](?:, *["'])?((?<=["'])[~<>=0-9][^"'\n]{{0,200}}|)""",
)
HEX = Ecosystem(
    r"mix\.lock",
    r"mix\.exs",
    lambda name: rf'"{name}": \{{:hex, :{name}, "{_EXACT}',
    lambda name: rf'\{{:{name}, *"([^"\n]{{0,200}})',
)
_ECOSYSTEMS = {SCRIPT: NPM, PYTHON: PYPI, GO: GO_MODULES, ELIXIR: HEX}


def release_of(file: SourceFile, package: str) -> Release | None:
    """None where the files do not say. A Go package is named by its module's path."""
    return packages_of(file.codebase).release(_ecosystem(file), file.directory, package)


def depends_on(file: SourceFile, package: str) -> bool:
    """Whether a manifest names the package, with or without a version."""
    return bool(packages_of(file.codebase).asked(_ecosystem(file), file.directory, package))


def _ecosystem(file: SourceFile) -> Ecosystem:
    return _ECOSYSTEMS.get(file.language, GEMS)


def packages_of(codebase: Codebase) -> "Packages":
    return codebase.project.once(Packages)


class Packages:
    def __init__(self, project: Project) -> None:
        self._codebase = searched_in(project)
        self._sources = cache(self._read)
        self._entries = cache(self._search)

    def release(self, ecosystem: Ecosystem, directory: str, package: str) -> Release | None:
        ranges = [allowed_by(span) for span in self.asked(ecosystem, directory, package)]
        asked = spanning(filter(None, ranges))
        homes = list(self._homes(ecosystem, directory))
        own = self._in_workspace(homes, package) if ecosystem is NPM else []
        entries = own or self._entries(homes[-1], ecosystem.locks, ecosystem.locked(_spelt(ecosystem, package)))
        locked = list(filter(None, map(allowed_by, entries)))
        fitting = [one for one in locked if not asked or asked.oldest <= one.oldest < asked.below]
        if ecosystem is NPM:
            # A copy outside the range belongs to another package.
            return spanning(fitting) or asked
        # Where the files disagree, either may be the one that is installed from.
        return spanning(locked if fitting or not asked else [*locked, asked])

    def asked(self, ecosystem: Ecosystem, directory: str, package: str) -> list[Span]:
        pattern = ecosystem.asked(_spelt(ecosystem, package))
        found = (self._entries(home, ecosystem.manifests, pattern) for home in self._homes(ecosystem, directory))
        return next(filter(None, found), [])

    def _homes(self, ecosystem: Ecosystem, directory: str) -> Iterator[str]:
        """A directory and those above it, as far as the first with a lock file."""
        for home in list(self._codebase.project.upwards(directory)) or [directory]:
            yield home
            if self._sources(home, ecosystem.locks):
                return

    def _in_workspace(self, homes: list[str], package: str) -> list[Span]:
        """npm and pnpm say which copy each member of a workspace gets."""
        name = re.escape(package)
        for home in homes:
            if self._sources(home, NPM.manifests):
                member = re.escape(os.path.relpath(home, homes[-1]).replace(os.sep, "/"))
                npm = rf'"{"" if home == homes[-1] else member + "/"}node_modules/{name}":\s?\{{\s*"version":\s?"'
                pnpm = rf"\n  {member}:\r?\n(?:    .*\n)*?      '?{name}'?:\s+specifier: .*\s+version: "
                for pattern in (npm, pnpm):
                    if found := self._entries(homes[-1], NPM.locks, pattern + _EXACT):
                        return found
        return []

    def _read(self, directory: str, names: str) -> list[Source]:
        listed = self._codebase.by_directory
        below = (f"requirements/{name}" for name in listed.get(os.path.join(directory, "requirements"), ()))
        sources = []
        for name in filter(re.compile(names).fullmatch, (*listed.get(directory, ()), *below)):
            with suppress(InputError):
                sources.append(self._codebase.project.read(os.path.join(directory, name)))
        return sources

    def _search(self, directory: str, names: str, pattern: str) -> list[Span]:
        found = ((one, it) for one in self._sources(directory, names) for it in re.finditer(pattern, one.text))
        return [Span(source, *it.span(it.lastindex or 0)) for source, it in found if not _is_comment(it)]


def _spelt(ecosystem: Ecosystem, package: str) -> str:
    return re.sub("[-_.]", "[-_.]", package) if ecosystem is PYPI else re.escape(package)


def _is_comment(found: re.Match[str]) -> bool:
    return bool(re.search(r"(?:^|\s)#", line_before(found.string, found.start(), _LONGEST_LINE)))
