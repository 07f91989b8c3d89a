"""JavaScript's HTTP clients and model SDKs: which calls ask an upstream, and under which limits."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from sselint.app.constants import Constants, assigned_to
from sselint.app.evaluation import Evaluator
from sselint.app.files import SourceFile
from sselint.app.options import options_of, resolved
from sselint.app.script_values import Object, limit_in_seconds
from sselint.app.symbols import Symbols
from sselint.app.syntax import FUNCTIONS, NAMES, Call, Node, syntax_of
from sselint.model import Limit, Origin, Setting
from sselint.model.regexes import lazy_regex
from sselint.platforms.relays import bodies
from sselint.platforms.relays.relayed import Relayed, read_timeout, whole_timeout

# In a call's arguments: signs that it passes the client's request on, and that it asks for a stream.
_FORWARDS = lazy_regex(r"\b(?:req|request)\b(?:\.(?:body|url|originalUrl|raw|method)\b|(?![.\w]))|\.pathname\b")
_WORD = lazy_regex(rb"(?<![\w.])[A-Za-z_]\w*")
_ONLY_QUERY = lazy_regex(r"searchParams|\.query\b")
_ASKS_FOR_STREAM = lazy_regex(r"event-stream|stream[\"']?\s*:\s*true|[/:](?:stream\w*|sse|mcp)\b")
_NODE_CLIENTS = ("http.request", "https.request", "http.get", "https.get")
# A file without one of these asks no upstream.
NEEDLES = [b"fetch(", b"axios", b"undici", b"stream: true", b".stream(", b"ContentStream(", b"MessageStream("]
NEEDLES += [f"{name}(".encode() for name in _NODE_CLIENTS]
UNDICI_BODY_TIMEOUT = 300.0
_SDK_STREAMS = lazy_regex(r"(?:messages|completions|responses)\.stream|\.(?:generateContent|sendMessage)Stream")
# By method, which argument holds the options.
_AXIOS_OPTIONS_AT = {"request": 0, "get": 1, "post": 2, "put": 2, "patch": 2}
_NAMES_CLIENT = lazy_regex(r"(?i)axios|api|client|http|instance|request|upstream|backend")
_AXIOS_WHOLE = ("json", "text", "arraybuffer", "blob")
_SIGNAL = lazy_regex(rb"AbortSignal\.timeout\(")
_OWN_HEARTBEAT = lazy_regex(r"(?i)setInterval|keep_?alive\b|heartbeat|\bping\b")
_REMOVE_SIGNAL = "remove the signal from this request, or raise it to AbortSignal.timeout({seconds}_000)"


class Client(Enum):
    # It gives the body as it comes, reads it to its end, or gives the events in it.
    STREAMS = auto()
    READS_WHOLE = auto()
    SDK = auto()
    # Node's own, which gives the body to a callback and has no limit.
    CALLS_BACK = auto()


def may_ask_upstream(file: SourceFile) -> bool:
    return any(needle in file.data for needle in NEEDLES)


def client_of(symbols: Symbols, node: Node) -> Client | None:
    """None for a call that asks no upstream."""
    call = node.call
    assert call
    if call.name == "fetch":
        return None if call.receiver and call.receiver.text.endswith("ASSETS") else Client.STREAMS
    if call.name == "request" and _package_of(symbols, call.receiver or call.callee) == "undici":
        return Client.STREAMS
    if call.callee.text in _NODE_CLIENTS and _package_of(symbols, call.receiver or node).endswith(("http", "https")):
        return Client.CALLS_BACK
    if _SDK_STREAMS.search(call.callee.text[-40:]) and call.name.lower().endswith("stream"):
        return Client.SDK
    if call.name in ("create", "chat", "generate") and call.receiver:
        flag = options_of(symbols, call).get("stream")
        return Client.SDK if flag and flag.text == "true" else None
    options = _axios_options(symbols, call)
    if options is None:
        return None
    # Options that cannot be read may ask for a stream.
    at = _AXIOS_OPTIONS_AT[call.name] if call.receiver else len(call.args) - 1
    given = [resolved(symbols, arg) for arg in call.args[at:]]
    is_open = any(one.kind != "object" or any(part.kind == "spread_element" for part in one.children) for one in given)
    form = resolved(symbols, options["responseType"]).text if "responseType" in options else "json"
    return Client.STREAMS if is_open or form.strip("\"'") not in _AXIOS_WHOLE else Client.READS_WHOLE


def asks_for_stream(symbols: Symbols, call: Node) -> bool:
    return client_of(symbols, call) is Client.SDK or bool(_ASKS_FOR_STREAM.search(_spelled_out(symbols, call)))


def forwards_request(symbols: Symbols, call: Node) -> bool:
    return any(_FORWARDS.search(x) and not _ONLY_QUERY.search(x) for x in _spelled_out(symbols, call).split("\0"))


def _spelled_out(symbols: Symbols, node: Node, depth: int = 2) -> str:
    """An expression's text, with that of the variables in it."""
    texts = [node.text]
    words = _WORD.finditer(node.file.data, node.start, node.end) if depth else ()
    uses = (syntax_of(node.file).at(word.start()) for word in words)
    for use in {use.text: use for use in uses if use.kind in NAMES and not use.owner}.values():
        defined = symbols.local(use)
        value = assigned_to(defined) if defined else None
        if value and value.kind not in FUNCTIONS and not _ONLY_QUERY.search(value.text):
            texts.append(_spelled_out(symbols, value, depth - 1))
    return "\0".join(texts)


def _package_of(symbols: Symbols, name: Node) -> str:
    return next((entry.module for entry in symbols.modules.imports(name.file) if entry.alias == name.text), "")


def _axios_options(symbols: Symbols, call: Call) -> dict[str, Node] | None:
    """With those of its instance. None for a call that is not to axios."""
    if call.receiver and call.name not in _AXIOS_OPTIONS_AT:
        return None
    client = call.receiver or call.callee
    if not _NAMES_CLIENT.search(client.text[-40:]):
        return None
    if _package_of(symbols, client) == "axios":
        return options_of(symbols, call)
    made = resolved(symbols, client).call if call.receiver else None
    is_instance = made and made.name == "create" and made.receiver and _package_of(symbols, made.receiver) == "axios"
    return options_of(symbols, made) | options_of(symbols, call) if made and is_instance else None


def described(
    evaluator: Evaluator, constants: Constants, answers: Sequence[bodies.Value], *, is_worker: bool
) -> Relayed:
    """For responses that are made from an upstream's body. Faults are left to the caller."""
    calls = list(dict.fromkeys(fetch for answer in answers if (fetch := answer.body.lineage()[-1].fetch)))
    call, symbols = calls[0].call, evaluator.symbols
    assert call
    written = (one.call.keyword("url") or one.call.args[0] for one in calls if one.call and one.call.args)
    relayed = Relayed(calls[0].span, [url for node in written for url in constants.strings(node)])
    parsers = [answer.body.parser() for answer in answers]
    around = [calls[0], *(one for one in calls[0].ancestors() if one.kind in FUNCTIONS)][-1]
    relayed.parses = parsers[0].span if parsers[0] and all(parsers) and not _OWN_HEARTBEAT.search(around.text) else None
    relayed.keeps_headers = all(_keeps_headers(answer) for answer in answers)
    options = _axios_options(symbols, call)
    # workerd passes an untouched body on by itself, out of the signal's reach.
    if not is_worker or any(answer.body.source for answer in answers):
        relayed.total = _signal_limit(evaluator, (options or options_of(symbols, call)).get("signal"))
    if options is not None:
        relayed.idle = _axios_limit(evaluator, options)
    elif not (is_worker or b"Deno." in calls[0].file.data or client_of(symbols, calls[0]) is Client.CALLS_BACK):
        relayed.idle = _undici_limit(evaluator, calls[0], options_of(symbols, call))
    return relayed


def _keeps_headers(answer: bodies.Value) -> bool:
    made = answer.response.call if answer.response else None
    if made is None:
        return not answer.body.is_sink and answer.body.fetch is not None
    return any(arg.kind != "object" or re.search(r"\.headers\b(?!\.get)", arg.text) for arg in made.args[1:])


def _signal_limit(evaluator: Evaluator, signal: Node | None) -> Limit | None:
    signal = signal and resolved(evaluator.symbols, signal)
    found = _SIGNAL.search(signal.file.data, signal.start, signal.end) if signal else None
    node = syntax_of(signal.file).at(found.end() - 1).parent if signal and found else None
    milliseconds = evaluator.value(node.call.args[0]) if node and node.call and node.call.args else None
    if node is None or not isinstance(milliseconds, float):
        return None
    setting = limit_in_seconds("AbortSignal.timeout", milliseconds, node, "also covers the body")
    return setting and whole_timeout(setting, _REMOVE_SIGNAL)


def _axios_limit(evaluator: Evaluator, options: dict[str, Node]) -> Limit | None:
    """It is follow-redirects that leaves the limit on the socket."""
    place, redirects = options.get("timeout"), options.get("maxRedirects")
    if place is None or (redirects and redirects.text == "0"):
        return None
    setting = limit_in_seconds("axios's timeout", evaluator.value(place), place, "also limits each silence in the body")
    return setting and read_timeout(setting, "give this request timeout: 0")


def _undici_limit(evaluator: Evaluator, call: Node, options: dict[str, Node]) -> Limit | None:
    """Node's fetch is undici, and the SDKs use it."""
    change = "give the request a dispatcher: new Agent({ bodyTimeout: 0 }), from undici"
    dispatcher = options.get("dispatcher") or options.get("fetchOptions")
    agent = resolved(evaluator.symbols, dispatcher).call if dispatcher else None
    given = Object().take(evaluator.value(agent.args[-1])) if agent and agent.args else Object()
    if place := options.get("bodyTimeout") or given.places.get("bodyTimeout"):
        value = evaluator.value(place) if "bodyTimeout" in options else given["bodyTimeout"]
        setting = limit_in_seconds("bodyTimeout", value, place)
        return setting and read_timeout(setting, "set bodyTimeout: 0")
    if call.file.codebase.holding(call.file.language, b"bodyTimeout"):
        return None
    default = Setting("fetch's bodyTimeout", UNDICI_BODY_TIMEOUT, Origin.DEFAULT, call.span, "the default")
    return read_timeout(default, change)
