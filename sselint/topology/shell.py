"""Commands with their variables filled in, as the container's shell would."""

import re
from collections.abc import Iterator, Mapping

from sselint.model import Service, Source, Span
from sselint.sources.budget import Budget
from sselint.sources.project import Project
from sselint.sources.rendering import Rendering
from sselint.sources.scripts import lines_of
from sselint.sources.values import literal, unknown
from sselint.sources.variables import Dialect, Substitution, Variables
from sselint.topology.deployments import variables_for


def filled(project: Project, service: Service, span: Span, own: Variables) -> Span:
    """Compose's `$$` is the shell's `$`."""
    with project.reading():
        budget, (source, done, end) = Budget(project, span.file), span
        out = Rendering(source, budget)
        for escape in re.compile(r"\$\$").finditer(source.text, done, end):
            out.copy(Span(source, done, escape.start()))
            done = escape.start() + 1
        out.copy(Span(source, done, end))
        return Substitution(Dialect.SHELL, {**variables_for(project, service, source), **own}, budget).span(
            out.value().span
        )
    return span


def filled_word(project: Project, service: Service, word: str, within: Span, own: Variables) -> str:
    return filled(project, service, Span(Source(within.file, word, within.source.path), 0, len(word)), own).text


def placed(texts: Mapping[str, str | None], near: Span) -> Variables:
    """Variables that a command's own file sets, each where it is written."""
    source, values = near.source, {}
    for name, text in texts.items():
        at = source.text.find(text, max(source.text.find(name), 0)) if text is not None and "$" not in text else -1
        place = Span(source, at, at + len(text or ""))
        values[name] = literal(place) if at >= 0 else unknown(near._replace(end=near.start), "the files do not say")
    return values


def script_lines(project: Project, service: Service, script: Source, word: str) -> Iterator[tuple[Span, Variables]]:
    """Those that hold the regex `word`, each with the variables at that point. Raises OverBudgetError."""
    variables, budget = dict(variables_for(project, service, script)), Budget(project, script.name)
    for line in lines_of(script, variables, budget):
        if re.search(word, line.text):
            budget.step(len(variables) // 10)
            yield Substitution(Dialect.SHELL, variables, budget).span(_with_arrays(line, budget)), dict(variables)


def _with_arrays(line: Span, budget: Budget) -> Span:
    """Bash's `"${name[@]}"` gives way to the array's words, if the script assigns it only once."""
    script, done, end = line
    out = Rendering(script, budget)
    for use in re.compile(r'"?\$\{(\w+)\[@\]\}"?').finditer(script.text, done, end):
        budget.step(len(script.text) // 1000)
        given = list(re.finditer(rf"(?<!\w){use[1]}\+?=(?:\(([^()]*)\))?", script.text))
        if len(given) == 1 and given[0][1] is not None:
            out.copy(Span(script, done, use.start()))
            out.copy(Span(script, *given[0].span(1)))
            done = use.end()
    out.copy(Span(script, done, end))
    return line if done == line.start else out.value().span
