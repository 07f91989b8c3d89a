"""What in a config shows that a route streams."""

import re
from functools import lru_cache

from sselint.model import Certainty, Evidence
from sselint.model.http import ACCEL
from sselint.model.regexes import lazy_regex
from sselint.platforms.nginx.reading.syntax import Directive
from sselint.platforms.nginx.route import Route, TcpRoute, split_target
from sselint.platforms.nginx.tree import Tree
from sselint.sources.signs import comments_in, has_telling_comment, signs_in

_OLLAMA_PORT = ":11434"
_OLLAMA_SHORT = lazy_regex(r"/(?:tags|version|show|ps|embed\w*|models|health\w*)/?$")
_OBJECT_STORE = lazy_regex(r"minio|s3|registry|bucket|(?<![a-z])oss(?![a-z])|storage", re.IGNORECASE)


def evidence_for(route: Route) -> tuple[Certainty, list[Evidence]]:
    header = route.block.directive or route.pass_directive
    comments = comments_in(route.regions()) if has_telling_comment(header.document.source) else ()
    certainty, found = signs_in(comments, route.selector.path if route.block.directive else header.raw, route.span)
    if certainty is Certainty.DECLARED or isinstance(route, TcpRoute):
        return certainty, found if certainty is Certainty.DECLARED else []
    telling = [one for one in route.block.entries if _is_telling(one.name, one.raw)]
    if telling and not _is_object_store(route):
        found += map(_directive_evidence, telling)
    if not found and _is_ollama(route) and not _OLLAMA_SHORT.search(route.selector.path):
        found.append(Evidence("the upstream is on Ollama's port", route.pass_directive.span))
    return certainty, found


def _is_ollama(route: Route) -> bool:
    target, groups = route.pass_directive, _ollama_groups(route.server.tree)
    return _OLLAMA_PORT in target.raw or (bool(groups) and split_target(target.value).authority.lower() in groups)


@lru_cache(maxsize=1)
def _ollama_groups(tree: Tree) -> set[str]:
    return {name for name, group in tree.upstreams.items() for entry in group.entries if _OLLAMA_PORT in entry.raw}


def _is_object_store(route: Route) -> bool:
    """Their recipes switch chunking off too."""
    words = (
        route.pass_directive.written,
        route.name,
        *route.server.names[:1],
        *(span.text for span in comments_in(route.regions())),
    )
    return any(map(_OBJECT_STORE.search, words))


@lru_cache(maxsize=4096)
def _is_telling(name: str, raw: str) -> bool:
    text = raw.lower()
    if name == "chunked_transfer_encoding":
        return "off" in text
    return "text/event-stream" in text or (name in ("add_header", "proxy_set_header") and ACCEL in text)


def _directive_evidence(entry: Directive) -> Evidence:
    """Evidence names the sign alone: the rest of a directive or a comment may hold a secret."""
    if entry.name == "chunked_transfer_encoding":
        return Evidence(f'"{entry.name} off"', entry.span)
    sign = "text/event-stream" if "text/event-stream" in entry.raw.lower() else "X-Accel-Buffering"
    return Evidence(f'"{sign}" in {entry.name}', entry.span)
