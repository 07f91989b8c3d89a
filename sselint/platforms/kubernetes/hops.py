"""What every Kubernetes hop has in common, and the rules by which requests reach it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Any

from sselint.checks import findings
from sselint.model import (
    Behaviour,
    Certainty,
    Finding,
    Forward,
    Hop,
    Request,
    Response,
    Severity,
    Span,
    Step,
    Tier,
    Verdict,
)
from sselint.platforms.kubernetes.changes import Remedy
from sselint.platforms.kubernetes.manifests import Manifest
from sselint.sources.patterns import glob_matches, literal_prefixes, search, with_groups
from sselint.sources.values import Value


class KubernetesHop(Hop):
    """An object, or a rule of one, by which requests enter the cluster."""

    platform = "kubernetes"
    manifest: Manifest
    # The text that is its own.
    region: Span
    tier = Tier.INGRESS
    # Whether a request that no rule of its host takes goes on to the rules for any host.
    falls_through = True
    # Whether one of the two nginx controllers serves it, and what they paste into its location.
    is_nginx = False
    location_snippets: Sequence[Any] = ()
    # Faults that keep it from serving at all, whatever streams, each with its remedy.
    refusals: Sequence[tuple[Finding, Remedy]] = ()

    rules: Sequence["Rule"] = ()

    @property
    def context(self) -> str:
        return self.manifest.overlay_name

    @property
    def deployment(self) -> str:
        # A lone values file is named by the finding's own place.
        return self.manifest.deployment * (self.manifest.deployment != self.span.file)

    def regions(self) -> Sequence[Span]:
        return (self.region,)

    def route_regions(self) -> Iterable[tuple[object, Span]]:
        return [(rule, span) for rule in self.rules for span in (rule.span, rule.around) if span and self.rules[1:]]

    def take(self, request: Request, rule: "Rule") -> Forward[Hop]:
        return Forward(self, request)

    def behaviour(self, forward: Forward[Hop], response: Response) -> Behaviour:
        return Behaviour(response, at_best=Verdict.CUT if self.refusals else Verdict.STREAMS)

    def check(self, step: Step[Any]) -> list[Finding]:
        return []

    def remedy(self, finding: Finding, step: Step[Any]) -> Remedy:
        return Remedy(note="this is not a matter of one value")

    def files(self) -> Iterable[Span]:
        """Places in each file that its settings come from."""
        return (self.span,)


class UnknownIngress(KubernetesHop):
    """An Ingress of a controller whose limits we do not know."""

    def __init__(self, manifest: Manifest, class_name: str) -> None:
        super().__init__(manifest.title, manifest.span)
        self.manifest, self.region = manifest, manifest.region
        self._class_name = class_name

    def check(self, step: Step[Any]) -> list[Finding]:
        if self._class_name:
            message = f'the limits of the controller of class "{self._class_name}" are not known'
        else:
            message = "nothing says which controller serves this Ingress, so its limits are not known"
        severity = Severity.NOTE if step.certainty is Certainty.ASSUMED else Severity.WARNING
        advice = "add its IngressClass to the input if sselint knows its controller; else measure it with sselint probe"
        if self.manifest.spec.unknown:
            message, advice = (
                "this route is not rendered, so its limits are not known",
                "pipe `helm template` to sselint check -",
            )
        return [
            Finding(severity, Verdict.UNKNOWN, message, self.span, advice=advice, rule="kubernetes-unknown-controller")
        ]


class Match(Enum):
    EXACT = auto()
    # Whole segments: /mcp takes /mcp/tools, but not /mcp2.
    SEGMENTS = auto()
    START = auto()
    GLOB = auto()
    REGEX = auto()
    REGEX_ANY_CASE = auto()


@dataclass(eq=False, repr=False)
class Rule:
    """A host and a path that lead to a Service."""

    hop: KubernetesHop
    # Rules compete only within one table: a controller's class, a load balancer, a gateway.
    table: tuple[object, ...]
    # Empty for any host. None where a template or a variable hides it.
    host: str | None
    # None where it is hidden.
    path: str | None
    match: Match
    span: Span
    service: Value
    # The highest wins.
    rank: tuple[float, ...] = ()
    method: str | None = None
    # It takes only some of the requests that match, so it shadows no other rule.
    conditional: bool = False
    # What the app sees in place of the prefix that the rule matched; after a regex, of the whole path.
    rewrite: Value | None = None
    # The Service's port, and the text around the rule that it shares with some others only, such as its host's.
    port: Value | None = None
    around: Span | None = None
    tls: Span | None = None
    # How a hidden host is spelled. Rules that spell it alike compete.
    site: str = ""

    @property
    def prefixes(self) -> list[str]:
        """The beginnings of the paths that it takes."""
        if self.path is None or self.match in (Match.EXACT, Match.SEGMENTS, Match.START):
            return list(filter(None, [self.path]))
        return (literal_prefixes(self.path) if self.match is not Match.GLOB else []) or [
            re.split(r"[*?(^]", self.path)[0] or "/"
        ]

    @property
    def is_catch_all(self) -> bool:
        return self.prefixes in (["/"], []) and self.match is not Match.EXACT

    def takes(self, path: str) -> bool:
        """Raises InputError."""
        if self.path is None:
            return True
        if self.match is Match.EXACT:
            return path == self.path
        if self.match is Match.SEGMENTS:
            return f"{path}/".startswith(self.path.rstrip("/") + "/")
        if self.match is Match.START:
            return path.startswith(self.path)
        if self.match is Match.GLOB:
            return glob_matches(self.path, path)
        return search(self.path, path, self.span, ignore_case=self.match is Match.REGEX_ANY_CASE) is not None

    def answer(self, request: Request) -> bool | None:
        """Whether it takes a request whose path is known. None where it may. Raises InputError."""
        if not self.takes(request.path or "") or (request.method and self.method not in (None, request.method)):
            return False
        return None if self.conditional or self.path is None or (self.method and not request.method) else True

    def before_rewrite(self, path: str) -> list[str]:
        """The other paths that might reach the Service as this one."""
        if not (self.rewrite and self.rewrite.text):
            return []
        inner = re.split(r"[$?]", self.rewrite.text)[0].rstrip("/")
        return [outer.rstrip("/") + path[len(inner) :] for outer in self.prefixes if path.startswith(inner)]

    def rewritten(self, path: str | None) -> str | None:
        """The path as the Service gets it. None where that is not known. Raises InputError."""
        if not (self.rewrite and path):
            return path
        to = self.rewrite.text
        if to is None or self.path is None:
            return None
        if self.match not in (Match.REGEX, Match.REGEX_ANY_CASE):
            return (to.rstrip("/") + "/" + path[len(self.path.rstrip("/")) :].lstrip("/"))[
                : None if path != self.path else len(to)
            ]
        found = search(self.path, path, self.span, ignore_case=self.match is Match.REGEX_ANY_CASE)
        to = with_groups(to, found, r"\$([1-9])").partition("?")[0]
        return to if found and "$" not in to else None


refusal = partial(findings.refusal, "kubernetes-rejected-value")
