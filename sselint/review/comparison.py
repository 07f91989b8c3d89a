"""Judging base and head, and keeping what the change is to blame for."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sselint.engine.run import judge_project
from sselint.engine.suppression import comment_suppressions
from sselint.fix.edits import fitting_edits
from sselint.fix.run import added_hops
from sselint.model import Finding, Hop, Options, Problem, Report, Severity, Suppression
from sselint.report.wording import summary
from sselint.review.carrying import Carrier
from sselint.review.diff import Diff
from sselint.review.matching import new_findings, new_suppressions, pair_hops
from sselint.review.settings import Configs, Request, Revision, deferred_changes, revision_of
from sselint.review.snapshot import Snapshot
from sselint.sources.config_files import Load
from sselint.sources.project import LEADS_OUT, Project, shown_path


class Side(NamedTuple):
    project: Project
    report: Report
    # From this side's hops to the base's.
    hops: dict[Hop, Hop]

    @property
    def suppressions(self) -> list[Suppression]:
        sources = self.project.claimed.values()
        return [*(entry for source in sources for entry in comment_suppressions(source)), *self.configured]

    @property
    def configured(self) -> list[Suppression]:
        return [entry for options in self.project.all_options() for entry in options.suppress]


class Comparison:
    """Leaves the snapshot at head. Raises InputError."""

    def __init__(self, snapshot: Snapshot, diff: Diff, request: Request) -> None:
        self.diff = diff
        self._snapshot = snapshot
        self._paths = request.paths
        self._nests = not request.config

        snapshot.switch_to(diff.base)
        self._before = before = Configs(snapshot, request)
        self._base = self._judge(before.top.options, lambda file: before.of(file).options)
        paths_at_base = self._present_paths()
        old_problems = {_key(problem, diff) for problem in self._from_root(self._base.report.problems)}

        snapshot.switch_to(diff.head)
        self._after = Configs(snapshot, request)
        self._top = Revision(before.top, self._after.top)
        # The config files that the head's runs came upon.
        self._revisions: dict[str, Revision] = {}
        self._head = self._judge_head(_believed)
        nested = [revision for revision in self._revisions.values() if revision.after is not self._top.after]
        revisions = [self._top, *nested]
        self.report = self._head.report

        found = self._new(self.report.findings, self._base.report.findings, self._head)
        # What the change broke, worst first.
        self.findings = [finding for finding in found if not finding.is_assumed]
        # Routes that it would have broken, if they stream.
        self.assumed = list(dict.fromkeys(self._newly_assumed(found)))
        # The suppressions that it adds, each with the findings that it hides.
        self.suppressions = self._suppressions()
        # Settings that apply only once it is merged.
        self.deferred = list(
            dict.fromkeys(entry for own in revisions for entry in deferred_changes(own.before.options, own.stated))
        )
        # Findings that its other changes to the config file keep quiet.
        self.silenced = self._silenced() if any(own.before.written != own.after.written for own in revisions) else []
        # Streams whose route it deletes, each with the hop that takes its requests now and would break it.
        self.rerouted = list(self._carrier(self._head).rerouted(self.report))
        # Files with streaming routes at base that are still there, but no longer judged.
        self.unread = self._unread()
        # Files that it edits and that sselint passes over, such as a chart's templates.
        self.skipped = [entry for entry in self._from_root(self.report.skipped) if diff.edits(entry.file or "")]

        # Input that could not be judged: what concerns this change, and what was so before it.
        self.problems = [
            *filter(None, [self._top.after.problem]),
            *self._bad_paths(paths_at_base),
            *self._escaping_links(),
        ]
        self.old_problems: list[Problem] = []
        for problem in filter(None, (revision.after.problem for revision in nested)):
            (self.problems if diff.edits(problem.file or "") else self.old_problems).append(problem)
        for problem in self._from_root(self.report.problems):
            if problem.nothing_to_check:
                # With no proxy config there is nothing to blame, unless the change has only hidden one.
                self.problems += [problem] if self.unread else []
            elif not diff.edits(problem.file or "") and _key(problem, diff) in old_problems:
                self.old_problems.append(problem)
            elif problem not in self.problems:
                self.problems.append(problem)

    @property
    def outcome(self) -> Report:
        """The head's report, with nothing but what the change is to blame for."""
        return replace(self.report, findings=self.findings, problems=self.problems)

    @property
    def summary(self) -> str:
        compared = f"Compared {self.diff.head[:12]} with {self.diff.base[:12]}, counting new findings only."
        return f"{compared} {summary(self.outcome)}"

    def with_edits(self, overlay: Mapping[str, str], applied: Sequence[Finding]) -> Report:
        """The head, judged with the text that some findings' edits give."""
        side = self._judge_at_head(_believed, overlay)
        added = added_hops(side.report, fitting_edits(applied)[0])
        same = zip((hop for hop in side.report.hops if hop not in added), self.report.hops, strict=False)
        hops = {hop: self._head.hops[twin] for hop, twin in same if twin in self._head.hops}
        return self._carrier(side._replace(hops=hops)).judged()

    def _judge(self, options: Options, load: Load, overlay: Mapping[str, str] | None = None) -> Side:
        paths = [self._snapshot.path(path) for path in self._present_paths()]
        project = Project(paths, options, overlay=overlay, load=load if self._nests else None)
        project.cwd = self._snapshot.root
        return Side(project, judge_project(project), {})

    def _judge_at_head(self, choose: Callable[[Revision], Options], overlay: Mapping[str, str] | None = None) -> Side:
        return self._judge(choose(self._top), lambda file: choose(self._revision(file)), overlay)

    def _revision(self, file: str) -> Revision:
        if file not in self._revisions:
            former = self._snapshot.path(self.diff.path_before(shown_path(file, self._snapshot.root)))
            self._revisions[file] = revision_of(file, self._before, self._after, former)
        return self._revisions[file]

    def _carrier(self, side: Side) -> Carrier:
        return Carrier(side.project, side.report, self._base.report, side.hops)

    def _present_paths(self) -> list[str]:
        snapshot = self._snapshot
        return [path for path in self._paths if snapshot.holds(path) and os.path.lexists(snapshot.path(path))]

    def _bad_paths(self, at_base: list[str]) -> Iterator[Problem]:
        known = {*at_base, *self._present_paths()}
        for path in self._paths:
            if not self._snapshot.holds(path):
                yield Problem(LEADS_OUT, path)
            elif path not in known:
                yield Problem("no such file or directory in either commit", path)

    def _judge_head(self, choose: Callable[[Revision], Options]) -> Side:
        base = self._base.report
        side = self._judge_at_head(choose)
        report = side.report
        # A file of values is not among those that are judged.
        written = (finding.span.file for finding in report.findings if finding.written)
        self.diff.load_hunks([*report.files, *written, *map(self.diff.path_now, base.files), *_declaring_files(side)])
        side = side._replace(hops=pair_hops(base.hops, report.hops, self.diff))
        return side._replace(report=self._carrier(side).judged())

    def _new(self, findings: list[Finding], known: list[Finding], side: Side) -> list[Finding]:
        new = new_findings(known, findings, side.hops, self.diff)
        return [finding for finding in new if finding.severity >= min(Severity.WARNING, side.report.fail_on(finding))]

    def _newly_assumed(self, found: list[Finding]) -> Iterator[Hop]:
        for finding in found:
            if finding.hop and finding.is_assumed:
                before = self._head.hops.get(finding.hop)
                # A route that went unjudged at base may have been just as bad there.
                if before is None or before in self._base.report.judged:
                    yield finding.hop

    def _suppressions(self) -> dict[Suppression, list[Finding]]:
        base, head = self._base.report, self.report
        added = new_suppressions(self._base.suppressions, self._head.suppressions, self.diff)
        listed: dict[Suppression, list[Finding]] = {entry: [] for entry in added}
        known = base.findings + [finding for finding, _ in base.suppressed]
        fresh = set(self._new([finding for finding, _ in head.suppressed], known, self._head))
        for finding, entry in head.suppressed:
            # An old comment that was moved to cover a new fault is as good as a new one.
            if entry in listed or (finding in fresh and entry not in self._head.configured):
                listed.setdefault(entry, []).append(finding)
        return listed

    def _silenced(self) -> list[Finding]:
        strict = self._judge_head(lambda revision: revision.strict)
        shown = {finding.identity for finding in self.findings}
        found = self._new(strict.report.findings, self._base.report.findings, strict)
        return [
            finding for finding in found if finding.hop and finding.identity not in shown and not finding.is_assumed
        ]

    def _unread(self) -> list[str]:
        survivors, judged = set(self._head.hops.values()), set(self.report.files)
        gone = (
            hop for hop in self._base.report.hops if self._base.report.streams_through(hop) and hop not in survivors
        )
        files = dict.fromkeys(self.diff.path_now(hop.span.file) for hop in gone)
        return [file for file in files if file in self._snapshot.entries and file not in judged]

    def _escaping_links(self) -> Iterator[Problem]:
        """A search passes over such links in silence, which will not do for a config that the change put there."""
        judged = set(self._base.report.files)
        names = {os.path.basename(file) for file in self.report.files}
        for path in self.diff.changes:
            entry = self._snapshot.entries.get(path)
            if entry and entry.is_link and not self._snapshot.holds(path):
                # A link to /etc/nginx/sites-available stands for the checkout's own file of that name.
                is_config = path.endswith(".conf") and os.path.basename(path) not in names
                if path in judged or (is_config and not self._head.project.is_excluded(self._snapshot.path(path))):
                    yield Problem(LEADS_OUT, path)

    def _from_root(self, problems: Iterable[Problem]) -> Iterator[Problem]:
        root = self._snapshot.root
        for problem in problems:
            name = problem.file and shown_path(self._snapshot.path(problem.file), root)
            yield problem._replace(message=problem.message.replace(root + os.sep, ""), file=name)


def _believed(revision: Revision) -> Options:
    return revision.believed


def _declaring_files(side: Side) -> set[str]:
    spans = [evidence.span for trace in side.report.traces for evidence in trace.stream.evidence]
    return {span.file for span in (*spans, *(entry.span for entry in side.configured)) if span}


def _key(problem: Problem, diff: Diff) -> tuple[str, str]:
    return problem.message, diff.path_now(problem.file or "")
