"""Templates that Ansible fills in."""

import re
import subprocess

import pytest

from tests.programs import each_binary
from tests.values.sites import STREAM, faults, fixed, site

TEMPLATE, DEFAULTS = "roles/edge/templates/site.conf.j2", "roles/edge/defaults/main.yml"
UNKNOWN = [f"warning {TEMPLATE}:7"]
TASK = "- template: src=site.conf.j2 dest={{ playbook_dir }}/out.txt\n"
PLAY = "- hosts: front\n  gather_facts: no\n"
PROJECT = {
    "play.yml": PLAY + "  roles: [edge]\n",
    "inventory/hosts": "[front]\none\n[store]\ntwo\n[region:children]\nfront\n",
    "roles/edge/tasks/main.yml": TASK,
    TEMPLATE: site("{{ wait }}"),
    DEFAULTS: "wait: 1\n",
}
# Weakest first. Each file gives a value of its own.
LADDER = [
    {},
    {"inventory/hosts": PROJECT["inventory/hosts"] + "[front:vars]\nwait=2\n"},
    {"inventory/group_vars/all.yml": "wait: 3\n"},
    {"group_vars/all/limits.yml": "wait: 4\n"},
    {"inventory/group_vars/region": "wait: 5\n"},
    {"inventory/group_vars/front.yaml": "wait: 6\n", "inventory/group_vars/store.yml": "wait: 99\n"},
    {"host_vars/one.yml": "wait: 7\n"},
    {"play.yml": PLAY + "  vars: {wait: 8}\n  roles: [edge]\n"},
    {"play.yml": PLAY + "  vars: {wait: 8}\n  vars_files: [x.yml]\n  roles: [edge]\n", "x.yml": "wait: 9\n"},
    {"roles/edge/vars/main.yml": "wait: 10\n"},
    {"roles/edge/tasks/main.yml": TASK + "  vars: {wait: 11}\n"},
    {
        "roles/edge/tasks/main.yml": "- include_vars: x.yml\n" + TASK + "  vars: {wait: 11}\n",
        "roles/edge/vars/x.yml": "wait: 12\n",
    },
    {"play.yml": PLAY + "  roles: [{role: edge, wait: 13}]\n"},
]


def up_to(rung):
    return PROJECT | {name: text for files in LADDER[: rung + 1] for name, text in files.items()}


@pytest.mark.parametrize("rung", range(len(LADDER)))
def test_precedence(workspace, rung):
    (finding,) = workspace.write(up_to(rung)).report("check", *STREAM)["findings"]
    assert f"is {rung + 1}s," in finding["message"]
    assert re.search(
        rf"wait\W+{rung + 1}\b", (workspace.path / finding["file"]).read_text().splitlines()[finding["line"] - 1]
    )


@each_binary("ansible")
def test_ansible_has_the_same_precedence(workspace, ansible, tmp_path):
    """One run, with a copy of the project for rungs that need no inventory of their own."""
    rungs = (5, 6, 8, 9, 11, 12)
    for rung in rungs:
        workspace.write({f"{rung}/{name}": text for name, text in up_to(rung).items()})
    command = [f"{ansible}-playbook", "-c", "local", "-i", "5/inventory/hosts", *(f"{rung}/play.yml" for rung in rungs)]
    variables = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8", "ANSIBLE_PIPELINING": "1"}
    subprocess.run(command, check=True, capture_output=True, stdin=subprocess.DEVNULL, env=variables)
    assert [(workspace.path / f"{rung}/out.txt").read_text() for rung in rungs] == [site(rung + 1) for rung in rungs]


@pytest.mark.parametrize(
    ("limit", "files", "expected"),
    [
        ("{{ other }}", {}, UNKNOWN),
        ("{{ other | default('20s') }}", {}, [f"error {TEMPLATE}:7"]),
        ("{{ other | default('20s') }}", {"group_vars/all/vault.yml": "$ANSIBLE_VAULT;1.1;AES256\n00\n"}, UNKNOWN),
        ("{{ wait }}", {"group_vars/all.yml": "wait: !vault |\n  00\n"}, UNKNOWN),
        ("{{ wait }}", {"roles/edge/tasks/main.yml": "- set_fact: {wait: 900}\n" + TASK}, UNKNOWN),
        ("{{ wait }}", {DEFAULTS: "base: 20\nwait: '{{ base }}s'\n"}, [f"error {DEFAULTS}:1"]),
        ("{{ wait }}", {"group_vars/all.yml": "wait: [\n"}, UNKNOWN),
        ("{{ wait }}", {"inventory/hosts": "[front]\r\none\r\n[all:vars]\r\nwait = 900 # long\r\n"}, []),
        ("{{ wait * 3600 }}", {}, []),
        ("{{ limits.read }}", {DEFAULTS: "limits:\n  send: 1h\n  read: 20s\n"}, [f"error {DEFAULTS}:3"]),
        ("{{ lookup('env', 'WAIT') }}", {}, UNKNOWN),
        ("{% if other %}1h{% else %}20s{% endif %}", {}, UNKNOWN),
        ("{{ other }}", {".sselint.yaml": "vars: {other: 1h}\n"}, []),
        ("{{ wait }}", {"inventory/hosts": "", "group_vars/live.yml": "wait: 900\n"}, UNKNOWN),
        (
            "{{ item.wait }}",
            {"roles/edge/tasks/main.yml": TASK + "  loop:\n  - wait: 1h\n  - wait: 9s\n"},
            ["error roles/edge/tasks/main.yml:4"],
        ),
        (
            "{{ wait }}",
            {"inventory/b.yml": "front:\n  hosts:\n    three: {wait: 2}\n    four: {wait: 900}\n"},
            ["error inventory/b.yml:3", f"error {DEFAULTS}:1"],
        ),
    ],
)
def test_what_is_known(workspace, limit, files, expected):
    assert faults(workspace, {**PROJECT, TEMPLATE: site(limit), **files}) == expected


def test_an_unknown_branch_hides_only_what_it_sets(workspace):
    more = "{% if ansible_os_family == 'Debian' %}\n    gzip off;\n{% endif %}\n"
    more += "    add_header X-Host {{ ansible_fqdn }};\n"
    assert faults(workspace, {**PROJECT, TEMPLATE: site("{{ wait }}", more=more)}) == [f"error {DEFAULTS}:1"]


def test_a_bare_off_prints_as_false(workspace):
    files = {**PROJECT, TEMPLATE: site("1h", "{{ holds }}"), DEFAULTS: "holds: off\n"}
    finding = workspace.write(files).report("check", *STREAM)["findings"][0]
    assert (finding["rule"], finding["file"]) == ("nginx-invalid-directive", DEFAULTS)


def test_a_loop_gives_each_route_its_own_value(workspace):
    route = "  location {{ one.path }} { proxy_pass http://a; proxy_buffering off; proxy_http_version 1.1;\n"
    route += "    proxy_read_timeout {{ one.wait }}; }\n"
    files = {**PROJECT, TEMPLATE: "server {\n{% for one in routes %}\n" + route + "{% endfor %}\n}\n"}
    files[DEFAULTS] = "routes:\n  - {path: /, wait: 5s}\n  - {path: /talk, wait: 20s}\n"
    assert faults(workspace, files) == [f"error {DEFAULTS}:3"]
    assert fixed(workspace, files) == {DEFAULTS: files[DEFAULTS].replace("20s", "300s")}


def test_a_fix_adds_nothing_that_another_branch_sets(workspace):
    template = site("1h").replace(
        "    proxy_read_timeout 1h;\n", "{% if slow %}\n    proxy_read_timeout 1h;\n{% endif %}\n"
    )
    assert fixed(workspace, {**PROJECT, TEMPLATE: template, DEFAULTS: "slow: no\n"}) == {}
    assert "depends on a condition" in workspace.run("check", *STREAM, "--fix").output


@pytest.mark.parametrize(
    "costly",
    [
        "{% for a in range(999) %}{% for b in range(999) %}{% endfor %}{% endfor %}",
        "{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}",
        "{{ itself }}",
        "{% include 'site.conf.j2' %}",
        "{% set a = 'xxxxxxxx' %}" + "{% set a = a ~ a %}" * 40,
        "{{ range(10 * 1000000000) | list | length }}",
    ],
)
def test_a_template_past_the_budget_is_listed(workspace, costly):
    files = {**PROJECT, TEMPLATE: site("{{ wait }}") + f"# {costly}\n", DEFAULTS: "wait: 1\nitself: '{{ itself }}'\n"}
    report = workspace.write(files).report("check", *STREAM)
    assert [(one["file"], "limit" in one["reason"]) for one in report["skipped"]] == [(TEMPLATE, True)]
    assert report["rules"] == {"nginx-read-timeout": "warning"}


def test_an_include_does_not_leave_the_checkout(workspace):
    subprocess.run(["git", "init", "-q"], check=True)
    files = {**PROJECT, TEMPLATE: site("{% include '../../../../outer.txt' %}"), "../outer.txt": "20s"}
    assert faults(workspace, files) == UNKNOWN


@pytest.mark.parametrize("named", ["server_name", "proxy_pass"])
def test_the_name_of_a_variable_still_says_what_stands_behind_a_route(workspace, named):
    app = 'from flask import Flask, Response\napp = Flask("a")\n@app.get("/talk")\n'
    app += 'def talk():\n    return Response(x(), mimetype="text/event-stream")\n'
    template = (
        site("{{ wait }}")
        .replace("listen 8080", "server_name {{ site_host }}")
        .replace("app:9000", "127.0.0.1:{{ site_port }}")
    )
    values = "wait: 1\n" + "".join(f"{one}_host: a.test\n{one}_port: 9\n" for one in ("site", "grafana"))
    workspace.write({**PROJECT, "app.py": app, "requirements.txt": "flask\n", TEMPLATE: template, DEFAULTS: values})
    assert workspace.report("check")["status"] == 1
    old = "site_host" if named == "server_name" else "site_port"
    assert (
        workspace.write({TEMPLATE: template.replace(old, old.replace("site", "grafana"))}).report("check")["status"]
        == 0
    )
