"""Whether code that may as well send a download or a document sends a model's tokens, and under which media type."""

import re

from sselint.app.constants import Constants, function_called, yields
from sselint.app.files import PYTHON
from sselint.app.frameworks import Signal
from sselint.app.handlers import Handler
from sselint.app.media_type import set_in, told_to
from sselint.app.options import call_of, resolved
from sselint.app.signals import ANSWER_WORDS, ASKS_MODEL, FILE_WORDS
from sselint.app.symbols import Symbols
from sselint.app.syntax import Node
from sselint.model.endpoint import Endpoint, ends_alike
from sselint.model.http import EVENT_STREAM

_TOKEN_TYPES = ("text/plain", "application/x-ndjson")
_JSON = "application/json"


def token_type(symbols: Symbols, constants: Constants, signal: Signal, name: Node, handler: Handler) -> str | None:
    """None where the route sends no tokens, or sends them as events, which its media type already shows."""
    code = " ".join(part.text for part in handler.trail)
    if FILE_WORDS.search(handler.address.path + code) or (signal.needs_type and _is_given_no_generator(symbols, name)):
        return None
    types = _response_types(symbols, constants, name, handler)
    # An upstream's events can be passed on with its own headers.
    if EVENT_STREAM in types or (EVENT_STREAM in code and not types):
        return None
    # JSON beside another type is for errors.
    written = min(types, key=lambda one: one == _JSON, default=None)
    if written and _is_declared(name, handler):
        return written
    asks_model = bool(ASKS_MODEL.search(code))
    if not (asks_model or _is_named_like_answer(handler.address.path)):
        return None
    if signal.needs_type:
        return written if written in _TOKEN_TYPES or (asks_model and written == _JSON) else None
    return written or signal.content_type


def _response_types(symbols: Symbols, constants: Constants, name: Node, handler: Handler) -> list[str]:
    call = call_of(name)
    own = told_to(symbols, constants, call) if call else None
    others = [found for part in handler.trail for found in set_in(symbols, part)]
    if own:
        return [own, *(found for found, _ in others if found == EVENT_STREAM)]
    return [found for found, literal in others if not _is_for_whole_body(literal)]


def _is_for_whole_body(literal: Node) -> bool:
    """It labels another response, whose body is spelled out or serialised: most often an error."""
    call = next((outer.call for outer in literal.ancestors() if outer.call), None)
    is_response = call and call.name.endswith("Response") and call.args
    return bool(call and is_response and re.match(r"""f?["'`]|JSON\.|json\.""", call.args[0].text))


def _is_given_no_generator(symbols: Symbols, name: Node) -> bool:
    """Python's plain response classes stream only what a generator gives them."""
    if name.file.language != PYTHON:
        return False
    call = call_of(name)
    body = resolved(symbols, call.args[0]) if call and call.args else None
    if body and body.kind == "generator_expression":
        return False
    made = body.call if body else None
    function = function_called(symbols, made) if made else None
    return not (function and yields(function))


def _is_named_like_answer(path: str) -> bool:
    last_word = re.sub(r"[{:<\[][^/]*", "", path).rstrip("/").rpartition("/")[2]
    is_below_one = ANSWER_WORDS.search(path) and re.search("stream|message|send", last_word)
    return bool(ANSWER_WORDS.search(last_word) or is_below_one)


def _is_declared(name: Node, handler: Handler) -> bool:
    own = Endpoint("", ()).at(handler.address)
    streams = (stream for stream in name.file.codebase.declared if own.method in (None, stream.method))
    return any(ends_alike(own.path or "", stream.path or "") for stream in streams)
