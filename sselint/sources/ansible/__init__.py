"""Ansible: the variables that a template is rendered with, on each host that a play gives it to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from sselint.model import Source, Span
from sselint.sources.ansible.files import Files, Layer
from sselint.sources.ansible.plays import Playbooks, Use
from sselint.sources.budget import Budget
from sselint.sources.jinja.templates import Renderer
from sselint.sources.project import Project
from sselint.sources.values import Value, unknown
from sselint.sources.variables import configured

# What a run of Ansible itself defines.
_AT_RUN_TIME = ("ansible_", "inventory_", "hostvars", "group", "play", "role_", "template_", "item", "omit", "vars")


def renderers(
    project: Project, paths: Sequence[str], templates: Sequence[Source], is_template: Callable[[Source], bool]
) -> Iterator[tuple[str, Callable[[Source], Source]]]:
    """For templates that make one config: each deployment's name, and what renders a template in it."""
    if Playbooks not in project.shared:
        project.shared[Playbooks] = Playbooks(Files(project, paths))
    playbooks: Playbooks = project.shared[Playbooks]
    each = {template: playbooks.uses(template.path or "") for template in templates}

    def render(use: Use | None, source: Source) -> Source:
        if not is_template(source):
            return source
        # A config may include what another task or role writes on the same host.
        uses = each[source] if source in each else playbooks.uses(source.path or "")
        own = use if use in uses else next((one for one in uses if use and one.host == use.host), None)
        given = configured(project.options_for(source.path).vars)
        if own is None and not given:
            return source
        variables = partial(_variable, own.layers if own else [Layer({}, is_whole=False)], given)
        find = partial(playbooks.files.template, source)
        return Renderer(variables, find, Budget(project, source.name)).render(source)

    uses = max(each.values(), key=len)
    for use in uses:
        yield use.name, partial(render, use)
    if not uses:
        yield "", partial(render, None)


def _variable(layers: Sequence[Layer], given: Mapping[str, Value], name: str, place: Span) -> Value:
    """`layers` come weakest first."""
    value = next((layer.values[name] for layer in reversed(layers) if name in layer.values), None)
    if name in given and (value is None or value.unknown or getattr(value.syntax, "tag", "") == "!vault"):
        return given[name]
    if value is not None:
        return value
    if name == "ansible_managed":
        return Value("Ansible managed", place)
    if name.startswith(_AT_RUN_TIME) or not all(layer.is_whole for layer in layers):
        return unknown(place, "no file gives it a value")
    return Value(None, place).but(missing=True)
