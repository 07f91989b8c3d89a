"""Rendering a template. A value or a branch that is not known keeps its tags, so that only it stays unknown."""

import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from jinja2 import nodes

from sselint.model import Source, Span
from sselint.model.problem import SkippedInputError
from sselint.model.regexes import lazy_regex
from sselint.sources.budget import Budget
from sselint.sources.jinja.expressions import Expression, printed, truth
from sselint.sources.jinja.syntax import Part, Tag, parse, tree_of
from sselint.sources.nodes import Node
from sselint.sources.rendering import Rendering
from sselint.sources.resource import shaped
from sselint.sources.values import LazyEntries, Value, unknown

Scope = ChainMap[str, Value]
# A plain YAML scalar that may be a number or a switch.
_TYPED = lazy_regex(r"[-+]?[0-9][0-9_.:]{0,20}|(?i:yes|no|true|false|on|off)")
_CHANGES_IN_PLACE = lazy_regex(
    r"(\w+)(?:\.\w+|\[[^\]]*\])*\.(?:append|extend|insert|update|pop|remove|setdefault|clear)\("
)


class Macro(NamedTuple):
    head: nodes.Macro
    tag: Tag
    scope: Scope


class Renderer:
    """For one template in one deployment. `variables` gives a name's value as it is written, and `find` an include."""

    def __init__(
        self, variables: Callable[[str, Span], Value], find: Callable[[str], Source | None], budget: Budget
    ) -> None:
        self._variables, self._find, self._budget = variables, find, budget
        self._parse = cache(partial(parse, budget=budget))
        self._known: dict[str, Value] = {}
        self._macros: dict[str, Macro] = {}
        self._holes = 0

    def render(self, template: Source) -> Source:
        """Raises SkippedInputError."""
        whole, out = Span(template, 0, len(template.text)), Rendering(template, self._budget)
        if re.search(r"\{%[-+]?\s*extends\b|\A#jinja2:.*_string", template.text):
            return template
        try:
            self._write(out, self._parse(whole), ChainMap())
        except RecursionError:
            raise SkippedInputError("this template nests too deeply", template.name) from None
        return out.source()

    def typed(self, written: Value) -> Value:
        """As Ansible loads it: with YAML's types, and with the tags in its strings evaluated."""
        self._budget.step()
        node, text = written.syntax, written.data
        if isinstance(node, Node) and node.tag == "!vault":
            return unknown(written.place, "it is encrypted")
        if written.is_mapping:
            return written.but(data=LazyEntries(written.entries, lambda key: self.typed(written.entries[key])))
        if isinstance(text, list):
            return written.but(data=list(map(self.typed, text)))
        if not isinstance(text, str):
            return written
        if ("{{" in text or "{%" in text) and not (isinstance(node, Node) and node.tag == "!unsafe"):
            with self._budget.nested():
                return self._evaluated(written, text)
        if isinstance(node, Node) and not node.is_string and _TYPED.fullmatch(text):
            import yaml

            return written.but(data=yaml.safe_load(text.rstrip(":")))
        return written

    def _evaluated(self, written: Value, text: str) -> Value:
        source, start, end = written.span
        if (start := source.text.find(text, start, end)) < 0:
            (meant := Rendering(source, self._budget)).fill(written, written.span)
            source, start = meant.source(), 0
        parts = self._parse(Span(source, start, start + len(text)))
        own = [part for part in parts if not isinstance(part, Span) or part.text]
        if len(own) == 1 and isinstance(own[0], list) and not own[0][0].word:
            return self._value(own[0][0], ChainMap())
        return self._captured(parts, written.span, ChainMap())

    def _captured(self, parts: Sequence[Part], place: Span, scope: Scope) -> Value:
        """Text with a hole in it is unknown, but can still be printed."""
        out, holes = Rendering(place.source, self._budget), self._holes
        with self._budget.nested():
            self._write(out, parts, scope)
        return (
            out.value()
            if holes == self._holes
            else unknown(place, "a part of it is not known").but(holes=(out.value(),))
        )

    def _lookup(self, scope: Scope, place: Span, name: str) -> Value:
        if name not in scope and name not in self._known:
            self._known[name] = self.typed(self._variables(name, place))
        return scope[name] if name in scope else self._known[name]

    def _value(self, tag: Tag, scope: Scope, node: nodes.Node | None = None) -> Value:
        expression = Expression(tag.span, partial(self._lookup, scope, tag.span), self._call, self._budget)
        return expression.value(node or tree_of(tag.word, tag.code))

    def _hole(self, out: Rendering, tag: Tag, text: str | None = None) -> None:
        """With the line break that Jinja would have dropped after it."""
        source, _, end = tag.span
        self._holes += 1
        out.hole(tag.span, text)
        if tag.word and (rest := re.compile(r"\r?\n").match(source.text, end)):
            out.copy(Span(source, *rest.span()))

    def _write(self, out: Rendering, parts: Sequence[Part], scope: Scope) -> None:
        for part in parts:
            self._budget.step()
            if isinstance(part, Span):
                out.copy(part)
                continue
            tag = part[0]
            if not tag.word:
                self._print(out, tag, self._value(tag, scope))
            elif tag.word == "if":
                self._if(out, part, scope)
            elif tag.word == "block":
                self._write(out, tag.body, scope.new_child())
            elif tag.word != "#" and not self._statement(out, part, scope):
                self._unknown(out, part, scope)
            for name in _CHANGES_IN_PLACE.findall(tag.code) if "(" in tag.code else ():
                self._forget(name, tag, scope)

    def _forget(self, name: str, tag: Tag, scope: Scope) -> None:
        for names in (self._known, *(one for one in scope.maps if name in one)):
            names[name] = unknown(tag.span, "the template changes it")

    def _print(self, out: Rendering, tag: Tag, value: Value) -> None:
        if value.holes:
            self._holes += 1
            out.fill(value.holes[0], tag.span)
        elif (text := printed(value)) is None:
            self._hole(out, tag)
        else:
            out.fill(value, tag.span, text)

    def _if(self, out: Rendering, tags: Sequence[Tag], scope: Scope) -> None:
        possible: list[tuple[Tag, bool | None]] = []
        for tag in tags[:-1]:
            value = Value(True, tag.span) if tag.word == "else" else self._value(tag, scope)
            if (holds := truth(value.choices[0] if value.choices else value)) is not False:
                possible.append((tag, holds))
            if holds:
                break
        if possible and possible[0][1]:
            self._write(out, possible[0][0].body, scope)
        elif possible:
            assigned: dict[str, Value] = {}
            for number, (tag, holds) in enumerate(possible):
                word = "else" if holds else "elif" if number else "if"
                self._hole(out, tag, None if word == tag.word else "{% else %}" if holds else "{% if unknown %}")
                self._write(out, tag.body, inner := scope.new_child())
                assigned |= inner.maps[0]
            self._hole(out, tags[-1])
            scope.update(dict.fromkeys(assigned, unknown(tags[0].span, "it depends on a condition")))

    def _unknown(self, out: Rendering, tags: Sequence[Tag], scope: Scope) -> None:
        """The tags as they are, and each body once."""
        tree = tree_of(tags[0].word, tags[0].code, len(tags) > 1)
        names = [one.name for one in tree.find_all(nodes.Name) if one.ctx != "load"] if tree else []
        inner = scope.new_child(dict.fromkeys([*names, "loop"], unknown(tags[0].span, "a template works it out")))
        for tag in tags:
            self._hole(out, tag)
            self._write(out, tag.body, inner)

    def _statement(self, out: Rendering, tags: Sequence[Tag], scope: Scope) -> bool:
        """Returns whether it was carried out."""
        tag = tags[0]
        match tree := tree_of(tag.word, tag.code, len(tags) > 1):
            case nodes.Assign():
                self._assign(tree.target, self._value(tag, scope, tree.node), tag, scope)
            case nodes.AssignBlock() if not tree.filter:
                self._assign(tree.target, self._captured(tag.body, tag.span, scope.new_child()), tag, scope)
            case nodes.Macro():
                self._macros[tree.name] = Macro(tree, tag, scope)
            case nodes.For() if not tree.recursive and (turns := self._turns(tree, tag, scope)) is not None:
                for number, inner in enumerate(turns):
                    counts = {"index": number + 1, "index0": number, "length": len(turns)}
                    loop = shaped({**counts, "first": not number, "last": inner is turns[-1]}, tag.span)
                    inner["loop"] = loop.but(rest=unknown(tag.span, "a template works it out"))
                    self._write(out, tag.body, inner)
                self._write(out, () if turns else tags[1].body, scope.new_child())
            case nodes.Include() | nodes.Import() | nodes.FromImport():
                name = self._value(tag, scope, tree.template).text
                if not (source := name and self._find(name)):
                    return False
                # An import defines its macros, and prints nothing.
                into = out if isinstance(tree, nodes.Include) else Rendering(source, self._budget)
                with self._budget.nested():
                    self._write(into, self._parse(Span(source, 0, len(source.text))), scope.new_child())
                for alias in _imported(tree):
                    scope[alias] = unknown(tag.span, "it is imported")
            case nodes.ExprStmt():
                pass
            case _:
                return False
        return True

    def _assign(self, target: nodes.Node, value: Value, tag: Tag, scope: Scope) -> None:
        if isinstance(target, nodes.Name):
            scope[target.name] = value
        elif isinstance(target, nodes.Tuple):
            items = value.data if isinstance(value.data, list) and len(value.data) == len(target.items) else None
            for number, inner in enumerate(target.items):
                self._assign(
                    inner, items[number] if items else unknown(tag.span, "a template works it out"), tag, scope
                )

    def _turns(self, loop: nodes.For, tag: Tag, scope: Scope) -> list[Scope] | None:
        """The scope of each turn. None where they are not known."""
        over, turns = self._value(tag, scope, loop.iter), []
        if not (over.is_list or over.is_mapping):
            return None
        for item in over.data if isinstance(over.data, list) else [Value(key, tag.span) for key in over.entries]:
            self._budget.step()
            self._assign(loop.target, item, tag, inner := scope.new_child())
            if (holds := truth(self._value(tag, inner, loop.test)) if loop.test else True) is None:
                return None
            turns += [inner] * holds
        return turns

    def _call(self, callee: nodes.Expr, args: Sequence[Value], named: Mapping[str, Value]) -> Value | None:
        name = (
            callee.name if isinstance(callee, nodes.Name) else callee.attr if isinstance(callee, nodes.Getattr) else ""
        )
        if name == "lookup" and len(args) == 2 and (args[0].text or "").removeprefix("ansible.builtin.") == "template":
            source = None if named else self._find(args[1].text or "")
            whole = source and Span(source, 0, len(source.text))
            return self._captured(self._parse(whole), whole, ChainMap()) if isinstance(whole, Span) else None
        if name not in self._macros:
            return None
        head, tag, outer = self._macros[name]
        names = [one.name for one in head.args]
        scope = outer.new_child(dict.fromkeys(names, Value(None, tag.span).but(missing=True)))
        defaults = zip(reversed(names), reversed(head.defaults), strict=False)
        scope.update({name: self._value(tag, outer, default) for name, default in defaults})
        scope.update({**dict(zip(names, args, strict=False)), **named})
        return self._captured(tag.body, tag.span, scope)


def _imported(tree: nodes.Node) -> Iterator[str]:
    if isinstance(tree, nodes.Import):
        yield tree.target
    elif isinstance(tree, nodes.FromImport):
        yield from (name if isinstance(name, str) else name[1] for name in tree.names)
