"""Which controller serves an Ingress, and how that controller is configured."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from sselint.model import Span
from sselint.model.regexes import lazy_regex
from sselint.platforms.kubernetes.controllers import (
    ALB_IDENTIFIERS,
    ALB_PREFIX,
    ALLOW_SNIPPETS,
    BUFFERING,
    F5,
    HTTP_VERSION,
    INGRESS_NGINX,
    NGINX_CONTROLLERS,
    READ_TIMEOUT,
    RISK_LEVEL,
    SHUTDOWN_TIMEOUT,
    STRICT_PATHS,
    NginxController,
)
from sselint.platforms.kubernetes.manifests import HELM_VALUES, Cluster, Manifest, Places
from sselint.platforms.kubernetes.startup import (
    PASSTHROUGH_FLAG,
    Release,
    Startup,
    chart_startup,
    flags_of,
    release_of,
    workload_startups,
)
from sselint.platforms.kubernetes.workloads import KINDS, containers_of
from sselint.sources.values import Value

_ADMISSION_KEYS = (ALLOW_SNIPPETS, RISK_LEVEL, STRICT_PATHS)
_TELLING_KEYS = (
    *(READ_TIMEOUT, BUFFERING, HTTP_VERSION, SHUTDOWN_TIMEOUT, "use-gzip", "enable-brotli"),
    *(controller.location_snippet for controller in NGINX_CONTROLLERS),
)
# The names that the controllers' own manifests and charts give their ConfigMap.
_INGRESS_NGINX_NAME = lazy_regex(r".*ingress-nginx(?:-\w+)?-controller|nginx-configuration|nginx-load-balancer-.*conf")
_OTHER_CLASSES = lazy_regex(
    "traefik|gce|kong|haproxy|contour|istio|cilium|apisix|application-gateway|azure|caddy|tailscale|ambassador"
    "|higress|ngrok|cloudflare|openshift|pomerium"
)


class Installation(NamedTuple):
    """A controller's ConfigMap, its workload, or the Helm values that make both."""

    manifest: Manifest
    # None where nothing tells which of the two it is for.
    controller: NginxController | None
    config: Value
    class_name: str | None
    startup: Startup | None = None

    @property
    def is_whole(self) -> bool:
        """Whether a key that it lacks has the default: it is surely the controller's, and no patch on another."""
        return bool(self.controller) and not self.manifest.is_partial

    def setting(self, key: str) -> Value:
        """The chart has a value of its own for allowing snippets, which `config` overrules."""
        switch = self.manifest.body["controller"]["allowSnippetAnnotations"]
        if self.config[key] or key != ALLOW_SNIPPETS:
            return self.config[key]
        return Value(True, switch.place) if switch.flag else switch


class Setup(NamedTuple):
    """What the files show of the controller that serves an object. Several where they do not tell them apart."""

    controller: NginxController
    configs: Sequence[Installation]
    startups: Sequence[Startup]

    @property
    def releases(self) -> list[Release]:
        labels = (one.manifest.body["metadata"]["labels"]["app.kubernetes.io/version"] for one in self.configs)
        return [one.release for one in self.startups if one.release] or list(filter(None, map(release_of, labels)))


class Served(NamedTuple):
    """`identifier` is as in `IngressClass.spec.controller`, and empty where that is not known."""

    identifier: str
    class_name: str
    ingress_class: Manifest | None = None
    guessed: bool = False


class Installations:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._all = {installation.manifest: installation for installation in self._find()}
        self._started = {one.manifest: one for one in (*self._all.values(), *self._workloads()) if one.startup}
        self._default_classes = Places(
            manifest
            for manifest in cluster.all("IngressClass")
            if manifest.annotations["ingressclass.kubernetes.io/is-default-class"].flag
        )
        self._spelled = {name for ingress in cluster.all("Ingress") for name in _spelled_for(ingress)}
        if cluster.all("VirtualServer"):
            self._spelled.add(F5.identifier)
        self._overlays = {ingress.overlay for ingress in cluster.all("Ingress")} - {""}
        self._bases: defaultdict[str, set[Span]] = defaultdict(set)
        for ingress in cluster.all("Ingress"):
            self._bases[ingress.graph].add(ingress.span.in_file)
        self._places = cache(lambda *user: (self._fitting(self._all, *user), self._fitting(self._started, *user)))

    def _find(self) -> Iterator[Installation]:
        classes = {
            manifest.label("app.kubernetes.io/instance"): manifest.name
            for manifest in self._cluster.all("IngressClass")
        }
        started = dict(self._started_with())
        for manifest in self._cluster.all("ConfigMap"):
            controller, config = _controller_of_config_map(manifest), manifest.body["data"]
            own, runs = started.get((manifest.namespace, manifest.name)) or started.get(("", manifest.name), ("", None))
            controller = controller or runs
            if controller or is_controller_config(config):
                instance = manifest.label("app.kubernetes.io/instance")
                yield Installation(manifest, controller, config, own or (classes.get(instance) if instance else None))
        for manifest in self._cluster.all(HELM_VALUES):
            values = manifest.body["controller"]
            config, chart = values["config"]["entries"] or values["config"], manifest.body["chart"].partial
            is_nginx = chart or is_controller_config(config) or sets_admission(config) or sets_startup(values)
            is_f5 = values["config"]["entries"] or "nginx-ingress" in chart
            class_name = values["ingressClassResource"]["name"].text or values["ingressClass"]["name"].text
            if is_nginx:
                controller = F5 if is_f5 else INGRESS_NGINX
                yield Installation(manifest, controller, config, class_name, chart_startup(controller, manifest))
            elif values["enableSnippets"].known:
                # F5's key alone does not show that it is F5's chart, since it is often tried on the other.
                yield Installation(manifest, None, config, class_name, chart_startup(F5, manifest))

    def _workloads(self) -> Iterator[Installation]:
        for workload in self._cluster.all(*KINDS):
            for startup, flags in workload_startups(workload):
                config = Value(None, workload.span)
                yield Installation(workload, startup.controller, config, _class_in(flags), startup)

    def _started_with(self) -> Iterator[tuple[tuple[str, str], tuple[str | None, NginxController | None]]]:
        """The namespace and name of the ConfigMap that a controller is started with, its class, and which it is."""
        for workload in self._cluster.all(*KINDS):
            controller = next((startup.controller for startup, _ in workload_startups(workload)), None)
            for flags in map(flags_of, containers_of(workload)):
                namespace, _, name = (flags.get("configmap") or flags.get("nginx-configmaps") or "").rpartition("/")
                if name:
                    yield (workload.namespace if "$" in namespace else namespace, name), (_class_in(flags), controller)

    def of(self, controller: NginxController, class_name: str, near: Manifest) -> Setup:
        configs, started = self._places(controller.identifier, class_name, near.overlay, near.graph)
        startups = (self._started[manifest].startup for manifest in started.nearest(near))
        return Setup(
            controller,
            [self._all[manifest] for manifest in configs.nearest(near)],
            [one for one in startups if one and one.controller is controller],
        )

    def _fitting(
        self, among: Mapping[Manifest, Installation], identifier: str, class_name: str, overlay: str, graph: str
    ) -> Places:
        # An overlay that deploys Ingresses of its own keeps its config to itself, as does one that shares a base.
        possible = [
            one
            for one in among.values()
            if (one.manifest.overlay == overlay or one.manifest.overlay not in self._overlays)
            and (one.manifest.graph == graph or self._bases[one.manifest.graph].isdisjoint(self._bases[graph]))
            and (one.controller is None or one.controller.identifier == identifier)
        ]
        own = [one for one in possible if one.class_name == class_name]
        fitting = own or [one for one in possible if not (one.class_name and class_name)]
        return Places(one.manifest for one in fitting)

    def serving(self, ingress: Manifest) -> Served:
        """By its IngressClass; else by the class's name, the controller in the input, and the annotations."""
        annotated = ingress.annotations["kubernetes.io/ingress.class"]
        field = ingress.field(ingress.spec, "ingressClassName")
        name = annotated if annotated.known else field
        defaults = () if name else self._default_classes.nearest(ingress)
        ingress_class = defaults[0] if defaults else self._cluster.find("IngressClass", name, ingress)
        if ingress_class and (identifier := ingress_class.spec["controller"].text):
            return Served(_canonical(identifier), ingress_class.name, ingress_class)
        class_name, spelled = name.text or "", _spelled_for(ingress)
        if "nginx" not in class_name:
            has_alb_annotations = any(key.startswith(ALB_PREFIX) for key in ingress.annotations.entries)
            if _OTHER_CLASSES.search(class_name):
                return Served("", class_name)
            if re.search(r"\balb\b", class_name) or (has_alb_annotations and not spelled):
                return Served(ALB_IDENTIFIERS[0], class_name)
        installed = {
            one.identifier
            for one in NGINX_CONTROLLERS
            if any(found.controller for found in self.of(one, class_name, ingress).configs)
        }
        for identifiers in (installed, spelled):
            if len(identifiers) == 1:
                return Served(min(identifiers), class_name)
        if not (installed or spelled or "nginx" in class_name):
            return Served("", class_name)
        if len(self._spelled) == 1:
            return Served(min(self._spelled), class_name)
        return Served(INGRESS_NGINX.identifier, class_name, guessed=True)


def _class_in(flags: Mapping[str, str]) -> str | None:
    name = flags.get("ingress-class", "")
    return None if "$" in name else name or None


def _canonical(identifier: str) -> str:
    """A second ingress-nginx in one cluster has an identifier of its own, such as k8s.io/internal-ingress-nginx."""
    if "nginx" in identifier and not identifier.startswith("nginx.org/"):
        return INGRESS_NGINX.identifier
    return identifier


def _spelled_for(ingress: Manifest) -> set[str]:
    keys = ingress.annotations.entries
    return {one.identifier for one in NGINX_CONTROLLERS if any(key.startswith(one.prefix) for key in keys)}


def is_controller_config(config: Value) -> bool:
    return any(key in config.entries for key in _TELLING_KEYS)


def sets_admission(config: Value) -> bool:
    return any(key in config.entries for key in _ADMISSION_KEYS)


def sets_startup(values: Value) -> bool:
    """Whether the `controller` of a chart's values is ingress-nginx's, by keys outside its `config`."""
    keys = values.entries.keys() | values["extraArgs"].entries.keys()
    return not keys.isdisjoint(("allowSnippetAnnotations", PASSTHROUGH_FLAG))


def _controller_of_config_map(manifest: Manifest) -> NginxController | None:
    data = manifest.body["data"]
    is_labelled = manifest.label("app.kubernetes.io/name") == INGRESS_NGINX.name and is_controller_config(data)
    if _INGRESS_NGINX_NAME.fullmatch(manifest.name) or is_labelled or sets_admission(data):
        return INGRESS_NGINX
    # Many an app keeps its own nginx.conf in a ConfigMap called nginx-config.
    is_likely = manifest.namespace == "nginx-ingress" and manifest.name == "nginx-config"
    is_charted = manifest.label("helm.sh/chart").startswith("nginx-ingress-") and manifest.name.endswith(
        "nginx-ingress"
    )
    return F5 if is_likely or is_charted else None
