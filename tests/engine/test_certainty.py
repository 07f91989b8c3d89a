import pytest

from tests.nginx.configs import DEFAULT_FAULTS, GOOD, PASS, site

TWO = site(GOOD, f"location /chat {{ {PASS} }}")


def certainties(report):
    return [hop["certainty"] for hop in report["hops"]]


def test_with_no_stream_known_every_route_is_assumed_and_at_most_a_warning(workspace):
    report = workspace.report("nginx", "-", stdin=site(path="/"))
    assert report["rules"] == dict.fromkeys(DEFAULT_FAULTS, "warning")
    assert all(finding["message"].startswith("if this route streams") for finding in report["findings"])


def test_beside_a_known_stream_the_rest_get_no_finding_but_are_named(workspace):
    report = workspace.report("nginx", "-", stdin=TWO)
    assert (report["status"], certainties(report)) == (0, ["none", "detected"])
    assert "would break one: location /chat" in workspace.run("nginx", "-", stdin=TWO).stdout
    assert certainties(workspace.report("nginx", "-", "--all", stdin=TWO)) == ["assumed", "detected"]


def test_a_project_can_say_that_it_has_no_stream(workspace):
    report = workspace.write({"a.conf": site(), ".sselint.yaml": "streams: []"}).report("nginx", ".")
    assert (report["status"], certainties(report)) == (0, ["none"])


def test_a_comment_declares_a_stream(workspace):
    report = workspace.report("nginx", "-", stdin=site(server="# sselint: stream", path="/"))
    assert (certainties(report), report["rules"]) == (["declared"], DEFAULT_FAULTS)


def test_a_declaration_overrules_the_detection_of_the_same_stream(workspace):
    route = site("proxy_buffering off; proxy_http_version 1.1;")
    workspace.write({"a.conf": route, ".sselint.yaml": "streams: [{url: /sse/feed, heartbeat: 5s}]"})
    report = workspace.report("nginx", ".")
    assert (report["findings"], len(report["streams"])) == ([], 1)


def test_thousands_of_assumed_routes_are_summarised(workspace):
    config = "".join(f"location /{n} {{ {PASS} }}\n" for n in range(2000))
    output = workspace.run("nginx", "-", stdin=config).stdout
    assert "1,997 more routes" in output
    assert len(output.splitlines()) < 150


@pytest.mark.parametrize(("level", "status"), [("note", 1), ("warning", 0)])
def test_fail_on(workspace, level, status):
    assert workspace.run("nginx", "-", "--fail-on", level, stdin=site(GOOD + "gzip on;")).exit_code == status


@pytest.mark.parametrize("comment", ["The SSE endpoint is handled above", "Everything except streaming"])
def test_a_comment_about_another_route_is_no_evidence(workspace, comment):
    assert certainties(workspace.report("nginx", "-", stdin=site(server=f"# {comment}", path="/"))) == ["assumed"]
