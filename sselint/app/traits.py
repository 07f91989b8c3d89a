"""The headers that a handler sends, and whether it sends a heartbeat."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from sselint.app.files import ELIXIR, JVM, RUBY, SCRIPT, SourceFile
from sselint.app.intervals import Intervals
from sselint.app.middleware import Middleware, guards_allow
from sselint.app.namesakes import is_distinctive
from sselint.app.routes import Routes
from sselint.app.symbols import Symbols, name_of, value_of
from sselint.app.syntax import CLASSES, COMMENTS, FUNCTIONS, Node, syntax_of
from sselint.model import Span
from sselint.model.endpoint import Endpoint
from sselint.model.http import UNKNOWN_INTERVAL
from sselint.model.regexes import lazy_regex
from sselint.sources.candidates import has_any

_BEAT = rb"\b(?:ping|heart-?beat|keep[-_ ]?alive)"
# What a function calls, and the constants that it names.
_NAMED = lazy_regex(r"\b(?:[A-Z_]{4,}+\b|\w++(?:(?=\()|(?<=[hH]eaders)))")
# Ruby and Elixir call without parentheses.
_WORDS = lazy_regex(r"\b[A-Za-z_]\w*[!?]?")
# The collection that a timer goes through, and how a stream is put into one.
_ITERATED = lazy_regex(
    r"\b(\w+)(?:\s*\.\w+\(\))?\s*\.(?:forEach|removeIf|each|(?:parallelS|s)tream(?=\(\)))\b|\bthis\.(\w+)\$?\.next\("
    r"|\bfor(?:each)?\b[^\n]{0,80}?(?:\b(?:of|in|range)|:) +(?:list\(|\[\.{3})?(?:\w+\.){0,4}?(\w+)(?=\.\w+\(|[^.\w])"
)
_JOINS = lazy_regex(
    rb"(?i:\.(?:try|getOr)?(?:add|push|set|put|append|computeIfAbsent|save))\w*\("
    rb"| \+= | << |\.(?:asObservable|pipe)\(|\[[^\n]{1,80}\] = | = append\("
)
_ENDS_NAME = lazy_regex(rb"""-.uffering["'`];?\s*""")
_IS_NO = lazy_regex(rb"""\]?\s*[:=,]\s*["'`]no\b""")
_LOGS = lazy_regex(r"(?i)(?:^|\.)_?(?:log|logger|logging|console|ws|websocket)\.|^print(?:ln)?$|^puts$")
_MESSAGE = lazy_regex(r"(?:type|data): ?[\"']\w")
_MAX_CALLEES = 12
_MAX_NAMESAKES = 40
_MAX_MIDDLEWARE = 30


class Deed(NamedTuple):
    """Something that code does, and the literals by which it is looked for in helpers."""

    pattern: re.Pattern[bytes]
    needles: tuple[bytes, ...]
    # Every match holds one of these, in whichever case. Looking for them is far quicker than the pattern is.
    stems: tuple[bytes, ...]


_HEADER = Deed(
    lazy_regex(rb"""(?i)accel[-_]buffering["'`\])]*\s*(?:[:=,]|=>|\|\|=|to\b)\s*(?:new )?[\w:]*\(?\s*b?["'`]?no\b"""),
    (b"-Buffering", b"-buffering"),
    (b"buffering",),
)
# Those that keep a compressor off the stream. They are rare enough to be looked for in helpers and middleware too.
_NO_TRANSFORM = Deed(
    lazy_regex(rb"""(?i)(?:["'`]|\}, ?)(?:[\w=-]+, ?){0,6}no-transform\b|(?-i:NoTransform)(?=\()"""),
    (b"no-transform", b"NoTransform"),
    (b"transform",),
)
_NOT_ENCODED = Deed(
    lazy_regex(rb"""(?i)content[-_]?encoding["'`\]]*\s*(?:[:=,]|=>)\s*b?["'`](?:identity\b|none\b|["'])"""),
    (b"ontent-Encoding", b"ontent-encoding", b"CONTENT_ENCODING", b"ContentEncoding"),
    (b"encoding",),
)
_OTHER_HEADERS = lazy_regex(
    rb"""(?i)(cache[-_]?control|last[-_]?modified)["'`\]]*\s*(?::|=>?|,)\s*(?:b?["'`]([^"'`\n]*)|(?=\w))"""
)
# An SSE comment, or an event that is named like a heartbeat.
_PING = Deed(
    lazy_regex(
        rb"""(?i)(?<![\w\]}])[bf]?["'`](?::[^"'`\n]{0,40}\\n\\n|(?:event|data): ?[^\n]{0,40}?%s)"""
        rb"""|(?:event(?:Type)?["']?\s*(?::|=>?)|comments?\s*[:=(]|SSEvent\(|\.(?:name|event)\()\s*["']%s"""
        % (_BEAT, _BEAT)
        + rb"""|\bEvent::(?:default\(\)\s*\.|)comment\b|ServerSentEvent\(\s*comments\b|\bSseItem\b[^;\n]{0,80}?"%s"""
        % _BEAT
        + rb"""|\{\s*(?:data: ?[^,{}\n]{0,40},\s*)?(?:type|data): ?(?:\{\s*type: ?)?["']:? ?%s""" % _BEAT
        + rb"""|\becho ["']:(?=[^\n]{0,60}(?:\\n\\n|PHP_EOL))"""
        + rb"""|\b(?:event|builder)(?:<\w+>)?\(\)\s*\.comment\b|\byield [^\n]{0,80}?["']%s["']""" % _BEAT
    ),
    (b"\\n\\n", b"eartbeat", b'"ping"', b"'ping'", b"omment(", b"omments =", b"eepalive", b"eep-alive"),
    (b"\\n\\n", b"ping", b"beat", b"alive", b"comment", b"php_eol"),
)


class Trait(NamedTuple):
    span: Span
    # Between heartbeats. None for the header.
    seconds: float | None = None


def header_in_text(file: SourceFile) -> Trait | None:
    """For a language that is not parsed: anywhere in the file."""
    for found in _HEADER.pattern.finditer(file.data):
        line_start = file.data.rfind(b"\n", 0, found.start()) + 1
        if not re.match(rb"\s*(?://|#|/?\*)", file.data[line_start : found.start()]):
            return Trait(file.span(*found.span()))
    return None


class Site(NamedTuple):
    """A stream that runs `code` has the trait that is written at `mark`."""

    code: Node
    mark: Node
    seconds: float | None = None


class Sites:
    """By the code that holds them, and by the names of that code."""

    def __init__(self, sites: list[Site]) -> None:
        self.by_code: dict[Node, Site] = {}
        self.by_word: dict[str, dict[Node, Site]] = {}
        self.by_service: dict[str, list[Site]] = {}
        for site in sorted(sites, key=lambda site: site.seconds == UNKNOWN_INTERVAL):
            self.by_service.setdefault(site.code.file.service, []).append(site)
            for code in (site.code, *site.code.ancestors()):
                self.by_code.setdefault(code, site)
                if name := name_of(code):
                    self.by_word.setdefault(name.text, {}).setdefault(name, site)


class Traits:
    def __init__(self, symbols: Symbols, routes: Routes) -> None:
        self._symbols = symbols
        self._routes = routes
        self.intervals = Intervals(symbols, routes.constants)
        self.middleware = Middleware(symbols, routes)
        self._indexes: dict[tuple[Deed, str], Sites] = {}
        self._hooks: dict[tuple[Deed, str, str], list[Site]] = {}
        self._reach: dict[Node, list[Node]] = {}
        # Each trait of each stream asks again about the same code.
        self._named_in = cache(_named_in)
        self._marks_in = cache(lambda deed, code: list(_marks(deed, code.file, code.start, code.end)))

    def header(self, trail: Sequence[Node], endpoint: Endpoint, route: Node | None) -> Trait | None:
        """`X-Accel-Buffering: no`."""
        return self._sent(_HEADER, trail, endpoint, route)

    def headers(self, trail: Sequence[Node], endpoint: Endpoint, route: Node | None) -> dict[str, str]:
        """The others that hops look at. Of several values, the one nearest to the code that streams counts."""
        headers: dict[str, str] = {}
        for code in self.reach(trail):
            for found in _OTHER_HEADERS.finditer(code.file.data, code.start, code.end):
                name = "Cache-Control" if found[1].lower().startswith(b"c") else "Last-Modified"
                if (found[2] or name == "Last-Modified") and syntax_of(code.file).at(
                    found.start()
                ).kind not in COMMENTS:
                    headers.setdefault(name, found[2].decode(errors="replace") if found[2] else "now")
        control = headers.get("Cache-Control", "")
        if "no-transform" not in control and self._sent(_NO_TRANSFORM, trail, endpoint, route):
            headers["Cache-Control"] = f"{control}, no-transform".lstrip(", ")
        if sent := self._sent(_NOT_ENCODED, trail, endpoint, route):
            headers["Content-Encoding"] = "none" if "none" in sent.span.text.lower() else "identity"
        return headers

    def _sent(self, deed: Deed, trail: Sequence[Node], endpoint: Endpoint, route: Node | None) -> Trait | None:
        site = next(self._find(deed, trail), None)
        if site is None and (own := route or next(iter(trail), None)):
            site = next(self._around(deed, own.file, trail, endpoint, route), None)
        return Trait(site.mark.span) if site else None

    def _around(
        self, deed: Deed, file: SourceFile, trail: Sequence[Node], endpoint: Endpoint, route: Node | None
    ) -> Iterator[Site]:
        """In the middleware that covers a route."""
        router = self._routes.router_of(file)
        if router and route and file.codebase.holding(file.language, *deed.needles):
            for code in dict.fromkeys(router.middleware(route, trail, endpoint)):
                yield from (one for one in self._find(deed, [code]) if guards_allow(one.code, endpoint))
        if router is None or file.language in JVM:
            hooks = self._in_middleware(deed, file)
            yield from (one for one in hooks if self.middleware.covers(one.code, endpoint, route))

    def _in_middleware(self, deed: Deed, near: SourceFile) -> list[Site]:
        key = deed, near.language, near.service
        if key not in self._hooks:
            sites = self._index(deed, near.language).by_service.get(near.service, [])
            registered = (site for site in sites if self.middleware.hooks(site.code))
            self._hooks[key] = list(islice(registered, _MAX_MIDDLEWARE))
        return self._hooks[key]

    def heartbeat(self, trail: Sequence[Node]) -> Trait | None:
        """The first whose interval can be read, or else any."""
        untimed = None
        for site in self._find(_PING, trail):
            if site.seconds != UNKNOWN_INTERVAL:
                return Trait(site.mark.span, site.seconds)
            untimed = untimed or Trait(site.mark.span, site.seconds)
        return untimed

    def _sites(self, deed: Deed, mark: Node) -> Iterator[Site]:
        if deed is not _PING:
            yield Site(mark, mark)
        elif mark.file.language == SCRIPT and not _is_sent(mark):
            return
        elif not any(outer.call and _LOGS.search(outer.call.callee.text) for outer in islice(mark.ancestors(), 6)):
            yield from (Site(timer, mark, seconds) for timer, seconds in self.intervals.beats(mark))

    def _joins(self, beats: list[Site]) -> Iterator[Site]:
        """Where a client is put into a collection that a shared timer goes through."""
        collections: dict[tuple[SourceFile, str], Site] = {}
        for timer, beat in {beat.code: beat for beat in beats}.items():
            for code in (*self._with_callees(timer), *filter(None, [_named_function(beat.mark, timer)])):
                for pair in _ITERATED.findall(code.text):
                    collections.setdefault((code.file, "".join(pair)), beat)
        for (file, word), beat in collections.items():
            shared = self._symbols.exported(file, word) or next(iter(self._symbols.defined_in(file, word)), None)
            # Spring injects a store under the same name everywhere.
            is_injected = file.language in JVM and is_distinctive(word) and not shared
            files = file.codebase.mentioning(file.language, word)[:_MAX_NAMESAKES] if is_injected else [file]
            named = (use for one in files if one.service == file.service for use in syntax_of(one).named(word))
            for use in (*named, *(self._symbols.uses(shared) if shared else ())):
                if _JOINS.match(use.file.data, use.end) and not self._is_local(use):
                    yield beat._replace(code=use)

    def _is_local(self, use: Node) -> bool:
        name = None if use.owner else self._symbols.local(use)
        return bool(name and name.enclosing(FUNCTIONS) is use.enclosing(FUNCTIONS))

    def _all_marks(self, deed: Deed, language: str) -> Iterator[Node]:
        """The pattern is slow, so it sees only the lines that have a needle, and the end of the line before."""
        for needle in deed.needles:
            for file in self._symbols.codebase.holding(language, needle):
                data, end = file.data, 0
                while (start := data.find(needle, end)) >= 0:
                    line, end = data.rfind(b"\n", 0, start), data.find(b"\n", start) % (len(data) + 1)
                    yield from _marks(deed, file, max(line - len(".event()\r"), 0), end)
                    if deed is _HEADER and _ENDS_NAME.fullmatch(data, start, end):
                        yield from self._set_by_constant(syntax_of(file).at(start))

    def _set_by_constant(self, inside: Node) -> Iterator[Node]:
        """As in `setHeader(BUFFERING, "no")`."""
        name = name_of(inside) or (name_of(inside.parent) if inside.parent else None)
        uses = self._symbols.uses(name) if name and "accel" in inside.text.lower() else []
        return (use for use in uses if _IS_NO.match(use.file.data, use.end))

    def _index(self, deed: Deed, language: str) -> Sites:
        if (deed, language) not in self._indexes:
            marks = dict.fromkeys(self._all_marks(deed, language))
            sites = [site for mark in marks for site in self._sites(deed, mark)]
            self._indexes[deed, language] = Sites([*sites, *self._joins(sites)] if deed is _PING else sites)
        return self._indexes[deed, language]

    def _with_callees(self, code: Node) -> list[Node]:
        """A function, and what it names of its own file's functions and constants."""
        if code not in self._reach:
            words = self._named_in(code)
            values = (value_of(name) for word in words for name in self._symbols.defined_in(code.file, word))
            own = [value for value in values if value and not value.holds(code) and not code.holds(value)]
            self._reach[code] = [code, *own[:_MAX_CALLEES]]
        return self._reach[code]

    def reach(self, trail: Sequence[Node]) -> list[Node]:
        """The code on a stream's way, then what that code names in its own files."""
        return list(dict.fromkeys([*trail, *(node for code in trail for node in self._with_callees(code))]))

    def _find(self, deed: Deed, trail: Sequence[Node]) -> Iterator[Site]:
        """In the code on a stream's way, then in what that code names."""
        reach = self.reach(trail)
        for code in reach:
            for mark in self._marks_in(deed, code):
                yield from (site for site in self._sites(deed, mark) if any(one.holds(site.code) for one in reach))
        for code in reach:
            sites = self._index(deed, code.file.language)
            yield from filter(None, [sites.by_code.get(code)])
            for word in self._named_in(code):
                if word in sites.by_word:
                    yield from self._meant(word, sites.by_word[word], code)

    def _meant(self, word: str, named: dict[Node, Site], code: Node) -> list[Site]:
        """Of the things in other files that have a name, the one that some code means by it."""
        user = code.file
        is_own = bool(self._symbols.defined_in(user, word))
        if not is_own and (imported := self._symbols.exported(user, word)):
            return [site for name, site in named.items() if name.file is imported.file]
        if is_own and (own := [site for name, site in named.items() if _is_helper(name, code)]):
            return own
        namesakes = islice(named, _MAX_NAMESAKES)
        nearby = [name for name in namesakes if name.file is not user and name.file.service == user.service]
        if not is_own and is_distinctive(word) and len({name.file for name in nearby}) == 1:
            return [named[name] for name in nearby]
        return [named[name] for name in nearby if self._is_called(name, code)]

    def _is_called(self, name: Node, code: Node) -> bool:
        """Also on an attribute that any file fills with an instance of the method's class."""
        if any(map(code.holds, self._symbols.uses(name))):
            return True
        holder = name.enclosing(CLASSES)
        if holder is None:
            return False
        for owner in set(re.findall(rf"\.(\w+)\.{re.escape(name.text)}\(", code.text)):
            made = re.compile(rf"\.{owner} = (?:new )?{re.escape(holder.field_text('name'))}\(".encode())
            if any(made.search(file.data) for file in self._symbols.codebase.mentioning(name.file.language, owner)):
                return True
        return False


def _is_sent(mark: Node) -> bool:
    """An object such as `{ type: "ping" }` is an event only in an observable: sockets and peers get them too."""
    pair = mark.enclosing(frozenset({"pair"}))
    if pair is None or not _MESSAGE.match(pair.text):
        return True
    nodes = [outer for outer in mark.ancestors() if outer.call]
    names = [node.call.name for node in nodes if node.call]
    if names[:2] in (["map", "pipe"], ["mapTo", "pipe"]):
        # Not one that ends at once, or that goes to a subscriber of its own.
        chain = mark.file.data[nodes[1].start : nodes[1].end + len(".subscribe")]
        return not re.search(rb"\b(?:take|first)\(|\.subscribe$", chain)
    return names[:1] == ["next"] or "write" in names[:2]


def _named_function(ping: Node, timer: Node) -> Node | None:
    """The one that sends a ping, where the timer is in another file."""
    around = (outer for outer in ping.ancestors() if outer.kind in FUNCTIONS and name_of(outer))
    return next(around, None) if ping.file is not timer.file else None


def _named_in(code: Node) -> list[str]:
    words = (_WORDS if code.file.language in (RUBY, ELIXIR) else _NAMED).findall(code.text)
    return list(dict.fromkeys(words + re.findall(r"headers=(\w+)", code.text)))


def _is_helper(name: Node, user: Node) -> bool:
    """A function beside the code that names it."""
    value = value_of(name)
    is_beside = name.file is user.file and name.enclosing(CLASSES) is user.enclosing(CLASSES)
    return bool(value and is_beside and value.kind in FUNCTIONS and not value.holds(user))


def _marks(deed: Deed, file: SourceFile, start: int, end: int) -> Iterator[Node]:
    matches = deed.pattern.finditer(file.data, start, end) if has_any(file.data[start:end].lower(), deed.stems) else ()
    nodes = (syntax_of(file).at(found.end() - 1) for found in matches)
    return (node for node in nodes if node.kind not in COMMENTS)
