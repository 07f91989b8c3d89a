"""The edit that each Caddy finding wants."""

from sselint.checks.limits import raised_limit
from sselint.model import Finding, Span
from sselint.model.finding import BY_HAND
from sselint.platforms.caddy.routes import BUFFERING_RULE, READ_RULE, WRITE_RULE, CaddyForward
from sselint.sources.changes import Change, step_to_fix
from sselint.sources.editing import NotEditable


def change_for(finding: Finding) -> Change:
    """Raises NotEditable."""
    if finding.rule not in (BUFFERING_RULE, READ_RULE, WRITE_RULE):
        raise NotEditable(BY_HAND)
    forward: CaddyForward = step_to_fix(finding).forward
    if finding.rule == BUFFERING_RULE:
        return Change(_with_its_line(finding.as_read), "")
    directive = forward.hop.read_timeout if finding.rule == READ_RULE else forward.write_timeout
    assert directive
    value = directive.tokens[-1]
    if value.span.text.strip('"`') != value.text:
        raise NotEditable("a variable or an argument makes up the value, so change it there")
    return Change(value.span, raised_limit(finding.length), spelling="{}s")


def _with_its_line(span: Span) -> Span:
    """The whole line, unless it holds something else too."""
    source, line = span.source, span.position[0]
    is_alone = source.line_text(line).strip() == span.text
    return (
        Span(source, source.line_starts[line - 1], min(source.line_starts[line], len(source.text)))
        if is_alone
        else span
    )
