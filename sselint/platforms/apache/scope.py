"""What the main server or one virtual host itself says."""

import re
from collections.abc import Sequence

from sselint.model import Span
from sselint.model.index import ByPrefix
from sselint.platforms.apache.reading import UNREAD
from sselint.platforms.apache.routes import FILES, LOCATIONS, WILDCARD, Place, Route, pattern_of
from sselint.platforms.apache.syntax import UNKNOWN, Directive
from sselint.platforms.apache.workers import Workers, split_url

_PROXY_SECTIONS = ("<proxy", "<proxymatch")


class Scope:
    def __init__(self, block: Sequence[Directive], context: str, section: Span | None = None) -> None:
        self.section = section
        # The last directive of each name that stands in no section.
        self.last: dict[str, Directive] = {}
        self.routes: list[Route] = []
        self.passes, self.located, self.handlers = ByPrefix[Route](), ByPrefix[Route](), ByPrefix[Route]()
        self.rewrites: list[Route] = []
        # Rules in a section that proxy. They run late, on a file's path, and are not followed.
        self.late_rewrites: list[Route] = []
        self.workers = Workers()
        self.balancers: dict[str, Workers] = {}
        self.headers: list[tuple[Directive, Place]] = []
        self.timeouts: list[Directive] = []
        self._read(block, Place(context))

    def _read(self, block: Sequence[Directive], place: Place) -> None:
        conditions: list[Directive] = []
        inside = place.sections[-1] if place.sections else None
        for line in block:
            name = line.name
            if not inside:
                self.last.update(dict.fromkeys([name, "proxytimeout"] if name == UNREAD else [name], line))
            if name in ("proxypass", "proxypassmatch"):
                self._add_pass(line, place)
            elif name == "rewritecond":
                conditions.append(line)
            elif name == "rewriterule":
                rule, conditions = Route(line, place, line.arg(0), line.arg(1), conditions), []
                self.routes += [rule] * (rule.proxies and not inside)
                (self.late_rewrites if inside else self.rewrites).extend([rule] * (rule.proxies or not inside))
            elif name == "sethandler":
                url = line.arg(0)[6:] if line.arg(0).lower().startswith("proxy:") else ""
                self._add(self.handlers, Route(line, place, pattern_of(inside)[0] if inside else "", url))
            elif name in ("proxyset", "balancermember"):
                self._set(line, inside if inside and inside.name in _PROXY_SECTIONS else None)
            elif name == "header" and "x-accel-buffering" in map(str.lower, line.args):
                self.headers.append((line, place))
            elif name in ("setenvif", "setenvifnocase", "setenvifexpr") and "no-proxy" in " ".join(line.args):
                self.last["no-proxy"] = line
            elif name == "proxytimeout":
                self.timeouts.append(line)
            elif name.startswith("<") and name != "<virtualhost":
                if name in _PROXY_SECTIONS and line.words[1:]:
                    self._set(line, None)
                self._read(line.block, place._replace(sections=(*place.sections, line)))

    def _add_pass(self, line: Directive, place: Place) -> None:
        words = list(line.words)
        pattern = pattern_of(place.sections[0])[0] if place.sections else words.pop(0).text if words else ""
        if words:
            route = Route(line, place, pattern, words[0].text)
            self._add(self.located if place.sections else self.passes, route)
            if route.proxies and not is_balancer(route.url):
                self.workers.define(route.url, words[1:], line, is_pattern=route.is_regex)

    def _add(self, index: ByPrefix[Route], route: Route) -> None:
        outer = route.place.sections[0] if route.place.sections else None
        prefix = "" if route.is_regex else route.pattern
        if outer:
            is_plain = outer.name in LOCATIONS and not pattern_of(outer)[1] and not WILDCARD.search(outer.arg(0))
            prefix = outer.arg(0) if is_plain else ""
        index.add(prefix.partition(UNKNOWN)[0], route)
        self.routes += [route] * route.proxies

    def _set(self, line: Directive, section: Directive | None) -> None:
        """Outside <Proxy>, the first word says what the line is about."""
        url, words = (pattern_of(section)[0], line.words) if section else (line.arg(0), line.words[1:])
        if line.name == "balancermember" and words:
            self.balancers.setdefault(split_url(url)[0], Workers()).define(words[0].text, words[1:], line)
        elif not is_balancer(url):
            self.workers.define(url, words, line, is_pattern=pattern_of(section or line)[1], overrides=True)


def is_balancer(url: str) -> bool:
    return bool(re.match(r"(?i)balancer://", url))


def merge_rank(route: Route) -> int:
    """<Location> overrides <Files>, which overrides <Directory>."""
    names = {section.name for section in route.place.sections}
    return 3 if names & {*LOCATIONS} else 2 if names & {*FILES} else len(names) > 0
