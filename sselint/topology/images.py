"""Well-known programs that projects run from an image: which of them stream, and how."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from sselint.model import Endpoint, Evidence, Service
from sselint.model.duration import parse_duration
from sselint.model.endpoint import UNBUFFERED
from sselint.model.http import EVENT_STREAM, UNKNOWN_INTERVAL
from sselint.model.regexes import lazy_regex


class Image(NamedTuple):
    title: str
    # A regex for the repository's name, without its registry and its tag.
    names: str
    source: str
    # Each `METHOD /path`, and the media type where that is not text/event-stream.
    streams: Sequence[str]
    headers: Mapping[str, str] = {}
    heartbeat: float | None = None
    # A regex for the option that sets the heartbeat, in the command and the NAME=value of the environment.
    heartbeat_option: str = ""
    # The same for the option without which it does not stream.
    only_with: str = ""


_OPENAI = ("POST /v1/chat/completions", "POST /v1/completions")
_NDJSON = "application/x-ndjson"

IMAGES = (
    Image(
        "Ollama",
        "ollama/ollama",
        "https://github.com/ollama/ollama/blob/main/server/routes.go",
        (f"POST /api/chat {_NDJSON}", f"POST /api/generate {_NDJSON}", *_OPENAI),
    ),
    Image(
        "vLLM",
        r"vllm/vllm-openai[\w-]*|rocm/vllm",
        "vllm 0.36.0 on PyPI, vllm/entrypoints/common/cli_args.py",
        _OPENAI,
        heartbeat_option=r"--sse[-_]keep[-_]alive[-_]interval[ =](\S+)",
    ),
    Image(
        "LiteLLM",
        r"(?:berriai|litellm)/litellm(?:-database|-non_root)?",
        "litellm 1.116.0 on PyPI, litellm/proxy/common_request_processing.py",
        (*_OPENAI, "POST /chat/completions"),
        UNBUFFERED,
    ),
    Image(
        "Open WebUI",
        "open-?webui/open-webui",
        "open-webui 0.12.4 on PyPI, open_webui/main.py",
        ("POST /api/chat/completions",),
    ),
    Image(
        "llama.cpp",
        r"(?:ggml-org|ggerganov)/llama\.cpp",
        "https://github.com/ggml-org/llama.cpp/blob/master/tools/server/README.md",
        (*_OPENAI, "POST /completion"),
        heartbeat=30,
        heartbeat_option=r"(?:--sse-ping-interval[ =]|LLAMA_ARG_SSE_PING_INTERVAL=)(\S+)",
    ),
    Image(
        "Text Generation Inference",
        "huggingface/text-generation-inference",
        "https://github.com/huggingface/text-generation-inference/blob/main/router/src/server.rs",
        (*_OPENAI, "POST /generate_stream"),
        UNBUFFERED,
        heartbeat=15,
    ),
    Image(
        "Dify",
        "langgenius/dify-api",
        "https://github.com/langgenius/dify/blob/main/api/core/app/apps/base_app_queue_manager.py",
        ("POST /v1/chat-messages", "POST /v1/workflows/run", "POST /api/chat-messages"),
        heartbeat=10,
    ),
    Image(
        "LibreChat",
        r"(?:danny-avila|librechat)/librechat(?:-dev)?(?:-api)?",
        "https://github.com/danny-avila/LibreChat/blob/main/api/server/middleware/setHeaders.js",
        ("POST /api/agents/chat",),
        {**UNBUFFERED, "Cache-Control": "no-cache, no-transform"},
    ),
    Image(
        "n8n",
        "n8nio/n8n|n8n-io/n8n",
        "n8n 2.8.4 on npm, dist/push",
        ("GET /rest/push",),
        {"Cache-Control": "no-cache"},
        heartbeat=60,
        only_with="N8N_PUSH_BACKEND=sse",
    ),
    Image(
        "Mercure",
        "dunglas/mercure",
        "https://github.com/dunglas/mercure/blob/main/subscribe.go",
        ("GET /.well-known/mercure",),
        {**UNBUFFERED, "Cache-Control": "no-cache"},
        heartbeat=40,
        heartbeat_option=r"\bheartbeat\s+(\S+)",
    ),
)

_ANY_IMAGE = lazy_regex(f"(?:^|/)(?:{'|'.join(f'({image.names})' for image in IMAGES)})$")
# Databases, queues, stores, dashboards and sign-in pages. None of them carries a project's own stream.
_OTHER_PROGRAMS = frozenset(
    "postgres postgresql postgis pgvector timescaledb mysql mariadb mongo mongodb redis valkey memcached"  # noqa: SIM905
    " clickhouse cassandra couchdb influxdb neo4j elasticsearch opensearch meilisearch typesense solr qdrant milvus"
    " weaviate chroma rabbitmq kafka nats etcd zookeeper nacos consul minio s3 rustfs seaweedfs localstack azurite"
    " adminer pgadmin pgadmin4 phpmyadmin flower grafana kibana prometheus alertmanager loki jaeger zipkin metabase"
    " portainer argocd longhorn harbor jenkins keycloak casdoor authelia authentik gotrue mailhog mailpit ghost gitea"
    " discourse faye wordpress matomo plausible posthog sentry umami mapbox imgproxy thumbor".split()
)
# As a host's name, these are more often somebody else's program than the project's.
_STREAMING_PROGRAMS = frozenset({"ollama", "vllm", "litellm", "n8n", "mercure"})
_KNOWN_PROGRAMS = _OTHER_PROGRAMS | _STREAMING_PROGRAMS
_BUNDLER = lazy_regex(r"\b(?:vite|webpack(?:-dev-server)?|storybook|react-scripts)\b")
_WORD = lazy_regex(r"[a-z][a-z0-9]*|[0-9]+")


def repository(image: str) -> str:
    """`docker.io/library/nginx:1.30@sha256:...` gives `docker.io/library/nginx`."""
    return re.sub(r":[^/]*$", "", image.partition("@")[0]).lower()


@lru_cache(maxsize=1024)
def known_image(image: str) -> Image | None:
    found = _ANY_IMAGE.search(repository(image))
    return IMAGES[found.lastindex - 1] if found and found.lastindex else None


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def carries_no_stream(image: str) -> bool:
    """By the image's own name: a registry or an organisation can be called anything."""
    name = repository(image).rpartition("/")[2]
    return name.removesuffix("-server").removesuffix("-stack") in _OTHER_PROGRAMS


def other_program_in(words: set[str]) -> str:
    """The well-known program that a host's or a variable's name speaks of, if any."""
    return min(words & _KNOWN_PROGRAMS, default="")


# The routes of one site ask in turn.
@lru_cache(maxsize=64)
def names_other_program(text: str) -> bool:
    return bool(other_program_in(words_of(text)))


def is_other_program(service: Service) -> bool:
    """Whether it is known to carry no stream of the project's."""
    return carries_no_stream(service.image) or bool(_BUNDLER.search(" ".join(service.command)))


def endpoints_of(service: Service, image: Image) -> Iterator[Endpoint]:
    settings = " ".join([*service.command, *(f"{name}={value or '$'}" for name, value in service.environment.items())])
    heartbeat = image.heartbeat
    if image.heartbeat_option and (option := re.search(image.heartbeat_option, settings)):
        heartbeat = UNKNOWN_INTERVAL if "$" in option[1] else parse_duration(option[1]) or None
    for stream in image.streams if re.search(image.only_with, settings) else ():
        method, path, media_type = [*stream.split(), EVENT_STREAM][:3]
        evidence = (Evidence(f"the image of {image.title}", service.span),)
        yield Endpoint(
            "", evidence, path, method, True, content_type=media_type, headers=image.headers, heartbeat=heartbeat
        )
