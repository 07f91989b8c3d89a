import os
import subprocess
import sys

import pytest

from tests.nginx.configs import GOOD, main, site


@pytest.mark.parametrize(
    ("files", "path"),
    [
        ({}, "missing.conf"),
        ({}, "."),
        ({"a.conf": ""}, "a.conf"),
        ({"a.txt": "Some prose, and no config."}, "a.txt"),
        ({"a.bin": bytes(range(256))}, "a.bin"),
        ({"a.conf": "proxy_buffering on;"}, "a.conf"),
        ({"a.conf": main("include sites.conf;")}, "a.conf"),
    ],
)
def test_what_was_not_read_is_not_clean(workspace, files, path):
    report = workspace.write(files).report("nginx", path)
    assert (report["status"], len(report["problems"])) == (2, 1)


def test_a_whole_config_without_a_proxy_is_clean(workspace):
    assert workspace.run("nginx", "-", stdin=main("server { root /srv; }")).exit_code == 0


def test_only_the_hook_passes_on_a_project_without_config(workspace):
    workspace.write({"README.md": "Hello"})
    assert (workspace.run("check").exit_code, workspace.run("check", "--allow-empty").exit_code) == (2, 0)


@pytest.mark.parametrize("option", [("--think-gap", "5min"), ("--stream", "mcp"), ("--select", "x"), ("--format", "x")])
def test_a_usage_error_prints_no_report(workspace, option):
    result = workspace.run("nginx", "-", "--format", "json", *option, stdin=site())
    assert (result.exit_code, result.stdout) == (2, "")


def test_a_fingerprint_survives_moved_lines_and_another_directory(workspace, monkeypatch):
    workspace.write({"web/a.conf": site() + site(listen="81"), ".git/HEAD": ""})
    before = [finding["fingerprint"] for finding in workspace.report("nginx", ".")["findings"]]
    workspace.write({"web/a.conf": "# moved\n\n" + site("proxy_read_timeout 5s;") + site(listen="81")})
    monkeypatch.chdir("web")
    assert [finding["fingerprint"] for finding in workspace.report("nginx", "a.conf")["findings"]] == before
    assert len(set(before)) == 6


def test_text_shows_the_rule_the_line_its_origin_and_the_change(workspace):
    output = workspace.run("nginx", "-", stdin=site(GOOD.partition("proxy_read")[0], "proxy_read_timeout 5s;")).stdout
    for part in (
        "cut: location /sse",
        "error[nginx-read-timeout]",
        "3 | proxy_read_timeout 5s;",
        "inherited from the server block",
        'add "proxy_read_timeout 300s;"',
    ):
        assert part in output
    assert output.endswith("Judged 1 file, 1 route, 1 stream: 1 error.\n")


def test_colour_is_ours_alone_and_obeys_no_color(workspace, monkeypatch):
    config = site("proxy_read_timeout 5s; # SSE \x1b]0;title\x07 \x1b[2J")
    monkeypatch.setenv("FORCE_COLOR", "1")
    output = workspace.run("nginx", "-", stdin=config).stdout
    assert "\x1b[1;31m" in output
    assert not any(code in output for code in ("\x1b]", "\x1b[2J", "\x07"))
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in workspace.run("nginx", "-", stdin=config).stdout


def test_a_closed_pipe_keeps_the_exit_status_and_prints_nothing(workspace):
    workspace.write({"a.conf": site()})
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-m", "sselint", "nginx", "a.conf"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_linting_nginx_imports_no_heavy_library(workspace):
    workspace.write({"a.conf": site()})
    command = [sys.executable, "-X", "importtime", "-m", "sselint", "check"]
    imported = {
        line.split("|")[-1].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "crossplane" in imported
    assert not imported & {"yaml", "jinja2", "boto3", "httpx", "tree_sitter", "regex"}


def test_a_stream_that_unread_input_may_route_is_a_notice(workspace):
    report = workspace.write({"a.conf": site(GOOD), "b.conf": site() + "}"}).report("nginx", ".", "--stream", "/x")
    assert (report["status"], report["findings"]) == (2, [])
    assert any("GET /x reaches no proxying route" in notice for notice in report["notices"])


def test_a_directory_that_cannot_be_listed_is_a_problem(workspace, monkeypatch):
    def scandir(path, listing=os.scandir):
        if str(path).endswith("sites-enabled"):
            raise PermissionError(13, "Permission denied", path)
        return listing(path)

    workspace.write({"sites-available/app": site(GOOD), "sites-enabled/.keep": ""})
    monkeypatch.setattr(os, "scandir", scandir)
    report = workspace.report("nginx", ".")
    assert report["status"] == 2
    assert {problem["file"] for problem in report["problems"]} == {"sites-enabled"}


def test_text_cites_the_stream_that_a_finding_is_about(workspace):
    streams = "streams: [{url: /safe, origin_headers: {X-Accel-Buffering: 'no'}}, /bare]"
    workspace.write(
        {"a.conf": site("proxy_http_version 1.1; proxy_read_timeout 1h;", path="/"), ".sselint.yaml": streams}
    )
    output = workspace.run("nginx", ".").stdout
    assert "affects: 1 stream (GET /bare)\n  = declared: GET /bare (.sselint.yaml:1)\n" in output
