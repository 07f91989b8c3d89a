"""Which target groups a request reaches."""

from collections.abc import Iterable, Iterator, Sequence

from sselint.model import InputError, Proxy, Request, Span, Tier
from sselint.model.index import grouped
from sselint.model.logic import all_of, any_of
from sselint.platforms.aws.elb.forward import BalancerForward
from sselint.platforms.aws.elb.model import Condition, Listener, LoadBalancer, Rule, TargetGroup
from sselint.sources.patterns import glob_matches, literal_prefixes, search
from sselint.sources.resource import home_of

_NOT_FOR_STREAMS = ("UDP", "GENEVE", "QUIC")
_NO_GROUP: Sequence[TargetGroup | None] = (None,)


class Balancer(Proxy):
    tier = Tier.BALANCER

    def __init__(self, hop: LoadBalancer) -> None:
        self.hop = hop
        self.names, self.config = hop.aliases, hop.span
        self._has_groups = bool(hop.all_groups)
        # Files in which nothing forwards have left the rules to other stacks.
        self.is_complete = bool(hop.all_rules) and (hop.has_all_rules or any(not rule.answer for rule in hop.all_rules))

    @property
    def home(self) -> str | None:
        return home_of(self.hop.scope) or super().home

    @property
    def group(self) -> object:
        """Stacks that each have target groups of their own are alternative deployments."""
        return self.hop.scope if self._has_groups else Balancer

    @property
    def hosts(self) -> Sequence[str | None]:
        """The only hosts that it forwards. None stands for any."""
        hosts = [host for rule in self.hop.all_rules if not rule.answer for host in (*rule.hosts,) or (None,)]
        return hosts if self.is_complete else [None]

    def samples(self) -> Iterable[BalancerForward]:
        samples = self.route(Request())
        for sample in samples:
            # Asked with no host, the path that undoes one rule's rewrite would be tried on every other host's rule.
            hosts = {next(iter(rule.hosts), None) for rule in sample.rules}
            if len(hosts) == 1 and any(rule.rewrite for rule in sample.rules):
                sample.request = sample.sent = Request(host=hosts.pop())
        return samples or [
            BalancerForward(self.hop, Request(), self.hop.listeners, group) for group in self.hop.groups or _NO_GROUP
        ]

    def route(self, request: Request) -> Sequence[BalancerForward]:
        hop, listeners = self.hop, listeners_for(self.hop, request)
        forwarding = [[rule for rule in outcomes(listener, request) if not rule.answer] for listener in listeners]
        if self.is_complete and not any(forwarding):
            return []
        sure = set(hop.groups).union(
            *(set.intersection(*(set(rule.groups) for rule in own)) for own in forwarding if own)
        )
        rules = [rule for own in forwarding for rule in own]
        by_group = grouped((group, rule) for rule in rules for group in rule.groups or hop.spare_groups or _NO_GROUP)
        groups = list(dict.fromkeys([*hop.groups, *by_group])) or _NO_GROUP
        has_servers = any(group and not group.is_lambda for group in groups)
        forwards = []
        for group in groups:
            by_path = grouped((rule.sends(request).path, rule) for rule in by_group.get(group, ()))
            for alike in by_path.values() or [[]]:
                forward = BalancerForward(hop, request, listeners, group)
                forward.rules, forward.sent = alike, alike[0].sends(request) if alike else request
                forward.prefixes = [prefix for rule in forward.rules for prefix in _prefixes(rule)]
                forward.is_doubtful = has_servers and group not in sure
                forwards.append(forward)
        return forwards

    def candidates(self, sample: BalancerForward, path: str) -> Iterator[str]:
        yield path
        for rule in sample.rules:
            if rule.rewrite:
                regexes = (regex for test in rule.conditions if test.subject == "path" for regex in test.regexes)
                spelled = [prefix for regex in regexes for prefix in literal_prefixes(regex or "")]
                yield from rule.rewrite.undone(path, spelled + _prefixes(rule))


def _prefixes(rule: Rule) -> list[str]:
    return [pattern.partition("*")[0] or "/" for pattern in _named(rule, "path") or ["/"] if pattern]


def _named(rule: Rule, subject: str) -> Sequence[str | None]:
    own = (condition for condition in rule.conditions if condition.subject == subject and not condition.regexes)
    return next((condition.patterns for condition in own), ())


def listeners_for(balancer: LoadBalancer, request: Request) -> list[Listener]:
    """Those on the request's port. If there is none, a CDN in front has changed the port, so any may serve."""
    usable = [listener for listener in balancer.listeners if listener.protocol not in _NOT_FOR_STREAMS]
    port = request.asked_port
    if not any(listener.port == port for listener in usable if port):
        return usable
    return [listener for listener in usable if listener.port in (port, None)]


def outcomes(listener: Listener, request: Request) -> list[Rule]:
    """The rules that can decide the request, the lowest priority number first."""
    verdicts = [(rule, _matches(rule, request)) for rule in listener.rules_for(request.path, request.asked_host)]
    possible = [(rule, matches) for rule, matches in verdicts if matches is not False]
    rules = []
    for rule, matches in sorted(possible, key=lambda pair: pair[0].priority or 0):
        rules.append(rule)
        if matches and rule.priority is not None:
            return rules
    if any(matches for _, matches in possible):
        return rules
    # A listener that is not in the input has other rules, of which nothing is known.
    return [*rules, listener.default] if listener.default else rules


def _matches(rule: Rule, request: Request) -> bool | None:
    return all_of([*(_holds(one, request, rule.span) for one in rule.conditions), rule.certain or None])


def _holds(condition: Condition, request: Request, where: Span) -> bool | None:
    text = {"path": request.path, "host": request.asked_host, "method": request.method}.get(condition.subject)
    if text is None:
        everything = {"path": ("*", "/*"), "host": ("*",)}.get(condition.subject, ())
        return any(pattern in everything for pattern in condition.patterns) or None
    fold = condition.subject == "host"
    patterns = [pattern and pattern.lower() for pattern in condition.patterns] if fold else condition.patterns
    results = {None if pattern is None else glob_matches(pattern, text) for pattern in patterns}
    results |= {None if regex is None else _regex(regex, text, fold, where) for regex in condition.regexes}
    return any_of(results) if results else None


def _regex(pattern: str, text: str, fold: bool, where: Span) -> bool | None:
    """Undecided where it cannot be run, or where the answer hangs on whether AWS anchors it."""
    try:
        found = search(pattern, text, where, ignore_case=fold)
    except InputError:
        return None
    return False if found is None else pattern.startswith("^") or found[0] == text or None
