"""helmfile's own templates: a state file and its `.gotmpl` values, rendered for each environment."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sselint.model import InputError, Source, Span
from sselint.sources.budget import Budget
from sselint.sources.gotemplate.data import Unknown, copy_of, print_to
from sselint.sources.gotemplate.evaluation import Evaluator, Template
from sselint.sources.gotemplate.holes import as_yaml
from sselint.sources.gotemplate.regexes import Regexes
from sselint.sources.nodes import Node
from sselint.sources.project import Project
from sselint.sources.rendering import Rendering
from sselint.sources.yaml_nodes import read_yaml

_ENVIRONMENTS = re.compile(r"(?m)^environments:.*\n(?:(?:[ #].*|\r)?\n)*")


def environments_in(project: Project, source: Source) -> Iterator[tuple[str, Node | None]]:
    """Each with its settings. They are read before the rest is rendered, as helmfile does it."""
    found: dict[str, Node] = {}
    for block in _ENVIRONMENTS.finditer(source.text):
        with suppress(InputError):
            for root in read_yaml(rendered(project, Span(source, *block.span()), None)):
                found |= listed.entries if (listed := root.get("environments")) else {}
    yield from found.items() or [("default", None)]


def rendered(project: Project, span: Span, objects: dict[str, Any] | None) -> Source:
    """helmfile's own functions, such as `env` and `exec`, are not evaluated. Raises InputError."""
    budget = Budget(project, span.source.name)
    template, out = Template(copy_of(span), span), Rendering(span.source, budget)
    evaluator = Evaluator(dict(template.definitions()).get, budget, project.shared.setdefault(Regexes, Regexes()))
    print_to(out, as_yaml(evaluator.render(template, objects or Unknown("the environment gives it"))), span)
    return out.source()
