"""Follows an upstream's body through a handler, along the branches that a stream takes. Nothing is run."""

from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sselint.app.symbols import Symbols
from sselint.app.syntax import FUNCTIONS, NAMES, WRAPPERS, Node, syntax_of
from sselint.model.regexes import lazy_regex
from sselint.platforms.relays.bodies import Fault, Form, Harm, Value, strongest
from sselint.platforms.relays.clients import may_ask_upstream
from sselint.platforms.relays.entries import function_of
from sselint.platforms.relays.guards import Guards

_LOOPS = ("while_statement", "for_statement", "do_statement", "for_in_statement")
_BLOCKS = ("statement_block", "else_clause", "finally_clause", "switch_case", "switch_default")
_METADATA = ("headers", "status", "statusText", "ok", "url", "done")
_MAY_ASK = lazy_regex(r"(?i)stream|fetch|request|relay|proxy|forward|chat|complet|generat|send|call|ask|handle|post")
MAX_STEPS = 50_000
_MAX_DEPTH = 150
_MAX_CALLS = 6


class TooComplex(Exception):
    pass


class Flow:
    """Statements, variables and calls of the handler's own functions. A subclass knows the stream APIs."""

    def __init__(self, symbols: Symbols, guards: Guards) -> None:
        self._symbols = symbols
        self._guards = guards
        self._variables: ChainMap[str, Value | None] = ChainMap()
        self._running: list[Node] = []
        self._returned: list[Value | None] = []
        self._named: dict[Node, Node | None] = symbols.codebase.project.memo(Flow)
        self._results: dict[object, list[Value | None]] = {}
        self._steps = self._depth = 0
        # The response is not returned until this code has run.
        self.blocking = True
        # Under a condition that is not known to hold.
        self.doubtful = False
        self._looping = False

    def call(self, node: Node, awaited: bool) -> Value | None:
        raise NotImplementedError

    def respond(self, value: Value | None) -> None:
        raise NotImplementedError

    @contextmanager
    def _state(self, **changes: object) -> Iterator[None]:
        before = {name: getattr(self, name) for name in changes}
        vars(self).update(changes)
        yield
        vars(self).update(before)

    def run(self, function: Node, arguments: Sequence[Value | None], *, blocking: bool) -> list[Value | None]:
        """All that a function can return. Raises TooComplex."""
        body = function.field("body")
        if body is None or function in self._running or len(self._running) > _MAX_CALLS + 2:
            return []
        is_closure = bool(self._running) and self._running[-1].holds(function)
        variables = self._variables.new_child() if is_closure else ChainMap()
        returned: list[Value | None] = []
        running = [*self._running, function]
        with self._state(
            _variables=variables, _running=running, _returned=returned, blocking=self.blocking and blocking
        ):
            for index, parameter in enumerate(function.parameters):
                self._bind(parameter, arguments[index] if index < len(arguments) else None)
            if body.kind == "statement_block":
                self._statement(body)
            else:
                returned.append(self.value(body, awaited=True))
        return returned

    def run_named(self, node: Node, arguments: Sequence[Value | None], *, blocking: bool) -> list[Value | None] | None:
        """None if the expression is no function of this codebase."""
        is_flowing = any(value and value.form is not Form.WHOLE for value in arguments)
        # Finding a method's definition is slow, and a helper that is given no stream matters only if it asks for one.
        if node.member and not (is_flowing or _MAY_ASK.search(node.member[1].text)):
            return None
        if node not in self._named:
            is_named = node.kind in FUNCTIONS | NAMES or node.member
            self._named[node] = function_of(self._symbols, node) if is_named else None
        if (function := self._named[node]) is None:
            return None
        if self._running[-1].holds(function):
            return self.run(function, arguments, blocking=blocking)
        if not (is_flowing or may_ask_upstream(function.file)):
            return None
        if (key := (function, *arguments, blocking and self.blocking, self._looping)) not in self._results:
            self._results[key] = self.run(function, arguments, blocking=blocking)
        return self._results[key]

    def _bind(self, pattern: Node, value: Value | None) -> None:
        if pattern.kind in NAMES:
            self._variables[pattern.text] = None if pattern.text in _METADATA and _is_live(value) else value
        else:
            for part in pattern.children:
                self._bind(part.field("value") or part, value)

    def _step(self) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS or self._depth > _MAX_DEPTH:
            raise TooComplex

    def _statement(self, node: Node | None) -> bool:
        """Whether it surely leaves the function."""
        if node is None:
            return False
        self._step()
        with self._state(_depth=self._depth + 1):
            if node.kind in _BLOCKS:
                return any(self._statement(child) for child in node.children)
            if node.kind in ("return_statement", "throw_statement"):
                if node.kind == "return_statement" and node.children:
                    self._returned.append(self.value(node.children[0], awaited=True))
                return True
            if node.kind == "if_statement":
                return self._branches(node)
            if node.kind == "try_statement":
                leaves = self._statement(node.field("body"))
                return self._statement(node.field("finalizer")) or leaves
            if node.kind == "switch_statement":
                return self._cases(node)
            if node.kind in _LOOPS:
                self._loop(node)
            else:
                self.value(node)
        return False

    def _branches(self, node: Node) -> bool:
        condition = node.field("condition")
        holds = self._guards.holds(condition) if condition else None
        self.value(condition)
        arms = [node.field("consequence"), node.field("alternative")]
        if holds is not None:
            return self._statement(arms[not holds])
        with self._state(doubtful=True):
            return all([self._statement(arm) for arm in arms])  # noqa: C419 (both arms must be followed)

    def _cases(self, node: Node) -> bool:
        subject, body = node.field("value"), node.field("body")
        falls_through = False
        for case in body.children if subject and body else ():
            label = case.field("value")
            holds = falls_through or (self._guards.compares(subject.bare, "==", label) if subject and label else True)
            if holds is False:
                continue
            with self._state(doubtful=self.doubtful or holds is None):
                leaves = self._statement(case)
            falls_through = bool(holds) and len(case.children) == 1 and label is not None
            if holds and not falls_through:
                return leaves
        return False

    def _loop(self, node: Node) -> None:
        variable, items = node.field("left"), self.value(node.field("right"))
        if variable:
            self._bind(variable, Value(items.body, Form.CHUNK) if items and items.form is Form.LIVE else items)
        with self._state(_looping=True):
            for child in node.children:
                if child is not variable and child is not node.field("right"):
                    self._statement(child)

    def value(self, node: Node | None, *, awaited: bool = False) -> Value | None:
        if node is None or node.kind in FUNCTIONS or node.kind == "string":
            return None
        self._step()
        self._depth += 1
        value = self._value(node, awaited)
        self._depth -= 1
        return value

    def _value(self, node: Node, awaited: bool) -> Value | None:
        if node.kind in NAMES:
            return self._variables.get(node.text)
        if node.kind in WRAPPERS and node.children:
            return self.value(node.children[0], awaited=awaited or node.kind == "await_expression")
        if node.call:
            return self.call(node, awaited or node.text.startswith("await"))
        if node.member:
            owner = self.value(node.member[0])
            return None if _is_live(owner) and node.member[1].text in _METADATA else owner
        if node.kind == "ternary_expression" and len(node.children) == 3:
            holds = self._guards.holds(node.children[0])
            if holds is not None:
                return self.value(node.children[2 - holds], awaited=awaited)
            with self._state(doubtful=True):
                return one_of([self.value(arm, awaited=awaited) for arm in node.children[1:]])
        if node.kind in ("variable_declarator", "assignment_expression", "augmented_assignment_expression"):
            return self._assign(node)
        return strongest([self.value(child, awaited=awaited) for child in node.children])

    def _assign(self, node: Node) -> Value | None:
        target, value = node.field("name", "left"), self.value(node.field("value", "right"))
        if target and node.kind == "variable_declarator":
            self._bind(target, value)
        elif target and node.kind == "augmented_assignment_expression":
            self.gather(target, value, node)
        elif target and target.kind in NAMES:
            before = self._variables.get(target.text)
            self._set(target.text, one_of([before, value]) if self.doubtful else value)
        elif target and target.text == "ctx.body":
            self.respond(value)
        elif target and not target.member:
            self._bind(target, value)
        return value

    def _set(self, name: str, value: Value | None) -> None:
        next((scope for scope in self._variables.maps if name in scope), self._variables)[name] = value

    def gather(self, target: Node, piece: Value | None, node: Node) -> None:
        """A piece is added to a string or a list. One that is also cut shorter is a parser's buffer of lines."""
        if piece is None or piece.form is Form.LIVE or target.kind not in NAMES:
            return
        scope = self._running[-2] if len(self._running) > 1 and not self._looping else self._running[-1]
        is_drained = any(scope.holds(use) and _is_emptied(use) for use in syntax_of(target.file).named(target.text))
        if piece.form is Form.CHUNK and not is_drained:
            piece = Value(piece.body, Form.WHOLE, Fault(Harm.COLLECTS, node))
        self._set(target.text, piece)


def _is_live(value: Value | None) -> bool:
    return value is not None and value.form is Form.LIVE


def _is_emptied(use: Node) -> bool:
    parent = use.parent
    if parent and parent.kind == "assignment_expression":
        return parent.field("left") is use
    return bool(parent and parent.member and parent.member[1].text in ("shift", "splice"))


def one_of(values: Sequence[Value | None]) -> Value | None:
    """Of the results of branches that may each be taken. Where one streams, the stream is taken to go that way."""
    return next(filter(_is_live, values), None) or strongest(list(values))
