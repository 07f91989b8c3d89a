"""`--format rdjson`: reviewdog's diagnostics, with suggestions."""

from typing import Any

from sselint.engine.rule_files import load_rule
from sselint.engine.run import plan_fixes
from sselint.fix.run import is_fixable
from sselint.model import Edit, Finding, Problem, Report, Severity, Source, Span
from sselint.report.ci import PROBLEM_ID, full_message, json_text, region
from sselint.report.suggesting import can_suggest, extent, merged, shows_only_settings
from sselint.report.wording import printable

_SEVERITIES = {Severity.ERROR: "ERROR", Severity.WARNING: "WARNING", Severity.NOTE: "INFO"}
_BOM_BYTES = 3


def render(report: Report) -> str:
    unplanned = [finding for finding in report.findings if not (finding.edits or finding.fix_note)]
    plan_fixes(report, [finding for finding in unplanned if is_fixable(finding, report)])
    offered: set[Edit] = set()
    diagnostics = [_problem(problem) for problem in report.problems]
    for finding in report.findings:
        diagnostic = _diagnostic(finding)
        # Findings can share an edit, and making it twice would repeat a directive.
        edits = [edit for edit in finding.edits if edit not in offered]
        if suggestion := _suggestion(edits, finding):
            diagnostic["suggestions"] = [suggestion]
            offered.update(edits)
        diagnostics.append(diagnostic)
    return json_text({"source": {"name": "sselint"}, "diagnostics": diagnostics})


def _suggestion(edits: list[Edit], finding: Finding) -> dict[str, Any] | None:
    whole, source = extent(edits), finding.span.source
    # A suggestion has no path of its own.
    if whole is None or whole.source is not source:
        return None
    text = merged(edits, whole)
    if not (can_suggest(text, source) and shows_only_settings(text, [finding])):
        return None
    start, end = (_position(source, *source.position(offset)) for offset in (whole.start, whole.end))
    return {"range": {"start": start, "end": end}, "text": text}


def _diagnostic(finding: Finding) -> dict[str, Any]:
    diagnostic = {
        "message": full_message(finding, "\n"),
        "location": _location(finding.span),
        "severity": _SEVERITIES[finding.severity],
        "code": {"value": finding.rule, "url": load_rule(finding.rule).sources[0]},
    }
    labels = [*finding.related, *([(finding.anchor, "the route")] if finding.anchor != finding.span else [])]
    related = [{"message": printable(text), "location": _location(span)} for span, text in labels]
    return {**diagnostic, "related_locations": related} if related else diagnostic


def _problem(problem: Problem) -> dict[str, Any]:
    lines = {"range": {"start": {"line": problem.line}}} if problem.line else {}
    return {
        "message": printable(problem.message),
        "location": {"path": problem.file or ".", **lines},
        "severity": "ERROR",
        "code": {"value": PROBLEM_ID},
    }


def _location(span: Span) -> dict[str, Any]:
    """reviewdog reads a path from the working directory."""
    line, column, end_column = region(span)
    start, end = _position(span.source, line, column), _position(span.source, line, end_column)
    return {"path": span.file, "range": {"start": start, "end": end}}


def _position(source: Source, line: int, column: int) -> dict[str, int]:
    """Columns count bytes."""
    before = source.line_text(line)[: column - 1].ljust(column - 1).encode("utf-8", "replace")
    mark = _BOM_BYTES if line == 1 and source.encoding == "utf-8-sig" else 0
    return {"line": line, "column": mark + len(before) + 1}
