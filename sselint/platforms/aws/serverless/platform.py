"""API Gateway and Lambda as the engine sees them."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from typing import Any

from sselint.model import Finding, Platform, Proxy, Request, Step, Target, Tier
from sselint.platforms.aws.serverless.adapter import adapter_mode
from sselint.platforms.aws.serverless.checks import CHECKS, ignored_sam_mode
from sselint.platforms.aws.serverless.code import Code
from sselint.platforms.aws.serverless.forward import FunctionForward, TriggerForward
from sselint.platforms.aws.serverless.function_urls import function_urls
from sselint.platforms.aws.serverless.functions import Function
from sselint.platforms.aws.serverless.http_apis import http_apis
from sselint.platforms.aws.serverless.inventory import Inventory
from sselint.platforms.aws.serverless.rest_apis import rest_apis
from sselint.platforms.aws.serverless.routing import Router
from sselint.platforms.aws.serverless.triggers import ANY, DEFAULT_ROUTE, FunctionUrl, Route, SamRoute, Trigger
from sselint.sources.project import Project
from sselint.sources.resource import Resource, in_deployments


class Gateway(Proxy):
    """An API, or a function URL, which has no router."""

    tier = Tier.BALANCER

    def __init__(
        self, triggers: Sequence[Trigger], router: Router | None, forward: Callable[[Trigger, Request], TriggerForward]
    ) -> None:
        self._triggers = [trigger for trigger in triggers if trigger.resource.in_input]
        self.router = router
        self._forward = forward
        self.names, self.config, self._home = triggers[0].aliases, triggers[0].span, triggers[0].resource.home

    @property
    def home(self) -> str | None:
        return self._home

    def route(self, request: Request) -> list[TriggerForward]:
        triggers = self.router.routes_for(request) if self.router else self._triggers
        return [self._forward(trigger, request) for trigger in triggers if trigger.resource.in_input]

    def samples(self) -> Iterable[TriggerForward]:
        for trigger in self._triggers:
            path, method = (trigger.path, trigger.method) if isinstance(trigger, Route) else (None, None)
            yield self._forward(
                trigger, Request(None if path == DEFAULT_ROUTE else path, None if method == ANY else method)
            )


class Serverless(Platform):
    def __init__(self, project: Project, resources: Sequence[Resource]) -> None:
        self._project = project
        inventory = Inventory(project, resources)
        apis, urls = (*rest_apis(inventory), *http_apis(inventory)), list(function_urls(inventory))
        self._urls = [Gateway([url], None, self._forward) for url in urls]
        self._apis = [Gateway(api.routes, Router(api), self._forward) for api in apis if api.routes]
        self._all_triggers: list[Trigger] = [*urls, *(route for api in apis for route in api.routes)]
        triggers = [trigger for trigger in self._all_triggers if trigger.resource.in_input]
        # A function that no URL or route leads to serves no stream.
        functions = list(dict.fromkeys(trigger.function for trigger in triggers if trigger.function))
        for function in functions:
            function.adapter_mode = adapter_mode(project, function)
        for resource in (*(trigger.resource for trigger in triggers), *(function.resource for function in functions)):
            project.claim(resource.source)
        hops: list[Trigger | Function] = [*triggers, *functions]
        self.hops, self.proxies = in_deployments((hop.resource, hop) for hop in hops), self._urls + self._apis
        self._ignored_modes = {
            ignored_sam_mode(one): one for one in triggers if isinstance(one, SamRoute) and one.mode_is_ignored
        }
        self.findings = list(self._ignored_modes)
        self._service_of = cache(Code(project, inventory.functions.values()).service_of)

    def _forward(self, trigger: Trigger, request: Request) -> TriggerForward:
        path = trigger.path if isinstance(trigger, Route) and trigger.path != DEFAULT_ROUTE else "/"
        target = Target(references=frozenset(trigger.target.links))
        forward = TriggerForward(trigger, request, [target], [path.partition("{")[0]] if path else [])
        if function := trigger.function:
            forward.behind = FunctionForward(function, request, [Target(services=(self._service_of(function),))])
            forward.behind.route = trigger
        return forward

    def serving(self, request: Request, among: Collection[Proxy] | None = None) -> list[Gateway]:
        """A host that AWS generates says which kind of trigger the request has. Any other may stand for all."""
        host = request.host or ""
        if among is not None:
            return [one for one in self._urls + self._apis if one in among]
        urls = [url for url in self._urls if f"https://{host}/" in url.names] or self._urls
        apis = [api for api in self._apis if host.partition(".")[0] in api.names] or self._apis
        return urls * (".execute-api." not in host) + apis * (".lambda-url." not in host)

    def check(self, step: Step[Any]) -> list[Finding]:
        trigger = step.forward.hop
        invokes = isinstance(trigger, FunctionUrl) or (
            isinstance(trigger, Route) and trigger.integration.kind == "AWS_PROXY"
        )
        if invokes and not step.forward.behind:
            self._project.notices.append(
                f"the function behind {trigger.name} was not found, so its timeout was not checked"
            )
        return CHECKS.run(step)

    def explain_miss(self, request: Request) -> str:
        """A declared stream is a GET unless it says otherwise, which is easy to forget."""
        for router in filter(None, (gateway.router for gateway in self.serving(request))):
            for route in router.routes_for(request._replace(method=None)):
                if route.method not in (None, ANY, "OPTIONS", request.method):
                    meant = f"{route.method} {request.path}"
                    return f'{router.api.name} has no route for {request.label}: did you mean "{meant}"?'
        return "no API Gateway route with a backend has this method and path" if self._apis else ""

    def plan_fixes(self, findings: Sequence[Finding], paths: Sequence[Sequence[Step[Any]]]) -> None:
        from sselint.platforms.aws.serverless.fixes import Planner

        Planner(self._all_triggers, self._ignored_modes, self._project).plan(findings)
