"""A load balancer that a tool makes is corrected in that tool's words."""

import pytest

STREAM = ("--stream", "/chat")
SCRIPT = """import { App, Stack } from "aws-cdk-lib";
import { ApplicationLoadBalancer as Alb } from "aws-cdk-lib/aws-elasticloadbalancingv2";
const front = new Alb(new Stack(new App(), "Chat"), "Front", {});
"""
PYTHON = """from aws_cdk import App, Stack, aws_elasticloadbalancingv2 as elb
front = elb.ApplicationLoadBalancer(Stack(App(), "Chat"), "Front")
"""
ATTRIBUTE = 'front.setAttribute("idle_timeout.timeout_seconds", "%d")\n'
OPTIONS = "option_settings:\n  %s:\n    %s: %d\n"


@pytest.mark.parametrize(
    ("name", "text", "printed"),
    [
        ("app.ts", SCRIPT, "\nidleTimeout: Duration.seconds(300),\n// The backend"),
        ("app.ts", SCRIPT + ATTRIBUTE % 90, ATTRIBUTE.removeprefix("front") % 300),
        ("app.py", PYTHON, "\nidle_timeout=Duration.seconds(300),\n# The backend"),
        *(
            (".ebextensions/a.config", OPTIONS % (*option, 90), OPTIONS % (*option, 300))
            for option in [
                ("aws:elbv2:loadbalancer", "IdleTimeout"),
                ("aws:elb:policies", "ConnectionSettingIdleTimeout"),
            ]
        ),
    ],
)
def test_emit(workspace, name, text, printed):
    output = workspace.write({"cdk.json": "{}", name: text}).run("check", *STREAM, "--emit").stdout
    assert printed in output and "AWS::" not in output


def test_beanstalks_unpublished_keep_alive_fails_nothing(workspace):
    files = {
        ".ebextensions/a.config": OPTIONS % ("aws:elbv2:loadbalancer", "IdleTimeout", 900),
        ".platform/nginx/conf.d/a.conf": "proxy_buffering off;\nproxy_read_timeout 900;\n",
    }
    assert workspace.write(files).report("check", *STREAM)["findings"] == []
    workspace.write({".platform/nginx/conf.d/elasticbeanstalk/b.conf": "keepalive_timeout 30;\n"})
    assert [one["rule"] for one in workspace.report("check", *STREAM)["findings"]] == ["alb-keepalive-race"]
