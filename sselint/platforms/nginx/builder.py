"""Building the blocks of one entry point."""

from sselint.model import InputError
from sselint.platforms.nginx.blocks import Block, Guard
from sselint.platforms.nginx.reading.globs import is_glob
from sselint.platforms.nginx.reading.includes import Includes, is_stock
from sselint.platforms.nginx.reading.parser import MAX_NESTING
from sselint.platforms.nginx.reading.syntax import HOLE, Directive, Document

MAX_INCLUDE_DEPTH = 32
# Includes may multiply a config to this many directives, plus five for each character that is written.
MAX_EXPANSION = 200_000
# The bodies of other blocks, such as map and types, are data.
_SCOPES = frozenset({"http", "stream", "server", "location", "if", "limit_except", "upstream"})
MAIN_BLOCKS = frozenset({"http", "stream", "events"})


class Builder:
    def __init__(self, entry: Document, includes: Includes, parent: Block | None = None) -> None:
        """Raises InputError. `parent` is the http block that a lone fragment is taken to be included in."""
        self._includes = includes
        self._open = [entry]
        self._budget = MAX_EXPANSION
        self.documents = {entry}
        self.blocks: list[Block] = []
        # Includes that found nothing, stock files aside.
        self.missing: list[tuple[Block, Directive]] = []
        # Blocks that include what a container mounts.
        self.mounting: set[Block] = set()
        is_main = any(
            directive.name in MAIN_BLOCKS and directive.children is not None for directive in entry.directives
        )
        self.root = Block("main" if is_main else "fragment", None, parent)
        self._grant(entry)
        self._fill(self.root, entry.directives, 0)

    def _grant(self, document: Document) -> None:
        self._budget += 5 * len(document.text)

    def _fill(self, block: Block, directives: list[Directive], depth: int) -> None:
        self.blocks.append(block)
        self._splice(block, directives, depth, None)
        own = block.own
        for entry in block.entries:
            own[entry.name] = entry

    def _splice(self, block: Block, directives: list[Directive], depth: int, outer_guard: Guard | None) -> None:
        entries = block.entries
        templated = outer_guard is not None or (bool(directives) and directives[0].document.templated)
        self._budget -= len(directives)
        guard = None
        for directive in directives:
            name = directive.name
            if templated:
                guard = self._note_template(block, directive, outer_guard)
            if name == "include":
                self._include(block, directive, depth, guard)
                continue
            if templated and HOLE in name and self._fill_in(block, directive, depth, guard):
                continue
            entries.append(directive)
            if directive.children is not None and name in _SCOPES:
                if depth == MAX_NESTING:
                    raise InputError(f"blocks are nested deeper than the limit of {MAX_NESTING}", directive.span)
                if self._budget < 0:
                    raise InputError(
                        "includes or template branches multiply this config past the limit", directive.span
                    )
                child = Block(name, directive, block)
                block.children.append(child)
                self._fill(child, directive.children, depth + 1)

    def _note_template(self, block: Block, directive: Directive, outer_guard: Guard | None) -> Guard | None:
        document = directive.document
        opened = block.directive.start if block.directive and block.directive.document is document else document.start
        branch = document.branch_at(directive.start, opened)
        guard = Guard(document, branch) if branch else outer_guard
        if guard:
            block.guards = block.guards or {}
            block.guards[directive] = guard
        return guard

    def _fill_in(self, block: Block, placeholder: Directive, depth: int, guard: Guard | None) -> bool:
        """Splice in what a template prints here. Where that is not known, it may set anything."""
        partial = self._includes.printed_by(placeholder) if placeholder.name == HOLE else None
        # A template may call itself under a condition.
        if partial is None or partial in self._open:
            block.gap = block.gap or placeholder
            return False
        self._enter(block, placeholder, [partial], depth, guard)
        return True

    def _include(self, block: Block, directive: Directive, depth: int, guard: Guard | None) -> None:
        documents = self._includes.resolve(directive, in_http=block.kind == "http")
        if documents is None:
            if len(directive.args) != 1 and not directive.document.templated:
                raise InputError('"include" takes one path: is a ";" missing?', directive.span)
            if not (is_stock(directive.value) or (HOLE in directive.raw and "mime" in directive.written.lower())):
                self.missing.append((block, directive))
                if not is_glob(directive.value) and block.gap is None:
                    block.gap = directive
            return
        if self._includes.mounted and directive.value in self._includes.mounted:
            self.mounting.add(block)
        self._enter(block, directive, documents, depth, guard)

    def _enter(
        self, block: Block, directive: Directive, documents: list[Document], depth: int, guard: Guard | None
    ) -> None:
        for document in map(self._includes.filled, documents) if self._includes.filled else documents:
            if document not in self.documents:
                self.documents.add(document)
                self._grant(document)
            self._budget -= 1
            if self._budget < 0:
                raise InputError("includes multiply this config past the limit", directive.span)
            if document.flat and guard is None:
                self._budget -= len(document.directives)
                block.entries += document.directives
                continue
            if document in self._open:
                raise InputError(f"include cycle: {document.source.name} includes itself", directive.span)
            if len(self._open) > MAX_INCLUDE_DEPTH:
                raise InputError(f"includes are nested deeper than the limit of {MAX_INCLUDE_DEPTH}", directive.span)
            self._open.append(document)
            self._splice(block, document.directives, depth, guard)
            self._open.pop()
