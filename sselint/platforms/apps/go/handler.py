"""What a Go handler itself does: whether it flushes, heeds its context, moves its deadline or ends on time."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from sselint.app.syntax import FUNCTIONS, Node
from sselint.model import Origin, Setting
from sselint.platforms.apps.app import App
from sselint.platforms.apps.go.flow import At
from sselint.platforms.apps.go.middleware import time_left
from sselint.platforms.apps.go.names import call_of, calls_in, found_in, selected
from sselint.platforms.apps.go.visit import Visit, takes_request

LOOPS = frozenset({"for_statement"})
# What is given the writer and only writes to it, and the members of a writer or a framework's context that do no more.
_ONLY_WRITES = re.compile(
    r"fmt\.Fprint|io\.(?:WriteString|Copy)|net/http\.(?:Error|NotFound|SetCookie)|encoding/json\."
)
_FLUSHES = re.compile(r"Flush|Stream$|Hijack")
_WAITS = re.compile(r"<-|\bSleep\(|\.(?:Recv|Scan|Read\w*)\(")
_LOGS = re.compile(r"(?i)\b\w*(?:log|zap|trace|span)\w*\.|\.Value$")
_MAX_CALLS = 4
_MAX_FUNCTIONS = 200


def _lifting(visit: Visit) -> dict[Node, Node]:
    """The places that move a response's write deadline, at once or through helpers, each with the call that does."""
    names, found = visit.names, dict[Node, Node]()
    for root in visit.sources(b"SetWriteDeadline("):
        for call in calls_in(root, "SetWriteDeadline"):
            owner = call.call.receiver if call.call else None
            if not re.search(r"(?i)conn$|^ws$|socket", f"{owner and owner.text}") and not re.search(
                "Conn$", str(owner and names.type_of(owner))
            ):
                found[call] = call
    layer = dict(found)
    for _ in range(_MAX_CALLS):
        callers = {}
        for place, call in list(layer.items())[:_MAX_FUNCTIONS]:
            function = [one for one in place.ancestors() if one.kind in FUNCTIONS][-1:]
            for one in function:
                callers |= dict.fromkeys(visit.flow.callers(one), call)
                # A writer that renews the deadline does so for whoever makes one.
                owner = names.owner(one.field("name") or one) if one.field_text("name") in ("Write", "Flush") else None
                callers |= dict.fromkeys(names.occurrences(owner) if owner else (), call)
        layer = {place: call for place, call in callers.items() if place not in found}
        found |= layer
    return found


class Handler:
    def __init__(self, visit: Visit, start: Node | None, functions: Sequence[Node]) -> None:
        """`functions` lead from `start` to the route. There are none where a library answers."""
        self._visit, self._flow, self._start, self.functions = visit, visit.flow, start, functions

    @cached_property
    def lifts(self) -> dict[Node, Node]:
        return self._visit.app.shared(_shared_lifting)

    def lifts_in(self, function: Node) -> list[Node]:
        """The places in a function that move the deadline for this request."""
        places = (place for place in self.lifts if function.holds(place))
        return [place for place in places if not self._visit.values.rules_out(place, ())]

    def single_deadline(self, places: Sequence[Node]) -> Setting[float] | None:
        """Where the deadline is only set once, to a time that is known."""
        if len(places) != 1 or not (call := places[0].call) or call.name != "SetWriteDeadline" or not call.args:
            return None
        is_once = places[0].enclosing(FUNCTIONS) in self.functions[-1:] and not places[0].enclosing(LOOPS)
        return self._limit(places[0], call.args[0]) if is_once else None

    def _limit(self, place: Node, time: Node) -> Setting[float] | None:
        seconds = time_left(self._visit.values, At(time))
        return Setting("the handler's limit", seconds, Origin.EXPLICIT, place.span) if seconds else None

    def own_limit(self) -> Setting[float] | None:
        """A timer or context that is made before the stream's loop, and that ends it."""
        for call in (one for code in self.functions for one in calls_in(code, "WithTimeout|After|NewTimer")):
            if not self._visit.names.qualified(call).startswith(("context.", "time.")) or call.enclosing(LOOPS):
                continue
            uses = [one.node for one in self._flow.aliases(At(call))]
            if any(member[1] == "Reset" for member in filter(None, map(selected, uses))):
                continue
            if call.call and call.call.args and any(map(_ends_loop, uses)):
                return self._limit(call, call.call.args[-1])
        return None

    @cached_property
    def _writers(self) -> list[At]:
        """Each expression that holds the ResponseWriter, or the framework's context, also in helpers."""
        function = next(filter(takes_request, reversed(self.functions)), None)
        parameters = function.parameters if function else []
        own = (one for one in parameters if one.parent and re.search(r"Writer|(?:gin|echo)\.Context", one.parent.text))
        pending = [At(use) for one in own for use in self._visit.names.occurrences(one)[1:]]
        found: dict[At, None] = {}
        while pending:
            for alias in (one for one in self._flow.aliases(pending.pop()) if one not in found):
                found[alias] = None
                if (member := selected(alias.node)) and member[1] in ("Writer", "Response"):
                    pending.append(At(call_of(member[0]) or member[0], alias.stack))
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
            member, holder = selected(use), use.parent.parent if use.parent else None
            is_given = holder and holder.call and use in holder.call.args and not _LOGS.search(holder.call.callee.text)
            if is_given or (member and member[1] in ("Done", "Err")):
                return True
        return any(
            re.search(r"\br(?:eq)?\)|Request(?:\(\))?\)", one.text)
            for code in self.reach
            for one in calls_in(code, "ServeHTTP")
        )

    def needs_flusher(self) -> bool:
        """Whether it flushes only through `w.(http.Flusher)`, which does not look behind a wrapper."""
        asserts = any(
            one.node.kind == "type_assertion_expression" and "Flusher" in one.node.text for one in self._writers
        )
        return asserts and not any(any(found_in(code, rb"NewResponseController|Unwrap")) for code in self.reach)

    def unflushed_write(self) -> Node | None:
        """A write after which the handler waits, where nothing that gets the writer can flush it."""
        writes = []
        for node, stack, _ in self._writers:
            member, holder = selected(node), node.parent.parent if node.parent else None
            if member and _FLUSHES.search(member[1]):
                return None
            if member and member[1] in ("Write", "WriteString", "SSEvent"):
                writes.append(At(member[0], stack))
            elif holder and holder.call and node in holder.call.args and not self._flow.callees(holder, stack):
                if not _ONLY_WRITES.match(self._visit.names.qualified(holder)):
                    return None
                writes.append(At(holder, stack))
            elif node.kind == "literal_element" or (
                holder and holder.kind in ("send_statement", "assignment_statement")
            ):
                return None
        if any(any(calls_in(code, r"\w*Flush\w*")) for code in self.reach):
            return None
        return next((one.node for one in writes if any(map(self._waits, _places(one)))), None)

    def _waits(self, place: Node) -> bool:
        """An answer that is written at one go needs no flush."""
        if (
            self._start
            and place.file is self._start.file
            and place.end < self._start.start
            and not place.enclosing(LOOPS)
        ):
            return False
        loop = place.enclosing(LOOPS)
        ranged = loop.children[0].field("right") if loop else None
        is_channel = ranged and any(
            re.search(r"\bchan\b", (one.node.parent or one.node).text[:200]) for one in self._flow.origins(At(ranged))
        )
        return bool(is_channel or (loop and _WAITS.search(loop.text)))


def _places(at: At) -> Iterator[Node]:
    return filter(None, (at.node, *(frame.call for frame in at.stack)))


def _ends_loop(use: Node) -> bool:
    case = use.enclosing(frozenset({"communication_case"}))
    waits = case.field("communication") if case else None
    return bool(case and waits and waits.holds(use) and case.enclosing(LOOPS) and re.search(r"\breturn\b", case.text))


def _shared_lifting(app: App) -> dict[Node, Node]:
    return _lifting(Visit(app))
