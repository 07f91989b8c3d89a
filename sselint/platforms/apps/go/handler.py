"""What a Go handler itself does: whether it flushes, heeds its context, moves its deadline or ends on time."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from sselint.app.options import called_at
from sselint.app.syntax import FUNCTIONS, Node
from sselint.model import Origin, Setting
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.app import App
from sselint.platforms.apps.go.flow import At
from sselint.platforms.apps.go.middleware import time_left
from sselint.platforms.apps.go.names import assigned, calls_in, found_in, selected, taker_of
from sselint.platforms.apps.go.stream import GoStream, takes_request

LOOPS = frozenset({"for_statement"})
_WRITES = ("Write", "WriteString", "SSEvent", "Data", "Blob")
_WRITES_TO = lazy_regex(r"fmt\.Fprint|io\.(?:WriteString|Copy)")
_CONTROLLER = "net/http.NewResponseController"
_NEVER_FLUSHES = lazy_regex(rf"net/http\.(?:Error|NotFound|SetCookie|MaxBytesReader)|encoding/json\.|{_CONTROLLER}")
_FLUSHES = lazy_regex(r"Flush|Stream$|Hijack")
_WAITS = lazy_regex(r"<-|\bSleep\(|\.(?:Recv|Scan|Read\w*)\(")
_LOGS = lazy_regex(r"(?i)\b\w*(?:log|zap|trace|span)\w*\.|\.Value$")
_IS_SOCKET = lazy_regex(r"(?i)conn$|^ws$|socket")
_MAX_CALLS = 4


def _lifting(app: App) -> dict[Node, list[Node]]:
    """The places that move a response's write deadline, at once or through helpers, by their functions."""
    stream, found = GoStream(app), set[Node]()
    for call in (one for root in stream.sources(b"SetWriteDeadline(") for one in calls_in(root, "SetWriteDeadline")):
        owner = call.call and call.call.receiver
        if owner and not _is_socket(stream, owner):
            found.add(call)
    layer = set(found)
    for _ in range(_MAX_CALLS):
        functions = set(map(_outermost, layer))
        layer = {place for function in functions for place in _running(stream, function)} - found
        found |= layer
    return grouped((_outermost(place), place) for place in found)


def _is_socket(stream: GoStream, owner: Node) -> bool:
    """Whatever its name, what is asserted to have the method is most often the ResponseWriter."""
    name = stream.names.definition(owner)
    given = assigned(name) if name else None
    words = [owner.text] * (not given or given[0].kind != "type_assertion_expression")
    return any(map(_IS_SOCKET.search, [*words, str(stream.names.type_of(owner))]))


def _outermost(node: Node) -> Node:
    return [node, *(one for one in node.ancestors() if one.kind in FUNCTIONS)][-1]


def _running(stream: GoStream, function: Node) -> list[Node]:
    """A writer that renews the deadline does so for whoever makes one."""
    name = function.field("name")
    owner = stream.names.owner(name) if name and name.text in ("Write", "Flush") else None
    return stream.names.occurrences(owner) if owner else stream.flow.callers(function)


class Handler:
    def __init__(self, stream: GoStream, start: Node | None, functions: Sequence[Node]) -> None:
        """`functions` lead from `start` to the route. There are none where a library answers."""
        self._stream, self._flow, self.start, self.functions = stream, stream.flow, start, functions

    @cached_property
    def lifts(self) -> dict[Node, list[Node]]:
        return self._stream.app.shared(_lifting)

    def lifts_in(self, function: Node) -> list[Node]:
        """The places in a function that move the deadline for this request."""
        places = (place for place in self.lifts.get(_outermost(function), ()) if function.holds(place))
        return [place for place in places if not self._stream.values.rules_out(place, ())]

    def single_deadline(self, places: Sequence[Node]) -> Setting[float] | None:
        """Where the deadline is only set once, to a time that is known."""
        if len(places) != 1 or not (call := places[0].call) or call.name != "SetWriteDeadline" or not call.args:
            return None
        is_once = places[0].enclosing(FUNCTIONS) in self.functions[-1:] and not places[0].enclosing(LOOPS)
        return self._limit(places[0], call.args[0]) if is_once else None

    def _limit(self, place: Node, time: Node) -> Setting[float] | None:
        seconds = time_left(self._stream.values, At(time))
        return Setting("the handler's limit", seconds, Origin.EXPLICIT, place.span) if seconds else None

    def own_limit(self) -> Setting[float] | None:
        """A timer or context that is made before the stream's loop, and that ends it."""
        # A helper that returns something, as one that waits for a slot does, is not the whole stream.
        whole = [
            one for one in self.functions if not one.field("result") or "echo.Context" in one.field_text("parameters")
        ]
        for call in (one for code in whole for one in calls_in(code, "WithTimeout|After|NewTimer")):
            if not self._stream.names.qualified(call).startswith(("context.", "time.")) or call.enclosing(LOOPS):
                continue
            uses = [one.node for one in self._flow.aliases(At(call))]
            if any(member[1] == "Reset" for member in filter(None, map(selected, uses))):
                continue
            if call.call and call.call.args and any(map(self._ends_stream, uses)):
                return self._limit(call, call.call.args[-1])
        return None

    def _ends_stream(self, use: Node) -> bool:
        """Whether it is awaited, to return, in a loop that also uses the response."""
        case, loop = use.enclosing(frozenset({"communication_case"})), use.enclosing(LOOPS)
        waits = case.field("communication") if case else None
        if not (case and loop and waits and waits.holds(use) and re.search(r"\breturn\b", case.text)):
            return False
        return any(loop.holds(one.node) and not case.holds(one.node) for one in self._writers)

    @cached_property
    def _writers(self) -> list[At]:
        """Each expression that holds the ResponseWriter, or the framework's context, also in helpers."""
        function = next(filter(takes_request, reversed(self.functions)), None)
        parameters = function.parameters if function else []
        own = (one for one in parameters if one.parent and re.search(r"Writer|(?:gin|echo)\.Context", one.parent.text))
        pending = [At(use) for one in own for use in self._stream.names.occurrences(one)[1:]]
        found: dict[At, None] = {}
        while pending:
            for alias in (one for one in self._flow.aliases(pending.pop()) if one not in found):
                found[alias] = None
                if (member := selected(alias.node)) and member[1] in ("Writer", "Response"):
                    pending.append(At(called_at(member[0]) or member[0], alias.stack))
                elif (taker := taker_of(alias.node)) and self._stream.names.qualified(taker) == _CONTROLLER:
                    pending.append(At(taker, alias.stack))
        return list(found)

    @cached_property
    def reach(self) -> list[Node]:
        """Its functions, and the helpers that get the writer."""
        helpers = (one.node.enclosing(FUNCTIONS) for one in self._writers)
        return list(dict.fromkeys([*self.functions, *filter(None, helpers)]))

    def heeds_context(self) -> bool:
        """Whether the end of the request's context ends the stream. A library's handler is taken to heed it."""
        if not self.functions:
            return True
        if any(any(calls_in(code, "WithoutCancel")) for code in self.reach):
            return False
        made = (call for code in self.reach for call in calls_in(code, "Context") if call.call and not call.call.args)
        for use, *_ in (one for call in made for one in self._flow.aliases(At(call))):
            member, given_to = selected(use), taker_of(use)
            is_given = given_to and given_to.call and not _LOGS.search(given_to.call.callee.text)
            if is_given or (member and member[1] in ("Done", "Err")):
                return True
        return any(any(calls_in(code, "ServeHTTP")) for code in self.functions[:1])

    def needs_flusher(self) -> bool:
        """Whether it flushes only through `w.(http.Flusher)`, which does not look behind a wrapper."""
        asserts = any(
            one.node.kind == "type_assertion_expression" and "Flusher" in one.node.text for one in self._writers
        )
        return asserts and not any(any(found_in(code, rb"NewResponseController|Unwrap")) for code in self.reach)

    @cached_property
    def writes(self) -> list[At]:
        """The calls that write to the response."""
        writes = []
        for node, stack, _ in self._writers:
            member, given_to = selected(node), taker_of(node)
            if member and member[1] in _WRITES:
                writes.append(At(called_at(member[0]) or member[0], stack))
            elif given_to and _WRITES_TO.match(self._stream.names.qualified(given_to)):
                writes.append(At(given_to, stack))
        return writes

    def streams_at(self, place: Node) -> bool:
        """Whether a place can come after the start of the stream. A route that only the user says streams has none."""
        start = self.start
        if start is None or not any(code.holds(start) for code in self.functions):
            return True
        block = start.enclosing(frozenset({"block"}))
        return bool(block and block.holds(place) and place.end >= start.start)

    def unflushed_write(self) -> Node | None:
        """A write after which the handler waits, where nothing that gets the writer can flush it."""
        flushes = [one.node.parent or one.node for one in self._writers if self._may_flush(one)]
        flushes += (call.children[0] for code in self.reach for call in calls_in(code, r"\w*Flush\w*"))
        unflushed = (one for one in self.writes if all(_sends_only_headers(flush, one.node) for flush in flushes))
        return next((one.node for one in unflushed if any(map(self._waits, _places(one)))), None)

    def _may_flush(self, writer: At) -> bool:
        node, stack, _ = writer
        if member := selected(node):
            return bool(_FLUSHES.search(member[1]))
        if given_to := taker_of(node):
            name = self._stream.names.qualified(given_to)
            return not (_WRITES_TO.match(name) or _NEVER_FLUSHES.match(name) or self._flow.callees(given_to, stack))
        holders = (node, node.parent, node.parent and node.parent.parent)
        return any(one and one.kind in ("literal_element", "send_statement", "assignment_statement") for one in holders)

    def _waits(self, place: Node) -> bool:
        """An answer that is written at one go needs no flush."""
        loop, call = place.enclosing(LOOPS), place.call
        if call and call.name == "Copy" and re.search(r"(?i)(?:res|up)\w*\.Body\)$", place.text):
            return self.streams_at(place)
        ranged = loop.children[0].field("right") if loop else None
        made = (one.node.parent or one.node for one in (self._flow.origins(At(ranged)) if ranged else ()))
        return any(re.search(r"\bchan\b", one.text[:200]) for one in made) or bool(loop and _WAITS.search(loop.text))


def _sends_only_headers(flush: Node, write: Node) -> bool:
    """Whether it is a plain `Flush()` that runs once, before the write."""
    is_once = flush.text.endswith(".Flush") and called_at(flush) and not flush.enclosing(LOOPS)
    function = flush.enclosing(FUNCTIONS)
    is_handler = function and function is write.enclosing(FUNCTIONS) and write.enclosing(LOOPS)
    return bool(is_once and is_handler and flush.end < write.start)


def _places(at: At) -> Iterator[Node]:
    return filter(None, (at.node, *(frame.call for frame in at.stack)))
