"""Charts in the checkout: what is judged, where findings point, and what a fix edits."""

from pathlib import Path

import pytest

from tests.helm.charts import CHART, INGRESS, NGINX, TIMEOUT, chart, judged, packed, values

APP = """
from fastapi import FastAPI
from fastapi.responses import StreamingResponse
app = FastAPI()
@app.get("/talk")
def talk():
    return StreamingResponse(events(), media_type="text/event-stream")
"""
WORKLOAD = """\
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}-api}
spec: {selector: {run: api}, ports: [{port: 80}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  template:
    metadata: {labels: {run: api}}
    spec:
      containers:
        - name: api
          image: {{ .Values.image }}
          resources: {{ include "absent" . }}
"""


def text(workspace, name):
    return (workspace.path / name).read_text()


def depending(on="{name: sub, version: 1.2.3}"):
    return {"c/Chart.yaml": f"{CHART}dependencies: [{on}]\n"}


def test_a_finding_points_at_the_value_and_the_fix_edits_it(workspace):
    workspace.write(chart(values(45)))
    report = judged(workspace)
    assert report["at"] == ["error c/values.yaml:4"]
    assert report["hops"][0]["file"] == "c/templates/ingress.yaml"
    assert judged(workspace, "--fix")["status"] == 0
    assert (text(workspace, "c/values.yaml"), text(workspace, "c/templates/ingress.yaml")) == (values(300), INGRESS)


def test_each_values_file_is_a_deployment(workspace):
    workspace.write(chart(values(enabled="false")))
    workspace.write({"c/values-a.yaml": values(45), "c/envs/b.yaml": values(900), "c/ci/x-values.yaml": values(5)})
    report = judged(workspace)
    assert report["at"] == ["error c/values-a.yaml:4"]
    assert report["findings"][0]["message"].endswith("(deployed by c/values-a.yaml)")


@pytest.mark.parametrize("own", [values(), "ingress:\n  enabled: true\n", values(9).replace("read", "send")])
def test_a_missing_annotation_is_added_to_the_values_that_need_it(workspace, own):
    workspace.write(chart(values(enabled="false")) | {"c/values-a.yaml": own})
    assert judged(workspace, "--fix")["status"] == 0
    assert TIMEOUT in text(workspace, "c/values-a.yaml")
    assert text(workspace, "c/values.yaml") == values(enabled="false")


def test_an_annotation_that_all_deployments_lack_is_added_once(workspace):
    workspace.write(chart(values()) | {"c/values-a.yaml": "ingress: {host: a.test}"})
    assert judged(workspace, "--fix")["status"] == 0
    assert TIMEOUT in text(workspace, "c/values.yaml") and TIMEOUT not in text(workspace, "c/values-a.yaml")


def test_an_annotation_goes_into_a_template_that_takes_none_from_values(workspace):
    template = INGRESS.replace("{{- toYaml . | nindent 4 }}", "a: b").replace(
        "with .Values.ingress.annotations", "if 1"
    )
    workspace.write(chart(values(), ingress=template))
    assert judged(workspace, "--fix")["status"] == 0
    assert f'    a: b\n    {TIMEOUT}: "300"\n' in text(workspace, "c/templates/ingress.yaml")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (f"{TIMEOUT}: 900", f'{TIMEOUT}: "900"'),
        (f"{TIMEOUT}: 15m", f'{TIMEOUT}: "900"'),
    ],
)
def test_a_value_that_kubernetes_does_not_take_is_mended_in_the_values(workspace, old, new):
    workspace.write(chart(values(900).replace(new, old)))
    assert "error c/values.yaml:4" in judged(workspace)["at"]
    assert judged(workspace, "--fix")["status"] == 0
    assert text(workspace, "c/values.yaml") == values(900)


def test_a_route_timeout_in_the_values(workspace):
    route = """\
kind: HTTPRoute
metadata: {name: r}
spec:
  parentRefs: [{name: eg}]
  rules:
    - backendRefs: [{name: api}]
      {{- with .Values.timeouts }}
      timeouts: {{ toYaml . | nindent 8 }}
      {{- end }}
"""
    workspace.write(chart("timeouts:\n  request: 45s\n", route=route))
    assert judged(workspace)["at"] == ["error c/values.yaml:2"]
    assert judged(workspace, "--fix")["status"] == 0
    assert text(workspace, "c/templates/route.yaml") == route


def test_a_route_keeps_the_name_that_its_template_gives_it(workspace):
    """Baselines hold it, and some are from before charts were rendered."""
    nginx = NGINX.replace("location /", "server_name {{ .Values.host }};\n      location /{{ .Values.path }}") % ""
    workspace.write(chart("host: a.test\npath: talk\n", nginx=nginx))
    rendered = judged(workspace)["findings"]
    (workspace.path / "c/Chart.yaml").unlink()
    assert [one["fingerprint"] for one in judged(workspace)["findings"]] == [rendered[0]["fingerprint"]]


def test_the_routes_of_two_charts_compete(workspace):
    workspace.write(chart(values(5), "web") | chart(values(900) + "  path: /talk\n", "api"))
    assert judged(workspace)["at"] == []


def test_a_controller_config_stays_in_its_deployment(workspace):
    patient = 'ingress-nginx: {controller: {config: {proxy-read-timeout: "900"}}}\n'
    workspace.write(chart(values(enabled="false")) | {"c/values-a.yaml": values() + patient})
    workspace.write({"c/values-b.yaml": values()})
    assert [one["message"].partition("(")[2] for one in judged(workspace)["findings"]] == [
        "deployed by c/values-b.yaml)"
    ]


def test_an_ingress_that_nothing_enables_is_a_note(workspace):
    workspace.write(chart(values(45, "false")))
    report = judged(workspace, stream="https://other.test/talk")
    assert (report["status"], report["at"], report["hops"]) == (0, ["note c/values.yaml:4"], [])
    assert report["findings"][0]["message"].startswith("if Ingress release-name-talk is enabled")
    assert (judged(workspace, stream=None)["status"], judged(workspace, stream=None)["at"]) == (0, [])


@pytest.mark.parametrize(("image", "at"), [("acme/talker:1", ["error c/values.yaml:4"]), ("redis:7", [])])
def test_workloads_link_a_route_to_source(workspace, image, at):
    workspace.write(chart(values(45) + f"image: {image}\n", ingress=INGRESS, api=WORKLOAD))
    workspace.write({"talker/main.py": APP, "talker/Dockerfile": "FROM python\nCOPY . .\n"})
    assert judged(workspace, stream=None)["at"] == at


def test_a_well_known_image_shows_a_stream(workspace):
    workspace.write(chart(values(45) + "image: vllm/vllm-openai\n", ingress=INGRESS, api=WORKLOAD))
    assert judged(workspace, stream=None)["at"] == ["error c/values.yaml:4"]


@pytest.mark.parametrize(
    ("directive", "own", "place", "old", "new"),
    [
        ("proxy_read_timeout {{ .Values.wait }}s;", "wait: 45\n", "values.yaml:1", "45", "300"),
        ('proxy_read_timeout {{ .Values.wait | default "45s" }};', "", "templates/nginx.yaml:11", "45s", "300s"),
        (
            "{{- .Values.more | nindent 8 }}",
            "more: |\n  gzip off;\n  proxy_read_timeout 45s;\n",
            "values.yaml:3",
            "45s",
            "300s",
        ),
        ("{{ tpl .Values.a . }}", "a: proxy_read_timeout {{ .Values.b }};\nb: '45s'\n", "values.yaml:2", "45s", "300s"),
    ],
)
def test_nginx_in_a_config_map(workspace, directive, own, place, old, new):
    workspace.write(chart(own, nginx=NGINX % directive))
    assert judged(workspace)["at"] == [f"error c/{place}"]
    before = text(workspace, name := f"c/{place.partition(':')[0]}")
    assert judged(workspace, "--fix")["status"] == 0
    assert text(workspace, name) == before.replace(old, new)


def test_a_config_includes_one_of_another_config_map(workspace):
    other = "kind: ConfigMap\nmetadata: {name: b}\ndata:\n  wait.conf: |\n    proxy_read_timeout {{ .Values.wait }};\n"
    workspace.write(chart("wait: 45s\n", nginx=NGINX % "include /etc/nginx/wait.conf;", other=other))
    assert judged(workspace)["at"] == ["error c/values.yaml:1"]


def test_envoy_in_a_config_map(workspace):
    template = """\
kind: ConfigMap
metadata: {name: envoy}
data:
  envoy.yaml: |
    static_resources:
      listeners:
        - filter_chains:
            - filters:
                - name: envoy.filters.network.http_connection_manager
                  typed_config:
                    route_config:
                      virtual_hosts:
                        - domains: ["*"]
                          routes:
                            - match: {prefix: /}
                              route:
                                cluster: api
                                timeout: {{ .Values.wait }}
"""
    workspace.write(chart("wait: 45s\n", envoy=template))
    assert judged(workspace)["at"] == ["error c/values.yaml:1"]
    assert judged(workspace, "--fix")["status"] == 0


@pytest.mark.parametrize("layout", ["directory", "archive", "beside"])
def test_a_subchart_is_deployed_only_through_its_parent(workspace, layout):
    sub = chart(values(5), "sub") | {"sub/Chart.yaml": CHART.replace("talk", "sub").encode()}
    workspace.write({"c/values.yaml": "api:\n" + values(45, indent="  ")})
    workspace.write(depending("{name: sub, alias: api, condition: api.wanted, repository: 'file://../sub'}"))
    held = {f"c/charts/{name}": content for name, content in sub.items()}
    workspace.write({"directory": held, "archive": {"c/charts/sub-1.tgz": packed(sub)}, "beside": sub}[layout])
    assert judged(workspace)["at"] == ["error c/values.yaml:5"]
    assert judged(workspace, "--fix")["status"] == 0
    workspace.write({"c/values.yaml": "api: {wanted: false}"})
    report = judged(workspace)
    assert (report["status"], [one["severity"] for one in report["findings"]]) == (0, ["note"])


def test_a_value_in_an_archive_is_overruled_in_the_parent(workspace):
    sub = chart(values(5), "sub") | {"sub/Chart.yaml": CHART.replace("talk", "sub").encode()}
    workspace.write({"c/values.yaml": "a: b\n", "c/charts/sub-1.tgz": packed(sub)} | depending())
    assert judged(workspace)["at"] == ["error c/charts/sub-1.tgz/sub/values.yaml:4"]
    assert judged(workspace, "--fix")["status"] == 0
    assert text(workspace, "c/values.yaml").startswith("a: b\nsub:\n  ingress:\n    annotations:\n")


def test_one_config_in_several_deployments_is_one_hop(workspace):
    workspace.write(chart("wait: 45s\n", nginx=NGINX % "proxy_read_timeout {{ .Values.wait }};"))
    report = judged(workspace.write({"c/values-a.yaml": "nginx: 1", "c/values-b.yaml": "wait: 1h"}))
    assert (report["at"], len(report["hops"])) == (["error c/values.yaml:1"], 1)
    assert report["findings"][0]["message"].endswith("(deployed by c/values.yaml, c/values-a.yaml)")


def test_a_workload_fills_in_the_template_that_it_mounts(workspace):
    mounted = (
        WORKLOAD
        + """\
          env: [{name: WAIT, value: {{ quote .Values.wait }}}]
          volumeMounts: [{name: v, mountPath: /etc/nginx/templates}]
      volumes: [{name: v, configMap: {name: edge}}]
"""
    )
    nginx = NGINX.replace("site.conf", "site.conf.template") % "proxy_read_timeout ${WAIT};"
    workspace.write(chart("wait: 45s\nimage: nginx\n", nginx=nginx, api=mounted))
    assert judged(workspace)["at"] == ["error c/values.yaml:1"]


def test_a_missing_library_hides_only_what_it_prints(workspace):
    labels = '  labels:\n    a: b\n    {{- include "lib.labels" . | nindent 4 }}\nspec:'
    workspace.write(chart(values(45), ingress=INGRESS.replace("spec:", labels)) | depending())
    report = judged(workspace)
    assert report["at"] == ["error c/values.yaml:4"]
    assert [one["file"] for one in report["skipped"]] == ["c/Chart.yaml"]


@pytest.mark.parametrize(
    "line",
    [
        '{{ include "lib.annotations" . }}',
        TIMEOUT + ": {{ randNumeric 2 | quote }}",
        TIMEOUT + ": {{ .Values.sub.wait | default 5 | quote }}",
        TIMEOUT + ': {{ required "set it" .Values.wait | quote }}',
        '{{- if lookup "v1" "Secret" "" "" }}\n    ' + TIMEOUT + ': "900"\n    {{- end }}',
        "{{- $w := 5 }}{{ if now }}{{ $w = 900 }}{{ end }}\n    " + TIMEOUT + ": {{ quote $w }}",
    ],
)
def test_what_is_not_evaluated_is_unknown(workspace, line):
    template = INGRESS.replace("{{- toYaml . | nindent 4 }}", f"a: b\n    {line}")
    workspace.write(chart(values(), ingress=template.replace("with .Values.ingress.annotations", "if 1")) | depending())
    report = judged(workspace)
    assert report["rules"]["kubernetes-read-timeout"] == "warning"
    assert "error" not in report["rules"].values()


def test_a_route_for_one_kind_of_cluster_is_judged(workspace):
    route = """{{ if .Capabilities.APIVersions.Has "route.openshift.io/v1" }}
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: r}
spec: {to: {name: api}}
{{ end }}"""
    assert judged(workspace.write(chart("", route=route)))["rules"] == {"kubernetes-openshift-timeout": "error"}


@pytest.mark.parametrize("path", ["c", "c/templates", "c/templates/ingress.yaml", "c/values.yaml"])
def test_any_part_of_a_chart_can_be_named(workspace, path):
    assert judged(workspace.write(chart(values(45))), path)["at"] == ["error c/values.yaml:4"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace('"', "'").replace("\n", " \t# é\n").rstrip().encode(),
    ],
)
@pytest.mark.parametrize("name", ["c/values.yaml", "c/values-a.yaml", "elsewhere/values.yaml"])
def test_values_however_they_are_saved(workspace, saved, name):
    workspace.write(chart(values(900)) if name.startswith("c/") else {}).write({name: saved(values(45))})
    assert judged(workspace)["at"] == [f"error {name}:4"]
    assert judged(workspace, "--fix")["status"] == 0
    assert (workspace.path / name).read_bytes() == saved(values(300))


def test_values_that_are_not_yaml_are_listed_with_the_cause(workspace):
    workspace.write(chart(values(900)) | {"c/values-a.yaml": "ingress:\n\tenabled: true\n"})
    assert [(one["file"], "tab" in one["reason"]) for one in judged(workspace)["skipped"]] == [
        ("c/values-a.yaml", True)
    ]


def test_naming_a_values_file_asks_for_its_deployment_alone(workspace):
    workspace.write(chart(values(30)) | {"c/values-a.yaml": values(45), "c/values-b.yaml": values(50)})
    assert judged(workspace, "c/values-a.yaml")["at"] == ["error c/values-a.yaml:4"]


@pytest.mark.parametrize("is_in_template", [False, True])
def test_an_ignore_comment_may_stand_on_the_line_above(workspace, is_in_template):
    comment = "sselint: ignore[kubernetes-read-timeout] it pings"
    template = INGRESS.replace("    {{- toYaml", f"    {{{{- /* {comment} */}}}}\n    {{{{- toYaml")
    above = values(45).replace(f"    {TIMEOUT}", f"    # {comment}\n    {TIMEOUT}")
    workspace.write(chart(values(45), ingress=template) if is_in_template else chart(above))
    assert judged(workspace)["at"] == []


def test_a_number_that_go_prints_with_an_exponent_is_refused_where_it_is_written(workspace):
    workspace.write(chart("wait: 2000000\n", nginx=NGINX % "proxy_read_timeout {{ .Values.wait }};"))
    assert "error c/values.yaml:1" in judged(workspace)["at"]


@pytest.mark.parametrize(
    ("use", "status"),
    [
        ("activeDeadlineSeconds: {{ .Values.wait }}", 1),
        ('checksum: {{ include (print .Template.BasePath "/nginx.yaml") . | sha256sum }}', 0),
    ],
)
def test_a_fix_minds_the_templates_that_print_no_route(workspace, use, status):
    nginx = NGINX % "proxy_read_timeout {{ .Values.wait }};"
    workspace.write(chart("wait: 20\n", nginx=nginx, job=f"kind: Job\nspec:\n  {use}\n"))
    assert judged(workspace, "--fix")["status"] == status


def test_a_file_behind_a_link_out_of_the_checkout_is_unknown(workspace, tmp_path_factory):
    (outside := tmp_path_factory.mktemp("outside") / "wait").write_text("20")
    workspace.write(chart("", nginx=NGINX % 'proxy_read_timeout {{ .Files.Get "wait" }};'))
    Path(".git").mkdir()
    Path("c/wait").symlink_to(outside)
    assert [one["severity"] for one in judged(workspace)["findings"]] == ["warning"]


def test_the_schemas_of_a_chart_are_not_read(workspace):
    workspace.write(chart(values(900)) | {"c/crds/sample.yaml": NGINX % "proxy_read_timeout 5s;"})
    assert judged(workspace)["at"] == []
