"""A block's own text, comments and all, with some of its directives changed."""

import os
import re
from collections.abc import Mapping, Sequence
from textwrap import dedent
from typing import NamedTuple

from sselint.platforms.nginx import layout
from sselint.platforms.nginx.blocks import Block
from sselint.platforms.nginx.fixing.wanted import UnfixableError
from sselint.platforms.nginx.reading.syntax import DROP, HOLE, Directive, Document
from sselint.platforms.nginx.route import Route

# The new text of a directive, or None to leave it out.
Changes = Mapping[Directive, str | None]
_DEFAULT_INDENT = "    "


class Copy(NamedTuple):
    # The comment lines above the block.
    comments: str
    # All that stands between the braces, from the rest of the first line on. Its lines are indented by `indent`.
    body: str
    indent: str
    # Indentation is part of a string in it, so the body keeps the margin that it had.
    is_verbatim: bool

    def indented(self, margin: str) -> str:
        return self.body if self.is_verbatim else re.sub(r"\n(?=.)", f"\n{margin}", self.body)


def text_of(document: Document, start: int, end: int) -> str:
    """As it is written, but without a quoted string's escapes."""
    written = document.source.text[start:end]
    if not document.quoted:
        return document.source.unfilled(start, end).replace("\r\n", "\n")
    pairs = zip(document.text[start:end], written, strict=True)
    meant = "".join(original if read == HOLE else read for read, original in pairs if read != DROP)
    return re.sub(r"[ \r]+\n", "\n", meant)


def statement_of(directive: Directive) -> str:
    return text_of(directive.document, directive.start, layout.end_of(directive))


def with_arguments(directive: Directive, arguments: str, dropped: str = "") -> str:
    ((_, start, end), text), document = layout.replacement(directive, arguments, dropped), directive.document
    return text_of(document, directive.start, start) + text + text_of(document, end, directive.end)


def copy_block(block: Block, route: Route, changes: Changes) -> Copy:
    """Raises UnfixableError."""
    written, header = layout.written_in(block, route), block.directive
    document = written[0].document
    changes = _with_includes_written_out(written, changes)
    start, end = (header.end, header.close) if header else _extent(written)
    if document.crosses_branch(start, end):
        raise UnfixableError("a template branch starts outside this block and ends inside it, so it cannot stand alone")
    margin = layout.indentation(header) if header else ""
    inner = next((found for entry in written if (found := layout.margin_of(entry))), "")
    indent = (inner.removeprefix(margin) or _DEFAULT_INDENT) if header else ""
    body = _rewritten(document, written, start, end, changes, margin + indent)
    above = text_of(document, header.span.with_comments().start, header.start) if header else ""
    is_verbatim = any(map(_has_line_break_in_value, _all_within([*written, *block.entries])))
    if not is_verbatim:
        body = body.replace(f"\n{margin}", "\n")
    return Copy("\n".join(line.strip() for line in above.splitlines() if line.strip()), body, indent, is_verbatim)


def _extent(directives: Sequence[Directive]) -> tuple[int, int]:
    """Of a document's directives with their comments, but without the file of another kind that may hold them."""
    document = directives[0].document
    if document.key is None:
        return 0, len(document.text)
    end = layout.end_of(directives[-1])
    line_end = document.text.find("\n", end)
    return document.start, end if line_end < 0 or document.quoted else line_end


def _rewritten(
    document: Document, directives: Sequence[Directive], start: int, end: int, changes: Changes, margin: str
) -> str:
    """One directive a line, so that nothing added after one lands in a comment."""
    pieces = []
    for directive in directives:
        gap = text_of(document, start, directive.start)
        statement = changes[directive] if directive in changes else statement_of(directive)
        if statement is None:
            # The comments above a nested location are about that location.
            own_start = directive.span.with_comments().start if directive.name == "location" else directive.start
            pieces.append(text_of(document, start, max(start, own_start)).rstrip())
        else:
            is_inline = "\n" not in gap and not gap.strip()
            pieces.append(f"\n{margin}" if is_inline else gap)
            pieces.append(statement.replace("\n", f"\n{margin}") if directive.name == "include" else statement)
        start = layout.end_of(directive)
    return "".join([*pieces, text_of(document, start, end)]).rstrip()


def _with_includes_written_out(written: Sequence[Directive], changes: Changes) -> Changes:
    """An included directive can change only where the include gives way to its file's text."""
    result = dict(changes)
    for document in {directive.document for directive in changes} - {written[0].document}:
        name = os.path.basename(document.key or document.source.name)
        includes = [entry for entry in written if entry.name == "include" and _names(entry, name)]
        if len(includes) != 1:
            raise UnfixableError(f"the include that brings in {document.source.name} cannot be written out")
        own = document.directives
        text = dedent(_rewritten(document, own, *_extent(own), changes, layout.margin_of(own[0]) or ""))
        result[includes[0]] = f"# In place of {includes[0].written.splitlines()[0]}:\n{text.strip()}"
    return result


def _names(include: Directive, file_name: str) -> bool:
    """In a checkout the file may have a template's suffix."""
    name = os.path.basename(include.value)
    return file_name == name or file_name.startswith(f"{name}.")


def _all_within(directives: Sequence[Directive]) -> list[Directive]:
    return [inner for directive in directives for inner in (directive, *_all_within(directive.children or ()))]


def _has_line_break_in_value(directive: Directive) -> bool:
    """Indentation is then part of a string."""
    if directive.children is None and hasattr(directive, "close"):
        return "[[" in statement_of(directive) or "[=" in statement_of(directive)
    return "\n" in directive.raw and any("\n" in argument for argument in directive.args)
