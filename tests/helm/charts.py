"""Small charts, and rendering them with sselint and with Helm."""

import io
import os
import subprocess
import tarfile

import yaml

from sselint.model import Options
from sselint.sources.helm import deployments_of
from sselint.sources.project import Project

TIMEOUT = "nginx.ingress.kubernetes.io/proxy-read-timeout"
CHART = "apiVersion: v2\nname: talk\nversion: 1.2.3\n"
INGRESS = """\
{{- if .Values.ingress.enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ .Release.Name }}-{{ .Chart.Name }}
  {{- with .Values.ingress.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  ingressClassName: nginx
  rules:
    - host: {{ .Values.ingress.host | default "talk.test" }}
      http:
        paths:
          - path: {{ .Values.ingress.path | default "/" }}
            pathType: Prefix
            backend: {service: {name: {{ .Release.Name }}-api, port: {number: 80}}}
{{- end }}
"""
NGINX = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: edge}
data:
  site.conf: |
    server {
      location / {
        proxy_pass http://api;
        proxy_http_version 1.1;
        proxy_buffering off;
        %s
      }
    }
"""


def values(seconds=None, enabled="true", indent=""):
    """The timeout is on line 4."""
    annotations = f'\n    {TIMEOUT}: "{seconds}"' if seconds else " {}"
    text = f"ingress:\n  enabled: {enabled}\n  annotations:{annotations}\n"
    return "".join(indent + line for line in text.splitlines(keepends=True))


def chart(own_values, home="c", **templates):
    files = {f"templates/{name}.yaml": text for name, text in (templates or {"ingress": INGRESS}).items()}
    files |= {"Chart.yaml": CHART, "values.yaml": own_values}
    return {f"{home}/{name}": text.encode() for name, text in files.items()}


def packed(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def judged(workspace, *args, stream="/talk"):
    """The report, with `at`: the severity and place of each finding."""
    report = workspace.report("check", *["--stream", stream] * bool(stream), *args)
    return {**report, "at": [f"{one['severity']} {one['file']}:{one['line']}" for one in report["findings"]]}


def _by_name(text):
    return {one["metadata"]["name"]: one for one in yaml.load_all(text, yaml.CSafeLoader) if one}


def ours(title="c/values.yaml"):
    (deployment,) = [one for one in deployments_of(Project(["."], Options())).all if one.release.title == title]
    return _by_name("\n---\n".join(output.source.text for output in deployment.routing))


def theirs(helm, *args):
    environment = {"PATH": os.environ["PATH"], "HOME": os.getcwd(), "KUBECONFIG": os.devnull}
    result = subprocess.run([helm, "template", "./c", *args], capture_output=True, text=True, env=environment)
    assert result.returncode == 0, result.stderr
    return _by_name(result.stdout)
