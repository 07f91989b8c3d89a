"""What a name in Go source stands for. Go declares enough types to tell one struct's field from another's."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, cached_property

from sselint.app.files import GO, Codebase, SourceFile, nearest
from sselint.app.options import called_at, matches_in
from sselint.app.syntax import FUNCTIONS, Call, Node, syntax_of
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex

# The name of a type that the project declares, or another's as "net/http.Server".
Type = Node | str
_IMPORT = lazy_regex(rb'(?:([\w.]+)[ \t]+)?"([^"\s]+)"')
_IMPORTS = lazy_regex(rb"(?m)^[ \t]*import\s*(\([^)]*\)|[^\n]*)")
_DECLARED = lazy_regex(rb"\n[ \t]*(?:func\s*(?:\([^)]*\)\s*)?|type\s+|var\s+|const\s+)?(\w+)")
_GROUPS = ("var_declaration", "var_spec_list", "const_declaration", "type_declaration", "parameter_list", "for_clause")
_SPECS = ("var_spec", "const_spec", "parameter_declaration", "variadic_parameter_declaration")
_SHORT = ("short_var_declaration", "range_clause", "receive_statement")
# A collection stands for its elements, here and wherever values are followed.
_INNER_TYPE = ("pointer_type", "parenthesized_type", "slice_type", "array_type", "map_type")
_MAX_FILES = 60
# With more files than this, only those that import a name's package are searched for it.
_FEW_FILES = 8
_MAX_DEPTH = 12


def taker_of(argument: Node) -> Node | None:
    """The call that an expression is an argument of."""
    listed = argument.parent
    return listed.parent if listed and listed.kind == "argument_list" else None


def selected(operand: Node) -> tuple[Node, str] | None:
    """`operand.name`, with the name."""
    sides = operand.parent.member if operand.parent else None
    return (operand.parent, sides[1].text) if operand.parent and sides and sides[0] is operand else None


def elements(literal: Node) -> list[tuple[Node | None, Node]]:
    """The keys and values of a composite literal."""
    body = literal.field("body") or literal
    pairs = (one.children if one.kind == "keyed_element" else [None, one] for one in body.children)
    return [(pair[0] and pair[0].bare, pair[-1].bare) for pair in pairs if pair and pair[-1]]


def keyed(literal: Node, name: str) -> Node | None:
    return next((value for key, value in elements(literal) if key and key.text == name), None)


def found_in(code: Node, pattern: bytes) -> Iterator[Node]:
    """The names with which a pattern's matches begin. Comments and strings have none."""
    return (node for node in matches_in(code, pattern) if node.kind.endswith("identifier"))


def calls_in(code: Node, names: str) -> Iterator[Node]:
    """The calls of functions or methods whose names match."""
    for name in found_in(code, rb"\b(?:%s)\(" % names.encode()):
        yield from filter(None, [called_at(name.parent if name.owner and name.parent else name)])


def _declared_by(node: Node) -> Iterator[Node]:
    if node.kind in _GROUPS:
        yield from (name for child in node.children for name in _declared_by(child))
    elif node.kind in _SPECS:
        yield from (child for child in node.children if child.kind == "identifier")
    elif node.kind in ("function_declaration", "type_spec", "type_alias"):
        yield from filter(None, [node.field("name")])
    elif node.kind in _SHORT and (left := node.field("left")) and b":=" in node.file.data[left.end : left.end + 9]:
        yield from left.children


def receiver_type(method: Node) -> str:
    return "".join(re.findall(r"(\w+)(?:\[[^\]]*\])?\s*\)$", method.field_text("receiver")))


class Names:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self.packages = grouped((file.directory, file) for file in codebase.files(GO))
        self.imports = cache(self._imports)
        self.definition = cache(self._definition)
        self.occurrences = cache(self._occurrences)
        self.methods = cache(self._methods)
        self.fields = cache(self._fields)
        self.qualified = cache(self._qualified)
        self._scope = cache(self._names_in)
        self._declaring = cache(self._files_declaring)
        self._line_starts = cache(lambda file: frozenset(_DECLARED.findall(file.data)))
        self._types: dict[tuple[Node, int], Type | None] = {}
        self._depth = 0

    @cached_property
    def _modules(self) -> dict[str, str]:
        homes = (home for home, names in self.codebase.by_directory.items() if "go.mod" in names)
        texts = ((home, self.codebase.text_of(os.path.join(home, "go.mod"))) for home in homes)
        return {path: home for home, text in texts for path in re.findall(r'(?m)^\s*module\s+"?([^\s"]+)', text)}

    def directory(self, path: str) -> str | None:
        """Of a package that the project holds."""
        steps = path.split("/")
        for count in range(len(steps), 0, -1):
            if home := self._modules.get("/".join(steps[:count])):
                return os.path.join(home, *steps[count:])
        return None

    def _imports(self, file: SourceFile) -> dict[str, str]:
        """By alias."""
        imports = {}
        for block in _IMPORTS.findall(file.data):
            for alias, written in _IMPORT.findall(re.sub(rb"//.*", b"", block)):
                path = written.decode(errors="replace")
                own = (re.search(rb"(?m)^package (\w+)", one.data) for one in self._package(path)[:1])
                name = alias or next((found[1] for found in own if found), b"")
                imports[name.decode() or re.sub(r"[./]v[0-9]+$|[-.]go$", "", path).split("/")[-1].split("-")[-1]] = path
        return imports

    def _package(self, path: str) -> list[SourceFile]:
        return self.packages.get(self.directory(path) or "", [])

    def imported(self, name: Node) -> str | None:
        """The path of the package that a name stands for."""
        path = self.imports(name.file).get(name.text) if name.kind.endswith("identifier") else None
        return path if path and not self._local(name) else None

    def _qualified(self, node: Node) -> str:
        """As "github.com/go-chi/chi/middleware.Timeout", with no major version. Empty unless a package is named."""
        node = node.call.callee if node.call else node
        sides = node.member or (node.children if node.kind == "qualified_type" else None)
        path = self.imported(sides[0]) if sides else None
        return f"{re.sub(r'/v[0-9]+(?=/|$)', '', path)}.{sides[1].text}" if path and sides else ""

    def _names_in(self, scope: Node) -> dict[str, list[Node]]:
        return grouped((name.text, name) for child in scope.children for name in _declared_by(child))

    def _local(self, use: Node) -> Node | None:
        for scope in use.ancestors():
            for name in self._scope(scope).get(use.text, ()) if scope.parent else ():
                statement = name.parent.parent if name.parent and name.parent.kind == "expression_list" else name.parent
                if name is use or (statement and statement.end <= use.start):
                    return name
        return None

    def _files_declaring(self, directory: str, word: str) -> list[SourceFile]:
        files = self.packages.get(directory, ())
        return [file for file in files if word.encode() in file.data and word.encode() in self._line_starts(file)]

    def _top(self, directory: str | None, word: str, near: SourceFile) -> Node | None:
        files = sorted(self._declaring(directory or "", word), key=lambda file: file is not near)
        return next((name for file in files for name in self._scope(syntax_of(file).root).get(word, ())), None)

    def _definition(self, use: Node) -> Node | None:
        """The name in the declaration of a variable, constant, function, type, field or method."""
        if sides := use.member or (use.children if use.kind == "qualified_type" else None):
            if path := self.imported(sides[0]):
                return self._top(self.directory(path), sides[1].text, use.file)
            return self.member(self.type_of(sides[0]), sides[1].text)
        if not use.kind.endswith("identifier"):
            return None
        pair = use.parent.parent if use.parent and use.parent.kind == "literal_element" else None
        literal = pair.parent if pair and pair.kind == "keyed_element" and pair.children[0] is use.parent else None
        field = self.member(self.type_of(literal), use.text) if literal else None
        return field or self._local(use) or self._top(use.file.directory, use.text, use.file)

    def _fields(self, owner: Type | None) -> list[tuple[Node, Node]]:
        """A struct's, each with its type. An embedded one is named by its type."""
        body = owner.parent.field("type") if isinstance(owner, Node) and owner.parent else owner
        if isinstance(owner, Node) and owner.kind == "struct_type":
            body = owner
        fields = []
        for entry in body.children[0].children if isinstance(body, Node) and body.kind == "struct_type" else ():
            if kind := entry.field("type"):
                names = [child for child in entry.children if child.kind == "field_identifier"]
                fields += [(name, kind) for name in names or [kind.field("name") or kind]]
        return fields

    def member(self, owner: Type | None, word: str, depth: int = 0) -> Node | None:
        if not isinstance(owner, Node) or depth > 3:
            return None
        fields = self.fields(owner)
        own = [name for name, _ in fields if name.text == word]
        own = own or [one for one in self.methods(word, owner.file.directory) if self.owner(one) is owner]
        embedded = (self.named_type(kind) for name, kind in fields if kind.holds(name))
        return next(iter(own), None) or next(filter(None, (self.member(x, word, depth + 1) for x in embedded)), None)

    def _methods(self, word: str, directory: str | None = None) -> list[Node]:
        """The names of all the methods that are called so."""
        files = self._declaring(directory, word) if directory else self.codebase.holding(GO, f") {word}(".encode())
        names = (name for file in files[:_MAX_FILES] for name in syntax_of(file).named(word))
        return [name for name in names if name.parent and name.parent.kind == "method_declaration"]

    def owner(self, method: Node) -> Node | None:
        """The type of a method, given its name."""
        word = receiver_type(method.parent) if method.parent else ""
        return self._top(method.file.directory, word, method.file) if word else None

    def _promised(self, call: Call) -> Node | None:
        """The method of an interface that a call names."""
        owner = self.type_of(call.receiver) if call.receiver else None
        body = owner.parent.field("type") if isinstance(owner, Node) and owner.parent else None
        names = (one.field("name") for one in (body.children if body else ()))
        return next((name for name in names if name and name.text == call.name), None)

    def is_interface(self, owner: Type | None) -> bool:
        body = owner.parent.field("type") if isinstance(owner, Node) and owner.parent else None
        return bool(body and body.kind == "interface_type")

    def named_type(self, written: Node | None) -> Type | None:
        while written and (written.kind in _INNER_TYPE or written.kind == "generic_type"):
            written = written.children[0 if written.kind == "generic_type" else -1]
        if written and written.kind == "struct_type":
            return written
        return written and (self.definition(written) or self.qualified(written) or None)

    def type_of(self, node: Node, index: int = 0) -> Type | None:
        """`index` picks one of a call's results."""
        if (node, index) not in self._types and self._depth < _MAX_DEPTH:
            self._types[node, index] = None
            self._depth += 1
            self._types[node, index] = self._type_of(node.bare, index)
            self._depth -= 1
        return self._types.get((node, index))

    def _type_of(self, node: Node, index: int) -> Type | None:
        if node.kind in ("composite_literal", "type_assertion_expression"):
            return self.named_type(node.field("type"))
        if node.kind == "literal_value":
            holder = node.enclosing(frozenset({"composite_literal"}))
            return holder and self.type_of(holder)
        if node.kind in ("unary_expression", "index_expression") and node.children:
            return self.type_of(node.children[0])
        if call := node.call:
            if call.name in ("new", "make") and call.args:
                return self.named_type(call.args[0])
            name = self.definition(call.callee) or self._promised(call)
            result = name.parent.field("result") if name and name.parent else None
            results = [one.field("type") for one in result.children] if result and "list" in result.kind else [result]
            return self.named_type(results[index]) if results[index:] else None
        name = self.definition(node)
        holder = name.parent if name else None
        if name is None or holder is None:
            return None
        if written := (holder.parent if holder.kind == "qualified_type" and holder.parent else holder).field("type"):
            return self.named_type(written)
        given = assigned(name)
        return self.type_of(*given) if given else None

    def _occurrences(self, name: Node) -> list[Node]:
        """The expressions that stand for a declared name. A variable's own declaration is one."""
        word, own, holder = name.text, name.file, name.parent
        is_method = bool(holder and holder.kind == "method_declaration")
        is_member = is_method or name.enclosing(frozenset({"field_declaration"})) is not None
        if not is_member and (function := name.enclosing(FUNCTIONS)) and function.field("name") is not name:
            named = syntax_of(own).named(word)
            first, last = (bisect_left(named, at, key=lambda one: one.start) for at in (function.start, function.end))
            return [one for one in named[first:last] if not one.owner and self.definition(one) is name]
        if word[:1].isupper():
            files = self.codebase.mentioning(GO, word)
            files = nearest([one for one in files if len(files) <= _FEW_FILES or self._sees(one, own)], own)
        else:
            files = [one for one in self.packages[own.directory] if word.encode() in one.data]
        found = []
        for one in (node for file in files[:_MAX_FILES] for node in syntax_of(file).named(word)):
            parent = one.parent
            whole = parent if parent and (one.owner or parent.kind == "qualified_type") else one
            if (one.owner or one.kind != "field_identifier") and not (one is name and (is_member or function)):
                is_open = is_method and one.owner and self._may_implement(one.owner, word)
                found += [whole] * bool(is_open or self.definition(whole) is name)
        return found

    def _sees(self, file: SourceFile, other: SourceFile) -> bool:
        return other.directory in (file.directory, *map(self.directory, self.imports(file).values()))

    def _may_implement(self, owner: Node, word: str) -> bool:
        """Behind an interface, or where the type is not known, a method is known only by a name of its own."""
        kind = self.type_of(owner)
        if word == "ServeHTTP" or self.imported(owner):
            return False
        return (kind is None and len(word) > 7 and len(self.methods(word)) == 1) or self.is_interface(kind)


def assigned(target: Node) -> tuple[Node, int] | None:
    """What is given to the expression on the left of an assignment, and which of its results."""
    listed = target.parent
    if listed and listed.kind in ("var_spec", "const_spec") and target.kind == "identifier":
        targets, right = [one for one in listed.children if one.kind == "identifier"], listed.field("value")
    elif listed and listed.kind == "expression_list" and listed.parent and listed.parent.field("left") is listed:
        targets, right = listed.children, listed.parent.field("right")
        if listed.parent.kind == "range_clause":
            return (right, 0) if right and target is targets[-1] else None
    elif listed and listed.parent and listed.parent.kind == "keyed_element" and listed.parent.children[0] is listed:
        return listed.parent.children[-1].bare, 0
    else:
        return None
    values = right.children if right and right.kind == "expression_list" else list(filter(None, [right]))
    index = targets.index(target)
    return (values[index], 0) if len(values) == len(targets) else (values[0], index) if values else None
