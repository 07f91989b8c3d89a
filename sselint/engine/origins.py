"""Pointing findings and their edits at the lines that a person would change."""

from collections.abc import Sequence

from sselint.model import Finding, Hop, Label
from sselint.model.names import some_of

_DEPLOYMENTS_NAMED = 3


def place(finding: Finding, hop: Hop | None = None, deployment: str = "") -> None:
    """Move it from the text that was read to the written value, or else to the template. `hop` is its own."""
    span = finding.span
    finding.deployment = deployment or span.source.deployment
    if span.source.is_rendered and not finding.written and not (hop and span == hop.span):
        from sselint.sources.origins import written_at

        finding.written = written_at(span, finding.limit)
    if finding.written or span.source.is_rendered:
        finding.read_at = span
    elif not (finding.related and any(one.span.source.is_rendered for one in finding.related)):
        return
    used = span.in_file
    finding.span = finding.written.in_file if finding.written else used
    related = [label._replace(span=label.span.in_file) for label in finding.related]
    if (finding.span.source, finding.span.line) != (used.source, used.line):
        related = [Label(used, "used here"), *(label for label in related if label.span != finding.span)]
        finding.regions += (used,)
    finding.related = tuple(related)


def name_deployments(finding: Finding) -> None:
    if names := finding.deployments:
        finding.message += f" (deployed by {some_of(names, _DEPLOYMENTS_NAMED)})"


def carry_edits_back(findings: Sequence[Finding]) -> None:
    """Edits that a platform made to rendered text become edits of files, or a reason why there are none."""
    planned = frozenset(edit for finding in findings for edit in finding.edits if edit.span.source.is_rendered)
    if not planned:
        return
    from sselint.sources.editing import NotEditable
    from sselint.sources.origins import in_files

    for finding in findings:
        try:
            finding.edits = tuple(in_files(edit, planned) for edit in finding.edits)
        except NotEditable as reason:
            finding.edits, finding.fix_note = (), str(reason)
