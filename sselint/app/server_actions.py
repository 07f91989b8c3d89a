"""Next.js server actions that stream, and the pages that use them. An action has no route: it is posted to its page."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from sselint.app.files import SCRIPT, Codebase, SourceFile, codebase_of
from sselint.app.imports import DEFAULT
from sselint.app.symbols import Symbols, is_default_export, name_of, value_of
from sselint.app.syntax import FUNCTIONS, Node, syntax_of
from sselint.model import Evidence
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.sources.project import Project
from sselint.sources.walk import ancestors

_DIRECTIVE = "use server"
_RSC_MODULES = ("ai/rsc", "@ai-sdk/rsc")
_RSC_STREAMS = ("createStreamableValue", "createStreamableUI", "streamUI", "render")
# React sends a ReadableStream or an async iterable that an action returns piece by piece.
_STREAM_MEMBERS = ("textStream", "fullStream", "partialObjectStream", "partialOutputStream", "elementStream")
_STREAM_MAKERS = ("ReadableStream", "toReadableStream", "toUIMessageStream", "createUIMessageStream")
_VIEW = lazy_regex(r"/app/(?:.*/)?(page|layout|template)\.[jt]sx?$")
_LAZY_IMPORT = lazy_regex(rb"""\bimport\(\s*["']([^"'\n]+)["']""")
_EVIDENCE_KEPT = 3


def streaming_actions(project: Project, pages: Sequence[str]) -> dict[str, tuple[Evidence, ...]]:
    """For those of the pages that use such an action, themselves or through a layout: what shows it."""
    by_view = project.once(_by_view)
    found = {page: [by_view[view] for view in ancestors(page) if view in by_view] for page in pages}
    return {page: tuple(dict.fromkeys(own))[:_EVIDENCE_KEPT] for page, own in found.items() if own}


def _by_view(project: Project) -> dict[str, Evidence]:
    return _Actions(codebase_of(project)).by_view()


class _Actions:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._symbols = Symbols(codebase)

    def by_view(self) -> dict[str, Evidence]:
        """By a page's path, or by a layout's directory. Follows names, so an action's neighbours do not count."""
        found: dict[str, Evidence] = {}
        seen: set[tuple[object, bool]] = set()
        pending = [(node, node, what, False) for node, what in self._streams()]
        for node, start, what, in_action in pending:
            in_action = in_action or _is_in_action(node)
            if in_action and (view := _VIEW.search(node.file.path_in_service)):
                place = node.file.path if view[1] == "page" else node.file.directory
                found.setdefault(place, Evidence(f"a server action streams with {what}", start.span))
                continue
            step = _provided_as(node) or _definition_around(node)
            if step and (step, in_action) not in seen:
                seen.add((step, in_action))
                pending += ((use, start, what, in_action) for use in self._users(step))
        return found

    def _streams(self) -> Iterator[tuple[Node, str]]:
        codebase = self._codebase
        with_actions = codebase.holding(SCRIPT, _DIRECTIVE.encode())
        for file in codebase.holding(SCRIPT, *map(str.encode, _RSC_MODULES)) if with_actions else ():
            for module, name, alias in self._symbols.modules.imports(file):
                if module in _RSC_MODULES and name in _RSC_STREAMS:
                    calls = (node.parent for node in syntax_of(file).named(alias) if node.parent and node.parent.call)
                    yield from ((call, name) for call in calls if not self._ends_at_once(call))
        for file in with_actions:
            if b"Stream" in file.data or re.search(rb"function\s*\*", file.data):
                for keyword in re.finditer(rb"\b(?:return|yield)\b", file.data):
                    node = syntax_of(file).at(keyword.start())
                    if (function := node.enclosing(FUNCTIONS)) and _is_action(function):
                        yield from ((node, what) for what in self._sent_by(node))

    def _ends_at_once(self, call: Node) -> bool:
        """A streamable that its own function only closes has ended before the action returns."""
        name, function = name_of(call), call.enclosing(FUNCTIONS)
        uses = self._symbols.uses(name) if name else []
        members = {
            use.parent.field_text("property") if use.parent and use.enclosing(FUNCTIONS) is function else ""
            for use in uses
            if use.kind != "property_identifier"
        }
        return members - {"value"} == {"done"}

    def _sent_by(self, statement: Node) -> Iterator[str]:
        """The streams that a `return` or a `yield` hands to the client."""
        if statement.kind == "yield_expression":
            yield "yield"
        for result in (child.bare for child in statement.children if statement.kind == "return_statement"):
            for value in (part.bare for part in (result.entries.values() if result.kind == "object" else [result])):
                name = self._symbols.local(value) if value.kind.endswith("identifier") else None
                value = (name and value_of(name)) or value
                if value.call and value.call.name in _STREAM_MAKERS:
                    yield value.call.name
                elif (word := (value.member[1] if value.member else value).text) in _STREAM_MEMBERS:
                    yield word

    def _users(self, step: Node | tuple[str, str]) -> Iterator[Node]:
        if isinstance(step, tuple):
            service, key = step
            hooked = (file for file in self._codebase.holding(SCRIPT, b"useActions") if file.service == service)
            yield from (node for file in hooked for node in syntax_of(file).named(key) if not _provided_as(node))
            return
        symbols, file = self._symbols, step.file
        name = (step.field("alias") or step.field("name")) if step.kind == "export_specifier" else name_of(step)
        if name:
            uses = symbols.imported_uses(file, name.text) if step.kind == "export_specifier" else symbols.uses(name)
            yield from (use for use in uses if not use.enclosing(frozenset({"type_query"})))
            yield from self._lazy_uses(file, name.text)
        if is_default_export(step):
            yield from symbols.imported_uses(file, DEFAULT)
            yield from self._lazy_uses(file, DEFAULT)

    def _lazy_uses(self, file: SourceFile, name: str) -> list[Node]:
        return [
            node for node in self._lazy_imports.get(file, ()) if name == DEFAULT or name.encode() in node.file.words
        ]

    @cached_property
    def _lazy_imports(self) -> dict[SourceFile | None, list[Node]]:
        """By the file that they load, as in `dynamic(() => import("./editor"))`."""
        return grouped(
            (self._symbols.modules.resolve(file, os.fsdecode(found[1])), syntax_of(file).at(found.start()))
            for file in self._codebase.holding(SCRIPT, b"import(")
            for found in _LAZY_IMPORT.finditer(file.data)
        )


def _has_directive(block: Node | None) -> bool:
    statements = block.children[:2] if block else ()
    return any(one.end - one.start < 16 and one.text.strip("\"';") == _DIRECTIVE for one in statements)


def _is_action(function: Node) -> bool:
    """A function that says so itself, or one that a file of actions exports."""
    if _has_directive(function.field("body")):
        return True
    is_exported = not function.enclosing(FUNCTIONS) and function.enclosing(frozenset({"export_statement"}))
    return bool(is_exported) and _has_directive(syntax_of(function.file).root)


def _is_in_action(node: Node) -> bool:
    bodies = (outer.field("body") for outer in node.ancestors() if outer.kind in FUNCTIONS)
    return any(map(_has_directive, (syntax_of(node.file).root, *bodies)))


def _provided_as(node: Node) -> tuple[str, str] | None:
    """The AI SDK's `createAI` offers actions to a whole layout, but only those who take one by its key call it."""
    for inner in (node, *node.ancestors()):
        holder = inner.parent and inner.parent.parent
        if inner.pair and holder and holder.pair and holder.pair[0] == "actions" and b"createAI" in node.file.data:
            return node.file.service, inner.pair[0]
    return None


def _definition_around(node: Node) -> Node | None:
    """The function, class or value at the top of its file that a node is part of, or the export that names it."""
    for inner in reversed((node, *node.ancestors())):
        if inner.kind == "export_specifier" or name_of(inner) or is_default_export(inner):
            # A provider stands around pages that call none of its actions.
            return None if (call := inner.bare.call) and call.name == "createAI" else inner
    return None
