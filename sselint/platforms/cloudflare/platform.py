"""Cloudflare as the engine sees it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import Any

from sselint.model import Finding, Platform, Proxy, Request, Snippet, Step, Stream, Target, Tier
from sselint.model.regexes import lazy_regex
from sselint.platforms.cloudflare.checks import check
from sselint.platforms.cloudflare.expressions.patterns import RegexRunner
from sselint.platforms.cloudflare.forward import ZoneForward, rulings_at
from sselint.platforms.cloudflare.precedence import Precedence
from sselint.platforms.cloudflare.rulings import Rulings
from sselint.platforms.cloudflare.zone import INGRESS, PLATFORM, QUICK_TUNNEL_DOMAIN, QuickTunnel, Topic, Tunnel, Zone
from sselint.sources.changes import plan_changes
from sselint.sources.project import Project

TYPICAL_STREAMS = (
    *("GET /mcp", "POST /mcp", "GET /sse", "GET /events", "GET /stream", "GET /api/events", "GET /api/stream"),
    *("POST /api/chat", "POST /v1/chat/completions"),
)
_SERVICE_HOST = lazy_regex(r"(?:[\w+]+://)?(?:[^/@]*@)?([\w.-]+)(?::([0-9]{1,5}))?")
_ANY_RESPONSE = Stream().response


class Edge(Proxy):
    tier = Tier.EDGE

    def __init__(self, zone: Zone, forward: Callable[[Zone, Request], ZoneForward]) -> None:
        self.config = zone.span
        self._zone = zone
        self._forward = forward

    def route(self, request: Request) -> list[ZoneForward]:
        forward = self._forward(self._zone, request)
        return [forward] if forward.targets else []

    def samples(self) -> Iterable[ZoneForward]:
        for method, path in map(str.split, TYPICAL_STREAMS):
            forward = self._forward(self._zone, Request(path, method))
            forward.targets = forward.targets or [Target()]
            yield forward


class Cloudflare(Platform):
    def __init__(self, project: Project, read: Sequence[Zone]) -> None:
        self._asked_for = project.sole_platform == PLATFORM
        self._regexes = RegexRunner()
        self._precedence = {zone: Precedence(zone) for zone in read}
        self._tunnels = [zone for zone in read if isinstance(zone, Tunnel)]
        self._quick_tunnels = [zone for zone in read if isinstance(zone, QuickTunnel)]
        self._zones = [zone for zone in read if not isinstance(zone, Tunnel | QuickTunnel)]
        # A tunnel is a hop of its own only where it serves a host whose zone is not in the input.
        self._lone_tunnels = [
            tunnel
            for tunnel in self._tunnels
            if not all(any(host is None or zone.covers(host) for zone in self._zones) for host in tunnel.hosts)
        ]
        hops = [*self._zones, *self._lone_tunnels, *self._quick_tunnels]
        self.hops = list(dict.fromkeys(zone.shown_as or zone for zone in hops))
        self._edges = {zone: Edge(zone, self._forward) for zone in hops}
        self.proxies = list(self._edges.values())
        if any(zone.idle_limit.span is None for zone in hops):
            project.notices.append("Cloudflare settings that are not in the input are taken to have their defaults")

    def serving(self, request: Request, among: Collection[Proxy] | None = None) -> Iterable[Proxy]:
        host = request.public_host
        if host and host.endswith(f".{QUICK_TUNNEL_DOMAIN}"):
            return [self._edges[tunnel] for tunnel in self._quick_tunnels]
        zones = [zone for zone in self._zones if host is None or _proxies(zone, host)]
        # A zone that is known to hold the host is not joined by those whose name is not known.
        zones = [zone for zone in zones if host and zone.domain] or zones
        if host is None or not any(zone.covers(host) for zone in self._zones):
            zones += self._lone_tunnels
        if host is None or not request.is_declared:
            zones += self._quick_tunnels
        return [self._edges[zone] for zone in zones]

    def check(self, step: Step[Any]) -> list[Finding]:
        return check(rulings_at(step))

    def explain_miss(self, request: Request) -> str:
        host = request.public_host
        if host and any(zone.covers(host) for zone in self._zones):
            return f"the DNS record of {host} is not proxied, so Cloudflare never sees the request"
        if self._lone_tunnels:
            return "no ingress entry of the Cloudflare tunnel passes it to a service"
        if not self.hops:
            return "no Cloudflare DNS record in the input is proxied" if self._asked_for else ""
        return f"no Cloudflare zone in the input holds {host}" if host else ""

    def plan_fixes(self, findings: Sequence[Finding], paths: Sequence[Sequence[Step[Any]]]) -> None:
        from sselint.platforms.cloudflare.fixing import change_for

        plan_changes(findings, change_for)

    def emit(self, findings: Sequence[Finding]) -> Iterable[Snippet]:
        from sselint.platforms.cloudflare.fixing import snippets

        return snippets(findings)

    def _forward(self, zone: Zone, request: Request) -> ZoneForward:
        """It has no target where a tunnel answers the request itself."""
        if isinstance(zone, QuickTunnel):
            targets = [_target(zone.service)]
        elif isinstance(zone, Tunnel):
            targets = self._services(zone, request)
        else:
            records = zone.records_for(request.public_host) if request.public_host else ()
            names = frozenset(name for record in records for name in record.target)
            targets = [one for tunnel in self._tunnels for one in self._services(tunnel, request)] or [
                Target(references=names)
            ]
        forward = ZoneForward(zone, request, targets)
        forward.rule_on = partial(Rulings, request, zone=zone, precedence=self._precedence[zone], regexes=self._regexes)
        cases = (
            forward.rule_on(_ANY_RESPONSE).cases if request.path and Topic.PATH in self._precedence[zone].raised else ()
        )
        if len(paths := {case.question.request.path for case in cases}) == 1:
            forward.sent = request._replace(path=paths.pop() or request.path)
        return forward

    def _services(self, tunnel: Tunnel, request: Request) -> list[Target]:
        precedence = self._precedence[tunnel]
        asked = Rulings(request, _ANY_RESPONSE, tunnel, precedence, self._regexes).cases[0].question
        ruling = precedence.ruling(Topic.SERVICE, (INGRESS,), asked)
        if ruling is None or ruling.doubts:
            return [Target()] if ruling or request.path is None else []
        return [_target(ruling.effect.value.partial)._replace(references=frozenset(ruling.effect.value.links))]


def _proxies(zone: Zone, host: str) -> bool:
    if not zone.covers(host):
        return False
    records = zone.records_for(host)
    return not records or any(record.proxied is not False for record in records)


def _target(service: str) -> Target:
    address = _SERVICE_HOST.match(service.lower())
    return Target(address[1], int(address[2]) if address[2] else None, address[1]) if address else Target()
