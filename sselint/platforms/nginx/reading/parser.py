"""From text to a tree of directives. Where nginx and crossplane's lexer differ, this follows nginx."""

import re
from sys import intern

from crossplane.analyzer import DIRECTIVES

from sselint.model import InputError, Span
from sselint.model.regexes import lazy_regex
from sselint.platforms.nginx.reading.syntax import (
    FORK,
    GAP,
    HOLE,
    NEXT_TOKEN,
    QUOTED,
    TOKEN,
    Directive,
    Document,
    token_value,
)

MAX_NESTING = 100
_STATEMENT = lazy_regex(rf"{GAP}(?:({TOKEN})((?:{GAP}{TOKEN})*+{GAP})([;{{])|\}})", re.DOTALL)
# The same, and quicker, for the many statements that have no quote, escape, comment or line break.
_PLAIN_STATEMENT = lazy_regex(r"""[ \t\r\n]*+(?:([a-z_0-9]++)( [^;{}#"'\\\n]*+)(?<!\$)([;{])|\})""")
_GAP = lazy_regex(GAP)
# A placeholder that stands for whole directives: it ends its line, or another directive follows it.
_PLACEHOLDER_STATEMENT = (
    rf"{GAP}({HOLE}++)(?=[ \t]*+(?:[\r\n#}}{FORK}]|\Z)"
    rf"|[ \t]++(?:{HOLE}|(?:[a-z]+_[a-z_]+|location|server|include|gzip) ))(?!{GAP}[;{{])"
)
_FORK = lazy_regex(rf"{GAP}{FORK}")
_LUA_PIECE = (
    r"""--\[(=*)\[.*?(?:\]\1\]|\Z)|--[^\n]*|\[(=*)\[.*?(?:\]\2\]|\Z)|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|[{}]"""
)


class _Forks:
    """Blocks that the earlier branches of a template's `if` open. Each goes on as that of the last branch does."""

    def __init__(self) -> None:
        # By depth: the blocks, and where the text that they share starts.
        self.waiting: dict[int, tuple[list[Directive], int]] = {}

    def leave_branch(self, document: Document, offset: int, open_blocks: list[Directive]) -> None:
        """Set aside the blocks that the branch ending at `offset` left open."""
        branch = document.branch_at(offset - 1, -1)
        while branch and open_blocks and open_blocks[-1].end > branch.start:
            block = open_blocks.pop()
            block.close = offset
            earlier, _ = self.waiting.get(len(open_blocks), ([], 0))
            earlier.append(block)
            self.waiting[len(open_blocks)] = earlier, branch.group_end

    def close(self, block: Directive, depth: int) -> None:
        twins, shared_from = self.waiting.pop(depth, ([], 0))
        for twin in twins if block.start < shared_from else ():
            shared = [child for child in block.children or () if child.start >= shared_from]
            twin.children, twin.close = [*(twin.children or ()), *shared], block.close


def parse(document: Document, end: int | None = None) -> Document:
    """Fill in `document.directives`. Raises InputError where nginx would refuse the syntax."""
    text, position, end = document.text, document.start, len(document.text) if end is None else end
    match_plain, forks = _PLAIN_STATEMENT.match, _Forks() if document.branches else None
    match_placeholder = re.compile(_PLACEHOLDER_STATEMENT).match if document.templated else None
    open_blocks: list[Directive] = []
    # The directives of the innermost open block, and those of each around it.
    body: list[Directive] = []
    outer: list[list[Directive]] = []
    flat = True
    while True:
        if forks and (match := _FORK.match(text, position, end)):
            position = match.end()
            forks.leave_branch(document, position - 1, open_blocks)
            while len(outer) > len(open_blocks):
                body = outer.pop()
            continue
        if match_placeholder and (match := match_placeholder(text, position, end)):
            position, flat = match.end(), False
            body.append(Directive(document, HOLE, "", *match.span(1)))
            continue
        if match := match_plain(text, position, end):
            name, raw, mark = match.groups()
        elif match := _STATEMENT.match(text, position, end):
            name, raw, mark = match.groups()
            name = token_value(name) if name and name[0] in "\"'" else name
        else:
            break
        position = match.end()
        if mark is None:
            if not open_blocks:
                raise _error(document, 'unexpected "}"', position - 1)
            block, body = open_blocks.pop(), outer.pop()
            block.close = position - 1
            if forks:
                forks.close(block, len(open_blocks))
            continue
        # A large config says the same few things again and again.
        body.append(directive := Directive(document, intern(name), intern(raw), match.start(1), position))
        if "\n" in raw:
            document.multiline.append(directive)
        if mark == "{":
            flat = False
            if name.endswith("_by_lua_block"):
                position = _skip_lua(directive, end)
            elif len(open_blocks) == MAX_NESTING:
                raise InputError(f"blocks are nested deeper than the limit of {MAX_NESTING}", directive.span)
            else:
                open_blocks.append(directive)
                outer.append(body)
                body = directive.children = []
        elif name == "include":
            flat = False
    if open_blocks or text[position:end].strip(" \t\r\n"):
        _expect_end(document, position, end, open_blocks)
    document.directives, document.flat = body, flat and not document.templated
    return document


def _skip_lua(directive: Directive, end: int) -> int:
    depth = 1
    for piece in re.compile(_LUA_PIECE, re.DOTALL).finditer(directive.document.text, directive.end, end):
        depth += {"{": 1, "}": -1}.get(piece[0], 0)
        if not depth:
            directive.close = piece.start()
            return piece.end()
    raise InputError(f'unexpected end of file: this {directive.name} has no closing "}}"', directive.span)


def _expect_end(document: Document, position: int, end: int, open_blocks: list[Directive]) -> None:
    """No statement starts at `position`. Unless the text is over, say why."""
    text, first = document.text, None
    while match := NEXT_TOKEN.match(text, position, end):
        first, position = first or match, match.end()
    gap = _GAP.match(text, position, end)
    position = gap.end() if gap else position
    if position < end and text[position] in "\"'":
        quoted = QUOTED.match(text, position, end)
        if not quoted:
            raise _error(document, "unexpected end of file: this quote is never closed", position)
        if quoted.end() < end:
            raise _error(document, f'unexpected "{text[quoted.end()]}" after the quote that opens here', position)
    elif position < end and not first:
        raise _error(document, f'unexpected "{text[position]}"', position)
    if first:
        found = '"}"' if text[position : min(position + 1, end)] == "}" else "end of file"
        # Any other word may be a piece of a value, or of a file that is no config.
        name = f'"{first[1]}"' if first[1] in DIRECTIVES else "the statement that starts here"
        raise _error(document, f'unexpected {found}: {name} is not ended by ";"', first.start(1))
    if position < end:
        raise _error(document, 'unexpected end of file, expecting ";"', position)
    if open_blocks:
        block = open_blocks[-1]
        kind = f"{block.name} block" if block.name in DIRECTIVES else "block"
        raise InputError(f'unexpected end of file: this {kind} has no closing "}}"', block.span)


def _error(document: Document, message: str, offset: int) -> InputError:
    return InputError(message, Span(document.source, offset, offset + 1))
