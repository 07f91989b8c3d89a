"""Handlers that pipe another service's event stream to their client: its body, and none of its headers."""

import re

from sselint.app.constants import Constants
from sselint.app.options import call_of, options_of, resolved
from sselint.app.symbols import Symbols, name_of
from sselint.app.syntax import FUNCTIONS, Node, syntax_of
from sselint.model.regexes import lazy_regex

_ASKS_FOR_EVENTS = lazy_regex(rb"""(?i)accept["']?\s*:\s*["'`]text/event-stream""")
_COPIES_HEADERS = lazy_regex(r"\.headers\b|[\w)]\.(?:setHeaders?|writeHead|set|header|type)\(")
# What a response with no Content-Type is to a compressor.
UNLABELLED = "application/octet-stream"


def piped_url(symbols: Symbols, constants: Constants, pipe: Node) -> str | None:
    """The URL whose events `.pipe(res)` passes on bare. None where it pipes anything else."""
    handler, body = pipe.enclosing(FUNCTIONS), pipe.owner
    if not (handler and body) or _COPIES_HEADERS.search(re.sub(r"\breq\.headers", "", handler.text)):
        return None
    body = resolved(symbols, body)
    made = resolved(symbols, body.member[0]) if body.member else body
    for file in pipe.file.service_files(b"/event-stream") if made.call else ():
        for found in _ASKS_FOR_EVENTS.finditer(file.data):
            header = syntax_of(file).at(found.start())
            call, function = call_of(header), header.enclosing(FUNCTIONS)
            # A client's type is not known, so its method is told by its name.
            name = function and name_of(function)
            if call and made.call and (made.holds(header) or (name and name.text == made.call.name)):
                url = options_of(symbols, call).get("url") or call.first()
                return constants.strings(url)[0] if url else ""
    return None
