"""Which CDK apps there are among the inputs, and whether their source or their synthesized templates are judged."""

import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from sselint.model import Span
from sselint.model.regexes import lazy_regex
from sselint.sources.candidates import opening_bytes
from sselint.sources.project import STDIN, Project
from sselint.sources.resource import Resource
from sselint.sources.values import Value
from sselint.sources.walk import ancestors, is_within

if TYPE_CHECKING:
    from sselint.platforms.aws.cdk.modules import Files
    from sselint.platforms.aws.cdk.reading import Reading

PROGRAMS = (".py", ".ts", ".js", ".mts", ".mjs", ".cts", ".cjs")
_STACK_FILE = lazy_regex(r"(?i)(?:stack|[/\\](?:cdk|infra\w*)(?:[/\\](?:bin|lib))?[/\\][\w-]+)\.(?:py|[jt]s)$")
_OTHER_LANGUAGE = lazy_regex(r'"app"\s*:\s*"[^"]*?\b(?:go (?:mod|run)|mvnw?|gradlew?|dotnet)\b')
_GENERATED = lazy_regex(r"[/\\](?:cdk\.out|node_modules)[/\\]")


def app_directories(project: Project) -> list[str]:
    """Those with a cdk.json. Without one, only a file that is named like a stack is looked into."""
    named = [path for path in _named(project) if path.endswith((*PROGRAMS, "cdk.json"))]
    found = dict.fromkeys(os.path.dirname(path) for path in project.found if path.endswith(os.sep + "cdk.json"))
    stacks = [
        path for path in project.found if path.endswith(PROGRAMS) and _STACK_FILE.search(path[len(project.root) :])
    ]
    for path in named + stacks:
        if any(top in found for top in ancestors(path)) or _GENERATED.search(path):
            continue
        with project.reading():
            if path.endswith("cdk.json") or re.search(rb"aws[-_]cdk", opening_bytes(project, path)):
                above = list(project.upwards(os.path.dirname(path)))
                tops = (
                    top
                    for name in ("cdk.json", "package.json", "app.py")
                    for top in above
                    if os.path.isfile(os.path.join(top, name))
                )
                found[next(tops, above[-1] if above else os.path.dirname(path))] = None
    return [top for top in found if not _GENERATED.search(top + os.sep)]


def _reading(project: Project, directory: str) -> "Reading":
    from sselint.platforms.aws.cdk.reading import Reading

    is_searched = any(is_within(directory, top) for top in project.directories)
    return Reading(project.once(_files) if is_searched else _files(project, project.glance(directory)), directory)


def _files(project: Project, others: Iterable[str] = ()) -> "Files":
    from sselint.platforms.aws.cdk.modules import Files

    listed = [*project.found, *others, *_named(project)]
    return Files(project, (one for one in listed if one.endswith((*PROGRAMS, ".json")) and not _GENERATED.search(one)))


def _named(project: Project) -> list[str]:
    return [project.real_path(path) for path in project.named if path != STDIN]


def exported_by(project: Project, path: str) -> Value:
    """What a config that is written as a script exports. Raises InputError."""
    path = project.real_path(path)
    module = _reading(project, os.path.dirname(path)).entered(path)
    return module.entries.get("default", module).but(place=Span(project.read(path)))


def read_app(project: Project, directory: str) -> list[Resource]:
    """Raises InputError."""
    config = os.path.join(directory, "cdk.json")
    if os.path.isfile(config) and _OTHER_LANGUAGE.search(project.read(config).text):
        project.skip("a CDK app in this language is not read; lint its cdk.out", project.name_of(config))
        return []
    resources = _reading(project, directory).resources()
    inputs = [*project.directories, *_named(project)]
    for resource in resources if config not in inputs else ():
        resource.in_input = any(is_within(resource.source.path or "", top) for top in inputs)
    return resources
