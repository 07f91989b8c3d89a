"""The variables that a shell script sets. It is read as data, and never run."""

import re
from collections.abc import Iterator

from sselint.model import Source, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.budget import Budget
from sselint.sources.start_files import SHELL_LINE
from sselint.sources.values import Value, literal, unknown
from sselint.sources.variables import NAME, Dialect, Substitution

_WORD = (
    r"""(?:"(?P<double>[^"\n]*+)"|'(?P<single>[^'\n]*+)'|(?P<bare>(?:\$\{[^}\n]*+\}|[^\s"';&|])*+))"""
    r"(?P<rest>[^\s;&|]*+)"
)
_ASSIGNMENT = lazy_regex(
    rf"(?<![^\s;&|(])(?P<name>{NAME})={_WORD}|(?P<default>\$\{{(?P<assigned>{NAME}):?=[^}}\n]*+\}})"
)
_BEFORE_PLAIN = lazy_regex(r"""(?:export[ \t]+|:[ \t]+"?)?""")
_IF_EMPTY = r"""(?:if +)?\[\[? +-z +"?\$\{{?{}\}}?"? +\]\]?\s*(?:&&|;?\s*then)\s*(?:export +)?\Z"""
_READS = lazy_regex(rf"\b(?:read(?: +-\w+)*|for|unset) +({NAME})")


def lines_of(script: Source, variables: dict[str, Value], budget: Budget) -> Iterator[Span]:
    """Each line, once `variables` hold what it assigns. Raises OverBudgetError."""
    substitution, text = Substitution(Dialect.SHELL, variables, budget), script.text
    for line in SHELL_LINE.finditer(text):
        if line[0].lstrip().startswith("#"):
            continue
        span, done = Span(script, *line.span()), line.start()
        for found in _ASSIGNMENT.finditer(text, *line.span()):
            budget.step()
            name = found["name"] or found["assigned"]
            is_plain = _BEFORE_PLAIN.fullmatch(text, done, found.start()) and not found["rest"]
            if re.search(_IF_EMPTY.format(name), text[max(0, found.start() - 200) : found.start()]):
                if name in variables and variables[name].text != "":
                    continue
                is_plain = not found["rest"]
            kind = next(one for one in ("double", "single", "bare", "default") if found[one] is not None)
            value = literal(Span(script, *found.span(kind)))
            if is_plain:
                variables[name], done = value if kind == "single" else substitution.value(value), found.end() + 1
            else:
                # What a branch assigns may or may not hold.
                variables[name] = unknown(value.span, "a script works it out")
        for found in _READS.finditer(line[0]):
            variables[found[1]] = unknown(span, "a script works it out")
        yield span
