"""Working out JavaScript, TypeScript and Python expressions. What is not followed is unknown, never an error."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from sselint.app.files import PYTHON
from sselint.app.syntax import Node
from sselint.model.regexes import lazy_regex
from sselint.platforms.aws.cdk.builtins import External, binary, item, member, merged, method, spread
from sselint.platforms.aws.cdk.objects import Arguments, Names, Object, one_of, opaque, text_of, truth
from sselint.platforms.aws.cdk.program import CONDITIONAL, Class, Function, Instance, Run, Scope
from sselint.sources.values import Place, Value

_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None, "none": None}
_SPREADS = ("spread_element", "list_splat", "dictionary_splat")
_RESTS = ("rest_pattern", "list_splat_pattern", "dictionary_splat_pattern")
_NUMBER = lazy_regex(r"[0-9][0-9_]{0,15}(?:\.[0-9]{0,9})?(?:e[0-9])?")
# The kinds of node that are worked out alike, under the name of their method.
_ALIKE = {
    **dict.fromkeys(("this", "super", "shorthand_property_identifier"), "identifier"),
    **dict.fromkeys(("integer", "float"), "number"),
    **dict.fromkeys(("template_string", "concatenated_string"), "string"),
    **dict.fromkeys(("list", "tuple", "set", "expression_list"), "array"),
    **dict.fromkeys(("binary_operator", "boolean_operator", "comparison_operator"), "binary_expression"),
    **dict.fromkeys(("arrow_function", "function_expression", "lambda", "method_definition"), "function"),
    **dict.fromkeys(("call_expression", "new_expression"), "call"),
    **dict.fromkeys(("assignment_expression", "variable_declarator", "named_expression"), "assignment"),
    **dict.fromkeys(("augmented_assignment_expression", "update_expression"), "augmented_assignment"),
    **dict.fromkeys(("dictionary_comprehension", "generator_expression"), "list_comprehension"),
    "dictionary": "object",
    "attribute": "member_expression",
    "subscript_expression": "subscript",
    "not_operator": "unary_expression",
    "conditional_expression": "ternary_expression",
}


class Surroundings(Protocol):
    """What lies outside the file that is being read."""

    def builtin(self, name: str, place: Place) -> Value: ...

    def module(self, name: str, importer: Node) -> Value: ...

    def lost_call(self, name: str, given: Arguments) -> None:
        """A method is called on something that was not followed."""

    def assign(self, owner: Value, name: str, value: Value) -> None:
        """A member is set on something that is not the program's own."""


def place_of(node: Node) -> Place:
    return lambda: node.span


class Expressions:
    def __init__(self, run: Run, outside: Surroundings) -> None:
        self.run = run
        self.outside = outside

    def apply(self, function: Function, given: Arguments) -> Value:
        raise NotImplementedError

    def inner(self, scope: Scope) -> Scope:
        return Scope(Names(self.run.branch), scope, scope.returned)

    def value(self, node: Node, scope: Scope) -> Value:
        self.run.spend()
        node = node if node.kind == "expression_list" else node.bare
        if node.kind in _CONSTANTS:
            return Value(_CONSTANTS[node.kind], place_of(node))
        work = getattr(self, f"_{_ALIKE.get(node.kind, node.kind)}", None)
        found: Value = work(node, scope) if work else opaque(place_of(node))
        return found

    def part(self, node: Node, scope: Scope, *fields: str) -> Value:
        """Absent where it is not written."""
        part = node.field(*fields)
        return self.value(part, scope) if part else Value(None, place_of(node))

    def test(self, node: Node, scope: Scope) -> bool | None:
        return truth(self.value(node, scope), node.file.language == PYTHON)

    def _identifier(self, node: Node, scope: Scope) -> Value:
        names = scope.holder(node.text)
        return self.outside.builtin(node.text, place_of(node)) if names is None else names[node.text]

    def _type_assertion(self, node: Node, scope: Scope) -> Value:
        return self.value(node.children[-1], scope)

    def _number(self, node: Node, scope: Scope) -> Value:
        place = place_of(node)
        return Value(float(node.text.replace("_", "")), place) if _NUMBER.fullmatch(node.text) else opaque(place)

    def _string(self, node: Node, scope: Scope) -> Value:
        place, parts = place_of(node), []
        for child in node.children:
            if child.kind in ("string_fragment", "string_content", "escape_sequence"):
                text = child.text.replace("\\\\", "\\")
                is_formatted = "f" in node.children[0].text.lower() and child.kind == "string_content"
                parts.append(Value(text.replace("{{", "{").replace("}}", "}") if is_formatted else text, place))
            elif child.kind not in ("string_start", "string_end"):
                parts.append(self.value(child if child.kind == "string" else next(iter(child.children), child), scope))
        return text_of(parts, place)

    def _items(self, nodes: Sequence[Node], scope: Scope) -> Iterator[Value]:
        for node in nodes:
            if node.kind in _SPREADS and node.children:
                yield from spread(self.run, self.value(node.children[0], scope))
            else:
                yield self.value(node, scope)

    def _array(self, node: Node, scope: Scope) -> Value:
        return Value(list(self._items(node.children, scope)), place_of(node))

    def _object(self, node: Node, scope: Scope, children: Sequence[Node] | None = None) -> Value:
        mapping = Value(names := Names(self.run.branch), place_of(node))
        for child in node.children if children is None else children:
            if child.pair is None:
                inner = child.children[0] if child.kind in _SPREADS and child.children else child
                merged(self.run, mapping, [self.value(inner, scope)])
                continue
            (name, written), key = child.pair, child.field("key")
            value = self.value(written, scope)
            if key and (key.kind == "computed_property_name" or node.file.language == PYTHON):
                computed = self.value(key.children[0] if key.kind == "computed_property_name" else key, scope)
                name = computed.partial
            names[name] = value
        return mapping

    def _member_expression(self, node: Node, scope: Scope) -> Value:
        if node.member is None:
            return opaque(place_of(node))
        owner, name = node.member
        if owner.kind == "meta_property":
            return member(self.run, Value(scope.holder("__dirname"), place_of(node)), f"__{name.text}", place_of(node))
        return member(self.run, self.value(owner, scope), name.text, place_of(node))

    def _subscript(self, node: Node, scope: Scope) -> Value:
        owner, key = self.part(node, scope, "object", "value"), self.part(node, scope, "index", "subscript")
        return item(self.run, owner, key, place_of(node))

    def _unary_expression(self, node: Node, scope: Scope) -> Value:
        operand = self.part(node, scope, "argument")
        if node.text[0] == "+" and operand.number is not None:
            return operand.but(data=operand.number)
        holds = truth(operand, node.file.language == PYTHON) if node.text[0] in "!n" else None
        return opaque(place_of(node), [operand]) if holds is None else Value(not holds, place_of(node))

    def _binary_expression(self, node: Node, scope: Scope) -> Value:
        if len(node.children) != 2:
            return opaque(place_of(node))
        first, second = node.children
        sign = node.field_text("operator") or " ".join(node.file.data[first.end : second.start].decode().split())
        return self._operation(sign, self.value(first, scope), second, scope, place_of(node))

    def _operation(self, sign: str, left: Value, second: Node, scope: Scope, place: Place) -> Value:
        if sign not in ("??", "||", "or", "&&", "and"):
            return binary(self.run, sign, left, self.value(second, scope), place)
        is_and, ways = sign in ("&&", "and"), left.choices or [left]
        if isinstance(left, External) and not is_and:
            return left.otherwise(self.value(second, scope))
        holds = [truth(way, sign.isalpha()) if sign != "??" or way.unknown else way.known for way in ways]
        # An unknown left side that `&&` returns is false, so it adds nothing to a mapping.
        kept = [
            Value(None, place) if is_and and way.unknown else way
            for way, one in zip(ways, holds, strict=True)
            if one is not is_and
        ]
        if all(one is (not is_and) for one in holds):
            return left
        with self.run.maybe(bool(kept)):
            return one_of([*kept, self.value(second, scope)], place, left.provenance or CONDITIONAL)

    def _ternary_expression(self, node: Node, scope: Scope) -> Value:
        if len(node.children) != 3:
            return opaque(place_of(node))
        test, first, second = (
            node.children[index] for index in ((1, 0, 2) if node.file.language == PYTHON else (0, 1, 2))
        )
        if (holds := self.test(test, scope)) is not None:
            return self.value(first if holds else second, scope)
        with self.run.maybe():
            return one_of([self.value(first, scope), self.value(second, scope)], place_of(node), CONDITIONAL)

    def _list_comprehension(self, node: Node, scope: Scope) -> Value:
        body, loop, *tests = [*node.children, node][: max(2, len(node.children))]
        if any(test.kind != "if_clause" for test in tests):
            return opaque(place_of(node))
        inner, made = self.inner(scope), []
        for one in spread(self.run, self.part(loop, scope, "right")):
            self.bind(loop.field("left"), one, inner)
            if all(self.test(test.children[0], inner) is not False for test in tests):
                made.append(self._object(body, inner, [body]) if body.kind == "pair" else self.value(body, inner))
        return merged(self.run, Value({}, place_of(node)), made) if body.kind == "pair" else Value(made, place_of(node))

    def _function(self, node: Node, scope: Scope) -> Function:
        return Function(node, scope, self.apply)

    def _call(self, node: Node, scope: Scope) -> Value:
        callee, listed = node.field("function", "constructor"), node.field("arguments")
        if callee is None:
            return opaque(place_of(node))
        written = [listed] if listed and listed.kind == "generator_expression" else listed.children if listed else []
        sides = callee.bare.member
        owner = self.value(sides[0] if sides else callee, scope)
        named = [one for one in written if one.kind in ("keyword_argument", "dictionary_splat")]
        positional = list(self._items([one for one in written if one not in named], scope))
        # In a chain of calls, each is shown by its own name.
        shown = sides[1] if sides and sides[0].call else callee
        is_statement = node.parent is not None and node.parent.kind == "expression_statement"
        given = Arguments(positional, self._object(node, scope, named), place_of(shown), place_of(node), is_statement)
        if callee.text in ("require", "import") and positional and positional[0].text:
            return self.outside.module(positional[0].text, node)
        ways = [way for way in owner.choices if way] or [owner]
        with self.run.maybe(len(ways) > 1):
            results = [self._called(way, sides[1].text if sides else "", given) for way in ways]
        return one_of(results, given.region, owner.provenance)

    def _called(self, owner: Value, name: str, given: Arguments) -> Value:
        if name and (result := method(self.run, owner, name, given)) is not None:
            return result
        callee = member(self.run, owner, name, given.place) if name else owner
        if isinstance(callee, Object):
            return callee.call(given)
        if owner.unknown:
            self.outside.lost_call(name, given)
        # Such as the callback of `forEach` or `then`.
        for callback in (one for one in given.positional if isinstance(one, Function)):
            with self.run.maybe():
                callback.call(given.passing(*[opaque(given.place)] * 3))
        return opaque(given.region, [owner, *given.all])

    def _assignment(self, node: Node, scope: Scope) -> Value:
        value, target = self.part(node, scope, "right", "value"), node.field("left", "name")
        self.bind(target, value, scope, declares=node.kind == "variable_declarator")
        return value

    def _augmented_assignment(self, node: Node, scope: Scope) -> Value:
        target, added, place = node.field("left", "argument"), node.field("right"), place_of(node)
        old, sign = self.part(node, scope, "left", "argument"), node.field_text("operator").removesuffix("=")
        value = (
            self._operation(sign, old, added, scope, place)
            if added
            else binary(self.run, sign[:1], old, Value(1.0, place), place)
        )
        self.bind(target, value, scope, declares=False)
        return old if node.text.endswith(("++", "--")) else value

    def bind(self, target: Node | None, value: Value, scope: Scope, *, declares: bool = True) -> None:
        """Give a value to a name, a member, or the names of a pattern."""
        if target is None:
            return
        run, place, kind = self.run, place_of(target), target.kind
        if kind in ("identifier", "shorthand_property_identifier_pattern"):
            outer = None if target.file.language == PYTHON else scope.holder(target.text)
            if declares:
                scope.names[target.text] = value
            else:
                run.store(scope.names if outer is None else outer, target.text, value)
        elif kind.endswith("assignment_pattern"):
            self.bind(
                target.field("left"), self.defaulted(value, target.field("right"), scope), scope, declares=declares
            )
        elif kind == "object_pattern":
            taken = set()
            for child in target.children:
                if child.kind in _RESTS:
                    others = {key: one for key, one in value.entries.items() if key not in taken}
                    self.bind(child.children[0], value.but(data=others) if value.is_mapping else value, scope)
                else:
                    taken.add(key := (child.field("key", "left") or child).text.strip("\"'"))
                    self.bind(child.field("value") or child, member(run, value, key, place), scope, declares=declares)
        elif kind.endswith(("_pattern", "pattern_list")):
            for index, child in enumerate(target.children):
                one = opaque(place) if kind in _RESTS else item(run, value, Value(index, place), place)
                self.bind(child, one, scope, declares=declares)
        elif sides := target.bare.member:
            self._set(self.value(sides[0], scope), sides[1].text, value)
        elif kind.startswith("subscript"):
            owner = self.part(target, scope, "object", "value")
            self._set(owner, self.part(target, scope, "index", "subscript").partial, value)

    def defaulted(self, value: Value, default: Node | None, scope: Scope) -> Value:
        if default is None or (value.known or (truth(value) and not value.choices)):
            return value
        return self._operation("??", value, default, scope, value.place)

    def _set(self, owner: Value, name: str, value: Value) -> None:
        for way in owner.choices or [owner]:
            names = way.fields if isinstance(way, Instance) else way.members if isinstance(way, Class) else way.data
            if isinstance(names, dict):
                self.run.store(names, name, value, way[name] if way.is_mapping else None)
            elif way.unknown:
                self.outside.assign(way, name, value)
