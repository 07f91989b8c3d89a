"""The ways in which a config is deployed, each with the values that fill it in."""

import os
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple, cast

from sselint.model import InputError, Service, Source, Span
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.model.span import line_before
from sselint.sources.project import Project
from sselint.sources.signs import SETTING_WORDS
from sselint.topology.catalogue import catalogue_of

if TYPE_CHECKING:
    from sselint.sources.ansible.plays import Playbooks
    from sselint.sources.rendering import Rendered
    from sselint.sources.variables import Variables

MAX_VARIANTS = 100
_JINJA_NAME = lazy_regex(r"\.(?:j2|jinja2?)(?:\.\w+)?$")
_LONGEST_LAUNCHER = 2**20
# As a key, as a name in quotes or after `name:`, or after the -e of `docker run`.
_GIVEN = r"""(?m)^[ \t"'-]*{0}["']?(?: *:| +=)|["']{0}["']|(?:name:|key:|-e|--env)[ ="']+{0}\b"""
_PLAIN_WORD = lazy_regex(r"[\w.-]+")
# `$NAME` or `${NAME}`, as a `placeholder`.
DOLLAR = r"\$(\{)?(?P<name>[A-Za-z_]\w*+)(?(1)(?::?-(?P<default>[^{}\n\"]*+))?\})"
# Fills a source in for a container, or with `vars` alone where no container is known.
Fill = Callable[[Service | None, Source], Source]


class Deployment(NamedTuple):
    name: str
    container: Service | None
    # Gives the source itself where nothing in it is filled in.
    render: Callable[[Source], Source]


class Variant(NamedTuple):
    """Deployments that come to the same config."""

    render: Callable[[Source], Source]
    containers: Sequence[Service]
    # Empty where it is the only one.
    graphs: Sequence[str]


def is_jinja(source: Source) -> bool:
    if source.is_rendered or not ("{{" in source.text or "{%" in source.text):
        return False
    # Ansible's templates need no suffix.
    role, found, _ = (source.path or "").rpartition(f"{os.sep}templates{os.sep}")
    return bool(_JINJA_NAME.search(source.name) or (found and os.path.isdir(os.path.join(role, "tasks"))))


def variants_of(
    project: Project,
    sources: Sequence[Source],
    containers: Sequence[Service],
    fill: Fill,
    differs: Callable[[Service], Hashable] = lambda _: None,
) -> list[Variant]:
    """One for each thing that the sources come to, and for each answer of `differs`."""

    outcome = cache(_outcome)

    def key(one: Deployment) -> Hashable:
        return tuple(outcome(one.render(source)) for source in sources), one.container and differs(one.container)

    deployments = (one._replace(render=cache(one.render)) for one in _deployments(project, sources, containers, fill))
    groups = list(grouped((key(one), one) for one in deployments).values())
    if groups[MAX_VARIANTS:]:
        project.skip(f"only the first {MAX_VARIANTS} of its {len(groups):,} deployments are judged", sources[0].name)
    return [
        Variant(
            cache(partial(_named, own)),
            [one.container for one in own if one.container],
            [one.container.graph if one.container else one.name for one in own] if groups[1:] else (),
        )
        for own in groups[:MAX_VARIANTS]
    ]


def _deployments(
    project: Project, sources: Sequence[Source], containers: Sequence[Service], fill: Fill
) -> Iterator[Deployment]:
    def safely(render: Callable[[Source], Source], source: Source) -> Source:
        with project.reading():
            return render(source)
        return source

    if templates := list(filter(is_jinja, sources)):
        from sselint.sources.ansible import renderers

        for name, render in renderers(project, project.once(_playbooks), templates, is_jinja):
            yield from (Deployment(name, one, partial(safely, render)) for one in containers or [None])  # type: ignore[list-item]
        return
    for container in containers:
        yield Deployment(_name_of(project, container), container, partial(safely, partial(fill, container)))
    if not containers:
        yield Deployment("", None, partial(safely, partial(fill, None)))


def _playbooks(project: Project) -> "Playbooks":
    from sselint.sources.ansible.files import Files
    from sselint.sources.ansible.plays import Playbooks

    return Playbooks(Files(project, catalogue_of(project).files))


def _name_of(project: Project, container: Service) -> str:
    """Its Compose file or its kustomization, else the file that defines it."""
    path = container.graph.removeprefix("cluster ")
    return project.name_of(path) if os.path.isabs(path) else container.span.file if container.span else container.name


def _outcome(source: Source) -> Hashable:
    if not source.is_rendered:
        return source
    return source.text, tuple(
        piece.value.span.in_file for piece in cast("Rendered", source).pieces if piece.value is not None
    )


def _named(own: Sequence[Deployment], source: Source) -> Source:
    rendered = own[0].render(source)
    names = dict.fromkeys(filter(None, (one.name for one in own)))
    return source if rendered is source else cast("Rendered", rendered).named(source.deployment or ", ".join(names))


def settled_variables(project: Project, container: Service | None, source: Source) -> "Variables":
    """The same as `variables_for`. But where only a Dockerfile is known, whatever runs its image may replace an ENV."""
    variables = variables_for(project, container, source)
    if container is None or container.graph or not container.build:
        return variables
    from sselint.sources.values import unknown

    own = catalogue_of(project).variables(container)
    names = {name for name in own if name in source.text and variables[name] is own[name]}
    for path in catalogue_of(project).launchers if names else ():
        with suppress(InputError):
            data = project.read_bytes(path, _LONGEST_LAUNCHER)
            for name in [name for name in names if name.encode() in data and project.real_path(path) != source.path]:
                if re.search(_GIVEN.format(re.escape(name)).encode(), data):
                    given = variables_for(project, None, source).get(name)
                    variables = {**variables, name: given or unknown(own[name].span, f"{path} may replace it")}
    return variables


def variables_for(project: Project, container: Service | None, source: Source) -> "Variables":
    """Those of a container, and `vars` for the names that no file holds."""
    from sselint.sources.variables import configured

    given = configured(project.options_for(source.path).vars)
    own = catalogue_of(project).variables(container) if container else {}
    return {**own, **{name: value for name, value in given.items() if name not in own or own[name].unknown}}


def proxy_variants(project: Project, sources: Sequence[Source], program: str, placeholder: str) -> list[Variant]:
    """For a proxy whose variables are written as `placeholder`, with the groups `name` and perhaps `default`."""
    catalogue, containers = catalogue_of(project), containers_of(project, sources, program, placeholder)
    fill = partial(filled_settings, project, placeholder)
    return variants_of(project, sources, containers, fill, lambda one: frozenset(catalogue.environment(one).items()))


def containers_of(project: Project, sources: Sequence[Source], program: str, placeholder: str) -> list[Service]:
    """Workloads are read only for a config that needs their values."""
    places = (Span(one, *found.span()) for one in sources for found in _in_settings(one, placeholder))
    catalogue, place = catalogue_of(project), next(places, sources[0].within)
    return catalogue.holding(place, program) if place else catalogue.running(Span(sources[0]), program)


def _in_settings(source: Source, placeholder: str) -> Iterator[re.Match[str]]:
    for found in re.finditer(placeholder, source.text) if "$" in source.text else ():
        before = line_before(source.text, found.start(), 100)
        if SETTING_WORDS.search(" ".join(before.split()[-3:])) and not before.lstrip().startswith("#"):
            yield found


def filled_settings(project: Project, placeholder: str, container: Service | None, source: Source) -> Source:
    """With the variables in its limits and switches filled in. Raises OverBudgetError."""
    if not (placeholders := list(_in_settings(source, placeholder))):
        return source
    from sselint.sources.budget import Budget
    from sselint.sources.rendering import spliced
    from sselint.sources.values import literal

    # HAProxy and httpd can set a variable in the config itself.
    own = set(re.findall(r"(?im)^[ \t]*(?:(?:pre)?setenv|define)[ \t]+(\w+)", source.text))
    variables, fills = settled_variables(project, container, source), []
    held = catalogue_of(project).variables(container) if container else {}
    for found in placeholders:
        name, default = found["name"], found.groupdict().get("default")
        value = literal(Span(source, *found.span("default"))) if default and name not in held else variables.get(name)
        if value and name not in own and _PLAIN_WORD.fullmatch(value.text or ""):
            fills.append((Span(source, *found.span()), value))
    return spliced(Span(source, 0, len(source.text)), fills, Budget(project, source.name)).source
