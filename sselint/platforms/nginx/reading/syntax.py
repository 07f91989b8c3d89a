"""nginx's tokens, as ngx_conf_read_token reads them, and the tree's nodes."""

import re
from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple

from sselint.model import Source, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.quoting import quote

# Masks keep the text's length, so that offsets stay those of the file. All are private-use characters.
# HOLE stands for text that a template fills in. DROP stands for an escape character of the enclosing file.
# FORK stands for the `else` between template branches that each open a block, which one `}` closes later.
HOLE = "\ue000"
DROP = "\ue001"
FORK = "\ue002"

GAP = r"(?:[ \t\r\n]++|\#[^\n]*+)*+"
_QUOTED = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'"""
_WORD = r"""(?![}#"'])(?:[^ \t\r\n;{\\$]++|\\.|\$\{*+)++"""
TOKEN = rf"(?:{_WORD}|(?:{_QUOTED})(?=[ \t\r\n;{{)]))"
QUOTED = lazy_regex(_QUOTED, re.DOTALL)
NEXT_TOKEN = lazy_regex(rf"{GAP}({TOKEN})", re.DOTALL)
_NOT_PLAIN = lazy_regex(r"[^ \t\r\n!$-&(-\[\]-~]")
_ESCAPE = lazy_regex(r"""\\(["'\\trn])""")
_ESCAPED = {"t": "\t", "r": "\r", "n": "\n"}


class Branch(NamedTuple):
    """One arm of a template's `if` or loop."""

    start: int
    end: int
    # The whole construct, all arms.
    group_start: int
    group_end: int
    # How many arms there are, counting an `else` that is not written.
    arms: int
    # Where the branch that holds this one is in the file's list.
    around: int = -1


class Region(NamedTuple):
    """A named part of a file."""

    key: str
    start: int
    end: int


class Document:
    """One nginx config: a file, or a part of a file of another kind."""

    __slots__ = ("branches", "directives", "flat", "key", "multiline", "quoted", "source", "start", "templated", "text")

    def __init__(self, source: Source, text: str, start: int = 0, key: str | None = None) -> None:
        self.source = source
        # The source's text with templates masked.
        self.text = text
        self.start = start
        # The name that an embedded config has in its file, such as a ConfigMap key. None for a whole file.
        self.key = key
        # It is a string literal of its file, in which line breaks and quotes are escaped.
        self.quoted = False
        self.templated = False
        # In order of their starts.
        self.branches: list[Branch] = []
        self.directives: list[Directive] = []
        self.multiline: list[Directive] = []
        # Holds no block, include or placeholder line, so that it can be spliced in as it is.
        self.flat = False

    def branch_at(self, offset: int, opened_after: int) -> Branch | None:
        """The innermost template branch around an offset, of those that open after another."""
        position = bisect_right(self.branches, offset, key=lambda branch: branch.start) - 1
        while position >= 0 and (branch := self.branches[position]).start > opened_after:
            if offset < branch.end:
                return branch
            position = branch.around
        return None

    def branches_from(self, start: int, end: int) -> list[Branch]:
        """The template branches that start between two offsets."""
        first, last = (bisect_right(self.branches, edge, key=lambda branch: branch.start) for edge in (start, end))
        return self.branches[first:last]

    def crosses_branch(self, start: int, end: int) -> bool:
        """Whether the text between two offsets holds only some of the tags of a template's `if` or loop."""
        if self.source.is_rendered and self.source.unfilled(start, end) != Span(self.source, start, end).in_file.text:
            return True
        around = self.branch_at(start, -1)
        begun = self.branches_from(start, end)
        return bool(around and around.end < end) or any(branch.group_end > end for branch in begun)


class Directive:
    """A statement. `start` to `end` runs from its name to its `;` or `{`; `close` is the offset of a block's `}`."""

    __slots__ = ("children", "close", "document", "end", "name", "raw", "start")
    close: int

    def __init__(self, document: Document, name: str, raw: str, start: int, end: int) -> None:
        self.document = document
        self.name = name
        # All that stands between the name and the `;` or `{`.
        self.raw = raw
        self.start = start
        self.end = end
        self.children: list[Directive] | None = None

    @property
    def args(self) -> list[str]:
        return list(arguments(self.raw))

    @property
    def value(self) -> str:
        """The first argument, or nothing."""
        args = arguments(self.raw)
        return args[0] if args else ""

    @property
    def span(self) -> Span:
        return Span(self.document.source, self.start, self.end)

    @property
    def arg_spans(self) -> list[Span]:
        """Each argument as written, quotes included."""
        base = self.end - 1 - len(self.raw)
        return [Span(self.document.source, base + start, base + end) for _, start, end in _tokens(self.raw)]

    @property
    def written(self) -> str:
        """The name and arguments as the file has them, on one line."""
        if self.document.text is self.document.source.text and not _NOT_PLAIN.search(self.raw):
            return " ".join([self.name, *self.raw.split()])
        return " ".join([self.name, *(span.text for span in self.arg_spans)])

    @property
    def shown(self) -> str:
        """As much of `written` as a report may quote."""
        return quote(self.written)


@lru_cache(maxsize=4096)
def arguments(raw: str) -> tuple[str, ...]:
    """A large config says the same few things again and again."""
    return tuple([token_value(token) for token, _, _ in _tokens(raw)] if _NOT_PLAIN.search(raw) else raw.split())


def _tokens(raw: str) -> list[tuple[str, int, int]]:
    tokens, text, position = [], raw + ";", 0
    while match := NEXT_TOKEN.match(text, position):
        position = match.end()
        tokens.append((match[1], match.start(1), position))
    return tokens


def token_value(token: str) -> str:
    if token[0] in "\"'":
        token = token[1:-1]
    token = token.replace(DROP, "")
    return _ESCAPE.sub(lambda match: _ESCAPED.get(match[1], match[1]), token) if "\\" in token else token
