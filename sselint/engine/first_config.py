"""A first `.sselint.yaml`. It asks only what the project's files do not say."""

import json
import re
from collections.abc import Iterator, Sequence

from sselint.model import Certainty, Report, Stream, Trace
from sselint.model.duration import format_duration
from sselint.model.endpoint import sample_of

_HEAD = """\
# sselint's settings. `sselint routes` shows each stream's path through your proxies.

# The longest that a stream may stay silent, as while a model thinks. Is this enough for yours?
think_gap: {think_gap}
"""
_NONE_FOUND = """\
# No stream was found. Declare yours like this, or write "streams: []" if there is none.
# streams:
#   - url: /mcp         # a path, or a full URL to pick one server
#     method: POST
#     heartbeat: 15s    # if the app sends pings
"""
_UNSURE = """\
# No proxy here is known to carry these streams, so they cannot fail a run.
# If one does pass a proxy here, uncomment it, with the path that a client asks for.
# streams:"""
_BASELINE = """\
# `sselint check` fails today. To fail on new faults only, uncomment this and run `sselint check --write-baseline`.
# baseline: sselint-baseline.json
"""
_NAMED = 5


def found_streams(report: Report) -> tuple[list[Stream], list[Stream]]:
    """Those that are known to pass a hop, or have none to pass, and the others, which a person has to place."""

    def is_placed(trace: Trace) -> bool:
        return not report.hops or any(step.certainty >= Certainty.DETECTED for step in trace.steps)

    found = [trace for trace in report.traces if any(reason.span for reason in trace.stream.evidence)]
    placed = [trace.stream for trace in found if is_placed(trace)]
    known = {stream.evidence[0] for stream in placed}
    return placed, [trace.stream for trace in found if trace.stream.evidence[0] not in known]


def config_text(report: Report) -> str:
    placed, unsure = found_streams(report)
    lines = [_HEAD.format(think_gap=format_duration(report.options.think_gap))]
    if placed:
        lines.append("# These streams are found again at each run, with their heartbeats, so they need no entry:")
        lines += [
            *(f"#   {_one_line(stream.label)}  {_place(stream)}" for stream in placed[:_NAMED]),
            *_rest(placed, "#  "),
            "",
        ]
    if unsure:
        lines += [_UNSURE, *(line for stream in unsure[:_NAMED] for line in _entry(stream)), *_rest(unsure), ""]
    lines += [] if placed or unsure else [_NONE_FOUND]
    lines += [_BASELINE] if any(map(report.fails, report.findings)) else []
    return "\n".join(lines).rstrip() + "\n"


def _entry(stream: Stream) -> Iterator[str]:
    yield f"#   - url: {_scalar(sample_of(stream.path or '/...'))}  # {_place(stream)}"
    if stream.method:
        yield f"#     method: {_scalar(stream.method)}"


def _rest(streams: Sequence[Stream], margin: str = "#   #") -> list[str]:
    """By default it stays a comment when the entries above it are uncommented."""
    return [f"{margin} and {len(streams) - _NAMED:,} more, which `sselint routes` lists"] if streams[_NAMED:] else []


def _place(stream: Stream) -> str:
    return _one_line(next(f"({reason.span.place})" for reason in stream.evidence if reason.span))


def _scalar(text: str) -> str:
    return text if re.fullmatch(r"[\w/.:-]*[\w/.]", text, re.ASCII) else json.dumps(_one_line(text), ensure_ascii=False)


def _one_line(text: str) -> str:
    """Names from the user's files must not be able to end the comment."""
    return "".join(character if character.isprintable() else "?" for character in text)
