"""Streams that a small library starts, or that a handler pipes from another service."""

import pytest

ORIGIN = """
from sse_starlette import EventSourceResponse
app = FastAPI()
@app.get("/rooms/{room}/feed")
def feed(room): return EventSourceResponse(words())
"""
ASK = 'axios.get(`${BASE}/rooms/${room}/feed`, { headers: { Accept: "text/event-stream" }, responseType: "stream" })'
CLIENT = f"export class Rooms {{ openFeed(room) {{ return {ASK}; }} }}"


def page(body):
    handler = f"export default async function handler(req, res) {{ {body} }}"
    return {"web/pages/api/chat/feed.ts": handler, "web/package.json": "{}", "web/lib/rooms.ts": CLIENT}


@pytest.mark.parametrize(
    "body",
    [
        f"const answer = await {ASK}; answer.data.pipe(res);",
        "const rooms = connect(); const body = await rooms.openFeed(req.query.room); body.pipe(res);",
    ],
)
def test_a_pipe_keeps_the_heartbeat_and_drops_the_headers(endpoints, body):
    found = endpoints(page(body) | {"api/main.py": ORIGIN, "api/requirements.txt": ""})
    assert {one.path: (bool(one.headers), one.heartbeat) for one in found} == {
        "/rooms/{room}/feed": (True, 15),
        "/api/chat/feed": (False, 15),
    }


@pytest.mark.parametrize(
    "body",
    [
        f"const answer = await {ASK}; res.writeHead(200, answer.headers); answer.data.pipe(res);",
        "const answer = await axios.get(AVATAR); answer.data.pipe(res);",
    ],
)
def test_other_pipes_show_no_stream(routes, body):
    assert routes(page(body)) == []


def test_use_next_sse(routes):
    text = 'import { createSSEHandler } from "use-next-sse";\nexport const GET = createSSEHandler((send) => send(1));'
    assert routes({"app/api/[team]/live/route.ts": text}) == ["GET /api/{team}/live"]


def test_remix_utils(endpoints):
    text = 'import { eventStream } from "remix-utils/sse/server";\n'
    text += "export function loader({ request }) { return eventStream(request.signal, listen); }"
    assert len(endpoints({"app/routes/live.ts": text})) == 1


@pytest.mark.parametrize(("source", "severity"), [("/:path*{/}?", "note"), ("/other", "warning")])
def test_next_config_can_send_the_unbuffering_header(workspace, source, severity):
    rule = f'{{ source: "{source}", headers: [{{ key: "X-Accel-Buffering", value: "no" }}] }}'
    files = {
        "app/api/live/route.ts": "export const GET = createSSEHandler(feed); // use-next-sse",
        "package.json": '{"dependencies": {"next": "15"}}',
        "next.config.js": f"module.exports = {{ async headers() {{ return [{rule}]; }} }};",
        "nginx.conf": "server { location / { proxy_pass http://app; proxy_http_version 1.1; } }",
    }
    assert workspace.write(files).report("check")["rules"]["nginx-buffering"] == severity
