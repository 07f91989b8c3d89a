"""GKE's Ingress, whose limit is that of each backend.

github.com/kubernetes/ingress-gce at acbcf5d: pkg/backendconfig.
"""

from collections.abc import Sequence
from functools import cache

from sselint.model import Kind, Limit
from sselint.platforms.kubernetes.hops import Rule
from sselint.platforms.kubernetes.manifests import Cluster, Manifest
from sselint.platforms.kubernetes.timers import TimedRoute, Timer, default, written
from sselint.sources.values import Value, unknown

_ANNOTATION = "cloud.google.com/backend-config"
_KEY = "timeoutSec"


class GkeIngress(TimedRoute):
    def __init__(self, cluster: Cluster, ingress: Manifest) -> None:
        super().__init__(ingress)
        self._cluster = cluster
        self._timer = cache(self._look_up)

    def timers_of(self, route: object) -> Sequence[Timer]:
        return [self._timer(route)] if isinstance(route, Rule) else []

    def _look_up(self, rule: Rule) -> Timer:
        service = self._cluster.find("Service", rule.service, self.manifest, self.manifest.namespace)
        name = _config_name(service, rule.port) if service else rule.service
        config = service and self._cluster.find("BackendConfig", name, service, service.namespace)
        if config:
            value, advice = config.spec[_KEY], f"set {_KEY}: {{seconds}} in {config.title}"
        else:
            missing = f"{'BackendConfig' if service else 'Service'} {name.partial} is not in the input"
            value = unknown(name.span, name.provenance or missing) if name or not service else name
            advice = f"name a BackendConfig with {_KEY}: {{seconds}} in the Service's {_ANNOTATION} annotation"
        setting = written(_KEY, value, value.number or None) if value else default(_KEY, 30, "Google's load balancer")
        limit = Limit("kubernetes-gke-timeout", setting, advice, subject=rule.service.partial)
        return Timer(Kind.TOTAL, limit, config.spec if config else None, _KEY, is_number=True)


def _config_name(service: Manifest, port: Value | None) -> Value:
    annotation = service.annotations[_ANNOTATION] or service.annotations[f"beta.{_ANNOTATION}"]
    names, wanted = annotation.decoded(), port.partial if port else ""
    if names.known and not names.is_mapping:
        return unknown(annotation.span, "the annotation is not a JSON object")
    if port and port.unknown and names["ports"]:
        return port
    spellings = ((one["name"].partial, one["port"].partial) for one in service.field(service.spec, "ports").items)
    keys = next((own for own in spellings if wanted in own), (wanted,))
    return next(filter(None, (names["ports"][key] for key in keys)), names["default"])
