"""One stream at one zone: the requests that it may be, and what the zone's rules decide for them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from sselint.model import Origin, Response, Setting, http
from sselint.model.http import EVENT_STREAM
from sselint.model.regexes import lazy_regex
from sselint.platforms.cloudflare.defaults import LEAST_RULE_TIMEOUT
from sselint.platforms.cloudflare.expressions.evaluation import value_of
from sselint.platforms.cloudflare.expressions.fields import Request, header_table
from sselint.platforms.cloudflare.expressions.patterns import RegexRunner
from sselint.platforms.cloudflare.precedence import Precedence, Question, Ruling
from sselint.platforms.cloudflare.zone import (
    ACCOUNT_STAGES,
    CACHE_RULES,
    FIREWALL,
    PAGE_RULES,
    REDIRECTS,
    REWRITES,
    SETTINGS,
    Effect,
    Rule,
    Topic,
    Zone,
    timeout_setting,
)
from sselint.sources.values import Value

# A path that no rule names, so that only the rules for every path reach a stream whose own is not known.
_SOME_PATH = "/\x01"
_CACHED_EXTENSION = lazy_regex(
    r"\.(?:7z|apk|avif?|bin|bmp|bz2|class|css|csv|dmg|docx?|ejs|eot|eps|exe|flac|gif|gz|ico|iso|jar|jpe?g|js|midi?"
    r"|mkv|mp[34]|ogg|otf|pdf|pict|pls|png|pptx?|ps|rar|svgz?|swf|tar|tiff?|ttf|web[mp]|woff2?|xlsx?|zip|zst)$"
)
_MOST_CASES = 8


class Case(NamedTuple):
    """One request that the stream may be, and what it depends on that it is this one."""

    question: Question
    doubts: tuple[str, ...] = ()


def _cases_of(asked: http.Request, answer: Response, regexes: RegexRunner) -> list[Case]:
    """The requests as the client sends them."""
    response = header_table({**answer.headers, "content-type": answer.media_type})
    cases = []
    for method in (asked.method,) if asked.method else ("GET", "POST"):
        # EventSource and MCP's listening stream both ask for this type. Clients that POST differ.
        accepts = {"accept": EVENT_STREAM} if method == "GET" and answer.media_type == EVENT_STREAM else {}
        address = (asked.scheme or "https", asked.public_host, asked.path or _SOME_PATH, asked.query)
        request = Request(method, *address, header_table(accepts), 200, response, regexes)
        cases.append(Case(Question(request), () if asked.method else ("the stream's method",)))
    return cases


class Rulings:
    def __init__(
        self, request: http.Request, response: Response, zone: Zone, precedence: Precedence, regexes: RegexRunner
    ) -> None:
        self.request = request
        self.response = response
        self.zone = zone
        self.precedence = precedence
        self._sent = _cases_of(request, response, regexes)

    @cached_property
    def cases(self) -> Sequence[Case]:
        """The requests as the phases after URL rewrites see them."""
        cases = self._sent
        for topic, part in ((Topic.PATH, "path"), (Topic.QUERY, "query")):
            if topic in self.precedence.raised:
                cases = [rewritten for case in cases for rewritten in self._rewritten(case, topic, part)][:_MOST_CASES]
        return cases

    def _rewritten(self, case: Case, topic: Topic, part: str) -> Iterator[Case]:
        request = case.question.request
        original = request.original or request
        rulings = self.precedence.contenders(topic, REWRITES, Question(original))
        doubts = tuple(doubt for ruling in rulings for doubt in ruling.doubts)
        if not rulings or rulings[-1].doubts:
            yield Case(case.question, case.doubts + doubts)
        for ruling in rulings:
            value = ruling.effect.replacement is not None and value_of(ruling.effect.replacement, original)
            text = value.decode("utf-8", "replace") if isinstance(value, bytes) else None
            changed = request._replace(path=text) if part == "path" else request._replace(query=text)
            yield Case(Question(changed._replace(original=original)), case.doubts + doubts)

    def over_cases(
        self, decide: Callable[[Question], Ruling | None], cases: Sequence[Case] | None = None
    ) -> Ruling | None:
        """A ruling is sure only where it holds for every request that the stream may be."""
        outcomes = [(decide(case.question), case) for case in cases or self.cases]
        found = [ruling for ruling, _ in outcomes if ruling]
        if not found:
            return None
        ruling = min(found, key=lambda ruling: bool(ruling.doubts))
        for other, case in outcomes:
            ruling = ruling.doubting(*(other.doubts if other else case.doubts))
        if self.request.path is None and self.zone.stages.keys() - {SETTINGS}:
            return ruling.doubting("the stream's path")
        return ruling

    def ruling(self, topic: Topic, *stages: str, default: Rule | None = None) -> Ruling | None:
        if default is None and topic not in self.precedence.raised:
            return None
        return self.over_cases(lambda question: self.precedence.ruling(topic, stages, question, default))

    def by_default(self, topic: Topic, title: str = "Cloudflare") -> Rule:
        return Rule(title, True, {topic: Effect(True, Value(None, self.zone.span))})

    @cached_property
    def interception(self) -> Ruling | None:
        """The rule that surely answers in the origin's place. Firewalls exist to block some, so a doubt clears it."""
        rulings = (
            self.over_cases(lambda asked: self.precedence.ruling(Topic.REDIRECT, [REDIRECTS], asked), self._sent),
            self.ruling(Topic.REDIRECT, PAGE_RULES),
            self.ruling(Topic.BLOCK, ACCOUNT_STAGES[FIREWALL]),
            self.ruling(Topic.BLOCK, FIREWALL),
        )
        return next((ruling for ruling in rulings if ruling and not ruling.doubts), None)

    def eligibility(self, question: Question) -> Ruling | None:
        """What makes the request eligible for the cache."""
        request = question.request
        if request.method != "GET":
            return None
        extension = _CACHED_EXTENSION.search((request.path or "").lower())
        default = self.by_default(Topic.CACHE, f"the extension {extension[0]}") if extension else None
        return self.precedence.ruling(Topic.CACHE, (CACHE_RULES, PAGE_RULES), question, default)

    def may_be_cacheable(self, question: Question) -> bool:
        """Neither its method nor a rule surely keeps the request out of the cache."""
        stages, default = (CACHE_RULES, PAGE_RULES), self.by_default(Topic.CACHE)
        return question.request.method == "GET" and bool(self.precedence.ruling(Topic.CACHE, stages, question, default))

    @cached_property
    def _possible_limits(self) -> list[tuple[Setting[float], tuple[str, ...]]]:
        """Each read timeout that may apply, and what that depends on."""
        if Topic.READ_TIMEOUT not in self.precedence.raised:
            return [(self.zone.idle_limit, ())]
        limits = []
        for question, doubts in self.cases:
            rulings = self.precedence.contenders(Topic.READ_TIMEOUT, CACHE_RULES, question)
            settled = False
            if rulings and self.may_be_cacheable(question):
                eligible = self.eligibility(question)
                needs = eligible.doubts if eligible else ("whether Cloudflare takes the stream for cacheable",)
                settled = not (needs or rulings[-1].doubts)
                for rule, effect, own in rulings:
                    limits.append((timeout_setting("read_timeout", effect, rule.title), own + needs + doubts))
            if not settled:
                limits.append((self.zone.idle_limit, doubts))
        return limits

    @property
    def idle_limit(self) -> Setting[float]:
        limits = [
            (limit, doubts)
            for limit, doubts in self._possible_limits
            if not (limit.unknown and limit.name == "read_timeout" and self.response.silence < LEAST_RULE_TIMEOUT.value)
        ] or self._possible_limits
        if unknown := next((limit for limit, _ in limits if limit.unknown), None):
            return unknown
        if len({(limit.value or 0) > self.response.silence for limit, _ in limits}) == 1:
            return min((limit for limit, _ in limits), key=lambda limit: limit.value or 0)
        limit, doubts = next((limit, doubts) for limit, doubts in limits if limit.name == "read_timeout")
        return limit._replace(value=None, origin=Origin.UNKNOWN, provenance=f"applies depending on {listed(doubts)}")


def listed(names: Sequence[str]) -> str:
    *first, last = dict.fromkeys(names or ("the request",))
    return f"{', '.join(first)} and {last}" if first else last
