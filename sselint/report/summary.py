"""What a judged stream comes to, over all its hops."""

from collections.abc import Iterable, Iterator
from math import inf
from operator import attrgetter
from typing import Any, NamedTuple

from sselint.checks.limits import heartbeat_within, is_sure_to_cut
from sselint.model import Certainty, Hop, Link, LinkCertainty, Service, Step, Trace, Verdict
from sselint.model.duration import format_duration
from sselint.model.index import grouped

# Of two equal limits, an idle one is named.
_IDLE, _TOTAL = range(2)
_effect = attrgetter("effect")


class Summary(NamedTuple):
    # The hop whose limit runs out first, and that limit.
    cuts_first: Hop | None
    cut_after: float
    # An interval that fits every known idle limit. None where there is no such limit, or one is 0.
    heartbeat: float | None
    # A hop that keeps a heartbeat from those outside it.
    holder: Hop | None
    # A hop whose total limit the stream outlasts, heartbeat or not.
    outlasted: Hop | None
    order_known: bool


def summary_of(trace: Trace) -> Summary:
    cuts_first = holder = outlasted = None
    first_cut, shortest = (inf, _IDLE), inf
    steps, is_ordered = trace.steps, True
    for step in steps:
        idle, total = step.behaviour.idle, step.behaviour.total
        if idle and (seconds := idle.setting.value) is not None:
            shortest = min(shortest, seconds)
            if (seconds, _IDLE) < first_cut and is_sure_to_cut(seconds, step.response):
                first_cut, cuts_first = (seconds, _IDLE), step.hop
        if total and (seconds := total.setting.value) is not None and seconds <= step.response.duration:
            outlasted = outlasted or step.hop
            if (seconds, _TOTAL) < first_cut:
                first_cut, cuts_first = (seconds, _TOTAL), step.hop
        if holder is None and Verdict.HELD in map(_effect, step.findings):
            holder = step.hop
        is_ordered = is_ordered and not is_unsure(step)
    heartbeat = heartbeat_within(shortest) if 0 < shortest < inf else None
    is_ordered = is_ordered and (len(steps) < 2 or len({path[0].hop.platform for path in trace.paths}) < 2)
    return Summary(cuts_first, first_cut[0] if cuts_first else 0.0, heartbeat, holder, outlasted, is_ordered)


def is_unsure(step: Step[Any]) -> bool:
    """Whether no file says that the next hop stands behind this one."""
    return bool(step.inner and step.link and step.link.certainty < LinkCertainty.STATED)


def hop_title(hop: Hop) -> str:
    return hop.title if hop.name == hop.platform else f"{hop.platform}: {hop.title}"


def service_title(service: Service) -> str:
    """One that no file defines is a directory of source, or a program that an upstream is named after."""
    if service.name == "./":
        return "the app"
    return f"service {service.name}" if service.span else service.name


def limits_of(step: Step[Any]) -> Iterator[str]:
    for kind, limit in (("idle", step.behaviour.idle), ("total", step.behaviour.total)):
        if limit and limit.setting.value is not None:
            yield f"{kind} limit {format_duration(limit.setting.value)}"
        elif limit and limit.setting.unknown:
            yield f"{kind} limit unknown"


def alike(traces: Iterable[Trace]) -> list[list[Trace]]:
    """The streams that pass the same hops to the same service, and fare the same at each."""

    def fate(step: Step[Any]) -> object:
        return step.hop, step.verdict, step.link and (step.link.service, step.link.certainty), *limits_of(step)

    def key(trace: Trace) -> object:
        paths = frozenset(tuple(map(fate, path)) for path in trace.paths)
        return trace.stream.certainty is Certainty.ASSUMED, paths, summary_of(trace)

    return list(grouped((key(trace), trace) for trace in traces).values())


def links_of(steps: Iterable[Step[Any]]) -> Iterator[tuple[str, str, Link]]:
    """Each once, with the names of what it joins."""
    seen = set()
    for step in steps:
        to = step.link and (step.inner.hop if step.inner else step.link.service)
        if step.link and to and (step.hop, to) not in seen:
            seen.add((step.hop, to))
            yield step.hop.title, to.title if isinstance(to, Hop) else to.name, step.link
