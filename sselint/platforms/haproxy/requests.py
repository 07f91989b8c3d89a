"""What `http-request` rules make of a request."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sselint.model import Request
from sselint.model.regexes import lazy_regex
from sselint.platforms.haproxy.conditions import Exchange
from sselint.platforms.haproxy.sections import Rule, Section
from sselint.platforms.haproxy.syntax import UNKNOWN
from sselint.sources.patterns import literal_prefixes, search, with_groups

_ANSWERS = ("deny", "redirect", "reject", "return", "silent-drop", "tarpit", "use-service")
_REWRITES = ("set-path", "set-pathq", "set-uri", "replace-path", "replace-pathq", "replace-uri")
_PATH = lazy_regex(r"%\[(?:path|url|pathq)(?:,regsub\(([^(),]*),([^(),]*),?(i?)\))?\]")
_LONGEST_PATH = 16_384
_MAX_UNDONE = 16


class Passed(NamedTuple):
    exchange: Exchange
    # Each `set-timeout` that may have run, with whether it surely did.
    timeouts: tuple[tuple[Rule, bool], ...] = ()
    is_answered: bool = False


def through(sections: Iterable[Section], passed: Passed) -> Passed:
    """Raises InputError."""
    exchange, timeouts, is_answered = passed.exchange, list(passed.timeouts), passed.is_answered
    is_reached: bool | None = True
    for rules in (section.request_rules for section in sections):
        at: int | None = -1
        while at is not None and (at := rules.after(at, exchange.request)) is not None:
            rule = rules.all[at]
            if (holds := rule.condition.holds(exchange)) is False:
                continue
            is_sure = bool(holds and is_reached)
            if rule.action == "allow" and holds:
                return Passed(exchange, tuple(timeouts), is_answered)
            if rule.action == "allow":
                is_reached = None
            elif rule.action in _ANSWERS or rule.line.words[0] == "redirect":
                # A guard that cannot be evaluated is taken to let the stream's own client in.
                is_answered |= is_sure
            elif rule.action == "set-timeout":
                timeouts.append((rule, is_sure))
            else:
                exchange = exchange._replace(request=_changed(rule, exchange.request, is_sure=is_sure))
    return Passed(exchange, tuple(timeouts), is_answered)


def _changed(rule: Rule, request: Request, *, is_sure: bool) -> Request:
    if rule.action in ("set-header", "add-header", "del-header", "replace-header", "replace-value") and rule.args:
        name, value = rule.args[0].lower(), "".join(rule.args[1:2])
        if not is_sure or "%" in value or rule.action not in ("set-header", "del-header"):
            value = UNKNOWN
        if name == "host":
            return request._replace(host=None if UNKNOWN in value else value.lower().partition(":")[0])
        return request._replace(headers={**request.headers, name: value})
    if rule.line.words[0] != "http-request":
        # `reqrep` edits the request line as text.
        return request._replace(path=None)
    if rule.action not in _REWRITES or not rule.args or not request.path:
        return request
    path = _rewritten(rule, request.path)
    is_known = (is_sure or path == request.path) and UNKNOWN not in path and "%[" not in path
    return request._replace(path=path if is_known and path.startswith("/") and len(path) < _LONGEST_PATH else None)


def _rewritten(rule: Rule, path: str) -> str:
    def sample(found: re.Match[str]) -> str:
        part = search(found[1], path, rule.line.span, ignore_case=bool(found[3])) if found[1] else None
        return path[: part.start()] + found[2] + path[part.end() :] if part else path

    if UNKNOWN in "".join(rule.args) or len(rule.args[-1]) * len(path) > _LONGEST_PATH**2 // 256:
        return UNKNOWN
    text = _PATH.sub(sample, rule.args[-1])
    if rule.action.startswith("replace"):
        if not (match := search(rule.args[0], path, rule.line.span)):
            return path
        text = with_groups(text, match, r"\\([0-9])")
    return text.partition("?")[0]


def origins(sections: Iterable[Section], prefixes: Sequence[str], path: str) -> Iterator[str]:
    """The paths that the sections' rewrites might turn into `path`."""
    rules = (rule for section in sections for rule in section.request_rules.all[: _MAX_UNDONE**2])
    for rule in [rule for rule in rules if rule.action in _REWRITES and rule.args][:_MAX_UNDONE]:
        found = _PATH.search(rule.args[-1])
        pattern, written = found.group(1, 2) if found and found[1] else (rule.args[0], rule.args[-1])
        inner = re.split(r"[\\%]", written)[0].rstrip("/")
        own = [prefix for test in rule.condition.wanted for prefix in test.prefixes]
        if path.startswith(inner):
            outers = ["", *literal_prefixes(pattern), *own[:_MAX_UNDONE], *prefixes[:_MAX_UNDONE]]
            yield from (outer.rstrip("/") + path[len(inner) :] or "/" for outer in outers)
