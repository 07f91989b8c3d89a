"""Relays as the engine sees them."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property

from sselint.app.evaluation import Evaluator
from sselint.app.files import SourceFile, codebase_of
from sselint.app.media_type import told_to
from sselint.app.routes import Routes
from sselint.app.search import endpoints_of
from sselint.app.served import servers_of
from sselint.app.symbols import Symbols
from sselint.app.syntax import FUNCTIONS, Node
from sselint.model import Finding, Hop, Origin, Platform, Proxy, Request, Setting, Source, Span, Step, Target, Tier
from sselint.model.endpoint import same_route, sample_of
from sselint.model.index import grouped
from sselint.platforms import cloudflare
from sselint.platforms.relays.bodies import Form, Harm, Value
from sselint.platforms.relays.checks import CHECKS, EDGE_CHECKS, PASS_THROUGH, RelayForward
from sselint.platforms.relays.clients import asks_for_stream, described, forwards_request
from sselint.platforms.relays.entries import Entry, deployed_on, entries_in, is_deployed_for, runs_on_cloudflare
from sselint.platforms.relays.relayed import Relayed, target_of
from sselint.platforms.relays.streams_api import outcome_of
from sselint.sources.project import Project

_MEASURED_ON_WORKERS = (Harm.READS_COPY, Harm.ENCODES)


class Relay(Hop, Proxy):
    platform = "relay"
    is_gate = False

    def __init__(self, entry: Entry, forward: "Callable[[Relay, Request], RelayForward | None]") -> None:
        super().__init__(entry.name, entry.place.span)
        self.config = self.span
        self._forward = forward
        self.entry = entry
        self.tier = Tier.WORKER if entry.is_worker else Tier.PROGRAM
        self.source_root = "" if entry.is_worker else entry.place.file.service
        self.routes = deployed_on(entry.place.file) if entry.is_worker else []
        self.names = self.aliases = [host for host, _ in self.routes]

    def route(self, request: Request) -> list[RelayForward]:
        return list(filter(None, [self._forward(self, request)]))

    def samples(self) -> list[RelayForward]:
        return self.route(Request()) or self.route(
            Request(self.entry.path and sample_of(self.entry.path), self.entry.method)
        )

    def regions(self) -> Sequence[Span]:
        return (self.span, self.entry.function.span)

    def takes(self, request: Request) -> bool:
        entry = self.entry
        if entry.method and request.method and entry.method != request.method:
            return False
        if entry.path and request.path:
            base = re.sub(r"/\{\w+\}$", "/", entry.path)
            is_catch_all = base != entry.path and (entry.path.endswith("{path}") or "[..." in entry.place.file.path)
            if not (same_route(entry.path, request.path) or (is_catch_all and request.path.startswith(base))):
                return False
        return is_deployed_for(self.routes, request.host, request.path)


class Relays(Platform):
    def __init__(self, project: Project, files: Sequence[SourceFile]) -> None:
        self._project = project
        servers, own = servers_of(project), codebase_of(project)
        # What discovery has followed is not followed again, unless it searches more than the inputs.
        is_shared = servers.symbols.codebase is own
        self._symbols = servers.symbols if is_shared else Symbols(own)
        self._routes = servers.routes if is_shared else Routes(self._symbols)
        # One that only asks an API for a document is no relay, unless the user says that a stream goes there.
        requests = [Request(), *(stream.request for stream in self._symbols.codebase.declared)]
        entries = (entry for file in files for entry in entries_in(file, self._symbols, self._routes))
        handlers = (Relay(entry, self._forward) for entry in entries if not self._is_judged_in_app(entry))
        self.hops = self.proxies = self._relays = [relay for relay in handlers if any(map(relay.route, requests))]
        # Under None, those that take more than one path.
        self._at_path: dict[str | None, list[Relay]] = {}
        for relay in self._relays:
            project.claim(relay.span.source)
            path = relay.entry.path
            self._at_path.setdefault(path.rstrip("/") if path and "{" not in path else None, []).append(relay)

    def _is_judged_in_app(self, entry: Entry) -> bool:
        """A server's handler that is itself seen to stream is the innermost hop of its app."""
        own = () if entry.is_worker else self._streaming.get(entry.function.span.source, ())
        return any(entry.function.span.start <= start < entry.function.span.end for start in own)

    @cached_property
    def _streaming(self) -> dict[Source, list[int]]:
        codes = (one.code for one in endpoints_of(self._project) if one.code and not one.public)
        return grouped((node.span.source, node.span.start) for code in codes for node in (code.start, *code.trail))

    def _forward(self, relay: Relay, request: Request) -> RelayForward | None:
        if not relay.takes(request):
            return None
        answers, faults = outcome_of(self._symbols, relay.entry.function, request, relay.span)
        fetches = [fetch for answer in answers if (fetch := answer.body.lineage()[-1].fetch)]
        is_meant = request.is_declared or (relay.entry.path and request.path)
        if not fetches or not (is_meant or any(self._may_stream(fetch, relay.entry) for fetch in fetches)):
            return None
        faults = [fault for fault in faults if relay.entry.is_worker or fault.harm not in _MEASURED_ON_WORKERS]
        relayed = described(Evaluator(self._symbols), self._routes.constants, answers, is_worker=relay.entry.is_worker)
        for fault in faults:
            self._project.claim(fault.node.span.source)
            relayed.add(fault, PASS_THROUGH)
        self._project.memo(Relayed)[relayed.call] = relay
        targets = list(dict.fromkeys(filter(None, map(target_of, relayed.urls)))) or [Target()]
        forward = RelayForward(relay, request, targets, [(relay.entry.path or "/").partition("{")[0]])
        forward.faults, forward.relayed = faults, relayed
        forward.media_type = self._media_type(answers)
        return forward

    def _media_type(self, answers: Sequence[Value]) -> Setting[str] | None:
        """The one that the handler gives the stream, where all its branches agree."""
        made = [answer.response if answer.form is Form.LIVE else None for answer in answers]
        types = {told_to(self._symbols, self._routes.constants, one.call) if one and one.call else None for one in made}
        if len(types) > 1 or None in types or made[0] is None:
            return None
        return Setting("Content-Type", types.pop(), Origin.EXPLICIT, made[0].span)

    def _may_stream(self, fetch: Node, entry: Entry) -> bool:
        """An app's own route handlers forward JSON calls all day, so for them forwarding alone is no sign."""
        function = fetch.enclosing(FUNCTIONS) or entry.function
        if asks_for_stream(self._symbols, fetch) or "text/event-stream" in function.text + entry.function.text:
            return True
        is_own_route = entry.path is not None and not (entry.is_worker and entry.path.endswith("}"))
        return not is_own_route and forwards_request(self._symbols, fetch)

    def serving(self, request: Request, among: Collection[Proxy] | None = None) -> Iterable[Proxy]:
        if among is not None or request.path is None:
            return super().serving(request, among)
        return self._at_path.get(request.path.rstrip("/"), []) + self._at_path.get(None, [])

    def check(self, step: Step[RelayForward]) -> list[Finding]:
        findings = CHECKS.run(step.forward)
        hop = step.forward.hop
        found = EDGE_CHECKS.run(step) if isinstance(hop, Relay) and runs_on_cloudflare(hop.entry) else []
        # A zone in the input says so itself, and knows which rules switch it off.
        return findings + found if found and not any(self._zones.serving(step.forward.request)) else findings

    @cached_property
    def _zones(self) -> Platform:
        return cloudflare.read(self._project)
