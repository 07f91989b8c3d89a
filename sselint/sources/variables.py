"""`$NAME` and its kin, as envsubst, a shell, Compose, Kubernetes and a Dockerfile fill them in."""

import re
from collections.abc import Mapping
from enum import Enum

from sselint.model import Span
from sselint.model.regexes import lazy_regex
from sselint.sources.budget import Budget
from sselint.sources.nodes import Node
from sselint.sources.rendering import Rendering
from sselint.sources.values import Value, document_value, literal, unknown

Variables = Mapping[str, Value]
NAME = r"[A-Za-z_][A-Za-z0-9_]*+"
_BRACE = lazy_regex(r"[{}]")
_NONE: Variables = {}


class Dialect(Enum):
    """What each takes for a placeholder. `escape` stands for a dollar sign, and `other` for what is not worked out."""

    ENVSUBST = rf"\$(?:(?P<bare>{NAME})|\{{(?P<name>{NAME})\}})"
    COMPOSE = rf"(?P<escape>\$\$)|\$(?:(?P<bare>{NAME})|\{{(?P<name>{NAME})(?:\}}|(?P<operator>:?[-+?])))"
    KUBERNETES = rf"(?P<escape>\$\$)|\$\((?P<name>{NAME})\)"
    SHELL = (
        rf"(?P<escape>\\\$)|\$(?:(?P<bare>{NAME})|\{{(?P<name>{NAME})(?:\}}|(?P<operator>:?[-+?=])))"
        r"|(?P<other>\$[({0-9@*]|`)"
    )


class Substitution:
    """Fills in variables. `last_resort` is for those that have neither a value nor a default."""

    def __init__(self, dialect: Dialect, variables: Variables, budget: Budget, last_resort: Variables = _NONE) -> None:
        self._pattern = re.compile(dialect.value)
        self._variables = variables
        self._budget = budget
        self._last_resort = last_resort

    def value(self, written: Value) -> Value:
        """What a written text comes to. It is unknown if any part is. Raises OverBudgetError."""
        text = written.text or ""
        if not self._pattern.search(text):
            return written
        source, start, end = written.span
        if (offset := source.text.find(text, start, end)) < 0:
            # It is written with escapes or over several lines.
            (meant := Rendering(source, self._budget)).add(text, written.span)
            source, offset = meant.source(), 0
        out = Rendering(source, self._budget)
        is_known = self.write(out, Span(source, offset, offset + len(text)), unescapes=True)
        return out.value() if is_known else unknown(written.span, "no file gives it a value")

    def span(self, span: Span) -> Span:
        """A part of a file with what is known filled in. Raises OverBudgetError."""
        if not self._pattern.search(span.source.text, span.start, span.end):
            return span
        self.write(out := Rendering(span.source, self._budget), span)
        return out.value().span

    def write(self, out: Rendering, span: Span, *, unescapes: bool = False) -> bool:
        """Returns whether all was known. A placeholder that is not stays as it is."""
        (source, done, end), is_known = span, True
        while found := self._pattern.search(source.text, done, end):
            self._budget.step()
            out.copy(Span(source, done, found.start()))
            groups, done = found.groupdict(), found.end()
            if operator := groups.get("operator") or "":
                done = self._closing(source.text, done, end)
            whole = Span(source, found.start(), done)
            if groups.get("escape"):
                out.copy(whole._replace(start=whole.start + unescapes))
                continue
            name, word = groups.get("bare") or found["name"], Span(source, found.end(), done - 1)
            if not (name and whole.text.endswith("}" * bool(operator)) and self._one(out, name, operator, word, whole)):
                out.hole(whole)
                is_known = False
        out.copy(Span(source, done, end))
        return is_known

    def _one(self, out: Rendering, name: str, operator: str, word: Span, whole: Span) -> bool:
        value = self._variables.get(name)
        is_unset = value is None or (value.text == "" and operator.startswith(":"))
        if operator.endswith(("-", "=")) and is_unset:
            return self._word(out, word, whole)
        if operator.endswith("+") and (value is None or value.known):
            return is_unset or self._word(out, word, whole)
        if value is None or not value.known:
            value = self._last_resort.get(name)
        if value is None or value.text is None or operator.endswith("+"):
            return False
        out.fill(value, whole)
        return True

    def _word(self, out: Rendering, word: Span, whole: Span) -> bool:
        inner = Rendering(word.source, self._budget)
        with self._budget.nested():
            if is_known := self.write(inner, word, unescapes=True):
                out.fill(inner.value(), whole)
        return is_known

    def _closing(self, text: str, start: int, end: int) -> int:
        depth = 1
        for brace in _BRACE.finditer(text, start, end):
            self._budget.step()
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                return brace.end()
        return end


def assignment(item: Value) -> tuple[str, Value]:
    """The two sides of `NAME=value`. The value is absent where there is only a name."""
    name, is_given, text = (item.text or "").partition("=")
    source, start, end = item.span
    at = source.text.find(f"={text}", start, end) + 1
    if not is_given:
        return name, Value(None, item.place)
    return name, literal(Span(source, at, at + len(text))) if at else Value(text, item.place)


def configured(written: Mapping[str, Node]) -> Variables:
    """The `vars` of a config file."""
    return {name: document_value(node) for name, node in written.items()}
