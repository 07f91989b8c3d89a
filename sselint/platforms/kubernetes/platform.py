"""Kubernetes as the engine sees it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from sselint.model import Finding, Forward, Hop, Platform, Proxy, Request, Sign, Snippet, Step, Target, Tier
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.platforms.kubernetes.ai_gateway import model_signs
from sselint.platforms.kubernetes.changes import Remedy
from sselint.platforms.kubernetes.hops import Rule
from sselint.platforms.kubernetes.manifests import Cluster
from sselint.platforms.kubernetes.routing import Router
from sselint.platforms.kubernetes.rules import rules_in
from sselint.platforms.kubernetes.workloads import Workloads
from sselint.sources.helm import ROUTES
from sselint.sources.project import Project
from sselint.sources.signs import shown_by_routes
from sselint.topology.catalogue import catalogue_of

if TYPE_CHECKING:
    from sselint.platforms.kubernetes.charts import HelmObjects

_CONTROLLER_SERVICE = lazy_regex("ingress-nginx|nginx-ingress")


class Kubernetes(Platform):
    def __init__(
        self, project: Project, cluster: Cluster, helm: "HelmObjects | None" = None, *, is_disabled: bool = False
    ) -> None:
        self._project, self._cluster, self._helm = project, cluster, helm
        self.complete = bool(helm and helm.has_disabled)
        rules = rules_in(project, cluster)
        for rule in rules if is_disabled else ():
            # Whoever enables a route also names its host.
            rule.site, rule.host = rule.host or "", None
        by_hop = grouped((rule.hop, rule) for rule in rules)
        first: dict[object, Hop] = {}
        for hop, own in by_hop.items():
            # Kustomizations that take a base as it is, and the releases of a chart, deploy the same hop.
            shown = first.setdefault((hop.name, hop.context, hop.span.in_file) if hop.manifest.graph else hop, hop)
            hop.rules, hop.shown_as = own, None if shown is hop else shown
            for span in hop.files():
                project.claim(span.source)
        self.hops = list(first.values())
        self._workloads = Workloads(cluster)
        catalogue_of(project).add(self._workloads.services)
        self._router = Router(rules, self._targets)
        self.proxies = hosts = self._router.hosts
        self._controlled = frozenset[Proxy](host for host in hosts if host.rules[0].hop.is_nginx)
        # Many hops can share one fault: that of a ConfigMap, of a group, or of a base under several overlays.
        faults = {
            (fault.rule, fault.span, fault.message): (fault, remedy) for hop in by_hop for fault, remedy in hop.refusals
        }
        self._remedies = dict(faults.values())
        self.findings = list(self._remedies)

    def disabled(self) -> Platform | None:
        if not (self._helm and self.complete):
            return None
        manifests = dict.fromkeys([*self._helm.disabled(), *self._cluster.all_but(ROUTES)])
        return Kubernetes(self._project, Cluster(manifests), self._helm, is_disabled=True)

    def _targets(self, rule: Rule) -> Sequence[Target]:
        if rule.hop.tier is Tier.BALANCER and self._controlled and _CONTROLLER_SERVICE.search(rule.service.partial):
            return [Target(proxies=self._controlled)]
        return [self._workloads.target(rule.service, rule.port, rule.hop.manifest)]

    def serving(self, request: Request, among: Collection[Proxy] | None = None) -> Iterable[Proxy]:
        return [host for host in self._router.serving(request) if among is None or host in among]

    def signs(self, samples: Sequence[tuple[Proxy, Forward[Hop]]]) -> Iterator[Sign]:
        yield from shown_by_routes(samples)
        yield from model_signs(samples)

    def check(self, step: Step[Any]) -> list[Finding]:
        findings: list[Finding] = step.forward.hop.check(step)
        return findings

    def explain_miss(self, request: Request) -> str:
        return "no rule of an Ingress or an HTTPRoute takes this host and path" if self.hops else ""

    def _remedy(self, finding: Finding) -> Remedy:
        from sselint.platforms.kubernetes.losses import without_loss

        step = finding.step
        return without_loss(finding, step.forward.hop.remedy(finding, step)) if step else self._remedies[finding]

    def plan_fixes(self, findings: Sequence[Finding], paths: Sequence[Sequence[Step[Any]]]) -> None:
        from sselint.platforms.kubernetes.editing import plan_edits

        plan_edits({finding: self._in_values(finding, self._remedy(finding)) for finding in findings})

    def _in_values(self, finding: Finding, remedy: Remedy) -> Remedy:
        manifest = finding.step.forward.hop.manifest if finding.step else remedy.annotated
        if not (manifest and self._helm):
            return remedy
        is_for_all = len(finding.deployments) > 1
        changes = [self._helm.in_values(change, manifest, is_for_all=is_for_all) for change in remedy.changes]
        return remedy._replace(changes=changes)

    def emit(self, findings: Sequence[Finding]) -> Iterator[Snippet]:
        """The annotations of each object, which also serve where there is no file to edit."""
        from sselint.platforms.kubernetes.editing import plan_edits

        annotations: dict[str, dict[str, str]] = {}
        for finding in findings:
            remedy = self._remedy(finding)
            if remedy.annotated:
                annotations.setdefault(remedy.annotated.title, {}).update((one.key, one.text) for one in remedy.changes)
            else:
                plan_edits({finding: remedy})
                finding.fix_note = finding.fix_note or "--fix makes this change"
        for title, values in annotations.items():
            yield Snippet("kubernetes/annotations.yaml.j2", {"title": title, "annotations": values})
