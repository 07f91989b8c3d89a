"""The checks that are about a stream itself, not about one hop."""

from collections.abc import Iterable, Iterator, Sequence

from sselint.model import Certainty, Finding, Label, Platform, Severity, Span, Trace, Verdict
from sselint.model.duration import format_duration

# Node's fetch (undici: headersTimeout and bodyTimeout) gives up after this many seconds without a byte.
CLIENT_PATIENCE = 300
UNROUTED = "stream-unrouted"


def place_of(trace: Trace, fallback: Span) -> Span:
    """`fallback` is where to point for a stream that was declared on the command line."""
    return next((evidence.span for evidence in trace.stream.evidence if evidence.span), fallback)


def unrouted(trace: Trace, platforms: Sequence[Platform], span: Span) -> Finding:
    label, request = trace.stream.label, trace.stream.request
    fate = next((text for platform in platforms if (text := platform.explain_miss(request))), "")
    advice = "correct the stream's address, or add the file that routes it to the paths"
    message = f"the declared stream {label} reaches no proxying route"
    return Finding(Severity.ERROR, Verdict.UNKNOWN, message, span, "", fate, advice, subject=label, rule=UNROUTED)


def impatient_clients(traces: Iterable[Trace], fallback: Span) -> Iterator[Finding]:
    """One note for each think gap."""
    silent = [one for one in traces if one.stream.think_gap >= CLIENT_PATIENCE and not one.stream.heartbeat]
    routed = [one for one in silent if one.paths or one.stream.certainty is not Certainty.DECLARED]
    for seconds, trace in {trace.stream.think_gap: trace for trace in reversed(routed)}.items():
        gap = format_duration(seconds)
        yield Finding(
            Severity.NOTE,
            Verdict.STREAMS,
            f"common LLM clients give up after {CLIENT_PATIENCE}s of silence, and this stream allows {gap}",
            place_of(trace, fallback),
            advice="have the app send a heartbeat, and declare it with --heartbeat",
            subject=gap,
            rule="stream-client-patience",
        )


def ways_around(traces: Iterable[Trace]) -> Iterable[Finding]:
    """A note for each port of a stream's service that is published to everyone, past the proxy."""
    notes: dict[Span, Finding] = {}
    for step in (step for trace in traces for step in trace.steps if step.certainty >= Certainty.DETECTED):
        service = step.link and step.link.service
        asked = {target.port for target in step.forward.targets if target.port and step.hop.is_gate}
        for port in service.published if service else ():
            if (
                service
                and port.on_every_interface
                and any(one in port.targets or one == port.published for one in asked)
            ):
                target, proxy = port.targets[0], step.hop.platform
                notes[port.span] = notes.get(port.span) or Finding(
                    Severity.NOTE,
                    Verdict.STREAMS,
                    f'the service "{service.name}" publishes its port on every interface, so its stream can be '
                    f"reached without {proxy}",
                    port.span,
                    consequence=f"clients of that port skip the TLS, access rules and limits of {step.hop.name}",
                    advice=f'publish it as "127.0.0.1:{port.published or target}:{target}", or not at all if {proxy} '
                    "runs on the same Compose network",
                    related=(Label(step.hop.span, f"{proxy} fronts it here"),),
                    subject=f"{service.name} {target}",
                    rule="compose-published-upstream",
                )
    return notes.values()
