"""The strings and numbers that an expression can stand for."""

import re
from itertools import islice, product

from sselint.app.files import TRANSLATED
from sselint.app.symbols import Symbols, function_taking, name_of, value_of
from sselint.app.syntax import CONDITIONALS, FUNCTIONS, LISTS, NAMES, STRINGS, Call, Node, syntax_of
from sselint.model.endpoint import UNKNOWN, joined
from sselint.model.regexes import lazy_regex

_INTERPOLATIONS = ("interpolation", "template_substitution")
_BINARY = ("binary_operator", "binary_expression", "boolean_operator")
# Calls that give their receiver or their first argument, near enough.
_UNCHANGED = frozenset(
    {"toString", "rstrip", "strip", "trim", "replace", "format", "URL", "str", "String", "encodeURI"}
)
_WITH_DEFAULT = frozenset({"getenv", "Field", "config", "env"})
_SECONDS = {"time.Second": 1.0, "time.Millisecond": 0.001, "time.Minute": 60.0}
_NAMES_PATH = lazy_regex("url|path|endpoint|prefix|route|uri|base", re.IGNORECASE)
_MAX_DEPTH = 10
_MAX_VALUES = 12


class Constants:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._known: dict[Node, list[str]] = {}

    def strings(self, node: Node, depth: int = 0) -> list[str]:
        """Each value that it can take, with UNKNOWN for what cannot be worked out."""
        node = node.bare
        if node not in self._known:
            self._known[node] = [UNKNOWN]
            values = self._strings(node, depth + 1) if depth < _MAX_DEPTH else []
            known = [value for value in dict.fromkeys(values) if value != UNKNOWN]
            self._known[node] = known[:_MAX_VALUES] or [UNKNOWN]
        return self._known[node]

    def _strings(self, node: Node, depth: int) -> list[str]:
        if node.kind == "symbol":
            return [node.text]
        if node.kind in STRINGS:
            return self._literal(node, depth)
        if node.kind in LISTS or node.kind in CONDITIONALS:
            choices = node.children[:_MAX_VALUES]
            if node.kind in CONDITIONALS and len(choices) == 3:
                del choices[node.kind == "conditional_expression"]
            return [value for choice in choices for value in self.strings(choice, depth)]
        if node.kind in _BINARY and len(node.children) == 2:
            left, right = (self.strings(child, depth) for child in node.children)
            operator = node.field_text("operator")
            # Of `setting || "default"`, the default is all that can be known, and an empty one says nothing.
            return _concatenated([left, right]) if operator in ("+", ".", "<>") else left + list(filter(None, right))
        if node.call:
            return self._returned(node, depth)
        name = self._symbols.definition(node)
        if name is None:
            return []
        value = assigned_to(name)
        return self.strings(value, depth) if value else self._passed(name, depth)

    def _literal(self, node: Node, depth: int) -> list[str]:
        data, parts = node.file.data, []
        start = node.start + len(re.split("[\"'`]", node.text, maxsplit=1)[0]) + 1
        for child in node.children:
            if child.kind in _INTERPOLATIONS and child.children:
                before = data[start : child.start].decode("utf-8", "replace")
                values = self.strings(child.children[0], depth)
                # After a slash comes an id, whose value in one call does not make it the route.
                is_id = before.endswith("/") and len(values) > 1
                parts += [[before], [UNKNOWN] if is_id else values]
                start = child.end
        return _concatenated([*parts, [data[start : node.end - 1].decode("utf-8", "replace")]])

    def _returned(self, node: Node, depth: int) -> list[str]:
        call = node.call
        assert call
        if call.name in _UNCHANGED:
            subject = call.receiver or call.first()
            return self.strings(subject, depth) if subject else []
        if call.name in _WITH_DEFAULT or call.callee.text.endswith("environ.get"):
            default = call.keyword("default") or (call.args[-1] if len(call.args) > (call.name != "Field") else None)
            return self.strings(default, depth) if default else []
        values = [self.strings(arg, depth)[0] for arg in call.args[:_MAX_VALUES]]
        if call.name == "Sprintf" and values:
            fill = iter(values[1:])
            return [re.sub("%[a-z]", lambda _: next(fill, UNKNOWN), values[0])]
        if call.name in ("Join", "JoinPath", "urljoin") and len(values) == 2:
            return [joined(*values)]
        function = function_called(self._symbols, call)
        # One that is given a path would yield those of all its callers.
        is_plain = function and not any(_NAMES_PATH.search(parameter.text) for parameter in function.parameters)
        if function and is_plain and (returned := last_returned(function)):
            return self.strings(returned, depth)
        # Most often a helper that puts a base before its argument.
        return [UNKNOWN + value for value in values[:1] if value.startswith("/")]

    def _passed(self, parameter: Node, depth: int) -> list[str]:
        if not _NAMES_PATH.search(parameter.text):
            return []
        passed = islice(arguments_for(self._symbols, parameter), _MAX_VALUES)
        default = parameter.parent.field("value") if parameter.parent else None
        return [value for argument in (*passed, *filter(None, [default])) for value in self.strings(argument, depth)]

    def number(self, node: Node, depth: int = 0) -> float | None:
        """Go's durations are in seconds."""
        node = node.bare
        if re.fullmatch(r"[0-9][0-9_]{0,15}(?:\.[0-9]{0,9})?L?", node.text):
            return float(node.text.replace("_", "").rstrip("L"))
        if node.text in _SECONDS or depth > _MAX_DEPTH:
            return _SECONDS.get(node.text)
        if node.kind in _BINARY and node.field_text("operator") == "*" and len(node.children) == 2:
            left, right = (self.number(child, depth + 3) for child in node.children)
            return left * right if left is not None and right is not None else None
        name = self._symbols.definition(node) if node.kind in NAMES or (node.member and not node.call) else None
        value = assigned_to(name) or (name.parent and name.parent.field("value")) if name else None
        return self.number(value, depth + 1) if value else None


def assigned_to(name: Node) -> Node | None:
    """As `value_of`, and for the key of an object literal too."""
    parent = name.parent
    return value_of(name) or (parent.field("value") if parent and parent.kind == "pair" else None)


def function_called(symbols: Symbols, call: Call) -> Node | None:
    """The function of this codebase that a plain name calls, or any name in a language without imports of files."""
    is_by_name = call.callee.file.language in TRANSLATED
    name = symbols.definition(call.callee) if call.callee.kind in NAMES or is_by_name else None
    function = assigned_to(name) if name else None
    return function if function and function.kind in FUNCTIONS else None


def last_returned(function: Node) -> Node | None:
    """What a function returns at its end."""
    body = function.field("body")
    if body is None or not body.kind.endswith("block"):
        return body
    last = body.children[-1] if body.children else None
    return next(iter(last.children), None) if last and last.kind == "return_statement" else None


def yields(function: Node) -> bool:
    """Whether a function is itself a generator, whatever those inside it are."""
    found = re.compile(rb"\byield\b").finditer(function.file.data, function.start, function.end)
    nodes = (syntax_of(function.file).at(word.start()) for word in found)
    return any(node.kind.startswith("yield") and node.enclosing(FUNCTIONS) is function for node in nodes)


def arguments_for(symbols: Symbols, parameter: Node) -> list[Node]:
    """What the callers of a function pass for one of its parameters."""
    function = function_taking(parameter)
    name = name_of(function) if function and function.kind in FUNCTIONS else None
    if function is None or name is None:
        return []
    index = function.parameters.index(parameter)
    # An extension method of C# takes its receiver as its first parameter.
    extends = function.field_text("parameters").startswith("this ")
    found: list[Node] = []
    for use in symbols.uses(name):
        call = use.call or (use.parent.call if use.parent else None)
        if call and (use.call or call.callee is use):
            args = [call.receiver, *call.args] if extends and len(call.args) < len(function.parameters) else call.args
            found += filter(None, [call.keyword(parameter.text) or next(iter(args[index:]), None)])
    return found


def _concatenated(parts: list[list[str]]) -> list[str]:
    return ["".join(pieces)[:2000] for pieces in islice(product(*parts), _MAX_VALUES)]
