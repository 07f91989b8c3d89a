"""Which routes are set up alike. A fleet's sites mostly come from a few templates, and each kind is judged once."""

from collections.abc import Hashable
from operator import attrgetter

from sselint.model import Span
from sselint.platforms.nginx.blocks import Block
from sselint.platforms.nginx.locations import looks_like_regex, selector_of
from sselint.platforms.nginx.tree import FAMILIES, PASSES

# What tells one site from the next, and decides nothing about how a response flows.
_OWN = frozenset(
    {"location", "server_name", "root", "alias", "access_log", "error_log", "client_max_body_size", *PASSES}
    | {"ssl_certificate", "ssl_certificate_key", "ssl_trusted_certificate"}
)
_RETRIES = frozenset(f"{family}_next_upstream" for family in FAMILIES)
_TEXT = attrgetter("name", "raw")
# How many blocks further out a directive stands, its name, and which of that name it is.
Place = tuple[int, str, int]


def likeness_of(block: Block, kinds: dict[Hashable, int]) -> int:
    """The number of a block's kind among those of its tree. 0 where a check reads more than the settings."""
    if block.likeness is None:
        said = None if _is_particular(block) else _said(block, kinds)
        block.likeness = kinds.setdefault(said, len(kinds) + 1) if said else 0
    return block.likeness


def _said(block: Block, kinds: dict[Hashable, int]) -> Hashable | None:
    header, parent = block.directive, block.parent
    if header is None or parent is None or block.kind == "http":
        return block
    if block.gap or block.guards or header.document.templated or not (outer := likeness_of(parent, kinds)):
        return None
    # One that goes on in the next line may have lost its ";", and so hide a setting.
    said = [one for one in header.children or () if one.name not in _OWN or "\n" in one.raw]
    if "if" in block.own:
        said += [one for child in block.children if child.kind == "if" for one in (*child.entries, header)]
    return outer, *map(_TEXT, said)


def _is_particular(block: Block) -> bool:
    """Whether a check goes on to look at the upstream, or at the request's path."""
    own = block.own
    if not _RETRIES.isdisjoint(own) and any("non_idempotent" in one.raw.lower() for one in block.entries):
        return True
    return "location" in own and any(map(looks_like_regex, map(selector_of, block.children)))


def places_of(block: Block) -> dict[Span, Place]:
    """Those of the directives that a route's own locations and server write."""
    return {
        directive.span: (level, name, position)
        for level, outer in enumerate(block.lineage())
        if outer.kind in ("location", "server")
        for name in outer.own.keys() - _OWN
        for position, directive in enumerate(outer.all(name))
    }


def span_at(block: Block, place: Place) -> Span:
    level, name, position = place
    return block.lineage()[level].all(name)[position].span
