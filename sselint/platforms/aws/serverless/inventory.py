"""The serverless resources of a project, and the links between them."""

from collections.abc import Iterable, Sequence
from itertools import chain

from sselint.model import Span
from sselint.model.index import grouped
from sselint.platforms.aws.serverless.functions import FUNCTION_TYPES, NAME_IN_ARN, Function
from sselint.platforms.aws.serverless.triggers import Address, Api, Field, Integration, Route
from sselint.platforms.aws.spelling import spelt
from sselint.sources.project import Project
from sselint.sources.resource import Resource, ResourceIndex
from sselint.sources.values import Value

_QUALIFIERS = ("aws_lambda_alias", "AWS::Lambda::Alias", "AWS::Lambda::Version")
PATHS = ("aws_api_gateway_resource", "AWS::ApiGateway::Resource")
REST_STAGES = (
    *("aws_api_gateway_stage", "aws_api_gateway_deployment", "aws_api_gateway_base_path_mapping"),
    *("AWS::ApiGateway::Stage", "AWS::ApiGateway::Deployment", "AWS::ApiGateway::BasePathMapping"),
)
HTTP_STAGES = (
    *("aws_apigatewayv2_stage", "aws_apigatewayv2_api_mapping"),
    *("AWS::ApiGatewayV2::Stage", "AWS::ApiGatewayV2::ApiMapping"),
)
# The types that matter only where there is an API or a function URL.
SUPPORTING = (
    *("aws_lambda_function", "AWS::Lambda::Function", "aws_api_gateway_method"),
    *(*_QUALIFIERS, *PATHS, *REST_STAGES, *HTTP_STAGES),
)
_LAMBDA_MARKS = (":lambda:", "/invocations", "-invocations")


class Inventory:
    def __init__(self, project: Project, resources: Sequence[Resource]) -> None:
        self.project = project
        self.index = ResourceIndex(resources)
        self._by_type = grouped((resource.type, resource) for resource in resources)
        self.functions = {resource: Function(resource) for resource in self.of_type(*FUNCTION_TYPES)}
        self._by_name = {
            (resource.scope, name): function
            for resource, function in self.functions.items()
            if (name := function["function_name"].text)
        }

    def of_type(self, *types: str) -> Iterable[Resource]:
        listed = chain.from_iterable(self._by_type.get(name, ()) for name in types)
        # A registry module has a switch of its own, where a resource has `count`.
        return (item for item in listed if not item.type.startswith("module:") or item["create"].flag is not False)

    def one(self, value: Value, *types: str) -> Resource | None:
        """The resource that a value points at. Its own reference comes before those that it took on."""
        for reference in value.refs:
            if found := self.index.find(Value(None, value.place).but(refs=(reference,)), *types):
                return found[0]
        return next(iter(self.index.find(value, *types)), None)

    def function(self, target: Value, scope: str) -> Function | None:
        """The function that a name, an ARN or an integration's URI points at, perhaps through an alias."""
        if qualifier := self.one(target, *_QUALIFIERS):
            target = qualifier[spelt(qualifier, "function_name")]
        if resources := self.index.find(target, *FUNCTION_TYPES):
            return self.functions.get(resources[0]) if len(resources) == 1 else None
        in_arn = NAME_IN_ARN.search(target.partial)
        return self._by_name.get((scope, in_arn[1] if in_arn else target.partial))

    def integration(
        self, owner: Resource, span: Span, kind: Value, target: Value, timeout: Field, mode: Field
    ) -> Integration | None:
        """None for one that API Gateway answers itself, or hands to an AWS service that is not Lambda."""
        name = (kind.text or "").upper()
        # An HTTP integration may name a function too, by its URL, and that is a hop of its own.
        function = None if name.startswith("HTTP") else self.function(target, owner.scope)
        is_lambda = function is not None or any(mark in target.partial for mark in _LAMBDA_MARKS)
        if name == "MOCK" or (name == "AWS" and not is_lambda):
            return None
        return Integration(span, name, target, function, timeout, mode)


class Apis:
    """The APIs of one kind. One that routes name, but no file declares, is made up from how they name it."""

    def __init__(self, inventory: Inventory, types: Sequence[str], route_type: type[Route]) -> None:
        self._inventory = inventory
        self._route_type = route_type
        self._types = types
        self.declared: dict[Resource, Api] = {}
        # Those of which the files give at least one route, even one that leads to no backend.
        self.described: set[Api] = set()
        self._others: dict[tuple[str, str], Api] = {}

    @property
    def all(self) -> list[Api]:
        return [*self.declared.values(), *self._others.values()]

    def of(self, user: Resource, api_id: Value) -> Api:
        if resource := self._inventory.one(api_id, *self._types):
            return self.declared[resource]
        name = api_id.refs[0].address if api_id.refs else api_id.text or "an API that is declared elsewhere"
        return self._others.setdefault((user.scope, name), Api(name, api_id.links))

    def add(self, api: Api, resource: Resource, address: Address, integration: Integration | None) -> None:
        self.described.add(api)
        if integration:
            api.routes.append(self._route_type(api, resource, address, integration))

    def add_prefixes(self, types: Sequence[str], id_name: str, *names: str) -> None:
        """`names` are the settings in which resources of these types give an API a stage or a base path."""
        for resource in self._inventory.of_type(*types):
            prefixes = [resource[name] for name in names if resource[name].partial]
            self.of(resource, resource[spelt(resource, id_name)] or resource["api_id"]).prefixes += prefixes
