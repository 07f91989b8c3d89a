"""Each frontend as a proxy: which backend it picks."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from sselint.model import InputError, Proxy, Request, Span, Target
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.platforms.haproxy.conditions import Exchange
from sselint.platforms.haproxy.requests import Passed, origins, through
from sselint.platforms.haproxy.routes import HAProxyForward, Route
from sselint.platforms.haproxy.sections import Rule, Rules, Section
from sselint.platforms.haproxy.syntax import UNKNOWN, Line
from sselint.sources.patterns import glob_matches
from sselint.sources.signs import PATH_WORDS
from sselint.topology.catalogue import Tag
from sselint.topology.graph import LOOPBACK

PROGRAM = "haproxy"
MAX_CHOICES = 200_000
_COMPUTED = lazy_regex(rf"%\[.*|{UNKNOWN}")
_OTHER_CHECKS = [f"option {name}" for name in ("mysql-check", "pgsql-check", "redis-check", "smtpchk", "ldap-check")]
# Mail, SSH, DNS, directories, databases, brokers, remote desktops and the control planes of clusters.
_OTHER_PORTS = frozenset(
    {21, 22, 25, 53, 110, 143, 389, 465, 587, 636, 993, 995, 1433, 1521, 1883, 2181, 2379, 3306, 3389, 4222}
    | {5432, 5433, 5671, 5672, 6379, 6432, 6443, 8883, 9042, 9092, 9345, 11211, 22623, 26257, 27017}
)


def _address(written: str) -> tuple[str, int | None]:
    """The host, or a socket's path, and the port."""
    found = re.fullmatch(r"(?:\w+@)?(.*?)(?::([0-9]{1,5})|:[^:]*)?", written.lower(), re.DOTALL)
    assert found
    return found[1].replace(UNKNOWN, "$"), int(found[2]) if found[2] else None


class Config:
    """All that one HAProxy runs."""

    def __init__(self, sections: Sequence[Section], span: Span, tag: Tag | None) -> None:
        """Raises InputError."""
        self.sections, self.span, self.tag = sections, span, tag
        self._backends = grouped((one.name, one) for one in sections if one.kind in ("backend", "listen"))
        self._choices = 0
        self._carries = cache(_may_carry_http)
        self.frontends = [Frontend(one, self) for one in sections if one.kind in ("frontend", "listen")]
        routing = (one for one in self.frontends if one.routes)
        self._bound = grouped((port or host, one) for one in routing for host, port in one.addresses)
        targets = cache(self._targets)
        for route in (route for frontend in self.frontends for route in frontend.routes):
            route.targets = targets(route.backend) if route.backend else route.targets

    def routes(self, frontend: Section, line: Line, rule: Rule | None = None) -> list[Route]:
        """One for each backend that the line may mean, less those that no event stream can come from."""
        name, names = line.word(1), self._backends
        pattern = _COMPUTED.sub("*", name)
        fitting = [name] if pattern == name else [one for one in names if glob_matches(pattern, one)]
        backends: list[Section | None] = [backend for one in fitting for backend in names.get(one, ())]
        self._choices += len(backends) if pattern == name else len(names)
        if self._choices > MAX_CHOICES:
            raise InputError(f"the choices of a backend go past the limit of {MAX_CHOICES:,}", line.upto(1))
        backends = [frontend] if line is frontend.header else backends or [None]
        wanted = rule.condition.wanted if rule else []
        return [Route(frontend, line, one, wanted, self.tag) for one in backends if not one or self._carries(one)]

    def _targets(self, backend: Section) -> list[Target]:
        targets = []
        for host, port in dict.fromkeys(_servers(backend)):
            is_local = LOOPBACK.fullmatch(host) if port else True
            own = frozenset(self._bound.get(port or host, ()) if is_local else ())
            targets.append(Target(host, port, f"{backend.name} {host}".lower().replace(UNKNOWN, ""), proxies=own))
        return targets or [Target()]


def _servers(backend: Section) -> list[tuple[str, int | None]]:
    places = {"server": 2, "server-template": 3, "dispatch": 1}
    return [_address(line.word(places[line.words[0]])) for line in backend.own(*places)]


def _may_carry_http(backend: Section) -> bool:
    ports = {port for _, port in _servers(backend)}
    if backend.mode == "tcp":
        return not (ports <= _OTHER_PORTS or any(map(backend.last, _OTHER_CHECKS)))
    return bool(ports) and backend.mode not in ("log", "spop", "health")


class Frontend(Proxy):
    program = PROGRAM

    def __init__(self, section: Section, config: Config) -> None:
        self.section, self.config, self._config = section, config.span, config
        # Before 1.6 the address could follow the name.
        binds = section.own("bind") or [
            Line(line.words[1:], line.spans[1:], True) for line in [section.header] if ":" in line.word(2)
        ]
        self.addresses = [_address(one) for line in binds for one in line.word(1).split(",")]
        self.is_public = not binds or any(
            (port or "$" in host) and (host == "0.0.0.0" or not LOOPBACK.fullmatch(host))
            for host, port in self.addresses
        )
        secured = {None if UNKNOWN in "".join(line.words[2:]) else "ssl" in line.words for line in binds}
        self._is_tls = secured.pop() if len(secured) == 1 else None
        # A `listen` with no address serves only as a backend.
        is_off = any(line.is_sure for line in section.own("disabled")) or (section.kind == "listen" and not binds)
        self._switches = Rules(Rule(line, section) for line in section.own("use_backend") if not is_off)
        self._switched = [config.routes(section, rule.line, rule) for rule in self._switches.all]
        default, _ = section.last("default_backend") or (section.header if section.kind == "listen" else None, None)
        self._default = config.routes(section, default) if default and not is_off else []
        self.routes = [route for routes in (*self._switched, self._default) for route in routes]
        self._routed = cache(self._route)

    @property
    def group(self) -> object:
        return self._config

    def listens_on(self, port: int | None) -> bool:
        return port is None or not self.addresses or any(own in (None, port) for _, own in self.addresses)

    def _entered(self, request: Request) -> Passed:
        is_http = self.section.mode != "tcp"
        return through(self.section.lineage if is_http else (), Passed(Exchange(request, is_http, self._is_tls)))

    def route(self, request: Request) -> list[HAProxyForward]:
        return self._routed(request) if request.path else []

    def _route(self, request: Request) -> list[HAProxyForward]:
        passed = self._entered(request)
        routes, doubt = ([], None) if passed.is_answered else self._picked(passed.exchange)
        forwards = [HAProxyForward(route, request, through(route.inner, passed)) for route in routes]
        forwards = [forward for forward in forwards if not forward.passed.is_answered]
        # Which backend it is does not matter where the same lines limit them all.
        limits = {
            (tuple(one.limit.setting.span for one in forward.timeouts), *_own_lines(forward.hop))
            for forward in forwards
        }
        for forward in forwards if doubt and len(limits) > 1 else ():
            forward.doubt = f"the line at {doubt and doubt.place} may or may not send the request there"
        return forwards

    def _picked(self, exchange: Exchange) -> tuple[list[Route], Span | None]:
        """The routes that may take a request, and the first line that leaves this open."""
        request, routes, doubt = exchange.request, list[Route](), None
        # A stream that the source shows is on each host that leads to its service.
        any_host = exchange if request.is_declared or request.asked_host else None
        any_host = any_host or exchange._replace(request=request._replace(scheme="https", host="-"))
        at: int | None = -1
        # In TCP mode a path rules nothing out.
        known = request if exchange.is_http else Request()
        while at is not None and (at := self._switches.after(at, known)) is not None:
            rule = self._switches.all[at]
            if (holds := rule.condition.holds(exchange)) is False:
                continue
            routes += self._switched[at]
            is_computed = bool(_COMPUTED.search(rule.action))
            if is_computed or (holds is None and rule.condition.holds(any_host) is None):
                doubt = doubt or rule.line.span
            if holds:
                # A computed name that is no backend's leads to the default.
                return routes + self._default * is_computed, doubt
        return routes + self._default, doubt or (self._default[1].span if self._default[1:] else None)

    def samples(self) -> Iterator[HAProxyForward]:
        for route in self.routes:
            hosts = (
                one for test in route.wanted if test.is_host and test.method in ("str", "dom") for one in test.patterns
            )
            host = next((one.lower().partition(":")[0] for one in hosts if UNKNOWN not in one), None)
            named = next(filter(PATH_WORDS.search, route.prefixes), None)
            request = Request(named or route.prefixes[0], host=host)
            passed = through(route.inner, self._entered(request))
            if not (named or passed.timeouts):
                # The stream may be on a longer path, for which a rule sets a timeout of its own.
                passed = passed._replace(timeouts=through(route.inner, Passed(Exchange(Request()))).timeouts)
            forward = HAProxyForward(route, request, passed)
            paths = (one for test in route.wanted if test.is_path for one in test.patterns)
            forward.written = " ".join(paths), route.span
            yield forward

    def candidates(self, sample: HAProxyForward, path: str) -> list[str]:
        return [path, *origins([*sample.hop.inner, *sample.hop.outer], sample.prefixes, path)]


def _own_lines(route: Route) -> list[Span]:
    """Those by which a backend may hold a response."""
    waits = (rule.line for one in route.inner for rule in one.response_rules if rule.action == "wait-for-body")
    return [line.span for line in (*waits, *(route.backend.all("compression algo") if route.backend else ()))]
