"""What the user tells a run, in `.sselint.yaml` or on the command line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sselint.model.grades import Certainty, Severity
from sselint.model.span import Span
from sselint.model.stream import DEFAULT_THINK_GAP, Stream


class Suppression(NamedTuple):
    """Silences one rule. `file` and `route` are globs that narrow an entry of the config file."""

    rule: str
    reason: str
    span: Span
    file: str = "*"
    route: str = "*"


@dataclass(frozen=True)
class Options:
    """Those of one config file, with the command line's applied."""

    # None where the user has not said; empty where the project has no stream.
    streams: Sequence[Stream] | None = None
    think_gap: float = DEFAULT_THINK_GAP
    heartbeat: float | None = None
    order: Sequence[str] = ()
    bypasses: Sequence[str] = ()
    # Seconds, and where the config file says so.
    client_idle_timeout: tuple[float, Span | None] | None = None
    nginx_version: str | None = None
    all_routes: bool = False
    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    fail_on: Severity = Severity.WARNING
    suppress: Sequence[Suppression] = ()
    # The file of accepted findings.
    baseline: str | None = None
    # The directory of the config file. Its globs and paths are relative to this.
    directory: str = "."
    exclude: Sequence[str] = ()
    # Paths as nginx sees them, to paths in the checkout.
    include_map: Mapping[str, str] = field(default_factory=dict)
    # Values for the names in templates that no file holds, as the config file's nodes.
    vars: Mapping[str, Any] = field(default_factory=dict)
    # Application source to search for streams, beyond the paths that are judged.
    app_paths: Sequence[str] = ()
    # The files are not trusted: read nothing outside this directory, and run nothing.
    confine_to: str | None = None

    def template(self, certainty: Certainty) -> Stream:
        """A stream of which nothing is known but these options."""
        return Stream(
            think_gap=self.think_gap,
            heartbeat=self.heartbeat,
            order=self.order,
            bypasses=self.bypasses,
            certainty=certainty,
        )
