"""The value that each API Gateway or Lambda finding wants."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from sselint.checks.limits import raised_within
from sselint.model import Finding, Origin, Step, Verdict
from sselint.model.finding import MAY_BE_RIGHT
from sselint.model.index import grouped
from sselint.platforms.aws.serverless import defaults
from sselint.platforms.aws.serverless.adapter import MODE_VARIABLE
from sselint.platforms.aws.serverless.forward import ADAPTER_STREAMS
from sselint.platforms.aws.serverless.functions import Function
from sselint.platforms.aws.serverless.losses import api_resources, refuse_loss
from sselint.platforms.aws.serverless.triggers import FunctionUrl, RestRoute, Route, SamRoute, Trigger
from sselint.platforms.aws.spelling import spelt
from sselint.sources.changes import Change, plan_changes
from sselint.sources.editing import NotEditable
from sselint.sources.project import Project
from sselint.sources.resource import Resource
from sselint.sources.uses import set_setting
from sselint.sources.values import Value

_MODE_RULES = ("apigateway-buffering", "lambda-url-buffering")
_BY_HAND = {
    "apigateway-http-api": "no setting makes an HTTP API stream",
    "apigateway-idle-timeout": "this limit is no setting, and a new endpoint type changes how the API is reached",
    "apigateway-stream-uri": "the handler has to stream as well, so change the URI by hand",
    "lambda-runtime": "this needs a change to the function's code",
}


class Planner:
    """A function's reply has one format when it streams and another when it does not. So the mode of a trigger and
    that of the Web Adapter behind it change together or not at all, and a handler that we cannot see is left alone.
    """

    def __init__(
        self,
        triggers: Sequence[Trigger],
        ignored_modes: Mapping[Finding, SamRoute],
        project: Project,
    ) -> None:
        self._api_resources = api_resources(project)
        self._ignored_modes = ignored_modes
        self._triggers_of = grouped((trigger.function, trigger) for trigger in triggers)
        resources = {trigger.resource for trigger in triggers} | {one.resource for one in self._triggers_of if one}
        self._instances = Counter(
            (resource.scope, resource.region) for resource in resources if resource.format == "terraform"
        )
        self._reported: set[object] = set()

    def plan(self, findings: Sequence[Finding]) -> None:
        rules = (*_MODE_RULES, "lambda-web-adapter")
        self._reported = {step.forward.hop for finding in findings if finding.rule in rules for step in finding.steps}
        plan_changes(findings, self._change_for)

    def _change_for(self, finding: Finding) -> Change:
        step = finding.step
        if finding.rule in _BY_HAND:
            raise NotEditable(_BY_HAND[finding.rule])
        if finding.effect is Verdict.UNKNOWN:
            raise NotEditable(MAY_BE_RIGHT)
        if step and isinstance(step.forward.hop, Function):
            if finding.rule == "lambda-timeout":
                seconds = _raised(step, defaults.FUNCTION_MAX_TIMEOUT.value)
                return Change(_own_timeout(step.forward.hop), seconds)
            self._require_agreement(step.forward.hop)
            return self._adapter_change(step.forward.hop)
        trigger = step.forward.hop if step else self._ignored_modes[finding]
        if step and isinstance(trigger, Route) and finding.rule == "apigateway-timeout":
            return self._timeout_change(step, trigger)
        return self._agreed_mode_change(trigger)

    def _timeout_change(self, step: Step[Any], route: Route) -> Change:
        if isinstance(route, RestRoute) and not route.streams:
            try:
                self._agreed_mode_change(route)
            except NotEditable:
                raise NotEditable("until the route streams, a longer timeout needs a higher quota") from None
        return Change(route.integration.timeout.value, _raised(step, route.max_timeout) * 1000)

    def _agreed_mode_change(self, trigger: Trigger) -> Change:
        change = self._mode_change(trigger)
        if isinstance(trigger, RestRoute) and trigger.integration.kind == "HTTP_PROXY":
            return change._replace(caveat="a streaming route cannot use API Gateway's cache or content encoding")
        if trigger.function and trigger.function.adapter_mode:
            self._require_agreement(trigger.function)
        # A misspelt mode shows that the handler was written to stream.
        elif not (isinstance(trigger, SamRoute) and trigger.mode_is_ignored):
            raise NotEditable("the handler has to stream as well, and these files do not show that it does")
        return change

    def _mode_change(self, trigger: Trigger) -> Change:
        if not isinstance(trigger, (FunctionUrl, RestRoute)):
            raise NotEditable("the function also serves an HTTP API, which needs a buffered reply")
        if trigger not in self._reported and not (isinstance(trigger, SamRoute) and trigger.mode_is_ignored):
            raise NotEditable(f"the function also serves {trigger.name}, which needs a buffered reply")
        if isinstance(trigger, RestRoute) and (trigger.invokes_buffered or not trigger.is_proxy):
            raise NotEditable("the integration's URI or type has to change with its mode, so change them by hand")
        if isinstance(trigger, RestRoute):
            refuse_loss(trigger, self._api_resources)
        field = trigger.mode_field if isinstance(trigger, FunctionUrl) else trigger.integration.mode
        return self._exclusive(trigger.resource, field.value, trigger.streaming_mode)

    def _adapter_change(self, function: Function) -> Change:
        return self._exclusive(function.resource, function.variables[MODE_VARIABLE], ADAPTER_STREAMS)

    def _require_agreement(self, function: Function) -> None:
        """Raises NotEditable unless the adapter and every trigger of the function will stream after the edits."""
        for trigger in self._triggers_of[function]:
            if not trigger.streams:
                self._mode_change(trigger)
        mode = function.adapter_mode
        if mode and (mode.value or "").lower() != ADAPTER_STREAMS:
            if mode.unknown or mode.origin is Origin.INHERITED or function not in self._reported:
                raise NotEditable(f"{MODE_VARIABLE} has to change too, and the image or another file decides it")
            self._adapter_change(function)

    def _exclusive(self, resource: Resource, value: Value, new: str) -> Change:
        """The change, if it can be made and reaches no other resource."""
        set_setting(value, new)
        if self._instances[resource.scope, resource.region] > 1 or _is_from_globals(resource, value):
            raise NotEditable("other resources take their mode from the same line, so change it by hand")
        return Change(value, new)


def _raised(step: Step[Any], ceiling: int) -> int:
    seconds = raised_within(step.response.duration, ceiling)
    if seconds is None:
        raise NotEditable(f"no value is enough: the limit cannot exceed {ceiling}s")
    return seconds


def _is_from_globals(resource: Resource, value: Value) -> bool:
    region, span = resource.region, value.span
    outside = span.source is region.source and not region.start <= span.start < region.end
    return resource.format == "cloudformation" and value.known and outside


def _own_timeout(function: Function) -> Value:
    """A timeout in SAM's Globals serves every function, so this one gets its own."""
    resource, timeout = function.resource, function["timeout"]
    if timeout.vacancy or _is_from_globals(resource, timeout):
        return Value(None, resource.span).but(vacancy=timeout.vacancy or (resource.values, spelt(resource, "timeout")))
    return timeout
