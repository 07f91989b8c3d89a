"""Text that was read, and places in it."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

# Up to here, counting lines is quicker than indexing them.
_SHORT_TEXT = 4096


class Source:
    """One file's text, line ends untouched. Bytes that are not valid in `encoding` survive as surrogates."""

    __slots__ = ("_line_starts", "encoding", "find_uses", "is_private", "name", "parsed", "path", "text", "uses")
    # For text that a template printed: see `sources/rendering.py`.
    is_rendered = False
    deployment = ""
    # For a generated config that its vendor does not publish.
    is_guessed = False
    # For a config that is written as a YAML string: that string.
    within: "Span | None" = None

    def __init__(self, name: str, text: str, path: str | None = None, encoding: str = "utf-8") -> None:
        self.name = name
        self.text = text
        # The real, absolute path. None where there is no file to edit: stdin, a dump, an API response.
        self.path = path
        self.encoding = encoding
        # An env file, of which a report shows only the one setting.
        self.is_private = False
        # By the offset of a value that is written here, the placeholders that take it.
        self.uses: dict[int, dict[Span, None]] = {}
        # Completes them, where only some of the templates were rendered.
        self.find_uses: Callable[[], object] | None = None
        # Its YAML documents, once they are asked for.
        self.parsed: Sequence[Any] | None = None
        self._line_starts: Sequence[int] = ()

    def in_file(self, start: int, end: int) -> "Span":
        return Span(self, start, end)

    def holds_private(self, start: int, end: int) -> bool:
        return self.is_private

    def unfilled(self, start: int, end: int) -> str:
        """The text between two offsets, with each placeholder as the template has it."""
        return self.text[start:end]

    @property
    def newline(self) -> str:
        """How its first line ends, which is how an edit ends a line."""
        return "\r\n" if self.text.endswith("\r\n", 0, self.text.find("\n") + 1) else "\n"

    @property
    def line_starts(self) -> Sequence[int]:
        if not self._line_starts:
            from array import array

            self._line_starts = array("L", accumulate([len(line) + 1 for line in self.text.split("\n")], initial=0))
        return self._line_starts

    def position(self, offset: int) -> tuple[int, int]:
        """Line and column of an offset, both from 1. Columns count code points."""
        if offset < _SHORT_TEXT:
            return self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset)
        starts = self.line_starts
        line = bisect_right(starts, offset)
        return line, offset - starts[line - 1] + 1

    def line_text(self, line: int) -> str:
        starts = self.line_starts
        return self.text[starts[line - 1] : starts[line] - 1].rstrip("\r")


class Span(NamedTuple):
    """A range of `source.text`. The end is exclusive."""

    source: Source
    start: int = 0
    end: int = 0

    @property
    def in_file(self) -> "Span":
        """Itself, or for rendered text the part of the template that printed it."""
        return self.source.in_file(self.start, self.end) if self.source.is_rendered else self

    @property
    def is_private(self) -> bool:
        """Whether any of it comes from an env file."""
        return self.source.holds_private(self.start, self.end)

    @property
    def file(self) -> str:
        return self.in_file.source.name

    @property
    def line(self) -> int:
        return self.in_file.position[0]

    @property
    def column(self) -> int:
        return self.in_file.position[1]

    @property
    def where(self) -> tuple[str, int, int]:
        """Its file, line and column."""
        source, start, _ = self.in_file if self.source.is_rendered else self
        line, column = source.position(start)
        return source.name, line, column

    @property
    def position(self) -> tuple[int, int]:
        """Line and column in `source.text`, which for rendered text are not those in the file."""
        return self.source.position(self.start)

    @property
    def line_text(self) -> str:
        return self.source.line_text(self.position[0])

    @property
    def from_line_start(self) -> "Span":
        """So that a comment above a statement covers what the statement holds."""
        return self._replace(start=self.start - self.column + 1)

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def place(self) -> str:
        return "{}:{}".format(*self.where)

    def with_comments(self) -> "Span":
        """Widened to the end of its last line, and over the comment lines directly above it."""
        text = self.source.text
        start = text.rfind("\n", 0, self.start) + 1
        if text[start : self.start].strip(" \t-"):
            start = self.start
        else:
            while start and text[(above := text.rfind("\n", 0, start - 1) + 1) : start].lstrip().startswith(
                ("#", "//", "{{/*", "{{- /*")
            ):
                start = above
        end = text.find("\n", max(self.start, self.end - 1))
        return Span(self.source, start, len(text) if end < 0 else end)


class Label(NamedTuple):
    """A second place that explains a finding."""

    span: Span
    text: str


class Edit(NamedTuple):
    """Replace a span with text. An empty span inserts."""

    span: Span
    text: str


def line_before(text: str, offset: int, limit: int) -> str:
    """What stands before an offset on its line. The limit keeps a search of one long line linear."""
    return text[max(0, offset - limit) : offset].rpartition("\n")[2]
