"""Helm charts and their values, rendered without the `helm` program."""

import os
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


def chart_homes(project: Project) -> list[str]:
    """The directories of the charts that lie in the inputs, or that an input lies in."""
    return project.once(_homes)


def _homes(project: Project) -> list[str]:
    files = (os.path.dirname(project.real_path(path)) for path in project.named if path != STDIN)
    above = {home for start in (*project.directories, *files) for home in project.upwards(start)}
    homes = {home for home in above if os.path.isfile(os.path.join(home, "Chart.yaml"))}
    found = (os.path.split(path) for path in project.found if "/Chart" in path)
    homes.update(home for home, name in found if CHART_FILE.fullmatch(name))
    return sorted(homes)


def chart_prefixes(project: Project) -> tuple[str, ...]:
    """What the paths in those charts begin with."""
    return project.once(_prefixes)


def _prefixes(project: Project) -> tuple[str, ...]:
    return tuple(home + os.sep for home in chart_homes(project))


def is_rendered(project: Project, path: str | None, *, templates_only: bool = False) -> bool:
    """Whether a file is judged as its chart prints it, and so is not to be read by itself."""
    if not (path and path.startswith(chart_prefixes(project))):
        return False
    deployments = deployments_of(project)
    return deployments.is_template(path) if templates_only else deployments.speaks_for(path)


def rendered_configs(project: Project, *needles: str) -> list[Source]:
    """What the charts print that holds a proxy's config, and one of the needles."""
    sources = deployments_of(project).configs() if chart_homes(project) else []
    return [source for source in sources if any(needle in source.text for needle in needles)]


def deployments_of(project: Project) -> "Deployments":
    return project.once(_deployments)


def _deployments(project: Project) -> "Deployments":
    from sselint.sources.helm.deployments import Deployments

    return Deployments(project, chart_homes(project))
