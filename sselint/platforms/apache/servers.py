"""The main server or a virtual host as a proxy, and the order in which it tries its routes."""

import re
from collections.abc import Generator, Iterator, Sequence

from sselint.model import InputError, Proxy, Request, Span
from sselint.platforms.apache.deployment import PROGRAM
from sselint.platforms.apache.forward import ApacheForward, Effective
from sselint.platforms.apache.reading import MAX_PASTED, Config
from sselint.platforms.apache.routes import Route, all_hold, applies, substituted
from sselint.platforms.apache.scope import Scope, merge_rank
from sselint.platforms.apache.syntax import UNKNOWN, Directive
from sselint.platforms.apache.workers import split_url
from sselint.sources.patterns import search

# A route that takes a request, the URL that it makes, and what makes that doubtful.
Taken = tuple[Route, str, Span | None]


def servers_of(config: Config) -> list["Server"]:
    """Raises InputError."""
    main = Scope(config.directives, "")
    sections = [one for one in config.directives if one.name == "<virtualhost"]
    if len(sections) * len(main.routes) > MAX_PASTED // 10:
        raise InputError(f"virtual hosts inherit more than the limit of {MAX_PASTED // 10:,} routes", sections[0].span)
    hosts = [Server(config, main, section) for section in sections]
    listened = {_port(one.arg(0)) for one in config.directives if one.name == "listen"}
    taken = {port for host in hosts for port in host.ports}
    # The main server answers only on a port that no virtual host has.
    left = set() if None in taken else listened - taken if hosts else listened or {None}
    return hosts + ([Server(config, main, None, left)] if left and main.routes else [])


def _port(address: str) -> int | None:
    found = re.search(r"(?:^|:)([0-9]{1,5})$", address)
    return int(found[1]) if found else None


class Server(Proxy):
    program = PROGRAM

    def __init__(
        self, file: Config, main: Scope, section: Directive | None, ports: set[int | None] | None = None
    ) -> None:
        self.file, self.section = file, section
        self.ports = ports or {_port(address) for address in (section.args if section else ())} or {None}
        naming = (one for one in (section.block if section else ()) if one.name in ("servername", "serveralias"))
        self.hosts = [re.sub(r"^\w+://|:\d+$", "", name.lower()) for one in naming for name in one.args]
        self.names = [host for host in self.hosts if not re.search(f"[*?${UNKNOWN}]", host)]
        context = " ".join([*self.hosts[:1], *section.args]).replace(UNKNOWN, "$") if section else ""
        self.own = Scope(section.block, context, section.region) if section else main
        self.effective = Effective(file.deployment, [main, self.own] if section else [main])
        deployment = file.deployment
        self.config = Span(deployment.sources[0] if deployment.is_whole or not section else section.span.source)
        self.is_complete = not (file.unread or "documentroot" in self.own.last or self.own.late_rewrites)
        self._passing = self.effective.inheriting("proxypassinherit")
        options = " ".join(self.own.last["rewriteoptions"].args).lower() if "rewriteoptions" in self.own.last else ""
        options += " ".join(main.last["rewriteoptions"].args).lower() if "rewriteoptions" in main.last else ""
        inherited = main.rewrites if section and re.search(r"\binherit", options) else []
        rules = inherited + self.own.rewrites if "before" in options else self.own.rewrites + inherited
        self._rewrites = rules if self.effective.is_on("rewriteengine") else []

    @property
    def group(self) -> object:
        return self.file

    def listens_on(self, port: int | None) -> bool:
        return port is None or bool({None, port} & self.ports)

    def route(self, request: Request) -> list[ApacheForward]:
        if not request.path:
            return []
        taken = list(self._taking(request._replace(path=re.sub("//+", "/", request.path))))
        return [ApacheForward(route, request, url, self.effective, doubt) for route, url, doubt in taken]

    def _taking(self, request: Request) -> Iterator[Taken]:
        """mod_rewrite goes first, then the last <Location> with a ProxyPass, other ProxyPass lines, and handlers."""
        if not (left := (yield from self._rewritten(request))):
            return
        (path, is_file, doubt), asked, scopes = left, request.path or "", self.effective.scopes
        for scope in scopes:
            doubt = scope.last["no-proxy"].head if "no-proxy" in scope.last else doubt
            for rule in scope.late_rewrites:
                if False not in (applies(rule.place.sections, asked), all_hold(rule.conditions, request)):
                    doubt = rule.span
        located = [one for scope in scopes for one in scope.located.starting(asked)][::-1]
        passes = [one for scope in self._passing for one in scope.passes.starting(path)]
        for route in [] if is_file else [*_last_applying(located, asked), *passes]:
            if url := route.url if UNKNOWN in route.pattern else route.target(path):
                unsure = route.span if UNKNOWN in route.pattern else _unsure(route, asked)
                yield from [(route, url, unsure or doubt)] * route.proxies
                if route.proxies and not unsure:
                    return
                if not unsure:
                    break
                doubt = unsure
        handlers = sorted((one for scope in scopes for one in scope.handlers.starting(path)), key=merge_rank)
        for route in _last_applying(handlers[::-1], path):
            doubt = _unsure(route, path) or doubt
            yield from [(route, route.url + path, doubt)] * route.proxies

    def _rewritten(self, request: Request) -> Generator[Taken, None, tuple[str, bool, Span | None] | None]:
        """Returns the path if the request goes on, whether that is now a file's, and what makes it doubtful."""
        path, is_file, doubt = request.path or "", False, None
        for rule in self._rewrites:
            pattern, flags = rule.pattern.removeprefix("!"), rule.flags
            found = search(pattern, path, rule.span, ignore_case="nc" in flags)
            is_hit = None if UNKNOWN in pattern else bool(found) != rule.pattern.startswith("!")
            holds = is_hit is not False and all_hold(rule.conditions, request)
            doubt = rule.span if "c" in flags or (holds is not False and flags & {"s", "n"}) else doubt
            if holds is False:
                continue
            is_sure = holds and is_hit and not rule.line.unsure
            url = substituted(rule.url, found)
            url = url.replace("%{REQUEST_URI}", request.path or "")
            if rule.proxies:
                doubt = doubt if is_sure else rule.span
                yield rule, url, doubt
            is_answered = bool(rule.proxies or flags & {"r", "f", "g"} or "://" in url)
            if not is_sure:
                # What only turns some clients away, such as a redirect to HTTPS, takes nothing from the others.
                doubt = doubt if is_answered else rule.span
                continue
            if is_answered:
                return None
            if url != "-":
                path, is_file = "/" + url.partition("?")[0].removeprefix("/"), True
                doubt = rule.span if re.search(f"[%${UNKNOWN}]", path) else doubt
            if flags & {"l", "pt"}:
                return path, is_file and "pt" not in flags, doubt
        return path, is_file, doubt

    def samples(self) -> Iterator[ApacheForward]:
        host = self.hosts[0] if self.names and self.names == self.hosts[:1] == self.hosts else None
        passes = (one for scope in self._passing for one in scope.routes if one.line.name != "rewriterule")
        for route in (*(rule for rule in self._rewrites if rule.proxies), *passes):
            if not route.url.lower().startswith(("ws:", "wss:")):
                url = re.sub(r"\$[0-9]|%\{REQUEST_URI\}", "", route.url)
                yield ApacheForward(route, Request(route.prefixes[0], host=host), url, self.effective, None)

    def candidates(self, sample: ApacheForward, path: str) -> list[str]:
        start = re.split(r"[$%?]", split_url(sample.hop.url)[1])[0]
        rests = [path[len(start) :], "/" + path[len(start) :]] if path.startswith(start) else []
        return [path, *(re.sub("//+", "/", prefix + rest) for prefix in sample.prefixes for rest in rests)]


def _unsure(route: Route, path: str) -> Span | None:
    return route.line.unsure or (None if applies(route.place.sections, path) else route.place.sections[-1].head)


def _last_applying(routes: Sequence[Route], path: str) -> Iterator[Route]:
    """Those whose sections may apply, up to the first that surely does."""
    for route in routes:
        if applies(route.place.sections, path) is not False:
            yield route
            if not _unsure(route, path):
                return
