"""A Caddyfile's text, read into directives."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sselint.model import InputError, Source, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.nodes import MAX_NESTING, pasted_cause

# Stands for a variable whose value no file gives.
UNKNOWN = "\0"
VARIABLE = lazy_regex(r"\{\$(?P<name>[^:{}\n]+)(?::(?P<default>[^}\n]*))?\}")
_TOKEN = lazy_regex(
    r"""(?P<end>\n)|\#[^\n]*|\\[ \t\r]*\n|"(?P<quoted>(?:[^"\\]|\\.)*+)"|`(?P<raw>[^`]*+)`"""
    r"""|<<(?P<marker>[\w-]+)\r?\n|(?P<word>(?:\{\$[^{}\n]*+\}|\S)++)""",
    re.DOTALL,
)

Environment = Mapping[str, str | None]


class Token(NamedTuple):
    text: str
    span: Span


class Directive(NamedTuple):
    """One line, with the block that it opens."""

    tokens: Sequence[Token]
    block: "list[Directive] | None"
    # Up to the end of the block.
    region: Span

    @property
    def name(self) -> str:
        return self.tokens[0].text if self.tokens else ""

    @property
    def args(self) -> list[str]:
        return [token.text for token in self.tokens[1:]]

    @property
    def span(self) -> Span:
        """Its first line, less the brace."""
        return self.region._replace(end=self.region.start + len(self.region.text.partition("\n")[0].rstrip(" \t\r{")))

    def all(self, *path: str) -> list["Directive"]:
        """Those inside it, by the name at each depth."""
        found = [self]
        for name in path:
            found = [inner for outer in found for inner in outer.block or () if inner.name == name]
        return found

    def last(self, *path: str) -> "Directive | None":
        return next(reversed(self.all(*path)), None)


def parse(source: Source, environment: Environment) -> list[Directive]:
    """Raises InputError."""
    directives: list[Directive] = []
    opened: list[tuple[list[Token], Span, list[Directive]]] = []
    line: list[Token] = []
    for mark, token in _tokens(source, environment):
        if not mark:
            line.append(token)
        elif mark == "{":
            opened.append((line, line[0].span if line else token.span, directives))
            line, directives = [], []
            if len(opened) > MAX_NESTING:
                raise InputError(f"nested deeper than the limit of {MAX_NESTING} levels", token.span)
        # A list of site addresses goes on after a comma.
        elif line and (opened or not line[-1].text.endswith(",")):
            directives.append(Directive(line, None, line[0].span._replace(end=line[-1].span.end)))
            line = []
        if mark == "}":
            if not opened:
                raise _invalid('this "}" closes no block', token.span)
            head, start, outer = opened.pop()
            outer.append(Directive(head, directives, start._replace(end=token.span.end)))
            directives = outer
    if opened:
        raise _invalid('this block has no closing "}"', opened[-1][1])
    return directives


def _tokens(source: Source, environment: Environment) -> Iterator[tuple[str, Token]]:
    """Each with its mark: a brace, a line break, or nothing for a word."""

    def value(variable: re.Match[str]) -> str:
        known = environment.get(variable[1], variable[2])
        return UNKNOWN if known is None else known

    text, position = source.text, 0
    if "\n" not in text and "\r" in text.strip():
        raise _invalid("its lines end in a carriage return alone", Span(source))
    while found := _TOKEN.search(text, position):
        position, word, span = found.end(), found["word"], Span(source, *found.span())
        if found["marker"]:
            position = text.find(found["marker"], position) + len(found["marker"])
            if position < found.end():
                raise _invalid("this heredoc has no end", span)
            yield "", Token(UNKNOWN, span._replace(end=position))
        elif found["end"] or word in ("{", "}"):
            yield found[0], Token("", span)
        elif word and word[0] in '"`':
            raise _invalid("this quote is not closed", span)
        elif word:
            yield from (("", Token(part, span)) for part in VARIABLE.sub(value, word).split())
        elif found.lastgroup:
            yield "", Token(VARIABLE.sub(value, found[found.lastgroup]).replace('\\"', '"'), span)
    yield "\n", Token("", Span(source))


def _invalid(cause: str, place: Span) -> InputError:
    return InputError(f"not a valid Caddyfile: {pasted_cause(place) or cause}", place)
