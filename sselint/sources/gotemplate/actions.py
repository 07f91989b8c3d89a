"""What stands between one pair of double braces in a Go template."""

import re
from functools import lru_cache
from typing import NamedTuple

from sselint.model.regexes import lazy_regex

MAX_NESTING = 60
TOO_DEEP = f"actions nest deeper than the limit of {MAX_NESTING}"
CONTROLS = ("if", "with", "range")
TRIMMING = ("{{- ", "{{-\t", "{{-\r", "{{-\n")
QUOTED = r'"(?:[^"\\\n]++|\\.)*+"|`[^`]*+`'
RUNE = r"'(?:[^'\\\n]|\\.)++'"
_TOKEN = lazy_regex(
    r"(?P<close>(?:[ \t\r\n]++-|[ \t\r\n]*+)\}\})|[ \t\r\n]*+(?:(?P<field>(?:\.[^\W\d]\w*+)++)"
    rf"|(?P<word>[^\W\d]\w*+)|(?P<variable>\$\w*+)|(?P<string>{QUOTED})"
    rf"|(?P<number>[-+]?\.?\d(?:[eEpP][-+]|[\w.])*+)|(?P<rune>{RUNE})|(?P<mark>:=|[.|(),=]))"
)
_ESCAPE = lazy_regex(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|U(000[0-9a-fA-F]{5})|([0-3][0-7]{2})|(.))")
_ESCAPED = dict(zip("abfnrtv\\\"'", "\a\b\f\n\r\t\v\\\"'", strict=True))
_CONSTANTS = {"true": True, "false": False, "nil": None}
_KEYWORDS = frozenset({"if", "with", "range", "else", "end", "define", "block", "template", "break", "continue"})


class TemplateError(Exception):
    """Helm would refuse the template too."""


class Literal(NamedTuple):
    value: str | int | float | bool | None
    # From the start of its action.
    start: int
    end: int


class Chain(NamedTuple):
    """Fields of the dot (`base` is ""), of a variable, or of what a term gives."""

    base: "str | Term"
    fields: tuple[str, ...]


class Function(NamedTuple):
    name: str


class Pipeline(NamedTuple):
    # Each command is a function or a value, and its arguments.
    commands: "list[list[Term]]"
    variables: tuple[str, ...] = ()
    # With `=`, where `:=` would declare.
    assigns: bool = False


Term = Literal | Chain | Function | Pipeline


class Parsed(NamedTuple):
    # Empty where the action only prints or assigns.
    keyword: str
    # The template that it names, or the word that follows `else` or `end`.
    name: str
    pipeline: Pipeline
    # Whether it ends in "-}}".
    trims: bool


@lru_cache(maxsize=4096)
def parse_action(text: str) -> Parsed:
    """Charts say the same few things again and again. Raises TemplateError."""
    parser, name = _Tokens(text), ""
    tokens = parser.tokens
    keyword = tokens.pop()[1] if tokens and tokens[-1][1] in _KEYWORDS else ""
    if keyword in ("else", "end"):
        name = tokens.pop()[1] if tokens else ""
    elif keyword in ("define", "block", "template"):
        named = parser.term(0) if tokens else None
        if not (isinstance(named, Literal) and isinstance(named.value, str)):
            raise TemplateError(f"{keyword} needs a name in quotes")
        name = named.value
    if keyword == "else":
        has_pipeline = name in ("if", "with")
    else:
        has_pipeline = keyword in ("", *CONTROLS) or (bool(tokens) and keyword not in ("end", "break", "continue"))
    return Parsed(keyword, name, parser.pipeline(0) if has_pipeline else Pipeline([]), parser.trims)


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


class _Tokens:
    """Its methods raise TemplateError."""

    def __init__(self, text: str) -> None:
        tokens, position = list[tuple[str, str, int, int]](), 3 if text.startswith(TRIMMING) else 2
        while token := _TOKEN.match(text, position):
            kind, position = token.lastgroup or "", token.end()
            if kind == "close":
                # Those that are still to be read, last first: kind, text, start and end.
                self.tokens, self.trims = tokens[::-1], "-" in token[0]
                return
            tokens.append((kind, token[kind], token.start(kind), position))
        raise TemplateError("this action is not closed, or holds a stray character")

    def pipeline(self, depth: int, *, is_nested: bool = False) -> Pipeline:
        if depth > MAX_NESTING:
            raise TemplateError(TOO_DEEP)
        tokens, assigns = self.tokens, False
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
                commands[-1].append(self.term(depth))
        # Go lets a pipeline end in a bar.
        commands = commands if commands[-1] else commands[:-1]
        if not (commands and all(commands)) or bool(tokens) != is_nested:
            raise TemplateError("a value is missing, or the parentheses do not match")
        return Pipeline(commands, tuple(variables), assigns)

    def term(self, depth: int) -> Term:
        tokens = self.tokens
        kind, written, start, end = tokens.pop()
        base: str | Term
        if kind == "field" or written == ".":
            return Chain("", tuple(written.split(".")[1:]) if kind == "field" else ())
        if kind == "variable":
            base = written
        elif kind == "word":
            base = Literal(_CONSTANTS[written], start, end) if written in _CONSTANTS else Function(written)
        elif written == "(":
            base = self.pipeline(depth + 1, is_nested=True)
            end = tokens.pop()[3]
        else:
            try:
                if kind == "string":
                    return Literal(_unquoted(written), start, end)
                return Literal(ord(_unquoted(written)) if kind == "rune" else _number(written), start, end)
            except (ValueError, KeyError, TypeError, OverflowError):
                raise TemplateError("this action holds a stray character, or a bad number or escape") from None
        if tokens and tokens[-1][0] == "field" and tokens[-1][2] == end:
            return Chain(base, tuple(tokens.pop()[1].split(".")[1:]))
        return Chain(base, ()) if isinstance(base, str) else base
