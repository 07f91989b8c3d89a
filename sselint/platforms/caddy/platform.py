"""Caddy as the engine sees it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from sselint.model import Finding, Forward, Hop, Platform, Proxy, Request, Sign, Source, Span, Step
from sselint.model.hop import shown_once
from sselint.model.index import grouped
from sselint.model.problem import SkippedInputError
from sselint.model.regexes import lazy_regex
from sselint.platforms.caddy.checks import checks, refusals
from sselint.platforms.caddy.fixes import change_for
from sselint.platforms.caddy.imports import Caddyfile
from sselint.platforms.caddy.routes import CaddyForward
from sselint.platforms.caddy.sites import PROGRAM, Site, sites_of
from sselint.platforms.caddy.syntax import VARIABLE
from sselint.sources.changes import plan_changes
from sselint.sources.project import Project
from sselint.sources.signs import shown_by_routes
from sselint.sources.unread import unless_template
from sselint.topology.catalogue import catalogue_of
from sselint.topology.deployments import proxy_variants

_VERSION_1 = lazy_regex(r"(?m)^[ \t]*proxy[ \t]+/")


class Caddy(Platform):
    def __init__(self, project: Project, paths: Sequence[str], embedded: Sequence[Source]) -> None:
        self._project = project
        read: dict[Source, list[tuple[Caddyfile, list[Site]]]] = {}
        inputs: list[str | Source] = [*paths, *embedded]
        for path in inputs:
            with project.reading():
                source = project.read(path) if isinstance(path, str) else path
                read[source] = read.get(source) or list(self._deployments(source))
        imported = {
            one for source, own in read.items() for file, _ in own for one in file.imported if one is not source
        }
        files = [pair for source, own in read.items() if source not in imported for pair in own]
        for file, _ in files:
            for source in (file.source, *file.imported):
                project.claim(source)
            for call in file.missing:
                project.skip("this import names no file here", call.span)
        sites = self.proxies = [site for _, own in files for site in own]
        self._by_host = grouped((one.host, site) for site in sites for one in site.addresses)
        routes = [route for site in sites for route in site.routes.values()]
        places = ((site.place, *numbered) for site in sites for numbered in enumerate(site.routes.values()))
        self.hops = shown_once(((place, number, route.span.in_file), route) for place, number, route in places)
        self.findings = list({fault.span: fault for route in routes for fault in refusals(route)}.values())
        self.complete = any(own and not file.missing for file, own in files)

    def _deployments(self, source: Source) -> Iterator[tuple[Caddyfile, list[Site]]]:
        """The file as each kind of container reads it. Raises InputError."""
        if found := _VERSION_1.search(source.text):
            raise SkippedInputError("this Caddyfile is for Caddy 1", Span(source, found.end(), found.end()))
        project, catalogue = self._project, catalogue_of(self._project)
        tag = catalogue.oldest_tag(Span(source), PROGRAM)
        for render, own, graphs in proxy_variants(project, [source], PROGRAM, VARIABLE.pattern):
            with unless_template([render(source)]):
                variables, mounts = (catalogue.environment(own[0]), catalogue.mounts(own[0])) if own else ({}, {})
                file = Caddyfile(project, source, variables, mounts, render)
                sites = sites_of(file, tag)
            for site in sites:
                site.graphs = graphs
            yield file, sites

    def serving(self, request: Request, among: Collection[Proxy] | None = None) -> Iterable[Proxy]:
        """In each Caddyfile, the sites whose addresses fit best."""
        host = request.asked_host
        names = (host, "*." + host.partition(".")[2], "", None) if host else self._by_host
        sites = dict.fromkeys(site for name in names for site in self._by_host.get(name, ()))
        ranks = {
            site: max(fitting)
            for site in sites
            if among is None or site in among
            if (fitting := [rank for one in site.addresses if (rank := one.rank(request)) is not None])
        }
        best = {file: max(own) for file, own in grouped((site.group, rank) for site, rank in ranks.items()).items()}
        # With no host to go by, only the port can rule a site out.
        return [
            site for site, rank in ranks.items() if rank >= best[site.group] - (0 if host else best[site.group] % 3)
        ]

    def signs(self, samples: Sequence[tuple[Proxy, Forward[Hop]]]) -> Iterator[Sign]:
        return shown_by_routes(samples)

    def check(self, step: Step[CaddyForward]) -> list[Finding]:
        return checks.run(step)

    def explain_miss(self, request: Request) -> str:
        return "no reverse_proxy of a Caddyfile takes this host and path" if self.proxies else ""

    def plan_fixes(self, findings: Sequence[Finding], paths: Sequence[Sequence[Step[Any]]]) -> None:
        plan_changes(findings, change_for)
