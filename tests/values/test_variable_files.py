"""Terraform variable files as deployments, on every platform."""

import json

import pytest

from tests.values.sites import STREAM, faults, fixed

CLOUDFLARE = """resource "cloudflare_zone_setting" "wait" {
  zone_id    = "abc"
  setting_id = "proxy_read_timeout"
  value      = var.wait
}
"""
CLOUD_RUN = """resource "google_cloud_run_v2_service" "chat" {
  name = "chat"
  template {
    timeout = var.wait
  }
}
"""
GATEWAY = """resource "azurerm_application_gateway" "edge" {
  global {
    response_buffering_enabled = false
  }
  backend_http_settings {
    name            = "chat"
    request_timeout = var.wait
  }
  request_routing_rule {
    name                       = "all"
    backend_http_settings_name = "chat"
  }
}
"""
VARIABLE = 'variable "wait" {}\n'


@pytest.mark.parametrize(("resource", "spelling"), [(CLOUDFLARE, "{}"), (CLOUD_RUN, '"{}s"'), (GATEWAY, "{}")])
def test_each_file_is_a_deployment(workspace, resource, spelling):
    line = f"wait = {spelling}\n".format
    files = {"main.tf": VARIABLE + resource, "env/dev.tfvars": line(900), "env/prod.tfvars": line(150)}
    assert faults(workspace, files) == ["error env/prod.tfvars:1"]
    report = workspace.report("check", *STREAM)
    assert len(report["hops"]) == 1 and report["skipped"] == []
    assert "(deployed by env/prod.tfvars)" in report["findings"][0]["message"]
    assert fixed(workspace, files) == {"env/prod.tfvars": line(300)}


def test_a_zone_is_read_with_the_same_environment_of_every_root_module(workspace):
    """Alone, the module with the record would have the default timeout."""
    record = 'resource "cloudflare_dns_record" "a" {\n  zone_id = "abc"\n  name = var.name\n  proxied = true\n}\n'
    files = {"dns/main.tf": 'variable "name" {}\n' + record, "zone/main.tf": VARIABLE + CLOUDFLARE}
    for name in ("dev", "prod"):
        files |= {f"dns/{name}.tfvars": f'name = "{name}"\n', f"zone/{name}.tfvars": "wait = 900\n"}
    assert faults(workspace, files) == []
    assert faults(workspace, {"zone/prod.tfvars": "wait = 150\n"}) == ["error zone/prod.tfvars:1"]


def test_a_first_baseline_accepts_a_value_that_it_held_as_unknown(workspace):
    entry = {"file": "main.tf", "context": "", "route": "ALB aws_lb.a", "rule": "alb-idle-timeout", "subject": ""}
    files = {
        "main.tf": VARIABLE + 'resource "aws_lb" "a" {\n  idle_timeout = var.wait\n}\n',
        "env/dev.tfvars": "wait = 900\n",
        "env/prod.tfvars": "wait = 90\n",
        "old.json": json.dumps({"version": 1, "accepted": [{**entry, "severity": "warning"}]}),
    }
    assert faults(workspace, files) == ["error env/prod.tfvars:1"]
    assert faults(workspace, {}, "--baseline", "old.json") == []
