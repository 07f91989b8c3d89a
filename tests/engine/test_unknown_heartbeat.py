"""A heartbeat whose interval no file gives may or may not outrun an idle limit."""

import pytest

from tests.nginx.configs import site

FLOWS = "proxy_buffering off; proxy_http_version 1.1;"
HOLDS = "proxy_http_version 1.1; gzip on; gzip_types *;"
RULE = "nginx-read-timeout"


def project(workspace, gap="Number(process.env.PING_MS)", settings=FLOWS):
    app = f"""app.get("/sse/feed", (req, res) => {{
        res.type("text/event-stream");
        setInterval(() => res.write(": ping\\n\\n"), {gap});
    }});"""
    return workspace.write({"a.conf": site(settings), "package.json": "{}", "app.js": app})


@pytest.mark.parametrize(
    ("gap", "options", "severity"),
    [
        ("Number(process.env.PING_MS)", [], "note"),
        ("Number(process.env.PING_MS)", ["--stream", "/sse/feed"], "warning"),
        ("Number(process.env.PING_MS)", ["--heartbeat", "15s"], None),
        ("Number(process.env.PING_MS)", ["--heartbeat", "90s"], "error"),
        ("Number(process.env.PING_MS)", ["--think-gap", "30s"], None),
        ("90_000", [], "error"),
    ],
)
def test_a_short_limit_is_an_error_only_once_the_interval_is_known(workspace, gap, options, severity):
    report = project(workspace, gap).report("check", *options)
    assert report["rules"].get(RULE) == severity
    assert (report["streams"][0]["cuts_first"] is not None) == (severity == "error")


def test_no_heartbeat_outruns_a_limit_of_0(workspace):
    assert project(workspace, settings=f"{FLOWS} proxy_read_timeout 0;").report("check")["rules"][RULE] == "error"


def test_a_heartbeat_that_is_held_further_in_leaves_no_doubt(workspace):
    project(workspace, settings=f"{HOLDS} proxy_read_timeout 300s;").write(
        {".sselint.yaml": "client_idle_timeout: 60s"}
    )
    assert workspace.report("check")["rules"]["client-idle-timeout"] == "error"


def test_reports_give_no_figure_for_it(workspace):
    assert "heartbeat at an unknown interval" in project(workspace).run("routes").stdout


def test_a_fix_for_a_declared_stream_outlasts_the_think_gap(workspace):
    assert "proxy_read_timeout 300s;" in project(workspace).run("check", "--stream", "/sse/feed", "--diff").stdout
