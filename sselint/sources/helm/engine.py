"""Rendering the templates of one release."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from sselint.model import InputError, Source, Span
from sselint.model.index import grouped
from sselint.model.problem import SkippedInputError
from sselint.model.regexes import lazy_regex
from sselint.sources.budget import Budget
from sselint.sources.gotemplate.data import HOLE, Table, Unknown, joined, print_to, unknown_in
from sselint.sources.gotemplate.evaluation import Evaluator, Record, Template
from sselint.sources.gotemplate.holes import as_yaml
from sselint.sources.gotemplate.syntax import Verbatim
from sselint.sources.helm import BESIDE_ROUTES, ROUTES
from sselint.sources.helm.releases import Release
from sselint.sources.helm.scopes import Scope
from sselint.sources.helm.templates import ANY_KIND, BALANCER, PROXY, NamedTemplates, kinds_in, words_in
from sselint.sources.helm.values import as_table, left_open, over
from sselint.sources.project import Project
from sselint.sources.rendering import Rendered, Rendering

# What `helm template` assumes, with no cluster to ask.
_KUBERNETES = {"Major": "1", "Minor": "36", "Version": "v1.36.0", "GitVersion": "v1.36.0"}
_BUILT_IN_API = lazy_regex(
    r"(?:(?:apps|batch|policy|(?:networking|rbac\.authorization|apiextensions|storage|scheduling|discovery"
    r"|admissionregistration|coordination|certificates)\.k8s\.io)/v1|autoscaling/v[12]|v1)(?:/[A-Z]\w+)?"
)
_ROUTE_API = lazy_regex(r"route\.openshift\.io|gateway\.networking|networking\.istio|traefik\.|projectcontour|\.nginx")
_WORKLOADS = frozenset({"Deployment", "StatefulSet", "DaemonSet", "Rollout", ANY_KIND})
_CONTROLLER = lazy_regex("nginx|traefik|contour")
_SERVICE_NAME = lazy_regex(r"""(?m)^ {1,4}name: *["']?([\w.-]+)""")
_MAY_HOLD_CONFIG = lazy_regex(r"^values\.yaml$|conf|nginx|envoy|proxy|Caddyfile")
_MAX_SWITCHES = 3
# What a workload has under these keys says nothing of where a request goes.
_NO_BEARING = lazy_regex(
    r"(?:checksum\S*|[aA]ffinity|[sS]ecurityContext|Probe|resources|tolerations|nodeSelector):\s*\Z"
)


class Renderable(NamedTuple):
    """A template that prints objects, in one release."""

    scope: Scope
    # As `templates/ingress.yaml`.
    name: str
    template: Template

    @property
    def source(self) -> Source:
        return self.template.place.source

    @property
    def is_workload(self) -> bool:
        return "containers:" in self.template.text


class Output(NamedTuple):
    file: Renderable
    source: Rendered
    kinds: set[str]
    # It is printed only where the cluster has its kind of route.
    needs_api: bool


class Deployment:
    """A release of a chart that is here. Only the templates that can matter are rendered, when they are asked for."""

    def __init__(
        self, project: Project, release: Release, top: Scope, names: NamedTemplates, files: list[Renderable]
    ) -> None:
        self._project, self._names = project, names
        self.release, self.top, self.chart, self.files = release, top, top.chart, files
        for scope in top.all() if release.unread else ():
            scope.values.update(left_open(scope.values, Unknown(release.unread[0][0]), "annotations"))
        self._outputs: dict[Renderable, list[Output]] = {}
        # The templates that could not be rendered, and those that printed nothing, each with the switch that it read.
        self.failed: dict[Renderable, InputError] = {}
        self.empty: dict[Renderable, tuple[dict[str, Any], str] | None] = {}
        self._asked_for_api = self._has_route_apis = False

    def kinds(self, file: Renderable) -> set[str]:
        return self._names.kinds(file.template)

    @cached_property
    def _given_words(self) -> set[str]:
        """What the values and the charts' other files show, which any template might print."""
        texts = [source.text for source in self.release.sources]
        for chart in {scope.chart for scope in self.top.all()}:
            for name, read in chart.files.items():
                if not name.startswith(("templates/", "charts/")) and _MAY_HOLD_CONFIG.search(name):
                    with suppress(InputError):
                        texts.append(read().text)
        return {word for text in texts if words_in(text) for word in words_in(re.sub(r"\n *+#.*", "", "\n" + text))}

    def _may_route(self, file: Renderable) -> bool:
        kinds = self.kinds(file)
        if kinds & ROUTES:
            return True
        if file.is_workload:
            # It leads to a ConfigMap only for its checksum.
            kinds = kinds_in(file.template.text)
        elif ANY_KIND in kinds or kinds <= {PROXY}:
            return True
        carried = PROXY if "ConfigMap" in kinds or "Secret" in kinds else BALANCER if "Service" in kinds else None
        return bool(carried) and (carried in self.kinds(file) or carried in self._given_words)

    @cached_property
    def routing(self) -> list[Output]:
        """What holds a route, or a proxy's config."""
        outputs = (output for file in self.files if self._may_route(file) for output in self._render(file))
        wanted = (output for output in outputs if output.kinds & {*ROUTES, PROXY, BALANCER})
        # One config may include another, so those of a chart are read as one text.
        alike = grouped((one.file.scope if one.kinds == {PROXY, "ConfigMap"} else id(one), one) for one in wanted)
        return [self._joined(own) if own[1:] else own[0] for own in alike.values()]

    def _joined(self, outputs: list[Output]) -> Output:
        first = outputs[0]
        out = Rendering(first.source, Budget(self._project, first.source.name))
        for _, source, _, _ in outputs:
            out.copy(Span(source, 0, len(source.text)))
            out.add("---\n", Span(source.template))
        for output in outputs:
            self._outputs[output.file] = []
        return first._replace(source=out.source(self.release.title))

    def supporting(self, routing: list[Output], routes: str | None) -> list[Output]:
        """The policies and a controller's config. With the text of `routes`, also the Services and workloads behind."""
        wanted = BESIDE_ROUTES if routes is None else {*BESIDE_ROUTES, "Service"}
        outputs = [one for file in self.files if self.kinds(file) & wanted for one in self._render(file)]
        proxies = {output.file.scope for output in routing if PROXY in output.kinds and routes}
        named = set(re.findall(r"[\w-]+", routes or ""))
        reached = proxies | {
            file.scope
            for file, source, kinds, _ in outputs
            if "Service" in kinds and not named.isdisjoint(_SERVICE_NAME.findall(source.text))
        }
        for file in self.files:
            is_controller, kinds = _CONTROLLER.search(file.scope.chart.name), self.kinds(file)
            is_run = kinds & _WORKLOADS and file.scope in reached and not kinds & {"Job", "CronJob"}
            is_config = "ConfigMap" in kinds and (file.scope in proxies or "proxy-" in file.template.text)
            if is_run or is_config or (is_controller and kinds & {*_WORKLOADS, "ConfigMap"}):
                outputs += self._render(file)
        taken = {output.source for output in routing}
        return list({output.source: output for output in outputs if output.source not in taken}.values())

    def enabled(self, file: Renderable) -> list[Output]:
        """The routes that a template prints once the switches that it stops at are on."""
        changed: list[tuple[dict[str, Any], str, Any]] = []
        outputs = [output for output in self._render(file) if output.kinds & ROUTES]
        while not outputs and len(changed) < _MAX_SWITCHES and (switch := self.empty.get(file)):
            table, key = switch
            changed.append((table, key, table.get(key)))
            table[key] = True
            del self._outputs[file]
            outputs = [output for output in self._render(file) if output.kinds & ROUTES]
        for table, key, old in changed:
            table[key] = old
        return outputs

    def with_markers(self) -> tuple[dict[str, tuple[str, ...]], list[Output]]:
        """The routes, with a marker in each map of annotations among the values, and the path of each marker's map."""
        paths: dict[str, tuple[str, ...]] = {}
        waiting: list[tuple[tuple[str, ...], Table]] = [(("",), self.top.values)]
        before: dict[int, tuple[Table, dict[str, Any]]] = {}
        for path, table in waiting:
            if id(table) in before:
                continue
            before[id(table)] = table, dict(table)
            waiting += [((*path, key), one) for key, one in table.items() if isinstance(one, Table) and key != "global"]
            keys = {key for key in table if key.lower().endswith("annotations") and not key.startswith("common")}
            for key in keys | ({"annotations"} if re.search("(?i)ingress|route", path[-1]) else set()):
                paths[marker := f"marker-{len(paths)}"] = (*path[1:], key)
                table[key] = over(as_table(table.get(key)), Table({marker: "x"}))
        outputs: list[Output] = []
        for file in dict.fromkeys(output.file for output in self.routing if output.kinds & ROUTES):
            with suppress(InputError):
                self._has_route_apis = self._outputs[file][-1].needs_api
                outputs += self._print(file)
        for table, entries in before.values():
            table.clear()
            table.update(entries)
        return paths, outputs

    def find_uses(self) -> None:
        """Render every template in full, so that a fix knows all that takes a value."""
        for file in self.files:
            with suppress(InputError):
                list(self._print(file, is_whole=True))

    def _has_api(self, api: str) -> bool:
        self._asked_for_api |= bool(_ROUTE_API.search(api))
        return bool(_BUILT_IN_API.fullmatch(api) or (self._has_route_apis and _ROUTE_API.search(api)))

    @cached_property
    def _shared(self) -> dict[str, Any]:
        apis = Record()
        apis.methods = {"Has": self._has_api}
        release = {"Name": self.release.name, "Namespace": self.release.namespace, "Service": "Helm", "Revision": 1}
        return {
            "Release": {**release, "IsInstall": True, "IsUpgrade": False},
            "Capabilities": {"KubeVersion": _KUBERNETES, "APIVersions": apis, "HelmVersion": {"Version": "v4.2.0"}},
        }

    def _render(self, file: Renderable) -> list[Output]:
        """A template that asks whether the cluster has some kind of route is rendered for either answer."""
        if file not in self._outputs:
            outputs = self._outputs.setdefault(file, [])
            self._asked_for_api = self._has_route_apis = False
            try:
                outputs += self._print(file)
                if self._asked_for_api and self.kinds(file) & ROUTES:
                    self._has_route_apis, before = True, {kind for output in outputs for kind in output.kinds}
                    outputs += [output for output in self._print(file) if (output.kinds - before) & ROUTES]
            except InputError as error:
                self.failed[file] = error
        return self._outputs[file]

    def _print(self, file: Renderable, *, is_whole: bool = False) -> Iterator[Output]:
        scope, name, template = file
        start = Span(template.place.source)
        budget = Budget(self._project, start)
        evaluator = Evaluator(self._names.templates.get, budget, self._project)
        evaluator.skips_after = _NO_BEARING if file.is_workload and not is_whole else None
        about = {"Name": f"{scope.prefix}/{name}", "BasePath": f"{scope.prefix}/templates"}
        text = evaluator.render(template, {**scope.objects(self._shared), "Template": about})
        text, kinds = joined([text, "\n"]), kinds_in(text)
        if any(kinds_in(doubted) & {*ROUTES, PROXY} - kinds for doubted in evaluator.doubted):
            raise SkippedInputError("what this template prints depends on a condition that is not known", start)
        if HOLE in text and not kinds and re.search(f"(?m)^(?:kind: *)?{HOLE}", text):
            why = (unknown_in(text) or Unknown("")).why
            raise SkippedInputError(f"what this template prints is not known: {why}", start)
        # A file of definitions alone is not meant to print anything.
        if not kinds & {*ROUTES, PROXY} and any(type(statement) is not Verbatim for statement in template.body):
            self.empty[file] = evaluator.last_switch
        else:
            self.empty.pop(file, None)
        if kinds:
            out = Rendering(start.source, budget)
            print_to(out, as_yaml(text), start)
            yield Output(file, out.source(self.release.title), kinds, self._has_route_apis)
