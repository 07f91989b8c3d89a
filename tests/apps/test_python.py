"""The spellings of what the Python rules look for, and of what only looks like it."""

import pytest

from tests.apps.rig import example

IMAGE = "FROM python\nWORKDIR /app\nCOPY . .\n"
GZIP = "app.add_middleware(GZipMiddleware)"


def severity(workspace, rule, replacing=None, files=None, of=None):
    """Of a rule, in a changed copy of a bad example."""
    own = example(of or rule, "bad")
    assert all(any(old in text for text in own.values()) for old in replacing or ())
    report = workspace.write(example(of or rule, "bad", replacing) | (files or {})).report("check")
    assert report["streams"] and not report["problems"]
    return report["rules"].get(rule)


@pytest.mark.parametrize(
    ("start", "ini", "expected"),
    [
        ("CMD uwsgi --http-socket :80 -t30", "", "error"),
        ("CMD uwsgi --ini app.ini --harakiri=0", "harakiri = 30", None),
        ("CMD uwsgi --harakiri 0 --ini app.ini", "harakiri = 30 ; short", "error"),
        ("CMD uwsgi app.ini --harakiri 0", "harakiri = 30", "error"),
        ("CMD uwsgi --ini /app/app.ini:events", "harakiri = 30\n[events]\nthreads = 9", None),
        ("CMD uwsgi --ini app.ini", "; harakiri = 30\nmule-harakiri = 30", None),
        ("CMD uwsgi --ini app.ini", "ini = :base\n[base]\nharakiri = 30", "error"),
        ("CMD uwsgi --ini app.ini", "ini = app.ini\nharakiri = 3600", None),
        ("ENV UWSGI_HARAKIRI=30\nCMD uwsgi --ini app.ini", "", "error"),
        ("ENV LIMIT=30 UWSGI_INI=app.ini\nCMD uwsgi", "harakiri = $(LIMIT)", "error"),
        ("CMD uwsgi --ini app.ini", "harakiri = $(LIMIT)", "note"),
        ("CMD uwsgi --ini app.ini", "if-env = LIMITED\nharakiri = 30\nendif =", "note"),
        ("CMD uwsgi -t 30 --yaml more.yml", "", "note"),
        ("CMD uwsgi --ini /etc/elsewhere.ini", "", "note"),
        ("CMD chown uwsgi /run && uvicorn app:app", "harakiri = 30", None),
    ],
)
def test_uwsgi_options(workspace, start, ini, expected):
    files = {"Procfile": "", "uwsgi.ini": "", "Dockerfile": IMAGE + start, "app.ini": "[uwsgi]\n" + ini}
    assert severity(workspace, "uwsgi-harakiri", files=files) == expected


@pytest.mark.parametrize(("socket", "expected"), [("http", "error"), ("http-socket", None), ("socket", None)])
def test_only_uwsgis_router_has_a_default_limit(workspace, socket, expected):
    files = {"Procfile": "", "uwsgi.ini": f"[uwsgi]\r\n{socket} = :80\r\n".encode("utf-8-sig")}
    assert severity(workspace, "uwsgi-http-timeout", files=files) == expected


@pytest.mark.parametrize(("flags", "expected"), [("--workers 2", "error"), ("--threads 2", None)])
@pytest.mark.parametrize(
    "files",
    [
        {"deploy/web.service": "[Service]\nExecStart=/srv/venv/bin/gunicorn app:app \\\n  FLAGS\n"},
        {"deploy/web.service": '[Service]\nEnvironment="GUNICORN_CMD_ARGS=FLAGS"\nExecStart=gunicorn app:app\n'},
        {"supervisor/web.conf": "[program:web]\ncommand=gunicorn app:app\n  FLAGS\nuser=web\n"},
        {
            "Dockerfile": IMAGE + "CMD supervisord -c run.conf",
            "run.conf": "[program:a]\ncommand=gunicorn FLAGS app:app",
        },
        {"render.yaml": "services:\n- type: web\n  startCommand: >-\n    gunicorn app:app\n    FLAGS\n"},
        {"railway.json": '{"deploy": {"startCommand": "flask db upgrade && gunicorn FLAGS app:app"}}'},
        {"fly.toml": '[processes]\r\n  app = "gunicorn FLAGS app:app"\r\n'},
        {".replit": 'run = "gunicorn app:app"\n[deployment]\nrun = [\n"sh", "-c",\n"gunicorn FLAGS app:app"]\n'},
        {"Procfile": 'web: GUNICORN_CMD_ARGS="FLAGS" gunicorn app:app'},
    ],
    ids=lambda files: next(iter(files)),
)
def test_where_a_start_command_is_written(workspace, files, flags, expected):
    files = {"Procfile": ""} | {name: text.replace("FLAGS", flags) for name, text in files.items()}
    assert severity(workspace, "gunicorn-timeout", files=files) == expected


def test_a_start_file_that_cannot_be_read_is_named(workspace):
    files = example("gunicorn-timeout", "bad") | {"render.yaml": "services:\n\t- startCommand: gunicorn app:app"}
    [skipped] = workspace.write(files).report("check")["skipped"]
    assert "a tab is used" in skipped["reason"]


def test_a_unit_starts_only_the_program_that_has_its_module(workspace):
    files = {"chat/app.py": example("gunicorn-timeout", "bad")["app.py"], "shop/store.py": ""}
    files |= {f"{name}/requirements.txt": "flask" for name in ("chat", "shop")}
    for module, rules in (("store", []), ("app", ["gunicorn-timeout"])):
        unit = {"deploy/a.service": f"ExecStart=gunicorn {module}:app"}
        assert list(workspace.write(files | unit).report("check")["rules"]) == rules


@pytest.mark.parametrize(
    ("replacing", "expected"),
    [
        ({"==0.115.6": ">=0.100"}, None),
        ({"==0.115.6": "==0.115.10"}, None),
        ({"==0.115.6": "==0.115.10\nstarlette<0.46"}, "error"),
        ({"==0.115.6": "==0.115.10", "text/event-stream": "application/x-ndjson"}, "error"),
        ({"==0.115.6": "==0.80.0", 'stream")': 'stream", headers={"Content-Encoding": "identity"})'}, "error"),
        ({GZIP: "# " + GZIP}, None),
        ({GZIP: "if settings.GZIP:\n    " + GZIP}, "note"),
        ({GZIP: "other = FastAPI()\nother.add_middleware(GZipMiddleware)"}, None),
        ({GZIP: "outer = FastAPI()\nouter.mount('/v1', app)\nouter.add_middleware(GZipMiddleware)"}, "error"),
        ({GZIP: "app.mount('/static', GZipMiddleware(StaticFiles()))"}, None),
        ({GZIP: "def prepare(api):\n    api.add_middleware(GZipMiddleware)\nprepare(app)"}, "error"),
        ({GZIP: "served = GZipMiddleware(app)"}, "error"),
        ({GZIP: "", "app = FastAPI()": "own = [Middleware(GZipMiddleware)]\napp = FastAPI(middleware=own)"}, "error"),
        ({"import GZipMiddleware": "import GZipMiddleware as Zip", GZIP: "app.add_middleware(Zip)"}, "error"),
        ({"fastapi.middleware.gzip": "my.middleware"}, None),
    ],
)
def test_starlettes_gzip(workspace, replacing, expected):
    assert severity(workspace, "starlette-gzip", replacing) == expected


LISTED = 'app.config["COMPRESS_MIMETYPES"] = ["text/html", "text/event-stream"]\n'


@pytest.mark.parametrize(
    ("replacing", "files", "expected"),
    [
        ({"Compress(app)": "zipper = Compress()\nzipper.init_app(app)"}, {}, "error"),
        ({"Compress(app)": ""}, {}, None),
        ({LISTED: ""}, {"config.py": 'class Config:\n    COMPRESS_MIMETYPES = {"text/event-stream"}'}, "error"),
        ({LISTED: "app.config.update(COMPRESS_STREAMS=False)\n" + LISTED}, {}, None),
        ({LISTED: 'app.config["COMPRESS_REGISTER"] = False\n' + LISTED}, {}, None),
        ({LISTED: 'app.config["COMPRESS_STREAMS"] = setting("ZIP")\n' + LISTED}, {}, "note"),
        ({LISTED + "Compress(app)": "Compress(app)\n" + LISTED}, {}, None),
        ({LISTED + "Compress(app)": "Compress(app)\n" + LISTED, "==1.26": "==1.14"}, {}, "error"),
        ({"==1.26": "==1.12"}, {}, None),
        ({LISTED: "", 'mimetype="text/event-stream"': 'mimetype="text/plain"'}, {}, "error"),
    ],
)
def test_flask_compress(workspace, replacing, files, expected):
    assert severity(workspace, "flask-compress", replacing, files) == expected


DECORATED = {
    "MIDDLEWARE = ": "# ",
    "def chat": "from django.views.decorators.gzip import gzip_page\n@gzip_page\ndef chat",
}


@pytest.mark.parametrize(
    ("replacing", "expected"),
    [
        ({"~=5.2.0": ">=6.1"}, None),
        ({"~=5.2.0": ">=5.2"}, "note"),
        ({"MIDDLEWARE = ": "# "}, None),
        ({"MIDDLEWARE = ": "if not DEBUG:\n    MIDDLEWARE += "}, "note"),
        (DECORATED, "error"),
    ],
)
def test_djangos_gzip(workspace, replacing, expected):
    assert severity(workspace, "django-gzip", replacing) == expected


@pytest.mark.parametrize(
    ("start", "replacing", "expected"),
    [
        ("daphne web.asgi:application", {}, "error"),
        ("gunicorn -k uvicorn.workers.UvicornWorker web.asgi", {}, "error"),
        ("gunicorn --threads 4 web.wsgi", {}, None),
        ("gunicorn --threads 4 web.wsgi", {"def tokens": "async def tokens"}, "error"),
        ("sh -c 'gunicorn --threads 4 web.wsgi & daphne web.asgi:application'", {}, None),
        ("daphne web.asgi:application", {"~=5.2.0": "~=4.1.0"}, None),
        ("daphne web.asgi:application", {"(tokens(),": "(as_async(tokens()),"}, None),
        ("daphne web.asgi:application", {"def tokens": "@as_async\ndef tokens"}, None),
        ("daphne web.asgi:application", {"(tokens(),": "((word for word in model.ask()),"}, "error"),
    ],
)
def test_djangos_generators(workspace, start, replacing, expected):
    assert severity(workspace, "django-generator", replacing, {"Procfile": f"web: {start}"}) == expected


@pytest.mark.parametrize(
    ("guard", "expected"),
    [
        ("response.status_code < 400", None),
        ('request.url.path in ("/health", "/docs") or request.method == "OPTIONS"', "error"),
        ('request.url.path.startswith("/ch")', None),
        ('not request.url.path.endswith("/chat")', "error"),
        ('response.headers.get("content-type") != "application/json"', None),
        ("not settings.LOG_BODIES", "note"),
    ],
)
def test_middleware_that_returns_before_it_reads(workspace, guard, expected):
    replacing = {"    body = ": f"    if {guard}:\n        return response\n    body = "}
    assert severity(workspace, "python-middleware-reads-body", replacing) == expected


@pytest.mark.parametrize(
    ("hook", "expected"),
    [
        ("@app.after_request\ndef log(response):\n    print(response.get_data())", "error"),
        (
            "@app.after_request\ndef log(response):\n    if not response.is_streamed:\n        print(response.data)",
            None,
        ),
        ("@admin.after_request\ndef log(response):\n    print(response.get_data())", None),
        ("def after_test(response):\n    print(response.get_data())", None),
    ],
)
def test_flask_hooks_that_read_the_body(workspace, hook, expected):
    replacing = {"def tokens": f"admin = Blueprint('admin', __name__)\n{hook}\n    return response\ndef tokens"}
    assert severity(workspace, "python-middleware-reads-body", replacing, of="gunicorn-timeout") == expected


@pytest.mark.parametrize(
    ("replacing", "expected"),
    [
        ({"sleep(45)": "sleep(5)"}, None),
        ({"time.sleep(45)": "while True:\n        time.sleep(1)\n        yield next_event()"}, "error"),
        ({"time.sleep(45)": "while True:\n        time.sleep(1)\n        yield await next_event()"}, None),
        ({"time.sleep(45)": "for step in range(9):\n        time.sleep(1)\n        yield step"}, None),
        ({"time.sleep(45)": "for step in range(90):\n        time.sleep(1)\n        yield step"}, "error"),
        ({"time.sleep(45)": "for line in answer.iter_lines():\n        yield line"}, "error"),
        ({"async def tokens": "def tokens"}, None),
        ({"gunicorn -k": "gunicorn -t 60 -k"}, None),
        ({"gunicorn -k uvicorn.workers.UvicornWorker": "uvicorn"}, None),
    ],
)
def test_what_blocks_the_loop(workspace, replacing, expected):
    assert severity(workspace, "gunicorn-blocked-loop", replacing) == expected


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("app.yml", "uwsgi:\r\n  master: true\r\n  harakiri: 30 # short\r\n", "error"),
        ("app.yml", "other:\n  harakiri: 30\nuwsgi:\n  master: true\n", None),
        ("app.xml", "<uwsgi><master/><harakiri>30</harakiri></uwsgi>", "error"),
        ("app.xml", "<uwsgi><!-- <harakiri>30</harakiri> --></uwsgi>", None),
    ],
)
def test_uwsgi_yaml_and_xml(workspace, name, text, expected):
    files = {"Procfile": f"web: uwsgi {name}", "uwsgi.ini": "", name: text}
    assert severity(workspace, "uwsgi-harakiri", files=files) == expected


@pytest.mark.parametrize("encoding", ["identity", ""])
def test_an_encoding_in_a_constant_keeps_gzip_off(workspace, encoding):
    kind = 'media_type="text/event-stream"'
    changes = {GZIP: f'{GZIP}\nraw = {{"Content-Encoding": "{encoding}"}}', kind: f"{kind}, headers=raw"}
    assert severity(workspace, "starlette-gzip", changes) is None
