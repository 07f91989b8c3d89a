"""What Argo CD, Flux, k3s and helmfile deploy: a chart, which may be elsewhere, and the values that they give it."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sselint.model import InputError, Source, Span
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.sources.budget import Budget
from sselint.sources.candidates import YAML_SUFFIXES, candidates
from sselint.sources.gotemplate.data import Table, Unknown, copy_of, placed, print_to, substituted
from sselint.sources.gotemplate.scalars import resolved
from sselint.sources.helm.charts import Chart, Loader, skipping
from sselint.sources.helm.helmfiles import Objects, environments_in, rendered
from sselint.sources.helm.values import as_table, left_open, over, table_in, texts_in, values_of, with_parameter
from sselint.sources.nodes import Node
from sselint.sources.rendering import Rendering
from sselint.sources.values import UNKNOWN_WORD, document_value
from sselint.sources.walk import beside
from sselint.sources.yaml_nodes import read_yaml

NEEDLES = (b"helm.toolkit.fluxcd.io", b"argoproj.io", b"helm.cattle.io")
HELMFILE = lazy_regex(r"/helmfile(?:\.d/[^/]+|[^/]*)\.ya?ml(?:\.gotmpl)?$")
_RELEASE_NAME = lazy_regex(r"\{\{ *\.Release\.Name *\}\}")
_LABEL = lazy_regex(r"[\w.-]{1,40}")
_PICKS_CHART = lazy_regex(r"(?m)^[ -]*(?:chart|path):.*\{\{[^/\n]*$")
_KIND = lazy_regex(r"""kind["']?: *["']?(?:HelmRelease|Application|ApplicationSet|HelmChart|HelmChartConfig)\b""")


@dataclass(eq=False, repr=False)
class Release:
    """One chart with one set of values."""

    # What findings call it, and the file that deploys it.
    title: str
    file: str
    # None for one that is elsewhere.
    chart: Chart | None = None
    values: Table = field(default_factory=Table)
    name: str = "release-name"
    namespace: str = "default"
    # Releases of one environment share a cluster, so their routes compete.
    environment: str = ""
    is_installed: bool = True
    # The text that its values are written in.
    sources: list[Source] = field(default_factory=list)
    # Values of it that were not read: where each is named, and why.
    unread: list[tuple[str, Span]] = field(default_factory=list)

    @property
    def graph(self) -> str:
        """Tells it from every other release. As a path, it lies beside the file that deploys it."""
        return f"{self.file}#{self.name} {self.environment} {self.chart.name if self.chart else ''}"

    def add(self, source: Source) -> None:
        """Lay a values file over those that it has. Raises InputError."""
        self.values = over(self.values, table_in(source))
        self.sources.append(source)


class Releases:
    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._project = loader.project

    def all(self) -> list[Release]:
        project = self._project
        sources = dict.fromkeys(candidates(project, YAML_SUFFIXES, NEEDLES))
        roots: list[Node] = []
        for source in (source for source in sources if _KIND.search(source.text)):
            # The reader of manifests reports the other kinds, and a template is not meant to be YAML yet.
            is_listed = "ApplicationSet" in source.text and "helm:" in source.text and "/templates/" not in source.name
            with skipping(project) if is_listed else suppress(InputError):
                roots += read_yaml(source)
        by_kind = grouped((root.text_at("kind"), root) for root in roots)
        releases = [*self._flux(by_kind.get("HelmRelease", []))]
        releases += (release for root in by_kind.get("Application", ()) for release in self._argo(root))
        for root in by_kind.get("ApplicationSet", ()):
            with skipping(project) if "helm" in root.span.text else suppress(InputError):
                releases += self._application_set(root)
        configs = grouped((root.text_at("metadata", "name"), root) for root in by_kind.get("HelmChartConfig", ()))
        for root in by_kind.get("HelmChart", ()):
            releases.append(self._k3s(root, _nearest(configs.get(root.text_at("metadata", "name"), []), root)))
        for path in (path for path in project.named + project.found if "helmfile" in path and HELMFILE.search(path)):
            with project.reading():
                releases += self._helmfile(project.read(path))
        return releases

    def _release(self, kind: str, node: Node, name: str | None, chart: str | None) -> Release:
        """`chart` is a path that may hold the chart."""
        source, local = node.source, self._loader.load(chart) if chart is not None else None
        release = Release(f"{kind} {name}" if name else kind, source.path or "", local, sources=[source])
        release.name = name or release.name
        return release

    def _read(self, path: str, named_at: Node) -> Source | None:
        """Raises InputError."""
        project, path = self._project, beside("", path)
        is_here = project.holds(path) and self._loader.is_listed(path)
        return project.read(path, origin=named_at.source.path) if is_here else None

    def _add_file(
        self, release: Release, path: str, named_at: Node, objects: Objects = None, *, may_lack: bool = False
    ) -> None:
        try:
            if source := self._read(path, named_at):
                whole = Span(source, 0, len(source.text))
                release.add(rendered(self._project, whole, objects) if path.endswith(".gotmpl") else source)
            elif not may_lack or "{{" in path or UNKNOWN_WORD in path:
                release.unread.append(("this values file is not in the checkout", named_at.span))
        except InputError as error:
            release.unread.append((f"this values file is not read: {error.problem.message}", named_at.span))

    def _add_inline(self, release: Release, node: Node | None) -> None:
        """A mapping, or YAML in a string."""
        if node is None:
            return
        try:
            values = values_of(node)
            if isinstance(values, str):
                out = Rendering(node.source, Budget(self._project, node.span))
                print_to(out, values, node.span)
                release.add(out.source())
            elif isinstance(values, Unknown):
                release.unread.append(("a template fills in these values", node.span))
            release.values = over(release.values, as_table(values))
        except InputError as error:
            release.unread.append((f"these values are not read: {error.problem.message}", node.span))

    def _set(self, release: Release, name: str | None, value: Node | None, *, is_text: bool = False) -> None:
        if name and value and value.text is not None:
            typed: Any = resolved(value.text) if value.text in ("true", "false") else value.text
            typed = int(typed) if re.fullmatch(r"0|[1-9][0-9]{0,17}", value.text) else typed
            with suppress(InputError):
                own = placed(value.text if is_text else typed, document_value(value))
                release.values = with_parameter(release.values, name, own)

    def _application_set(self, root: Node) -> Iterator[Release]:
        """One Application for each element of a list generator. What other generators give is unknown."""
        if not (template := root.get("spec", "template")):
            return
        source, start, end = template.span
        span = Span(source, len(source.text[:start].rstrip(" ")), end)
        text: str = copy_of(span)
        if root.text_at("spec", "goTemplate") != "true":
            text = substituted(text, r"(?<=\{\{) *(?=\w)", ".")
        for element in list(_elements(root.get("spec"))) or [Table()]:
            parameters = left_open(element, Unknown("a generator gives it"))
            for application in read_yaml(rendered(self._project, span, parameters, text)):
                for release in self._argo(application):
                    label = release.environment or next(filter(_LABEL.fullmatch, texts_in(element)), "")
                    release.title = f"ApplicationSet {root.text_at('metadata', 'name')}" + f" for {label}" * bool(label)
                    # Elements that pick the chart are the apps of one cluster, and not clusters.
                    release.environment = "" if _PICKS_CHART.search(span.text) else str(label)
                    yield release

    def _argo(self, root: Node) -> Iterator[Release]:
        spec, top = root.get("spec"), self._project.root
        for source in (*spec.items_at("sources"), *filter(None, [spec.get("source")])) if spec else ():
            path, helm = source.text_at("path"), source.get("helm") or source
            home = None if path is None else os.path.join(top, path.lstrip("/"))
            files = {}
            for file in helm.items_at("valueFiles"):
                from_top = re.fullmatch(r"(?:\$[\w-]+)?/(.*)", file.text or "")
                path = os.path.join(top, from_top[1]) if from_top else os.path.join(home or os.devnull, file.text or "")
                files[os.path.normpath(path)] = file
            for generated in self._fillings(files) or [""]:
                release = self._release("Application", root, root.text_at("metadata", "name"), home)
                release.name, release.environment = helm.text_at("releaseName") or release.name, generated
                release.namespace = (spec and spec.text_at("destination", "namespace")) or release.namespace
                for path, file in files.items():
                    own = path.replace(UNKNOWN_WORD, generated or UNKNOWN_WORD)
                    self._add_file(release, own, file, may_lack=helm.text_at("ignoreMissingValueFiles") == "true")
                self._add_inline(release, helm.get("valuesObject") or helm.get("values"))
                for one in helm.items_at("parameters"):
                    is_text = one.text_at("forceString") == "true"
                    self._set(release, one.text_at("name"), one.get("value"), is_text=is_text)
                yield from [release] if release.chart or helm is not source else ()

    def _fillings(self, paths: Iterable[str]) -> list[str]:
        """What a generator can put into the first path that it fills in, to judge by the files that are here."""
        before, *after = next((path for path in paths if UNKNOWN_WORD in path), "").split(UNKNOWN_WORD)
        if not (after and after[-1].endswith(YAML_SUFFIXES)):
            return []
        pattern = re.compile(re.escape(before) + "(?!Chart)([^/]+)" + r"(?:\1)".join(map(re.escape, after)))
        return [found[1] for found in map(pattern.fullmatch, self._project.found) if found]

    def _flux(self, roots: Iterable[Node]) -> Iterator[Release]:
        """One that names no chart is a Kustomize patch of the nearest that does, which is then not deployed alone."""
        for own in grouped((root.text_at("metadata", "name"), root) for root in roots).values():
            bases = [root for root in own if root.get("spec", "chartRef") or root.get("spec", "chart", "spec", "chart")]
            patches = grouped((_nearest(bases, root), root) for root in own if root not in bases)
            for base in dict.fromkeys([*bases, *patches]):
                for patch in patches.get(base, [None]):
                    yield self._flux_release([root for root in (base, patch) if root])

    def _flux_release(self, layers: list[Node]) -> Release:
        base, top = layers[0], self._project.root
        chart = base.get("spec", "chart", "spec") or base
        is_here = chart.text_at("sourceRef", "kind") == "GitRepository"
        home = os.path.join(top, (chart.text_at("chart") or "").lstrip("/")) if is_here else None
        release = self._release("HelmRelease", layers[-1], base.text_at("metadata", "name"), home)
        release.name = base.text_at("spec", "releaseName") or release.name
        namespace = base.text_at("spec", "targetNamespace") or base.text_at("metadata", "namespace")
        release.namespace = namespace or release.namespace
        release.sources.append(base.source)
        for file in chart.items_at("valuesFiles") if release.chart else ():
            self._add_file(release, os.path.join(top, file.text or ""), file)
        references = next(filter(None, (root.items_at("spec", "valuesFrom") for root in reversed(layers))), ())
        for reference in (one for one in references if not one.get("targetPath")):
            held = self._held(reference)
            if isinstance(held, str):
                self._add_file(release, held, reference)
            elif held:
                self._add_inline(release, held)
            elif reference.text_at("optional") != "true":
                release.unread.append((f"the values in this {reference.text_at('kind')} are not read", reference.span))
        for root in layers:
            self._add_inline(release, root.get("spec", "values"))
        for reference in references:
            if target := reference.text_at("targetPath"):
                release.values = with_parameter(release.values, target, Unknown("it is not in the checkout"))
                self._set(release, target, held if isinstance(held := self._held(reference), Node) else None)
        return release

    def _held(self, reference: Node) -> Node | str | None:
        """What a ConfigMap holds under a key, or the path of the file that Kustomize makes that of."""
        name, key = reference.text_at("name"), reference.text_at("valuesKey") or "values.yaml"
        if reference.text_at("kind") != "ConfigMap":
            return None
        found = self._config_maps.get(name, [])
        config = _nearest(found, reference)
        for file in config.items_at("files") if config else ():
            own, _, path = (file.text or "").rpartition("=")
            if key == (own or os.path.basename(path)):
                return os.path.join(os.path.dirname(file.source.path or ""), path)
        return config and config.get("data", key)

    @cached_property
    def _config_maps(self) -> dict[str | None, list[Node]]:
        sources = dict.fromkeys(candidates(self._project, YAML_SUFFIXES, (b"ConfigMap", b"configMapGenerator")))
        roots: list[Node] = []
        for source in sources:
            with suppress(InputError):
                roots += read_yaml(source)
        named = [(root.text_at("metadata", "name"), root) for root in roots if root.text_at("kind") == "ConfigMap"]
        named += [(one.text_at("name"), one) for root in roots for one in root.items_at("configMapGenerator")]
        return grouped(named)

    def _k3s(self, root: Node, config: Node | None) -> Release:
        """A HelmChart, and the HelmChartConfig of the same name that overrules its `valuesContent`."""
        release = self._release("HelmChart", root, root.text_at("metadata", "name"), None)
        for layer in filter(None, (root, config)):
            self._add_inline(release, layer.get("spec", "valuesContent"))
        for name, value in given.entries.items() if (given := root.get("spec", "set")) else ():
            self._set(release, name, value)
        return release

    def _helmfile(self, source: Source) -> Iterator[Release]:
        project, home = self._project, os.path.dirname(source.path or "")

        def read_base(name: Node) -> Source | None:
            return self._read(os.path.join(home, name.text or ""), name)

        for environment, settings in environments_in(project, source, read_base):
            state = Release("", "")
            self._add_values(state, settings.items_at("values") if settings else (), home, None)
            # Values can also come from a parent helmfile or the command line.
            values = left_open(state.values, Unknown("the environment gives it"))
            objects = {"Values": values, "StateValues": values, "Environment": {"Name": environment, "Values": values}}
            # In a release's own fields, helmfile fills this in later.
            objects["Release"] = {"Name": "{{ .Release.Name }}"}
            try:
                roots = read_yaml(rendered(project, Span(source, 0, len(source.text)), objects))
            except InputError as error:
                project.skip_for(error, ", so its releases are not read")
                continue
            for node in (one for root in roots for one in root.items_at("releases")):
                yield self._helmfile_release(node, home, objects, environment * bool(settings))

    def _helmfile_release(self, node: Node, home: str, objects: dict[str, Any], environment: str) -> Release:
        release = self._release("release", node, node.text_at("name"), os.path.join(home, node.text_at("chart") or "-"))
        release.namespace, release.environment = node.text_at("namespace") or release.namespace, environment
        release.is_installed = node.text_at("installed") != "false"
        release.title += f" in {environment}" * bool(environment)
        own = {"Name": release.name, "Namespace": release.namespace}
        self._add_values(release, node.items_at("values"), home, {**objects, "Release": own})
        for key in ("set", "setString"):
            for one in node.items_at(key):
                self._set(release, one.text_at("name"), one.get("value"), is_text=key == "setString")
        return release

    def _add_values(self, release: Release, listed: Iterable[Node], home: str, objects: Objects) -> None:
        for values in listed:
            if values.text is None:
                self._add_inline(release, values)
            else:
                path = os.path.join(home, release.name.join(_RELEASE_NAME.split(values.text)))
                self._add_file(release, path, values, objects)


def _elements(holder: Node | None) -> Iterator[Table]:
    """Those of the list generators, also within a matrix or a merge."""
    for generator in holder.items_at("generators") if holder else ():
        yield from (as_table(values_of(one)) for one in generator.items_at("list", "elements"))
        yield from _elements(generator.get("matrix") or generator.get("merge"))


def _nearest(nodes: list[Node], to: Node) -> Node | None:
    here = to.source.path or os.sep
    return max(nodes, key=lambda node: len(os.path.commonpath([node.source.path or os.sep, here])), default=None)
