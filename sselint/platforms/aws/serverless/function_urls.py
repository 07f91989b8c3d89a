"""Function URLs: resources of their own, or settings of a SAM function or of the registry module."""

from collections.abc import Iterator

from sselint.platforms.aws.serverless.functions import LAMBDA_MODULE, SAM_FUNCTION
from sselint.platforms.aws.serverless.inventory import Inventory
from sselint.platforms.aws.serverless.triggers import FunctionUrl, field_of
from sselint.platforms.aws.spelling import spelt
from sselint.sources.resource import heading
from sselint.sources.values import Reference


def function_urls(inventory: Inventory) -> Iterator[FunctionUrl]:
    for resource in inventory.of_type("aws_lambda_function_url", "AWS::Lambda::Url"):
        target = resource["TargetFunctionArn"] or resource["function_name"]
        mode = field_of(resource.values, spelt(resource, "invoke_mode"))
        yield FunctionUrl(resource, resource.span, mode, target, inventory.function(target, resource.scope))
    for resource in inventory.of_type(SAM_FUNCTION):
        if config := resource["FunctionUrlConfig"]:
            span = heading(config) if config.syntax else resource.span
            url = FunctionUrl(resource, span, field_of(config, "InvokeMode"), config, inventory.functions[resource])
            # The logical id that SAM gives the URL.
            url.aliases = {*url.aliases, Reference(resource.scope, f"{resource.name}Url").key}
            yield url
    for resource in inventory.of_type(LAMBDA_MODULE):
        if (switch := resource["create_lambda_function_url"]) and switch.flag is not False:
            mode = field_of(resource.values, "invoke_mode")
            yield FunctionUrl(resource, switch.span, mode, switch, inventory.functions[resource])
