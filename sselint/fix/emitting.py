"""The config to print for a report's findings. Each finding gets some, or a `fix_note` that says why not."""

import re
from collections.abc import Iterator, Sequence
from textwrap import dedent

from sselint.engine.run import findings_by_platform, plan_fixes
from sselint.model import Edit, Finding, Report, Severity, Snippet
from sselint.model.finding import BY_HAND

# What stands before a value: its key alone, since the rest of the line may hold a secret.
_KEY = re.compile(r"""["']?[\w./-]+["']?[ \t]*[:=][ \t]*\Z""")
_LONGEST_KEY = 200


def snippets_for(report: Report) -> list[Snippet]:
    faults = [finding for finding in report.findings if finding.severity > Severity.NOTE]
    snippets: list[Snippet] = []
    answered: set[Finding] = set()
    for platform, own in findings_by_platform(report, faults):
        if blocks := list(platform.emit(own)):
            answered.update(own)
        else:
            # Where a platform has no block to print, the change is the edit that --fix would make.
            unexplained = [finding for finding in own if finding.edits or not finding.fix_note]
            plan_fixes(report, unexplained)
            answered.update(finding for finding in unexplained if finding.edits)
            blocks = list(_edited_values(unexplained))
        snippets += blocks
    for finding in faults:
        if finding not in answered:
            finding.fix_note = finding.fix_note or BY_HAND
    return snippets


def _edited_values(findings: Sequence[Finding]) -> Iterator[Snippet]:
    for finding in findings:
        written = [edit for edit in finding.edits if edit.text.strip()[:1] not in ("", "#")]
        # A removal is shown only where it is the whole change.
        for edit in written or finding.edits[:1]:
            span = edit.span
            variables = {
                "place": span.place,
                "is_new": span.start == span.end,
                "text": _with_key(edit) if written else "",
            }
            yield Snippet("edit/value.txt.j2", {**variables, "name": finding.hop.name if finding.hop else ""})


def _with_key(edit: Edit) -> str:
    source, start, _ = edit.span
    key = "\n" not in edit.text and _KEY.search(source.text[max(0, start - _LONGEST_KEY) : start])
    return key[0] + edit.text if key else dedent(edit.text.replace("\r\n", "\n").lstrip(",")).strip()
