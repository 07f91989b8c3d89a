"""Faults that a project has accepted for now, so that only new ones fail a run."""

import json
import os
from collections.abc import Sequence
from math import inf
from typing import Any, NamedTuple

from sselint.engine.pairing import pair_up
from sselint.engine.worsening import is_accepted
from sselint.model import Finding, InputError, Options, Report, Severity, Span
from sselint.model.finding import Harm
from sselint.sources.project import Project, path_from

VERSION = 2
_REWRITE = "write one with --write-baseline FILE"


class Fault(NamedTuple):
    """A finding without its line or wording. These are the keys of an entry in the file."""

    file: str
    # What tells the route from others of its name, such as the server's name.
    context: str
    route: str
    rule: str
    subject: str
    severity: Severity
    # None in a file of version 1, which accepts a fault whatever its limit and its streams.
    streams: tuple[Harm, ...] | None

    @classmethod
    def of(cls, finding: Finding, root: str) -> "Fault":
        hop = finding.hop
        context, route = (hop.context, hop.name) if hop else ("", "")
        file, streams = path_from(root, finding.anchor.source), tuple(sorted(finding.harms))
        return cls(file, context, route, finding.rule, finding.subject, finding.severity, streams)

    @property
    def what(self) -> tuple[str, ...]:
        return self.context, self.route, self.rule, self.subject


def apply_baseline(report: Report, accepted: Sequence[Fault]) -> None:
    """Move the accepted findings to `report.baselined`. One that has got worse is new."""
    faults = {finding: Fault.of(finding, report.root) for finding in report.findings}
    routes = {(path_from(report.root, hop.span.in_file.source), hop.context, hop.name) for hop in report.hops}
    files = {file for file, _, _ in routes}

    def has_left(fault: Fault) -> bool:
        """Its file was renamed or its route was moved, as against lying outside this run."""
        if fault.file in files:
            return bool(fault.route) and (fault.file, fault.context, fault.route) not in routes
        return not os.path.lexists(os.path.join(report.root, fault.file))

    has_limits = any(fault.streams for fault in accepted)
    pairs = pair_up(
        sorted(accepted, key=_gravity),
        sorted(report.findings, key=lambda finding: _gravity(faults[finding])) if has_limits else report.findings,
        (lambda fault: fault, faults.get),
        (lambda fault: fault[:-1], lambda finding: faults[finding][:-1]),
        (lambda fault: (fault.file, fault.what), lambda finding: (faults[finding].file, faults[finding].what)),
        (lambda fault: fault[1:] if has_left(fault) else None, lambda finding: faults[finding][1:]),
        (lambda fault: fault.what if has_left(fault) else None, lambda finding: faults[finding].what),
    )
    known = {finding for finding, fault in pairs.items() if _accepts(fault, finding)}
    report.baselined = [finding for finding in report.findings if finding in known]
    report.findings = [finding for finding in report.findings if finding not in known]
    paired = set(pairs.values())
    stale = sum(fault not in paired and (fault.file in files or has_left(fault)) for fault in accepted)
    if stale and not (report.problems or report.options.select or report.options.ignore):
        report.notices.append(f"{stale:,} of the baseline's entries matched nothing; --write-baseline drops them")


def _accepts(fault: Fault, finding: Finding) -> bool:
    """Version 1 holds a value that is now looked up as a warning that it is unknown. That has made nothing worse."""
    is_looked_up = finding.as_read.source.is_rendered or ".tfvars" in finding.span.file
    was_unknown = fault.streams is None and fault.severity is Severity.WARNING and is_looked_up
    return was_unknown or is_accepted(finding, fault.severity, fault.streams)


def _gravity(fault: Fault) -> tuple[int, float]:
    """Twin routes, such as one on port 80 and one on 443, are paired from the worst down."""
    return -fault.severity, min((harm.limit for harm in fault.streams or ()), default=inf)


def faults_of(report: Report) -> list[Fault]:
    """Sorted, so that the file changes only when a fault does."""
    return sorted(Fault.of(finding, report.root) for finding in report.findings)


def write_baseline(path: str, faults: Sequence[Fault]) -> None:
    """One entry a line, for readable diffs. Raises InputError."""
    if os.path.isfile(path) and os.path.getsize(path):
        try:
            read_baseline(path)
        except InputError as error:
            message = f"is not overwritten; delete it first if it is meant to be a baseline ({error.problem.message})"
            raise InputError(message, path) from None
    entries = ",".join("\n  " + json.dumps(_entry(fault)) for fault in faults)
    try:
        with open(path, "w", encoding="ascii", newline="\n") as file:
            file.write(f'{{"version": {VERSION}, "accepted": [{entries}\n]}}\n')
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path) from None


def _entry(fault: Fault) -> dict[str, object]:
    streams = []
    for harm in fault.streams or ():
        # What is not known, or does not apply, is left out.
        stated = {key: value for key, value in harm._asdict().items() if value != Harm._field_defaults.get(key, "")}
        streams.append({**stated, "severity": str(harm.severity)})
    return {**fault._asdict(), "severity": str(fault.severity), "streams": streams}


def read_baseline(path: str) -> list[Fault]:
    """Raises InputError."""
    if not os.path.lexists(path):
        raise InputError(f"there is no such baseline: {_REWRITE}", path)
    source = Project([path], Options()).read(os.path.abspath(path))
    try:
        document = json.loads(source.text)
    except json.JSONDecodeError as error:
        cause = "it holds a merge conflict" if "\n<<<<<<< " in source.text else f"not JSON: {error.msg}"
        raise InputError(f"not a baseline: {cause}", Span(source, error.pos, error.pos)) from None
    except (RecursionError, ValueError):
        document = None
    version = document.get("version") if isinstance(document, dict) else None
    if type(version) is int and version > VERSION:
        raise InputError(f"this baseline has version {version} and sselint reads {VERSION}: upgrade sselint", path)
    if version not in (1, VERSION) or not isinstance(document.get("accepted"), list):
        raise InputError(f'not a baseline, which has "version": {VERSION} and a list "accepted": {_REWRITE}', path)
    return [_fault(entry, version, number, path) for number, entry in enumerate(document["accepted"], 1)]


def _fault(entry: Any, version: int, number: int, path: str) -> Fault:
    def lacking(what: str) -> InputError:
        return InputError(f"entry {number} of the baseline needs {what}", path)

    def text(fields: Any, key: str, default: str | None = None) -> str:
        if not isinstance(fields, dict) or not isinstance(value := fields.get(key, default), str):
            raise lacking(f'text for "{key}"')
        return value

    def severity(fields: Any) -> Severity:
        if (name := text(fields, "severity").upper()) not in Severity.__members__:
            raise lacking("a severity of note, warning or error")
        return Severity[name]

    def seconds(fields: dict[str, Any], key: str) -> float:
        if key in fields and not (type(fields[key]) in (int, float) and 0 <= fields[key] < 2**63):
            raise lacking(f'seconds for "{key}"')
        return float(fields[key] if key in fields else Harm._field_defaults[key])

    def harm(fields: Any) -> Harm:
        address = text(fields, "method", ""), text(fields, "host", ""), text(fields, "path", "")
        times = seconds(fields, "limit"), seconds(fields, "length")
        return Harm(*address, severity(fields), *times, fields.get("assumed") is True)

    file, context, route, rule, subject = (text(entry, key) for key in Fault._fields[:5])
    if version > 1 and not isinstance(entry.get("streams"), list):
        raise lacking('a list for "streams"')
    streams = tuple(sorted(map(harm, entry["streams"]))) if version > 1 else None
    return Fault(file, context, route, rule, subject, severity(entry), streams)
