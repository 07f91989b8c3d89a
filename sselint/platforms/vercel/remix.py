"""The routes of Remix and React Router: from the names of files, or from the list in `routes.ts`."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from sselint.app.files import SCRIPT as JAVASCRIPT
from sselint.app.files import SourceFile, codebase_of
from sselint.app.symbols import Symbols, is_default_export, value_of
from sselint.app.syntax import MAX_NESTING, STRINGS, Node, syntax_of
from sselint.model.regexes import lazy_regex
from sselint.platforms.vercel.conventions import REMIX, REMIX_WITHOUT_PRESET, Handler
from sselint.platforms.vercel.exports import Module
from sselint.platforms.vercel.patterns import SCRIPT
from sselint.sources.project import Project

_BUILD_CONFIG = lazy_regex(rf"(?:vite|react-router|remix)\.config{SCRIPT}")
_ROUTE_FILE = lazy_regex(rf"routes/(?:([^/]+)/(?:route|index)|(.+)){SCRIPT}")
_SEGMENT = lazy_regex(r"(?:\[[^\[\]]*\]|[^./])+")
_SERVER_CODE = lazy_regex(r"\b(?:loader|action)\b")
# What the leading arguments of each helper of `@react-router/dev/routes` are. Any others hold its children.
_HELPERS = {"route": ("path", "file"), "index": ("file",), "layout": ("file",), "prefix": ("path",)}


class _Route(NamedTuple):
    """`path` is spelled as in `routes.ts`. `files` are its own and its parents', the nearest first."""

    path: str
    files: tuple[str, ...]


class Remix:
    def __init__(self, project: Project, root: str) -> None:
        """Raises InputError."""
        self._project = project
        self._root = root
        configs = [
            project.read(one) for one in project.files_in(root) if _BUILD_CONFIG.fullmatch(os.path.basename(one))
        ]
        # Remix's own compiler needs no preset. A build with Vite does.
        with_vite = [source.text for source in configs if not os.path.basename(source.name).startswith("remix.")]
        has_preset = not with_vite or any("vercelPreset" in text for text in with_vite)
        self._convention = REMIX if has_preset else REMIX_WITHOUT_PRESET
        options = [Module(source).option for source in configs]
        self._basename, directory = (
            next((value.text for option in options if (value := option(name)) and value.text), default)
            for name, default in (("basename", ""), ("appDirectory", "app"))
        )
        self.directory = os.path.normpath(directory).replace(os.sep, "/") + "/"
        top = os.path.join(root, os.path.normpath(directory))
        paths = project.glance(top) if project.holds(top) else ()
        self._files = {path[len(top) + 1 :].replace(os.sep, "/"): path for path in sorted(paths)}
        self._symbols = Symbols(codebase_of(project))
        self._seen: set[Node] = set()

    def handlers(self) -> Iterator[Handler]:
        """Only a route with a loader or an action can answer with a stream."""
        top = _Route(self._basename, tuple(self._named("root")[:1]))
        listings = self._named("routes")
        for path, files in self._listed_in(self._files[listings[0]], top) if listings else self._by_name(top):
            if _SERVER_CODE.search(self._project.read(self._files[files[0]]).text):
                file, *parents = (self.directory + file for file in files)
                yield Handler(file, _bracketed(path), self._convention, tuple(parents))

    def _named(self, stem: str) -> list[str]:
        return [file for file in self._files if re.fullmatch(stem + SCRIPT, file)]

    def _by_name(self, top: _Route) -> Iterator[_Route]:
        """A route's parents are those whose names begin its own. Remix 1 has slashes where Remix 2 has dots."""
        matches = filter(None, map(_ROUTE_FILE.fullmatch, self._files))
        files = {tuple(_SEGMENT.findall(match[1] or match[2])): match[0] for match in matches}
        # An index comes after its parent, and so takes the path that they share.
        for name in sorted(files):
            if name and not (name[-1].startswith("_") and name[-1] != "_index"):
                chain = (files[name[:length]] for length in range(len(name), 0, -1) if name[:length] in files)
                yield _Route("/".join([top.path, *map(_step_of, name)]), (*chain, *top.files))

    def _listed_in(self, path: str, top: _Route) -> Iterator[_Route]:
        codebase = self._symbols.codebase
        file = SourceFile(codebase, path, JAVASCRIPT, codebase.content(path))
        for statement in syntax_of(file).root.children:
            yield from (one for node in statement.children if is_default_export(node) for one in self._under(node, top))

    def _under(self, node: Node, parent: _Route, depth: int = 0) -> Iterator[_Route]:
        node = node.bare
        if node in self._seen or depth > MAX_NESTING:
            return
        self._seen.add(node)
        call, inner = node.call, node.children
        if call and call.name == "flatRoutes":
            yield from self._by_name(parent)
            return
        if node.kind == "identifier":
            name = self._symbols.definition(node)
            inner = list(filter(None, [name and value_of(name)]))
        elif (call and call.name in _HELPERS) or node.kind == "object":
            own = dict(zip(_HELPERS[call.name], call.args, strict=False)) if call else node.entries
            inner = call.args[len(own) :] if call else [own[key] for key in own.keys() & {"children"}]
            path, file = (_text_of(own[key]) if key in own else "" for key in ("path", "file"))
            file = file and os.path.normpath(file).replace(os.sep, "/")
            if path is None or file is None or (file and file not in self._files):
                self._project.skip("this route's path or file cannot be worked out", node.span)
                return
            parent = _Route(f"{parent.path}/{path}", (file, *parent.files) if file else parent.files)
            if file and (path or not inner):
                yield parent
        for child in inner:
            yield from self._under(child, parent, depth + 1)


def _text_of(node: Node) -> str | None:
    return node.text[1:-1] if node.kind in STRINGS and "${" not in node.text else None


def _step_of(segment: str) -> str:
    """A part of a file's name, as `routes.ts` would spell it."""
    if segment.startswith("_") or segment == "index":
        return ""
    segment = segment.removesuffix("_")
    segment = segment[1:-1] + "?" if segment.startswith("(") else segment
    return "*" if segment == "$" else re.sub(r"[\[\]]", "", re.sub(r"^\$", ":", segment))


def _bracketed(path: str) -> str:
    def segment(step: str) -> str:
        name = step.strip(":?")
        return "[[...rest]]" if step == "*" else f"[[{name}]]" if "?" in step else f"[{name}]" if ":" in step else step

    return "/" + "/".join(segment(step) for step in path.split("/") if step)
