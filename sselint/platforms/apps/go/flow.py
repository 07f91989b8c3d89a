"""Where a Go value comes from and where it goes, through variables, fields, parameters and results."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from sselint.app.options import called_at, matches_in
from sselint.app.syntax import FUNCTIONS, Node, syntax_of
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.go.names import Names, assigned, elements, selected


class Frame(NamedTuple):
    """A function was entered by this call, so its results go back there only. None stands for a router's own call."""

    function: Node
    call: Node | None


Stack = tuple[Frame, ...]


class At(NamedTuple):
    """An expression, as evaluated under some calls. `result` picks one of a call's results."""

    node: Node
    stack: Stack = ()
    result: int = 0


_BLOCKS = frozenset({"block", "expression_case", "default_case", "communication_case", "type_case"})
_SAME_VALUE = ("parenthesized_expression", "type_assertion_expression", "variadic_argument", "literal_element")
_ROUTE = lazy_regex(rb'Path\b|RequestURI|\.Method\b|"Accept"|Accept\)|Upgrade|[tT]imeout|\b(?:d|dur|limit) [<>=]')
_MAX_FRAMES = 8
_MAX_VALUES = 10_000
_MAX_IMPLEMENTATIONS = 3


def _returns_of(function: Node) -> list[Node]:
    nodes = matches_in(function, rb"\breturn\b")
    return [node for node in nodes if node.kind == "return_statement" and node.enclosing(FUNCTIONS) is function]


def is_collection(node: Node) -> bool:
    kind = node.field("type") if node.kind == "composite_literal" else None
    return bool(kind and kind.kind in ("slice_type", "array_type", "map_type"))


def _operand(node: Node) -> Node | None:
    """What an expression only passes on."""
    is_pointer = node.kind == "unary_expression" and node.field_text("operator") in "&*"
    return node.children[0] if (is_pointer or node.kind in _SAME_VALUE) and node.children else None


def _is_always_before(write: Node, read: Node) -> bool:
    """A loop counts as run, as one that wraps a handler in each of a list is."""
    block = write.enclosing(_BLOCKS)
    while block and block.parent and block.parent.kind == "for_statement" and not block.holds(read):
        block = block.enclosing(_BLOCKS)
    if block is None or block.holds(read):
        return True
    # Both arms of an `if` give it a value.
    branch = block.parent
    other = branch.field("consequence") if branch and branch.field("alternative") is block else None
    return bool(branch and other and f"{write.text} =" in other.text and _is_always_before(branch, read))


def _end_of(write: Node) -> int:
    given = assigned(write)
    return max(write.end, given[0].end) if given else write.end


class Flow:
    def __init__(self, names: Names) -> None:
        self.names = names
        self.aliases = cache(self._aliases)
        self.uses = cache(self._uses)
        self.stacks = cache(lambda at: {one.node: one.stack for one in self.aliases(at)})
        self.writes = cache(self._writes)
        self.reaching = cache(self._reaching)
        self.returns = cache(_returns_of)
        self.is_about_route = cache(self._is_about_route)
        self._origins: dict[At, list[At]] = {}

    def _is_about_route(self, branch: Node) -> bool:
        """Whether an `if` or a `switch` asks for the request's address or for a limit, itself or by what it names."""
        body = branch.field("consequence")
        head = branch.file.data[branch.start : body.start if body else branch.end][:2000]
        if re.search(rb"err != nil \s*$", head):
            return False
        words = re.finditer(rb"\w+", head if body else head.partition(b"{")[0])
        uses = (syntax_of(branch.file).at(branch.start + word.start()) for word in words)
        names = (self.names.definition(use.parent if use.owner and use.parent else use) for use in uses)
        named = (given[0] if (given := assigned(name)) else name.parent for name in names if name)
        short = (one.file.data[one.start : one.end] for one in named if one and one.end - one.start < 1500)
        return bool(_ROUTE.search(head)) or any(map(_ROUTE.search, short))

    def _writes(self, name: Node) -> list[Node]:
        """The places at which a variable or a field is given a value."""
        return [one for one in self.names.occurrences(name) if assigned(one) or one is name]

    def _reaching(self, name: Node, read: Node) -> list[Node]:
        """Those that a read can see. Only a function's own variables have an order."""
        writes = self.writes(name)
        if name.kind != "identifier" or not name.enclosing(FUNCTIONS):
            return writes
        earlier = [one for one in writes if _end_of(one) <= read.start and not _are_exclusive(one, read)]
        last = next((one for one in reversed(earlier) if _is_always_before(one, read)), None)
        if last and (block := last.enclosing(_BLOCKS)) and (branch := block.parent) and branch.kind == "if_statement":
            return [one for one in earlier if one.start >= (last if block.holds(read) else branch).start]
        return earlier[earlier.index(last) :] if last else earlier

    def _reads(self, target: Node, stack: Stack) -> Iterator[At]:
        """Of the value that is written at `target`."""
        name = target if target.kind == "field_identifier" else self.names.definition(target)
        for one in self.names.occurrences(name) if name else ():
            if name and one is not name and not assigned(one):
                is_seen = name.kind != "identifier" or target in self.reaching(name, one)
                yield from [At(one, stack)] * is_seen

    def callees(self, call: Node, stack: Stack) -> list[At]:
        """The project's own functions that a call runs, each with its frame on top."""
        assert call.call
        callee, names = call.call.callee, self.names
        if len(stack) >= _MAX_FRAMES or any(frame.call is call for frame in stack):
            return []
        found = [one for one in self.origins(At(callee, stack)) if one.node.kind in FUNCTIONS]
        if len(found) > 1 and not callee.member:
            return []
        if not found and callee.member and names.is_interface(names.type_of(callee.member[0])):
            methods = names.methods(call.call.name)
            found = [At(one.parent, stack) for one in methods if one.parent and len(methods) <= _MAX_IMPLEMENTATIONS]
        return [At(one.node, (*one.stack, Frame(one.node, call))) for one in found]

    def references(self, function: Node) -> list[Node]:
        name = function.field("name")
        return self.names.occurrences(name) if name else [function]

    def callers(self, function: Node) -> list[Node]:
        uses = self.references(function)
        if function.kind == "func_literal":
            uses = [one.node for one in self.aliases(At(function))]
        return list(filter(None, map(called_at, uses)))

    def arguments(self, parameter: Node, stack: Stack) -> list[At]:
        """What a parameter is given: by the call that it was entered by, else by all."""
        function = parameter.enclosing(FUNCTIONS)
        if function is None or parameter not in function.parameters:
            return []
        index = function.parameters.index(parameter)
        end = None if parameter.parent and parameter.parent.kind.startswith("variadic") else index + 1
        entered = [(frame.call, stack[:depth]) for depth, frame in enumerate(stack) if frame.function is function]
        calls = entered[-1:] or [(call, ()) for call in self.callers(function)]
        return [At(arg, outer) for call, outer in calls if call and call.call for arg in call.call.args[index:end]]

    def origins(self, at: At) -> list[At]:
        """The expressions that make a value. A parameter that nothing is seen to fill is its own origin."""
        if at not in self._origins:
            self._origins[at] = []
            found, seen, pending = [], {at}, [at]
            while pending and len(seen) < _MAX_VALUES:
                one = pending.pop()
                earlier = self._before(one)
                found += [one] * (earlier is None)
                pending += (new for new in reversed(earlier or ()) if new not in seen)
                seen.update(earlier or ())
            self._origins[at] = found
        return self._origins[at]

    def _before(self, at: At) -> list[At] | None:
        """None for an origin."""
        node, stack, result = at
        if inner := _operand(node) or (node.children[0] if node.kind == "index_expression" else None):
            return [At(inner, stack)]
        if is_collection(node):
            return [At(value, stack) for _, value in elements(node)]
        if node.call:
            if node.call.callee.text == "append" or self.is_conversion(node):
                return [At(arg, stack) for arg in node.call.args]
            return [one for callee in self.callees(node, stack) for one in self.results(callee, result)] or None
        name = self.names.definition(node)
        if name is None or name.parent is None:
            return None
        if name.parent.kind in FUNCTIONS:
            return [At(name.parent, stack)]
        if node is name and not assigned(name):
            return self.arguments(name, stack) or None
        writes = [name] if node is name else self.reaching(name, node)
        given = [(one, assigned(one)) for one in writes]
        found = [At(value[0], stack, value[1]) for _, value in given if value]
        is_parameter = "parameter" in name.parent.kind
        return found + [At(one, stack) for one, value in given if not value and (is_parameter or not found)] or None

    def results(self, callee: At, result: int) -> Iterator[At]:
        for statement in self.returns(callee.node):
            values = statement.children[0].children if statement.children else []
            if len(values) == 1 and values[0].call:
                yield At(values[0], callee.stack, result)
            elif values[result:] and values[result].kind != "nil":
                yield At(values[result], callee.stack)

    def is_conversion(self, call: Node) -> bool:
        name = self.names.definition(call.call.callee) if call.call else None
        is_own = name and name.parent and name.parent.kind == "type_spec"
        return bool(is_own) or self.names.qualified(call).endswith((".HandlerFunc", ".MiddlewareFunc", "http.Handler"))

    def _aliases(self, at: At) -> list[At]:
        """Every expression that has this value, itself first."""
        found, seen = [at], {at}
        for one in found:
            for later in self._after(one) if len(found) < _MAX_VALUES else ():
                found += [later] * (later not in seen)
                seen.add(later)
        return found

    def _uses(self, at: At) -> dict[str, list[At]]:
        """The aliases, by the member that is selected of each. A router can have thousands of routes."""
        return grouped((member[1] if (member := selected(one.node)) else "", one) for one in self.aliases(at))

    def _after(self, at: At) -> Iterator[At]:
        node, stack, result = at
        parent = node.parent
        holder = parent.parent if parent else None
        if parent is None or holder is None:
            return
        if _operand(parent) is node or (parent.kind == "index_expression" and parent.children[0] is node):
            yield At(parent, stack)
        elif parent.kind == "parameter_declaration":
            # A library fills it, as chi does that of a group's callback.
            yield from self._reads(node, stack)
        elif node.kind == "literal_element":
            yield from self._stored(node, parent, stack)
        elif parent.kind == "argument_list" and holder.call and node in holder.call.args:
            if holder.call.callee.text == "append" or self.is_conversion(holder):
                yield At(holder, stack)
            for callee in self.callees(holder, stack):
                for parameter in callee.node.parameters[: holder.call.args.index(node) + 1][-1:]:
                    yield from self._reads(parameter, callee.stack)
        elif holder.kind == "return_statement":
            yield from self._returned(holder, stack, result or parent.children.index(node))
        elif parent.kind in ("expression_list", "range_clause"):
            statement = parent if parent.kind == "range_clause" else holder
            for target in (statement.field("left") or statement).children:
                if assigned(target) == (node, result):
                    yield from self._reads(target, stack)

    def _stored(self, element: Node, parent: Node, stack: Stack) -> Iterator[At]:
        body = parent.parent if parent.kind == "keyed_element" else parent
        if body and body.parent and is_collection(body.parent):
            yield At(body.parent, stack)
        elif parent.kind == "keyed_element" and parent.children[-1] is element:
            field = self.names.member(self.names.type_of(body), parent.children[0].text) if body else None
            yield from self._reads(parent.children[0].bare, stack) if field else ()
        elif parent is body:
            fields = self.names.fields(self.names.type_of(parent))[parent.children.index(element) :]
            yield from self._reads(fields[0][0], stack) if fields else ()

    def _returned(self, statement: Node, stack: Stack, result: int) -> Iterator[At]:
        function = statement.enclosing(FUNCTIONS)
        depth = next((depth for depth in reversed(range(len(stack))) if stack[depth].function is function), None)
        if depth is not None:
            yield At(stack[depth].call or statement, stack[:depth], result)
        elif function:
            yield from (At(call, (), result) for call in self.callers(function))


def _are_exclusive(write: Node, read: Node) -> bool:
    branches = (one for one in write.ancestors() if one.kind == "if_statement" and one.holds(read))
    arms = ((one.field("consequence"), one.field("alternative")) for one in branches)
    return any(first and second and first.holds(write) and second.holds(read) for first, second in arms)
