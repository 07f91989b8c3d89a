"""Load balancers, their listeners and target groups, and the ECS patterns that make them."""

from __future__ import annotations

from collections.abc import Iterator

from sselint.platforms.aws.attributes import DRAIN_KEY, IDLE_KEY, TCP_IDLE_KEY
from sselint.platforms.aws.cdk.constructs import Construct, Synthesis, described, makes
from sselint.platforms.aws.cdk.containers import Service, Task
from sselint.platforms.aws.cdk.objects import Arguments, of_type, one_of, opaque, props, truth
from sselint.platforms.aws.cdk.program import CONDITIONAL
from sselint.sources.resource import shaped
from sselint.sources.values import Value

_V2 = "ElasticLoadBalancingV2::"
_CONDITIONS = {
    "pathpatterns": ("path-pattern", "Values"),
    "hostheaders": ("host-header", "Values"),
    "httprequestmethods": ("http-request-method", "Values"),
    "pathpatternsregex": ("path-pattern", "RegexValues"),
    "hostheadersregex": ("host-header", "RegexValues"),
}
_ANSWERS = {"fixedresponse": "fixed-response", "redirect": "redirect"}


def _elb(*names: str) -> Iterator[str]:
    return (f"elasticloadbalancingv2.{name}" for name in names)


class _Attributed(Construct):
    """One whose settings are a list of Key and Value pairs."""

    def attributes(self, values: dict[str, Value]) -> Value:
        self._pairs = [shaped({"Key": key, "Value": value}, self.place) for key, value in values.items()]
        return Value(self._pairs, self.place)

    def do_set_attribute(self, given: Arguments) -> None:
        key, value = given.at(0, "key"), given.at(1, "value")
        if self.app.run.branch and self.resource and self.resource.certain:
            old = [pair["Value"] for pair in self._pairs if pair["Key"].text == key.text]
            value = one_of([value, *(old[-1:] or [Value(None, given.place)])], value.place, CONDITIONAL)
        self._pairs.append(shaped({"Key": key, "Value": value}, given.place))


@makes(*_elb("ApplicationLoadBalancer"))
class Balancer(_Attributed):
    def build(self) -> None:
        idle = self.attributes({IDLE_KEY: self.option("idleTimeout")})
        self.declare(_V2 + "LoadBalancer", {"Type": "application", "LoadBalancerAttributes": idle})

    def listener_class(self) -> type[_Listener]:
        return _Listener

    def do_add_listener(self, given: Arguments) -> _Listener:
        listener = self.listener_class()(self.app, self.child(given, given.at(0, "id"), given.options(1)))
        listener.attach(self)
        return listener

    def do_add_redirect(self, given: Arguments) -> Value:
        port = given.options(0)["sourcePort"] or 80
        listener = self.do_add_listener(
            given.passing(Value("Redirect", given.place), shaped({"port": port}, given.place))
        )
        listener.default[:] = [shaped({"Type": "redirect"}, given.place)]
        return listener


@makes(*_elb("NetworkLoadBalancer"))
class _NetworkBalancer(Balancer):
    def build(self) -> None:
        self.declare(_V2 + "LoadBalancer", {"Type": "network", "LoadBalancerAttributes": self.attributes({})})

    def listener_class(self) -> type[_Listener]:
        return _NetworkListener


@makes("elasticloadbalancing.LoadBalancer")
class _Classic(Construct):
    def build(self) -> None:
        self.declare("ElasticLoadBalancing::LoadBalancer", {"ConnectionSettings": None})


class _Listener(_Attributed):
    """One that is only looked up has no resource, and its rules are those of a load balancer that is elsewhere."""

    def build(self) -> None:
        self.default: list[Value] = []
        self._set_action(self.options["defaultAction"], self.options["defaultTargetGroups"])

    def attach(self, balancer: Value) -> None:
        own = {"LoadBalancerArn": balancer, "DefaultActions": Value(self.default, self.place)}
        self.declare(_V2 + "Listener", {**own, **self._settings()})
        # What forwards to a listener reaches its load balancer.
        self.refs += balancer.refs

    def _settings(self) -> dict[str, object]:
        port, protocol = self.options["port"], self.options["protocol"]
        is_secure = protocol.text == "HTTPS" or port.number in (443, 8443)
        return {
            "Port": port or (None if protocol.unknown else 443 if is_secure else 80),
            "Protocol": protocol or ("HTTPS" if is_secure else "HTTP"),
            "ListenerAttributes": self.attributes({}),
        }

    def _set_action(self, action: Value, groups: Value) -> None:
        if action or groups:
            self.default[:] = [*(self.default if self.app.run.branch else ()), *_actions(action, groups)]

    def do_add_action(self, given: Arguments, groups: Value | None = None) -> None:
        options = given.options(1)
        groups = groups or options["targetGroups"]
        if options["priority"] or options["conditions"]:
            self.add_rule(self.child(given, given.at(0, "id"), options), groups)
        else:
            self._set_action(options["action"], groups)

    def do_add_target_groups(self, given: Arguments) -> None:
        # A network listener takes the groups themselves.
        listed = [one for one in given.positional[1:] if one.unknown]
        self.do_add_action(given.passing(given.at(0, "id")) if listed else given, Value(listed or None, given.place))

    def do_add_targets(self, given: Arguments) -> Value:
        group = _Group(self.app, self.child(given, f"{given.at(0, 'id').partial}Group", given.options(1)))
        self.do_add_action(given, group)
        return group

    def add_rule(self, given: Arguments, groups: Value) -> Construct:
        rule = Construct(self.app, given)
        properties = {
            "ListenerArn": self.but(refs=self.refs[:1]),
            "Priority": rule.options["priority"],
            "Conditions": [_condition(one) for one in rule.options["conditions"].items],
            "Actions": _actions(rule.options["action"], groups),
        }
        rule.declare(_V2 + "ListenerRule", properties)
        return rule


class _NetworkListener(_Listener):
    def _settings(self) -> dict[str, object]:
        certificates = truth(self.options["certificates"], True)
        protocol = self.options["certificates"] if certificates is None else "TLS" if certificates else "TCP"
        return {
            "Port": self.options["port"],
            "Protocol": self.options["protocol"] or protocol,
            "ListenerAttributes": self.attributes({TCP_IDLE_KEY: self.option("tcpIdleTimeout")}),
        }


def _actions(action: Value, groups: Value) -> list[Value]:
    name, given = described(action) or ("", None)
    name = name.rpartition(".")[2]
    if name in _ANSWERS:
        return [shaped({"Type": _ANSWERS[name]}, action.place)]
    if given and "authenticate" in name:
        return _actions(given.options(0)["next"], groups)
    listed = (given.at(0, "target_groups") if given else groups or action).items
    targets = [
        {"TargetGroupArn": one["targetGroup"] if one.is_mapping else one, "Weight": one["weight"]}
        for one in map(props, listed)
    ]
    return [shaped({"Type": "forward", "ForwardConfig": {"TargetGroups": targets}}, action.place)]


def _condition(value: Value) -> dict[str, object]:
    name, given = described(value) or ("", None)
    if given is None:
        return {"Field": "path-pattern", "Values": opaque(value.place, [value])}
    field, key = _CONDITIONS.get(name.rpartition(".")[2], ("other", "Values"))
    return {"Field": field, key: given.at(0, "values")}


def _listener(kind: type[_Listener], app: Synthesis, given: Arguments) -> Value:
    listener = kind(app, given)
    listener.attach(listener.options["loadBalancer"])
    return listener


makes(*_elb("ApplicationListener"))(lambda app, given: _listener(_Listener, app, given))
makes(*_elb("NetworkListener"))(lambda app, given: _listener(_NetworkListener, app, given))


@makes(*_elb("ApplicationListener.fromLookup", "ApplicationListener.fromApplicationListenerAttributes"))
def _looked_up(app: Synthesis, given: Arguments) -> Value:
    listener = _Listener(app, given)
    listener.attributes({})
    return listener


@makes(*_elb("ApplicationListenerRule"))
def _rule(app: Synthesis, given: Arguments) -> Value:
    options = given.options(2)
    listener = next(iter(of_type(options["listener"], _Listener)), None) or _Listener(app, given.passing())
    return listener.add_rule(given, options["targetGroups"])


@makes(*_elb("ApplicationTargetGroup", "NetworkTargetGroup"))
class _Group(_Attributed):
    def build(self) -> None:
        self._targets: list[Value] = []
        values = {DRAIN_KEY: self.option("deregistrationDelay")}
        if (cookie := self.options["stickinessCookieDuration"]) and truth(cookie):
            values |= {
                "stickiness.enabled": Value(True, cookie.place),
                "stickiness.type": Value("lb_cookie", cookie.place),
            }
        own = {"TargetType": self.options["targetType"], "Targets": Value(self._targets, self.place)}
        self.declare(_V2 + "TargetGroup", {**own, "TargetGroupAttributes": self.attributes(values)})
        self.do_add_target(self.given.passing(*self.options["targets"].items))

    def do_add_target(self, given: Arguments) -> None:
        for target in given.positional:
            name, made = described(target) or ("", given)
            for service in of_type(made.at(0) if name == "target" else target, Service):
                service.join(self, made.at(1) if name == "target" else Value(None, given.place))
            if name == "lambdatarget":
                self.override(["TargetType"], Value("lambda", target.place))
            self._targets.append(shaped({"Id": target}, given.place))


@makes("ecs_patterns.ApplicationLoadBalancedFargateService", "ecs_patterns.ApplicationLoadBalancedEc2Service")
class _Pattern(Construct):
    def balancer_class(self) -> type[Balancer]:
        return Balancer

    def build(self) -> None:
        options, given, app = self.options, self.given, self.app
        self._balancer = options["loadBalancer"] or self.balancer_class()(app, self.child(given, "LB", options))
        self._task = options["taskDefinition"] or self._own_task(options["taskImageOptions"])
        self._service = Service(app, self.child(given, "Service", {"taskDefinition": self._task}))
        is_secure = options["certificate"] or options["listenerCertificate"] or options["protocol"].text == "HTTPS"
        port = options["listenerPort"] or (
            opaque(self.place) if options["certificate"].choices else 443 if is_secure else 80
        )
        settings = {"port": port, "certificates": [options["listenerCertificate"]] if is_secure else None}
        kind = _Listener if self.balancer_class() is Balancer else _NetworkListener
        self._listener = kind(app, self.child(given, "LB/PublicListener", settings))
        self._listener.attach(self._balancer)
        targets = shaped({"targets": [self._service]}, self.place)
        self._group = self._listener.do_add_targets(given.passing(Value("ECS", self.place), targets))

    def _own_task(self, options: Value) -> Value:
        task = Task(self.app, self.child(self.given, "TaskDef", {}))
        container = {name: options[name] for name in ("image", "environment", "command", "entryPoint")}
        port = {"portMappings": [{"containerPort": options["containerPort"] or 80}]}
        name = options["containerName"] or Value("web", self.place)
        task.do_add_container(self.given.passing(name, shaped({**container, **port}, self.place)))
        return task

    def get_load_balancer(self) -> Value:
        return self._balancer

    def get_listener(self) -> Value:
        return self._listener

    def get_target_group(self) -> Value:
        return self._group

    def get_service(self) -> Value:
        return self._service

    def get_task_definition(self) -> Value:
        return self._task


@makes("ecs_patterns.NetworkLoadBalancedFargateService", "ecs_patterns.NetworkLoadBalancedEc2Service")
class _NetworkPattern(_Pattern):
    def balancer_class(self) -> type[Balancer]:
        return _NetworkBalancer
