"""The bootstrap configs in a file: the file itself, a ConfigMap's data, or the content of a Compose config."""

from collections.abc import Iterator, Mapping

from sselint.model import Source, Span
from sselint.model.problem import SkippedInputError
from sselint.model.regexes import lazy_regex
from sselint.platforms.envoy.fields import field
from sselint.platforms.kubernetes.templates import is_chart_template, is_templated, manifest_value
from sselint.sources.documents import Node, read_documents
from sselint.sources.embedded import config_at, strings_in
from sselint.sources.project import Project
from sselint.sources.unread import TEMPLATE_TAG, unless_template, unrendered
from sselint.sources.values import Value, document_value
from sselint.topology.catalogue import catalogue_of

PROGRAM = "envoy"
_ROOT_KEY = lazy_regex(r"""(?m)(?:^[ \t]*|[{,"'] ?|\\n)["']?(?:static|dynamic)(?:_r|R)esources\\?["']?[ \t]*:""")
_ENVOY_WORD = lazy_regex(r"envoy\.filters|filter(?:_c|C)hain|lds(?:_c|C)onfig")
# A file that the user names may have any suffix, but prose and programs only quote configs.
_CONFIG_NAME = lazy_regex(r"(?i)\.(?:ya?ml|json|j2|jinja|tpl|tmpl|template|tftpl|erb|conf|cfg)\b|(?:^|/)[^./]*$")
_TAG = rf"{TEMPLATE_TAG}|^[^#\n]*?(?:[$%]\{{|: +[@%]{{1,2}}[A-Z_]+[@%])|^[ \t]*\$[A-Z_]"
_VARIABLE = lazy_regex(r"\$\{(\w+)\}|\$(\w+)")


def bootstraps_in(project: Project, source: Source) -> list[Value]:
    """Raises InputError."""
    key = _ROOT_KEY.search(source.text)
    if not (key and _ENVOY_WORD.search(source.text) and _CONFIG_NAME.search(source.name.rpartition("/")[2])):
        return []
    place = Span(source, key.end(), key.end())
    if is_chart_template(source):
        raise unrendered(place)
    with unless_template([source], _TAG):
        found = [one for node in read_documents(source) for one in _in_document(project, node)]
    if found:
        return found
    if is_templated(source):
        raise unrendered(place)
    raise SkippedInputError("an Envoy config is read only as a file, in a ConfigMap or in Compose's configs", place)


def _in_document(project: Project, document: Node) -> Iterator[Value]:
    roots = [document]
    for node, is_compose in strings_in(document):
        if _ROOT_KEY.search(text := node.text or "") and _ENVOY_WORD.search(text):
            roots += read_documents(config_at(project, node.span, text, is_compose=is_compose))
    return (_filled(one, _environment(project, one.span)) for one in roots if _is_bootstrap(document_value(one)))


def _is_bootstrap(value: Value) -> bool:
    return value.is_mapping and any(field(value, f"{kind}_resources").is_mapping for kind in ("static", "dynamic"))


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
