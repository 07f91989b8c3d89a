import asyncio
import json
import subprocess
import sys

import pytest

import sselint
from sselint.live.origin import Origin, Script
from tests.live.servers import END, SSE_HEAD, playing
from tests.programs import free_port
from tests.topology.projects import site


def test_a_report_gives_the_commands_json(workspace):
    printed = workspace.write({"nginx.conf": site({"/sse": "app"})}).run("check", "--format", "json").stdout
    fixes = sselint.fix(write=False)
    assert sselint.lint().to_json() == printed
    assert isinstance(fixes.before, sselint.Report)
    assert json.loads(fixes.after.to_json())["findings"] == []


def test_importing_it_loads_no_client_and_no_template_engine():
    code = "import sys, sselint; print(sys.modules.keys() & {'asyncio', 'httpx', 'jinja2', 'yaml', 'click'})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize(
    ("script", "verdict", "status"), [(Script(silence=1.2), "streams", 0), (Script(dies=True), "cut", 1)]
)
def test_probe_gives_a_verdict_also_in_async_code(script, verdict, status):
    with Origin(lambda _: script) as origin:
        result = asyncio.run(asyncio.to_thread(sselint.probe, f"http://127.0.0.1:{origin.port}/", timeout="30s"))
    assert (result.verdict, result.exit_status) == (verdict, status), result.cause
    assert json.loads(result.to_json())["events"] == result.details["events"] == 2 - status


def test_no_connection_is_a_verdict():
    assert sselint.probe(f"http://127.0.0.1:{free_port()}/").verdict == "inconclusive"


@pytest.mark.parametrize(("data", "body"), [({"a": 1}, b'{"a": 1}'), ("@file", b"@file"), (b"\xff\n", b"\xff\n")])
def test_probe_sends_headers_and_a_body_as_they_are(data, body):
    requests = []
    with playing(SSE_HEAD, END, requests=requests) as port:
        sselint.probe(f"http://127.0.0.1:{port}/", data=data, headers={"X-Key": "k", "Accept-Encoding": None})
    head, _, sent = requests[0].partition(b"\r\n\r\n")
    assert (head[:5], sent, b"X-Key: k" in head, b"accept-encoding" in head.lower()) == (b"POST ", body, True, False)


@pytest.mark.parametrize(
    "wrong",
    [
        {"url": "ftp://127.0.0.1/"},
        {"url": None},
        {"timeout": 0},
        {"idle_timeout": "soon"},
        {"headers": ["X-Key: hush"]},
        {"headers": {"X-Key": "hush\r\nX-Other: 1"}},
        {"headers": {"@file": "hush"}},
        {"headers": {"X-Count": 0}},
        {"data": {"a": object()}},
        {"tool": "think"},
        {"mcp": True, "tool": "think", "arguments": "hush"},
        {"preset": "other"},
    ],
)
def test_probe_refuses_a_bad_argument_without_quoting_a_secret(wrong):
    with pytest.raises(sselint.InputError) as refusal:
        sselint.probe(**{"url": f"http://127.0.0.1:{free_port()}/", **wrong})
    assert "hush" not in str(refusal.value)
