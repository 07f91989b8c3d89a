"""Find the proxy settings that hold or cut Server-Sent Event streams."""

from importlib import import_module

# Importing `typing` here would come before the command has told the collector to wait.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from sselint.api import Fixes, Report, fix, lint, probe, render_location
    from sselint.engine.config import load_options
    from sselint.live.probe.result import ProbeResult
    from sselint.model import Finding, InputError, Options, Severity, Stream, Verdict
else:
    # Python binds a package here only at its first import, so this leaves the name to the function `fix`.
    import_module("sselint.fix")
    del globals()["fix"]

    def __getattr__(name: str) -> object:
        """The commands need no API, so it is imported when a program asks for it."""
        if name not in __all__:
            raise AttributeError(f"module 'sselint' has no attribute {name!r}")
        return getattr(import_module("sselint.api"), name, None) or getattr(import_module("sselint.model"), name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]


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
