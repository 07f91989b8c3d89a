"""The time that an expression stands for."""

import re

from sselint.app.constants import Constants, arguments_for
from sselint.app.files import CSHARP, ELIXIR, JVM, SCRIPT, TRANSLATED
from sselint.app.options import entries_of, resolved
from sselint.app.symbols import Symbols, function_taking
from sselint.app.syntax import FUNCTIONS, STRINGS, Node
from sselint.model.http import UNKNOWN_INTERVAL
from sselint.model.regexes import lazy_regex

_IN_MILLISECONDS = (SCRIPT, *JVM, CSHARP, ELIXIR)
_UNITS = {
    "milli": 0.001,
    "millisecond": 0.001,
    "sec": 1,
    "second": 1,
    "min": 60,
    "minute": 60,
    "hour": 3600,
    "day": 86400,
}
_CONVERSIONS = ("int", "float", "Number", "parseInt", "Some")
_WITH_DEFAULT = lazy_regex(r"(?:\bgetenv|\benviron\.get|^env|^config|^Field|^getattr|ENV\.fetch)$")
_OFF = ("none", "null", "nil", "undefined", "false", "0")
_MAX_DEPTH = 6
_MAX_CALLERS = 20


def unit_of(word: str) -> float:
    """As in `ofSeconds(n)`, `from_secs(n)`, `n.seconds` and `SECONDS`. 0 for any other word."""
    return _UNITS.get(re.sub(r"^(?:of|from_?)|s$", "", word.lower()), 0)


class Times:
    """A setting from the environment counts with its default. Of several values, the longest counts."""

    def __init__(self, symbols: Symbols, constants: Constants) -> None:
        self._symbols, self._constants = symbols, constants
        self._known: dict[tuple[Node, float], float] = {}

    def seconds(self, time: Node, unit: Node | None = None) -> float | None:
        return _if_known(self.interval(time, unit) or 0) or None

    def interval(self, time: Node, unit: Node | None = None) -> float | None:
        """None for 0 or null, which switch a timer off. UNKNOWN_INTERVAL where it cannot be read."""
        usual = 0.001 if time.file.language in _IN_MILLISECONDS else 1
        return round(self._scaled(time, unit_of(unit.text.rpartition(".")[2]) if unit else usual, 0), 3) or None

    def _scaled(self, time: Node, scale: float, depth: int) -> float:
        if (time, scale) not in self._known and depth < _MAX_DEPTH:
            self._known[time, scale] = self._find(resolved(self._symbols, time), scale, depth + 1)
        return self._known.get((time, scale), UNKNOWN_INTERVAL)

    def _find(self, value: Node, scale: float, depth: int) -> float:
        call = value.call
        if value.end - value.start <= len("undefined") and value.text.lower() in _OFF:
            return 0
        if call and call.args and (unit_of(call.name) or call.name in _CONVERSIONS):
            return self._scaled(call.args[0], unit_of(call.name) or scale, depth)
        if call and call.name == "toMillis" and call.receiver:
            own = unit_of(call.receiver.text.rpartition(".")[2])
            return self._scaled(call.args[0] if call.args else call.receiver, own, depth)
        if call and _WITH_DEFAULT.search(call.callee.text):
            default = call.keyword("default") or next(iter(call.args[-1:]), None)
            return self._scaled(default, scale, depth) if default else UNKNOWN_INTERVAL
        if value.member and value.file.language in TRANSLATED and (own := unit_of(value.member[1].text)):
            return self._scaled(value.member[0], own, depth)
        sign, sides = value.field_text("operator"), value.children
        if sign in ("||", "??", "or", "?:") and sides:
            return _if_known(self._scaled(sides[0], scale, depth)) or self._scaled(sides[-1], scale, depth)
        if sign == "*" and len(sides) == 2 and not self._constants.number(value):
            left, right = self._scaled(sides[0], scale, depth), self._scaled(sides[1], 1, depth)
            return left and right and left * right
        if value.file.language in JVM and (text := _injected(value)):
            from sselint.app.spring import filled_in, seconds_in

            each = [seconds_in(one, scale) for one in filled_in(text, value.file)]
            if any(one is not None and one <= 0 for one in each):
                return 0
            return max(one or UNKNOWN_INTERVAL for one in each)
        if value.kind in STRINGS:
            digits = value.text[1:-1]
            return int(digits) * scale if re.fullmatch("[0-9]{1,12}", digits) else UNKNOWN_INTERVAL
        passed = [self._scaled(one, scale, depth) for one in self._passed(value)[:_MAX_CALLERS]]
        if longest := max(map(_if_known, passed), default=0):
            return longest
        number = self._constants.number(value)
        return max(passed, default=UNKNOWN_INTERVAL) if number is None else number * scale

    def _passed(self, use: Node) -> list[Node]:
        """What callers give a helper's parameter, or a key of its options. Otherwise its default."""
        if use.kind != "identifier":
            return []
        if name := self._symbols.local(use):
            default = name.parent.field("value", "right") if name.parent and function_taking(name) else None
            return arguments_for(self._symbols, name) or list(filter(None, [default]))
        functions = (outer for outer in use.ancestors() if outer.kind in FUNCTIONS)
        for options in (one for it in functions for one in it.parameters if one.kind == "object_pattern"):
            for key in (key for key in options.children if (key.field("left") or key).text == use.text):
                given = (entries_of(self._symbols, one).get(use.text) for one in arguments_for(self._symbols, options))
                return list(filter(None, given)) or list(filter(None, [key.field("right")]))
        return []


def _if_known(seconds: float) -> float:
    return 0 if seconds == UNKNOWN_INTERVAL else seconds


def _injected(value: Node) -> str:
    """A string, or the placeholder that `@Value` puts into a field."""
    if value.kind in STRINGS:
        return value.text[1:-1]
    field = rb'@Value\("([^"\n]*)"\)\s*(?:\w+ ){1,4}%s\b' % re.escape(value.text.encode())
    found = re.search(field, value.file.data) if value.kind == "identifier" else None
    return found[1].decode(errors="replace") if found else ""
