"""`--format markdown`: for a job summary or a comment."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from sselint.model import Finding, Hop, Problem, Report, Severity, Span, Trace
from sselint.report.ci import details, root_path
from sselint.report.faults import faults_in, streams_of
from sselint.report.markup import code, fenced, plain
from sselint.report.mermaid import flowchart
from sselint.report.wording import counted, summary, unjudged_count, verdict_of

# GitHub takes 65,536 characters in a comment. These leave room for the rest of the report.
_FINDINGS_ROOM = 48_000
_LIST_ROOM = 4_000
_PICTURE_ROOM = 6_000
_ASSUMED_SHOWN = 3
_OTHERS_SHOWN = 10


def render(report: Report) -> str:
    faults = {first: others for first, *others in faults_in(report)}
    groups = by_route(faults)
    assumed = [group for group in groups if group[0].is_assumed]
    hidden = {group[0] for group in ([] if report.options.all_routes else assumed[_ASSUMED_SHOWN:])}
    shown = [group for group in groups if group[0] not in hidden]
    sections = fitting((section(group, report, faults) for group in shown), _FINDINGS_ROOM)
    parts = ["## sselint", *sections]
    told = sum(1 + len(faults[finding]) for group in shown[: len(sections)] for finding in group)
    if left_out := len(report.findings) - told:
        parts.append(f"{counted(left_out, 'more finding')} not shown; `--format json` lists them.")
    parts += picture(report.traces)
    parts += listing("Could not check", [problem_text(problem) for problem in report.problems])
    parts += listing("Assumed or left out", [plain(text) for text in (*report.notices, *_unjudged(report))])
    return "\n\n".join([*parts, f"**{summary(report)}**"]) + "\n"


def _unjudged(report: Report) -> Iterator[str]:
    if unjudged := unjudged_count(report):
        yield f'{counted(unjudged, "route")} with no sign of a stream went unjudged; "--stream /path" declares one'


def by_route(findings: Iterable[Finding]) -> list[list[Finding]]:
    """In the order given. A finding with no route stands alone."""
    groups: dict[Hop | Finding, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.hop or finding, []).append(finding)
    return list(groups.values())


def picture(traces: Iterable[Trace]) -> list[str]:
    """A heading and a diagram of the streams that pass several hops. Nothing if there is none."""
    long = [trace for trace in traces if any(path[1:] for path in trace.paths)]
    return ["### Path", fenced(flowchart(long, _PICTURE_ROOM), "mermaid")] if long else []


def section(findings: Sequence[Finding], report: Report, alike: Mapping[Finding, Sequence[Finding]] = {}) -> str:
    """The findings of one route. `alike` are those elsewhere that each stands for."""
    hop = findings[0].hop
    items = "\n".join(item(finding, report, alike.get(finding, ())) for finding in findings)
    if hop is None:
        return f"### {place(findings[0].span, report)}\n\n{items}"
    verdict = verdict_of(hop, report).capitalize()
    reasons = plain("; ".join(map(str, report.of(hop).evidence[:2])))
    where = f"{place(hop.span, report)}, {report.of(hop).certainty}: {reasons}"
    return f"### {verdict}: {route_title(hop)}\n\n{where}\n\n{items}"


def item(finding: Finding, report: Report, others: Sequence[Finding]) -> str:
    lines = [f"- **{finding.severity}** `{finding.rule}` at {place(finding.span, report)}: {plain(finding.message)}"]
    if finding.severity > Severity.NOTE:
        lines += [f"  - {heading}: {plain(text)}" for heading, text in details(finding)]
        lines += [f"  - See {place(span, report)}: {plain(text)}" for span, text in finding.related]
        lines += [f"  - Affects {plain(streams)}" for streams in [streams_of([finding, *others])] if streams]
    for other in others[:_OTHERS_SHOWN]:
        lines.append(f"  - Also {f'{route_title(other.hop)} ' if other.hop else ''}at {place(other.anchor, report)}")
    if rest := len(others[_OTHERS_SHOWN:]):
        lines.append(f"  - And {rest:,} more; `--format json` lists them")
    return "\n".join(lines)


def problem_text(problem: Problem) -> str:
    where = ":".join(str(part) for part in (problem.file, problem.line) if part)
    return f"{code(where)}: {plain(problem.message)}" if where else plain(problem.message)


def route_title(hop: Hop) -> str:
    return code(hop.name) + (f" on {code(hop.context)}" if hop.context else "")


def place(span: Span, report: Report) -> str:
    return code(f"{root_path(span, report)}:{span.line}")


def listing(heading: str, entries: Sequence[str], room: int = _LIST_ROOM) -> list[str]:
    """A heading and its list, cut short where it outgrows `room`. Nothing if there is no entry."""
    lines = fitting((f"- {entry}" for entry in entries), room)
    if len(lines) < len(entries):
        lines.append(f"- {len(entries) - len(lines):,} more, not shown")
    return [f"### {heading}", "\n".join(lines)] if entries else []


def fitting(parts: Iterable[str], room: int) -> list[str]:
    """The first parts that fit. One is never cut, as that could leave a code span open."""
    kept = []
    for part in parts:
        room -= len(part) + 2
        if room < 0:
            break
        kept.append(part)
    return kept
