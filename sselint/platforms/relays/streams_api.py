"""What HTTP clients, SDKs, Response, Node's `res` and the two kinds of streams do to a body."""

from sselint.app.symbols import Symbols
from sselint.app.syntax import FUNCTIONS, Call, Node
from sselint.model import Request, Span
from sselint.model.regexes import lazy_regex
from sselint.platforms.relays.bodies import Body, Fault, Form, Harm, Value, strongest
from sselint.platforms.relays.clients import Client, asks_for_stream, client_of, forwards_request
from sselint.platforms.relays.flow import MAX_STEPS, Flow, TooComplex, one_of
from sselint.platforms.relays.guards import Guards

_WHOLE_READS = frozenset({"text", "json", "arrayBuffer", "blob", "bytes", "formData"})
_SDK_WHOLE_READS = frozenset({"finalMessage", "finalText", "finalContent", "finalChatCompletion", "finalResponse"})
# Node's `stream/consumers`.
_CONSUMERS = frozenset({"text", "buffer", "arrayBuffer"})
_SINK_NAMES = frozenset({"res", "resp", "response", "reply"})
# Hono's helpers, whose callback is given the response to write to.
_HONO_STREAMS = frozenset({"streamSSE", "streamText", "stream"})
_PIPES = frozenset({"TransformStream", "IdentityTransformStream", "FixedLengthStream"})
_SETS_ENCODING = lazy_regex(r"""(?i)["']content-encoding["']\s*[,:]\s*["'](?:gzip|br)["']""")

Outcome = tuple[list[Value], list[Fault]]


def outcome_of(symbols: Symbols, handler: Node, request: Request, place: Span) -> Outcome:
    """A handler is followed again only for a request that would take another branch of it."""
    project, guards = symbols.codebase.project, Guards(symbols, request)
    known: list[tuple[Guards, Outcome]] = project.memo(HandlerRun).setdefault((symbols, handler), [])
    if outcome := next((outcome for earlier, outcome in known if guards.agrees_with(earlier)), None):
        return outcome
    try:
        outcome = HandlerRun(symbols, guards).outcome(handler)
    except TooComplex:
        outcome = [], []
        project.skip(f"this handler is nested too deeply, or takes more than {MAX_STEPS:,} steps to follow", place)
    known.append((guards, outcome))
    return outcome


class HandlerRun(Flow):
    """One handler answering one stream."""

    def __init__(self, symbols: Symbols, guards: Guards) -> None:
        super().__init__(symbols, guards)
        self._responses: list[Value | None] = []
        self._fetched: list[Body] = []
        self._encodings: list[Fault] = []
        self._sink, self._written_whole = Value(Body()), list[Value | None]()
        self._sink.body.is_sink = True

    def outcome(self, handler: Node) -> Outcome:
        """The responses that are made from an upstream's body, and what holds them up. Raises TooComplex."""
        given = [self._sink if parameter.text in _SINK_NAMES else None for parameter in handler.parameters]
        returned = self.run(handler, given, blocking=True)
        # Beside events of its own, what a handler has read whole is only an ingredient.
        written = [] if self._sink.body.has_own_events else self._written_whole
        answers = list(filter(None, returned + self._responses + written))
        for answer in answers:
            # A handler that stalls on its own pipe never gets to the write that would tie the pipe to the upstream.
            if answer.body.faults and not answer.body.lineage()[-1].fetch and self._fetched:
                answer.body.lineage()[-1].source = self._fetched[-1]
        answers = [answer for answer in answers if answer.body.lineage()[-1].fetch]
        live = [answer for answer in answers if answer.form is Form.LIVE]
        faults = [fault for answer in live for fault in answer.body.all_faults()]
        # Where one branch streams and nothing says which the stream takes, it is taken to be that one.
        faults += self._encodings if live else [answer.cause for answer in answers if answer.cause]
        return live or answers, faults

    def call(self, node: Node, awaited: bool) -> Value | None:
        call = node.call
        assert call
        if node.kind == "new_expression":
            return self._constructed(node, call)
        if client := client_of(self._symbols, node):
            self._fetched.append(body := Body(node))
            body.parsers += [node] * (client is Client.SDK)
            if client is Client.CALLS_BACK:
                for callback in call.args[-1:]:
                    self.run_named(callback, [Value(body)], blocking=False)
                return None
            is_whole = client is Client.READS_WHOLE
            return Value(body, Form.WHOLE, Fault(Harm.READS_WHOLE, node)) if is_whole else Value(body)
        if call.name in _HONO_STREAMS and not call.receiver and call.args[1:] and call.args[1].kind in FUNCTIONS:
            self.run(call.args[1], [self._sink], blocking=False)
            return None
        is_chain = call.name in ("then", "catch", "finally")
        receiver = self.value(call.receiver, awaited=awaited and is_chain)
        if is_chain:
            is_then = call.name == "then" and call.args
            results = self.run_named(call.args[0], [receiver], blocking=awaited) if is_then else None
            return receiver if results is None else one_of(results)
        if call.name == "respondWith":
            self._responses += [self.value(arg, awaited=True) for arg in call.args]
            return None
        # `await Promise.all([...])` waits for what it is given.
        args = [self.value(arg, awaited=awaited and call.name in ("all", "allSettled")) for arg in call.args]
        if receiver and receiver.body.is_sink:
            sent = next(iter(args), None)
            return self._on_sink(call, sent._replace(response=node) if sent and sent.form is Form.WHOLE else sent)
        if call.name == "pipeline" and self._sink in args:
            self.respond(args[0])
            return None
        if call.name in _CONSUMERS and not call.receiver and args and args[0] and args[0].form is Form.LIVE:
            return Value(args[0].body, Form.WHOLE, Fault(Harm.READS_WHOLE, node))
        if call.callee.text == "JSON.parse" and args and args[0] and args[0].form is Form.CHUNK:
            return args[0]._replace(parser=node)
        if receiver and receiver.form is Form.LIVE:
            return self._on_body(node, call, receiver, args, awaited and self.blocking)
        if call.name in ("push", "unshift") and call.receiver:
            self.gather(call.receiver, strongest(args), node)
            return None
        if call.name in ("set", "append"):
            self._note_encoding(node)
        results = None if receiver else self.run_named(call.callee, args, blocking=awaited)
        if results is not None:
            return one_of(results)
        if self._sink in args:
            # What is out of sight is taken to pass each chunk on.
            for value in (value for value in args if value != self._sink):
                self._on_sink(call._replace(name="write"), value)
            return None
        for callback in (arg for arg in call.args if arg.kind in FUNCTIONS):
            args.append(one_of(self.run(callback, [receiver], blocking=False)))
        return strongest([receiver, *args])

    def respond(self, value: Value | None) -> None:
        self._responses.append(value)

    def _on_sink(self, call: Call, value: Value | None) -> Value:
        sink = self._sink.body
        if call.name in ("end", "send", "json") or (value and value.form is Form.LIVE):
            self.respond(value)
        elif call.name in ("write", "writeSSE") and value and value.form is Form.CHUNK:
            sink.source = value.body
            sink.parsers.append(value.parser)
            self.respond(self._sink)
        elif call.name in ("write", "writeSSE") and value:
            fetch = value.body.lineage()[-1].fetch
            is_text = value.cause and value.cause.node.text.endswith(".text()")
            if fetch and (
                asks_for_stream(self._symbols, fetch) or (is_text and forwards_request(self._symbols, fetch))
            ):
                self._written_whole.append(value)
        elif call.name in ("write", "writeSSE") and call.args and "DONE" not in call.args[0].text:
            sink.has_own_events = True
        return self._sink

    def _note_encoding(self, node: Node) -> None:
        if _SETS_ENCODING.search(node.text) and "encodeBody" not in node.file.data.decode("utf-8", "replace"):
            self._encodings.append(Fault(Harm.ENCODES, node))

    def _constructed(self, node: Node, call: Call) -> Value | None:
        if call.name.endswith("Response"):
            for options in call.args[1:]:
                self._note_encoding(options)
            value = self.value(call.args[0]) if call.args else None
            return value and value._replace(response=node)
        body = Body()
        if call.name == "CompressionStream":
            body.faults.append(Fault(Harm.COMPRESSES, node))
        elif call.name in _PIPES:
            body.transformer, body.is_writable = call.keywords, True
        elif call.name == "EventSourceParserStream":
            body.parsers.append(node)
        elif call.name == "ReadableStream":
            for function in filter(None, map(call.keywords.get, ("start", "pull"))):
                self.run_named(function, [Value(body)], blocking=False)
        else:
            return strongest([self.value(arg) for arg in call.args])
        return Value(body)

    def _on_body(self, node: Node, call: Call, receiver: Value, args: list[Value | None], blocks: bool) -> Value | None:
        body, first = receiver.body, next(iter(args), None)
        if call.name in _WHOLE_READS | _SDK_WHOLE_READS:
            # A split after a JavaScript transform has a queue of its own, so the other branch goes on.
            if body.shared and (blocks or body.fetch):
                body.faults.append(Fault(Harm.READS_WHOLE if blocks else Harm.READS_COPY, node))
            return Value(body, Form.WHOLE, Fault(Harm.READS_WHOLE, node))
        if call.name in ("clone", "tee"):
            body.shared = True
        elif call.name == "read":
            return Value(body, Form.CHUNK)
        elif call.name == "asResponse":
            body.parsers.clear()
        elif call.name in ("on", "once") and call.args[1:]:
            has_chunks = call.args[0].text[1:-1] in ("data", "text", "content", "chunk", "streamEvent")
            if has_chunks or call.args[0].text[1:-1] == "end":
                self.run_named(call.args[1], [Value(body, Form.CHUNK)] * has_chunks, blocking=False)
        elif call.name in ("pipe", "pipeTo") and first == self._sink:
            self.respond(receiver)
            return None
        elif call.name in ("pipeThrough", "pipeTo"):
            target = first.body if first else Body()
            self._connect(body, target)
            if call.name == "pipeTo" and blocks and target.is_writable:
                target.faults.append(Fault(Harm.AWAITS_PIPE, node))
            return Value(target) if call.name == "pipeThrough" else None
        elif call.name in ("write", "enqueue"):
            if call.name == "write" and blocks and body.is_writable:
                body.faults.append(Fault(Harm.AWAITS_PIPE, node))
            elif self.blocking and self._looping and first and first.form is Form.CHUNK:
                body.faults.append(Fault(Harm.DRAINS, node))
            body.has_own_events |= first is None and not any("DONE" in arg.text for arg in call.args)
            # An event stream is not JSON, so a document that is written into a stream of its own is only an ingredient.
            is_document = first and first.cause and first.cause.node.call and first.cause.node.call.name == "json"
            if first and first.body is not body and not is_document:
                body.source = first.body
                body.written_whole += filter(None, [first.cause])
                body.flows = body.flows or first.form is Form.CHUNK
                body.parsers.append(first.parser)
            return None
        return receiver

    def _connect(self, source: Body, target: Body) -> None:
        target.source = source
        transform, flush = target.transformer.get("transform"), target.transformer.get("flush")
        # A transformer that is out of sight, or absent, passes each chunk on.
        chunk = Value(source, Form.CHUNK)
        if not transform or self.run_named(transform, [chunk, Value(target)], blocking=False) is None:
            target.flows = True
        if flush:
            self.run_named(flush, [Value(target)], blocking=False)
