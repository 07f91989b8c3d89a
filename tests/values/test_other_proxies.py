"""Every proxy takes its limits from the same places."""

import pytest

from tests.values.sites import STREAM, compose, faults, fixed

CADDY = ":80 {\n  reverse_proxy app:9000 {\n    transport http {\n      read_timeout %s\n    }\n  }\n}\n"
HAPROXY = "defaults\n  mode http\n  timeout server %s\n"
HAPROXY += "frontend web\n  bind :80\n  default_backend app\nbackend app\n  server a app:9000\n"
APACHE = "<VirtualHost *:80>\n  ProxyTimeout %s\n  ProxyPass / http://app:9000/\n</VirtualHost>\n"
ENVOY = """
static_resources:
  listeners:
    - filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                stream_idle_timeout: %s
                route_config:
                  virtual_hosts:
                    - domains: ["*"]
                      routes: [{match: {prefix: /}, route: {cluster: app, timeout: 0s}}]
"""
# The image, the config's name and its directory in the container, its text, and a limit that takes a variable.
PROXIES = {
    "caddy": ("caddy", "Caddyfile", "/etc/caddy", CADDY, "{$WAIT}s"),
    "haproxy": ("haproxy", "haproxy.cfg", "/usr/local/etc/haproxy", HAPROXY, '"${WAIT}s"'),
    "apache": ("httpd", "httpd-site.conf", "/usr/local/apache2/conf/extra", APACHE, "${WAIT}"),
    "envoy": ("envoyproxy/envoy", "envoy.yaml", "/etc/envoy", ENVOY, "${WAIT}s"),
}


@pytest.mark.parametrize("proxy", PROXIES)
def test_each_compose_file_gives_its_own_value(workspace, proxy):
    image, name, directory, text, limit = PROXIES[proxy]
    files = {name: text % limit, "a.env": "KEY=1\nWAIT=20\n", "b.env": "WAIT=900\n"}
    files |= {
        f"compose.{one}.yaml": compose(f"env_file: {one}.env", f"./{name}:{directory}/{name}", image) for one in "ab"
    }
    assert faults(workspace, files) == ["error a.env:2"]
    report = workspace.report("check", *STREAM)
    assert [hop["file"] for hop in report["hops"]] == [name]
    assert "compose.a.yaml" in report["findings"][0]["message"]
    assert fixed(workspace, files) == {"a.env": "KEY=1\nWAIT=300\n"}


@pytest.mark.parametrize("proxy", PROXIES)
def test_a_role_gives_its_value(workspace, proxy):
    _, name, _, text, _ = PROXIES[proxy]
    template = text % ("{{ wait }}" + "s" * (proxy != "apache")) + "{% if more %}\n# more\n{% endif %}\n"
    files = {f"roles/edge/templates/{name}.j2": template, "roles/edge/defaults/main.yml": "more: no\nwait: 20\n"}
    assert faults(workspace, files) == ["error roles/edge/defaults/main.yml:2"]


@pytest.mark.parametrize(
    ("setting", "dotenv"),
    [
        (
            "command: [--providers.docker, '--entrypoints.web.address=:80',"
            " '--entrypoints.web.transport.respondingTimeouts.writeTimeout=${WAIT:-1h}']",
            "WAIT=20s\n",
        ),
        (
            "env_file: .env\nenvironment: {TRAEFIK_PROVIDERS_DOCKER: 'true', TRAEFIK_ENTRYPOINTS_WEB_ADDRESS: ':80'}",
            "TRAEFIK_ENTRYPOINTS_WEB_TRANSPORT_RESPONDINGTIMEOUTS_WRITETIMEOUT=20s\n",
        ),
    ],
)
def test_traefik(workspace, setting, dotenv):
    app = "  app: {image: example/app, labels: ['traefik.http.routers.app.rule=PathPrefix(`/`)']}\n"
    files = {"compose.yaml": compose(setting, "", "traefik:v3") + app, ".env": dotenv}
    assert faults(workspace, files) == ["error .env:1"]
    assert fixed(workspace, files) == {".env": dotenv.replace("20s", "300s")}


APP = """
from flask import Flask, Response

app = Flask(__name__)


@app.route("/talk")
def talk():
    return Response(words(), mimetype="text/event-stream")
"""


@pytest.mark.parametrize(
    ("start", "command", "files"),
    [
        ("gunicorn app:app", "gunicorn --timeout ${WAIT:-900} app:app", {}),
        ("gunicorn app:app", "sh -c 'gunicorn --timeout $$WAIT app:app'", {}),
        ("gunicorn --timeout $WAIT app:app", "", {}),
        ("./start.sh", "", {"start.sh": 'LIMIT="${WAIT:-900}"\nexec gunicorn \\\n  --timeout "$LIMIT" app:app\n'}),
        ("gunicorn app:app", "", {"gunicorn.conf.py": 'import os\ntimeout = int(os.getenv("WAIT", "900"))\n'}),
    ],
)
def test_gunicorn(workspace, start, command, files):
    service = "services:\n  app:\n    build: .\n    env_file: .env\n" + f"    command: {command}\n" * bool(command)
    dockerfile = f"FROM python\nENV WAIT=900\nCOPY . .\nCMD {start}\n"
    files = {"compose.yaml": service, "Dockerfile": dockerfile, "app.py": APP, "requirements.txt": "flask\n", **files}
    assert faults(workspace, {**files, ".env": "KEY=1\nWAIT=20\n"}) == ["error .env:2"]


def test_a_bare_number_for_haproxy_stays_in_milliseconds(workspace):
    service = compose("env_file: .env", "./haproxy.cfg:/etc/haproxy/haproxy.cfg", "haproxy")
    config = HAPROXY % '"$WAIT"\n  timeout client "$WAIT"'
    assert fixed(workspace, {"haproxy.cfg": config, "compose.yaml": service, ".env": "WAIT=20000\n"}) == {
        ".env": "WAIT=300000\n"
    }


@pytest.mark.parametrize("routers_file", ["routes.yml.j2", "routes.yml"])
def test_traefiks_templates_are_filled_in_for_each_inventory(workspace, routers_file):
    static = (
        "entryPoints:\n  web:\n    address: ':80'\n{% if wait %}\n    transport:\n      respondingTimeouts:\n"
        "        writeTimeout: {{ wait }}s\n{% endif %}\nproviders:\n  file: {filename: /etc/traefik/routes.yml}\n"
    )
    routers = (
        "http:\n  routers:\n    chat: {rule: 'PathPrefix(`/`)', service: chat}\n"
        "  services:\n    chat:\n      loadBalancer:\n        servers:\n          - url: http://app:9000\n"
    )
    files = {
        "site.yml": "- hosts: all\n  roles: [traefik]\n",
        "roles/traefik/tasks/main.yml": "- template: {src: '{{ item }}.j2', dest: '/etc/traefik/{{ item }}'}\n",
        "roles/traefik/templates/traefik.yml.j2": static,
        f"roles/traefik/templates/{routers_file}": routers,
    }
    for name, wait in {"live": 20, "a": 900, "b": 0}.items():
        files |= {f"inventories/{name}/hosts": "[web]\nweb1\n", f"inventories/{name}/group_vars/all": f"wait: {wait}\n"}
    assert faults(workspace, files) == ["error inventories/live/group_vars/all:1"]
    assert len(workspace.report("check", *STREAM)["hops"]) == 1
    assert fixed(workspace, files) == {"inventories/live/group_vars/all": "wait: 300\n"}
