"""Reports: one module a format, each with `render(report) -> str`."""

from collections.abc import Iterable
from importlib import import_module

from sselint.model import Report

# Format to module. A module is imported only when its format is asked for.
FORMATS = {
    "text": "text",
    "json": "json_report",
    "sarif": "sarif",
    "github": "github",
    "gitlab": "gitlab",
    "rdjson": "rdjson",
    "markdown": "markdown",
}


def pieces(report: Report, format_name: str) -> Iterable[str]:
    """A report's text. A format whose text can be very long exports `pieces` too."""
    module = import_module(f"sselint.report.{FORMATS[format_name]}")
    return module.pieces(report) if hasattr(module, "pieces") else [module.render(report)]
