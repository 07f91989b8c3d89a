"""HCL's text: quoted strings, heredocs and template files, with their escapes and interpolations."""

import re
from collections.abc import Callable
from textwrap import dedent

from sselint.model.regexes import lazy_regex
from sselint.sources.terraform.syntax import Syntax
from sselint.sources.values import Value, joined, unknown

Evaluate = Callable[[Syntax], Value]
_ESCAPE = lazy_regex(r'\\([nrt"\\])|\\u([0-9a-fA-F]{4})|([$%])\3(?=\{)')
_FILE_TAG = lazy_regex(r"(?<!\$)\$\{([^{}]*+)\}|%\{[^{}]*+\}")


def unescaped(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        if match[2]:
            return chr(int(match[2], 16))
        return match[3] or {"n": "\n", "r": "\r", "t": "\t"}.get(match[1], match[1])

    return _ESCAPE.sub(character, text)


def quoted(syntax: Syntax, evaluate: Evaluate) -> Value:
    """A string that is one interpolation and nothing else keeps that value's type."""
    parts = syntax.parts
    if len(parts) == 3 and parts[1].kind == "template_interpolation" and parts[1].text == syntax.text[1:-1]:
        return _interpolated(parts[1], evaluate).used_at(syntax.span, "")
    return _template(syntax, syntax.span.start + 1, syntax.span.end - 1, unescaped, evaluate)


def heredoc(syntax: Syntax, evaluate: Evaluate) -> Value:
    text, (opening, *_, closing) = syntax.source.text, syntax.all("heredoc_identifier")
    start, end = text.find("\n", opening.span.start) + 1, text.rfind("\n", 0, closing.span.end - 1) + 1
    value = _template(syntax, start, end, lambda piece: piece.replace("$${", "${").replace("\r\n", "\n"), evaluate)
    if not syntax.text.startswith("<<-"):
        return value
    return value.but(template=dedent(value.template)) if value.unknown else value.but(data=dedent(value.partial))


def rendered(content: Value, variables: Value) -> Value:
    """What `templatefile` gives. Only plain variables are put in."""
    if content.text is None:
        return content
    hidden = unknown(content.place, "the template uses an expression that is not worked out")
    parts = [
        variables.get(*(piece or "").strip().split(".")) or hidden if position % 2 else Value(piece, content.place)
        for position, piece in enumerate(_FILE_TAG.split(content.text))
    ]
    return joined(parts, content.place)


def _template(syntax: Syntax, start: int, end: int, unescape: Callable[[str], str], evaluate: Evaluate) -> Value:
    # The text between the interpolations comes from the source: the grammar's literals leave out spaces.
    text, place, pieces = syntax.source.text, syntax.span, []
    for part in syntax.parts:
        if part.kind in ("template_interpolation", "template_directive"):
            pieces.append(Value(unescape(text[start : part.span.end - len(part.text.lstrip())]), place))
            directive = part.kind == "template_directive"
            pieces.append(unknown(place, "uses a template directive") if directive else _interpolated(part, evaluate))
            start = part.span.end
    return joined([*pieces, Value(unescape(text[start:end]), place)], place)


def _interpolated(syntax: Syntax, evaluate: Evaluate) -> Value:
    inner = syntax.all("expression")
    return evaluate(inner[0]) if inner else Value("", syntax.span)
