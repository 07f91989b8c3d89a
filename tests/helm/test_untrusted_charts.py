"""Whatever a chart holds, the run ends, says what it skipped, and reads nothing outside the checkout."""

import os
import re
from contextlib import suppress
from random import Random

import pytest

from sselint.model import InputError, Options, Source, Span
from sselint.sources import budget
from sselint.sources.gotemplate import evaluation
from sselint.sources.gotemplate.data import copy_of, print_to
from sselint.sources.gotemplate.holes import as_yaml
from sselint.sources.gotemplate.regexes import Regexes
from sselint.sources.helm.values import table_in
from sselint.sources.project import Project
from sselint.sources.rendering import Rendering
from tests.helm.charts import CHART, INGRESS, NGINX, chart, judged, packed, values
from tests.helm.random_templates import SHOWN, VALUES, random_template
from tests.helm.test_releases import CASES

SEEDS = int(os.environ.get("SSELINT_TEST_SEEDS", "2"))
JUNK = [*'{}()|$."`-:=,\\\0\ue000', "nil", "now", "end", "range", "1e999", "-1", "9999999999", "$", "(list)", "%*d"]
JUNK += ["set", "tpl", "include", "lookup", "dict", "[]", "null", "\n", "\n- "]


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    monkeypatch.setattr(budget, "MAX_STEPS", 20_000)


def damaged(random, text, words=()):
    tokens = re.findall(r'\$?[\w.]+|"[^"\n]*"|\s+|.', text)
    places = [index for index, token in enumerate(tokens) if token.strip("{}() ")]
    for index in random.sample(places, min(len(places), random.randint(1, 3))):
        tokens[index] = random.choice(
            random.choice([JUNK, words or JUNK, words or JUNK, [tokens[random.choice(places)]]])
        )
    return "".join(tokens)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_damaged_templates_end(seed):
    random, functions, rendered = Random(seed), sorted({*evaluation.FUNCTIONS, *Regexes().functions()}), 0
    for _ in range(300):
        source = Source("t", SHOWN + damaged(random, random_template(random), functions))
        whole, own = Span(source, 0, len(source.text)), budget.Budget(Project([], Options()), "t")
        template = evaluation.Template(copy_of(whole), whole)
        evaluator = evaluation.Evaluator(dict(template.definitions()).get, own, Project([], Options()))
        with suppress(InputError):
            text = as_yaml(evaluator.render(template, {"Values": table_in(Source("v", VALUES))}))
            print_to(out := Rendering(source, own), text, whole)
            assert out.source().text.replace("__UNKNOWN__", "\ue000") == text
            rendered += 1
    assert rendered > 50


@pytest.mark.parametrize("seed", range(SEEDS * 15))
def test_damaged_releases_end(workspace, seed):
    random = Random(seed)
    own = chart(values(45) + "wait: 9s\n", ingress=INGRESS, nginx=NGINX % "proxy_read_timeout {{ .Values.wait }};")
    files = dict(random.choice([own, random.choice(list(CASES.values()))[0]]))
    name = random.choice(sorted(files))
    files[name] = damaged(random, files[name] if isinstance(files[name], str) else files[name].decode()).encode()
    assert judged(workspace.write(files), "--fix")["status"] in (0, 1, 2)


@pytest.mark.parametrize(
    "costly",
    [
        '{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}',
        "{{ tpl .Values.again . }}",
        "{{ range 999999999 }}{{ end }}",
        "{{ until 999999999 }}",
        '{{ repeat 999999999 "ab" }}',
        '{{ indent 999999999 "ab" }}',
        '{{ $a := "ab" }}{{ range until 99 }}{{ $a = print $a $a }}{{ end }}',
        "{{ $a := list }}{{ range until 99 }}{{ $a = list $a $a }}{{ end }}{{ toYaml $a }}",
        "{{ $a := list 1 }}{{ range until 99 }}{{ $a = concat $a $a }}{{ end }}",
        '{{ $a := dict }}{{ set $a "a" $a }}',
        "{{ " + "(" * 5000 + " }}",
        "{{ if 1 }}" * 5000,
    ],
    ids=range(12),
)
def test_a_costly_template_is_listed(workspace, costly):
    workspace.write(chart(values(900) + 'again: "{{ tpl .Values.again . }}"\n', ingress=costly + "\n" + INGRESS))
    report = judged(workspace)
    assert [(one["file"], "limit" in one["reason"]) for one in report["skipped"]] == [
        ("c/templates/ingress.yaml", True)
    ]
    assert set(report["rules"].values()) == {"warning"}
    assert judged(workspace, stream=None)["status"] == 0


def test_values_that_aliases_multiply_are_listed(workspace):
    levels = "".join(f"k{level + 1}: &k{level + 1} [{f'*k{level}, ' * 9}]\n" for level in range(5))
    workspace.write(chart(values(900)) | {"c/values-a.yaml": "k0: &k0 x\n" + levels})
    assert "aliases add more" in judged(workspace)["skipped"][0]["reason"]


def test_a_chart_that_depends_on_itself_is_listed(workspace):
    workspace.write(
        chart(values(45)) | {"c/Chart.yaml": CHART + "dependencies: [{name: talk, repository: 'file://.'}]"}
    )
    assert "depends on itself" in judged(workspace)["skipped"][0]["reason"]


@pytest.mark.parametrize("content", [b"text", packed({"a/b": bytes(2**25 + 1)})], ids=["damaged", "large"])
def test_a_bad_archive_is_listed(workspace, content):
    report = judged(workspace.write(chart(values(45)) | {"c/charts/a.tgz": content}))
    assert (report["at"], report["skipped"][0]["file"]) == (["error c/values.yaml:4"], "c/charts/a.tgz")


def test_nothing_outside_the_checkout_is_read(workspace, monkeypatch):
    monkeypatch.setenv("WAIT", "17s")
    reads = '{{ .Files.Get "../../out/wait" }}{{ .Files.Get "link" }}{{ env "WAIT" }}'
    workspace.write({"../out/wait": "17s", "../out/v.yaml": values(17), ".git/HEAD": ""} | chart(values(17), "../out"))
    workspace.write(chart("", nginx=NGINX % f"proxy_read_timeout {reads};"))
    workspace.write({"c/Chart.yaml": CHART + "dependencies: [{name: talk, repository: 'file://../../out'}]"})
    workspace.write({"helmfile.yaml": "releases: [{name: a, chart: ../out, values: [../out/v.yaml]}]"})
    (workspace.path / "c/link").symlink_to(workspace.path / "../out/wait")
    output = workspace.run("check", "--stream", "/talk").output
    assert "cannot be known" in output and "17s" not in output
