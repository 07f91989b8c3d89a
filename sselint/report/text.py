"""The report for people: each fault once, worst first, with the change to make."""

from collections.abc import Iterator, Sequence

from sselint.model import Evidence, Finding, Report, Severity, Span, Verdict
from sselint.model.index import grouped
from sselint.model.names import some_of
from sselint.report.faults import faults_in, streams_of
from sselint.report.terminal import BLUE, BOLD, DIM, RED, SEVERITY_STYLE, styled
from sselint.report.wording import counted, printable, summary, unjudged_count
from sselint.sources.quoting import key_before, quote

_ASSUMED_IN_FULL = 4
_PLACES_SHOWN = 10
_ASSUMED_PLACES_SHOWN = 3
_NOTICES_SHOWN = 10
_FILES_SHOWN = 2
_HOW_TO_DECLARE = 'declare a stream with --stream /path, a "# sselint: stream" comment, or .sselint.yaml'


def render(report: Report, *, verbose: bool = False, quiet: bool = False) -> str:
    """`quiet` leaves out all that follows the findings, but for what could not be read."""
    lines: list[str] = []
    cited: set[Evidence] = set()
    assumed = 0
    for fault in faults_in(report):
        first = fault[0]
        assumed += first.is_assumed
        is_minor = first.severity is Severity.NOTE and not report.fails(first)
        if not verbose and (is_minor or (first.is_assumed and assumed > _ASSUMED_IN_FULL)):
            lines.append(_one_line(fault))
        else:
            lines += _fault_lines(fault, cited, verbose)
    return "\n".join([*lines, *(problem_lines(report) if quiet else closing_lines(report, verbose)), ""])


def problem_lines(report: Report) -> Iterator[str]:
    for problem in report.problems:
        yield f"{styled('cannot check', RED)}: {printable(str(problem))}"


def closing_lines(report: Report, verbose: bool) -> Iterator[str]:
    """What could not be read, what was assumed, what was not judged, and the summary."""
    yield from problem_lines(report)
    # Where skipped input is all there is, a problem above already names it.
    told = {(problem.file, problem.line) for problem in report.problems}
    repeats = {str(skipped) for skipped in report.skipped if (skipped.file, skipped.line) in told}
    notices = [notice for notice in report.notices if notice not in repeats]
    if len(notices) > _NOTICES_SHOWN and not verbose:
        notices = _merged(notices, report)
    for notice in notices if verbose else notices[:_NOTICES_SHOWN]:
        yield styled(f"info: {notice}", DIM)
    if len(notices) > _NOTICES_SHOWN and not verbose:
        yield styled(f"info: and {len(notices) - _NOTICES_SHOWN:,} more; --verbose lists them", DIM)
    if unjudged := unjudged_count(report):
        lead = "" if report.traces else "No stream is known. "
        yield f"{lead}{counted(unjudged, 'route')} with no sign of a stream went unjudged; {_HOW_TO_DECLARE}."
        for hop in report.suspects:
            yield f"  would break one: {printable(hop.title)} ({printable(hop.span.place)})"
    elif report.all_assumed and report.hops:
        yield f'No stream is known, so every route was judged as one; {_HOW_TO_DECLARE} ("streams: []" for none).'
    yield styled(summary(report), BOLD)


def _merged(notices: Sequence[str], report: Report) -> list[str]:
    """Inputs that were skipped for one reason take one line, which leaves room for the other reasons."""
    skipped = {str(entry): entry for entry in report.skipped if entry.file}
    alike = grouped((skipped[notice].message if notice in skipped else notice, notice) for notice in notices)
    return [
        f"{some_of([one.removesuffix(f': {reason}') for one in own], _FILES_SHOWN)}: {reason}" if own[1:] else own[0]
        for reason, own in alike.items()
    ]


def _heading(finding: Finding) -> str:
    return styled(f"{finding.severity}[{finding.rule}]", SEVERITY_STYLE[finding.severity])


def _one_line(fault: Sequence[Finding]) -> str:
    first = fault[0]
    more = f" and {len(fault) - 1:,} more" if fault[1:] else ""
    return f"{_heading(first)}: {printable(f'{first.message} ({first.span.place}{more})')}"


def _fault_lines(fault: Sequence[Finding], cited: set[Evidence], verbose: bool) -> Iterator[str]:
    first = fault[0]
    span, style = first.span, SEVERITY_STYLE[first.severity]
    width = max(len(str(place.line)) for place in (span, *(label.span for label in first.related)))
    margin = " " * width
    yield f"{_heading(first)}: {styled(first.message, BOLD)}"
    if first.advice:
        yield f"{margin} {styled('change', style)}: {printable(first.advice)}"
    yield f"{margin}{styled('-->', BLUE)} {printable(span.place)}:{span.column}"
    if span.end:
        yield from _excerpt(span, first.label, "^", style, width)
    for other, text in first.related:
        if other.source is not span.source:
            yield f"{margin}{styled(':::', BLUE)} {printable(other.place)}"
        yield from _excerpt(other, text, "-", BLUE, width)
    facts = [("effect", first.consequence), ("fix", first.fix_note), *_places(fault, verbose)]
    facts += [("affects", streams_of(fault, None if verbose else 3)), *_evidence(first, cited, verbose)]
    for heading, text in facts:
        if text:
            yield f"{margin} {styled('=', BLUE)} {styled(heading, BOLD)}: {printable(text)}"
    yield ""


def _places(fault: Sequence[Finding], verbose: bool) -> Iterator[tuple[str, str]]:
    """Each route that has the fault, under what the fault does there."""
    first = fault[0]
    shown = fault if verbose else fault[: _ASSUMED_PLACES_SHOWN if first.is_assumed else _PLACES_SHOWN]
    heading = "route" if first.is_assumed or first.effect in (Verdict.STREAMS, Verdict.UNKNOWN) else str(first.effect)
    for finding in shown:
        if hop := finding.hop:
            own = "" if finding.span in (first.span, hop.span) else f", set at {finding.span.place}"
            yield heading, f"{hop.title} ({hop.span.place}){own}"
        elif finding is not first:
            yield "also at", finding.span.place
    if rest := len(fault) - len(shown):
        yield "and", f"{counted(rest, 'more route' if first.hop else 'more place')}; --verbose lists them"


def _evidence(finding: Finding, cited: set[Evidence], verbose: bool) -> Iterator[tuple[str, str]]:
    """Why the route is taken to stream, said once. It is of the stream that suffers: another may protect itself."""
    if (step := finding.step) and (evidence := step.stream.evidence) and evidence[0] not in cited:
        cited.add(evidence[0])
        yield str(step.certainty), "; ".join(map(str, evidence if verbose else evidence[:2]))


def _excerpt(span: Span, label: str, mark: str, style: str, width: int) -> Iterator[str]:
    key, shown = key_before(span), quote(span.text)
    underline = f"{mark * max(1, len(shown))} {label}".rstrip()
    yield f"{styled(f'{span.line:>{width}} |', BLUE)} {printable(key + shown)}"
    yield f"{styled(' ' * width + ' |', BLUE)} {' ' * len(key)}{styled(underline, style)}"
