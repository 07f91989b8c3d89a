"""The load balancers that the AWS Load Balancer Controller makes for Ingresses, Gateways and Services."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial

from sselint.model import Finding, Label, Request, Setting, Severity, Span, Tier, Verdict
from sselint.model.duration import parse_duration
from sselint.model.finding import MAY_BE_RIGHT
from sselint.platforms.aws.attributes import DRAIN_KEY, IDLE_KEY, TCP_IDLE_KEY
from sselint.platforms.aws.elb.checks import CHECKS
from sselint.platforms.aws.elb.forward import (
    IDLE_RULE,
    BalancerForward,
    BalancerStep,
    idle_seconds,
    side_effect,
    wanted_idle,
)
from sselint.platforms.aws.elb.model import DRAIN, IDLE, TCP_IDLE, TITLES, Listener, LoadBalancer, TargetGroup
from sselint.platforms.kubernetes.attributes import NOT_APPLIED, Attribute, annotated, listed, unset
from sselint.platforms.kubernetes.changes import Change, Remedy
from sselint.platforms.kubernetes.controllers import (
    ALB_PREFIX,
    AUTO_MODE,
    NGINX_CONTROLLERS,
    READ_TIMEOUT,
    SERVICE_PREFIX,
)
from sselint.platforms.kubernetes.hops import KubernetesHop, Match, Rule
from sselint.platforms.kubernetes.installations import Served
from sselint.platforms.kubernetes.listeners import has_tcp_udp_gate, listener_protocols
from sselint.platforms.kubernetes.manifests import Cluster, Manifest, entry_span
from sselint.sources.values import Value

_ATTRIBUTES = f"{ALB_PREFIX}load-balancer-attributes"
_GROUP_ATTRIBUTES = f"{ALB_PREFIX}target-group-attributes"
_GROUP_NAME = f"{ALB_PREFIX}group.name"
_LISTENER_ATTRIBUTES = f"{SERVICE_PREFIX}listener-attributes"
_CLASSIC_IDLE = f"{SERVICE_PREFIX}connection-idle-timeout"
# Timeouts that are meant for something else, by the kind of load balancer.
_MISPLACED = {
    "network": [_CLASSIC_IDLE],
    "application": [_CLASSIC_IDLE, *(controller.prefix + READ_TIMEOUT for controller in NGINX_CONTROLLERS)],
}
_WEB_PORTS = (80, 443, 3000, 5000, 8000, 8080, 8443, 11434)


class Balancer(KubernetesHop, LoadBalancer):
    tier = Tier.BALANCER

    def __init__(self, manifest: Manifest, kind: str, idle: Setting[float] | None, cluster: Cluster) -> None:
        super().__init__(manifest.title, manifest.span, kind, idle)
        self.manifest = manifest
        self.aliases = manifest.aliases
        self.region = manifest.region
        # Rules compete within this.
        self.table: tuple[object, ...] = (self,)
        # Every place that has to change for the idle timeout to change.
        self.places: Sequence[Attribute] = ()
        self.listener_places: dict[Listener, Attribute] = {}
        # Annotations that have no effect: where that is so, and the idle timeout that each was meant to give.
        self.ignored = {
            key: (f"an {TITLES[kind]}", parse_duration(manifest.annotations[key].partial))
            for key in _MISPLACED.get(kind, ())
        }
        self._cluster = cluster

    @property
    def is_in_doubt(self) -> bool:  # type: ignore[override]
        return bool(self.refusals)

    def files(self) -> Iterable[Span]:
        return self.span, (self.idle and self.idle.span) or self.span

    def take(self, request: Request, rule: Rule) -> BalancerForward:
        listeners = [listener for listener in self.listeners if listener.port == request.asked_port] or self.listeners
        return BalancerForward(self, request, listeners, next(self._target_groups(rule.service), None))

    def _target_groups(self, name: Value) -> Iterator[TargetGroup]:
        """The Service's annotation beats the Ingress's."""
        service = self._cluster.find("Service", name, self.manifest, self.manifest.namespace)
        key = f"{SERVICE_PREFIX}target-group-attributes" if self.kind == "network" else _GROUP_ATTRIBUTES
        places = [annotated(owner, key, DRAIN_KEY) for owner in (service, self.manifest) if owner]
        drain = next((place.setting() for place in places if place.text is not None), unset(DRAIN_KEY, DRAIN))
        if self.manifest.kind != "HTTPRoute" and self.kind != "classic":
            change = f"put {DRAIN_KEY}={{seconds}} in the annotation {key}"
            yield TargetGroup(
                f"the target group of {name.text or 'the Service'}", self.span, drain, drain_change=change
            )

    def check(self, step: BalancerStep) -> list[Finding]:
        findings = CHECKS.run(step)
        is_cut = 0 < idle_seconds(step) <= step.response.silence
        for key, (where, meant) in self.ignored.items():
            if (value := self.manifest.annotations[key]).known:
                would_help = is_cut and (meant or 0) > step.response.silence
                severity = Severity.ERROR if would_help else Severity.NOTE
                finding = Finding(severity, Verdict.STREAMS, f"{key} has no effect on {where}", entry_span(value))
                finding.rule, finding.subject = "kubernetes-ignored-value", key
                findings.append(finding)
        return findings

    def remedy(self, finding: Finding, step: BalancerStep) -> Remedy:
        limit, seconds = step.behaviour.idle, wanted_idle(step)
        if finding.rule != IDLE_RULE or limit is None:
            return super().remedy(finding, step)
        if limit.setting.unknown:
            return Remedy(note=MAY_BE_RIGHT)
        if not seconds:
            return Remedy(note="this limit cannot be raised far enough")
        note = side_effect(self.kind, seconds)
        if self.kind == "classic":
            return Remedy(
                [Change(self.manifest.annotations, _CLASSIC_IDLE, str(seconds), seconds)],
                note=note,
                annotated=self.manifest,
            )
        places = [*self.places, *(self.listener_places[one] for one in step.forward.listeners if one.protocol != "TLS")]
        places = [
            place for place in places if self.places or (place.seconds or TCP_IDLE.default) <= step.response.silence
        ]
        if not places:
            return Remedy(note="the setting belongs in a LoadBalancerConfiguration")
        seconds = max(seconds, *(int(min(place.seconds or 0, limit.ceiling or 0)) for place in places))
        is_own = all(place.manifest is self.manifest for place in places)
        return Remedy(
            [place.change(seconds) for place in places], note=note, annotated=self.manifest if is_own else None
        )


class _Group:
    """The Ingresses that share one ALB, and so one idle timeout."""

    def __init__(self, name: str, members: Sequence[Manifest], parameters: Manifest | None) -> None:
        self.name = name
        self.members = members
        self.from_class = listed(parameters, IDLE_KEY)
        own = [annotated(member, _ATTRIBUTES, IDLE_KEY) for member in members]
        setting = sorted((place for place in own if place.text is not None), key=lambda place: place.seconds or 0)
        # IngressClassParams beats the annotations.
        self.places = self.from_class or setting
        self.refusals = [fault for place in self.from_class for fault in place.refusals(IDLE)] or self._conflict()

    def _conflict(self) -> list[tuple[Finding, Remedy]]:
        known = [place for place in self.places if place.seconds]
        if not known or known[0].seconds == known[-1].seconds:
            return []
        low, high = known[0], known[-1]
        # In different directories they may well be for different clusters.
        is_certain = low.manifest.directory == high.manifest.directory
        finding = Finding(
            Severity.ERROR if is_certain else Severity.WARNING,
            Verdict.UNKNOWN,
            f'the group "{self.name}" shares one ALB, but sets {IDLE_KEY} to both {low.text} and {high.text}',
            entry_span(low.holder),
            consequence=NOT_APPLIED,
            advice=f"write {high.text} in each, or set it in only one Ingress of the group",
            related=(Label(entry_span(high.holder), f"{high.manifest.title} sets {high.text}"),),
            subject=self.name,
            rule="kubernetes-group-conflict",
        )
        changes = [place.change(high.seconds or 0) for place in known if place.seconds != high.seconds]
        return [(finding, Remedy(changes) if is_certain else Remedy(note="these may be for different clusters"))]


class Balancers:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._parameters: dict[Manifest, Manifest | None] = {}
        self._members: dict[str, list[Manifest]] = {}
        self._groups: dict[Manifest, _Group] = {}
        self._auto_mode: set[Manifest] = set()

    @cached_property
    def _has_tcp_udp_gate(self) -> bool:
        return has_tcp_udp_gate(self._cluster)

    def join(self, ingress: Manifest, served: Served) -> None:
        """Every ALB Ingress joins before the first is asked for."""
        # The controller's chart gives the parameters the name of the class.
        own = served.ingress_class
        name = own.spec["parameters"]["name"] if own else Value(served.class_name, ingress.span)
        self._parameters[ingress] = parameters = self._cluster.find("IngressClassParams", name, ingress)
        version = parameters.body["apiVersion"].partial if parameters else ""
        if served.identifier == AUTO_MODE or version.startswith("eks.amazonaws.com/"):
            self._auto_mode.add(ingress)
        self._members.setdefault(self._group_name(ingress), []).append(ingress)

    def _group_name(self, ingress: Manifest) -> str:
        parameters = self._parameters[ingress]
        name = parameters and parameters.spec["group"]["name"]
        # Auto Mode groups by class only: https://docs.aws.amazon.com/eks/latest/userguide/auto-configure-alb.html
        if not name and ingress not in self._auto_mode:
            name = ingress.annotations[_GROUP_NAME]
        return name.text or name.span.text if name else ""

    def _group(self, ingress: Manifest) -> _Group:
        if ingress not in self._groups:
            name = self._group_name(ingress)
            for members in _environments(self._members[name]) if name else [[ingress]]:
                self._groups |= dict.fromkeys(members, _Group(name, members, self._parameters[members[0]]))
        return self._groups[ingress]

    def of_ingress(self, ingress: Manifest) -> Balancer:
        group, own = self._group(ingress), annotated(ingress, _ATTRIBUTES, IDLE_KEY)
        others = "another Ingress of the group" if group.name else "IngressClassParams"
        idle = unset(IDLE_KEY, IDLE, f", unless {others} or an earlier annotation has set another")
        if group.places:
            place = own if own.text is not None and not group.from_class else group.places[-1]
            idle = place.setting("" if place is own else f"set for the whole ALB by {place.manifest.title}")
        balancer = Balancer(ingress, "application", idle, self._cluster)
        # In a group that sets none, every member's fix goes to the same place, so that they cannot conflict.
        balancer.places = group.places or [annotated(group.members[0], _ATTRIBUTES, IDLE_KEY)]
        balancer.table = (group,)
        if ingress in self._auto_mode:
            balancer.ignored[_GROUP_NAME] = "EKS Auto Mode", None
        balancer.refusals = [*group.refusals, *([] if group.from_class else own.refusals(IDLE))]
        balancer.idle_change = f"put {IDLE_KEY}={{seconds}} in the annotation {_ATTRIBUTES}"
        if group.from_class:
            balancer.idle_change = f"set {IDLE_KEY} to {{seconds}} in the IngressClassParams, which beats annotations"
        return balancer

    def service_rules(self, services: Iterable[Manifest]) -> Iterator[Rule]:
        """For Services of the type LoadBalancer."""
        for service in services:
            ports = [port for port in (service.spec["ports"] or service.spec["port"]).items if _is_web(port)]
            if ports and (balancer := self._of_service(service, ports)):
                yield Rule(
                    balancer, balancer.table, "", "/", Match.START, service.span, service.body["metadata"]["name"]
                )

    def _of_service(self, service: Manifest, ports: Sequence[Value]) -> Balancer | None:
        """None unless the Service says which kind of AWS load balancer it gets."""
        annotations = service.annotations
        kind = annotations[f"{SERVICE_PREFIX}type"].text or service.field(service.spec, "loadBalancerClass").text or ""
        if "nlb" not in kind and kind != "external":
            if not annotations[_CLASSIC_IDLE].known:
                return None
            idle = annotations[_CLASSIC_IDLE].setting("connection-idle-timeout", None)
            balancer = Balancer(service, "classic", idle, self._cluster)
            balancer.idle_change = f'set the annotation {_CLASSIC_IDLE}: "{{seconds}}"'
            return balancer
        balancer = Balancer(service, "network", None, self._cluster)
        for port, protocol in listener_protocols(service, ports, gate=self._has_tcp_udp_gate):
            number = port["port"]
            place = plain = annotated(service, f"{_LISTENER_ATTRIBUTES}.TCP-{number.text}", TCP_IDLE_KEY)
            if protocol not in ("TCP", "TLS"):
                place = plain._replace(key=f"{_LISTENER_ATTRIBUTES}.{protocol}-{number.text}")
                balancer.ignored[plain.key] = f"a {protocol} listener", plain.seconds
            idle = unset(TCP_IDLE_KEY, TCP_IDLE) if place.text is None else place.setting()
            listener = Listener(number.span, number.number, protocol, idle=idle)
            listener.idle_change = f"put {TCP_IDLE_KEY}={{seconds}} in the annotation {place.key}"
            balancer.listeners.append(listener)
            balancer.listener_places[listener] = place
            balancer.refusals = [*balancer.refusals, *place.refusals(TCP_IDLE)]
        return balancer


def _configuration(cluster: Cluster, owner: Manifest | None) -> Manifest | None:
    if owner is None:
        return None
    reference = owner.spec["infrastructure"]["parametersRef"] or owner.spec["parametersRef"]
    find = partial(cluster.find, "LoadBalancerConfiguration", reference["name"], owner)
    # A kustomization may move it into the namespace.
    return find(reference["namespace"].text or owner.namespace) or find()


def balancer_of_route(
    cluster: Cluster, route: Manifest, gateway: Manifest | None, gateway_class: Manifest | None
) -> Balancer:
    """The route's own timeouts are not supported here."""
    own, shared = _configuration(cluster, gateway), _configuration(cluster, gateway_class)
    # Only the class's mergingMode counts: pkg/gateway/lb_config_merger.go.
    gateway_wins = shared and shared.spec["mergingMode"].text == "prefer-gateway"
    first, second = (own, shared) if gateway_wins else (shared, own)
    places = listed(first, IDLE_KEY) or listed(second, IDLE_KEY)
    idle = places[0].setting(f"set by {places[0].manifest.title}") if places else unset(IDLE_KEY, IDLE)
    balancer = Balancer(route, "application", idle, cluster)
    balancer.places = places
    where = places[0].manifest.title if places else "the Gateway's LoadBalancerConfiguration"
    balancer.idle_change = f"set {IDLE_KEY} to {{seconds}} in {where}"
    return balancer


def _is_web(port: Value) -> bool:
    is_named_so = re.match("http|web", port["name"].text or "")
    return (
        port["port"].known and port["protocol"].text != "UDP" and bool(port["port"].number in _WEB_PORTS or is_named_so)
    )


def _environments(members: Sequence[Manifest]) -> list[list[Manifest]]:
    """A group that holds one Ingress twice is several groups, one a directory. So is each overlay's."""
    has_twins = len({(member.overlay, member.title) for member in members}) < len(members)
    by_place: dict[str, list[Manifest]] = {}
    for member in members:
        by_place.setdefault(member.directory if has_twins else member.overlay, []).append(member)
    return list(by_place.values())
