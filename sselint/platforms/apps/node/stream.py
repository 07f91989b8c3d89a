"""One stream in a Node program: its request as the program's own functions see it, and the code around it."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from sselint.app.evaluation import Evaluator, Variables
from sselint.app.files import SCRIPT, SourceFile
from sselint.app.frameworks import APPLICATIONS
from sselint.app.imports import DEFAULT, EVERYTHING, MODULE
from sselint.app.options import called_at, resolved
from sselint.app.script_values import OPAQUE, Object, Value, text
from sselint.app.search import endpoints_of
from sselint.app.served import servers_of
from sselint.app.symbols import name_of
from sselint.app.syntax import COMMENTS, FUNCTIONS, Node, syntax_of
from sselint.model import Endpoint
from sselint.model.endpoint import UNKNOWN, Address, sample_of
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.app import App
from sselint.platforms.relays.guards import Guards
from sselint.sources.project import Project

_MAKES_SERVER = (b"express()", b"new Koa(", b"new Hono", b"astify(", b"NestFactory", b"createServer(", b"Bun.serve(")
_OWN_HEADER = lazy_regex(r"""(?i)["'](x-[\w-]+)["']\s*[,:]\s*["']?(\w+)""")
_PACKAGE_NAME = lazy_regex(r'"name"\s*:\s*"([^"]+)"')


class NodeStream:
    def __init__(self, app: App) -> None:
        self.app, self.code = app, app.code
        request = app.request
        self.endpoint = app.endpoint or Endpoint("", ()).at(Address(request.path or UNKNOWN, request.method))
        self.method = request.method or self.endpoint.method
        self.media_type = request.headers["accept"] if request.is_declared else self.endpoint.content_type
        self.text = "\n".join(code.text for code in app.reach)

    def files(self, *needles: bytes) -> list[SourceFile]:
        """Those of the program, and of the workspace's packages that give it its server."""
        return self.app.files(SCRIPT, *needles, roots=self.app.shared(_homes))

    def marks(self, needle: bytes, pattern: re.Pattern[bytes]) -> list[Node]:
        """The node at the end of each match in the program's code, less those in other streams' handlers."""
        known, handlers = self.app.shared(_searches), self.app.project.once(_handlers)
        if (needle, pattern) not in known:
            files = (file for file in self.files(needle) if pattern.search(file.data))
            nodes = (node for file in files for node in _matching(pattern, syntax_of(file).root))
            known[needle, pattern] = grouped((handlers.isdisjoint(node.ancestors()), node) for node in nodes)
        own = [node for code in self.app.reach for node in _matching(pattern, code)]
        in_streams = own if self.code else known[needle, pattern].get(False, [])
        return list(dict.fromkeys([*in_streams, *known[needle, pattern].get(True, ())]))

    def imported(self, package: str, name: str = DEFAULT) -> list[Node]:
        """The expressions that stand for one of a package's exports."""
        known: dict[object, list[Node]] = self.app.shared(_searches)
        if (package, name) not in known:
            known[package, name] = list(self._imported(package, name))
        return known[package, name]

    def calls_of(self, package: str, name: str = DEFAULT) -> list[Node]:
        return list(filter(None, map(called_at, self.imported(package, name))))

    def _imported(self, package: str, name: str) -> Iterator[Node]:
        quoted = [f"{quote}{package}{quote}".encode() for quote in "\"'"]
        for file in self.files(*quoted):
            syntax = syntax_of(file)
            for entry in (one for one in self.app.symbols.modules.imports(file) if one.module == package):
                if entry.name == name or (entry.name, name) == (MODULE, DEFAULT):
                    yield from (node for node in syntax.named(entry.alias) if not node.owner)
                elif entry.name in (MODULE, DEFAULT):
                    yield from filter(None, (node.parent for node in syntax.named(name, after=f"{entry.alias}.")))
            inline = re.finditer(rb"(?:require|import)\((?:%s)\)" % b"|".join(map(re.escape, quoted)), file.data)
            yield from filter(None, (syntax.at(found.end() - 1).parent for found in inline if name == DEFAULT))

    def evaluator(self, **known: Value) -> Evaluator:
        return Evaluator(self.app.symbols, Variables(self.app.environment), **known)

    def runs(self, code: Node) -> bool:
        """Whether it is part of the stream's handler."""
        return any(one.holds(code) for one in self.app.reach)

    def is_for_other_path(self, code: Node) -> bool:
        """Whether it stands under a condition, a key of Bun's `routes` or a route that rules the stream's path out."""
        path = self.app.request.path or (self.endpoint.path if self.endpoint.whole else None)
        guards = Guards(self.app.symbols, self.app.request._replace(path=path))
        for outer in code.ancestors() if path else ():
            condition, body = outer.field("condition"), outer.field("consequence")
            if condition and body and body.holds(code) and "/" in condition.text and guards.holds(condition) is False:
                return True
            key = outer.pair[0] if outer.pair else ""
            routes = [key] if key[:1] == "/" else [one.path for one in self.app.routes.registered(outer, code)]
            if routes and not any(re.search(r"[*:{\0]", one) or str(path).endswith(one.rstrip("/")) for one in routes):
                return not (outer.call and outer.call.name == "use")
        return False

    def may_run(self, code: Node) -> bool:
        """Also in a helper that the handler imports, in middleware, and in code that writes events for any client."""
        if self.code is None or self.runs(code):
            return True
        function = code.enclosing(FUNCTIONS) or code
        is_shared = code.file in self._helpers or "data:" in function.text
        return is_shared or self.app.middleware.covers(code, self.endpoint, self.code.route)

    @cached_property
    def _helpers(self) -> set[SourceFile]:
        """The file that streams, those from which the handler names something, and what those import."""
        modules = self.app.symbols.modules

        def imported(file: SourceFile, user: str) -> list[SourceFile]:
            named = (one for one in modules.imports(file) if one.alias in user or one.name == EVERYTHING)
            return list(filter(None, (modules.resolve(file, one.module) for one in named)))

        first = [one for code in self.app.reach for one in imported(code.file, code.text)]
        second = (one for file in set(first) for one in imported(file, file.data.decode(errors="replace")))
        return {*first, *second, *([self.code.start.file] if self.code else ())}

    @cached_property
    def routers(self) -> list[Node]:
        """The calls that make the route's router, and those that it is mounted in."""
        return self.app.middleware.routers_above(self.code.route) if self.code and self.code.route else []

    def is_served_by(self, router: Node) -> bool | None:
        """None where the route's own app is not known, and the expression may be it."""
        made = resolved(self.app.symbols, router)
        if made in self.routers:
            return True
        is_other = made.call and (made.call.name == "Router" or (_is_app(made) and any(map(_is_app, self.routers))))
        return False if is_other or (_is_app(made) and self._keeps_to_itself(made)) else None

    def _keeps_to_itself(self, app: Node) -> bool:
        """Whether an app is handed to no other file, and takes no routes from one, as one for static files."""
        name, file, modules = name_of(app), app.file, self.app.symbols.modules
        if name is None or self.code is None or (self.code.route or self.code.start).file is file:
            return False
        own = "|".join(re.escape(one.alias) for one in modules.imports(file) if modules.resolve(file, one.module))
        word, source = re.escape(name.text), file.data.decode(errors="replace")
        is_handed = rf"(?<!createServer\()(?<![\w./'\"]){word}\b(?!\s*[.=:'\"]| \w)|export (?:const|let) {word}\b"
        takes = rf"\b{word}\.(?:use|route|register)\([^;]{{0,300}}?(?:\b(?:{own or 'require'})\b|(?:require|import)\()"
        return not re.search(f"{is_handed}|{takes}", source)

    def exchange(self) -> tuple[Object, Object]:
        """`req` and `res`, with the names that Express, Koa and Hono give their parts."""
        endpoint = self.endpoint
        path = self.app.request.path or UNKNOWN * (not endpoint.whole) + sample_of(endpoint.path or "")
        headers = _Headers(self, accept=self.media_type if self.method in (None, "GET") else OPAQUE)
        written = {**dict(_OWN_HEADER.findall(self.text)), **endpoint.headers}
        sent = _Headers(self, **{name.lower(): value for name, value in written.items()})
        sent["content-type"] = self.media_type
        addresses = dict.fromkeys(("path", "url", "originalUrl"), path)
        request = Object(is_open=True, method=self.method or "GET", headers=headers, **addresses)
        request.update(get=headers.read, header=headers.read)
        request.update(req=request, request=request)
        return request, Object(is_open=True, getHeader=sent.read, get=sent.read, getHeaders=lambda: sent, req=request)


class _Headers(Object):
    """Others are absent, unless the code speaks of one in more than one place."""

    def __init__(self, stream: NodeStream, **known: Value) -> None:
        super().__init__(**known)
        self._stream = stream

    def __missing__(self, key: str) -> Value:
        is_spoken_of = key.startswith("x-") and self._stream.app.codebase.holding(SCRIPT, key.encode())[1:]
        return OPAQUE if is_spoken_of or key in self._stream.text.lower() else None

    def read(self, name: Value) -> Value:
        return self[text(name).lower()]


def _is_app(made: Node) -> bool:
    return bool(made.call and APPLICATIONS.fullmatch(made.call.name) and not made.call.name.endswith(("App", "Router")))


def _matching(pattern: re.Pattern[bytes], code: Node) -> Iterator[Node]:
    matches = pattern.finditer(code.file.data, code.start, code.end)
    nodes = (syntax_of(code.file).at(found.end() - 1) for found in matches)
    return (node for node in nodes if node.kind not in COMMENTS)


def _searches(app: App) -> dict[object, Any]:
    """What was found in a program, by what was asked."""
    return {}


def _handlers(project: Project) -> set[Node]:
    trails = (one.code.trail for one in endpoints_of(project) if one.code)
    return {code for trail in trails for code in servers_of(project).traits.reach(trail)}


def _homes(app: App) -> set[str]:
    """A package that makes no server is served by one that it depends on, or that depends on it."""
    programs, serving = app.catalogue.programs, app.holders(SCRIPT, *_MAKES_SERVER)
    if app.root in serving or programs.is_web_app(app.root):
        return {app.root}

    def depends(root: str, other: str) -> bool:
        own, others = (app.codebase.text_of(os.path.join(one, "package.json")) for one in (root, other))
        return bool((name := _PACKAGE_NAME.search(others)) and re.search(rf'"{re.escape(name[1])}"\s*:\s*"', own))

    return {app.root, *(root for root in serving if depends(app.root, root) or depends(root, app.root))}
