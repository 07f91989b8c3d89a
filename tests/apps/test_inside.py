"""What every runtime relies on, tried with one that the tests make up."""

import sys
from types import SimpleNamespace

import pytest

from sselint.model import Limit, Origin, Setting
from sselint.platforms import apps
from sselint.platforms.apps.hop import AppHop

RULE = "gunicorn-timeout"
STREAM = """
    from flask import Flask, Response
    app = Flask(__name__)
    LIMIT = 5

    @app.get("/chat")
    def chat():
        return Response(tokens(), mimetype="text/event-stream", headers={%s})

    @app.post("/files/<name>")
    def plain(name):
        return fetch(name)
"""
APP = {"app.py": STREAM % "", "requirements.txt": "flask\n"}
NGINX = "server { location / { proxy_pass http://app:8000; proxy_buffering off; proxy_http_version 1.1; } }"


@pytest.fixture
def runtime(monkeypatch):
    """Gives each stream one hop at `LIMIT`, and keeps what it was asked about."""
    made = SimpleNamespace(asked=[], on_purpose=False)

    def hops(app):
        made.asked.append(app)
        file = app.files("python", b"LIMIT")[0]
        span = file.span(at := file.data.index(b"LIMIT"), at + 5)
        limit = Setting("LIMIT", 5, Origin.EXPLICIT, span)
        parts = {"max_duration": limit} if made.on_purpose else {"total": Limit(RULE, limit, "raise it")}
        yield AppHop("toy", "server", span, **parts)

    monkeypatch.setattr(apps, "RUNTIMES", {"toy": apps.Runtime((".py",), ("requirements.txt",))})
    monkeypatch.setitem(sys.modules, f"{apps.__name__}.toy", SimpleNamespace(hops=hops))
    return made


@pytest.mark.parametrize("options", [(), ("--stream", "/chat"), ("--stream", "/elsewhere")])
def test_a_sound_app_with_no_proxy_passes(workspace, options):
    report = workspace.write(APP).report("check", *options)
    assert (report["status"], report["findings"]) == (0, [])
    assert report["streams"] and all(stream["hops"] for stream in report["streams"])


def test_an_app_with_no_stream_is_nothing_to_check(workspace):
    assert workspace.write(APP | {"app.py": "print(1)"}).report("check")["status"] == 2


@pytest.mark.parametrize("proxy", [{}, {"nginx.conf": NGINX}])
@pytest.mark.parametrize(
    ("address", "handler"), [("/chat", "def chat"), ("POST /files/a", "def plain"), ("/elsewhere", None)]
)
def test_a_declared_stream_is_matched_to_its_route(workspace, runtime, proxy, address, handler):
    report = workspace.write(APP | proxy).report("check", "--stream", address)
    code = next(app for app in runtime.asked if app.request.is_declared).code
    assert (code and code.trail[0].text.partition("(")[0]) == handler
    assert report["rules"][RULE] == "error"
    assert [hop["name"] for hop in report["hops"] if hop["platform"] == "toy"] == ["server"]
    assert len(report["streams"]) == 1 + (address != "/chat")


@pytest.mark.parametrize("options", [(), ("--stream", "/chat")])
def test_a_limit_set_on_purpose_is_the_streams_length(workspace, runtime, options):
    runtime.on_purpose = True
    assert workspace.write(APP | {"nginx.conf": NGINX}).report("check", *options)["findings"] == []


def test_a_comment_in_source_silences_a_finding_and_no_source_is_edited(workspace, runtime):
    workspace.write(APP)
    before = (workspace.path / "app.py").read_text()
    assert workspace.run("check", "--fix").exit_code == 1
    assert (workspace.path / "app.py").read_text() == before
    workspace.write({"app.py": before.replace("LIMIT", f"# sselint: ignore[{RULE}] short\nLIMIT")})
    assert workspace.report("check")["status"] == 0


def test_the_handlers_headers_are_read(workspace, runtime):
    headers = {"Cache-Control": "no-cache, no-transform", "Content-Encoding": "identity"}
    workspace.write(APP | {"app.py": STREAM % f"{str(headers)[1:-1]}, 'Last-Modified': now()"}).run("check")
    assert runtime.asked[0].endpoint.headers == headers | {"Last-Modified": "now"}
