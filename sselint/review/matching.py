"""Which route, finding or suppression at head is which at base."""

import re
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from sselint.engine.pairing import pair_up
from sselint.engine.worsening import is_accepted
from sselint.model import Finding, Hop, Span, Suppression
from sselint.review.diff import Diff

T = TypeVar("T", bound=Hashable)
# A span, or the line that many below it, to its file and line at head.
Locate = Callable[[Span, int], tuple[str, int | None]]
Key = Callable[[T, Locate], Hashable]


def _pair(old: Iterable[T], new: Iterable[T], diff: Diff, *keys: Key[T]) -> dict[T, T]:
    def followed(span: Span, below: int) -> tuple[str, int | None]:
        return diff.path_now(span.file), diff.line_now(span.file, span.line + below)

    def as_it_is(span: Span, below: int) -> tuple[str, int | None]:
        return span.file, span.line + below

    def on(key: Key[T], locate: Locate) -> Callable[[T], Hashable]:
        return lambda item: key(item, locate)

    return pair_up(old, new, *((on(key, followed), on(key, as_it_is)) for key in keys))


def pair_hops(base: Iterable[Hop], head: Iterable[Hop], diff: Diff) -> dict[Hop, Hop]:
    """From head to base."""
    return _pair(
        base,
        head,
        diff,
        lambda hop, at: (hop.platform, hop.name, hop.context, at(hop.span, 0)),
        lambda hop, at: (hop.platform, hop.name, hop.context, at(hop.span, 0)[0]),
        # It moved to another file.
        lambda hop, at: (hop.platform, hop.name, hop.context),
        # Its server was renamed.
        lambda hop, at: (hop.platform, hop.name, at(hop.span, 0)),
        # Only its spelling changed, as from "/mcp" to "^~ /mcp/".
        lambda hop, at: (hop.platform, _bare(hop.name), hop.context, at(hop.span, 0)[0]),
        # It was renamed, and its body stayed.
        lambda hop, at: (hop.platform, hop.context, at(hop.span, 1), at(hop.span, 2)),
        lambda hop, at: (hop.platform, hop.name, at(hop.span, 0)[0]),
        # A resource was renamed.
        lambda hop, at: None if hop.is_named_by_path else (hop.platform, at(hop.span, 0)[0]),
    )


def _bare(name: str) -> str:
    return re.sub(r"[\W_]+", "", name)


def new_findings(base: Iterable[Finding], head: list[Finding], hops: dict[Hop, Hop], diff: Diff) -> list[Finding]:
    """Those that the base lacks, and those that have got worse."""

    def fault(finding: Finding) -> Hashable:
        return hops.get(finding.hop, finding.hop) if finding.hop else None, finding.rule, finding.subject

    pairs = _pair(
        base,
        head,
        diff,
        # One route has a finding for each file that gives it a faulty value.
        lambda finding, at: (fault(finding), at(finding.anchor, 0), at(finding.span, 0)[0]),
        lambda finding, at: (fault(finding), at(finding.anchor, 0)),
        lambda finding, at: (fault(finding), at(finding.anchor, 0)[0]),
        lambda finding, at: fault(finding),
    )
    return [
        finding
        for finding in head
        if (before := pairs.get(finding)) is None
        or not is_accepted(finding, before.severity, before.harms, renamed=_name(before) != _name(finding))
    ]


def _name(finding: Finding) -> str:
    return finding.hop.name if finding.hop else ""


def new_suppressions(base: Iterable[Suppression], head: list[Suppression], diff: Diff) -> list[Suppression]:
    pairs = _pair(
        base,
        head,
        diff,
        lambda entry, at: (entry.rule, entry.file, entry.route, at(entry.span, 0)),
        lambda entry, at: (entry.rule, entry.file, entry.route, entry.reason),
    )
    return [entry for entry in head if entry not in pairs]
