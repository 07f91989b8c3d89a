"""The routes that are judged with no stream known to take them, and those that are only pointed at."""

from collections.abc import Iterator, Sequence
from itertools import islice

from sselint.engine.judging import Judge
from sselint.engine.streams import Streams
from sselint.model import Hop, Options, Report, Verdict
from sselint.sources.signs import is_named_like_a_stream, weak_sign
from sselint.topology.graph import Graph, Leg

_SUSPECTS_TRIED = 50
_SUSPECTS_NAMED = 3


class Assumer:
    """For the routes that one config file governs."""

    def __init__(self, graph: Graph, streams: Streams, judge: Judge, report: Report, options: Options) -> None:
        self._graph = graph
        self._streams = streams
        self._judge = judge
        self._report = report
        self._options = options

    def assume(self, legs: Sequence[Leg]) -> None:
        options, report = self._options, self._report
        unjudged = [leg for leg in legs if not report.streams_through(leg.forward.hop.shown_as or leg.forward.hop)]
        knows_none = options.streams is None and len(unjudged) == len(legs)
        if options.all_routes or (knows_none and self._graph.project.sole_platform):
            report.all_assumed = not options.all_routes
            self._as_streams(
                unjudged, "--all" if options.all_routes else "no stream was declared or detected", asked=True
            )
            return
        if knows_none:
            reason = "the route is named like a stream, and nothing says what stands behind it"
            self._as_streams(list(filter(self._may_be_a_stream, unjudged)), reason, asked=False)
        if options.streams != []:
            report.suspects = list(
                islice(dict.fromkeys([*report.suspects, *self._suspects(unjudged)]), _SUSPECTS_NAMED)
            )

    def _as_streams(self, legs: Sequence[Leg], reason: str, *, asked: bool) -> None:
        for stream, paths in self._streams.assumed(legs, self._options, reason):
            self._report.traces.append(self._judge.judge(stream, paths, self._options, asked=asked))

    def _may_be_a_stream(self, leg: Leg) -> bool:
        if not any(map(is_named_like_a_stream, leg.forward.prefixes)) or self._graph.projects.is_aside(
            leg.at.proxy.home
        ):
            return False
        return not self._streams.placer(self._streams.walk(self._options)).says_what_is_behind(leg)

    def _suspects(self, legs: Sequence[Leg]) -> Iterator[Hop]:
        """Routes with weak signs of a stream that they would break, the likeliest first."""
        ranked = [
            (rank, leg) for leg in legs if leg.forward.hop not in self._report.judged and (rank := _suspicion(leg))
        ]
        likeliest = [leg for _, leg in sorted(ranked, key=lambda pair: -pair[0])[:_SUSPECTS_TRIED]]
        for leg, (stream, paths) in zip(likeliest, self._streams.assumed(likeliest, self._options, ""), strict=True):
            if any(
                step.verdict >= Verdict.HELD
                for path in paths
                for step in self._judge.preview(stream, path, self._options)
            ):
                yield leg.forward.hop.shown_as or leg.forward.hop


def _suspicion(leg: Leg) -> int:
    forward = leg.forward
    texts = [*(prefixes := forward.prefixes), *[target.words for target in forward.targets]]
    return max(map(weak_sign, texts), default=0) or int("/" in prefixes)
