"""One service's resources, in each stage that its files have settings for."""

from collections.abc import Iterator
from itertools import islice

from sselint.model import Source
from sselint.platforms.aws.framework.generating import Generator, merged, overridden
from sselint.platforms.aws.framework.variables import ANY_STAGE, Variables
from sselint.sources.cloudformation import Template
from sselint.sources.documents import Node
from sselint.sources.project import Project
from sselint.sources.resource import Resource, TypeFilter
from sselint.sources.values import Value

MAX_STAGES = 20
_EVERY_TYPE = TypeFilter(["AWS::*"])


def read_service(project: Project, config: Value) -> tuple[list[Resource], set[Source]]:
    """Also the files that hold its `resources`, which are no templates of their own. Raises InputError."""
    search = Variables(project, config, ANY_STAGE)
    search.visit(search.config)
    own = Variables(project, config, None)
    if (own.config["provider"]["name"].text or own.config["provider"].text or "aws") != "aws":
        return [], set()
    default = own.stage(config.span).partial
    names = [name for name in search.stages if name not in ("default", default) and "/" not in name]
    if names[MAX_STAGES:]:
        project.skip(f"only the first {MAX_STAGES} of its stages were read", config.span.file)
    # With `stage: ${opt:stage}` there is no default, so one of the others is given.
    stages = {default: own} if own.stage(config.span).known or not names else {}
    stages |= {name: Variables(project, config, name) for name in islice(names, MAX_STAGES)}
    for variables in stages.values():
        variables.visit(variables.config)
    # A stage for which a setting is missing cannot be deployed. One that all lack comes from outside.
    fewest = min(len(variables.dangling) for variables in stages.values())
    resources, parts = [], {config.span.source}
    for name, variables in stages.items():
        if len(variables.dangling) == fewest:
            for resource in _resources(project, variables, f"\0{name}" if names else ""):
                resource.deployment = f"the stage {name}" if names else ""
                resources.append(resource)
                parts.add(resource.source)
    return resources, parts


def _resources(project: Project, variables: Variables, stage: str) -> Iterator[Resource]:
    config = variables.config
    source = config.span.source
    scope = (source.path or source.name) + stage

    def template(node: Node) -> Template:
        return Template(node, [], scope, variables.fill)

    def convert(value: Value) -> Value:
        node = (value.as_written or value).syntax
        return template(node).value(node) if isinstance(node, Node) and value.text is None else value

    sections = [config["functions"], config["resources"]]
    for part in (part for section in sections for part in section.items if part.unknown):
        project.skip(f"this part of the service is not known: {part.provenance}", part.span)
    generated = Generator(config, scope, variables.stage(config.span), convert).resources
    for part in config["resources"].items:
        for name, written in (merged(part["Resources"]) | merged(part["extensions"])).items():
            if name in generated:
                generated[name].values = overridden(generated[name].values, convert(written["Properties"]))
        if isinstance(node := (part.as_written or part).syntax, Node):
            yield from (one for one in template(node).find(_EVERY_TYPE) if one.name not in generated)
    yield from generated.values()
