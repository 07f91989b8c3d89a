"""The ids of the rules, each of which is a YAML file."""

import os
from collections.abc import Iterable
from functools import cache

from sselint.model import InputError, Span

_PACKAGE = os.path.dirname(os.path.dirname(__file__))


@cache
def rule_directory() -> str:
    """Inside the package in a wheel, and beside it in a checkout."""
    shipped = os.path.join(_PACKAGE, "_rules")
    return shipped if os.path.isdir(shipped) else os.path.join(os.path.dirname(_PACKAGE), "rules")


@cache
def rule_ids() -> list[str]:
    names = os.listdir(rule_directory()) if os.path.isdir(rule_directory()) else []
    ids = sorted(name.removesuffix(".yaml") for name in names if name.endswith(".yaml"))
    if not ids:
        raise InputError("this installation of sselint holds no rules: install it again")
    return ids


def rules_named(name: str, where: Span | None = None) -> list[str]:
    """The rule with this id, or those that start with it: `nginx` names every nginx rule."""
    if name in rule_ids():
        return [name]
    matches = [rule_id for rule_id in rule_ids() if rule_id.startswith(name.rstrip("-*") + "-")]
    if not matches:
        raise InputError(unknown_name("rule", name, rule_ids()), where)
    return matches


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(name.lower(), list(known), n=1)
    return f'unknown {kind} "{name}"' + (f': did you mean "{close[0]}"?' if close else "")
