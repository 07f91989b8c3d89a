"""The result of a run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sselint.model.finding import Finding, Step
from sselint.model.grades import Certainty, Severity, Verdict
from sselint.model.hop import Hop
from sselint.model.options import Options, Suppression
from sselint.model.platform import Platform
from sselint.model.problem import Problem
from sselint.model.stream import Evidence, Stream


class Trace(NamedTuple):
    """A stream, and each path that it can take from the client inwards."""

    stream: Stream
    paths: Sequence[Sequence[Step[Any]]]

    @property
    def steps(self) -> Sequence[Step[Any]]:
        return self.paths[0] if len(self.paths) == 1 else [step for path in self.paths for step in path]


class Judgement(NamedTuple):
    """What all the streams through one hop come to."""

    certainty: Certainty = Certainty.NONE
    verdict: Verdict = Verdict.UNKNOWN
    evidence: tuple[Evidence, ...] = ()


@dataclass(eq=False, repr=False)
class Report:
    """What was read, what was judged, and what was found."""

    options: Options
    # The checkout, or the directory that was judged.
    root: str
    platforms: list[Platform] = field(default_factory=list)
    hops: list[Hop] = field(default_factory=list)
    # Only the hops that were judged.
    judged: dict[Hop, Judgement] = field(default_factory=dict)
    traces: list[Trace] = field(default_factory=list)
    # Worst first.
    findings: list[Finding] = field(default_factory=list)
    suppressed: list[tuple[Finding, Suppression]] = field(default_factory=list)
    # Findings that a baseline already holds.
    baselined: list[Finding] = field(default_factory=list)
    # The options of each finding that a nested config file governs.
    governed: dict[Finding, Options] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    # Each input that was recognised and not judged, or could not be opened.
    skipped: list[Problem] = field(default_factory=list)
    # What to tell a reader: the skipped inputs, then what was assumed.
    notices: list[str] = field(default_factory=list)
    # Routes that were not judged, look as if they might stream, and would break a stream.
    suspects: list[Hop] = field(default_factory=list)
    # No stream was known, so every route was judged as one.
    all_assumed: bool = False
    files: list[str] = field(default_factory=list)

    @property
    def exit_status(self) -> int:
        return 2 if self.problems else int(any(map(self.fails, self.findings)))

    def fails(self, finding: Finding) -> bool:
        return finding.severity >= self.fail_on(finding)

    def fail_on(self, finding: Finding) -> Severity:
        return self.governed.get(finding, self.options).fail_on

    def of(self, hop: Hop) -> Judgement:
        return self.judged.get(hop, _NOT_JUDGED)

    def streams_through(self, hop: Hop) -> bool:
        """Whether a stream is known to pass a hop."""
        return self.of(hop).certainty > Certainty.ASSUMED

    def count(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.findings)


_NOT_JUDGED = Judgement()
