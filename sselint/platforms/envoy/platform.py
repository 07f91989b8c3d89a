"""Envoy as the engine sees it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from sselint.checks import limits
from sselint.checks.findings import refusal
from sselint.model import Finding, Forward, Hop, Platform, Proxy, Request, Sign, Source, Step
from sselint.model.hop import shown_once
from sselint.platforms.envoy import fixes
from sselint.platforms.envoy.fields import is_refused
from sselint.platforms.envoy.hosts import Bootstrap
from sselint.platforms.envoy.limits import IDLE_RULE, Timer
from sselint.platforms.envoy.reading import PROGRAM, bootstraps_in
from sselint.platforms.envoy.routes import Route
from sselint.sources.project import Project
from sselint.sources.signs import shown_by_routes
from sselint.topology.deployments import DOLLAR, proxy_variants


class Envoy(Platform):
    def __init__(self, project: Project, sources: Sequence[Source]) -> None:
        self._bootstraps: list[Bootstrap] = []
        for source in sources:
            with project.reading():
                self._bootstraps += _deployments(project, source)
        for bootstrap in self._bootstraps:
            for reason, span in bootstrap.unread:
                project.skip(reason, span)
            if bootstrap.hosts or not bootstrap.unread:
                project.claim(bootstrap.span.source)
        hosts = self.proxies = [host for bootstrap in self._bootstraps for host in bootstrap.hosts]
        routes = [route for host in hosts for route in host.routes]
        self.hops = shown_once(
            ((route.span.in_file, route.name, route.context) if host.graphs else route, route)
            for host in hosts
            for route in host.routes
        )
        refused = {timer.value.span: timer for route in routes for timer in route.timers if is_refused(timer.value)}
        self.findings = list(map(_refusal, refused.values()))
        self.complete = any(not bootstrap.unread for bootstrap in self._bootstraps)

    def serving(self, request: Request, among: Collection[Proxy] | None = None) -> Iterable[Proxy]:
        groups = self._bootstraps if among is None else {proxy.group for proxy in among}
        own = (bootstrap for bootstrap in self._bootstraps if among is None or bootstrap in groups)
        hosts = (host for bootstrap in own for host in bootstrap.serving(request, from_client=among is None))
        return [host for host in dict.fromkeys(hosts) if among is None or host in among]

    def signs(self, samples: Sequence[tuple[Proxy, Any]]) -> Iterator[Sign]:
        return (sign._replace(sample=_shadowing(sign) or sign.sample) for sign in shown_by_routes(samples))

    def check(self, step: Step[Forward[Route]]) -> list[Finding]:
        """The shared checks judge the shortest limit of each kind. The others would cut the stream next."""
        shortest = step.behaviour.idle, step.behaviour.total
        others = (limit for limit, _ in step.forward.hop.timers if limit not in shortest)
        found = ((limits.idle if limit.rule == IDLE_RULE else limits.total)(step, limit) for limit in others)
        return list(filter(None, found))

    def explain_miss(self, request: Request) -> str:
        return "no route of an Envoy config forwards this host and path" if self.proxies else ""

    def plan_fixes(self, findings: Sequence[Finding], paths: Sequence[Sequence[Step[Any]]]) -> None:
        fixes.plan(findings)


def _deployments(project: Project, source: Source) -> Iterator[Bootstrap]:
    """Raises InputError."""
    variants = proxy_variants(project, [source], PROGRAM, DOLLAR)
    for render, _, graphs in (
        variants if any(one.render(source) is not source for one in variants) else [variants[0]._replace(graphs=())]
    ):
        for bootstrap in map(Bootstrap, bootstraps_in(project, render(source))):
            for host in bootstrap.hosts:
                host.graphs = graphs
            yield bootstrap


def _shadowing(sign: Sign) -> Forward[Hop] | None:
    """An earlier route whose prefix takes all that was meant for this one."""
    route = sign.sample.hop
    assert isinstance(route, Route)
    for forward in sign.proxy.route(sign.sample.request)[:1]:
        hop = forward.hop
        if isinstance(hop, Route) and hop.match.kind == "prefix" and not forward.doubt and route.match.start:
            return forward if hop.span.start < route.span.start else None
    return None


def _refusal(timer: Timer) -> Finding:
    name, span = timer.limit.setting.name, timer.value.span
    message, sees = f"{name} needs a number of seconds that ends in s", "Envoy refuses the whole config"
    return refusal("envoy-invalid-value", message, span, sees, "write it like 300s or 0.5s, or 0s for no limit", name)
