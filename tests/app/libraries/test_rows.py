"""Each row of sselint/app/libraries.py against the library itself, on loopback and on a clock that skips the waits."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from sselint.app import libraries

HERE = Path(__file__).parent
ROWS = {name: row for name, row in vars(libraries).items() if isinstance(row, libraries.Library)}
IN_PYTHON = {name for name, row in ROWS.items() if row.source.endswith(".py")}
# How long each stream is left open. No interval divides it.
SECONDS = 125
PING = re.compile(r"(?m)^(?:: ?(?:ping.*|keep-?alive|heartbeat)?|event: (?:ping|keep-alive))\r?$")
# `createMcpHandler` hands the calls of older clients to the transport, which has a row of its own.
HANDLERS = ("MCP_SERVER_HANDLER", "MCP_HANDLER")
PROTOCOL = "2026-07-28"
META = {"io.modelcontextprotocol/protocolVersion": PROTOCOL, "io.modelcontextprotocol/clientCapabilities": {}}


@contextmanager
def serving(*command):
    with subprocess.Popen([*command, str(SECONDS)], stdout=subprocess.PIPE, text=True) as server:
        try:
            ports = server.stdout.readline().split()
            assert ports, "the server did not start"
            yield ports
        finally:
            server.kill()


@pytest.fixture(scope="module")
def python_ports():
    with serving(sys.executable, HERE / "serve.py") as ports:
        yield ports


@pytest.fixture(scope="module")
def node_ports(tmp_path_factory):
    installed = os.environ.get("SSELINT_TEST_NPM")
    if not installed:
        pytest.skip("SSELINT_TEST_NPM names no directory in which tests/package.json is installed")
    home = tmp_path_factory.mktemp("node")
    (home / "node_modules").symlink_to(Path(installed, "node_modules").resolve())
    with serving("node", "--no-warnings", shutil.copy(HERE / "serve.mjs", home)) as ports:
        yield ports


@pytest.fixture
def observe(request):
    """Whether a library sends the header, and how many pings. The first is None if it sends nothing at all."""

    def run(name, options=(), method=None, tool="wait"):
        ports = request.getfixturevalue("python_ports" if name in IN_PYTHON else "node_ports")
        url = f"http://127.0.0.1:{ports[-1 if name == 'AIOHTTP_SSE' else 0]}/{name}"
        method = method or ("POST" if "MCP" in name else "GET")
        headers = {"Accept": "text/event-stream, application/json", "Connection": "close"}
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool}}
        if name in HANDLERS:
            headers |= {"MCP-Protocol-Version": PROTOCOL, "Mcp-Method": "tools/call", "Mcp-Name": tool}
            call["params"]["_meta"] = {**META, "progressToken": 1}
        asked = {"params": {"options": json.dumps(dict(options))}, "json": call if method == "POST" else None}
        header, text = None, ""
        with (
            suppress(httpx.RemoteProtocolError),
            httpx.stream(method, url, headers=headers, timeout=30, trust_env=False, **asked) as response,
        ):
            # uvicorn's own answer for an app that was cut before it gave one.
            if response.status_code == 500:
                return None, 0
            assert response.headers["content-type"].startswith("text/event-stream"), response.read()
            header = response.headers.get("x-accel-buffering") == "no"
            assert ("no-transform" in response.headers.get("cache-control", "")) == ROWS[name].no_transform
            for chunk in response.iter_text():
                text += chunk
        return header, len(PING.findall(text))

    return run


def pinging(row):
    """The options under which a row says that it pings."""
    return dict([row.pings_if] if row.pings_if else [])


@pytest.mark.parametrize("name", ROWS)
def test_header_and_heartbeat(observe, name):
    row = ROWS[name]
    header, pings = observe(name, pinging(row), row.pings_on)
    # A handler that stays silent shows its header only once it is made to speak.
    header = observe(name, tool="report")[0] if header is None else header
    assert (header, pings) == (row.header, SECONDS // row.heartbeat if row.heartbeat else 0)


@pytest.mark.parametrize("name", [name for name, row in ROWS.items() if row.option])
def test_the_option_sets_the_interval(observe, name):
    row = ROWS[name]
    assert observe(name, {**pinging(row), row.option: 40 if name in IN_PYTHON else 40_000}) == (row.header, 3)


@pytest.mark.parametrize("name", HANDLERS)
def test_a_handler_is_silent_until_the_first_notification(observe, name):
    assert ROWS[name].pings_if or not ROWS[name].heartbeat
    assert observe(name) == (None, 0)
    assert observe(name, tool="report") == (ROWS[name].header, SECONDS // libraries.MCP_SERVER.heartbeat)


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("FASTAPI", {"returned": True}, (False, 0)),
        ("MCP_PYTHON", {"json_response": True}, (None, 0)),
        ("MCP_NODE", {"enableJsonResponse": True}, (None, 0)),
        ("MCP_NODE", {"keepAliveMs": 0}, (True, 0)),
        ("HONO_MCP", {}, (False, 0)),
        ("FASTIFY_SSE", {libraries.FASTIFY_SSE.route_switch: False}, (True, 0)),
    ],
)
def test_where_it_does_not_ping(observe, name, options, expected):
    assert observe(name, options) == expected


def test_the_manual_lists_every_library():
    page = (HERE.parents[2] / "docs/libraries.md").read_text(encoding="utf-8")
    assert [row.package for row in ROWS.values() if f"`{row.package}`" not in page] == []
