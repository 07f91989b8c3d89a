"""Why a route is taken to lead to a stream's program, and what that means for a run."""

import pytest

from sselint.topology import inference
from tests.topology.projects import TUNED, app, check, compose, links, nginx, program, site, worst

TWO_PROGRAMS = program("one", "/talk") | {"two/main.py": "", "two/requirements.txt": "flask\n"}
INFERRED = {
    inference.spells_the_path: ({"/talk": "a", "/": "b"}, ["/talk"], "/talk"),
    inference.takes_its_other_streams: ({"/feed": f"a {TUNED}", "/": "a", "/x/": "b/"}, ["/feed", "/talk"], "/"),
    inference.is_the_only_upstream: ({"/": "a"}, ["/talk"], "/"),
    inference.is_the_only_back_end: ({"/": "backend", "/x/": "b/"}, ["/talk"], "/"),
}


@pytest.mark.parametrize("rule", inference.RULES, ids=lambda rule: rule.__name__)
def test_each_way_of_inferring_a_link(workspace, rule):
    locations, paths, blamed = INFERRED[rule]
    report = check(workspace, TWO_PROGRAMS | program("one", *paths) | {"nginx.conf": site(locations)})
    assert ("inferred", inference.RULES[rule]) in links(report)
    assert worst(report) == {blamed: "error"}


def test_a_guess_fails_no_run(workspace):
    report = check(workspace, TWO_PROGRAMS | {"nginx.conf": site({"/x/": "a/", "/y/": "b/"})})
    assert {certainty for certainty, _ in links(report)} == {"guessed"}
    assert (worst(report), report["status"]) == ({"/x/": "note", "/y/": "note"}, 0)


@pytest.mark.parametrize(
    "files",
    [
        {"compose.yaml": compose(edge=nginx(), a="build: two", b="build: one")},
        {"compose.yaml": compose(edge=nginx(), a="build: two", c="build: one, container_name: b")},
        {"compose.yaml": compose(edge=nginx(), a="build: two", c="build: one, networks: {n: {aliases: [b]}}")},
        {
            "compose.yaml": compose(edge=nginx(), a="build: two", b="build: two"),
            "compose.override.yaml": compose(b="build: {context: one}"),
        },
        {
            "compose.yaml": compose(edge=nginx(), a="build: two", b="extends: {file: one/base.yaml, service: x}"),
            "one/base.yaml": compose(x="build: ."),
        },
        {
            "compose.yaml": "include: [one/part.yaml]\n" + compose(edge=nginx(), a="build: two"),
            "one/part.yaml": compose(b="build: ."),
        },
        {
            "compose.yaml": compose(edge=nginx(), a="build: two", b="image: acme/x1"),
            "compose.build.yaml": compose(x="image: acme/x1, build: one"),
        },
        {
            "compose.yaml": compose(
                edge=nginx(), a="build: {context: ., target: p}", b="build: {context: ., target: q}"
            ),
            "Dockerfile": "FROM python AS p\nCOPY two /app\nFROM python AS q\nCOPY \\\n  one /app\n",
        },
    ],
)
def test_compose_states_whose_stream_it_is(workspace, files):
    report = check(workspace, TWO_PROGRAMS | {"nginx.conf": site({"/x/": "a/", "/y/": "b/"})} | files)
    assert (worst(report), {certainty for certainty, _ in links(report)}) == ({"/y/": "error"}, {"stated"})


def test_the_name_of_the_checkouts_folder_has_no_say(workspace, monkeypatch):
    files = {"main.py": app("/talk"), "requirements.txt": "", "nginx.conf": site({"/x/": "project/", "/y/": "b/"})}
    before = worst(check(workspace, files))
    monkeypatch.chdir(workspace.path.rename(workspace.path.with_name("b")))
    assert worst(workspace.report("check")) == before


def test_an_example_is_a_project_only_when_the_run_starts_in_it(workspace, monkeypatch):
    files = program("examples/chat", "/talk") | {"examples/chat/nginx.conf": site({"/": "a"})}
    assert check(workspace, files)["status"] == 0
    monkeypatch.chdir("examples/chat")
    assert worst(workspace.report("check")) == {"/": "error"}


def test_a_sibling_projects_proxy_is_not_on_the_path(workspace):
    files = TWO_PROGRAMS | {"one/nginx.conf": site({"/": f"a {TUNED}"}), "two/nginx.conf": site({"/": "a"})}
    assert worst(check(workspace, files)) == {}


WORKLOAD = """
---
kind: Deployment
metadata: {{name: {0}}}
spec:
  template:
    metadata: {{labels: {{app: {0}}}}}
    spec: {{containers: [{{name: main, image: {1}, ports: [{{name: web, containerPort: 8000}}]}}]}}
---
kind: Service
metadata: {{name: {0}}}
spec: {{selector: {{app: {0}}}, ports: [{{port: 80, targetPort: web}}]}}
---
kind: Ingress
metadata: {{name: {0}}}
spec:
  ingressClassName: nginx
  rules:
    - host: {0}.example.com
      http: {{paths: [{{path: /, backend: {{service: {{name: {0}, port: {{number: 80}}}}}}}}]}}
"""


def test_an_ingress_leads_through_its_service_to_the_image(workspace):
    manifests = (
        WORKLOAD.format("a", "acme/two") + WORKLOAD.format("b", "acme/one") + WORKLOAD.format("c", "grafana/grafana")
    )
    assert worst(check(workspace, TWO_PROGRAMS | {"k8s.yaml": manifests})) == {"Ingress b": "error"}


def sites(**ports):
    heads = {port: f"listen 80; server_name {name}.example.com;" for name, port in ports.items()}
    return "".join(site({"/": f"127.0.0.1:{port}"}, head) for port, head in heads.items())


def test_a_site_that_is_named_for_another_program_is_no_guess(workspace):
    report = check(workspace, TWO_PROGRAMS | {"nginx.conf": sites(two=7001, web=7002, other=7003)})
    assert [link["from"] for link in report["streams"][0]["links"]] == ["location / on other.example.com"]


def test_a_web_app_is_behind_the_site_that_is_named_web(workspace):
    handler = 'export const GET = () => new Response(feed, { headers: { "Content-Type": "text/event-stream" } });'
    files = {"site/app/api/feed/route.ts": handler, "site/package.json": '{"dependencies": {"next": "15"}}'}
    report = check(workspace, files | {"two/requirements.txt": "", "nginx.conf": sites(web=7001, other=7002)})
    assert links(report)[0][0] == "inferred"
    assert report["streams"][0]["links"][0]["from"] == "location / on web.example.com"


def test_a_stream_with_no_path_takes_the_route_that_is_named_like_its_file(workspace):
    handler = 'def get_all(self):\n    return Response(content_type="text/event-stream", app_iter=feed())\n'
    files = {"stream.py": handler, "requirements.txt": "", "nginx.conf": site({"/x/": "a", "/x/stream/": "b"})}
    assert worst(check(workspace, files)) == {"/x/stream/": "error"}


def test_a_variable_for_the_scheme_does_not_hide_the_upstream(workspace):
    text = site({"/": "one"}).replace("http://", "$scheme://")
    assert worst(check(workspace, TWO_PROGRAMS | {"nginx.conf": text})) == {"/": "error"}


@pytest.mark.parametrize(("port", "severity"), [(3080, "note"), (8000, "error"), (80, "error")])
def test_a_route_to_a_port_on_which_the_source_is_never_reached_is_a_guess(workspace, port, severity):
    files = {
        "compose.yaml": compose(edge=nginx(), b="build: one"),
        "nginx.conf": site({"/": f"b:8000 {TUNED}"}),
        "old/nginx.conf": site({"/talk": f"other:{port}"}),
    }
    assert worst(check(workspace, TWO_PROGRAMS | files)) == {"/talk": severity}
