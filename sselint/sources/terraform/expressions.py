"""Evaluating HCL expressions as far as the files allow. What cannot be worked out is unknown, never an error."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from sselint.model import Span
from sselint.sources.nodes import Node
from sselint.sources.terraform import operators, strings
from sselint.sources.terraform.functions import FUNCTIONS, NotKnown, pure
from sselint.sources.terraform.operators import elements
from sselint.sources.terraform.syntax import Block, Expression, Syntax, parse_template
from sselint.sources.uses import Uses
from sselint.sources.values import LazyEntries, Value, document_value, either, unknown

_MAKERS = ("function_call", "template_expr")
_STEPS = ("get_attr", "index", "splat")


class Names(Protocol):
    """What a module offers its expressions."""

    def lookup(self, name: str, place: Span) -> Value: ...

    def read_file(self, path: Value) -> Value: ...

    @property
    def uses(self) -> Uses: ...

    def spend(self, steps: int = 1) -> bool:
        """Count some work. False once the limit is passed."""


class Scope:
    """A module's names, and those that `for`, `each`, `count` and `dynamic` add."""

    def __init__(self, names: Names, bound: Mapping[str, Value] | None = None) -> None:
        self._names = names
        self._bound = bound or {}

    def binding(self, bound: Mapping[str, Value]) -> Scope:
        return Scope(self._names, {**self._bound, **bound})

    def evaluate(self, syntax: Expression) -> Value:
        if not self._names.spend():
            return unknown(syntax.span, "past the limit on evaluating Terraform expressions")
        try:
            if isinstance(syntax, Node):
                return self._from_json(syntax)
            method = getattr(self, f"_{syntax.kind}", None)
            value: Value = method(syntax) if method else self._chain(syntax.parts)
        except RecursionError:
            return unknown(syntax.span, "nested too deeply to work out")
        # A long list or text was work to make, and one function call can make it.
        if isinstance(value.data, (list, str)) and syntax.kind in _MAKERS:
            self._names.spend(len(value.data) // (4 if value.is_list else 400))
        return value

    def _from_json(self, node: Node) -> Value:
        if "${" not in (node.text or ""):
            return document_value(node, self.evaluate).but(rest=_dynamic_in_json(node))
        template = parse_template(node.text or "")
        value = self.evaluate(template) if template else unknown(node.span, "this template is not worked out")
        return self._names.uses.take(value, node.span, "")

    def body(self, block: Block) -> Value:
        """A block as a mapping. Its nested blocks are lists."""
        nested: dict[str, list[Block]] = {}
        for child in block.blocks:
            kind = child.labels[0] if child.kind == "dynamic" and child.labels else child.kind
            nested.setdefault(kind, []).append(child)

        def member(name: str) -> Value:
            if name in block.attributes:
                return self.evaluate(block.attributes[name])
            bodies = [body for child in nested[name] for body in self._expand(child)]
            return Value(bodies or None, nested[name][0].header)

        return Value(LazyEntries(block.attributes | nested, member), block.header).but(
            syntax=block.syntax, rest=_dynamic_in_json(block.syntax)
        )

    def _expand(self, block: Block) -> Iterator[Value]:
        if block.kind != "dynamic":
            yield self.body(block)
        elif "for_each" in block.attributes and block.labels:
            iterator = (block.attributes["iterator"].text if "iterator" in block.attributes else "") or block.labels[0]
            for key, value in elements(self.evaluate(block.attributes["for_each"])):
                scope = self.binding({iterator: Value({"key": key, "value": value}, block.header)})
                yield from (scope.body(content) for content in block.blocks if content.kind == "content")

    def _chain(self, parts: Sequence[Syntax]) -> Value:
        """A term, then the attributes, indexes and splats that follow it."""
        parts = [part for part in parts if part.kind not in ("(", ")")]
        value = self.evaluate(parts[0])
        if len(parts) == 1:
            return value
        place = parts[0].span._replace(end=parts[-1].span.end)
        value = self._follow(value, parts[1:])
        origin = f"set at {value.span.place}" if value.known and not value.provenance else ""
        return self._names.uses.take(value, place, origin)

    def _follow(self, value: Value, steps: Sequence[Syntax]) -> Value:
        for position, step in enumerate(steps):
            if step.kind == "get_attr":
                value = value[step.parts[-1].text]
            elif step.kind == "index":
                inner = step.parts[0].all("expression")
                key = self.evaluate(inner[0]) if inner else Value(step.text[1:], step.span)
                value = operators.index(value, key)
            elif step.kind == "splat":
                rest = [part for part in step.parts[0].parts if part.kind in _STEPS] + list(steps[position + 1 :])
                if value.unknown:
                    return self._follow(value, rest)
                return Value([self._follow(item, rest) for item in value.items], step.span)
        return value

    def _variable_expr(self, syntax: Syntax) -> Value:
        name = syntax.text
        value = self._bound[name] if name in self._bound else self._names.lookup(name, syntax.span)
        return value.but(syntax=None, written=value.as_written)

    def _literal_value(self, syntax: Syntax) -> Value:
        literal = syntax.parts[0]
        text = literal.text
        if literal.kind == "numeric_lit":
            value = Value(float(text) if "x" not in text else text, syntax.span)
        elif literal.kind == "string_lit":
            value = Value(strings.unescaped(text[1:-1]), syntax.span)
        else:
            value = Value({"true": True, "false": False}.get(text), syntax.span)
        value.syntax = literal
        return value

    def _quoted_template(self, syntax: Syntax) -> Value:
        return strings.quoted(syntax, self.evaluate)

    def _heredoc_template(self, syntax: Syntax) -> Value:
        return strings.heredoc(syntax, self.evaluate)

    def _tuple(self, syntax: Syntax) -> Value:
        return Value([self.evaluate(item) for item in syntax.all("expression")], syntax.span)

    def _object(self, syntax: Syntax) -> Value:
        members, rest = {}, None
        for element in syntax.all("object_elem"):
            key, expression = element.all("expression")
            bare = [part.kind for part in key.parts] == ["variable_expr"]
            name = Value(key.text, key.span) if bare else self.evaluate(key)
            if name.text is None:
                rest = unknown(key.span, name.provenance)
            else:
                members[name.text] = expression
        entries = LazyEntries(members, lambda name: self.evaluate(members[name]))
        return Value(entries, syntax.span).but(syntax=syntax, rest=rest)

    def _conditional(self, syntax: Syntax) -> Value:
        # The grammar groups `a ? b : c ? d : e` from the left, and HCL from the right.
        operands = syntax.all("expression")
        while inner := operands[0].all("conditional"):
            operands[:1] = inner[0].all("expression")
        return self._choose(operands, syntax.span)

    def _choose(self, operands: Sequence[Syntax], place: Span) -> Value:
        if len(operands) == 1:
            return self.evaluate(operands[0])
        condition = self.evaluate(operands[0])
        if condition.flag is None:
            return either(self.evaluate(operands[1]), self._choose(operands[2:], place), place, condition.provenance)
        chosen = self.evaluate(operands[1]) if condition.flag else self._choose(operands[2:], place)
        return chosen.used_at(place, f"the condition is {condition.text} with these variables")

    def _unary_operation(self, syntax: Syntax) -> Value:
        sign, *operand = syntax.parts
        return operators.unary(sign.kind, self._chain(operand), syntax.span)

    def _binary_operation(self, syntax: Syntax) -> Value:
        parts = syntax.parts
        middle = next(index for index, part in enumerate(parts) if part.kind in operators.BINARY)
        left, right = self._chain(parts[:middle]), self._chain(parts[middle + 1 :])
        return operators.binary(parts[middle].kind, left, right, syntax.span)

    def _for_expr(self, syntax: Syntax) -> Value:
        loop, place = syntax.parts[0], syntax.span
        intro, outputs = loop.all("for_intro")[0], loop.all("expression")
        names = [name.text for name in intro.all("identifier")]
        collection = self.evaluate(intro.all("expression")[0])
        rows = []
        for pair in elements(collection):
            scope = self.binding(dict(zip(reversed(names), reversed(pair), strict=False)))
            tests = [scope.evaluate(test.all("expression")[0]) for test in loop.all("for_cond")]
            if tests and tests[0].flag is False:
                continue
            rows.append([scope.evaluate(output) for output in outputs])
            doubts = [collection, *tests, *rows[-1][:-1]]
            if doubt := next((value for value in doubts if value.unknown), None):
                return unknown(place, doubt.provenance, rows[-1])
        if loop.kind == "for_tuple_expr":
            return Value([row[0] for row in rows], place)
        if not loop.all("ellipsis"):
            return Value({key.partial: value for key, value in rows}, place)
        groups: dict[str, list[Value]] = {}
        for key, value in rows:
            groups.setdefault(key.partial, []).append(value)
        return Value({key: Value(values, place) for key, values in groups.items()}, place)

    def _function_call(self, syntax: Syntax) -> Value:
        name, place = syntax.text.partition("(")[0].strip(), syntax.span
        lists = syntax.all("function_arguments")
        arguments = [self.evaluate(argument) for found in lists for argument in found.all("expression")]
        if lists and lists[0].all("ellipsis"):
            arguments += arguments.pop().items
        if name in ("jsonencode", "yamlencode") and arguments:
            return arguments[0]
        try:
            if name in ("file", "templatefile"):
                value = self._file(*arguments)
            else:
                value = FUNCTIONS[name](place, *arguments) if name in FUNCTIONS else pure(name, place, arguments)
        except (NotKnown, ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            parts = [part for argument in arguments for part in (argument, *argument.items)]
            provenance = next((part.provenance for part in parts if part.unknown), f"{name}() is not worked out")
            return unknown(place, provenance, parts)
        return value.used_at(place, next((argument.provenance for argument in arguments if argument.provenance), ""))

    def _file(self, path: Value, variables: Value | None = None) -> Value:
        content = self._names.read_file(path)
        return content if variables is None else strings.rendered(content, variables)


def _dynamic_in_json(syntax: Expression) -> Value | None:
    blocks = syntax.get("dynamic") if isinstance(syntax, Node) else None
    return None if blocks is None else unknown(blocks.key_span, "dynamic blocks in JSON are not expanded")
