"""The header and the heartbeat that a handler sends."""

import textwrap

import pytest

from sselint.model.http import UNKNOWN_INTERVAL

HEAD = 'app = FastAPI()\n@app.get("/feed")\nasync def feed():\n'
PLAIN = 'return StreamingResponse(events(), media_type="text/event-stream"%s)'


def python(body, before=""):
    return {"main.py": before + HEAD + textwrap.indent(textwrap.dedent(body).strip(), "    ") + "\n"}


@pytest.mark.parametrize(
    ("files", "sends"),
    [
        (python(PLAIN % ""), False),
        (python(PLAIN % ', headers={"x-accel-buffering": "no"}'), True),
        (python(PLAIN % ', headers={"X-Accel-Buffering": "yes"}'), False),
        (python('# "X-Accel-Buffering": "no"\n' + PLAIN % ""), False),
        (python(PLAIN % ", headers=HEADERS", 'HEADERS = {"X-Accel-Buffering": "no"}\n'), True),
        (python(PLAIN % "", 'def other():\n    return {"X-Accel-Buffering": "no"}\n'), False),
        (
            python(PLAIN % ", headers=HEADERS", "from a import HEADERS\n")
            | {"a.py": 'HEADERS = {"X-Accel-Buffering": "no"}'},
            True,
        ),
        (python(PLAIN % "", '@app.middleware("http")\ndef m(r):\n    r.headers["X-Accel-Buffering"] = "no"\n'), True),
        (python("return EventSourceResponse(events())"), True),
        ({"a.ts": 'class A { @Sse("feed") feed() {} }'}, True),
        ({"a.js": 'app.get("/feed", (c) => streamSSE(c, run));'}, False),
        ({"a.php": "<?php\nheader('Content-Type: text/event-stream');\nheader('X-Accel-Buffering: no');"}, True),
    ],
)
def test_header(endpoints, files, sends):
    [found] = endpoints(files)
    assert found.headers.get("X-Accel-Buffering") == ("no" if sends else None)


def loop(body):
    return python(
        "async def events():\n    while True:\n" + textwrap.indent(body, " " * 8) + "\n" + PLAIN % "", "GAP = 20\n"
    )


def express(body):
    return {"a.js": 'app.get("/feed", (req, res) => { res.type("text/event-stream"); %s });' % body}  # noqa: UP031


PING = 'yield ": ping\\n\\n"'
GO = """
    package main
    func feed(w http.ResponseWriter) {
        w.Header().Set("Content-Type", "text/event-stream")
        ticker := time.NewTicker(25 * time.Second)
        for { select { case <-ticker.C: fmt.Fprint(w, ": keep-alive\\n\\n") } }
    }
"""


@pytest.mark.parametrize(
    ("files", "seconds"),
    [
        (python("return EventSourceResponse(events())"), 15),
        (python("return EventSourceResponse(events(), ping=600)"), 600),
        (python("return EventSourceResponse(events(), ping=0)"), None),
        (python("return EventSourceResponse(events(), ping=settings.ping)"), UNKNOWN_INTERVAL),
        (python("return EventSourceResponse(events(), ping=int(os.getenv('PING', '20')))"), 20),
        (python("return EventSourceResponse(events(), ping=int(os.getenv('PING', '0')))"), None),
        (loop(f"try:\n    yield await wait_for(queue.get(), timeout=GAP)\nexcept TimeoutError:\n    {PING}"), 20),
        (loop(f"await sleep(1)\nif time.time() - last > 90:\n    {PING}"), 90),
        (loop(f"await sleep(1)\nif turns % 100 == 0:\n    {PING}"), None),
        (loop(f"await sleep(1)\nif turns == 100:\n    {PING}"), None),
        (loop(f"await sleep(settings.gap)\n{PING}"), UNKNOWN_INTERVAL),
        (loop(f"await sleep(0)\n{PING}"), None),
        (loop(f"yield await queue.get()\nawait sleep(settings.gap)\n{PING}"), None),
        (loop(f"yield await wait_for(queue.get(), timeout=None)\n{PING}"), None),
        (express('setInterval(() => res.write(":\\n\\n"), gap); setInterval(() => res.write(":\\n\\n"), 9000);'), 9),
        (loop(f"yield await queue.get()\nawait sleep(0.1)\n{PING}"), None),
        (loop('await sleep(1)\nyield f"data: {mapping}\\n\\n"'), None),
        (loop("await sleep(1)\nyield f\"data: {dumps({'id': job})}\\n\\n\""), None),
        (express('setInterval(() => res.write(": hi\\n\\n"), 30 * 1000);'), 30),
        (express('const ping = () => res.write(": hi\\n\\n"); setInterval(ping, 10_000);'), 10),
        (express('res.write(": connected\\n\\n"); setInterval(poll, 1000);'), None),
        (express('res.setHeader("Connection", "keep-alive"); setInterval(poll, 1000);'), None),
        ({"main.go": GO}, 25),
    ],
)
def test_heartbeat(endpoints, files, seconds):
    [found] = endpoints(files)
    assert found.heartbeat == seconds
