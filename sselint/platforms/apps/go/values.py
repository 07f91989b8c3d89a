"""The value of a Go expression, and whether a statement runs, as far as the source and one request tell."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from sselint.app.files import GO
from sselint.app.syntax import FUNCTIONS, STRINGS, Call, Node, syntax_of
from sselint.model.duration import parse_go_duration
from sselint.model.logic import COMPARISONS, all_of, any_of, negated
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.go.flow import At, Flow, Stack, is_collection
from sselint.platforms.apps.go.names import assigned, calls_in, elements, taker_of
from sselint.platforms.apps.go.settings import UNSET, Settings, plain

# None is unknown. A duration is in nanoseconds, a map is its keys, and an error is true where nil is false.
Value = float | str | bool | tuple[Any, ...] | None
SECOND = 1e9
_UNITS = {"Nanosecond": 1, "Microsecond": 1e3, "Millisecond": 1e6, "Second": 1e9, "Minute": 6e10, "Hour": 3.6e12}
_WORDS = {"true": True, "false": False, "nil": False}
_OPERATORS = COMPARISONS | {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_PREFIXES: dict[str, Callable[[Any], Value]] = {
    "!": operator.not_,
    "-": operator.neg,
    **dict.fromkeys("&*", lambda it: it),
}
_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "strings.HasPrefix": str.startswith,
    "strings.HasSuffix": str.endswith,
    "strings.Contains": str.__contains__,
    "strings.EqualFold": lambda one, other: bool(one.lower() == other.lower()),
    "strings.ToLower": str.lower,
    "strings.TrimSpace": str.strip,
    "strings.TrimPrefix": str.removeprefix,
    "strings.TrimSuffix": str.removesuffix,
    "slices.Contains": tuple.__contains__,
    "cmp.Or": lambda *values: next(filter(None, values), values[-1]),
    "fmt.Sprintf": lambda form, *values: re.sub("%[sdv]", "{}", form).format(*map(_spelt, values)),
}
_PARSERS = ("time.ParseDuration", "strconv.Atoi", "strconv.ParseInt", "strconv.ParseFloat", "strconv.ParseBool")
_CONVERSION = lazy_regex(r"time\.Duration|u?int(?:32|64)?|float64|string")
_FLAG = lazy_regex(r"(?:Duration|Int|Int64|Uint|Bool|String)(Var)?(P?)")
_PATH = lazy_regex(r"\.(?:URL\.(?:Path|EscapedPath\(\)|RequestURI\(\))|RequestURI|(?:Full)?Path\(\))$")
_MAX_DEPTH = 40
_MAX_STEPS = 20_000
# A condition can lead anywhere in a program, so it is followed only into fields with such names, and short functions.
_TELLING_FIELD = lazy_regex(r"(?i)timeout|deadline|duration|exclu|exempt|skip|paths|routes|prefix|gzip|compress")
_SHORT_FUNCTION = 1500


def _spelt(value: Value) -> str:
    return f"{value:.0f}" if isinstance(value, float) else str(value)


def _parsed(text: Value) -> Value:
    """A setting's text, as the number, duration or switch that it spells."""
    if not isinstance(text, str):
        return text
    if re.fullmatch(r"-?[0-9]{1,18}(?:\.[0-9]{1,9})?", text):
        return float(text)
    seconds = parse_go_duration(text)
    return _WORDS.get(text, text) if seconds is None else seconds * SECOND


def _agreed(values: Sequence[Value]) -> Value:
    """Of several limits the most lenient counts, which is 0 where that is among them."""
    numbers = [value for value in values if isinstance(value, float)]
    if numbers and len(numbers) == len(values):
        return 0.0 if 0 in numbers else max(numbers)
    return values[0] if len(set(values)) == 1 else None


class Values:
    def __init__(self, flow: Flow, settings: Settings, request: Mapping[str, str | None]) -> None:
        """`request` has `path`, `route` and `method`, and headers by lower-case name."""
        self._flow, self._names, self._settings = flow, flow.names, settings
        self._request = request
        self._known: dict[At, Value] = {}
        self._depth = self._conditions = 0

    def seconds(self, at: At) -> float | None:
        return self.as_seconds(self.of(at))

    @staticmethod
    def as_seconds(value: Value) -> float | None:
        """Less than a millisecond is taken for a number whose unit was not seen."""
        return None if not isinstance(value, float) or 0 < value < 1e6 else round(value / SECOND, 3)

    def truth(self, at: At) -> bool | None:
        self._conditions += 1
        value = self.of(at)
        self._conditions -= 1
        return value if isinstance(value, bool) else None

    def of(self, at: At) -> Value:
        if at not in self._known and self._depth < _MAX_DEPTH and len(self._known) < _MAX_STEPS:
            self._known[at] = None
            self._depth += 1
            # The operands are whatever the source holds, so they may not fit the operation.
            with suppress(TypeError, AttributeError, ArithmeticError, LookupError, ValueError):
                self._known[at] = self._value(at._replace(node=at.node.bare))
            self._depth -= 1
        return self._known.get(at)

    def _value(self, at: At) -> Value:
        node, stack, result = at
        if node.kind in STRINGS:
            return node.text[1:-1]
        if node.kind in ("int_literal", "float_literal"):
            return float(node.text)
        if node.kind in _WORDS:
            return _WORDS[node.kind]
        if node.kind == "binary_expression":
            return self._binary(node, stack)
        if node.kind == "unary_expression":
            sign, value = node.field_text("operator"), self.of(At(node.children[0], stack))
            return None if value is None else _PREFIXES[sign](value)
        if is_collection(node):
            items = tuple(self.of(At(key or value, stack)) for key, value in elements(node))
            return None if None in items else items
        if node.kind == "index_expression":
            keys, key = (self.of(At(child, stack)) for child in node.children)
            return key in keys if isinstance(keys, tuple) and isinstance(key, str) else None
        if len(node.text) < 80 and (asked := _PATH.search(node.text)):
            return self._request.get("route" if asked[0].endswith(("FullPath()", ".Path()")) else "path")
        if node.call:
            return self._called(node, node.call, stack, result)
        package, _, word = self._names.qualified(node).rpartition(".")
        if package == "time" or (package == "net/http" and word.startswith("Method")):
            return float(_UNITS[word]) if package == "time" else word[len("Method") :].upper()
        if name := self._names.definition(node):
            is_afar = self._conditions and name.kind == "field_identifier" and not _TELLING_FIELD.search(name.text)
            return None if is_afar else self._variable(name, node, stack)
        return self._request.get("method") if node.text.endswith(".Method") else None

    def _binary(self, node: Node, stack: Stack) -> Value:
        sign, (left, right) = node.field_text("operator"), (At(child, stack) for child in node.children)
        if sign in ("&&", "||"):
            decisive, first = sign == "||", self.truth(left)
            return first if first is decisive else (any_of if decisive else all_of)([first, self.truth(right)])
        one, other = self.of(left), self.of(right)
        is_repeat = sign == "*" and not (isinstance(one, float) and isinstance(other, float))
        value = None if one is None or other is None or is_repeat else _OPERATORS[sign](one, other)
        return value[:2000] if isinstance(value, str) else value

    def _called(self, node: Node, call: Call, stack: Stack, result: int) -> Value:
        name, settings = self._names.qualified(node), self._settings
        if re.search(r"(?i)is_?websocket", call.name):
            return False
        callees = self._flow.callees(node, stack)
        if self._conditions and any(one.node.end - one.node.start > _SHORT_FUNCTION for one in callees):
            return None
        returned = _agreed([self.returned(callee, result) for callee in callees])
        if returned is not None:
            return returned
        args = [self.of(At(arg, stack)) for arg in call.args[:6]]
        first = args[0] if args else None
        if _CONVERSION.fullmatch(call.callee.text) or (args and self._flow.is_conversion(node)):
            return first
        if name in _FUNCTIONS:
            return None if None in args else _FUNCTIONS[name](*args)
        if not isinstance(first, str):
            return None
        if name in _PARSERS:
            value = _parsed(first)
            has_failed = isinstance(value, str) or (name == _PARSERS[0]) != (parse_go_duration(first) is not None)
            return has_failed and first != "0" if result else 0.0 if has_failed else value
        if name in ("os.Getenv", "os.LookupEnv"):
            text = settings.variable(first)
            return text if text is None or not result else text != UNSET
        if call.callee.text.endswith(("Header.Get", ".GetHeader")):
            return self._request.get(first.lower())
        if (flag := _FLAG.fullmatch(call.name)) and len(args) == 3 + bool(flag[2]):
            return self._or_default(settings.flag(first), args[-2])
        if re.fullmatch(r"Get(?:Duration|Int|Int64|Bool)", call.name) and len(args) == 1:
            return self._or_default(settings.overriding(first), self._registered_default(first))
        if re.fullmatch(r"[A-Z][A-Z0-9_]+", first) and len(args) == 2 and not result:
            # A helper that reads a variable, and is given its default.
            return _parsed(self._or_default(settings.variable(first), args[1]))
        return None

    @staticmethod
    def _or_default(text: str | None, default: Value) -> Value:
        return default if text == UNSET else _parsed(text)

    def _registered_default(self, key: str) -> Value:
        """By viper's `SetDefault`. A struct's field gives only the last part of the key."""
        files = self._names.codebase.holding(GO, b".SetDefault(")
        calls = [node.call for file in files for node in calls_in(syntax_of(file).root, "SetDefault") if node.call]
        keys = ((str(self.of(At(call.args[0]))), call.args[1]) for call in calls if call.args[1:])
        own = [(name, value) for name, value in keys if plain(key) in (plain(name), plain(name.rpartition(".")[2]))]
        own = [pair for pair in own if re.match("(?i)server|http", pair[0])] or own
        return _agreed([_parsed(self.of(At(value))) for _, value in own])

    def returned(self, callee: At, result: int = 0) -> Value:
        values = []
        for statement in self._flow.returns(callee.node):
            runs = self._entered(statement, callee.stack)
            listed = statement.children[0].children if statement.children else []
            if runs is not False:
                at = At(listed[result], callee.stack) if listed[1:] else At(listed[0], callee.stack, result)
                values.append(self.of(at))
            if runs:
                break
        return values[0] if len(set(values)) == 1 else None

    def _variable(self, name: Node, read: Node, stack: Stack) -> Value:
        flow = self._flow
        given: list[tuple[bool | None, Value]] = []
        for write in flow.reaching(name, read):
            own = stack if name.enclosing(FUNCTIONS) else ()
            if value := assigned(write):
                is_loop = value[0].parent and value[0].parent.kind == "range_clause"
                runs = self._entered(write, own, read)
                given.append((runs, None if is_loop or runs is False else self.of(At(value[0], own, value[1]))))
            elif write.parent and "parameter" in write.parent.kind:
                given.append((True, _agreed([self.of(one) for one in flow.arguments(name, stack)])))
        given += ((True, value) for value in self._flags_for(name))
        if name.kind == "field_identifier":
            return self._field(name, given)
        return self.last_of(given) if name.enclosing(FUNCTIONS) else _agreed(_likely(given))

    @staticmethod
    def last_of(given: Sequence[tuple[bool | None, Value]]) -> Value:
        """Of values that are assigned in turn, each with whether that runs."""
        start = max((index for index, (runs, _) in enumerate(given) if runs), default=0)
        values = [value for runs, value in given[start:] if runs is not False]
        return _agreed(values)

    def _field(self, name: Node, given: list[tuple[bool | None, Value]]) -> Value:
        text = self._settings.field(name)
        if text != UNSET:
            return _parsed(text)
        values = _likely(given)
        return _agreed(values) if values else self._registered_default(name.text)

    def _flags_for(self, name: Node) -> Iterator[Value]:
        """As in `flag.DurationVar(&name, "flag", default, "usage")`."""
        for use in self._names.occurrences(name):
            holder = taker_of(use.parent) if use.parent and use.parent.text[0] == "&" else None
            call = holder.call if holder else None
            if call and (flag := _FLAG.fullmatch(call.name)) and flag[1] and len(call.args) > 3:
                text = self._settings.flag(str(self.of(At(call.args[1]))))
                yield self._or_default(text, self.of(At(call.args[-2])))
            elif holder and name.enclosing(FUNCTIONS):
                yield None

    def _entered(
        self, node: Node, stack: Stack, seen_from: Node | None = None, *, only_route: bool = False
    ) -> bool | None:
        """Whether the branches around a node are taken, as far out as its function, or as what also holds another."""
        verdicts, inner = [], node
        for outer in node.ancestors():
            if outer.kind in FUNCTIONS or (seen_from and inner.holds(seen_from)):
                break
            if outer.kind == "if_statement" and inner.kind in ("block", "if_statement"):
                holds = self._condition(outer, stack) if not only_route or self._flow.is_about_route(outer) else None
                verdicts.append(holds if inner is outer.field("consequence") else negated(holds))
            elif inner.kind in ("expression_case", "default_case"):
                verdicts.append(self._case(outer, inner, stack))
            elif inner.kind in ("communication_case", "type_case"):
                verdicts.append(None)
            inner = outer
        return all_of(verdicts)

    def _condition(self, branch: Node, stack: Stack) -> bool | None:
        """Within a loop over a known list, whether it holds for any item."""
        condition, loop = branch.field("condition"), branch.enclosing(frozenset({"for_statement"}))
        clause = loop.children[0] if loop else None
        left, right = (clause.field("left"), clause.field("right")) if clause else (None, None)
        items = self.of(At(right, stack)) if right and clause and clause.kind == "range_clause" else None
        if not (condition and left and isinstance(items, tuple)):
            return self.truth(At(condition, stack)) if condition else None
        verdicts = []
        for item in items:
            each = Values(self._flow, self._settings, self._request)
            each._depth = self._depth + _MAX_DEPTH // 2
            each._known = {At(use, stack): item for use in self._names.occurrences(left.children[-1])}
            verdicts.append(each.truth(At(condition, stack)))
        return any_of(verdicts)

    def _case(self, switch: Node, case: Node, stack: Stack) -> bool | None:
        subject = switch.field("value")
        if not self._flow.is_about_route(switch):
            return None
        wanted = self.of(At(subject, stack)) if subject else True

        def misses(one: Node) -> bool | None:
            values = [self.of(At(value, stack)) for value in one.children[0].children]
            return all_of([None if None in (value, wanted) else value != wanted for value in values])

        cases = [one for one in switch.children if one.kind == "expression_case"]
        earlier = [misses(one) for one in (cases[: cases.index(case)] if case in cases else cases)]
        return all_of([*earlier, negated(misses(case)) if case in cases else True])

    def runs(self, node: Node, stack: Stack, seen_from: Node | None = None) -> bool | None:
        """Whether it runs for the request. An early return that cannot be decided is taken for an error's."""
        return not self._has_returned(node, stack) and self._entered(node, stack, seen_from)

    def rules_out(self, node: Node, stack: Stack) -> bool:
        """Whether the request is known to go another way. Spares the many tests of who is asking."""
        return self._has_returned(node, stack) or self._entered(node, stack, only_route=True) is False

    def _has_returned(self, node: Node, stack: Stack) -> bool:
        function = node.enclosing(FUNCTIONS)
        earlier = (one for one in (self._flow.returns(function) if function else ()) if one.end <= node.start)
        return any(self._entered(one, stack, node, only_route=True) for one in earlier)


def _likely(given: Sequence[tuple[bool | None, Value]]) -> list[Value]:
    """A default stands where what may replace it is unknown and is given only under some condition."""
    return [value for runs, value in given if runs or (runs is None and value is not None)]
