"""Streams that browser code opens. These give the public URL."""

import re
from collections.abc import Iterator

from sselint.app.constants import Constants
from sselint.app.files import SourceFile
from sselint.app.frameworks import BROWSER_CLIENTS, SSE_ATTRIBUTE
from sselint.app.syntax import syntax_of
from sselint.model import Evidence
from sselint.model.endpoint import UNKNOWN, Address, Endpoint
from sselint.model.regexes import lazy_regex
from sselint.model.stream import METHODS

_ORIGIN = lazy_regex(rf"(?:https?:|{UNKNOWN}:?)?//([^/]*)")
_OWN_HOST = lazy_regex(rf"localhost|127\.0\.0\.1|0\.0\.0\.0|{UNKNOWN}")
# On a server, a base that is not known is another site's.
_NODE_CLIENT = lazy_regex(rb"""(?:from |require\()["']eventsource["']""")
# Development servers tell the page to reload through a stream of their own.
_RELOADS = lazy_regex(r"(?i)/esbuild|hmr\b|(?:live|hot)[-_]?reload")


def opened_in(file: SourceFile, constants: Constants) -> Iterator[Endpoint]:
    for found in SSE_ATTRIBUTE.finditer(file.data):
        evidence = Evidence("sse-connect in browser code", file.span(*found.span()))
        yield from _opened(file, evidence, [found[1].decode("utf-8", "replace")], "GET")
    for found in BROWSER_CLIENTS.finditer(file.data):
        node = syntax_of(file).at(found.end() - 1).parent
        call = node.call if node else None
        if node is None or call is None or not call.args:
            continue
        written = call.keyword("method")
        method = constants.strings(written)[0].upper() if written else "GET"
        urls = constants.strings(call.keyword("url") or call.args[0])
        yield from _opened(file, Evidence(f"{call.name} in browser code", node.span), urls, method)


def _opened(file: SourceFile, evidence: Evidence, urls: list[str], method: str) -> Iterator[Endpoint]:
    endpoint = Endpoint(file.path, (evidence,), public=True)
    for path in filter(None, map(_own_path, urls)):
        placed = endpoint.at(Address(path, method if method in METHODS else None))
        if placed.path and not _RELOADS.search(path) and (placed.whole or not _NODE_CLIENT.search(file.data)):
            yield placed


def _own_path(url: str) -> str | None:
    """None for another site's stream. A development server's origin stands for a base that is set at build time."""
    url = re.split("[?#]", url, maxsplit=1)[0]
    if origin := _ORIGIN.match(url):
        if not _OWN_HOST.match(origin[1]):
            return None
        url = UNKNOWN + url[origin.end() :]
    # What is added without a slash is a query.
    url = re.sub(f"(?<=[^/{UNKNOWN}]){UNKNOWN}+$", "", url)
    url = re.sub(r"\{\{[^{}]*\}\}", UNKNOWN, url)
    if not re.fullmatch(rf"[\w/.:~%@{UNKNOWN}-]+", url):
        return None
    return url if url.startswith(("/", UNKNOWN)) else f"{UNKNOWN}/{url.lstrip('./')}"
