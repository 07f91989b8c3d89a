"""The rules that were measured on Workers only."""

from collections.abc import Sequence

from sselint.model import Behaviour, Checks, Finding, Forward, Hop, Kind, Response, Setting, Severity, Step, Verdict
from sselint.model.http import EVENT_STREAM
from sselint.platforms.cloudflare.defaults import COMPRESSED_TYPES, INSPECTED_TYPES
from sselint.platforms.relays.bodies import Fault, Harm
from sselint.platforms.relays.relayed import Relayed

PASS_THROUGH = "return new Response(upstream.body, upstream)"
_OBSERVE = (
    "see each chunk on its way instead: return new Response(upstream.body.pipeThrough(new TransformStream({ "
    "transform(chunk, out) { out.enqueue(chunk); seen.push(chunk); } })), upstream)"
)


class RelayForward(Forward[Hop]):
    faults: Sequence[Fault] = ()
    relayed: Relayed
    media_type: Setting[str] | None = None

    def behaviour(self, response: Response) -> Behaviour:
        if self.media_type and self.media_type.value:
            response = response._replace(media_type=self.media_type.value)
        return self.relayed.behaviour(response)

    def finding(self, harm: Harm, severity: Severity, label: str, effect: str, advice: str) -> Finding | None:
        fault = next((fault for fault in self.faults if fault.harm is harm), None)
        if fault is None:
            return None
        verdict = Verdict.HELD if severity is Severity.ERROR else Verdict.FRAGILE
        return Finding(severity, verdict, f"the handler {fault.harm.value}", fault.node.span, label, effect, advice)


CHECKS = Checks[RelayForward]()
# What Cloudflare's default settings do to a Worker's response.
EDGE_CHECKS = Checks[Step[RelayForward]]()


@CHECKS.rule("relay-clone-read", Kind.BUFFERING)
def clone_read(forward: RelayForward) -> Finding | None:
    return forward.finding(
        Harm.READS_COPY,
        Severity.ERROR,
        "holds the other copy too, though nothing waits for it",
        "the client gets the headers, then no event until the stream ends or 128 KiB have gathered",
        _OBSERVE,
    )


@CHECKS.rule("relay-compression", Kind.COMPRESSION)
def content_encoding(forward: RelayForward) -> Finding | None:
    return forward.finding(
        Harm.ENCODES,
        Severity.WARNING,
        "makes the runtime compress the body",
        "workerd builds up to July 2026 hold every event until the stream ends",
        f"leave event streams uncompressed: {PASS_THROUGH}",
    )


@EDGE_CHECKS.rule("cloudflare-content-type", Kind.COMPRESSION)
def content_type(step: Step[RelayForward]) -> Finding | None:
    forward, sent = step.forward, step.behaviour.sends
    written = forward.media_type and forward.media_type.span
    place = written or forward.hop.span
    is_protected = "no-transform" in sent.headers.get("cache-control", "") + place.source.text
    acts = ["compresses"] * (sent.media_type in COMPRESSED_TYPES.value and not is_protected)
    acts += ["inspects"] * (sent.media_type in INSPECTED_TYPES.value)
    if not acts:
        return None
    return Finding(
        Severity.WARNING,
        Verdict.FRAGILE,
        f"Cloudflare {' and '.join(acts)} {forward.request.label}, because it is labelled {sent.media_type}",
        place,
        "this handler's response always passes Cloudflare",
        "the first events may wait until more have arrived",
        f"label the stream {EVENT_STREAM}",
    )
