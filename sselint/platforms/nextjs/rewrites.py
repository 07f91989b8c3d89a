"""A rewrite to another host, from next.config or from middleware."""

import re
from collections.abc import Iterator, Sequence

from sselint.app.files import SourceFile
from sselint.app.imports import DEFAULT
from sselint.app.script_values import Closure, Object, Url, Value, flat, text
from sselint.model import Behaviour, Forward, Hop, Request, Response, Span
from sselint.model.endpoint import UNKNOWN
from sselint.model.regexes import lazy_regex
from sselint.platforms.nextjs.config import NextApp
from sselint.platforms.vercel.rewrites import PathRewrite

PHASES = ("beforeFiles", "afterFiles", "fallback")
_OWN_ORIGIN = "http://next.invalid"
_ADDRESS_VARIABLE = lazy_regex("URL|URI|HOST|ORIGIN|BACKEND|API|UPSTREAM")
_HEADER = lazy_regex(rb"""(?i)(cache-control|content-encoding|x-accel-buffering)["']\s*[:,]\s*["']([\w =,-]{1,200})""")
_PATH_LITERAL = lazy_regex(rb"""["'`^]\\?(/[\w/.-]{1,100})""")


class Rewrite(PathRewrite):
    platform = "nextjs"
    is_gate = False
    # Those that middleware adds. None for a rewrite in the config, which does not even get the config's own.
    headers: dict[str, str] | None = None

    def __init__(self, app: NextApp, span: Span, source: str, destination: str) -> None:
        super().__init__(span, source, re.sub(f"^{UNKNOWN}+", "${UNKNOWN}", destination).replace(UNKNOWN, "${}"))
        self._app, self.entry = app, span
        self._words = self.host or " ".join(re.findall(r"\$\{(\w+)\}", destination))

    def regions(self) -> Sequence[Span]:
        return (self.entry.from_line_start,)

    def _leads_to_own_source(self, path: str | None) -> bool:
        is_local = self.host and not Request(host=self.host).public_host
        return bool(is_local) or super()._leads_to_own_source(path)

    def behaviour(self, forward: Forward[Hop], response: Response) -> Behaviour:
        added = {} if self.headers is None else self._app.headers_for(forward.request) | self.headers
        sends = response._replace(headers={**added, **response.headers})
        return Behaviour(sends, self._app.proxy_timeout, compression=self._app.compression(sends))


def configured(app: NextApp) -> dict[str, list[Rewrite]]:
    """By phase. Where no rewrite leaves without them, the variables that name an address are taken to be set."""
    for evaluator in (app.under(), app.under(_ADDRESS_VARIABLE.search)):
        function = app.settings_for(evaluator)["rewrites"]
        listed = function and evaluator.call(function)
        phases = listed if isinstance(listed, Object) else Object(afterFiles=listed)
        found = {phase: list(_rewrites(app, phases[phase])) for phase in PHASES}
        if any(rewrite.leaves for own in found.values() for rewrite in own):
            break
    if app.file and (evaluator.is_spent or not isinstance(listed, Object | list | None)):
        app.project.skip("the rewrites of this config could not be evaluated", app.file.span(0, 0))
    return found


def _rewrites(app: NextApp, listed: Value) -> Iterator[Rewrite]:
    for rule, source, span in app.rules(listed):
        rewrite = Rewrite(app, rule.places["source"].span, source, text(rule["destination"]))
        rewrite.entry = span
        if not (rule["has"] or rule["missing"] or UNKNOWN in source):
            yield rewrite
        elif rewrite.leaves:
            app.project.skip("this rewrite to another host depends on more than the path", span)


class Middleware:
    """It is evaluated for each request, with all that it asks of sessions and cookies left open."""

    def __init__(self, app: NextApp, file: SourceFile) -> None:
        self._app, self._file = app, file
        self._known: dict[tuple[str | None, str | None], list[tuple[Span, Url]]] = {}
        config = app.under().exports(file)["config"]
        listed = flat([config["matcher"]]) if isinstance(config, Object) and config["matcher"] else []
        sources = [text(one["source"] if isinstance(one, Object) else one) for one in listed]
        self._matchers = [PathRewrite(file.span(0, 0), source, "/") for source in sources]
        name = next(iter(sources), "/:path*")
        origins = {span: str(url).removesuffix(text(url["pathname"])) for span, url in self._sent(Request())}
        self.rewrites = {span: Rewrite(app, span, "/:path*", f"{origin}/:path*") for span, origin in origins.items()}
        added = {name.decode().lower(): value.decode() for name, value in _HEADER.findall(file.data)}
        for rewrite in self.rewrites.values():
            rewrite.headers = added
            rewrite.name = f"middleware rewrite {name}"
            rewrite.prefixes = [prefix for one in self._matchers for prefix in one.prefixes] or ["/"]

    def _sent(self, request: Request) -> list[tuple[Span, Url]]:
        """The other hosts' URLs that it may rewrite a request to."""
        if (key := (request.path, request.method)) in self._known:
            return self._known[key]
        sent: list[Object] = []

        def rewrite(url: Value, *_: Value) -> Object:
            sent.append(Object(is_open=True, url=Url(url, _OWN_ORIGIN)))
            return sent[-1]

        response = Object(is_open=True, rewrite=rewrite)
        evaluator = self._app.under(server=Object(is_open=True, NextResponse=response))
        names, url = evaluator.exports(self._file), _OWN_ORIGIN + (request.path or f"/{UNKNOWN}")
        handlers = (names[name] for name in ("middleware", "proxy", DEFAULT) if isinstance(names[name], Closure))
        asked = Object(is_open=True, url=url, nextUrl=Url(url), method=request.method or UNKNOWN)
        # A wrapper may put its own argument first.
        evaluator.returns(next(handlers, None), asked, asked)
        leaving = (one for one in sent if not f"{one['url']}".startswith((_OWN_ORIGIN, UNKNOWN)))
        self._known[key] = [(one.node.span, one["url"]) for one in leaving if one.node]
        return self._known[key]

    def taking(self, request: Request) -> tuple[Rewrite, str] | None:
        """With the path that it passes on."""
        if self._matchers and not any(one.apply(request) for one in self._matchers):
            return None
        sent = ((self.rewrites.get(span), text(url["pathname"])) for span, url in self._sent(request))
        return next(((rewrite, path) for rewrite, path in sent if rewrite and UNKNOWN not in path), None)

    def candidates(self, path: str) -> Iterator[str]:
        """It may exchange any of the prefixes that it spells for another."""
        spelled = (found.decode().rstrip("/") for found in _PATH_LITERAL.findall(self._file.data))
        prefixes = list(dict.fromkeys(["", *spelled]))[:20]
        return (new + path[len(old) :] for old in prefixes if path.startswith(f"{old}/") for new in prefixes)
