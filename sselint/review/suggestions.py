"""One-click suggestions: a route's fixes as whole lines within one hunk, checked before they are offered."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from sselint.engine.run import plan_fixes
from sselint.fix.edits import apply_edits, fitting_edits
from sselint.fix.run import added_hops, is_fixable
from sselint.model import Edit, Finding, Hop, Report, Severity, Source, Span
from sselint.report.suggesting import can_suggest, extent, merged, shows_only_settings
from sselint.review.comparison import Comparison

# The lines of each file that a comment can be on, a range for each hunk.
Anchors = Mapping[str, Sequence[range]]
_MAX_LINES = 100
_MAX_CHARACTERS = 20_000


class Suggestion(NamedTuple):
    source: Source
    lines: range
    replacement: list[str]
    # Every finding that it mends. Some may be older than the change.
    fixes: Sequence[Finding] = ()

    @property
    def edit(self) -> Edit:
        span = _whole_lines(self.source, self.lines)
        line_end = "\r\n" if "\r\n" in self.source.text[span.start : span.end + 2] else "\n"
        return Edit(span, line_end.join(self.replacement))


class _Step(NamedTuple):
    """Replaces lines. An empty range inserts before its start."""

    lines: range
    replacement: list[str]


def suggest(comparison: Comparison, routes: Sequence[Span], anchors: Anchors) -> dict[Span, Suggestion]:
    """For the routes, named by their spans, whose new findings can all be mended within the diff."""
    report = comparison.report
    at_route: dict[Span, list[Finding]] = {route: [] for route in routes}
    for finding in report.findings:
        if finding.anchor in at_route and is_fixable(finding, report):
            at_route[finding.anchor].append(finding)
    plan_fixes(report, [finding for findings in at_route.values() for finding in findings])
    new = set(comparison.findings)
    suggestions: dict[Span, Suggestion] = {}
    taken: dict[Source, set[int]] = {}
    for route, findings in at_route.items():
        own = [finding for finding in findings if finding in new]
        if not own or not all(finding.edits for finding in own):
            continue
        # Older faults of the route are mended too where they fit, so that one click leaves it clean.
        for fixes in ([finding for finding in findings if finding.edits], own):
            options = (one for one in _placements(fixes, anchors) if not taken.get(one.source, set()) & {*one.lines})
            if suggestion := next(options, None):
                suggestions[route] = suggestion._replace(fixes=fixes)
                taken.setdefault(suggestion.source, set()).update(suggestion.lines)
                break
    return _that_work(suggestions, comparison) if suggestions else {}


def _placements(findings: Sequence[Finding], anchors: Anchors) -> Iterator[Suggestion]:
    edits = [edit for finding in findings for edit in finding.edits]
    whole = extent(edits)
    if whole is None:
        return
    source, hop = whole.source, findings[0].hop
    steps = _steps(edits, whole)
    for hunk in anchors.get(source.name, ()) if steps else ():
        variants = (steps, *_moved_into(hunk, steps, hop, source))
        options = (option for variant in variants for option in _within(hunk, variant, source))
        # The fewer lines it spans, the easier it is to read.
        for option in sorted(options, key=lambda one: len(one.lines)):
            if _fits_a_comment(option) and shows_only_settings("\n".join(option.replacement), findings):
                yield option


def _steps(edits: Sequence[Edit], whole: Span) -> list[_Step]:
    source = whole.source
    first, last = whole.line, source.position(whole.end)[0]
    if last - first > _MAX_LINES:
        return []
    span = Span(source, source.line_starts[first - 1], source.line_starts[last] - 1)
    try:
        old, new = ([line.removesuffix("\r") for line in text.split("\n")] for text in (span.text, merged(edits, span)))
    except ValueError:
        return []
    return [
        _Step(range(first + old_start, first + old_end), new[new_start:new_end])
        for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new, False).get_opcodes()
        if tag != "equal"
    ]


def _moved_into(hunk: range, steps: list[_Step], hop: Hop | None, source: Source) -> Iterator[list[_Step]]:
    """A fix adds nginx directives at one place, which the diff may not reach, but any place in the block will do."""
    added = [line for step in steps if not step.lines for line in step.replacement]
    if not (added and hop and hop.platform == "nginx"):
        return
    indent = added[0][: len(added[0]) - len(added[0].lstrip())]
    for region in (region for region in hop.regions() if region.source is source):
        for number in range(max(hunk.start, region.line + 1), min(hunk.stop, source.position(region.end)[0])):
            statement = source.line_text(number).removeprefix(indent)
            if statement[:1].isalpha() and statement.rstrip().endswith(";"):
                yield [*(step for step in steps if step.lines), _Step(range(number + 1, number + 1), added)]


def _within(hunk: range, steps: list[_Step], source: Source) -> Iterator[Suggestion]:
    start, stop = min(step.lines.start for step in steps), max(step.lines.stop for step in steps)
    # A suggestion inserts by repeating the line before, or the line after.
    for lines in (range(start - 1, stop), range(start, stop + 1)) if start == stop else (range(start, stop),):
        if lines.start in hunk and lines[-1] in hunk and lines.stop <= len(source.line_starts):
            yield _over(lines, steps, source)


def _over(lines: range, steps: list[_Step], source: Source) -> Suggestion:
    replacement, number = [], lines.start
    for step in sorted(steps, key=lambda step: (step.lines.start, step.lines.stop)):
        replacement += [*map(source.line_text, range(number, step.lines.start)), *step.replacement]
        number = max(number, step.lines.stop)
    return Suggestion(source, lines, [*replacement, *map(source.line_text, range(number, lines.stop))])


def _fits_a_comment(suggestion: Suggestion) -> bool:
    text = "".join(suggestion.replacement)
    has_control = any(character < " " and character != "\t" for character in text)
    return can_suggest(text, suggestion.source) and not has_control and len(text) <= _MAX_CHARACTERS


def _whole_lines(source: Source, lines: range) -> Span:
    last = lines[-1]
    return Span(source, source.line_starts[lines.start - 1], source.line_starts[last - 1] + len(source.line_text(last)))


def _that_work(suggestions: dict[Span, Suggestion], comparison: Comparison) -> dict[Span, Suggestion]:
    """Judges the head with every suggestion applied."""
    edits: dict[Source, list[Edit]] = {}
    for suggestion in suggestions.values():
        edits.setdefault(suggestion.source, []).append(suggestion.edit)
    before = comparison.report
    applied = [finding for suggestion in suggestions.values() for finding in suggestion.fixes]
    texts = {str(source.path): apply_edits(source.text, own) for source, own in edits.items()}
    after = comparison.with_edits(texts, applied)
    added = added_hops(after, fitting_edits(applied)[0])
    if len(after.hops) - len(added) != len(before.hops) or len(after.problems) > len(before.problems):
        return {}
    faults, remaining = _faults(before, {}), _faults(after, added)
    known, left = set(faults.values()), set(remaining.values())
    damaged = {finding.anchor.file for finding, fault in remaining.items() if fault not in known}
    return {
        route: suggestion
        for route, suggestion in suggestions.items()
        if damaged.isdisjoint({route.file, suggestion.source.name})
        and not any(faults[finding] in left for finding in suggestion.fixes)
    }


def _faults(report: Report, added: Collection[Hop]) -> dict[Finding, Hashable]:
    positions = {hop: position for position, hop in enumerate(hop for hop in report.hops if hop not in added)}
    return {
        finding: (finding.rule, finding.subject, positions.get(finding.hop) if finding.hop else finding.span.file)
        for finding in report.findings
        if max(finding.severity, finding.uncapped) > Severity.NOTE
    }
