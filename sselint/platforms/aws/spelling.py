"""Terraform and CloudFormation give a resource's settings one shape, but other names and places."""

from sselint.sources.resource import Resource

_IRREGULAR = {
    "origin": "Origins",
    "origin_group": "OriginGroups",
    "origin_id": "Id",
    "ordered_cache_behavior": "CacheBehaviors",
    "min_ttl": "MinTTL",
    "default_ttl": "DefaultTTL",
    "max_ttl": "MaxTTL",
    "timeout_milliseconds": "TimeoutInMillis",
}


def spelt(resource: Resource, name: str) -> str:
    """A setting's name in the resource's own format, from its name in Terraform."""
    if resource.format != "cloudformation":
        return name
    return _IRREGULAR.get(name) or name.title().replace("_", "")
