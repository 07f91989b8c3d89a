"""Jinja expressions over values that keep their origin, and may be unknown.

Nothing is compiled or called on a template's behalf. Only the filters and tests listed here run, in Jinja's sandbox and
on plain data, so that each step can be counted.
"""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from jinja2 import TemplateError, nodes

from sselint.model import Span
from sselint.model.logic import ARITHMETIC
from sselint.model.regexes import lazy_regex
from sselint.sources.budget import Budget
from sselint.sources.jinja.syntax import SANDBOX
from sselint.sources.rendering import Rendering
from sselint.sources.values import Value, literal, unknown

_FILTERS = lazy_regex(
    "abs|capitalize|count|first|float|int|join|last|length|list|lower|max|min|replace|sort|string|trim|unique|upper"
)
_TESTS = lazy_regex("boolean|eq|equalto|even|false|in|integer|iterable|mapping|ne|none|number|odd|sequence|string|true")
_METHODS = frozenset({"endswith", "lower", "lstrip", "rstrip", "split", "startswith", "strip", "upper"})
_COMPARISONS: dict[str, Callable[..., Any]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "gt": operator.gt,
    "gteq": operator.ge,
    "lt": operator.lt,
    "lteq": operator.le,
    "in": lambda item, within: item in within,
    "notin": lambda item, within: item not in within,
}
_LARGEST = 10**18
_REFUSED = (TemplateError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class _UnknownError(Exception):
    pass


def truth(value: Value) -> bool | None:
    """A name that no file defines stops Ansible, so it has to come from elsewhere."""
    return None if value.unknown or value.missing else bool(value.data)


def printed(value: Value) -> str | None:
    """None for what is unknown, and for lists and mappings."""
    if truth(value) is None or value.is_list or value.is_mapping:
        return None
    return "" if value.data is None else str(value.data)


class Expression:
    """The expressions of one tag. `call` gives what a macro prints, or None where it is no macro."""

    def __init__(
        self,
        tag: Span,
        lookup: Callable[[str], Value],
        call: Callable[[nodes.Expr, Sequence[Value], Mapping[str, Value]], Value | None],
        budget: Budget,
    ) -> None:
        self._tag, self._lookup, self._call, self._budget = tag, lookup, call, budget
        self._unknown = unknown(tag, "a template works it out")

    def value(self, node: nodes.Node | None) -> Value:
        """Raises OverBudgetError."""
        self._budget.step()
        with suppress(_UnknownError, *_REFUSED):
            return self._value(node)
        return self._unknown

    def _value(self, node: nodes.Node | None) -> Value:
        match node:
            case nodes.Const():
                return self._constant(node.value)
            case nodes.Name():
                return self._lookup(node.name)
            case nodes.List() | nodes.Tuple():
                return Value([self.value(item) for item in node.items], self._tag)
            case nodes.Dict():
                return Value(
                    {str(self._plain(self.value(one.key))): self.value(one.value) for one in node.items}, self._tag
                )
            case nodes.Getattr():
                return self._member(self.value(node.node), node.attr)
            case nodes.Getitem():
                return self._member(self.value(node.node), self._plain(self.value(node.arg)))
            case nodes.CondExpr():
                return self._chosen(
                    self.value(node.test), self.value(node.expr1), self.value(node.expr2 or nodes.Const(""))
                )
            case nodes.And() | nodes.Or():
                return self._logic(node, decides=isinstance(node, nodes.Or))
            case nodes.Not():
                return self._worked_out(operator.not_, self.value(node.node))
            case nodes.Neg():
                return self._worked_out(operator.neg, self.value(node.node))
            case nodes.Concat():
                return self._joined([self.value(part) for part in node.nodes])
            case nodes.BinExpr():
                return self._arithmetic(node.operator, self.value(node.left), self.value(node.right))
            case nodes.Compare() if len(node.ops) == 1:
                return self._worked_out(
                    _COMPARISONS[node.ops[0].op], self.value(node.expr), self.value(node.ops[0].expr)
                )
            case nodes.Filter() | nodes.Test() | nodes.Call() if not (node.dyn_args or node.dyn_kwargs):
                args, named = list(map(self.value, node.args)), {one.key: self.value(one.value) for one in node.kwargs}
                if isinstance(node, nodes.Call):
                    return self._called(node.node, args, named)  # type: ignore[arg-type]
                apply = self._filtered if isinstance(node, nodes.Filter) else self._tested
                return apply(node.name.removeprefix("ansible.builtin."), self.value(node.node), args, named)  # type: ignore[arg-type]
        return self._unknown

    def _constant(self, data: Any) -> Value:
        source, start, end = self._tag
        spelt = re.escape(str(data))
        pattern = f"""(?<=["']){spelt}(?=["'])""" if isinstance(data, str) else rf"(?<![\w.]){spelt}(?![\w.])"
        places = [found.span() for found in re.compile(pattern).finditer(source.text, start, end)]
        self._budget.step(1 + (end - start) // 100)
        return literal(Span(source, *places[0])).but(data=data) if len(places) == 1 else Value(data, self._tag)

    def _plain(self, value: Value) -> Any:
        self._budget.step(1 + (len(value.data) // 200 if isinstance(value.data, str) else 0))
        if truth(value) is None:
            raise _UnknownError
        if isinstance(value.data, list):
            return list(map(self._plain, value.data))
        return {key: self._plain(one) for key, one in value.entries.items()} if value.is_mapping else value.data

    def _wrapped(self, data: Any) -> Value:
        self._budget.write(len(data) if isinstance(data, str) else 0)
        if isinstance(data, int | float) and not abs(data) < _LARGEST:
            raise _UnknownError
        if data is None or isinstance(data, str | int | float):
            return Value(data, self._tag)
        if isinstance(data, dict):
            return Value({key: self._wrapped(one) for key, one in data.items()}, self._tag)
        return Value(list(map(self._wrapped, data)), self._tag)

    def _worked_out(self, function: Callable[..., Any], *operands: Value) -> Value:
        """It is taken to be written where its first operand from another place is."""
        result = self._wrapped(function(*map(self._plain, operands)))
        return result.but(written=next(filter(None, map(self._outside, operands)), operands[0].as_written))

    def _outside(self, value: Value) -> Value | None:
        written, (source, start, end) = value.as_written, self._tag
        return (
            None
            if written is None or (written.span.source is source and start <= written.span.start < end)
            else written
        )

    def _member(self, value: Value, key: Any) -> Value:
        if value.unknown or value.missing:
            return self._unknown if value.unknown else value
        if isinstance(value.data, list) and isinstance(key, int):
            return value.data[key]
        return value[str(key)] if value.is_mapping else self._unknown

    def _chosen(self, test: Value, yes: Value, no: Value) -> Value:
        if (holds := truth(test)) is None:
            return yes if printed(yes) is not None and printed(yes) == printed(no) else self._unknown
        chosen = yes if holds else no
        # The line to change is the switch's, and not a word in the tag.
        return chosen if self._outside(chosen) else chosen.but(syntax=None, written=self._outside(test))

    def _logic(self, node: nodes.BinExpr, *, decides: bool) -> Value:
        left = self.value(node.left)
        if truth(left) is decides:
            return left
        right = self.value(node.right)
        if truth(left) is not None:
            return right
        # It is that in a condition, though what it prints is not known.
        return self._unknown.but(choices=(right,)) if truth(right) is decides else self._unknown

    def _joined(self, parts: Sequence[Value]) -> Value:
        out = Rendering(self._tag.source, self._budget)
        for part in parts:
            if (text := printed(part)) is None:
                return self._unknown
            out.fill(part, self._tag, text)
        return out.value()

    def _arithmetic(self, sign: str, left: Value, right: Value) -> Value:
        if sign == "+" and isinstance(left.data, str) and isinstance(right.data, str):
            return self._joined([left, right])
        if sign == "+" and isinstance(left.data, list) and isinstance(right.data, list):
            self._budget.step(len(left.data) + len(right.data))
            return Value(left.data + right.data, self._tag)
        if isinstance(left.data, int | float) and isinstance(right.data, int | float):
            return self._worked_out(ARITHMETIC[sign], left, right)
        return self._unknown

    def _tested(self, name: str, value: Value, args: Sequence[Value], named: Mapping[str, Value]) -> Value:
        if name in ("defined", "undefined") and (value.holes or not value.unknown):
            return Value(value.missing == (name == "undefined"), self._tag)
        return (
            self._worked_out(lambda *plain: SANDBOX.call_test(name, plain[0], plain[1:]), value, *args)
            if _TESTS.fullmatch(name)
            else self._unknown
        )

    def _filtered(self, name: str, value: Value, args: Sequence[Value], named: Mapping[str, Value]) -> Value:
        match name, args:
            case "default" | "d", [default, *rest]:
                replaces_false = any(map(truth, [*rest, *named.values()]))
                return default if value.missing or (replaces_false and truth(value) is False) else value
            case "ternary", [yes, no]:
                return self._chosen(value, yes, no)
            case "mandatory" | "safe", _:
                return value
            case "list", [] if value.is_list:
                return value
            case "comment", _:
                return Value("#", self._tag)
            case "bool", []:
                return self._worked_out(lambda data: str(data).lower() in ("yes", "on", "1", "true"), value)
            case "indent", _:
                return self._indented(value, *args, **named)
            case "combine", _ if not named and all(one.is_mapping for one in (value, *args)):
                self._budget.step(sum(len(one.entries) for one in (value, *args)))
                return Value({key: item for one in (value, *args) for key, item in one.entries.items()}, self._tag)
            case "dict2items", [] if not named:
                return Value(
                    [Value(dict(zip(("key", "value"), one, strict=True)), self._tag) for one in self._pairs(value)],
                    self._tag,
                )
            case "dictsort" | "items", [] if not named:
                pairs = self._pairs(value)
                pairs = sorted(pairs, key=lambda pair: pair[0].partial.lower()) if name == "dictsort" else pairs
                return Value([Value(pair, self._tag) for pair in pairs], self._tag)
        if not _FILTERS.fullmatch(name) or named:
            return self._unknown
        if name in ("join", "replace"):
            self._budget.write((len(value.items) + len(value.partial)) * sum(len(one.partial) for one in args))
        return self._worked_out(lambda *plain: SANDBOX.call_filter(name, plain[0], plain[1:]), value, *args)

    def _pairs(self, value: Value) -> list[list[Value]]:
        if not value.is_mapping:
            raise _UnknownError
        self._budget.step(len(value.entries))
        return [[Value(key, self._tag), item] for key, item in value.entries.items()]

    def _indented(self, value: Value, width: Value | None = None, first: Value | None = None) -> Value:
        spaces = 4 if width is None else self._plain(width)
        self._budget.write(abs(spaces))
        source, done, end = self._joined([value.holes[0] if value.holes else value]).span
        if source is self._tag.source:
            return self._unknown
        out = Rendering(source, self._budget)
        for line in re.finditer(r"(?m)^(?=.)" if first is not None and truth(first) else r"(?<=\n)(?=.)", source.text):
            out.copy(Span(source, done, line.start()))
            out.add(" " * spaces, Span(source, line.start(), line.start()))
            done = line.start()
        out.copy(Span(source, done, end))
        return value.but(holes=(out.value(),)) if value.holes else out.value()

    def _called(self, callee: nodes.Expr, args: Sequence[Value], named: Mapping[str, Value]) -> Value:
        if (output := self._call(callee, args, named)) is not None:
            return output
        if isinstance(callee, nodes.Name) and callee.name == "range" and args:
            return self._worked_out(range, *args)
        if not isinstance(callee, nodes.Getattr) or named:
            return self._unknown
        owner, name = self.value(callee.node), callee.attr
        if name in ("items", "iteritems", "keys", "values"):
            pairs = self._pairs(owner)
            return Value(
                [Value(pair, self._tag) if "items" in name else pair[name == "values"] for pair in pairs], self._tag
            )
        if name == "get" and owner.is_mapping:
            found = self._member(owner, self._plain(args[0]))
            return [*args[1:], Value(None, self._tag)][0] if found.missing else found
        if name in _METHODS and isinstance(owner.data, str):
            return self._worked_out(lambda text, *plain: SANDBOX.getattr(text, name)(*plain), owner, *args)
        return self._unknown
