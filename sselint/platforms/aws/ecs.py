"""The containers of ECS tasks, and the target groups that lead to them."""

import os
from collections.abc import Iterator, Sequence

from sselint.model import Service, Target
from sselint.model.service import Build
from sselint.platforms.aws.spelling import spelt
from sselint.sources.resource import Resource, ResourceIndex
from sselint.sources.values import UNKNOWN_PART, Value

_SERVICES = ("aws_ecs_service", "AWS::ECS::Service")
_TASKS = ("aws_ecs_task_definition", "AWS::ECS::TaskDefinition")
TYPES = (*_SERVICES, *_TASKS)


def attachments(resources: Sequence[Resource]) -> Iterator[tuple[Value, Target, Sequence[Service]]]:
    """What names a target group, the container in that group, and all the containers of its task."""
    index = ResourceIndex(resources)
    for service in (resource for resource in resources if resource.type in _SERVICES):
        for task in index.find(service[spelt(service, "task_definition")], *_TASKS):
            listed = task[spelt(task, "container_definitions")]
            containers = [
                _container(task, one)
                for one in (listed if listed.is_list else listed.decoded()).items
                if one.is_mapping
            ]
            for entry in (service["load_balancer"] or service["LoadBalancers"]).items:
                name, port = (
                    entry[spelt(service, "container_name")].text,
                    entry[spelt(service, "container_port")].number,
                )
                if own := [one for one in containers if one.name == name] or containers[: len(containers) == 1]:
                    target = Target(port=int(port) if port else None, services=tuple(own))
                    yield entry[spelt(service, "target_group_arn")], target, containers


def _container(task: Resource, definition: Value) -> Service:
    def field(value: Value, name: str) -> Value:
        return value[name] or value[name[0].upper() + name[1:]]

    ports = (field(mapping, "containerPort").number for mapping in field(definition, "portMappings").items)
    return Service(
        field(definition, "name").partial.replace(UNKNOWN_PART, ""),
        task.span,
        task.scope,
        listens={int(port) for port in ports if port},
        pod=task,
        image=field(definition, "image").partial.replace(UNKNOWN_PART, "$"),
        build=_build(definition["Build"]),
        command=field(definition, "entryPoint").texts + field(definition, "command").texts,
        environment={
            field(one, "name").partial: field(one, "value").text for one in field(definition, "environment").items
        },
    )


def _build(asset: Value) -> Build | None:
    """Only CDK source says what an image is built from."""
    context = asset["Context"].text
    return (
        Build(context, os.path.join(context, asset["File"].text or "Dockerfile"), asset["Target"].partial)
        if context
        else None
    )
