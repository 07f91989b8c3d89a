"""What Envoy AI Gateway's routes carry, and where they and Envoy Gateway's Backends lead.

github.com/envoyproxy/ai-gateway at c217da8: api/v1beta1/ai_gateway_route.go, internal/controller/ai_gateway_route.go.
"""

from collections.abc import Iterable, Iterator

from sselint.model import Certainty, Evidence, Forward, Hop, Proxy, Sign
from sselint.model.regexes import lazy_regex
from sselint.platforms.kubernetes.hops import Rule
from sselint.platforms.kubernetes.manifests import Cluster, Manifest
from sselint.platforms.kubernetes.routing import service_named
from sselint.sources.values import Value

AI_ROUTE = "AIGatewayRoute"
# Models that answer all at once, and soon.
_NO_TOKENS = lazy_regex(r"(?i)embed|rerank|moderation|whisper|transcri|dall-e|(?<![a-z])(?:tts|bge|e5|image)(?![a-z])")


def model_signs(samples: Iterable[tuple[Proxy, Forward[Hop]]]) -> Iterator[Sign]:
    for proxy, sample in samples:
        rule = sample.route
        if not (isinstance(rule, Rule) and rule.hop.manifest.kind == AI_ROUTE):
            continue
        if not _NO_TOKENS.search(f"{rule.span.text} {rule.service.partial} {rule.hop.manifest.name}"):
            evidence = Evidence(f"an {AI_ROUTE} carries a model's answers", sample.hop.span)
            yield Sign(proxy, sample, Certainty.DETECTED, (evidence,))


def destination(cluster: Cluster, route: Manifest, reference: Value) -> tuple[Value, Value]:
    """The Service or the host that a backendRef leads to, and its port."""
    near = route
    for kind in ("AIServiceBackend", "Backend"):
        if (reference["kind"].text or ("AIServiceBackend" if near.kind == AI_ROUTE else "")) == kind:
            found = cluster.find(kind, reference["name"], near, reference["namespace"].text or near.namespace)
            if found and (host := found.spec["endpoints"]["fqdn"]):
                return service_named(host["hostname"]), host["port"]
            if found and found.spec["backendRef"]:
                near, reference = found, found.spec["backendRef"]
    return reference["name"], reference["port"]
