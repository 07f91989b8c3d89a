"""CloudFront as the engine sees it."""

from collections.abc import Collection, Sequence
from typing import Any

from sselint.checks.findings import unknown
from sselint.model import Checks, Finding, Forward, Platform, Proxy, Request, Severity, Step, Verdict
from sselint.platforms.aws.cloudfront.caching import CachePolicies
from sselint.platforms.aws.cloudfront.distributions import CacheBehaviour, Distribution
from sselint.sources.patterns import glob_matches
from sselint.sources.project import Project
from sselint.sources.resource import Resource, in_deployments

CHECKS: Checks[Step[Forward[CacheBehaviour]]] = Checks()


@CHECKS.rule("cloudfront-method")
def method(step: Step[Forward[CacheBehaviour]]) -> Finding | None:
    behaviour, wanted = step.forward.hop, step.forward.request.method
    if wanted in (None, "GET", "HEAD"):
        return None
    name = behaviour.spelt("allowed_methods")
    advice = f"list all seven methods in {name}: GET, HEAD, OPTIONS, PUT, PATCH, POST, DELETE"
    if behaviour.methods is None:
        return unknown(step, behaviour.allowed_methods.text_setting(name, None), advice)
    if wanted in behaviour.methods:
        return None
    return Finding(
        Severity.ERROR,
        Verdict.CUT,
        f"the behaviour allows only {', '.join(behaviour.methods)}, and the stream is a {wanted}",
        behaviour.allowed_methods.span,
        behaviour.allowed_methods.provenance if behaviour.allowed_methods else f"{name} is not set",
        "CloudFront answers 403 and never asks the origin",
        advice,
    )


class CloudFront(Platform):
    complete = True

    def __init__(self, project: Project, resources: Sequence[Resource]) -> None:
        self._project = project
        policies = CachePolicies(project)
        self._distributions: list[Distribution] = []
        hops: list[CacheBehaviour] = []
        for resource in resources:
            project.claim(resource.source)
            with project.reading():
                distribution = Distribution(resource, policies)
                if distribution.enabled:
                    hops += [behaviour for behaviour in distribution.behaviours if not behaviour.serves_bucket]
                    self._distributions.append(distribution)
                else:
                    project.notices.append(f"{resource.span.place}: {resource.address} is disabled, so it is left out")
        self.hops, self.proxies = in_deployments((hop.resource, hop) for hop in hops), self._distributions

    def serving(self, request: Request, among: Collection[Proxy] | None = None) -> list[Distribution]:
        host = request.asked_host
        if among is not None or host is None:
            return [one for one in self._distributions if among is None or one in among]
        if named := [distribution for distribution in self._distributions if _has_name(distribution, host)]:
            return named
        return [
            distribution
            for distribution in self._distributions
            if host.endswith(".cloudfront.net")
            or not (distribution.host_names and all(name.known for name in distribution.host_names))
            or (not request.scheme and _may_front(distribution, host))
        ]

    def check(self, step: Step[Forward[CacheBehaviour]]) -> list[Finding]:
        if (behaviour := step.forward.hop).origin_path is None:
            self._project.notices.append(
                f"{behaviour.origin.span.place}: the origin path is not known, so the stream was not followed past it"
            )
        return CHECKS.run(step)

    def explain_miss(self, request: Request) -> str:
        for distribution in self.serving(request):
            for behaviour in distribution.taking(request.path):
                return f"the {behaviour.name} of {behaviour.context} ({behaviour.span.place}) sends it to an S3 bucket"
        return "no CloudFront distribution has this host as an alias" if self._distributions else ""

    def plan_fixes(self, findings: Sequence[Finding], paths: Sequence[Sequence[Step[Any]]]) -> None:
        from sselint.platforms.aws.cloudfront.fixes import change_for
        from sselint.sources.changes import plan_changes

        plan_changes(findings, change_for)


def _has_name(distribution: Distribution, host: str) -> bool:
    names = (*distribution.host_names, distribution.resource["domain_name"])
    return any(glob_matches(name.text.lower(), host) for name in names if name.text)


def _may_front(distribution: Distribution, host: str) -> bool:
    """A host that was only detected may be an origin's, unless every name in sight is another site's."""
    origins = [behaviour.domain.text for behaviour in distribution.behaviours if not behaviour.serves_bucket]
    names = [*origins, *(name.text for name in distribution.host_names)]
    return any(name is None or _site(name) in (_site(host), "amazonaws.com", "on.aws") for name in names)


def _site(host: str) -> str:
    return ".".join(host.lower().split(".")[-2:])
