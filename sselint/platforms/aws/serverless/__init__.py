"""API Gateway routes and Lambda function URLs, with the functions behind them."""

from sselint.model import Platform
from sselint.platforms.aws.resources import find_resources
from sselint.sources.project import Project

# What a request can reach, or what may hold such a thing.
_FRONTS = (
    *("aws_api_gateway_rest_api", "aws_api_gateway_integration", "aws_lambda_function_url"),
    *("aws_apigatewayv2_api", "aws_apigatewayv2_route", "aws_apigatewayv2_integration"),
    *("module:terraform-aws-modules/lambda/aws", "module:terraform-aws-modules/apigateway-v2/aws"),
    *("AWS::ApiGateway::RestApi", "AWS::ApiGateway::Method", "AWS::Lambda::Url"),
    *("AWS::ApiGatewayV2::Api", "AWS::ApiGatewayV2::Route", "AWS::ApiGatewayV2::Integration"),
    *("AWS::Serverless::Function", "AWS::Serverless::Api", "AWS::Serverless::HttpApi"),
)


def read(project: Project) -> Platform:
    if not find_resources(project, _FRONTS):
        return Platform()
    from sselint.platforms.aws.serverless.inventory import SUPPORTING
    from sselint.platforms.aws.serverless.platform import Serverless

    return Serverless(project, find_resources(project, _FRONTS + SUPPORTING, siblings=True, quiet=SUPPORTING))
