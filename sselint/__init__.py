"""Find the proxy settings that hold or cut Server-Sent Event streams."""

# `api` imports the `fix` package, so the function of that name is bound after it and stays.
from sselint.api import Fixes, Report, fix, lint, probe, render_location
from sselint.engine.config import load_options
from sselint.live.probe.result import ProbeResult
from sselint.model import Finding, InputError, Options, Severity, Stream, Verdict

__version__ = "0.1.0"
__all__ = [
    "Finding",
    "Fixes",
    "InputError",
    "Options",
    "ProbeResult",
    "Report",
    "Severity",
    "Stream",
    "Verdict",
    "fix",
    "lint",
    "load_options",
    "probe",
    "render_location",
]
