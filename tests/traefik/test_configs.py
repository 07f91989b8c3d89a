import json
import random
import re
import subprocess
import sys

import pytest

from sselint.engine.rule_files import load_rule

HELD, CUT = {"traefik-buffering": "error"}, {"traefik-write-timeout": "error"}
UNSURE = {"traefik-buffering": "warning"}
FLAGS = ["--providers.docker", "--entrypoints.web.address=:80"]
WRITE = "--entrypoints.%s.transport.respondingTimeouts.writeTimeout=%s"
LIMIT = "middlewares.limit.buffering.maxRequestBodyBytes=1000"
ALL = "routers.all.rule=PathPrefix(`/`)"
LIMITED = [ALL, "routers.all.middlewares=limit", LIMIT]
EXAMPLE = load_rule("traefik-buffering").bad.files
STATIC_TOML = """\
[entryPoints.web] # "public"
  address = ":80"
  forwardedHeaders = {trustedIPs = ['10.0.0.0/8',
    "::1"], insecure = false}
  transport.respondingTimeouts.writeTimeout = 30
[providers.file]
  directory = '''/etc/traefik/conf'''
"""
DYNAMIC_TOML = """\
[http.routers."app"]
  rule = "PathPrefix(\\"/\\")"
  service = "app"
  middlewares = ["zip"]
[[http.services.app.loadBalancer.servers]]
  url = "http://app:8000"
[http.middlewares.zip.compress]
"""


def lines(items, indent="      - "):
    return "".join(f"{indent}{item}\n" for item in items)


def labelled(labels, name="app", more="image: example/app"):
    labels = (one if one.startswith(("#", "traefik")) else f"traefik.http.{one}" for one in labels)
    return f"  {name}:\n    {more}\n    labels:\n" + lines(labels).replace("- #", "#")


def compose(labels, flags=FLAGS, image="traefik:v3", more=""):
    return f"services:\n  edge:\n    image: {image}\n{more}    command:\n{lines(flags)}{labelled(labels)}"


def judge(workspace, files, *options, stream="/chat"):
    files = files if isinstance(files, dict) else {"compose.yaml": files}
    return workspace.write(files).report("check", *(["--stream", stream] if stream else []), *options)


def own(rule, *more):
    return [*LIMITED, f"routers.own.rule={rule}", *more]


@pytest.mark.parametrize(
    ("labels", "rules"),
    [
        (LIMITED, HELD),
        ([one.upper().replace("PATHPREFIX", "PathPrefix") for one in LIMITED], HELD),
        (["routers.${STACK?}.rule=Host(`${DOMAIN}`)", "routers.${STACK}.middlewares=${A:-${B:-limit}}", LIMIT], HELD),
        (["routers.app.middlewares=limit@docker", LIMIT], HELD),
        ([ALL, "services.app.middlewares=limit", LIMIT], HELD),
        ([*LIMITED, "middlewares.limit.buffering.disableResponseBuffer=true"], {}),
        ([ALL, "routers.all.middlewares=auth@file"], UNSURE),
        (own("PathRegexp(`^/chat$$`)"), {}),
        (own("PathPrefix(`/chat`)", "routers.own.priority=1"), HELD),
        (own("PathPrefix(`/chat`)", "routers.own.priority=${RANK}"), UNSURE),
        (own("PathPrefix(`/chat`)", "routers.own.entrypoints=absent"), HELD),
        (own("PathPrefix(`${BASE}/chat`)"), UNSURE),
        (own("${RULE}", "routers.own.priority=99"), UNSURE),
        (own("Header(`X-Stream`, `1`)"), UNSURE),
        (own("Header(`Upgrade`, `websocket`)"), HELD),
        (own("Header(`Accept`, `text/event-stream`)"), {}),
    ],
)
def test_labels(workspace, labels, rules):
    assert judge(workspace, compose(labels))["rules"] == rules


def test_the_host_picks_among_routers_even_where_a_variable_spells_it(workspace):
    labels = ["routers.all.rule=Host(`${DOMAIN}`)", *LIMITED[1:], "routers.api.rule=Host(`api.${DOMAIN}`)"]
    labels += ["routers.sse.rule=Host(`${DOMAIN}`) && Path(`/sse`)", "routers.doc.rule=Host(`doc.example.com`)"]
    for url, rules in {"www/chat": HELD, "www/sse": {}, "api/chat": {}, "doc/chat": {}}.items():
        stream = "https://" + url.replace("/", ".example.com/")
        assert judge(workspace, compose(labels), stream=stream)["rules"] == rules, url


@pytest.mark.parametrize(
    "flags",
    [
        ["--entrypoints.web.address=:80"],
        [*FLAGS, "--providers.docker.exposedByDefault=false"],
        [*FLAGS, "--providers.docker.constraints=Label(`side`,`public`)"],
    ],
)
def test_labels_that_traefik_does_not_take(workspace, flags):
    assert "traefik-buffering" not in judge(workspace, compose(LIMITED, flags))["rules"]


@pytest.mark.parametrize(
    ("flags", "stream", "rules"),
    [
        ([WRITE % ("web", "1m")], "/chat", CUT),
        ((WRITE % ("web", "30")).split("="), "/chat", CUT),
        ([WRITE % ("web", "${WAIT:-1h}")], "/chat", {}),
        ([WRITE % ("web", "${WAIT}")], "/chat", {"traefik-write-timeout": "warning"}),
        (["--entrypoints.stats.address=:9100", WRITE % ("stats", 5)], "/chat", {}),
        (["--entrypoints.stats.address=:9100", WRITE % ("stats", 5)], "http://example.com:9100/chat", CUT),
        (
            [
                "--entrypoints.tls.address=:443",
                "--entrypoints.web.http.redirections.entrypoint.to=tls",
                WRITE % ("web", 5),
            ],
            "/chat",
            {},
        ),
    ],
)
def test_entry_points(workspace, flags, stream, rules):
    assert judge(workspace, compose([ALL], FLAGS + flags), stream=stream)["rules"] == rules


def test_a_static_file_hides_the_flags_even_if_it_is_not_here(workspace):
    text = compose([ALL], [*FLAGS, WRITE % ("web", 5)], more="    volumes: [./t.yml:/etc/traefik/traefik.yml]\n")
    report = judge(workspace, text)
    assert (report["rules"], len(report["skipped"])) == ({}, 1)
    report = judge(workspace, {"t.yml": "entryPoints:\n  web: {address: ':80'}\nproviders:\n  docker:\n"})
    assert (report["rules"], report["skipped"]) == ({}, [])


def test_labels_use_the_traefik_of_another_project_but_not_of_an_alternative(workspace):
    files = {"app/compose.yaml": "services:\n" + labelled([ALL])}
    files["edge/compose.yaml"] = compose(["routers.x.rule=Path(`/x`)"], [*FLAGS, WRITE % ("web", 5)])
    assert judge(workspace, files)["rules"] == {}
    assert judge(workspace, files["edge/compose.yaml"].partition("  app:")[0], "app", "compose.yaml")["rules"] == CUT


def test_configs_in_the_compose_file_and_in_an_image(workspace):
    content = lines(EXAMPLE["dynamic.yml"].splitlines(), "      ")
    text = compose(["traefik.enable=false"], [*FLAGS, "--providers.file.filename=/d.yml"], more="    configs: [d]\n")
    (finding,) = judge(workspace, text + "configs:\n  d:\n    content: |\n" + content)["findings"]
    assert "buffering:" in (workspace.path / "compose.yaml").read_text().splitlines()[finding["line"] - 1]
    flags = json.dumps(["traefik", *FLAGS, WRITE % ("web", 5)])
    files = {"compose.yaml": "services:\n  traefik: {build: .}\n" + labelled([ALL])}
    (finding,) = judge(workspace, {**files, "Dockerfile": f"FROM traefik:v3\nCMD {flags}"})["findings"]
    assert (finding["file"], finding["line"]) == ("Dockerfile", 2)


def test_an_entry_point_is_judged_where_its_routers_are_elsewhere(workspace):
    assert judge(workspace, {"traefik.toml": STATIC_TOML})["rules"] == CUT


@pytest.mark.parametrize(
    ("tag", "holds"), [("v2.11", False), ("v3.2", True), ("3.3.4", True), ("v3.3", False), ("latest", False)]
)
def test_compress_goes_by_the_version(workspace, tag, holds):
    labels = [ALL, "routers.all.middlewares=zip", "middlewares.zip.compress=true"]
    assert bool(judge(workspace, compose(labels, image=f"traefik:{tag}"))["rules"]) is holds


ZIPPED = compose(
    [ALL, "routers.all.middlewares=zip", "middlewares.zip.%s"], [*FLAGS, WRITE % ("web", 30)], "traefik:3.1"
)
MOUNTING = "services:\n  edge:\n    image: traefik:3.1\n    volumes: [.:/etc/traefik]\n"
IN_YAML = {**load_rule("traefik-compress").bad.files, "traefik.yml": EXAMPLE["traefik.yml"]}
IN_TOML = {"traefik.toml": STATIC_TOML, "conf/a.toml": DYNAMIC_TOML, "compose.yaml": MOUNTING}
VARIABLES = """\
services:
  edge:
    image: traefik
    environment:
      # TRAEFIK_ENTRYPOINTS_WEB_TRANSPORT_RESPONDINGTIMEOUTS_WRITETIMEOUT: 5s
      TRAEFIK_ENTRYPOINTS_WEB_TRANSPORT_RESPONDINGTIMEOUTS_WRITETIMEOUT: "30s"
      TRAEFIK_PROVIDERS_DOCKER: "true"
"""


@pytest.mark.parametrize(
    "save",
    [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), lambda text: text.encode("utf-16")],
)
@pytest.mark.parametrize(
    ("files", "changes"),
    [
        (
            {"compose.yaml": ZIPPED % "compress=true"},
            {"=30": "=300s", "=true": ".excludedcontenttypes=text/event-stream"},
        ),
        (
            {"compose.yaml": ZIPPED % "compress.excludedContentTypes=a/b"},
            {"=30": "=300s", "a/b": "a/b,text/event-stream"},
        ),
        ({"compose.yaml": VARIABLES + labelled([ALL])}, {"30s": "300s"}),
        (IN_YAML, {"{}": '{excludedContentTypes: ["text/event-stream"]}'}),
        (IN_TOML, {"= 30": '= "300s"', "compress]": 'compress]\n  excludedContentTypes = ["text/event-stream"]'}),
    ],
)
def test_files_are_read_and_fixed_however_they_are_saved(workspace, files, changes, save):
    workspace.write({name: save(text) for name, text in files.items()})
    assert workspace.run("check", "--stream", "/chat", "--fix").exit_code == 0
    for name, text in files.items():
        wanted = re.sub("|".join(map(re.escape, changes)), lambda found: changes[found[0]], text)
        assert (workspace.path / name).read_bytes() == save(wanted)


@pytest.mark.parametrize("text", [compose(LIMITED), compose([ALL], [*FLAGS, WRITE % ("web", "${WAIT}")])])
def test_no_fix_takes_a_limit_away_or_edits_a_variable(workspace, text):
    assert workspace.write({"compose.yaml": text}).run("check", "--stream", "/chat", "--fix").exit_code == 1
    assert (workspace.path / "compose.yaml").read_text() == text


def test_a_report_shows_the_setting_alone(workspace):
    flags = json.dumps([*FLAGS, WRITE % ("web", 5), "--providers.redis.password=hunter2"])
    text = f"services:\n  edge: {{image: traefik, command: {flags}}}\n" + labelled([ALL])
    output = workspace.write({"compose.yaml": text}).run("check", "--stream", "/chat").stdout
    assert "writeTimeout=5" in output and "hunter2" not in output


def test_a_stream_in_the_source_is_found_behind_a_stripped_prefix(workspace):
    app = "from flask import *\napp = Flask(__name__)\n@app.get('/chat')\n"
    app += "def chat():\n  return Response(tokens(), mimetype='text/event-stream')\n"
    labels = ["routers.a.rule=PathPrefix(`/v1`)", "routers.a.middlewares=cut,limit", LIMIT]
    text = "services:\n" + labelled([*labels, "middlewares.cut.stripprefix.prefixes=/v1"], more="build: app")
    files = {"compose.yaml": text, "app/main.py": app, "app/Dockerfile": "FROM python\nCOPY . ."}
    report = judge(workspace, files, stream=None)
    assert (report["rules"], report["streams"][0]["url"]) == (HELD, "/v1/chat")


def test_the_path_that_is_passed_on_reaches_the_next_proxy(workspace):
    nginx = "server { listen 80; location / { proxy_pass http://api; }\n"
    nginx += "location /chat { proxy_pass http://api; proxy_buffering off; proxy_read_timeout 1h; } }"
    more = "image: nginx\n    volumes: [./nginx.conf:/etc/nginx/conf.d/default.conf]"
    for prefix, rules in (("/v1", set()), ("/v2", {"nginx-read-timeout"})):
        labels = [ALL, "routers.all.middlewares=cut", f"middlewares.cut.stripprefix.prefixes={prefix}"]
        files = {"nginx.conf": nginx, "compose.yaml": "services:\n" + labelled(labels, more=more)}
        assert judge(workspace, files, stream="/v1/chat")["rules"].keys() & {"nginx-read-timeout"} == rules


def test_labels_as_a_mapping_and_under_deploy_keep_their_lines(workspace):
    labels = (f"traefik.http.{one}".replace("=", ': "') + '"' for one in LIMITED)
    (finding,) = judge(workspace, "services:\n  app:\n    deploy:\n      labels:\n" + lines(labels, " " * 8))[
        "findings"
    ]
    assert (finding["severity"], finding["line"]) == ("error", 7)


def test_a_config_can_be_piped_in(workspace):
    for text, rules in ((EXAMPLE["dynamic.yml"], HELD), (STATIC_TOML, CUT)):
        assert workspace.report("check", "-", "--stream", "/chat", stdin=text)["rules"] == rules


def test_two_deployments_give_one_finding(workspace):
    text = load_rule("traefik-compress").bad.files["compose.yaml"].replace("v3.0.0", "v3")
    report = judge(workspace, {**EXAMPLE, "compose.yaml": text, "compose.prod.yaml": text})
    assert (len(report["hops"]), len(report["findings"])) == (1, 1)


def test_comments_declare_and_suppress(workspace):
    assert judge(workspace, compose(LIMITED), stream=None)["rules"] == {}
    assert judge(workspace, compose(["# sselint: stream", *LIMITED]), stream=None)["rules"] == HELD
    assert judge(workspace, compose([ALL.replace("/", "/sse"), *LIMITED[1:]]), stream=None)["rules"] == HELD
    ignore = "# sselint: ignore[traefik-buffering] short"
    assert judge(workspace, compose([ALL, ignore, *LIMITED[1:]]))["rules"] == {}
    assert judge(workspace, compose([ignore, "routers.b.rule=Path(`/b`)", *LIMITED]))["rules"] == HELD


def test_what_a_template_fills_in_is_unknown_and_the_rest_is_judged(workspace):
    text = EXAMPLE["dynamic.yml"].replace("PathPrefix(`/`)", '"Host(`{{ env "DOMAIN" }}`)"')
    (finding,) = judge(workspace, {"dynamic.yml": text})["findings"]
    assert (finding["severity"], finding["line"]) == ("error", 9)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("dynamic.yml", "http:\n  routers:\n    {{ range $i := until 3 }}\n    r{{ $i }}: {}\n    {{ end }}\n"),
        ("traefik.yml.j2", EXAMPLE["traefik.yml"]),
        ("compose.yaml", compose(LIMITED, image="traefik:1.7")),
        ("compose.yaml", compose(["routers.a.rule=Path(`/a`"])),
        ("compose.yaml", "services:\n" + labelled(["traefik.enable=true", "traefik.frontend.rule=Host:a"])),
        ("stack.yml", compose(LIMITED)),
    ],
)
def test_what_is_not_read_is_listed(workspace, name, text):
    report = judge(workspace, {name: text}, "--allow-empty", stream=None)
    assert (report["status"], {entry["file"] for entry in report["skipped"]}) == (0, {name})


@pytest.mark.parametrize(
    ("name", "text", "cause", "line"),
    [
        ("traefik.yml", "entryPoints:\n  web:\n\taddress: x\n", "tab", 3),
        ("traefik.toml", "[entryPoints.web]\naddress = :80\n", "not valid TOML", 2),
        ("traefik.toml", "[entryPoints.web]\n" + "a." * 9000 + "a = 1", "limit", 2),
        ("traefik.toml", "[entryPoints.web]\na = " + "[" * 9000, "limit", None),
        ("compose.yaml", compose([*LIMITED[:2], "middlewares.limit.chain.middlewares=limit"]), "loop", 11),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_names_its_cause_and_line(workspace, name, text, cause, line):
    report = judge(workspace, {name: text})
    assert (report["status"], report["problems"][0]["line"]) == (2, line)
    assert cause in report["problems"][0]["message"]


def test_any_text_ends_in_a_verdict_or_a_clear_error(workspace):
    words = [*"`\"'()[]{},.=:!/$\\#\n", "", "&&", "||", "${X}", "{{ x }}", "{a:(}", "0", "limit", "é", "[]", "{}", "~"]
    projects = [IN_TOML, IN_YAML, {"compose.yaml": ZIPPED % "compress=true"}, {"compose.yaml": compose(LIMITED)}]
    for seed in range(120):
        rng = random.Random(seed)
        files = {f"{seed}/{name}": text for name, text in projects[seed % 4].items()}
        name = rng.choice(list(files))
        parts = re.findall(r"\w+|\W", files[name])
        for _ in range(rng.randint(1, 3)):
            parts[rng.randrange(len(parts))] = rng.choice(rng.choice([words, parts]))
        report = judge(workspace, {**files, name: "".join(parts).encode()}, str(seed), "--all")
        assert (report["status"] == 2) == bool(report["problems"])


def test_a_project_without_traefik_loads_no_reader(workspace):
    workspace.write({"compose.yaml": "services: {app: {image: app}}", "routes.yml": "http:\n  port: 80\n"})
    code = "import sys; from sselint.platforms.traefik import *; from sselint.model import Options\n"
    code += "read(Project(['.'], Options())); print([m for m in sys.modules if 'traefik.' in m or m == 'yaml'])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
