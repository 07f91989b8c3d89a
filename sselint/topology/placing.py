"""From the streams that source and images show to the paths that carry them."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import takewhile

from sselint.model import Endpoint, Hop, Link, Request, Service, Tier
from sselint.model.endpoint import sample_of
from sselint.model.index import grouped
from sselint.sources.walk import ancestors, is_within
from sselint.topology.graph import GUESSED, INFERRED, STATED, Destination, Leg
from sselint.topology.images import (
    endpoints_of,
    is_other_program,
    known_image,
    other_program_in,
    words_of,
)
from sselint.topology.inference import Option, Question, infer, is_for_something_else
from sselint.topology.shortlist import Shortlist
from sselint.topology.walk import BY_ORDER, MAX_GUESSES, Path, Walk

Placed = tuple[Endpoint, list[Path]]


class Placer:
    def __init__(self, walk: Walk, streaming: set[Hop]) -> None:
        """`streaming` are the hops whose own config shows a stream."""
        self._walk = walk
        self._graph = graph = walk.graph
        self._catalogue = graph.catalogue
        self._streaming = streaming
        # By the directory of a program, by the code of a function, and by the service of a well-known image.
        self._by_root: dict[str, list[Option]] = {}
        self._by_code: dict[str, list[Option]] = {}
        self._by_image: dict[Service, list[Option]] = {}
        self._open: list[Option] = []
        self._shortlists: dict[int, Shortlist] = {}
        self._open_for = cache(self._open_options)
        self._asked = cache(lambda path, method: walk.from_client(Request(path, method)))
        for leg, target, to in graph.leads:
            if walk.passes(leg.forward.hop) and not (to and to.proxies):
                self._file(Option(leg, target), to)

    def _file(self, option: Option, to: Destination | None) -> None:
        service = to and to.link.service
        if to is None or service is None:
            self._open += [] if other_program_in(option.site_words) else [option]
            return
        linked = option._replace(leg=option.leg._replace(link=to.link), container=service)
        if is_other_program(service):
            return
        if service.code:
            for path in service.code:
                (self._by_code if service.span else self._by_root).setdefault(path, []).append(linked)
        elif runs := self._catalogue.runs(service):
            link = Link(min(to.link.certainty, runs.link.certainty), f"{to.link.why}, and {runs.link.why}", service)
            for root in runs.roots:
                self._by_root.setdefault(root, []).append(linked._replace(leg=option.leg._replace(link=link)))
        elif known_image(service.image):
            self._by_image.setdefault(service, []).append(linked)
        elif service.span and not other_program_in(linked.words):
            self._open.append(option._replace(container=service))

    def says_what_is_behind(self, leg: Leg) -> bool:
        """Whether the repository holds the source behind a route, or names a well-known image."""
        own = [option for option in self._open_by_hop.get(leg.forward.hop, ()) if option.leg.at == leg.at]
        if not own:
            return True
        siblings = self._upstreams[leg.at.proxy.group]
        return len(siblings) == 1 and any(self._may_be(own[0], root) for root in self._programs)

    @cached_property
    def _open_by_hop(self) -> dict[Hop, list[Option]]:
        return grouped((option.leg.forward.hop, option) for option in self._open)

    @cached_property
    def _programs(self) -> list[str]:
        programs, projects = self._catalogue.programs, self._graph.projects
        return [root for root in programs.roots if programs.serves(root) and not projects.is_aside(root)]

    @cached_property
    def _upstreams(self) -> dict[object, list[Option]]:
        """One route for each upstream of each group."""
        options = (Option(leg, target, to and to.link.service) for leg, target, to in self._graph.leads)
        distinct = {(option.leg.at.proxy.group, option.upstream): option for option in options}
        return grouped((group, option) for (group, _), option in distinct.items())

    @cached_property
    def _deployed(self) -> dict[str, set[str]]:
        """The graphs in which each program is known to run."""
        running = ((service, self._catalogue.runs(service)) for service in self._catalogue.services if service.graph)
        pairs = ((root, service.graph) for service, runs in running if runs for root in runs.roots)
        return {root: set(graphs) for root, graphs in grouped(pairs).items()}

    def _may_be(self, option: Option, root: str) -> bool:
        is_run_by_another = option.container and option.container.graph in self._deployed.get(root, ())
        return not is_run_by_another and self._graph.is_with(root, option.leg.at.proxy)

    @cached_property
    def _open_near(self) -> Callable[[str], list[Option]]:
        return self._graph.projects.finder([(option, option.leg.at.proxy.home) for option in self._open])

    def _open_options(self, root: str) -> list[Option]:
        options = [option for option in self._open_near(root) if self._may_be(option, root)]
        programs = self._catalogue.programs
        if (
            root not in self._by_root
            and "Dockerfile" not in programs.files_in.get(root, ())
            and root not in self._deployed
        ):
            # A package that nothing runs by itself can be part of any program of its workspace.
            others = (other for other in programs.under(programs.workspace(root)) if other in self._by_root)
            options += [
                one._replace(leg=one.leg._replace(link=None)) for other in others for one in self._by_root[other]
            ]
        return options

    def place(self, endpoints: Sequence[Endpoint]) -> Iterator[Placed]:
        """Each endpoint with its paths, then those of the well-known images."""
        for root, own in grouped((self._catalogue.programs.root_of(one.file), one) for one in endpoints).items():
            taking = {endpoint: self._taking(endpoint, self._options(endpoint, root)) for endpoint in own}
            spelled = (one for options in taking.values() for one in options if one.spells_path and not one.leg.link)
            upstreams = grouped((one.leg.at.proxy.group, one.upstream) for one in spelled)
            for endpoint, options in taking.items():
                paths = self._paths(endpoint, options, root, upstreams) or [()]
                yield endpoint, [whole for path in paths if (whole := self.into_app(path, root, endpoint))]
        for service, options in self._by_image.items():
            for endpoint in endpoints_of(service, image) if (image := known_image(service.image)) else ():
                if paths := self._outwards(one.leg for one in self._taking(endpoint, options)):
                    yield endpoint, paths

    def into_app(self, path: Path, root: str, endpoint: Endpoint) -> Path:
        service = (path and path[-1].link and path[-1].link.service) or self._catalogue.source(root)
        sent = path[-1].forward.sent if path else Request(endpoint.path if endpoint.whole else None, endpoint.method)
        return self._walk.into(path, service, root, sent, endpoint)

    def _options(self, endpoint: Endpoint, root: str) -> list[Option]:
        lists = (self._by_root.get(root, ()), *(self._by_code.get(at, ()) for at in ancestors(endpoint.file)))
        linked = [one for options in lists for one in self._narrowed(options, endpoint)]
        if endpoint.public and not (linked and self._catalogue.programs.serves(root)):
            # A page asks whichever program serves the path.
            linked = [one for options in self._by_root.values() for one in options]
            linked = [one for one in linked if self._graph.is_with(endpoint.file, one.leg.at.proxy)]
        unlinked = self._narrowed(self._open_for(root), endpoint)
        options = [
            *linked,
            *(one for one in unlinked if self._graph.is_with(endpoint.file, one.leg.at.proxy)),
        ]
        if not (endpoint.whole or endpoint.public):
            # Only its path can show that a program's own stream is behind one of the program's own routes.
            options = [one for one in options if one.leg.at.proxy.source_root != root]
        if not endpoint.port:
            return options
        # A server that is started on a port of its own is not whatever else its directory holds.
        own = Link(INFERRED, f"the source listens on port {endpoint.port}", self._catalogue.source(root))
        return [
            one._replace(leg=one.leg._replace(link=one.leg.link or own)) if one.target.port == endpoint.port else one
            for one in options
            if one.target.port in (None, endpoint.port) or one.container
        ]

    def _narrowed(self, options: Sequence[Option], endpoint: Endpoint) -> Sequence[Option]:
        """`options` are a list that this object keeps. Only a stream's own, whole path rules any of them out."""
        if endpoint.public or not (options and endpoint.whole and endpoint.path):
            return options
        if id(options) not in self._shortlists:
            self._shortlists[id(options)] = Shortlist(self._walk, options)
        return self._shortlists[id(options)].of(_request_for(endpoint))

    def _taking(self, endpoint: Endpoint, options: Sequence[Option]) -> list[Option]:
        """Those that take the stream, each with the request as it arrives there."""
        request, found = _request_for(endpoint), []
        for option in options:
            legs = self._legs(endpoint, option.leg, request)
            found += [option._replace(leg=leg._replace(link=option.leg.link), spells_path=_spells(leg)) for leg in legs]
        if endpoint.runs_alone and not endpoint.port and self._programs[1:]:
            # Among several programs, an MCP server that is started by itself is behind a route only if that says so.
            found = [one for one in found if one.spells_path or "mcp" in one.words or self._runs_one_program(one)]
        if endpoint.whole:
            # `/api/` that strips its prefix also lets `/api/api/chat` through, and `/static/` lets `/static/chat`.
            return _most_direct(found)
        return [one for one in found if one.spells_path] or [
            option._replace(spells_path=self._shows(endpoint, option))
            for option in options
            if option.leg.forward.request.method in (None, endpoint.method) or not endpoint.method
        ]

    def _runs_one_program(self, option: Option) -> bool:
        service = option.container
        runs = self._catalogue.runs(service) if service else None
        return bool(service and option.leg.link) and not (runs and runs.roots[1:])

    def _legs(self, endpoint: Endpoint, sample: Leg, request: Request) -> Iterable[Leg]:
        walk = self._walk
        if request.path is None:
            return ()
        if endpoint.public and endpoint.whole:
            paths = self._asked(request.path, request.method)
            return [
                path[-1] for path in paths if path[-1].at == sample.at and path[-1].forward.hop is sample.forward.hop
            ]
        # Where only the end of the path is known, a route that spells its first word shows what comes before.
        first = f"/{request.path.split('/')[1]}/"
        prefixes = () if endpoint.whole else (f"{prefix.rstrip('/')}/" for prefix in sample.forward.prefixes)
        bases = [prefix.partition(first)[0] for prefix in prefixes if prefix.find(first) > 0]
        spelled = (
            leg for base in bases for leg in walk.open_routes([sample], request._replace(path=base + request.path))
        )
        return [*walk.arrivals(sample, request), *spelled]

    def _shows(self, endpoint: Endpoint, option: Option) -> bool:
        """Whether a route is made for a stream whose path is not known."""
        hop, words = option.leg.forward.hop, option.words | words_of(" ".join(option.leg.forward.prefixes))
        # As `/api/stream/` is for the handler in `stream.py`.
        own = words_of(os.path.basename(endpoint.file)) & {"stream", "events", "sse"}
        if any(prefix.rstrip("/").rpartition("/")[2] in own for prefix in option.leg.forward.prefixes):
            return True
        return hop in self._streaming or hop.span.source.path == endpoint.file or (endpoint.is_mcp and "mcp" in words)

    def _paths(
        self, endpoint: Endpoint, options: Sequence[Option], root: str, own: dict[object, list[object]]
    ) -> list[Path]:
        """A route that can front any proxy leads to the app itself only where no proxy stands in between."""
        paths: list[Path] = []
        by_tier = grouped((option.leg.at.proxy.tier, option) for option in options)
        for tier in sorted(by_tier):
            passed = {leg.at.proxy for path in paths for leg in path if leg.link and leg.link.certainty > GUESSED}
            is_placed = any(path[-1].link and path[-1].link.certainty > GUESSED for path in paths)
            for group, members in grouped((one.leg.at.proxy.group, one) for one in by_tier[tier]).items():
                chosen = [one for one in members if one.leg.link]
                rest = [one for one in members if not one.leg.link and one.leg.at.proxy not in passed]
                rest = [one for one in rest if one.container or tier < Tier.BALANCER or not is_placed]
                rest = [one for one in rest if one.spells_path or not chosen]
                chosen += self._inferred(endpoint, rest, root, group, set(own.get(group, ()))) if rest else ()
                paths += self._outwards(one.leg for one in (chosen if endpoint.whole else _likely_routes(chosen)))
        # A front end's own proxy is then for development, or for other paths.
        is_bypassed = any(path[-1].at.proxy.tier > Tier.PROGRAM and self._is_picked(path[-1]) for path in paths)
        return [path for path in paths if not (is_bypassed and path[0].at.proxy.source_root)]

    def _is_picked(self, leg: Leg) -> bool:
        """Whether a route is known to lead to the stream's program, where its proxy has other upstreams too."""
        return bool(leg.link and leg.link.certainty > GUESSED and self._upstreams[leg.at.proxy.group][1:])

    def _inferred(
        self, endpoint: Endpoint, options: list[Option], root: str, group: object, own: set[object]
    ) -> list[Option]:
        named = [one for one in options if self._walk.rank(one.leg.forward.hop) is not None]
        holding = [one for one in options if one.leg.forward.hop.span.source.path == endpoint.file]
        if holding:
            chosen, certainty, why = holding, STATED, "it is the stream's own handler"
        elif named and options[0].leg.at.proxy.tier >= Tier.BALANCER:
            chosen, certainty, why = named, BY_ORDER.certainty, BY_ORDER.why
        else:
            is_web_app, is_only = self._catalogue.programs.is_web_app(root), self._is_only_program(root)
            others = [one for one in options if self._is_named_for_another(one, root)]
            chosen, certainty, why = infer(
                Question(endpoint, options, self._upstreams[group], own, is_web_app, is_only, others)
            )
            reasons = (proxy.runs_itself(endpoint.file) for proxy in self._graph.platform_of)
            if not any(one.spells_path for one in chosen) and (doubt := next(filter(None, reasons), "")):
                certainty, why = GUESSED, doubt
            elif chosen and all(self._asks_another_port(one, root) for one in chosen):
                certainty, why = GUESSED, "other routes reach this source, and on another port"
        source = self._catalogue.source(root)
        return [
            one._replace(leg=one.leg._replace(link=Link(certainty, why, one.container or source))) for one in chosen
        ]

    def _asks_another_port(self, option: Option, root: str) -> bool:
        """As a config does that was left over from another project. Ports up to 1024 are often mapped."""
        linked, port = self._by_root.get(root, ()), option.target.port or 0
        ports = {one.target.port for one in linked} - {None}
        return bool(ports) and port > 1024 and port not in ports | self._catalogue.programs.ports(root)

    def _is_named_for_another(self, option: Option, root: str) -> bool:
        """Whether its site has the name of another program, as `billing.example.com` has that of `billing/`."""
        named = [one for word in option.site_words for one in self._catalogue.programs.by_name.get(word, ())]
        return bool(named) and not any(is_within(root, one) for one in named)

    def _is_only_program(self, root: str) -> bool:
        programs, projects = self._catalogue.programs, self._graph.projects
        others = (other for other in self._programs if programs.workspace(other) != programs.workspace(root))
        return all(projects.are_apart(root, other) for other in others)

    def _outwards(self, legs: Iterable[Leg]) -> list[Path]:
        distinct = {(leg.at, leg.forward.hop, leg.forward.route, leg.forward.request.path): leg for leg in legs}
        return [path for leg in distinct.values() for path in self._walk.outwards((leg,))]


def _steps(path: str | None) -> list[str]:
    return [step for step in (path or "").split("/") if step]


def _exchanged(leg: Leg) -> tuple[list[str], list[str]]:
    """The segments that a route takes from the start of the path, and those that it puts in their place."""
    asked, sent = _steps(leg.forward.request.path), _steps(leg.forward.sent.path or leg.forward.request.path)
    kept = sum(takewhile(bool, map(str.__eq__, reversed(asked), reversed(sent))))
    return asked[: len(asked) - kept], sent[: len(sent) - kept]


def _spells(leg: Leg) -> bool:
    dropped, added = _exchanged(leg)
    return bool(added) or any(len(_steps(prefix)) > len(dropped) for prefix in leg.forward.prefixes)


def _is_detour(leg: Leg) -> bool:
    """Through a route that is named for something else, and only happens to drop that name."""
    return is_for_something_else("/" + "/".join(_exchanged(leg)[0]))


def _request_for(endpoint: Endpoint) -> Request:
    path = endpoint.path and sample_of(endpoint.path)
    return Request(path, endpoint.method, headers={"accept": endpoint.content_type})


def _most_direct(options: Sequence[Option]) -> list[Option]:
    """Of the routes by which one proxy reaches one upstream, those that a client would ask for."""

    def merit(option: Option) -> tuple[bool, bool]:
        return option.spells_path, not _is_detour(option.leg)

    groups = grouped(((one.leg.at, one.upstream), one) for one in options).values()
    return [one for group in groups for top in [max(map(merit, group))] for one in group if merit(one) == top]


def _likely_routes(options: Sequence[Option]) -> Iterator[Option]:
    """Where the path is not known: a proxy's only route to the service, or the one that fits. Else all are guesses."""
    for routes in grouped((one.leg.at, one) for one in options).values():
        plausible = [
            one
            for one in routes
            if not (paths := one.leg.forward.prefixes) or not all(map(is_for_something_else, paths))
        ]
        fitting = [one for one in routes if one.spells_path]
        if fitting or len({one.leg.forward.hop for one in plausible}) == 1:
            yield from fitting or plausible
        elif len(plausible) <= MAX_GUESSES:
            for one in plausible:
                link = Link(
                    GUESSED,
                    "the stream's path is not known, and several routes lead there",
                    one.leg.link and one.leg.link.service,
                )
                yield one._replace(leg=one.leg._replace(link=link))
