"""The proxy sections of a config, with what each takes from its `defaults`."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property

from sselint.model import InputError, Request, Span
from sselint.model.http import ACCEL
from sselint.model.index import grouped
from sselint.model.problem import SkippedInputError
from sselint.model.regexes import lazy_regex
from sselint.platforms.haproxy.conditions import Condition, Test
from sselint.platforms.haproxy.syntax import UNKNOWN, Line
from sselint.sources.nodes import MAX_NESTING

_PROXIES = ("defaults", "frontend", "backend", "listen")
_OTHER_SECTION = lazy_regex(
    "global|userlist|peers|resolvers|mailers|cache|program|ring|http-errors|fcgi-app|log-forward|log-profile"
    "|crt-store|traces|acme|healthcheck"
)
# How they were spelled before 2.1.
_OLD_TIMEOUTS = {"srvtimeout": "timeout server", "clitimeout": "timeout client"}


class Rule:
    """A line that a condition may end."""

    def __init__(self, line: Line, section: "Section") -> None:
        self.line, self.section = line, section
        self.condition = Condition(line, section.acls)
        self.action, self.args = line.word(1), self.condition.action[2:]


class Rules:
    """Rules in their order, indexed so that a request meets only those that its host and path leave open."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.all = list(rules)
        keys = [(key, at) for at, rule in enumerate(self.all) for key in rule.condition.keys() or [""]]
        self._by_key = grouped(keys)
        self._of_kind = grouped((key.startswith("/"), at) for key, at in keys if key)
        self._lengths = {len(key) for key in self._by_key if key.startswith("/")}

    def after(self, position: int, request: Request) -> int | None:
        host, path = request.asked_host, request.path
        keys = ["", *([host.lower()] if host else []), *(path[:size].lower() for size in self._lengths if path)]
        lists = [self._by_key.get(key, ()) for key in keys]
        lists += [self._of_kind.get(is_path, ()) for is_path, known in ((False, host), (True, path)) if not known]
        return min((own[bisect_right(own, position)] for own in lists if own and own[-1] > position), default=None)


class Section:
    def __init__(self, header: Line, defaults: "Section | None") -> None:
        self.header, self.kind, self.name = header, header.words[0], header.word(1)
        self.title = f"{self.kind} {self.name}".strip().replace(UNKNOWN, "$")
        self.region = header.span
        # From the outermost `defaults` to itself.
        self.lineage: Sequence[Section] = [*(defaults.lineage if defaults else ()), self]
        self._lines: dict[str, list[Line]] = {}

    def add(self, line: Line) -> None:
        key = line.words[0]
        if key in ("timeout", "compression", "option"):
            key = _OLD_TIMEOUTS.get(line.word(1), f"{key} {line.word(1)}")
        self._lines.setdefault(_OLD_TIMEOUTS.get(key, key), []).append(line)
        if line.spans[0].source is self.region.source:
            self.region = Span(self.region.source, self.region.start, line.spans[-1].end)

    def own(self, *keys: str) -> list[Line]:
        lines = [line for key in keys for line in self._lines.get(key, ())]
        return sorted(lines, key=lambda line: line.spans[0].start) if keys[1:] else lines

    def all(self, *keys: str) -> list[Line]:
        return [line for section in self.lineage for line in section.own(*keys)]

    def last(self, key: str) -> "tuple[Line, Section] | None":
        """The line that is in effect, and the section that holds it."""
        return next(((one._lines[key][-1], one) for one in reversed(self.lineage) if key in one._lines), None)

    @cached_property
    def mode(self) -> str:
        line, _ = self.last("mode") or (None, None)
        return "tcp" if line is None else line.word(1) if line.is_sure else UNKNOWN

    @cached_property
    def acls(self) -> dict[str, list[Test]]:
        return grouped(
            (
                UNKNOWN if UNKNOWN in line.word(1) else line.word(1),
                Test(line.words[2:], line.span, is_sure=line.is_sure),
            )
            for line in self.own("acl")
        )

    @cached_property
    def request_rules(self) -> Rules:
        """Raises InputError."""
        lines = self.own("http-request") + self.own("reqrep", "reqirep") + self.own("redirect")
        return Rules(Rule(line, self) for line in lines)

    @cached_property
    def response_rules(self) -> list[Rule]:
        """Those that matter to a stream. Raises InputError."""
        rules = (Rule(line, self) for line in self.own("http-response"))
        return [one for one in rules if one.action in ("allow", "wait-for-body") or one.line.word(2).lower() == ACCEL]


def sections_of(lines: Iterable[Line]) -> list[Section]:
    """Raises InputError."""
    sections: list[Section] = []
    named: dict[str, Section] = {}
    current = latest = None
    has_begun = False
    for line in lines:
        keyword, words = line.words[0], line.words
        if keyword in _PROXIES:
            if keyword != "defaults" and not line.word(1):
                raise InputError(f"this {keyword} has no name", line.span)
            parent = words[-1] if "from" in words[-2:-1] else None
            if parent and parent not in named:
                raise SkippedInputError("the defaults section that this names is not in this file", line.span)
            current = Section(line, named[parent] if parent else None if keyword == "defaults" else latest)
            if len(current.lineage) > MAX_NESTING:
                raise InputError(f"defaults sections go past the limit of {MAX_NESTING} levels", line.span)
            if keyword == "defaults":
                latest = named[current.name] = current
            sections.append(current)
        elif _OTHER_SECTION.fullmatch(keyword):
            current = None
        elif current:
            current.add(line)
        elif not has_begun:
            raise InputError("this line stands before the first section", line.span)
        has_begun = True
    return sections
