"""Terraform variables and CloudFormation parameters: where a finding points, and what a fix may change."""

import subprocess

import pytest

STREAM = ("--stream", "/chat")
LB = 'variable "idle" {%s}\nresource "aws_lb" "web" {\n  idle_timeout = var.idle\n}\n'
CALL = 'module "lb" {\n  source = "../lb"\n  idle   = %s\n}\n'
TEMPLATE = """Parameters:
  Idle: {Type: Number, Default: 90%s}
Resources:
  Web:
    Type: AWS::ElasticLoadBalancingV2::LoadBalancer
    Properties:
      LoadBalancerAttributes: [{Key: idle_timeout.timeout_seconds, Value: !Ref Idle}]
"""


def places(workspace):
    return [f"{one['file']}:{one['line']}" for one in workspace.report("check", *STREAM)["findings"]]


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"main.tf": LB % " default = 90 "}, "main.tf:1"),
        ({"main.tf": LB % " default = 900 ", "terraform.tfvars": "# Seconds.\nidle = 90\n"}, "terraform.tfvars:2"),
        ({"main.tf": LB % "", "a.auto.tfvars.json": '{"idle": 90}'}, "a.auto.tfvars.json:1"),
        ({"lb/main.tf": LB % "", "prod/main.tf": CALL % 90}, "prod/main.tf:3"),
        (
            {"lb/main.tf": LB % "", "prod/main.tf": CALL % "local.a.b" + "locals {\n  a = { b = 90 }\n}\n"},
            "prod/main.tf:6",
        ),
        ({"main.tf": LB % "", "env/prod.tfvars": "idle = 90\n", "env/dev.tfvars": "idle = 900\n"}, "env/prod.tfvars:1"),
        ({"tf/main.tf": LB % "", "envs/prod/eu/a.tfvars": "idle = 90\n"}, "envs/prod/eu/a.tfvars:1"),
        (
            {"main.tf": LB % "" + 'variable "a" {}\n', "common.tfvars": "idle = 90\n", "prod.tfvars": "a = 1\n"},
            "common.tfvars:1",
        ),
        ({"t.yaml": TEMPLATE % ", MaxValue: 4000"}, "t.yaml:2"),
    ],
)
def test_the_written_value_is_reported_and_fixed(workspace, files, place):
    assert places(workspace.write(files)) == [place]
    assert workspace.run("check", *STREAM, "--fix").exit_code == 0
    name = place.partition(":")[0]
    expected = {**files, name: files[name].replace("90", "300", 1)}
    assert {one: (workspace.path / one).read_text() for one in files} == expected


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (
            {
                "main.tf": LB % " default = 90 "
                + 'resource "aws_lb_target_group" "a" {\n  health_check { timeout = var.idle }\n}\n'
            },
            "main.tf:6",
        ),
        (
            {"main.tf": LB % " default = 90 " + 'resource "a" "b" {\n  count = 0\n  c = "${var.idle * 2}s"\n}\n'},
            "main.tf:7",
        ),
        ({"main.tf": LB % "\n  default = 90\n  validation { condition = var.idle < 100 }\n"}, "main.tf:3"),
        (
            {
                "t.yaml": TEMPLATE % ""
                + "  Queue:\n    Type: AWS::SQS::Queue\n    Properties: {DelaySeconds: !Ref Idle}\n"
            },
            "t.yaml:10",
        ),
        ({"t.yaml": TEMPLATE % ", MaxValue: 120"}, "MaxValue"),
    ],
)
def test_a_value_that_something_else_depends_on_stays(workspace, files, reason):
    result = workspace.write(files).run("check", *STREAM, "--fix")
    assert result.exit_code == 1 and reason in result.output
    assert {one: (workspace.path / one).read_text() for one in files} == files


def test_two_load_balancers_may_share_a_longer_timeout(workspace):
    workspace.write({"main.tf": LB % " default = 90 " + 'resource "aws_lb" "b" {\n  idle_timeout = var.idle\n}\n'})
    assert workspace.run("check", *STREAM, "--fix").exit_code == 0


def test_deployments_are_named_and_share_a_finding_for_one_value(workspace):
    files = {f"env/{name}.tfvars": text for name, text in {"a": "b = 1", "b": "b = 2", "c": "idle = 70"}.items()}
    workspace.write({"main.tf": LB % " default = 90 " + 'variable "b" {}\n', **files})
    named = {one["file"]: one["message"].rpartition("by ")[2] for one in workspace.report("check", *STREAM)["findings"]}
    assert named == {"main.tf": "env/a.tfvars, env/b.tfvars)", "env/c.tfvars": "env/c.tfvars)"}


def test_a_default_that_every_deployment_overrides_is_no_fault(workspace):
    files = {"prod.tfvars": "idle = 900", "example.tfvars": "idle = 1", "backend.tfvars": 'bucket = "a"'}
    assert places(workspace.write({"main.tf": LB % " default = 90 ", **files})) == []


def test_an_ignored_variable_file_has_no_say(workspace):
    subprocess.run(["git", "init", "-q"], check=True)
    files = {".gitignore": "*.tfvars", "terraform.tfvars": "idle = 1", "env/a.tfvars": "idle = 2"}
    assert places(workspace.write({"main.tf": LB % " default = 900 ", **files})) == []


def test_a_baseline_matches_a_finding_whose_value_moves(workspace):
    workspace.write({"main.tf": 'resource "aws_lb" "web" {\n  idle_timeout = 90\n}\n'})
    workspace.run("check", *STREAM, "--write-baseline", "baseline.json")
    workspace.write({"main.tf": LB % "", "env/prod.tfvars": "idle = 90", "env/dev.tfvars": "idle = 900"})
    assert workspace.run("check", *STREAM).exit_code == 1
    assert workspace.run("check", *STREAM, "--baseline", "baseline.json").exit_code == 0
