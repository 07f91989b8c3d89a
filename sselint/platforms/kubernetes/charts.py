"""The objects that Helm releases deploy."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import cast

from sselint.model import InputError, Source, Span
from sselint.model.regexes import lazy_regex
from sselint.platforms.kubernetes.changes import Change
from sselint.platforms.kubernetes.ingress_values import ingresses_in, value_of
from sselint.platforms.kubernetes.manifests import HELM_VALUES, Manifest
from sselint.platforms.kubernetes.reading import from_document, from_values, with_chart_version
from sselint.platforms.kubernetes.templates import manifest_value
from sselint.sources.candidates import DOCUMENT_SUFFIXES
from sselint.sources.gotemplate.data import Table
from sselint.sources.helm import ROUTES, deployments_of
from sselint.sources.helm.engine import Deployment, Output
from sselint.sources.helm.releases import Release
from sselint.sources.helm.templates import PROXY, ROUTE
from sselint.sources.helm.values import texts_in
from sselint.sources.project import Project
from sselint.sources.rendering import Rendered
from sselint.sources.values import Value, document_value, unknown
from sselint.sources.walk import INERT_SUFFIXES, is_within
from sselint.sources.yaml_nodes import read_yaml
from sselint.topology.images import known_image

_NO_SOURCE = (*DOCUMENT_SUFFIXES, *INERT_SUFFIXES, ".tpl", ".txt", ".conf", ".tgz", ".gotmpl", ".sh", ".toml", ".ini")
_STREAM_WORD = lazy_regex(
    r"(?<![a-z])(?:sse|mcp|events?(?! *\{)|stream|completions|sent|ollama|vllm|litellm|n8n|mercure)|流式"
)


def _unread(template: Source) -> Manifest:
    """Stands for a route that could not be rendered, which any request may take."""
    span = Span(template)
    hidden = unknown(span, "the template is not read")
    metadata = Value({"name": Value(f"in {os.path.basename(template.name)}", span), "annotations": hidden}, span)
    return Manifest("Ingress", Value({"metadata": metadata, "spec": hidden}, span), span, span, is_partial=True)


class HelmObjects:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._deployments = deployments_of(project)
        self._printed_by: dict[Manifest, Deployment] = {}
        self._read: dict[Source, list[Manifest]] = {}

    def manifests(self, others: Sequence[Manifest]) -> list[Manifest]:
        """With `others`, which are those of the plain files. Their routes may lead into a chart."""
        routed = self._deployments.routed
        manifests = [manifest for one in routed for manifest in self._of(one, one.routing)]
        manifests += [manifest for manifest, is_enabled in self._blocks if is_enabled]
        for one in self._deployments.all:
            failed = (file.source for file in one.failed if one.kinds(file) & {ROUTE})
            manifests += self._placed(map(_unread, failed), one.release)
        elsewhere = "".join(one.region.text for one in others if one.kind in ROUTES)
        may_stream = self._may_stream(elsewhere + "".join(out.source.text for one in routed for out in one.routing))
        for deployment in routed + self._unrouted() * bool(manifests or elsewhere):
            manifests += self._supporting(deployment, deployment.routing, elsewhere if may_stream else None)
        for reason, span in (unread for release in self._deployments.releases for unread in release.unread):
            self._project.skip(reason, span)
        for deployment, file in self._deployments.disabled:
            if deployment.kinds(file) & {ROUTE}:
                self._project.notices.append(f"no values file enables {file.source.name}")
            else:
                self._project.skip(
                    "no values file enables this template, which holds a proxy's config", file.source.name
                )
        # A controller's values count as each deployment merges them, and not file by file.
        merged = {node.source for one in routed for node in one.top.values.nodes}
        return [one for one in others if one.kind != HELM_VALUES or one.span.source not in merged] + manifests

    def _may_stream(self, routes: str) -> bool:
        """Whether anything could show a stream. If not, it does not matter where the routes lead."""
        project = self._project
        if (
            any(one.streams or one.all_routes or one.app_paths for one in project.all_options())
            or project.whole_checkout
        ):
            return True
        images = (text for one in self._deployments.all for text in texts_in(one.top.values) if "/" in text[:100])
        has_source = any(not path.endswith(_NO_SOURCE) and "." in os.path.basename(path)[1:] for path in project.found)
        # Charts repeat most of their lines.
        lines = "\n".join(set(routes.lower().split("\n")))
        return bool(has_source or _STREAM_WORD.search(lines) or any(map(known_image, images)))

    def _unrouted(self) -> list[Deployment]:
        """One for each chart that has no route. It may hold a Gateway, a policy or a controller."""
        routed = {one.chart for one in self._deployments.routed}
        return list({one.chart: one for one in reversed(self._deployments.all) if one.chart not in routed}.values())

    def _supporting(self, deployment: Deployment, routing: list[Output], elsewhere: str | None = "") -> list[Manifest]:
        routes = None if elsewhere is None else elsewhere + "".join(output.source.text for output in routing)
        manifests = self._of(deployment, deployment.supporting(routing, routes))
        if routing and (values := deployment.top.values).nodes:
            controllers = from_values(value_of(values, values.nodes[0].span))
            manifests += self._placed(
                (with_chart_version(self._project, one) for one in controllers), deployment.release
            )
        return manifests

    @property
    def has_disabled(self) -> bool:
        routes = (deployment.kinds(file) & {ROUTE} for deployment, file in self._deployments.disabled)
        return any(routes) or any(not is_enabled for _, is_enabled in self._blocks)

    def disabled(self) -> list[Manifest]:
        """The routes that are switched off, as they would be, with what they lead to."""
        manifests = [manifest for manifest, is_enabled in self._blocks if not is_enabled]
        outputs: dict[Deployment, list[Output]] = {}
        for deployment, file in self._deployments.disabled:
            outputs.setdefault(deployment, []).extend(deployment.enabled(file))
        for deployment, own in outputs.items():
            manifests += self._of(deployment, own) + self._supporting(deployment, own + deployment.routing)
        return manifests

    def _of(self, deployment: Deployment, outputs: Iterable[Output]) -> list[Manifest]:
        manifests = []
        for output in outputs:
            if output.source not in self._read:
                self._read[output.source] = own = self._placed(self._parsed(output), deployment.release)
                self._printed_by.update(dict.fromkeys(own, deployment))
            manifests += self._read[output.source]
        return manifests

    def _parsed(self, output: Output) -> Iterator[Manifest]:
        """A route that is not clear from the text is listed as skipped."""
        project, source, is_route = self._project, output.source, ROUTE in output.kinds
        try:
            bodies = [manifest_value(node) for node in read_yaml(source)]
        except InputError as error:
            if is_route or PROXY in output.kinds:
                project.skip_for(error, f", as {source.deployment} renders it")
            yield from [_unread(source.template)] if is_route else ()
            return
        for body in bodies:
            for manifest in from_document(body, body.span) if body["kind"] else ():
                manifest.in_input = self._is_input(source)
                spec = manifest.spec
                if manifest.kind in ROUTES and (hidden := next((v for v in (spec, spec["rules"]) if v.unknown), None)):
                    project.skip(f"a part of this {manifest.kind} is not known", hidden.span)
                    yield _unread(source.template)
                else:
                    yield manifest

    def _is_input(self, template: Source) -> bool:
        """Naming one template asks for that alone. Naming any other file of a chart asks for all."""
        project, path = self._project, template.path or ""
        inputs = [*project.directories, *map(project.real_path, project.named)]
        return any(is_within(path, one) or f"{os.sep}templates{os.sep}" not in one + os.sep for one in inputs)

    def _placed(self, manifests: Iterable[Manifest], release: Release) -> list[Manifest]:
        placed = list(manifests)
        for manifest in placed:
            manifest.graph, manifest.overlay = release.graph, release.environment
            manifest.deployment, manifest.chart = release.title, release.chart.home if release.chart else ""
        return placed

    @cached_property
    def _blocks(self) -> list[tuple[Manifest, bool]]:
        """The Ingresses of the charts that are elsewhere, each with whether it is enabled."""
        given: list[tuple[Release, str, Table]] = [
            (release, release.name * (release.name != Release.name), release.values)
            for release in self._deployments.releases
            if not release.chart
        ]
        given += [(one.release, *missing) for one in self._deployments.all for missing in one.top.missing()]
        blocks = []
        for release, name, values in given:
            unread = release.unread[0][0] if release.unread else ""
            for source in release.sources[:1] or [node.source for node in values.nodes[:1]]:
                found = ingresses_in(value_of(values, Span(source)), (name,), unread)
                own = [(manifest, is_enabled and release.is_installed) for manifest, is_enabled in found]
                self._placed((manifest for manifest, _ in own), release)
                blocks += own
        enabled = {(one.title, one.directory) for one, is_enabled in blocks if is_enabled}
        return [
            (one, is_enabled) for one, is_enabled in blocks if is_enabled or (one.title, one.directory) not in enabled
        ]

    def in_values(self, change: Change, manifest: Manifest, *, is_for_all: bool) -> Change:
        """A change to an annotation as one to the values that its object reads, where that is not a plain edit."""
        from sselint.sources.origins import written_at

        deployment, old = self._printed_by.get(manifest), change.mapping[change.key]
        written = written_at(old.span) if old else None
        if not deployment or change.mapping is not manifest.annotations or (old and not written):
            return change
        if written and written.source.path:
            # Where values hold the annotation itself, they need Kubernetes' quotes too.
            own = (
                one.value for one in cast(Rendered, old.span.source).pieces_in(*old.span[1:]) if one.value is not None
            )
            entry = next(
                (one for one in own if getattr(one.syntax, "key_span", one.span).text.strip("\"'") == change.key), None
            )
            return change._replace(mapping=Value({change.key: entry}, entry.place)) if entry is not None else change
        takers: dict[str, list[str]] = {}
        paths, marked = deployment.with_markers()
        for one in (one for output in marked for one in self._parsed(output)):
            for marker in one.annotations.entries.keys() & paths.keys():
                takers.setdefault(marker, []).append(one.title)
        fitting = sorted((len(own), paths[key]) for key, own in takers.items() if manifest.title in own)
        files = deployment.top.values.nodes
        # A longer wait takes nothing from the other objects that have these annotations.
        if not (files and fitting) or (fitting[0][0] > 1 and "timeout" not in change.key):
            return change
        # The weakest file holds for every deployment.
        return change._replace(mapping=document_value(files[0 if is_for_all else -1]).get(*fitting[0][1]))
