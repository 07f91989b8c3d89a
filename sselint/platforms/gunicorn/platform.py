"""gunicorn as the engine sees it."""

from collections.abc import Iterable, Sequence

from sselint.model import (
    Arrival,
    Behaviour,
    Forward,
    Hop,
    Limit,
    Platform,
    Proxy,
    Request,
    Response,
    Setting,
    Span,
    Tier,
)
from sselint.model.hop import shown_once
from sselint.model.index import grouped
from sselint.platforms.gunicorn.commands import Command
from sselint.platforms.gunicorn.settings import total_limit, word_in
from sselint.sources.project import Project
from sselint.topology.catalogue import catalogue_of

_CHANGE = "add --threads 4, with which the timeout no longer limits a response, or raise --timeout to {seconds}"


class Server(Hop):
    platform = "gunicorn"

    def __init__(self, command: Command, span: Span, limit: Setting[float] | None) -> None:
        super().__init__("gunicorn", span)
        self.command, self.limit = command, limit

    def regions(self) -> Sequence[Span]:
        span = self.command.span
        return (span._replace(start=span.start - span.column + 1),)

    def behaviour(self, forward: Forward[Hop], response: Response) -> Behaviour:
        return Behaviour(response, total=self.limit and Limit("gunicorn-timeout", self.limit, _CHANGE))


class Workers(Proxy):
    tier = Tier.APP

    def __init__(self, server: Server) -> None:
        self.server, self.config = server, server.span

    def route(self, request: Request) -> list[Forward[Hop]]:
        return [Forward(self.server, request)]

    def samples(self) -> Iterable[Forward[Hop]]:
        return self.route(Request())


class Gunicorn(Platform):
    def __init__(self, project: Project, commands: Sequence[Command]) -> None:
        self._catalogue = catalogue = catalogue_of(project)
        # None stands for another server, which has no such limit.
        started = [(one, self._workers(project, one) if one.is_gunicorn else None) for one in commands]
        self._by_service = grouped((command.service, workers) for command, workers in started)
        runs = ((service, catalogue.runs(service)) for service in self._by_service)
        self._by_root = grouped((root, service) for service, found in runs if found for root in found.roots)
        self.proxies = proxies = [workers for _, workers in started if workers]
        self.hops = shown_once((workers.config, workers.server) for workers in proxies)

    def _workers(self, project: Project, command: Command) -> Workers:
        project.claim(command.span.source)
        place = word_in(command.span, r"\bgunicorn\b")
        return Workers(Server(command, place, total_limit(project, command, place)))

    def inside(self, arrival: Arrival) -> Sequence[Proxy]:
        """Where several commands may be the one that serves the stream, the most lenient is taken."""
        service, root = arrival.service, arrival.root
        names = self._catalogue.programs.files_in.get(root, ())
        if not any(name.endswith(".py") or name in ("requirements.txt", "pyproject.toml", "Pipfile") for name in names):
            return ()
        services = [service] if service.span else self._by_root.get(root, ())
        # Each deployment has to work, so of those the strictest counts.
        by_graph = grouped((one.graph, workers) for one in services for workers in self._by_service.get(one, ()))
        lenient = [max(own, key=_allowed) for own in by_graph.values()]
        return [workers] if (workers := min(lenient, key=_allowed, default=None)) else []


def _allowed(workers: Workers | None) -> tuple[int, float]:
    limit = workers.server.limit if workers else None
    return (2, bool(workers)) if limit is None else (1, 0) if limit.value is None else (0, limit.value)
