"""Whether a route's `match` takes a request. None where the files and the request do not say."""

import re
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import parse_qsl

from sselint.model import Request
from sselint.model.http import OTHER_PROTOCOL
from sselint.model.logic import all_of
from sselint.model.regexes import lazy_regex
from sselint.platforms.envoy.fields import camel, field
from sselint.sources.patterns import anchored_start, literal_prefixes, search
from sselint.sources.values import Value

_PATH_KINDS = ("prefix", "path", "path_separated_prefix", "safe_regex", "regex", "path_match_policy")
_EVALUATED = {camel(name) for name in (*_PATH_KINDS, "case_sensitive", "headers", "query_parameters")}
_TEXT_KINDS = ("exact", "prefix", "suffix", "contains", "safe_regex")
# A stream is no WebSocket and no gRPC call.
_NEVER_SENT = lazy_regex("upgrade|sec-websocket-.*|grpc-.*|x-grpc-web|:protocol")
_TEMPLATE_PART = lazy_regex(r"\{(\w+)(?:=([^{}]*))?\}|\*\*?|[^{*]+|.")


class Match:
    def __init__(self, value: Value) -> None:
        self._value = value
        self.kind = next((kind for kind in _PATH_KINDS if field(value, kind)), "")
        inner = {"safe_regex": ".regex", "path_match_policy": ".typed_config.path_template"}.get(self.kind, "")
        self.path = field(value, self.kind + inner) if self.kind else value["prefix"]
        self._ignores_case = field(value, "case_sensitive").flag is False
        text = self.path.text or ""
        self.regex = text if "regex" in self.kind else _template_regex(text) if inner else None

    @cached_property
    def start(self) -> str:
        """What every path that it takes begins with, in lower case."""
        if self.regex is None:
            return (self.path.text or "").partition("?")[0].lower()
        return anchored_start("^" + self.regex.removeprefix("^")).lower()

    @cached_property
    def prefixes(self) -> list[str]:
        spelled = literal_prefixes(self.regex) if self.regex else [(self.path.text or "").partition("?")[0]]
        return [prefix for prefix in spelled if prefix.startswith("/")] or ["/"]

    def takes(self, request: Request) -> bool | None:
        """Raises InputError."""
        return all_of(self._answers(request))

    def _answers(self, request: Request) -> Iterator[bool | None]:
        yield self._takes_path(request)
        yield from (_has_header(one, request) for one in self._value["headers"].items)
        yield from (_has_parameter(one, request) for one in field(self._value, "query_parameters").items)
        for name in {camel(name) for name in self._value.entries} - _EVALUATED:
            yield False if name in ("grpc", "connectMatcher") else None

    def _takes_path(self, request: Request) -> bool | None:
        wanted, path = self.path.text, request.path
        if wanted is None or path is None:
            return None
        if self.regex is not None:
            return search(f"^(?:{self.regex})$", path, self.path.span) is not None
        whole = f"{path}?{request.query}"
        if self._ignores_case:
            wanted, path, whole = wanted.lower(), path.lower(), whole.lower()
        if self.kind == "prefix":
            return whole.startswith(wanted)
        return path == wanted or (self.kind != "path" and path.startswith(wanted + "/"))


def _template_regex(template: str) -> str:
    """A URI template: `*` is one segment, `**` is any number, and braces give a part a name."""

    def translated(part: re.Match[str]) -> str:
        if part[1]:
            return f"(?P<{part[1]}>{_template_regex(part[2] or '*')})"
        return {"*": "[^/]+", "**": ".*"}.get(part[0], re.escape(part[0]))

    return _TEMPLATE_PART.sub(translated, template)


def _has_header(matcher: Value, request: Request) -> bool | None:
    name, inverts = matcher["name"].partial.lower(), field(matcher, "invert_match").flag is True
    tests = {kind: field(matcher, f"string_match.{kind}") or field(matcher, f"{kind}_match") for kind in _TEXT_KINDS}
    own = {":method": request.method, ":authority": request.asked_host, ":path": request.path}
    sent = {**request.headers, **own}.get(name)
    if sent and name == ":path" and request.query:
        sent += f"?{request.query}"
    never = _NEVER_SENT.fullmatch(name)
    if {camel(key) for key in matcher.entries} <= {"name", "presentMatch", "invertMatch"}:
        wants = field(matcher, "present_match").flag is not False
        return (bool(sent) == wants) != inverts if sent or never else None
    if sent is None:
        is_other = name in ("content-type", "connection") and any(
            OTHER_PROTOCOL.search((test["regex"] or test).partial) for test in tests.values()
        )
        return False if (never or is_other) and not inverts else None
    answer = _fits(tests, sent, ignore_case=field(matcher, "string_match.ignore_case").flag is True)
    return None if answer is None else answer != inverts


def _has_parameter(matcher: Value, request: Request) -> bool | None:
    if not request.is_declared or matcher["name"].unknown or field(matcher, "present_match").flag is False:
        return None
    sent = dict(reversed(parse_qsl(request.query, keep_blank_values=True))).get(matcher["name"].partial)
    test = field(matcher, "string_match")
    if sent is None or not test:
        return sent is not None
    tests = {kind: field(test, kind) for kind in _TEXT_KINDS}
    return _fits(tests, sent, ignore_case=field(test, "ignore_case").flag is True)


def _fits(tests: dict[str, Value], sent: str, *, ignore_case: bool) -> bool | None:
    if (regex := tests["safe_regex"]["regex"]).text:
        return search(f"^(?:{regex.text})$", sent, regex.span) is not None
    for kind, test in tests.items():
        if test.text is not None:
            wanted, text = (test.text.lower(), sent.lower()) if ignore_case else (test.text, sent)
            ends = {"exact": text == wanted, "prefix": text.startswith(wanted), "suffix": text.endswith(wanted)}
            return ends.get(kind, wanted in text)
    return None
