"""The syntax of Go's text/template. A file's definitions are found by a search, and parsed when they are first used."""

from collections.abc import Iterator
from typing import NamedTuple

from sselint.model.regexes import lazy_regex
from sselint.sources.gotemplate.actions import (
    CONTROLS,
    MAX_NESTING,
    QUOTED,
    RUNE,
    TOO_DEEP,
    TRIMMING,
    Parsed,
    Pipeline,
    TemplateError,
    parse_action,
)

_SPACE = " \t\r\n"
_ACTION = lazy_regex(rf"""\{{\{{(?:[^}}"`']++|{QUOTED}|{RUNE})*+\}}\}}""")
_COMMENT = lazy_regex(r"\{\{(-[ \t\r\n])?/\*")
_COMMENT_END = lazy_regex(r"\*/(?:([ \t\r\n]-)?\}\})?")
# A comment or a raw string may spell a definition too, so those are passed over.
_DEFINE = lazy_regex(
    rf"\{{\{{(?:-[ \t\r\n])?(?:/\*(?s:.*?)(?:\*/|\Z)|[ \t\r\n]*+(?:define|block)\s++({QUOTED})"
    r"""|(?:(?:[^{}"`\\]++|"(?:[^"\\\n]++|\\.)*+")*+`[^`]*+`)++)"""
)


class ParseError(TemplateError):
    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message)
        self.offset = offset


class Verbatim(NamedTuple):
    start: int
    end: int


class Action(NamedTuple):
    """A pipeline, and where its action stands."""

    pipeline: Pipeline
    start: int
    end: int


class Control(NamedTuple):
    """`if`, `with` or `range`."""

    keyword: str
    subject: Action
    body: "list[Statement]"
    otherwise: "list[Statement]"


class Call(NamedTuple):
    """`template` or `block`."""

    name: str
    argument: Action


class Jump(NamedTuple):
    keyword: str


Statement = Verbatim | Action | Control | Call | Jump


def definitions(text: str) -> Iterator[tuple[str, int]]:
    """The name and the offset of each `define` and `block`."""
    for found in _DEFINE.finditer(text) if "define" in text or "block" in text else ():
        if found[1]:
            yield found[1][1:-1], found.start()


def parse(text: str, definition: int | None = None) -> list[Statement]:
    """A whole template, or the body of the definition at an offset. Raises ParseError."""
    parser = _Parser(text, definition or 0)
    if definition is not None:
        parser.action()
        return parser.closed_body(0)
    body, ending = parser.body(0)
    if ending:
        raise parser.error(f"unexpected {ending.keyword}")
    return body


class _Parser:
    """Nests the actions of a text."""

    def __init__(self, text: str, position: int) -> None:
        self._text = text
        self._position = self._start = position
        self._trims = False
        self._loops = 0

    def error(self, message: str) -> ParseError:
        return ParseError(message, self._start)

    def action(self) -> Parsed:
        self._start = self._position
        written = found[0] if (found := _ACTION.match(self._text, self._start)) else ""
        try:
            action = parse_action(written)
        except TemplateError as error:
            raise self.error(str(error)) from None
        self._position, self._trims = self._start + len(written), action.trims
        return action

    def body(self, depth: int) -> tuple[list[Statement], Parsed | None]:
        """Up to the `else` or `end` that is returned, or to the end of the text."""
        if depth > MAX_NESTING:
            raise self.error(TOO_DEEP)
        text = self._text
        body: list[Statement] = []
        while True:
            start, opening = self._position, text.find("{{", self._position)
            end = len(text) if opening < 0 else opening
            if self._trims:
                start = end - len(text[start:end].lstrip(_SPACE))
            if start < end and text.startswith(TRIMMING, end):
                end = start + len(text[start:end].rstrip(_SPACE))
            if start < end:
                body.append(Verbatim(start, end))
            if opening < 0:
                return body, None
            self._position = self._start = opening
            if comment := _COMMENT.match(text, opening):
                closing = _COMMENT_END.search(text, comment.end())
                if not (closing and closing[0].endswith("}}")):
                    raise self.error("this comment is not closed")
                self._position, self._trims = closing.end(), bool(closing[1])
                continue
            action = self.action()
            if not action.keyword:
                body.append(Action(action.pipeline, opening, self._position))
            elif action.keyword in ("else", "end"):
                return body, action
            elif statement := self._statement(action, depth + 1):
                body.append(statement)

    def closed_body(self, depth: int) -> list[Statement]:
        start = self._start
        body, ending = self.body(depth)
        if not ending or ending.keyword != "end" or ending.name:
            raise ParseError("this action has no end", start)
        return body

    def _statement(self, action: Parsed, depth: int) -> Statement | None:
        keyword, subject = action.keyword, Action(action.pipeline, self._start, self._position)
        if keyword in CONTROLS:
            return self._control(keyword, subject, depth)
        if keyword in ("break", "continue"):
            if not self._loops:
                raise self.error(f"{keyword} stands outside a range")
            return Jump(keyword)
        if keyword != "template":
            self.closed_body(depth)
        return None if keyword == "define" else Call(action.name, subject)

    def _control(self, keyword: str, subject: Action, depth: int) -> Control:
        self._loops += keyword == "range"
        body, ending = self.body(depth)
        self._loops -= keyword == "range"
        otherwise: list[Statement] = []
        if ending and ending.keyword == "else" and ending.name in ("if", "with"):
            otherwise = [self._control(ending.name, Action(ending.pipeline, self._start, self._position), depth + 1)]
        elif not ending or ending.name:
            raise ParseError(f"this {keyword} has no end", subject.start)
        elif ending.keyword == "else":
            otherwise = self.closed_body(depth)
        return Control(keyword, subject, body, otherwise)
