"""Settings that are written as JavaScript, evaluated as data within a budget of steps. Nothing is run."""

import operator
import re
from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from sselint.app.constants import assigned_to
from sselint.app.files import SourceFile
from sselint.app.imports import DEFAULT, MODULE
from sselint.app.script_values import (
    GLOBALS,
    MAX_LENGTH,
    METHODS,
    OPAQUE,
    Closure,
    Object,
    Regex,
    Unset,
    Value,
    boolean,
    equal,
    flat,
    number,
    text,
    truth,
)
from sselint.app.symbols import Symbols
from sselint.app.syntax import FUNCTIONS, NAMES, STRINGS, WRAPPERS, Node, syntax_of
from sselint.model.logic import COMPARISONS, all_of, any_of, negated

Scope = ChainMap[str, Value]
MAX_STEPS = 20_000
_MAX_DEPTH = 60
_LITERALS = {"true": True, "false": False, "null": None, "undefined": None}
_ARITHMETIC = COMPARISONS | {"+": operator.add, "-": operator.sub, "*": operator.mul}
_TYPES = {str: "string", float: "number", bool: "boolean", type(None): "undefined", Unset: "undefined"}
_DECLARATIONS = ("lexical_declaration", "variable_declaration")
_BLOCKS = ("program", "statement_block", "else_clause")


class Variables(Object):
    """`process.env` in production. With `is_set`, those that it picks are set, to something that is not known."""

    def __init__(self, given: Mapping[str, str | None], is_set: Callable[[str], object] = lambda name: False) -> None:
        super().__init__(NODE_ENV="production")
        self.update({name: f"${{{name}}}" if value is None else value for name, value in given.items()})
        self["NODE_ENV"], self._is_set = "production", is_set

    def __missing__(self, key: str) -> Value:
        return (str if self._is_set(key) else Unset)(f"${{{key}}}")


class Evaluator:
    """Where a condition is not known, both branches are taken. Past the budget, every value is opaque."""

    def __init__(self, symbols: Symbols, variables: Variables | None = None, **known: Value) -> None:
        """`known` are values by the name of a global, or of the package that exports them."""
        self.symbols = symbols
        holder = Object(is_open=True, env=Variables({}) if variables is None else variables)
        self._known = GLOBALS | {"process": holder, "Bun": holder} | known
        self._defined: dict[Node, Value] = {}
        self._steps = self._depth = 0
        # How many conditions were not known.
        self.doubts = 0

    @property
    def is_spent(self) -> bool:
        return self._steps > MAX_STEPS

    def unknown_call(self, arguments: Sequence[Value]) -> Value:
        return OPAQUE

    def exports(self, file: SourceFile) -> Object:
        """Goes through a whole module, so that what it changes after a declaration counts. Gives its names too."""
        module = Object(exports=Object())
        scope: Scope = ChainMap({"module": module})
        for statement in syntax_of(file).root.children:
            self._run(statement, scope, [])
        return Object(**{DEFAULT: module["exports"], **scope})

    def returns(self, function: Value, *arguments: Value) -> list[Value]:
        """All that a call can give."""
        if not isinstance(function, Closure):
            if not callable(function):
                return [self.unknown_call(arguments)]
            # The built-in functions take only the arguments that they make sense of.
            with suppress(TypeError, AttributeError, ValueError, OverflowError):
                return [function(*arguments)]
            return [OPAQUE]
        scope, body = function.scope.new_child(), function.function.field("body")
        listed = function.function.field("parameters", "parameter")
        for index, parameter in enumerate([] if not listed else [listed] if listed.kind in NAMES else listed.children):
            self._bind(parameter, arguments[index] if index < len(arguments) else None, scope)
        if body is None or body.kind != "statement_block":
            return [self.value(body, scope)]
        results: list[Value] = []
        return results if self._run(body, scope, results) else [*results, None]

    def call(self, function: Value, *arguments: Value) -> Value:
        return _merged(self.returns(function, *arguments))

    def _bind(self, pattern: Node, value: Value, scope: Scope) -> None:
        inner, default = pattern.field("pattern", "left"), pattern.field("value", "right")
        if inner:
            is_missing = default and (value is None or isinstance(value, Unset))
            self._bind(inner, self.value(default, scope) if is_missing else value, scope)
        elif pattern.kind in NAMES:
            scope[pattern.text] = value
        for index, part in enumerate(pattern.children if pattern.kind.endswith("_pattern") and not inner else ()):
            key = float(index) if pattern.kind == "array_pattern" else (part.field("key", "left") or part).text
            own = OPAQUE if "rest_pattern" in (part.kind, pattern.kind) else _member(value, key)
            self._bind(part.field("value") or part, own, scope)

    def _run(self, node: Node | None, scope: Scope, results: list[Value]) -> bool:
        """Whether a statement surely leaves its function."""
        if node is None or self._depth > _MAX_DEPTH:
            return False
        self._depth += 1
        try:
            return self._statement(node, scope, results)
        finally:
            self._depth -= 1

    def _statement(self, node: Node, scope: Scope, results: list[Value]) -> bool:
        kind = node.kind
        if kind in _BLOCKS:
            inner = scope.new_child()
            return any(self._run(child, inner, results) for child in node.children)
        if kind in ("return_statement", "throw_statement"):
            results += [self.value(next(iter(node.children), None), scope)] if kind == "return_statement" else []
            return True
        if kind == "if_statement":
            held = self._holds(node.field("condition"), scope)
            arms = [node.field("consequence"), node.field("alternative")]
            left = [self._run(arm, scope, results) for arm in (arms if held is None else [arms[not held]])]
            return all(left)
        if kind == "try_statement":
            return self._run(node.field("body"), scope, results)
        if kind == "for_in_statement" and isinstance(items := self.value(node.field("right"), scope), list):
            return any(self._turn(node, item, scope.new_child(), results) for item in items[:MAX_LENGTH])
        if kind == "export_statement":
            own = node.field("declaration", "value")
            if own and re.match(r"export\s+default\b", node.text):
                scope[DEFAULT] = self.value(own, scope)
            return self._run(node.field("declaration"), scope, results)
        if kind in _DECLARATIONS:
            for declarator in node.children:
                self._bind(declarator.field("name") or declarator, self.value(declarator.field("value"), scope), scope)
        elif kind in FUNCTIONS:
            scope[node.field_text("name")] = Closure(node, scope)
        elif kind == "expression_statement":
            self.value(node.children[0], scope)
        elif re.search(r"\breturn\b", node.text):
            results.append(OPAQUE)
        return False

    def _holds(self, condition: Node | None, scope: Scope) -> bool | None:
        held = truth(self.value(condition, scope))
        self.doubts += held is None
        return held

    def _turn(self, loop: Node, item: Value, scope: Scope, results: list[Value]) -> bool:
        self._steps += 1
        self._bind(loop.field("left") or loop, item, scope)
        return self.is_spent or self._run(loop.field("body"), scope, results)

    def value(self, node: Node | None, scope: Scope | None = None) -> Value:
        """Raises InputError for a regex that cannot be used."""
        self._steps += 1
        if node is None or self.is_spent or self._depth > _MAX_DEPTH:
            return node and OPAQUE
        self._depth += 1
        try:
            return self._value(node, ChainMap() if scope is None else scope)
        finally:
            self._depth -= 1

    def _value(self, node: Node, scope: Scope) -> Value:
        kind, parts = node.kind, node.children
        if kind in _LITERALS or kind == "number":
            return _LITERALS.get(kind, number(node.text.replace("_", "")))
        if kind in WRAPPERS and parts:
            return self.value(parts[0], scope)
        if kind in NAMES:
            return scope[node.text] if node.text in scope else self._named(node)
        if kind in STRINGS:
            return "".join(self._piece(part, scope) for part in parts)[:MAX_LENGTH]
        if kind in FUNCTIONS:
            return Closure(node, scope)
        if kind == "regex":
            return Regex(node.field_text("pattern"), node.field_text("flags"), node)
        if kind == "array":
            return self._items(parts, scope)
        if kind == "object":
            return self._object(node, scope)
        if node.call:
            return self._called(node, scope)
        if kind in ("member_expression", "subscript_expression"):
            found = _member(self.value(node.field("object"), scope), self._key(node, scope))
            return self._named(node) if found is OPAQUE and node.text.startswith("this.") else found
        if kind == "ternary_expression" and len(parts) == 3:
            held = self._holds(parts[0], scope)
            return _merged([self.value(arm, scope) for arm in (parts[1:] if held is None else [parts[2 - held]])])
        if kind == "assignment_expression" and len(parts) == 2:
            return self._assign(parts[0].bare, self.value(parts[1], scope), scope)
        return self._operation(node, scope) if kind in ("unary_expression", "binary_expression") else OPAQUE

    def _piece(self, part: Node, scope: Scope) -> str:
        if part.kind == "template_substitution":
            return text(self.value(next(iter(part.children), None), scope))
        return part.text[part.kind == "escape_sequence" :]

    def _items(self, nodes: Sequence[Node], scope: Scope) -> list[Value]:
        spread = ((node.kind == "spread_element" and node.children, node) for node in nodes)
        return flat([self.value(inner[0], scope) if inner else [self.value(node, scope)] for inner, node in spread])

    def _object(self, node: Node, scope: Scope) -> Object:
        made = Object(node)
        for child in node.children:
            if pair := child.pair:
                made[pair[0]], made.places[pair[0]] = self.value(pair[1], scope), child
            elif child.children:
                made.take(self.value(child.children[0], scope))
        return made

    def _key(self, node: Node, scope: Scope) -> Value:
        return node.member[1].text if node.member else self.value(node.field("index"), scope)

    def _assign(self, target: Node, value: Value, scope: Scope) -> Value:
        if target.kind in NAMES:
            next((own for own in scope.maps if target.text in own), scope)[target.text] = value
        elif isinstance(owner := self.value(target.field("object"), scope), Object):
            key = text(self._key(target, scope))
            owner[key], owner.places[key] = value, target.parent or target
        return value

    def _named(self, use: Node) -> Value:
        imported = (one for one in self.symbols.modules.imports(use.file) if one.alias == use.text)
        if (entry := next(imported, None)) and entry.module in self._known:
            package = self._known[entry.module]
            return package if entry.name in (DEFAULT, MODULE) else _member(package, entry.name)
        name = self.symbols.definition(use)
        if name is None and entry and entry.name in (DEFAULT, MODULE):
            # What a module exports with no name.
            return self._required(use, entry.module)
        if name is None:
            return self._known.get(use.text, OPAQUE)
        if name not in self._defined:
            self._defined[name] = OPAQUE
            self._defined[name] = self.value(given) if (given := assigned_to(name)) else OPAQUE
        return self._defined[name]

    def _called(self, node: Node, scope: Scope) -> Value:
        call = node.call
        assert call
        arguments = self._items(call.args, scope)
        if call.name == "require" and arguments:
            return self._required(node, text(arguments[0]))
        if not call.receiver:
            return self.call(self.value(call.callee, scope), *arguments)
        owner = self.value(call.receiver, scope)
        if owner is None or isinstance(owner, Unset):
            return owner
        if isinstance(owner, list) and arguments and call.name not in METHODS[list]:
            return self._over(owner, call.name, *arguments)
        method = METHODS.get(type(owner), {}).get(call.name)
        result = self.call(partial(method, owner) if method else _member(owner, call.name), *arguments)
        if isinstance(result, Object):
            result.node = result.node or node
        return result

    def _required(self, node: Node, module: str) -> Value:
        file = self.symbols.modules.resolve(node.file, module)
        if file and (root := syntax_of(file).root) not in self._defined:
            self._defined[root] = OPAQUE
            # One that seems to export nothing is written in a way that is not followed.
            self._defined[root] = self.exports(file)[DEFAULT] or OPAQUE
        return self._defined[syntax_of(file).root] if file else self._known.get(module, OPAQUE)

    def _over(self, items: list[Value], method: str, function: Value, start: Value = None, *_: Value) -> Value:
        """The methods of an array that take a function."""
        if method == "reduce":
            for item in items:
                start = self.call(function, start, item)
            return start
        results = [self.call(function, item) for item in items[:MAX_LENGTH] if not self.is_spent]
        kept = [item for item, result in zip(items, results, strict=False) if truth(result) is not False]
        ways = {"map": results, "flatMap": flat(results), "filter": kept, "find": next(iter(kept), None)}
        ways |= {"some": boolean(any_of(map(truth, results))), "every": boolean(all_of(map(truth, results)))}
        return ways.get(method, OPAQUE)

    def _operation(self, node: Node, scope: Scope) -> Value:
        sign, left = node.field_text("operator"), self.value(node.field("left", "argument"), scope)
        held = truth(left)
        if node.kind == "unary_expression":
            ways = {"!": boolean(negated(held)), "+": number(left), "typeof": _TYPES.get(type(left), OPAQUE)}
            return -left if sign == "-" and isinstance(left, float) else ways.get(sign, OPAQUE)
        is_given = not (left is None or isinstance(left, Unset))
        if {"&&": held is False, "||": held, "??": is_given}.get(sign):
            return left
        right = self.value(node.field("right"), scope)
        if sign in ("&&", "||", "??"):
            return right if held is not None or (truth(right) is (sign == "||") and isinstance(right, bool)) else OPAQUE
        if sign[:2] in ("==", "!="):
            return same if (same := equal(left, right)) is OPAQUE else same == (sign[0] == "=")
        if sign in _ARITHMETIC and isinstance(left, float) and isinstance(right, float):
            return _ARITHMETIC[sign](left, right)
        is_text = sign == "+" and (isinstance(left, str) or isinstance(right, str))
        return (text(left) + text(right))[:MAX_LENGTH] if is_text else OPAQUE


def _member(owner: Value, key: Value) -> Value:
    if isinstance(owner, Object):
        return owner[key] if isinstance(key, str) else OPAQUE
    if owner is None or isinstance(owner, Unset):
        return None
    if isinstance(owner, list) and isinstance(key, float):
        return owner[int(key)] if 0 <= key < len(owner) else None
    return float(len(owner)) if key == "length" and isinstance(owner, list | str) else OPAQUE


def _merged(values: Sequence[Value]) -> Value:
    """Of branches that may each be taken. Settings that only one of them gives are taken to be given."""
    if all(equal(value, values[0]) is True for value in values[1:]):
        return values[0] if values else OPAQUE
    return max((value for value in values if isinstance(value, list | Object)), key=len, default=OPAQUE)
