"""Taking a response outwards along its paths, and recording what the checks find at each hop."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sselint.checks import shared_findings
from sselint.checks.severity import capped
from sselint.engine.origins import place
from sselint.engine.suppression import Suppressions
from sselint.model import (
    Behaviour,
    Certainty,
    Finding,
    Forward,
    Hop,
    Kind,
    Limit,
    Link,
    LinkCertainty,
    Options,
    Origin,
    Platform,
    Report,
    Response,
    Setting,
    Severity,
    Span,
    Step,
    Stream,
    Suppression,
    Trace,
    Verdict,
)
from sselint.model.finding import Harm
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
        # By hop, rule, subject and the place of a value that deployments can differ in, and by what silences it.
        self.worst: dict[tuple[Hop, str, str, Span | None, Suppression | None], Finding] = {}

    def judge(self, stream: Stream, paths: Sequence[Path], options: Options, *, asked: bool) -> Trace:
        """Record the findings at the hops that `options` govern. `asked` is as for `capped`."""
        judged = []
        for path in paths:
            stops = list(self._stops(path, options))
            steps = self._outwards(stream, stops, asked=asked)
            judged.append(own := [step for step, stop in zip(steps, stops, strict=True) if stop.counts])
            for step in own:
                self._record(step, options)
        return Trace(stream, [path for path in judged if path])

    def preview(self, stream: Stream, path: Path, options: Options) -> list[Step[Any]]:
        """The same, recording nothing."""
        return self._outwards(stream, list(self._stops(path, options)), asked=True)

    def _stops(self, path: Path, options: Options) -> Iterator[_Stop]:
        graph = self._graph
        if options.client_idle_timeout:
            yield _Stop(Forward(self._client(options), path[0].forward.request), None, _INSIDE)
        for at, forward, link in path:
            platform, counts = graph.platform_of[at.proxy], graph.project.options_for(at.proxy.home) is options
            is_aside = graph.projects.is_aside(at.proxy.home) and not options.all_routes
            if forward.behind:
                yield _Stop(forward, platform, _INSIDE, counts, is_aside)
            yield _Stop(forward.behind or forward, platform, link, counts, is_aside)

    def _client(self, options: Options) -> Client:
        if id(options) not in self._clients and options.client_idle_timeout:
            seconds, span = options.client_idle_timeout
            self._clients[id(options)] = Client(seconds, span or Span(self._report.hops[0].span.source))
            self._report.hops.append(self._clients[id(options)])
        return self._clients[id(options)]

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
                if forward.doubt:
                    finding.effect = min(finding.effect, Verdict.UNKNOWN)
                    finding.message += f" ({forward.doubt})"
                step.verdict = max(step.verdict, finding.effect)
                if finding.effect is Verdict.HELD:
                    response = response._replace(held=True)
                if severity := capped(
                    finding, stream.certainty, LinkCertainty.GUESSED if is_aside else weakest, asked=asked
                ):
                    finding.uncapped = finding.severity
                    finding.severity, finding.step, finding.hop = severity, step, hop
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
        shown_at = stream.evidence[0].span if stream.evidence else None
        for finding in step.findings:
            if assumed:
                finding.message = f"if this route streams: {finding.message}"
            place(finding, step.forward.hop)
            written = finding.span if finding.written or finding.as_read.source.is_rendered else None
            key = hop, finding.rule, finding.subject, written, self._suppressions.covering(finding, options)
            kept = self.worst.setdefault(key, finding)
            kept.deployments |= finding.deployments
            kept.harms.setdefault(_harm(finding, step), shown_at)
            kept.steps += [step] * (finding.severity > Severity.NOTE or finding.kind is Kind.OTHER)
            if kept is not finding and _rank(finding, step) > _rank(kept, kept.step or step):
                finding.harms, finding.steps, finding.deployments = kept.harms, kept.steps, kept.deployments
                self.worst[key] = finding
            if options is not report.options:
                report.governed[finding] = options


def _harm(finding: Finding, step: Step[Any]) -> Harm:
    stream, assumed = step.stream, step.certainty is Certainty.ASSUMED
    address = ("", "", "") if assumed else (stream.method or "", stream.host or "", stream.path or "")
    return Harm(*address, finding.severity, finding.limit, finding.length, assumed)


def _rank(finding: Finding, step: Step[Any]) -> tuple[Severity, float, float, float]:
    """Between equals the longest stream wins, so that one fix serves them all."""
    return finding.severity, step.response.silence, step.response.duration, -finding.limit
