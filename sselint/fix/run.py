"""Fixing a project: plan, judge the result in memory, and only then write."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

from sselint.engine.run import JudgeProject, collector_paused, plan_fixes
from sselint.fix.edits import apply_edits, fitting_edits, insertions
from sselint.model import Edit, Finding, Hop, Report, Severity, Source, Verdict
from sselint.sources.project import STDIN, Project

# One fix can uncover another, and a rejected edit costs a pass.
_MAX_PASSES = 6
_OFFSET = itemgetter(0)


class Change(NamedTuple):
    """One file as it was read, and its fixed text."""

    source: Source
    text: str


class Fixes(NamedTuple):
    # The report on the files as they were, and on their fixed texts. `fix_note` says why a finding remains.
    before: Report
    after: Report
    # The findings that were mended. Here `fix_note` is a caveat.
    fixed: Sequence[Finding] = ()
    changes: Sequence[Change] = ()

    @property
    def texts(self) -> dict[str, str]:
        """The fixed texts by real path, or by "-" for standard input: an overlay for `Project`."""
        return {_location(change.source): change.text for change in self.changes}


def preview_fixes(project: Project, judge: JudgeProject) -> Fixes:
    """Every fix that passes a second check. Writes nothing. Raises what `judge` raises."""
    with collector_paused():
        before = report = _planned(judge(project))
        changes: dict[str, Change] = {}
        fixed: list[Finding] = []
        rejected: dict[Hashable, str] = {}
        # Each hop of each pass, and the same hop in the pass that first read it.
        origins = {hop: hop for hop in report.hops}
        for _ in range(_MAX_PASSES):
            pending = [finding for finding in report.findings if finding.edits]
            pending = [one for one in pending if _key(one, origins) not in rejected] if rejected else pending
            edits, applied = fitting_edits([finding for finding in pending if not _can_wait(finding)] or pending)
            if not applied:
                break
            trial = dict(changes)
            for source, own in edits.items():
                earlier = changes.get(_location(source))
                trial[_location(source)] = Change(earlier.source if earlier else source, apply_edits(source.text, own))
            result = judge(_with_changes(project, trial))
            added = added_hops(result, edits)
            kept = [hop for hop in result.hops if hop not in added]
            origins |= {hop: hop for hop in added}
            origins |= {hop: origins[earlier] for hop, earlier in zip(kept, report.hops, strict=False)}
            failures = _damage(applied, report, result, lost_hops=len(kept) != len(report.hops))
            if failures := failures or _no_help(applied, result, origins, added):
                rejected |= {_key(finding, origins): reason for finding, reason in failures.items()}
            else:
                # A later pass reads moved lines. Report its fixes at the routes as the user knows them.
                for finding in applied:
                    finding.hop = finding.hop and origins[finding.hop]
                fixed += applied
                mended = {finding.hop for finding in fixed}
                changes, report = trial, _planned(result, [hop for hop in result.hops if origins.get(hop) in mended])
        for shown in {before, report} if rejected else ():
            for finding in shown.findings:
                if (key := _key(finding, origins)) in rejected:
                    finding.edits, finding.fix_note = (), rejected[key]
    return Fixes(before, report, fixed, list(changes.values()))


def apply_fixes(project: Project, judge: JudgeProject) -> Fixes:
    """Write what `preview_fixes` finds. A file that cannot be written stays whole, and is a problem in `after`."""
    fixes = preview_fixes(project, judge)
    if not fixes.changes:
        return fixes
    from sselint.fix.writing import write_all

    problems = write_all(fixes.changes)
    if not problems:
        return fixes
    written = {_location(change.source): change for change in fixes.changes if change.source not in problems}
    after = _planned(judge(_with_changes(project, written)))
    after.problems += problems.values()
    for finding in after.findings:
        if finding.edits:
            finding.fix_note = "the file could not be written"
    fixed = [finding for finding in fixes.fixed if all(_location(span.source) in written for span, _ in finding.edits)]
    return Fixes(fixes.before, after, fixed, list(written.values()))


def is_fixable(finding: Finding, report: Report) -> bool:
    """Notes are left alone, and so are routes that are only assumed to stream, unless all were asked for."""
    return finding.severity > Severity.NOTE and (report.options.all_routes or not finding.is_assumed)


def _can_wait(finding: Finding) -> bool:
    """A limit may be long enough once the hop further in lets the heartbeat through, so that hop is fixed first."""
    step = finding.step
    return bool(step and step.response.held and step.response.heartbeat and finding.effect is Verdict.CUT)


def _planned(report: Report, mended: Sequence[Hop] = ()) -> Report:
    """At a hop that was `mended`, notes are mended too if they do harm: a fix may have caused them."""
    hops = set(mended)
    harmful = {
        one
        for one in (report.findings if hops else ())
        if one.hop in hops and one.uncapped > Severity.NOTE and one.effect is Verdict.FRAGILE
    }
    plan_fixes(report, [finding for finding in report.findings if finding in harmful or is_fixable(finding, report)])
    for finding in report.findings:
        for span, _ in finding.edits:
            if not _location(span.source):
                finding.edits, finding.fix_note = (), "this was not read from a file that can be edited: use --emit"
    return report


def _location(source: Source) -> str:
    """Empty for text that cannot be read again, such as a dump's or an API's."""
    return source.path or (STDIN if source.name == "<stdin>" else "")


def _with_changes(project: Project, changes: Mapping[str, Change]) -> Project:
    return project.with_overlay({place: change.text for place, change in changes.items()})


def added_hops(result: Report, edits: Mapping[Source, Sequence[Edit]]) -> dict[Hop, Edit]:
    """The hops that stand in inserted text, such as a stream's own location, each with the edit that made it."""
    by_file = {source.name: insertions(own) for source, own in edits.items()}
    added = {}
    for hop in result.hops:
        span = hop.span.in_file
        own = by_file.get(span.source.name, ())
        if index := bisect_right(own, span.start, key=_OFFSET):
            start, edit = own[index - 1]
            if span.start < span.end <= start + len(edit.text):
                added[hop] = edit
    return added


def _key(finding: Finding, origins: Mapping[Hop, Hop]) -> Hashable:
    """What identifies a finding across edits. Unlike a fingerprint, it holds when a twin route is mended."""
    written_in = finding.written and finding.written.file
    return (finding.rule, finding.subject, origins[finding.hop], written_in) if finding.hop else finding.identity


def _damage(applied: Sequence[Finding], report: Report, result: Report, *, lost_hops: bool) -> dict[Finding, str]:
    """The findings whose edits damage their file."""
    damaged = set(_faults(result) - _faults(report))
    if not (damaged or lost_hops):
        return {}
    culprits = [finding for finding in applied if any(span.file in damaged for span, _ in finding.edits)]
    return dict.fromkeys(culprits or applied, "not changed: the edited file failed a second check")


def _no_help(
    applied: Sequence[Finding], result: Report, origins: Mapping[Hop, Hop], added: Mapping[Hop, Edit]
) -> dict[Finding, str]:
    """A new route helps the stream that takes it, even if another stream keeps the finding at the old one."""
    remaining = {_key(finding, origins): finding.severity for finding in result.findings}
    rules = {finding.rule for finding in result.findings}
    taken = {edit for hop, edit in added.items() if result.streams_through(hop)}
    return {
        finding: "not changed: the edit would not clear this finding"
        for finding in applied
        if finding.rule in rules
        if remaining.get(_key(finding, origins), 0) >= finding.severity and taken.isdisjoint(finding.edits)
    }


def _faults(report: Report) -> Counter[str | None]:
    """How much is wrong with each file itself, whatever streams."""
    files = [finding.as_read.file for platform in report.platforms for finding in platform.findings]
    return Counter([*files, *(problem.file for problem in report.problems)])
