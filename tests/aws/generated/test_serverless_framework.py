import textwrap

import pytest

STREAM = ("--stream", "/chat")
SERVICE = """service: chat
provider:
  name: aws
functions:
  answer:
    handler: answer.handler
    url: {invokeMode: RESPONSE_STREAM}
    timeout: %s
"""


def service(workspace, timeout, more="", **files):
    return workspace.write({"serverless.yml": SERVICE % timeout + textwrap.dedent(more), **files})


def findings(workspace):
    return [(one["severity"], one["file"], one["line"]) for one in workspace.report("check", *STREAM)["findings"]]


@pytest.mark.parametrize(
    ("timeout", "more", "place"),
    [
        ("${self:custom.a}", "custom:\n  a: ${self:custom.b}\n  b: 30\n", ("serverless.yml", 11)),
        ("${self:custom.absent, self:custom.a}", "custom: {a: 30}\n", ("serverless.yml", 9)),
        ("${opt:timeout, 30}", "", ("serverless.yml", 8)),
        ("${env:TIMEOUT, ${self:custom.a}}", "custom: {a: 30}\n", ("serverless.yml", 9)),
        ("${file(./more.yml):limits.answer}", "", ("more.yml", 2)),
        ("${param:longest}", "stages:\n  default:\n    params: {longest: 30}\n", ("serverless.yml", 11)),
    ],
)
def test_a_variable_is_reported_and_fixed_where_it_is_written(workspace, timeout, more, place):
    service(workspace, timeout, more, **{"more.yml": "limits:\n  answer: 30\n"})
    assert findings(workspace) == [("error", *place)]
    assert workspace.run("check", *STREAM, "--fix").exit_code == 0
    assert "300" in (workspace.path / place[0]).read_text().splitlines()[place[1] - 1]
    assert "timeout: ${" in (workspace.path / "serverless.yml").read_text()


@pytest.mark.parametrize(
    "timeout",
    [
        "${env:TIMEOUT}",
        "${ssm:/chat/timeout, 30}",
        "${file(a.js):timeout}",
        "${self:functions.answer.timeout}",
        "'${self:'",
    ],
)
def test_what_no_file_holds_is_unknown(workspace, timeout, monkeypatch):
    monkeypatch.setenv("TIMEOUT", "30")
    assert findings(service(workspace, timeout, **{"a.js": ""})) == [("warning", "serverless.yml", 8)]


def test_a_file_outside_the_checkout_is_not_read(workspace):
    (workspace.path.parent / "outside.yml").write_text("a: 30")
    service(workspace, "${file(../outside.yml):a}", **{".git/HEAD": ""})
    assert findings(workspace) == [("warning", "serverless.yml", 8)]


@pytest.mark.parametrize(
    ("timeout", "more", "place"),
    [
        ("${self:custom.t.${sls:stage}}", "custom:\n  t:\n    staging: 900\n    prod: 30\n", ("serverless.yml", 12)),
        ("${param:t}", "params:\n  default: {t: 900}\n  prod: {t: 30}\n", ("serverless.yml", 11)),
        ("${file(config/${opt:stage, 'dev'}.yml):t}", "", ("config/prod.yml", 1)),
    ],
)
def test_each_stage_is_a_deployment(workspace, timeout, more, place):
    service(workspace, timeout, more, **{"config/prod.yml": "t: 30", "config/dev.yml": "t: 900"})
    [finding] = workspace.report("check", *STREAM)["findings"]
    assert (finding["file"], finding["line"]) == place and "the stage prod" in finding["message"]


def test_a_function_gets_a_timeout_of_its_own(workspace):
    text = SERVICE.replace("    timeout: %s\n", "").replace("aws\n", "aws\n  timeout: 30\n")
    assert workspace.write({"serverless.yml": text}).run("check", *STREAM, "--fix").exit_code == 0
    assert (workspace.path / "serverless.yml").read_text() == text + "    timeout: 300\n"


def test_resources_in_other_files_take_variables_and_are_judged_once(workspace):
    front = """
        Resources:
          Front:
            Type: AWS::ElasticLoadBalancingV2::LoadBalancer
            Properties:
              LoadBalancerAttributes: [{Key: idle_timeout.timeout_seconds, Value: "${self:custom.idle}"}]
        """
    service(workspace, 900, "custom: {idle: 90}\nresources:\n  - ${file(front.yml)}\n", **{"front.yml": front})
    assert findings(workspace) == [("error", "serverless.yml", 9)]


def test_a_service_in_typescript(workspace):
    files = {
        "serverless.ts": """
            import answer from '@functions/answer';
            const config: AWS = { service: 'chat', provider: { name: 'aws' }, functions: { answer } };
            module.exports = config;""",
        "src/functions/answer/index.ts": "export default { events: [{ httpApi: 'GET /chat' }], timeout: 900 };",
    }
    assert findings(workspace.write(files)) == [("error", "src/functions/answer/index.ts", 1)]


def test_another_provider_is_not_judged(workspace):
    workspace.write({"serverless.yml": SERVICE.replace("aws", "google") % 30})
    assert workspace.report("check", *STREAM, "--allow-empty")["findings"] == []


def test_a_stage_that_must_be_given_is_no_deployment_of_its_own(workspace):
    service = (
        "service: chat\nprovider:\n  name: aws\n  stage: ${opt:stage}\ncustom:\n  wait: {test: 900, live: 800}\n"
        "functions:\n  a:\n    url: {invokeMode: RESPONSE_STREAM}\n    timeout: ${self:custom.wait.${sls:stage}}\n"
    )
    assert workspace.write({"serverless.yml": service}).report("check", "--stream", "/chat")["findings"] == []
