"""Signs of load balancers, and of what stands in their place, that cannot be read. A report names them."""

import re
from collections.abc import Iterator

from sselint.model import InputError, Problem, Span
from sselint.model.regexes import lazy_regex
from sselint.platforms.aws.elb import resource_types as types
from sselint.sources.candidates import DOCUMENT_SUFFIXES, candidates
from sselint.sources.project import Project
from sselint.sources.resource import TypeFilter

_TEMPLATE_SUFFIXES = tuple(
    suffix + engine
    for suffix in (*DOCUMENT_SUFFIXES, ".tf", ".template")
    for engine in (".j2", ".jinja", ".jinja2", ".erb", ".tpl", ".tmpl", ".tftpl")
)
_REMOTE_SOURCE = lazy_regex(r'^[ \t]*+source[ \t]*+=[ \t]*+"([^".][^"?\n]*+)', re.MULTILINE)
_BALANCER_NAME = lazy_regex(r"[/_-](?:[aen]?lb|load[-_]?balancer)(?:/aws|\.git)?$")
_FRONT_NAME = lazy_regex(r"(?:cloudfront|cdn|api-?gateway(?:-v2)?|ingress)(?:/aws|\.git)?$")
# Those of Google Cloud and Azure that a platform would judge in a plan.
_HOSTED_NAME = lazy_regex(
    r"(?i)\A(?=.*(?:google|azure))(?=.*(?:lb-http|cloud-run|app(?:lication)?-?(?:gateway|gw)|front-?door|cdn-profile))"
)
_FRONTS = (
    *("aws_cloudfront_distribution", "aws_api_gateway_rest_api", "aws_apigatewayv2_api", "aws_lambda_function_url"),
    *("AWS::CloudFront::Distribution", "AWS::ApiGateway::RestApi", "AWS::ApiGatewayV2::Api", "AWS::Lambda::Url"),
    *("AWS::Serverless::Api", "AWS::Serverless::HttpApi", "cloudflare_ruleset"),
)
# The modules that are read, and those of other clouds.
_NOT_MISSED = lazy_regex(
    r"terraform-aws-modules/(?:terraform-aws-)?(?:alb|cloudfront|apigateway-v2)|azure|google|gcp|alicloud|oci\b",
    re.IGNORECASE,
)


def unrendered_templates(project: Project) -> Iterator[Problem]:
    kinds = {"a load balancer": TypeFilter((*types.BALANCERS, *types.CLASSICS))}
    if not project.sole_platform:
        kinds["a CDN or an API gateway"] = TypeFilter(_FRONTS)
    for source in candidates(project, _TEMPLATE_SUFFIXES, (b"AWS::", b"aws_", b"cloudflare_")):
        for what, wanted in kinds.items():
            if source.path not in project.named and wanted.is_declared(source.text):
                yield Problem(f"not checked: an unrendered template holds {what}; lint its output", source.name)


def remote_modules(project: Project) -> Iterator[Problem]:
    """A source can hold a token, so it is not quoted."""
    kinds = {"a load balancer": _BALANCER_NAME}
    if not project.sole_platform:
        kinds["a CDN, an API gateway or an ingress"] = _FRONT_NAME
        kinds["a proxy of Google Cloud or Azure"] = _HOSTED_NAME
    for source in candidates(project, (".tf", ".tofu"), (b"module",)):
        for match in _REMOTE_SOURCE.finditer(source.text):
            for what, name in kinds.items():
                if name.search(match[1]) and (name is _HOSTED_NAME or not _NOT_MISSED.search(match[1])):
                    message = (
                        f"not checked: this remote module seems to make {what}; lint the plan (terraform show -json)"
                    )
                    yield InputError(message, Span(source, *match.span(1))).problem
