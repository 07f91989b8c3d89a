"""Blocks with their includes spliced in, and what each inherits."""

from typing import Any, NamedTuple

from sselint.model import Setting
from sselint.platforms.nginx.reading.syntax import Branch, Directive, Document

_FEW_ENTRIES = 40


class Guard(NamedTuple):
    """The template branch that a directive, or the include that brings it, stands in."""

    document: Document
    branch: Branch

    def covers(self, directive: Directive) -> bool:
        return directive.document is self.document and self.branch.start <= directive.start < self.branch.end

    def excludes(self, directive: Directive) -> bool:
        """Whether the directive is in another arm of the same `if`."""
        in_group = directive.document is self.document and (
            self.branch.group_start <= directive.start < self.branch.group_end
        )
        return in_group and not self.covers(directive)


class Block:
    """One block in one place. A file that is included twice has one set of directives and two sets of blocks."""

    __slots__ = (
        *("_by_name", "children", "conditional_locations", "directive", "entries", "gap", "guards", "handed_down"),
        *("index", "kind", "likeness", "own", "parent", "pass_directive"),
    )

    def __init__(self, kind: str, directive: Directive | None, parent: "Block | None") -> None:
        # The directive's name; "main" for a whole config's top level and "fragment" for any other.
        self.kind = kind
        self.directive = directive
        self.parent = parent
        # In file order, includes expanded.
        self.entries: list[Directive] = []
        # The last entry of each name.
        self.own: dict[str, Directive] = {}
        self.children: list[Block] = []
        # The first missing include or placeholder line. It may set whatever this block does not.
        self.gap: Directive | None = None
        # Filled only in templates.
        self.guards: dict[Directive, Guard] | None = None
        self.conditional_locations: dict[str, list[Block]] | None = None
        # What makes it a proxying route.
        self.pass_directive: Directive | None = None
        # Its locations, as `locations.index_of` keeps them.
        self.index: Any = None
        self.likeness: int | None = None
        self.handed_down: dict[tuple[str, object], Setting[Any]] | None = None
        self._by_name: dict[str, list[Directive]] | None = None

    def all(self, name: str) -> list[Directive]:
        if name not in self.own:
            return []
        if len(self.entries) == len(self.own):
            return [self.own[name]]
        if len(self.entries) < _FEW_ENTRIES:
            return [entry for entry in self.entries if entry.name == name]
        # An http block can hold thousands of servers, and each of their routes asks it.
        if self._by_name is None:
            self._by_name = {}
            for entry in self.entries:
                self._by_name.setdefault(entry.name, []).append(entry)
        return self._by_name[name]

    def owner(self, name: str) -> "Block | None":
        """The nearest block, from this one outwards, that sets `name`."""
        block: Block | None = self
        while block is not None and name not in block.own:
            block = block.parent
        return block

    def inherited(self, name: str) -> list[Directive]:
        """The effective list: one directive of a name replaces all that outer blocks have."""
        owner = self.owner(name)
        return owner.all(name) if owner else []

    def lineage(self) -> "list[Block]":
        """This block and those around it, from the inside out."""
        blocks = [self]
        while blocks[-1].parent:
            blocks.append(blocks[-1].parent)
        return blocks
