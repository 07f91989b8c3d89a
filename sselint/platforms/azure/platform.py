"""Azure as the engine sees it."""

from collections.abc import Sequence
from typing import Any

from sselint.model import Checks, Finding, Platform, Severity, Step, Verdict
from sselint.model.http import EVENT_STREAM
from sselint.model.index import grouped
from sselint.platforms.azure import CLASSIC, GATEWAY, ROUTE
from sselint.platforms.azure.front_door import PARTS, FrontDoor
from sselint.platforms.azure.gateways import Gateway
from sselint.platforms.hosted.fixes import change_for
from sselint.sources.changes import plan_changes
from sselint.sources.project import Project
from sselint.sources.resource import in_deployments
from sselint.sources.resources import Resource, ResourceIndex, find_resources

FRONT_DOOR: Checks[Step[Any]] = Checks()


@FRONT_DOOR.rule("azure-front-door")
def unsupported(step: Step[Any]) -> Finding | None:
    if step.response.media_type != EVENT_STREAM:
        return None
    # A warning, since Microsoft does not say how it fails.
    return Finding(
        Severity.WARNING,
        Verdict.FRAGILE,
        "Front Door does not support Server-Sent Events",
        step.hop.span,
        "",
        "the stream may be held or cut, whatever the timeout and the heartbeat",
        "serve the stream from a host name that does not pass Front Door, or use a WebSocket",
    )


class Azure(Platform):
    def __init__(self, project: Project, resources: Sequence[Resource]) -> None:
        for resource in resources:
            if resource.type == CLASSIC:
                project.skip(f"{resource.address} is a classic Front Door, which is not read", resource.span)
            else:
                project.claim(resource.source)
                self.complete = True
        routes = [one for one in resources if one.type == ROUTE and one["enabled"].flag is not False]
        endpoints = grouped(((one.scope, *sorted(one["cdn_frontdoor_endpoint_id"].links)), one) for one in routes)
        index = ResourceIndex(find_resources(project, PARTS, siblings=True) if routes else ())
        doors = [(own[0], FrontDoor(own, index)) for own in endpoints.values()]
        routers = [*((one, Gateway(one)) for one in resources if one.type == GATEWAY), *doors]
        self.proxies = [router for _, router in routers]
        self.hops = in_deployments((resource, hop) for resource, router in routers for hop in router.hops)
        self._door_routes = {hop for _, door in doors for hop in door.hops}

    def check(self, step: Step[Any]) -> list[Finding]:
        return FRONT_DOOR.run(step) if step.hop in self._door_routes else []

    def plan_fixes(self, findings: Sequence[Finding], paths: Sequence[Sequence[Step[Any]]]) -> None:
        plan_changes(findings, change_for)
