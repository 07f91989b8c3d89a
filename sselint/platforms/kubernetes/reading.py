"""From files and Terraform resources to manifests."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache

from sselint.model import InputError, Source, Span
from sselint.model.regexes import lazy_regex
from sselint.platforms.kubernetes.installations import sets_startup
from sselint.platforms.kubernetes.kustomize import apply_overlays
from sselint.platforms.kubernetes.manifests import HELM_VALUES, Manifest, entry_span
from sselint.platforms.kubernetes.names import KUSTOMIZATION_NAMES
from sselint.platforms.kubernetes.templates import is_chart_template, is_templated, leave_out, manifest_value
from sselint.platforms.kubernetes.workloads import KINDS as WORKLOAD_KINDS
from sselint.sources.documents import read_documents
from sselint.sources.helm import BESIDE_ROUTES, ROUTES, chart_prefixes, is_rendered
from sselint.sources.project import Project
from sselint.sources.resources import Resource, is_infrastructure
from sselint.sources.values import Value

# Each starts with a literal, which makes the search of a large file many times faster.
_KIND = r"""kind(?<![\w-]kind)["']?\s*:\s*["']?(?:{})["']?[ \t]*(?:[,}}#\r\n]|$)"""
_OTHERS = (*sorted(BESIDE_ROUTES), "ConfigMap", "Service", *WORKLOAD_KINDS)
_CONTROLLER_VALUES = lazy_regex(r"""controller(?<![\w-]controller)["']?\s*:""")
# A named file may have any suffix, but prose and programs only quote manifests.
_OTHER_LANGUAGES = (".md", ".mdx", ".rst", ".sh", ".py", ".go", ".js", ".ts", ".conf")
_API_GROUPS = {
    "Ingress": ("networking.k8s.io", "extensions"),
    "HTTPRoute": ("gateway.networking.k8s.io",),
    "Gateway": ("gateway.networking.k8s.io",),
    "VirtualServer": ("k8s.nginx.org",),
    "Service": ("v1",),
    "Route": ("route.openshift.io", "v1"),
    "VirtualService": ("networking.istio.io",),
    "HTTPProxy": ("projectcontour.io",),
    "IngressRoute": ("traefik.",),
    "Middleware": ("traefik.",),
}
_TERRAFORM_KINDS = {
    "kubernetes_ingress": "Ingress",
    "kubernetes_ingress_class": "IngressClass",
    "kubernetes_service": "Service",
    "kubernetes_config_map": "ConfigMap",
}
# Where Flux, Argo CD and k3s keep a chart's values.
_EMBEDDED_VALUES: dict[str, list[tuple[str, ...]]] = {
    "HelmRelease": [("values",)],
    "HelmChart": [("valuesContent",)],
    "HelmChartConfig": [("valuesContent",)],
    "Application": [
        (*source, "helm", key) for source in (("source",), ("sources",)) for key in ("values", "valuesObject")
    ],
}
_ROUTE_KIND = lazy_regex(_KIND.format(f"(?:{'|'.join(sorted(ROUTES))})(?:List)?"))
_OTHER_KIND = lazy_regex(_KIND.format("|".join([*_OTHERS, *_EMBEDDED_VALUES])))


def read_manifests(
    project: Project, sources: Iterable[Source], kustomizations: Sequence[str], resources: Iterable[Resource]
) -> list[Manifest]:
    templates: list[Source] = []

    @cache
    def manifests_in(source: Source) -> list[Manifest]:
        if not is_rendered(project, source.path, templates_only=True) and _may_hold_manifests(project, source):
            with project.reading():
                if (manifests := _from_file(source)) is not None:
                    return [with_chart_version(project, manifest) for manifest in manifests]
                if _says(source, _ROUTE_KIND):
                    templates.append(source)
        return []

    def load(path: str) -> list[Manifest]:
        return manifests_in(project.read(path)) if os.path.isfile(path) and not project.is_excluded(path) else []

    manifests = [manifest for source in dict.fromkeys(sources) for manifest in manifests_in(source)]
    manifests = apply_overlays(project, kustomizations, manifests, load)
    leave_out(project, templates, {project.real_path(path) for path in project.named})
    for resource in resources:
        for manifest in _from_terraform(resource):
            manifest.in_input, manifest.aliases = resource.in_input, frozenset(resource.aliases)
            manifests.append(manifest)
    return manifests


def _may_hold_manifests(project: Project, source: Source) -> bool:
    if source.name.endswith(_OTHER_LANGUAGES) or os.path.basename(source.name) in KUSTOMIZATION_NAMES:
        return False
    if is_infrastructure(project, source.path or "-"):
        return False
    if (source.path or "").removesuffix("values.yaml") in chart_prefixes(project):
        return _says(source, _CONTROLLER_VALUES)
    return any(_says(source, pattern) for pattern in (_ROUTE_KIND, _OTHER_KIND, _CONTROLLER_VALUES))


def _says(source: Source, pattern: re.Pattern[str]) -> bool:
    """Outside a comment line. The values of most charts show an Ingress in one."""
    starts = (match.start() for match in pattern.finditer(source.text))
    return any(not source.line_text(source.position(start)[0]).lstrip().startswith("#") for start in starts)


def _from_file(source: Source) -> list[Manifest] | None:
    """None for a template that has to be rendered first. Raises InputError."""
    if is_chart_template(source):
        return None
    try:
        documents = [manifest_value(node) for node in read_documents(source)]
        return [manifest for body in documents for manifest in from_document(body, body.span)]
    except InputError:
        if is_templated(source):
            return None
        if _says(source, _ROUTE_KIND) or ("nginx" in source.text and "containers:" not in source.text):
            raise
        return []


def from_document(body: Value, region: Span, implied_kind: str = "") -> Iterator[Manifest]:
    kind, version = body["kind"].text or implied_kind, body["apiVersion"].text
    if kind.endswith("List") or (body.is_list and not implied_kind):
        for item in body.items if body.is_list else body["items"].items:
            yield from from_document(item, item.span, "" if body.is_list else kind.removesuffix("List"))
    elif kind == "Template":
        for item in body["objects"].items:
            if item["kind"].text != kind:
                yield from from_document(item, item.span)
    elif kind in _EMBEDDED_VALUES:
        for path in _EMBEDDED_VALUES[kind]:
            for manifest in from_values(body["spec"].get(*path).decoded(), _chart_version(body["spec"])):
                manifest.is_partial = _has_more_values(body["spec"])
                yield manifest
    elif not kind:
        yield from from_values(body)
    elif kind in (*ROUTES, *_OTHERS) and (version is None or version.startswith(_API_GROUPS.get(kind, ""))):
        yield Manifest(kind, body, entry_span(body["kind"]) if body["kind"] else region, region)


def with_chart_version(project: Project, values: Manifest) -> Manifest:
    """From the Chart.yaml beside a file of values, which is ingress-nginx's own or depends on it."""
    file = values.span.source.path
    if values.kind != HELM_VALUES or values.body["version"] or not file:
        return values
    path = os.path.join(os.path.dirname(file), "Chart.yaml")
    if os.path.isfile(path) and project.may_read(path, file):
        with suppress(InputError):
            for chart in map(manifest_value, read_documents(project.read(path))):
                for one in (chart, *chart["dependencies"].items):
                    if one["name"].text == "ingress-nginx":
                        values.body = values.body.but(data={**values.body.entries, "version": one["version"]})
    return values


def _has_more_values(spec: Value) -> bool:
    helms = [source["helm"] for source in (spec["source"], *spec["sources"].items)]
    return bool(spec["valuesFrom"] or spec["set"]) or any(helm["valueFiles"] or helm["parameters"] for helm in helms)


def _chart_version(spec: Value) -> Value | None:
    """Where Flux, k3s or Argo CD names ingress-nginx's chart."""
    for source in (spec["chart"]["spec"], spec, spec["source"], *spec["sources"].items):
        if source["chart"].partial.endswith("ingress-nginx"):
            return source["version"] or source["targetRevision"]
    return None


def from_values(values: Value, version: Value | None = None) -> Iterator[Manifest]:
    """A controller's chart may stand alone or be a dependency of another."""
    for chart in (values, *(below for name, below in values.entries.items() if "nginx" in name)):
        controller = chart["controller"]
        if controller["config"].is_mapping or controller["enableSnippets"].known or sets_startup(controller):
            body = chart if version is None else chart.but(data={**chart.entries, "version": version})
            yield Manifest(HELM_VALUES, body, controller["config"].span, chart.span)


def _from_terraform(resource: Resource) -> Iterator[Manifest]:
    if kind := _TERRAFORM_KINDS.get(resource.type.removesuffix("_data").removesuffix("_v1")):
        yield Manifest(kind, resource.values, resource.span, resource.region, is_terraform=True)
    elif resource.type == "helm_release":
        if "nginx" in resource["chart"].partial:
            yield from _from_release(resource)
    elif body := resource["manifest"] or resource["yaml_body"].decoded():
        for manifest in from_document(body, resource.region):
            manifest.span = resource.span
            yield manifest


def _from_release(release: Resource) -> Iterator[Manifest]:
    config: dict[str, Value] = {}
    controller: dict[str, Value] = {}
    is_partial = False
    for values in release["values"].items:
        settings = values.decoded()["controller"]
        controller.update(settings.entries)
        is_partial |= settings["config"].unknown
        config.update((settings["config"]["entries"] or settings["config"]).entries)
    for setting in release["set"].items:
        if key := re.fullmatch(r"controller\.config\.(?:entries\.)?([\w-]+)", setting["name"].text or ""):
            config[key[1]] = setting["value"]
        elif key := re.fullmatch(r"controller\.(\w+)(?:\.([\w-]+))?", setting["name"].text or ""):
            value = setting["value"]
            if key[2]:
                value = Value({**controller.get(key[1], value).entries, key[2]: value}, value.place)
            controller[key[1]] = value
    span = release.span
    body = {"chart": release["chart"], "controller": Value({**controller, "config": Value(config, span)}, span)}
    body["version"] = release["version"]
    is_partial |= any(one["name"].unknown for one in release["set"].items)
    yield Manifest(HELM_VALUES, Value(body, span), span, release.region, is_partial=is_partial)
