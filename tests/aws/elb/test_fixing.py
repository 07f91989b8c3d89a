import json
import shlex

import pytest

MCP = ("--stream", "/mcp")
TYPE = "AWS::ElasticLoadBalancingV2::LoadBalancer"
YAML = f"Resources:\n  Web:\n    Type: {TYPE}\n    Properties:\n      Name: web\n"
ATTRIBUTE = "      LoadBalancerAttributes:\n        - Key: %s\n          Value: %s\n"
LISTENER = 'resource "aws_lb_listener" "l%d" {\n  load_balancer_arn = aws_lb.a.arn\n  protocol = "TCP"\n}\n'


@pytest.mark.parametrize(
    ("name", "text", "written"),
    [
        ("main.tf", 'resource "aws_lb" "a" {\n  count = 2\n}\n', "  idle_timeout = 540\n"),
        ("main.tf", 'module "a" {\n  source = "terraform-aws-modules/alb/aws"\n}\n', "  idle_timeout = 540\n"),
        (
            "main.tf",
            'resource "aws_lb" "a" { load_balancer_type = "network" }\n' + LISTENER % 1 + LISTENER % 2,
            "tcp_idle_timeout_seconds = 540",
        ),
        ("t.yaml", YAML, ATTRIBUTE % ("idle_timeout.timeout_seconds", '"540"')),
        ("t.yaml", YAML + ATTRIBUTE % ("idle_timeout.timeout_seconds", "'60' # why"), "Value: '540' # why"),
        ("t.yaml", YAML + ATTRIBUTE % ("routing.http2.enabled", "true"), "true\n        - Key: idle_timeout"),
        ("t.yaml", YAML.replace("V2", ""), "      ConnectionSettings:\n        IdleTimeout: 540\n"),
        ("t.json", json.dumps({"Resources": {"Web": {"Type": TYPE}}}, indent=2), '"Value": "540"'),
    ],
)
def test_a_fix_clears_the_finding_and_is_made_once(workspace, name, text, written):
    workspace.write({name: text})
    command = ("alb", name, *MCP, "--think-gap", "400s")
    assert workspace.run(*command, "--fix").exit_code == 0
    assert written in (workspace.path / name).read_text()
    assert workspace.run(*command, "--diff").stdout == ""


@pytest.mark.parametrize(("variable", "reason"), [("default = 60", "change it"), ("", "never lowers a limit")])
def test_a_sum_of_variables_is_left_alone_with_the_reason(workspace, variable, reason):
    text = f'variable "idle" {{ {variable} }}\nresource "aws_lb" "a" {{ idle_timeout = var.idle + 5 }}\n'
    result = workspace.write({"main.tf": text}).run("alb", ".", *MCP, "--fix")
    assert (result.exit_code, (workspace.path / "main.tf").read_text()) == (1, text)
    assert reason in " ".join(result.stdout.split())


@pytest.mark.parametrize("balancer", ["application", "network", "classic"])
@pytest.mark.parametrize("kind", ["terraform", "cloudformation"])
def test_what_is_generated_passes(workspace, kind, balancer):
    options = (*MCP, "--think-gap", "10m")
    text = workspace.run("generate", "alb", "--kind", kind, "--type", balancer, *options).stdout
    assert ("keepalive_timeout 800s;" in text) is (balancer != "network")
    if kind == "cloudformation":
        text = "Resources:\n" + "".join(f"  {line}\n" for line in text.splitlines())
    report = workspace.report("alb", "-", *options, stdin=text)
    assert (report["status"], report["hops"][0]["verdict"]) == (0, "streams")


def test_generate_never_goes_below_the_default_or_past_the_ceiling(workspace):
    assert "Value=60\n" in workspace.run("generate", "alb", "--heartbeat", "5s").stdout
    result = workspace.run("generate", "alb", "--think-gap", "2h")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "heartbeat" in result.stderr


def test_a_name_stays_one_word_of_the_command(workspace):
    name = "a b'; echo $(c)"
    assert name in shlex.split(workspace.run("generate", "alb", "--name", name).stdout, comments=True)


@pytest.mark.parametrize(
    ("item", "reason"),
    [
        ("!If [Prod, {Key: idle_timeout.timeout_seconds, Value: 900}, !Ref AWS::NoValue]", "Fn::If"),
        ("{Key: idle_timeout.timeout_second, Value: 900}", "misspelt key"),
    ],
)
def test_no_entry_is_added_beside_one_that_means_the_same(workspace, item, reason):
    text = f"Conditions:\n  Prod: !Equals [dev, prod]\n{YAML}      LoadBalancerAttributes:\n        - {item}\n"
    result = workspace.write({"t.yaml": text}).run("alb", ".", *MCP, "--fix")
    assert (result.exit_code, (workspace.path / "t.yaml").read_text()) == (1, text)
    assert reason in " ".join(result.stdout.split())
