"""The variables that a workload gives a container: `env`, then `envFrom`."""

import os

from sselint.platforms.kubernetes.manifests import Cluster, Manifest
from sselint.sources.budget import Budget
from sselint.sources.env_files import read_env_file
from sselint.sources.project import Project
from sselint.sources.values import Value, unknown
from sselint.sources.variables import Dialect, Substitution, assignment


def variables_of(project: Project, cluster: Cluster, workload: Manifest, container: Value) -> dict[str, Value]:
    def data(reference: Value) -> dict[str, Value] | None:
        """None where the ConfigMap is not here."""
        found = cluster.find_all("ConfigMap", reference["name"], workload, workload.namespace)
        # An overlay's generator adds to that of its base.
        own = [one for one in found if one.graph == workload.graph] if workload.graph else []
        return {key: value for one in own or found[:1] for key, value in _data(project, one).items()} if found else None

    variables: dict[str, Value] = {}
    for entry in container["envFrom"].items:
        reference = entry["configMapRef"]
        if (given := data(reference) if reference else {}) is None and not reference["optional"].flag:
            variables = dict.fromkeys(variables, unknown(reference.place, "this ConfigMap is not here"))
        variables |= {(entry["prefix"].text or "") + key: value for key, value in (given or {}).items()}
    for entry in container["env"].items:
        reference = entry["valueFrom"]["configMapKeyRef"]
        value = (data(reference) or {}).get(reference["key"].partial) if reference else entry["value"]
        if value and not reference and "$(" in value.span.text:
            substitution = Substitution(Dialect.KUBERNETES, variables, Budget(project, value.span.file))
            with project.reading():
                filled = substitution.value(Value(value.span.text.strip("\"'"), value.span))
                value = value if "$" in filled.partial or "{" in filled.partial else filled
        variables[entry["name"].partial] = value or unknown(entry.place, "no file gives it a value")
    return variables


def _data(project: Project, config: Manifest) -> dict[str, Value]:
    generator, data = config.body["metadata"], dict(config.body["data"].entries)
    for name in generator["envs"].texts + generator["env"].texts:
        data |= read_env_file(project, os.path.join(os.path.dirname(generator.span.source.path or ""), name), {})
    return data | dict(map(assignment, generator["literals"].items))
