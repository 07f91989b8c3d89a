"""Helm charts and their values, rendered without the `helm` program."""

import os
from functools import cached_property
from typing import TYPE_CHECKING

from sselint.model import Source
from sselint.model.regexes import lazy_regex
from sselint.sources.project import STDIN, Project

if TYPE_CHECKING:
    from sselint.sources.helm.deployments import Deployments

ROUTES = frozenset(
    {"Ingress", "HTTPRoute", "VirtualServer", "VirtualServerRoute", "Route", "VirtualService", "HTTPProxy"}
    | {"IngressRoute", "AIGatewayRoute", "MCPRoute"}
)
BESIDE_ROUTES = frozenset(
    {"IngressClass", "IngressClassParams", "BackendConfig", "Middleware", "IngressController", "AIServiceBackend"}
    | {"Gateway", "GatewayClass", "ListenerSet", "BackendTrafficPolicy", "ClientTrafficPolicy", "Backend"}
    | {"LoadBalancerConfiguration"}
)
# Some projects make Chart.yaml from a template when they release.
CHART_FILE = lazy_regex(r"Chart(?:[-._](?:template|tmpl|tpl))?\.yaml(?:\.(?:in|template|tmpl|tpl))?")


class _Homes(list[str]):
    deployments: "Deployments | None" = None

    @cached_property
    def prefixes(self) -> tuple[str, ...]:
        return tuple(home + os.sep for home in self)


def chart_homes(project: Project) -> _Homes:
    """The directories of the charts that lie in the inputs, or that an input lies in."""

    def find() -> _Homes:
        files = (os.path.dirname(project.real_path(path)) for path in project.named if path != STDIN)
        above = {home for start in (*project.directories, *files) for home in project.upwards(start)}
        homes = {home for home in above if os.path.isfile(os.path.join(home, "Chart.yaml"))}
        found = (os.path.split(path) for path in project.found if "/Chart" in path)
        homes.update(home for home, name in found if CHART_FILE.fullmatch(name))
        return _Homes(sorted(homes))

    return project.once(_Homes, find)


def is_rendered(project: Project, path: str | None, *, templates_only: bool = False) -> bool:
    """Whether a file is judged as its chart prints it, and so is not to be read by itself."""
    if not (path and path.startswith(chart_homes(project).prefixes)):
        return False
    deployments = deployments_of(project)
    return deployments.is_template(path) if templates_only else deployments.speaks_for(path)


def rendered_configs(project: Project, *needles: str) -> list[Source]:
    """What the charts print that holds a proxy's config, and one of the needles."""
    sources = deployments_of(project).configs() if chart_homes(project) else []
    return [source for source in sources if any(needle in source.text for needle in needles)]


def deployments_of(project: Project) -> "Deployments":
    homes = chart_homes(project)
    if not homes.deployments:
        from sselint.sources.helm.deployments import Deployments

        homes.deployments = Deployments(project, homes)
    return homes.deployments
