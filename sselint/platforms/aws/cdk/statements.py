"""Following the statements of a program. Where a condition is not known, each branch is followed as a possibility."""

from collections.abc import Sequence
from enum import Enum
from functools import partial

from sselint.app.files import PYTHON, SourceFile
from sselint.app.imports import DEFAULT, EVERYTHING, MODULE, Modules
from sselint.app.syntax import Node
from sselint.model.regexes import lazy_regex
from sselint.platforms.aws.cdk.builtins import equal, member, spread
from sselint.platforms.aws.cdk.expressions import Expressions, place_of
from sselint.platforms.aws.cdk.objects import Arguments, Builtin, Names, one_of, opaque
from sselint.platforms.aws.cdk.program import CONDITIONAL, Class, Function, Instance, Scope, Super
from sselint.sources.values import Value

_MAX_CALL_DEPTH = 25
_MAX_TURNS = 100
_COMMENT = lazy_regex(r"(?<=[\s,{(])(?://.*|/\*(?s:.*?)\*/)")
_BLOCKS = ("block", "statement_block", "else_clause", "finally_clause", "expression_statement", "decorated_definition")
_DECLARATIONS = ("lexical_declaration", "variable_declaration")
_CLASSES = ("class_declaration", "abstract_class_declaration", "class_definition", "class")
_FUNCTIONS = ("function_declaration", "function_definition")
# What a program only declares for its compiler, or does once it has failed.
_UNUSED = ("interface_declaration", "type_alias_declaration", "decorator", "catch_clause", "except_clause")


class Exit(Enum):
    BREAK = "break_statement"
    CONTINUE = "continue_statement"
    RETURN = "return_statement"


class Statements(Expressions):
    _depth = 0

    def follow(self, nodes: Sequence[Node], scope: Scope) -> Exit | None:
        """Returns how the statements are certain to be left early, if they are."""
        for node in nodes:
            declared = node.field("declaration") or node
            if declared.kind == "function_declaration":
                self._statement(declared, scope)
        return next(filter(None, (self._statement(node, scope) for node in nodes)), None)

    def _statement(self, node: Node, scope: Scope) -> Exit | None:
        kind = node.kind
        self.run.spend()
        if kind in _BLOCKS or kind in _DECLARATIONS or kind in ("try_statement", "with_statement"):
            return self.follow(node.children, self.inner(scope) if kind == "statement_block" else scope)
        if kind == "if_statement":
            return self._branches([node, *(one for one in node.children if one.kind.endswith("_clause"))], scope)
        if kind == "switch_statement":
            return self._switch(node, scope)
        if kind == "return_statement":
            scope.returned.append(self.value(node.children[0], scope) if node.children else Value(None, place_of(node)))
        if kind in ("return_statement", "break_statement", "continue_statement"):
            return Exit(kind)
        if node.field("right") and kind in ("for_in_statement", "for_statement"):
            return self._loop(node, scope)
        if kind == "for_statement":
            return self._counting_loop(node, self.inner(scope))
        if kind in _FUNCTIONS:
            scope.names[node.field_text("name")] = self._function(node, scope)
        elif kind in _CLASSES:
            scope.names[node.field_text("name") or DEFAULT] = self._class(node, scope)
        elif kind == "enum_declaration":
            entries = (node.field("body") or node).children
            values = {one.field_text("name"): self.part(one, scope, "value") for one in entries if one.field("value")}
            scope.names[node.field_text("name")] = Value(values, place_of(node)).but(rest=opaque(place_of(node)))
        elif kind.startswith("import_") or (kind == "export_statement" and node.field("source")):
            self._bind_imports(node, scope)
        elif kind == "export_statement":
            self._export(node, scope)
        elif kind in ("throw_statement", "raise_statement"):
            # A check of the app's input ends only the runs that deploy nothing.
            return Exit.RETURN if self.run.branch else None
        elif kind.endswith(("_statement", "_clause")) and kind not in _UNUSED:
            with self.run.maybe():
                for child in node.children:
                    self._statement(child, scope)
        elif kind not in _UNUSED:
            self.value(node, scope)
        return None

    def _branches(self, clauses: Sequence[Node], scope: Scope) -> Exit | None:
        if not clauses:
            return None
        condition, body = clauses[0].field("condition"), clauses[0].field("consequence")
        if condition is None or body is None:
            return self._statement(clauses[0], scope)
        if (holds := self.test(condition, scope)) is not None:
            return self._statement(body, scope) if holds else self._branches(clauses[1:], scope)
        with self.run.maybe():
            first = self._statement(body, scope)
        with self.run.maybe():
            return first if self._branches(clauses[1:], scope) is first else None

    def _switch(self, node: Node, scope: Scope) -> Exit | None:
        subject, cases = self.part(node, scope, "value"), (node.field("body") or node).children
        bodies = [[one for one in case.children if one is not case.field("value")] for case in cases]
        fits = [case.kind == "switch_case" and equal(subject, self.part(case, scope, "value")) for case in cases]
        if None in fits:
            for body in bodies:
                with self.run.maybe():
                    self.follow(body, self.inner(scope))
            return None
        starts = fits if any(fits) else [case.kind == "switch_default" for case in cases]
        taken = [one for body in bodies[[*starts, True].index(True) :] for one in body]
        left = self.follow(taken, self.inner(scope))
        return None if left is Exit.BREAK else left

    def _loop(self, node: Node, scope: Scope) -> Exit | None:
        collection = self.part(node, scope, "right")
        for one in spread(self.run, collection):
            with self.run.maybe(collection.unknown):
                inner = scope if node.file.language == PYTHON else self.inner(scope)
                self.bind(node.field("left"), one, inner)
                left = self._statement(node.field("body") or node.children[-1], inner)
            if left in (Exit.BREAK, Exit.RETURN) and not collection.unknown:
                return None if left is Exit.BREAK else left
        return None

    def _counting_loop(self, node: Node, scope: Scope) -> Exit | None:
        start, test, step, body = map(node.field, ("initializer", "condition", "increment", "body"))
        self.follow([start] if start else [], scope)
        for _ in range(_MAX_TURNS):
            holds = test and self.test(test.children[0] if test.kind == "expression_statement" else test, scope)
            if holds is None:
                break
            left = self._statement(body, scope) if holds and body else Exit.BREAK
            if left in (Exit.BREAK, Exit.RETURN):
                return None if left is Exit.BREAK else left
            self.follow([step] if step else [], scope)
        # One more turn stands for all that may follow.
        with self.run.maybe():
            return self.follow(list(filter(None, [step, body])), scope) and None

    def _bind_imports(self, node: Node, scope: Scope) -> None:
        file, place = node.file, place_of(node)
        text = _COMMENT.sub("", node.text).replace("import ", "const " if "require(" in node.text else "import ", 1)
        entries = Modules(file.codebase).imports(SourceFile(file.codebase, file.path, file.language, text.encode()))
        if not entries and node.field("source"):
            self.outside.module(node.field_text("source")[1:-1], node)
        for path, name, alias in entries:
            module = self.outside.module(alias.partition(".")[0] if "." in alias else path, node)
            if name == EVERYTHING:
                scope.names.update({key: one for key, one in module.entries.items() if not key.startswith("__")})
            elif name in (MODULE, DEFAULT):
                scope.names[alias.partition(".")[0]] = module.entries.get(name, module)
            elif file.language == PYTHON and name not in module.entries:
                scope.names[alias] = self.outside.module(path + "." * (path[-1] != ".") + name, node)
            else:
                scope.names[alias] = member(self.run, module, name, place)

    def _export(self, node: Node, scope: Scope) -> None:
        if declared := node.field("declaration"):
            self._statement(declared, scope)
            if node.text.split(None, 2)[1:2] == [DEFAULT]:
                scope.names[DEFAULT] = self.part(declared, scope, "name")
        elif node.field("value"):
            scope.names[DEFAULT] = self.part(node, scope, "value")
        for one in (one for clause in node.children if clause.kind == "export_clause" for one in clause.children):
            scope.names[one.field_text("alias") or one.field_text("name")] = self.part(one, scope, "name")

    def _class(self, node: Node, scope: Scope) -> Class:
        listed = node.field("superclasses") or next(
            (one for one in node.children if one.kind == "class_heritage"), None
        )
        first = next((one for one in (listed.children if listed else ()) if one.kind != "implements_clause"), None)
        base = self.value(first.field("value") or first, scope) if first else None
        made = Class(node.field_text("name"), place_of(node), self.run, base)
        for entry in (node.field("body") or node).children:
            entry = entry.field("definition") or (entry.children[0] if entry.kind == "expression_statement" else entry)
            name = entry.field("name", "left")
            if name and entry.kind in ("method_definition", "function_definition"):
                made.members[name.text] = self._function(entry, scope).but(home=made)
            elif name and (entry.kind == "assignment" or "static" in entry.text.partition("=")[0].split()):
                made.members[name.text] = value = self.part(entry, Scope(made.members, scope), "value", "right")
                if entry.field("type") and entry.kind == "assignment":
                    made.fields[name.text] = partial(lambda first, _: first, value)
            elif name and entry.kind == "public_field_definition":
                made.fields[name.text] = partial(self._field, entry, scope)
        return made

    def _field(self, entry: Node, scope: Scope, instance: Value) -> Value:
        inner = self.inner(scope)
        inner.names["this"] = instance
        return self.part(entry, inner, "value")

    def apply(self, function: Function, given: Arguments) -> Value:
        if self._depth >= _MAX_CALL_DEPTH:
            return opaque(given.region)
        node, receiver = function.node, function.receiver
        scope, positional = Scope(Names(self.run.branch), function.scope), list(given.positional)
        if isinstance(receiver, Instance) and function.home:
            parent = Super(receiver, function.home.base)
            scope.names["super"] = Builtin(given.place, lambda _: parent) if node.file.language == PYTHON else parent
        if receiver is not None:
            scope.names["this"] = receiver
            positional = [receiver] * (node.file.language == PYTHON) + positional
        self._take(node.field("parameters", "parameter"), positional, given.named, scope)
        body = node.field("body")
        self._depth += 1
        if body and body.kind.endswith("block"):
            if self._statement(body, scope) is None and not scope.returned:
                scope.returned.append(Value(None, given.region))
        else:
            scope.returned.append(self.part(node, scope, "body"))
        self._depth -= 1
        return one_of(scope.returned, given.region, CONDITIONAL)

    def _take(self, listed: Node | None, positional: list[Value], named: Value, scope: Scope) -> None:
        """Bind a function's parameters."""
        keywords = dict(named.entries)
        for entry in () if listed is None else [listed] if listed.kind == "identifier" else listed.children:
            target = entry.field("pattern", "name") or (entry.children[0] if entry.kind == "typed_parameter" else entry)
            if target.kind == "dictionary_splat_pattern":
                self.bind(target.children[0], named.but(data=keywords), scope)
            elif target.kind in ("rest_pattern", "list_splat_pattern"):
                self.bind(target.children[0], Value(positional, named.place), scope)
                positional = []
            elif not target.kind.endswith("separator"):
                unset = named.rest or Value(None, named.place)
                value = positional.pop(0) if positional else keywords.pop(target.text, unset)
                self.bind(target, self.defaulted(value, entry.field("value"), scope), scope)
                # TypeScript makes a field of a parameter that has a modifier.
                if entry.text.startswith(("private ", "public ", "protected ", "readonly ")) and "this" in scope.names:
                    self._set(scope.names["this"], target.text, self.value(target, scope))
