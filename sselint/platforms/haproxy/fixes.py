"""The edit that each HAProxy finding wants."""

from sselint.checks.limits import raised_within
from sselint.model import Finding
from sselint.model.finding import BY_HAND
from sselint.model.http import EVENT_STREAM
from sselint.model.regexes import lazy_regex
from sselint.platforms.haproxy.routes import WAIT_RULE, HAProxyForward
from sselint.platforms.haproxy.timeouts import LONGEST
from sselint.sources.changes import Change, step_to_fix
from sselint.sources.editing import NotEditable

_UNLESS_STREAM = f" unless {{ res.hdr(content-type) -m beg {EVENT_STREAM} }}"
_LINE_END = lazy_regex(r"(?m)[ \t\r]*(?:#|$)")


def change_for(finding: Finding) -> Change:
    """Raises NotEditable."""
    span, step = finding.as_read, step_to_fix(finding)
    if finding.rule == WAIT_RULE and step.response.media_type == EVENT_STREAM:
        if not _LINE_END.match(span.source.text, span.end):
            raise NotEditable("the line has a condition already, so add to that by hand")
        return Change(span, span.text + _UNLESS_STREAM)
    forward: HAProxyForward = step.forward
    timeout = next((one for one in forward.timeouts if one.limit.setting.span == span), None)
    if timeout is None or (seconds := raised_within(finding.length, LONGEST)) is None:
        raise NotEditable(BY_HAND)
    if timeout.value is None:
        raise NotEditable("a variable makes up the value, so change it there")
    name = span.text[: timeout.value.start - span.start]
    # A variable that holds a bare number keeps one, and that is milliseconds.
    is_bare = span.source.is_rendered and timeout.value.text.strip('"').isdecimal()
    return Change(span, seconds, spelling=name + ("{}000" if is_bare else "{}s"))
