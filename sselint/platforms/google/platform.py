"""Google Cloud as the engine sees it."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

from sselint.model import Finding, InputError, Platform, Proxy, Request, Source, Step
from sselint.platforms.google import BACKENDS, CLOUD_RUN, URL_MAPS
from sselint.platforms.google.backends import ENDPOINT_GROUP, RULE, Backend, Backends, speaks_http
from sselint.platforms.google.cloud_run import CloudRun, from_manifest, from_terraform
from sselint.platforms.google.url_maps import UrlMap
from sselint.platforms.hosted.fixes import change_for
from sselint.platforms.hosted.routing import Route, Router, Rule, Site
from sselint.sources.candidates import YAML_SUFFIXES
from sselint.sources.changes import plan_changes
from sselint.sources.project import Project
from sselint.sources.resource import in_deployments
from sselint.sources.resources import Resource, ResourceIndex, find_resources
from sselint.topology.catalogue import catalogue_of


class Google(Platform):
    def __init__(self, project: Project, manifests: Sequence[Source]) -> None:
        resources = find_resources(project, (*URL_MAPS, *BACKENDS, *CLOUD_RUN, ENDPOINT_GROUP), siblings=True)
        runs = {one: from_terraform(one) for one in resources if one.type in CLOUD_RUN}
        listed: list[CloudRun] = []
        for source in manifests:
            try:
                listed += from_manifest(source) if source.name.lower().endswith((*YAML_SUFFIXES, "<stdin>")) else ()
            except InputError as error:
                # Such files are often templates, which a deploy script fills in.
                project.skip_for(error)
        index, services = ResourceIndex(resources), [*runs.values(), *listed]
        backend = cache(Backends(index, services).read)
        maps = {one: UrlMap(one, index, backend) for one in resources if one.type in URL_MAPS}
        declared: dict[Resource, Router] = {**runs, **maps}
        mapped = {one for own in maps.values() for one in own.services}
        scopes = {own.scope for own in maps.values() if own.hops}
        for one in (one for one in resources if one.type in BACKENDS and one not in mapped and speaks_http(one)):
            if one.scope in scopes:
                project.skip(f"no URL map is known to lead to {one.address}", one.span)
            else:
                declared[one] = _without_map(one, backend(one))
        routers = [*listed, *declared.values()]
        for source in (*(one.config.source for one in routers), *(one.source for one in resources if one.in_input)):
            project.claim(source)
        catalogue_of(project).add(container for one in services for container in one.containers)
        # What lies beside a named file is judged only where a route leads to it.
        self._beside = {one.span for one in resources if not one.in_input}
        self.complete = bool(routers)
        self.proxies, self.hops = routers, [hop for one in listed for hop in one.hops]
        self.hops += in_deployments((resource, hop) for resource, one in declared.items() for hop in one.hops)
        self._fronted = {to for one in routers for hop in one.hops for target in hop.targets for to in target.proxies}

    def serving(self, request: Request, among: Collection[Proxy] | None = None) -> list[Proxy]:
        host = request.asked_host or ""
        if among is not None:
            return [one for one in self.proxies if one in among]
        if host.endswith(".run.app"):
            services = [one for one in self.proxies if isinstance(one, CloudRun)]
            named = max((one.name for one in services if host.startswith(f"{one.name}-")), key=len, default=None)
            return [one for one in services if one.name == named or (named is None and "$" in one.name)]
        # A service behind a load balancer gets only the paths that the URL map sends to it.
        return [one for one in self.proxies if one not in self._fronted and one.config not in self._beside]

    def plan_fixes(self, findings: Sequence[Finding], paths: Sequence[Sequence[Step[Any]]]) -> None:
        plan_changes(findings, change_for)


def _without_map(service: Resource, backend: Backend) -> Router:
    """A backend service whose URL map is kept elsewhere may get any path."""
    route = Route("google", f"backend service {service.address}", service.span, "", [service.region], backend.targets)
    route.total, route.editable = backend.limit, {} if backend.timeout is None else {RULE: backend.timeout}
    return Router(service.span, service.scope, [Site("*", [Rule("/*", route)])])
