"""gunicorn as the engine sees it."""

from collections.abc import Iterable, Sequence
from math import inf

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
from sselint.platforms.gunicorn.settings import total_limit
from sselint.sources.project import Project
from sselint.topology.catalogue import catalogue_of
from sselint.topology.commands import NO_LIMIT, Command, allowed_by, commands_of

_CHANGE = "add --threads 4, with which the timeout no longer limits a response, or raise --timeout to {seconds}"


class Server(Hop, Proxy):
    platform, tier = "gunicorn", Tier.APP

    def __init__(self, command: Command, limit: Setting[float] | None) -> None:
        super().__init__("gunicorn", command.place)
        self.command, self.limit, self.config = command, limit, self.span

    def regions(self) -> Sequence[Span]:
        return (self.command.span.in_file.from_line_start,)

    def behaviour(self, forward: Forward[Hop], response: Response) -> Behaviour:
        return Behaviour(response, total=self.limit and Limit("gunicorn-timeout", self.limit, _CHANGE))

    def route(self, request: Request) -> list[Forward[Hop]]:
        return [Forward(self, request)]

    def samples(self) -> Iterable[Forward[Hop]]:
        return self.route(Request())


class Gunicorn(Platform):
    def __init__(self, project: Project) -> None:
        self._programs, self._commands = catalogue_of(project).programs, commands_of(project)
        own = (one for one in self._commands.all if one.server == "gunicorn")
        self._servers = {one: Server(one, total_limit(project, one)) for one in own}
        self.proxies = list(self._servers.values())
        self.hops = shown_once((server.config.in_file, server) for server in self._servers.values())
        for command in self._servers:
            project.claim(command.span.source)

    def inside(self, arrival: Arrival) -> Sequence[Proxy]:
        names = self._programs.files_in.get(arrival.root, ())
        if not any(name.endswith(".py") or name in ("requirements.txt", "pyproject.toml", "Pipfile") for name in names):
            return ()
        command = self._commands.serving(arrival.service, arrival.root, self._allows)
        return [self._servers[command]] if command in self._servers else []

    def _allows(self, command: Command) -> float:
        """Of two with no limit, gunicorn counts, so that the report names it."""
        if command not in self._servers:
            return NO_LIMIT
        limit = self._servers[command].limit
        return allowed_by(limit) if limit else inf
