"""What a run has to say: each stream's steps through the hops, and the findings at them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, Generic, NamedTuple, TypeVar

from stringzilla import sha256

from sselint.model.behaviour import Behaviour
from sselint.model.grades import Certainty, Kind, Severity, Verdict
from sselint.model.hop import Forward, Hop
from sselint.model.http import Response
from sselint.model.service import Link
from sselint.model.span import Edit, Label, Span
from sselint.model.stream import Stream

# Reasons why a finding has no edit.
MAY_BE_RIGHT = "the value is not known, and may be right"
BY_HAND = "this is not a matter of one value, so change it by hand"
F_co = TypeVar("F_co", bound=Forward[Hop], covariant=True)


@dataclass(slots=True, eq=False, repr=False)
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
        address = f"{self.host}{self.path}" or ("/..." if self.method else "a stream")
        return f"{self.method} {address}".strip()


@dataclass(slots=True, eq=False, repr=False)
class Finding:
    """One fault at one place."""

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
    # The engine fills these in. `step` is the worst at which a stream suffers the fault.
    hop: Hop | None = None
    # What `span` was, if it was moved from the text that the platform read.
    read_at: Span | None = None
    deployment: str = ""
    # What it would be for a declared stream.
    uncapped: Severity = Severity.NOTE
    step: "Step[Any] | None" = None
    # Where several streams or deployments suffer it, the finding of each, this one among them.
    alike: "list[Finding] | None" = None
    # Its file from the checkout's root and its route, and how many earlier findings have all the same names.
    home: str = ""
    repeat: int = 0

    # `Platform.plan_fixes` fills these in: the edits, and a caveat about them or the reason why there are none.
    edits: tuple[Edit, ...] = ()
    fix_note: str = ""

    def __repr__(self) -> str:
        return f"<Finding {self.rule} at {self.span.place}: {self.message}>"

    def copy_at(self, step: "Step[Any]", span: Span, related: tuple[Label, ...]) -> "Finding":
        """The same fault at another route. Spelled out, since `replace` takes five times as long."""
        said = self.label, self.consequence, self.advice, related, (), self.subject, self.limit, self.length, None
        about = self.rule, self.kind, step.hop, None, "", self.uncapped, step
        return Finding(self.severity, self.effect, self.message, span, *said, *about)

    def joined_by(self, other: "Finding") -> "list[Finding]":
        self.alike = self.alike or [self]
        self.alike.append(other)
        return self.alike

    @property
    def deployments(self) -> list[str]:
        """Those that have the fault."""
        named = (one.deployment for one in self.alike or [self] if one.deployment)
        return list(dict.fromkeys(name for names in named for name in names.split(", ")))

    @property
    def steps(self) -> "list[Step[Any]]":
        """Those at which a stream suffers the fault."""
        harmed = (one for one in self.alike or [self] if one.severity > Severity.NOTE or one.kind is Kind.OTHER)
        return [one.step for one in harmed if one.step]

    @property
    def harms(self) -> dict[Harm, Span | None]:
        """Every stream that suffers the fault, each with the place that shows it to be one."""
        harms: dict[Harm, Span | None] = {}
        for one in self.alike or [self]:
            if stream := one.step and one.step.stream:
                address = (
                    ("", "", "") if one.is_assumed else (stream.method or "", stream.host or "", stream.path or "")
                )
                harm = Harm(*address, one.severity, one.limit, one.length, one.is_assumed)
                harms.setdefault(harm, stream.evidence[0].span if stream.evidence else None)
        return harms

    @property
    def identity(self) -> str:
        """It holds no line number, no wording and no working directory."""
        return f"{self.rule}\0{self.home}\0{self.subject}\0{self.repeat}"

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
        # hashlib gives the same, but loading OpenSSL takes a twentieth of a short run.
        digest: bytes = sha256(self.identity.encode("utf-8", "surrogateescape"))
        return digest[:16].hex()
