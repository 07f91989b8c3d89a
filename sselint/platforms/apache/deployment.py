"""Which files one httpd reads together, and what the container around it says."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial
from glob import glob
from itertools import islice

from sselint.model import Service, Source
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.sources.project import Project
from sselint.sources.walk import ancestors, is_within
from sselint.topology.catalogue import catalogue_of
from sselint.topology.deployments import containers_of, filled_settings, variants_of

PROGRAM = r"httpd|apache2?"
OWN_TIMEOUT, DEBIAN_TIMEOUT = 60, 300
_MAIN = lazy_regex(r"(?im)^[ \t]*+(?:ServerRoot\s|PidFile\s|LoadModule\s++mpm_)")
_MAIN_PLACE = lazy_regex(r"/(?:conf/httpd|apache2/(?:apache2|httpd))\.conf$")
_CONFIG_PLACE = lazy_regex(r"/etc/(?:apache2|httpd)/|.*/(?:apache2?|httpd)/conf")
_DROP_IN = lazy_regex(r"/(?:(?:sites|conf|mods)-(?:available|enabled)|(?:conf|vhosts)\.d)/[^/]+$")
_OWN_PLACE = lazy_regex(r"/usr/local/apache2/|/etc/httpd/|/etc/apache2/conf\.d/")
_DEBIAN_PLACE = lazy_regex(r"/etc/apache2/(?:sites|conf|mods)-")
_VARIABLE = r"\$\{(?P<name>\w+)\}"
_ROOTS = ("/usr/local/apache2", "/etc/apache2", "/etc/httpd")


class Deployment:
    """A main config, or parts of a config whose main file is not here."""

    def __init__(
        self,
        project: Project,
        sources: Sequence[Source],
        service: Service | None,
        is_whole: bool,
        render: Callable[[Source], Source],
    ) -> None:
        self.render = render
        catalogue = catalogue_of(project)
        self.project, self.sources, self.service, self.is_whole = project, sources, service, is_whole
        self.environment = catalogue.environment(service) if service else {}
        self._mounts = catalogue.mounts(service) if service else {}
        stage = service and catalogue.stage(service)
        command = " ".join((service.command if service else ()) or (stage.command if stage else ()))
        # The names given with -D. None where a script may give any.
        is_direct = service and re.match(rf"$|(?:\S*/)?(?:{PROGRAM})\S*(?: [^$]*)?$", command)
        self.flags = set(re.findall(r"-D ?(\S+)", command)) if is_direct else None
        # A build step or a start command may write a timeout into the main config.
        steps = command + (stage.base.span.source.text if stage else "")
        self.edited_by = service.span if service and re.search(r"\b(?:Proxy)?Time[oO]ut\b", steps) else None
        # The Timeout that holds where these files set none. None where it can be either.
        self.timeout = OWN_TIMEOUT if is_whole else self._packaged_timeout()

    def _packaged_timeout(self) -> int | None:
        place = _place(self.sources[0], self.service, self.project)
        if _DEBIAN_PLACE.match(place) or any("${APACHE_LOG_DIR}" in one.text for one in self.sources):
            return DEBIAN_TIMEOUT
        return OWN_TIMEOUT if _OWN_PLACE.match(place) else None

    def files(self, pattern: str, server_root: str, origin: str) -> list[str]:
        """What an Include names: in the container, else by the longest end of its path that is near the config."""
        # a2ensite and a2enconf make their links when the image is built.
        for wanted in dict.fromkeys([pattern, re.sub("(sites|conf)-enabled/", r"\1-available/", pattern)]):
            for root in [server_root] if server_root else _ROOTS:
                if found := dict(self._mounted(os.path.normpath(os.path.join(root, wanted)), origin)):
                    return [found[there] for there in sorted(found)]
            steps = wanted.split("/")
            ends = ["/".join(steps[n:]) for n in range(len(steps))[-8:] if n == 0 or re.match(r"[^*?[]+$", steps[n])]
            for end in ends:
                for home in islice(ancestors(os.path.dirname(self.sources[0].path or origin)), 2):
                    if paths := [path for path in self._glob(home, end, origin) if path != origin]:
                        return paths
        return []

    def _mounted(self, wanted: str, origin: str) -> Iterator[tuple[str, str]]:
        for there, here in sorted(self._mounts.items()):
            if os.path.isdir(here) and is_within(wanted, there):
                paths = self._glob(here, os.path.relpath(wanted, there), origin)
                yield from ((there + path[len(here) :], path) for path in paths)
            elif os.path.isfile(here) and (fnmatchcase(there, wanted) or is_within(there, wanted)):
                yield there, here

    def _glob(self, home: str, pattern: str, origin: str) -> list[str]:
        """A directory stands for the files in it."""
        if not (pattern and self.project.may_read(os.path.join(home, pattern), origin)):
            return []
        paths = [os.path.normpath(os.path.join(home, name)) for name in sorted(glob(pattern, root_dir=home))]
        return [one for path in paths for one in (self.project.files_in(path) if os.path.isdir(path) else [path])]


def _place(source: Source, service: Service | None, project: Project) -> str:
    """Its path in a container, if that is among httpd's config."""
    path, mounts = source.path or "", catalogue_of(project).mounts(service) if service else {}
    places = (there + path[len(here) :] for there, here in mounts.items() if is_within(path, here))
    return next(filter(_CONFIG_PLACE.match, places), "")


def available_in(source: Source) -> str | None:
    """The directory whose sites-available or conf-available holds it."""
    directory = os.path.dirname(source.path or "")
    return os.path.dirname(directory) if directory.endswith("-available") else None


def _containers(source: Source, project: Project) -> list[Service]:
    return containers_of(project, [source], PROGRAM, _VARIABLE)


def main_configs(project: Project, sources: Sequence[Source]) -> Iterator[Deployment]:
    for source in sources:
        services = _containers(source, project)
        if _MAIN.search(source.text) or any(_MAIN_PLACE.search(_place(source, one, project)) for one in services):
            for service in [*services] or (None,):
                yield from _each(project, [source], service, is_whole=True)


def parts(project: Project, sites: Sequence[Source], settings: Sequence[Source]) -> Iterator[Deployment]:
    """Files go together if one container holds them, or if they lie in the drop-in directories of one place."""

    def homes(source: Source) -> Sequence[object]:
        services = [one for one in _containers(source, project) if source.within or _place(source, one, project)]
        return services or [source.within or _DROP_IN.sub("", source.path or source.name)]

    shared = grouped((home, source) for source in settings for home in homes(source))
    for home, own in grouped((home, source) for source in sites for home in homes(source)).items():
        sources = sorted([*shared.get(home, ()), *own], key=lambda one: ("<virtualhost" in one.text.lower(), one.name))
        yield from _each(project, sources, home if isinstance(home, Service) else None, is_whole=False)


def _each(
    project: Project, sources: Sequence[Source], service: Service | None, *, is_whole: bool
) -> Iterator[Deployment]:
    for variant in variants_of(
        project, sources, [service] if service else [], partial(filled_settings, project, _VARIABLE)
    ):
        yield Deployment(project, sources, service, is_whole, variant.render)
