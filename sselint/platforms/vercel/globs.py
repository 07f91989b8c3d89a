"""The globs of vercel.json, as minimatch 3 reads them.

A regex would backtrack. Here each part, from the last to the first, takes the set of offsets from which the rest of the
glob matches, and gives the set from which it matches too. So a match costs at most the glob's length times the name's.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sselint.model import InputError, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.regex_size import MAX_REGEX_NESTING

_TOKEN = lazy_regex(r"[?*+@!]\(|(?<![^/{,])\*\*(?:/|$)|\[[!^]?\]?(?:\\.|[^\]\\/]){0,255}+\]|\\.|.", re.DOTALL)
_CLASS_MEMBER = lazy_regex(r"\\?(.)(?:-\\?(.))?", re.DOTALL)
_PLAIN = lazy_regex(r"(?:[^*?\[{\\!+@]|[+@](?!\())*")


class _Group(NamedTuple):
    """`{a,b}`, or `@(a|b)` and its like."""

    opener: str
    choices: "list[list[_Part]]"


class _Letter(NamedTuple):
    """One character of a name: `?`, or a class."""

    ranges: list[tuple[str, str]]
    negated: bool


# A string is a wildcard, or a character that may have a backslash before it.
_Part = str | _Letter | _Group


class Glob:
    def __init__(self, text: str, where: Span) -> None:
        """Raises InputError."""
        self._text = text
        body = text.lstrip("!")
        self._negated = (len(text) - len(body)) % 2 == 1
        self._parts = _parse(body, where)
        # Every name that matches begins with this.
        self.plain_start = "".join(_PLAIN.findall(text)[:1])

    def covers(self, name: str) -> bool:
        """Vercel first tries the glob as a plain name, so `[id]` works where nothing else is special."""
        if not name.startswith(self.plain_start):
            return False
        return name == self._text or (0 in _Match(name).starts(self._parts, {len(name)})) != self._negated


def _parse(text: str, where: Span) -> list[_Part]:
    groups = [_Group("", [[]])]
    for token in _TOKEN.findall(text):
        opener, choices = groups[-1]
        separator, closer = ",}" if opener == "{" else "|)"
        if token == "{" or (token[1:] == "(" and token[0] != "\\"):
            groups.append(_Group(token, [[]]))
            if len(groups) > MAX_REGEX_NESTING:
                raise InputError(f"this glob nests deeper than the limit of {MAX_REGEX_NESTING}", where)
        elif opener and token == separator:
            choices.append([])
        elif opener and token == closer:
            group = groups.pop()
            groups[-1].choices[-1] += ["{", *choices[0], "}"] if opener == "{" and not choices[1:] else [group]
        else:
            choices[-1] += _parts_of(token)
    # A group that is never closed is plain text, which no route's name holds.
    return [text] if groups[1:] else groups[0].choices[0]


def _parts_of(token: str) -> Iterator[_Part]:
    if token == "?":
        yield _Letter([], negated=True)
    elif token[0] == "[" and token[1:]:
        negated = token[1] in "!^"
        ranges = [(low, high or low) for low, high in _CLASS_MEMBER.findall(token[1 + negated : -1])]
        # As in `[chat-id]`: brackets with a backward range stand for themselves.
        yield from [_Letter(ranges, negated)] if all(low <= high for low, high in ranges) else token
    else:
        yield token


class _Match:
    def __init__(self, name: str) -> None:
        self._name = name
        # The offsets that each repeating group has been given, so that nested ones do no work twice.
        self._tried: dict[int, set[int]] = {}

    def starts(self, parts: list[_Part], ends: set[int]) -> set[int]:
        for part in reversed(parts):
            if not ends:
                break
            ends = self._group(part, ends) if isinstance(part, _Group) else self._single(part, ends)
        return ends

    def _single(self, part: str | _Letter, ends: set[int]) -> set[int]:
        name = self._name
        if isinstance(part, _Letter):
            wild = (end - 1 for end in ends if self._is_wild(end - 1))
            return {at for at in wild if any(low <= name[at] <= high for low, high in part.ranges) != part.negated}
        if part == "**/":
            return ends | self._run({end - 1 for end in ends if name.endswith("/", 0, end)}, "/")
        if part in ("*", "**"):
            return self._run(ends, "/" * (part == "**"))
        text = part[1:] if part[0] == "\\" and part[1:] else part
        return {end - len(text) for end in ends if name.endswith(text, 0, end)}

    def _is_wild(self, at: int) -> bool:
        """A wildcard takes no slash, and no dot that begins a name."""
        name = self._name
        return at >= 0 and name[at] != "/" and not (name[at] == "." and name[at - 1 : at] in ("", "/"))

    def _run(self, ends: set[int], also: str = "") -> set[int]:
        found = set(ends)
        for at in reversed(range(max(ends, default=0))):
            if at + 1 in found and (self._is_wild(at) or self._name[at] == also):
                found.add(at)
        return found

    def _group(self, group: _Group, ends: set[int]) -> set[int]:
        def once(offsets: set[int]) -> set[int]:
            return {start for choice in group.choices for start in self.starts(choice, offsets)}

        kind = group.opener[0]
        if kind == "!":
            return self._run(ends) - once(ends)
        found = set(ends) if kind in "?*" else set()
        if kind not in "*+":
            return found | once(ends)
        tried = self._tried.setdefault(id(group), set())
        while ends := ends - tried:
            tried |= ends
            found |= (ends := once(ends))
        return found
