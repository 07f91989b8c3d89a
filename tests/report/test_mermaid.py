"""The picture of the path, held against Mermaid itself."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.report.markdown_text import tokens
from tests.topology.projects import TUNED, compose, nginx, program, site

BALANCER = 'resource "aws_lb" "front" {\n  idle_timeout = 70\n}\n'
AWKWARD = [
    'a"]-->b["c',
    "<img src=x onerror=alert(1)><b>x</b>",
    "`**bold**` _it_ ~~x~~ [a](b)",
    "%%{init: {'theme': 'dark'}}%% %% end",
    "direction TB",
    "style a:1#b; classDef c:2#d;",
    "$$x^2$$ fa:fa-car",
    "#35; &amp; \\n | @{ shape: circle }",
    "www.example.com http://example.com a@example.com",
    "1. größe 日本 😀",
]


@pytest.fixture
def mermaid(tmp_path):
    installed = Path(os.environ.get("SSELINT_TEST_NPM", ""), "node_modules").resolve()
    if not (installed / "mermaid").is_dir():
        pytest.skip("SSELINT_TEST_NPM names no directory in which mermaid and jsdom are installed")
    (tmp_path / "node_modules").symlink_to(installed)
    script = shutil.copy(Path(__file__).with_name("draw.mjs"), tmp_path)

    def run(drawn, *parsed):
        texts = [{"text": text, "draws": text is drawn} for text in (drawn, *parsed)]
        done = subprocess.run(["node", script], input=json.dumps(texts), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def chart(workspace, *options):
    return workspace.run("routes", "--format", "mermaid", *options).stdout


def diagrams(markdown):
    return [token.content for token in tokens(markdown) if token.info == "mermaid"]


def test_the_hop_that_cuts_is_marked_and_a_link_that_no_file_states_is_dotted(workspace):
    files = {"nginx.conf": site({"/api/": "api"}), "compose.yaml": compose(web=nginx(), api="build: api")}
    workspace.write({**files, **program("api", "/api/a", "/api/b"), "main.tf": BALANCER})
    text = chart(workspace, "--think-gap", "65s")
    assert text.splitlines()[:8] == [
        "flowchart LR",
        '    n1(["POST /api/a<br>POST /api/b"])',
        '    n2["alb: ALB aws_lb.front<br>main.tf:1<br>streams, idle limit 70s"]',
        "    n1 --> n2",
        '    n3["nginx: location /api/ on 80<br>nginx.conf:2<br>cut, idle limit 60s"]:::cut',
        "    n2 -.->|inferred| n3",
        '    n4[["service api"]]',
        "    n3 --> n4",
    ]


def test_markdown_has_the_picture_only_where_a_path_has_several_hops(workspace):
    workspace.write({"nginx.conf": site({"/sse": f"app {TUNED}"})})
    assert diagrams(workspace.run("check", "--format", "markdown").stdout) == []
    (diagram,) = diagrams(workspace.write({"main.tf": BALANCER}).run("check", "--format", "markdown").stdout)
    assert chart(workspace).startswith(diagram)


def test_mermaid_takes_every_diagram_and_shows_names_as_they_are(workspace, mermaid):
    empty = chart(workspace)
    quoted = (name.replace("\\", "\\\\").replace('"', '\\"') for name in AWKWARD)
    routes = "".join(f'location "/{name}" {{ proxy_pass http://app; }}\n' for name in quoted)
    workspace.write({"nginx.conf": f"server {{\n{routes}}}"})
    hops = workspace.report("routes")["hops"]
    awkward, unrouted = chart(workspace, "--all"), chart(workspace, "--stream", "/nowhere")
    workspace.write({"nginx.conf": site({f"/{number}/sse": "app" for number in range(600)}), "main.tf": BALANCER})
    large, (excerpt,) = chart(workspace), diagrams(workspace.run("check", "--format", "markdown").stdout)

    drawn, *others = mermaid(awkward, empty, unrouted, large, excerpt)
    assert (len(drawn["labels"]), drawn["edges"]) == (2 * len(AWKWARD), len(AWKWARD))
    assert not set(drawn["tags"]) & {"a", "b", "del", "em", "i", "img", "image", "math", "strong"}
    # Long lines are wrapped at their spaces.
    shown = {re.sub("[ \u2060]", "", label).partition("nginx.conf")[0] for label in drawn["labels"]}
    assert {f"nginx:{hop['name']}".replace(" ", "") for hop in hops} - shown == set()
    assert [other["type"].startswith("flowchart") for other in others] == [True] * 4
    assert large.count("->") > excerpt.count("->") > 20
    assert len(large) < 50_000
    assert "streams not drawn" in large
