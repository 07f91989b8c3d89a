"""A distribution's behaviours, each with the origin that it sends requests to."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from sselint.model import (
    Behaviour,
    Forward,
    Hop,
    InputError,
    Limit,
    Proxy,
    Request,
    Response,
    Setting,
    Span,
    Target,
    Tier,
)
from sselint.model.regexes import lazy_regex
from sselint.platforms.aws.cloudfront.caching import CachePolicies, cache_of, cached_for
from sselint.platforms.aws.cloudfront.defaults import (
    ALLOWED_METHODS,
    MODULE_ALLOWED_METHODS,
    READ_TIMEOUT,
    READ_TIMEOUT_QUOTA,
    Ttls,
)
from sselint.platforms.aws.spelling import spelt
from sselint.sources.patterns import glob_matches
from sselint.sources.resource import Resource, block, heading
from sselint.sources.values import UNKNOWN_PART, Value, unknown

_BUCKET_DOMAIN = lazy_regex(r"\.s3[.-].{0,60}(?:amazonaws\.com|\$\{\.\.\.\})")
_BUCKET_REFERENCE = lazy_regex(r"aws_s3_|bucket_(?:regional_)?domain|website_endpoint|RegionalDomainName$|WebsiteURL$")
_API_GATEWAY = lazy_regex(r"\.execute-api\.|aws_api_gateway_|aws_apigatewayv2_")


class CacheBehaviour(Hop):
    platform = "cloudfront"

    def __init__(self, distribution: "Distribution", values: Value, pattern: Value | None) -> None:
        name = "default behaviour" if pattern is None else f"behaviour {pattern.partial}"
        super().__init__(name, heading(values))
        self.distribution = distribution
        self.resource = distribution.resource
        self.values = values
        self.pattern = "*" if pattern is None else pattern.partial
        self.origin = distribution.origin_of(values[self.spelt("target_origin_id")])
        self.domain = self.origin[self.spelt("domain_name")]
        self.aliases = distribution.aliases

    def spelt(self, name: str) -> str:
        return spelt(self.resource, name)

    @property
    def context(self) -> str:
        return self.resource.address

    def regions(self) -> Sequence[Span]:
        return (block(self.values), block(self.origin), self.resource.span)

    def matches(self, path: str) -> bool:
        """Whether the pattern can match: a part of it that is not known may be anything."""
        return glob_matches(self.pattern.replace(UNKNOWN_PART, "*").removeprefix("/"), path.removeprefix("/"))

    @cached_property
    def _connection(self) -> Value:
        return self.origin[self.spelt("custom_origin_config")] or self.origin[self.spelt("vpc_origin_config")]

    @cached_property
    def serves_bucket(self) -> bool:
        """S3 serves files, never a stream."""
        if _BUCKET_DOMAIN.search(self.domain.partial):
            return True
        names = [f"{ref.address}.{ref.attribute}" for ref in self.domain.refs]
        if any(map(_BUCKET_REFERENCE.search, [*names, self.domain.provenance if self.domain.unknown else ""])):
            return True
        if any(name.endswith(("DNSName", "dns_name")) for name in names):
            return False
        return not self._connection and (bool(self.origin[self.spelt("s3_origin_config")]) or not self.domain.known)

    @cached_property
    def origin_path(self) -> str | None:
        """What the origin's routes see in front of the path. None where that is not known."""
        # An origin that is unknown as a whole is reported by its read timeout.
        path = "" if self.origin.unknown else self.origin[self.spelt("origin_path")].partial
        if _API_GATEWAY.search(" ".join([self.domain.partial, *(ref.address for ref in self.domain.refs)])):
            # The first segment picks the API's stage, and is no part of any route.
            path = "".join(path.lstrip("/").partition("/")[1:])
        return None if UNKNOWN_PART in path else path.rstrip("/")

    @property
    def read_timeout(self) -> Value:
        return self._connection[self.spelt("origin_read_timeout")]

    @property
    def completion_timeout(self) -> Value:
        return self.origin[self.spelt("response_completion_timeout")]

    @cached_property
    def idle_limit(self) -> Setting[float]:
        limit = self.read_timeout.setting(self.spelt("origin_read_timeout"), READ_TIMEOUT.value)
        return limit._replace(span=limit.span or heading(self._connection[0] or self.origin))

    @cached_property
    def total_limit(self) -> Setting[float] | None:
        # An origin that is unknown as a whole is reported once, by its read timeout.
        if self.origin.unknown:
            return None
        limit = self.completion_timeout.setting(self.spelt("response_completion_timeout"), None)
        # State records "not set" as 0.
        return limit if limit.unknown or limit.value else None

    @property
    def allowed_methods(self) -> Value:
        return self.values[self.spelt("allowed_methods")]

    @cached_property
    def methods(self) -> Sequence[str] | None:
        """None where they are not known."""
        if self.allowed_methods.absent:
            return (MODULE_ALLOWED_METHODS if self.distribution.is_module else ALLOWED_METHODS).value
        if any(method.unknown for method in self.allowed_methods.items):
            return None
        return [method.upper() for method in self.allowed_methods.texts]

    @cached_property
    def ttls(self) -> Setting[Ttls]:
        return self.distribution.policies.ttls(self.resource, self.values)

    def behaviour(self, forward: Forward[Hop], response: Response) -> Behaviour:
        idle, total, quota = self.idle_limit, self.total_limit, READ_TIMEOUT_QUOTA.value
        # A value above the quota shows that the account has a higher one.
        ceiling = quota if (idle.value or 0) <= quota else None
        change = f"set {idle.name} to {{seconds}}" + ("" if ceiling else " if the account's quota allows it")
        return Behaviour(
            response,
            Limit("cloudfront-read-timeout", idle, change, ceiling, ceiling_caveat=" without a higher quota"),
            total and Limit("cloudfront-completion-timeout", total, f"set {total.name} to {{seconds}}, or remove it"),
            cache=cache_of(self.ttls, response) if forward.request.method in (None, "GET") else None,
        )


class Distribution(Proxy):
    tier = Tier.CDN

    def __init__(self, resource: Resource, policies: CachePolicies) -> None:
        self.resource = resource
        self.policies = policies
        self.is_module = resource.type.startswith("module:")
        self._config = resource["DistributionConfig"] if resource.format == "cloudformation" else resource.values
        self.enabled = self._member("enabled").flag is not False and resource["create"].flag is not False
        self.host_names = self._member("aliases").items
        self.config = resource.span
        self.names = self.aliases = resource.aliases | set(self._member("aliases").texts)

    @property
    def home(self) -> str | None:
        return self.resource.home

    def samples(self) -> Iterator[Forward[CacheBehaviour]]:
        for one in (one for one in self.behaviours if not one.serves_bucket):
            yield _forward(one, Request(None if one.pattern == "*" else "/" + one.pattern.strip("/*")))

    def route(self, request: Request) -> list[Forward[CacheBehaviour]]:
        taken = self.taking(request.path)
        forwards = [_forward(behaviour, request) for behaviour in taken]
        for forward in forwards[1:] if request.path else ():
            forward.doubt = "an earlier behaviour, whose path is not known, may take it"
        return [forward for forward in forwards if not forward.hop.serves_bucket]

    def candidates(self, sample: Forward[CacheBehaviour], path: str) -> list[str]:
        added = sample.hop.origin_path or ""
        return [path.removeprefix(added) or "/"] if f"{path}/".startswith(f"{added}/") else []

    def taking(self, path: str | None) -> list[CacheBehaviour]:
        """The behaviour that takes the path, after any whose pattern is unknown and may take it first."""
        if path is None:
            # Those that could serve an API. The others would only report their caching of files.
            proxying = [behaviour for behaviour in self.behaviours if not behaviour.serves_bucket]
            return [behaviour for behaviour in proxying if _looks_dynamic(behaviour)] or proxying[-1:]
        matching = [behaviour for behaviour in self.behaviours if behaviour.matches(path)]
        return matching[: next(index for index, one in enumerate(matching, 1) if UNKNOWN_PART not in one.pattern)]

    def _member(self, name: str) -> Value:
        return self._config[spelt(self.resource, name)]

    @cached_property
    def behaviours(self) -> list[CacheBehaviour]:
        """In the order in which CloudFront tries them. Raises InputError."""
        default = self._member("default_cache_behavior")
        if default.absent:
            name = spelt(self.resource, "default_cache_behavior")
            raise InputError(f"{self.resource.address} has no {name}, which CloudFront requires", self.resource.span)
        pattern = spelt(self.resource, "path_pattern")
        ordered = [CacheBehaviour(self, item, item[pattern]) for item in self._member("ordered_cache_behavior").items]
        return [*ordered, CacheBehaviour(self, default[0], None)]

    def _by_id(self, name: str) -> Iterator[tuple[Value, Value]]:
        """Origins or origin groups, with their ids. The registry module takes a map, whose keys are default ids."""
        listed, id_name = self._member(name), spelt(self.resource, "origin_id")
        if self.is_module and listed.is_mapping:
            yield from ((item[id_name] or Value(key, item.place), item) for key, item in listed.entries.items())
        else:
            wrapped = listed.entries.get("Items")
            yield from ((item[id_name], item) for item in (listed if wrapped is None else wrapped).items)

    @cached_property
    def _origins(self) -> dict[tuple[object, ...], Value]:
        return {origin_id.identity: origin for origin_id, origin in self._by_id("origin")}

    @cached_property
    def _primaries(self) -> dict[tuple[object, ...], Value]:
        """The id of each origin group's first member. The second gets a request only after the first has failed."""
        return {
            group_id.identity: group.get("Members", "Items", "OriginId")
            or group["member"]["origin_id"]
            or group["primary_member_origin_id"]
            for group_id, group in self._by_id("origin_group")
        }

    def origin_of(self, target: Value) -> Value:
        identity = self._primaries.get(target.identity, target).identity
        if identity in self._origins:
            return self._origins[identity]
        origins = self._member("origin")
        if len(self._origins) == 1 and (target.unknown or any(name.unknown for name, _ in self._by_id("origin"))):
            return next(iter(self._origins.values()))
        reason = origins.provenance if origins.unknown else target.provenance if target.unknown else ""
        return unknown(target.place, reason or "no origin of the distribution is known to have this id")


def _forward(behaviour: CacheBehaviour, request: Request) -> Forward[CacheBehaviour]:
    host = (behaviour.domain.text or "").lower()
    target = Target(host, words=host, references=frozenset(behaviour.domain.links))
    added = behaviour.origin_path
    sent = request._replace(path=None if added is None else request.path and added + request.path)
    return Forward(behaviour, request, [target], ["/" + behaviour.pattern.partition("*")[0].lstrip("/")], sent)


def _looks_dynamic(behaviour: CacheBehaviour) -> bool:
    ttls = behaviour.ttls.value
    return "POST" in (behaviour.methods or ()) or (ttls is not None and not cached_for(ttls, None))
