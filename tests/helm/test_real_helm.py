"""What sselint renders is what `helm template` prints."""

import os
from random import Random

import pytest

from tests.helm.charts import CHART, INGRESS, NGINX, TIMEOUT, chart, ours, packed, theirs, values
from tests.helm.random_templates import SHOWN, VALUES, random_template
from tests.programs import each_binary

pytestmark = each_binary("helm")
SEEDS = int(os.environ.get("SSELINT_TEST_SEEDS", "2"))


def printing(name, expression):
    return f"kind: Ingress\napiVersion: v1\nmetadata:\n  name: {name}\nspec: {{{{ {expression} | toJson }}}}\n"


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_templates(workspace, helm, seed):
    random = Random(seed)
    bodies = {f"t{number}": random_template(random) for number in range(150)}
    templates = {name: printing(name, f'include "{name}" .') for name in bodies}
    templates["_all"] = SHOWN + "".join(
        f'{{{{ define "{name}" }}}}{body}{{{{ end }}}}' for name, body in bodies.items()
    )
    workspace.write(chart(VALUES, **templates))
    own = ours()
    assert [(bodies[name], own.get(name), one) for name, one in theirs(helm).items() if own.get(name) != one] == []


def test_values_pass_through_subcharts(workspace, helm):
    seen = printing('{{ .Template.Name | replace "/" "." }}', '(list .Values .Chart.Name (include "who" .))')
    who = '{{ define "who" }}%s{{ end }}'
    inner = chart("own: 1\ngone: 2\nglobal: {a: inner, b: inner}\nexports: {up: {lifted: 5}}\n", "in", seen=seen)
    inner |= {"in/Chart.yaml": CHART.replace("talk", "in").encode(), "in/templates/_a.tpl": (who % "in").encode()}
    dependencies = """dependencies:
      - {name: in, version: 1.2.3, alias: first, import-values: [up]}
      - {name: in, version: 1.2.3, alias: second, condition: 'absent.flag,second.wanted'}
      - {name: zip, version: 1.2.3, tags: [extra]}
    """
    own = "global: {a: top}\nfirst: {own: [1, 2], more: {x: 1}}\nsecond: {wanted: false}\ntags: {extra: true}\n"
    zipped = {f"zip{name[2:]}": text.replace(b"name: in", b"name: zip") for name, text in inner.items()}
    workspace.write(chart(own, seen=seen) | {f"c/charts/{name}": text for name, text in inner.items()})
    workspace.write({"c/Chart.yaml": (CHART + dependencies).encode(), "c/charts/zip-1.2.3.tgz": packed(zipped)})
    workspace.write({"c/templates/_z.tpl": who % "top"})
    workspace.write({"c/values-b.yaml": "first: {gone: null, more: {y: 2}}\nsecond: {wanted: true}\ntags: {extra: no}"})
    for title, args in (("c/values.yaml", ()), ("c/values-b.yaml", ("-f", "c/values-b.yaml"))):
        # What a parent sees of a disabled subchart's values is of no use to it.
        own, real = (
            {name: one for name, one in all.items() if "charts" in name} for all in (ours(title), theirs(helm, *args))
        )
        assert own == real
        assert len(own) == 2
    assert ours()["talk.templates.seen.yaml"]["spec"][0]["lifted"] == 5


def test_routes_and_configs(workspace, helm):
    files = """\
kind: ConfigMap
apiVersion: v1
metadata: {name: files}
data:
  {{- (.Files.Glob "conf/*.{conf,inc}").AsConfig | nindent 2 }}
  filled: {{ tpl (.Files.Get "conf/a.conf") . | quote }}
  given: |
    {{- .Values.given | nindent 4 }}
  {{- range $name, $_ := .Files.Glob "conf/**" }}
  {{ base $name }}.first: {{ $.Files.Lines $name | first | squote }}
  {{- end }}
"""
    own = values(90) + "    odd: 'a: b'\n    list: |\n      x\n       y\nwait: 1000000\ngiven: >\n  one\n  two\n"
    workspace.write(chart(own, ingress=INGRESS, nginx=NGINX % "proxy_read_timeout {{ .Values.wait }};", files=files))
    workspace.write({"c/conf/a.conf": "proxy_pass http://{{ .Release.Name }};\n", "c/conf/b.inc": "x\n\ny"})
    workspace.write({"c/templates/old.yaml": INGRESS.replace("Chart.Name", "Chart.Version"), "c/.helmignore": "old.*"})
    real = theirs(helm)
    assert ours() == real
    assert real["release-name-talk"]["metadata"]["annotations"][TIMEOUT] == "90"
    assert "proxy_read_timeout 1e+06;" in real["edge"]["data"]["site.conf"]


@pytest.mark.parametrize(
    "body",
    [
        '{{ include "n" . }}{{ $_ := set .Values "n" 2 }}{{ include "n" . }}',
        '{{ include "n" . }}{{ $_ := unset .Values "n" }}{{ include "n" . }}',
        '{{ include "n" . }}{{ $_ := mustMergeOverwrite .Values (dict "n" 3) }}{{ include "n" . }}',
        '{{ include "count" . }}{{ include "count" . }}{{ include "n" . }}',
        '{{ range until 3 }}{{ include "n" (dict "Values" (dict "n" .)) }}{{ end }}',
        '{{ include "outer" . }}{{ tpl `{{ define "n" }}own{{ end }}{{ include "outer" . }}` . }}',
    ],
)
def test_a_definition_prints_anew_once_what_it_reads_has_changed(workspace, helm, body):
    definitions = {
        "n": "<{{ .Values.n }}>",
        "outer": '{{ include "n" . }}',
        "count": '{{ $_ := set .Values "n" (add1 .Values.n) }}{{ .Values.n }}',
        "body": body,
    }
    defined = "".join(f'{{{{ define "{name}" }}}}{text}{{{{ end }}}}' for name, text in definitions.items())
    workspace.write(chart("'n': 1\n", _all=defined, one=printing("one", 'include "body" .')))
    assert ours() == theirs(helm)
