"""`sselint routes`: the streams, their path from the client inwards, and why each link is believed."""

import glob
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from sselint.model import Certainty, Hop, LinkCertainty, Report, Step, Stream, Trace, Verdict
from sselint.model.duration import format_duration, how_often
from sselint.model.index import grouped
from sselint.report.summary import alike, hop_title, is_unsure, limits_of, service_title, summary_of
from sselint.report.terminal import BOLD, DIM, VERDICT_STYLE, styled
from sselint.report.text import closing_lines
from sselint.report.wording import counted, printable
from sselint.topology.walk import full_name, names_of

_HOW_TO_CORRECT = (
    'To correct a link in .sselint.yaml: "bypasses" names hops that the streams do not pass, and "order" those that '
    "they do, from the client inwards. To confirm a guess, declare the stream."
)
_VERDICT_WIDTH = 8


def render(report: Report, *, verbose: bool = False) -> str:
    lines: list[str] = []
    tree = _Tree(report.hops)
    for traces in alike(report.traces):
        lines += _stream_lines([trace.stream for trace in traces], verbose)
        paths = [path for trace in traces for path in trace.paths]
        # Without this, hops that stand side by side read as if they stood in a row.
        if (entries := len({(path[0].hop, path[0].verdict) for path in paths})) > 1:
            lines.append(f"  {entries} separate ways in:")
        lines += tree.lines(paths)
        lines += [*(f"  {printable(line)}" for line in _conclusions(traces[0])), ""]
    links = (step.link for trace in report.traces for step in trace.steps if step.link)
    lines += [_HOW_TO_CORRECT] * any(link.certainty < LinkCertainty.STATED for link in links)
    return "\n".join([*lines, *closing_lines(report, verbose), ""])


def _silences(stream: Stream) -> str:
    pings = f", heartbeat {how_often(stream.heartbeat)}" if stream.heartbeat else ""
    return f"think gap {format_duration(stream.think_gap)}{pings}"


def _stream_lines(streams: Sequence[Stream], verbose: bool) -> Iterator[str]:
    first, others = streams[0], len(streams) - 1
    is_assumed = first.certainty is Certainty.ASSUMED
    label = first.label + (f" and {counted(others, 'other path' if is_assumed else 'other stream')}" if others else "")
    yield f"{styled(label, BOLD)}  {_silences(first)}"
    if not others or (is_assumed and not verbose):
        yield styled(f"  {first.certainty}: {'; '.join(map(str, first.evidence))}", DIM)
        return
    for stream in streams:
        place = next((f" at {reason.span.place}" for reason in stream.evidence if reason.span), "")
        why = f": {'; '.join(map(str, stream.evidence))}" if verbose else place
        own = "" if _silences(stream) == _silences(first) else f"  {_silences(stream)}"
        yield f"  {printable(stream.label)}{own}  {styled(f'{stream.certainty}{why}', DIM)}"


class _Tree:
    """Draws paths so that a beginning that they share stands once."""

    def __init__(self, hops: Sequence[Hop]) -> None:
        self._hops = hops

    def lines(self, paths: Sequence[Sequence[Step[Any]]], depth: int = 0) -> Iterator[str]:
        onward = ((path[depth], path) for path in paths if path[depth:])
        for own in grouped(((step.hop, step.verdict), path) for step, path in onward).values():
            step = own[0][depth]
            title = printable(", ".join([hop_title(step.hop), *limits_of(step)]))
            verdict = styled(f"{step.verdict!s:{_VERDICT_WIDTH}}", VERDICT_STYLE[step.verdict])
            text = f"{title}  {styled(step.hop.span.place, DIM)}"
            if depth:
                yield from self._reached([path[depth - 1] for path in own], depth, verdict, text)
            else:
                yield f"  {verdict}{text}"
            yield from self.lines(own, depth + 1)
            ends = (path[-1] for path in own if not path[depth + 1 :])
            by_service = grouped((end.link.service, end) for end in ends if end.link and end.link.service)
            for service, steps in by_service.items():
                yield from self._reached(steps, depth + 1, " " * _VERDICT_WIDTH, printable(service_title(service)))

    def _reached(self, outer: Sequence[Step[Any]], depth: int, verdict: str, text: str) -> Iterator[str]:
        """What one hop leads to, and under it the reasons. `outer` are the steps of the streams at that hop."""
        links, indent = dict.fromkeys(step.link for step in outer if step.link), "   " * (depth - 1)
        is_stated = all(link.certainty is LinkCertainty.STATED for link in links)
        yield f"  {verdict}{indent}{'->' if is_stated else '?>'} {text}"
        if reasons := "; ".join(dict.fromkeys(f"{link.certainty}: {link.why}" for link in links)):
            remedy = "" if is_stated else f". If wrong: bypasses: [{self._name(outer[0].hop)}]"
            yield f"  {' ' * _VERDICT_WIDTH}{indent}   {styled(reasons + remedy, DIM)}"

    def _name(self, hop: Hop) -> str:
        """As YAML, and so that it means no other hop."""
        name = hop.title if self._uses[hop.title] == 1 else full_name(hop)
        return json.dumps(glob.escape(name) if "*" in name else name, ensure_ascii=not name.isprintable())

    @cached_property
    def _uses(self) -> Counter[str]:
        return Counter(name for hop in self._hops for name in set(names_of(hop)))


def _conclusions(trace: Trace) -> Iterator[str]:
    steps = trace.steps
    if not steps:
        yield "reaches no proxying route"
        return
    summary = summary_of(trace)
    if summary.cuts_first:
        yield f"cuts first: {summary.cuts_first.title}, after {format_duration(summary.cut_after)}"
    is_safe = trace.stream.heartbeat and all(step.verdict is Verdict.STREAMS for step in steps)
    if summary.heartbeat and not is_safe:
        proviso = " whose limit is known" if any(step.verdict is Verdict.UNKNOWN for step in steps) else ""
        if summary.holder:
            proviso += f", once {summary.holder.title} stops holding bytes"
        total = f", but not the total limit of {summary.outlasted.title}" if summary.outlasted else ""
        yield f"a heartbeat every {format_duration(summary.heartbeat)} survives every idle limit{proviso}{total}"
    if not summary.order_known:
        guess = "?> is the usual order" if any(map(is_unsure, steps)) else "each was judged"
        yield f'the order of these hops is not known from the files: {guess}; "order" in .sselint.yaml sets it'
