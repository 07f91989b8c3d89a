"""Which streams a run knows of, and their paths: declared, found in source and images, and shown by a config."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from sselint.model import (
    Certainty,
    Endpoint,
    Evidence,
    Hop,
    LinkCertainty,
    Options,
    Proxy,
    Request,
    Service,
    Sign,
    Stream,
    Tier,
    Trace,
)
from sselint.model.duration import format_duration
from sselint.model.endpoint import same_route, with_parameters
from sselint.model.http import EVENT_STREAM
from sselint.model.index import grouped
from sselint.sources.signs import declared_by_comments
from sselint.sources.walk import is_within
from sselint.topology.graph import Graph, Leg
from sselint.topology.images import is_other_program, known_image
from sselint.topology.walk import Path, Walk

if TYPE_CHECKING:
    from sselint.topology.placing import Placer

_EVIDENCE_KEPT = 8


class Known(NamedTuple):
    stream: Stream
    paths: list[Path]


class Shown(NamedTuple):
    """One path of a stream that source or an image shows."""

    endpoint: Endpoint
    path: Path


def is_sure(path: Path) -> bool:
    link = _last_proxy(path).link
    return not (link and link.certainty is LinkCertainty.GUESSED)


def _last_proxy(path: Path) -> Leg:
    return next((leg for leg in reversed(path) if leg.at.proxy.tier > Tier.APP), path[0])


class Streams:
    def __init__(self, graph: Graph, endpoints: Sequence[Endpoint] | None, remembered: Sequence[Sign] = ()) -> None:
        """`endpoints` is None where the source has no say."""
        self._graph = graph
        self._reads_source = endpoints is not None
        self._endpoints = [one for one in endpoints or () if self._counts(one.file)]
        self._remembered = remembered
        self._walk = cache(lambda order, bypasses: Walk(graph, order, bypasses))
        self.placer = cache(self._placer)
        self._placed = cache(self._place)

    def walk(self, told: Options | Stream) -> Walk:
        return self._walk(tuple(told.order), tuple(told.bypasses))

    def _placer(self, walk: Walk) -> "Placer":
        from sselint.topology.placing import Placer

        return Placer(walk, {sign.sample.hop for sign in self._signs})

    @cached_property
    def _signs(self) -> list[Sign]:
        signs: list[Sign] = []
        graph = self._graph
        firsts = (leg for leg in graph.samples if leg.at is graph.instances(leg.at.proxy)[0])
        for platform, samples in grouped(
            (graph.platform_of[at.proxy], (at.proxy, one)) for at, one, _ in firsts
        ).items():
            with graph.project.reading():
                own = platform.signs(samples)
                signs += declared_by_comments(samples) if own is None else own
        return signs

    def _place(self, walk: Walk) -> dict[Endpoint, list[Path]]:
        """Nothing is resolved where there is neither source nor an image, as in a fleet of configs."""
        graph = self._graph
        has_images = not graph.project.sole_platform and any(known_image(one.image) for one in graph.catalogue.services)
        placed = self.placer(walk).place(self._endpoints) if self._endpoints or has_images else ()
        return {endpoint: [path for path in paths if not self._is_aside(path)] for endpoint, paths in placed}

    def _counts(self, file: str) -> bool:
        """The source around a subfolder counts only as what the subfolder's proxies lead to."""
        graph, project = self._graph, self._graph.project
        tops = (*project.directories, *map(os.path.realpath, project.options.app_paths))
        is_asked_for = graph.has_proxy or not project.whole_checkout or any(is_within(file, top) for top in tops)
        return is_asked_for and not graph.projects.is_aside(file)

    def misses_the_proxies(self, trace: Trace) -> bool:
        outermost = (path[0].hop for path in trace.paths)
        return self._graph.has_proxy and all(hop in self._inner_hops for hop in outermost)

    def is_routed(self, trace: Trace) -> bool:
        """Beside proxies, a hop inside the app routes no stream, unless the user says that it bypasses them."""
        is_direct = bool(trace.stream.bypasses) or not self._has_routes
        return bool(trace.paths) and (is_direct or not self.misses_the_proxies(trace))

    @cached_property
    def _has_routes(self) -> bool:
        return any(leg.at.proxy.tier >= Tier.SERVER for leg in self._graph.samples)

    @cached_property
    def _inner_hops(self) -> set[Hop]:
        inner = (proxy for proxy in self._graph.platform_of if proxy.tier is Tier.APP)
        return {sample.hop for proxy in inner for sample in proxy.samples()}

    def _is_aside(self, path: Path) -> bool:
        return self._graph.projects.is_aside(path[0].at.proxy.home)

    def known(self, options: Options, within: Collection[Proxy] | None) -> list[Known]:
        """For the proxies that one config file governs. `within` is None where it governs all."""

        def is_own(path: Path) -> bool:
            return within is None or any(self._graph.options_of(leg.at.proxy) is options for leg in path)

        walk, searches = self.walk(options), options.streams is None or bool(options.streams)
        placed = self._placed(walk) if searches else {}
        shown = [Shown(endpoint, path) for endpoint, paths in placed.items() for path in paths if is_own(path)]
        detours = [stream for stream in options.streams or () if stream.bypasses != options.bypasses]
        shown = [one for one in shown if not any(self._bypasses(stream, one) for stream in detours)]
        at_hop = grouped((_last_proxy(one.path).forward.hop, one) for one in shown)
        declared = [known for stream in options.streams or () for known in self._declared(stream, at_hop, within)]
        declared_at = grouped((leg.forward.hop, path) for known in declared for path in known.paths for leg in path)
        detected = _detected([one for one in shown if not _is_declared(one, declared_at, options)], options)
        # `streams: []` overrules the evidence, but not a comment that declares a stream.
        signs = [sign for sign in self._signs if searches or sign.certainty is Certainty.DECLARED]
        signs = [sign for sign in (*signs, *self._remembered) if within is None or sign.proxy in within]
        unplaced = [
            endpoint for endpoint, paths in placed.items() if not paths and options is self._graph.project.options
        ]
        template = options.template(Certainty.DETECTED)
        return [
            *map(_with_own_limit, declared),
            *self._signed([sign for sign in signs if sign.sample.hop not in declared_at], detected, options),
            *map(_with_own_limit, detected),
            *(Known(endpoint.describe(template), []) for endpoint in unplaced if not _is_named(endpoint, options)),
        ]

    def _bypasses(self, declared: Stream, shown: Shown) -> bool:
        """Whether the user says of this very stream that it does not take a path that was found for it."""
        request = shown.path[0].forward.request
        asked = with_parameters(request.path or "", shown.endpoint.path or "")
        is_same = shown.endpoint.method in (None, declared.method) and same_route(asked, declared.path or "")
        return is_same and not all(self.walk(declared).passes(leg.forward.hop) for leg in shown.path)

    def _declared(
        self, stream: Stream, at_hop: dict[Hop, list[Shown]], within: Collection[Proxy] | None
    ) -> Iterator[Known]:
        """It reaches every hop that is not ruled out, and takes from the source what the user has left unsaid."""
        walk, request = self.walk(stream), stream.request
        paths = walk.from_client(request, within)
        paths = [path for path in paths if not self._is_ruled_out(path)] or paths
        sources = {path: _serving(path, at_hop) for path in paths}
        own = {
            one.path[-1].link.service
            for found in sources.values()
            for one in found
            if one.path[-1].link and one.endpoint.whole
        }
        if own:
            # The source shows whose stream this is.
            paths = [path for path in paths if sources[path] or not _ends_at_a_service(path)]
        whole = (found for path in paths or [()] for found in self._into_app(walk, path, request, sources.get(path)))
        for traits, own_paths in grouped(whole).items() or [(Traits(), [])]:
            yield Known(_completed(stream, traits), own_paths)

    def _into_app(
        self, walk: Walk, path: Path, request: Request, shown: Sequence[Shown] | None
    ) -> Iterator[tuple["Traits", Path]]:
        """A declared stream's path, on into the program that answers it. An empty one starts at the program."""
        catalogue, service = self._graph.catalogue, path[-1].link and path[-1].link.service if path else None
        sent, runs = path[-1].forward.sent if path else request, catalogue.runs(service) if service else None
        roots = runs.roots if runs else ()
        if not service and self._only_program and self._ends_in_source(walk, path):
            roots = self._only_program
        endpoints = [one.endpoint for one in shown or ()] or self._answering(sent, roots, service, path)
        endpoints = endpoints or self._only_unplaced(roots, sent)
        by_root = grouped((catalogue.programs.root_of(one.file), one) for one in endpoints if one.file)
        if path and not (by_root or roots):
            yield _traits(endpoints), path
        for root in list(by_root or roots[:1])[: 1 if path else None]:
            own = by_root.get(root, [])
            if whole := walk.into(path, service or catalogue.source(root), root, sent, next(iter(own), None)):
                yield _traits(endpoints if path else own), whole

    def _only_unplaced(self, roots: Sequence[str], request: Request) -> list[Endpoint]:
        """A program whose only streams have no readable path can answer a declared one with nothing else."""
        root_of = self._graph.catalogue.programs.root_of
        own = [one for one in self._endpoints if one.code and root_of(one.file) in roots] if roots else []
        return [] if any(one.path for one in own) else [one for one in own if one.method in (None, request.method)]

    def _ends_in_source(self, walk: Walk, path: Path) -> bool:
        """Where no file names the service: there is no proxy, or this is the only upstream."""
        if not path:
            return not self._graph.has_proxy
        is_foreign = any(Request(host=target.host).public_host for target in path[-1].forward.targets)
        return not (is_foreign or path[-1].link) and self.placer(walk).says_what_is_behind(path[-1])

    def _answering(self, request: Request, roots: Sequence[str], service: Service | None, path: Path) -> list[Endpoint]:
        """The routes in the source that fit a declared request. Past a proxy, only where it leads to that source."""
        if not (self._reads_source and request.path) or (path and not roots):
            return []
        from sselint.app.lookup import answering

        graph = self._graph

        def may_answer(file: str) -> bool:
            return graph.catalogue.programs.root_of(file) in roots if service else self._counts(file)

        return answering(graph.project, request, self._endpoints, may_answer)

    @cached_property
    def _only_program(self) -> list[str]:
        programs = self._graph.catalogue.programs
        roots = list(filter(self._counts, programs.roots)) if self._reads_source else []
        roots = list(filter(programs.serves, roots)) if roots[1:] else roots
        return [] if roots[1:] else roots

    def _is_ruled_out(self, path: Path) -> bool:
        link = path[-1].link
        is_other = link and link.certainty is LinkCertainty.STATED and link.service and is_other_program(link.service)
        return bool(is_other or (link and link.ends)) or self._is_aside(path)

    def _signed(self, signs: Iterable[Sign], detected: Sequence[Known], options: Options) -> Iterator[Known]:
        """A config shows that a route streams, but only the source shows the headers and the heartbeat."""
        graph, walk, template = self._graph, self.walk(options), options.template(Certainty.DETECTED)
        through = grouped(
            (leg.forward.hop, known) for known in detected for path in known.paths if is_sure(path) for leg in path
        )
        for proxy, sample, certainty, evidence, like in signs:
            sources = [known.stream for known in through.get(sample.hop, ())]
            if sources and certainty is Certainty.DETECTED:
                sources[0].evidence = tuple(dict.fromkeys(sources[0].evidence + evidence))[: 3 * _EVIDENCE_KEPT]
            else:
                inner = [path for at in graph.instances(proxy) for path in walk.inwards(Leg(at, sample))]
                paths = (
                    [whole for path in inner for whole in walk.outwards(path) or [path]]
                    if walk.passes(sample.hop)
                    else []
                )
                stream = (like or template).sent_as(sample.request, evidence, certainty)
                yield Known(_completed(stream, _traits_of(sources)) if sources else stream, paths)

    def assumed(self, legs: Iterable[Leg], options: Options, reason: str) -> Iterator[Known]:
        template, evidence, walk = options.template(Certainty.ASSUMED), (Evidence(reason),), self.walk(options)
        for leg in legs:
            yield Known(template.sent_as(leg.forward.request, evidence, Certainty.ASSUMED), walk.inwards(leg))


class Traits(NamedTuple):
    """What holds for all the responses that the source shows at one address."""

    headers: tuple[tuple[str, str], ...] = ()
    heartbeat: float | None = None
    content_type: str = EVENT_STREAM
    evidence: tuple[Evidence, ...] = ()


def _traits(endpoints: Sequence[Endpoint]) -> Traits:
    return _traits_of([one.describe(Stream()) for one in endpoints])


def _traits_of(sources: Sequence[Stream]) -> Traits:
    if not sources:
        return Traits()
    headers = tuple(
        pair for pair in sources[0].origin_headers.items() if all(pair in one.origin_headers.items() for one in sources)
    )
    heartbeat = max(one.heartbeat or 0 for one in sources) if all(one.heartbeat for one in sources) else None
    content_type = sources[0].content_type if len({one.content_type for one in sources}) == 1 else EVENT_STREAM
    evidence = tuple(reason for reason in sources[0].evidence if reason.is_trait and (headers or heartbeat))
    return Traits(headers, heartbeat, content_type, evidence)


def _completed(stream: Stream, traits: Traits) -> Stream:
    """The user's own words stand."""
    return replace(
        stream,
        origin_headers={**dict(traits.headers), **stream.origin_headers},
        heartbeat=stream.heartbeat or traits.heartbeat,
        content_type=traits.content_type if stream.content_type == EVENT_STREAM else stream.content_type,
        evidence=stream.evidence + traits.evidence * (not (stream.origin_headers and stream.heartbeat)),
    )


def _with_own_limit(known: Known) -> Known:
    """A stream that its own handler ends on purpose lasts no longer, and is silent no longer."""
    stream, paths = known
    limits = [next(filter(None, (leg.forward.hop.max_duration for leg in path)), None) for path in paths]
    times = [(limit.value, limit.span) for limit in limits if limit and limit.value]
    if stream.max_duration or not times or len(times) < len(paths):
        return known
    seconds, span = max(times, key=lambda time: time[0])
    evidence = (*stream.evidence, Evidence(f"its handler ends it after {format_duration(seconds)}", span, True))
    own = replace(stream, max_duration=seconds, think_gap=min(stream.think_gap, seconds), evidence=evidence)
    return Known(own, paths)


def _ends_at_a_service(path: Path) -> bool:
    link = path[-1].link
    return bool(link and link.service and link.certainty is LinkCertainty.STATED)


def _is_same_request(shown: Shown, declared: Path) -> bool:
    """Whether a declared request arrives at the app as a stream that the source shows."""
    leg, own = _last_proxy(declared), _last_proxy(shown.path)
    if leg.forward.hop is not own.forward.hop or shown.endpoint.method not in (None, leg.forward.request.method):
        return False
    if (
        leg.link
        and own.link
        and None not in (leg.forward.route, own.forward.route)
        and leg.forward.route is not own.forward.route
    ):
        return False
    route = shown.endpoint.path
    asked = with_parameters(own.forward.request.path or "", route or "")
    is_exact = shown.endpoint.whole or asked.rstrip("/").endswith((route or "\0").rstrip("/"))
    return not is_exact or same_route(asked, leg.forward.request.path or "")


def _serving(path: Path, at_hop: dict[Hop, list[Shown]]) -> list[Shown]:
    return [
        one
        for one in at_hop.get(path[-1].forward.hop, ())
        if is_sure(one.path) and _is_same_request(one, path) and one.endpoint.whole
    ]


def _is_declared(shown: Shown, declared_at: dict[Hop, list[Path]], options: Options) -> bool:
    """A declaration speaks for its own method, host and path only."""
    outer = [leg for leg in shown.path if leg.at.proxy.tier > Tier.APP]
    if not outer:
        return _is_named(shown.endpoint, options)
    hops = {leg.forward.hop for leg in outer if leg.link and leg.link.certainty is LinkCertainty.STATED}
    declared = declared_at.get(_last_proxy(shown.path).forward.hop, ())
    same = [path for path in declared if _is_same_request(shown, path)]
    return bool(same) and hops <= {leg.forward.hop for path in same for leg in path}


def _is_named(endpoint: Endpoint, options: Options) -> bool:
    declared = (stream for stream in options.streams or () if endpoint.method in (None, stream.method))
    return any(endpoint.takes(stream.path or "") for stream in declared)


def _detected(shown: Iterable[Shown], options: Options) -> list[Known]:
    """One stream for each public address and kind of response."""

    def address(one: Shown) -> object:
        endpoint, request = one.endpoint, one.path[0].forward.request
        traits = endpoint.content_type, frozenset(endpoint.headers.items()), endpoint.heartbeat
        return with_parameters(request.path or "", endpoint.path or ""), endpoint.method, is_sure(one.path), traits

    template, found = options.template(Certainty.DETECTED), []
    for group in grouped((address(one), one) for one in shown).values():
        endpoint, request = group[0].endpoint, group[0].path[0].forward.request
        evidence = tuple(dict.fromkeys(reason for one in group for reason in one.endpoint.evidence))[:_EVIDENCE_KEPT]
        hosts = {one.path[0].forward.request.host for one in group}
        path = request.path and with_parameters(request.path, endpoint.path or "")
        stream = replace(
            endpoint.describe(template), path=path, host=hosts.pop() if len(hosts) == 1 else None, evidence=evidence
        )
        distinct = {tuple((leg.forward.hop, leg.forward.route) for leg in one.path): one.path for one in group}
        found.append(Known(stream, list(distinct.values())))
    return sorted(found, key=lambda known: not is_sure(known.paths[0]))
