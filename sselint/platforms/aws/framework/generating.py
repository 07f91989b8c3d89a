"""The resources that the framework generates for a service's functions and their events."""

import os
import re
from collections.abc import Callable, Mapping

from sselint.model import Span
from sselint.sources.resource import Resource, block, called, heading, shaped
from sselint.sources.values import LazyEntries, Reference, Value, joined, unknown

_TIMEOUT = 6
_REST_API, _HTTP_API = "ApiGatewayRestApi", "HttpApi"
_HANDLER_SUFFIXES = (".ts", ".js", ".mjs", ".cjs", ".mts", ".py")


def _normalised(name: str) -> str:
    name = name.replace("-", "Dash").replace("_", "Underscore")
    return name[:1].upper() + name[1:]


def _path_id(path: str) -> str:
    parts = (re.sub(r"\{(.*)\}", r"\1Var", part.lower().replace("-", "Dash")) for part in path.split("/"))
    return "".join(_normalised(re.sub(r"[^0-9A-Za-z]", "", part)) for part in parts)


def merged(value: Value) -> dict[str, Value]:
    """A section may be a list of mappings, one for each file that it is split into."""
    return {key: entry for part in value.items for key, entry in part.entries.items()}


class Generator:
    """Resources have the framework's own logical ids, by which `resources` refers to them and overrides them."""

    def __init__(self, config: Value, scope: str, stage: Value, convert: Callable[[Value], Value]) -> None:
        """`convert` reads a value that may hold CloudFormation's functions."""
        self._provider = config["provider"]
        self._scope = scope
        self._stage = stage
        self._convert = convert
        self._home = os.path.dirname(config.span.source.path or "")
        self._functions = merged(config["functions"])
        self.resources: dict[str, Resource] = {}
        for name, function in self._functions.items():
            self._function(_normalised(name), function)

    def _add(self, kind: str, name: str, written: Value, properties: Mapping[str, object]) -> Value:
        """Returns a reference to it."""
        literal = written.as_written or written
        span = heading(literal)
        if name not in self.resources:
            values = shaped(properties, span)
            self.resources[name] = Resource(
                f"AWS::{kind}", name, name, self._scope, "cloudformation", span.source, values, span, block(literal)
            )
        return self._link(name, span)

    def _link(self, name: str, place: Span, attribute: str = "") -> Value:
        reference = Reference(self._scope, name, attribute)
        return unknown(place, "known only once the service is deployed").but(refs=(reference,))

    def _function(self, name: str, written: Value) -> None:
        own, shared = written["environment"], self._provider["environment"]
        names = dict.fromkeys([*shared.entries, *own.entries])
        variables = own.but(data=LazyEntries(names, lambda key: own[key] or shared[key])) if names else own
        layers = (written["layers"] or self._provider["layers"]).items
        image = self._provider.get("ecr", "images", (written["image"]["name"] or written["image"]).partial)
        properties = {
            "Timeout": called("timeout", self._timeout(written)),
            "Runtime": None if written["image"] else written["runtime"] or self._provider["runtime"],
            "Environment": {"Variables": variables.but(rest=shared if shared.unknown else None)},
            "Layers": [self._convert(layer) for layer in layers] or None,
            "PackageType": "Image" if written["image"] else None,
            **self._code(written["handler"].partial),
        }
        function = self._add("Lambda::Function", f"{name}LambdaFunction", written, properties)
        if context := image["path"].text:
            built = {"DockerContext": os.path.join(self._home, context), "Dockerfile": image["file"] or "Dockerfile"}
            resource = self.resources[f"{name}LambdaFunction"]
            resource.template = shaped({"Resources": {resource.name: {"Metadata": built}}}, resource.span)
        if (url := written["url"]) and url.flag is not False:
            mode = called("invokeMode", url["invokeMode"])
            self._add(
                "Lambda::Url", f"{name}LambdaFunctionUrl", url, {"TargetFunctionArn": function, "InvokeMode": mode}
            )
        for event in written["events"].items:
            if http := event["http"]:
                self._rest_route(http, function)
            elif http := event["httpApi"]:
                self._http_route(name, http, function)
            elif alb := event["alb"]:
                self._balancer_rule(name, alb)

    def _timeout(self, function: Value) -> Value:
        """A fix gives the function a timeout of its own, since the provider's serves all."""
        own, shared = function["timeout"], self._provider["timeout"]
        if own:
            return own
        if shared:
            return shared.but(provenance=shared.provenance or "from the provider", vacancy=own.vacancy)
        place = heading(function.as_written or function)
        return Value(_TIMEOUT, place).but(provenance="timeout is not set, so the default applies", vacancy=own.vacancy)

    def _code(self, handler: str) -> dict[str, object]:
        """All functions share one package, so only the handler tells whose a stream is."""
        if len(self._functions) == 1:
            return {"Code": self._home}
        module = handler.rpartition(".")[0]
        stems = (os.path.normpath(os.path.join(self._home, one)) for one in (module, module.replace(".", "/")))
        files = (stem + suffix for stem in stems for suffix in _HANDLER_SUFFIXES)
        return {"EntryFile": next(filter(os.path.isfile, files), None) if "\0" not in module else None}

    def _rest_route(self, event: Value, function: Value) -> None:
        gateway = self._provider["apiGateway"]
        endpoint = {"Types": [self._provider["endpointType"]]}
        if gateway["restApiId"]:
            api = self._convert(gateway["restApiId"])
        else:
            own = {"EndpointConfiguration": endpoint, "StageName": self._stage}
            api = self._add("ApiGateway::RestApi", _REST_API, self._provider, own)
        verb, path = _address(event)
        spelt, place = "/" + path.partial.strip("/"), event.span
        written = {"path": path if path.unknown else spelt}
        resource = self._add("ApiGateway::Resource", f"ApiGatewayResource{_path_id(spelt)}", event, written)
        named = event["integration"].partial.upper().replace("-", "_").replace("LAMBDA", "AWS")
        kind = None if event["integration"].unknown else named or ("AWS" if event["async"].flag else "AWS_PROXY")
        timeout, shared = event["timeoutInMillis"], gateway["timeoutInMillis"]
        integration = {
            "Type": kind,
            # The framework picks the URI that goes with the mode.
            "Uri": event["request"]["uri"] if (kind or "").startswith("HTTP") else function,
            "ResponseTransferMode": called("response.transferMode", event["response"]["transferMode"]),
            "TimeoutInMillis": called("timeoutInMillis", timeout or shared.but(vacancy=timeout.vacancy)),
        }
        name = f"ApiGatewayMethod{_path_id(spelt)}{verb.partial.capitalize()}"
        method = {
            "RestApiId": api,
            "ResourceId": resource,
            "HttpMethod": verb,
            "Integration": shaped(integration, place),
        }
        self._add("ApiGateway::Method", name, event, method)

    def _http_route(self, name: str, event: Value, function: Value) -> None:
        api = self._convert(self._provider["httpApi"]["id"])
        api = api or self._add("ApiGatewayV2::Api", _HTTP_API, self._provider, {"ProtocolType": "HTTP"})
        verb, path = _address(event)
        key = joined(
            [verb.but(data="ANY") if verb.partial in ("*", "") else verb, Value(" ", event.place), path], event.place
        )
        if "*" in (event.text, path.text):
            key = Value("$default", event.place)
        own = {"ApiId": api, "IntegrationType": "AWS_PROXY", "IntegrationUri": function}
        target = self._add("ApiGatewayV2::Integration", f"HttpApiIntegration{name}", event, own)
        route = {"ApiId": api, "RouteKey": key, "Target": target}
        self._add("ApiGatewayV2::Route", f"HttpApiRoute{_path_id(key.partial)}", event, route)

    def _balancer_rule(self, name: str, event: Value) -> None:
        group = self._add(
            "ElasticLoadBalancingV2::TargetGroup", f"{name}AlbTargetGroup", event, {"TargetType": "lambda"}
        )
        fields = {"path": "path-pattern", "host": "host-header", "method": "http-request-method"}
        tests = event["conditions"].entries.items()
        rule = {
            "ListenerArn": self._convert(event["listenerArn"]),
            "Priority": event["priority"],
            "Conditions": [{"Field": fields.get(key, "other"), "Values": test} for key, test in tests],
            "Actions": [{"Type": "forward", "TargetGroupArn": group}],
        }
        self._add(
            "ElasticLoadBalancingV2::ListenerRule", f"{name}AlbListenerRule{event['priority'].partial}", event, rule
        )


def _address(event: Value) -> tuple[Value, Value]:
    """An event's method and path, which may be one string."""
    if event.text is None:
        return event["method"], event["path"]
    verb, _, path = event.text.strip().partition(" ")
    return Value(verb, event.place), Value(path.strip(), event.place)


def overridden(generated: Value, written: Value) -> Value:
    """Mappings merge key by key, and otherwise what is written wins."""
    if not (generated.is_mapping and written.is_mapping):
        return written or generated
    keys = dict.fromkeys([*generated.entries, *written.entries])
    return generated.but(data=LazyEntries(keys, lambda key: overridden(generated[key], written[key])))
