"""`--format json`. Keys may be added; those that are here keep their meaning."""

import json
from functools import lru_cache

from sselint.model import Finding, Hop, Problem, Report, Trace
from sselint.model.report import Judgement
from sselint.report.summary import links_of, summary_of

VERSION = 1


@lru_cache(maxsize=4096)
def _members(**values: object) -> str:
    """Part of an object. A fleet's findings say the same few things, so each is encoded once."""
    return json.dumps(values)[1:-1]


def _hop(hop: Hop, judged: Judgement) -> str:
    span = hop.span
    return json.dumps(
        {
            "platform": hop.platform,
            "name": hop.name,
            "context": hop.context,
            "file": span.file,
            "line": span.line,
            "certainty": str(judged.certainty),
            "evidence": list(map(str, judged.evidence)),
            "verdict": str(judged.verdict),
        }
    )


def _finding(finding: Finding, index: dict[Hop, int]) -> str:
    words = _members(
        rule=finding.rule,
        kind=str(finding.kind),
        severity=str(finding.severity),
        message=finding.message,
        consequence=finding.consequence,
        advice=finding.advice,
        fix_note=finding.fix_note,
    )
    hop, file, (line, column) = index[finding.hop] if finding.hop else "null", finding.span.file, finding.span.position
    place = f'"hop": {hop}, "file": {json.dumps(file)}, "line": {line}, "column": {column}'
    return f'{{{words}, {place}, "fingerprint": "{finding.fingerprint}"}}'


def _stream(trace: Trace, index: dict[Hop, int]) -> str:
    stream, summary = trace.stream, summary_of(trace)
    return json.dumps(
        {
            "url": stream.label.split()[-1],
            "method": stream.method,
            "certainty": str(stream.certainty),
            "hops": list(dict.fromkeys(index[step.hop] for step in trace.steps)),
            "order_known": summary.order_known,
            "cuts_first": index[summary.cuts_first] if summary.cuts_first else None,
            "surviving_heartbeat": summary.heartbeat,
            "links": [
                {"from": outer, "to": inner, "certainty": str(link.certainty), "why": link.why}
                for outer, inner, link in links_of(trace)
            ],
        }
    )


def _skipped(entry: Problem) -> dict[str, object]:
    return {"file": entry.file, "line": entry.line, "reason": entry.message}


def render(report: Report) -> str:
    index = {hop: position for position, hop in enumerate(report.hops)}
    skipped = set(map(str, report.skipped))
    rest = {
        "problems": [problem._asdict() for problem in report.problems],
        "skipped": [_skipped(entry) for entry in report.skipped],
        "notices": [notice for notice in report.notices if notice not in skipped],
        "files": report.files,
        "suppressed": len(report.suppressed),
        "baselined": len(report.baselined),
    }
    lists = {
        "hops": (_hop(hop, report.of(hop)) for hop in report.hops),
        "findings": (_finding(finding, index) for finding in report.findings),
        "streams": (_stream(trace, index) for trace in report.traces),
    }
    # One item at a time, since a fleet's would take more memory as objects than all the rest of the run.
    members = (f'"{key}": [{", ".join(items)}]' for key, items in lists.items())
    return ", ".join([f'{{"version": {VERSION}', *members, json.dumps(rest)[1:] + "\n"])
