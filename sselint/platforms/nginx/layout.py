"""Edits that fit the text around them: its indentation, line ends and comments."""

import re
from collections.abc import Callable, Sequence
from sys import intern

from sselint.model import Edit, Span
from sselint.model.regexes import lazy_regex
from sselint.platforms.nginx.blocks import Block
from sselint.platforms.nginx.reading.syntax import HOLE, Directive
from sselint.platforms.nginx.route import Route

# Makes the edit that adds a statement at one place.
Inserter = Callable[[str], Edit]
_MARGIN = lazy_regex(r"[ \t]*")
_REST_OF_LINE = lazy_regex(r"[ \t]*(?:#[^\r\n]*)?(?=(\r?\n|\Z))")


def written_in(block: Block, route: Route) -> Sequence[Directive]:
    """A block's directives as its own file has them, includes unexpanded."""
    return (block.directive.children or ()) if block.directive else route.server.tree.entry.directives


def end_of(directive: Directive) -> int:
    """Past the `;`, or past the `}` of a block."""
    return directive.close + 1 if hasattr(directive, "close") else directive.end


def margin_of(directive: Directive) -> str | None:
    """Its indentation. None where it does not start its line."""
    source, start = directive.document.source, directive.start
    margin = _MARGIN.fullmatch(source.text, start - source.position(start)[1] + 1, start)
    return margin[0] if margin else None


def indentation(header: Directive) -> str:
    """The indentation of the line that a block opens on."""
    before = header.document.text[header.document.text.rfind("\n", 0, header.start) + 1 : header.start]
    return before[: len(before) - len(before.lstrip(" \t"))]


def inserter(route: Route) -> Inserter:
    """After the pass directive, or as near to it as is outside every `if`, include and template branch."""
    written, guards = written_in(route.block, route), route.block.guards or ()
    plain = [entry for entry in written if not hasattr(entry, "close") and entry not in guards and entry.name != HOLE]
    header = route.block.directive
    anchor = route.pass_directive if route.pass_directive in plain else plain[-1] if plain else header
    if anchor is None:
        document = route.server.tree.entry
        ending = document.source.newline
        return lambda statement: Edit(Span(document.source, document.start, document.start), statement + ending)
    return after(anchor, margin_of(written[0] if anchor is header else anchor), plain)


def after(anchor: Directive, margin: str | None, neighbours: Sequence[Directive] = ()) -> Inserter:
    """On a line of its own, unless the anchor shares its line."""
    source = anchor.document.source
    rest = _REST_OF_LINE.match(source.text, anchor.end)
    if margin is None or rest is None:
        return lambda statement: Edit(Span(source, anchor.end, anchor.end), f" {statement}")
    place = Span(source, rest.end(), rest.end())
    start = (rest[1] or source.newline) + margin
    return lambda statement: Edit(place, intern(start + _aligned(statement, anchor, neighbours)))


def block_after(anchor: Directive, text: str) -> Edit:
    """After a blank line. Whatever else stands on the anchor's last line then follows the new block."""
    source, end = anchor.document.source, end_of(anchor)
    rest = _REST_OF_LINE.match(source.text, end)
    end = rest.end() if rest else end
    return _in_the_files_line_ends(Span(source, end, end), f"\n\n{text}")


def block_replacement(header: Directive, text: str) -> Edit:
    return _in_the_files_line_ends(Span(header.document.source, header.start, end_of(header)), text)


def _in_the_files_line_ends(span: Span, text: str) -> Edit:
    return Edit(span, text.replace("\n", "\r\n") if "\r\n" in span.source.text else text)


def _aligned(statement: str, anchor: Directive, others: Sequence[Directive]) -> str:
    """Where a block lines its values up in a column, so does the new line."""
    if not anchor.raw.startswith("  "):
        return statement
    columns = [len(entry.name) + len(entry.raw) - len(entry.raw.lstrip(" ")) for entry in (anchor, *others)]
    name, _, value = statement.partition(" ")
    return f"{name.ljust(columns[0] - 1)} {value}" if columns.count(columns[0]) > 2 else statement


def replacement(directive: Directive, value: str, dropped: str = "") -> Edit:
    """With `dropped`, only that word goes, so that a list keeps its lines and comments."""
    spans = directive.arg_spans
    for span, argument in zip(spans, directive.args, strict=True):
        if dropped and argument.lower() == dropped:
            text = span.source.text
            before = text[directive.start : span.start]
            if "#" in before:
                # The line break after a comment must stay, so the space behind the word goes instead.
                after = text[span.end : directive.end]
                return Edit(span._replace(end=directive.end - len(after.lstrip())), "")
            return Edit(span._replace(start=directive.start + len(before.rstrip())), "")
    return Edit(Span(spans[0].source, spans[0].start, spans[-1].end), value)


def removal(directive: Directive) -> Edit:
    """With its line, unless that holds anything else."""
    source, start, end = directive.span
    margin, rest = margin_of(directive), _REST_OF_LINE.match(source.text, end)
    if margin is None or rest is None or "#" in rest[0]:
        return Edit(Span(source, start, end + source.text.startswith(" ", end)), "")
    return Edit(Span(source, start - len(margin), rest.end() + len(rest[1])), "")


def has_trailing_comment(directive: Directive) -> bool:
    rest = _REST_OF_LINE.match(directive.document.source.text, directive.end)
    return rest is not None and "#" in rest[0]


def trailing_comment(directive: Directive, comment: str) -> Edit:
    source = directive.document.source
    line = source.position(directive.start)[0]
    end = source.line_starts[line - 1] + len(source.line_text(line))
    return Edit(Span(source, end, end), f"  # {comment}")


def quoted(value: str) -> str:
    """One nginx argument."""
    if re.fullmatch(r"""[^\s"'\\;{}#]+""", value):
        return value
    return '"' + re.sub(r'(["\\])', r"\\\1", value) + '"'
