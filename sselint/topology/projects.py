"""Which files belong to one project, in a repository that also holds examples, mocks or other projects."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import TypeVar

from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.sources.programs import EXAMPLE_DIRECTORY, TEST_DIRECTORY
from sselint.sources.project import Project
from sselint.sources.walk import ancestors, is_within
from sselint.topology.catalogue import Catalogue

T = TypeVar("T")
_ASIDE = lazy_regex(f"(?i)/(?:{EXAMPLE_DIRECTORY}|{TEST_DIRECTORY})/")
# Spring Initializr puts every new app in com/example/demo.
_JVM_PACKAGE = lazy_regex(r"(?<=/src/main/)(?:java|kotlin)/.*")


class Projects:
    def __init__(self, project: Project, catalogue: Catalogue, configs: Iterable[str | None]) -> None:
        """`configs` are the files of all proxies."""
        self._project = project
        self._catalogue = catalogue
        self._configs = configs
        self.is_aside = cache(self._is_aside)
        self._home = cache(self._find_home)
        self._are_siblings = cache(self._siblings)

    def _is_aside(self, file: str | None) -> bool:
        """Whether it is part of an example or a mock, as seen from where the run was started."""
        project = self._project
        if (
            not file
            or project.sole_platform
            or not _ASIDE.search(file + "/")
            or file in map(project.real_path, project.named)
        ):
            return False
        top = max((top for top in project.directories if is_within(file, top)), key=len, default=project.root)
        below = file[len(top) :].replace(os.sep, "/") + "/" * os.path.isdir(file)
        return bool(_ASIDE.search(_JVM_PACKAGE.sub("", below)))

    def are_apart(self, file: str | None, other: str | None) -> bool:
        """Whether two files lie in sibling directories that each hold a program and a deployment of their own."""
        return bool(file and other) and self._are_siblings(self._home(file), self._home(other))

    def finder(self, placed: Sequence[tuple[T, str | None]]) -> Callable[[str | None], list[T]]:
        """For things that each lie in a file: finds those that are not apart from another file, in their order."""
        at = grouped((self._home(file), place) for place, (_, file) in enumerate(placed))
        below = grouped((above, place) for home in filter(None, at) for above in ancestors(home) for place in at[home])

        def find(file: str | None) -> list[T]:
            if not (home := self._home(file) if placed else ""):
                return [thing for thing, _ in placed]
            around = (place for above in ("", *ancestors(home)) for place in at.get(above, ()))
            return [placed[place][0] for place in sorted({*around, *below.get(home, ())})]

        return find

    def _find_home(self, file: str | None) -> str:
        if not file or self._project.sole_platform:
            return ""
        return next(filter(self._whole.__contains__, ancestors(file)), "")

    def _siblings(self, home: str, other: str) -> bool:
        return bool(home and other) and not (is_within(home, other) or is_within(other, home))

    @cached_property
    def _whole(self) -> set[str]:
        """The directories that hold a whole project."""
        programs = self._catalogue.programs
        deployments = {
            *self._configs,
            *(one.span.source.path for one in self._catalogue.services if one.graph and one.span),
        }
        deployed = {above for file in deployments if file for above in ancestors(file)}
        return deployed & {above for root in programs.roots if programs.serves(root) for above in ancestors(root)}
