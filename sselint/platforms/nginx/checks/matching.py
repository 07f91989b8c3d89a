"""Locations that were meant for a stream, and do not take it."""

from contextlib import suppress
from functools import lru_cache

from sselint.model import Finding, InputError, Severity, Verdict
from sselint.platforms.nginx.blocks import Block
from sselint.platforms.nginx.checks.registry import checks
from sselint.platforms.nginx.forward import NginxStep
from sselint.platforms.nginx.locations import looks_like_regex, selector_of
from sselint.platforms.nginx.patterns import search
from sselint.platforms.nginx.reading.syntax import Directive


@checks.rule("nginx-dead-location")
def regex_without_tilde(step: NginxStep) -> Finding | None:
    route, path = step.forward.hop, step.forward.request.path
    for block in route.block.lineage() if path else ():
        for pattern, header in _like_regexes(block) if "location" in block.own else ():
            with suppress(InputError):
                if header is not route.block.directive and search(pattern, path or "", header):
                    return Finding(
                        Severity.NOTE,
                        Verdict.STREAMS,
                        f"this location looks like a regex but has no ~, so {route.name} takes the stream",
                        header.span,
                        consequence="nginx compares the path letter by letter, and none of the settings here apply",
                        advice='write "location ~" before the pattern',
                    )
    return None


@lru_cache(maxsize=64)
def _like_regexes(block: Block) -> list[tuple[str, Directive]]:
    locations = ((selector_of(child), child.directive) for child in block.children if child.kind == "location")
    return [(selector.path, header) for selector, header in locations if header and looks_like_regex(selector)]
