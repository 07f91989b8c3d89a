"""`sselint routes`, and that the corrections that it offers work."""

import re

from tests.topology.projects import TUNED, app, program, site, worst

BALANCER = 'resource "aws_lb" "front" {}\n'


def offered(workspace):
    return re.findall(r"If wrong: (.*)", workspace.run("routes").stdout)


def test_streams_that_share_a_path_and_a_verdict_are_one_entry(workspace):
    paths = [f"/api/{number}/out" for number in range(20)]
    workspace.write({"nginx.conf": site({"/api/": "api", "/ok/": f"api {TUNED}"}), "main.py": app(*paths, "/ok/out")})
    output = workspace.run("routes").stdout
    assert output.startswith("POST /api/0/out and 19 other streams  think gap 240s\n")
    assert all(f"  POST {path}  detected at main.py:" in output for path in paths)
    assert (output.count("  cut     nginx"), output.count("  streams nginx")) == (1, 1)
    assert "inferred: the route spells the stream's path" in output
    assert workspace.run("routes", "--verbose").stdout.count("streams with text/event-stream") == 21


def test_another_verdict_at_the_same_hop_is_another_entry(workspace):
    config = "streams: [/api/a, {url: /api/b, heartbeat: 5s}, {url: /api/c, heartbeat: 9s}]"
    route = "api proxy_buffering off; proxy_http_version 1.1;"
    output = workspace.write({"nginx.conf": site({"/api/": route}), ".sselint.yaml": config}).run("routes").stdout
    assert output.startswith("GET /api/a  think gap 240s\n")
    assert "GET /api/b and 1 other stream  think gap 240s, heartbeat every 5s\n" in output
    assert "  GET /api/c  think gap 240s, heartbeat every 9s  declared" in output


def test_the_offered_line_takes_a_wrong_hop_off_the_path(workspace):
    workspace.write({"nginx.conf": site({"/sse": f"app {TUNED}"}), "main.tf": BALANCER})
    assert (workspace.run("check").exit_code, offered(workspace)) == (1, ['bypasses: ["ALB aws_lb.front"]'])
    report = workspace.write({".sselint.yaml": offered(workspace)[0]}).report("check")
    assert (report["status"], len(report["streams"][0]["hops"])) == (0, 1)


def test_the_offered_name_means_one_hop_only(workspace):
    files = {f"{name}.conf": site({"~ ^/chat/.*": name}, "listen 80;") for name in ("old", "new")}
    workspace.write({**files, "main.py": app("/chat/out")})
    (line,) = (line for line in offered(workspace) if "old.conf" in line)
    report = workspace.write({".sselint.yaml": line}).report("check")
    assert {hop["file"] for hop in report["hops"] if hop["certainty"] != "none"} == {"new.conf"}


def test_one_stream_can_bypass_a_hop_that_the_others_pass(workspace):
    workspace.write({"nginx.conf": site({"/api/": f"api {TUNED}"}), "main.tf": BALANCER})
    workspace.write(program("api", "/api/{room}/inside", "/api/outside"))
    config = f"streams:\n- url: POST /api/1/inside\n  {offered(workspace)[0]}\n"
    report = workspace.write({".sselint.yaml": config}).report("check")
    assert {one["url"]: len(one["hops"]) for one in report["streams"]} == {"/api/1/inside": 1, "/api/outside": 2}


def test_declaring_a_stream_confirms_a_guess(workspace):
    config = site({"/": "one"}, "server_name a.example;") + site({"/": "two"}, "server_name b.example;")
    workspace.write({"nginx.conf": config, "main.py": app("/talk")})
    assert "guessed: nothing says what stands behind it" in workspace.run("routes").stdout
    assert worst(workspace.report("check")) == {"/": "note"}
    assert worst(workspace.report("check", "--stream", "POST http://a.example/talk")) == {"/": "error"}


def test_hops_side_by_side_are_not_shown_as_a_row(workspace):
    workspace.write({f"{name}.conf": site({"/sse": "app"}, f"server_name {name}.example;") for name in "ab"})
    assert "  2 separate ways in:\n" in workspace.run("routes", "--stream", "/sse").stdout
    assert "ways in" not in workspace.run("routes", "--stream", "http://a.example/sse").stdout


def test_no_advice_is_given_where_none_is_needed(workspace):
    workspace.write({"nginx.conf": site({"/sse": f"app {TUNED}"})})
    output = workspace.run("routes", "--stream", "/sse", "--heartbeat", "5s").stdout
    assert ("survives" in output, "To correct" in output) == (False, False)
    assert "To correct" in workspace.write({"main.tf": BALANCER}).run("routes").stdout
