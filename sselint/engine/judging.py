"""Taking a response outwards along its paths, and recording what the checks find at each hop."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from sselint.checks import shared_findings
from sselint.checks.limits import doubt_about
from sselint.checks.severity import capped
from sselint.engine.origins import place
from sselint.engine.suppression import Suppressions
from sselint.model import (
    Behaviour,
    Certainty,
    Finding,
    Forward,
    Hop,
    Label,
    Limit,
    Link,
    LinkCertainty,
    Options,
    Origin,
    Platform,
    Report,
    Response,
    Setting,
    Span,
    Step,
    Stream,
    Suppression,
    Trace,
    Verdict,
)
from sselint.model.report import Judgement
from sselint.topology.graph import Graph
from sselint.topology.walk import Path

# A load balancer in front of thousands of streams need not cite them all.
_EVIDENCE_KEPT = 20
_INSIDE = Link(LinkCertainty.STATED, "it runs behind it")


class _Stop(NamedTuple):
    forward: Forward[Hop]
    platform: Platform | None
    link: Link | None
    # Whether the config file in hand governs it, and whether it is only part of an example.
    counts: bool = True
    is_aside: bool = False


class Client(Hop):
    """The client's own idle limit, as the outermost hop."""

    platform = "client"

    def __init__(self, seconds: float, span: Span) -> None:
        super().__init__("client", span)
        self._limit = Setting("the client's idle limit", seconds, Origin.EXPLICIT, span, "declared here")

    def behaviour(self, forward: Forward[Hop], response: Response) -> Behaviour:
        return Behaviour(
            response, Limit("client-idle-timeout", self._limit, "raise the client's read timeout to {seconds}s")
        )


class Judge:
    """Keeps the worst finding of each rule at each hop, over all the streams that pass it."""

    def __init__(self, graph: Graph, report: Report, suppressions: Suppressions) -> None:
        self._graph = graph
        self._report = report
        self._suppressions = suppressions
        self._clients: dict[int, Client] = {}
        # The first step of each kind, which stands for those of the routes that are set up alike.
        self._firsts: dict[Hashable, Step[Any]] = {}
        # By hop, rule, subject and the place of a value that deployments can differ in, and by what silences it.
        self.worst: dict[tuple[Hop, str, str, Span | None, Suppression | None], Finding] = {}

    def judge(self, stream: Stream, paths: Sequence[Path], options: Options, *, asked: bool) -> Trace:
        """Record the findings at the hops that `options` govern. `asked` is as for `capped`."""
        judged: list[list[Step[Any]]] = []
        for path in paths:
            stops = self._stops(path, options)
            if len(stops) > 1:
                steps = self._outwards(stream, stops, asked=asked)
                own = [step for step, stop in zip(steps, stops, strict=True) if stop.counts]
            else:
                own = [self._alone(stream, stops[0], asked=asked)] if stops[0].counts else []
            judged += [own] if own else ()
            for step in own:
                self._record(step, options)
        return Trace(stream, judged)

    def preview(self, stream: Stream, path: Path, options: Options) -> list[Step[Any]]:
        """The same, recording nothing."""
        return self._outwards(stream, self._stops(path, options), asked=True)

    def _stops(self, path: Path, options: Options) -> list[_Stop]:
        graph, stops = self._graph, []
        if options.client_idle_timeout:
            stops.append(_Stop(Forward(self._client(options), path[0].forward.request), None, _INSIDE))
        for (proxy, _), forward, link in path:
            platform, counts = graph.platform_of[proxy], graph.options_of(proxy) is options
            is_aside = not options.all_routes and graph.projects.is_aside(proxy.home)
            if forward.behind:
                stops.append(_Stop(forward, platform, _INSIDE, counts, is_aside))
            stops.append(_Stop(forward.behind or forward, platform, link, counts, is_aside))
        return stops

    def _client(self, options: Options) -> Client:
        if id(options) not in self._clients and options.client_idle_timeout:
            seconds, span = options.client_idle_timeout
            self._clients[id(options)] = Client(seconds, span or Span(self._report.hops[0].span.source))
            self._report.hops.append(self._clients[id(options)])
        return self._clients[id(options)]

    def _alone(self, stream: Stream, stop: _Stop, *, asked: bool) -> Step[Any]:
        """A path of one hop. A fleet has thousands, and few that differ in their settings."""
        forward, link = stop.forward, stop.link
        if (likeness := forward.likeness) is None:
            return self._outwards(stream, [stop], asked=asked)[0]
        key = likeness, stream.likeness, link and link.certainty, stop.is_aside, asked
        if (first := self._firsts.get(key)) is None:
            self._firsts[key] = first = self._outwards(stream, [stop], asked=asked)[0]
            return first
        hop = forward.hop.shown_as or forward.hop
        step = Step(stream, forward, first.response, first.behaviour, hop, first.certainty, link, None, first.verdict)
        own = forward.places_like(first.forward)
        step.findings = [
            one.copy_at(step, own(one.span), one.related and tuple([Label(own(at), text) for at, text in one.related]))
            for one in first.findings
        ]
        return step

    def _outwards(self, stream: Stream, stops: Sequence[_Stop], *, asked: bool) -> list[Step[Any]]:
        steps: list[Step[Any]] = []
        response = from_app = stream.response
        weakest, inner = LinkCertainty.STATED, None
        for forward, platform, link, _, is_aside in reversed(stops):
            if link and link.certainty is LinkCertainty.GUESSED:
                # What a hop that may not even be there does to the headers is not held against this one.
                weakest, response = link.certainty, from_app._replace(held=response.held)
            is_guess = weakest is LinkCertainty.GUESSED and not asked
            certainty = min(stream.certainty, Certainty.ASSUMED) if is_guess else stream.certainty
            behaviour, hop = forward.behaviour(response), forward.hop.shown_as or forward.hop
            step = inner = Step(stream, forward, response, behaviour, hop, certainty, link, inner, behaviour.at_best)
            step.findings = kept = []
            response = behaviour.sends
            for finding in shared_findings(step) + (platform.check(step) if platform else []):
                if doubt := forward.doubt or doubt_about(finding, step.response):
                    finding.effect = min(finding.effect, Verdict.UNKNOWN)
                    finding.message += f" ({doubt})"
                step.verdict = max(step.verdict, finding.effect)
                if finding.effect is Verdict.HELD:
                    response = response._replace(held=True)
                if severity := capped(
                    finding, stream.certainty, LinkCertainty.GUESSED if is_aside else weakest, asked=asked
                ):
                    finding.uncapped = finding.severity
                    finding.severity, finding.step, finding.hop = severity, step, hop
                    if certainty is Certainty.ASSUMED:
                        finding.message = f"if this route streams: {finding.message}"
                    kept.append(finding)
            steps.append(step)
        return steps[::-1]

    def _record(self, step: Step[Any], options: Options) -> None:
        hop, stream, report = step.hop, step.stream, self._report
        before = report.judged.get(hop)
        assumed = step.certainty is Certainty.ASSUMED
        if before and assumed and before.certainty > Certainty.ASSUMED:
            return
        if before is None or before.certainty is Certainty.ASSUMED < step.certainty:
            report.judged[hop] = Judgement(step.certainty, step.verdict, stream.evidence)
        else:
            evidence = before.evidence + stream.evidence * (len(before.evidence) < _EVIDENCE_KEPT)
            worst = max(before.certainty, step.certainty), max(before.verdict, step.verdict)
            report.judged[hop] = Judgement(*worst, tuple(dict.fromkeys(evidence)))
        own = step.forward.hop
        deployment, may_silence = own.deployment, self._suppressions.may_cover(hop, options)
        for finding in step.findings:
            place(finding, own, deployment)
            written = finding.span if finding.read_at else None
            silencer = self._suppressions.covering(finding, options) if may_silence or written else None
            key = hop, finding.rule, finding.subject, written, silencer
            if (kept := self.worst.setdefault(key, finding)) is not finding:
                self.worst[key] = max(kept, finding, key=_rank)
                self.worst[key].alike = kept.joined_by(finding)
            if options is not report.options:
                report.governed[finding] = options


def _rank(finding: Finding) -> tuple[float, ...]:
    """Between equals the longest stream wins, so that one fix serves them all."""
    response = finding.step and finding.step.response
    return (finding.severity, response.silence, response.duration, -finding.limit) if response else ()
