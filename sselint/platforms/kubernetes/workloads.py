"""The containers that Services select, as services of the catalogue."""

import os
from collections.abc import Iterator, Sequence
from functools import cache, partial

from sselint.model import Service, Target
from sselint.model.index import grouped
from sselint.platforms.kubernetes.manifests import Cluster, Manifest, Places, label_set
from sselint.sources.project import Project
from sselint.sources.values import Value

KINDS = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Rollout", "Pod")


def pod_of(workload: Manifest) -> Value:
    return workload.body if workload.kind == "Pod" else workload.spec["template"]


def containers_of(workload: Manifest) -> Sequence[Value]:
    return pod_of(workload)["spec"]["containers"].items


class Workloads:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._by_label = grouped(
            (label, one) for one in cluster.all(*KINDS) for label in label_set(pod_of(one)["metadata"]["labels"])
        )
        self._containers = cache(lambda workload: [_service(cluster, workload, one) for one in containers_of(workload)])
        # Each Service's containers, by the number and the name of its ports.
        self._behind = {service: dict(self._select(service)) for service in cluster.all("Service")}
        workloads = dict.fromkeys(
            one.pod for behind in self._behind.values() for own in behind.values() for one in own.services
        )
        self.services = [service for workload in workloads for service in self._containers(workload)]

    def _select(self, service: Manifest) -> Iterator[tuple[str | None, Target]]:
        selector = label_set(service.spec["selector"])
        rarest = min((self._by_label.get(label, []) for label in selector), key=len, default=[])
        fitting = [one for one in rarest if selector <= label_set(pod_of(one)["metadata"]["labels"])]
        fitting = [
            one for one in fitting if "" in (one.namespace, service.namespace) or one.namespace == service.namespace
        ]
        workloads = Places(fitting).nearest(service)
        for port in service.spec["ports"].items if workloads else ():
            number, wanted, own = int(port["port"].number or 0), (port["targetPort"] or port["port"]).text or "", []
            for workload in workloads:
                pairs = list(zip(containers_of(workload), self._containers(workload), strict=True))
                declared = [
                    (one, p["containerPort"].text)
                    for c, one in pairs
                    for p in c["ports"].items
                    if wanted in (p["name"].text, p["containerPort"].text)
                ]
                for container, inner in declared[:1] or [(one, wanted) for _, one in pairs[:1]]:
                    container.hosts = {*container.hosts, service.name.lower()}
                    container.ports = {**container.ports, number: int(inner) if inner and inner.isdecimal() else None}
                    own.append(container)
            yield from (
                (key, Target(service.name, number, service.name, services=tuple(own)))
                for key in (port["name"].text, str(number))
            )

    def target(self, name: Value, port: Value | None, near: Manifest) -> Target:
        """Where a route to a Service leads."""
        service = self._cluster.find("Service", name, near, near.namespace)
        behind = self._behind[service] if service else {}
        named = behind.get(port.text if port else "") or next(iter(behind.values()), None)
        external = service and service.spec["externalName"].text
        return named or Target(
            (external or name.text or "").lower(), None, name.partial, frozenset(name.links if not name.text else ())
        )


def every_container(project: Project, cluster: Cluster) -> list[Service]:
    """With their variables, whether or not a Service selects them. An init container may fill in a template too."""
    from sselint.platforms.kubernetes.variables import variables_of

    services = []
    for workload in cluster.all(*KINDS):
        for container in (*pod_of(workload)["spec"]["initContainers"].items, *containers_of(workload)):
            services.append(service := _service(cluster, workload, container))
            service.variables = partial(variables_of, project, cluster, workload, container)
    return services


def _service(cluster: Cluster, workload: Manifest, container: Value) -> Service:
    service = Service(
        container["name"].partial if containers_of(workload)[1:] else workload.name,
        workload.span,
        f"cluster {workload.graph}",
        listens={int(number) for port in container["ports"].items if (number := port["containerPort"].number)},
        pod=workload,
        image=container["image"].text or "$",
        command=container["command"].texts + container["args"].texts,
        command_span=(container["args"] or container["command"]).span,
        environment={one["name"].partial: one["value"].text for one in container["env"].items},
    )
    volumes = {volume["name"].text: volume for volume in pod_of(workload)["spec"]["volumes"].items}
    for mount in container["volumeMounts"].items:
        volume, there = volumes.get(mount["name"].text), mount["mountPath"].partial
        if config := volume and cluster.find("ConfigMap", volume["configMap"]["name"], workload, workload.namespace):
            service.embedded = [*service.embedded, config.region]
            service.mounts = {
                **service.mounts,
                **{there if mount["subPath"] else os.path.join(there, key): path for key, path in config.files},
            }
    return service
