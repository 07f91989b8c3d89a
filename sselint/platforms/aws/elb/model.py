"""Load balancers, their listeners and their target groups, whatever describes them."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from sselint.model import Edit, Finding, Hop, Origin, Request, Setting, Span, Target
from sselint.model.index import ByPrefix, grouped
from sselint.platforms.aws.attributes import DRAIN_KEY, IDLE_KEY, TCP_IDLE_KEY
from sselint.platforms.aws.elb.transforms import Rewrite
from sselint.sources.patterns import anchored_start


class Bounds(NamedTuple):
    """A setting's default and range, in seconds."""

    default: int
    least: int
    most: int


# As botocore's elbv2 model documents these keys.
IDLE = Bounds(60, 1, 4000)
TCP_IDLE = Bounds(350, 60, 6000)
DRAIN = Bounds(300, 0, 3600)
# The API's model stops a Classic load balancer here. Values up to 4000 may be accepted, so they are not flagged.
CLASSIC_CEILING = 3600
# The listeners that report a TCP idle timeout.
TCP_PROTOCOLS = ("TCP", "TCP_UDP", "TCP_QUIC")
TITLES = {"application": "ALB", "network": "NLB", "classic": "Classic load balancer"}

# Makes the edit that sets a limit to so many seconds. Raises NotEditable.
Editor = Callable[[int], Edit]


@dataclass(eq=False, repr=False)
class TargetGroup:
    name: str
    span: Span
    # None where it was not in the input.
    drain: Setting[float] | None = None
    target_type: Setting[str] | None = None
    drain_change: str = f"set {DRAIN_KEY} to {{seconds}}"
    region: Span | None = None
    # Where it is made sticky by a cookie.
    cookie: Span | None = None
    # The aliases of its targets, such as the ALB behind an NLB.
    targets: set[str] = field(default_factory=set)
    # The ECS containers that it holds, each with its port.
    containers: list[Target] = field(default_factory=list)
    faults: list[Finding] = field(default_factory=list)

    @property
    def is_lambda(self) -> bool:
        return bool(self.target_type and (self.target_type.value or "").lower() == "lambda")


class Condition(NamedTuple):
    """Holds if any pattern matches. A pattern is None where it is unknown."""

    # "path", "host", "method", or anything else for what a stream does not say.
    subject: str
    patterns: Sequence[str | None] = ()
    regexes: Sequence[str | None] = ()


@dataclass(eq=False, repr=False)
class Rule:
    span: Span
    # None where it is unknown.
    priority: float | None = None
    conditions: Sequence[Condition] = ()
    groups: Sequence[TargetGroup] = ()
    # The action by which the load balancer answers itself, such as "redirect". Empty if it forwards.
    answer: str = ""
    # False where the rule may not exist.
    certain: bool = True
    rewrite: Rewrite | None = None

    @property
    def starts(self) -> set[str]:
        """Each path that it matches begins with one of these."""
        own = next((test for test in self.conditions if test.subject == "path"), Condition(""))
        starts = {re.split(r"[*?]", pattern or "")[0] for pattern in own.patterns}
        return starts | {anchored_start(regex or "") for regex in own.regexes} or {""}

    @property
    def hosts(self) -> list[str]:
        """The only hosts that it matches. Empty where it does not spell them all."""
        own = next((test for test in self.conditions if test.subject == "host" and not test.regexes), Condition(""))
        hosts = [host.lower() for host in own.patterns if host and not {"*", "?"} & set(host)]
        return hosts if len(hosts) == len(own.patterns) else []

    def sends(self, request: Request) -> Request:
        return self.rewrite.on_url(request) if self.rewrite else request


@dataclass(eq=False, repr=False)
class Listener:
    span: Span
    port: float | None = None
    protocol: str = ""
    default: Rule | None = None
    rules: list[Rule] = field(default_factory=list)
    # An NLB keeps its idle timeout here.
    idle: Setting[float] | None = None
    idle_change: str = f"set {TCP_IDLE_KEY} to {{seconds}} on the listener"
    editor: Editor | None = None
    # What --emit calls it: an ARN, an address or a logical id.
    identifier: str = ""
    region: Span | None = None
    faults: list[Finding] = field(default_factory=list)
    # What describes it has no way to change the idle timeout.
    ignores_idle: bool = False

    def rules_for(self, path: str | None, host: str | None = None) -> list[Rule]:
        """Less those that cannot match, so that routing a request for each rule takes linear time."""
        if path is None:
            return self.rules
        indexes = filter(None, map(self._by_host.get, (host, "") if host else [None]))
        return [self.rules[place] for place in sorted(place for index in indexes for place in index.starting(path))]

    @cached_property
    def _by_host(self) -> dict[str | None, ByPrefix[int]]:
        """All rules are under None, and those for any host under the empty name."""
        starts = ((rule, start, place) for place, rule in enumerate(self.rules) for start in rule.starts)
        by_host = grouped((host, (start, at)) for rule, start, at in starts for host in (None, *(rule.hosts or [""])))
        return {host: ByPrefix(own) for host, own in by_host.items()}

    @property
    def is_fixed(self) -> bool:
        return self.protocol == "TLS" or self.ignores_idle

    @property
    def idle_limit(self) -> Setting[float] | None:
        if self.protocol != "TLS":
            return self.idle
        return Setting("the idle timeout of a TLS listener", TCP_IDLE.default, Origin.DEFAULT, self.span, "it is fixed")


class LoadBalancer(Hop):
    """`kind` is a key of TITLES, or empty where only some listeners or target groups are in the input."""

    platform = "alb"
    idle_change = f"set {IDLE_KEY} to {{seconds}}"
    editor: Editor | None = None
    # The format that describes it, and what --emit calls it there.
    format = "api"
    # As on Resource.
    scope = ""
    identifier = ""
    aws_region = ""
    # Every rule is known, as in an account. Files often leave a shared load balancer's rules to other stacks.
    has_all_rules = False
    # Its controller refuses the settings, so those in force are not known.
    is_in_doubt = False

    def __init__(
        self,
        name: str,
        span: Span,
        kind: str = "application",
        idle: Setting[float] | None = None,
    ) -> None:
        super().__init__(name, span)
        self.kind = kind
        self.idle = idle
        self.listeners: list[Listener] = []
        # Groups that a stream reaches whatever the listeners say.
        self.groups: list[TargetGroup] = []
        # Groups that it may reach, through a rule whose target is not known.
        self.spare_groups: list[TargetGroup] = []
        # Settings of its own that AWS ignores or refuses. Each has its `rule` set.
        self.faults: list[Finding] = []
        self.region = span

    def tightest(self, listeners: Sequence[Listener], silence: float = float("inf")) -> Listener | None:
        """The NLB listener to report: the shortest limit that cuts, else an unknown one, else the shortest."""
        limits = [(limit.value, listener) for listener in listeners if (limit := listener.idle_limit)]
        if self.kind != "network" or not limits:
            return None
        return min(limits, key=lambda pair: (silence, 1) if pair[0] is None else (pair[0], 0))[1]

    @property
    def all_rules(self) -> list[Rule]:
        return [rule for listener in self.listeners for rule in (*listener.rules, listener.default) if rule]

    @property
    def all_groups(self) -> list[TargetGroup]:
        return [*self.groups, *self.spare_groups, *(group for rule in self.all_rules for group in rule.groups)]

    def regions(self) -> Sequence[Span]:
        regions = [self.region, *(listener.region for listener in self.listeners)]
        return [region for region in dict.fromkeys(regions + [region for _, region in self.route_regions()]) if region]

    def route_regions(self) -> Iterable[tuple[object, Span]]:
        return [(group, group.region) for group in self.all_groups if group.region and group.region != self.region]
