"""The walk: inwards from a client's request, and outwards from a hop to the requests that reach it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache

from sselint.model import Arrival, Endpoint, Forward, Hop, Link, Proxy, Request, Service, Target, Tier
from sselint.model.index import grouped
from sselint.topology.graph import GUESSED, INFERRED, STATED, Destination, Graph, Instance, Leg

# From the client inwards.
Path = tuple[Leg, ...]
# With more candidates than this, nothing is said of any one of them.
MAX_GUESSES = 8
_MAX_HOPS = 12
BY_ORDER = Link(STATED, '"order" says so')
_ONLY_ONE = Link(INFERRED, "nothing names its target, and the project has one of each")
_USUAL = Link(GUESSED, "nothing names its target, and this is the usual order")


def full_name(hop: Hop) -> str:
    """Tells apart the hops of two files that reports show under one title."""
    return f"{hop.title} in {hop.span.file}"


def names_of(hop: Hop) -> tuple[str, ...]:
    return hop.platform, hop.name, hop.short_name, hop.context, hop.title, hop.span.file, *hop.aliases


def is_called(hop: Hop, name: str) -> bool:
    """Whether a name in `.sselint.yaml` means this hop: by platform, name, alias or file, with wildcards."""
    names = (*names_of(hop), full_name(hop)) if " in " in name else names_of(hop)
    return any(own == name or fnmatchcase(own, name) for own in names)


def _is_same_path(path: str, other: str) -> bool:
    return list(filter(None, path.split("/"))) == list(filter(None, other.split("/")))


class Walk:
    """For the streams that share an `order` and `bypasses`."""

    def __init__(self, graph: Graph, order: Sequence[str], bypasses: Sequence[str]) -> None:
        self.graph = graph
        self._order = order
        self._bypasses = bypasses
        # Each of a proxy's routes asks it about the same request in turn.
        self._by_route = lru_cache(maxsize=8)(self._legs_by_route)

    def passes(self, hop: Hop) -> bool:
        return not (self._bypasses and any(is_called(hop, name) for name in self._bypasses))

    def rank(self, hop: Hop) -> int | None:
        """Its place under `order`."""
        return next((rank for rank, name in enumerate(self._order) if is_called(hop, name)), None)

    def taking(self, at: Instance, request: Request) -> list[Leg]:
        return [Leg(at, forward) for forward in self.graph.route(at.proxy, request) if self.passes(forward.hop)]

    def from_client(self, request: Request, within: Collection[Proxy] | None = None) -> list[Path]:
        """Every path that a request can take. A proxy that it reaches by way of another is not entered again."""
        graph = self.graph
        serving = [proxy for proxy in graph.serving(request) if within is None or proxy in within]
        entries = [at for proxy in serving for at in graph.instances(proxy) if graph.is_entry(at, within)]
        legs = [leg for at in entries for leg in self.taking(at, request)]
        legs.sort(key=lambda leg: (rank if (rank := self.rank(leg.forward.hop)) is not None else 0, -leg.at.proxy.tier))
        alike = grouped((leg.at.proxy.tier, leg.at.proxy) for leg in legs)
        paths = [path for leg in legs for path in self.inwards(leg, alike)]
        reached = {leg.at.proxy for path in paths for leg in path[1:] if leg.at.proxy is not path[0].at.proxy}
        # What lies behind a rewrite that is not known gets some other path than the client's.
        hidden = (path[-1] for path in paths if _hides_path(path[-1].forward))
        reached |= {proxy for leg in hidden for _, to in graph.behind(leg) if to for proxy in to.proxies}
        return [path for path in paths if path[0].at.proxy not in reached or graph.is_published(path[0].at)] or paths

    def inwards(self, leg: Leg, alike: dict[Tier, list[Proxy]] | None = None, seen: Path = ()) -> list[Path]:
        """The paths that start with a leg. With `alike`, the entries by tier, they go on where no file names a link."""
        if seen and (len(seen) > _MAX_HOPS or any(leg.forward.hop is outer.forward.hop for outer in seen)):
            return []
        if self._order and (paths := self._joined(leg, BY_ORDER, self._by_order(leg), alike, seen)):
            return paths
        paths = []
        taken: set[Target] = set()
        for target, to in self.graph.behind(leg):
            if not (to or alike or leg.link or taken):
                paths.append((leg,))
            elif to and any(proxy.source_root for proxy in to.proxies):
                # The program itself comes next, and gets the request if none of these takes it.
                paths += (onward := self._joined(leg, to.link, self._arriving(leg.forward, to), alike, seen))
                taken |= {target} if onward else set()
            elif target in taken:
                continue
            elif to and to.proxies:
                onward = self._joined(leg, to.link, self._arriving(leg.forward, to), alike, seen)
                is_complete = not _hides_path(leg.forward) and all(proxy.is_complete for proxy in to.proxies)
                paths += onward or [(leg._replace(link=to.link._replace(ends=is_complete, service=to.container)),)]
            else:
                usual = self._usual(leg, target, alike) if alike and not (to and to.link.certainty is STATED) else None
                paths += (usual and self._joined(leg, *usual, alike, seen)) or [(leg._replace(link=to and to.link),)]
        return list(dict.fromkeys(paths)) if len(paths) > 1 else paths

    def into(self, path: Path, service: Service, root: str, request: Request, endpoint: Endpoint | None) -> Path:
        """A path that ends at a service, with the hops that stand within the service."""
        graph = self.graph
        for platform in graph.platforms:
            passed = [leg.forward.hop for leg in path]
            for proxy in platform.inside(Arrival(service, root, request, endpoint, passed, not graph.has_proxy)):
                graph.platform_of[proxy] = platform
                for leg in self.taking(Instance(proxy, service), request)[:1]:
                    path += (leg._replace(link=Link(STATED, "it serves this source", service)),)
        return path

    def _joined(
        self, leg: Leg, link: Link, inner: Iterable[Leg], alike: dict[Tier, list[Proxy]] | None, seen: Path
    ) -> list[Path]:
        outer = leg._replace(link=link)
        return [(outer, *path) for one in inner for path in self.inwards(one, alike, (*seen, leg))]

    def _arriving(self, forward: Forward[Hop], to: Destination, only: Proxy | None = None) -> list[Leg]:
        graph, request = self.graph, forward.sent._replace(port=to.port or forward.sent.port)
        serving = graph.serving(request, to.proxies) if request.path else []
        serving = [only] * (only in serving) if only else serving
        instances = (at for proxy in serving for at in graph.instances(proxy) if to.container in (None, at.container))
        return [leg for at in instances for leg in self.taking(at, request)]

    def _legs_for(self, request: Request, proxies: Iterable[Proxy]) -> list[Leg]:
        return [leg for proxy in proxies for at in self.graph.instances(proxy) for leg in self.taking(at, request)]

    def _by_order(self, leg: Leg) -> list[Leg]:
        rank = self.rank(leg.forward.hop)
        if rank is None or not (sent := leg.forward.sent).path or not self._order[rank + 1 :]:
            return []
        ranked = grouped((self.rank(one.forward.hop), one) for one in self._legs_for(sent, self.graph.serving(sent)))
        return next(filter(None, map(ranked.get, range(rank + 1, len(self._order)))), [])

    def _usual(self, leg: Leg, target: Target, alike: dict[Tier, list[Proxy]]) -> tuple[Link, list[Leg]] | None:
        """A hop that names nothing that we know is taken to front those of the next tier that take the request."""
        proxy, sent = leg.at.proxy, leg.forward.sent
        peers = set(alike.get(proxy.tier, ())[: MAX_GUESSES + 1])
        for tier in sorted(alike, reverse=True) if len(peers) <= MAX_GUESSES and not target.services else ():
            near = (one for one in dict.fromkeys(alike[tier]) if self.graph.is_with(one.home, proxy))
            inner = [one for one in self._legs_for(sent, near) if _may_front(proxy, one)] if tier < proxy.tier else []
            if inner:
                return _link_between(len(peers), inner), inner
        return None

    def arrivals(self, sample: Leg, request: Request) -> Iterator[Leg]:
        """The requests that a sample's route passes on as `request`. Each candidate is confirmed by routing it."""
        if not self.passes(sample.forward.hop):
            return
        if request.path is None:
            yield sample
            return
        own = sample.forward.request
        asked = request._replace(host=own.host or request.public_host, port=None, scheme=None, http_version=None)
        with self.graph.project.reading():
            for path in dict.fromkeys(sample.at.proxy.candidates(sample.forward, request.path)):
                legs = self.open_routes([sample], asked._replace(path=path))
                yield from (leg for leg in legs if _is_same_path(leg.forward.sent.path or path, request.path))

    def outwards(self, path: Path) -> list[Path]:
        """A path, from each place at which a client can enter it. Empty where the hops in front let nothing in."""
        first = path[0]
        longer: list[Path] = []
        for sample, to in self.graph.fronts(first.at) if len(path) <= _MAX_HOPS else ():
            for leg in self.arrivals(sample, first.forward.request):
                if inner := self._again(path, leg, to):
                    longer.append((leg._replace(link=to.link), *inner))
        if first.forward.request.path is None and len({outer[0].forward.hop for outer in longer}) > 1:
            longer = [(outer[0]._replace(link=Link(GUESSED, "the path is not known")), *outer[1:]) for outer in longer]
        longer = longer or self._unnamed_fronts(path)
        is_sure = any(outer[0].link and outer[0].link.certainty > GUESSED for outer in longer)
        enters = self.graph.is_published(first.at) if is_sure else self.graph.is_entry(first.at) and not longer
        return [path] * enters + [whole for outer in longer for whole in self.outwards(outer)]

    def _again(self, path: Path, outer: Leg, to: Destination) -> Path | None:
        """A path once more, with the request as the hop in front really sends it. None if that takes another way."""
        if any(leg.forward.hop is outer.forward.hop for leg in path):
            return None
        if not (path[0].forward.request.path and outer.forward.sent.path):
            return path
        for leg in self._arriving(outer.forward, to, path[0].at.proxy):
            if leg.at == path[0].at and _is_same_route(leg.forward, path[0].forward):
                return (leg._replace(link=path[0].link), *path[1:])
        return None

    @cached_property
    def unnamed(self) -> dict[Tier, dict[Proxy, list[Leg]]]:
        """The routes that can front any proxy, since their files name nothing that we know."""
        has_any = self._order or any(proxy.tier >= Tier.INGRESS for proxy in self.graph.platform_of)
        open_ends = (
            leg
            for leg, target, to in (self.graph.leads if has_any else ())
            if not (target.services or (to and (to.proxies or to.link.certainty is STATED)))
            if (leg.at.proxy.tier >= Tier.INGRESS and not to) or self.rank(leg.forward.hop) is not None
            if self.passes(leg.forward.hop)
        )
        by_tier = grouped((leg.at.proxy.tier, leg) for leg in open_ends)
        return {tier: grouped((leg.at.proxy, leg) for leg in by_tier[tier]) for tier in sorted(by_tier)}

    @cached_property
    def _unnamed_near(self) -> dict[Tier, Callable[[str | None], list[Proxy]]]:
        finder = self.graph.projects.finder
        return {tier: finder([(proxy, proxy.home) for proxy in own]) for tier, own in self.unnamed.items()}

    def _unnamed_fronts(self, path: Path) -> list[Path]:
        if not self.unnamed:
            return []
        first = path[0]
        request, rank, inner = first.forward.request, self.rank(first.forward.hop), first.at.proxy
        request = request._replace(host=request.public_host)
        serving = set(self.graph.serving(request)) if request.host else None
        for tier, routes in self.unnamed.items():
            proxies = [one for one in self._unnamed_near[tier](inner.home) if serving is None or one in serving]
            proxies = [one for one in proxies if self.graph.is_with(inner.home, one) and one is not inner]
            legs = [leg for one in proxies[: MAX_GUESSES + 1] for leg in self._sending(routes[one], request)]
            legs = [leg for leg in legs if all(leg.forward.hop is not own.forward.hop for own in path)]
            named = [
                leg for leg in legs if (own := self.rank(leg.forward.hop)) is not None and (rank is None or own < rank)
            ]
            if named and (rank is not None or tier > inner.tier):
                return [(leg._replace(link=BY_ORDER), *path) for leg in named]
            if legs and len(proxies) <= MAX_GUESSES and tier > inner.tier and _may_front(legs[0].at.proxy, first):
                link = _link_between(len({leg.at.proxy for leg in legs}), [first])
                return [(leg._replace(link=link), *path) for leg in legs]
        return []

    def _sending(self, samples: Sequence[Leg], request: Request) -> list[Leg]:
        """Those of one proxy's routes that pass a request on as `request`."""
        if (inner := request.path) is None:
            return self.open_routes(samples, request)
        # A path that undoes a route's rewrite is asked of that route's host.
        asked = grouped(
            ((path, request.host or (one.forward.request.host if path != inner else None)), one)
            for one in samples
            for path in one.at.proxy.candidates(one.forward, inner)
        )
        requests = ((request._replace(path=path, host=host), own) for (path, host), own in asked.items())
        legs = (leg for one, own in requests for leg in self.open_routes(own, one))
        return [leg for leg in legs if _is_same_path(leg.forward.sent.path or inner, inner)]

    def open_routes(self, samples: Sequence[Leg], request: Request) -> list[Leg]:
        """Those of one proxy's routes that take a request as it is."""
        legs, places = self._by_route(samples[0].at, request)
        keys = ((one.forward.hop, route) for one in samples for route in (None, one.forward.route or ...))
        return [legs[place] for place in sorted({place for key in keys for place in places.get(key, ())})]

    def _legs_by_route(self, at: Instance, request: Request) -> tuple[list[Leg], dict[tuple[Hop, object], list[int]]]:
        """With their places in the list by hop and route, where `...` is any route."""
        legs = self.taking(at, request)
        places = ((one.forward, place) for place, one in enumerate(legs))
        return legs, grouped(((one.hop, route), place) for one, place in places for route in (one.route, ...))


def _is_same_route(forward: Forward[Hop], other: Forward[Hop]) -> bool:
    return forward.hop is other.hop and (forward.route is other.route or None in (forward.route, other.route))


def _hides_path(forward: Forward[Hop]) -> bool:
    return bool(forward.request.path and not forward.sent.path)


def _may_front(proxy: Proxy, inner: Leg) -> bool:
    """An Ingress leads into its cluster, and so to no Compose service."""
    container = inner.at.container
    return proxy.tier > Tier.INGRESS or not (container and container.hosts)


def _link_between(outer_count: int, inner: Sequence[Leg]) -> Link:
    return _ONLY_ONE if outer_count == 1 and len({leg.at.proxy.group for leg in inner}) == 1 else _USUAL
