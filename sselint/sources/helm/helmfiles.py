"""The Go templates outside charts: a helmfile and its `.gotmpl` values for each environment, and an ApplicationSet."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from sselint.model import InputError, Source, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.budget import Budget
from sselint.sources.gotemplate.data import Unknown, copy_of, print_to
from sselint.sources.gotemplate.evaluation import Evaluator, Template
from sselint.sources.gotemplate.holes import as_yaml
from sselint.sources.nodes import Node
from sselint.sources.project import Project
from sselint.sources.rendering import Rendering
from sselint.sources.yaml_nodes import read_yaml

Objects = dict[str, Any] | None
_ENVIRONMENTS = lazy_regex(r"(?m)^(?:environments|bases):.*\n(?:(?:(?:[ #]|- ).*|\r)?\n)*")


def environments_in(
    project: Project, source: Source, read_base: Callable[[Node], Source | None] | None = None
) -> Iterator[tuple[str, Node | None]]:
    """Each with its settings. They are read before the rest is rendered, as helmfile does it."""
    found: dict[str, Node] = {}
    for block in _ENVIRONMENTS.finditer(source.text):
        with suppress(InputError):
            for root in read_yaml(rendered(project, Span(source, *block.span()), None)):
                found |= listed.entries if (listed := root.get("environments")) else {}
                for base in filter(None, map(read_base, root.items_at("bases"))) if read_base else ():
                    found |= {name: node for name, node in environments_in(project, base) if node}
    yield from found.items() or [("default", None)]


def rendered(project: Project, span: Span, objects: Objects, text: str = "") -> Source:
    """`text` stands in for the span's. Functions such as `env` and `exec` are not evaluated. Raises InputError."""
    budget = Budget(project, span.source.name)
    template, out = Template(text or copy_of(span), span), Rendering(span.source, budget)
    evaluator = Evaluator(dict(template.definitions()).get, budget, project)
    print_to(
        out,
        as_yaml(evaluator.render(template, Unknown("the environment gives it") if objects is None else objects)),
        span,
    )
    return out.source()
