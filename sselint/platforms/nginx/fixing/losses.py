"""What an edit in place would take from the requests that do not stream."""

import re

from sselint.model import Certainty
from sselint.platforms.nginx.blocks import Block
from sselint.platforms.nginx.fixing.reach import heirs, is_catch_all
from sselint.platforms.nginx.fixing.splitting import is_wide, literal_rest, request_path
from sselint.platforms.nginx.fixing.wanted import Wanted
from sselint.platforms.nginx.forward import NginxStep
from sselint.platforms.nginx.locations import REGEX_MODIFIERS, index_of
from sselint.platforms.nginx.route import COMPRESSORS, Route, TcpRoute
from sselint.platforms.nginx.tree import FAMILIES
from sselint.sources.signs import PATH_WORDS, names_a_stream

# Where none of these stands in a location or around it, it loses nothing with its buffering.
_COSTLY = frozenset(
    {"if", "set", "limit_rate", *(f"{family}_{end}" for family in FAMILIES for end in ("cache", "store", "limit_rate"))}
)
_WHOLE_APP = re.compile(r"/(?:apis?|app|backend|v[0-9]+)/?$", re.IGNORECASE)


def has_own_path(step: NginxStep) -> bool:
    """False where the path only stands for a location that streams somewhere."""
    stream, path = step.stream, request_path(step)
    if path is None or step.certainty is Certainty.ASSUMED or step.forward.hop.block.directive is None:
        return False
    if path == "/" or (path.endswith("/") and path == step.forward.hop.sample_path):
        return False
    signs = {evidence.span.source for evidence in stream.evidence if evidence.span}
    route = step.forward.hop
    return not (stream.path == route.sample_path and any(one.document.source in signs for one in route.block.entries))


def takes_others(step: NginxStep) -> bool:
    """Whether the stream's location has to be taken to serve other requests too."""
    route = step.forward.hop
    if step.certainty is Certainty.ASSUMED or is_catch_all(route) or is_wide(step):
        return True
    modifier, written = route.selector
    if route.block.directive is None or isinstance(route, TcpRoute):
        return False
    is_named = names_a_stream(written.strip("@$")) or bool(PATH_WORDS.search(written))
    if not has_own_path(step):
        if modifier == "=":
            # The copy that keeps nginx from redirecting to the stream's path has the same signs as the stream's.
            return f"{written}/" in index_of(route.server.block).exact and not is_named
        # A sign in a location shows that something there streams, not that everything does.
        return bool(_WHOLE_APP.search(written)) or not (is_named or step.stream.certainty is Certainty.DECLARED)
    if modifier in REGEX_MODIFIERS:
        return "|" in written or not (is_named or (written.startswith("^") and written.endswith("$")))
    if modifier in ("=", "@"):
        return False
    path = request_path(step) or ""
    return not is_named if path.rstrip("/") == written.rstrip("/") else literal_rest(path, written)


def loss(wanted: Wanted, route: Route, *, shared: bool) -> str:
    """In words, or empty. Without `shared`, only the locations nested in the route's have other requests."""
    for block in (*([route.block] if shared else []), *heirs(route.block, wanted.name)):
        if lost := _lost_in(block, wanted, route):
            where = block.directive.written if block.directive else route.name
            where = "the whole site" if block is route.block and is_catch_all(route) else where
            return f'"{wanted.statement}" would turn off {lost} for {where}'
    return ""


def _lost_in(block: Block, wanted: Wanted, route: Route) -> str:
    family = route.family
    if wanted.name in COMPRESSORS:
        return "compression"
    if block.pass_directive is None or block.pass_directive.name != route.pass_directive.name:
        return ""
    if not wanted.stops_caching:
        return wanted.takes
    if all(_COSTLY.isdisjoint(outer.own) for outer in block.lineage()):
        return ""
    features = {f"{family}_cache": "the cache", f"{family}_store": "the cache"}
    if wanted.name.endswith("_buffering"):
        # nginx paces only a response that it buffers.
        features |= {"limit_rate": "the rate limit", f"{family}_limit_rate": "the rate limit"}
    branches = [child for child in block.children if child.kind == "if"]
    for name, feature in features.items():
        for directive in (*block.inherited(name)[-1:], *(entry for branch in branches for entry in branch.all(name))):
            if directive.value not in ("off", "0"):
                return f"{feature} ({directive.span.place})"
    if "limit_rate" in features:
        for outer in (block, route.server.block):
            for script in (outer, *(child for child in outer.children if child.kind == "if")):
                for directive in script.all("set"):
                    if directive.value == "$limit_rate":
                        return f"the rate limit ({directive.span.place})"
    return ""
