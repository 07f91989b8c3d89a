"""The bootstrap configs in a file: the file itself, a ConfigMap's data, or the content of a Compose config."""

import re
from collections.abc import Iterator, Mapping

from sselint.model import InputError, Source, Span
from sselint.model.problem import SkippedInputError
from sselint.platforms.envoy.fields import field
from sselint.platforms.kubernetes.templates import is_chart_template, is_templated, manifest_value
from sselint.sources.documents import Node, read_documents
from sselint.sources.project import Project
from sselint.sources.values import Value, document_value
from sselint.sources.yaml_nodes import YamlNode, read_yaml
from sselint.topology.catalogue import catalogue_of

PROGRAM = "envoy"
_ROOT_KEY = re.compile(r"""(?m)(?:^[ \t]*|[{,"'] ?|\\n)["']?(?:static|dynamic)(?:_r|R)esources\\?["']?[ \t]*:""")
_ENVOY_WORD = re.compile(r"envoy\.filters|filter(?:_c|C)hain|lds(?:_c|C)onfig")
# A file that the user names may have any suffix, but prose and programs only quote configs.
_CONFIG_NAME = re.compile(r"(?i)\.(?:ya?ml|json|j2|jinja|tpl|tmpl|template|tftpl|erb|conf|cfg)\b|(?:^|/)[^./]*$")
_TAG = re.compile(r"(?m)^[^#\n]*?(?:\{\{|\{%|<%|[$%]\{|: +[@%]{1,2}[A-Z_]+[@%])|^[ \t]*\$[A-Z_]")
_VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")


def bootstraps_in(project: Project, source: Source) -> list[Value]:
    """Raises InputError."""
    key = _ROOT_KEY.search(source.text)
    if not (key and _ENVOY_WORD.search(source.text) and _CONFIG_NAME.search(source.name.rpartition("/")[2])):
        return []
    place = Span(source, key.end(), key.end())
    template = SkippedInputError("this is an unrendered template; render it, and pipe it to sselint check -", place)
    if is_chart_template(source):
        raise template
    try:
        found = [one for node in read_documents(source) for one in _in_document(project, node)]
    except InputError:
        if _TAG.search(source.text):
            raise template from None
        raise
    if found:
        return found
    if is_templated(source):
        raise template
    raise SkippedInputError("an Envoy config is read only as a file, in a ConfigMap or in Compose's configs", place)


def _in_document(project: Project, node: Node) -> Iterator[Value]:
    if _is_bootstrap(document_value(node)):
        yield _filled(node, _environment(project, node.span))
    for item in node.items or node.items_at("items"):
        yield from _in_document(project, item) if item.get("kind") else ()
    data, configs = node.get("data") if node.text_at("kind") == "ConfigMap" else None, node.get("configs")
    texts = [*data.entries.values()] if data else []
    texts += filter(None, (config.get("content") for config in configs.entries.values())) if configs else ()
    for text in (one for one in texts if _ROOT_KEY.search(one.text or "") and _ENVOY_WORD.search(one.text or "")):
        yield from filter(_is_bootstrap, _in_string(project, text))


def _is_bootstrap(value: Value) -> bool:
    return value.is_mapping and any(field(value, f"{kind}_resources").is_mapping for kind in ("static", "dynamic"))


def _in_string(project: Project, node: Node) -> list[Value]:
    """A literal block holds the config as it is, and so keeps its lines. Any other string has only its own."""
    source, start, end = node.span
    if not source.text.startswith("|", start):
        value = Value(node.text, Span(source, start, start + 1)).decoded()
        if value.unknown:
            raise InputError(value.provenance, node.span)
        return [value]
    start = source.text.find("\n", start, end) + 1
    # A document marker counts only at the margin, which the block's indentation hides.
    body = re.sub(r"\A((?:[ \t]*(?:#.*|\r)?\n)* +)---(?=\s)", r"\1   ", source.text[start:end])
    try:
        roots = read_yaml(Source(source.name, body))
    except InputError as error:
        offset = source.line_starts[
            min(node.span.position[0] + (error.problem.line or 1), len(source.line_starts) - 1) - 1
        ]
        raise InputError(error.problem.message, Span(source, offset, offset)) from None
    for root in roots:
        _move(root, source, start, is_json=body.lstrip().startswith("{"))
    return [_filled(root, _environment(project, root.span)) for root in roots]


def _move(node: Node, source: Source, offset: int, *, is_json: bool) -> None:
    """Put the nodes of a block in the file around it. One that an alias leads to again is there already."""
    if isinstance(node, YamlNode) and node.source is not source:
        node.source, node.start, node.end, node.is_json = source, node.start + offset, node.end + offset, is_json
        for child in node.children:
            _move(child, source, offset, is_json=is_json)


def _environment(project: Project, config: Span) -> Mapping[str, str | None]:
    """The variables on which all the containers that run a config agree."""
    catalogue = catalogue_of(project)
    each = [set(catalogue.environment(one).items()) for one in catalogue.running(config, PROGRAM)]
    return dict(set.intersection(*each)) if each else {}


def _filled(node: Node, variables: Mapping[str, str | None]) -> Value:
    """Envoy expands nothing, so a placeholder stands for what envsubst or the like puts there."""
    value = manifest_value(node) if node.text or not node.is_json else None
    if value is None or not value.unknown:
        return document_value(node, lambda below: _filled(below, variables))
    text = _VARIABLE.sub(lambda name: variables.get(name[1] or name[2]) or name[0], value.template)
    if "$" in text or text == value.template:
        return value
    return Value(text, node.span).but(provenance="from the container's environment")
