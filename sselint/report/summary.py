"""What a judged stream comes to, over all its hops."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sselint.checks.limits import heartbeat_within
from sselint.model import Certainty, Hop, Limit, Link, LinkCertainty, Service, Step, Trace, Verdict
from sselint.model.duration import format_duration
from sselint.model.index import grouped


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


def _seconds(limit: Limit | None) -> list[float]:
    return [limit.setting.value] if limit and limit.setting.value is not None else []


def summary_of(trace: Trace) -> Summary:
    steps = trace.steps
    idle = [(seconds, step) for step in steps for seconds in _seconds(step.behaviour.idle)]
    total = [(seconds, step) for step in steps for seconds in _seconds(step.behaviour.total)]
    outlasted = [(seconds, step.hop) for seconds, step in total if seconds <= step.response.duration]
    cuts = [(seconds, step.hop) for seconds, step in idle if seconds <= step.response.silence] + outlasted
    cut_after, cuts_first = min(cuts, key=lambda cut: cut[0], default=(0.0, None))
    shortest = min((seconds for seconds, _ in idle), default=0)
    return Summary(
        cuts_first,
        cut_after,
        heartbeat_within(shortest) if shortest else None,
        next((step.hop for step in steps if any(one.effect is Verdict.HELD for one in step.findings)), None),
        outlasted[0][1] if outlasted else None,
        len({path[0].hop.platform for path in trace.paths}) < 2 and not any(map(is_unsure, steps)),
    )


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


def links_of(trace: Trace) -> Iterator[tuple[str, str, Link]]:
    """Each once, with the names of what it joins."""
    seen = set()
    for step in (step for step in trace.steps if step.link):
        to = step.inner.hop if step.inner else step.link and step.link.service
        if step.link and to and (step.hop, to) not in seen:
            seen.add((step.hop, to))
            yield step.hop.title, to.title if isinstance(to, Hop) else to.name, step.link
