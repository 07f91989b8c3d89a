"""Edits to a zone's Terraform, and the rules and settings to print for it."""

from collections.abc import Iterator, Sequence
from typing import Any

from sselint.model import Finding, Snippet, Step
from sselint.model.finding import MAY_BE_RIGHT
from sselint.platforms.cloudflare import snippets as texts
from sselint.platforms.cloudflare.checks.access import challenges
from sselint.platforms.cloudflare.checks.timeouts import wanted_timeout
from sselint.platforms.cloudflare.forward import rulings_at
from sselint.platforms.cloudflare.rulings import Rulings
from sselint.platforms.cloudflare.snippets import Remedy, Target
from sselint.platforms.cloudflare.zone import (
    ACCOUNT_STAGES,
    CACHE_RULES,
    FIREWALL,
    PAGE_RULES,
    RATE_LIMITS,
    SETTINGS,
    Topic,
)
from sselint.sources.changes import Change
from sselint.sources.editing import NotEditable
from sselint.sources.values import Value

_TIMEOUT = "cloudflare-read-timeout"
_BUFFERING = "cloudflare-response-buffering"
_CHALLENGE = "cloudflare-challenge"
_REMEDIES = {
    "cloudflare-cache": [texts.BYPASS_CACHE],
    "cloudflare-compression": [texts.NO_COMPRESSION],
    "cloudflare-content-type": [texts.NO_COMPRESSION, texts.NO_INSPECTION],
}
_SKIPPED_PHASES = {Topic.RATE_CHALLENGE: RATE_LIMITS, Topic.SUPER_BOT_FIGHT: "http_request_sbfm"}


def change_for(finding: Finding) -> Change:
    """Only a literal is changed. A new rule changes what other requests get too, so it is printed for review."""
    seen = rulings_at(finding.step)
    if finding.rule == _TIMEOUT:
        value, wanted = _timeout_change(seen)
        return Change(_editable(value), wanted, "only an Enterprise plan accepts this; a heartbeat works on any")
    if finding.rule == _BUFFERING and (ruling := seen.ruling(Topic.RESPONSE_BUFFERING, PAGE_RULES, SETTINGS)):
        return Change(_editable(ruling.effect.value), "off")
    if _remedies(finding, seen):
        raise NotEditable("this takes a new rule, which --emit prints")
    raise NotEditable("no setting can be changed safely for this")


def _timeout_change(seen: Rulings) -> tuple[Value, int]:
    """Raises NotEditable."""
    limit, wanted = seen.idle_limit, wanted_timeout(seen)
    if limit.unknown:
        raise NotEditable(MAY_BE_RIGHT)
    if limit.span is None or wanted is None:
        raise NotEditable("the app has to send a heartbeat: only an Enterprise plan can raise this limit, to 6000s")
    rules = (rule for stage in (SETTINGS, CACHE_RULES) for rule in seen.zone.stages.get(stage, ()))
    values = (rule.effects[Topic.READ_TIMEOUT].value for rule in rules if Topic.READ_TIMEOUT in rule.effects)
    return next(value for value in values if value.span == limit.span), wanted


def _editable(value: Value) -> Value:
    if not (value.span.source.path or "").lower().endswith((".tf", ".tf.json", ".tofu")):
        raise NotEditable("this input is a copy of the zone's settings, not their source: --emit prints the change")
    return value


def _remedies(finding: Finding, seen: Rulings) -> list[Remedy]:
    if finding.rule != _CHALLENGE:
        return _REMEDIES.get(finding.rule, [])
    # A zone's rule cannot skip those of its account.
    topics = [topic for topic, stages, _ in challenges(seen) if ACCOUNT_STAGES[FIREWALL] not in stages]
    skipped = {
        "ruleset": "current" if Topic.CHALLENGE in topics else "",
        "products": ["securityLevel"] if Topic.UNDER_ATTACK in topics else [],
        "phases": [phase for topic, phase in _SKIPPED_PHASES.items() if topic in topics],
    }
    parameters = {key: value for key, value in skipped.items() if value}
    return [texts.skip(parameters)] if parameters else []


def snippets(findings: Sequence[Finding]) -> Iterator[Snippet]:
    """A finding stands for all the streams with its fault, so a new rule names them all."""
    exempt: dict[tuple[object, str], tuple[Remedy, list[Step[Any]]]] = {}
    for finding in findings:
        seen = rulings_at(finding.step)
        remedies = _remedies(finding, seen)
        for remedy in remedies:
            exempt.setdefault((seen.zone, repr(remedy)), (remedy, []))[1].extend(finding.steps)
        if not remedies:
            yield from _settings(finding, seen)
    for remedy, affected in exempt.values():
        zone = rulings_at(affected[0]).zone
        holder = next((rule.ruleset for rule in zone.stages.get(remedy.phase, ())), "")
        rewritten = Topic.PATH in rulings_at(affected[0]).precedence.raised
        streams = [step.stream for step in affected if texts.has_own_path(step.stream)]
        if streams:
            yield from texts.rule_snippets(
                remedy, streams, Target(zone.dialect, zone.reference, holder), rewritten=rewritten
            )
        if len(streams) < len(affected):
            yield texts.advice_snippet(
                [f"Cloudflare: declare the stream's path for a rule to {remedy.description.lower()}."]
            )


def _settings(finding: Finding, seen: Rulings) -> Iterator[Snippet]:
    zone, limit = seen.zone, seen.idle_limit
    target = Target(zone.dialect, zone.reference)
    if finding.rule == _TIMEOUT and limit.value is not None:
        comments = texts.heartbeat_comments(limit.value)
        wanted = wanted_timeout(seen)
        if wanted and limit.name != "read_timeout":
            comments.append("Or, on an Enterprise plan only, raise the limit:")
            yield texts.setting_snippet("proxy_read_timeout", wanted, target, comments)
        else:
            yield texts.advice_snippet(
                comments + ([f"Or set read_timeout to {wanted} at {finding.span.place}."] if wanted else [])
            )
    elif finding.rule == _BUFFERING and not seen.ruling(Topic.RESPONSE_BUFFERING, PAGE_RULES):
        yield texts.setting_snippet("response_buffering", "off", target, ["Cloudflare: do not buffer responses."])
    else:
        yield texts.advice_snippet([f"Cloudflare, {finding.span.place}: {finding.advice}."])
