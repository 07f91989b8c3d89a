import shlex

import httpx
import pytest

from sselint.engine.rule_files import load_rule
from tests.programs import each_binary, free_port, listening
from tests.topology.projects import program

RULE = load_rule("gunicorn-timeout")
APP = {"app.py": RULE.bad.files["app.py"], "requirements.txt": "flask\n"}
IMAGE = "FROM python\nWORKDIR /app\nCOPY . .\n"


def severity(workspace, files, *options):
    return workspace.write(APP | files).report("check", *options)["rules"].get(RULE.id)


@each_binary("gunicorn")
@pytest.mark.parametrize("example", [RULE.bad, RULE.good], ids=["bad", "good"])
def test_real_gunicorn_cuts_only_the_bad_example(gunicorn, example, workspace):
    workspace.write(example.files)
    port, flags, body = free_port(), shlex.split(example.files["Procfile"])[2:], ""
    command = [gunicorn, "--bind", f"127.0.0.1:{port}", "--timeout", "1", *flags]
    with listening(command, port, workspace.path), httpx.stream("GET", f"http://127.0.0.1:{port}/chat") as response:
        try:
            for text in response.iter_text():
                body += text
        except httpx.TransportError:
            pass
    assert body.startswith("data: one")
    assert ("data: time" in body) is (example is RULE.good)


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("CMD gunicorn app:app", "error"),
        ('CMD ["python", "-m", "gunicorn", "-t120", "app:app"]', "error"),
        (
            'CMD ["sh", "-c", "flask db upgrade && exec /venv/bin/gunicorn -b :$PORT app:app; sleep --threads 4"]',
            "error",
        ),
        ("CMD gunicorn -k sync --threads=1 app:app", "error"),
        ('ENTRYPOINT ["gunicorn"]\nCMD ["--threads", "8", "app:app"]', None),
        ("CMD gunicorn --timeout 600 app:app", None),
        ("CMD gunicorn -k uvicorn.workers.UvicornWorker app:app", None),
        ('ENV GUNICORN_CMD_ARGS="--threads 4"\nCMD gunicorn app:app', None),
        ('ENV GUNICORN_CMD_ARGS="--threads 4"\nCMD gunicorn --threads 1 app:app', "error"),
        ("CMD gunicorn $FLAGS app:app", "note"),
        ("CMD gunicorn --threads $THREADS app:app", "note"),
        ("CMD gunicorn -c /etc/elsewhere.py app:app", "note"),
    ],
)
def test_start_commands(workspace, start, expected):
    assert severity(workspace, {"Dockerfile": IMAGE + start}) == expected


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("workers = 2\ndef hook(server):\n    threads = 4", "error"),
        ("import os\nN = 4\nthreads = int(os.environ.get('THREADS', N))", None),
        ("import os\nif os.cpu_count() > 1:\n    threads = 4", "note"),
        ("threads = cpu_count() * 2", None),
        ("threads = how_many() * 2", "note"),
        ("threads = max(1, int(os.getenv('THREADS') or 1))", "error"),
        ("threads = int(os.getenv('THREADS', default='4'))", None),
        ("threads = os.environ['THREADS']", "note"),
        ("timeout = 2 * 60", "error"),
        ("timeout = 60 * 60", None),
        ("from shared import *", "note"),
        ("def broken(:", "note"),
    ],
)
def test_config_files(workspace, config, expected):
    assert severity(workspace, {"Dockerfile": IMAGE + "CMD gunicorn app:app", "gunicorn.conf.py": config}) == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("echo starting gunicorn\nexec gunicorn app:app \\\r\n  --workers 2\r\n", "error"),
        ('THREADS=${THREADS:-4}\nexec gunicorn --threads "$THREADS" app:app', None),
        ('if [ "$ASYNC" ]; then\n  uvicorn app:app\nelse\n  gunicorn app:app\nfi', None),
        ('exec gunicorn app:app "$@"', "note"),
    ],
)
def test_scripts(workspace, script, expected):
    assert severity(workspace, {"Dockerfile": IMAGE + 'CMD ["./run.sh"]', "run.sh": script}) == expected


def test_a_command_that_only_picks_a_branch_of_the_entry_point(workspace):
    script = 'case "$1" in\n  gunicorn)\n    exec gunicorn --threads 4 app:app;;\nesac'
    files = {"Dockerfile": IMAGE + 'ENTRYPOINT ["./run.sh"]\nCMD ["gunicorn"]', "run.sh": script}
    assert severity(workspace, files) is None


def test_the_proxy_says_which_container_gets_the_stream(workspace):
    compose = """
        services:
          web: {build: ., command: gunicorn app:app}
          events: {build: ., command: gunicorn -k gevent app:app}
          edge: {image: caddy, volumes: [./Caddyfile:/etc/caddy/Caddyfile]}
    """
    files = {"Dockerfile": IMAGE, "compose.yaml": compose}
    assert severity(workspace, files) is None
    caddyfile = ":80 {\nreverse_proxy /chat %s:8000\n}"
    for options in ((), ("--stream", "/chat")):
        assert severity(workspace, files | {"Caddyfile": caddyfile % "events"}, *options) is None
        assert severity(workspace, files | {"Caddyfile": caddyfile % "web"}, *options) == "error"


def test_another_programs_stream_is_not_blamed_on_it(workspace):
    server = "require('express')().get('/chat', (q, res) => res.setHeader('Content-Type', 'text/event-stream'))"
    files = {"Dockerfile": IMAGE + "CMD gunicorn app:app", "app.py": "", "ui/package.json": "{}", "ui/a.js": server}
    assert severity(workspace, files) is None


def test_the_finding_shows_only_the_flag_and_a_comment_suppresses_it(workspace):
    start = "CMD gunicorn --env TOKEN=hunter2 --timeout 60 app:app"
    output = workspace.write(APP | {"Dockerfile": IMAGE + start}).run("check").stdout
    assert "Dockerfile:4" in output and "hunter2" not in output
    assert severity(workspace, {"Dockerfile": f"{IMAGE}# sselint: ignore[{RULE.id}] short\n{start}"}) is None


@pytest.mark.parametrize(("others", "expected"), [({}, "error"), ({"Procfile": "web: gunicorn -t 0 app:app"}, None)])
def test_a_start_script_counts_where_nothing_else_starts_the_app(workspace, others, expected):
    assert severity(workspace, {"start.sh": "exec gunicorn app:app\n", **others}) == expected


@pytest.mark.parametrize(
    ("lines", "expected"),
    [("flags=(\n  -t 5 # short\n)", "error"), ("flags=(--threads 4)", None), ("flags=(-t 5)\nflags+=(-k $K)", "note")],
)
def test_flags_in_a_bash_array(workspace, lines, expected):
    assert severity(workspace, {"start.sh": lines + '\nexec gunicorn "${flags[@]}" app:app\n'}) == expected


WORKLOAD = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: one}
spec:
  template:
    metadata: {labels: {app: one}}
    spec:
      containers:
        - name: one
          image: acme/one
          args: [gunicorn, "main:app", %s]
"""
INGRESS = """
---
{apiVersion: v1, kind: Service, metadata: {name: one}, spec: {selector: {app: one}, ports: [{port: 80}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: one, annotations: {nginx.ingress.kubernetes.io/proxy-read-timeout: "900"}}
spec: {ingressClassName: nginx, defaultBackend: {service: {name: one, port: {number: 80}}}}
"""


@pytest.mark.parametrize("more", ["", INGRESS], ids=["alone", "behind an Ingress"])
@pytest.mark.parametrize(
    ("image", "workload", "blamed"), [("", "--threads=4", []), ("--threads 4", "--workers=2", ["deploy/one.yaml"])]
)
def test_a_workloads_arguments_replace_those_of_its_image(workspace, image, workload, blamed, more):
    files = {"one/Dockerfile": f"FROM python\nCOPY . .\nCMD gunicorn main:app {image}\n"}
    report = workspace.write(program("one", "/talk") | files | {"deploy/one.yaml": WORKLOAD % workload + more}).report(
        "check"
    )
    assert [one["file"] for one in report["findings"] if one["rule"] == "gunicorn-timeout"] == blamed
