"""The `baseline` key of the config file."""

import json
import os

import pytest

import sselint
from tests.topology.projects import site

BROKEN = site({"/sse": "app"})


@pytest.fixture
def project(workspace):
    return workspace.write({".git/HEAD": "", "web/a.conf": BROKEN, ".sselint.yaml": "baseline: known.json"})


def files_in(project, baseline):
    return {entry["file"] for entry in json.loads((project.path / baseline).read_text())["accepted"]}


@pytest.mark.parametrize("target", [[], ["known.json"]])
def test_it_is_written_though_missing_and_then_needs_no_option(project, monkeypatch, target):
    missing = project.report("check")
    assert (missing["status"], len(missing["findings"]), missing["problems"][0]["file"]) == (2, 3, "known.json")
    for _ in range(2):
        assert "Wrote 3 findings to known.json" in project.run("check", "--write-baseline", *target).stderr
    assert (project.run("check").exit_code, len(sselint.lint().baselined)) == (0, 3)
    assert project.run("check", "--baseline", os.devnull).exit_code == 1
    assert project.run("check", "--diff").stdout == ""
    monkeypatch.chdir("web")
    assert project.run("check").exit_code == 0
    report = project.write({"web/b.conf": site({"/b/sse": "app"})}).report("check")
    assert {finding["file"] for finding in report["findings"]} == {"b.conf"}


def test_each_config_file_has_its_own(project):
    project.write({"team/b.conf": BROKEN, "team/.sselint.yaml": "baseline: ours.json"}).run("check", "--write-baseline")
    assert (files_in(project, "known.json"), files_in(project, "team/ours.json")) == ({"web/a.conf"}, {"team/b.conf"})
    for path in (".", "team"):
        report = project.report("check", path)
        assert (report["status"], [one for one in report["notices"] if "baseline" in one]) == (0, [])


def test_a_nested_file_inherits_none_but_can_name_the_same(project):
    project.write({"team/b.conf": BROKEN, "team/.sselint.yaml": "think_gap: 2m"})
    assert '3 findings has no "baseline"' in project.run("check", "--write-baseline", "known.json").stdout
    assert {finding["file"] for finding in project.report("check")["findings"]} == {"team/b.conf"}
    project.write({"team/.sselint.yaml": "think_gap: 2m\nbaseline: ../known.json"})
    assert project.run("check", "--write-baseline").exit_code == 0
    assert (project.report("check")["baselined"], project.report("check", "team")["baselined"]) == (6, 3)


@pytest.mark.parametrize("command", [["check", "web"], ["nginx", "."], ["check", "team"]])
def test_a_run_on_a_part_does_not_replace_the_whole(project, command):
    project.write({"team/b.conf": BROKEN, "team/.sselint.yaml": "baseline: ../known.json"})
    result = project.run(*command, "--write-baseline")
    assert (result.exit_code, "run sselint check . --write-baseline" in result.stdout) == (2, True)
    assert not (project.path / "known.json").exists()


@pytest.mark.parametrize("options", [[], ["--write-baseline"]])
def test_it_may_not_lie_outside_the_checkout(project, options):
    result = project.write({".sselint.yaml": "baseline: ../known.json"}).run("check", *options)
    assert (result.exit_code, "leads out of the checkout" in result.stdout) == (2, True)
    assert not (project.path.parent / "known.json").exists()


def test_with_no_key_the_option_needs_a_file(workspace):
    result = workspace.write({"a.conf": BROKEN}).run("check", "--write-baseline")
    assert (result.exit_code, "give --write-baseline a file" in result.stdout) == (2, True)
