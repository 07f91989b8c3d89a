import json
import random
import shutil
import textwrap
from pathlib import Path

import pytest
import yaml

from tests.conftest import Workspace
from tests.kubernetes.manifests import F5, NGINX, PATIENT, TIMEOUT, config_map, ingress, judge, judged, resource

CHART = Path(__file__).parents[2] / "fixtures/kubernetes/chart"
CUT = {TIMEOUT: "error"}
TERRAFORM = """
    variable "domain" {}
    resource "kubernetes_ingress_v1" "mcp" {
      metadata {
        name = "mcp"
        annotations = {
          "cert-manager.io/cluster-issuer" = "letsencrypt"
        }
      }
      spec {
        ingress_class_name = "nginx"
        rule {
          host = var.domain
          http {
            path {
              path      = "/mcp"
              path_type = "Prefix"
            }
          }
        }
      }
    }
"""


@pytest.mark.parametrize(
    "data",
    [
        ingress().encode("utf-16"),
        ingress().replace("\n", "\r\n").encode("utf-8-sig"),
        f"---\n# nothing\n---\n{ingress()}---\n".encode(),
        yaml.safe_dump({"kind": "List", "items": [yaml.safe_load(ingress())]}).encode(),
        json.dumps({"kind": "IngressList", "items": [{**yaml.safe_load(ingress()), "kind": None}]}).encode(),
        f"# Source: a/b.yaml\n{config_map({'alert': '{{ .Values.x }}'}, 'rules')}---\n{ingress()}".encode(),
    ],
)
def test_shapes_on_stdin(workspace: Workspace, data: bytes) -> None:
    assert workspace.report("check", "-", "--stream", "/mcp", stdin=data)["rules"] == CUT


def test_a_broken_manifest_does_not_hide_the_others(workspace: Workspace) -> None:
    workspace.write({"bad.yaml": ingress().replace("  name", "\tname")})
    report = judge(workspace, ingress())
    assert (report["status"], report["rules"]) == (2, CUT)
    assert (report["problems"][0]["file"], report["problems"][0]["line"]) == ("bad.yaml", 4)


def test_a_snippet_that_nginx_refuses_is_a_problem(workspace: Workspace) -> None:
    report = judge(workspace, ingress(f"{NGINX}configuration-snippet: proxy_cache off"))
    assert (report["status"], report["problems"][0]["line"]) == (2, 6)


def test_misshapen_fields_give_no_traceback(workspace: Workspace) -> None:
    route = {"rules": [{"backendRefs": [{}], "matches": [{"path": {"value": "/"}}], "timeouts": {"request": "1s"}}]}
    texts = [
        ingress(PATIENT, tls=True),
        ingress(f"{F5}proxy-buffering: x"),
        ingress(cls="alb"),
        resource("HTTPRoute", "a", spec=route),
    ]
    chance = random.Random(1)

    def damaged(value: object) -> object:
        if chance.random() < 0.08:
            return chance.choice([None, [], {}, 7, "", "(", [[1]], {"a": None}, "${X}"])
        if isinstance(value, dict):
            return {key: inner if key == "kind" else damaged(inner) for key, inner in value.items()}
        return [damaged(inner) for inner in value] if isinstance(value, list) else value

    for _ in range(60):
        documents = [yaml.safe_dump(damaged(yaml.safe_load(text))) for text in texts]
        report = judge(workspace, *documents, args=["--fix"])
        assert report["hops"] or report["status"] == 2


def test_a_template_that_is_in_no_chart_is_not_called_clean(workspace: Workspace) -> None:
    shutil.copy(CHART / "templates/ingress.yaml", workspace.path)
    report = workspace.report("check", "ingress.yaml")
    assert report["status"] == 2
    assert "helm template CHART | sselint check -" in report["problems"][0]["message"]
    assert workspace.run("check", "--allow-empty", "--stream", "/mcp").exit_code == 0


def test_terraform_is_judged_and_fixed(workspace: Workspace) -> None:
    workspace.write({"main.tf": TERRAFORM})
    assert judge(workspace, stream="https://a.test/mcp")["rules"] == CUT
    assert judge(workspace, args=["--fix"])["status"] == 0
    assert f'"{NGINX}proxy-read-timeout" = "300"' in (workspace.path / "main.tf").read_text()


@pytest.mark.parametrize(
    "setting",
    [
        'set {\nname = "controller.config.proxy-read-timeout"\nvalue = 600\n}',
        'values = [yamlencode({ controller = { config = { "proxy-read-timeout" = "600" } } })]',
    ],
)
def test_a_helm_release_configures_the_controller(workspace: Workspace, setting: str) -> None:
    workspace.write({"main.tf": f'resource "helm_release" "nginx" {{\nchart = "ingress-nginx"\n{setting}\n}}\n'})
    assert judge(workspace, ingress())["rules"] == {}


def test_a_manifest_inside_terraform(workspace: Workspace) -> None:
    workspace.write({"main.tf": f'resource "kubectl_manifest" "mcp" {{\nyaml_body = <<YAML\n{ingress()}YAML\n}}\n'})
    assert judge(workspace)["rules"] == CUT


OPERATION = f'- {{op: add, path: /metadata/annotations/{NGINX[:-1]}~1proxy-read-timeout, value: "300"}}'


@pytest.mark.parametrize(
    "patch",
    [
        "patches: [{path: patch.yaml}]",
        f"commonAnnotations: {{{PATIENT}}}",
        f"patches:\n- target: {{kind: Ingress, name: m.*}}\n  patch: |\n{textwrap.indent(OPERATION, '    ')}",
        "configMapGenerator: [{name: ingress-nginx-controller, behavior: merge, literals: [proxy-read-timeout=600]}]",
    ],
)
def test_a_base_is_judged_as_each_overlay_deploys_it(workspace: Workspace, patch: str) -> None:
    workspace.write(
        {
            "base/kustomization.yaml": "resources: [k8s.yaml]",
            "base/k8s.yaml": ingress("a: b") + "---\n" + ingress(name="web", paths=["Prefix /"]),
            "prod/kustomization.yaml": f"resources: [../base]\n{patch}\n",
            "prod/patch.yaml": f"kind: Ingress\nmetadata: {{name: mcp, annotations: {{{PATIENT}}}}}",
        }
    )
    for args in ([], ["prod"]):
        report = judge(workspace, args=args)
        assert (judged(report), report["rules"]) == (["mcp"], {})
    workspace.write({"dev/kustomization.yaml": "resources: [../base]"})
    assert judge(workspace)["rules"] == CUT


def test_kustomizations_that_include_each_other_are_refused(workspace: Workspace) -> None:
    workspace.write({"kustomization.yaml": "resources: [a]", "a/kustomization.yaml": "resources: [../a]"})
    assert "include each other" in judge(workspace)["problems"][0]["message"]


def test_a_terraform_plan(workspace: Workspace) -> None:
    spec = {"ingress_class_name": "nginx", "rule": [{"host": "", "http": [{"path": [{"path": "/mcp"}]}]}], "tls": []}
    values = {"metadata": [{"name": "mcp", "annotations": None}], "spec": [spec]}
    entry = {"address": "kubernetes_ingress_v1.a", "mode": "managed", "type": "kubernetes_ingress_v1", "name": "a"}
    module = {"root_module": {"resources": [{**entry, "values": values}]}}
    workspace.write({"plan.json": json.dumps({"terraform_version": "1.9.0", "planned_values": module})})
    report = judge(workspace, args=["--fix"])
    assert (report["rules"], report["findings"][0]["file"]) == (CUT, "plan.json")


def test_an_excerpt_without_rules_is_judged_by_its_annotations(workspace: Workspace) -> None:
    assert judge(workspace, ingress(f'{NGINX}proxy-read-timeout: "30"').partition("spec:")[0])["rules"] == CUT


def test_each_overlays_patch_gets_its_own_fix(workspace: Workspace) -> None:
    patch = f"kind: Ingress\nmetadata:\n  name: mcp\n  annotations:\n    {PATIENT}\n"
    workspace.write({"base/kustomization.yaml": "resources: [k8s.yaml]", "base/k8s.yaml": ingress("a: b")})
    for name in ("dev", "prod"):
        workspace.write({f"{name}/kustomization.yaml": "resources: [../base]\npatches: [{path: patch.yaml}]"})
        workspace.write({f"{name}/patch.yaml": patch.replace("300", "90")})
    assert judge(workspace, args=["--fix"])["status"] == 0
    assert [(workspace.path / name / "patch.yaml").read_text() for name in ("dev", "prod")] == [patch, patch]


def test_the_values_of_a_chart_are_not_taken_for_a_template(workspace: Workspace) -> None:
    shutil.copytree(CHART, workspace.path / "chart")
    values = 'extra:\n  - |\n    kind: Ingress\n    name: {{ include "name" . }}\n'
    workspace.write({"chart/values-prod.yaml": values})
    assert workspace.report("check", "--stream", "/mcp")["skipped"] == []


def test_annotations_in_a_list_are_not_read_as_if_they_applied(workspace: Workspace) -> None:
    report = judge(workspace, ingress(f"- {PATIENT}"))
    assert report["status"] == 2
    assert [(problem["line"], "no dashes" in problem["message"]) for problem in report["problems"]] == [(6, True)]
