import pytest

from tests.conftest import Workspace
from tests.kubernetes.manifests import REJECTED, fixed, judge, judged, resource

RULE = "kubernetes-route-timeout"
BACKEND = {"backendRefs": [{"name": "app"}]}


def route(**timeouts: object) -> str:
    rule = {**BACKEND, **({"timeouts": timeouts} if timeouts else {})}
    return resource("HTTPRoute", "mcp", spec={"parentRefs": [{"name": "public"}], "rules": [rule]})


def gateway(class_name: str) -> str:
    return resource("Gateway", "public", spec={"gatewayClassName": class_name})


def gateway_class(controller: str) -> str:
    return resource("GatewayClass", "main", spec={"controllerName": controller})


POLICY = resource(
    "BackendTrafficPolicy",
    "patient",
    spec={"targetRefs": [{"kind": "Gateway", "name": "public"}], "timeout": {"http": {"requestTimeout": "0s"}}},
)


@pytest.mark.parametrize(
    ("documents", "expected"),
    [
        ([route(request="4m")], {RULE: "error"}),
        ([route(request="1s4m")], {}),
        ([route(request="0s")], {}),
        ([route(request="0s", backendRequest="30s")], {RULE: "error"}),
        ([route(request="600")], {REJECTED: "error"}),
        ([route(request="5m", backendRequest="10m")], {REJECTED: "error"}),
        ([route()], {RULE: "warning"}),
        ([gateway("istio"), route()], {}),
        ([gateway("eg"), route()], {RULE: "error"}),
        ([gateway("eg"), POLICY, route()], {}),
        ([gateway_class("gateway.envoyproxy.io/gatewayclass-controller"), gateway("main"), route()], {RULE: "error"}),
        ([gateway_class("gateway.k8s.aws/alb"), gateway("main"), route(request="5s")], {}),
    ],
)
def test_findings_with_a_heartbeat(workspace: Workspace, documents: list[str], expected: dict[str, str]) -> None:
    report = judge(workspace, *documents, args=["--heartbeat", "5s"])
    assert (report["rules"], report["problems"]) == (expected, [])


def test_the_most_specific_rule_takes_the_stream(workspace: Workspace) -> None:
    matches = [{"path": {"value": "/"}}, {"path": {"value": "/mcp"}}, {"path": {"value": "/mcp/x"}, "method": "POST"}]
    rules = [{**BACKEND, "matches": [match]} for match in matches]
    assert judged(judge(workspace, resource("HTTPRoute", "a", spec={"rules": rules}), stream="/mcp/x")) == ["a /mcp"]


def test_the_fix_keeps_request_at_or_above_backend_request(workspace: Workspace) -> None:
    assert fixed(workspace, route(request="250s", backendRequest="30s")) == route(request="300s", backendRequest="300s")


def test_the_fix_adds_a_timeout_for_envoy_gateway(workspace: Workspace) -> None:
    assert 'timeouts: {"request": "300s"}' in fixed(workspace, gateway("eg"), route())


def test_an_ai_route_leads_through_its_backends_to_a_model_server(workspace: Workspace) -> None:
    text = """
    kind: AIGatewayRoute
    metadata: {name: models}
    spec: {parentRefs: [{name: ai}], rules: [{backendRefs: [{name: small}]}]}
    ---
    kind: AIServiceBackend
    metadata: {name: small}
    spec: {backendRef: {kind: Backend, name: local}}
    ---
    kind: Backend
    metadata: {name: local}
    spec: {endpoints: [{fqdn: {hostname: gpu.default.svc.cluster.local, port: 80}}]}
    ---
    kind: Service
    metadata: {name: gpu}
    spec: {selector: {run: gpu}, ports: [{port: 80}]}
    ---
    kind: Pod
    metadata: {name: gpu, labels: {run: gpu}}
    spec: {containers: [{name: gpu, image: vllm/vllm-openai}]}
    """
    assert workspace.write({"ai.yaml": text}).report("check")["rules"] == {"kubernetes-route-timeout": "error"}
