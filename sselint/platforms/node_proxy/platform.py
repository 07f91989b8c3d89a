"""Each registration of a proxy's middleware is a route, behind its app's own server and compression."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from types import MappingProxyType

from sselint.app.files import SourceFile
from sselint.app.handlers import Code
from sselint.app.middleware import Hook
from sselint.app.packages import release_of
from sselint.app.script_values import Closure, Object, Url, Value, flat, limit_in_seconds, text, truth
from sselint.app.syntax import Node
from sselint.model import (
    Arrival,
    Behaviour,
    Endpoint,
    Forward,
    Hop,
    Limit,
    Platform,
    Proxy,
    Request,
    Response,
    Span,
    Target,
    Tier,
)
from sselint.model.endpoint import UNKNOWN, Address, joined
from sselint.platforms.apps.app import App
from sselint.platforms.apps.hop import AppHop
from sselint.platforms.apps.node import in_front
from sselint.platforms.apps.node.coverage import is_reached
from sselint.platforms.apps.node.stream import NodeStream
from sselint.platforms.node_proxy import PACKAGE
from sselint.platforms.relays.relayed import reads_whole, target_of
from sselint.sources.patterns import literal_prefixes, search
from sselint.sources.project import Project
from sselint.topology.catalogue import catalogue_of

_SILENT = "after {limit} of silence no more events arrive, though the client's connection may stay open"


def _stream(project: Project, root: str, request: Request, endpoint: Endpoint | None = None) -> NodeStream:
    return NodeStream(App(project, Arrival(catalogue_of(project).source(root), root, request, endpoint, (), False)))


class Route(Hop):
    platform = PACKAGE
    is_gate = False

    def __init__(self, program: NodeStream, made: Node, hook: Hook, mount: str) -> None:
        assert made.call
        self._program, self._code = program, Code(made, (made,), hook.place)
        self._evaluator = evaluator = program.evaluator()
        *context, options = [None, *map(evaluator.value, made.call.args)]
        self._options = options if isinstance(options, Object) else Object().take(options)
        self._mount, self._filter = mount.rstrip("/*"), self._options["pathFilter"] or context[-1]
        release = release_of(made.file, PACKAGE)
        # Up to version 2, the path that it is mounted on is sent too.
        self._keeps_mount = made.call.name.startswith("legacy") or bool(release and release.is_before("3"))
        self._keeps_mount |= not (hook.place.call and hook.place.call.name == "use")
        written = text(self._options["target"])
        self.target = target_of(written) or Target(words=" ".join(re.findall(r"\$\{(\w+)\}", written)))
        self._base = Url(written)["pathname"].strip(UNKNOWN).rstrip("/")
        own = [one.partition("*")[0] for one in flat([self._filter]) if isinstance(one, str) and one[:1] == "/"]
        self.prefixes = [joined("" if self._keeps_mount else self._mount, one) for one in own] or [self._mount or "/"]
        super().__init__(f"proxy {self.prefixes[0]}", made.span)

    def regions(self) -> Sequence[Span]:
        return (self.span.from_line_start,)

    def sent(self, request: Request) -> str | None:
        """The path that it passes on, if it takes the request. Raises InputError."""
        path = request.path or ""
        if not f"{path}/".startswith(f"{self._mount}/"):
            return None
        path = path if self._keeps_mount else path[len(self._mount) :] or "/"
        asked = Object(is_open=True, method=request.method or "GET", originalUrl=request.path, url=path)
        rewrite = self._options["pathRewrite"]
        if not self._takes(self._filter, path, asked):
            return None
        if isinstance(rewrite, Closure):
            path = text(self._evaluator.call(rewrite, path, asked))
        for pattern, new in rewrite.items() if isinstance(rewrite, Object) else ():
            if found := search(pattern, path, self.span):
                return "/" + joined(self._base, path[: found.start()] + text(new) + path[found.end() :]).lstrip("/")
        return joined(self._base, path)

    def _takes(self, test: Value, path: str, asked: Object) -> bool:
        if isinstance(test, Closure):
            return truth(self._evaluator.call(test, path, asked)) is True
        patterns = [text(one) for one in flat([test or "/"])]
        fitting = [one for one in patterns if path.startswith(one) or fnmatchcase(path, one.lstrip("!"))]
        return bool(fitting) and not any(one.startswith("!") for one in fitting)

    def candidates(self, path: str) -> Iterator[str]:
        path, rewrite = path.removeprefix(self._base), self._options["pathRewrite"]
        paths = [path, *(prefix.rstrip("/") + path for prefix in self.prefixes)]
        for pattern, new in rewrite.items() if isinstance(rewrite, Object) else ():
            paths += [old + path.removeprefix(text(new)) for old in literal_prefixes(pattern)]
        return (re.sub("/+", "/", start + one) for one in paths for start in (self._mount, ""))

    def forward(self, request: Request, path: str | None) -> "RouteForward":
        sent = request._replace(path=None if UNKNOWN in (path or "") else path, port=self.target.port)
        forward = RouteForward(self, request, [self.target], self.prefixes, sent)
        if not request.is_declared and Request(host=self.target.host).public_host:
            forward.doubt = "the other host may be somebody else's"
        if request.path:
            app, file = self._program.app, self._code.start.file
            endpoint = Endpoint(file.path, (), code=self._code).at(Address(request.path, request.method))
            stream = _stream(app.project, app.root, request, replace(endpoint, content_type=request.headers["accept"]))
            forward.in_front = list(in_front(stream))
            trail = [self._options.node or self._code.start]
            forward.headers = {name.lower(): one for name, one in app.traits.headers(trail, endpoint, None).items()}
            for span in (span for hop in forward.in_front for span in hop.places()):
                app.project.claim(span.source)
        return forward

    def behaviour(self, forward: "RouteForward", response: Response) -> Behaviour:
        response = response._replace(headers={**response.headers, **forward.headers})
        outer = [hop.behaviour(forward, response) for hop in forward.in_front]
        limits = [*self._limits(), *(one.idle for one in outer if one.idle and not self._options["timeout"])]
        idle = min(limits, key=lambda limit: limit.setting.value or 1e9, default=None)
        compression = next((one.compression for one in outer if one.compression), None)
        behaviour = Behaviour(response, idle, compression=compression)
        handling = self._options.places.get("selfHandleResponse")
        if handling and self._options["selfHandleResponse"] is True and "responseInterceptor(" in self.span.text:
            change = "give the stream's path a proxy of its own, without responseInterceptor"
            behaviour.buffering = reads_whole(handling.span, change)
        return behaviour

    def _limits(self) -> Iterator[Limit]:
        options = self._options
        for name in ("proxyTimeout", "timeout"):
            if setting := limit_in_seconds(name, options.get(name), options.places.get(name, self._code.start)):
                change = f"remove {name}, or raise it to {{seconds}}_000"
                yield Limit("node-proxy-timeout", setting, change, consequence=_SILENT)


class RouteForward(Forward[Route]):
    # Its app's own server and middleware.
    in_front: Sequence[AppHop] = ()
    # Those that its options, or middleware, give the response.
    headers: Mapping[str, str] = MappingProxyType({})


class Gateway(Proxy):
    """The routes of one file, in their order."""

    tier = Tier.PROGRAM

    def __init__(self, root: str, routes: Sequence[Route]) -> None:
        self.source_root, self._routes, self.config = root, routes, routes[0].span

    def route(self, request: Request) -> list[Forward[Hop]]:
        sent = ((route, route.sent(request)) for route in self._routes if request.path)
        return next(([route.forward(request, path)] for route, path in sent if path), [])

    def samples(self) -> Iterator[Forward[Hop]]:
        return (route.forward(Request(), None) for route in self._routes)

    def candidates(self, sample: RouteForward, path: str) -> Iterable[str]:
        return sample.hop.candidates(path)


class NodeProxies(Platform):
    def __init__(self, project: Project, files: Sequence[SourceFile]) -> None:
        by_file: dict[tuple[str, SourceFile], list[tuple[int, Route]]] = {}
        for root in dict.fromkeys(catalogue_of(project).programs.root_of(file.path) for file in files):
            with project.reading():
                for place, route in _routes(_stream(project, root, Request())):
                    by_file.setdefault((root, place.file), []).append((place.start, route))
                    project.claim(route.span.source)
        ordered = {key: [route for _, route in sorted(own, key=lambda one: one[0])] for key, own in by_file.items()}
        self.proxies = [Gateway(root, routes) for (root, _), routes in ordered.items()]
        self.hops = [route for routes in ordered.values() for route in routes]


def _routes(program: NodeStream) -> Iterator[tuple[Node, Route]]:
    app = program.app
    for export in ("createProxyMiddleware", "legacyCreateProxyMiddleware", "default"):
        for made in (one for one in program.calls_of(PACKAGE, export) if app.holds(one.file.path)):
            hooks = app.middleware.hooks(made.children[0])
            for hook in (one for one in hooks if is_reached(program, one.place) is not False):
                call = hook.place.call
                paths = app.constants.strings(call.args[0]) if call and call.args[1:] else [""]
                prefix = app.routes.mounts.of_router(call.receiver)[0] if call and call.receiver else ""
                for path in paths if hook.is_route or hook.paths != ("",) else [""]:
                    yield hook.place, Route(program, made, hook, joined(prefix.lstrip(UNKNOWN), path))
            if not hooks:
                app.project.skip("where this proxy is mounted could not be followed", made.span)
