"""Next.js's rewrites as the engine sees them."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice

from sselint.app.files import SCRIPT, offsets_of
from sselint.app.script_values import text
from sselint.app.syntax import STRINGS, Node, syntax_of
from sselint.model import Forward, Hop, Platform, Proxy, Request, Tier
from sselint.model.endpoint import ends_alike
from sselint.model.regexes import lazy_regex
from sselint.platforms.nextjs import MIDDLEWARE
from sselint.platforms.nextjs.config import NextApp, next_app
from sselint.platforms.nextjs.rewrites import PHASES, Middleware, Rewrite, configured
from sselint.platforms.vercel.patterns import handler_named, route_takes
from sselint.sources.project import Project

_IMPORTED = lazy_regex(rb"""(?:from |import[ (])["'][\w@~./-]*\Z""")
_LOOK_BACK = 120
_MAX_CALLERS = 50


class Router(Proxy):
    tier = Tier.PROGRAM

    def __init__(self, app: NextApp) -> None:
        self._app, self.source_root = app, app.root
        file = app.file_named(MIDDLEWARE)
        self._middleware = Middleware(app, file) if file and b".rewrite(" in file.data else None
        self._phases = configured(app)
        self._own = list(self._middleware.rewrites.values()) if self._middleware else []
        self.hops = [one for own in (self._own, *self._phases.values()) for one in own if one.leaves]
        self.config = next(one for one in (app.file, file) if one).span(0, 0)
        self._files = [one for one in app.codebase.files(SCRIPT) if one.path.startswith(app.root + os.sep)]
        names = (one.path[len(app.root) + 1 :].replace(os.sep, "/") for one in self._files)
        base = app.settings["basePath"] if type(app.settings["basePath"]) is str else ""
        self._routes = [base + one.route for one in filter(None, map(handler_named, names)) if one.route]
        self._is_asked_elsewhere = cache(self._asked_elsewhere)

    def _destination(self, request: Request) -> tuple[Rewrite, str] | None:
        """Middleware, `beforeFiles`, files, `afterFiles`, routes with parameters and `fallback`, in that order."""
        if taken := self._middleware and self._middleware.taking(request):
            return taken
        for phase in PHASES:
            path = request.path or ""
            if phase == "afterFiles" and path.rstrip("/") in self._routes:
                return None
            if phase == "fallback" and any(route_takes(route, path) for route in self._routes):
                return None
            for rewrite in self._phases[phase]:
                if sent := rewrite.apply(request):
                    if rewrite.leaves:
                        return rewrite, sent
                    request = request._replace(path=sent)
        return None

    def route(self, request: Request) -> list[Forward[Hop]]:
        if not request.path or not (taken := self._destination(request)):
            return []
        forward = taken[0].forward(request, taken[1])
        if forward.doubt:
            return []
        if not request.is_declared and self._is_asked_elsewhere(request.path):
            forward.doubt = "the app's own code asks for this path at another address"
        return [forward]

    def _asked_elsewhere(self, path: str) -> bool:
        """Projects that have met this fault often have the browser ask the back end itself."""
        word = next((f"/{step}" for step in reversed(path.split("/")) if re.search("[a-z]", step)), "\n").encode()
        places = ((file, at) for file in self._files for at in offsets_of(word, file.data))
        callers = ((file, at) for file, at in places if not _IMPORTED.search(file.data, max(at - _LOOK_BACK, 0), at))
        strings = (syntax_of(file).at(at).enclosing(STRINGS) for file, at in islice(callers, _MAX_CALLERS))
        urls = [self._url(node) for node in strings if node and node.file is not self._app.file]
        fitting = [url for url in urls if ends_alike(url, path)]
        is_relative = any(url.startswith("/") and url.count("/") == path.count("/") for url in fitting)
        return not is_relative and any(re.match(r"https?://|\{\w+\}", url) for url in fitting)

    def _url(self, string: Node) -> str:
        while string.parent and string.parent.field_text("operator") == "+":
            string = string.parent
        return text(self._app.under().value(string)).partition("?")[0].replace("${", "{").replace("\0", "{}")

    def samples(self) -> Iterator[Forward[Hop]]:
        return (rewrite.sample() for rewrite in self.hops)

    def candidates(self, sample: Forward[Rewrite], path: str) -> Iterable[str]:
        """A stream that one of the app's own files serves is not also behind another of its paths."""
        rule = self._middleware if self._middleware and sample.hop in self._own else sample.hop
        return (one for one in rule.candidates(path) if one == path or path not in self._routes)


class NextJs(Platform):
    def __init__(self, project: Project, roots: Sequence[str]) -> None:
        routers: list[Router] = []
        for root in roots:
            with project.reading():
                app = next_app(project, root)
                if (app.file or app.file_named(MIDDLEWARE)) and app.has_own_server and (router := Router(app)).hops:
                    routers.append(router)
                    for span in (router.config, *(hop.span for hop in router.hops)):
                        project.claim(span.source)
        self.proxies, self.hops = routers, [hop for router in routers for hop in router.hops]
