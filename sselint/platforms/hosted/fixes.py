"""The value that each finding at a hosted proxy's route wants."""

from sselint.checks.limits import raised_within
from sselint.model import Finding, Kind
from sselint.model.finding import BY_HAND
from sselint.platforms.hosted.routing import Route
from sselint.sources.changes import Change, step_to_fix
from sselint.sources.editing import NotEditable


def change_for(finding: Finding) -> Change:
    """Raises NotEditable."""
    # The route in this very deployment, which another may stand for in reports.
    route = step_to_fix(finding).forward.hop
    if not isinstance(route, Route) or finding.rule not in route.editable:
        raise NotEditable(BY_HAND)
    value, limit = route.editable[finding.rule], route.idle or route.total
    if finding.kind is Kind.BUFFERING:
        return Change(value, False, "this turns response buffering off for the whole gateway")
    assert limit
    seconds = raised_within(finding.length, limit.ceiling)
    if seconds is None:
        raise NotEditable(f"{limit.setting.name} cannot exceed {limit.ceiling}s")
    return Change(value, seconds, spelling="{}s" if limit.setting.name == "timeout" else "")
