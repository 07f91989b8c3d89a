"""How short the report for people is, and what it leads with."""

import json
import re

import pytest

from tests.topology.projects import TUNED, app, compose, nginx, program, site

PUBLISHED = {"compose.yaml": compose(a=nginx(), api="build: api, ports: ['8000:8000']")}


def headings(output):
    return re.findall(r"(?m)^(\w+)\[([\w-]+)\]", output)


def test_a_fault_is_told_once_with_its_streams_counted(workspace):
    workspace.write({"nginx.conf": site({"/api/": "api"}), "main.py": app(*(f"/api/{n}/out" for n in range(25)))})
    output = workspace.run("check").stdout
    assert output.count("[nginx-read-timeout]") == 1
    assert "affects: 25 streams (POST /api/0/out, POST /api/1/out, POST /api/2/out and 22 more)" in output
    assert output.splitlines()[1].startswith("  change: ")
    assert "POST /api/24/out" in workspace.run("check", "--verbose").stdout
    assert "Affects 25 streams" in workspace.run("check", "--format", "markdown").stdout


def test_a_line_that_breaks_many_routes_is_one_fault(workspace):
    routes = {f"/{n}/sse": "app proxy_buffering off; proxy_http_version 1.1;" for n in range(30)}
    workspace.write({"nginx.conf": site(routes, "proxy_read_timeout 9s;")})
    output = workspace.run("check").stdout
    assert headings(output) == [("error", "nginx-read-timeout")]
    assert (output.count("= cut: "), "20 more routes" in output, "30 streams (" in output) == (10, True, True)
    assert workspace.run("check", "-v").stdout.count("= cut: ") == 30
    assert workspace.run("check", "--format", "markdown").stdout.count("nginx-read-timeout") == 1
    assert len(workspace.report("check")["findings"]) == 30


def test_the_same_fault_on_another_line_names_that_line(workspace):
    slow = "app proxy_buffering off; proxy_http_version 1.1;\nproxy_read_timeout 9s;"
    output = workspace.write({"nginx.conf": site({"/a/sse": slow, "/b/sse": slow})}).run("check").stdout
    assert "= cut: location /b/sse on 80 (nginx.conf:4), set at nginx.conf:5\n" in output


def test_errors_come_first_and_a_note_takes_one_line(workspace):
    config = site(
        {"/a/": "api:8000 proxy_http_version 1.1;", "/b/": "api:8000 proxy_http_version 1.1; proxy_read_timeout 9s;"}
    )
    output = workspace.write({**PUBLISHED, **program("api", "/a/x", "/b/x"), "nginx.conf": config}).run("check").stdout
    assert [severity for severity, _ in headings(output)] == ["error", "error", "warning", "note"]
    assert re.search(r"note\[compose-published-upstream\].*\(compose.yaml:3\)\ninfo", output)
    for options in (["--verbose"], ["--fail-on", "note"]):
        assert "change: publish it as" in workspace.run("check", *options).stdout


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_a_published_port_comes_after_a_stream_that_may_be_broken(workspace, form):
    balancers = "".join(f'resource "aws_lb" "{name}" {{}}\n' for name in "xy")
    files = {**PUBLISHED, **program("api", "/a/x"), "nginx.conf": site({"/a/": f"api:8000 {TUNED}"}), "z.tf": balancers}
    result = workspace.write(files).run("check", "--format", form)
    assert result.exit_code == 0
    assert result.stdout.index("alb-idle-timeout") < result.stdout.index("compose-published-upstream")


@pytest.mark.parametrize("form", ["text", "markdown", "github"])
def test_quiet_says_nothing_on_a_pass(workspace, form):
    workspace.write({**PUBLISHED, **program("api", "/a/x"), "nginx.conf": site({"/a/": f"api:8000 {TUNED}"})})
    result = workspace.run("check", "--quiet", "--format", form)
    assert (result.exit_code, result.output) == (0, "")


def test_quiet_keeps_what_fails_and_what_could_not_be_read(workspace):
    config = site({"/a/": "api:8000 proxy_http_version 1.1;"})
    workspace.write({**PUBLISHED, **program("api", "/a/x"), "nginx.conf": config})
    output = workspace.run("check", "-q", "--fail-on", "error").output
    assert (headings(output), "info:" in output, "Judged" in output) == (
        [("error", "nginx-read-timeout")],
        False,
        False,
    )
    assert set(workspace.report("check", "-q")["rules"]) == {"nginx-read-timeout", "nginx-buffering"}
    assert workspace.run("check", "-q", "--fix").output == ""
    assert json.loads(workspace.run("check", "-q", "--format", "sarif").output)["runs"][0]["results"] == []
    result = workspace.run("check", "-q", ".", "missing.conf")
    assert (result.exit_code, result.output) == (2, "cannot check: missing.conf: no such file or directory\n")


def test_many_inputs_skipped_for_one_reason_take_one_line(workspace):
    workspace.write({f"{n:02}.conf": site({"/sse": f"app {TUNED}"}) for n in range(12)})
    workspace.write({f"{n:02}.conf.bak": site({"/sse": "app"}) for n in range(12)})
    output = workspace.run("check").stdout
    assert (output.count(": not checked"), "00.conf.bak, 01.conf.bak and 10 more: not checked" in output) == (1, True)
    assert workspace.run("check", "--verbose").stdout.count(": not checked") == 12
