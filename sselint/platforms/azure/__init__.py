"""Azure: Application Gateway and Front Door."""

from contextlib import suppress

from sselint.model import InputError, Platform
from sselint.model.regexes import lazy_regex
from sselint.sources.candidates import opening_bytes
from sselint.sources.project import Project
from sselint.sources.resources import find_resources

GATEWAY = "azurerm_application_gateway"
ROUTE = "azurerm_cdn_frontdoor_route"
CLASSIC = "azurerm_frontdoor"
# Other JSON files are not opened.
_ARM_PATH = lazy_regex(r"azure|\barm|deploy|template|main\.json|infra|bicep|gateway|app?-?gw|door|afd|waf|network")
_GIVES_PARAMETERS = lazy_regex(r"(?i)\.bicep(?:param)?$|param[^/]*\.json$")
_TYPES = (b"network/applicationgateways", b"afdendpoints", b"network/frontdoors", b"avm/res/network/", b"avm/res/cdn/")


def read(project: Project) -> Platform:
    resources = find_resources(project, (GATEWAY, ROUTE, CLASSIC))
    paths = [path for path in project.named + project.found if path.endswith((".bicep", ".bicepparam", ".json"))]
    if templates := [project.read(path) for path in paths if _is_template(project, path)]:
        from sselint.platforms.azure.templates import gateways_in

        resources = [*resources, *gateways_in(project, templates, list(filter(_GIVES_PARAMETERS.search, paths)))]
    if not resources:
        return Platform()
    from sselint.platforms.azure.platform import Azure

    return Azure(project, resources)


def _is_template(project: Project, path: str) -> bool:
    is_bicep = path.endswith(".bicep")
    with suppress(InputError):
        if is_bicep or path in project.named or _ARM_PATH.search(path[len(project.root) :].lower()):
            data = opening_bytes(project, path)
            is_template = is_bicep or b"eploymentTemplate.json" in data
            return is_template and any(kind in data.lower() for kind in _TYPES) and bool(project.read(path))
    return False
