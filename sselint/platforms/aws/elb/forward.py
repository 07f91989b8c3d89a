"""One request at a load balancer, and what that does to the response."""

import re
from collections.abc import Sequence

from sselint.checks.limits import raised_within
from sselint.model import Behaviour, Forward, Limit, Request, Response, Setting, Severity, Step, Target, Verdict
from sselint.platforms.aws.elb.model import (
    CLASSIC_CEILING,
    DRAIN,
    IDLE,
    TCP_IDLE,
    Listener,
    LoadBalancer,
    Rule,
    TargetGroup,
)

IDLE_RULE = "alb-idle-timeout"
_KEEP_ALIVE_MARGIN = 20


def keep_alive_for(idle: float) -> int:
    """The backend keep-alive that outlasts a load balancer's idle timeout."""
    return int(idle) + _KEEP_ALIVE_MARGIN


def side_effect(kind: str, seconds: int) -> str:
    """What else has to change when an idle timeout is raised to `seconds`."""
    if kind != "network":
        return f"the backend's keep-alive must then be longer (nginx: keepalive_timeout {keep_alive_for(seconds)}s;)"
    if seconds > TCP_IDLE.default:
        return "targets on Nitro v6 instances then need TcpEstablishedTimeout raised as well"
    return ""


def ceiling_of(kind: str, listener: Listener | None = None) -> int:
    """The most that the idle timeout can be raised to."""
    if kind == "network":
        return TCP_IDLE.default if listener and listener.is_fixed else TCP_IDLE.most
    return CLASSIC_CEILING if kind == "classic" else IDLE.most


class BalancerForward(Forward[LoadBalancer]):
    # The request goes to this group only if a rule that cannot be decided says so.
    is_doubtful = False
    # The listener rules that can send it there.
    rules: Sequence[Rule] = ()

    def __init__(
        self, hop: LoadBalancer, request: Request, listeners: Sequence[Listener], group: TargetGroup | None
    ) -> None:
        name = (
            re.sub(r'\[\d+\]|["\]]', "", group.name).replace("[", ".").replace(" ", ".").rpartition(".")[2]
            if group
            else ""
        )
        own = [Target(words=name, references=frozenset(group.targets if group else ()))]
        super().__init__(hop, request, (group and group.containers) or own)
        self.listeners = listeners
        self.route = self.group = group

    def behaviour(self, response: Response) -> Behaviour:
        # A part whose load balancer is not in the input cannot be said to stream.
        at_best = Verdict.UNKNOWN if self.hop.is_in_doubt or not self.hop.kind else Verdict.STREAMS
        return Behaviour(response, self._idle(response.silence), drain=self._drain(), at_best=at_best)

    def _idle(self, silence: float) -> Limit | None:
        hop, listener = self.hop, self.hop.tightest(self.listeners, silence)
        setting, ceiling = listener.idle_limit if listener else hop.idle, ceiling_of(hop.kind, listener)
        if setting is None:
            return None
        caveat = side_effect(hop.kind, raised_within(silence, ceiling) or 0).replace(" then ", " ")
        return Limit(
            IDLE_RULE,
            setting._replace(span=setting.span or (listener.span if listener else None)),
            (listener or hop).idle_change,
            ceiling,
            caveat and f". If you raise it, {caveat}",
        )

    def _drain(self) -> Limit | None:
        group = self.group
        if not (group and group.drain) or group.is_lambda:
            return None
        name = group.drain.name if group.drain.unknown else f"the draining of {group.name}"
        setting: Setting[float] = group.drain._replace(name=name, span=group.drain.span or group.span)
        sees = "a deploy or a scale-in cuts the streams that are still running after {limit}"
        change = f"{group.drain_change}, or have the client resume"
        return Limit("alb-short-draining", setting, change, DRAIN.most, consequence=sees, severity=Severity.NOTE)


BalancerStep = Step[BalancerForward]


def wanted_idle(step: BalancerStep) -> int | None:
    """None where the idle timeout cannot be raised far enough."""
    limit = step.behaviour.idle
    return limit and raised_within(step.response.silence, limit.ceiling)


def idle_seconds(step: BalancerStep) -> float:
    return (step.behaviour.idle and step.behaviour.idle.setting.value) or 0
