"""A hosted proxy as a table: the first site that fits the host, then its first rule that fits the path."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sselint.model import Behaviour, Buffering, Forward, Hop, Limit, Proxy, Request, Response, Span, Target, Tier
from sselint.model.index import grouped
from sselint.sources.patterns import glob_matches, literal_prefixes, search
from sselint.sources.resource import home_of
from sselint.sources.values import UNKNOWN_PART, Value


@dataclass(eq=False, repr=False)
class Route(Hop):
    platform: str = field()
    name: str
    span: Span
    owner: str
    texts: Sequence[Span]
    targets: Sequence[Target]
    # What replaces the matched start of the path. Empty for nothing, and None where it is not known.
    rewrite: str | None = ""
    idle: Limit | None = None
    total: Limit | None = None
    buffering: Buffering | None = None
    # By rule, the value that a fix may set.
    editable: dict[str, Value] = field(default_factory=dict)

    @property
    def context(self) -> str:
        return self.owner

    def regions(self) -> Sequence[Span]:
        return self.texts

    def behaviour(self, forward: Forward[Hop], response: Response) -> Behaviour:
        return Behaviour(response, self.idle, self.total, buffering=self.buffering)


class Rule(NamedTuple):
    # A path, which is a prefix if it ends in `*`.
    pattern: str
    # None where the proxy answers by itself, or serves files.
    route: Route | None
    ignore_case: bool = False
    is_regex: bool = False
    # It asks for more than a path, such as a header.
    is_conditional: bool = False

    @property
    def prefix(self) -> str:
        known = self.pattern.partition(UNKNOWN_PART)[0]
        return (min(literal_prefixes(known), default="") if self.is_regex else known.removesuffix("*")) or "/"

    def matches(self, path: str, where: Span) -> bool | None:
        pattern, path = (self.pattern.lower(), path.lower()) if self.ignore_case else (self.pattern, path)
        if UNKNOWN_PART in pattern:
            return None if self.is_regex or glob_matches(pattern.replace(UNKNOWN_PART, "*"), path) else False
        if self.is_regex:
            fits = bool(search(f"^(?:{pattern})$", path, where))
        else:
            fits = path.startswith(pattern[:-1]) if pattern.endswith("*") else path == pattern
        return None if fits and self.is_conditional else fits


class Site(NamedTuple):
    host: str
    rules: Sequence[Rule]
    port: float | None = None


def longest_first(rule: Rule) -> tuple[bool, int, bool]:
    """A pattern that is not known may be the longest."""
    return UNKNOWN_PART not in rule.pattern, -len(rule.pattern.removesuffix("*")), rule.pattern.endswith("*")


def rewrite_to(value: Value) -> str | None:
    return None if value.unknown else value.partial


class Taken(Forward[Route]):
    def __init__(self, rule: Rule, route: Route, request: Request, doubt: str = "") -> None:
        path = request.path
        if path and route.rewrite != "":
            rest = path[len(rule.prefix) :]
            path = route.rewrite and (f"{route.rewrite.rstrip('/')}/{rest.lstrip('/')}" if rest else route.rewrite)
        super().__init__(route, request, route.targets, [rule.prefix], request._replace(path=path))
        self.rule, self.doubt = rule, doubt


class Router(Proxy):
    tier = Tier.BALANCER

    def __init__(self, config: Span, scope: str | None, sites: Sequence[Site]) -> None:
        """`scope` is as a resource's. `sites` are in order of precedence."""
        self.config, self.scope, self.sites = config, scope, sites
        self._by_host = grouped((_literal(site.host), index) for index, site in enumerate(sites))
        self.hops = list(dict.fromkeys(rule.route for site in sites for rule in site.rules if rule.route))

    @property
    def home(self) -> str | None:
        return self.scope and home_of(self.scope)

    def samples(self) -> Iterator[Taken]:
        first = {rule.route: (site, rule) for site in reversed(self.sites) for rule in reversed(site.rules)}
        for route in self.hops:
            site, rule = first[route]
            yield Taken(rule, route, Request(None if rule.prefix == "/" else rule.prefix, host=_literal(site.host)))

    def candidates(self, sample: Taken, path: str) -> list[str]:
        added = (sample.hop.rewrite or "").rstrip("/")
        if not sample.hop.rewrite:
            # Asking the sample's own rule first spares a walk through the whole table for each route.
            return [] if sample.rule.matches(path, self.config) is False else [path]
        return [sample.rule.prefix.rstrip("/") + path.removeprefix(added)] if f"{path}/".startswith(f"{added}/") else []

    def route(self, request: Request) -> list[Taken]:
        sites = self._sites_for(request)
        found = [(site, taken) for site in sites for taken in self._within(site, request)]
        if len({site.host for site in sites}) > 1:
            # The host is not known. A site that spells the path is the one meant; the catch-all site hardly is.
            spelling = {site.host for site, taken in found if taken.rule.prefix != "/"}
            if spelling and "*" not in spelling:
                found = [(site, taken) for site, taken in found if site.host != "*"]
            for site, taken in found:
                if site.host not in spelling and (spelling or site.host == "*"):
                    taken.doubt = "the host is not known, and another host's rules may take it"
        found.sort(key=lambda pair: not pair[1].doubt)
        return list({taken.hop: taken for _, taken in found}.values())

    def _sites_for(self, request: Request) -> list[Site]:
        host, port = request.asked_host, request.asked_port
        if host is None:
            return [site for site in self.sites if port is None or site.port in (None, port)]
        found, settled = [], set()
        for index in sorted([*self._by_host.get(host, ()), *self._by_host.get(None, ())]):
            site = self.sites[index]
            is_open = site.port not in settled and (port is None or site.port in (None, port))
            if is_open and glob_matches(site.host.lower().replace(UNKNOWN_PART, "*"), host):
                found.append(site)
                settled |= set() if UNKNOWN_PART in site.host else {site.port}
        return found

    def _within(self, site: Site, request: Request) -> Iterator[Taken]:
        doubt = ""
        for rule in site.rules:
            fits = rule.matches(request.path, self.config) if request.path else None
            if fits is None and request.path:
                doubt = "a rule that cannot be evaluated decides which route takes it"
            if fits is not False and rule.route:
                yield Taken(rule, rule.route, request, doubt)
            if fits:
                return


def _literal(host: str) -> str | None:
    return None if UNKNOWN_PART in host or "*" in host or "?" in host else host.lower()
