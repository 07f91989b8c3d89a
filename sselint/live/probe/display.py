"""A probe as text, while it runs and after, and as JSON. Nothing of a request or of a body is shown."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

from sselint.live.diagnosis import Outcome, seconds
from sselint.live.observation import Ending, Observation, Read
from sselint.live.observer import Call, Watcher
from sselint.live.probe.result import ProbeResult
from sselint.live.probe.run import Probe
from sselint.live.redaction import shown_address
from sselint.live.sse import Event
from sselint.report.terminal import BOLD, DIM, GREEN, RED, YELLOW, styled
from sselint.report.wording import counted, printable

OUTCOME_STYLE = {Outcome.STREAMS: GREEN, Outcome.INCONCLUSIVE: YELLOW, Outcome.HELD: RED, Outcome.CUT: RED}
# A line gathers what arrives within this time: briefly at first, then for longer, so that tokens do not flood.
_FIRST_LINES = 20
_BRIEFLY = 0.05
_LONGER = 1
_NOTABLE_SILENCE = 1.75
_ENDINGS = {
    Ending.COMPLETE: "complete",
    Ending.IDLE_LIMIT: "stopped at the idle limit",
    Ending.TOTAL_LIMIT: "stopped at the total limit",
    Ending.INTERRUPTED: "interrupted",
}


def title(call: Call) -> str:
    return styled(f"{call.method} {shown_address(call.url)}", BOLD) + "\n"


class Timeline(Watcher):
    """Writes a line for each arrival as it happens."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._lines = 0
        self._reads: Sequence[Read] = ()
        self._reads_shown = 0
        self._previous = 0.0
        self._due = False

    def on_headers(self, seen: Observation) -> None:
        self._reads = seen.reads
        details = [f"{seen.http_version} {seen.status}", seen.media_type, seen.headers.get("content-encoding")]
        self._line(seen.headers_at or 0, ", ".join(detail[:60] for detail in details if detail))

    def on_read(self, seen: Observation, events: Sequence[Event]) -> bool:
        if not self._due:
            self._due = True
            asyncio.get_running_loop().call_later(_BRIEFLY if self._lines < _FIRST_LINES else _LONGER, self.flush)
        return False

    def flush(self) -> None:
        self._due = False
        reads, self._reads_shown = self._reads[self._reads_shown :], len(self._reads)
        if reads:
            self._line(reads[0].at, _contents(reads))
            self._previous = reads[-1].at

    def _line(self, at: float, text: str) -> None:
        silence = at - self._previous
        after = styled(f"  after {seconds(silence)} of silence", DIM) if silence >= _NOTABLE_SILENCE else ""
        self._write(f"{at:9.2f}s  {printable(text)}{after}\n")
        self._lines += 1
        self._previous = at


def _contents(reads: Sequence[Read]) -> str:
    counts = {
        "event": sum(read.events for read in reads),
        "ping": sum(read.pings for read in reads),
        "byte": sum(read.size for read in reads),
    }
    return ", ".join(counted(count, noun) for noun, count in counts.items() if count)


def render_text(probe: Probe) -> str:
    _, seen, (outcome, cause, next_step) = probe
    rows = {
        "status": f"{seen.status} over {seen.http_version}" if seen.status else "none",
        "first byte": seconds(seen.reads[0].at) if seen.reads else "none",
        "arrived": ", ".join(
            [counted(seen.events, "event"), f"{counted(seen.pings, 'ping')} in {counted(len(seen.reads), 'read')}"]
        ),
        "longest silence": seconds(max(seen.silences)),
        "longest hold": seconds(max(delivery.held for delivery in seen.deliveries)) if seen.deliveries else "",
        "total time": seconds(seen.total),
        "ended": _ENDINGS.get(seen.ending, seen.error),
    }
    lines = [f"  {name:17}{printable(value)}" for name, value in rows.items() if value]
    lines = [] if seen.ending is Ending.UNREACHABLE else ["", *lines]
    lines += ["", f"{styled(str(outcome), OUTCOME_STYLE[outcome])}: {printable(cause)}"]
    if next_step:
        lines.append(f"{styled('next', BOLD)}: {printable(next_step)}")
    if probe.call.http2 and seen.status and seen.http_version != "HTTP/2":
        lines.append(f"{styled('note', BOLD)}: the server did not offer HTTP/2")
    return "\n".join(lines) + "\n"


def measurements(seen: Observation) -> dict[str, Any]:
    return {
        "status": seen.status,
        "http_version": seen.http_version or None,
        "content_type": seen.media_type or None,
        "content_encoding": seen.headers.get("content-encoding"),
        "time_to_headers": seen.headers_at and round(seen.headers_at, 3),
        "time_to_first_byte": round(seen.reads[0].at, 3) if seen.reads else None,
        "reads": len(seen.reads),
        "events": seen.events,
        "pings": seen.pings,
        "longest_silence": round(max(seen.silences), 3),
        "total_time": round(seen.total, 3),
        "ended": str(seen.ending),
        "error": seen.error or None,
        "origin_events": [
            {"number": stamp.number, "at": round(at, 3), "held": round(held, 3)} for stamp, at, held in seen.deliveries
        ],
    }


def result_of(probe: Probe) -> ProbeResult:
    call, seen, (outcome, cause, next_step) = probe
    document = {
        "version": 1,
        "method": call.method,
        "url": shown_address(call.url),
        "verdict": str(outcome),
        "cause": cause,
        "next_step": next_step or None,
        **measurements(seen),
        "timeline": [
            {"at": round(read.at, 3), "bytes": read.size, "events": read.events, "pings": read.pings}
            for read in seen.reads
        ],
    }
    return ProbeResult(str(outcome), cause, next_step, outcome.exit_status, document)
