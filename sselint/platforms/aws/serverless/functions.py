"""Lambda functions, however they are declared."""

from collections.abc import Sequence
from functools import cached_property

from sselint.model import Hop, Setting, Span
from sselint.model.regexes import lazy_regex
from sselint.platforms.aws.serverless.defaults import FUNCTION_MAX_TIMEOUT, FUNCTION_TIMEOUT
from sselint.platforms.aws.spelling import spelt
from sselint.sources.resource import Resource
from sselint.sources.values import Value

PLATFORM = "serverless"
LAMBDA_MODULE = "module:terraform-aws-modules/lambda/aws"
SAM_FUNCTION = "AWS::Serverless::Function"
FUNCTION_TYPES = ("aws_lambda_function", LAMBDA_MODULE, "AWS::Lambda::Function", SAM_FUNCTION)
NAME_IN_ARN = lazy_regex(r":function:([\w-]+)")


def capped(limit: Setting[float], ceiling: int) -> Setting[float]:
    """A value above the most that AWS allows cannot take effect."""
    if limit.value is None or limit.value <= ceiling:
        return limit
    return limit._replace(value=ceiling, provenance=f"above the maximum of {ceiling}s")


class Function(Hop):
    platform = PLATFORM
    # None where nothing shows that it runs the Lambda Web Adapter.
    adapter_mode: Setting[str] | None = None

    def __init__(self, resource: Resource) -> None:
        super().__init__(f"function {resource.address}", resource.span)
        self.resource = resource
        self.aliases = resource.aliases

    def __getitem__(self, name: str) -> Value:
        return self.resource[spelt(self.resource, name)]

    def regions(self) -> Sequence[Span]:
        return (self.resource.region,)

    @cached_property
    def total_limit(self) -> Setting[float]:
        limit = self["timeout"].setting(spelt(self.resource, "timeout"), FUNCTION_TIMEOUT.value)
        return capped(limit, FUNCTION_MAX_TIMEOUT.value)

    @property
    def variables(self) -> Value:
        if self.resource.type == LAMBDA_MODULE:
            return self["environment_variables"]
        return self["environment"][spelt(self.resource, "variables")]

    @property
    def metadata(self) -> Value:
        """Where SAM keeps how to build the function."""
        return self.resource.template.get("Resources", self.resource.name, "Metadata")

    @property
    def is_image(self) -> bool:
        return self["package_type"].partial.lower() == "image" or bool(self["image_uri"].partial)
