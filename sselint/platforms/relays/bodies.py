"""What a handler's values have to do with an upstream's body."""

from enum import Enum
from typing import NamedTuple

from sselint.app.syntax import Node


class Harm(Enum):
    READS_WHOLE = "reads the whole upstream body before it answers"
    COLLECTS = "collects the upstream's chunks, and passes them on only at the end"
    DRAINS = "goes through the upstream's stream to its end before it returns the response"
    READS_COPY = "reads a copy of the upstream body to its end in the background"
    AWAITS_PIPE = "waits for a write to a pipe before it returns the pipe's readable side"
    COMPRESSES = "pipes the stream through a CompressionStream"
    ENCODES = "sets Content-Encoding on the stream"


class Fault(NamedTuple):
    harm: Harm
    node: Node


class Body:
    """One stream of bytes: an upstream's, or one that the handler makes."""

    def __init__(self, fetch: Node | None = None, source: "Body | None" = None) -> None:
        self.fetch = fetch
        # What is written into this one.
        self.source = source
        # Cloned or split, so that it has two readers.
        self.shared = False
        # What spoils it for every reader.
        self.faults: list[Fault] = []
        # What was written into it whole, and whether anything was written chunk by chunk.
        self.written_whole: list[Fault] = []
        self.flows = False
        # A TransformStream's `transform` and `flush`.
        self.transformer: dict[str, Node] = {}
        self.is_writable = False
        # It is the response itself, as Node's `res` is, and whether the handler writes anything else to it.
        self.is_sink = self.has_own_events = False
        # For each way that chunks get into it, what has parsed them. None for one that takes the bytes as they come.
        self.parsers: list[Node | None] = []

    def lineage(self) -> "list[Body]":
        """This one, then what feeds it, back to the upstream's."""
        bodies = [self]
        while (source := bodies[-1].source) and source not in bodies:
            bodies.append(source)
        return bodies

    def parser(self) -> Node | None:
        """What leaves the upstream's comments out."""
        return next((body.parsers[0] for body in self.lineage() if body.parsers and all(body.parsers)), None)

    def all_faults(self) -> list[Fault]:
        bodies = self.lineage()
        # An SDK's answer that is collected beside other events is only an ingredient.
        held = [body for body in bodies if not (body.flows or (body.has_own_events and bodies[-1].parsers))]
        return [fault for body in bodies for fault in body.faults + body.written_whole * (body in held)]


class Form(Enum):
    # A response, its body, or a reader or writer of it.
    LIVE = 1
    # One piece, or something made from one.
    CHUNK = 2
    # Something that exists only once the body has ended.
    WHOLE = 3


class Value(NamedTuple):
    body: Body
    form: Form = Form.LIVE
    # How a WHOLE value came to be.
    cause: Fault | None = None
    # The last `new Response` that was made around it, or the call that sends it whole.
    response: Node | None = None
    # What has made an event's value of a CHUNK.
    parser: Node | None = None


def strongest(values: list[Value | None]) -> Value | None:
    """What something made from all of these amounts to."""
    return max(filter(None, values), key=lambda value: value.form.value, default=None)
