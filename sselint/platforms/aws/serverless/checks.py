"""The rules that are particular to API Gateway and Lambda."""

from typing import Any

from sselint.checks.findings import WHOLE
from sselint.model import Checks, Finding, Kind, Severity, Step, Verdict
from sselint.platforms.aws.serverless.defaults import BUFFERED_RUNTIMES
from sselint.platforms.aws.serverless.forward import is_one_document, streaming_uri
from sselint.platforms.aws.serverless.functions import Function
from sselint.platforms.aws.serverless.triggers import RestRoute, SamRoute

CHECKS: Checks[Step[Any]] = Checks()


@CHECKS.rule("apigateway-stream-uri")
def stream_uri(step: Step[Any]) -> Finding | None:
    route = step.forward.hop
    if not (isinstance(route, RestRoute) and route.streams and route.invokes_buffered):
        return None
    return Finding(
        Severity.ERROR,
        Verdict.CUT,
        f"{route.mode.name} is STREAM, but the URI is Lambda's buffered one",
        route.target.span,
        consequence="API Gateway needs the streaming URI in this mode, so the integration does not work",
        advice=f"use {streaming_uri(route)}",
    )


@CHECKS.rule("lambda-runtime", Kind.BUFFERING)
def runtime(step: Step[Any]) -> Finding | None:
    function = step.forward.hop
    if not (isinstance(function, Function) and step.forward.route.streams) or is_one_document(step.response):
        return None
    name = function["runtime"]
    if not name.partial.startswith(BUFFERED_RUNTIMES.value):
        return None
    # A layer or a wrapper script may bring a runtime client that streams.
    if (
        function.adapter_mode
        or function.is_image
        or function["layers"]
        or function.variables["AWS_LAMBDA_EXEC_WRAPPER"]
    ):
        return None
    return Finding(
        Severity.WARNING,
        Verdict.FRAGILE,
        f"the managed runtime {name.partial} has no streaming handler",
        name.span,
        name.provenance if name.known else "",
        WHOLE,
        "run the app behind the Lambda Web Adapter, or use a custom runtime",
    )


def ignored_sam_mode(route: SamRoute) -> Finding:
    """A fault of the template, whichever routes stream."""
    mode = route.mode
    return Finding(
        Severity.ERROR,
        Verdict.HELD,
        f'SAM ignores "{mode.value}" as the {mode.name} of an Api event',
        mode.span or route.span,
        mode.provenance,
        "the stack deploys without a warning, with a buffered integration",
        f"write {route.streaming_mode}",
        written=mode.written,
        subject=f"{route.context} {route.name}",
        rule="apigateway-sam-stream",
        kind=Kind.BUFFERING,
    )
