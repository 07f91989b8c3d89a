"""Which CDK apps there are among the inputs, and whether their source or their synthesized templates are judged."""

import os
import re

from sselint.app.files import SCRIPTS
from sselint.sources.candidates import opening_bytes
from sselint.sources.project import STDIN, Project
from sselint.sources.resource import Resource
from sselint.sources.walk import is_within

_PROGRAMS = (".py", *SCRIPTS)
_STACK_FILE = re.compile(r"(?i)(?:stack|[/\\](?:cdk|infra\w*)(?:[/\\](?:bin|lib))?[/\\][\w-]+)\.(?:py|[jt]s)$")
_GENERATED = re.compile(r"[/\\](?:cdk\.out|node_modules)[/\\]")


def app_directories(project: Project) -> list[str]:
    """Those with a cdk.json. Without one, only a file that is named like a stack is looked into."""
    named = [
        project.real_path(path) for path in project.named if path != STDIN and path.endswith((*_PROGRAMS, "cdk.json"))
    ]
    found = [os.path.dirname(path) for path in project.found if path.endswith(os.sep + "cdk.json")]
    stacks = [
        path for path in project.found if path.endswith(_PROGRAMS) and _STACK_FILE.search(path[len(project.root) :])
    ]
    for path in named + stacks:
        if any(is_within(path, top) for top in found) or _GENERATED.search(path):
            continue
        with project.reading():
            if path.endswith("cdk.json") or re.search(rb"aws[-_]cdk", opening_bytes(project, path)):
                above = list(project.upwards(os.path.dirname(path)))
                tops = (
                    top
                    for name in ("cdk.json", "package.json")
                    for top in above
                    if os.path.isfile(os.path.join(top, name))
                )
                found.append(next(tops, above[-1] if above else os.path.dirname(path)))
    return [top for top in dict.fromkeys(found) if not _GENERATED.search(top + os.sep)]


def read_app(project: Project, directory: str) -> list[Resource]:
    """Raises InputError."""
    from sselint.platforms.aws.cdk.reading import Reading

    is_whole = any(is_within(directory, top) for top in project.directories)
    listed = project.found if is_whole else [*project.found, *project.glance(directory)]
    listed = [*listed, *(project.real_path(path) for path in project.named if path != STDIN)]
    paths = dict.fromkeys(
        path for path in listed if path.endswith((*_PROGRAMS, ".json")) and not _GENERATED.search(path)
    )
    resources = Reading(project, directory, paths).resources()
    inputs = [*project.directories, *(project.real_path(path) for path in project.named if path != STDIN)]
    for resource in resources if os.path.join(directory, "cdk.json") not in inputs else ():
        resource.in_input = any(is_within(resource.source.path or "", top) for top in inputs)
    return resources
