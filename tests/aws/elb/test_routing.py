import pytest

GROUPS = """
resource "aws_lb" "web" { idle_timeout = 300 }
resource "aws_lb_target_group" "app" { target_type = "ip" }
resource "aws_lb_target_group" "function" { target_type = "lambda" }
"""
APP, FUNCTION = (f'type = "forward"\ntarget_group_arn = aws_lb_target_group.{name}.arn' for name in ("app", "function"))
REFUSE = 'type = "fixed-response"'


def stack(default, *rules):
    text = f'{GROUPS}resource "aws_lb_listener" "l" {{\nload_balancer_arn = aws_lb.web.arn\n'
    text += f"default_action {{\n{default}\n}}\n}}\n"
    for number, (settings, condition, action) in enumerate(rules):
        text += f'resource "aws_lb_listener_rule" "r{number}" {{\nlistener_arn = aws_lb_listener.l.arn\n{settings}\n'
        text += f"condition {{\n{condition}\n}}\naction {{\n{action}\n}}\n}}\n"
    return text


def path(pattern):
    return f'path_pattern {{ values = ["{pattern}"] }}'


def weighted(weight):
    groups = [("app", 1), ("function", weight)]
    blocks = (
        f"target_group {{\narn = aws_lb_target_group.{name}.arn\nweight = {share}\n}}\n" for name, share in groups
    )
    return f'type = "forward"\nforward {{\n{"".join(blocks)}}}'


HOST = 'host_header { values = ["*.Example.com"] }'


@pytest.mark.parametrize(
    ("text", "stream", "severity"),
    [
        (stack(APP), "/mcp", None),
        (stack(FUNCTION), "/mcp", "error"),
        (stack(APP, ("priority = 1", path("/mc?*"), FUNCTION)), "/mcp/a", "error"),
        (stack(APP, ("priority = 1", path("/MCP"), FUNCTION)), "/mcp", None),
        (stack(APP, ("priority = 1", path("/[m]cp"), FUNCTION)), "/mcp", None),
        (stack(APP, ('priority = "10"', path("/*"), FUNCTION), ('priority = "9"', path("/mcp"), APP)), "/mcp", None),
        (stack(APP, ("", path("/*"), FUNCTION), ("priority = 9", path("/mcp"), APP)), "/mcp", "warning"),
        (stack(APP, ("priority = 1", 'path_pattern { regex_values = ["^/m.p$"] }', FUNCTION)), "/mcp", "error"),
        (stack(APP, ("priority = 1", HOST, FUNCTION)), "https://api.example.com/mcp", "error"),
        (stack(APP, ("priority = 1", HOST, FUNCTION)), "https://example.org/mcp", None),
        (stack(APP, ("priority = 1", HOST, FUNCTION)), "/mcp", "warning"),
        (stack(APP, ("priority = 1", 'http_request_method { values = ["POST"] }', FUNCTION)), "/mcp", None),
        (stack(FUNCTION, ("priority = 1\ncount = var.n", path("/*"), REFUSE)), "/mcp", "error"),
        (stack(APP, ("priority = 1", path("/hooks/*"), FUNCTION)), None, "note"),
        (stack(weighted(1)), "/mcp", "error"),
        (stack(weighted(0)), "/mcp", None),
    ],
)
def test_rules_decide_whether_a_stream_reaches_a_function(workspace, text, stream, severity):
    report = workspace.write({"main.tf": text}).report("alb", ".", *(["--stream", stream] if stream else []))
    assert report["rules"] == ({"alb-lambda-target": severity} if severity else {})
    assert len(report["hops"]) == 1


def test_a_stream_that_the_load_balancer_answers_is_unrouted(workspace):
    workspace.write({"main.tf": stack(REFUSE, ("priority = 1", path("/api/*"), APP))})
    output = workspace.run("alb", ".", "--stream", "/mcp").stdout
    assert "stream-unrouted" in output
    assert "fixed response" in output


def test_a_load_balancer_whose_rules_are_in_other_stacks_is_still_judged(workspace):
    text = stack(REFUSE).replace(GROUPS, 'resource "aws_lb" "web" {}\n')
    assert workspace.write({"main.tf": text}).report("alb", ".", "--stream", "/mcp")["rules"] == {
        "alb-idle-timeout": "error"
    }


def test_a_service_stack_is_judged_without_a_guess_at_the_timeout(workspace):
    text = stack(FUNCTION).replace('resource "aws_lb" "web" { idle_timeout = 300 }', "")
    output = workspace.write({"main.tf": text}).run("alb", ".", "--stream", "/mcp").stdout
    assert "alb-lambda-target" in output
    assert "alb-idle-timeout" not in output
    assert "no idle timeout was checked" in output


MODULE = 'module "alb" {\nsource = "terraform-aws-modules/alb/aws"\nidle_timeout = 300\n%s\n}\n'
MAPS = """
target_groups = { app = { deregistration_delay = 30 }, function = { target_type = "lambda" } }
listeners = {
  http = { port = 80, redirect = { port = 443 } }
  https = {
    port = 443, protocol = "HTTPS", forward = { target_group_key = "app" }
    rules = { hooks = { priority = 1, conditions = [{ path_pattern = { values = ["/hooks"] } }], actions = [%s] } }
  }
}
"""
LISTS = """
target_groups = [{ deregistration_delay = 30 }, { target_type = "lambda" }]
https_listeners = [{ port = 443, target_group_index = 0 }]
https_listener_rules = [
  { priority = 1, conditions = [{ path_patterns = ["/hooks"] }], actions = [{ target_group_index = 1 }] }
]
"""
OUTSIDE = f"""
resource "aws_lb_listener_rule" "r" {{
  listener_arn = module.alb.listeners["https"].arn
  priority = 2
  condition {{
    {path("/hooks")}
  }}
  action {{
    type = "forward"
    target_group_arn = module.alb.target_groups["function"].arn
  }}
}}
"""


@pytest.mark.parametrize(
    "text",
    [
        MODULE % LISTS,
        MODULE % (MAPS % '{ type = "forward", target_group_key = "function" }'),
        MODULE % (MAPS % '{ forward = { target_group_key = "function" } }'),
        MODULE % (MAPS.replace('"/hooks"', '"/other"') % "{ fixed_response = {} }") + OUTSIDE,
    ],
    ids=["v8", "v9", "v10", "a rule outside it"],
)
def test_the_community_module(workspace, text):
    workspace.write({"main.tf": text})
    assert workspace.report("alb", ".", "--stream", "/hooks")["rules"] == {"alb-lambda-target": "error"}
    assert workspace.report("alb", ".", "--stream", "/mcp")["rules"] == {"alb-short-draining": "note"}


NETWORK = """
resource "aws_lb" "web" { idle_timeout = 300 }
resource "aws_lb" "front" { load_balancer_type = "network" }
resource "aws_lb_target_group" "web" { target_type = "alb" }
resource "aws_lb_target_group_attachment" "web" {
  target_group_arn = aws_lb_target_group.web.arn
  target_id        = aws_lb.web.arn
}
resource "aws_lb_listener" "front" {
  load_balancer_arn = aws_lb.front.arn
  protocol          = "TCP"
  default_action { target_group_arn = aws_lb_target_group.web.arn }
}
"""
NETWORK_MODULE = """
resource "aws_lb" "web" { idle_timeout = 300 }
module "front" {
  source             = "terraform-aws-modules/alb/aws"
  load_balancer_type = "network"
  listeners          = { a = { protocol = "TCP", forward = { target_group_key = "web" } } }
  target_groups      = { web = { target_type = "alb", target_id = aws_lb.web.arn } }
}
"""
NETWORK_TEMPLATE = """
Resources:
  Web: {Type: "AWS::ElasticLoadBalancingV2::LoadBalancer"}
  Front: {Type: "AWS::ElasticLoadBalancingV2::LoadBalancer", Properties: {Type: network}}
  Group: {Type: "AWS::ElasticLoadBalancingV2::TargetGroup", Properties: {TargetType: alb, Targets: [Id: !Ref Web]}}
  Listener:
    Type: AWS::ElasticLoadBalancingV2::Listener
    Properties: {LoadBalancerArn: !Ref Front, Protocol: TCP, DefaultActions: [TargetGroupArn: !Ref Group]}
"""


@pytest.mark.parametrize(("name", "text"), [("a.tf", NETWORK), ("a.tf", NETWORK_MODULE), ("a.yaml", NETWORK_TEMPLATE)])
def test_an_nlb_is_drawn_in_front_of_the_alb_that_it_targets(workspace, name, text):
    workspace.write({name: text, "site.conf": "server { location /mcp { proxy_pass http://app; } }"})
    drawn = [
        line
        for line in workspace.run("routes", "--stream", "/mcp").stdout.splitlines()
        if "  a." in line or "conf:" in line
    ]
    assert [line.partition(": ")[2].split()[0] for line in drawn] == ["NLB", "ALB", "location"]
