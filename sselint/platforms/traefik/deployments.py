"""Each Traefik that the files describe: its static config, and what its providers give it."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise

from sselint.model import Service, Source, Span
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.platforms.traefik.files import SUFFIXES, read_options
from sselint.platforms.traefik.options import Option, from_pairs
from sselint.sources.budget import Budget
from sselint.sources.dockerfile import Stage
from sselint.sources.embedded import config_at
from sselint.sources.project import Project
from sselint.sources.rendering import Rendering
from sselint.sources.walk import ancestors, is_within
from sselint.topology.catalogue import Tag, catalogue_of

PROGRAM = "traefik"
_IMAGE = lazy_regex(rf"(?:\S*/)?({PROGRAM})(?::([^@]*))?(@.*)?")
_STATIC_PATHS = [f"{home}/traefik{suffix}" for home in ("/etc/traefik", "/root/.config", "") for suffix in SUFFIXES]
_VERSION_1_LABEL = lazy_regex(r"traefik\.(?:[\w-]+\.)?frontend\.")


@dataclass(eq=False, repr=False)
class Deployment:
    place: Span
    # Not set where the files do not hold it.
    static: Option
    tag: Tag | None = None
    container: Service | None = None
    files: list[Option] = field(default_factory=list)
    labelled: Sequence[Service] = ()
    # It stands for another Compose project's share of a Traefik, which has its own routers judged elsewhere.
    is_guest: bool = False
    # It is such a share, or has given one.
    is_shared: bool = False

    @property
    def major(self) -> int | None:
        found = re.match(r"v?([1-9])\b", self.tag.text) if self.tag else None
        return int(found[1]) if found else 3 if self.tag and self.tag.text in ("", "latest") else None


class Finder:
    def __init__(self, project: Project, render: Callable[[Source], Source]) -> None:
        self._project, self._catalogue, self._render = project, catalogue_of(project), render
        self._options = cache(self._read)
        self._used: set[str] = set()
        # Only these have a say: no file that git ignores.
        self._files = {path for path in self._catalogue.files if path.lower().endswith(SUFFIXES)}
        self._under = grouped((above, path) for path in sorted(self._files) for above in ancestors(path))

    def _read(self, place: str | Span) -> Option:
        with self._project.reading():
            return read_options(
                self._render(self._project.read(place))
                if isinstance(place, str)
                else config_at(self._project, place, is_compose=True)
            )
        return _unread(None)

    def _use(self, path: str) -> Option:
        self._used.add(self._project.real_path(path))
        return self._options(path)

    def deployments(self, configs: Sequence[str]) -> list[Deployment]:
        graphs = grouped((one.graph or one.name, one) for one in self._catalogue.services if one.span)
        found, homeless = list[Deployment](), []
        for services in graphs.values():
            labelled = list(filter(self._is_labelled, services))
            found += (own := [one for service in services for one in self._in_container(service, labelled)])
            homeless += [(labelled, services)] if labelled and not own else []
        found += self._loose(configs)
        hosts = [one for one in found if one.static["providers.docker"] or one.static["providers.swarm"]]
        for labelled, services in homeless:
            # Compose files that share a service's name are alternatives, and do not run together.
            names, place = {one.name for one in services}, next(iter(labelled[0].labels.values())).span
            own = [one for one in hosts if names.isdisjoint(service.name for service in one.labelled)]
            host = own[0] if len(own) == 1 else Deployment(place, _unread(place))
            host.is_shared = True
            found.append(replace(host, place=place, labelled=labelled, is_guest=True))
        return found

    def _is_labelled(self, service: Service) -> bool:
        labels = {name.lower(): label for name, label in service.labels.items()}
        if any(name.startswith("traefik.http.") for name in labels):
            return True
        if old := [label for name, label in labels.items() if _VERSION_1_LABEL.match(name)]:
            self._project.skip("these labels are for Traefik 1", old[0].span)
        return "traefik.enable" in labels and not old

    def _in_container(self, service: Service, labelled: Sequence[Service]) -> Iterator[Deployment]:
        image, at = self._catalogue.base_image(service)
        if not ((found := _IMAGE.fullmatch(image)) and at and service.span):
            return
        flags = _flags(service, self._catalogue.stage(service))
        inline = [self._options(span) for span in service.embedded if span.text[:1] == "|"]
        paths = [*filter(None, [flags["configfile"].text]), *_STATIC_PATHS]
        # Traefik takes the first of these that it finds, and merges nothing.
        if files := [file for path in paths for file in self._mounted(service, path)]:
            static = self._use(files[0])
        elif written := [one for one in inline if one["entrypoints"]]:
            static = written[0]
        elif flags["configfile"] or any(path in service.mounts for path in paths):
            self._project.skip("Traefik's static config is not among these files", service.span)
            static = _unread(service.span)
        else:
            static = flags if flags.entries else self._variables(service)
        provided = static["providers.file.directory"] or static["providers.file.filename"]
        files = self._mounted(service, provided.text) if provided.text else []
        dynamic = [*map(self._use, files), *(one for one in inline if one["http"])]
        if provided and not dynamic:
            self._project.skip("the file provider's config is not among these files", provided.span)
        # A container is known to run a proxy by a file that it holds.
        held = (one.span for one in (static, *dynamic) if one and one.span.in_file.source is not service.span.source)
        place = next(held, service.span) if service.graph else static.span if static else service.span
        tag = Tag(found[1], found[2] or "", bool(found[3]), at)
        yield Deployment(place, static if static.entries else _unread(place), tag, service, dynamic, labelled)

    def _mounted(self, service: Service, path: str) -> list[str]:
        """The config files at or under a path of a container."""
        path, found = os.path.normpath(os.path.join("/", path)), list[str]()
        mounts = {os.path.join("/", there): here for there, here in self._catalogue.mounts(service).items()}
        for there, here in mounts.items():
            # COPY puts a file into a directory.
            there = os.path.join(there, os.path.basename(here)) if here in self._files and "." not in there else there
            if is_within(there, path):
                found += self._under.get(here, ())
            elif is_within(path, there) and path not in mounts:
                found += self._under.get(os.path.join(here, os.path.relpath(path, there)), ())
        return list(dict.fromkeys(found))

    def _variables(self, service: Service) -> Option:
        assert service.span
        pairs = []
        for name, value in self._catalogue.variables(service).items():
            if name.startswith("TRAEFIK_"):
                # As a flag would spell it, so that the value leads back to where it is written.
                place = value.span.in_file
                out = Rendering(place.source, Budget(self._project, place.file))
                out.add(f"{name}=", place)
                out.fill(value, place)
                pairs.append((name[8:].lower().replace("_", "."), value.text or f"${{{name}}}", out.value().span))
        return from_pairs(pairs, service.span)

    def _loose(self, configs: Sequence[str]) -> Iterator[Deployment]:
        """Of the files that no container is known to read."""
        left = [path for path in configs if self._project.real_path(path) not in self._used]
        for path in (path for path in left if _is_static(self._options(path))):
            static, home = self._use(path), os.path.dirname(path)
            provided = static["providers.file.directory"] or static["providers.file.filename"]
            steps = os.path.normpath(provided.text or ".").split("/")
            # The path is the server's, so its longest end that lies beside the static file is taken.
            ends = (os.path.join(home, *steps[start:]) for start in range(len(steps)))
            files = next(filter(None, map(self._under.get, ends)), None) if provided else []
            files = [one for one in left if is_within(one, home)] if files is None else files
            yield self._uncontained(static, [one for one in files if self._options(one)["http"]])
        left = [path for path in left if self._project.real_path(path) not in self._used]
        for files in grouped((os.path.dirname(path), path) for path in left if self._options(path)["http"]).values():
            # Files that define the same router are alternatives.
            names = [name for path in files for name in self._options(path)["http.routers"].entries]
            for own in [files] if len(set(names)) == len(names) else [[path] for path in files]:
                yield self._uncontained(_unread(self._options(own[0]).span), own)

    def _uncontained(self, static: Option, files: Sequence[str]) -> Deployment:
        tags = self._catalogue.tags_for(static.span, PROGRAM)
        tag = min(tags, key=lambda one: one.version or (99,), default=None)
        return Deployment(static.span, static, tag, files=list(map(self._use, files)))


def _unread(place: Span | None) -> Option:
    return Option("", place or Span(Source("", "")), is_set=False)


def _is_static(options: Option) -> bool:
    return any(one["address"] for one in options["entrypoints"].entries.values())


def _flags(service: Service, stage: Stage | None) -> Option:
    assert service.span
    words, pairs = [*(service.command or (stage.command if stage else ())), "--"], []
    places = [service.command_span] if service.command_span else [at for _, at in stage.start.values()] if stage else []
    for word, following in pairwise(words):
        if word.startswith("--"):
            name, is_joined, text = word[2:].partition("=")
            text = text if is_joined else "true" if following.startswith("-") else following
            spans = (_written(f"--{name}", place) for place in places)
            pairs.append((name, text.replace("$", "${variable}"), next(filter(None, spans), service.span)))
    return from_pairs(pairs, service.span)


def _written(name: str, within: Span) -> Span | None:
    """Where a flag stands with its value, outside comments."""
    text = within.source.text
    pattern = re.compile(rf"""{re.escape(name)}(?![\w.])(?:(?:=|["']?: +| )(?:"[^"\n]*"|'[^'\n]*'|[^\s"',\]]+))?""")
    for found in pattern.finditer(text, within.start, within.end):
        if not re.search(r"(?:^|\s)#", text[text.rfind("\n", 0, found.start()) + 1 : found.start()]):
            return Span(within.source, *found.span())
    return None
