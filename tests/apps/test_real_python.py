"""The examples of the Python rules, in the real servers."""

import os
import sys

import pytest

from tests.apps.rig import CUT, HELD, STREAMS, example, seen, served
from tests.programs import each_binary, free_port, listening

KINDS = pytest.mark.parametrize("kind", ["bad", "good"])
UVICORN = "uvicorn --host 127.0.0.1 --port {port} "
GUNICORN = "gunicorn --preload --bind 127.0.0.1:{port} "
DJANGO = {"DJANGO_SETTINGS_MODULE": "settings"}


def seen_under(workspace, command, files, variables=None):
    port = free_port()
    words = [sys.executable, "-m", *command.format(port=port).split()]
    with listening(words, port, workspace.write(files).path, variables):
        # Flask-Compress offers a stream no gzip.
        return seen(f"http://127.0.0.1:{port}/chat", headers={"Accept-Encoding": "gzip, deflate"})


@KINDS
@pytest.mark.parametrize(
    ("rule", "command"),
    [
        ("django-generator", UVICORN + "--factory django.core.asgi:get_asgi_application"),
        ("django-gzip", GUNICORN + "django.core.wsgi:get_wsgi_application()"),
        ("flask-compress", GUNICORN + "app:app"),
        ("python-middleware-reads-body", UVICORN + "app:app"),
    ],
)
def test_only_the_bad_example_is_held(workspace, rule, command, kind):
    assert seen_under(workspace, command, example(rule, kind), DJANGO) == (HELD if kind == "bad" else STREAMS)


def test_django_holds_an_async_generator_under_wsgi(workspace):
    command = GUNICORN + "django.core.wsgi:get_wsgi_application()"
    assert seen_under(workspace, command, example("django-generator", "good"), DJANGO) == HELD


@pytest.mark.parametrize(("kind", "is_old", "expected"), [("bad", 1, HELD), ("good", 1, STREAMS), ("bad", 0, STREAMS)])
def test_only_an_old_starlette_holds(workspace, kind, is_old, expected):
    old = os.environ.get("SSELINT_TEST_OLD_FASTAPI") or pytest.skip("FastAPI 0.115.6 is not installed")
    variables = {"PYTHONPATH": old} if is_old else {}
    assert seen_under(workspace, UVICORN + "app:app", example("starlette-gzip", kind), variables) == expected


@KINDS
def test_a_blocked_uvicorn_worker_is_killed(workspace, kind):
    command = GUNICORN + "--timeout 3 -k uvicorn.workers.UvicornWorker app:app"
    files = example("gunicorn-blocked-loop", kind, {"sleep(45)": "sleep(6)"})
    assert seen_under(workspace, command, files) == (CUT if kind == "bad" else STREAMS)


@KINDS
@each_binary("uwsgi")
@pytest.mark.parametrize("rule", ["uwsgi-harakiri", "uwsgi-http-timeout"])
def test_uwsgi_cuts_only_the_bad_example(workspace, uwsgi, rule, kind):
    port = free_port()
    workspace.write(example(rule, kind, {":8000": f":{port}", "= 30\n": "= 1\n", "sleep(0.7)": "sleep(1)"}))
    assert served([uwsgi, "--ini", "uwsgi.ini"], port, workspace.path) == (CUT if kind == "bad" else STREAMS)
