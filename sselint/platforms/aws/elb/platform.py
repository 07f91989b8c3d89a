"""What the load balancers offer the engine."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from sselint.model import Finding, Platform, Proxy, Request, Severity, Snippet, Step, Verdict
from sselint.model.index import grouped
from sselint.model.names import some_of
from sselint.platforms.aws import ecs
from sselint.platforms.aws.elb import fixing
from sselint.platforms.aws.elb.assembly import Assembly
from sselint.platforms.aws.elb.checks import CHECKS
from sselint.platforms.aws.elb.forward import BalancerStep
from sselint.platforms.aws.elb.model import Listener, LoadBalancer, TargetGroup
from sselint.platforms.aws.elb.resource_types import ATTACHMENTS
from sselint.platforms.aws.elb.routing import Balancer, listeners_for, outcomes
from sselint.sources.project import Project
from sselint.sources.resource import Resource, in_deployments
from sselint.topology.catalogue import catalogue_of

_NAMED_IN_NOTICE = 3


class LoadBalancers(Platform):
    hops: list[LoadBalancer]

    def __init__(self, project: Project, resources: Iterable[Resource]) -> None:
        self._project = project
        placed: list[tuple[Resource, LoadBalancer]] = []
        for scope, own in grouped((resource.scope, resource) for resource in resources).items():
            assembly = Assembly(own)
            catalogue_of(project).add(assembly.services)
            by_span = {one.span: one for one in own}
            for hop in assembly.hops():
                hop.scope = scope
                placed.append((by_span.get(hop.span, own[0]), hop))
            for resource in (one for one in own if one.in_input and one.type not in ATTACHMENTS + ecs.TYPES):
                project.claim(resource.source)
        self.hops = in_deployments(placed)
        self.proxies = balancers = [Balancer(hop) for _, hop in placed]
        refusals: dict[object, Finding] = {}
        for _, hop in placed:
            for fault in _refusals(hop):
                hop.is_in_doubt, shown = True, hop.shown_as or hop
                refusals.setdefault((shown, fault.span, fault.written), replace(fault, hop=shown))
        self.findings = list(refusals.values())
        self._by_host = grouped((host, balancer) for balancer in balancers for host in set(balancer.hosts))
        # The files beside a named one are judged too where they hold its listeners or target groups.
        for region in (region for hop in self.hops for region in hop.regions()):
            if region.source.path and region.source.path not in project.claimed:
                project.claim(region.source)
        if parts := [hop.name for hop in self.hops if not hop.kind and hop.format != "api"]:
            project.notices.append(
                f"no idle timeout was checked for {some_of(parts, _NAMED_IN_NOTICE)}: "
                "nothing in the input says which load balancer is in front"
            )

    def serving(self, request: Request, among: Collection[Proxy] | None = None) -> Iterable[Proxy]:
        if among is not None or not request.asked_host:
            return self.proxies if among is None else sorted(among, key=lambda proxy: proxy.config.start)
        return self._by_host.get(request.asked_host, []) + self._by_host.get(None, [])

    def check(self, step: BalancerStep) -> list[Finding]:
        forward = step.forward
        if forward.request.path and not forward.sent.path:
            self._project.notices.append(
                f"{forward.rules[0].span.place}: its rewrite is not known, so the stream was not followed past it"
            )
        faults = _faults(forward.hop, forward.listeners, filter(None, [forward.group]))
        return CHECKS.run(step) + [replace(fault) for fault in faults if not _is_refused(fault)]

    def explain_miss(self, request: Request) -> str:
        for hop in self.hops:
            rules = [rule for listener in listeners_for(hop, request) for rule in outcomes(listener, request)]
            if rules:
                rule = min(rules, key=lambda rule: rule.answer == "redirect")
                return f"{hop.name} answers it itself, with a {rule.answer.replace('-', ' ')} ({rule.span.place})"
        return "no listener rule in the input matches it" if self.hops else ""

    def plan_fixes(self, findings: Sequence[Finding], paths: Sequence[Sequence[Step[Any]]]) -> None:
        fixing.plan_fixes(findings)

    def emit(self, findings: Sequence[Finding]) -> Iterable[Snippet]:
        return [snippet for finding in findings for snippet in fixing.snippets_for(finding)]


def _faults(hop: LoadBalancer, listeners: Iterable[Listener], groups: Iterable[TargetGroup]) -> list[Finding]:
    parts = [hop.faults, *(listener.faults for listener in listeners), *(group.faults for group in groups)]
    return [fault for part in parts for fault in part]


def _is_refused(fault: Finding) -> bool:
    return fault.severity is Severity.ERROR and fault.effect is Verdict.UNKNOWN


def _refusals(hop: LoadBalancer) -> Iterable[Finding]:
    """What AWS refuses to deploy fails a run, whatever streams."""
    return {
        (one.rule, one.subject): one for one in _faults(hop, hop.listeners, hop.all_groups) if _is_refused(one)
    }.values()
