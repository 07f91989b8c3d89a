"""How long a loop, a timer or a scheduler waits between pings."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sselint.app.constants import Constants
from sselint.app.files import CSHARP, ELIXIR, GO, JVM, KOTLIN, PHP, PYTHON, RUBY, RUST
from sselint.app.options import calls_in, resolved
from sselint.app.symbols import Symbols, name_of
from sselint.app.syntax import FUNCTIONS, Call, Node, syntax_of
from sselint.app.times import Times
from sselint.model.regexes import lazy_regex

# Calls that run a callback again and again, with the place of the time among their arguments.
_REPEATS = {"setInterval": 1, "scheduleAtFixedRate": 2, "scheduleWithFixedDelay": 2}
# The same in one language, where the word means something else in the others.
_OWN_REPEATS = {(CSHARP, "Timer"): 3, (RUBY, "add_periodic_timer"): 0, (RUBY, "every"): 0}
# Python's `with` blocks that end whatever waits inside them.
_DEADLINES = dict.fromkeys(("Timeout", "timeout", "move_on_after", "fail_after"), 0)
_TIMERS: dict[str, int | None] = {
    **dict.fromkeys(("NewTicker", "NewTimer", "Tick", "After", "sleep", "Sleep", "poll"), 0),
    "wait_for": 1,
    "wait": 1,
    "setTimeout": 1,
    "get": None,
    "get_message": None,
    **_DEADLINES,
}
_OWN_TIMERS: dict[str, dict[str, int | None]] = {
    CSHARP: dict.fromkeys(
        ("Delay", "Sleep", "PeriodicTimer", "CancelAfter", "CancellationTokenSource", "WaitAsync"), 0
    ),
    KOTLIN: dict.fromkeys(("delay", "sleep", "poll", "withTimeoutOrNull", "onTimeout"), 0),
    RUST: {"sleep": 0, "timeout": 0, "interval": 0, "interval_at": 1},
    RUBY: {"sleep": 0, "timeout": 0, "pop": None},
    PHP: {"sleep": 0, "usleep": 0},
    ELIXIR: {"sleep": 0},
}
# They make a timer before the loop that waits for it.
_TICKERS = {GO: tuple(_TIMERS), CSHARP: ("PeriodicTimer",), RUST: ("interval", "interval_at")}
# The head of a loop that turns only when an item comes.
_AWAITS_ITEM = lazy_regex(r"WaitToReadAsync|MoveNextAsync|ReadLineAsync|\.(?:recv|next)\(\)\s*\.await")
_LOOPS = ("while_statement", "for_statement", "for_in_statement", "enhanced_for_statement")
_COUNTS = lazy_regex(r"[<>%]|==\s*[0-9A-Z]")
_MEASURES_TIME = lazy_regex(r"(?i)time|now|elapsed|monotonic")
_MAX_CALLS = 2
_MAX_USES = 200


class Beat(NamedTuple):
    # The loop, the call or the scheduled method that repeats.
    timer: Node
    seconds: float


class Intervals:
    def __init__(self, symbols: Symbols, constants: Constants) -> None:
        self._symbols = symbols
        self.times = Times(symbols, constants)
        self._known: dict[tuple[Node, int], list[Beat]] = {}
        self._waits: dict[Node, list[float | None]] = {}

    def beats(self, ping: Node, calls: int = _MAX_CALLS) -> list[Beat]:
        """What repeats a ping, here or where its function or constant is used. Not if any wait is without end."""
        if (ping, calls) not in self._known:
            found = {Beat(timer, seconds): None for timer, seconds in self._around(ping, calls) if seconds}
            self._known[ping, calls] = list(found)[:_MAX_USES]
        return self._known[ping, calls]

    def _around(self, ping: Node, calls: int) -> Iterator[tuple[Node, float | None]]:
        ticker = None
        for outer in ping.ancestors():
            call, name = outer.call, name_of(outer)
            if call and call.name in _REPEATS:
                yield outer, self._argument(call, min(_REPEATS[call.name], max(len(call.args) - 1, 1)))
                return
            if call and (place := _OWN_REPEATS.get((outer.file.language, call.name))) is not None:
                yield outer, self._argument(call, place)
                return
            if outer.kind == "stab_clause" and (times := self._received_after(outer)):
                yield from ((outer, self.times.interval(time)) for time in times)
                return
            if call and call.name == "setTimeout" and _calls_itself(outer, call):
                yield outer.enclosing(FUNCTIONS) or outer, self._argument(call, 1)
                return
            if call and ping.start >= call.callee.end and (source := _interval_behind(call)):
                yield outer, self._argument(source, len(source.args) - 1)
                return
            if outer.kind == "communication_case":
                if re.match(r"case (?:[\w, ]+:?= *<-[\w.]+(?<!\.C):|<-[\w.()]+Done\()", _head(outer)):
                    return
                ticker = ticker or self._ticker_of(outer)
            if outer.kind in _LOOPS and not _is_over_clients(outer, ping):
                own = [self._wait(ticker)] if ticker else self._waits_of(outer)
                waits = [*own, *self._thresholds(ping, outer)] if _turns_by_itself(outer) else []
                yield outer, None if None in waits else max(filter(None, waits), default=None)
                return
            if outer.kind in FUNCTIONS and (seconds := self._scheduled(outer)):
                yield outer, seconds
                return
            is_constant = name and outer.kind not in FUNCTIONS and not outer.enclosing(FUNCTIONS)
            if name and (outer.kind in FUNCTIONS or is_constant):
                for use in self._symbols.uses(name)[:_MAX_USES] if calls else ():
                    yield from self.beats(use, calls - 1)
                return

    def _received_after(self, clause: Node) -> list[Node]:
        """In Elixir: the time of `after`, or of the timers that send the message which a clause takes."""
        left = clause.field("left")
        pattern = left.children[0] if left and left.children else None
        if pattern is None or not _recurs(clause):
            return []
        if clause.parent and clause.parent.kind == "after_block":
            return [pattern]
        # A message is an atom, or a tuple that starts with one.
        tag = pattern.children[0] if pattern.kind == "tuple" and pattern.children else pattern
        messages = (use if tag is pattern else use.parent for use in syntax_of(clause.file).named(tag.text))
        users = (one.parent.parent for one in messages if one and one.kind == pattern.kind and one.parent)
        calls = [(user, user.call) for user in users if user and user.call and user.call.args]
        if every := [call.args[0] for _, call in calls if call.name == "send_interval"]:
            return every[:1]
        # A single timer repeats only if the clause sets it again, by itself or through a function.
        once = [(user, call) for user, call in calls if call.name == "send_after"]
        again = (call for user, call in once if clause.holds(user) or _is_called_in(user, clause))
        return [call.args[0 if call.callee.text.startswith("timer") else -1] for call in again][:1]

    def _ticker_of(self, case: Node) -> Node | None:
        """A case of Go's `select` has its own ticker, whatever the other cases wait for."""
        found = re.match(rb"case [^<\n]{0,40}<-(\w)", case.text.encode()[:60])
        name = syntax_of(case.file).at(case.start + found.start(1)) if found else None
        made = resolved(self._symbols, name) if name else None
        return made if made and made.call and made.call.name in ("NewTicker", "Tick") else None

    def _scheduled(self, method: Node) -> float | None:
        """By NestJS, or by Spring, which ignores the annotation until scheduling is enabled."""
        for call in method.decorators:
            if call.name == "Interval" and call.args:
                return self.times.interval(call.args[-1])
            time = call.keyword("fixedRate", "fixedDelay", "fixedRateString", "fixedDelayString", "cron")
            if time and call.name == "Scheduled" and method.file.service_files(b"@EnableScheduling"):
                # A cron line with no fixed step, such as a nightly one, is no heartbeat.
                read = self.times.seconds if call.keyword("cron") else self.times.interval
                return read(time, call.keyword("timeUnit"))
        return None

    def _thresholds(self, ping: Node, loop: Node) -> Iterator[float | None]:
        """As in `if now - last > INTERVAL`, which makes the ping rarer than the loop's turns."""
        for branch in ping.ancestors():
            condition = branch.field("condition") if branch.kind == "if_statement" and loop.holds(branch) else None
            if condition and _COUNTS.search(condition.text):
                limit = condition.bare.children[-1:] if _MEASURES_TIME.search(condition.text) else []
                yield self.times.interval(limit[0]) if limit else None

    def _waits_of(self, loop: Node) -> list[float | None]:
        # A ticker is made before the loop, and often before the closure around that.
        language = loop.file.language
        tickers = _TICKERS.get(language, ())
        functions = (outer for outer in loop.ancestors() if outer.kind in FUNCTIONS and tickers)
        scope = next((one for one in functions if any(calls_in(one, tickers))), loop)
        if scope not in self._waits:
            nodes = calls_in(scope, tuple(_OWN_TIMERS.get(language, _TIMERS)))
            self._waits[scope] = list({self._wait(node) for node in nodes if not _has_deadline(node, scope)})
        return self._waits[scope]

    def _wait(self, node: Node) -> float | None:
        """0 for a call that does not wait after all."""
        call, timers = node.call, _OWN_TIMERS.get(node.file.language, _TIMERS)
        if call is None or call.name not in timers:
            return 0
        if timers is _TIMERS and call.name in _DEADLINES and not _opens_block(node):
            return 0
        place = timers[call.name]
        if time := call.keyword("timeout"):
            return self.times.interval(time)
        if place is not None and call.args[place:]:
            seconds = self._argument(call, place)
            return seconds and seconds / (1e6 if call.name == "usleep" else 1)
        is_argument = node.parent is not None and node.parent.kind == "argument_list"
        return None if node.file.language == PYTHON and not call.args and not is_argument else 0

    def _argument(self, call: Call, place: int) -> float | None:
        """Java gives the unit in the next one."""
        given = call.args[place:][:2]
        has_unit = call.callee.file.language in JVM and given[1:] and given[1].kind not in FUNCTIONS
        return self.times.interval(given[0], given[1] if has_unit else None) if given else None


def _is_called_in(code: Node, user: Node) -> bool:
    """Whether the function around some code is called in other code."""
    function = next((outer for outer in code.ancestors() if outer.kind in FUNCTIONS and outer.field("name")), None)
    return bool(function and any(calls_in(user, (function.field_text("name"),))))


def _recurs(clause: Node) -> bool:
    """Elixir loops by calling itself, also after the `receive`, or in a stream's callback."""
    function = clause.enclosing(FUNCTIONS)
    return bool(function and (function.kind == "lambda" or _is_called_in(clause, function)))


def _interval_behind(call: Call) -> Call | None:
    """The start of `Flux.interval(time).map(...)` or RxJS's `interval(time)` and `timer(first, time)`."""
    source = call.receiver.call if call.receiver and call.name in ("map", "pipe", "subscribe") else None
    # Tokio's is wrapped in a stream.
    source = source.args[0].call if source and source.name == "new" and source.args else source
    is_repeating = source and (source.name == "interval" or (source.name == "timer" and source.args[1:]))
    return source if is_repeating else None


def _calls_itself(timeout: Node, call: Call) -> bool:
    """Whether a timeout's callback starts the function that sets it."""
    function = timeout.enclosing(FUNCTIONS)
    name = name_of(function) if function else None
    return bool(name and call.args and name.text in re.findall(r"\w+", call.args[0].text))


def _head(loop: Node) -> str:
    body = loop.field("body")
    return loop.file.data[loop.start : body.start if body else loop.end].decode("utf-8", "replace")


def _turns_by_itself(loop: Node) -> bool:
    """Other loops turn only when an item comes."""
    if loop.file.language == GO:
        return not re.search(r"\brange\b(?!.*(?:\.C\b|Tick\())", _head(loop))
    if _AWAITS_ITEM.search(_head(loop)) and "timeout(" not in _head(loop):
        return False
    return loop.kind == "while_statement" or bool(re.match(r"for\s*\(\s*;", _head(loop)))


def _is_over_clients(loop: Node, ping: Node) -> bool:
    """Whether the ping is sent to each of a loop's items."""
    data, variables = loop.file.data, re.split(r"\b(?:in|of|range)\b|:", _head(loop))[0]
    # A call that sends it may begin on an earlier line.
    start = min((outer.start for outer in ping.ancestors() if outer.call and loop.holds(outer)), default=ping.start)
    line = data[max(data.rfind(b"\n", 0, start), loop.start + len(_head(loop)), ping.start - 200) : ping.start]
    receivers = re.findall(r"(\w+)(?:\s*\.|,| <-)", line.decode("utf-8", "replace"))
    return not _turns_by_itself(loop) and not set(receivers).isdisjoint(re.findall(r"\w+", variables))


def _opens_block(call: Node) -> bool:
    return call.enclosing(frozenset({"with_clause"})) is not None


def _has_deadline(wait: Node, loop: Node) -> bool:
    blocks = (outer for outer in wait.ancestors() if outer.kind == "with_statement" and loop.holds(outer))
    heads = (_head(block) for block in blocks if not block.children[0].holds(wait))
    return any(not _DEADLINES.keys().isdisjoint(re.findall(r"(\w+)\(", head)) for head in heads)
