const cdk = require("aws-cdk-lib");
const { aws_apigateway: rest, aws_apigatewayv2: http, aws_lambda: lambda } = cdk;
const { HttpLambdaIntegration } = require("aws-cdk-lib/aws-apigatewayv2-integrations");

exports.Functions = class extends cdk.Stack {
  constructor(scope, id) {
    super(scope, id);
    this.made("Plain").addFunctionUrl();
    this.made("Python", { runtime: lambda.Runtime.PYTHON_3_12, timeout: cdk.Duration.minutes(2) }).addFunctionUrl({
      invokeMode: lambda.InvokeMode.RESPONSE_STREAM,
    });
    const adapted = this.made("Adapted", { environment: { AWS_LWA_PORT: "8000" }, timeout: cdk.Duration.seconds(11) });
    new lambda.CfnUrl(this, "Url", { targetFunctionArn: adapted.functionArn, authType: "NONE", invokeMode: "RESPONSE_STREAM" });

    new rest.LambdaRestApi(this, "All", { handler: this.made("Behind", { timeout: cdk.Duration.seconds(12) }) });
    const edge = new rest.RestApi(this, "Edge");
    const regional = new rest.RestApi(this, "Regional", { endpointTypes: [rest.EndpointType.REGIONAL] });
    const streaming = this.made("Streaming", { timeout: cdk.Duration.seconds(13) });
    const responseTransferMode = rest.ResponseTransferMode.STREAM;
    [edge, regional].forEach((api) => {
      api.root.addResource("a").addMethod("GET", new rest.LambdaIntegration(streaming, { responseTransferMode }));
    });
    const options = { responseTransferMode, timeout: cdk.Duration.minutes(2) };
    regional.root.resourceForPath("/b").addMethod("POST", new rest.HttpIntegration("https://b.example.test", { options }));
    const overridden = regional.root.addResource("c").addMethod("GET", new rest.LambdaIntegration(streaming));
    overridden.node.defaultChild.addPropertyOverride("Integration.ResponseTransferMode", "STREAM");

    const integration = new HttpLambdaIntegration("Short", this.made("Short", { timeout: cdk.Duration.seconds(14) }));
    new http.HttpApi(this, "Http").addRoutes({ path: "/b", methods: [http.HttpMethod.POST], integration });
  }

  made(id, more = {}) {
    const code = lambda.Code.fromInline("pass");
    return new lambda.Function(this, id, { runtime: lambda.Runtime.NODEJS_22_X, handler: "index.handler", code, ...more });
  }
};
