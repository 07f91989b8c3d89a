"""Apache httpd as the engine sees it."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

from sselint.checks.findings import refusal
from sselint.model import (
    Finding,
    Forward,
    Hop,
    InputError,
    Platform,
    Proxy,
    Request,
    Sign,
    Source,
    Step,
)
from sselint.model.hop import shown_once
from sselint.model.index import grouped
from sselint.platforms.apache.deployment import Deployment, available_in, main_configs, parts
from sselint.platforms.apache.fixes import change_for
from sselint.platforms.apache.forward import number_in
from sselint.platforms.apache.reading import Config
from sselint.platforms.apache.scope import Scope
from sselint.platforms.apache.servers import Server, servers_of
from sselint.platforms.apache.syntax import UNKNOWN, parse
from sselint.sources.changes import plan_changes
from sselint.sources.project import Project
from sselint.sources.signs import shown_by_routes
from sselint.topology.deployments import is_jinja


class Apache(Platform):
    def __init__(
        self, project: Project, paths: Sequence[str], settings: Sequence[str], embedded: Sequence[Source]
    ) -> None:
        """`settings` are files that may be httpd's, and count only beside one that is."""
        self._project = project
        self._servers: list[Server] = []
        sources = self._parsed([*paths, *embedded])
        configs = self._read(main_configs(project, sources))
        reached = {one for config in configs for one in (*config.deployment.sources, *config.included)}
        homes = {os.path.dirname(config.deployment.sources[0].path or "") for config in configs}
        disabled = {one for one in sources if one not in reached and available_in(one) in homes}
        for source in (one for one in sources if one in disabled):
            project.skip("the main config beside it does not include it", source.name)
        sources = [one for one in sources if one not in reached and one not in disabled]
        beside = self._parsed(settings, quietly=True)
        lone = self._read(parts(project, sources, beside))
        if included := {one for config in lone for one in config.included}:
            lone = self._read(
                parts(project, *([one for one in own if one not in included] for own in (sources, beside)))
            )
        for config in configs + lone:
            with project.reading():
                self._add(config, servers_of(config))
        servers = self.proxies = self._servers
        self._by_name = grouped((name, server) for server in servers for name in server.names)
        self._by_pattern = [one for one in servers if one.hosts != one.names]
        # On each port of each config, the first takes the requests that no other is named for.
        self._defaults = list({(one.file, port): one for one in servers[::-1] for port in one.ports}.values())
        scopes = list(dict.fromkeys(scope for server in servers for scope in server.effective.scopes))
        for rule in (rule for scope in scopes for rule in scope.late_rewrites):
            project.skip("a RewriteRule that proxies from inside a section is not followed", rule.span)
        self.hops = shown_once(
            ((one.span.in_file, one.context, one.name), one) for scope in scopes for one in scope.routes
        )
        self.findings = list({fault.span: fault for scope in scopes for fault in _refusals(scope)}.values())

    def _parsed(self, paths: Sequence[str | Source], *, quietly: bool = False) -> list[Source]:
        """One bad file does not hide those that are read together with it."""
        sources = []
        for path in paths:
            with suppress(InputError) if quietly else self._project.reading():
                source = self._project.read(path) if isinstance(path, str) else path
                if not is_jinja(source):
                    parse(source)
                sources.append(source)
        return list(dict.fromkeys(sources))

    def _read(self, deployments: Iterable[Deployment]) -> list[Config]:
        configs = []
        for deployment in deployments:
            with self._project.reading():
                configs.append(Config(deployment))
        return configs

    def _add(self, config: Config, servers: Sequence[Server]) -> None:
        project, deployment = self._project, config.deployment
        for call in config.unread:
            project.skip("what this line brings in is not here, or cannot be read", call.span)
        if not any(scope.routes or scope.late_rewrites for one in servers for scope in one.effective.scopes):
            project.skip(
                "this httpd proxies nothing, and what it serves itself is not judged", deployment.sources[-1].name
            )
            return
        for source in (*deployment.sources, *config.included):
            project.claim(source)
        for server in servers:
            server.graphs = [deployment.service.graph] if deployment.service else ()
        self._servers += servers

    def serving(self, request: Request, among: Collection[Proxy] | None = None) -> Iterable[Proxy]:
        """In each config, the first virtual host of that name on the port, else the first on the port."""
        host, port = request.asked_host, request.asked_port
        named, others = [], self._servers
        if host:
            patterns = (one for one in self._by_pattern if any(fnmatchcase(host, name) for name in one.hosts))
            named = [*self._by_name.get(host, ()), *patterns]
            others = [*self._defaults, *(one for one in self._by_pattern if UNKNOWN in "".join(one.hosts))]
            # Which site comes first is not known without the main config.
            others = [one for one in others if one.file.deployment.is_whole or not (named and one.names)]
        is_named = set(named)
        fitting = (one for one in dict.fromkeys(named + others) if among is None or one in among)
        found: list[Proxy] = []
        for own in grouped((one.file, one) for one in fitting).values():
            # The port that a client asks for is often mapped to another.
            own = [one for one in own if one.listens_on(port)] or own
            first = {frozenset(one.ports): one for one in own[::-1] if one in is_named}
            found += first.values() or own
        return found

    def signs(self, samples: Sequence[tuple[Proxy, Forward[Hop]]]) -> Iterator[Sign]:
        return shown_by_routes(samples)

    def explain_miss(self, request: Request) -> str:
        return "no ProxyPass, RewriteRule or SetHandler of httpd passes on this host and path" if self.proxies else ""

    def plan_fixes(self, findings: Sequence[Finding], paths: Sequence[Sequence[Step[Any]]]) -> None:
        has_host_timeouts = any(one.section and "timeout" in one.own.last for one in self._servers)
        plan_changes(findings, lambda finding: change_for(finding, has_host_timeouts))


def _refusals(scope: Scope) -> Iterator[Finding]:
    workers = [one for pool in (scope.workers, *scope.balancers.values()) for one in pool.all]
    timeouts = [one.parameters["timeout"] for one in workers if "timeout" in one.parameters]
    for word, line in [*timeouts, *((line.words[0], line) for line in scope.timeouts if line.words)]:
        if (seconds := number_in(word)) is not None and seconds < 1 and not line.unsure:
            message, sees = "a proxy timeout must be at least 1 second", "httpd refuses the whole config"
            advice = "write a number of seconds, such as 3600: 0 does not mean unlimited"
            yield refusal("apache-invalid-value", message, word.given or word.span, sees, advice)
