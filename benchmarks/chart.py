"""Helm charts of many services, each a subchart."""

import re
import subprocess
from pathlib import Path

from inputs import write_files

_HELPERS = """\
{{- define "shared.name" -}}
{{ printf "%s-%s" .Release.Name (.Values.nameOverride | default .Chart.Name) | trunc 63 | trimSuffix "-" }}
{{- end }}
{{- define "shared.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}
{{- define "shared.metadata" -}}
name: {{ include "shared.name" . }}
labels:
  {{- include "shared.selector" . | nindent 2 }}
  helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | quote }}
{{- end }}
"""
_VALUES = """\
replicas: 2
image: {repository: registry.example.com/NAME, tag: "1.0"}
port: 8000
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 256Mi}
settings:
  LOG_LEVEL: info
  PUBLIC_URL: "https://{{ .Values.ingress.host }}"
ingress:
  enabled: true
  host: NAME.example.com
  annotations:
    nginx.ingress.kubernetes.io/proxy-read-timeout: "600"
"""
# By kind: the API, and what follows the metadata.
_OBJECTS = {
    "Deployment": (
        "apps/v1",
        """\
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "shared.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "shared.selector" . | nindent 8 }}
      annotations:
        checksum/config: {{ include (print .Template.BasePath "/configmap.yaml") . | sha256sum }}
    spec:
      containers:
        - name: {{ .Chart.Name }}
          image: {{ printf "%s:%s" .Values.image.repository .Values.image.tag | quote }}
          ports:
            - containerPort: {{ .Values.port }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
""",
    ),
    "ConfigMap": ("v1", "data: {{- tpl (toYaml .Values.settings) . | nindent 2 }}\n"),
    "ServiceAccount": ("v1", "automountServiceAccountToken: false\n"),
    "Service": (
        "v1",
        """\
spec:
  selector: {{- include "shared.selector" . | nindent 4 }}
  ports:
    - port: {{ .Values.port }}
""",
    ),
    "PodDisruptionBudget": (
        "policy/v1",
        """\
spec:
  minAvailable: {{ sub .Values.replicas 1 }}
  selector:
    matchLabels: {{- include "shared.selector" . | nindent 6 }}
""",
    ),
    "Ingress": (
        "networking.k8s.io/v1",
        """\
  annotations: {{- toYaml .Values.ingress.annotations | nindent 4 }}
spec:
  ingressClassName: nginx
  rules:
    - host: {{ .Values.ingress.host | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "shared.name" . }}
                port:
                  number: {{ .Values.port }}
""",
    ),
}


def write_chart(directory: Path, services: int) -> None:
    """Each service has six small objects, and a library chart holds their labels."""
    about = "apiVersion: v2\nversion: 1.0.0\nname: "
    files = {
        "Chart.yaml": f"{about}shop\n",
        "charts/shared/Chart.yaml": f"{about}shared\ntype: library\n",
        "charts/shared/templates/_helpers.tpl": _HELPERS,
    }
    for name in (f"service{number}" for number in range(services)):
        files[f"charts/{name}/Chart.yaml"] = f"{about}{name}\n"
        files[f"charts/{name}/values.yaml"] = _VALUES.replace("NAME", name)
        for kind, (api, rest) in _OBJECTS.items():
            head = f'apiVersion: {api}\nkind: {kind}\nmetadata:\n  {{{{- include "shared.metadata" . | nindent 2 }}}}\n'
            files[f"charts/{name}/templates/{kind.lower()}.yaml"] = head + rest
    write_files(directory, files)


def write_scaffolds(directory: Path, services: int) -> None:
    """Each service is a subchart as `helm create` writes it, with its Ingress switched on."""
    write_files(directory, {"Chart.yaml": "apiVersion: v2\nversion: 1.0.0\nname: shop\n"})
    (directory / "charts").mkdir()
    for name in (f"service{number}" for number in range(services)):
        subprocess.run(["helm", "create", name], cwd=directory / "charts", check=True, capture_output=True)
        values = directory / "charts" / name / "values.yaml"
        text = re.sub(r"(\ningress:\n(?:  #.*\n)*  enabled:) false", r"\1 true", values.read_text())
        values.write_text(text.replace("chart-example.local", f"{name}.example.com"))
