"""Every workload's containers, for the proxies whose configs take values from them."""

import os

from stringzilla import contains

from sselint.model import Service
from sselint.platforms.kubernetes.names import KUSTOMIZATION_NAMES
from sselint.sources.candidates import YAML_SUFFIXES, opening_bytes
from sselint.sources.helm import chart_homes
from sselint.sources.project import Project
from sselint.topology.catalogue import catalogue_of


def containers(project: Project) -> list[Service]:
    """What is wrong with the manifests is for the platform to say, so nothing of it is recorded here."""
    problems, skipped = len(project.problems), len(project.skipped)
    files = [path for path in catalogue_of(project).files if path.endswith(YAML_SUFFIXES)]
    held: dict[bytes, list[str]] = {b"containers": [], b"ConfigMap": []}
    for path in files:
        with project.reading():
            data = opening_bytes(project, path)
            for word, paths in held.items():
                paths += [path] * contains(data, word)
    found: list[Service] = []
    if held[b"containers"]:
        from sselint.platforms.kubernetes.charts import HelmObjects
        from sselint.platforms.kubernetes.manifests import Cluster
        from sselint.platforms.kubernetes.reading import read_manifests
        from sselint.platforms.kubernetes.workloads import every_container

        with project.reading():
            sources = [project.read(path) for paths in held.values() for path in paths]
            kustomizations = [path for path in files if os.path.basename(path) in KUSTOMIZATION_NAMES]
            manifests = read_manifests(project, sources, kustomizations, ())
            manifests = HelmObjects(project).manifests(manifests) if chart_homes(project) else manifests
            found = every_container(project, Cluster(manifests))
    del project.problems[problems:], project.skipped[skipped:]
    return found
