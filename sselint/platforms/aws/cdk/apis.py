"""API Gateway's REST and HTTP APIs."""

from __future__ import annotations

from sselint.platforms.aws.cdk.constructs import (
    Construct,
    Made,
    Synthesis,
    described,
    in_seconds,
    makes,
    option,
    scaled,
)
from sselint.platforms.aws.cdk.objects import Arguments, of_type, opaque, text_of, truth
from sselint.sources.resource import shaped
from sselint.sources.values import Value

_PROXY = "{proxy+}"


@makes("apigateway.RestApi", "apigateway.SpecRestApi")
class RestApi(Construct):
    def build(self) -> None:
        options = self.options
        how, definition = described(options["apiDefinition"]) or ("", self.given)
        types = options["endpointTypes"] or options["endpointConfiguration"]["types"]
        properties = {
            "EndpointConfiguration": {"Types": types},
            "StageName": options["deployOptions"]["stageName"] or "prod",
            "Body": definition.at(0, "definition") if how.endswith("frominline") else None,
            "BodyS3Location": self.app.located(definition.at(0, "file")) if how.endswith("fromasset") else None,
        }
        self.declare("ApiGateway::RestApi", properties)
        self.root = _Path(self, self.given, Value("", self.place), options["defaultIntegration"])
        if base := options["domainName"]["basePath"]:
            self.map_to(base, self.given)

    def map_to(self, base: Value, given: Arguments) -> None:
        self.app.add("ApiGateway::BasePathMapping", f"{self.path}/Map", given, {"RestApiId": self, "BasePath": base})

    def do_add_domain_name(self, given: Arguments) -> Value:
        self.map_to(given.options(1)["basePath"], given)
        return opaque(given.region, [self])

    def get_root(self) -> Value:
        return self.root


@makes("apigateway.BasePathMapping")
class _BasePath(Construct):
    def build(self) -> None:
        for api in of_type(self.options["restApi"], RestApi):
            api.map_to(self.options["basePath"], self.given)


@makes("apigateway.LambdaRestApi")
class _LambdaRestApi(RestApi):
    def build(self) -> None:
        super().build()
        options = self.options
        made = Made(self.app, self.given.passing(options["handler"], options["integrationOptions"]))
        self.root.default = options["defaultIntegration"] or made.but(kind="apigateway.lambdaintegration")
        if options["proxy"].absent or truth(options["proxy"]) is not False:
            self.root.do_add_proxy(self.given.passing())


class _Path(Made):
    """One of a REST API's resources."""

    def __init__(self, api: RestApi, given: Arguments, path: Value, default: Value) -> None:
        super().__init__(api.app, given)
        self.default = default
        self._api = api
        self._path = path
        self._below: dict[str, _Path] = {}
        self._methods: set[str] = set()
        shown = f"{api.path}{path.partial or '/'}"
        self._link = self.app.link(
            self.app.add("ApiGateway::Resource", shown, given, {"path": path if path.partial else "/"})
        )

    def below(self, part: Value, given: Arguments, options: Value) -> _Path:
        if part.text is None or part.text not in self._below:
            path = text_of([self._path, Value("/", part.place), part], part.place)
            self._below[part.partial] = _Path(self._api, given, path, options["defaultIntegration"] or self.default)
        return self._below[part.partial]

    def do_add_resource(self, given: Arguments) -> Value:
        return self.below(given.at(0, "path_part"), given, given.options(1))

    def do_get_resource(self, given: Arguments) -> Value:
        part = given.at(0, "path_part")
        return opaque(given.region) if part.text is None else self._below.get(part.text) or Value(None, given.region)

    def do_resource_for_path(self, given: Arguments) -> Value:
        path, found = given.at(0, "path"), self
        for part in [path] if path.text is None else [path.but(data=one) for one in path.text.split("/") if one]:
            found = found.below(part, given, Value(None, given.place))
        return found

    def do_add_proxy(self, given: Arguments) -> Value:
        options = given.options(0)
        proxy = self.below(Value(_PROXY, given.place), given, options)
        if options["anyMethod"].absent or truth(options["anyMethod"]) is not False:
            for taker in (proxy, self) if not self._path.partial and "ANY" not in self._methods else (proxy,):
                taker.do_add_method(given.passing(Value("ANY", given.place)))
        return proxy

    def do_add_method(self, given: Arguments) -> Value:
        verb, integration = given.at(0, "http_method"), given.at(1, "integration") or given.at(1, "target")
        self._methods.add(verb.partial)
        method = Construct(self.app, self._api.child(given, f"{self._path.partial}/{verb.partial}"[1:], {}))
        properties = {"RestApiId": self._api, "ResourceId": self._link, "HttpMethod": verb}
        method.declare("ApiGateway::Method", {**properties, "Integration": _integration(integration or self.default)})
        return method


def _integration(value: Value) -> Value:
    name, given = described(value) or ("", None)
    if value.absent or name in ("mockintegration", "stepfunctionsintegration.startexecution", "sagemakerintegration"):
        return shaped({"Type": "MOCK"}, value.place)
    if given is None or name not in ("lambdaintegration", "httpintegration", "awsintegration", "integration"):
        return opaque(value.place, [value])
    own = given.options(name in ("lambdaintegration", "httpintegration"))
    options = own if name == "lambdaintegration" else own["options"]
    mode = option(options, "responseTransferMode", given)
    is_proxy = truth(own["proxy"]) if own["proxy"] else name != "awsintegration"
    family = "HTTP" if name == "httpintegration" else "AWS"
    kind = own["type"] if name == "integration" else None if is_proxy is None else family + "_PROXY" * is_proxy
    if name == "lambdaintegration":
        action = "" if mode.unknown else "/response-streaming-invocations" if mode.text == "STREAM" else "/invocations"
        uri = text_of([given.at(0, "handler"), Value(action, given.place)], given.place)
    else:
        uri = given.at(0, "url") if name == "httpintegration" else own["uri"] or own["path"]
    return shaped({"Type": kind, "Uri": uri, "ResponseTransferMode": mode, **_timeout(options)}, given.place)


def _timeout(options: Value) -> dict[str, Value]:
    seconds = in_seconds(options["timeout"])
    return {"TimeoutInMillis": seconds and scaled(seconds, 1000)}


@makes("apigateway.Method")
def _method(app: Synthesis, given: Arguments) -> Value:
    options = given.options(2)
    paths = of_type(options["resource"], _Path)
    made = [path.do_add_method(given.passing(options["httpMethod"], options["integration"])) for path in paths]
    return next(iter(made), None) or Construct(app, given)


@makes("apigatewayv2.HttpApi")
class HttpApi(Construct):
    def build(self) -> None:
        self.declare("ApiGatewayV2::Api", {"ProtocolType": "HTTP"})
        if integration := self.options["defaultIntegration"]:
            self.route(Value("$default", self.place), integration, self.given)

    def do_add_routes(self, given: Arguments) -> None:
        options = given.options(0)
        for verb in options["methods"].items or [Value("ANY", given.place)]:
            self.route(_route_key(verb, options["path"]), options["integration"], given)

    def do_add_stage(self, given: Arguments) -> None:
        stage = {"ApiId": self, "StageName": given.options(1)["stageName"]}
        self.app.add("ApiGatewayV2::Stage", f"{self.path}/Stage", given, stage)

    def route(self, key: Value, integration: Value, given: Arguments) -> None:
        name, made = described(integration) or ("", given.passing())
        target = made.at(1, "handler") or made.at(1, "listener") or made.at(1, "url")
        properties = {
            "ApiId": self,
            "IntegrationType": "AWS_PROXY" if "lambda" in name else "HTTP_PROXY" if name else None,
            "IntegrationSubtype": name if "sqs" in name or "stepfunctions" in name or "eventbridge" in name else None,
            "IntegrationUri": target,
            **_timeout(made.options(2)),
        }
        path = f"{self.path}/{key.partial.replace(' ', '')}"
        behind = self.app.link(self.app.add("ApiGatewayV2::Integration", f"{path}/Integration", given, properties))
        self.app.add("ApiGatewayV2::Route", path, given, {"ApiId": self, "RouteKey": key, "Target": behind})


def _route_key(verb: Value, path: Value) -> Value:
    return text_of([verb, Value(" ", path.place), path], path.place)


@makes("apigatewayv2.HttpRoute")
class _HttpRoute(Construct):
    def build(self) -> None:
        key = self.options["routeKey"]
        if made := described(key):
            key = _route_key(made[1].at(1, "method") or Value("ANY", key.place), made[1].at(0, "path"))
        for api in of_type(self.options["httpApi"], HttpApi):
            api.route(
                key.but(data="$default") if key.text == "DEFAULT" else key, self.options["integration"], self.given
            )
