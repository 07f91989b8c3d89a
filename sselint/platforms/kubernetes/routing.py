"""Which rule takes a request."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property

from sselint.model import Forward, Hop, Proxy, Request, Target
from sselint.model.index import ByPrefix, grouped
from sselint.platforms.kubernetes.hops import Match, Rule
from sselint.sources.values import Value


def host_of(value: Value) -> str | None:
    return None if value.unknown else (value.text or "").lower()


def service_named(host: Value) -> Value:
    """`api.prod.svc.cluster.local` is the Service `api`."""
    found = re.fullmatch(r"([\w-]+)\.[\w-]+\.svc(?:\..*)?", host.text or "")
    return host.but(data=found[1]) if found else host


def host_matches(pattern: str | None, host: str) -> bool:
    return not pattern or pattern == host or (pattern.startswith("*.") and host.endswith(pattern[1:]))


class VirtualHost(Proxy):
    """The rules that one controller, load balancer or gateway has for one host."""

    # Other repositories can add rules.
    is_complete = False

    def __init__(self, rules: Sequence[Rule], targets: Callable[[Rule], Sequence[Target]]) -> None:
        self.rules = rules
        self._targets = targets
        hop = rules[0].hop
        self.tier = hop.tier
        self.config, self.names = hop.span, [*hop.aliases, rules[0].host or ""]

    @property
    def home(self) -> str | None:
        return self.rules[0].hop.manifest.graph or super().home

    def _forward(self, rule: Rule, request: Request) -> Forward[Hop]:
        forward = rule.hop.take(request, rule)
        forward.route, forward.prefixes, forward.targets = rule, rule.prefixes, self._targets(rule)
        forward.sent, forward.written = (
            request._replace(path=rule.rewritten(request.path)),
            (rule.path or "", rule.span),
        )
        return forward

    @cached_property
    def _by_start(self) -> ByPrefix[Rule]:
        plain = (Match.EXACT, Match.SEGMENTS, Match.START)
        starts = ((rule.path or "").rstrip("/") if rule.match in plain else "" for rule in self.rules)
        return ByPrefix(zip(starts, self.rules, strict=True))

    def winners(self, request: Request) -> list[Rule]:
        path = request.path
        return _winners(self.rules if path is None else self._by_start.starting(path), request)

    def route(self, request: Request) -> list[Forward[Hop]]:
        return [self._forward(rule, request) for rule in self.winners(request)]

    def samples(self) -> Iterator[Forward[Hop]]:
        for rule in self.rules:
            host = rule.host if rule.host and "*" not in rule.host else None
            yield self._forward(rule, Request(next(iter(rule.prefixes), None), rule.method, host=host))

    def candidates(self, sample: Forward[Hop], path: str) -> Iterator[str]:
        yield path
        if isinstance(sample.route, Rule):
            yield from sample.route.before_rewrite(path)

    def keeps_path(self, sample: Forward[Hop]) -> bool:
        return not (isinstance(sample.route, Rule) and sample.route.rewrite)


class Router:
    def __init__(self, rules: Iterable[Rule], targets: Callable[[Rule], Sequence[Target]]) -> None:
        # Two hidden hosts may be different ones.
        servers = grouped(
            ((rule.table, rule.host, rule.host is None and (rule.site or rule.hop)), rule) for rule in rules
        )
        targets = cache(targets)
        self.hosts = [VirtualHost(own, targets) for own in servers.values()]
        self._by_name = grouped((one.rules[0].host, one) for one in self.hosts)

    def serving(self, request: Request) -> list[VirtualHost]:
        """In each table, the best name for the request's host. Raises InputError."""
        if (host := request.asked_host) is None:
            return self.hosts
        labels, best = host.split("."), dict[object, VirtualHost]()
        for name in (host, *(".".join(["*", *labels[start:]]) for start in range(1, len(labels))), ""):
            for one in self._by_name.get(name, ()):
                # nginx keeps to the server that it has picked; the others go on to the next rule.
                if not one.rules[0].hop.falls_through or one.winners(request):
                    best.setdefault(one.rules[0].table, one)
        return [*self._by_name.get(None, ()), *best.values()]


def _winners(rules: Sequence[Rule], request: Request) -> list[Rule]:
    if request.path is None:
        return [rule for rule in rules if rule.is_catch_all] or list(rules)
    taking = {rule: answer for rule in rules if (answer := rule.answer(request)) is not False}
    best = max((rule.rank for rule, is_sure in taking.items() if is_sure), default=())
    return [rule for rule in taking if rule.path is None or rule.rank >= best]
