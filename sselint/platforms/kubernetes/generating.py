"""A new Ingress or HTTPRoute for streams."""

import re
from typing import Any

from sselint.model import InputError
from sselint.model.regexes import lazy_regex
from sselint.platforms.aws.elb.model import IDLE
from sselint.platforms.generating import Upstream
from sselint.platforms.kubernetes.controllers import ALB_PREFIX, BUFFERING, F5, INGRESS_NGINX, READ_TIMEOUT

CEILINGS = {"alb": IDLE.most}
_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
_SERVICE = lazy_regex(rf"(?=[a-z])({_LABEL})(?:\.({_LABEL})\.svc(?:\.[a-z.]+)?)?")
_PARENTS = {"alb": "alb", "httproute": "gateway"}


def manifest(kind: str, name: str | None, parent: str | None, given: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """A template and its variables. Raises InputError."""
    upstream: Upstream = given["upstream"]
    if not (service := _SERVICE.fullmatch(upstream.host.lower())):
        raise InputError("the upstream is a Service: write it as http://app:8000 or http://app.NAMESPACE.svc:8000")
    if any(route.replacement for site in given["sites"] for route in site.routes):
        raise InputError("the path is passed on as it is: leave the path out of --upstream")
    if kind == "f5" and not all(site.host for site in given["sites"]):
        raise InputError(f"{F5.name} needs a host: give --path a full URL")
    if kind == "httproute" and upstream.tls:
        raise InputError("an HTTPRoute cannot ask for TLS to its Service: use http://, and add a BackendTLSPolicy")
    names = {"name": name or f"{service[1]}-stream", "parent": parent or _PARENTS.get(kind, "nginx")}
    for text in names.values():
        if not re.fullmatch(r"[a-z0-9]+(?:(?:\.|-+)[a-z0-9]+)*", text) or len(text) > 240:
            raise InputError(f'"{text}" is not a Kubernetes name: use lower-case letters, digits, "-" and "."')
    variables = {**given, **names, "kind": kind, "service": service[1], "namespace": service[2]}
    if kind == "httproute":
        return "kubernetes/httproute.yaml.j2", variables
    annotations = _annotations(kind, given["seconds"], service[1] if upstream.tls else "")
    return "kubernetes/ingress.yaml.j2", {**variables, "annotations": annotations}


def _annotations(kind: str, seconds: int, tls_service: str) -> dict[str, str]:
    if kind == "alb":
        prefix = ALB_PREFIX
        values = {"load-balancer-attributes": f"idle_timeout.timeout_seconds={seconds}", "target-type": "ip"}
    else:
        controller = F5 if kind == "f5" else INGRESS_NGINX
        prefix, wanted = controller.prefix, {READ_TIMEOUT: seconds, BUFFERING: 0}
        values = {key: controller.options[key].spelling.write(value) for key, value in wanted.items()}
    if tls_service:
        values |= {"ssl-services": tls_service} if kind == "f5" else {"backend-protocol": "HTTPS"}
    return {prefix + key: text for key, text in values.items()}
