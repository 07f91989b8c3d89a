import json
import random
import re
from pathlib import Path
from urllib.parse import unquote

import pytest
from jsonschema import Draft4Validator

from sselint.report import sarif
from sselint.report.markup import plain
from tests.report.markdown_text import HOSTILE, assert_inert, tokens

SCHEMAS = Path(__file__).with_name("schemas")
FORMATS = ["sarif", "github", "gitlab", "rdjson", "markdown"]
MAIN = "events {}\nhttp {\n    gzip on;\n    gzip_types *;\n    include sites-enabled/*;\n}\n"
SITE = """\
server {
    listen 8080;
    server_name a.example;
    location /sse {
        proxy_pass http://127.0.0.1:9000;
        set $note "日本😀"; proxy_read_timeout 30s;
    }
}
"""


@pytest.fixture
def project(workspace):
    workspace.write({".git/HEAD": "", "edge/nginx.conf": MAIN, "edge/sites-available/a b,é.conf": SITE})
    (workspace.path / "edge/sites-enabled").mkdir()
    (workspace.path / "edge/sites-enabled/a").symlink_to("../sites-available/a b,é.conf")
    return workspace


def output(workspace, format_name, *args, status=1, stdin=None):
    result = workspace.run(*(args or ["check"]), "--format", format_name, stdin=stdin)
    assert result.exit_code == status, result.output
    return result.stdout


def validated(text, schema):
    document = json.loads(text)
    Draft4Validator(json.loads((SCHEMAS / schema).read_bytes())).validate(document)
    return document


def sarif_run(text):
    (run,) = validated(text, "sarif-schema-2.1.0.json")["runs"]
    return run


def diagnostics(text):
    return validated(text, "rdjson-DiagnosticResult.json")["diagnostics"]


def many_routes(count):
    routes = "".join(f"  location /sse/{n} {{ proxy_pass http://app; }}\n" for n in range(count))
    return {"nginx.conf": f"server {{\n  listen 80;\n{routes}}}\n"}


def test_sarif_meets_the_rules_of_code_scanning(project, monkeypatch):
    monkeypatch.chdir("edge")
    run = sarif_run(output(project, "sarif"))
    rules = run["tool"]["driver"]["rules"]
    assert run["columnKind"] == "unicodeCodePoints"
    assert run["invocations"][0]["executionSuccessful"]
    for rule in rules:
        assert rule["help"]["text"]
        assert all(0 < len(rule[key]["text"]) <= 1024 for key in ("shortDescription", "fullDescription"))
    spans = {}
    for result in run["results"]:
        assert rules[result["ruleIndex"]]["id"] == result["ruleId"]
        assert list(result["partialFingerprints"]) == ["sselint/v1"]
        links = re.findall(r"\]\((\d+)\)", result["message"]["text"])
        assert links == [str(related["id"]) for related in result.get("relatedLocations", ())]
        (location,) = result["locations"]
        uri, region = location["physicalLocation"]["artifactLocation"]["uri"], location["physicalLocation"]["region"]
        assert region["startLine"] == region["endLine"]
        line = (project.path / unquote(uri)).read_text().split("\n")[region["startLine"] - 1]
        spans[result["ruleId"]] = uri, line[region["startColumn"] - 1 : region["endColumn"] - 1]
    site = "edge/sites-available/a%20b%2C%C3%A9.conf"
    assert spans == {
        "nginx-buffering": (site, "location /sse {"),
        "nginx-http-version": (site, "location /sse {"),
        "nginx-read-timeout": (site, "proxy_read_timeout 30s;"),
        "nginx-gzip": ("edge/nginx.conf", "gzip on;"),
    }


def test_sarif_escapes_braces_and_links(workspace):
    workspace.write({"nginx.conf": 'location ~ "/sse/a{2}[b](1)" { proxy_pass http://app; }'})
    assert r"/sse/a{{2}}\[b\](1)" in sarif_run(output(workspace, "sarif"))["results"][0]["message"]["text"]


def test_sarif_keeps_the_worst_within_the_limit(workspace, monkeypatch):
    monkeypatch.setattr(sarif, "MAX_RESULTS", 4)
    run = sarif_run(output(workspace.write(many_routes(2)), "sarif"))
    assert len(run["results"]) == 4
    assert "2 findings" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]


def test_annotations(project):
    lines = output(project, "github").splitlines()
    start = "::error file=edge/sites-available/a b%2Cé.conf,line=6,endLine=6,col=26,endColumn=49,title=nginx-read-t"
    assert sum(line.startswith(start) for line in lines) == 1
    assert lines[-1].startswith("Judged 2 files, 1 route, 1 stream")


def test_annotations_stop_at_what_the_runner_keeps(workspace):
    text = output(workspace.write(many_routes(5)), "github")
    assert text.count("::error ") == 10
    assert "5 more errors" in text


def test_gitlab_fingerprints_tell_routes_apart_and_survive_moved_lines(workspace):
    files = {"nginx.conf": many_routes(2)["nginx.conf"] * 2}
    before = json.loads(output(workspace.write(files), "gitlab"))
    after = json.loads(output(workspace.write({"nginx.conf": "#\n#\n" + files["nginx.conf"]}), "gitlab"))
    assert len({entry["fingerprint"] for entry in before}) == 12
    assert [entry["fingerprint"] for entry in before] == [entry["fingerprint"] for entry in after]
    assert after[0]["location"] == {"path": "nginx.conf", "lines": {"begin": 5}}
    assert (after[0]["check_name"], after[0]["severity"]) == ("nginx-buffering", "major")


@pytest.mark.parametrize(
    "data",
    [SITE.encode(), SITE.replace("\n", "\r\n").encode(), SITE.replace("\n", " ").encode(), SITE.rstrip().encode()],
    ids=["plain", "crlf", "one line", "no last line end"],
)
def test_rdjson_suggestions_applied_by_byte_lint_clean(workspace, data):
    workspace.write({"site.conf": data})
    starts = [0, *(match.end() for match in re.finditer(b"\n", data))]
    edits = []
    for diagnostic in diagnostics(output(workspace, "rdjson")):
        (suggestion,) = diagnostic["suggestions"]
        start, end = (starts[at["line"] - 1] + at["column"] - 1 for at in suggestion["range"].values())
        edits.append((start, end, suggestion["text"].encode()))
    for start, end, text in sorted(edits, reverse=True):
        data = data[:start] + text + data[end:]
    assert workspace.write({"site.conf": data}).report("check")["findings"] == []


def test_rdjson_suggests_nothing_for_another_file(project):
    by_rule = {diagnostic["code"]["value"]: diagnostic for diagnostic in diagnostics(output(project, "rdjson"))}
    assert by_rule["nginx-gzip"]["location"]["path"] == "edge/nginx.conf"
    assert "suggestions" not in by_rule["nginx-gzip"]
    assert by_rule["nginx-read-timeout"]["location"]["range"]["start"] == {"line": 6, "column": 33}


def test_clean_reports(workspace):
    workspace.write({"nginx.conf": SITE, ".sselint.yaml": "streams: []"})
    assert output(workspace, "gitlab", status=0) == "[]\n"
    assert diagnostics(output(workspace, "rdjson", status=0)) == []
    assert sarif_run(output(workspace, "sarif", status=0))["results"] == []
    assert "::" not in output(workspace, "github", status=0)
    assert "no findings" in output(workspace, "markdown", status=0)


@pytest.mark.parametrize("format_name", FORMATS)
@pytest.mark.parametrize("files", [{"bad/nginx.conf": "http { gzip on;\n}}\n"}, {".sselint.yaml": "\nstrems: []"}])
def test_unread_input_never_looks_clean(workspace, format_name, files):
    text = output(workspace.write({"site.conf": SITE, **files}), format_name, status=2)
    assert next(iter(files)) in text
    if format_name == "sarif":
        assert not sarif_run(text)["invocations"][0]["executionSuccessful"]
    if format_name == "rdjson":
        assert diagnostics(text)[0]["code"]["value"] == "cannot-check"


@pytest.mark.parametrize("format_name", FORMATS)
def test_standard_input(workspace, format_name):
    assert "stdin" in output(workspace, format_name, "nginx", "-", stdin=SITE)


@pytest.mark.parametrize("format_name", FORMATS)
def test_users_text_stays_text(workspace, monkeypatch, format_name):
    monkeypatch.setenv("FORCE_COLOR", "1")
    config = f'# SSE {HOSTILE}\nlocation "/x{HOSTILE}\n::warning::y" {{ proxy_pass http://app; }}'.encode()
    text = output(workspace.write({"::a\n@b`.conf": config + b" # \xff"}), format_name)
    assert "\x1b" not in text
    assert "##[" not in text
    assert all(line.startswith("::error file=") for line in text.splitlines() if line.lstrip().startswith("::"))
    if format_name == "markdown":
        assert_inert(text)
        assert any("@octocat" in token.content for token in tokens(text) if token.type == "code_inline")


def test_any_phrase_is_inert():
    generator = random.Random(1)
    pieces = [*'``"" \t\n@#<>[]()*_~|\\&!:.', "a", "b>", "http://", "www.", "<!--"]
    for _ in range(2000):
        assert_inert("x " + plain("".join(generator.choices(pieces, k=12))))


def test_markdown_fits_a_comment(workspace):
    tuned = "proxy_pass http://app; proxy_buffering off; proxy_http_version 1.1; proxy_read_timeout"
    config = "".join(f"location /{n}/sse {{ {tuned} {n + 1}ms; }}\n" for n in range(300))
    text = output(workspace.write({"nginx.conf": config}), "markdown")
    assert len(text) < 65_536
    shown, left_out = text.count("- **error**"), int(re.search(r"(\d+) more findings", text)[1])
    assert shown + left_out == 300
