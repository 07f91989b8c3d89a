"""A request on one route, and what httpd does to its response."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sselint.model import Behaviour, Buffering, Forward, Label, Limit, Origin, Request, Response, Setting, Span, Target
from sselint.model.behaviour import Cause
from sselint.model.http import ACCEL
from sselint.model.regexes import lazy_regex
from sselint.platforms.apache.deployment import DEBIAN_TIMEOUT, OWN_TIMEOUT, Deployment
from sselint.platforms.apache.reading import UNREAD
from sselint.platforms.apache.routes import Route, applies
from sselint.platforms.apache.scope import Scope, is_balancer
from sselint.platforms.apache.syntax import UNKNOWN, Directive, Word
from sselint.platforms.apache.workers import Worker, longest, split_url

TIMEOUT_RULE, BUFFERING_RULE = "apache-proxy-timeout", "apache-fcgi-buffering"
_ORIGIN = lazy_regex(r"(?:(\w*)://)?(\[[^\]]*\]|[^:]*)(?::([0-9]{1,5}))?")
_SET_PROXY_TIMEOUT = "set ProxyTimeout {seconds}"


class Effective(NamedTuple):
    """The settings of one server."""

    deployment: Deployment
    # The main server's, then the virtual host's.
    scopes: Sequence[Scope]

    def last(self, name: str) -> Directive | None:
        return next((scope.last[name] for scope in self.scopes[::-1] if name in scope.last), None)

    def is_on(self, name: str, default: str = "off") -> bool:
        return (line.arg(0).lower() if (line := self.last(name)) else default) != "off"

    def inheriting(self, switch: str) -> Sequence[Scope]:
        return self.scopes if self.is_on(switch, "on") else self.scopes[-1:]

    def workers(self, url: str) -> Sequence[Worker]:
        """Those that can serve a URL. With none, the default worker does."""
        scopes = self.inheriting("balancerinherit")
        if is_balancer(url):
            pools = (scope.balancers.get(split_url(url)[0]) for scope in scopes[::-1])
            return next((pool.all for pool in pools if pool), [])
        worker = longest(one for scope in scopes for one in scope.workers.fitting(url))
        return [worker] if worker else []


class Timeout(NamedTuple):
    limit: Limit
    # What holds the number. None where a ProxyTimeout has to be added.
    word: Word | None = None


class ApacheForward(Forward[Route]):
    def __init__(self, route: Route, request: Request, url: str, server: Effective, doubt: Span | None) -> None:
        self.url, self.server, self.workers = url, server, server.workers(url)
        # None is the default worker.
        self._serving: Sequence[Worker | None] = [*self.workers] or [None]
        members = [one.name for one in self.workers] if is_balancer(url) else [route.url]
        targets = list(map(_target, members)) or [Target()]
        path = split_url(url)[1].partition("?")[0] or "/"
        if is_balancer(url) and members:
            path = split_url(members[0])[1].rstrip("/") + path
        is_script = any(split_url(one)[0].startswith("fcgi:") for one in members)
        host = request.host if server.is_on("proxypreservehost") else None
        sent = request.path if is_script else None if re.search(f"{UNKNOWN}|%[{{0-9](?![0-9A-F])|%{{", path) else path
        super().__init__(route, request, targets, route.prefixes, request._replace(path=sent, host=host))
        self.written = route.pattern, route.span
        if doubt:
            self.doubt = f"the line at {doubt.place} may or may not apply to the request"

    def behaviour(self, response: Response) -> Behaviour:
        sends = response._replace(headers=self._headers(response), unchunked_by=None)
        return Behaviour(sends, idle=self.timeout(response.silence).limit, buffering=self._buffering())

    def timeout(self, silence: float) -> Timeout:
        """The shortest among a balancer's members."""
        timeouts = (self._timeout(worker, silence) for worker in self._serving)
        return min(timeouts, key=lambda one: one.limit.setting.value or silence + 0.001)

    def _timeout(self, worker: Worker | None, silence: float) -> Timeout:
        own = self.hop.line
        ignored = [one for one in own.words if one.text.lower().startswith("timeout=")]
        why = (
            "this is the balancer's wait for a free member" if is_balancer(self.url) else "another line's worker serves"
        )
        word, line = worker.parameters.get("timeout", (None, None)) if worker else (None, None)
        related = tuple(Label(one.span, f"no effect: {why}") for one in ignored if one is not word)
        if word and line:
            setting = _seconds("the worker's timeout", word, line, word.span)
            return Timeout(Limit(TIMEOUT_RULE, setting, "raise it to timeout={seconds}", related=related), word)
        if is_balancer(self.url) and not worker:
            setting = Setting("the worker's timeout", None, Origin.UNKNOWN, own.head, "its balancer is not here")
            return Timeout(Limit(TIMEOUT_RULE, setting, ""))
        line = self.server.last("proxytimeout") or self.server.last("timeout")
        if line and line.name != UNREAD and line.words:
            is_own = line.name == "proxytimeout"
            setting = _seconds(line.head.text, line.words[0], line, line.head._replace(end=line.words[0].span.end))
            advice = "raise ProxyTimeout to {seconds}" if is_own else _SET_PROXY_TIMEOUT
            return Timeout(Limit(TIMEOUT_RULE, setting, advice, related=related), line.words[0] if is_own else None)
        return Timeout(Limit(TIMEOUT_RULE, self._default(line, silence), _SET_PROXY_TIMEOUT, related=related))

    def _default(self, unread: Directive | None, silence: float) -> Setting[float]:
        deployment = self.server.deployment
        if unread:
            return Setting("ProxyTimeout", None, Origin.UNKNOWN, unread.head, "what this line brings in may set it")
        if deployment.edited_by:
            return Setting("Timeout", None, Origin.UNKNOWN, None, f"{deployment.edited_by.file} may set it")
        if seconds := deployment.timeout:
            why = "httpd's default" if seconds == OWN_TIMEOUT else "as Debian's apache2.conf sets it"
            return Setting("Timeout", seconds, Origin.DEFAULT, None, why)
        either = f"the main config is not here: httpd's default is {OWN_TIMEOUT}s, and Debian sets {DEBIAN_TIMEOUT}s"
        if OWN_TIMEOUT <= silence < DEBIAN_TIMEOUT:
            return Setting("Timeout", None, Origin.UNKNOWN, None, either)
        return Setting(
            "Timeout", OWN_TIMEOUT if silence < OWN_TIMEOUT else DEBIAN_TIMEOUT, Origin.DEFAULT, None, either
        )

    def unflushed(self) -> tuple[Worker | None, Word | None] | None:
        """A FastCGI worker that does not flush, with its flushpackets."""
        for worker in self._serving:
            word = worker.parameters["flushpackets"][0] if worker and "flushpackets" in worker.parameters else None
            is_flushed = word and word.text.lower().endswith(("=on", "=auto"))
            if split_url(worker.name if worker else self.url)[0].startswith("fcgi:") and not is_flushed:
                return worker, word
        return None

    def _buffering(self) -> Buffering | None:
        if not (found := self.unflushed()):
            return None
        word, advice = found[1], "give the fcgi:// worker flushpackets=on"
        is_hidden = not word.text.lower().endswith("=off") if word else bool(self.server.last(UNREAD))
        origin = Origin.UNKNOWN if is_hidden else Origin.EXPLICIT if word else Origin.DEFAULT
        setting = Setting("flushpackets", None if is_hidden else "off", origin, word and word.span)
        causes = [Cause("mod_proxy_fcgi then waits for a full buffer")]
        return Buffering(BUFFERING_RULE, setting, None if is_hidden else True, "flushpackets is off", advice, causes)

    def _headers(self, response: Response) -> Mapping[str, str]:
        """httpd ignores X-Accel-Buffering, but can add or drop it for an nginx further out."""
        headers = dict(response.headers)
        for line, place in (one for scope in self.server.scopes for one in scope.headers):
            if applies(place.sections, self.request.path or "/") is not False:
                args = [arg.lower() for arg in line.args]
                value = args[args.index(ACCEL) + 1 :]
                headers.pop(ACCEL, None)
                headers.update({ACCEL: value[0]} if value and "unset" not in args else {})
        return headers


def number_in(word: Word) -> int | None:
    """As C's atoi reads it, which ignores a unit."""
    found = re.match(r"[-+]?[0-9]{1,10}", word.text.rpartition("=")[2])
    return int(found[0]) if found and UNKNOWN not in word.text else None


def _seconds(name: str, word: Word, line: Directive, span: Span) -> Setting[float]:
    seconds = number_in(word)
    if line.unsure or seconds is None or seconds < 1:
        why = (
            f"the condition at {line.unsure.place} may or may not hold" if line.unsure else "it is no number of seconds"
        )
        return Setting(name, None, Origin.UNKNOWN, span, "a variable sets it" if UNKNOWN in word.text else why)
    remarks = [f"used at {span.place}"] * bool(word.given) + ["httpd ignores the unit"] * word.text[-1].isalpha()
    return Setting(name, seconds, Origin.EXPLICIT, word.given or span, "; ".join(remarks))


def _target(url: str) -> Target:
    origin = re.split(r"\$[0-9]|%\{REQUEST_URI\}", split_url(url)[0], flags=re.IGNORECASE)[0]
    found = _ORIGIN.match(origin)
    assert found
    host = "" if url.startswith("unix:") else re.sub(f"[{UNKNOWN}%].*", "$", found[2])
    usual = None if "$" in host or ":" in origin[found.end(2) :] else {"http": 80, "https": 443}.get(found[1])
    return Target(host, int(found[3]) if found[3] else usual, origin.replace(UNKNOWN, " "))
