"""The syntax of Go's text/template. A file's definitions are found by a search, and parsed when they are first used."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from sselint.model.regexes import lazy_regex

MAX_NESTING = 60
_SPACE = " \t\r\n"
_QUOTED = r'"(?:[^"\\\n]++|\\.)*+"|`[^`]*+`'
_COMMENT = lazy_regex(r"\{\{(-[ \t\r\n])?/\*")
_COMMENT_END = lazy_regex(r"\*/(?:([ \t\r\n]-)?\}\})?")
_DEFINE = lazy_regex(rf"\{{\{{(?:-[ \t\r\n])?(?:/\*(?s:.*?)(?:\*/|\Z)|[ \t\r\n]*+(?:define|block)\s++({_QUOTED}))")
_TOKEN = lazy_regex(
    r"(?P<close>(?:[ \t\r\n]++-|[ \t\r\n]*+)\}\})|[ \t\r\n]*+(?:(?P<field>(?:\.[^\W\d]\w*+)++)"
    rf"|(?P<word>[^\W\d]\w*+)|(?P<variable>\$\w*+)|(?P<string>{_QUOTED})"
    r"|(?P<number>[-+]?\.?\d(?:[eEpP][-+]|[\w.])*+)|(?P<rune>'(?:[^'\\\n]|\\.)++')|(?P<mark>:=|[.|(),=]))"
)
_ESCAPE = lazy_regex(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|U(000[0-9a-fA-F]{5})|([0-3][0-7]{2})|(.))")
_ESCAPED = dict(zip("abfnrtv\\\"'", "\a\b\f\n\r\t\v\\\"'", strict=True))
_CONSTANTS = {"true": True, "false": False, "nil": None}
_KEYWORDS = frozenset({"if", "with", "range", "else", "end", "define", "block", "template", "break", "continue"})


class TemplateError(Exception):
    """Helm would refuse the template too."""


class ParseError(TemplateError):
    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message)
        self.offset = offset


class Literal(NamedTuple):
    value: str | int | float | bool | None
    start: int
    end: int


class Chain(NamedTuple):
    """Fields of the dot (`base` is ""), of a variable, or of what a term gives."""

    base: str | Term
    fields: tuple[str, ...]


class Function(NamedTuple):
    name: str


class Pipeline(NamedTuple):
    # Each command is a function or a value, and its arguments.
    commands: list[list[Term]]
    start: int
    end: int
    variables: tuple[str, ...] = ()
    # With `=`, where `:=` would declare.
    assigns: bool = False


Term = Literal | Chain | Function | Pipeline


class Verbatim(NamedTuple):
    start: int
    end: int


class Control(NamedTuple):
    """`if`, `with` or `range`."""

    keyword: str
    subject: Pipeline
    body: list[Statement]
    otherwise: list[Statement]


class Call(NamedTuple):
    """`template` or `block`."""

    name: str
    argument: Pipeline


class Jump(NamedTuple):
    keyword: str


Statement = Verbatim | Pipeline | Control | Call | Jump


def definitions(text: str) -> Iterator[tuple[str, int]]:
    """The name and the offset of each `define` and `block`."""
    for found in _DEFINE.finditer(text) if "define" in text or "block" in text else ():
        if found[1]:
            yield found[1][1:-1], found.start()


def parse(text: str, definition: int | None = None) -> list[Statement]:
    """A whole template, or the body of the definition at an offset. Raises ParseError."""
    parser = _Parser(text, definition or 0)
    if definition is not None:
        parser.open_action()
        return parser.closed_body(0)
    body, ending = parser.body(0)
    if ending:
        raise parser.error(f"unexpected {ending}")
    return body


def _unquoted(written: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if escape[5]:
            return _ESCAPED[escape[5]]
        return chr(int(escape[4], 8) if escape[4] else int(escape[1] or escape[2] or escape[3], 16))

    return written[1:-1].replace("\r", "") if written[0] == "`" else _ESCAPE.sub(character, written[1:-1])


def _number(written: str) -> int | float:
    if re.fullmatch(r"[-+]?0[0-7_]+", written):
        return int(written, 8)
    if "p" in written.lower():
        return float.fromhex(written)
    number = float(written) if re.search(r"^[^xX]*[.eE]", written) else int(written, 0)
    if isinstance(number, int) and abs(number) > 2**63:
        raise ValueError
    return number


class _Parser:
    def __init__(self, text: str, position: int) -> None:
        self._text = text
        self._position = self._start = position
        self._trims = False
        # Those of the current action that are still to be read, last first: kind, text, start and end.
        self._tokens: list[tuple[str, str, int, int]] = []
        self._loops = 0

    def error(self, message: str) -> ParseError:
        return ParseError(message, self._start)

    def open_action(self) -> None:
        text, tokens = self._text, list[tuple[str, str, int, int]]()
        self._start = position = self._position
        position += 3 if self._is_trimming(position) else 2
        while token := _TOKEN.match(text, position):
            kind, position = token.lastgroup or "", token.end()
            if kind == "close":
                self._position, self._trims, self._tokens = position, "-" in token[0], tokens[::-1]
                return
            tokens.append((kind, token[kind], token.start(kind), position))
        raise self.error("this action is not closed, or holds a stray character")

    def _is_trimming(self, opening: int) -> bool:
        return self._text.startswith(("- ", "-\t", "-\r", "-\n"), opening + 2)

    def body(self, depth: int) -> tuple[list[Statement], str]:
        """Up to the `else` or `end` that is returned, or to the end of the text."""
        if depth > MAX_NESTING:
            raise self.error(f"actions nest deeper than the limit of {MAX_NESTING}")
        text = self._text
        body: list[Statement] = []
        while True:
            start, opening = self._position, text.find("{{", self._position)
            end = len(text) if opening < 0 else opening
            if self._trims:
                start = end - len(text[start:end].lstrip(_SPACE))
            if opening >= 0 and self._is_trimming(opening):
                end = start + len(text[start:end].rstrip(_SPACE))
            if start < end:
                body.append(Verbatim(start, end))
            if opening < 0:
                return body, ""
            self._position = self._start = opening
            if comment := _COMMENT.match(text, opening):
                closing = _COMMENT_END.search(text, comment.end())
                if not (closing and closing[0].endswith("}}")):
                    raise self.error("this comment is not closed")
                self._position, self._trims = closing.end(), bool(closing[1])
                continue
            self.open_action()
            keyword = self._tokens.pop()[1] if self._tokens and self._tokens[-1][1] in _KEYWORDS else ""
            if keyword in ("else", "end"):
                return body, keyword
            if statement := self._statement(keyword, depth + 1):
                body.append(statement)

    def closed_body(self, depth: int) -> list[Statement]:
        start = self._start
        body, ending = self.body(depth)
        if ending != "end" or self._tokens:
            raise ParseError("this action has no end", start)
        return body

    def _statement(self, keyword: str, depth: int) -> Statement | None:
        if not keyword:
            return self._pipeline(depth)
        if keyword in ("if", "with", "range"):
            return self._control(keyword, depth)
        if keyword in ("break", "continue"):
            if not self._loops:
                raise self.error(f"{keyword} stands outside a range")
            return Jump(keyword)
        name = self._term(depth) if self._tokens else None
        if not (isinstance(name, Literal) and isinstance(name.value, str)):
            raise self.error(f"{keyword} needs a name in quotes")
        argument = self._pipeline(depth) if self._tokens else Pipeline([], self._start, self._position)
        if keyword != "template":
            self.closed_body(depth)
        return None if keyword == "define" else Call(name.value, argument)

    def _control(self, keyword: str, depth: int) -> Control:
        subject = self._pipeline(depth)
        self._loops += keyword == "range"
        body, ending = self.body(depth)
        self._loops -= keyword == "range"
        otherwise: list[Statement] = []
        if ending == "else" and self._tokens and self._tokens[-1][1] in ("if", "with"):
            otherwise = [self._control(self._tokens.pop()[1], depth + 1)]
        elif not ending or self._tokens:
            raise ParseError(f"this {keyword} has no end", subject.start)
        elif ending == "else":
            otherwise = self.closed_body(depth)
        return Control(keyword, subject, body, otherwise)

    def _pipeline(self, depth: int, *, is_nested: bool = False) -> Pipeline:
        if depth > MAX_NESTING:
            raise self.error(f"actions nest deeper than the limit of {MAX_NESTING}")
        tokens, assigns = self._tokens, False
        variables: list[str] = []
        while len(tokens) > 1 and tokens[-1][0] == "variable" and tokens[-2][1] in (":=", "=", ","):
            variables.append(tokens.pop()[1])
            if (mark := tokens.pop()[1]) != ",":
                assigns = mark == "="
                break
        commands: list[list[Term]] = [[]]
        while tokens and tokens[-1][1] != ")":
            if tokens[-1][1] == "|":
                tokens.pop()
                commands.append([])
            else:
                commands[-1].append(self._term(depth))
        # Go lets a pipeline end in a bar.
        commands = commands if commands[-1] else commands[:-1]
        if not (commands and all(commands)) or bool(tokens) != is_nested:
            raise self.error("a value is missing, or the parentheses do not match")
        return Pipeline(commands, self._start, self._position, tuple(variables), assigns)

    def _term(self, depth: int) -> Term:
        tokens = self._tokens
        kind, written, start, end = tokens.pop()
        base: str | Term
        if kind == "field" or written == ".":
            return Chain("", tuple(written.split(".")[1:]) if kind == "field" else ())
        if kind == "variable":
            base = written
        elif kind == "word":
            base = Literal(_CONSTANTS[written], start, end) if written in _CONSTANTS else Function(written)
        elif written == "(":
            base = self._pipeline(depth + 1, is_nested=True)
            end = tokens.pop()[3]
        else:
            try:
                if kind == "string":
                    return Literal(_unquoted(written), start, end)
                return Literal(ord(_unquoted(written)) if kind == "rune" else _number(written), start, end)
            except (ValueError, KeyError, TypeError, OverflowError):
                raise self.error("this action holds a stray character, or a bad number or escape") from None
        if tokens and tokens[-1][0] == "field" and tokens[-1][2] == end:
            return Chain(base, tuple(tokens.pop()[1].split(".")[1:]))
        return Chain(base, ()) if isinstance(base, str) else base
