"""The Gateway API: each rule of an HTTPRoute, with its time limits."""

import re
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from typing import Any, NamedTuple

from sselint.checks.limits import raised_limit
from sselint.model import Behaviour, Finding, Forward, Hop, Kind, Limit, Origin, Response, Setting, Span, Step
from sselint.model.duration import format_duration, parse_duration, parse_go_duration
from sselint.model.regexes import lazy_regex
from sselint.platforms.kubernetes.ai_gateway import AI_ROUTE, destination
from sselint.platforms.kubernetes.changes import UNCLEAR, Change, Remedy
from sselint.platforms.kubernetes.controllers import (
    ALB_GATEWAY,
    ENVOY_GATEWAY,
    GATEWAY_IMPLEMENTATIONS,
    GatewayImplementation,
)
from sselint.platforms.kubernetes.envoy_policies import Policies
from sselint.platforms.kubernetes.hops import KubernetesHop, Match, Rule, refusal
from sselint.platforms.kubernetes.manifests import Cluster, Manifest, entry_span, first_line
from sselint.platforms.kubernetes.routing import host_of
from sselint.platforms.kubernetes.timers import default
from sselint.sources.values import Value

# github.com/kubernetes-sigs/gateway-api at 4564255: apis/v1/httproute_types.go. "0s" turns a timeout off.
_DURATION = lazy_regex(r"(?:[0-9]{1,5}(?:h|ms|m|s)){1,4}")
_LONGEST_IN_SECONDS = 99_999
_TIMEOUTS = ("request", "backendRequest")
_MATCHES = {"Exact": Match.EXACT, "RegularExpression": Match.REGEX}
_RULE = "kubernetes-route-timeout"
# github.com/envoyproxy/ai-gateway at c217da8: api/v1beta1/ai_gateway_route_helper.go.
_AI_TIMEOUT = default("timeouts.request", 60, "Envoy AI Gateway")
_NO_LIMIT = "{seconds}s, or 0s for no limit"


class _PolicyLimit(NamedTuple):
    """A key under `timeout.http` in one of Envoy Gateway's policies, or in the `rule` of an AIGatewayRoute."""

    policy: Manifest
    key: str
    rule: Value | None = None

    @property
    def mapping(self) -> Value:
        return self.rule or self.policy.spec["timeout"]["http"]

    @property
    def setting(self) -> Setting[float]:
        limit = _timeout(self.key, self.mapping[self.key])
        return (
            limit
            if limit.unknown or self.rule
            else limit._replace(origin=Origin.INHERITED, provenance=f"set by {self.policy.title}")
        )

    def limit(self, subject: str = "") -> Limit:
        return Limit(_RULE, self.setting, f"set {self.key} in {self.policy.title} to {_NO_LIMIT}", subject=subject)

    def change(self, seconds: float) -> Change:
        return Change(self.mapping, self.key, _spelled(seconds), seconds)


class _Inherited(NamedTuple):
    """The limits that a rule gets from its gateway and from policies."""

    # It counts only where the rule has no timeout of its own.
    request: Setting[float]
    duration: _PolicyLimit | None = None
    idle: _PolicyLimit | None = None


class HttpRule(KubernetesHop):
    def __init__(self, manifest: Manifest, rule: Value, name: str, inherited: _Inherited) -> None:
        span = rule.span if rule.syntax is not None else manifest.span
        super().__init__(f"{manifest.title} {name}", first_line(span))
        self.manifest = manifest
        self.region = span
        self._timeouts = rule["timeouts"]
        self._limits = {
            key: _timeout(f"timeouts.{key}", self._timeouts[key]) for key in _TIMEOUTS if self._timeouts[key]
        }
        # An AIGatewayRoute gets its `request` filled in whatever else it sets.
        self._has_default_request = manifest.kind == AI_ROUTE and "request" not in self._limits
        limits = [*self._limits.values(), *[inherited.request] * self._has_default_request]
        limits.sort(key=lambda limit: (limit.value is None, limit.value, not limit.unknown))
        self._limit = limits[0] if limits else inherited.request
        self._duration, self._idle = inherited.duration, inherited.idle
        self.refusals = list(self._refusals())

    def _refusals(self) -> Iterator[tuple[Finding, Remedy]]:
        rejected = f"the API server rejects the whole {self.manifest.kind}"
        for key, limit in self._limits.items():
            value = self._timeouts[key]
            if value.known and not _DURATION.fullmatch(value.text or ""):
                meant = parse_duration(value.text or "")
                changes = [] if meant is None else [self._change(key, meant)]
                message = f'{limit.name} is "{value.text}", which is not a Gateway API duration'
                advice = f"write {changes[0].text}" if changes else "write a number and a unit, such as 300s or 5m"
                finding = refusal(message, entry_span(value), rejected, advice, f"{self.name} {key}")
                yield finding, Remedy(changes) if changes else UNCLEAR
        request, backend = (self._limits[key].value if key in self._limits else None for key in _TIMEOUTS)
        if request and backend and backend > request:
            span = entry_span(self._timeouts["backendRequest"])
            message = "timeouts.backendRequest is above timeouts.request"
            finding = refusal(message, span, rejected, f"raise timeouts.request to {_spelled(backend)}", self.name)
            yield finding, Remedy([self._change("request", backend)])

    def _change(self, key: str, seconds: float) -> Change:
        return Change(self._timeouts, key, _spelled(seconds), seconds)

    def files(self) -> Iterable[Span]:
        return (
            self.span,
            self._limit.span or self.span,
            *(one.policy.span for one in (self._duration, self._idle) if one),
        )

    def behaviour(self, forward: Forward[Hop], response: Response) -> Behaviour:
        behaviour, name = super().behaviour(forward, response), self._limit.name if self._limits else "timeouts.request"
        totals = [Limit(_RULE, self._limit, f"set {name}: {{seconds}}s on the rule, or 0s for no limit")]
        totals += [self._duration.limit()] if self._duration else []
        behaviour.total = min(totals, key=lambda limit: _tightness(limit.setting, response.duration))
        behaviour.idle = self._idle.limit("idle") if self._idle else None
        return behaviour

    def remedy(self, finding: Finding, step: Step[Any]) -> Remedy:
        limit = step.behaviour.idle if finding.kind is Kind.IDLE else step.behaviour.total
        if limit and limit.setting.unknown:
            return Remedy(note="the limit is not known, so any value could lower it")
        if self._idle and finding.kind is Kind.IDLE:
            return Remedy([self._idle.change(raised_limit(step.response.silence))])
        duration, changes = step.response.duration, []
        wanted = raised_limit(duration)
        if (self._limit.value or inf) <= duration:
            # backendRequest may not exceed request, so both go up together.
            keys = [key for key, own in self._limits.items() if own.value and own.value < wanted]
            keys += ["request"] if self._has_default_request or not keys else []
            changes = [self._change(key, wanted) for key in keys]
        if self._duration and (self._duration.setting.value or inf) <= duration:
            changes.append(self._duration.change(wanted))
        return Remedy(changes)


def _tightness(limit: Setting[float], needed: float = inf) -> tuple[bool, bool, float]:
    """First a limit that cuts, then one that is unknown."""
    return not (limit.value and limit.value <= needed), not limit.unknown, limit.value or inf


def _spelled(seconds: float) -> str:
    return format_duration(seconds) if seconds <= _LONGEST_IN_SECONDS else f"{int(-(-seconds // 3600))}h"


def _timeout(name: str, value: Value) -> Setting[float]:
    text = value.text or ""
    seconds = (parse_go_duration if _DURATION.fullmatch(text) else parse_duration)(text)
    if seconds is None:
        return Setting(name, None, Origin.UNKNOWN, value.span, value.provenance or "not a duration")
    return Setting(name, seconds or None, Origin.EXPLICIT, entry_span(value), value.provenance)


class Gateways:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._backend = Policies(cluster, "BackendTrafficPolicy")
        self._client = Policies(cluster, "ClientTrafficPolicy")

    def rules(self) -> Iterator[Rule]:
        for route in self._cluster.all("HTTPRoute", AI_ROUTE):
            if route.in_input:
                yield from self._rules(route)

    def _rules(self, route: Manifest) -> Iterator[Rule]:
        parent = route.spec["parentRefs"] or route.spec["targetRefs"]
        gateway = self._cluster.find("Gateway", parent["name"], route, parent["namespace"].text or route.namespace)
        class_name = gateway.spec["gatewayClassName"] if gateway else parent["name"]
        gateway_class = self._cluster.find("GatewayClass", class_name, route) if gateway else None
        identifier = gateway_class.spec["controllerName"].text if gateway_class else None
        table = ("gateway", parent["name"].partial, parent["sectionName"].partial, route.overlay)
        hosts = [host_of(name) for name in route.spec["hostnames"].items] or [""]
        implementation = _implementation(identifier, class_name.text or "")
        balancer = None
        if identifier == ALB_GATEWAY:
            from sselint.platforms.kubernetes.balancers import balancer_of_route

            balancer = balancer_of_route(self._cluster, route, gateway, gateway_class)
        for rule in route.spec["rules"].items:
            if not rule["backendRefs"]:
                continue
            matches = rule["matches"].items or [Value(None, rule.span)]
            name = matches[0]["path"]["value"].partial or "/"
            if route.kind == AI_ROUTE:
                name = matches[0]["headers"]["value"].partial or name
            hop = balancer or HttpRule(route, rule, name, self._inherited(route, rule, implementation))
            to = destination(self._cluster, route, rule["backendRefs"])
            yield from (_rule(hop, table, host, rule, match, to) for host in hosts for match in matches)

    def _inherited(self, route: Manifest, rule: Value, implementation: GatewayImplementation | None) -> _Inherited:
        """Envoy Gateway's order is in internal/xds/translator/route.go. Its default idle limit never cuts first."""
        if implementation not in (None, ENVOY_GATEWAY) and route.kind != AI_ROUTE:
            return _Inherited(_default(implementation))
        chains = self._backend.reaching(route, rule)
        requests = []
        for chain in chains:
            # A policy shows which gateway it is, but one that merges may do so with a policy kept elsewhere.
            is_whole = chain and not chain[-1].spec["mergeType"]
            own = _set_by([chain], "requestTimeout")
            requests.append(own.setting if own else _default(ENVOY_GATEWAY if is_whole else implementation))
        idle = _set_by(chains, "streamIdleTimeout") or _set_by(self._client.reaching(route, rule), "streamIdleTimeout")
        request = _AI_TIMEOUT if route.kind == AI_ROUTE else min(requests, key=_tightness)
        if rule["streamIdleTimeout"]:
            # It is Envoy's per_try_idle_timeout, which runs beside the policies' limit.
            both = filter(None, (_PolicyLimit(route, "streamIdleTimeout", rule), idle))
            idle = min(both, key=lambda one: _tightness(one.setting))
        return _Inherited(request, _set_by(chains, "maxStreamDuration"), idle)


def _set_by(chains: Sequence[Sequence[Manifest]], key: str) -> _PolicyLimit | None:
    """At each listener the strongest policy that has the key counts, and of those the tightest."""
    written = ([one for policy in chain if (one := _PolicyLimit(policy, key)).mapping[key]] for chain in chains)
    return min((own[0] for own in written if own), key=lambda one: _tightness(one.setting), default=None)


def _default(implementation: GatewayImplementation | None) -> Setting[float]:
    if implementation is None:
        reason = "not set, so it is up to the gateway, whose kind the files do not show"
        return Setting("timeouts.request", None, Origin.UNKNOWN, None, reason)
    reason = f"not set, so the default of {implementation.name} applies"
    return Setting("timeouts.request", implementation.request_timeout, Origin.DEFAULT, None, reason)


def _implementation(identifier: str | None, class_name: str) -> GatewayImplementation | None:
    for one in GATEWAY_IMPLEMENTATIONS:
        if one.identifier == identifier or (not identifier and re.fullmatch(one.class_names, class_name)):
            return one
    return None


def _rule(
    hop: KubernetesHop, table: tuple[object, ...], host: str | None, rule: Value, match: Value, to: tuple[Value, Value]
) -> Rule:
    written, method = match["path"]["value"], match["method"].text
    path = None if written.unknown else written.text or "/"
    kind = _MATCHES.get(match["path"]["type"].text or "", Match.SEGMENTS)
    rank = (kind is Match.EXACT, len(path or ""), bool(method))
    path = f"^(?:{path})$" if kind is Match.REGEX and path else path
    found = Rule(hop, table, host, path, kind, match.span, to[0], rank, method)
    found.conditional = bool(match["headers"] or match["queryParams"])
    rewrites = (one.get("urlRewrite", "path", "replacePrefixMatch") for one in rule["filters"].items)
    found.port, found.rewrite = to[1], next(filter(None, rewrites), None)
    return found
