"""What a rule's file holds: its texts and its examples."""

import os
from functools import cache
from typing import Any, NamedTuple

import yaml

from sselint.engine.rules import rule_directory, rule_ids, unknown_name
from sselint.model import InputError


class Example(NamedTuple):
    """Files by name, and the `.sselint.yaml` under which they are judged."""

    files: dict[str, str]
    config: dict[str, Any]


class Rule(NamedTuple):
    id: str
    summary: str
    why: str
    sources: list[str]
    bad: Example
    good: Example


@cache
def load_rule(rule_id: str) -> Rule:
    if rule_id not in rule_ids():
        raise InputError(unknown_name("rule", rule_id, rule_ids()))
    with open(os.path.join(rule_directory(), f"{rule_id}.yaml"), "rb") as file:
        fields = yaml.load(file, yaml.CSafeLoader)
    bad, good = (
        Example(fields[kind], fields.get(f"{kind}_config", fields.get("config", {}))) for kind in ("bad", "good")
    )
    return Rule(rule_id, fields["summary"], fields["why"].strip(), fields["sources"], bad, good)
