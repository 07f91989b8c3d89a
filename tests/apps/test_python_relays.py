"""Each relay is judged, and then run in front of an upstream that is silent for a while."""

import sys
import textwrap

import pytest

from tests.apps.rig import CUT, HELD, STREAMS, example, seen
from tests.programs import free_port, listening

WHOLE, IDLE, TOTAL = "relay-whole-body", "relay-read-timeout", "relay-abort-timeout"
HEAD = """
import json, os
import aiohttp, httpx, requests
from fastapi import FastAPI
from fastapi.responses import Response, StreamingResponse

URL = os.environ["UPSTREAM"]
app = FastAPI()
"""
HANDLER = """
@app.get("/{name}")
async def {name}():
{body}
    return StreamingResponse(body(), media_type="text/event-stream")
"""
HTTPX = """
    async def body():
        async with httpx.AsyncClient(%s) as client, client.stream("GET", URL%s) as answer:
            async for chunk in answer.aiter_bytes(%s):
                yield chunk
"""
REQUESTS = """
    answer = requests.get(URL%s)
    if answer.status_code != 200:
        return Response(answer.text, 502)
    %s
    def body():
        yield from answer.iter_content(None)
"""
AIOHTTP = """
    async def body():
        async with aiohttp.ClientSession(%s) as session:
            async with session.get(URL) as answer:
                %s
"""
PIECES = "async for line in answer.content: yield line"
RELAYS = {
    "httpx_unlimited": (HTTPX % ("timeout=None", "", ""), None),
    "httpx_short": (HTTPX % ("timeout=0.5", "", ""), IDLE),
    "httpx_call_beats_client": (HTTPX % ("timeout=0.5", ", timeout=httpx.Timeout(1, read=None)", ""), None),
    "httpx_fills_chunks": (HTTPX % ("timeout=None", "", "1024"), WHOLE),
    "requests_streaming": (REQUESTS % (", stream=True, timeout=(0.5, None)", ""), None),
    "requests_waiting": (REQUESTS % ("", ""), WHOLE),
    "requests_logging": (REQUESTS % (", stream=True", "print(answer.text)"), WHOLE),
    "requests_short": (REQUESTS % (", stream=True, timeout=0.5", ""), IDLE),
    "aiohttp_unlimited": (AIOHTTP % ("timeout=aiohttp.ClientTimeout(connect=0.5)", PIECES), None),
    "aiohttp_total": (AIOHTTP % ("timeout=aiohttp.ClientTimeout(total=0.5)", PIECES), TOTAL),
    "aiohttp_idle": (AIOHTTP % ("timeout=aiohttp.ClientTimeout(sock_read=0.5)", PIECES), IDLE),
    "aiohttp_collecting": (AIOHTTP % ("", "for line in [one async for one in answer.content]: yield line"), WHOLE),
}
SDK = """
    from openai import AsyncOpenAI
    client = AsyncOpenAI(%s)
    async def body():
        answer = await client.chat.completions.create(model="small", messages=[], stream=True)
        %s
"""
AT_ONCE = "async for piece in answer: yield piece.text"
DRAINED = "pieces = []\n        async for one in answer: pieces.append(one)\n        for one in pieces: yield one.text"


def source(**bodies):
    return HEAD + "".join(HANDLER.format(name=name, body=body) for name, body in bodies.items())


def rules(workspace, body, *options):
    return workspace.write({"relay.py": source(chat=body), "requirements.txt": "fastapi"}).report("check", *options)[
        "rules"
    ]


@pytest.fixture(scope="module")
def relays(tmp_path_factory):
    home, upstream, port = tmp_path_factory.mktemp("relays"), free_port(), free_port()
    (home / "app.py").write_text(example("gunicorn-blocked-loop", "good", {"sleep(45)": "sleep(1.5)"})["app.py"])
    (home / "relay.py").write_text(source(**{name: body for name, (body, _) in RELAYS.items()}))
    uvicorn, variables = [sys.executable, "-m", "uvicorn", "--port"], {"UPSTREAM": f"http://127.0.0.1:{upstream}/chat"}
    with (
        listening([*uvicorn, str(upstream), "app:app"], upstream, home),
        listening([*uvicorn, str(port), "relay:app"], port, home, variables),
    ):
        yield f"http://127.0.0.1:{port}/"


@pytest.mark.parametrize("name", RELAYS)
def test_the_verdict_is_what_a_client_sees(workspace, relays, name):
    body, rule = RELAYS[name]
    assert rules(workspace, body) == ({rule: "error"} if rule else {})
    assert seen(relays + name) == {None: STREAMS, WHOLE: HELD}.get(rule, CUT)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (HTTPX % ("", "", ""), {IDLE: "error"}),
        (HTTPX % ("**settings", "", ""), {IDLE: "note"}),
        (HTTPX % ("timeout=float(os.getenv('LIMIT', '600'))", "", ""), {}),
        (HTTPX.replace("httpx.AsyncClient", "pool.take") % ("", "", ""), {IDLE: "note"}),
        (REQUESTS % (", stream=wanted", ""), {}),
        (SDK % ("", AT_ONCE), {}),
        (SDK % ("timeout=60", AT_ONCE), {IDLE: "error"}),
        (SDK % ("", DRAINED), {WHOLE: "error"}),
        ("    def body():\n        for item in httpx.get(URL).json(): yield item", {}),
        ("    def body():\n        while True: yield httpx.get(URL).text", {}),
    ],
)
def test_clients(workspace, body, expected):
    assert rules(workspace, body) == expected


def test_a_generator_in_another_file(workspace):
    workspace.write({"model.py": "import httpx\n" + textwrap.dedent(HTTPX % ("", "", "")).replace("body", "ask")})
    body = "    from model import ask\n    async def body():\n        async for chunk in ask(): yield chunk"
    assert rules(workspace, body) == {IDLE: "error"}


def test_a_method_uses_the_client_of_its_own_class(workspace):
    model = """
        import httpx
        class Health:
            def __init__(self): self.client = httpx.Client(timeout=1)
        class Model:
            def __init__(self): self.client = httpx.Client(timeout=%s)
            def ask_model(self):
                with self.client.stream("GET", URL) as answer:
                    yield from answer.iter_raw()
    """
    for timeout, expected in ((30, {IDLE: "error"}), (None, {})):
        workspace.write({"model.py": model % timeout})
        assert rules(workspace, "    def body(): yield from app.state.model.ask_model()") == expected


def test_an_sdk_drops_the_heartbeat(workspace):
    declared = ("--stream", "/chat", "--heartbeat", "15s")
    assert rules(workspace, SDK % ("", AT_ONCE), *declared) == {"relay-dropped-heartbeat": "note"}
    assert rules(workspace, HTTPX % ("timeout=30", "", ""), *declared) == {}


@pytest.mark.parametrize(("options", "expected"), [("", {IDLE: "error"}), ("timeout=None", {})])
def test_a_client_that_is_kept_on_the_apps_state(workspace, options, expected):
    body = HTTPX.replace("httpx.AsyncClient(%s) as client, client", "app.state.pool") % ("", "")
    startup = f"def start(api):\n    api.state.pool = httpx.AsyncClient({options})\n"
    workspace.write({"app.py": HEAD + HANDLER.format(name="feed", body=body), "startup.py": startup})
    assert workspace.report("check")["rules"] == expected
