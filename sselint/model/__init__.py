"""The values that every other package shares. Imports nothing else of ours."""

from sselint.model.behaviour import Behaviour, Buffering, Cache, Cause, Compression, Limit
from sselint.model.endpoint import Endpoint
from sselint.model.finding import Finding, Snippet, Step
from sselint.model.grades import Certainty, Kind, LinkCertainty, Severity, Verdict
from sselint.model.hop import Forward, Hop, Proxy, Target, Tier
from sselint.model.http import Request, Response
from sselint.model.options import Options, Suppression
from sselint.model.platform import Arrival, Checks, Platform, Sign
from sselint.model.problem import InputError, Problem
from sselint.model.report import Report, Trace
from sselint.model.service import Link, Service
from sselint.model.setting import Origin, Setting
from sselint.model.span import Edit, Label, Source, Span
from sselint.model.stream import Evidence, Stream

__all__ = [
    "Arrival",
    "Behaviour",
    "Buffering",
    "Cache",
    "Cause",
    "Certainty",
    "Checks",
    "Compression",
    "Edit",
    "Endpoint",
    "Evidence",
    "Finding",
    "Forward",
    "Hop",
    "InputError",
    "Kind",
    "Label",
    "Limit",
    "Link",
    "LinkCertainty",
    "Options",
    "Origin",
    "Platform",
    "Problem",
    "Proxy",
    "Report",
    "Request",
    "Response",
    "Service",
    "Setting",
    "Severity",
    "Sign",
    "Snippet",
    "Source",
    "Span",
    "Step",
    "Stream",
    "Suppression",
    "Target",
    "Tier",
    "Trace",
    "Verdict",
]
