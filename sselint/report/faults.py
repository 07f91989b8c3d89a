"""Findings as a person reads them: those that say the same thing are one fault."""

from collections.abc import Iterable, Sequence

from sselint.model import Finding, Report, Severity, Verdict
from sselint.model.index import grouped
from sselint.model.names import some_of
from sselint.report.wording import counted


def faults_in(report: Report) -> list[list[Finding]]:
    """Errors first. Within a severity, what breaks a stream comes before what only might."""

    def words(finding: Finding) -> object:
        said = finding.message, finding.label, finding.consequence, finding.advice, finding.fix_note
        return finding.rule, finding.severity, finding.effect, report.fails(finding), said

    def rank(fault: Sequence[Finding]) -> tuple[int, bool, bool]:
        first = fault[0]
        is_harmless = first.severity is Severity.NOTE and first.effect is Verdict.STREAMS
        return -first.severity, is_harmless, first.is_assumed

    return sorted(grouped((words(finding), finding) for finding in report.findings).values(), key=rank)


def streams_of(findings: Iterable[Finding], shown: int | None = 3) -> str:
    """The known streams that suffer a fault, counted and named. Empty where there is none."""
    known = (finding for finding in findings if not finding.is_assumed)
    harms = ((harm, span) for one in known for harm, span in one.harms.items() if harm.severity >= one.severity)
    # A stream whose path is not known is told from the others by the place that shows it.
    labels = {(harm.label, None if harm.path else span): harm.label for harm, span in harms if not harm.assumed}
    return f"{counted(len(labels), 'stream')} ({some_of(list(labels.values()), shown)})" if labels else ""
