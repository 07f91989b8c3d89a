"""Whether an ACL condition holds. None where the files and the request do not say."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import parse_qsl

from sselint.model import InputError, Request, Response, Span
from sselint.model.http import OTHER_PROTOCOL
from sselint.model.logic import all_of, any_of, negated
from sselint.model.regexes import lazy_regex
from sselint.platforms.haproxy.syntax import UNKNOWN, Line
from sselint.sources.patterns import literal_prefixes, search

_FETCH = lazy_regex(r"([\w.]+?)(?:_(beg|end|sub|reg|dir|dom))?(?:\(([^(),]*)\))?((?:,lower|,(?:field|word)\(1,:\))*)")
_REQUEST_HEADER = ("hdr", "req.hdr", "req.fhdr")
_SERVER_NAME = ("ssl_fc_sni", "req.ssl_sni", "req_ssl_sni")
_DELIMITERS = {"dir": "/?", "dom": "/?.:"}


class Exchange(NamedTuple):
    """What conditions can see."""

    request: Request
    is_http: bool = True
    is_tls: bool | None = None
    response: Response | None = None


class Test:
    """One `acl` line, or what stands between braces."""

    def __init__(self, words: Sequence[str], span: Span, *, is_sure: bool = True) -> None:
        found = _FETCH.fullmatch(words[0]) if words and is_sure else None
        self.fetch, method, self.argument, converters = found.groups("") if found else ("", "", "", "")
        self.span, self.method, self.ignores_case = span, method or "str", False
        self._lowers = "lower" in converters
        rest = list(words[:0:-1])
        while rest and rest[-1].startswith("-") and (flag := rest.pop()) != "--":
            if flag == "-m" and rest:
                self.method = rest.pop()
            elif flag == "-i":
                self.ignores_case = True
            else:
                # Such as -f, whose patterns are in another file.
                self.fetch = ""
        self.patterns = rest[::-1]
        self.is_host = self.fetch in _SERVER_NAME or (self.fetch in _REQUEST_HEADER and self.argument.lower() == "host")
        self.is_path = self.fetch in ("path", "url", "pathq")

    def holds(self, exchange: Exchange) -> bool | None:
        """Raises InputError."""
        if self.fetch in ("always_true", "always_false"):
            return self.fetch == "always_true"
        if self.fetch == "ssl_fc":
            return exchange.is_tls
        if (values := self._values(exchange)) is None:
            return None
        if self.method == "found":
            return bool(values)
        values = [value.lower() for value in values] if self._lowers else values
        return any_of(self._matches(pattern, value) for pattern in self.patterns for value in values)

    def _values(self, exchange: Exchange) -> list[str] | None:
        request, fetch, name = exchange.request, self.fetch, self.argument.lower()
        host, path = request.asked_host, request.path
        if response := exchange.response:
            known = {**response.headers, "content-type": response.media_type}
            value = known.get(name) if fetch in ("hdr", "shdr", "res.hdr", "res.fhdr") else None
            return ["200"] if fetch == "status" else [value] if value else None
        if not (exchange.is_http or fetch in _SERVER_NAME):
            return None
        if self.is_host:
            # The port may be the client's, or only that of a hop in front.
            return [host, *([f"{host}:{request.port}"] if request.port else [])] if host else None
        if self.is_path and path:
            return [f"{path}?{request.query}" if request.query and fetch != "path" else path]
        if fetch == "base" and host and path:
            return [host + path]
        if fetch == "method" and request.method:
            return [request.method]
        if fetch in ("urlp", "url_param") and request.is_declared and name:
            return [value for key, value in parse_qsl(request.query, keep_blank_values=True) if key == self.argument]
        if fetch in _REQUEST_HEADER and (value := request.headers.get(name)) is not None:
            return [part.strip() for part in ([value] if fetch == "req.fhdr" else value.split(",")) if part]
        return [] if fetch in _REQUEST_HEADER and OTHER_PROTOCOL.search(" ".join([name, *self.patterns])) else None

    def _matches(self, pattern: str, value: str) -> bool | None:
        if UNKNOWN in pattern + value or (self.fetch == "status" and not pattern.isdigit()):
            return None
        if self.method == "reg":
            return search(pattern, value, self.span, ignore_case=self.ignores_case) is not None
        if self.ignores_case or self.fetch == "method":
            pattern, value = pattern.lower(), value.lower()
        if delimiters := _DELIMITERS.get(self.method):
            edge = f"[^{delimiters}]"
            return bool(re.search(f"(?<!{edge}){re.escape(pattern.strip(delimiters))}(?!{edge})", value))
        answers = {"beg": value.startswith(pattern), "end": value.endswith(pattern), "sub": pattern in value}
        return value == pattern if self.method == "str" else answers.get(self.method)

    @property
    def prefixes(self) -> list[str]:
        """The beginnings of the paths that it takes."""
        if self.is_path and self.method == "reg":
            return [prefix for pattern in self.patterns for prefix in literal_prefixes(pattern)]
        spelled = self.patterns if self.is_path and self.method in ("str", "beg", "dir") else ()
        return [pattern.partition(UNKNOWN)[0] for pattern in spelled if pattern.startswith("/")]


Acls = Mapping[str, Sequence[Test]]


class Condition:
    """Alternatives, each of terms that must all hold. A term is negated or not, and has the lines of one ACL."""

    def __init__(self, line: Line, acls: Acls) -> None:
        """Raises InputError."""
        words = line.words
        start = next((at for at, word in enumerate(words) if word in ("if", "unless")), len(words))
        self.is_written, self._is_unless, self._is_sure = start < len(words), line.word(start) == "unless", line.is_sure
        # The words before it.
        self.action = words[:start]
        self._alternatives: list[list[tuple[bool, Sequence[Test]]]] = [[]]
        is_negated, rest = False, list(words[:start:-1])
        while rest:
            name = (word := rest.pop()).lstrip("!")
            is_negated ^= (len(word) - len(name)) % 2 == 1
            if name.lower() in ("or", "||"):
                self._alternatives.append([])
            elif name:
                tests = _braced(rest, line.span) if name == "{" else acls.get(name) or _predefined(name, line, acls)
                self._alternatives[-1].append((is_negated, tests))
                is_negated = False

    def holds(self, exchange: Exchange) -> bool | None:
        """Raises InputError."""

        def term(is_negated: bool, tests: Sequence[Test]) -> bool | None:
            answer = any_of(test.holds(exchange) for test in tests)
            return negated(answer) if is_negated else answer

        answer = any_of(all_of(term(*one) for one in terms) for terms in self._alternatives)
        return all_of([negated(answer) if self._is_unless else answer, self._is_sure or None])

    @property
    def wanted(self) -> list[Test]:
        """The tests that speak for it."""
        terms = (term for terms in self._alternatives for term in terms)
        return [test for is_negated, tests in terms if is_negated == self._is_unless for test in tests]

    def keys(self) -> set[str] | None:
        """Hosts and beginnings of paths, in lower case, of which a request needs one. None where any may do."""
        keys: set[str] = set()
        for terms in self._alternatives:
            spelled = [tests for is_negated, tests in terms if not is_negated and all(map(_is_spelled, tests))]
            if self._is_unless or not spelled:
                return None
            tests = max(spelled, key=lambda tests: tests[0].is_host)
            keys |= {one.lower().partition(":" if test.is_host else "?")[0] for test in tests for one in test.patterns}
        return keys


def _is_spelled(test: Test) -> bool:
    is_plain = test.method == "str" if test.is_host else test.is_path and test.method in ("str", "beg")
    return is_plain and all(UNKNOWN not in one and one.startswith("/") == test.is_path for one in test.patterns)


def _braced(rest: list[str], span: Span) -> list[Test]:
    """Takes the words up to the closing brace off `rest`, which is reversed."""
    words = []
    while rest and rest[-1] != "}":
        words.append(rest.pop())
    if not rest:
        raise InputError('this condition has no closing "}"', span)
    rest.pop()
    return [Test(words, span)]


def _predefined(name: str, line: Line, acls: Acls) -> list[Test]:
    if name != name.upper() and UNKNOWN not in name and UNKNOWN not in acls and line.is_sure:
        raise InputError("this condition names an ACL that its section does not define", line.span)
    if name.startswith("METH_"):
        return [Test(["method", name[5:], *["HEAD"] * (name == "METH_GET")], line.span)]
    known = {"TRUE": ["always_true"], "FALSE": ["always_false"], "HTTP_URL_SLASH": ["path_beg", "/"]}
    return [Test(known.get(name, []), line.span)]
