"""The stream's handler, where it passes an upstream's stream on."""

import re
from collections.abc import Iterator

from sselint.app.search import endpoints_of
from sselint.app.syntax import FUNCTIONS, Node
from sselint.model import Buffering, Compression, Origin, Setting
from sselint.platforms.apps.hop import AppHop
from sselint.platforms.apps.node.stream import NodeStream
from sselint.platforms.apps.relay import relay_hops
from sselint.platforms.relays.bodies import Fault, Form, Harm, Value
from sselint.platforms.relays.clients import NEEDLES, asks_for_stream, described, forwards_request
from sselint.platforms.relays.entries import function_of, wrangler_file
from sselint.platforms.relays.platform import Relay
from sselint.platforms.relays.relayed import Relayed, reads_whole
from sselint.platforms.relays.streams_api import outcome_of

_TAKES_ANY_PATH = re.compile(
    rb"""(?:createServer|\.use|\.all)\((?=\s*(?:["']/?\{?\*[\w}]*["'],\s*)?(?:async|\(|func|\w+\)))"""
)
_PASSES_URL = re.compile(r"\breq\w*\.(?:url|originalUrl|path)\b")
_AS_IT_IS = re.compile(r"(?:Buffer\.from\()?(?:await )?[\w.]+(?:\(\))?\)?")
_BLOCKS, _BRANCHES = frozenset({"statement_block"}), frozenset({"if_statement", "catch_clause"})
_PASS_ON = (
    "pass each chunk on as it comes: Readable.fromWeb(upstream.body).pipe(res), or return new Response(upstream.body)"
)


def hops(stream: NodeStream) -> Iterator[AppHop]:
    app = stream.app
    for handler in _handlers(stream) if stream.files(*NEEDLES) else ():
        answers, faults = outcome_of(app.symbols, handler, app.request, handler.span)
        answers = [answer for answer in answers if _is_the_stream(stream, answer)]
        if not answers or wrangler_file(handler.file):
            continue
        relayed = described(stream.evaluator(), app.constants, answers, is_worker=False)
        # One that routes by itself, as a Worker does, is a proxy in its own right.
        if relayed.call not in app.project.shared.get(Relay, ()):
            for fault in faults if answers[0].form is Form.LIVE else filter(None, [answers[0].cause]):
                _note(relayed, fault)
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
            yield from (
                [function] if function and function.kind in FUNCTIONS and _PASSES_URL.search(function.text) else ()
            )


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


def _note(relayed: Relayed, fault: Fault) -> None:
    harm, span = fault.harm, fault.node.span
    if harm is Harm.COMPRESSES:
        setting = Setting("CompressionStream", True, Origin.EXPLICIT, span, "is not flushed after an event")
        relayed.compression = Compression("relay-compression", setting, True, True, "leave the stream uncompressed")
    elif harm is Harm.AWAITS_PIPE:
        setting = Setting("the write", True, Origin.EXPLICIT, span, "finishes only when the client reads")
        change = "start the writing without await, and return the response at once"
        relayed.buffering = Buffering("relay-awaited-pipe", setting, True, f"the handler {harm.value}", change)
    elif harm in (Harm.READS_WHOLE, Harm.COLLECTS, Harm.DRAINS):
        is_axios = "axios" in fault.node.file.data.decode(errors="replace") and span == relayed.call
        change = 'give the request responseType: "stream", and pipe its data to the response' if is_axios else _PASS_ON
        relayed.buffering = relayed.buffering or reads_whole(span, change, harm.value)
