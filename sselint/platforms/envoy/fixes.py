"""The edit that each Envoy finding wants."""

import re
from collections.abc import Sequence

from sselint.checks.limits import raised_limit
from sselint.model import Edit, Finding
from sselint.platforms.envoy.limits import TIMEOUT_RULE
from sselint.platforms.envoy.routes import Route
from sselint.sources.changes import Change, plan_changes, step_to_fix


def _change_for(finding: Finding) -> Change:
    route: Route = step_to_fix(finding).forward.hop
    value = next(one for limit, one in route.timers if (limit.rule, limit.subject) == (finding.rule, finding.subject))
    return Change(value, 0 if finding.rule == TIMEOUT_RULE else raised_limit(finding.length), spelling="{}s")


def plan(findings: Sequence[Finding]) -> None:
    plan_changes(findings, _change_for)
    for finding in findings:
        if isinstance(finding.hop, Route) and finding.hop.regions():
            finding.edits = tuple(map(_unquoted, finding.edits))


def _unquoted(edit: Edit) -> Edit:
    """YAML needs no quotes around a duration."""
    return edit if edit.span.text.startswith('"') else Edit(edit.span, re.sub(r'"([0-9]+s)"', r"\1", edit.text))
