"""Where the checks register, and the finding that a ruling leads to."""

from functools import lru_cache

from sselint.model import Checks, Finding, Label, Severity, Verdict
from sselint.model.regexes import lazy_regex
from sselint.platforms.cloudflare.expressions.syntax import Open, fields_of
from sselint.platforms.cloudflare.precedence import Ruling
from sselint.platforms.cloudflare.rulings import Rulings, listed
from sselint.platforms.cloudflare.zone import Rule

checks: Checks[Rulings] = Checks()

_PUBLIC_FIELD = lazy_regex(
    r"ssl|(?:ip|cf)\..*|http\.response\.(?:code|content_type.*)|(?:raw\.)?http\.(?:host|request\.(?:method|full_uri|uri\.path.*))"
)
_HOW_TO_SETTLE = {
    "http.host": "declare the stream by its full URL",
    "the stream's method": "declare the stream with its method",
    "the stream's path": "declare the stream",
}


def finding_for(
    ruling: Ruling, severity: Severity, effect: Verdict, message: str, consequence: str, advice: str
) -> Finding:
    """A ruling that is in doubt has an unknown effect, and names what it depends on."""
    rule = ruling.rule
    if ruling.doubts:
        message += f", depending on {listed(ruling.doubts)}"
        effect = Verdict.UNKNOWN if severity > Severity.NOTE else effect
        if way := next((_HOW_TO_SETTLE[doubt] for doubt in ruling.doubts if doubt in _HOW_TO_SETTLE), None):
            advice = f"{way} for a sure answer, or {advice}"
    related: tuple[Label, ...] = ()
    if rule.written and rule.written.span != ruling.effect.span and _is_printable(rule):
        related = (Label(rule.written.span, "may match the stream" if ruling.doubts else "matches the stream"),)
    value = ruling.effect.value
    finding = Finding(severity, effect, message, value.span, value.provenance, consequence, advice, related)
    finding.subject, finding.written = rule.title, value.written.span if value.written else None
    finding.regions = tuple(region.span for region in rule.regions)
    return finding


@lru_cache(maxsize=256)
def _is_printable(rule: Rule) -> bool:
    """A test of a header, a cookie or the query often compares it with a secret."""
    # The fields of an expression that could not be read are not known.
    return not isinstance(rule.condition, Open) and all(
        _PUBLIC_FIELD.fullmatch(name) for name in fields_of(rule.condition)
    )
