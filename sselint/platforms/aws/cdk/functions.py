"""Lambda functions and their URLs."""

from sselint.platforms.aws.cdk.constructs import Construct, Synthesis, described, makes
from sselint.platforms.aws.cdk.objects import Arguments, Names, of_type
from sselint.sources.resource import shaped
from sselint.sources.values import Value


@makes("lambda.Function", "lambda.SingletonFunction", "lambda.DockerImageFunction")
@makes("lambda_nodejs.NodejsFunction", "lambda_python.PythonFunction", "lambda_go.GoFunction")
class Function(Construct):
    def build(self) -> None:
        options, place = self.options, self.given.place
        how, code = described(options["code"]) or ("", self.given.passing())
        self._variables = Names(self.app.run.branch)
        self._variables.update(options["environment"].entries)
        rest = options["environment"] if options["environment"].unknown else options["environment"].rest
        self._layers = list(options["layers"].items)
        properties = {
            "FunctionName": options["functionName"],
            "Timeout": self.option("timeout"),
            "Runtime": options["runtime"],
            "Environment": {"Variables": Value(self._variables, place).but(rest=rest)},
            "Layers": Value(self._layers or None, place),
            "PackageType": "Image" if "image" in how or "ecr" in how else None,
            "EntryFile": self.app.located(options["entry"]),
            "Code": self.app.located(code.at(0, "path")) if how.endswith(".fromasset") else None,
            "InlineCode": "inline" if how.endswith(".frominline") else None,
        }
        resource = self.declare("Lambda::Function", properties)
        if how.endswith(("imageasset", "assetimage")):
            built = code.options(1)
            metadata = {
                "DockerContext": self.app.located(code.at(0, "directory")),
                "Dockerfile": built["file"] or "Dockerfile",
                "DockerBuildTarget": built["target"],
            }
            resource.template = shaped({"Resources": {resource.name: {"Metadata": metadata}}}, place)

    def do_add_environment(self, given: Arguments) -> Value:
        self.app.run.store(self._variables, given.at(0, "key").partial, given.at(1, "value"), Value(None, given.place))
        return self

    def do_add_layers(self, given: Arguments) -> None:
        self._layers += given.positional
        if self.resource and isinstance(properties := self.resource.values.data, dict):
            properties["Layers"] = Value(self._layers, given.place)

    def do_add_function_url(self, given: Arguments) -> Value:
        url = Construct(self.app, self.child(given, "FunctionUrl", given.options(0)))
        url.declare("Lambda::Url", {"TargetFunctionArn": self, "InvokeMode": url.option("invokeMode")})
        return url

    def do_add_alias(self, given: Arguments) -> Value:
        return self

    def get_current_version(self) -> Value:
        return self

    get_latest_version = get_current_version


@makes("lambda.FunctionUrl")
def _function_url(app: Synthesis, given: Arguments) -> Value:
    url = Construct(app, given)
    url.declare("Lambda::Url", {"TargetFunctionArn": url.options["function"], "InvokeMode": url.option("invokeMode")})
    return url


@makes("lambda.Alias", "lambda.Version")
def _qualified(app: Synthesis, given: Arguments) -> Value:
    options = given.options(2)
    return next(iter(of_type(options["version"] or options["lambda"], Function)), None) or Construct(app, given)


@makes("lambda.LayerVersion.fromLayerVersionArn")
def _layer(app: Synthesis, given: Arguments) -> Value:
    return given.at(2, "layer_version_arn")
