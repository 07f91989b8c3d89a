"""ASP.NET's controllers, minimal APIs and middleware."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from sselint.app.constants import function_called, last_returned
from sselint.app.files import CSHARP, SCRIPT
from sselint.app.mounts import Mounts
from sselint.app.routers import Route, Router, chain, chained_to, only_verb, verb
from sselint.app.symbols import name_of
from sselint.app.syntax import CLASSES, FUNCTIONS, Call, Node
from sselint.model.endpoint import UNKNOWN, Address, Endpoint, joined
from sselint.model.regexes import lazy_regex

_MAPS = lazy_regex(r"Map(Get|Post|Put|Patch|Delete|Methods|Mcp|)")
_FILTER = "AddEndpointFilter"
_BRANCHES = ("Map", "MapWhen", "UseWhen")
_CONVENTION = lazy_regex(
    rb"""MapControllerRoute\([^;]{0,200}?"([^"\n]*\{controller[^"\n]*)"|MapDefaultControllerRoute\("""
)
_TOKEN = lazy_regex(r"(?i)[\[{](controller|action|area)(?:=\w+)?[\]}]")
_CONFIG = lazy_regex(r"(?:\.conf(?:\.template)?|Caddyfile)$")
_CAPITALISED = lazy_regex(r"(?:/[a-z0-9_-]++){0,6}/[A-Z][\w/-]*")
_MAX_BASES = 10


class _Groups(Mounts):
    names = frozenset({"Map", "UseEndpoints"})

    def _of_made(self, node: Node, call: Call) -> Iterable[str]:
        if call.name in ("Build", "Create"):
            return [""]
        own = function_called(self._symbols, call)
        if own and (returned := last_returned(own)) and call.name != "MapGroup":
            return self.of_router(returned)
        outer = self.of_router(call.receiver) if call.receiver else [UNKNOWN]
        paths = self._constants.strings(call.args[0]) if call.name == "MapGroup" and call.args else [""]
        return [joined(prefix, path) for prefix in outer for path in paths]

    def _wraps(self, node: Node, call: Call) -> bool:
        return False


class AspNet(Router):
    @cached_property
    def _groups(self) -> Mounts:
        return _Groups(self.symbols, self.constants)

    @cached_property
    def _spelt_paths(self) -> set[str]:
        """The starts of the paths that pages and proxies spell with a capital letter."""
        texts = [self.codebase.text_of(path) for path in self.codebase.paths if _CONFIG.search(path)]
        texts += (file.data.decode(errors="replace") for file in self.codebase.files(SCRIPT))
        paths = {path for text in texts for path in _CAPITALISED.findall(text)}
        return {path[: step.end()] for path in paths for step in re.finditer(r"/[\w-]+", path)}

    def of_call(self, node: Node, inside: Node) -> Iterator[Route]:
        call = node.call
        kind = _MAPS.fullmatch(call.name) if call else None
        if call is None or kind is None or call.receiver is None:
            return
        if not (call.callee.holds(inside) and inside.text == "MapMcp") and inside.start < call.callee.end:
            return
        written = call.keyword("pattern") or next(iter(call.args[: None if kind[1] == "Mcp" else -1]), None)
        method = only_verb(call.args[1].text) if kind[1] == "Methods" and call.args[1:] else verb(kind[1])
        for prefix in self._groups.of_router(call.receiver):
            for path in self.texts(written) or [""]:
                yield from self._based(Address(joined(prefix, path) or "/", method), node)

    def _based(self, address: Address, place: Node) -> Iterator[Route]:
        """An app with a path base answers with it and without."""
        path = re.sub(r"\{\*+", "{", address.path)
        calls = (node.call for node in self.calls_in_service(place.file, b"UsePathBase", "UsePathBase"))
        bases = [self.text(call.args[0]) for call in calls if call and call.args and UNKNOWN not in path[:1]]
        for base in ("", *(base for base in bases if UNKNOWN not in base)):
            yield Route(address._replace(path=joined(base, path) if base else path), place)

    def of_definition(self, definition: Node) -> Iterator[Route]:
        holder, name = definition.enclosing(CLASSES), definition.field_text("name")
        if holder is None or definition.kind not in FUNCTIONS or not name:
            return
        marks = [mark for mark in definition.decorators if mark.name.startswith("Http") and verb(mark.name[4:])]
        shared = self._templates(definition.decorators, "Route")
        is_action = holder.field_text("name").endswith("Controller") and re.search(r"\bpublic\b", _head(definition))
        if not (marks or shared or is_action) or any(mark.name == "NonAction" for mark in definition.decorators):
            return
        pairs = [
            (path, verb(mark.name[4:]))
            for mark in marks
            for path in self._templates([mark], mark.name) or shared or [""]
        ]
        lineage = self._lineage(holder)
        prefixes = next(filter(None, (self._templates(one.decorators, "Route") for one in lineage)), [])
        tokens = {
            "controller": holder.field_text("name").removesuffix("Controller"),
            "action": next(iter(self._templates(definition.decorators, "ActionName")), name.removesuffix("Async")),
            "area": next((area for one in lineage for area in self._templates(one.decorators, "Area")), UNKNOWN),
        }
        base = UNKNOWN if self._is_moved(holder) else ""
        for path, method in pairs or [(path, None) for path in shared or [""]]:
            starts = ["/"] if path.startswith(("/", "~/")) else prefixes or (["/"] if path else _conventional(holder))
            for template in (joined(start.lstrip("~"), path.lstrip("~")) for start in starts):
                yield from self._based(Address(joined(base, self._filled(template, tokens)), method), definition)

    def _is_moved(self, holder: Node) -> bool:
        """Whether a convention of the application's own rewrites the routes of its controllers."""
        return bool(holder.file.service_files(b"CombineAttributeRouteModel"))

    def _filled(self, template: str, tokens: dict[str, str]) -> str:
        """Routes match in any case. A token is put in lower case, unless a page or a proxy spells it as it is."""
        if self.codebase.holding(CSHARP, b"RouteTokenTransformerConvention"):
            tokens = {key: re.sub("(?<=[a-z])(?=[A-Z])", "-", word).lower() for key, word in tokens.items()}
        first = _TOKEN.search(template)
        if first is None:
            return template
        start = "/" + template[: first.start()].lstrip("/") + tokens[first[1].lower()]
        spell = str if start in self._spelt_paths else str.lower
        return _TOKEN.sub(lambda token: spell(tokens[token[1].lower()]), template)

    def _templates(self, marks: list[Call], name: str) -> list[str]:
        written = (mark.first("template") for mark in marks if mark.name == name)
        return [_nameof(one) or self.text(one) for one in written if one]

    def _lineage(self, holder: Node) -> list[Node]:
        """A class, its other parts if it is partial, and its bases."""
        name, found = holder.field_text("name"), [holder]
        for file in self.codebase.mentioning(CSHARP, name) if "partial " in _head(holder) else ():
            parts = (one.parent for one in self.symbols.defined_in(file, name) if file.service == holder.file.service)
            found += (one for one in parts if one and one.kind in CLASSES and one is not holder)
        for one in islice(found, _MAX_BASES):
            bases = one.field("bases")
            for first in bases.children[:1] if bases else ():
                base = self.meaning(first.children[0] if first.kind == "primary_constructor_base_type" else first)
                found += [base] if base and base.kind in CLASSES else []
        return found

    def middleware(self, route: Node, trail: Sequence[Node], endpoint: Endpoint) -> Iterator[Node]:
        uses = {"Use": b".Use(", "UseMiddleware": b".UseMiddleware"}
        for node in (one for name in uses for one in self.calls_in_service(route.file, uses[name], name)):
            branches = (one.call for one in node.ancestors() if one.call and one.call.callee.end <= node.start)
            asked = [re.findall(r'"(/[^"]*)"', one.args[0].text) for one in branches if one.name in _BRANCHES]
            if node.call and all(any((endpoint.path or "").startswith(path) for path in paths) for paths in asked):
                yield from (code for arg in node.call.args for code in self.with_named(arg))
        way = self._groups.way_from(route.call.receiver) if route.call and route.call.receiver else []
        makes = {chained_to(node) for node in (route, *way) if node.call}
        for call in (call for node in makes for call in chain(node) if call.name == _FILTER):
            yield from (code for arg in call.args for code in self.with_named(arg))
        groups = set(map(name_of, way)) - {None}
        for call in (node.call for node in self.calls_in_service(route.file, _FILTER.encode(), _FILTER) if node.call):
            links = chain(chained_to(call.callee.parent or route))
            start = links[0].receiver if not any(_MAPS.match(link.name) for link in links) else None
            if start and self.symbols.definition(start) in groups:
                yield from (code for arg in call.args for code in self.with_named(arg))
        holder = route.enclosing(CLASSES) if route.kind in FUNCTIONS else None
        for mark in (mark for one in (route, *self._lineage(holder)) for mark in one.decorators) if holder else ():
            yield from (code for arg in mark.args for code in self.with_named(arg))
            for file in self.codebase.holding(route.file.language, f"class {mark.name}Attribute".encode()):
                yield from filter(None, (one.parent for one in self.symbols.defined_in(file, f"{mark.name}Attribute")))


def _head(method: Node) -> str:
    name = method.field("name")
    return method.text[: name.start - method.start] if name else ""


def _nameof(node: Node) -> str:
    return node.call.args[0].text if node.call and node.call.name == "nameof" and node.call.args else ""


def _conventional(holder: Node) -> list[str]:
    """The patterns for actions without a route of their own."""
    files = holder.file.service_files(b"ControllerRoute")
    patterns = [
        (found or b"{controller}/{action}").decode() for file in files for found in _CONVENTION.findall(file.data)
    ]
    return [re.sub(r"/\{\w+\?\}", "", pattern) for pattern in patterns if "{area" not in pattern]


ROUTER = AspNet
