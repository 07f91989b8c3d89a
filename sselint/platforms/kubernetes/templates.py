"""Manifests that something still has to fill in. Nothing is rendered here."""

import os
import re
import shlex
from collections.abc import Collection, Iterable

from sselint.model import Problem, Source
from sselint.sources.nodes import Node
from sselint.sources.project import Project
from sselint.sources.values import UNKNOWN_WORD, Value, document_value, unknown
from sselint.sources.walk import ancestors

# A tag where YAML expects a key or a value. Rendered manifests hold tags too, but inside strings.
_BARE_TAG = re.compile(r"(?:^[ \t]*|: +|- +)\{[{%]", re.MULTILINE)
_HELM_TAG = re.compile(r"\{\{[^{}\n]{0,200}(?:\.Values|\.Release|\.Chart|include )")
_VALUES_NAME = re.compile(r"values[\w.-]*\.ya?ml$")
_PLACEHOLDER = re.compile(r"\{\{|\$[{(][A-Za-z_]\w*[}):]|\$[A-Z_][A-Z0-9_]+|__[A-Z_]+__|#\{|^<[\w -]+>$")


def manifest_value(node: Node) -> Value:
    """As `document_value`, but what envsubst, Flux or Jinja will fill in is unknown."""
    if node.is_flow and node.source.text.startswith("{{", node.span.start):
        return unknown(node.span, "a template fills it in")
    if node.text and hides_a_value(node.text):
        return unknown(node.span, "a template fills it in").but(template=node.text)
    value = document_value(node, manifest_value)
    if node.is_mapping and node.source.is_rendered and UNKNOWN_WORD in node.entries:
        value.data = {key: own for key, own in value.entries.items() if key != UNKNOWN_WORD}
        value.rest = manifest_value(node.entries[UNKNOWN_WORD])
    return value


def hides_a_value(text: str) -> bool:
    return bool(_PLACEHOLDER.search(text))


def is_templated(source: Source) -> bool:
    return bool(_BARE_TAG.search(source.text))


def is_chart_template(source: Source) -> bool:
    if "{{" not in source.text or source.is_rendered or _is_values(source):
        return False
    # `helm template` heads each document with its origin.
    return bool(_chart_of(source) or ("# Source: " not in source.text and _has_bare_helm_tag(source.text)))


def _is_values(source: Source) -> bool:
    """A chart's values often hold tags in their strings, but are plain YAML themselves."""
    return bool(_VALUES_NAME.search(source.name)) and not _chart_of(source)


def _has_bare_helm_tag(text: str) -> bool:
    return any(_HELM_TAG.match(text, tag.end() - 2) for tag in _BARE_TAG.finditer(text))


def _chart_of(source: Source) -> str | None:
    for directory in ancestors(os.path.dirname(source.path)) if source.path else ():
        chart, name = os.path.split(directory)
        if name == "templates" and os.path.isfile(os.path.join(chart, "Chart.yaml")):
            return chart
    return None


def leave_out(project: Project, templates: Iterable[Source], named: Collection[str]) -> None:
    """A template that the user names is a problem. One that is merely found must not fail every commit."""
    found: dict[object, list[Source]] = {}
    for source in templates:
        if source.path is None or source.path in named:
            project.problems.append(_not_checked(project, source, 0))
        else:
            found.setdefault(_chart_of(source) or source, []).append(source)
    project.skipped += [_not_checked(project, first, len(others)) for first, *others in found.values()]


def _as_argument(chart: str) -> str:
    """Helm takes a/b for a repository's chart where there is no such directory, but never ./a/b."""
    return chart if chart == "." else os.path.join(".", chart)


def _not_checked(project: Project, source: Source, others: int) -> Problem:
    """`others` counts the further templates of its chart that hold a route."""
    chart = _chart_of(source)
    if chart or _HELM_TAG.search(source.text):
        directory = shlex.quote(_as_argument(project.name_of(chart))) if chart else "CHART"
        what, render = "an unrendered Helm template", f"run helm template {directory} | sselint check -"
    else:
        what, render = "an unrendered template", "render it, and pipe the result to sselint check -"
    if others:
        what += f", like {others} more in its chart"
    tag = _BARE_TAG.search(source.text)
    return Problem(f"not checked: this is {what}; {render}", source.name, source.position(tag.end() if tag else 0)[0])
