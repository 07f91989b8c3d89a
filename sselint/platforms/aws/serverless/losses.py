"""What a REST API's route gives up by streaming: API Gateway neither caches nor compresses its responses."""

from sselint.platforms.aws.resources import find_resources
from sselint.platforms.aws.serverless.triggers import ANY, RestRoute
from sselint.platforms.aws.spelling import spelt
from sselint.sources.editing import NotEditable
from sselint.sources.project import Project
from sselint.sources.resource import Resource
from sselint.sources.signs import names_a_stream
from sselint.sources.values import Value

_TYPES = (
    *("aws_api_gateway_rest_api", "aws_api_gateway_stage", "AWS::Serverless::Api"),
    *("AWS::ApiGateway::RestApi", "AWS::ApiGateway::Stage", "AWS::ApiGateway::Deployment"),
)


def api_resources(project: Project) -> list[Resource]:
    return find_resources(project, _TYPES, siblings=True, quiet=_TYPES)


def refuse_loss(route: RestRoute, resources: list[Resource]) -> None:
    """Raises NotEditable where the route takes other requests too, and they would lose one of the two."""
    path = route.path
    if path is not None and not path.endswith("+}") and (route.method not in (None, ANY) or names_a_stream(path)):
        return
    settings = [(route.resource, route.resource.template["Globals"]["Api"])]
    for resource in resources:
        if (resource.aliases | resource[spelt(resource, "rest_api_id")].links) & set(route.api.aliases):
            settings += [(resource, resource.values), (resource, resource["StageDescription"])]
    for resource, values in settings:
        if lost := _feature(resource, values):
            raise NotEditable(
                f"streaming would turn off {lost} for the other requests of {route.name}: "
                "give the stream's path and method a route of their own"
            )


def _feature(resource: Resource, values: Value) -> str:
    cache, size = (values[spelt(resource, name)] for name in ("cache_cluster_enabled", "minimum_compression_size"))
    if cache and cache.flag is not False:
        return f"the cache ({cache.span.place})"
    return f"compression ({size.span.place})" if size and size.text not in ("", "-1") else ""
