"""An httpd config's text, read into directives."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sselint.model import InputError, Source, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.nodes import MAX_NESTING
from sselint.sources.unread import unrendered

# Stands on both sides of the name of a variable whose value no file gives.
UNKNOWN = "\0"
PLACEHOLDER = r"\{\{[^{}\n]*+\}\}|<%=[^%<\n]*+%>"
_LINE = lazy_regex(r"\S(?:[^\n\\]++|\\\r?\n|\\)*+")
_WORD = lazy_regex(
    r"""\\\r?\n|"((?:[^"\\]++|\\.)*+)"?|'((?:[^'\\]++|\\.)*+)'?|""" + rf"((?:{PLACEHOLDER}|\\ (?=\S)|(?!\\\r?\n)\S)++)",
    re.DOTALL,
)
_TEMPLATE_LOGIC = lazy_regex(r"\{%[-+ ]|<%(?!=)|\{\{-?\s*(?:if|range|with|end|#)|%\{\s*~?\s*(?:if|for) ")


class Word(NamedTuple):
    text: str
    span: Span
    # Where a Define or a macro's call gives its value.
    given: Span | None = None


class Directive(NamedTuple):
    # In lower case. That of a section starts with "<".
    name: str
    # The name as it is written.
    head: Span
    words: Sequence[Word]
    # Its first line, and all of it up to the end of its section.
    span: Span
    region: Span
    block: "Sequence[Directive]" = ()
    # A condition around it that the files do not decide.
    unsure: Span | None = None

    @property
    def args(self) -> list[str]:
        return [word.text for word in self.words]

    def arg(self, number: int) -> str:
        return self.words[number].text if number < len(self.words) else ""


def parse(source: Source) -> list[Directive]:
    """Raises InputError."""
    opened: list[tuple[Directive, list[Directive]]] = []
    block: list[Directive] = []
    for line in _LINE.finditer(source.text):
        text = line[0].rstrip()
        if text.startswith(("#", "{#")):
            continue
        span = Span(source, line.start(), line.start() + len(text))
        if _TEMPLATE_LOGIC.search(text):
            raise unrendered(span)
        is_section = text[0] == "<" and text[1:2] != "%"
        if is_section and ">" not in text:
            raise InputError('this section has no closing ">"', span)
        words = _words(span._replace(end=span.start + text.rindex(">")) if is_section else span)
        if not words:
            continue
        directive = Directive(words[0].text.lower(), words[0].span, words[1:], span, span)
        if not is_section:
            block.append(directive)
        elif not text.startswith("</"):
            if len(opened) >= MAX_NESTING:
                raise InputError(f"sections go past the limit of {MAX_NESTING} levels", span)
            opened.append((directive, block))
            block = []
        elif opened and opened[-1][0].name[1:] == directive.name[2:]:
            inner, (section, block) = block, opened.pop()
            block.append(section._replace(block=inner, region=section.span._replace(end=span.end)))
        else:
            expected = (
                f"does not close the section of line {opened[-1][0].span.line}" if opened else "closes no section"
            )
            raise InputError(f"this tag {expected}", span)
    if opened:
        raise InputError("this section is not closed", opened[-1][0].span)
    return block


def _words(line: Span) -> list[Word]:
    words = []
    for found in _WORD.finditer(line.source.text, line.start, line.end):
        if found[0].startswith("#"):
            break
        if found.lastindex:
            words.append(Word(found[found.lastindex], Span(line.source, *found.span())))
    return words
