"""From a route in the source to the nginx location that carries it."""

import pytest

from tests.rig import one_nginx, running


def app(path, response='StreamingResponse(events(), media_type="text/event-stream")', router="FastAPI()"):
    return f'app = {router}\n@app.post("{path}")\ndef answer():\n    return {response}\n'


def server(*locations):
    return "server {\nlisten 8080;\n" + "".join(f"location {location}\n" for location in locations) + "}\n"


def judged(workspace, files, *command):
    """The locations that are judged on evidence, and how sure that is."""
    report = workspace.write(files).report(*command or ["check"])
    assert report["problems"] == []
    hops = [hop for hop in report["hops"] if hop["evidence"] and "no stream was" not in hop["evidence"][0]]
    return {hop["name"].removeprefix("location "): hop["certainty"] for hop in hops}


TRANSLATIONS = [
    ("/api/ { proxy_pass http://app:9000; }", "/api/talk", "/api/talk"),
    ("/api/ { proxy_pass http://app:9000/; }", "/talk", "/api/talk"),
    ("/ai/ { proxy_pass http://app:9000/v1/; }", "/v1/talk", "/ai/talk"),
    ("= /ask { proxy_pass http://app:9000/v1/talk; }", "/v1/talk", "/ask"),
    ("/ai/ { rewrite ^/ai/(.*) /v1/$1 break; proxy_pass http://app:9000; }", "/v1/talk", "/ai/talk"),
    ("~ ^/(api|spec.json)(/.*)?$ { rewrite ^/api(/.*)$ $1 break; proxy_pass http://app:9000; }", "/talk", "/api/talk"),
    ("~ ^/ai/(.*)$ { proxy_pass http://127.0.0.1:9000/v2/$1; }", "/v2/talk", "/ai/talk"),
    (r"~ ^/rooms/\d+/ { proxy_pass http://app:9000; }", "/rooms/{room}/talk", "/rooms/{room}/talk"),
]


@pytest.mark.parametrize(("location", "served", "public"), TRANSLATIONS)
def test_the_public_path_is_worked_out(workspace, location, served, public):
    workspace.write({"nginx.conf": server(location, "/ { proxy_pass http://frontend; }"), "main.py": app(served)})
    titles = [line.split("  ")[0] for line in workspace.run("routes").stdout.splitlines() if "think gap" in line]
    assert titles == [f"POST {public}"]


@one_nginx
@pytest.mark.parametrize(("location", "served", "public"), TRANSLATIONS)
def test_real_nginx_makes_the_same_translation(nginx, location, served, public):
    with running(nginx, f"location {location}") as site:
        site.observe(public.format(room=1), method="POST")
        assert site.requests[-1].uri == served.format(room=1)


def test_only_the_location_that_takes_the_path(workspace):
    config = server(
        *(f"{path} {{ proxy_pass http://app:9000; }}" for path in ("/", "/api/", "/api/talk", "/api/users"))
    )
    assert judged(workspace, {"nginx.conf": config, "main.py": app("/api/talk/send")}) == {"/api/talk": "detected"}


def test_a_route_that_nginx_does_not_expose(workspace):
    config = server("/api/ { proxy_pass http://app:9000; }", "/ { proxy_pass http://frontend:3000; }")
    assert judged(workspace, {"nginx.conf": config, "main.py": app("/internal/feed")}) == {}


TWO = server("/a/ { proxy_pass http://one:9000/; }", "/b/ { proxy_pass http://two:9100/; }")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"compose.yaml": "services: {one: {build: ./x}, two: {build: {context: ./y}}}"}, {"/b/": "detected"}),
        ({"compose.yaml": "services: {z: {build: ./y, container_name: one}}"}, {"/a/": "detected"}),
        ({"y/Dockerfile": "EXPOSE 9100\n"}, {"/b/": "detected"}),
        ({}, {"/a/": "assumed", "/b/": "assumed"}),
    ],
)
def test_compose_and_ports_tell_upstreams_apart(workspace, files, expected):
    sources = {"x/package.json": "{}", "y/requirements.txt": "", "y/main.py": app("/talk")}
    assert judged(workspace, {"nginx.conf": TWO, **sources, **files}) == expected


def test_a_published_port_leads_to_the_service(workspace):
    files = {
        "nginx.conf": TWO.replace("one", "127.0.0.1").replace("two", "localhost"),
        "compose.yaml": 'services: {y: {build: ./y, ports: ["127.0.0.1:${PORT:-9100}:80"]}}',
        "y/requirements.txt": "",
        "y/main.py": app("/talk"),
    }
    assert judged(workspace, files) == {"/b/": "detected"}


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["/"], {"/": "detected"}),
        (["/api/", "/static/", "= /health"], {"/api/": "detected"}),
        (["/", "/api/", "/static/", "= /health"], {"/": "assumed", "/api/": "assumed"}),
        (["/orders/", "/jobs/", "/metrics"], {"/orders/": "assumed", "/jobs/": "assumed"}),
    ],
)
def test_a_service_that_streams_somewhere(workspace, paths, expected):
    config = server(*(f"{path} {{ proxy_pass http://app:9000; }}" for path in paths))
    assert judged(workspace, {"nginx.conf": config, "main.rs": "fn feed() { Sse::new(stream) }"}) == expected


def test_the_end_of_a_path_finds_the_location_that_spells_it(workspace):
    config = server("/api/ { proxy_pass http://app; }", "/api/v2/talk/ { proxy_pass http://app; }")
    files = {"nginx.conf": config, "talk.py": app("/talk/send", router="APIRouter()")}
    assert judged(workspace, files) == {"/api/v2/talk/": "detected"}


def test_a_server_in_front_is_judged_too(workspace):
    front = "server { listen 8443 ssl; location / { proxy_pass http://localhost:8080; } }\n"
    files = {"nginx.conf": front + server("/api/ { proxy_pass http://app/; }"), "main.py": app("/talk")}
    assert judged(workspace, files) == {"/": "detected", "/api/": "detected"}


def test_an_examples_streams_are_not_the_projects(workspace):
    files = {"nginx.conf": server("/ { proxy_pass http://app; }"), "examples/demo/main.py": app("/talk")}
    assert judged(workspace, files) == {}


PINGING = app("/sse/feed", "EventSourceResponse(events())")
BUFFERING = "/sse { %s\nproxy_pass http://app; proxy_http_version 1.1; }"


@pytest.mark.parametrize(
    ("comment", "options"), [("", ()), ("# SSE", ()), ("# sselint: stream", ()), ("", ("--stream", "POST /sse/feed"))]
)
def test_the_apps_header_and_heartbeat_prevent_false_alarms(workspace, comment, options):
    workspace.write({"nginx.conf": server(BUFFERING % comment)})
    assert workspace.report("check", *options)["rules"] == {"nginx-buffering": "warning", "nginx-read-timeout": "error"}
    assert workspace.write({"main.py": PINGING}).report("check", *options)["rules"] == {"nginx-buffering": "note"}


def test_one_stream_without_the_header_is_enough_for_a_finding(workspace):
    workspace.write({"nginx.conf": server(BUFFERING % ""), "main.py": PINGING, "other.py": app("/sse/other")})
    assert workspace.report("check")["rules"]["nginx-buffering"] == "warning"


def test_the_evidence_cites_the_source(workspace):
    [hop] = workspace.write({"nginx.conf": server(BUFFERING % ""), "api/main.py": PINGING}).report("check")["hops"]
    assert hop["evidence"][0] == "POST /sse/feed streams with EventSourceResponse (api/main.py:4)"


def test_nginx_reads_source_only_with_app(workspace):
    files = {
        "conf/nginx.conf": server("/api/ { proxy_pass http://app/; }"),
        "conf/x.py": app("/x"),
        "api/main.py": app("/a"),
    }
    assert judged(workspace, files, "nginx", "conf") == {}
    assert judged(workspace, files, "nginx", "conf", "--app", "api") == {"/api/": "detected"}
    missing = workspace.report("nginx", "conf", "--app", "nowhere")
    assert (missing["status"], missing["problems"][0]["file"]) == (2, "nowhere")


def test_an_empty_list_of_streams_overrules_the_source(workspace):
    files = {"nginx.conf": server(BUFFERING % ""), "main.py": app("/sse"), ".sselint.yaml": "streams: []"}
    assert judged(workspace, files) == {}


@pytest.mark.parametrize(
    ("upstream", "port", "noted"),
    [
        ("app:9000", '"9000:9000"', True),
        ("app:9000", "9000", True),
        ("app:9000", '"0.0.0.0:80:9000/tcp"', True),
        ("app:9000", '"${PORT}:9000"', True),
        ("app:9000", '"${PORT:?set it}:9000"', True),
        ("app:9000", "{target: 9000, published: 81}", True),
        ("127.0.0.1:81", '"81:9000"', True),
        ("app:9000", '"127.0.0.1:9000:9000"', False),
        ("app:9000", '"[::1]:9000:9000"', False),
        ("app:9000", '"${BIND}:9000:9000"', False),
        ("app:9000", "{target: 9000, host_ip: 127.0.0.1}", False),
        ("app:9000", '"9000:9000/udp"', False),
        ("app:9000", '"5678:5678"', False),
        ("other:9000", '"9000:9000"', False),
    ],
)
def test_a_way_around_the_proxy(workspace, upstream, port, noted):
    config = server(f"/talk {{ proxy_pass http://{upstream}; }}")
    workspace.write({"nginx.conf": config, "compose.yaml": f"services:\n  app:\n    ports:\n      - {port}\n"})
    findings = workspace.report("check", "--stream", "/talk", "--select", "compose")["findings"]
    assert [(finding["severity"], finding["file"], finding["line"]) for finding in findings] == noted * [
        ("note", "compose.yaml", 4)
    ]
    assert workspace.report("check", "--select", "compose")["findings"] == []


@pytest.mark.parametrize(
    ("names", "label"),
    [("api.example.com", "api.example.com/talk"), ("_", "POST /talk"), ("a.org b.org", "POST /talk")],
)
def test_a_servers_only_name_is_the_streams_host(workspace, names, label):
    config = f"server {{ server_name {names}; location / {{ proxy_pass http://app; }} }}"
    assert (
        label in workspace.write({"nginx.conf": config, "main.py": app("/talk")}).run("routes").stdout.splitlines()[0]
    )


API = "/api/ { proxy_pass http://backend:8000/; }"
RUST = {"backend/Cargo.toml": "", "backend/main.rs": "fn feed() { Sse::new(rows) }"}
MCP = 'from fastmcp import FastMCP\nmcp = FastMCP()\nmcp.run(transport="sse", port=9100)\n'


def detected(workspace, files):
    return [name for name, certainty in judged(workspace, files).items() if certainty == "detected"]


@pytest.mark.parametrize(
    ("other", "files"),
    [
        ("/static/ { proxy_pass http://backend:8000/; }", {"main.py": app("/send")}),
        ("/maps/ { proxy_pass https://api.example.com/; }", {"main.py": app("/send")}),
        ("/stream/video { proxy_pass http://backend:8000; }", RUST),
        ("/ws { proxy_pass http://backend:8000; proxy_set_header Upgrade $http_upgrade; }", RUST),
    ],
)
def test_locations_that_are_meant_for_something_else(workspace, other, files):
    assert detected(workspace, {"nginx.conf": server(API, other), **files}) == ["/api/"]


@pytest.mark.parametrize(
    "files",
    [
        {"backend/requirements.txt": "", "llm/requirements.txt": "", "llm/main.py": app("/send")},
        {
            "compose.yaml": "services:\n  backend: {image: shop}\n  llm: {build: ./llm}\n",
            "llm/requirements.txt": "",
            "llm/main.py": app("/send"),
        },
        {"tools/server.py": MCP},
        {"requirements.txt": "", "tools/requirements.txt": "", "tools/server.py": MCP.replace(", port=9100", "")},
    ],
)
def test_the_stream_of_a_program_that_nginx_does_not_front(workspace, files):
    assert detected(workspace, {"nginx.conf": server(API), **files}) == []


def test_an_mcp_server_is_found_by_its_own_port(workspace):
    config = server("/tools/ { proxy_pass http://127.0.0.1:9100/; }", "/ { proxy_pass http://127.0.0.1:8000; }")
    files = {"nginx.conf": config, "main.py": "uvicorn.run(app, port=8000)", "tools/serve.py": MCP}
    assert detected(workspace, files) == ["/tools/"]


def test_a_server_named_api_takes_the_stream(workspace):
    config = (
        "server { server_name api.example.com; location / { proxy_pass http://127.0.0.1:8000; } }\n"
        "server { server_name blog.example.com; location ^~ / { proxy_pass http://127.0.0.1:2368; } }\n"
    )
    assert detected(workspace, {"nginx.conf": config, "main.py": app("/send")}) == ["/"]


@pytest.mark.parametrize(
    "location",
    [
        "/video/streaming/ { proxy_pass http://app; }",
        "/api/tags { proxy_pass http://127.0.0.1:11434; }",
        "/v2/ {\n# The Docker registry\nproxy_pass http://127.0.0.1:5000; chunked_transfer_encoding off; }",
    ],
)
def test_signs_in_a_config_that_mean_something_else(workspace, location):
    assert detected(workspace, {"nginx.conf": server(location)}) == []


def test_a_declared_sample_stands_for_a_route_with_parameters(workspace):
    workspace.write({"nginx.conf": server(API), "main.py": app("/rooms/{room}/send")})
    listing = workspace.run("routes", "--stream", "POST /api/rooms/1/send").stdout
    assert [line.split("  ")[0] for line in listing.splitlines() if "think gap" in line] == ["POST /api/rooms/1/send"]


def test_without_a_proxy_the_source_is_still_searched(workspace):
    workspace.write({"main.py": app("/send")})
    assert "1 stream" in workspace.run("check").stdout
    assert "POST /send" in workspace.run("routes").stdout
