"""Which releases a checkout holds: those that a GitOps file or a helmfile states, and one for each values file."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property

from sselint.model import InputError, Source
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.sources.budget import Budget
from sselint.sources.candidates import YAML_SUFFIXES, candidates
from sselint.sources.helm import ROUTES
from sselint.sources.helm.charts import Chart, Loader, skipping
from sselint.sources.helm.engine import Deployment, Renderable
from sselint.sources.helm.releases import Release, Releases
from sselint.sources.helm.scopes import Scope
from sselint.sources.helm.templates import PROXY, ROUTE, SUFFIXES, NamedTemplates, Templates, kinds_in
from sselint.sources.helm.values import table_in
from sselint.sources.project import Project
from sselint.sources.rendering import Rendered

_INGRESS_BLOCK = lazy_regex(r"""(?m)^[ \t]*["']?\w*[iI]ngress(?:es)?["']?:[ \t]*(?:[#{&\r\n])""")
_BLOCK_KEY = lazy_regex(r"\b(?:enabled|annotations|className|ingressClassName)\b")
_MANIFEST = lazy_regex(r"(?m)^(?:- )?(?:kind|apiVersion):")
# In a chart: the files that are not values of any deployment. Those in `ci` are for the chart's tests.
_NOT_VALUES = lazy_regex(
    r"^(?:templates|charts|crds|ci)/|^(?:Chart|requirements|values)\.yaml$|(?:^|/)(?:\.|tests?(?:[-_]values)?/)"
)
_VALUES_NAME = lazy_regex(r"(?i)values|^(?:env|envs|environments)/|^(?:prod|production|staging|stage|dev|qa)\.ya?ml$")
_SAMPLE = lazy_regex(r"(?i)example|sample|template|schema|secret")
# What can change a verdict without changing a route's text.
_PROXY_WORD = lazy_regex(r"(?i)nginx|timeout|gateway|traefik")


class Deployments:
    def __init__(self, project: Project, homes: Sequence[str]) -> None:
        self._project = project
        self._homes = homes
        self._loader = Loader(project, homes)
        self._templates = cache(Templates)
        self._names = cache(NamedTemplates)
        self._holds_templates = cache(self._is_below_templates)
        self._find_uses = cache(self._render_all)

    @cached_property
    def _charts(self) -> list[Chart]:
        """Those that are deployed by themselves, and not only as a part of another."""
        charts, subcharts = [], set[Chart | None]()
        for home in self._homes:
            with skipping(self._project):
                if (chart := self._loader.load(home)) and not chart.is_library:
                    subcharts.update(one.chart for one in chart.dependencies if one.chart is not chart)
                    charts.append(chart)
        return [chart for chart in charts if chart not in subcharts]

    @cached_property
    def releases(self) -> list[Release]:
        releases = Releases(self._loader).all()
        taken = {source.path for release in releases for source in release.sources}
        stated = {release.chart for release in releases}
        for chart in (chart for chart in self._charts if chart not in stated):
            own = [name for name in sorted(chart.files) if self._is_values_file(chart, name)]
            named = [name for name in (*own, "values.yaml") if os.path.join(chart.home, name) in self._project.named]
            # Naming a values file asks for its deployment alone.
            if named and "values.yaml" not in named and not self._loader.is_searched(chart.home):
                own = named
            else:
                file = os.path.join(chart.home, "values.yaml" if "values.yaml" in chart.files else "Chart.yaml")
                releases.append(Release(self._project.name_of(file), file, chart))
            for name in own:
                with skipping(self._project):
                    source = chart.files[name]()
                    releases += [] if _MANIFEST.search(source.text) else [self._of_file(source, chart)]
        return releases + list(self._lone(source for source in self._values_files() if source.path not in taken))

    def _is_values_file(self, chart: Chart, name: str) -> bool:
        if not name.endswith(YAML_SUFFIXES) or _NOT_VALUES.search(name):
            return False
        is_named = os.path.join(chart.home, name) in self._project.named
        return is_named or bool(_VALUES_NAME.search(name) and not _SAMPLE.search(name))

    def _of_file(self, source: Source, chart: Chart | None, *bases: Source) -> Release:
        release = Release(source.name, source.path or source.name, chart, environment=os.path.basename(source.name))
        for one in (*bases, source):
            release.add(one)
        return release

    def _values_files(self) -> Iterator[Source]:
        """The files outside any chart that have an Ingress's block, or that may be values for one of the charts."""
        project, homes = self._project, tuple(home + os.sep for home in self._homes)
        sources = list(candidates(project, YAML_SUFFIXES, (b"ngress",)))
        for path in project.found if homes else ():
            if path.endswith(YAML_SUFFIXES) and "values" in os.path.basename(path) and not path.startswith(homes):
                with suppress(InputError):
                    sources.append(project.read(path))
        for source in dict.fromkeys(sources):
            is_yaml = source.name.endswith(YAML_SUFFIXES) or source.path is None
            if is_yaml and not (source.path or "").startswith(homes) and not _MANIFEST.search(source.text):
                is_named = re.search("(?i)values|helm", os.path.relpath(source.path or ".", project.root))
                if is_named or (_INGRESS_BLOCK.search(source.text) and _BLOCK_KEY.search(source.text)):
                    yield source

    def _lone(self, sources: Iterable[Source]) -> Iterator[Release]:
        """Each is for the chart that knows its keys. Else it is for one elsewhere, over the values.yaml beside it."""
        by_path = {source.path or "": source for source in sources}
        for path, source in by_path.items():
            try:
                chart = self._fitting(set(table_in(source)), path)
                base = by_path.get(os.path.join(os.path.dirname(path), "values.yaml"), source)
                is_over = base is not source and os.path.basename(path).startswith("values")
                release = self._of_file(source, chart, *[base] * is_over)
                release.environment *= is_over or bool(chart)
                yield release
            except InputError as error:
                if _INGRESS_BLOCK.search(source.text):
                    self._project.skip_for(error)

    def _fitting(self, keys: set[str], path: str) -> Chart | None:
        def fit(chart: Chart) -> tuple[int, int]:
            known = {*chart.defaults, *(one.name for one in chart.dependencies), "global"}
            return len(keys & known), len(os.path.commonpath([path or os.sep, chart.home]))

        best = sorted(self._charts, key=fit)[-2:]
        is_clear = best and fit(best[-1])[0] > 0.75 * len(keys) and (not best[1:] or fit(best[0]) < fit(best[1]))
        return best[-1] if is_clear else None

    def _render_all(self) -> None:
        for deployment in self.all:
            deployment.find_uses()

    def _deployment(self, release: Release, top: Scope) -> Deployment:
        scopes = {scope: self._templates(scope.chart) for scope in top.all()}
        files = [Renderable(scope, *file) for scope, own in scopes.items() for file in own.files.items()]
        # Helm's order, since one template can change the values of the next.
        files.sort(key=lambda one: ((path := f"{one.scope.prefix}/{one.name}").count("/"), path), reverse=True)
        names = self._names(tuple((scope.prefix, own) for scope, own in scopes.items()))
        for source in (*release.sources, *(node.source for scope in scopes for node in scope.values.nodes)):
            source.find_uses = self._find_uses
        return Deployment(self._project, release, top, names, files)

    @cached_property
    def all(self) -> list[Deployment]:
        """Those of the charts that are here."""
        deployments = []
        for release in self.releases:
            if (chart := release.chart) and release.is_installed:
                with skipping(self._project):
                    budget = Budget(self._project, self._project.name_of(release.file))
                    deployments.append(self._deployment(release, Scope(chart, chart.name, release.values, budget)))
        return deployments

    @cached_property
    def routed(self) -> list[Deployment]:
        """Those that have a route, less those whose values change nothing that counts."""
        first: dict[object, Deployment] = {}
        for one in (deployment for deployment in self.all if deployment.routing):
            may_matter = any(_PROXY_WORD.search(source.text) for source in one.release.sources)
            first.setdefault(one if may_matter else (one.chart, *(out.source.text for out in one.routing)), one)
        self._list_failures()
        return list(first.values())

    def _list_failures(self) -> None:
        for chart, names in grouped((one.chart, name) for one in self.all for name, _ in one.top.missing()).items():
            reason = f"the charts that it depends on are not in the checkout: {', '.join(dict.fromkeys(names))}"
            self._project.skip(reason, chart.files["Chart.yaml"]().name)
        for deployment in self.all:
            for file, error in deployment.failed.items():
                own = deployment.kinds(file)
                if not own or own & {*ROUTES, PROXY} or re.search("ingress|route|nginx", file.name):
                    self._project.skip_for(error)

    @cached_property
    def disabled(self) -> list[tuple[Deployment, Renderable]]:
        """The templates of routes and proxies that no deployment prints, each with the first that could."""
        printed = {output.file.template for one in self.all for output in one.routing}
        printed |= {file.template for one in self.all for file in one.failed}
        first: dict[object, tuple[Deployment, Renderable]] = {}
        for one in self.all:
            for file in one.empty:
                if file.template not in printed and one.kinds(file) & {ROUTE, PROXY}:
                    first.setdefault((file.template, file.scope.prefix), (one, file))
        seen = {scope.chart for one in self.all for scope in one.top.all()}
        for one in self.all:
            for scope in (scope for scope in one.top.dependencies() if scope.chart not in seen):
                seen.add(scope.chart)
                with skipping(self._project):
                    if any(ROUTE in kinds_in(file.text) for file in self._templates(scope.chart).files.values()):
                        own = self._deployment(one.release, scope)
                        first |= {file: (own, file) for file in own.files if ROUTE in own.kinds(file)}
        return list(first.values())

    def configs(self) -> list[Rendered]:
        """The rendered text that holds a proxy's config."""
        return [output.source for one in self.routed for output in one.routing if PROXY in output.kinds]

    @cached_property
    def _printed_from(self) -> set[str | None]:
        """The files whose own text is in a proxy's config that a chart prints."""
        pieces = (piece for source in self.configs() for piece in source.pieces if piece.is_copy)
        return {piece.at.source.path for piece in pieces}

    @cached_property
    def _rendered(self) -> set[str]:
        return {chart.home for one in self.all for chart in one.top.charts()}

    def is_template(self, path: str) -> bool:
        """Whether it is one of a chart that is rendered."""
        return path.endswith(SUFFIXES) and self._holds_templates(path[: path.rfind("/") + 1])

    def _is_below_templates(self, directory: str) -> bool:
        return any(directory[: found.start()] in self._rendered for found in re.finditer("/templates(?=/)", directory))

    def speaks_for(self, path: str) -> bool:
        """Whether a file's config is judged as its chart prints it. One that cannot be rendered is read as it lies."""
        return path in self._printed_from or (self.is_template(path) and path not in self._failed)

    @cached_property
    def _failed(self) -> set[str | None]:
        return {file.source.path for one in self.all for file in one.failed}
