"""nginx templates that envsubst fills in."""

import json
import subprocess

import pytest

from tests.values.sites import STREAM, TEMPLATE, compose, faults, fixed, site

UNKNOWN = [f"warning {TEMPLATE}:7"]
FROM_DOTENV = "environment: {WAIT: '${WAIT:-2h}'}"
OWN_SCRIPT = f"./{TEMPLATE}:/srv/site.in, ./edge/boot.sh:/boot.sh"


@pytest.mark.parametrize(
    ("service", "files", "expected"),
    [
        ("environment: {WAIT: 20s}", {}, ["error compose.yaml:5"]),
        ("environment: [WAIT=2h]", {}, []),
        ("environment: [WAIT]", {".env": "A=1\nWAIT=20s\n"}, ["error .env:2"]),
        ("environment: [WAIT]", {}, UNKNOWN),
        ("", {".env": "WAIT=2h\n"}, UNKNOWN),
        (FROM_DOTENV, {".env": "WAIT=\n"}, []),
        (FROM_DOTENV, {".env": "N=20\nWAIT=${N}s\n"}, ["error .env:1"]),
        (FROM_DOTENV, {".env.sample": "WAIT=20s\n"}, ["error .env.sample:1"]),
        (FROM_DOTENV, {".env.example": "WAIT=20s\n", ".env": "B=1\n"}, []),
        ("environment: {WAIT: '${A:-${B:-2h}}'}", {".env": "B=20s\n"}, ["error .env:1"]),
        ("environment: {WAIT: '${A:?give it}'}", {}, UNKNOWN),
        ("env_file: [a.env, {path: b.env}]", {"a.env": "WAIT=2h\n", "b.env": "WAIT=20s\n"}, ["error b.env:1"]),
        ("env_file: a.env\nenvironment: {WAIT: 2h}", {"a.env": "WAIT=20s\n"}, []),
        ("environment: {WAIT: 20s, NGINX_ENVSUBST_FILTER: ^EDGE_}", {}, UNKNOWN),
        ("environment: {WAIT: 20s}", {"compose.override.yaml": "services: {edge: {environment: [WAIT=2h]}}"}, []),
        ("", {".sselint.yaml": "vars:\n  WAIT: 20s\n"}, ["error .sselint.yaml:2"]),
        ("environment: {WAIT: $OUTER}", {".sselint.yaml": "vars: {OUTER: 2h}\n"}, []),
        ("environment: {WAIT: 20s}", {".sselint.yaml": "vars: {WAIT: 2h}\n"}, ["error compose.yaml:5"]),
    ],
)
def test_compose(workspace, service, files, expected):
    assert faults(workspace, {TEMPLATE: site(), "compose.yaml": compose(service), **files}) == expected


@pytest.mark.parametrize(
    "line", ["WAIT=20s", "export WAIT='20s' # brief", 'WAIT = "20s"', "\tWAIT=20s  # a", "WAIT: 20s"]
)
@pytest.mark.parametrize(("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_an_env_file_means_the_same_however_it_is_saved(workspace, line, ending, encoding):
    text = f'KEY="first{ending}WAIT=9h"{ending}{line}{ending}# WAIT=8h{ending}'
    files = {TEMPLATE: site(), "compose.yaml": compose(FROM_DOTENV), ".env": text.encode(encoding)}
    assert faults(workspace, files) == ["error .env:3"]
    workspace.run("check", *STREAM, "--fix")
    assert (workspace.path / ".env").read_bytes() == text.replace("20s", "300s").encode(encoding)


@pytest.mark.parametrize("paths", [(), (TEMPLATE,), ("edge",)])
def test_a_file_that_git_ignores_has_no_say(workspace, paths):
    subprocess.run(["git", "init", "-q"], check=True)
    files = {TEMPLATE: site(), "compose.yaml": compose("env_file: .env"), ".gitignore": ".env\n"}
    assert faults(workspace, {**files, ".env": "WAIT=2h\n", ".env.example": "WAIT=20s\n"}, *paths) == [
        "error .env.example:1"
    ]


def test_an_env_file_outside_the_checkout_is_not_read(workspace):
    subprocess.run(["git", "init", "-q"], check=True)
    files = {TEMPLATE: site(), "compose.yaml": compose("env_file: ../outer.env"), "../outer.env": "WAIT=20s\n"}
    assert faults(workspace, files) == UNKNOWN


@pytest.mark.parametrize(
    "more", [[], ["--diff"], ["--emit"], *(["--format", one] for one in ("json", "sarif", "rdjson"))]
)
def test_nothing_else_of_an_env_file_is_shown(workspace, more):
    template = site(more="    proxy_set_header X-Key ${KEY};\n").replace("listen 8080", "server_name ${NAME}")
    dotenv = "KEY=quince\nWAIT=20s%s\nNAME=quince.test\n" % (" # quince" * ("--diff" not in more))
    workspace.write({TEMPLATE: template, "compose.yaml": compose("env_file: .env"), ".env": dotenv})
    output = workspace.run("check", *STREAM, *more).output
    assert "20s" in output or "300s" in output
    assert "quince" not in output


def test_the_address_of_a_detected_stream_shows_nothing_of_an_env_file(workspace):
    template = site().replace("listen 8080", "server_name ${NAME}").replace("location /", "location /${KEY}/sse")
    dotenv = "KEY=quince\nWAIT=20s\nNAME=quince.test\n"
    report = workspace.write({TEMPLATE: template, "compose.yaml": compose("env_file: .env"), ".env": dotenv}).report(
        "check", "--all"
    )
    assert [one["file"] for one in report["findings"]] == [".env"]
    assert "quince" not in json.dumps(report)


@pytest.mark.parametrize(
    ("lines", "build", "expected"),
    [
        ("ENV A=1 \\\n  # WAIT=9h\n  WAIT=20s", "edge", ["error edge/Dockerfile:5"]),
        ("ENV WAIT 20s", "edge", ["error edge/Dockerfile:3"]),
        ("ARG OUTER\nENV WAIT=${OUTER}s", "edge", ["error edge/Dockerfile:1"]),
        ("ARG OUTER\nENV WAIT=${OUTER}s", "{context: edge, args: [OUTER=900]}", []),
        ("ENV WAIT=$OUTER", "edge", UNKNOWN),
        ("ARG WAIT=20s", "edge", UNKNOWN),
    ],
)
def test_dockerfile(workspace, lines, build, expected):
    dockerfile = f"ARG OUTER=20\nFROM nginx\n{lines}\nCOPY site.conf.template /etc/nginx/templates/\n"
    files = {TEMPLATE: site(), "edge/Dockerfile": dockerfile, "compose.yaml": f"services: {{edge: {{build: {build}}}}}"}
    assert faults(workspace, files) == expected


@pytest.mark.parametrize(
    ("script", "environment", "expected"),
    [
        ("envsubst", "{WAIT: 20s}", ["error compose.yaml:6"]),
        ("envsubst '$OTHER'", "{WAIT: 2h}", UNKNOWN),
        ('export WAIT="${WAIT:-20s}"\nenvsubst', "{}", ["error edge/boot.sh:2"]),
        (': "${WAIT:=20s}"\nexport WAIT\nenvsubst', "{WAIT: 2h}", []),
        ('if [ -z "$WAIT" ]; then\n  export WAIT=20s\nfi\nenvsubst', "{WAIT: 2h}", []),
        ("if slow; then\n  export WAIT=2h\nfi\nenvsubst", "{WAIT: 20s}", UNKNOWN),
        ("export WAIT=$(cat /run/wait)\nenvsubst", "{WAIT: 20s}", UNKNOWN),
    ],
)
def test_a_script_of_the_project(workspace, script, environment, expected):
    files = {
        TEMPLATE: site(),
        "edge/boot.sh": f"#!/bin/sh\n{script} < /srv/site.in > /etc/nginx/conf.d/site.conf\n",
        "compose.yaml": compose(f"entrypoint: /boot.sh\nenvironment: {environment}", OWN_SCRIPT),
    }
    assert faults(workspace, files) == expected


def test_compose_fills_in_a_config_that_it_holds(workspace):
    content = "".join(f"      {line}\n" for line in site("${WAIT:-2h}").splitlines())
    text = "services:\n  edge: {image: nginx, configs: [site]}\nconfigs:\n  site:\n    content: |\n" + content
    assert faults(workspace, {"compose.yaml": text}) == []
    assert faults(workspace, {".env": "WAIT=20s\n"}) == ["error .env:1"]


POD = """
kind: Pod
metadata: {name: edge}
spec:
  volumes: [{name: sites, configMap: {name: sites}}]
  containers:
    - name: edge
      image: nginx
      volumeMounts: [{name: sites, mountPath: /etc/nginx/templates}]
      %s
"""
GENERATORS = """
resources: [pod.yaml]
configMapGenerator:
  - {name: sites, files: [site.conf.template]}
  - {name: limits, envs: [limits.env]}
"""
OVERLAY = "resources: [../edge]\nconfigMapGenerator:\n  - {name: limits, behavior: merge, literals: [WAIT=%s]}\n"
ALL_OF_IT = "envFrom: [{configMapRef: {name: limits}}]"


@pytest.mark.parametrize(
    ("variables", "files", "expected"),
    [
        (ALL_OF_IT, {}, ["error edge/limits.env:1"]),
        ("env: [{name: WAIT, valueFrom: {configMapKeyRef: {name: limits, key: LONG}}}]", {}, []),
        ("env: [{name: WAIT, valueFrom: {secretKeyRef: {name: limits, key: WAIT}}}]", {}, UNKNOWN),
        ("envFrom: [{configMapRef: {name: limits}}, {configMapRef: {name: elsewhere}}]", {}, UNKNOWN),
        (
            ALL_OF_IT,
            {"a/kustomization.yaml": OVERLAY % "2h", "b/kustomization.yaml": OVERLAY % "9s"},
            ["error b/kustomization.yaml:3"],
        ),
    ],
)
def test_workload(workspace, variables, files, expected):
    base = {"edge/pod.yaml": POD % variables, "edge/kustomization.yaml": GENERATORS}
    assert faults(workspace, {TEMPLATE: site(), "edge/limits.env": "WAIT=20s\nLONG=2h\n", **base, **files}) == expected


def two_deployments(first, second):
    return {TEMPLATE: site(), "compose.a.yaml": compose(first), "compose.b.yaml": compose(second)}


def test_one_written_value_is_one_finding_that_names_both_deployments(workspace):
    workspace.write({**two_deployments("env_file: x.env", "env_file: x.env"), "x.env": "WAIT=20s\n"})
    report = workspace.report("check", *STREAM)
    ((hop,), (finding,)) = report["hops"], report["findings"]
    assert (hop["file"], hop["line"], finding["file"]) == (TEMPLATE, 3, "x.env")
    assert finding["message"].endswith("(deployed by compose.a.yaml, compose.b.yaml)")


def test_values_in_two_places_are_two_findings_at_one_hop(workspace):
    files = two_deployments("environment: {WAIT: 20s}", "environment: [WAIT=20s]")
    report = workspace.write(files).report("check", *STREAM)
    assert len(report["hops"]) == 1
    assert len({one["fingerprint"] for one in report["findings"]}) == 2
    assert fixed(workspace, files) == {name: files[name].replace("20s", "300s") for name in files if name != TEMPLATE}


def test_a_site_inherits_from_the_main_config_of_its_own_deployment(workspace):
    main = "events {}\nhttp {\n  proxy_read_timeout ${WAIT};\n  include /etc/nginx/conf.d/*.conf;\n}\n"
    mounts = "./edge/nginx.conf.template:/etc/nginx/nginx.conf.template, ./edge/a.conf:/etc/nginx/conf.d/a.conf"
    files = {f"compose.{wait}.yaml": compose(f"environment: {{WAIT: {wait}}}", mounts) for wait in ("2h", "9s")}
    plain = site().replace("    proxy_read_timeout ${WAIT};\n", "")
    assert faults(workspace, {"edge/nginx.conf.template": main, "edge/a.conf": plain, **files}) == [
        "error compose.9s.yaml:5"
    ]


def test_the_fingerprint_is_that_of_the_template_alone(workspace):
    template = site().replace("listen 8080", "server_name ${NAME}").replace("location /", "location ${BASE}/")
    (before,) = workspace.write({TEMPLATE: template}).report("check", *STREAM)["findings"]
    workspace.write({"compose.yaml": compose("environment: {WAIT: 20s, NAME: a.test b.test, BASE: ''}")})
    (after,) = workspace.report("check", *STREAM)["findings"]
    assert (after["file"], after["fingerprint"]) == ("compose.yaml", before["fingerprint"])


def test_a_baseline_follows_a_value_that_moves(workspace):
    workspace.write({TEMPLATE: site("20s"), "compose.yaml": compose("env_file: x.env")})
    workspace.run("check", *STREAM, "--write-baseline", "known.json")
    assert json.loads((workspace.path / "known.json").read_text())["accepted"]
    assert faults(workspace, {TEMPLATE: site(), "x.env": "WAIT=20s\n"}, "--baseline", "known.json") == []


@pytest.mark.parametrize("name", [TEMPLATE, "x.env"])
def test_an_ignore_comment_holds_at_the_value_and_at_its_use(workspace, name):
    files = {TEMPLATE: site(), "compose.yaml": compose("env_file: x.env"), "x.env": "WAIT=20s\n"}
    comment = " # sselint: ignore[nginx-read-timeout] brief on purpose\n"
    files[name] = files[name].replace("20s\n", "20s" + comment).replace("${WAIT};\n", "${WAIT};" + comment)
    assert faults(workspace, files) == []


@pytest.mark.parametrize(
    ("limit", "service", "old", "new"),
    [
        ("${WAIT}", "environment: {WAIT: '${WAIT:-20s}'}", "20s", "300s"),
        ("${WAIT}s", "environment:\n  WAIT: 20", "20", "300"),
        ("$WAIT", "environment:\n  - WAIT=20", "20", "300"),
    ],
)
def test_a_fix_edits_the_written_value(workspace, limit, service, old, new):
    files = {TEMPLATE: site(limit, more="    proxy_send_timeout ${WAIT};\n"), "compose.yaml": compose(service)}
    assert fixed(workspace, files) == {"compose.yaml": compose(service.replace(old, new))}


def test_a_fix_adds_to_the_template_around_its_placeholders(workspace):
    template = site().replace("app:9000", "${APP}").replace("    proxy_http_version 1.1;\n", "")
    files = {
        TEMPLATE: template.replace("    proxy_read_timeout ${WAIT};\n", ""),
        "compose.yaml": compose("environment: {APP: a-long-name}"),
    }
    assert (
        "proxy_pass http://${APP};\n    proxy_read_timeout 300s;\n    proxy_http_version 1.1;\n"
        in fixed(workspace, files)[TEMPLATE]
    )


@pytest.mark.parametrize(
    ("more", "other"),
    [("    proxy_connect_timeout ${WAIT};\n", ""), ("", "  app: {image: app, environment: {HEALTH_TIMEOUT: $WAIT}}\n")],
)
def test_a_fix_leaves_a_value_that_something_else_needs_short(workspace, more, other):
    files = {TEMPLATE: site(more=more), "compose.yaml": compose(FROM_DOTENV) + other, ".env": "WAIT=20s\n"}
    assert fixed(workspace, files) == {}
    assert ".env:1 also gives its value to" in workspace.run("check", *STREAM, "--fix").output


def test_variables_that_double_are_cut_off(workspace):
    dotenv = "V0=xxxxxxxx\n" + "".join(f"V{n + 1}=$V{n}$V{n}\n" for n in range(60)) + "WAIT=2h\n"
    report = workspace.write({TEMPLATE: site(), "compose.yaml": compose("env_file: x.env"), "x.env": dotenv}).report(
        "check", *STREAM
    )
    assert [(one["file"], "limit" in one["reason"]) for one in report["skipped"]] == [("x.env", True)]
    assert report["rules"] == {"nginx-read-timeout": "warning"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, ["error edge/Dockerfile:2"]),
        ({"Makefile": "up:\n\tdocker run -e WAIT=2h edge\n"}, UNKNOWN),
        ({"task.json": '{"environment": [{"name": "WAIT", "value": "2h"}]}'}, UNKNOWN),
        ({"pod.yaml": "kind: Pod\nspec: {containers: [{image: example/edge, env: [{name: WAIT, value: 2h}]}]}\n"}, []),
    ],
)
def test_what_runs_an_image_may_replace_its_value(workspace, files, expected):
    dockerfile = "FROM nginx\nENV WAIT=20s\nCOPY site.conf.template /etc/nginx/templates/\n"
    assert faults(workspace, {TEMPLATE: site(), "edge/Dockerfile": dockerfile, **files}) == expected


def test_a_value_that_two_compose_files_hand_on_is_fixed(workspace):
    assert fixed(workspace, {**two_deployments(FROM_DOTENV, FROM_DOTENV), ".env": "WAIT=9s\n"}) == {
        ".env": "WAIT=300s\n"
    }


def test_a_first_baseline_accepts_the_value_that_it_held_as_unknown(workspace):
    fault = {"file": TEMPLATE, "context": "8080", "route": "location /", "rule": "nginx-read-timeout", "subject": ""}
    known = json.dumps({"version": 1, "accepted": [{**fault, "severity": "warning"}]})
    files = {TEMPLATE: site(), "compose.yaml": compose("environment: {WAIT: 20s}"), "known.json": known}
    assert faults(workspace, files) == ["error compose.yaml:5"]
    assert faults(workspace, files, "--baseline", "known.json") == []


def test_an_inherited_timeout_is_fixed_where_its_value_is_written(workspace):
    """A literal in the location would also shorten the hour of the other deployment."""
    template = (
        "server {\n  proxy_read_timeout ${WAIT};\n  proxy_buffering off;\n  proxy_http_version 1.1;\n"
        "  location /talk { proxy_pass http://app:9000; }\n  location / { proxy_pass http://web:9000; }\n}\n"
    )
    files = {
        TEMPLATE: template,
        "compose.a.yaml": compose("environment: {WAIT: 20s}"),
        "compose.b.yaml": compose("environment: {WAIT: 1h}"),
    }
    assert fixed(workspace, files) == {"compose.a.yaml": compose("environment: {WAIT: 300s}")}


@pytest.mark.parametrize(
    ("entry", "name"), [("edge.yaml", ".env"), ("{path: edge.yaml, env_file: own.env}", "own.env")]
)
def test_an_included_compose_file_has_its_own_env_file(workspace, entry, name):
    files = {
        f"part/{TEMPLATE}": site(),
        "part/edge.yaml": compose("environment: {WAIT: '${WAIT:-1h}'}"),
        "compose.yaml": f"include: [{entry.replace('edge', 'part/edge').replace('own', 'part/own')}]\n",
        f"part/{name}": "WAIT=20s\n",
    }
    assert faults(workspace, files) == [f"error part/{name}:1"]
    assert faults(workspace, {".env": "WAIT=2h\n"}) == []


def test_a_workloads_variable_may_take_an_earlier_one(workspace):
    workload = (
        "apiVersion: v1\nkind: Pod\nmetadata: {name: edge}\nspec:\n  volumes: [{name: t, configMap: {name: t}}]\n"
        "  containers:\n  - image: nginx\n    volumeMounts: [{name: t, mountPath: /etc/nginx/templates}]\n"
        "    env:\n    - {name: SECONDS, value: '20'}\n    - {name: WAIT, value: $(SECONDS)s}\n"
    )
    data = "".join(f"    {line}\n" for line in site().splitlines())
    config = f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: t}}\ndata:\n  a.conf.template: |\n{data}"
    assert faults(workspace, {"pod.yaml": workload, "map.yaml": config}) == ["error pod.yaml:10"]


def test_a_diff_of_an_env_file_says_how_to_apply_it(workspace):
    workspace.write({TEMPLATE: site(), "compose.yaml": compose("env_file: a.env"), "a.env": "KEY=k3y\nWAIT=20s\nB=1\n"})
    result = workspace.run("check", *STREAM, "--diff")
    assert "git apply --unidiff-zero" in result.stderr
    assert "+WAIT=300s" in result.stdout and "k3y" not in result.output


def test_vars_are_not_edited(workspace):
    """That would hide the finding, and change no deployment."""
    assert fixed(workspace, {TEMPLATE: site(), ".sselint.yaml": "vars: {WAIT: 20s}\n"}) == {}
    assert "kept elsewhere" in workspace.run("check", *STREAM, "--fix").output
