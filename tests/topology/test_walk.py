"""What one hop does to the request and the response reaches the next, also in another file."""

import pytest

from tests.topology.projects import TUNED, check, compose, nginx, program, site, worst

PATIENT = "proxy_http_version 1.1; proxy_read_timeout 1h;"
TLS = "listen 443 ssl;"


def two_proxies(outer, inner, **source):
    services = compose(edge=nginx("edge.conf", ", ports: ['443:443']"), web=nginx("web.conf"), api="build: api")
    return {"compose.yaml": services, "edge.conf": outer, "web.conf": inner} | program("api", "/talk", **source)


@pytest.mark.parametrize(("passes", "status"), [("", 1), ("proxy_pass_header X-Accel-Buffering;", 0)])
def test_an_inner_nginx_eats_the_header(workspace, passes, status):
    outer, inner = site({"/": f"web {PATIENT}"}, TLS), site({"/talk": f"api {PATIENT} {passes}"})
    report = check(workspace, two_proxies(outer, inner, more=', headers={"X-Accel-Buffering": "no"}'))
    assert report["status"] == status
    assert {finding["file"] for finding in report["findings"] if finding["severity"] == "error"} <= {"edge.conf"}


@pytest.mark.parametrize("options", [(), ("--stream", "POST /v1/talk")])
def test_a_rewritten_path_picks_the_inner_route(workspace, options):
    outer, inner = site({"/v1/": f"web/ {TUNED}"}, TLS), site({"/talk": "api", "/v1/": f"api {TUNED}"})
    report = check(workspace, two_proxies(outer, inner), *options)
    assert (worst(report), report["streams"][0]["url"]) == ({"/talk": "error"}, "/v1/talk")
    assert [(link["from"].partition(" on ")[0], link["certainty"]) for link in report["streams"][0]["links"]][-2:] == [
        ("location /v1/", "stated"),
        ("location /talk", "stated"),
    ]
    assert {finding["kind"] for finding in report["findings"]} == {"idle", "buffering"}


def test_settings_do_not_leak_between_deployments(workspace):
    def deployment(snippet):
        return compose(
            edge=f"image: nginx, volumes: ['./nginx.conf:/etc/nginx/nginx.conf', './{snippet}:/etc/nginx/own.conf']"
        )

    files = {"nginx.conf": "events {} http { " + site({"/": "api include /etc/nginx/own.conf;"}) + "}"}
    files |= {"good.inc": TUNED, "bad.inc": TUNED.replace("1h", "9s")}
    files |= {"compose.dev.yaml": deployment("good.inc"), "compose.prod.yaml": deployment("bad.inc")}
    report = check(workspace, files, "--stream", "/talk")
    assert (len(report["hops"]), [finding["file"] for finding in report["findings"]]) == (1, ["bad.inc"])


@pytest.mark.parametrize(
    ("declared", "status"),
    [("url: /talk, method: POST", 0), ("url: /talk, method: GET", 1), ("url: /, method: POST", 1), ("url: /talk/x", 1)],
)
def test_a_declaration_speaks_for_its_own_method_and_path(workspace, declared, status):
    files = program("api", "/talk") | {"nginx.conf": site({"/": "api proxy_buffering off; proxy_http_version 1.1;"})}
    assert check(workspace, files | {".sselint.yaml": f"streams: [{{{declared}, heartbeat: 5s}}]"})["status"] == status


def test_a_declaration_speaks_for_its_own_host(workspace):
    route = {"/": "api proxy_buffering off; proxy_http_version 1.1;"}
    config = "".join(site(route, f"listen 80; server_name {name}.example.com;") for name in "ab")
    declared = "streams: [{url: 'http://a.example.com/talk', method: POST, heartbeat: 5s}]"
    report = check(workspace, program("api", "/talk") | {"nginx.conf": config, ".sselint.yaml": declared})
    assert [report["hops"][finding["hop"]]["context"] for finding in report["findings"]] == ["b.example.com"]


def test_an_ignore_comment_covers_its_own_ingress_path(workspace):
    manifest = """
        kind: Ingress
        metadata: {name: web}
        spec:
          ingressClassName: nginx
          rules:
            - http:
                paths:
                  # sselint: ignore[kubernetes-read-timeout] it pings
                  - {path: /a, backend: {service: {name: a}}}
                  - {path: /b, backend: {service: {name: b}}}
    """
    statuses = [check(workspace, {"k8s.yaml": manifest}, "--stream", path)["status"] for path in ("/a", "/b")]
    assert statuses == [0, 1]


SERVED = program("one", "/talk") | {"one/Dockerfile": "FROM python\nCMD gunicorn main:app --threads 4\n"}


def test_a_hop_inside_the_app_does_not_route_a_declared_stream(workspace):
    files = SERVED | {"nginx.conf": site({"/other": "one"})}
    assert check(workspace, files, "--stream", "POST /talk")["rules"] == {"stream-unrouted": "error"}
    direct = {".sselint.yaml": "streams: [{url: /talk, method: POST, bypasses: [nginx]}]\n"}
    assert check(workspace, direct)["status"] == 0


def test_a_subfolder_with_no_proxy_is_not_judged_by_the_app_beside_it(workspace):
    workspace.write(program("one", "/talk") | {".git/HEAD": "", "docs/index.md": "Hello\n"})
    for options in ((), ("--stream", "POST /talk")):
        report = workspace.report("check", "docs", *options)
        assert (report["status"], report["hops"]) == (2, [])


def test_a_declared_stream_has_the_headers_of_a_programs_only_stream_whose_path_is_not_known(workspace):
    server = """
        require("http").createServer((req, res) => {
          res.writeHead(200, { "Content-Type": "text/event-stream", "X-Accel-Buffering": "no" });
        }).listen(9000);
    """
    files = {"one/main.js": server, "one/package.json": "{}", "nginx.conf": site({"/": "one:9000"})}
    assert check(workspace, files, "--stream", "/talk")["rules"]["nginx-buffering"] == "note"


def test_each_stream_finds_its_route_among_many(workspace):
    """One route strips its prefix, so it also carries the path that no other takes."""
    locations = {f"/s{number}/": f"api {TUNED}" for number in range(12)} | {"/s5/": "api", "/old/": "api/inner/"}
    files = {"compose.yaml": compose(edge=nginx(), api="build: api"), "nginx.conf": site(locations)}
    report = check(workspace, files | program("api", "/s3/talk", "/s5/talk", "/inner/talk"))
    routes = {stream["url"]: report["hops"][stream["hops"][0]]["name"] for stream in report["streams"]}
    assert routes == {"/s3/talk": "location /s3/", "/s5/talk": "location /s5/", "/old/talk": "location /old/"}
    assert worst(report) == {"/s5/": "error", "/old/": "error"}


def test_each_of_many_programs_with_the_same_file_names_keeps_its_own_prefix(workspace):
    routes = program("", "/talk")["/main.py"].replace("app = FastAPI()", "app = APIRouter()")
    main = 'from routes import app as talk\napi = FastAPI()\napi.include_router(talk, prefix="/s{}")\n'
    files = {}
    for number in range(40):
        files |= {f"s{number}/routes.py": routes, f"s{number}/main.py": main.format(number), f"s{number}/Pipfile": ""}
    assert {stream["url"] for stream in check(workspace, files)["streams"]} == {f"/s{n}/talk" for n in range(40)}
