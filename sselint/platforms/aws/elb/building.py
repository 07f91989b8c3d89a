"""One resource's values as a load balancer, a listener, a rule or a target group."""

from collections.abc import Callable, Iterable

from sselint.model import Origin, Setting, Span
from sselint.platforms.aws.attributes import TCP_IDLE_KEY
from sselint.platforms.aws.elb.dialects import Action, CloudFormation, Dialect, Terraform
from sselint.platforms.aws.elb.model import TCP_IDLE, TITLES, Listener, LoadBalancer, Rule, TargetGroup
from sselint.platforms.aws.elb.resource_types import CLASSICS
from sselint.platforms.aws.elb.settings import attribute, misspelt_keys
from sselint.sources.resource import Resource
from sselint.sources.values import Value

_ANSWERS = ("fixed-response", "redirect")
_NETWORK_PROTOCOLS = ("TCP", "TLS", "UDP", "TCP_UDP", "QUIC", "TCP_QUIC")
GroupFinder = Callable[[Value], Iterable[TargetGroup]]


def dialect_of(resource: Resource) -> Dialect:
    return CloudFormation() if resource.type.startswith("AWS::") else Terraform()


def is_source(resource: Resource) -> bool:
    """Whether people wrote it. Providers and services fill in values that apply to other kinds of load balancer."""
    return resource.format in ("terraform", "cloudformation")


def identifier(resource: Resource) -> str:
    return resource["arn"].partial if resource.format == "api" else resource.address


def build_balancer(resource: Resource, listeners: list[Listener]) -> LoadBalancer | None:
    """None for a Gateway Load Balancer, which forwards packets to appliances and is no hop of a stream."""
    dialect, classic = dialect_of(resource), resource.type in CLASSICS
    declared, limit = resource[dialect.kind], dialect.idle(resource.values, classic)
    kind = "classic" if classic else (declared.text or "").strip().lower()
    if kind == "gateway":
        return None
    protocols = {listener.protocol for listener in listeners} - {""}
    if kind not in TITLES:
        kind = "network" if declared and protocols.intersection(_NETWORK_PROTOCOLS) else "application"
    hop = LoadBalancer(f"{TITLES[kind]} {resource.address}".strip(), resource.span, kind, limit.setting)
    hop.listeners, hop.region, hop.aliases = listeners, resource.region, resource.aliases - {""}
    hop.format, hop.identifier = resource.format, identifier(resource)
    if kind == "network":
        _as_network(hop, resource, dialect)
        return hop
    if declared.unknown and not protocols and limit.value.absent:
        provenance = f"the default depends on the type: {declared.provenance}"
        hop.idle = Setting(limit.name, None, Origin.UNKNOWN, declared.span, provenance)
    hop.idle_change, hop.editor, hop.faults = limit.change, limit.edit, limit.faults()
    if limit.attributes:
        misplaced = attribute(limit.attributes, TCP_IDLE_KEY, TCP_IDLE)
        hop.faults += misplaced.without_effect("an Application Load Balancer", f"set {limit.name} instead")
    if classic:
        hop.groups = _classic_instances(resource, dialect)
    return hop


def _as_network(hop: LoadBalancer, resource: Resource, dialect: Dialect) -> None:
    name = dialect.tcp_idle(resource.values).name
    hop.idle = Setting(
        name, TCP_IDLE.default, Origin.DEFAULT, None, "no listener is in the input, so this is the default"
    )
    hop.idle_change = f"set {name} to {{seconds}} on its TCP listener"
    limit = dialect.idle(resource.values, classic=False)
    if is_source(resource):
        where, advice = "a Network Load Balancer", f"remove it, and set {name} on a TCP listener"
        hop.faults = [*limit.without_effect(where, advice), *misspelt_keys(limit.attributes)]
        if limit.attributes:
            hop.faults += attribute(limit.attributes, TCP_IDLE_KEY, TCP_IDLE).without_effect(f"{where} itself", advice)


def _classic_instances(resource: Resource, dialect: Dialect) -> list[TargetGroup]:
    enabled, limit = dialect.classic_drain(resource.values)
    if resource.format == "api" and not enabled:
        return []
    drain, change = limit.setting, limit.change
    if enabled.absent or enabled.flag is False:
        span = enabled.span if enabled else None
        drain = Setting(limit.name, 0, enabled.origin, span, "connection draining is off")
        change = f"turn connection draining on, and {change}"
    return [TargetGroup("the load balancer", resource.span, drain, drain_change=change)]


def build_listener(resource: Resource, values: Value, protocol: str = "") -> Listener:
    """`values` are the resource's own, or those of one listener among a module's arguments."""
    dialect = dialect_of(resource)
    protocol = (values[dialect.protocol].text or protocol).strip().upper()
    span = resource.span if values is resource.values else values.span
    listener = Listener(span, values[dialect.port].number, protocol, identifier=identifier(resource))
    listener.region = resource.region
    limit = dialect.tcp_idle(values)
    # State holds what the API reported.
    if protocol in dialect.drops_tcp_idle_on and resource.format != "state":
        listener.ignores_idle = True
        reason = f"Terraform applies {limit.name} to TCP listeners only, so this is the default"
        listener.idle = Setting(limit.name, TCP_IDLE.default, Origin.DEFAULT, span, reason)
        if is_source(resource) and limit.value.number != TCP_IDLE.default:
            advice = "remove it, and send a heartbeat or use a TCP listener"
            listener.faults = limit.without_effect(f"a {protocol} listener", advice)
    elif protocol not in ("HTTP", "HTTPS", "TLS"):
        listener.idle, listener.editor, listener.faults = limit.setting, limit.edit, limit.faults()
        listener.idle_change = f"{limit.change} on the listener"
    elif is_source(resource) and protocol == "TLS":
        advice = f"remove it, and send a heartbeat or use a TCP listener: the limit is fixed at {TCP_IDLE.default}s"
        if limit.value.number != TCP_IDLE.default:
            listener.faults = limit.without_effect("a TLS listener", advice)
    elif is_source(resource):
        listener.faults = limit.without_effect(
            "an HTTP listener", "remove it, and set the load balancer's idle timeout"
        )
    return listener


def build_group(resource: Resource, values: Value, name: str) -> TargetGroup:
    dialect = dialect_of(resource)
    limit, kind = dialect.drain(values), values[dialect.target_type].text_setting(dialect.target_type, "instance")
    span = resource.span if values is resource.values else values.span
    # A listing of target groups says nothing of their attributes.
    drain = None if resource.format == "api" and limit.value.absent else limit.setting
    group = TargetGroup(
        f"target group {name}".strip(), span, drain, kind, limit.change, resource.region, dialect.cookie(values)
    )
    group.targets = {link for target in dialect.targets(values) for link in target.links}
    if not group.is_lambda:
        group.faults = limit.faults()
    return group


def build_rule(span: Span, actions: Iterable[Action], find: GroupFinder) -> Rule:
    """A rule with no conditions yet. Actions that only authenticate come before the one that decides."""
    rule = Rule(span)
    kinds = []
    for action in actions:
        kinds.append(action.kind.partial.lower())
        if kinds[-1] not in _ANSWERS:
            rule.groups = [*rule.groups, *(group for target in action.targets for group in find(target))]
    # Dynamic blocks over unknown collections offer several actions, of which forwarding may be the real one.
    if "forward" not in kinds and not rule.groups:
        rule.answer = next((kind for kind in kinds if kind in _ANSWERS), "")
    return rule
