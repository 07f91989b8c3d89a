"""The lines that can pass a request on, and whether one takes a request. None where the files do not say."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from sselint.model import Hop, Request, Span
from sselint.model.logic import all_of, any_of
from sselint.model.regexes import lazy_regex
from sselint.platforms.apache.syntax import UNKNOWN, Directive
from sselint.sources.patterns import literal_prefixes, search, with_groups

LOCATIONS, FILES = ("<location", "<locationmatch"), ("<files", "<filesmatch")
WILDCARD = lazy_regex(r"[*?]|\[.*\]")
_LONGEST_URL = 8192
_LONG_FLAGS = {"proxy": "p", "last": "l", "end": "l", "nocase": "nc", "passthrough": "pt", "ornext": "or"} | {
    "redirect": "r",
    "forbidden": "f",
    "gone": "g",
    "chain": "c",
    "skip": "s",
    "next": "n",
}


class Place(NamedTuple):
    """Where a directive stands."""

    # The name of its virtual host, and the sections between that and it.
    context: str
    sections: tuple[Directive, ...] = ()


class Route(Hop):
    """A ProxyPass, a RewriteRule or a SetHandler. It is a hop if it `proxies`."""

    platform = "apache"
    is_named_by_path = True
    aliases = ("httpd",)

    def __init__(self, line: Directive, place: Place, pattern: str, url: str, conditions: Sequence[Directive] = ()):
        self.line, self.place, self.pattern, self.url, self.conditions = line, place, pattern, url, conditions
        self.flags = flags_of(line) if line.name == "rewriterule" else set()
        self.proxies = "p" in self.flags if line.name == "rewriterule" else url not in ("!", "")
        self.is_regex = line.name != "proxypass" or bool(place.sections and WILDCARD.search(pattern))
        is_plain = line.name == "sethandler" and pattern.startswith("/")
        spelled = literal_prefixes(pattern.replace("^/?", "^/")) if self.is_regex and not is_plain else [pattern]
        asked = (one.arg(1) for one in conditions if one.arg(0) == "%{REQUEST_URI}")
        spelled = [prefix for one in asked for prefix in literal_prefixes(one)] or spelled
        self.prefixes = [re.split(f"[{UNKNOWN}*?[]", one)[0] for one in spelled if one.startswith("/")] or ["/"]
        super().__init__(f"{line.head.text} {pattern or '/'}".replace(UNKNOWN, "$"), line.head)

    @property
    def context(self) -> str:
        return self.place.context

    @property
    def outermost(self) -> Span:
        """All of it that stands directly in its server."""
        return self.regions()[-1] if not self.place.sections else self.place.sections[0].region

    def regions(self) -> Sequence[Span]:
        first = self.conditions[0].span if self.conditions else self.line.span
        own = self.line.span._replace(start=first.start) if first.source is self.span.source else self.line.span
        return [own, *(section.region for section in self.place.sections[-1:])]

    def target(self, path: str) -> str | None:
        """The URL that a ProxyPass makes of a path that it takes. Raises InputError."""
        if not self.is_regex:
            return self.url + path[len(self.pattern) :] if is_under(path, self.pattern) else None
        if not (found := search(self.pattern, path, self.span)):
            return None
        url = substituted(self.url, found)
        return url + path if url == self.url else url


def flags_of(line: Directive) -> set[str]:
    names = (flag.partition("=")[0].strip() for flag in line.arg(2).strip("[]").lower().split(","))
    return {_LONG_FLAGS.get(name, name) for name in names}


def substituted(template: str, found: Any) -> str:
    return with_groups(template, found)[:_LONGEST_URL]


def is_under(path: str, prefix: str) -> bool:
    """A prefix ends with a segment."""
    return path.startswith(prefix) and (prefix.endswith("/") or path[len(prefix) :][:1] in ("", "/"))


def pattern_of(section: Directive) -> tuple[str, bool]:
    """And whether it is a regex."""
    has_tilde = section.arg(0) == "~"
    return section.arg(has_tilde), has_tilde or section.name.endswith("match")


def applies(sections: Sequence[Directive], path: str) -> bool | None:
    """Raises InputError."""
    return all_of(_applies(section, path) for section in sections)


def _applies(section: Directive, path: str) -> bool | None:
    pattern, is_regex = pattern_of(section)
    if UNKNOWN in pattern or section.name not in LOCATIONS + FILES:
        return None
    if section.name in FILES:
        # Any other path may still get to such a file, by way of an index or an .htaccess.
        steps = path.split("/")
        return (
            any(search(pattern, one, section.span) if is_regex else fnmatchcase(one, pattern) for one in steps) or None
        )
    if is_regex:
        return bool(search(pattern, path, section.span))
    if WILDCARD.search(pattern):
        return pattern.count("/") == path.count("/") and fnmatchcase(path, pattern)
    return is_under(path, pattern)


def all_hold(conditions: Sequence[Directive], request: Request) -> bool | None:
    """For the RewriteCond lines of one rule. Raises InputError."""
    groups: list[set[bool | None]] = [set()]
    for condition in conditions:
        groups[-1].add(_holds(condition, request))
        groups += [] if "or" in flags_of(condition) else [set()]
    return all_of(any_of(group) for group in groups if group)


def variables_of(request: Request) -> dict[str, str | None]:
    """A stream is no WebSocket."""
    accept, host = request.headers.get("accept"), request.asked_host
    return {
        "%{request_uri}": request.path,
        "%{request_method}": request.method,
        "%{http_host}": host,
        "%{http:upgrade}": "",
        "%{http:connection}": "keep-alive",
        "%{http:accept}": accept,
        "%{http_accept}": accept,
        "%{query_string}": request.query if request.is_declared else None,
    }


def _holds(condition: Directive, request: Request) -> bool | None:
    value, pattern = variables_of(request).get(condition.arg(0).lower()), condition.arg(1).removeprefix("!")
    if value is None or UNKNOWN in pattern or pattern.startswith(("-", "<", ">")) or condition.unsure:
        return None
    pattern = re.escape(pattern[1:].strip('"')).join("^$") if pattern.startswith("=") else pattern
    found = search(pattern, value, condition.span, ignore_case="nc" in flags_of(condition))
    return bool(found) != condition.arg(1).startswith("!")
