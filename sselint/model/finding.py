"""What a run has to say: each stream's steps through the hops, and the findings at them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any, Generic, NamedTuple, TypeVar

from sselint.model.behaviour import Behaviour
from sselint.model.grades import Certainty, Kind, Severity, Verdict
from sselint.model.hop import Forward, Hop
from sselint.model.http import Response
from sselint.model.service import Link
from sselint.model.span import Edit, Label, Span
from sselint.model.stream import Stream

F_co = TypeVar("F_co", bound=Forward[Hop], covariant=True)


@dataclass(slots=True, eq=False)
class Step(Generic[F_co]):
    """One stream at one hop: what a check reads."""

    stream: Stream
    forward: F_co
    # The response as it arrives from further in, and what the hop does to it.
    response: Response
    behaviour: Behaviour
    # The hop as reports show it.
    hop: Hop
    # How sure it is that the stream passes this hop.
    certainty: Certainty
    # What comes next. The link is None where nothing is known of that.
    link: Link | None = None
    inner: "Step[Any] | None" = None
    verdict: Verdict = Verdict.STREAMS
    findings: "Sequence[Finding]" = ()


class Snippet(NamedTuple):
    """Config text to print: a template in `sselint/fix/templates`, and its variables."""

    template: str
    variables: Mapping[str, object]


class Harm(NamedTuple):
    """What a fault does to one stream. A part of the address is empty where it is not known."""

    method: str
    host: str
    path: str
    severity: Severity
    # As on Finding.
    limit: float = inf
    length: float = 0
    # The route is only assumed to stream, so there is no address.
    assumed: bool = False

    @property
    def label(self) -> str:
        return f"{self.method} {self.host}{self.path}".strip() or "a stream"


@dataclass(slots=True, eq=False)
class Finding:
    severity: Severity
    # The worst that this finding alone does to the stream. A hop's verdict is the worst among its findings.
    effect: Verdict
    # One sentence that works as a title.
    message: str
    span: Span
    # Where the value comes from, shown under the span.
    label: str = ""
    # What the client will see.
    consequence: str = ""
    # The change to make.
    advice: str = ""
    related: tuple[Label, ...] = ()
    # Where else a suppression comment covers this finding, beyond its span and its hop's regions.
    regions: tuple[Span, ...] = ()
    # Tells apart findings of one rule that have no hop. Holds no line number and no wording.
    subject: str = ""
    # In seconds: a time limit that is too short, and the silence or the duration that runs into it.
    limit: float = inf
    length: float = 0
    # Where the value is written, if `span` only takes it from there. The engine then moves `span` to it.
    written: Span | None = None

    rule: str = ""
    kind: Kind = Kind.OTHER
    # The engine fills these in. `step` is the worst of all the `steps` at which a stream suffers the fault.
    hop: Hop | None = None
    # What `span` was in the text that the platform read, and the deployments that have the fault.
    read_at: Span | None = None
    deployments: dict[str, None] = field(default_factory=dict)
    # What it would be for a declared stream.
    uncapped: Severity = Severity.NOTE
    step: "Step[Any] | None" = None
    steps: "list[Step[Any]]" = field(default_factory=list)
    identity: str = ""
    # Every stream that suffers the fault, each with the place that shows it to be one.
    harms: dict[Harm, Span | None] = field(default_factory=dict)

    # `Platform.plan_fixes` fills these in: the edits, and a caveat about them or the reason why there are none.
    edits: tuple[Edit, ...] = ()
    fix_note: str = ""

    @property
    def is_assumed(self) -> bool:
        """It holds only if its route streams, which nothing shows."""
        return self.step is not None and self.step.certainty is Certainty.ASSUMED

    @property
    def as_read(self) -> Span:
        """The place that the platform gave it, for planning a fix."""
        return self.read_at or self.span

    @property
    def anchor(self) -> Span:
        """The route that is at fault, or the finding's own place where there is no route."""
        return (self.hop.span if self.hop else self.as_read).in_file

    @property
    def fingerprint(self) -> str:
        """The same for one fault across runs, moved lines and releases."""
        from hashlib import sha256

        return sha256(self.identity.encode("utf-8", "surrogateescape")).hexdigest()[:32]
