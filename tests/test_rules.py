"""Each rule's examples are its test."""

import pytest

from sselint.engine.rule_files import load_rule
from sselint.engine.rules import rule_ids
from sselint.report.rule_page import example_files


def judge(workspace, example):
    workspace.write({name: text.encode() for name, text in example_files(example).items()})
    return workspace.report("check")


@pytest.mark.parametrize("rule_id", rule_ids())
def test_bad_example_fires(workspace, rule_id):
    report = judge(workspace, load_rule(rule_id).bad)
    assert report["problems"] == []
    assert rule_id in report["rules"]


@pytest.mark.parametrize("rule_id", rule_ids())
def test_good_example_is_judged_and_clean(workspace, rule_id):
    report = judge(workspace, load_rule(rule_id).good)
    assert rule_id not in report["rules"]
    assert any(hop["certainty"] != "none" for hop in report["hops"])
    assert report["status"] == 0, report


@pytest.mark.parametrize("rule_id", rule_ids())
def test_explain_shows_the_rule(workspace, rule_id):
    rule = load_rule(rule_id)
    assert rule.sources
    assert rule.summary in workspace.run("explain", rule_id).stdout
