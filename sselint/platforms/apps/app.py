"""What a runtime's module is given: one stream, and the program that answers it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TypeVar

from sselint.app.files import SourceFile, searched_in
from sselint.app.handlers import Code
from sselint.app.lookup import answering
from sselint.app.served import servers_of
from sselint.app.syntax import Node
from sselint.model import Arrival, Endpoint, Service, Span
from sselint.model.index import grouped
from sselint.platforms.apps.hop import AppHop
from sselint.sources.programs import MANIFESTS
from sselint.sources.project import Project
from sselint.topology.catalogue import catalogue_of

T = TypeVar("T")


class App:
    def __init__(self, project: Project, arrival: Arrival) -> None:
        self.project = project
        self.catalogue = catalogue_of(project)
        # The program's directory, and the container or directory of source that runs it.
        self.root, self.service = arrival.root, arrival.service
        # As it arrives at the program, after the hops that it has `passed`.
        self.request, self.passed = arrival.request, arrival.passed
        self.codebase = searched_in(project)
        servers = servers_of(project)
        self.symbols, self.routes, self.constants = servers.symbols, servers.routes, servers.constants
        self.traits, self.middleware = servers.traits, servers.traits.middleware
        self.endpoint = self._served(arrival.endpoint)
        # None where the handler is not known, or its language is not parsed. Limits of the whole server still apply.
        self.code: Code | None = self.endpoint.code if self.endpoint else None

    def _served(self, endpoint: Endpoint | None) -> Endpoint | None:
        """A page shows only a stream's address."""
        if endpoint and endpoint.public and not endpoint.code:
            request = self.request._replace(path=self.request.path or endpoint.path)
            return next(iter(answering(self.project, request, (), self.holds)), endpoint)
        return endpoint

    @property
    def handler_file(self) -> str:
        """Empty where that is not known."""
        endpoint = self.endpoint
        return endpoint.file if endpoint and (endpoint.code or not endpoint.public) else ""

    @cached_property
    def reach(self) -> list[Node]:
        """The handler's functions, from the code that streams to the route, then what they name in their files."""
        return self.traits.reach(self.code.trail) if self.code else []

    @property
    def manifests(self) -> list[str]:
        return sorted(MANIFESTS.intersection(self.catalogue.programs.files_in.get(self.root, ())))

    def holds(self, path: str) -> bool:
        return self.catalogue.programs.root_of(path) == self.root

    def files(self, language: str, *needles: bytes, roots: Iterable[str] = ()) -> list[SourceFile]:
        """The source files of the program, or of those at `roots`, that hold any of these literals."""
        by_root = self.holders(language, *needles)
        return [file for _, file in sorted(one for root in roots or [self.root] for one in by_root.get(root, ()))]

    def holders(self, language: str, *needles: bytes) -> dict[str, list[tuple[int, SourceFile]]]:
        """The same for every program, each file with its place among all."""
        known: dict[object, dict[str, list[tuple[int, SourceFile]]]] = self.project.memo(App.holders)
        if (language, needles) not in known:
            files, root_of = self.codebase.holding(language, *needles), self.catalogue.programs.root_of
            known[language, needles] = grouped((root_of(file.path), (place, file)) for place, file in enumerate(files))
        return known[language, needles]

    @cached_property
    def containers(self) -> list[Service]:
        """The one that the stream is sent to, else all that run the program."""
        if self.service.span:
            return [self.service]
        running = ((one, self.catalogue.runs(one)) for one in self.catalogue.services)
        return [one for one, runs in running if runs and self.root in runs.roots]

    @cached_property
    def environment(self) -> Mapping[str, str | None]:
        """The variables that the program runs under. One is None where it is not known, or its containers differ."""
        each = [self.catalogue.environment(one) for one in self.containers]
        names = {name for own in each for name in own}
        return {name: each[0].get(name) if len({own.get(name) for own in each}) == 1 else None for name in names}

    def shared(self, make: "Callable[[App], T]") -> T:
        """What is the same for all the streams of a program and its service, worked out once."""
        known = self.project.memo(App)
        if (key := (make, self.root, self.service)) not in known:
            known[key] = make(self)
        made: T = known[key]
        return made

    def plain_hop(self) -> Iterator[AppHop]:
        """Stands for an app in which nothing was found to hold or cut the stream."""
        spans = [reason.span for reason in self.endpoint.evidence if reason.span] if self.endpoint else []
        for span in spans[:1] or [Span(self.project.read(os.path.join(self.root, one))) for one in self.manifests[:1]]:
            yield AppHop("app", "app", span)
