"""Manifests that something still has to fill in."""

import os
import re
from collections.abc import Collection, Iterable

from sselint.model import Problem, Source
from sselint.model.regexes import lazy_regex
from sselint.sources.nodes import Node
from sselint.sources.project import Project
from sselint.sources.values import UNKNOWN_WORD, Value, document_value, unknown
from sselint.sources.walk import ancestors

# A tag where YAML expects a key or a value. Rendered manifests hold tags too, but inside strings.
_BARE_TAG = lazy_regex(r"(?:^[ \t]*|: +|- +)\{[{%]", re.MULTILINE)
_HELM_TAG = lazy_regex(r"\{\{[^{}\n]{0,200}(?:\.Values|\.Release|\.Chart|include )")
_VALUES_NAME = lazy_regex(r"values[\w.-]*\.ya?ml$")
_PLACEHOLDER = lazy_regex(r"\{\{|\$[{(][A-Za-z_]\w*[}):]|\$[A-Z_][A-Z0-9_]+|__[A-Z_]+__|#\{|^<[\w -]+>$")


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
    for source in templates:
        if _HELM_TAG.search(source.text):
            what = "Helm template, in no chart that could be read; run helm template CHART | sselint check -"
        else:
            what = "template; render it, and pipe the result to sselint check -"
        line = source.position(tag.end() if (tag := _BARE_TAG.search(source.text)) else 0)[0]
        listing = project.problems if source.path is None or source.path in named else project.skipped
        listing.append(Problem(f"not checked: this is an unrendered {what}", source.name, line))
