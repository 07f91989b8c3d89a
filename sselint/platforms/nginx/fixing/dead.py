"""Locations that no request reaches, where tuning would only hide the real fault."""

import re
from collections.abc import Iterator

from sselint.model import InputError
from sselint.platforms.nginx.blocks import Block
from sselint.platforms.nginx.fixing.reach import ANY_SEGMENT
from sselint.platforms.nginx.fixing.wanted import UnfixableError
from sselint.platforms.nginx.locations import REGEX_MODIFIERS, index_of, select
from sselint.platforms.nginx.reading.syntax import HOLE
from sselint.platforms.nginx.route import Route, TcpRoute

_MEANT_AS_PATTERN = re.compile(r"^\^|[*$]$|\.[*+]|\(.*\|")


def refuse_dead(route: Route) -> None:
    """Raises UnfixableError."""
    if not isinstance(route, TcpRoute) and route.block.directive and (cause := _cause(route)):
        raise UnfixableError(f"no request reaches this location, since {cause}: mend that first")


def _cause(route: Route) -> str:
    (modifier, path), block, server = route.selector, route.block, route.server.block
    if not path or HOLE in path or block.parent is None or block.parent.guards:
        return ""
    if modifier == "@":
        blocks = list(_within(server))
        if server.kind != "server" or any(other.gap for other in blocks):
            return ""
        entries = [entry for outer in server.lineage()[1:] for entry in outer.all("error_page")]
        entries += [entry for other in blocks for entry in other.entries if entry.name != "location"]
        is_named = any(path in entry.raw or "@$" in entry.raw or "lua" in entry.name for entry in entries)
        return "" if is_named else "nothing in these files refers to it"
    if modifier in REGEX_MODIFIERS:
        if re.fullmatch(r"\^[a-zA-Z]{2}[^|]*", path):
            return "every path starts with a slash"
        first = next(other for other, _, selector in index_of(block.parent).regexes if selector == route.selector)
        return "" if first is block else "an earlier location has the same pattern"
    if _MEANT_AS_PATTERN.search(path):
        return 'without "~" its path is matched letter for letter'
    if not path.startswith("/"):
        return "" if path.startswith("$") or block.owner("internal") else "every path starts with a slash"
    samples = [path] if modifier == "=" else [path, path + ANY_SEGMENT, f"{path}{ANY_SEGMENT}/{ANY_SEGMENT}.x"]
    try:
        taker = select(server, path).block
        if taker is block or any(block in select(server, sample).block.lineage() for sample in samples):
            return ""
    except InputError:
        return ""
    return f"{taker.directive.written} ({taker.directive.span.place}) takes its requests" if taker.directive else ""


def _within(block: Block) -> Iterator[Block]:
    yield block
    for child in block.children:
        yield from _within(child)
