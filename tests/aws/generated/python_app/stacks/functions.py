import aws_cdk as cdk
import aws_cdk.aws_apigateway as rest
import aws_cdk.aws_lambda as lambda_
from aws_cdk import aws_apigatewayv2, aws_apigatewayv2_integrations
from constructs import Construct

COMMON = {"runtime": lambda_.Runtime.PYTHON_3_13, "handler": "index.handler"}


class Answer(Construct):
    def __init__(self, scope, name, seconds=None):
        super().__init__(scope, name)
        timeout = cdk.Duration.seconds(seconds) if seconds is not None else None
        self.function = lambda_.Function(self, "Code", code=lambda_.Code.from_inline("pass"), timeout=timeout, **COMMON)


class Functions(cdk.Stack):
    def __init__(self, scope, name):
        super().__init__(scope, name)
        Answer(self, "Buffered", 500).function.add_function_url()
        Answer(self, "Default").function.add_function_url(invoke_mode=lambda_.InvokeMode.RESPONSE_STREAM)
        alias = Answer(self, "Aliased", 33).function.add_alias("live")
        lambda_.FunctionUrl(self, "Url", function=alias, invoke_mode=lambda_.InvokeMode.RESPONSE_STREAM)

        api = rest.RestApi(self, "Rest", endpoint_types=[rest.EndpointType.REGIONAL])
        streamed = rest.LambdaIntegration(
            Answer(self, "Streamed", 120).function,
            response_transfer_mode=rest.ResponseTransferMode.STREAM,
            timeout=cdk.Duration.seconds(110),
        )
        api.root.add_resource("a").add_method("POST", streamed)
        api.root.resource_for_path("/b").add_method("ANY", rest.LambdaIntegration(Answer(self, "Held", 15).function))
        rest.LambdaRestApi(self, "Proxy", handler=Answer(self, "Proxied", 16).function)

        aws_apigatewayv2.HttpApi(self, "Http").add_routes(
            path="/c",
            methods=[aws_apigatewayv2.HttpMethod.GET],
            integration=aws_apigatewayv2_integrations.HttpLambdaIntegration("C", Answer(self, "C", 17).function),
        )
