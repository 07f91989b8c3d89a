"""The examples of the Node, Bun and Next.js rules, in the real servers."""

import os
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest

from tests.apps.rig import CUT, HELD, STREAMS, example, seen, served
from tests.programs import each_binary, free_port, listening

KINDS = pytest.mark.parametrize("kind", ["bad", "good"])
QUIET = {"NEXT_TELEMETRY_DISABLED": "1", "DO_NOT_TRACK": "1"}
NEXT = ["node", "node_modules/next/dist/bin/next"]
PAGE = """export default function handler(req, res) {
  res.writeHead(200, { "Content-Type": "text/event-stream", ...req.query });
  res.write("data: one\\n\\n");
  setTimeout(() => res.end("data: time\\n\\n"), 500);
}"""


class Upstream(BaseHTTPRequestHandler):
    """Answers a POST as a model's API does, with a comment between two events."""

    def do_GET(self, events=(b"data: one\n\n", b"data: time\n\n")):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(events[0])
            time.sleep(1)
            self.wfile.write(events[1])

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET((b'data: {"text": "one"}\n\n: ping\n\n', b'data: {"text": "time"}\n\n'))


@pytest.fixture(scope="module")
def upstream():
    with ThreadingHTTPServer(("127.0.0.1", 0), Upstream) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


def lay_out(directory, files):
    installed = os.environ.get("SSELINT_TEST_NPM") or pytest.skip("SSELINT_TEST_NPM is not set")
    if not (directory / "node_modules").exists():
        (directory / "node_modules").symlink_to(Path(installed, "node_modules").resolve())
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return directory


@KINDS
@pytest.mark.parametrize(
    ("rule", "fault"),
    [
        ("express-compression", HELD),
        ("fastify-compress", HELD),
        ("hono-compress", HELD),
        ("hono-etag", HELD),
        ("koa-compress", HELD),
        ("node-proxy-timeout", CUT),
        ("node-socket-timeout", CUT),
        ("relay-read-timeout", CUT),
    ],
)
def test_only_the_bad_example_fails(tmp_path, upstream, rule, fault, kind):
    port = free_port()
    files = example(
        rule, kind, {":9000": f":{upstream}", "30_000": 400, "(8000": f"({port}", "port: 8000": f"port: {port}"}
    )
    if '"hono": "4.6' in files["package.json"]:
        files["server.js"] = files["server.js"].replace('from "hono', 'from "hono-4.6')
    assert served(["node", "server.js"], port, lay_out(tmp_path, files)) == (fault if kind == "bad" else STREAMS)


@pytest.mark.parametrize(("encoding", "expected"), [("identity", HELD), ("none", STREAMS)])
def test_which_encoding_keeps_compression_off(tmp_path, encoding, expected):
    port = free_port()
    header = {'"Cache-Control": "no-cache"': f'"Content-Encoding": "{encoding}"', "8000": port}
    assert (
        served(["node", "server.js"], port, lay_out(tmp_path, example("express-compression", "bad", header)))
        == expected
    )


@KINDS
def test_an_sdk_drops_comments(tmp_path, upstream, kind):
    port = free_port()
    files = example("relay-dropped-heartbeat", kind, {":9000": f":{upstream}", "(8000": f"({port}"})
    with listening(["node", "server.js"], port, lay_out(tmp_path, files)):
        body = httpx.get(f"http://127.0.0.1:{port}/chat", timeout=30).text
    assert ("time" in body, ": ping" in body) == (True, kind == "good")


@KINDS
@each_binary("bun", only_last=True)
def test_bun_closes_a_silent_stream(workspace, bun, kind):
    port = free_port()
    # Bun looks at its limits every four seconds.
    files = example("bun-idle-timeout", kind, {"20_000": 6000, "port: 8000": f"port: {port}, idleTimeout: 1"})
    found = served([bun, "server.js"], port, workspace.write(files).path, variables=QUIET)
    assert found == (CUT if kind == "bad" else STREAMS)


@pytest.fixture(scope="module")
def next_app(tmp_path_factory, upstream):
    """The rewrites are fixed by the build. The other settings are read at each start."""
    files = example("nextjs-compress", "bad", {"9000": upstream}) | {"pages/api/own.js": PAGE, "package.json": "{}"}
    home = lay_out(tmp_path_factory.mktemp("next"), files)
    subprocess.run([*NEXT, "build", "--webpack"], cwd=home, env=os.environ | QUIET, check=True, capture_output=True)
    return home


@pytest.mark.parametrize(
    ("rule", "kind", "expected"),
    [
        (
            "nextjs-compress",
            "bad",
            {
                "chat": HELD,
                "own": HELD,
                "own?Cache-Control=no-transform": STREAMS,
                "own?Content-Encoding=none": STREAMS,
            },
        ),
        ("nextjs-compress", "good", {"chat": STREAMS, "own": STREAMS}),
        ("nextjs-proxy-timeout", "bad", {"chat": CUT}),
        ("nextjs-proxy-timeout", "good", {"chat": STREAMS}),
    ],
)
def test_next_js(next_app, upstream, rule, kind, expected):
    port = free_port()
    lay_out(next_app, example(rule, kind, {"9000": upstream, " 30_000": " 400"}))
    with listening([*NEXT, "start", "-H", "127.0.0.1", "-p", str(port)], port, next_app, QUIET):
        assert {path: seen(f"http://127.0.0.1:{port}/api/{path}") for path in expected} == expected
