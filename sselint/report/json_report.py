"""`--format json`. Keys may be added; those that are here keep their meaning."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import TypeVar

from sselint.model import Finding, Hop, Kind, Problem, Report, Severity, Trace
from sselint.model.report import Judgement
from sselint.report.summary import links_of, summary_of

T = TypeVar("T")
VERSION = 1
_BATCH = 500
_encoded = json.JSONEncoder(check_circular=False).encode


@lru_cache(maxsize=4096)
def _words(rule: str, kind: Kind, severity: Severity, *texts: str) -> str:
    """The start of a finding's object. A fleet's findings say the same few things, so each is encoded once."""
    keys = "rule", "kind", "severity", "message", "consequence", "advice", "fix_note"
    return _encoded(dict(zip(keys, (rule, kind, str(severity), *texts), strict=True)))[:-1]


_quoted = lru_cache(maxsize=64)(_encoded)


def _hop(hop: Hop, judged: Judgement) -> dict[str, object]:
    file, line, _ = hop.span.where
    return {
        "platform": hop.platform,
        "name": hop.name,
        "context": hop.context,
        "file": file,
        "line": line,
        "certainty": str(judged.certainty),
        "evidence": list(map(str, judged.evidence)),
        "verdict": str(judged.verdict),
    }


def _finding(one: Finding, index: dict[Hop, int]) -> str:
    words = _words(one.rule, one.kind, one.severity, one.message, one.consequence, one.advice, one.fix_note)
    hop, (file, line, column) = index[one.hop] if one.hop else "null", one.span.where
    place = f'"hop": {hop}, "file": {_quoted(file)}, "line": {line}, "column": {column}'
    return f'{words}, {place}, "fingerprint": "{one.fingerprint}"}}'


def _stream(trace: Trace, index: dict[Hop, int]) -> dict[str, object]:
    stream, steps, summary = trace.stream, trace.steps, summary_of(trace)
    return {
        "url": stream.label.split()[-1],
        "method": stream.method,
        "certainty": str(stream.certainty),
        "hops": list(dict.fromkeys([index[step.hop] for step in steps])),
        "order_known": summary.order_known,
        "cuts_first": index[summary.cuts_first] if summary.cuts_first else None,
        "surviving_heartbeat": summary.heartbeat,
        "links": [
            {"from": outer, "to": inner, "certainty": str(link.certainty), "why": link.why}
            for outer, inner, link in links_of(steps)
        ],
    }


def _skipped(entry: Problem) -> dict[str, object]:
    return {"file": entry.file, "line": entry.line, "reason": entry.message}


def _listed(items: Sequence[T], encode: Callable[[Sequence[T]], str]) -> Iterator[str]:
    """The inside of a JSON array."""
    for start in range(0, len(items), _BATCH):
        yield ", " * (start > 0) + encode(items[start : start + _BATCH])


def pieces(report: Report) -> Iterator[str]:
    """As one text, a fleet's report would take more memory than all the rest of the run."""
    index = {hop: position for position, hop in enumerate(report.hops)}
    skipped = set(map(str, report.skipped))
    yield f'{{"version": {VERSION}, "hops": ['
    yield from _listed(report.hops, lambda hops: _encoded([_hop(hop, report.of(hop)) for hop in hops])[1:-1])
    yield '], "findings": ['
    yield from _listed(report.findings, lambda findings: ", ".join([_finding(one, index) for one in findings]))
    yield '], "streams": ['
    yield from _listed(report.traces, lambda traces: _encoded([_stream(trace, index) for trace in traces])[1:-1])
    rest = {
        "problems": [problem._asdict() for problem in report.problems],
        "skipped": [_skipped(entry) for entry in report.skipped],
        "notices": [notice for notice in report.notices if notice not in skipped],
        "files": report.files,
        "suppressed": len(report.suppressed),
        "baselined": len(report.baselined),
    }
    yield f"], {_encoded(rest)[1:]}\n"


def render(report: Report) -> str:
    return "".join(pieces(report))
