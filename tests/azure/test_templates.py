"""Application Gateways in Bicep and in ARM's JSON."""

import json
import random

import pytest

BUFFERING, TIMEOUT = "azure-gateway-buffering", "azure-gateway-timeout"
CUT = {TIMEOUT: "error"}
BICEP = """\
@description('What it\\'s called')
param name string
param wait int = 45
var id = resourceId('Microsoft.Network/applicationGateways', name)
var names = { slow: '${name}-slow' }

resource edge 'Microsoft.Network/applicationGateways@2023-09-01' = if (name != '') {
  name: name
  zones: name == 'a'
    ? ['1']
    : [for zone in range(1, 3): string(zone)]
  properties: {
    globalConfiguration: { enableResponseBuffering: false }
    backendHttpSettingsCollection: [
      { name: 'quick', properties: { port: 80 } }
      {
        name: names.slow // the stream's
        properties: { requestTimeout: 90 }
      }
    ]
    urlPathMaps: [
      {
        name: 'map'
        properties: {
          defaultBackendHttpSettings: { id: az.resourceId('x/y', name, 'quick') }
          pathRules: [{ name: 'api', properties: {
            paths: ['/api/*']
            backendHttpSettings: { id: '${id}/backendHttpSettingsCollection/${name}-slow' }
          } }]
        }
      }
    ]
    requestRoutingRules: [
      { name: 'all', properties: { ruleType: 'PathBasedRouting', urlPathMap: { id: concat(id, '/urlPathMaps/map') } } }
    ]
  }
}
"""
SAVED = [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), lambda text: text.encode("utf-16")]


def arm(timeout=90, **more):
    settings = {"name": "[variables('Settings')]", "properties": {"RequestTimeout": timeout} if timeout else {}}
    to = {"id": "[format('{0}/backendHttpSettingsCollection/{1}', parameters('id'), variables('settings'))]"}
    properties = {
        "backendHttpSettingsCollection": [{"name": "other", "properties": {"requestTimeout": 900}}, settings],
        "requestRoutingRules": [{"name": "all", "properties": {"ruleType": "Basic", "backendHttpSettings": to}}],
    }
    return {
        "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
        "parameters": {"id": {"type": "string"}, "wait": {"defaultValue": 45}},
        "variables": {"settings": "[concat('app', '-http')]"},
        "resources": [{"type": "Microsoft.Network/applicationGateways", "name": "edge", "properties": properties}],
        **more,
    }


def judge(workspace, files, *options, stream="/api/chat"):
    files = {
        name: text if isinstance(text, str | bytes) else json.dumps(text, indent=2) for name, text in files.items()
    }
    return workspace.write(files).report("check", "--stream", stream, *options)


@pytest.mark.parametrize("save", SAVED)
def test_bicep_is_routed_and_fixed_however_it_is_saved(workspace, save):
    [finding] = judge(workspace, {"main.bicep": save(BICEP)})["findings"]
    assert (finding["line"], finding["message"].startswith("requestTimeout is 90s")) == (18, True)
    assert "is 20s" in judge(workspace, {}, stream="/other")["findings"][0]["message"]
    assert workspace.run("check", "--stream", "/api/chat", "--fix").exit_code == 0
    assert (workspace.path / "main.bicep").read_bytes() == save(BICEP.replace("90", "300"))


@pytest.mark.parametrize(
    ("written", "beside", "rules"),
    [
        ("wait", {}, CUT),
        ("wait", {"prod.bicepparam": "using 'main.bicep'\nparam wait = 900\n"}, {TIMEOUT: "warning"}),
        ("wait * 20", {}, {TIMEOUT: "warning"}),
        ("900", {}, {}),
        (f"90 }} // sselint: ignore[{TIMEOUT}] short\n tags: {{", {}, {}),
    ],
)
def test_values_are_looked_up(workspace, written, beside, rules):
    assert judge(workspace, {"main.bicep": BICEP.replace("90", written), **beside})["rules"] == rules


@pytest.mark.parametrize("timeout", [90, None, "[parameters('wait')]"])
def test_json_also_in_a_nested_deployment(workspace, timeout):
    nested = arm(
        resources={"inner": {"type": "Microsoft.Resources/deployments", "properties": {"template": arm(timeout)}}}
    )
    for template in (nested, arm(timeout)):
        assert judge(workspace, {"azuredeploy.json": template})["rules"] == CUT | {BUFFERING: "error"}


def test_a_fix_in_json_adds_what_is_missing(workspace):
    judge(workspace, {"azuredeploy.json": arm(None)}, "--fix")
    assert judge(workspace, {})["rules"] == {}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("resource door 'Microsoft.Cdn/profiles/afdEndpoints@2024-02-01' = {\n}\n", "Front Door"),
        ("module edge 'br/public:avm/res/network/application-gateway:0.5.0' = {\n}\n", "module"),
        (BICEP.replace("requestRoutingRules: [", "requestRoutingRules: [for one in all:"), "worked out"),
        (BICEP.replace("90", "again") + "var again = again\n", "refers to itself"),
    ],
)
def test_what_is_not_read_is_listed(workspace, text, reason):
    report = workspace.write({"main.bicep": text}).report("check", "--allow-empty")
    assert (report["status"], [reason in entry["reason"] for entry in report["skipped"]]) == (0, [True])


def test_any_text_ends_in_a_verdict_or_is_listed(workspace):
    pieces = [*"{}[]()'.,:?\n\\$\0é", "${", "'''", "/*", "if", "for", "...", "format(", "null", "[0]", "9" * 5000, ""]
    for seed in range(150):
        rng, text = random.Random(seed), BICEP
        for _ in range(3):
            at = rng.randrange(BICEP.index("= if") + 1, len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.randrange(4) :]
        report = judge(workspace, {"main.bicep": text.encode()})
        assert report["files"] or report["skipped"], seed


def test_json_may_have_comments(workspace):
    text = "// the edge\n" + json.dumps(arm(), indent=2).replace('"variables"', '/* names\n*/ "variables"')
    lines = text.split("\n")
    report = judge(workspace, {"azuredeploy.json": text})
    assert [lines[one["line"] - 1].strip() for one in report["findings"] if one["rule"] == TIMEOUT] == [
        '"RequestTimeout": 90'
    ]
    judge(workspace, {}, "--fix")
    assert judge(workspace, {})["rules"] == {}
    assert (workspace.path / "azuredeploy.json").read_text().startswith("// the edge")
