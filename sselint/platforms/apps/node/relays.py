"""The stream's handler, where it passes an upstream's stream on."""

import re
from collections.abc import Iterator

from sselint.app.search import endpoints_of
from sselint.app.syntax import Node
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.hop import AppHop
from sselint.platforms.apps.node.stream import NodeStream
from sselint.platforms.apps.relay import relay_hops
from sselint.platforms.relays.bodies import Form, Value
from sselint.platforms.relays.clients import NEEDLES, asks_for_stream, described, forwards_request
from sselint.platforms.relays.entries import function_of, wrangler_file
from sselint.platforms.relays.relayed import Relayed
from sselint.platforms.relays.streams_api import outcome_of

_TAKES_ANY_PATH = lazy_regex(
    rb"""(?:createServer|\.use|\.all)\((?=\s*(?:["']/?\{?\*[\w}]*["'],\s*)?(?:async|\(|func|\w+\)))"""
)
_PASSES_URL = lazy_regex(r"\breq\w*\.(?:url|originalUrl|path)\b")
_AS_IT_IS = lazy_regex(r"(?:Buffer\.\w+\()?(?:await )?[\w.]+(?:\(\W*\))?\)?")
_BLOCKS, _BRANCHES = frozenset({"statement_block"}), frozenset({"if_statement", "catch_clause"})
_PASS_ON = "Readable.fromWeb(upstream.body).pipe(res), or return new Response(upstream.body)"
_PIPE_AXIOS = 'give the request responseType: "stream", and pipe its data to the response'


def hops(stream: NodeStream) -> Iterator[AppHop]:
    app = stream.app
    for handler in _handlers(stream) if stream.files(*NEEDLES) else ():
        answers, faults = outcome_of(app.symbols, handler, app.request, handler.span)
        answers = [answer for answer in answers if _is_the_stream(stream, answer)]
        if not answers or wrangler_file(handler.file):
            continue
        relayed = described(stream.evaluator(), app.constants, answers, is_worker=False)
        # One that routes by itself, as a Worker does, is a proxy in its own right.
        if relayed.call not in app.project.memo(Relayed):
            for fault in faults if answers[0].form is Form.LIVE else filter(None, [answers[0].cause]):
                relayed.add(fault, _PIPE_AXIOS if fault.node.span == relayed.call else _PASS_ON)
            yield from relay_hops(app, relayed)
            return


def _handlers(stream: NodeStream) -> Iterator[Node]:
    """For a declared stream that has no route of its own, those that pass any URL on."""
    if stream.code:
        trail = (function_of(stream.app.symbols, code) for code in reversed(stream.code.trail))
        yield from dict.fromkeys(filter(None, trail))
        return
    for needle in (b"createServer(", b".use(", b".all("):
        for mark in stream.marks(needle, _TAKES_ANY_PATH):
            function = function_of(stream.app.symbols, mark.children[-1]) if mark.children else None
            if function and _PASSES_URL.search(function.text):
                yield function


def _is_the_stream(stream: NodeStream, answer: Value) -> bool:
    """A handler that streams also fetches documents, and makes its events of those."""
    symbols, body = stream.app.symbols, answer.body
    call = body.lineage()[-1].fetch
    assert call
    if asks_for_stream(symbols, call):
        return True
    if answer.form is Form.LIVE:
        return body.flows or body.is_sink or body.fetch is not None
    read = answer.cause.node.call if answer.cause else None
    is_document = answer.cause is None or (read and read.name in ("json", "get", "post"))
    # With no other code that streams, what the handler sends is all that a declared stream can be.
    is_all = stream.app.request.is_declared and stream.endpoint not in endpoints_of(stream.app.project)
    return is_all or (forwards_request(symbols, call) and not is_document) or _is_sent_as_events(stream, answer)


def _is_sent_as_events(stream: NodeStream, answer: Value) -> bool:
    """A body that is given the stream's media type as it is can only be the upstream's events."""
    sending, start = answer.response, stream.code and stream.code.start
    if not (sending and sending.call and sending.call.args and start) or re.search(r"data:|\.json\(", stream.text):
        return False
    block, branch = start.enclosing(_BLOCKS), sending.enclosing(_BRANCHES)
    is_labelled = block and block.holds(sending) and start.start < sending.end and not (branch and block.holds(branch))
    return bool(is_labelled and _AS_IT_IS.fullmatch(sending.call.args[0].text))
