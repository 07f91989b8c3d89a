"""The value that each CloudFront finding wants."""

from sselint.checks.limits import raised_limit, raised_within
from sselint.model import Finding
from sselint.platforms.aws.cloudfront.defaults import READ_TIMEOUT_QUOTA
from sselint.platforms.aws.cloudfront.distributions import CacheBehaviour
from sselint.sources.changes import Change, step_to_fix
from sselint.sources.editing import NotEditable

_BY_HAND = {
    "cloudfront-cache": "the policy also serves the behaviour's other paths and decides what is forwarded",
    "cloudfront-method": "more methods would open every path of the behaviour to them",
}


def change_for(finding: Finding) -> Change:
    if finding.rule in _BY_HAND:
        raise NotEditable(f"{_BY_HAND[finding.rule]}, so change it by hand")
    step = step_to_fix(finding)
    behaviour: CacheBehaviour = step.forward.hop
    if finding.rule == "cloudfront-completion-timeout":
        longest = max(raised_limit(step.response.duration), int(behaviour.idle_limit.value or 0))
        return Change(behaviour.completion_timeout, longest)
    quota = READ_TIMEOUT_QUOTA.value
    seconds = raised_within(step.response.silence, quota)
    if seconds is None:
        raise NotEditable(f"CloudFront refuses more than {quota}s unless the account's quota was raised")
    total = behaviour.total_limit
    if total and total.value and total.value < seconds:
        raise NotEditable(f"it may not exceed {total.name}, so raise that first")
    if behaviour.read_timeout.vacancy and behaviour.read_timeout.vacancy[0].absent:
        raise NotEditable(f"the origin has no {behaviour.spelt('custom_origin_config')} to add it to")
    return Change(behaviour.read_timeout, seconds)
