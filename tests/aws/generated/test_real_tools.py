"""What is read from source, against the templates that the real CDK and Serverless Framework make of it."""

import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
STREAMS = [option for stream in ("/a", "POST /a", "POST /b", "/c", "/d") for option in ("--stream", stream)]


@pytest.fixture
def node(workspace):
    """Runs a script with the packages at hand. AWS's endpoint is a socket of this test's that never answers."""
    modules = Path(os.environ.get("SSELINT_TEST_NPM", ""), "node_modules")
    if not ((modules / "aws-cdk-lib").is_dir() and (modules / "osls").is_dir() and shutil.which("node")):
        pytest.skip("SSELINT_TEST_NPM names no directory in which aws-cdk-lib and osls are installed")
    with socket.create_server(("127.0.0.1", 0)) as endpoint:
        environment = {
            **os.environ,
            "HOME": str(workspace.path.parent),
            "NODE_PATH": str(modules),
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{endpoint.getsockname()[1]}",
            "SLS_TELEMETRY_DISABLED": "1",
            "CDK_DISABLE_CLI_TELEMETRY": "true",
        }

        def run(script, *arguments, program="node", **variables):
            command = [program, script.replace("MODULES", str(modules)), *arguments]
            subprocess.run(command, env=environment | variables, check=True, timeout=300)

        yield run


def faults(workspace, path):
    """Each finding's rule and the limit that it names. Resources and settings have other names in a template."""
    findings = workspace.report("check", path, *STREAMS, "--think-gap", "400s")["findings"]
    return sorted((one["rule"], one["severity"], re.findall(r" is (\d+\w*),", one["message"])) for one in findings)


def test_cdk_source_gives_the_findings_of_its_templates(workspace, node):
    shutil.copytree(HERE / "app", "app")
    context = json.dumps(json.loads(Path("app/cdk.json").read_text())["context"])
    node("app/main.js", CDK_OUTDIR="app/cdk.out", CDK_CONTEXT_JSON=context)
    synthesized = faults(workspace, "app/cdk.out")
    assert len(synthesized) > 30
    assert faults(workspace, "app") == synthesized
    assert not any("cdk.out" in one["file"] for one in workspace.report("check", "app", *STREAMS)["findings"])


def test_a_service_gives_the_findings_of_its_package(workspace, node):
    shutil.copytree(HERE / "service", ".", dirs_exist_ok=True)
    read = faults(workspace, ".")
    node("MODULES/osls/bin/serverless.js", "package")
    assert len(read) > 10
    assert read == faults(workspace, ".serverless/cloudformation-template-update-stack.json")


def test_python_source_gives_the_findings_of_its_templates(workspace, node):
    if not (python := os.environ.get("SSELINT_TEST_CDK_PYTHON")):
        pytest.skip("SSELINT_TEST_CDK_PYTHON names no Python that has aws-cdk-lib")
    shutil.copytree(HERE / "python_app", "app")
    read = faults(workspace, "app")
    context = json.dumps(json.loads(Path("app/cdk.json").read_text())["context"])
    node("app/app.py", program=python, CDK_OUTDIR="app/cdk.out", CDK_CONTEXT_JSON=context)
    assert len(read) > 30
    assert read == faults(workspace, "app/cdk.out")
