"""The names that a CDK app imports from packages: aws-cdk-lib's constructs, and what else is known."""

import re
from importlib import import_module

from sselint.model.regexes import lazy_regex
from sselint.platforms.aws.cdk.builtins import merged, standard
from sselint.platforms.aws.cdk.constructs import MAKERS, Construct, LowLevel, Made, Synthesis
from sselint.platforms.aws.cdk.objects import Arguments, Object, fold, of_type, opaque
from sselint.sources.resource import shaped
from sselint.sources.values import Place, Value

for _module in ("apis", "balancers", "distributions", "functions"):
    import_module(f"{__package__}.{_module}")

_PACKAGE = lazy_regex(r"(?:aws-cdk-lib|@aws-cdk|aws_cdk|constructs)(?:\.core)?(?:\.aws[-_]|\.|$)")
# Python has a class for each shape of options that TypeScript writes as an object.
_STRUCT = lazy_regex(r"(?:options|props|property|config|configuration|mapping|behavior|targetgroup|environment)$")
_ONLY_READS = lazy_regex(r"(?i)console|print|log|dump|assert|valid")
_READING = ["GET", "HEAD"]
_METHODS = {"all": [*_READING, "OPTIONS", "PUT", "PATCH", "POST", "DELETE"], "gethead": _READING}
_METHODS["getheadoptions"] = [*_READING, "OPTIONS"]
# Any other constant stands for its own name.
_CONSTANTS: dict[str, object] = {
    **{f"cloudfront.allowedmethods.allow{name}": methods for name, methods in _METHODS.items()},
    **{f"cloudfront.cloudfrontallowedmethods.{name}": methods for name, methods in _METHODS.items()},
}
_LOW_LEVEL = {
    "ElasticLoadBalancingV2": ("LoadBalancer", "Listener", "ListenerRule", "TargetGroup"),
    "ElasticLoadBalancing": ("LoadBalancer",),
    "CloudFront": ("Distribution", "CachePolicy"),
    "Lambda": ("Function", "Url", "Alias", "Version"),
    "ApiGateway": ("RestApi", "Resource", "Method", "Stage", "Deployment", "BasePathMapping"),
    "ApiGatewayV2": ("Api", "Route", "Integration", "Stage", "ApiMapping"),
    "ECS": ("Service", "TaskDefinition"),
}
MAKERS.update(
    {
        fold(f"{service}.cfn{name}"): LowLevel.of(f"{service}::{name}")
        for service, names in _LOW_LEVEL.items()
        for name in names
    }
)


def library(app: Synthesis, path: str, place: Place) -> Value:
    """What a dotted name stands for that the app does not define."""
    package = _PACKAGE.match(path)
    if package is None:
        known = standard(app.run, path, place)
        return _Name(app, path, "", place) if known is None else known
    kind, last = fold(re.sub(r"[-_]alpha\b", "", path[package.end() :])), path.rpartition(".")[2]
    if not (last.isupper() and "." in kind) or kind.startswith("aws."):
        return _Name(app, path, kind, place)
    if kind.startswith("lambda.runtime."):
        return Value(re.sub(r"(?<=[a-z])\.", "", last.lower().replace("_", ".")), place)
    return shaped(_CONSTANTS.get(kind, last), place)


class _Name(Object):
    # A constant of a package may be anything.
    exists = False

    def __init__(self, app: Synthesis, path: str, kind: str, place: Place) -> None:
        super().__init__(place)
        self._app = app
        self._path = path[:300]
        self._kind = kind

    def member(self, name: str, place: Place) -> Value:
        return library(self._app, f"{self._path}.{name}", place)

    def call(self, given: Arguments) -> Value:
        kind = self._kind
        if kind in MAKERS:
            made = MAKERS[kind](self._app, given)
        elif not kind:
            if given.is_statement and given.positional and not _ONLY_READS.search(self._path):
                merged(self._app.run, given.positional[0], [opaque(given.region)])
            return opaque(given.region, given.all)
        elif (
            kind in ("app", "stack.of")
            or of_type(given.at(0, "scope"), Construct)
            or (given.at(1, "id").text and kind in ("stack", "construct", "stage"))
        ):
            made = Construct(self._app, given)
        elif not given.positional and _STRUCT.search(kind):
            return given.named.but(place=given.region)
        else:
            made = Made(self._app, given)
            made.exists = not kind.startswith(("fn.", "token.", "lazy."))
        if isinstance(made, Made):
            made.kind = made.kind or kind
        return made
