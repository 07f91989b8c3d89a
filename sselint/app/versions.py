"""Ranges of releases. One grammar covers npm, Poetry, PEP 440 and RubyGems, whose operators do not clash."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from sselint.model import Span
from sselint.model.regexes import lazy_regex

Version = tuple[int, ...]
_LOWEST, _ENDLESS = (0, 0, 0), (10**9, 0, 0)
_CLAUSE = lazy_regex(r"\s*(~[=>]?|\^|[<>!]=?|={0,3})\s*v?([0-9]{1,8}(?:\.[0-9]{1,8}){0,2})([^\s,<>]*)[\s,]*")


class Release(NamedTuple):
    """The releases that the files allow. A pre-release counts as the release that it leads to."""

    oldest: Version
    # The first that is too new.
    below: Version
    # The version or range, where it is written.
    span: Span

    @property
    def is_exact(self) -> bool:
        return self.below == _next(self.oldest, 3)

    def is_before(self, version: str) -> bool | None:
        """True if surely older than a version, False if surely that or newer, None if it may be either."""
        first = numbers(version)
        return True if self.below <= first else False if self.oldest >= first else None


def numbers(version: str) -> Version:
    return (*map(int, version.split(".")), 0, 0)[:3]


def allowed_by(span: Span) -> Release | None:
    """None for what names no release, such as `latest` or a git address."""
    # A report does not quote a text that starts with an operator.
    place = span._replace(start=span.end - len(span.text.lstrip("= ")))
    choices = [_all_of(re.sub(r"(\S+) - (?=\S)", r">=\1 <=", text), place) for text in span.text.split("||")]
    return None if None in choices else spanning(filter(None, choices))


def spanning(releases: Iterable[Release]) -> Release | None:
    """The narrowest range that holds them all."""
    found = sorted(releases, key=lambda release: release.oldest)
    return found[0]._replace(below=max(release.below for release in found)) if found else None


def _all_of(text: str, span: Span) -> Release | None:
    oldest: Version = _LOWEST
    below: Version = _ENDLESS
    if not text.strip() or _CLAUSE.sub("", text):
        return None
    for operator, written, rest in _CLAUSE.findall(text):
        version, places = numbers(written), written.count(".") + 1
        # How many leading numbers have to stay as they are.
        kept = {
            "^": next((place for place in range(1, places) if version[place - 1]), places),
            "~": min(places, 2),
            "~=": max(places - 1, 1),
            "~>": max(places - 1, 1),
            "==": places if "*" in rest else 3,
        }.get(operator, places)
        if operator[:1] not in ("<", "!"):
            oldest = max(oldest, version)
        if operator[:1] not in (">", "!"):
            below = min(below, version if operator == "<" else _next(version, kept))
    return Release(oldest, below, span) if oldest < below else None


def _next(version: Version, places: int) -> Version:
    return (*version[: places - 1], version[places - 1] + 1, 0, 0)[:3]
