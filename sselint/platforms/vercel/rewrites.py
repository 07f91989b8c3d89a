"""The `rewrites` and `routes` of vercel.json. One that leads to another host is a hop."""

import re
from collections.abc import Iterator, Sequence
from heapq import merge

from sselint.model import Behaviour, Forward, Hop, InputError, Limit, Origin, Request, Response, Setting, Span, Target
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.platforms.vercel import limits
from sselint.sources.patterns import literal_prefixes, search
from sselint.sources.project import Project
from sselint.sources.signs import PATH_WORDS, names_a_stream
from sselint.sources.values import Value
from sselint.topology.graph import LOOPBACK

_NAME = r"[A-Za-z_]\w*"
_GROUP = r"\((?:\\.|[^()\\]|\((?:\\.|[^()\\]|\([^()]*+\))*+\))*+\)"
_SOURCE_PART = lazy_regex(rf"([/.]?)(?::({_NAME})({_GROUP})?|({_GROUP}))([*+?]?)|(\{{|\}}[*+?]?)|\\?(.)", re.DOTALL)
_CAPTURE = lazy_regex(rf"(/?)(?::({_NAME})([*+?]?)|\$(\w+))")
_ORIGIN = lazy_regex(r"(?i)(https?)://(?:[^/@]*@)?([^/]*?)(?::([0-9]{1,5}))?(?=/|$)|\$\{?[A-Z_]+\}?")
_FIRST_STEP = lazy_regex(r"\^?/([\w-]+)(?:/(?![?*{])[^|]*|\$?)")
# A path that names an API, and not whose it is.
_ANY_API = lazy_regex(r"(?:/(?:api|backend|server|proxy|v[0-9]+))*/?")
# Names that people give to a back end of their own, or that its host gives it.
_OWN_HOST = lazy_regex(r"backend|\.(?:onrender\.com|railway\.app|fly\.dev|herokuapp\.com|run\.app)$|^[0-9.]+$")


class PathRewrite(Hop):
    """A `source` and a `destination`, which Vercel and Next.js read alike."""

    _methods: Sequence[str] = ()

    def __init__(self, span: Span, written: str, destination: str, *, is_regex: bool = False) -> None:
        super().__init__(f"rewrite {written}", span)
        self.written, target = written, destination.partition("?")[0]
        self._pattern: str | None = written if is_regex else _source_pattern(written)
        self.prefixes = literal_prefixes(written if is_regex else _plain_start(written)) or ["/"]
        # The first segment of every path that it takes. Empty where they differ.
        self.first_step = step[1] if (step := _FIRST_STEP.fullmatch(written)) else ""
        origin = _ORIGIN.match(target)
        self.leaves = origin is not None
        scheme, host, port = origin.groups("") if origin else ("", "", "")
        # A host with a capture or a variable in it is not known.
        self.host = host.lower() if re.fullmatch(r"[\w.-]+", host) else ""
        self._origin = Request(None, None, scheme.lower() or None, self.host or None, int(port) if port else None)
        self._path = "/" + target[origin.end() if origin else 0 :].lstrip("./")
        self._path_start = re.split(r"[:$]", self._path, maxsplit=1)[0]
        self._words = self.host

    def apply(self, request: Request) -> str | None:
        """The path that it passes on, if it takes the request. Raises InputError, once."""
        if self._pattern is None or (self._methods and request.method and request.method not in self._methods):
            return None
        try:
            match = search(f"^(?:{self._pattern})$", request.path or "", self.span)
        except InputError:
            self._pattern = None
            raise
        if match is None:
            return None
        captures = {str(number): text for number, text in enumerate(match.groups(), 1)} | match.groupdict()

        def filled(capture: re.Match[str]) -> str:
            slash, name, modifier, reference = capture.groups()
            if (name or reference) not in captures:
                return capture[0]
            text = captures[name or reference] or ""
            return slash + text if text or not modifier else ""

        return "/" + _CAPTURE.sub(filled, self._path).lstrip("/")

    def candidates(self, path: str) -> Iterator[str]:
        """The paths that it might pass on as `path`."""
        start = self._path_start.rstrip("/")
        for prefix in self.prefixes if path.startswith(start) else ():
            yield prefix.rstrip("/") + path[len(start) :] or "/"

    def forward(self, request: Request, path: str | None) -> "Forward[Hop]":
        _, _, scheme, host, port, *_ = self._origin
        sent = request._replace(path=path, scheme=scheme, host=host, port=port)
        forward = Forward[Hop](self, request, [Target(self.host, sent.asked_port, self._words)], self.prefixes, sent)
        if not (request.is_declared or self._leads_to_own_source(path)):
            forward.doubt = "the other host may be somebody else's"
        return forward

    def sample(self) -> "Forward[Hop]":
        return self.forward(Request(self.written if self.prefixes == [self.written] else None), None)

    def _leads_to_own_source(self, path: str | None) -> bool:
        """Analytics, blogs and docs are proxied in the same way, and any stream's path fits behind their prefixes."""
        spells_path = path is not None and not _ANY_API.fullmatch(self._path_start)
        is_named = any(
            _ANY_API.fullmatch(one) or names_a_stream(one) or PATH_WORDS.search(one) for one in self.prefixes
        )
        return spells_path or is_named or bool(_OWN_HOST.search(self.host))


class Rewrite(PathRewrite):
    platform = "vercel"

    def __init__(self, rule: Value, destination: Value) -> None:
        self.source = rule["source"] or rule["src"]
        super().__init__(rule.span, self.source.text or "", destination.text or "", is_regex=not rule["source"])
        self._methods = [method.upper() for method in rule["methods"].texts]
        reason = "fixed for a rewrite to another host"
        self._limit = Setting[float](
            "Vercel's proxied request timeout", limits.REWRITE_SILENCE.value, Origin.EXPLICIT, destination.span, reason
        )

    @property
    def is_hop(self) -> bool:
        """Only a development server can reach localhost."""
        return self.leaves and not LOOPBACK.fullmatch(self.host)

    def behaviour(self, forward: object, response: Response) -> Behaviour:
        other_way = "; a client that asks the other host itself does not meet it"
        limit = Limit("vercel-rewrite-timeout", self._limit, "", self._limit.value, ceiling_caveat=other_way)
        return Behaviour(response, idle=limit)


class Rewrites:
    def __init__(self, project: Project, config: Value) -> None:
        self.all = list(_read(project, config))
        self._by_step = grouped((rewrite.first_step, (rank, rewrite)) for rank, rewrite in enumerate(self.all))

    def first_taking(self, request: Request) -> tuple[Rewrite, str] | None:
        """With the path that it passes on. Raises InputError."""
        steps = {"", *(request.path or "").split("/")[1:2]}
        for _, rewrite in merge(*(self._by_step.get(step, ()) for step in steps)):
            if path := rewrite.apply(request):
                return rewrite, path
        return None


def _read(project: Project, config: Value) -> Iterator[Rewrite]:
    for rule in (*config["rewrites"].items, *config["routes"].items):
        destination = rule["destination"] or rule["dest"]
        is_redirect = 300 <= ((rule["status"] or rule["statusCode"]).number or 0) < 400
        if destination.text and (rule["source"] or rule["src"]).text and not is_redirect:
            rewrite = Rewrite(rule, destination)
            if not (rule["has"].items or rule["missing"].items):
                yield rewrite
            elif rewrite.is_hop:
                project.skip('this rewrite to another host depends on "has" or "missing"', rule.span)


def _plain_start(source: str) -> str:
    """A `source` up to its first named parameter, which reads as a regex does."""
    return re.split(r"[:{]", source, maxsplit=1)[0]


def _source_pattern(source: str) -> str:
    """As path-to-regexp 6 reads a `source`."""

    def translated(part: re.Match[str]) -> str:
        before, name, named_group, group, modifier, brace, letter = part.groups("")
        if letter or brace:
            return re.escape(letter) or ("(?:" if brace == "{" else ")" + brace[1:])
        before, one = re.escape(before), f"(?:{(named_group or group)[1:-1] or '[^/]+?'})"
        many = f"{one}(?:{before}{one})*" if modifier in ("*", "+") else one
        return f"(?:{before}({f'?P<{name}>' if name else ''}{many})){'?' * (modifier in ('*', '?'))}"

    return _SOURCE_PART.sub(translated, source)
