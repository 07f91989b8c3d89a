"""The relay that all languages share, tried with a runtime that the tests make up."""

import sys
from types import SimpleNamespace

import pytest

from sselint.model import Origin, Setting
from sselint.platforms import apps
from sselint.platforms.apps.relay import relay_hops
from sselint.platforms.relays.relayed import Relayed, read_timeout

STREAM = """
    import asyncio
    from fastapi import FastAPI
    from fastapi.responses import StreamingResponse
    app = FastAPI()

    @app.get("%s")
    def stream():
        async def events():
            while True:
                yield %r
                await asyncio.sleep(10)
        return StreamingResponse(events(), media_type="text/event-stream")
"""
PING, EVENT = ": ping\n\n", "data: 1\n\n"
NGINX = "server { location = /chat { proxy_pass http://web:8000; proxy_buffering off; proxy_http_version 1.1; } }"


@pytest.mark.parametrize(
    ("url", "relay_sends", "parses", "rules"),
    [
        ("http://model:8000/v1/answer", EVENT, False, set()),
        ("\0/v1/answer?q=\0", EVENT, False, set()),
        ("http://model:8000/v1/answer", EVENT, True, {"relay-dropped-heartbeat", "nginx-read-timeout"}),
        ("http://model:8000/v1/answer", PING, True, set()),
        ("https://api.example.com/v1/answer", EVENT, False, {"relay-read-timeout", "nginx-read-timeout"}),
        ("http://model:8000/v1/other", PING, False, {"relay-read-timeout"}),
    ],
)
def test_whose_heartbeat_reaches_which_limit(workspace, monkeypatch, url, relay_sends, parses, rules):
    def hops(app):
        span = app.code.start.span
        idle = read_timeout(Setting("timeout", 30, Origin.EXPLICIT, span), "raise it")
        if app.root.endswith("web"):
            yield from relay_hops(app, Relayed(span, [url], idle=idle, parses=span if parses else None))

    monkeypatch.setattr(apps, "RUNTIMES", {"toy": apps.Runtime((".py",), ())})
    monkeypatch.setitem(sys.modules, f"{apps.__name__}.toy", SimpleNamespace(hops=hops))
    files = {"web/main.py": STREAM % ("/chat", relay_sends), "model/main.py": STREAM % ("/v1/answer", PING)}
    files |= {"web/requirements.txt": "fastapi", "model/requirements.txt": "fastapi", "nginx.conf": NGINX}
    assert set(workspace.write(files).report("check")["rules"]) == rules
