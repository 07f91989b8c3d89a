"""Choosing a location, as ngx_http_core_find_location does."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from sselint.model.regexes import lazy_regex
from sselint.platforms.nginx.blocks import Block
from sselint.platforms.nginx.patterns import search
from sselint.platforms.nginx.reading.syntax import Directive, arguments

if TYPE_CHECKING:
    from regex import Match

REGEX_MODIFIERS = ("~", "~*")
MODIFIERS = ("=", "^~", *REGEX_MODIFIERS)
_REGEX_SIGN = lazy_regex(r"[\^*(\[\\]|\.\+|\$\Z")


class Selector(NamedTuple):
    # "", "=", "^~", "~", "~*", or "@" for a named location.
    modifier: str
    path: str


class Selection(NamedTuple):
    block: Block
    # An exact or regex match, which no outer regex can take over.
    final: bool = False
    # nginx answers 301 to the same path with a slash.
    redirects: bool = False
    match: "Match[str] | None" = None


def selector_of(block: Block) -> Selector:
    """Bare directives stand for a location that takes everything."""
    return _selector(block.directive.raw if block.directive else "/")


@lru_cache(maxsize=4096)
def _selector(raw: str) -> Selector:
    args = arguments(raw)
    if len(args) != 1:
        return Selector(args[0], args[-1]) if args else Selector("", "")
    written = args[0]
    for modifier in ("=", "~*", "~"):
        if written.startswith(modifier):
            return Selector(modifier, written[len(modifier) :])
    return Selector("@" if written.startswith("@") else "", written)


@lru_cache(maxsize=4096)
def looks_like_regex(selector: Selector) -> bool:
    """Whether a location that is matched letter by letter seems to lack its `~`."""
    return selector.modifier in ("", "=", "^~") and bool(_REGEX_SIGN.search(selector.path))


class LocationIndex:
    def __init__(self, block: Block) -> None:
        self.exact: dict[str, Block] = {}
        self.prefixes: dict[str, tuple[Block, bool]] = {}
        self.named: dict[str, Block] = {}
        self.regexes: list[tuple[Block, Directive, Selector]] = []
        # nginx builds no table of prefixes inside a regex location.
        in_regex = block.kind == "location" and selector_of(block).modifier in REGEX_MODIFIERS
        for child in block.children:
            if child.kind != "location" or child.directive is None:
                continue
            modifier, path = selector = selector_of(child)
            # Of a template's alternatives, one that passes requests on stands for all.
            if (
                block.guards
                and child.pass_directive is None
                and any(other.pass_directive for other in alternatives_of(child))
            ):
                continue
            if modifier in REGEX_MODIFIERS:
                self.regexes.append((child, child.directive, selector))
            elif modifier == "@":
                self.named.setdefault(path, child)
            elif modifier == "=" and not in_regex:
                self.exact.setdefault(path, child)
            elif not in_regex:
                self.prefixes.setdefault(path, (child, modifier == "^~"))
        self.lengths = sorted({len(prefix) for prefix in self.prefixes}, reverse=True)


def alternatives_of(location: Block) -> list[Block]:
    """The locations that other branches of a template put in this one's place."""
    parent = location.parent
    if parent is None or not parent.guards or location.directive not in parent.guards:
        return []
    if parent.conditional_locations is None:
        parent.conditional_locations = {}
        for child in parent.children:
            if child.kind == "location" and child.directive in parent.guards:
                parent.conditional_locations.setdefault(_place(child), []).append(child)
    return [other for other in parent.conditional_locations.get(_place(location), ()) if other is not location]


def _place(location: Block) -> str:
    """As written, since all placeholders look alike once they are masked."""
    return location.directive.written.replace("^~ ", "", 1) if location.directive else ""


def index_of(block: Block) -> LocationIndex:
    if block.index is None:
        block.index = LocationIndex(block)
    index: LocationIndex = block.index
    return index


def select(block: Block, uri: str) -> Selection:
    """The location under `block` that takes a normalised URI, or `block` itself. Raises InputError."""
    if not block.children:
        return Selection(block)
    index = index_of(block)
    if uri in index.exact:
        return Selection(index.exact[uri], final=True)
    if uri not in index.prefixes:
        for slashed in (index.exact.get(uri + "/"), index.prefixes.get(uri + "/", (None,))[0]):
            if slashed is not None and slashed.pass_directive is not None:
                return Selection(slashed, final=True, redirects=True)
    selection, shielded = Selection(block), False
    for length in index.lengths:
        if length <= len(uri) and uri[:length] in index.prefixes:
            longest, shielded = index.prefixes[uri[:length]]
            selection = select(longest, uri)
            break
    if selection.final or shielded:
        return selection
    for child, directive, (modifier, pattern) in index.regexes:
        if match := search(pattern, uri, directive, ignore_case=modifier == "~*"):
            inner = select(child, uri)
            return inner._replace(final=True, match=inner.match or match)
    return selection


def normalised(path: str, *, merge_slashes: bool = True) -> str:
    """A request's path as nginx matches it: decoded, slashes merged, dot segments resolved."""
    if "%" in path:
        from urllib.parse import unquote

        path = unquote(path, errors="surrogateescape")
    if merge_slashes and "//" in path:
        path = re.sub("/+", "/", path)
    if "/." not in path:
        return path
    segments: list[str] = []
    *directories, last = path.split("/")[1:]
    for segment in (*directories, last):
        if segment == "..":
            del segments[-1:]
        elif segment != ".":
            segments.append(segment)
    return "/" + "/".join([*segments, ""] if last in (".", "..") else segments)
