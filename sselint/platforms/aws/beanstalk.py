"""The load balancer that Elastic Beanstalk puts in front of an environment's nginx."""

import os
from collections.abc import Iterator

from sselint.model import Span
from sselint.platforms.aws.attributes import IDLE_KEY
from sselint.sources.documents import read_documents
from sselint.sources.project import Project
from sselint.sources.resource import Resource, called, shaped
from sselint.sources.values import Value, document_value, unknown

_ENVIRONMENT = "aws:elasticbeanstalk:environment"
# By the load balancer's type, the namespace and the option that set its idle timeout.
_IDLE = {
    "application": ("aws:elbv2:loadbalancer", "IdleTimeout"),
    "classic": ("aws:elb:policies", "ConnectionSettingIdleTimeout"),
}


def balancers(project: Project, directory: str, paths: list[str]) -> Iterator[Resource]:
    """`paths` are the files in an application's .ebextensions and .platform. Raises InputError."""
    options: dict[tuple[str, str], Value] = {}
    for path in sorted(paths):
        if path.endswith(".config") and os.path.dirname(path).endswith(".ebextensions"):
            source = project.read(path)
            for document in read_documents(source) if "option_settings" in source.text else ():
                options.update(_options(document_value(document)["option_settings"]))
    nothing = Value(None, Span(project.read(min(paths))))
    size, named = (options.get((_ENVIRONMENT, name), nothing) for name in ("EnvironmentType", "LoadBalancerType"))
    is_set = [kind for kind, key in _IDLE.items() if key in options]
    kind = named.partial or next(iter(is_set), "application")
    if size.text == "SingleInstance" or kind not in _IDLE:
        return
    namespace, name = _IDLE[kind]
    idle = options.get((namespace, name), nothing)
    shown = next(
        filter(None, [named, size, idle, *(one for (space, _), one in options.items() if ":elb" in space)]), None
    )
    if shown is None and not any(path.endswith(".conf") for path in paths):
        return
    span = (shown or nothing).span
    if shown is None:
        idle = unknown(span, "no file says that the environment is a single instance, or sets this")
    idle = called(f"{name} in {namespace}", idle)
    if kind == "classic":
        own, properties = (
            "AWS::ElasticLoadBalancing::LoadBalancer",
            shaped({"ConnectionSettings": {"IdleTimeout": idle}}, span),
        )
    else:
        own, properties = (
            "AWS::ElasticLoadBalancingV2::LoadBalancer",
            shaped({"LoadBalancerAttributes": [{"Key": IDLE_KEY, "Value": idle}]}, span),
        )
    yield Resource(own, "Beanstalk", "Beanstalk", directory, "cloudformation", span.source, properties, span, span)


def _options(settings: Value) -> Iterator[tuple[tuple[str, str], Value]]:
    """They are a mapping of namespaces, or a list."""
    for namespace, own in settings.entries.items():
        yield from (((namespace, name), value) for name, value in own.entries.items())
    for entry in settings.items if settings.is_list else ():
        yield (entry["namespace"].partial, entry["option_name"].partial), entry["value"]
