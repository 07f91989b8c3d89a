"""Configs inside YAML: those that are read with their own lines, and those that are listed."""

import json
import random
from textwrap import indent

import pytest

# Each has a limit of 5 s.
CONFIGS = {
    "haproxy": "frontend web\n  bind :80\n  default_backend a\nbackend a\n  timeout server 5s\n  server a app:8000\n",
    "apache": "<VirtualHost *:80>\n  ProxyPass / http://app:8000/ timeout=5\n</VirtualHost>\n",
    "caddy": ":80\nreverse_proxy app:8000 {\n  transport http {\n    read_timeout 5s\n  }\n}\n",
}
SAVED = [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), lambda text: text.encode("utf-16")]


def config_map(config, key="config"):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: lb}}\ndata:\n  {key}: |\n" + indent(config, "    ")


def compose(config, image="edge"):
    head = f"services:\n  edge: {{image: '{image}', configs: [lb]}}\nconfigs:\n  lb:\n    content: |\n"
    return head + indent(config, " " * 6)


def judge(workspace, text, *options, name="compose.yaml"):
    workspace.write({name: text if isinstance(text, bytes) else text.encode()})
    return workspace.report("check", "--stream", "/chat", *options)


@pytest.mark.parametrize("save", SAVED)
@pytest.mark.parametrize("wrap", [config_map, compose])
@pytest.mark.parametrize("proxy", CONFIGS)
def test_a_config_keeps_its_lines_and_is_fixed_however_it_is_saved(workspace, proxy, wrap, save):
    text = wrap(CONFIGS[proxy])
    report = judge(workspace, save(text))
    [finding] = report["findings"]
    assert (finding["rule"].partition("-")[0], finding["severity"], report["skipped"]) == (proxy, "error", [])
    assert text.split("\n")[finding["line"] - 1].endswith(("5s", "=5"))
    assert workspace.run("check", "--stream", "/chat", "--fix").exit_code == 0
    assert (workspace.path / "compose.yaml").read_bytes() == save(text.replace("5", "300"))


@pytest.mark.parametrize("proxy", CONFIGS)
def test_piped_quoted_and_ignored(workspace, proxy):
    config = CONFIGS[proxy]
    assert workspace.report("check", "-", "--stream", "/chat", stdin=config_map(config))["status"] == 1
    quoted = config_map("").replace("|\n", json.dumps(config) + "\n")
    assert [one["line"] for one in judge(workspace, quoted)["findings"]] == [5]
    workspace.run("check", "--stream", "/chat", "--fix")
    assert (workspace.path / "compose.yaml").read_text() == quoted
    [rule] = judge(workspace, config_map(config))["rules"]
    lines = (f"# sselint: ignore[{rule}] short\n{line}" if "5" in line else line for line in config.splitlines(True))
    assert judge(workspace, config_map("".join(lines)))["status"] == 0


def test_compose_fills_in_its_variables_first(workspace):
    workspace.write({".env": "WAIT=9s\n"})
    for written, where in (("${WAIT}", ".env"), ("{$$OTHER:9s}", "compose.yaml")):
        [finding] = judge(workspace, compose(CONFIGS["caddy"].replace("5s", written)))["findings"]
        assert ("9s" in finding["message"], finding["file"]) == (True, where)


def test_the_container_gives_the_version(workspace):
    config = ":80 {\n  encode gzip\n  reverse_proxy app:8000\n}\n"
    pod = {
        "containers": [{"image": "caddy:2.6.2", "volumeMounts": [{"name": "c", "mountPath": "/etc/caddy"}]}],
        "volumes": [{"name": "c", "configMap": {"name": "lb"}}],
    }
    workload = f"---\nkind: Pod\nmetadata: {{name: edge}}\nspec: {json.dumps(pod)}\n"
    for text in (compose(config, "caddy:2.6.2"), config_map(config) + workload):
        assert judge(workspace, text)["rules"] == {"caddy-encode": "warning"}


def test_two_configs_in_one_file_stay_apart(workspace):
    patient = "ProxyTimeout 900\n" + CONFIGS["apache"].replace(" timeout=5", "")
    report = judge(workspace, config_map(patient) + "---\n" + config_map(CONFIGS["apache"].replace("=5", "=6")))
    assert [hop["verdict"] for hop in report["hops"]] == ["streams", "cut"]


def test_a_config_that_its_program_refuses_names_its_line(workspace):
    [problem] = judge(workspace, config_map(CONFIGS["caddy"] + "}\n"))["problems"][:1]
    assert (problem["line"], "closes no block" in problem["message"]) == (12, True)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (config_map("timeout server 5s\n", "backend-config-snippet"), "only whole"),
        (config_map("cat >Caddyfile <<END\n" + CONFIGS["caddy"] + "END\n", "start.sh"), "only whole"),
        ("config: |\n" + indent(CONFIGS["haproxy"], "  "), "only whole"),
        (config_map(CONFIGS["caddy"].replace("5s", "{{ .Values.wait }}")), "template"),
        ("{{- if .Values.on }}\n" + config_map(CONFIGS["apache"]) + "{{- end }}\n", "template"),
        (config_map("http:\n  routers:\n    app: {rule: PathPrefix(`/`)}\n", "dynamic.yml"), "Traefik"),
        ("apiVersion: getambassador.io/v3alpha1\nkind: Mapping\n", "Emissary"),
        ("apiVersion: gateway.solo.io/v1\nkind: VirtualService\n", "Gloo"),
        ("labels:\n  caddy.reverse_proxy: app:80\n", "caddy-docker-proxy"),
        ("kind: ApisixRoute\n", "APISIX"),
        ("kind: MultiClusterIngress\n", "GKE"),
        ('_format_version: "3.0"\nservices: [{url: "http://app:8000"}]\n', "Kong"),
    ],
)
def test_what_is_not_read_is_listed(workspace, text, reason):
    report = workspace.write({"lb.yaml": text.encode()}).report("check", "--allow-empty")
    assert (report["status"], [reason in entry["reason"] for entry in report["skipped"]]) == (0, [True])


def test_keys_and_comments_that_name_a_directive_are_not_listed(workspace):
    text = "proxy:\n  default_backend : app\n  ProxyPass: x\n  # reverse_proxy app:8000\n  file_format_version: 2\n"
    assert workspace.write({"settings.yaml": text}).report("check", "--allow-empty")["skipped"] == []


@pytest.mark.parametrize("in_file", [False, True])
@pytest.mark.parametrize(("proxy", "name"), [("haproxy", "haproxy.cfg"), ("apache", "a.conf"), ("caddy", "Caddyfile")])
def test_a_chart_prints_the_config(workspace, proxy, name, in_file):
    config = CONFIGS[proxy].replace("5", "{{ .Values.wait }}")
    body = f'{{{{- tpl (.Files.Get "files/{name}") . | nindent 4 }}}}\n' if in_file else config
    files = {"Chart.yaml": "name: edge\nversion: 1.0.0\n", "values.yaml": "wait: 5\n"}
    workspace.write(files | ({f"files/{name}": config} if in_file else {}))
    report = judge(workspace, config_map(body), name="templates/map.yaml")
    assert ([(one["severity"], one["file"]) for one in report["findings"]], report["skipped"]) == (
        [("error", "values.yaml")],
        [],
    )


def test_caddys_json_is_listed(workspace):
    workspace.write({"caddy.json": '{"handle": [{"handler": "reverse_proxy"}]}'})
    assert "JSON" in workspace.report("check", "--allow-empty")["skipped"][0]["reason"]


def test_traefik_in_compose_is_fixed_at_its_line(workspace):
    config = "entryPoints:\n  web:\n    address: ':80'\n"
    config += "    transport:\n      respondingTimeouts:\n        writeTimeout: 5s\n"
    text = compose(config, "traefik:v3")
    assert [one["line"] for one in judge(workspace, text)["findings"]] == [11]
    judge(workspace, text, "--fix")
    assert (workspace.path / "compose.yaml").read_text() == text.replace("5s", "300s")


def test_any_text_ends_in_a_verdict_or_a_clear_error(workspace):
    pieces = [*"{}|>$#'\"\n\r\t\\:é", "$$", "${A", "${WAIT:-1s}", "{{", "---", "\n  ", "&a ", "*a", "|-", "|2", ""]
    for seed in range(150):
        rng = random.Random(seed)
        text = rng.choice([config_map, compose])(rng.choice(list(CONFIGS.values())))
        for _ in range(2):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.randrange(3) :]
        report = judge(workspace, text, "--fix")
        assert report["files"] or report["skipped"] or report["problems"], seed
