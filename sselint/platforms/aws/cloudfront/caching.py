"""The TTLs that apply to a behaviour: from a managed policy, a policy in the files, or the legacy settings."""

import re

from sselint.model import Cache, Origin, Response, Setting
from sselint.model.duration import format_duration
from sselint.model.regexes import lazy_regex
from sselint.platforms.aws.cloudfront.defaults import (
    CACHING_DISABLED,
    LEGACY_TTLS,
    MANAGED_POLICIES,
    POLICY_TTLS,
    TERRAFORM_LEGACY_TTLS,
    Ttls,
)
from sselint.platforms.aws.resources import find_resources
from sselint.platforms.aws.spelling import spelt
from sselint.sources.project import Project
from sselint.sources.resource import Resource, ResourceIndex
from sselint.sources.values import Value

_LOOK_UP = "data.aws_cloudfront_cache_policy"
_POLICIES = ("aws_cloudfront_cache_policy", _LOOK_UP, "AWS::CloudFront::CachePolicy")
_TTL_NAMES = ("min_ttl", "default_ttl", "max_ttl")
_MANAGED_BY_NAME = dict(MANAGED_POLICIES.value.values())
# By the name of the CDK's constant, less its underscores.
_MANAGED_IN_CDK = {name.replace("-", "").upper(): name for name in _MANAGED_BY_NAME}
_FORBIDS_CACHING = lazy_regex(r"no-cache|no-store|private", re.IGNORECASE)
_AGES = (re.compile(r"s-maxage=([0-9]{1,12})", re.IGNORECASE), re.compile(r"max-age=([0-9]{1,12})", re.IGNORECASE))


class CachePolicies:
    def __init__(self, project: Project) -> None:
        self._policies = find_resources(project, _POLICIES, siblings=True)
        self._index = ResourceIndex(self._policies)

    def ttls(self, distribution: Resource, behaviour: Value) -> Setting[Ttls]:
        """Named after what sets them, in words."""
        if (policy_id := behaviour[spelt(distribution, "cache_policy_id")]).partial:
            return self._by_id(policy_id)
        # The registry module has two more ways to choose a policy.
        if (name := behaviour["cache_policy_name"]).partial:
            return self._by_name(name.text, name)
        if (key := behaviour["cache_policy_key"]).partial:
            policy = distribution["cache_policies"][key.partial]
            return _written(f"the cache policy {key.partial}", distribution, policy, POLICY_TTLS.value, key)
        return _legacy(distribution, behaviour)

    def _by_id(self, policy_id: Value) -> Setting[Ttls]:
        if managed := MANAGED_POLICIES.value.get(policy_id.partial.strip().lower()):
            return self._by_name(managed[0], policy_id)
        if name := _MANAGED_IN_CDK.get(policy_id.partial.replace("_", "")):
            return self._by_name(name, policy_id)
        for policy in self._index.find(policy_id)[:1]:
            if policy.type != _LOOK_UP or policy["min_ttl"].known:
                return _defined(policy, policy_id)
            managed = MANAGED_POLICIES.value.get(policy["id"].partial)
            return self._by_name(managed[0] if managed else policy["name"].text, policy_id)
        return _unknown(policy_id)

    def _by_name(self, name: str | None, use: Value) -> Setting[Ttls]:
        short = (name or "").removeprefix("Managed-")
        if short in _MANAGED_BY_NAME:
            return Setting(f"the cache policy {short}", _MANAGED_BY_NAME[short], use.origin, use.span, _source(use))
        named = (policy for policy in self._policies if policy.type != _LOOK_UP and policy["name"].text == name)
        return next((_defined(policy, use) for policy in named if name), _unknown(use))


def _source(use: Value) -> str:
    return use.provenance if use.known else ""


def _unknown(use: Value) -> Setting[Ttls]:
    reason = use.provenance if use.unknown and not use.refs else "not a managed policy, and not defined in these files"
    return Setting("the cache policy", None, Origin.UNKNOWN, use.span, reason)


def _defined(policy: Resource, use: Value) -> Setting[Ttls]:
    config = policy["CachePolicyConfig"] if policy.format == "cloudformation" else policy.values
    return _written(f"the cache policy {policy.name}", policy, config, POLICY_TTLS.value, use)


def _legacy(distribution: Resource, behaviour: Value) -> Setting[Ttls]:
    name = "a behaviour without a cache policy"
    # CloudFront caches nothing where it forwards every header.
    if "*" in behaviour.get(spelt(distribution, "forwarded_values"), spelt(distribution, "headers")).texts:
        return Setting(name, Ttls(0, 0, 0), Origin.EXPLICIT, behaviour.span)
    defaults = LEGACY_TTLS if distribution.format == "cloudformation" else TERRAFORM_LEGACY_TTLS
    values = (behaviour[spelt(distribution, ttl)] for ttl in _TTL_NAMES)
    return _written(name, distribution, behaviour, defaults.value, next((v for v in values if v.number), behaviour))


def _written(name: str, resource: Resource, config: Value, defaults: Ttls, use: Value) -> Setting[Ttls]:
    ttls = [
        config[key].setting(key, default)
        for key, default in zip((spelt(resource, ttl) for ttl in _TTL_NAMES), defaults, strict=True)
    ]
    minimum, default, maximum = ttls
    # One TTL can settle the matter, whatever the others are.
    if maximum.value == 0 and not minimum.value:
        return Setting(name, Ttls(0, 0, 0), Origin.EXPLICIT, use.span)
    if not minimum.value and (hidden := next((ttl for ttl in (minimum, default) if ttl.unknown), None)):
        return Setting(hidden.name, None, Origin.UNKNOWN, hidden.span, hidden.provenance)
    known = Ttls(minimum.value or 0, default.value or 0, maximum.value or POLICY_TTLS.value.maximum)
    unset = default.provenance if default.origin is Origin.DEFAULT and not minimum.value else ""
    return Setting(name, known, Origin.EXPLICIT, use.span, unset)


def cache_of(ttls: Setting[Ttls], response: Response) -> Cache | None:
    """For a GET."""
    advice = f"give the stream's path a behaviour with the managed policy CachingDisabled ({CACHING_DISABLED})"
    if ttls.value is None:
        return Cache("cloudfront-cache", ttls, "", advice)
    cache_control = response.headers.get("cache-control")
    seconds = cached_for(ttls.value, cache_control)
    if not seconds:
        return None
    message = f"{ttls.name} caches a GET stream for {format_duration(seconds)}"
    if ttls.value.minimum:
        message = f"{ttls.name} caches a GET stream, whatever Cache-Control says"
    else:
        message += "" if cache_control else ", unless the app forbids it with Cache-Control"
        advice += ', or send "Cache-Control: no-cache" and declare it in origin_headers'
    return Cache("cloudfront-cache", ttls, message, advice)


def cached_for(ttls: Ttls, cache_control: str | None) -> float:
    """How long CloudFront keeps a response that has this header."""
    header = cache_control or ""
    if _FORBIDS_CACHING.search(header):
        return ttls.minimum
    age = next((match for pattern in _AGES if (match := pattern.search(header))), None)
    return max(ttls.minimum, min(int(age[1]), ttls.maximum) if age else ttls.default)
