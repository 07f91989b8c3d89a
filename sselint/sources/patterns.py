"""Running users' PCRE regular expressions, with a time limit."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TYPE_CHECKING

from sselint.model import InputError, Span
from sselint.model.regexes import lazy_regex

if TYPE_CHECKING:
    from regex import Match, Pattern

MAX_REGEX_SECONDS = 1
_LITERAL = r"(?:[\w/@%~,=-]|\\?\.(?![*+])|\\[/-])"
_REGEX_STEP = lazy_regex(rf"((?:{_LITERAL}(?![?*{{]))+)|\((?:\?:|\?P?<\w+>)?([^()]*)\)(?![?*])")
_MAX_PREFIXES = 32


@lru_cache(maxsize=4096)
def compiled(pattern: str, ignore_case: bool) -> Pattern[str]:
    import regex

    from sselint.sources.regex_size import oversize

    # Counted repeats are unrolled while compiling, where no timeout applies.
    if cause := oversize(pattern):
        raise ValueError(cause)
    # PCRE's spellings that the regex module lacks or reads otherwise.
    pattern = regex.sub(r"\\Q(.*?)(?:\\E|$)", lambda quoted: regex.escape(quoted[1]), pattern)
    pattern = regex.sub(r"\(\?'(\w+)'", r"(?P<\1>", pattern)
    return regex.compile(pattern, regex.ASCII | (regex.IGNORECASE if ignore_case else 0))


def search(pattern: str, subject: str, where: Span, *, ignore_case: bool = False) -> Match[str] | None:
    """Raises InputError."""
    try:
        return compiled(pattern, ignore_case).search(subject, timeout=MAX_REGEX_SECONDS)
    except TimeoutError:
        cause = f"runs longer than the limit of {MAX_REGEX_SECONDS}s"
    except Exception as error:
        cause = f"cannot be read: {error}"
    raise InputError(f"this regex {cause}", where)


def with_groups(template: str, found: Match[str] | None, reference: str = r"\$([0-9])") -> str:
    """With what a match captured in place of each reference. A group that it lacks is empty."""
    groups = dict(enumerate([found[0], *found.groups("")] if found else ()))
    return re.sub(reference, lambda number: groups.get(int(number[1]), ""), template)


def literal_prefixes(pattern: str) -> list[str]:
    """What a regex's matches begin with: `^/(api|v1)/.*` gives /api/ and /v1/."""
    prefixes, position = [""], int(pattern.startswith("^"))
    while step := _REGEX_STEP.match(pattern, position):
        choices = [choice for choice in (step[1] or step[2]).split("|") if re.fullmatch(f"{_LITERAL}+", choice)]
        if not choices:
            break
        prefixes = [prefix + choice.replace("\\", "") for prefix in prefixes for choice in choices][:_MAX_PREFIXES]
        position = step.end()
    return [prefix for prefix in prefixes if prefix.startswith("/")]


def anchored_start(pattern: str) -> str:
    """What every text that a regex is found in surely begins with."""
    found = None if "|" in pattern else re.match(r"\^(?:(?:[\w/-]|\\/)(?![?*{]))+", pattern)
    return found[0][1:].replace("\\", "") if found else ""


def glob_matches(pattern: str, text: str) -> bool:
    """As AWS reads a pattern: only `*` and `?` are wildcards."""
    return fnmatchcase(text, pattern.replace("[", "[[]"))
