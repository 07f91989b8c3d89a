"""A named .conf file can be any proxy's."""

import pytest

from sselint.engine.rule_files import load_rule


@pytest.mark.parametrize(
    ("rule", "name"), [("haproxy-server-timeout", "haproxy.conf"), ("apache-proxy-timeout", "a.conf")]
)
def test_the_platform_that_can_read_it_takes_it(workspace, rule, name):
    text = max(load_rule(rule).bad.files.values(), key=len)
    report = workspace.write({name: text}).report("check", name, "--all")
    assert (report["problems"], rule in report["rules"]) == ([], True)


def test_one_that_no_platform_reads_is_a_problem(workspace):
    report = workspace.write({"a.conf": "[section]\nkey = 1\n"}).report("check", "a.conf", "--allow-empty")
    assert (report["status"], report["problems"][0]["message"]) == (2, "holds no nginx config")
