"""OpenShift, Istio, Contour, GKE, Envoy AI Gateway and Traefik."""

import json
import re

import pytest
import yaml

from tests.kubernetes.manifests import fixed, ingress, judge, resource

HAPROXY = "haproxy.router.openshift.io/"
USES = "traefik.ingress.kubernetes.io/router.middlewares"
TO = [{"name": "mcp", "port": 80}]


def described(kind, name="mcp", annotations=None, namespace="", **spec):
    metadata = {"name": name, "namespace": namespace, "annotations": annotations or {}}
    return f"kind: {kind}\nmetadata: {json.dumps(metadata)}\n" + yaml.safe_dump(json.loads(json.dumps({"spec": spec})))


def route(annotations=None, name="mcp", **spec):
    own = {HAPROXY + key: value for key, value in (annotations or {}).items()}
    return described("Route", name, own, **{"host": "a.test", "to": {"name": "mcp"}, **spec})


def istio(*http, name="mcp", hosts=("a.test",), gateways=("public",)):
    routes = [one if "delegate" in one else {"route": [{"destination": {"host": "mcp"}}], **one} for one in http]
    return described("VirtualService", name, hosts=hosts, gateways=gateways, http=routes)


def uri(**match):
    return {"match": [{"uri": match}]}


def contour(*routes, name="mcp", root=True, **spec):
    spec |= {"virtualhost": {"fqdn": "a.test"}} if root else {}
    return described("HTTPProxy", name, routes=[{"services": TO, **one} for one in routes], **spec)


def gke(names=None, **timeouts):
    annotations = {"cloud.google.com/backend-config": json.dumps(names)} if names else {}
    return [
        ingress("kubernetes.io/ingress.class: gce", cls=None),
        described("Service", annotations=annotations, ports=[{"name": "http", "port": 80}]),
        *(described("BackendConfig", name, timeoutSec=seconds) for name, seconds in timeouts.items()),
    ]


def ai_route(**rule):
    return described("AIGatewayRoute", parentRefs=[{"name": "ai"}], rules=[{"backendRefs": TO, **rule}])


def traefik(*routes):
    return described("IngressRoute", routes=[{"services": TO, **one} for one in routes])


def through(match, *names, **more):
    return {"match": match, "middlewares": [{"name": name} for name in names], **more}


LIMIT = described("Middleware", "body-limit", namespace="my-app", buffering={"maxRequestBodyBytes": 1})
SHORT, ENDLESS = {"timeout": "30s"}, {"timeoutPolicy": {"response": "infinity"}}
PASSTHROUGH = {"termination": "passthrough"}
AT_MCP = {"conditions": [{"prefix": "/mcp"}]}
CUT = {
    "kubernetes-openshift-timeout": [
        [route()],
        [route({"timeout": "600"})],
        [route({"timeout": "1h30m"})],
        [route({"timeout": "0"})],
        [route({"timeout-tunnel": "1h"})],
        [route({"timeout": "1m"}, tls=PASSTHROUGH)],
        [route({"timeout": "1h", "timeout-tunnel": "1m"}, tls=PASSTHROUGH)],
        [route(), route({"timeout": "1h"}, "other", path="/mc")],
        [route(), route({"timeout": "1h"}, "other", path="/mcp/")],
        [ingress(cls="openshift-default")],
    ],
    "kubernetes-istio-timeout": [
        [istio(SHORT, uri(prefix="/mcp"))],
        [istio(uri(exact="/"), uri(regex="/m.p") | SHORT)],
        [istio({"match": [{"uri": {"prefix": "/MCP"}, "ignoreUriCase": True}]} | SHORT, {})],
        [istio({"match": [{"headers": {"x-canary": {"exact": "1"}}}]}, SHORT)],
        [istio(SHORT, gateways=())],
        [istio({"delegate": {"name": "inner"}}), istio(SHORT, name="inner", hosts=(), gateways=())],
    ],
    "kubernetes-contour-timeout": [
        [contour({})],
        [contour({"timeoutPolicy": {"response": "0s"}})],
        [contour({"timeoutPolicy": {"response": "infinity", "idle": "1m"}})],
        [contour(ENDLESS, includes=[{"name": "inner", **AT_MCP}]), contour({}, name="inner", root=False)],
        [ingress(cls="contour")],
        [ingress("projectcontour.io/response-timeout: 1m", cls=None)],
        [ingress('projectcontour.io/response-timeout: "3600"', cls="contour")],
        [ingress("projectcontour.io/request-timeout: 1m", cls="contour")],
    ],
    "kubernetes-gke-timeout": [
        gke({"default": "long", "ports": {"http": "short"}}, long=3600, short=60),
        gke({"default": "long", "ports": {"80": "short"}}, long=3600, short=60),
        gke({"default": "bare"}, bare=None),
    ],
    "kubernetes-route-timeout": [
        [ai_route()],
        [ai_route(timeouts={"request": "2m"})],
        [ai_route(timeouts={"backendRequest": "30s"})],
        [ai_route(timeouts={"request": "1h"}, streamIdleTimeout="30s")],
    ],
}
FIXABLE = [(rule, documents) for rule, own in CUT.items() for documents in own]
BY_HAND = [
    ("kubernetes-gke-timeout", gke(long=3600)),
    *(
        ("kubernetes-traefik-buffering", [LIMIT, *documents])
        for documents in (
            [traefik(through("PathPrefix(`/m`)", "body-limit"), through("Path(`/mcp`)", priority=5))],
            [traefik(through("Host(`${HOST}`) && PathPrefix(`/a`, `/mcp`)", "body-limit"))],
            [traefik(through("Path(`/mcp`)", "all")), described("Middleware", "all", chain=through("", "body-limit"))],
            [ingress(f"{USES}: my-app-body-limit@kubernetescrd", cls="traefik")],
        )
    ),
]


@pytest.mark.parametrize(("rule", "documents"), FIXABLE + BY_HAND)
def test_fault_is_an_error_that_a_comment_suppresses(workspace, rule, documents):
    assert judge(workspace, *documents)["rules"] == {rule: "error"}
    above_routes = (re.sub("(?m)^(?=kind:|  - )", f"# sselint: ignore[{rule}] known\n", one) for one in documents)
    assert judge(workspace, *above_routes)["status"] == 0


@pytest.mark.parametrize(("rule", "documents"), FIXABLE)
def test_fix_lifts_the_limit(workspace, rule, documents):
    assert '"timeoutSec": "' not in fixed(workspace, *documents)


@pytest.mark.parametrize(
    "documents",
    [
        [route(tls=PASSTHROUGH)],
        [route(), route({"timeout": "1h"}, "stream", path="/mcp")],
        [route(host="${HOST}"), route({"timeout": "1h"}, "stream", host="${HOST}", path="/mcp")],
        [route(), described("IngressController", "default", tuningOptions={"serverTimeout": "1h"})],
        [istio(uri(prefix="/mcp"), SHORT, hosts=["${HOST}"])],
        [istio({}, uri(prefix="/mcp") | SHORT)],
        [istio({"timeout": "0s"})],
        [istio({"match": [{"gateways": ["mesh"]}]} | SHORT, {})],
        [istio(SHORT), istio(uri(prefix="/mcp"), name="stream")],
        [istio({}), istio(SHORT, name="mesh", gateways=())],
        [contour({}, AT_MCP | ENDLESS)],
        [contour(AT_MCP, {"conditions": [{"exact": "/mcp"}]} | ENDLESS)],
        [contour(ENDLESS, includes=[{"name": "mcp"}, {"name": "mcp"}])],
        gke({"default": "short", "ports": {"http": "long"}}, long=3600, short=60),
        [ai_route(timeouts={"request": "1h"}, streamIdleTimeout="10m")],
        [ingress("projectcontour.io/request-timeout: infinity", cls="contour")],
        [ingress(cls="traefik")],
        [LIMIT, traefik(through("PathPrefix(`/`)", "body-limit"), through("PathPrefix(`/mcp`)"))],
        [LIMIT, traefik(through("HostRegexp(`.+`)", "body-limit"), through("HostRegexp(`.+`) && Path(`/mcp`)"))],
        [
            LIMIT,
            ingress(f"{USES}: my-app-body-limit@kubernetescrd", cls="traefik", paths=["Prefix /"]),
            ingress(name="stream", cls="traefik"),
        ],
    ],
)
def test_sound_route_is_clean(workspace, documents):
    report = judge(workspace, *documents)
    assert (report["rules"], report["status"]) == ({}, 0)


@pytest.mark.parametrize(
    ("rule", "documents"),
    [
        ("openshift-timeout", [route({"timeout": "${TIMEOUT}"})]),
        ("istio-timeout", [istio({"timeout": "${TIMEOUT}"})]),
        ("contour-timeout", [contour({"timeoutPolicy": {"response": "${TIMEOUT}"}})]),
        ("gke-timeout", gke()[:1]),
        ("gke-timeout", gke({"default": "elsewhere"})),
        ("traefik-buffering", [traefik(through("Path(`/mcp`)", "auth@file"))]),
        ("traefik-buffering", [LIMIT, ingress(f"{USES}: other-body-limit@kubernetescrd", cls="traefik")]),
        ("unknown-controller", [ingress(cls=None)]),
        ("unknown-controller", [ingress("projectcontour.io/response-timeout: 1m", cls="public")]),
    ],
)
def test_what_is_not_shown_is_unknown(workspace, rule, documents):
    assert judge(workspace, *documents)["rules"] == {f"kubernetes-{rule}": "warning"}


@pytest.mark.parametrize(
    "document",
    [
        contour({}, root=False),
        istio(SHORT, hosts=()),
        traefik(through("Nonsense(")),
        resource("MCPRoute", "mcp", apiVersion="aigateway.envoyproxy.io/v1alpha1"),
    ],
)
def test_what_is_not_read_is_listed(workspace, document):
    assert judge(workspace, route({"timeout": "1h"}), document)["skipped"]


def test_a_chain_that_loops_is_a_problem(workspace):
    loop = described("Middleware", "loop", chain=through("", "loop"))
    assert judge(workspace, loop, traefik(through("Path(`/mcp`)", "loop")))["problems"]


APP = b"""from fastapi import FastAPI
from fastapi.responses import StreamingResponse
app = FastAPI()
@app.get("/answer")
def answer():
    return StreamingResponse(tokens(), media_type="text/event-stream")
"""


@pytest.mark.parametrize(
    "documents",
    [
        [route({"rewrite-target": "/"}, path="/api")],
        [istio(uri(prefix="/api/") | {"rewrite": {"uri": "/"}})],
        [contour({"conditions": [{"prefix": "/api"}], "pathRewritePolicy": {"replacePrefix": [{"replacement": "/"}]}})],
        [
            described("Middleware", "strip", stripPrefix={"prefixes": ["/api"]}),
            traefik(through("PathPrefix(`/api`)", "strip")),
        ],
    ],
)
def test_a_detected_stream_is_followed_through_a_rewrite(workspace, documents):
    workspace.write({"main.py": APP, "k8s.yaml": "---\n".join(documents).encode()})
    assert [one["url"].removeprefix("a.test") for one in workspace.report("check")["streams"]] == ["/api/answer"]


@pytest.mark.parametrize(("model", "status"), [("llama-3-70b", 1), ("text-embedding-3-small", 0)])
def test_an_ai_route_carries_a_stream_unless_its_model_has_no_tokens_to_send(workspace, model, status):
    document = ai_route(matches=[{"headers": [{"name": "x-ai-eg-model", "value": model}]}])
    assert workspace.write({"k8s.yaml": document.encode()}).report("check")["status"] == status


def test_an_ai_route_leads_through_its_backends_to_the_image(workspace):
    pod = {"metadata": {"labels": {"app": "llm"}}, "spec": {"containers": [{"image": "vllm/vllm-openai"}]}}
    documents = [
        ai_route(),
        described("AIServiceBackend", backendRef={"kind": "Backend", "name": "own"}),
        described("Backend", "own", endpoints=[{"fqdn": {"hostname": "llm.ai.svc.cluster.local", "port": 80}}]),
        described("Service", "llm", selector={"app": "llm"}, ports=[{"port": 80}]),
        described("Deployment", "llm", template=pod),
    ]
    report = workspace.write({"k8s.yaml": "---\n".join(documents).encode()}).report("check")
    assert {one["url"] for one in report["streams"]} == {"/v1/chat/completions", "/v1/completions"}
    assert report["rules"] == {"kubernetes-route-timeout": "error"}
