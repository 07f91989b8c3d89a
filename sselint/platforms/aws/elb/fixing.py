"""Edits and snippets that raise a load balancer's idle timeout."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence

from sselint.checks.limits import heartbeat_within, raised_within
from sselint.model import Finding, InputError, Snippet, Stream
from sselint.model.duration import format_duration
from sselint.model.finding import BY_HAND
from sselint.model.index import grouped
from sselint.platforms.aws.attributes import IDLE_KEY, TCP_IDLE_KEY
from sselint.platforms.aws.cdk.apps import PROGRAMS
from sselint.platforms.aws.elb.forward import (
    IDLE_RULE,
    BalancerStep,
    ceiling_of,
    idle_seconds,
    keep_alive_for,
    side_effect,
    wanted_idle,
)
from sselint.platforms.aws.elb.model import IDLE, TCP_IDLE, Listener, LoadBalancer
from sselint.platforms.aws.resources import BEANSTALK
from sselint.sources.editing import NotEditable

_TEMPLATES = {
    "api": "alb/idle-timeout.sh.j2",
    "terraform": "alb/idle-timeout.tf.j2",
    "cloudformation": "alb/idle-timeout.yaml.j2",
}
_BY_HAND = {
    "alb-lambda-target": "no setting makes a Lambda target stream",
    "alb-no-effect": "only you can say what the value was meant to do",
    "alb-invalid-value": "only you can say what the value was meant to be",
}


def plan_fixes(findings: Sequence[Finding]) -> None:
    # The instances of one block share its text, so all of them write the largest value.
    wanted = grouped((one.anchor, wanted_idle(one.step) or 0) for one in findings if one.step)
    for finding in findings:
        try:
            if finding.step:
                _plan_fix(finding, finding.step, max(wanted[finding.anchor]))
        except NotEditable as reason:
            finding.fix_note = str(reason)


def _plan_fix(finding: Finding, step: BalancerStep, seconds: int) -> None:
    hop = step.forward.hop
    if finding.rule == IDLE_RULE:
        editors = [owner.editor for owner in _to_raise(step)]
        if hop.format == "api" or None in editors:
            raise NotEditable("this is not set in a file that can be edited: use --emit")
        finding.edits = tuple(editor(seconds) for editor in editors if editor)
        finding.fix_note = side_effect(hop.kind, seconds)
    elif finding.rule == "alb-keepalive-race":
        backends = (one.inner.forward for one in finding.steps if one.inner)
        edits = (edit for backend in backends for edit in backend.keep_alive_edits(keep_alive_for(idle_seconds(step))))
        finding.edits = tuple(dict.fromkeys(edits))
        finding.fix_note = "" if finding.edits else "the backend's keep-alive cannot be edited here"
    else:
        finding.fix_note = _BY_HAND.get(finding.rule, BY_HAND)


def _to_raise(step: BalancerStep) -> list[LoadBalancer | Listener]:
    """Raises NotEditable."""
    limit, hop = step.behaviour.idle, step.forward.hop
    if limit is None or limit.setting.unknown:
        raise NotEditable("the present value is unknown, and a fix never lowers a limit")
    if not wanted_idle(step):
        raise NotEditable(f"the limit cannot be raised above {limit.ceiling}s, so the app has to send a heartbeat")
    limits = [(one, one.idle_limit) for one in step.forward.listeners if hop.kind == "network" and not one.is_fixed]
    return [one for one, own in limits if own and own.value is not None and own.value <= step.response.silence] or [hop]


def snippets_for(finding: Finding) -> Iterator[Snippet]:
    if (step := finding.step) is None:
        return
    hop = step.forward.hop
    if finding.rule == "alb-keepalive-race":
        variables = {"name": hop.name, "keep_alive": keep_alive_for(idle_seconds(step))}
        yield Snippet("alb/keep-alive.conf.j2", variables)
    elif finding.rule == "alb-idle-timeout":
        try:
            owners = _to_raise(step)
        except NotEditable as reason:
            finding.fix_note = str(reason)
            return
        for owner in owners:
            if snippet := _in_own_words(step, owner):
                yield snippet
                continue
            # An NLB's limit is its listener's, which has no name here if it is not in the input.
            name = "" if hop.kind == "network" and owner is hop else owner.identifier
            yield _idle_snippet(hop.format, hop.kind, wanted_idle(step) or 0, name, hop.aws_region)
    else:
        finding.fix_note = _BY_HAND.get(finding.rule, BY_HAND)


def _in_own_words(step: BalancerStep, owner: LoadBalancer | Listener) -> Snippet | None:
    """For a load balancer that the CDK or Elastic Beanstalk makes, whose template nobody writes."""
    hop, seconds, path = step.forward.hop, wanted_idle(step) or 0, owner.span.source.path or ""
    if path.endswith(PROGRAMS) and not os.path.basename(path).startswith("serverless."):
        template = "alb/idle-timeout.cdk.j2"
    elif BEANSTALK.match(path):
        template = "alb/idle-timeout.ebextensions.j2"
    else:
        return None
    variables = _idle_snippet("cloudformation", hop.kind, seconds, owner.identifier).variables
    setting = owner.idle.name if owner.idle else ""
    return Snippet(template, {**variables, "setting": setting, "is_python": path.endswith(".py")})


def generated_snippet(format_name: str, kind: str, streams: Sequence[Stream], name: str) -> Snippet:
    """The timeout that serves all these streams, and is no lower than the default. Raises InputError."""
    silence, ceiling = max(stream.response.silence for stream in streams), ceiling_of(kind)
    default, wanted = (TCP_IDLE if kind == "network" else IDLE).default, raised_within(silence, ceiling)
    if wanted is None:
        raise InputError(
            f"the idle timeout cannot be raised above {ceiling}s: have the app send a heartbeat every "
            f"{format_duration(heartbeat_within(default))}, and declare it with --heartbeat"
        )
    return _idle_snippet(format_name, kind, max(default, wanted), name)


def _idle_snippet(format_name: str, kind: str, seconds: int, name: str, region: str = "") -> Snippet:
    """`name` is an ARN, a Classic load balancer's name, an address or a logical id. Empty if it is not known."""
    variables: dict[str, object] = {
        "kind": kind,
        "seconds": seconds,
        "key": TCP_IDLE_KEY if kind == "network" else IDLE_KEY,
        "keep_alive": keep_alive_for(seconds),
        "side_effect": side_effect(kind, seconds),
        "name": name,
    }
    if format_name == "api":
        fallback = {"network": "LISTENER_ARN", "classic": "LOAD_BALANCER_NAME"}.get(kind, "LOAD_BALANCER_ARN")
        region = name.split(":")[3] if name.startswith("arn:") and name.count(":") >= 5 else region
        variables["argument"] = shlex.quote(name) if name else f'"${{{fallback}:?}}"'
        variables["region"] = region and shlex.quote(region)
    elif format_name != "cloudformation":
        variables |= _terraform_header(name, kind)
    return Snippet(_TEMPLATES.get(format_name, _TEMPLATES["terraform"]), variables)


def _terraform_header(address: str, kind: str) -> dict[str, object]:
    default = {"network": "aws_lb_listener", "classic": "aws_elb"}.get(kind, "aws_lb")
    steps = re.sub(r'\[(?:"(?:[^"\\]|\\.)*"|[0-9]*)\]', "", address).split(".")
    block, label = steps[-2:] if len(steps) > 1 else (default, address or "this")
    return {"block": block, "label": re.sub(r"[^\w-]", "_", label)}
