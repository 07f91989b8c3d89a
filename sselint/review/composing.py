"""A comparison as the body and the inline comments of one review."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from sselint.engine.baseline import Fault
from sselint.model import Finding, Span, Suppression
from sselint.model.names import some_of
from sselint.report.markdown import by_route, fitting, listing, picture, place, problem_text, route_title, section
from sselint.report.markup import code, fenced, plain
from sselint.report.wording import counted
from sselint.review.comparison import Comparison
from sselint.review.markers import mark, mark_of_all, marker
from sselint.review.suggestions import Anchors, Suggestion, suggest

MAX_COMMENTS = 30
# With the lists and the marker, a body stays under GitHub's 65,536 characters.
_FINDINGS_ROOM = 24_000
_LIST_ROOM = 3_000
_ASSUMED_NAMED = 3


class Review(NamedTuple):
    commit: str
    body: str
    comments: list[dict[str, Any]]

    @property
    def payload(self) -> dict[str, Any]:
        return {"commit_id": self.commit, "event": "COMMENT", "body": self.body, "comments": self.comments}


class Remark(NamedTuple):
    """An entry of a list in the body."""

    heading: str
    text: str
    mark: str


class Composer:
    """Leaves out whatever bears one of the marks in `said`."""

    def __init__(self, comparison: Comparison, said: Collection[str] = ()) -> None:
        self._comparison = comparison
        self._report = comparison.report
        self._seen: Counter[str] = Counter()
        self._marks = {finding: self._mark_of(finding) for finding in comparison.findings}
        remarks = list(self._all_remarks())
        everything = [*self._marks.values(), *(remark.mark for remark in remarks)]
        self.mark = mark_of_all(everything)
        fresh = set() if self.mark in said else set(everything).difference(said)
        self.findings = [finding for finding in comparison.findings if self._marks[finding] in fresh]
        self.remarks = [remark for remark in remarks if remark.mark in fresh]

    @property
    def has_news(self) -> bool:
        return bool(self.findings or self.remarks)

    def review(self, anchors: Anchors) -> Review:
        """With no anchors, the body holds everything."""
        comments, inline = self._comments(anchors)
        return Review(self._comparison.diff.head, self._body(inline), comments)

    def _mark(self, *facts: object) -> str:
        """Equal facts are told apart by their order."""
        self._seen[mark(*facts)] += 1
        return mark(*facts, self._seen[mark(*facts)])

    def _mark_of(self, finding: Finding, *facts: object) -> str:
        # By the path at base, so that renaming the file in a later push repeats nothing.
        fault = Fault.of(finding, self._report.root)
        return self._mark(self._comparison.diff.path_before(fault.file), *fault.what, int(fault.severity), *facts)

    def _all_remarks(self) -> Iterator[Remark]:
        comparison, report = self._comparison, self._report
        for problem in comparison.problems:
            yield Remark("Could not check", problem_text(problem), self._mark(problem.file, problem.message))
        for problem in comparison.skipped:
            yield Remark("Changed, but not checked", problem_text(problem), self._mark(problem.file, "skipped"))
        for file in comparison.unread:
            text = f"{code(file)} held a streaming route, and is now excluded or not in use"
            yield Remark("No longer judged", text, self._mark(file))
        for hop, step in comparison.rerouted:
            text = (
                f"{route_title(hop)} streamed and is gone. If the app still serves {code(step.stream.label)}, it is "
                f"now {step.verdict} by {code(step.hop.name)} at {place(step.hop.span, report)}"
            )
            yield Remark("Removed streaming routes", text, self._mark(hop.name, hop.context, step.hop.name))
        for entry, hidden in comparison.suppressions.items():
            file = comparison.diff.path_before(entry.span.file)
            facts = (file, entry.rule, entry.file, entry.route, bool(hidden))
            yield Remark("New suppressions", self._suppression(entry, hidden), self._mark(*facts))
        for finding in comparison.silenced:
            text = f"{self._brief(finding)}: {plain(finding.message)}"
            yield Remark("Silenced by the change to sselint's config", text, self._mark_of(finding, "silenced"))
        for setting in comparison.deferred:
            yield Remark("Settings that apply only once this is merged", code(setting), self._mark(setting))

    def _suppression(self, entry: Suppression, hidden: Sequence[Finding]) -> str:
        reason = f"reason: {code(entry.reason)}" if entry.reason else "no reason given"
        text = f"{code(entry.rule)} at {place(entry.span, self._report)} ({reason})"
        if not hidden:
            return f"{text} hides nothing today"
        worst = hidden[0]
        where = f" in {route_title(worst.hop)}" if worst.hop else ""
        more = f", and {len(hidden) - 1:,} more" if len(hidden) > 1 else ""
        return f"{text} hides this {worst.severity}{where}{more}: {plain(worst.message)}"

    def _brief(self, finding: Finding) -> str:
        route = f"{route_title(finding.hop)} at " if finding.hop else ""
        return f"**{finding.severity}** `{finding.rule}`, {route}{place(finding.anchor, self._report)}"

    def _comments(self, anchors: Anchors) -> tuple[list[dict[str, Any]], set[Finding]]:
        # A location that two servers include is two routes, but one place to comment on.
        routes: dict[Span, list[Finding]] = {}
        for finding in self.findings:
            routes.setdefault(finding.anchor, []).append(finding)
        suggestions = suggest(self._comparison, list(routes), anchors) if anchors else {}
        threads: dict[tuple[str, range], tuple[list[Finding], list[Suggestion]]] = {}
        for route, findings in routes.items():
            suggestion = suggestions.get(route)
            for finding in findings:
                where = (suggestion.source.name, suggestion.lines) if suggestion else _anchor(finding, anchors)
                if where and (where in threads or len(threads) < MAX_COMMENTS):
                    own, offered = threads.setdefault(where, ([], []))
                    own.append(finding)
                    offered[:] = [suggestion] if suggestion else offered
        comments = [self._comment(*where, *thread) for where, thread in threads.items()]
        return comments, {finding for findings, _ in threads.values() for finding in findings}

    def _comment(self, path: str, lines: range, findings: list[Finding], offered: list[Suggestion]) -> dict[str, Any]:
        parts = self._sections(findings)
        for suggestion in offered:
            if older := sorted({f"`{fix.rule}`" for fix in suggestion.fixes if fix not in self._marks}):
                parts.append(f"The suggestion also mends what this route had before: {', '.join(older)}.")
            parts += dict.fromkeys(f"Note: {plain(fix.fix_note)}." for fix in suggestion.fixes if fix.fix_note)
            parts.append(fenced("".join(f"{line}\n" for line in suggestion.replacement), "suggestion"))
        parts.append(marker([self._marks[finding] for finding in findings]))
        start = {"start_line": lines.start, "start_side": "RIGHT"} if len(lines) > 1 else {}
        return {"path": path, **start, "line": lines[-1], "side": "RIGHT", "body": "\n\n".join(parts)}

    def _sections(self, findings: Sequence[Finding]) -> list[str]:
        groups = by_route(findings)
        parts = fitting((section(group, self._report) for group in groups), _FINDINGS_ROOM)
        if left_out := sum(map(len, groups[len(parts) :])):
            parts.append(f"{counted(left_out, 'more finding')} not shown; `sselint check` lists them.")
        return parts

    def _body(self, inline: set[Finding]) -> str:
        comparison = self._comparison
        count, earlier = len(self.findings), len(comparison.findings) - len(self.findings)
        title = counted(count, "new finding") if count else "no new findings"
        title += f", besides {earlier:,} reported earlier" if earlier else ""
        title += ", but not everything could be checked" if comparison.problems else ""
        parts = [f"## sselint: {title}"]
        parts += self._sections([finding for finding in self.findings if finding not in inline])
        briefs = [self._brief(finding) for finding in self.findings if finding in inline]
        parts += listing("In the inline comments", briefs, _LIST_ROOM)
        harmed = {step.stream for finding in self.findings for step in (finding.step, *finding.steps) if step}
        parts += picture(trace for trace in self._report.traces if trace.stream in harmed)
        for heading in dict.fromkeys(remark.heading for remark in self.remarks):
            parts += listing(heading, [own.text for own in self.remarks if own.heading == heading], _LIST_ROOM)
        parts += self._asides()
        marks = [*(remark.mark for remark in self.remarks), *(self._marks[finding] for finding in self.findings)]
        return "\n\n".join([*parts, marker([self.mark, *marks])])

    def _asides(self) -> Iterator[str]:
        """Worth a line, but not a review of their own."""
        comparison = self._comparison
        if assumed := comparison.assumed:
            names = some_of(list(map(route_title, assumed)), _ASSUMED_NAMED)
            yield f"Not known to stream, but unfit for a stream after this change: {names}."
        if old := comparison.old_problems:
            more = f" (and {len(old) - 1:,} more)" if len(old) > 1 else ""
            yield f"Not checked, as before this change: {problem_text(old[0])}{more}."
        yield comparison.summary


def _anchor(finding: Finding, anchors: Anchors) -> tuple[str, range] | None:
    """Failing the route's own lines, those in another file that make it a stream, such as a new endpoint's."""
    reasons = [reason.span for reason in finding.step.stream.evidence if reason.span] if finding.step else []
    elsewhere = [span for span in reasons if span.file != finding.anchor.file]
    for span in (finding.span, *(label.span for label in finding.related), finding.anchor, *elsewhere):
        if span.source.encoding.startswith("utf-8") and any(span.line in hunk for hunk in anchors.get(span.file, ())):
            return span.file, range(span.line, span.line + 1)
    return None
