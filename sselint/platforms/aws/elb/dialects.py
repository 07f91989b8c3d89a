"""How Terraform, and CloudFormation with the API that it mirrors, spell the same things."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from sselint.model import Span
from sselint.platforms.aws.attributes import DRAIN_KEY, IDLE_KEY, TCP_IDLE_KEY
from sselint.platforms.aws.elb.model import DRAIN, IDLE, TCP_IDLE, Condition
from sselint.platforms.aws.elb.settings import WrittenLimit, attribute, condition
from sselint.platforms.aws.elb.transforms import Rewrite
from sselint.sources.values import Value

_COOKIES = ("lb_cookie", "app_cookie")


class Action(NamedTuple):
    kind: Value
    # The target groups that get some of the traffic.
    targets: list[Value]


class Dialect(Protocol):
    """The names of plain properties, and readers for those whose shape differs."""

    kind: str
    target_type: str
    balancer_link: str
    listener_link: str
    port: str
    protocol: str
    priority: str
    default_actions: str
    actions: str
    # The protocols of the listeners that carry TCP, and yet are not given their idle timeout.
    drops_tcp_idle_on: Sequence[str]

    def idle(self, values: Value, classic: bool) -> WrittenLimit: ...

    def tcp_idle(self, values: Value) -> WrittenLimit: ...

    def drain(self, values: Value) -> WrittenLimit: ...

    def classic_drain(self, values: Value) -> tuple[Value, WrittenLimit]:
        """Whether draining is on, and for how long."""

    def cookie(self, group: Value) -> Span | None:
        """Where a target group is made sticky by a cookie, if it is."""

    def targets(self, group: Value) -> list[Value]:
        """The targets that a target group names itself."""

    def action(self, values: Value) -> Action: ...

    def conditions(self, rule: Value) -> Iterator[Condition]: ...

    def rewrite(self, rule: Value) -> Rewrite | None: ...


class Terraform:
    kind, target_type = "load_balancer_type", "target_type"
    balancer_link, listener_link = "load_balancer_arn", "listener_arn"
    port, protocol, priority = "port", "protocol", "priority"
    default_actions, actions = "default_action", "action"
    # terraform-provider-aws, internal/service/elbv2/listener.go: listenerAttributes.
    drops_tcp_idle_on: Sequence[str] = ("TCP_UDP", "TCP_QUIC")

    def idle(self, values: Value, classic: bool) -> WrittenLimit:
        return WrittenLimit("idle_timeout", values["idle_timeout"], IDLE)

    def tcp_idle(self, values: Value) -> WrittenLimit:
        return WrittenLimit("tcp_idle_timeout_seconds", values["tcp_idle_timeout_seconds"], TCP_IDLE)

    def drain(self, values: Value) -> WrittenLimit:
        return WrittenLimit("deregistration_delay", values["deregistration_delay"], DRAIN)

    def classic_drain(self, values: Value) -> tuple[Value, WrittenLimit]:
        name = "connection_draining_timeout"
        return values["connection_draining"], WrittenLimit(name, values[name], DRAIN)

    def cookie(self, group: Value) -> Span | None:
        enabled, kind = group["stickiness"]["enabled"], group["stickiness"]["type"]
        return kind.span if kind.text in _COOKIES and (enabled.absent or enabled.flag) else None

    def targets(self, group: Value) -> list[Value]:
        return [group["target_id"]]

    def action(self, values: Value) -> Action:
        weighted = [group["arn"] for group in values["forward"]["target_group"].items if group["weight"].number != 0]
        return Action(values["type"], weighted or [values["target_group_arn"]])

    def conditions(self, rule: Value) -> Iterator[Condition]:
        for block in rule["condition"].items:
            yield from block_conditions(block)

    def rewrite(self, rule: Value) -> Rewrite | None:
        return block_rewrite(rule["transform"].items)


def block_rewrite(transforms: Iterable[Value]) -> Rewrite | None:
    return _rewrite((one["url_rewrite_config"]["rewrite"] for one in transforms), "regex", "replace")


def _rewrite(found: Iterable[Value], regex: str, replacement: str) -> Rewrite | None:
    """A rule has at most one, so one that is known rules out those that are not."""
    own = min(filter(None, found), key=lambda one: one.unknown, default=None)
    return None if own is None else Rewrite(own[regex].text, own[replacement].text, own.span)


def block_conditions(block: Value) -> Iterator[Condition]:
    subjects = {"path_pattern": "path", "host_header": "host", "http_request_method": "method"}
    for name, test in block.entries.items():
        if test:
            # A dynamic block over an unknown collection may be there or not, and its patterns are unknown too.
            yield condition(subjects.get(name, name), [test["values"]], [test["regex_values"]])
    if block.unknown:
        yield Condition("unknown")


class CloudFormation:
    kind, target_type = "Type", "TargetType"
    balancer_link, listener_link = "LoadBalancerArn", "ListenerArn"
    port, protocol, priority = "Port", "Protocol", "Priority"
    default_actions, actions = "DefaultActions", "Actions"
    drops_tcp_idle_on: Sequence[str] = ()

    def idle(self, values: Value, classic: bool) -> WrittenLimit:
        if classic:
            return WrittenLimit("ConnectionSettings.IdleTimeout", values["ConnectionSettings"]["IdleTimeout"], IDLE)
        return attribute(values["LoadBalancerAttributes"], IDLE_KEY, IDLE)

    def tcp_idle(self, values: Value) -> WrittenLimit:
        return attribute(values["ListenerAttributes"], TCP_IDLE_KEY, TCP_IDLE)

    def drain(self, values: Value) -> WrittenLimit:
        return attribute(values["TargetGroupAttributes"], DRAIN_KEY, DRAIN)

    def classic_drain(self, values: Value) -> tuple[Value, WrittenLimit]:
        policy = values["ConnectionDrainingPolicy"]
        return policy["Enabled"], WrittenLimit("the connection draining timeout", policy["Timeout"], DRAIN)

    def cookie(self, group: Value) -> Span | None:
        pairs = {item["Key"].text: item["Value"] for item in group["TargetGroupAttributes"].items}
        enabled, kind = pairs.get("stickiness.enabled"), pairs.get("stickiness.type")
        return enabled.span if enabled and enabled.flag and kind and kind.text in _COOKIES else None

    def targets(self, group: Value) -> list[Value]:
        return [target["Id"] for target in group["Targets"].items]

    def action(self, values: Value) -> Action:
        groups = values["ForwardConfig"]["TargetGroups"].items
        weighted = [group["TargetGroupArn"] for group in groups if group["Weight"].number != 0]
        return Action(values["Type"], weighted or [values["TargetGroupArn"]])

    def conditions(self, rule: Value) -> Iterator[Condition]:
        fields = {
            "path-pattern": ("path", "PathPatternConfig"),
            "host-header": ("host", "HostHeaderConfig"),
            "http-request-method": ("method", "HttpRequestMethodConfig"),
        }
        for test in rule["Conditions"].items:
            by_config = (field for field in fields.values() if test[field[1]].known)
            subject, config = fields.get(test["Field"].partial) or next(by_config, ("other", ""))
            levels = (test, test[config])
            yield condition(subject, [level["Values"] for level in levels], [level["RegexValues"] for level in levels])

    def rewrite(self, rule: Value) -> Rewrite | None:
        return _rewrite((one["UrlRewriteConfig"]["Rewrites"] for one in rule["Transforms"].items), "Regex", "Replace")
