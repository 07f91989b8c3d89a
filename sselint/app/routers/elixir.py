"""Phoenix's scopes and pipelines, and Plug's routers."""

import re
from collections.abc import Iterator, Sequence

from sselint.app.files import ELIXIR, SourceFile
from sselint.app.frameworks import VERBS
from sselint.app.options import calls_in
from sselint.app.routers import ACTIONS, Entry, Nesting, Route, Router, block_of, class_path, spelt, verb
from sselint.app.syntax import CLASSES, FUNCTIONS, STRINGS, Call, Node, syntax_of
from sselint.model.endpoint import Address, Endpoint, joined
from sselint.model.regexes import lazy_regex

_ROUTES = VERBS | {"match", "forward", "resources"}
_ALIASES = lazy_regex(rb"\balias \w+\.([\w.]*(?:\{[^}]*)?)")
_ROUTER = lazy_regex(rb"\buse [^\n]*(?:Router|:router)\b")


class Elixir(Router):
    def of_definition(self, definition: Node) -> Iterator[Route]:
        holder = definition.enclosing(CLASSES)
        if holder and definition.kind in FUNCTIONS:
            yield from self.listed(self._tables(holder), holder, definition.field_text("name"))

    def of_call(self, node: Node, inside: Node) -> Iterator[Route]:
        call, holder = node.call, node.enclosing(CLASSES)
        if call is None or call.receiver or holder is None or node.parent is not holder:
            return
        if call.name == "plug" and call.args and call.args[0].holds(inside):
            for action in (one for one in holder.children if one.kind in FUNCTIONS and _runs_for(call, one)):
                yield from (route._replace(action=action) for route in self.of_definition(action))
        elif call.name in _ROUTES and (block_of(call, inside) or call.keyword("do")) and call.args[0].kind in STRINGS:
            for nesting in self.nestings(node):
                yield Route(Address(joined(self._scope(nesting)[0], self.text(call.args[0])), verb(call.name)), node)

    def _tables(self, holder: Node) -> list[SourceFile]:
        return list(filter(self.is_table, self.codebase.mentioning(ELIXIR, holder.field_text("name"))))

    def _is_table(self, file: SourceFile) -> bool:
        return bool(_ROUTER.search(file.data))

    def entries(self, file: SourceFile) -> Iterator[Entry]:
        aliased = {word.decode() for names in _ALIASES.findall(file.data) for word in re.findall(rb"\w+", names)}
        for node in calls_in(syntax_of(file).root, _ROUTES):
            call = node.call
            assert call
            args = call.args[1:] if call.name == "match" and call.args and call.args[0].kind == "symbol" else call.args
            target = call.keyword("to") or next(iter(args[1:]), None)
            if target is None or target.kind != "identifier":
                continue
            for nesting in self.nestings(node):
                prefix, alias = self._scope(nesting)
                path, name = joined(prefix, self.text(args[0])), _module(aliased, alias, target)
                if call.name == "resources":
                    only, but = call.keyword("only"), self.texts(call.keyword("except"))
                    for action, (method, is_member, rest) in ACTIONS.items():
                        own = joined(joined(path, self._key(call) if is_member else ""), rest)
                        if action not in but and (only is None or action in self.texts(only)):
                            yield Entry(Route(Address(own, method), node), name, action)
                    continue
                route = Route(Address(path, verb(call.name if args is call.args else call.args[0].text)), node)
                # A plug that is no controller answers in `call`.
                yield Entry(route, name, "call")
                yield from (Entry(route, name, action.text) for action in args[2:3] if action.kind == "symbol")

    def _key(self, resources: Call) -> str:
        return "" if resources.keyword("singleton") else ":" + self.text(resources.keyword("param"), "id")

    def _scope(self, nesting: Nesting) -> tuple[str, str]:
        """The path and the alias that the blocks around a route add up to."""
        path, alias = nesting.base, ""
        for call in nesting.calls:
            if call.name not in ("scope", "forward", "resources"):
                continue
            first = next((arg for arg in call.args[:1] if arg.kind != "do"), None)
            path = joined(path, self.text(call.keyword("path") or first))
            named = call.keyword("alias") or next((arg for arg in call.args[1:2] if arg.kind == "identifier"), None)
            if call.name == "resources":
                path = joined(path, self._key(call))
            elif call.name == "forward" or (named and named.text == "false"):
                alias = ""
            elif named:
                alias += f".{named.text}"
        return path, alias

    def included_at(self, outer: Node) -> list[Node] | None:
        if outer.kind not in CLASSES:
            return None
        sites, own = [], class_path(outer)
        for file in self._tables(outer):
            for node in self.calls(syntax_of(file).root, "forward") if file is not outer.file else ():
                target = node.call and (node.call.keyword("to") or next(iter(node.call.args[1:]), None))
                sites += [target] if target and own.endswith(spelt(target.text)) else []
        return sites or None

    def middleware(self, route: Node, trail: Sequence[Node], endpoint: Endpoint) -> Iterator[Node]:
        """The plugs of the endpoint, of a Plug router, of the pipelines that the route is in, and of its controller."""
        router, action = route.enclosing(CLASSES), next(iter(trail[::-1]), route)
        plugs = list(self.calls_in_service(route.file, b"use Phoenix.Endpoint", "plug"))
        for holder in filter(None, {router, action.enclosing(CLASSES)}):
            plugs += (node for node in self.calls(holder, "plug") if node.parent is holder)
        scopes = (node for nesting in self.nestings(route) for node in nesting.nodes)
        piped = (one for scope in scopes for one in self.calls(scope, "pipe_through") if _scope_of(one) is scope)
        names = {name for one in piped if one.call for arg in one.call.args for name in self.texts(arg)}
        for pipeline in self.calls(router, "pipeline") if router else ():
            if pipeline.call and pipeline.call.args[0].text in names:
                plugs += self.calls(pipeline, "plug")
        for plug in plugs:
            if plug.call and plug.call.args and _runs_for(plug.call, action):
                yield plug
                yield from self._code_of(plug.call.args[0])

    def _code_of(self, plug: Node) -> Iterator[Node]:
        name = plug.children[0] if plug.kind == "guard" else plug
        if name.kind == "symbol":
            yield from filter(None, [self.meaning(name)])
            return
        last = name.text.rpartition(".")[2]
        for file in self.codebase.mentioning(ELIXIR, last):
            for found in re.finditer(rb"defmodule [\w.]*\b%s do" % re.escape(last.encode()), file.data):
                yield from filter(None, [syntax_of(file).at(found.end() - 4).enclosing(CLASSES)])


def _scope_of(node: Node) -> Node | None:
    return next((outer for outer in node.ancestors() if outer.call), None)


def _module(aliased: set[str], alias: str, name: Node) -> str:
    """Under a scope's alias the name is whole. Elsewhere the file's own `alias` may lengthen it."""
    return spelt(name.text) if not alias and name.text.partition(".")[0] in aliased else "^" + spelt(alias, name.text)


def _runs_for(plug: Call, action: Node) -> bool:
    """As far as `plug :name when action in [...]` says."""
    guard = next((arg.children[-1].text for arg in plug.args if arg.kind == "guard"), None)
    is_listed = guard is not None and action.field_text("name") in re.findall(r"\w+", guard)
    return guard is None or is_listed != bool(re.search(r"\bnot\b|!=", guard))


ROUTER = Elixir
