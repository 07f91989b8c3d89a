"""Inputs of any size for the benchmark. Each depends only on its size."""

import json
import random
from pathlib import Path

_MAIN = """\
pid nginx.pid;
error_log stderr error;
events {}
http {
    access_log off;
    server_names_hash_max_size 262144;
    server_names_hash_bucket_size 128;
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    uwsgi_temp_path temp;
    scgi_temp_path temp;
    gzip on;
    gzip_types text/css application/json;
    include sites/*.conf;
}
"""
_FORWARDING = """\
proxy_set_header Host $host;
proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
proxy_set_header X-Forwarded-Proto $scheme;
"""
_STREAM_SETTINGS = (
    "proxy_buffering off;\n        proxy_http_version 1.1;\n        proxy_read_timeout 1h;",
    "proxy_read_timeout 30s;",
    "proxy_http_version 1.1;",
)


def write_files(directory: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)


def write_fleet(directory: Path, sites: int) -> None:
    """One file a site, with four or five locations. Half of the sites have a stream, and most of those a fault."""
    rng = random.Random(sites)
    (directory / "sites").mkdir(parents=True)
    (directory / "nginx.conf").write_text(_MAIN)
    (directory / "forwarding.conf").write_text(_FORWARDING)
    for number in range(sites):
        passing = f"proxy_pass http://app{number};\n        include forwarding.conf;"
        locations = {
            "/": passing,
            "/admin/": f"allow 127.0.0.1;\n        deny all;\n        {passing}",
            "= /ready": 'return 200 "ready";',
            r"~ \.(css|js|svg)$": "root static;\n        expires 1d;",
        }
        if number % 2 == 0:
            locations[rng.choice(("/sse", "/v1/completions"))] = f"{passing}\n        {rng.choice(_STREAM_SETTINGS)}"
        blocks = "".join(f"\n    location {path} {{\n        {body}\n    }}\n" for path, body in locations.items())
        (directory / "sites" / f"{number:05}.conf").write_text(
            f"upstream app{number} {{\n    server 127.0.0.1:{10000 + number};\n}}\n\n"
            f"server {{\n    listen 127.0.0.1:18080;\n    server_name app{number}.example;\n{blocks}}}\n"
        )


def write_template(path: Path, services: int) -> None:
    """CloudFormation: a load balancer, a target group, a listener and a queue for each service."""
    lines = ["Parameters:", "  Idle: {Type: Number, Default: 60}", "Resources:"]
    for n in range(services):
        lines += [
            f"  Balancer{n}:\n    Type: AWS::ElasticLoadBalancingV2::LoadBalancer\n    Properties:",
            "      Subnets: [subnet-0a1b2c3d, subnet-1a2b3c4d]\n      LoadBalancerAttributes:",
            "        - {Key: idle_timeout.timeout_seconds, Value: !Ref Idle}",
            f"  Group{n}:\n    Type: AWS::ElasticLoadBalancingV2::TargetGroup\n    Properties:",
            "      Port: 80\n      Protocol: HTTP\n      VpcId: vpc-0a1b2c3d",
            f"  Listener{n}:\n    Type: AWS::ElasticLoadBalancingV2::Listener\n    Properties:",
            f"      LoadBalancerArn: !Ref Balancer{n}\n      Port: 80\n      Protocol: HTTP",
            f"      DefaultActions: [{{Type: forward, TargetGroupArn: !Ref Group{n}}}]",
            f"  Queue{n}:\n    Type: AWS::SQS::Queue",
        ]
    path.write_text("\n".join(lines) + "\n")


def write_terraform(directory: Path, services: int) -> None:
    """The same resources as `write_template`, one file a service."""
    directory.mkdir()
    (directory / "variables.tf").write_text('variable "idle" {\n  default = 60\n}\n')
    for n in range(services):
        (directory / f"service{n}.tf").write_text(
            f'resource "aws_lb" "s{n}" {{\n  name         = "s{n}"\n  idle_timeout = var.idle\n}}\n\n'
            f'resource "aws_lb_target_group" "s{n}" {{\n  port     = 80\n  protocol = "HTTP"\n}}\n\n'
            f'resource "aws_lb_listener" "s{n}" {{\n  load_balancer_arn = aws_lb.s{n}.arn\n  port = 80\n'
            f'  default_action {{\n    type = "forward"\n'
            f"    target_group_arn = aws_lb_target_group.s{n}.arn\n  }}\n}}\n\n"
            f'resource "aws_sqs_queue" "s{n}" {{\n  name = "s{n}"\n}}\n'
        )


def write_plan(path: Path, megabytes: int) -> None:
    """A Terraform plan in which one resource in a hundred is a load balancer."""
    settings = {f"setting_{n}": f"value number {n}" for n in range(30)}
    resources = []
    for n in range(megabytes * 430):
        kind = "aws_ssm_parameter" if n % 100 else "aws_lb"
        values = {**settings, "load_balancer_type": "application", "idle_timeout": 60}
        resources.append(
            {"address": f"{kind}.r{n}", "mode": "managed", "type": kind, "name": f"r{n}", "values": values}
        )
    changes = [{**resource, "values": None, "change": {"after": resource["values"]}} for resource in resources]
    plan = {"format_version": "1.2", "planned_values": {"root_module": {"resources": resources}}}
    path.write_text(json.dumps({**plan, "resource_changes": changes}))


def write_ruleset(path: Path, rules: int) -> None:
    """Cloudflare cache rules, of which one reaches /mcp."""
    paths = [f"/section{n}/" for n in range(rules - 1)] + ["/mcp"]
    entries = [
        {
            "id": f"{n:032x}",
            "action": "set_cache_settings",
            "action_parameters": {"cache": True, "edge_ttl": {"mode": "override_origin", "default": 600}},
            "expression": f'(http.host ne "old{n}.example" and starts_with(http.request.uri.path, "{prefix}"))',
        }
        for n, prefix in enumerate(paths)
    ]
    ruleset = {"id": "0" * 32, "kind": "zone", "phase": "http_request_cache_settings", "rules": entries}
    path.write_text(json.dumps({"success": True, "result": ruleset}, indent=2))
