"""What a platform offers the engine."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from sselint.model.endpoint import Endpoint
from sselint.model.finding import Finding, Snippet, Step
from sselint.model.grades import Certainty, Kind
from sselint.model.hop import Forward, Hop, Proxy
from sselint.model.http import Request
from sselint.model.service import Service
from sselint.model.stream import Evidence, Stream

S = TypeVar("S")
Check = Callable[[S], Finding | None]


class Checks(Generic[S]):
    """The checks that are particular to a platform, each joined by id to its file in `rules/`."""

    def __init__(self) -> None:
        self._checks: list[tuple[str, Kind, Check[S]]] = []

    def rule(self, rule_id: str, kind: Kind = Kind.OTHER) -> Callable[[Check[S]], Check[S]]:
        def register(check: Check[S]) -> Check[S]:
            self._checks.append((rule_id, kind, check))
            return check

        return register

    def run(self, subject: S) -> list[Finding]:
        findings = []
        for rule_id, kind, check in self._checks:
            if finding := check(subject):
                finding.rule, finding.kind = rule_id, kind
                findings.append(finding)
        return findings


class Sign(NamedTuple):
    """What in a config shows that one of its routes streams."""

    proxy: Proxy
    sample: Forward[Hop]
    certainty: Certainty
    evidence: tuple[Evidence, ...]
    # How the response behaves, where more is known of that than the options say.
    like: Stream | None = None


class Arrival(NamedTuple):
    """A stream's request at the service that runs the program at `root`."""

    service: Service
    root: str
    request: Request
    # The route that answers it, where the source shows that.
    endpoint: Endpoint | None
    # The hops that it has passed, from the client inwards.
    passed: Sequence[Hop]
    # The project has no proxy, so only a hop inside the app can show that the stream was judged.
    is_direct: bool


class Platform:
    """All that was read of one platform. Its package exports `read(project) -> Platform`."""

    hops: Sequence[Hop] = ()
    proxies: Sequence[Proxy] = ()
    # Faults of the files themselves, whatever streams. Each has its `rule` set.
    findings: Sequence[Finding] = ()
    # A whole config was read, so having no hop is an answer and not a lack of input.
    complete = False

    def serving(self, request: Request, among: Collection[Proxy] | None = None) -> Iterable[Proxy]:
        """The proxies at which a request arrives, going by its host and port. `among` are those that it is sent to."""
        return [proxy for proxy in self.proxies if among is None or proxy in among]

    def inside(self, arrival: Arrival) -> Sequence[Proxy]:
        """The hops within a service, such as its app server, outermost first."""
        return ()

    def signs(self, samples: Sequence[tuple[Proxy, Any]]) -> Iterable[Sign] | None:
        """Which of its routes show a stream. None where only a `# sselint: stream` comment can."""
        return None

    def check(self, step: Step[Any]) -> list[Finding]:
        """What the shared checks cannot find at one of its hops."""
        return []

    def disabled(self) -> "Platform | None":
        """The routes that its files hold but do not switch on, as they would be."""
        return None

    def notices(self) -> Iterable[str]:
        """What was assumed for want of input."""
        return ()

    def explain_miss(self, request: Request) -> str:
        """What happens to a request that no route takes."""
        return ""

    def plan_fixes(self, findings: Sequence[Finding], paths: Sequence[Sequence[Step[Any]]]) -> None:
        """Set `edits` and `fix_note` on findings at its hops. `paths` are all that were judged. Writes nothing."""

    def emit(self, findings: Sequence[Finding]) -> Iterable[Snippet]:
        """Corrected config for findings at its hops. Where there is none, `fix_note` says why."""
        return ()
