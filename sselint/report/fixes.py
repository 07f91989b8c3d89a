"""What `--fix` changed, or `--diff` would."""

import sys
from collections.abc import Iterator
from itertools import islice

from sselint.fix.run import Fixes
from sselint.model import Finding, Severity, Span
from sselint.model.index import grouped
from sselint.report.terminal import BOLD, DIM, GREEN, styled
from sselint.report.wording import counted, printable

_ROUTES_SHOWN = 50


def render(fixes: Fixes, verb: str, *, verbose: bool) -> str:
    return "".join(_fix_lines(fixes, verb, sys.maxsize if verbose else _ROUTES_SHOWN))


def _route_of(finding: Finding) -> tuple[str, Span]:
    return finding.hop.title if finding.hop else finding.message, finding.anchor


def _fix_lines(fixes: Fixes, verb: str, shown: int) -> Iterator[str]:
    by_hop = grouped((finding.hop or finding, finding) for finding in fixes.fixed)
    by_route = grouped((_route_of(own[0]), own) for own in by_hop.values())
    for (title, anchor), groups in islice(by_route.items(), shown):
        findings = [finding for own in groups for finding in own]
        rules = ", ".join(dict.fromkeys(finding.rule for finding in findings))
        yield f"{styled(verb, GREEN)}: {styled(title, BOLD)} ({printable(anchor.place)}): {rules}\n"
        for note in dict.fromkeys(finding.fix_note for finding in findings if finding.fix_note):
            yield f"  note: {printable(note)}\n"
    if len(by_route) > shown:
        yield f"and {counted(len(by_route) - shown, 'more route')}\n"
    if not fixes.after.options.all_routes and any(
        finding.is_assumed and finding.severity > Severity.NOTE for finding in fixes.after.findings
    ):
        yield styled("Routes that are only assumed to stream are left alone: declare the stream, or add --all.", DIM)
        yield "\n"
    total = f"{verb.capitalize()} {counted(len(fixes.fixed), 'finding')} in {counted(len(fixes.changes), 'file')}."
    yield styled(total if fixes.fixed else "Nothing was changed.", BOLD) + "\n\n"
