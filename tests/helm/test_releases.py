"""Values for a chart that is elsewhere, and the tools that name them."""

import pytest

from tests.helm.charts import CHART, NGINX, TIMEOUT, chart, judged, values

ARGO = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: talk}\nspec:\n"
FLUX = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: talk}\nspec:\n"
REMOTE = "  chart: {spec: {chart: talk, sourceRef: {kind: HelmRepository}}}\n"
PARAMETER = "ingress.annotations." + TIMEOUT.replace(".", "\\.")
SET = ARGO.replace("Application", "ApplicationSet")
K3S = "apiVersion: helm.cattle.io/v1\nkind: HelmChart%s\nmetadata: {name: talk}\nspec:\n  valuesContent: |\n%s"
SHORT, LONG = values(45), values(900)
CASES = {
    **{
        f"an ApplicationSet that fills in {name}": (
            {
                "s.yaml": f"{SET}  goTemplate: {'.' in name}\n".replace("True", "true")
                + "  generators:\n  - list:\n      elements:\n      - {site: a, wait: 900}\n"
                "      - {site: b, wait: 45}\n"
                f"  template:\n    spec:\n      source:\n        helm:\n          values: |\n"
                f"{values(name, indent=' ' * 12)}"
            },
            "s.yaml:10",
        )
        for name in ("{{wait}}", "{{ .wait }}")
    },
    "an ApplicationSet whose generator picks the values file": (
        {
            "s.yaml": f"{SET}  generators: [clusters: {{}}]\n"
            "  template: {spec: {source: {path: c, helm: {valueFiles: ['../v/{{name}}.yaml']}}}}",
            "v/a.yaml": LONG,
            "v/b.yaml": SHORT,
        }
        | chart(values(5)),
        "v/b.yaml:4",
    ),
    "k3s with a HelmChartConfig": (
        {"a.yaml": K3S % ("", values(5, indent=" " * 4)), "b.yaml": K3S % ("Config", values(45, indent=" " * 4))},
        "b.yaml:9",
    ),
    "helmfile with a base": (
        {
            "helmfile.yaml": "bases:\n- base.yaml\n---\nreleases:\n- {name: a, chart: r/a, values: [a.yaml.gotmpl]}",
            "base.yaml": "environments:\n  live:\n    values: [wait: 45]\n",
            "a.yaml.gotmpl": values("{{ .Values.wait }}"),
        },
        "base.yaml:3",
    ),
    "Argo CD text": (
        {"a.yaml": f"{ARGO}  source:\n    chart: x\n    helm:\n      values: |\n{values(45, indent=' ' * 8)}"},
        "a.yaml:12",
    ),
    "Argo CD parameter": (
        {
            "a.yaml": f"{ARGO}  sources:\n  - helm:\n      valueFiles: [$git/v/a.yaml]\n"
            f"      parameters:\n      - name: {PARAMETER}\n        value: '45'\n",
            "v/a.yaml": LONG,
        },
        "a.yaml:10",
    ),
    "Argo CD with a chart here": (
        {"a.yaml": f"{ARGO}  source: {{path: c, helm: {{valueFiles: [../v.yaml]}}}}", "v.yaml": SHORT}
        | chart(values(5)),
        "v.yaml:4",
    ),
    "Flux with a generated ConfigMap": (
        {
            "r.yaml": f"{FLUX}{REMOTE}  valuesFrom: [{{kind: ConfigMap, name: v}}]\n  values: {{replicas: 2}}\n",
            "kustomization.yaml": "resources: [r.yaml]\nconfigMapGenerator: [{name: v, files: [values.yaml=v.yaml]}]",
            "v.yaml": SHORT,
        },
        "v.yaml:4",
    ),
    "Flux with a patch": (
        {
            "base/r.yaml": f"{FLUX}{REMOTE}  values:\n{values(5, indent=' ' * 4)}",
            "live/r.yaml": f"{FLUX}  values:\n{values(45, indent=' ' * 4)}",
        },
        "live/r.yaml:9",
    ),
    "Flux with a target path": (
        {
            "r.yaml": f"{FLUX}{REMOTE}  values:\n{values(900, indent=' ' * 4)}"
            f"  valuesFrom: [{{kind: ConfigMap, name: v, valuesKey: w, targetPath: '{PARAMETER}'}}]\n",
            "v.yaml": "kind: ConfigMap\nmetadata: {name: v}\ndata: {w: '45'}\n",
        },
        "v.yaml:3",
    ),
    "helmfile": (
        {
            "helmfile.yaml": "releases: [{name: a, chart: r/a, values: [a.yaml, b.yaml]}]",
            "a.yaml": LONG,
            "b.yaml": SHORT,
        },
        "b.yaml:4",
    ),
    "helmfile with environments": (
        {
            "helmfile.yaml.gotmpl": "environments:\n  live: {values: [{wait: 45}]}\n  test: {values: [{wait: 900}]}\n"
            '---\nreleases:\n- name: a\n  version: {{ env "V" }}\n  values: [a.yaml.gotmpl]\n',
            "a.yaml.gotmpl": values("{{ .Values.wait }}"),
        },
        "helmfile.yaml.gotmpl:2",
    ),
    "values of a missing dependency": (
        {"c/Chart.yaml": f"{CHART}dependencies: [{{name: a}}]", "c/values.yaml": "a:\n" + values(45, indent="  ")},
        "c/values.yaml:5",
    ),
    "one lone file over another": (
        {"v/values.yaml": values(45, "false"), "v/values-live.yaml": "ingress: {enabled: true}"},
        "v/values.yaml:4",
    ),
    "values for a config in a chart": (
        {"deploy/values-live.yaml": "wait: 45s\n"}
        | chart("wait: 1h", nginx=NGINX % "proxy_read_timeout {{ .Values.wait }};"),
        "deploy/values-live.yaml:1",
    ),
    "a file for the chart that knows its keys": (
        {"deploy/live.yaml": "ingress: {enabled: true}"} | chart(values(45, "false")),
        "c/values.yaml:4",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_value_that_wins_is_reported_and_fixed(workspace, name):
    files, place = CASES[name]
    assert judged(workspace.write(files))["at"] == [f"error {place}"]
    assert judged(workspace, "--fix")["status"] == 0
    for file, before in files.items():
        expected = (before if isinstance(before, str) else before.decode()).replace("45", "300")
        assert (workspace.path / file).read_text() == expected


@pytest.mark.parametrize(
    "block",
    [
        "ingress: {enabled: true, className: nginx, hosts: [{host: a.test, paths: [{path: /talk}]}]}",
        "ingress: {enabled: true, class: nginx, host: a.test}",
        "ingress: {ingressClassName: nginx, hosts: [a.test], paths: [/talk]}",
        "api:\n  ingress:\n    {enabled: true, ingressClassName: nginx, hostname: a.test, path: /talk}",
        "ingress:\n  main: {className: nginx, hosts: [{host: a.test}]}\n  spare: {enabled: false, host: a.test}",
    ],
)
def test_the_usual_shapes_of_the_block(workspace, block):
    workspace.write({"talk-values.yaml": block})
    assert judged(workspace, stream="https://b.test/talk")["rules"].get("kubernetes-read-timeout") != "error"
    assert judged(workspace, stream="https://a.test/talk")["rules"] == {"kubernetes-read-timeout": "error"}
    assert judged(workspace, "--fix")["status"] == 0


def test_values_that_are_not_read_leave_the_default_unknown(workspace):
    inline = "  values: {ingress: {enabled: true, className: nginx}}\n"
    report = judged(workspace.write({"r.yaml": f"{FLUX}{REMOTE}{inline}  valuesFrom: [{{kind: Secret, name: s}}]\n"}))
    assert report["rules"]["kubernetes-read-timeout"] == "warning"
    assert [one["file"] for one in report["skipped"]] == ["r.yaml"]


@pytest.mark.parametrize("text", ["ingress:\n  - {hostname: a.test, service: x}\n", "ingress:\n  host: a.test\n"])
def test_other_keys_of_that_name_are_no_route(workspace, text):
    assert judged(workspace.write({"settings.yaml": text}), "--allow-empty")["at"] == []


def test_a_block_with_no_path_type_may_have_a_regex_for_a_path(workspace):
    controller = f"{FLUX}  chart: {{spec: {{chart: ingress-nginx, version: 4.13.0}}}}\n"
    controller += "  values: {controller: {config: {}}}"
    block = "ingresses:\n  web: {className: nginx, host: talk.test, path: /talk(/|$)}\n"
    workspace.write({"controller.yaml": controller, "values.yaml": block})
    report = judged(workspace, stream="")
    assert (len(report["hops"]), report["at"]) == (1, [])


def test_a_list_that_a_template_changed_is_still_read(workspace):
    own = '{{ $_ := set .Values.far.ingress "hosts" (list "talk.test") }}' + NGINX % "proxy_read_timeout 1h;"
    workspace.write(chart("far:\n" + values(45, indent="  "), own=own))
    workspace.write({"c/Chart.yaml": CHART + "dependencies: [name: far]"})
    assert judged(workspace)["at"] == ["error c/values.yaml:5"]


def test_a_release_that_is_not_installed_fails_nothing(workspace):
    workspace.write({"helmfile.yaml": "releases: [{name: a, chart: r/a, installed: false, values: [values.yaml]}]"})
    workspace.write({"values.yaml": SHORT})
    assert judged(workspace)["at"] == ["note values.yaml:4"]


@pytest.mark.parametrize("broken", ["\tvalues: {}", "        values: '{{ if }}'", '        values: "{{ `"` }}"'])
def test_an_application_set_that_cannot_be_read_is_listed_and_fails_nothing(workspace, broken):
    workspace.write(
        {"s.yaml": f"{SET}  goTemplate: true\n  template:\n    spec:\n      helm:\n        valueFiles: []\n{broken}\n"}
    )
    report = judged(workspace, "--allow-empty")
    assert (report["status"], [one["file"] for one in report["skipped"]]) == (0, ["s.yaml"])
