"""What a run leaves undone, since the hook runs on every commit."""

import subprocess
import sys
from collections import Counter

import pytest

import sselint
from sselint.app import languages
from sselint.app.files import SCRIPT, Codebase
from sselint.model import Options
from sselint.sources import project as projects
from sselint.sources.project import Project

SITE = "server {\n  location /sse {\n    proxy_pass http://app:8000;\n  }\n}\n"
SERVER = """
    const app = require('express')();
    app.get('/prices', (req, res) => res.writeHead(200, {'Content-Type': 'text/event-stream'}));
    app.listen(8000);
"""


@pytest.fixture
def opened(monkeypatch):
    counts, original = Counter(), projects._first_bytes
    monkeypatch.setattr(
        projects, "_first_bytes", lambda path, limit: counts.update([path.rpartition("/")[2]]) or original(path, limit)
    )
    return counts


def test_each_file_is_opened_once(workspace, opened):
    workspace.write({"nginx.conf": SITE, "a.yaml": "a: 1\n", "b.json": "[" + "1, " * 50_000 + "1]", "app.js": SERVER})
    assert sselint.lint().findings
    assert opened == {"nginx.conf": 1, "a.yaml": 1, "b.json": 1, "app.js": 1}


def test_files_beyond_the_room_in_memory_are_read_again(workspace, opened, monkeypatch):
    monkeypatch.setattr(projects, "_KEPT_BYTES", 15)
    workspace.write({"a.txt": "a" * 10, "b.txt": "b" * 10})
    project = Project(["."], Options())
    assert [project.read_bytes(path, 100) for path in project.found * 2] == [b"a" * 10, b"b" * 10] * 2
    assert opened == {"a.txt": 1, "b.txt": 2}


@pytest.mark.parametrize("size", [10, 2**16 - 1, 2**16, 2**16 + 1, 2**17])
def test_a_quick_look_never_stands_for_the_whole_file(workspace, size):
    workspace.write({"data.txt": "x" * size})
    project = Project(["."], Options())
    for limit in (5, 2**16, 2**16 + 1, 2**20, 5, None):
        assert project.read_bytes(project.found[0], limit) == (b"x" * size)[:limit]


def test_files_are_picked_by_suffix_in_their_order(workspace):
    workspace.write(dict.fromkeys(["a.YML", "b.json", "c.yml", "d.yml.j2", "e.j2", "f.yml/readme"], ""))
    project = Project(["."], Options())
    picked = project.found_with((".yml.j2", ".json", ".yml"))
    assert list(map(project.name_of, picked)) == ["a.YML", "b.json", "c.yml", "d.yml.j2"]


def test_a_name_is_mentioned_only_as_a_whole_word(workspace):
    workspace.write({"a.js": "feed", "b.js": "feeds, _feed", "c.js": "refeed(feed)\n"})
    assert [file.name for file in Codebase(Project(["."], Options())).mentioning(SCRIPT, "feed")] == ["a.js", "c.js"]


def test_a_file_that_only_has_timers_is_not_parsed(workspace, monkeypatch):
    parsed, original = [], languages.parse
    monkeypatch.setattr(languages, "parse", lambda file: parsed.append(file.name) or original(file))
    timers = "setTimeout(go, 5); window.setTimeout(go, 5); this.timeout = 5;\n"
    workspace.write({"package.json": "{}", "server.js": SERVER, "timers.js": timers})
    sselint.lint()
    assert parsed == ["server.js"]


def test_a_project_without_configs_loads_no_checks_and_no_parser(workspace):
    workspace.write({"vite.config.ts": "export default {}\n", "data.yaml": "a: 1\n"})
    command = [sys.executable, "-X", "importtime", "-m", "sselint", "check", "--allow-empty"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    modules = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "sselint.sources.project" in modules
    assert not modules & {"yaml", "tree_sitter", "sselint.api"}
    assert not [name for name in modules if name.startswith("sselint.platforms.") and name.endswith(".checks")]
