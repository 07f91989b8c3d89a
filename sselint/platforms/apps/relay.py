"""A handler that passes another service's stream on, in any language. A runtime yields `relay_hops` last."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from heapq import nsmallest
from math import inf

from sselint.app.search import ByLastWord, endpoints_of
from sselint.model import Behaviour, Endpoint, Forward, Hop, Request, Response, Target
from sselint.model.endpoint import UNKNOWN, Address
from sselint.platforms.apps.app import App
from sselint.platforms.apps.hop import AppHop
from sselint.platforms.relays.relayed import ORIGIN, Relayed, target_of
from sselint.topology.graph import LOOPBACK


@dataclass(eq=False, kw_only=True, repr=False)
class _Relay(AppHop):
    relayed: Relayed
    own_heartbeat: float | None

    def behaviour(self, forward: Forward[Hop], response: Response) -> Behaviour:
        sent = response._replace(headers={**self.headers, **response.headers})
        return self.relayed.behaviour(sent, self.own_heartbeat)


@dataclass(eq=False, kw_only=True, repr=False)
class _Upstream(AppHop):
    """The stream as the relay receives it. The relay's own heartbeat is not in it yet."""

    heartbeat: float | None
    relays_heartbeat: float | None

    def behaviour(self, forward: Forward[Hop], response: Response) -> Behaviour:
        declared = response.heartbeat if response.heartbeat != self.relays_heartbeat else None
        return Behaviour(response._replace(heartbeat=declared or self.heartbeat))


def relay_hops(app: App, relayed: Relayed) -> Iterator[AppHop]:
    """The relay, then its upstream where that makes a difference."""
    endpoint, upstream = app.endpoint, _upstream(app, relayed)
    own = endpoint.heartbeat if endpoint else None
    route = app.code and (app.code.route or next(iter(app.code.trail), None))
    place = route.span if route and route.span.source is relayed.call.source else relayed.call
    passed = upstream.headers if upstream and relayed.keeps_headers else {}
    yield _Relay(
        "relay",
        f"{(endpoint and endpoint.method) or 'route'} {(endpoint and endpoint.path) or '/...'}",
        place._replace(end=place.start + len(place.text.partition("\n")[0].rstrip())),
        idle=relayed.idle,
        total=relayed.total,
        buffering=relayed.buffering,
        compression=relayed.compression,
        headers={name.lower(): value for name, value in passed.items()},
        relayed=relayed,
        own_heartbeat=own,
    )
    if upstream or own:
        name = f"upstream {upstream.path}" if upstream else "upstream"
        span = (upstream and upstream.evidence[0].span) or relayed.call
        yield _Upstream("relay", name, span, heartbeat=upstream.heartbeat if upstream else None, relays_heartbeat=own)


def _upstream(app: App, relayed: Relayed) -> Endpoint | None:
    """The project's own stream that the relay asks for. Of several, the one that is silent longest."""
    found = []
    for url in relayed.urls:
        written = (ORIGIN.sub("", url, count=1) if (target := target_of(url)) else url).partition("?")[0]
        # A URL with no path of its own is given the request's.
        asked = Endpoint("", ()).at(Address(UNKNOWN + written)).path or app.request.path
        found += [one for one in app.shared(_streams_at)(target, asked) if one is not app.endpoint]
    return min(found, key=_by_silence, default=None)


def _by_silence(stream: Endpoint) -> float:
    return -(stream.heartbeat or inf)


def _streams_at(app: App) -> Callable[[Target | None, str | None], list[Endpoint]]:
    """Gives the two that are silent longest, since one may be the relay itself."""
    index = ByLastWord(endpoints_of(app.project))

    @cache
    def streams_at(target: Target | None, path: str | None) -> list[Endpoint]:
        roots = _roots_at(app, target.host, target.port or 0) if target else None
        fitting = ((one, app.catalogue.programs.root_of(one.file)) for one in index.like(Endpoint("", (), path)))
        there = (one for one, root in fitting if (root != app.root if roots is None else root in roots))
        return nsmallest(2, there, _by_silence)

    return streams_at


def _roots_at(app: App, host: str, port: int) -> list[str] | None:
    """The programs at an address. None where it may be any of the project's others."""
    catalogue = app.catalogue
    if named := [one for one in catalogue.services if host in one.hosts]:
        return [root for one in named if (runs := catalogue.runs(one)) for root in runs.roots]
    if LOOPBACK.fullmatch(host):
        return [root for root in catalogue.programs.roots if port in catalogue.programs.ports(root)] or None
    return [] if Request(host=host).public_host else catalogue.nearest_roots(host, None) or None
