"""Backend services: how long each lets a response last, and what stands behind it."""

from collections.abc import Sequence
from typing import NamedTuple

from sselint.model import Limit, Origin, Service, Setting, Target
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.platforms.google.cloud_run import CloudRun
from sselint.platforms.google.defaults import BACKEND_TIMEOUT, SERVERLESS_TIMEOUT
from sselint.sources.resource import Resource, ResourceIndex
from sselint.sources.values import Value

RULE = "google-backend-timeout"
ENDPOINT_GROUP = "google_compute_region_network_endpoint_group"
_MACHINES = lazy_regex(r"instance_group|/instanceGroups/|zones/|google_compute_(?:global_)?network_endpoint_group")


class Backend(NamedTuple):
    limit: Limit
    targets: Sequence[Target]
    # None where the timeout cannot be set.
    timeout: Value | None


def speaks_http(service: Resource) -> bool:
    """A passthrough or TCP load balancer has no limit on a response, and a mesh is no load balancer."""
    scheme = service["load_balancing_scheme"]
    is_passthrough = "_region_" in service.type and (scheme.absent or scheme.text == "EXTERNAL")
    return (
        not is_passthrough
        and scheme.text not in ("INTERNAL", "INTERNAL_SELF_MANAGED")
        and service["protocol"].text not in ("TCP", "SSL", "UDP", "UNSPECIFIED", "GRPC")
    )


class Backends:
    def __init__(self, index: ResourceIndex, services: Sequence[CloudRun]) -> None:
        self.index = index
        self._by_link = grouped((link, one) for one in services for link in one.names)
        self._by_name = grouped((one.name, one) for one in services)
        self._scopes = {one.scope for one in services}

    def read(self, service: Resource) -> Backend:
        groups, value = [one["group"] for one in service["backend"].items], service["timeout_sec"]
        regional = [found for group in groups for found in self.index.find(group, ENDPOINT_GROUP)]
        if serverless := [one for one in regional if one["network_endpoint_type"].text in (None, "SERVERLESS")]:
            name, seconds = "the timeout of a serverless backend", SERVERLESS_TIMEOUT.value
            fixed = Setting(name, seconds, Origin.DEFAULT, service.span, "it cannot be changed")
            return Backend(Limit(RULE, fixed, "", seconds), [self._behind(one, service) for one in serverless], None)
        setting = value.setting("timeout_sec", BACKEND_TIMEOUT.value)
        setting = setting._replace(span=setting.span or service.span)
        said = " ".join(f"{one.partial} {[(ref.address, ref.attribute) for ref in one.refs]}" for one in groups)
        # A serverless backend takes no other value than the default, which then does not apply.
        if groups and not (regional or _MACHINES.search(said)) and setting.value == BACKEND_TIMEOUT.value:
            reason = "the backend's group is not in these files, and a serverless one has 60 minutes"
            setting = setting._replace(value=None, origin=Origin.UNKNOWN, provenance=reason)
        # Machines beside Cloud Run are a program of their own, so what Cloud Run runs is not taken to be on them.
        own = (Service(service.name, service.span, service.scope),) if service.scope in self._scopes else ()
        target = Target(words=service.name, services=own)
        return Backend(Limit(RULE, setting, "set timeout_sec to {seconds}"), [target], value)

    def _behind(self, group: Resource, backend: Resource) -> Target:
        name = group["cloud_run"]["service"]
        linked = [one for link in name.links for one in self._by_link.get(link, ())]
        named = self._by_name.get(name.text or "", []) if name else []
        found = linked or [one for one in named if one.scope == group.scope] or named
        return Target(words=name.text or backend.name, proxies=frozenset(found))
