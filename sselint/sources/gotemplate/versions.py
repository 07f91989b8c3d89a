"""Sprig's `semverCompare`: constraints as the Masterminds library reads them."""

import re

from sselint.model.regexes import lazy_regex
from sselint.sources.gotemplate.actions import TemplateError

_VERSION = r"v?([\dxX*]+)(?:\.([\dxX*]+))?(?:\.([\dxX*]+))?(?:-([\w.-]+))?(?:\+[\w.-]+)?"
_BOUND = lazy_regex(rf"[\s,]*+(!=|[<>]=?|=[<>]?|~>?|\^|)\s*+{_VERSION}[\s,]*+")
_Order = tuple[tuple[int, ...], bool, list[tuple[bool, int, str]]]


def version_parts(version: str) -> tuple[tuple[int, ...], str]:
    """The three numbers, and the name of the prerelease."""
    found = re.fullmatch(_VERSION.replace("xX*", ""), version)
    if not found:
        raise TemplateError("a version is not valid")
    return tuple(int(part or 0) for part in found.groups()[:3]), found[4] or ""


def _order(numbers: tuple[int, ...], prerelease: str) -> _Order:
    parts = [(False, int(part), "") if part.isdecimal() else (True, 0, part) for part in prerelease.split(".")]
    return numbers, not prerelease, parts


def satisfies(constraint: str, version: str) -> bool:
    numbers, prerelease = version_parts(version)
    for choice in re.sub(r"(?<!\S)(\S++) - ", r">=\1, <=", constraint).split("||"):
        if not choice.strip() or _BOUND.sub("", choice):
            raise TemplateError("a version constraint is not valid")
        bounds = list(_BOUND.finditer(choice))
        if (not prerelease or any(one[5] for one in bounds)) and all(_holds(b, numbers, prerelease) for b in bounds):
            return True
    return False


def _holds(bound: re.Match[str], numbers: tuple[int, ...], prerelease: str) -> bool:
    given: tuple[int, ...] = ()
    for part in bound.groups("")[1:4]:
        if not part.isdecimal():
            break
        given += (int(part),)
    own, floor = _order(numbers, prerelease), _order((*given, 0, 0, 0)[:3], bound[5] or "")
    # A bound with parts left out stands for all versions that begin so.
    is_same = own == floor if len(given) == 3 else numbers[: len(given)] == given
    operator = bound[1]
    if operator in ("~", "~>", "^"):
        fixed = next((index + 1 for index, part in enumerate(given) if part), len(given)) if operator == "^" else 2
        fixed = 0 if operator != "^" and given == (0, 0, 0) else min(fixed, len(given))
        return own >= floor and numbers[:fixed] == given[:fixed]
    if operator in (">", "<=", "=<"):
        return (own > floor and not is_same) == (operator == ">")
    if operator in ("<", ">=", "=>"):
        return (own < floor) == (operator == "<")
    return (is_same and own >= floor) != (operator == "!=")
