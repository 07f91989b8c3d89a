"""Vercel as the engine sees it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sselint.model import Certainty, Finding, Forward, Hop, Platform, Proxy, Request, Service, Sign, Step, Target, Tier
from sselint.platforms.vercel.checks import change_for, checks, unused_function
from sselint.platforms.vercel.deployment import Deployment
from sselint.platforms.vercel.functions import Function
from sselint.platforms.vercel.rewrites import Rewrite
from sselint.sources.changes import plan_changes
from sselint.sources.project import Project
from sselint.sources.signs import declared_by_comments, signs_in


class Router(Proxy):
    tier = Tier.BALANCER

    def __init__(self, deployment: Deployment, name: str) -> None:
        self._deployment = deployment
        self.config = deployment.hops[0].span
        self._targets = [Target(services=(Service(name, self.config, code=[deployment.root]),))]

    def _forward(self, function: Function, request: Request) -> Forward[Hop]:
        return Forward(function, request, self._targets, [(function.route or "/").partition("[")[0]])

    def route(self, request: Request) -> list[Forward[Hop]]:
        hop, path = self._deployment.destination(request) if request.path else (None, "")
        if isinstance(hop, Rewrite):
            return [hop.forward(request, path)]
        return [self._forward(hop, request)] if hop else []

    def samples(self) -> Iterator[Forward[Hop]]:
        """A page that nothing marks is no candidate for a stream whose path is not known."""
        for function in self._deployment.functions:
            if function.is_marked or not function.is_page:
                yield self._forward(function, Request(function.route, "POST" if function.actions else None))
        yield from (rewrite.sample() for rewrite in self._deployment.external)

    def candidates(self, sample: Forward[Hop], path: str) -> Iterable[str]:
        """A stream that one of the project's own files serves is not also behind another host."""
        if isinstance(sample.hop, Rewrite):
            return () if self._deployment.has_file_for(path) else sample.hop.candidates(path)
        return (path,)

    def keeps_path(self, sample: Forward[Hop]) -> bool:
        return not isinstance(sample.hop, Rewrite)


class Vercel(Platform):
    def __init__(self, project: Project, roots: dict[str, list[str]]) -> None:
        deployments = []
        for root, paths in roots.items():
            with project.reading():
                deployments.append(Deployment(project, root, paths))
        self.hops = [hop for one in deployments for hop in one.hops]
        self.proxies = [Router(one, os.path.join(project.name_of(one.root), "")) for one in deployments if one.hops]
        self.findings = [unused_function(entry) for one in deployments for entry in one.refused]
        for function in (function for one in deployments for function in one.functions):
            for source in filter(None, (function.code, function.limit.span and function.limit.span.source)):
                project.claim(source)

    def signs(self, samples: Sequence[tuple[Proxy, Forward[Hop]]]) -> Iterator[Sign]:
        yield from declared_by_comments(samples)
        for proxy, sample in samples:
            hop = sample.hop
            if isinstance(hop, Function) and hop.actions:
                yield Sign(proxy, sample, Certainty.DETECTED, hop.actions)
            elif isinstance(hop, Rewrite) and (evidence := signs_in((), hop.prefixes[0], hop.source.span)[1]):
                yield Sign(proxy, sample, Certainty.DETECTED, tuple(evidence))

    def check(self, step: Step[Any]) -> list[Finding]:
        return checks.run(step) if isinstance(step.forward.hop, Function) else []

    def explain_miss(self, request: Request) -> str:
        return "no Vercel function answers this path" if self.hops else ""

    def plan_fixes(self, findings: Sequence[Finding], paths: Sequence[Sequence[Step[Any]]]) -> None:
        plan_changes(findings, change_for)
