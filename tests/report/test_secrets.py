"""No format, and no review, shows what stands beside or within a setting."""

import json
from pathlib import Path

import pytest

from sselint.engine.rule_files import load_rule
from sselint.report import FORMATS
from tests.review.branches import CUT, SITE, SITE_PATH, UNBUFFERED, Branches, suggestions

SECRET = "plum4f9a7c21"
RULES = sorted(path.stem for path in (Path(__file__).parents[2] / "rules").glob("*.yaml"))
COMMENT_MARKS = {".conf": "#", ".yaml": "#", ".yml": "#", ".tf": "#", ".py": "#", ".js": "//", ".ts": "//"}


def site(body, after=""):
    return {"nginx.conf": f"server {{\n  listen 80;\n  location /events {{\n    {body}\n  }}\n  {after}\n}}\n"}


def ingress(annotations):
    spec = "{ingressClassName: nginx, defaultBackend: {service: {name: web, port: {number: 80}}}}"
    head = "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata:\n  name: web\n"
    return {"ingress.yaml": f"{head}  annotations: {annotations}\nspec: {spec}\n"}


def worker(body):
    code = f"export default {{ async fetch(request) {{ {body} }} }};\n"
    return {"wrangler.toml": 'main = "worker.js"\n', "worker.js": code}


PASS = "proxy_pass http://app;"
NGINX = "nginx.ingress.kubernetes.io"
FETCH = 'fetch("https://api.example/events", {headers: {Authorization: "SECRET", Accept: "text/event-stream"}})'
NEXT = "export async function GET() { return new Response(s(), {headers: {'Content-Type': 'text/event-stream'}}); }\n"
CASES = {
    "a neighbour": site(f'{PASS} proxy_set_header Authorization "Bearer SECRET"; proxy_read_timeout 30s;'),
    "between two edits": site(f"proxy_buffering on; set $k SECRET; {PASS} proxy_set_header K SECRET; gzip on;"),
    "a password in a URL": site("proxy_pass ftp://user:SECRET@app;"),
    "a password without a scheme": site("proxy_pass SECRET:SECRET@app;"),
    "a key in a path": site("proxy_pass app/botSECRET/;"),
    "a key in a query": site(f"{PASS} proxy_intercept_errors on; error_page 429 /sorry?key=SECRET;"),
    "a lost semicolon": site(f"{PASS}\n secure_link_secret SECRET\n proxy_buffering off;"),
    "a swallowed header": site(f"{PASS} proxy_read_timeout 30s proxy_set_header K SECRET;"),
    "a swallowed line": site(f"{PASS} proxy_read_timeout 30s\n set $key SECRET;"),
    "a comment in a directive": site(f"{PASS} proxy_read_timeout 30s # SECRET\n;"),
    "a comment as evidence": site(PASS, f"location /b {{ {PASS} }} # SSE, key SECRET"),
    "a directive as evidence": site(PASS, f'location /b {{ {PASS} add_header K "SECRET text/event-stream"; }}'),
    "a template": site(PASS + '\n{{ include "auth" (dict "key" "SECRET") }}\n'),
    "a parse error": site(f"{PASS} proxy_set_header K a;SECRET"),
    "an alias": ingress("{key: *SECRET}"),
    "a flow mapping": ingress(f'{{a/key: SECRET, {NGINX}/proxy-read-timeout: "30", b/key: SECRET}}'),
    "a snippet": ingress(f'{{{NGINX}/configuration-snippet: "secure_link_secret SECRET; proxy_buffering on;"}}'),
    "a folded snippet": ingress(f"\n    {NGINX}/configuration-snippet: |\n      set $k SECRET; proxy_buffering on;"),
    "an HCL block": {"main.tf": 'resource "aws_lb" "web" { tags = { key = "SECRET" } }\n'},
    "an HCL expression": {"main.tf": 'resource "aws_lb" "web" {\n  idle_timeout = "SECRET" == var.k ? 30 : 60\n}\n'},
    "a string in an expression": {
        "main.tf": 'resource "cloudflare_ruleset" "r" {\n  zone_id = "z"\n  phase = "http_request_firewall_custom"\n'
        '  rules = [{action = "block", expression = "not http.request.full_uri contains \\"SECRET\\""}]\n}\n'
    },
    "a line of JSON": {
        "stack.json": '{"Resources": {"Web": {"Type": "AWS::ElasticLoadBalancingV2::LoadBalancer", "Properties": '
        '{"Name": "SECRET", "LoadBalancerAttributes": [{"Key": "idle_timeout.timeout_seconds", "Value": "9"}]}}}}'
    },
    "a command": {"run.sh": "KEY=SECRET cloudflared tunnel --url http://u:SECRET@app:8000 --header SECRET\n"},
    "a list of arguments": {
        "compose.yaml": "services:\n  t: {image: cloudflare/cloudflared, command: [tunnel, --url, app, SECRET]}\n"
    },
    "a whole call": worker(f"return new Response(await (await {FETCH}).text());"),
    "a call before": worker(f"const up = await {FETCH}; return new Response(await up.text());"),
    "a file's first line": {"vercel.json": "{}", "app/events/route.ts": f'const key = "SECRET";\n{NEXT}'},
    "a file's first comment": {"vercel.json": "{}", "app/events/route.ts": f"/** key SECRET */\n{NEXT}"},
}


def everything_said(workspace, files, *options):
    repo = Branches(workspace).commit({"README": "a project\n"})
    base = (workspace.path / ".git/refs/heads/main").read_text().strip()
    repo.commit(files)
    runs = [("check", "--format", name) for name in FORMATS] + [("routes",), ("review", "--base", base, "--dry-run")]
    return {run: workspace.run(*run, *options).output for run in runs}


@pytest.mark.parametrize("name", CASES)
def test_a_secret_beside_or_within_a_setting(workspace, name):
    files = {path: text.replace("SECRET", SECRET) for path, text in CASES[name].items()}
    if "evidence" not in name:
        files[".sselint.yaml"] = "streams: [/events]\nthink_gap: 20m\n"
    said = everything_said(workspace, files)
    assert any(sign in said["check", "--format", "text"] for sign in ("error[", "warning[", "cannot check: "))
    assert [text for text in said.values() if SECRET in text] == []


@pytest.mark.parametrize("rule", RULES)
def test_a_comment_on_every_line_of_each_rules_example(workspace, rule):
    example = load_rule(rule).bad
    files = dict(example.files) | ({".sselint.yaml": json.dumps(example.config)} if example.config else {})
    for path, text in files.items():
        if mark := COMMENT_MARKS.get(Path(path).suffix):
            files[path] = "".join(f"{line}  {mark} {SECRET}\n" for line in text.splitlines())
    said = everything_said(workspace, files)
    assert rule in said["check", "--format", "text"]
    assert [text for text in said.values() if SECRET in text] == []


def test_the_setting_itself_is_shown(workspace):
    workspace.write(CASES["a neighbour"] | CASES["a line of JSON"] | CASES["a whole call"])
    text = workspace.run("check", "--stream", "/events").output
    for shown in ("proxy_read_timeout 30s;", '"Value": "9"', "(...).text()"):
        assert f" | {shown}\n" in text


def test_a_suggestion_for_such_a_line_gives_way_to_the_advice(workspace):
    (comment,) = (
        Branches(workspace).change({SITE_PATH: CUT.replace("30s;", f"30s; set $k {SECRET};")}).review().comments
    )
    assert (suggestions(comment), "proxy_read_timeout 300s;" in comment["body"]) == ([], True)


def test_a_suggestion_inserts_beside_a_line_that_it_may_repeat(workspace):
    base = SITE.replace("9000;", f"9000/{SECRET};")
    repo = Branches(workspace).change({SITE_PATH: base.replace(UNBUFFERED, "")}, {SITE_PATH: base})
    review = repo.review()
    assert SECRET not in review.text
    assert repo.accept(review.comments)["status"] == 0
