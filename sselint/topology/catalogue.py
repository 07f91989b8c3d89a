"""The services of a project, and which of its files each one holds."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from sselint.model import InputError, Link, LinkCertainty, Service, Source, Span
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.model.service import Build
from sselint.sources.programs import Programs, plain_name
from sselint.sources.project import Project
from sselint.sources.walk import ancestors, beside, is_within
from sselint.topology.images import carries_no_stream, known_image, repository, words_of

if TYPE_CHECKING:
    from sselint.sources.dockerfile import Dockerfile, Stage
    from sselint.sources.values import Value

T = TypeVar("T")
_COMPOSE_FILE = lazy_regex(r"(?i)(?:.*[-_.])?compose(?:[-_.].*)?\.ya?ml")
_DOCKERFILE = lazy_regex(r"(?i)(?:.*[-_.])?(?:docker|container)file(?:[-_.].*)?(?<!ignore)(?<!\.md)(?<!\.py)")
_SOURCE_FILE = lazy_regex(r".*\.(?:py|[mc]?[jt]sx?|go|rs|rb|php|jar|war)")
_LAUNCHER = lazy_regex(r"(?:\.(?:ya?ml|json|toml|tf|bicep|sh|service)|/Makefile)$(?<!\.sselint\.yaml)")
_LIBRARY = lazy_regex(r"/(?:packages|libs?|shared|common|internal|crates|modules)(?:/|$)")
_MAX_NEIGHBOURS = 20_000


class Runs(NamedTuple):
    """The source that a service runs: directories of programs, and how sure that is."""

    roots: Sequence[str]
    link: Link


class Tag(NamedTuple):
    """An image as it is written: its own name, its tag, and whether a digest pins it."""

    name: str
    text: str
    has_digest: bool
    span: Span

    @property
    def version(self) -> tuple[int, ...]:
        """Empty unless it gives at least a major and a minor number."""
        pinned = re.match(r"v?(\d{1,4}\.\d{1,4}(?:\.\d{1,4})?)", self.text)
        return tuple(map(int, pinned[1].split("."))) if pinned else ()


def catalogue_of(project: Project) -> "Catalogue":
    return project.once(Catalogue)


class Catalogue:
    """Compose files and Dockerfiles are read on first use. Platforms `add` the services of their own files."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._holders: dict[str, list[Service]] = {}
        self._indexed = 0
        self._variables: dict[tuple[Service, bool], dict[str, Value]] = {}
        # Reads the containers of Kubernetes workloads, which a proxy may need before that platform is read.
        self.read_workloads: Callable[[], Iterable[Service]] = list
        self._dockerfile = cache(self._read_dockerfile)
        self.build_of = cache(self._build_of)
        self.mounts = cache(self._mounts)
        self.runs = cache(self._runs)
        self.source = cache(self._source)

    def add(self, services: Iterable[Service]) -> None:
        self.services += services

    @cached_property
    def files(self) -> list[str]:
        """Those under the inputs, and those around them that can say how the inputs are deployed."""
        project = self._project
        files = [*project.found, *(path for path in project.named if os.path.isfile(path))]
        homes = {os.path.dirname(path) for path in project.named if os.path.isfile(path)}
        for home in sorted(homes):
            files += islice(project.glance(home), _MAX_NEIGHBOURS)
        if project.whole_checkout:
            files += project.whole_checkout.found
        for directory in sorted({above for top in (*homes, *project.directories) for above in project.upwards(top)}):
            files += project.files_in(directory) if directory not in project.directories else ()
        files += (path for top in project.options.app_paths for path in project.glance(os.path.realpath(top)))
        return list(dict.fromkeys(files))

    @cached_property
    def programs(self) -> Programs:
        return Programs(self._project, self.files)

    def _files_like(self, pattern: re.Pattern[str], part: str) -> list[str]:
        return [path for path in self.files if part in path[-60:].lower() and pattern.fullmatch(os.path.basename(path))]

    @cached_property
    def _containers(self) -> list[Service]:
        """Those of the Compose files, and one for each Dockerfile that none of them builds."""
        services: list[Service] = []
        if paths := self._files_like(_COMPOSE_FILE, "compose"):
            from sselint.sources.compose import ComposeFiles

            services += ComposeFiles(self._project, paths).services()
        built = {service.build.dockerfile for service in services if service.build}
        for path in self._files_like(_DOCKERFILE, "erfile"):
            if path not in built and (dockerfile := self._dockerfile(path)):
                name, build = self._project.name_of(path), Build(self._context(path, dockerfile), path)
                services.append(Service(name, Span(dockerfile.source), build=build))
        return services

    @cached_property
    def services(self) -> list[Service]:
        return list(self._containers)

    @cached_property
    def _by_directory(self) -> dict[str, list[Service]]:
        return grouped((os.path.dirname(one.span.source.path or ""), one) for one in self._containers if one.span)

    def _context(self, path: str, dockerfile: "Dockerfile") -> str:
        """No file names it, so it is the nearest directory that has all that is copied, else most of it."""
        origins = list(dockerfile.origins())
        homes = list(self._project.upwards(os.path.dirname(path))) or [os.path.dirname(path)]
        return max(homes, key=lambda home: sum(bool(self._present(home, origin)) for origin in origins))

    def _read_dockerfile(self, path: str) -> "Dockerfile | None":
        from sselint.sources.dockerfile import Dockerfile

        with suppress(InputError):
            return Dockerfile(self._project.read(path))
        return None

    def _present(self, directory: str, written: str) -> list[str]:
        """Only what is in the checkout: a volume may as well name a directory of the host."""
        path = beside(directory, written)
        paths = [path]
        if re.search(r"[*?[]", written):
            from glob import glob

            is_inside = self._project.holds(os.path.dirname(path))
            paths = [os.path.join(directory, name) for name in glob(written, root_dir=directory)] if is_inside else []
        return [self._project.real_path(path) for path in paths if os.path.exists(path) and self._project.holds(path)]

    @cached_property
    def _builds(self) -> tuple[dict[str, list[Service]], dict[str, list[Service]]]:
        """The services that are built here: by the image that a build file gives them, and by their own names."""
        by_image: dict[str, list[Service]] = {}
        by_name: dict[str, list[Service]] = {}
        for service in (service for service in self._containers if service.build):
            by_image.setdefault(image := repository(service.image), []).append(service)
            by_name.setdefault(plain_name(image.rpartition("/")[2]), []).append(service)
            if service.build and (home := os.path.dirname(service.build.dockerfile)) != self._project.root:
                by_name.setdefault(plain_name(os.path.basename(home)), []).append(service)
        return by_image, by_name

    def _build_of(self, service: Service) -> tuple[Build, Link] | None:
        """An image is joined to its source by a build file that names both, else by its name."""
        if service.build:
            return service.build, Link(LinkCertainty.STATED, "it is built from this source")
        by_image, by_name = self._builds
        image = repository(service.image)
        for other in self.nearest(by_image.get(image, ()), service.span) if image.strip("$/") else ():
            if other.build:
                return other.build, Link(LinkCertainty.STATED, f"{other.span and other.span.file} builds its image")
        for name in _names_of(service) if service.image else ():
            if builds := [other.build for other in self.nearest(by_name.get(name, ()), service.span) if other.build]:
                shallowest = min(builds, key=lambda build: build.dockerfile.count(os.sep))
                return shallowest, Link(LinkCertainty.INFERRED, "its image is named after this source")
        return None

    def stage(self, service: Service) -> "Stage | None":
        """The part of a Dockerfile that makes the service's image."""
        built = self.build_of(service)
        dockerfile = built and self._dockerfile(built[0].dockerfile)
        return dockerfile.stage(built[0].stage) if built and dockerfile else None

    def base_image(self, service: Service) -> tuple[str, Span | None]:
        """The image that it runs or is built on, and where that is written."""
        stage = self.stage(service)
        return stage.base if stage else (service.image, service.span)

    def _mounts(self, service: Service) -> Mapping[str, str]:
        """From each path in the container to the file or directory of the checkout that is there."""
        mounts, built, stage = {}, self.build_of(service), self.stage(service)
        for written, target in stage.copies if stage else ():
            for origin in self._present(built[0].context, written) if built else ():
                # A file goes into the target where that is a directory.
                is_into = os.path.isfile(origin) and re.fullmatch(r"\.?|.*\.d|nginx", os.path.basename(target))
                mounts[os.path.normpath(os.path.join(target, os.path.basename(origin) if is_into else ""))] = origin
        return mounts | {there: path for there, here in service.mounts.items() for path in self._present(here, "")}

    @cached_property
    def _by_span(self) -> dict[Span | None, list[Service]]:
        return grouped((one.span, one) for one in self._containers if one.graph)

    def running(self, config: Span, program: str) -> list[Service]:
        """The containers in which a program, given as a regex, reads a config. Flags and labels are one too."""
        if program and (own := self._by_span.get(config.in_file)):
            return own
        new = self.services[self._indexed :]
        self._indexed += len(new)
        return self._among(self._index(new, self._holders), config, program)

    def holding(self, config: Span, program: str) -> list[Service]:
        """The same, with the containers of workloads that no platform has added yet: all that may fill it in."""
        own = dict.fromkeys(self.running(config, program) + self._among(self._workloads, config, program))
        # A Dockerfile is no deployment of its own where something here runs its image.
        run = {built[0] for one in own if one.graph and (built := self.build_of(one))}
        return [one for one in own if one.graph or one.build not in run]

    @cached_property
    def launchers(self) -> list[str]:
        """The other files that may start a container, such as a task definition or a Makefile."""
        return [
            path
            for path in self.files
            if _LAUNCHER.search(path) and not _COMPOSE_FILE.fullmatch(os.path.basename(path))
        ]

    @cached_property
    def workloads(self) -> list[Service]:
        return list(self.read_workloads())

    @cached_property
    def _workloads(self) -> dict[str, list[Service]]:
        return self._index(self.workloads, {})

    def _index(self, services: Iterable[Service], holders: dict[str, list[Service]]) -> dict[str, list[Service]]:
        for service in services:
            for place in {*self.mounts(service).values(), *(span.source.name for span in service.embedded)}:
                holders.setdefault(place, []).append(service)
        return holders

    def _among(self, holders: Mapping[str, list[Service]], config: Span, program: str) -> list[Service]:
        if not (holders and program):
            return []
        source, place, found = config.source, config.source.within or config, []
        for service in holders.get(source.name, ()):
            places = ((span, one) for span in service.embedded for one in (place, place.in_file))
            if any(span.source is one.source and span.start <= one.start < span.end for span, one in places):
                found.append(service)
        for origin in ancestors(source.path) if source.path else ():
            for service in holders.get(origin, ()):
                targets = [there for there, here in self.mounts(service).items() if here == origin]
                if re.search(program, " ".join([*targets, self.base_image(service)[0]])):
                    found.append(service)
        return list(dict.fromkeys(found))

    def running_source(self, root: str) -> list[Service]:
        """The containers that run the program in a directory."""
        return self._by_root.get(root, [])

    @cached_property
    def _by_root(self) -> dict[str, list[Service]]:
        return grouped((root, one) for one in self.services if (runs := self.runs(one)) for root in runs.roots)

    def tags_for(self, config: Span, program: str) -> list[Tag]:
        """The images of a program in the containers that run a config, else in those beside or above it."""
        near = map(self._by_directory.get, self._project.upwards(os.path.dirname(config.source.path or "")))
        own = self.holding(config, program) if config.source.within else self.running(config, program)
        for services in chain([own], near):
            images = (self.base_image(service) for service in services or ())
            named = ((re.fullmatch(rf"(?:\S*/)?({program})(?::([^@]*))?(@.*)?", image), at) for image, at in images)
            if tags := [Tag(found[1], found[2] or "", bool(found[3]), at) for found, at in named if found and at]:
                return tags
        return []

    def oldest_tag(self, config: Span, program: str) -> Tag | None:
        """None unless an image pins a version, so that the current release is meant."""
        return min(
            (tag for tag in self.tags_for(config, program) if tag.version), key=lambda tag: tag.version, default=None
        )

    def file_of(self, service: Service, written: str) -> str | None:
        """The file of the checkout that a service has at a path."""
        stage, built = self.stage(service), self.build_of(service)
        inside = os.path.normpath(os.path.join(stage.workdir if stage else "/", written))
        mounts = sorted(self.mounts(service).items(), reverse=True)
        paths = [here + inside[len(there.rstrip("/")) :] for there, here in mounts if is_within(inside, there)]
        # A file that is copied into a directory keeps its name.
        paths += [here for _, here in mounts if os.path.basename(here) == os.path.basename(written)]
        homes = [*service.code, *map(self.programs.root_of, service.code), *([built[0].context] if built else ())]
        # On a host, the checkout may lie anywhere.
        steps = written.split("/")
        endings = [written] if steps[0] else ["/".join(steps[at:]) for at in range(1, len(steps)) if not service.span]
        paths += [os.path.join(home, ending.lstrip("/")) for ending in endings for home in homes]
        return next(filter(os.path.isfile, paths), None)

    def variables(self, service: Service, *, at_build: bool = False) -> "dict[str, Value]":
        """The variables of a container and of its image, each with the place where it is written."""
        from sselint.sources.budget import Budget
        from sselint.sources.values import Value, unknown

        if (service, at_build) not in self._variables:
            variables, stage, place = {}, self.stage(service), service.span or Span(Source("", ""))
            with self._project.reading():
                if stage:
                    # An image that is built by another service has that one's arguments.
                    built = self.build_of(service)
                    builder = self._builders.get(id(built[0]), service) if built else service
                    given = builder.arguments() if builder.arguments else {}
                    variables = stage.variables(given, Budget(self._project, stage.base.span.file), at_build=at_build)
            if not at_build:
                spelt = service.environment.items() if service.variables is None else ()
                variables |= {name: Value(text, place) if text else unknown(place, "") for name, text in spelt}
                variables |= service.variables() if service.variables else {}
            self._variables[service, at_build] = variables
        return self._variables[service, at_build]

    @cached_property
    def _builders(self) -> dict[int, Service]:
        """By the identity of each build: two services may spell the same one, each with its own arguments."""
        return {id(service.build): service for service in reversed(self._containers)}

    def environment(self, service: Service) -> dict[str, str | None]:
        """The variables that a container and its image spell in place. A value is None where it is not known."""
        stage = self.stage(service)
        built = stage.environment.items() if stage else ()
        return {**{name: None if "$" in text else text for name, (text, _) in built}, **service.environment}

    def _source(self, root: str) -> Service:
        """A program of the checkout, where no file says how it is run."""
        name = "the app" if root == self._project.root else os.path.relpath(root, self._project.root)
        return Service(name, code=(root,))

    def _runs(self, service: Service) -> Runs | None:
        """None where the files do not tell."""
        programs, built = self.programs, self.build_of(service)
        paths, link = list(service.code), Link(LinkCertainty.STATED, "it is packaged from this source")
        if built and (dockerfile := self._dockerfile(built[0].dockerfile)):
            (context, _, stage), link = built
            origins = (path for origin in dockerfile.origins(stage) for path in self._present(context, origin))
            paths += [path for path in origins if os.path.isdir(path) or _SOURCE_FILE.fullmatch(path)]
        mounted = (path for here in service.mounts.values() for path in self._present(here, ""))
        paths += [path for path in mounted if programs.under(path) or _SOURCE_FILE.fullmatch(path)]
        if built and not paths:
            # What it copies is made by a build step, or is no source at all.
            home = os.path.dirname(built[0].dockerfile)
            paths, link = [home if programs.serves(programs.root_of(home)) else built[0].context], built[1]
        if not paths:
            named = (self.nearest_roots(name, service.span) for name in _names_of(service))
            roots = next(filter(None, named), None)
            return Runs(roots, Link(LinkCertainty.INFERRED, "it is named after this source")) if roots else None
        roots = list(dict.fromkeys(root for path in paths for root in (programs.root_of(path), *programs.under(path))))
        return Runs(self._narrowed(service, roots, built and built[0]), link)

    def _narrowed(self, service: Service, roots: list[str], build: Build | None) -> list[str]:
        """Of the many programs that a whole monorepo holds, the one that is named for the service, and libraries."""
        said = " ".join(
            [service.name, *service.command, *([os.path.basename(build.dockerfile), build.stage] if build else ())]
        )
        names, top = words_of(said) | {plain_name(service.name)}, self._project.root
        inner = [root for root in roots if root != (build.context if build else top)]
        named = [root for root in inner if build and is_within(build.dockerfile, root)] or [
            root for root in inner if plain_name(os.path.basename(root)) in names
        ]
        own = named or [
            root for root in roots if root not in inner or "Dockerfile" not in self.programs.files_in.get(root, ())
        ]
        return [root for root in roots if root in own or _LIBRARY.search(root[len(top) :])] or roots

    def nearest_roots(self, name: str, near: Span | None) -> list[str]:
        """The programs of a name that can answer requests."""
        programs = self.programs
        roots = [root for root in programs.by_name.get(name, ()) if programs.serves(root) or self._is_only_image(root)]
        return _nearest(roots, roots, near)

    def _is_only_image(self, root: str) -> bool:
        return (
            any(map(_SOURCE_FILE.fullmatch, self.programs.files_in[root]))
            and "package.json" not in self.programs.files_in[root]
        )

    def nearest(self, services: Sequence[Service], near: Span | None) -> list[Service]:
        """A repository keeps its environments apart by directory."""
        return _nearest(services, [(service.span and service.span.source.path) or "/" for service in services], near)


def _nearest(items: Sequence[T], paths: Sequence[str], near: Span | None) -> list[T]:
    here = near and near.source.path
    if len(items) < 2 or not here:
        return list(items)
    shared = [len(os.path.commonpath([path, here])) for path in paths]
    most = max(shared)
    return [item for item, length in zip(items, shared, strict=True) if length == most]


def _names_of(service: Service) -> Iterator[str]:
    """What the source of an image may be called: `acme-api` is also `api`. A well-known image is not ours."""
    if not (known_image(service.image) or carries_no_stream(service.image)):
        image = plain_name(repository(service.image).rpartition("/")[2])
        yield from (name for name in (image, image.partition("-")[2], image.rpartition("-")[2]) if name.strip("$"))
        yield plain_name(service.name)
    elif known_image(service.image):
        yield plain_name(repository(service.image).rpartition("/")[2])
