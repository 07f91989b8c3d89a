"""Ansible: the variables that a template is rendered with, on each host that a play gives it to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial

from sselint.model import Source, Span
from sselint.sources.ansible.files import Layer
from sselint.sources.ansible.plays import Playbooks, Use
from sselint.sources.budget import Budget
from sselint.sources.jinja.templates import Renderer
from sselint.sources.project import Project
from sselint.sources.values import Value, unknown
from sselint.sources.variables import configured

# What a run of Ansible itself defines.
_AT_RUN_TIME = ("ansible_", "inventory_", "hostvars", "group", "play", "role_", "template_", "item", "omit", "vars")
_COMPARED = 20


def renderers(
    project: Project, playbooks: Playbooks, templates: Sequence[Source], is_template: Callable[[Source], bool]
) -> Iterator[tuple[str, Callable[[Source], Source]]]:
    """For templates that make one config: each deployment's name, and what renders a template in it."""
    # Most hosts agree in all that a template asks for. Each rendering is kept with the values that went into it.
    made: dict[Source, list[tuple[dict[str, object], Source]]] = {}

    @cache
    def uses_of(source: Source) -> dict[object, Use]:
        """Each by itself, and the first on each host by that: a config may include what another task writes."""
        uses = playbooks.uses(source.path or "")
        return {**{one.host: one for one in reversed(uses)}, **{one: one for one in uses}}

    def render(use: Use | None, source: Source) -> Source:
        if not is_template(source):
            return source
        own = use and (uses_of(source).get(use) or uses_of(source).get(use.host))
        given = configured(project.options_for(source.path).vars)
        if own is None and not given:
            return source
        lookup = cache(partial(_variable, own.layers if own else [Layer({}, is_whole=False)], given))
        for asked, rendered in made.setdefault(source, [])[-_COMPARED:]:
            if all(_identity(lookup(name, Span(source))) == known for name, known in asked.items()):
                return rendered
        asked = {}

        def variable(name: str, place: Span) -> Value:
            asked[name] = _identity(value := lookup(name, place))
            return value

        rendered = source
        with project.reading():
            find = partial(playbooks.files.template, source)
            rendered = Renderer(variable, find, Budget(project, source.name)).render(source)
        made[source].append((asked, rendered))
        return rendered

    uses = max((playbooks.uses(template.path or "") for template in templates), key=len)
    for use in uses:
        yield use.name, partial(render, use)
    if not uses:
        yield "", partial(render, None)


def _identity(value: Value) -> object:
    return value.syntax or (value.unknown, value.missing, value if value.is_list or value.is_mapping else value.data)


def _variable(layers: Sequence[Layer], given: Mapping[str, Value], name: str, place: Span) -> Value:
    """`layers` come weakest first."""
    strongest = next((layer for layer in reversed(layers) if name in layer.values or layer.is_broken), None)
    value = strongest.values.get(name) if strongest else None
    if name in given and (value is None or value.unknown or getattr(value.syntax, "tag", "") == "!vault"):
        return given[name]
    if value is not None:
        return value
    if name == "ansible_managed":
        return Value("Ansible managed", place)
    if name.startswith(_AT_RUN_TIME) or not all(layer.is_whole for layer in layers):
        return unknown(place, "no file gives it a value")
    return Value(None, place).but(missing=True)
