"""Changes outside nginx's files."""

import pytest

from tests.review.branches import CUT, EVIDENCE, SITE, SITE_PATH, suggestions

APP = """\
from fastapi import FastAPI
from fastapi.responses import StreamingResponse

app = FastAPI()


@app.get("{path}")
def events():
    return StreamingResponse(produce(), media_type="text/event-stream")
"""
BALANCER = """\
resource "aws_lb" "edge" {
  name               = "edge"
  load_balancer_type = "application"
  idle_timeout       = 600
}
"""
INGRESS = """\
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: chat
  annotations:
    nginx.ingress.kubernetes.io/proxy-read-timeout: "600"
spec:
  ingressClassName: nginx
  rules:
    - http:
        paths:
          - {path: /mcp, pathType: Prefix, backend: {service: {name: chat, port: {number: 80}}}}
"""
FUNCTION = """\
export const maxDuration = 600;
export function POST() {
  return new Response(events(), { headers: { "Content-Type": "text/event-stream" } });
}
"""
DECLARED = {".sselint.yaml": "streams:\n  - url: /mcp\n", "conf.d/site.conf": None, "nginx.conf": None}


@pytest.mark.parametrize(
    ("name", "text", "others"),
    [("ingress.yaml", INGRESS, DECLARED), ("web/app/api/chat/route.ts", FUNCTION, {"web/vercel.json": "{}"})],
)
def test_a_lowered_limit_gets_a_suggestion_that_clears_it(repo, name, text, others):
    review = repo.change({name: text.replace("600", "30")}, {name: text, **others}).review()
    (rule,) = review.rules
    assert (review.status, [comment["path"] for comment in review.comments]) == (1, [name])
    assert rule not in repo.accept(review.comments)["rules"]


def test_an_annotation_keeps_its_quotes(repo):
    review = repo.change({"a.yaml": INGRESS.replace("600", "30")}, {"a.yaml": INGRESS, **DECLARED}).review()
    assert 'proxy-read-timeout: `"300"`' in review.text


@pytest.mark.parametrize(("name", "text", "old"), [("ingress.yaml", INGRESS, "chat"), ("main.tf", BALANCER, "edge")])
def test_renaming_a_faulty_resource_makes_nothing_new(repo, name, text, old):
    faulty = text.replace("600", "30")
    assert repo.change({name: faulty.replace(old, "front")}, {name: faulty, **DECLARED}).review().status == 0
    assert repo.workspace.report("check")["status"] == 1


def test_an_edited_template_is_not_passed_as_clean(repo):
    template = INGRESS.replace("name: chat\n", "name: {{ .Release.Name }}\n")
    review = repo.change({"k8s/ingress.yaml": template.replace("600", "30")}, {"k8s/ingress.yaml": template}).review()
    assert review.status == 0
    assert "### Changed, but not checked\n\n- `k8s/ingress.yaml:4`" in review.body


def test_a_shorter_timeout_in_the_values_of_a_chart(repo):
    chart = {"c/Chart.yaml": "name: chat\n", "c/templates/ingress.yaml": INGRESS.replace("600", "{{ .Values.wait }}")}
    review = repo.change({"c/values.yaml": "wait: 30\n"}, {**chart, "c/values.yaml": "wait: 600\n"}).review()
    assert review.status == 1
    assert [(one["path"], one["line"]) for one in review.comments] == [("c/values.yaml", 1)]


def test_a_new_endpoint_behind_an_untouched_route(repo):
    review = repo.change({"app/main.py": APP.format(path="/chat")}).review()
    assert review.status == 1
    assert "`location /` on `a.example`" in review.body
    assert [(comment["path"], comment["line"]) for comment in review.comments] == [("app/main.py", 9)]


def test_deleting_the_apps_evidence_hides_nothing(repo):
    base = {SITE_PATH: SITE.replace(EVIDENCE, ""), "app/main.py": APP.format(path="/mcp")}
    review = repo.change({SITE_PATH: CUT.replace(EVIDENCE, ""), "app/main.py": None}, base).review()
    assert (review.status, review.rules) == (1, {"nginx-read-timeout"})


def test_a_load_balancer_gets_a_suggestion(repo):
    site = SITE.replace("listen 8080;", "listen 8080;\n    keepalive_timeout 700s;")
    head = {"main.tf": BALANCER.replace("600", "30"), SITE_PATH: site.replace(EVIDENCE, "")}
    review = repo.change(head, {"main.tf": BALANCER, SITE_PATH: site}).review()
    assert (review.status, review.rules) == (1, {"alb-idle-timeout"})
    assert "alb-idle-timeout" not in repo.accept(review.comments)["rules"]


def test_no_suggestion_that_would_raise_another_finding(repo):
    """An idle timeout of 300s would outlast nginx's keep-alive."""
    (comment,) = repo.change({"main.tf": BALANCER.replace("600", "30")}, {"main.tf": BALANCER}).review().comments
    assert suggestions(comment) == []


def test_a_remembered_stream_stays_on_its_own_server(repo):
    site = SITE.replace("    server_name a.example;\n", "")
    other = "server { listen 81; location / { proxy_pass http://other; } }"
    base = {"main.tf": BALANCER, SITE_PATH: site, "conf.d/other.conf": other}
    assert repo.change({SITE_PATH: site.replace(EVIDENCE, "")}, base).review().status == 0


def test_a_removed_stream_frees_the_load_balancer(repo):
    head = {"main.tf": BALANCER.replace("600", "30"), SITE_PATH: SITE.replace(SITE[SITE.index(EVIDENCE) :], "}\n")}
    assert repo.change(head, {"main.tf": BALANCER}).review().status == 0


def test_terraform_reads_nothing_outside_the_checkout(repo, tmp_path):
    (tmp_path / "module").mkdir()
    (tmp_path / "module/main.tf").write_text(BALANCER.replace("edge", "private").replace("600", "7"))
    (tmp_path / "number").write_text("17")
    module = f'module "m" {{\n  source = "{"../" * 12}{tmp_path}/module"\n}}\n'
    review = repo.change({"main.tf": module + BALANCER.replace("600", f'file("{tmp_path}/number")')}).review()
    assert "lies outside the project" in review.text or "leads out of the checkout" in review.text
    assert ("private" in review.text, "17s" in review.text) == (False, False)
