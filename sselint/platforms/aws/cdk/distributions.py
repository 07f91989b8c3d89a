"""CloudFront distributions, their origins and their cache policies."""

from sselint.platforms.aws.cdk.constructs import Construct, Synthesis, described, in_seconds, makes, option
from sselint.platforms.aws.cdk.objects import Arguments, opaque, text_of, truth
from sselint.sources.resource import shaped
from sselint.sources.values import Value

_DEFAULT_POLICY = "CACHING_OPTIMIZED"
# By the start of an origin's name, what Python calls its first argument.
_TARGETS = {
    "httporigin": "domain_name",
    "loadbalancerv2origin": "load_balancer",
    "functionurlorigin": "lambda_function_url",
    "restapiorigin": "rest_api",
    "httpapiorigin": "http_api",
    "vpcorigin.withapplicationloadbalancer": "alb",
    "vpcorigin.withnetworkloadbalancer": "nlb",
    "vpcorigin": "origin",
}


@makes("cloudfront.Distribution")
class Distribution(Construct):
    def build(self) -> None:
        options, place = self.options, self.given.place
        self._origins: list[Value] = []
        # Each origin's arguments are kept with its id: once freed, their address could become another origin's.
        self._ids: dict[int, tuple[str, Arguments]] = {}
        self._behaviours: list[Value] = []
        config = {
            "Enabled": options["enabled"],
            "Aliases": options["domainNames"],
            "Origins": Value(self._origins, place),
            "DefaultCacheBehavior": self._behaviour(options["defaultBehavior"] or opaque(place), None),
            "CacheBehaviors": Value(self._behaviours, place),
        }
        more = options["additionalBehaviors"]
        for way in more.choices or [more]:
            self._behaviours += [self._behaviour(way[key], Value(key, place)) for key in way.entries]
            if doubt := way if way.unknown else way.rest:
                self._behaviours.append(self._behaviour(doubt, doubt))
        self.declare("CloudFront::Distribution", {"DistributionConfig": config})

    def do_add_behavior(self, given: Arguments) -> None:
        behaviour = self._behaviour(given.options(2), given.at(0, "path_pattern"), given.at(1, "origin"))
        self._behaviours.append(behaviour.but(place=given.region))

    def _behaviour(self, options: Value, pattern: Value | None, origin: Value | None = None) -> Value:
        policy = Value(_DEFAULT_POLICY, options.place).but(provenance="the CDK's default")
        properties = {
            "PathPattern": pattern,
            "TargetOriginId": self._origin_id(origin or options["origin"]),
            "AllowedMethods": options["allowedMethods"],
            "CachePolicyId": options["cachePolicy"] or policy,
        }
        return shaped(properties, options.place)

    def _origin_id(self, origin: Value) -> Value:
        name, given = described(origin) or ("", self.given)
        if name == "origingroup":
            return self._origin_id(given.options(0)["primaryOrigin"])
        target = next((target for start, target in _TARGETS.items() if name.startswith(start)), None)
        if id(given) not in self._ids or not name:
            origin_id = f"origin{len(self._origins)}"
            self._ids[id(given)] = origin_id, given
            if name.startswith("s3"):
                properties: dict[str, object] = {"S3OriginConfig": {}}
            elif target:
                properties = _connection(name, given.at(0, target), given)
            else:
                doubt = opaque(origin.place, [origin])
                properties = {"DomainName": doubt, "CustomOriginConfig": doubt}
            self._origins.append(shaped({"Id": origin_id, **properties}, given.region if name else origin.place))
        return Value(self._ids[id(given)][0], origin.place)


def _connection(name: str, target: Value, given: Arguments) -> dict[str, object]:
    options = given.options(1)
    if name == "restapiorigin":
        target = text_of([target, Value(".execute-api.", target.place)], target.place)
    return {
        "DomainName": target,
        "OriginPath": options["originPath"],
        "ResponseCompletionTimeout": option(options, "responseCompletionTimeout", given),
        "VpcOriginConfig" if name.startswith("vpc") else "CustomOriginConfig": {
            "OriginReadTimeout": option(options, "readTimeout", given)
        },
    }


@makes("cloudfront.CloudFrontWebDistribution")
class _WebDistribution(Construct):
    """The older construct, whose behaviours lie under their origins and have no cache policy."""

    def build(self) -> None:
        origins, default, others = [], opaque(self.place), []
        for number, config in enumerate(self.options["originConfigs"].items):
            source = config["customOriginSource"]
            read = {"OriginReadTimeout": option(source, "originReadTimeout", self.given)}
            origin = {"DomainName": source["domainName"], "OriginPath": source["originPath"]}
            origins.append(
                shaped({"Id": number, **origin, "CustomOriginConfig": read if source else None}, config.place)
            )
            for one in config["behaviors"].items:
                ttls = {f"{name}TTL": in_seconds(one[f"{name}Ttl"]) for name in ("Min", "Default", "Max")}
                copied = {name: one[name] for name in ("PathPattern", "AllowedMethods", "ForwardedValues")}
                behaviour = shaped({"TargetOriginId": number, **copied, **ttls}, one.place)
                if truth(one["isDefaultBehavior"]):
                    default = behaviour
                else:
                    others.append(behaviour)
        members = {"Origins": origins, "DefaultCacheBehavior": default, "CacheBehaviors": others}
        self.declare(
            "CloudFront::Distribution", {"DistributionConfig": {"Enabled": self.options["enabled"], **members}}
        )


@makes("cloudfront.CachePolicy")
class _CachePolicy(Construct):
    def build(self) -> None:
        ttls = {f"{name}TTL": self.option(f"{name.lower()}Ttl") for name in ("Min", "Default", "Max")}
        self.declare("CloudFront::CachePolicy", {"CachePolicyConfig": ttls})


@makes("cloudfront.CachePolicy.fromCachePolicyId")
def _policy_by_id(app: Synthesis, given: Arguments) -> Value:
    return given.at(2, "cache_policy_id")
