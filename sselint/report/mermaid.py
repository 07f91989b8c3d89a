"""The streams' paths as a Mermaid flowchart, with the hops that cut or hold them marked."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from sselint.model import Link, LinkCertainty, Report, Step, Trace, Verdict
from sselint.report.summary import alike, hop_title, limits_of, service_title
from sselint.report.wording import counted, printable, summary

# By default Mermaid refuses more than 50,000 characters or 500 edges.
_ROOM = 45_000
_MOST_EDGES = 480
_LONGEST_NAME = 120
_STREAMS_NAMED = 3
_BROKEN, _DOUBTFUL = "fill:#fdd,stroke:#c00,stroke-width:3px,color:#000", "fill:#ffd,stroke:#b80,color:#000"
_STYLES = {Verdict.CUT: _BROKEN, Verdict.HELD: _BROKEN, Verdict.UNKNOWN: _DOUBTFUL, Verdict.FRAGILE: _DOUBTFUL}
# Even in quotes, Mermaid reads Markdown, HTML, formulas, icons (fa:fa-car), links and "direction LR".
# It also drops the last semicolon of a line that looks like a style.
_MEANINGFUL = re.compile(
    r"[^\w /.,:=(){}-]|:(?![ 0-9])|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.|(?<=[0-9])[.)](?= )|^[ =-]|(?<=direction) "
    r"|s(?=tyle)|c(?=lassDef)",
    re.IGNORECASE,
)
# Mermaid 11 looks for these after it has decoded the text, so a character of no width has to part them.
_READ_AGAIN = re.compile(r"(?<=\$)(?=\$)|(?<=\\)(?=n)|(?<=:)(?=fa-)")


def render(report: Report) -> str:
    return f"{flowchart(report.traces)}    %% {summary(report)}\n"


def flowchart(traces: Sequence[Trace], room: int = _ROOM) -> str:
    """The worst streams first, and as many as fit into about `room` characters."""
    chart, left_out = _Chart(), 0
    for group in sorted(alike(traces), key=lambda group: -max((step.verdict for step in group[0].steps), default=-1)):
        left_out += 0 if chart.add(group, room) else len(group)
    lines = ["flowchart LR", *chart.lines]
    if left_out or not traces:
        lines.append(
            f'more["{counted(left_out, "stream")} not drawn in full"]' if traces else 'none["no stream is known"]'
        )
    lines += [f"classDef {verdict} {style}" for verdict, style in _STYLES.items() if verdict in chart.verdicts]
    return "\n    ".join(lines) + "\n"


def _label(*lines: str) -> str:
    return '"' + "<br>".join(map(_text, filter(None, lines))) + '"'


def _text(name: str) -> str:
    name = printable(name if len(name) <= _LONGEST_NAME else name[:_LONGEST_NAME] + "...")
    return _MEANINGFUL.sub(lambda odd: f"#{ord(odd[0])};", _READ_AGAIN.sub("\u2060", name))


class _Chart:
    """A hop has one box for each way that streams fare at it, so that a sound stream's path shows no mark."""

    def __init__(self) -> None:
        self.lines: dict[str, None] = {}
        self.verdicts: set[Verdict] = set()
        self._ids: dict[object, str] = {}
        self._size = self._edges = 0

    def add(self, group: Sequence[Trace], room: int) -> bool:
        """Whether all of their paths found room."""
        for path in group[0].paths or [()]:
            if self._size > room or self._edges + len(path) >= _MOST_EDGES:
                return False
            for line in self._path_lines(group, path):
                if line not in self.lines:
                    self.lines[line] = None
                    self._size += len(line) + len("\n    ")
                    self._edges += '"' not in line
        return True

    def _id(self, key: object) -> str:
        return self._ids.setdefault(key, f"n{len(self._ids) + 1}")

    def _path_lines(self, group: Sequence[Trace], path: Sequence[Step[Any]]) -> Iterator[str]:
        names = [trace.stream.label for trace in group[:_STREAMS_NAMED]]
        names += [f"and {len(group) - len(names):,} more"] if group[len(names) :] else []
        outer, link = self._id(group[0].stream), None
        yield f"{outer}([{_label(*names, '' if path else 'reaches no proxying route')}])"
        for step in path:
            facts = ", ".join([str(step.verdict), *limits_of(step)])
            box = self._id((step.hop, facts))
            mark = f":::{step.verdict}" if step.verdict in _STYLES else ""
            self.verdicts.add(step.verdict)
            yield f"{box}[{_label(hop_title(step.hop), step.hop.span.place, facts)}]{mark}"
            yield _edge(outer, link, box)
            outer, link = box, step.link
        if link and link.service:
            box = self._id(link.service)
            yield f"{box}[[{_label(service_title(link.service))}]]"
            yield _edge(outer, link, box)


def _edge(outer: str, link: Link | None, inner: str) -> str:
    arrow = f"-.->|{link.certainty}|" if link and link.certainty < LinkCertainty.STATED else "-->"
    return f"{outer} {arrow} {inner}"
