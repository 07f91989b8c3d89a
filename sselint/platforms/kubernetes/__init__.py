"""Kubernetes: Ingresses, HTTPRoutes, and the route objects of particular controllers."""

import os
from collections.abc import Iterator, Sequence

from sselint.model import Platform, Source
from sselint.platforms.kubernetes.names import KUSTOMIZATION_NAMES
from sselint.sources.candidates import DOCUMENT_SUFFIXES, YAML_SUFFIXES, candidates
from sselint.sources.helm import chart_homes
from sselint.sources.project import Project
from sselint.sources.resources import find_resources, is_infrastructure

_SUFFIXES = (
    *DOCUMENT_SUFFIXES,
    *(f"{yaml}{template}" for yaml in YAML_SUFFIXES for template in (".j2", ".tpl", ".tmpl", ".template")),
)
_ROUTING = (
    *(b"Ingress", b"HTTPRoute", b"VirtualServer", b"aws-load-balancer", b"service.k8s.aws"),
    *(b"route.openshift.io", b"kind: Route", b"VirtualService", b"HTTPProxy", b"AIGatewayRoute", b"MCPRoute"),
)
# A manifest has the first, and the values of a chart or of a controller another.
_FORMAT = (b"kind", b"ngress", b"controller")
_RELEASES = (b"ingress:", b"ingresses:", b'ingress":', b"HelmRelease", b"HelmChart", b"valueFiles")
_SUPPORTING = (
    *(
        b"containers",
        b"selector",
        b"ConfigMap",
        b"Gateway",
        b"TrafficPolicy",
        b"LoadBalancerConfiguration",
        b"ingress.kubernetes.io",
        b"nginx.org",
    ),
    *(b"ingress-nginx", b"nginx-ingress", b"proxy-", b"use-gzip", b"enable-brotli", b"-snippet", b"worker-shutdown"),
    *(b"Snippet", b"ssl-passthrough", b"annotations-risk-level", b"strict-validate", b"ListenerSet"),
    *(b"Backend", b"backend-config", b"Middleware"),
)
_TERRAFORM_ROUTING = (
    *("kubernetes_ingress*", "kubernetes_service", "kubernetes_service_v1"),
    *("kubernetes_manifest", "kubectl_manifest"),
)
_TERRAFORM_SUPPORTING = ("kubernetes_config_map*", "helm_release")
# Most of these are no route, so one that a count leaves out is not worth a notice.
_TERRAFORM_QUIET = (
    *("kubernetes_manifest", "kubectl_manifest", "helm_release"),
    *("kubernetes_service", "kubernetes_service_v1", "kubernetes_config_map", "kubernetes_config_map_v1"),
)


def read(project: Project) -> Platform:
    files = project.named + project.found
    paths = [path for path in files if path.endswith(KUSTOMIZATION_NAMES)]
    kustomizations = [path for path in paths if os.path.basename(path) in KUSTOMIZATION_NAMES]
    has_helm = chart_homes(project) or any("/helmfile" in path for path in files)
    if not (
        kustomizations
        or has_helm
        or any(_candidates(project, _ROUTING + _RELEASES))
        or find_resources(project, _TERRAFORM_ROUTING, quiet=_TERRAFORM_QUIET, each_deployment=False)
    ):
        return Platform()
    from sselint.platforms.kubernetes.manifests import Cluster
    from sselint.platforms.kubernetes.platform import Kubernetes
    from sselint.platforms.kubernetes.reading import read_manifests

    sources = list(_candidates(project, _ROUTING + _RELEASES + _SUPPORTING))
    resources = find_resources(
        project,
        _TERRAFORM_ROUTING + _TERRAFORM_SUPPORTING,
        siblings=True,
        quiet=_TERRAFORM_QUIET,
        each_deployment=False,
    )
    manifests = read_manifests(project, sources, kustomizations, resources)
    if not (has_helm or any(map(_may_hold_values, sources))):
        return Kubernetes(project, Cluster(manifests))
    from sselint.platforms.kubernetes.charts import HelmObjects

    helm = HelmObjects(project)
    return Kubernetes(project, Cluster(helm.manifests(manifests)), helm)


def _candidates(project: Project, needles: Sequence[bytes]) -> Iterator[Source]:
    """A CloudFormation template speaks of ingress too, in each security group."""
    sources = candidates(project, _SUFFIXES, needles, given=_FORMAT)
    return (source for source in sources if not is_infrastructure(project, source.path or "-"))


def _may_hold_values(source: Source) -> bool:
    text = source.text
    is_release = "HelmRelease" in text or "HelmChart" in text or ("argoproj.io" in text and "helm:" in text)
    return is_release or ("ngress" in text and not text.startswith("kind:") and "\nkind:" not in text)
