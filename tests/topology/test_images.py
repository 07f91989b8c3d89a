"""Streams that a well-known image shows."""

import pytest

from sselint.topology.images import IMAGES, known_image
from tests.topology.projects import check, compose, nginx, site, worst

NAMES = [
    *("ollama/ollama:0.5", "vllm/vllm-openai", "ghcr.io/berriai/litellm:main", "ghcr.io/open-webui/open-webui:main"),
    *("ghcr.io/ggml-org/llama.cpp:server", "ghcr.io/huggingface/text-generation-inference@sha256:ab"),
    *("langgenius/dify-api", "ghcr.io/danny-avila/librechat-dev", "docker.n8n.io/n8nio/n8n", "dunglas/mercure"),
]


def behind(workspace, fields, path="/"):
    route = {path: "model proxy_buffering off; proxy_http_version 1.1;"}
    return worst(check(workspace, {"nginx.conf": site(route), "compose.yaml": compose(edge=nginx(), model=fields)}))


def test_each_image_is_known_by_its_usual_name():
    assert list(map(known_image, NAMES)) == list(IMAGES)
    assert known_image("acme/ollama-exporter") is None


@pytest.mark.parametrize(
    ("fields", "is_cut"),
    [
        ("image: ollama/ollama", True),
        ("image: vllm/vllm-openai", True),
        ("image: vllm/vllm-openai, command: --sse-keep-alive-interval 10", False),
        ("image: dunglas/mercure", False),
        ("image: dunglas/mercure, environment: {MERCURE_EXTRA_DIRECTIVES: heartbeat 2m}", True),
        ("image: n8nio/n8n", False),
        ("image: n8nio/n8n, environment: [N8N_PUSH_BACKEND=sse]", True),
    ],
)
def test_its_flags_decide_the_heartbeat(workspace, fields, is_cut):
    assert behind(workspace, fields) == ({"/": "error"} if is_cut else {})


def test_a_flag_that_cannot_be_read_fails_no_run(workspace):
    assert behind(workspace, "image: vllm/vllm-openai, command: --sse-keep-alive-interval $GAP") == {"/": "note"}


def test_only_a_route_that_takes_its_paths_is_judged(workspace):
    assert behind(workspace, "image: ollama/ollama", "/api/tags") == {}


@pytest.mark.parametrize(("image", "expected"), [("grafana/grafana", {}), ("acme/unknown", {"/events": "warning"})])
def test_a_route_named_like_a_stream_counts_only_where_nothing_is_known(workspace, image, expected):
    assert behind(workspace, f"image: {image}", "/events") == expected
