"""A router's rule: its syntax in Traefik 2 and 3, and whether it takes a request. None where that is not known."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import parse_qsl

from sselint.model import Request, Span
from sselint.model.http import OTHER_PROTOCOL
from sselint.model.logic import all_of, any_of, negated
from sselint.model.regexes import lazy_regex
from sselint.platforms.traefik.options import VARIABLE
from sselint.sources.patterns import anchored_start, literal_prefixes, search

_TOKEN = lazy_regex(r'`[^`]*`|"(?:\\.|[^"\\])*"|&&|\|\||\w+|\S')
_MAX_DEPTH = 50
_ANY_NUMBER = range(1, 10**9)
# The matchers of each syntax, and how many arguments each takes.
V2 = {
    **dict.fromkeys(("host", "hostheader", "hostregexp", "path", "pathprefix"), _ANY_NUMBER),
    **dict.fromkeys(("method", "query", "clientip", "headers", "headersregexp"), _ANY_NUMBER),
}
V3 = {
    **dict.fromkeys(("host", "hostregexp", "path", "pathprefix", "pathregexp", "method", "clientip"), range(1, 2)),
    **dict.fromkeys(("header", "headerregexp"), range(2, 3)),
    **dict.fromkeys(("query", "queryregexp"), range(1, 3)),
}
CONSTRAINTS = dict.fromkeys(("label", "labelregex"), range(2, 3))
_PLACEHOLDER = lazy_regex(r"(?<!\$)\{\w+(?::((?:[^{}]|\{[^{}]*\})*))?\}")


class Rule(NamedTuple):
    """An operator with its `parts`, or a matcher of Traefik 3 with its `args`."""

    name: str
    args: tuple[str, ...] = ()
    parts: "tuple[Rule, ...]" = ()

    def holds(self, test: "Callable[[Rule], bool | None]") -> bool | None:
        if not self.parts:
            return test(self)
        answers = (part.holds(test) for part in self.parts)
        return any_of(answers) if self.name == "||" else negated(*answers) if self.name == "!" else all_of(answers)

    def matchers(self) -> "Iterator[Rule]":
        yield from (one for part in self.parts for one in part.matchers()) if self.parts else [self]

    def needs(self, told: "Callable[[Rule], list[str]]") -> list[str]:
        """What its matchers tell, of which a request must fit one. Empty where it need not."""
        if not self.parts:
            return told(self)
        each = [part.needs(told) for part in self.parts]
        if self.name == "&&":
            return max(each, key=lambda own: min(map(len, own), default=0))
        return list(dict.fromkeys(one for own in each for one in own)) if self.name == "||" and all(each) else []


UNKNOWN = Rule("")


def parse(text: str, syntax: dict[str, range]) -> Rule | None:
    """None where Traefik refuses it."""
    tokens = ["", *_TOKEN.findall(text)[::-1]]

    def take(wanted: str) -> bool:
        return tokens[-1] == wanted and bool(tokens.pop())

    def joined(operator: str, depth: int) -> Rule:
        parts: list[Rule] = []
        while not parts or take(operator):
            parts.append(joined("&&", depth) if operator == "||" else single(depth))
        return Rule(operator, parts=tuple(parts)) if parts[1:] else parts[0]

    def single(depth: int) -> Rule:
        if depth > _MAX_DEPTH:
            raise ValueError
        if take("!"):
            return Rule("!", parts=(single(depth + 1),))
        rule = joined("||", depth + 1) if take("(") else call(tokens.pop().lower())
        if not take(")"):
            raise ValueError
        return rule

    def call(name: str) -> Rule:
        args: list[str] = []
        while take("," if args else "(") and tokens[-1][1:] and tokens[-1][0] in '`"':
            word = tokens.pop()
            args.append(word[1:-1] if word[0] == "`" else re.sub(r"\\(.)", r"\1", word[1:-1]))
        is_path = name in ("path", "pathprefix")
        if len(args) not in syntax.get(name, ()) or (is_path and not all(one.startswith(("/", "${")) for one in args)):
            raise ValueError
        return _from_v2(name, args) if syntax is V2 else Rule(name, tuple(args))

    try:
        rule = joined("||", 0)
    except (ValueError, IndexError):
        rule = None
    return rule if rule and tokens == [""] else UNKNOWN if VARIABLE.search(re.sub("`[^`]*`", "", text)) else None


def _from_v2(name: str, args: list[str]) -> Rule:
    """Raises ValueError."""
    if name == "query" and re.search(r"\{|=$", "".join(args)):
        return UNKNOWN
    if name == "query" or name.startswith("headers"):
        words = "=".join(args).split("=") if name == "query" else args
        pairs = zip(words[::2], words[1::2], strict=True)
        return Rule("&&", parts=tuple(Rule(name.replace("headers", "header"), pair) for pair in pairs))
    return Rule("||", parts=tuple(_from_template(name.replace("hostheader", "host"), one) for one in args))


def _from_template(name: str, template: str) -> Rule:
    """In Traefik 2, `{name:regex}` stands for a part of a path or a host."""
    pieces, is_host = _PLACEHOLDER.split(template), name == "hostregexp"
    if VARIABLE.search(template) or not (is_host or (pieces[1:] and name.startswith("path"))):
        return Rule(name, (template,))
    default = "[^.]+" if is_host else "[^/]+"
    pattern = "".join(f"(?:{one or default})" if index % 2 else re.escape(one) for index, one in enumerate(pieces))
    return Rule(name if is_host else "pathregexp", (f"^{pattern}{'' if name == 'pathprefix' else '$'}",))


def host_of(matcher: Rule) -> list[str]:
    return [matcher.args[0].lower().removesuffix(".")] if matcher.name == "host" else []


def literal_start(matcher: Rule) -> list[str]:
    """What every path that it takes begins with."""
    if matcher.name == "pathregexp":
        return list(filter(None, [anchored_start(matcher.args[0])]))
    return [VARIABLE.split(matcher.args[0])[0]] if matcher.name in ("path", "pathprefix") else []


def spelled_starts(matcher: Rule) -> list[str]:
    """The same, with a likely beginning for a regex too."""
    return literal_prefixes(matcher.args[0]) if matcher.name == "pathregexp" else literal_start(matcher)


def takes(matcher: Rule, request: Request, host: str, where: Span) -> bool | None:
    """`host` is a name, or stands for one: as a Host or a HostRegexp spells it. Raises InputError."""
    name, args, path = matcher.name, matcher.args, request.path or ""
    if name == "host":
        return [host] == host_of(matcher)
    if name == "hostregexp" and host in ("", args[0]):
        return bool(host)
    if not args or VARIABLE.search("".join(args)) or (name == "hostregexp" and VARIABLE.search(host)):
        return None if path.startswith(tuple(literal_start(matcher)) or "") else False
    if name in ("path", "pathprefix"):
        return path == args[0] if name == "path" else path.startswith(args[0])
    if name in ("pathregexp", "hostregexp"):
        return search(args[0], path if name == "pathregexp" else host, where) is not None
    if name == "method" and request.method:
        return request.method == args[0].upper()
    if name.startswith("header") and OTHER_PROTOCOL.search(" ".join(args)):
        return False
    if name.startswith("header") and args[0].lower() in request.headers:
        values = [request.headers[args[0].lower()]]
    elif name.startswith("query") and request.is_declared:
        values = [value for key, value in parse_qsl(request.query, keep_blank_values=True) if key == args[0]]
    else:
        return None
    wanted = "".join(args[1:])
    return any(search(wanted, one, where) is not None if name.endswith("regexp") else one == wanted for one in values)
