"""Cloud Run services, from Terraform or from a Knative Service."""

import os
from collections.abc import Iterator

from sselint.model import Limit, Service, Setting, Severity, Source, Span, Target
from sselint.model.duration import parse_go_duration
from sselint.model.regexes import lazy_regex
from sselint.platforms.google.defaults import RUN_TIMEOUT, RUN_TIMEOUT_CEILING
from sselint.platforms.hosted.routing import Route, Router, Rule, Site
from sselint.sources.documents import read_documents
from sselint.sources.resource import Resource, block, heading
from sselint.sources.values import UNKNOWN_PART, Value, document_value

RULE = "cloud-run-timeout"
_GOOGLE = lazy_regex(
    r"(?:run|cloud)\.googleapis\.com/|gcr\.io/|\.pkg\.dev/|gserviceaccount\.com|gcloud run|[Cc]loud.?[Rr]un"
)


class CloudRun(Router):
    def __init__(self, name: Value, route: Route, spec: Value, graph: str, home: str | None) -> None:
        self.name = name.partial
        listed = spec["containers"].items or [spec]
        self.containers = [_container(self, one, route.span, graph) for one in listed]
        # Among several containers, requests go to the one that has a port.
        serving = next((own for own, one in zip(self.containers, listed, strict=True) if one["ports"]), None)
        serving = serving or self.containers[0]
        route.targets = [Target(port=min(serving.listens, default=None), words=serving.name, services=(serving,))]
        route.aliases = {self.name}
        super().__init__(route.span, home, [Site("*", [Rule("/*", route)])])


def from_terraform(resource: Resource) -> CloudRun:
    is_v2 = "_v2_" in resource.type
    spec, key = (resource["template"], "timeout") if is_v2 else (resource["template"]["spec"], "timeout_seconds")
    value, limit = spec[key], spec[key].setting(key, RUN_TIMEOUT.value)
    if is_v2 and (seconds := parse_go_duration(value.text or "")):
        limit = value.but(data=seconds).setting(key, None)
    route = _route(resource.address, resource.span, resource.region, value, limit, Severity.ERROR)
    service = CloudRun(resource["name"], route, spec, resource.scope, resource.scope)
    service.names = resource.aliases
    return service


def from_manifest(source: Source) -> Iterator[CloudRun]:
    """Raises InputError."""
    # Knative on a cluster has the same form, and Google's documentation does not speak for it.
    severity = Severity.ERROR if _GOOGLE.search(f"{os.path.basename(source.name)} {source.text}") else Severity.WARNING
    for document in map(document_value, read_documents(source)):
        spec, name = document.get("spec", "template", "spec"), document["metadata"]["name"]
        is_service = document["kind"].text == "Service" and document["apiVersion"].text == "serving.knative.dev/v1"
        # With no image and no timeout it is a patch, whose base may set the timeout.
        if is_service and (spec["containers"]["image"] or spec["timeoutSeconds"]):
            value = spec["timeoutSeconds"]
            limit = value.setting("timeoutSeconds", RUN_TIMEOUT.value)
            route = _route(name.partial, heading(document["kind"]), block(document), value, limit, severity)
            yield CloudRun(name, route, spec, source.name, source.path)


def _route(name: str, span: Span, text: Span, value: Value, limit: Setting[float], severity: Severity) -> Route:
    # State records "not set" as 0.
    limit = value.but(data=None).setting(limit.name, RUN_TIMEOUT.value) if limit.value == 0 else limit
    advice = f"set {limit.name} to " + ('"{seconds}s"' if limit.name == "timeout" else "{seconds}")
    total = Limit(RULE, limit, advice, RUN_TIMEOUT_CEILING.value, severity=severity)
    return Route("google", f"Cloud Run service {name}", span, "", [text], [], total=total, editable={RULE: value})


def _container(service: CloudRun, container: Value, span: Span, graph: str) -> Service:
    ports = ((port["container_port"] or port["containerPort"]).number for port in container["ports"].items)
    return Service(
        container["name"].text or service.name.replace(UNKNOWN_PART, "").strip("-"),
        span,
        graph,
        listens={int(port) for port in ports if port},
        pod=service,
        image=container["image"].partial.replace(UNKNOWN_PART, "$"),
        command=container["command"].texts + container["args"].texts,
        environment={one["name"].partial: one["value"].text for one in container["env"].items},
    )
