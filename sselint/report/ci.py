"""What the formats for CI systems share: paths from the repository root, one-line regions, and whole messages."""

import json
import os
from typing import NamedTuple

from sselint.model import Finding, Problem, Report, Span
from sselint.report.wording import printable
from sselint.sources.project import shown_path
from sselint.sources.walk import is_within

# Stands where a format demands a rule's id for input that could not be judged.
PROBLEM_ID = "cannot-check"


class Region(NamedTuple):
    """Part of one line. Columns count code points from 1, and the end is exclusive."""

    line: int
    column: int
    end_column: int


def region(span: Span) -> Region:
    """A span's first line, since a pull request shows a result only if all its lines are in the diff."""
    span = span.in_file
    line, column = span.source.position(span.start)
    length = len(span.source.line_text(line))
    end = min(column + span.end - span.start, length + 1) if span.end > span.start else length + 1
    return Region(line, column, max(column, end))


def root_path(span: Span, report: Report) -> str:
    """From the repository root, with symlinks resolved. Input that is no file keeps its name."""
    span = span.in_file
    return _from_root(span.source.path, report) if span.source.path else span.file


def problem_path(problem: Problem, report: Report) -> str | None:
    path = os.path.abspath(problem.file or "")
    if problem.file and os.path.lexists(path) and is_within(path, os.path.abspath(report.root)):
        return _from_root(path, report)
    return problem.file


def _from_root(path: str, report: Report) -> str:
    return shown_path(path, os.path.abspath(report.root)).replace(os.sep, "/")


def headline(finding: Finding) -> str:
    """Names the route, because one inherited directive can break many."""
    return printable(f"{finding.message} ({finding.hop.title})" if finding.hop else finding.message)


def details(finding: Finding) -> list[tuple[str, str]]:
    parts = (("Source", finding.label), ("Effect", finding.consequence), ("Advice", finding.advice))
    return [(heading, printable(text)) for heading, text in parts if text]


def full_message(finding: Finding, separator: str = " ") -> str:
    """For a reader who sees nothing else. The first sentence works as a title."""
    return separator.join([f"{headline(finding)}.", *(f"{heading}: {text}." for heading, text in details(finding))])


def json_text(document: object, indent: int | None = None) -> str:
    """ASCII, and safe in a job's log: the Actions runner takes `##[` anywhere in a line for a command."""
    return json.dumps(document, indent=indent).replace("##[", "##\\u005b") + "\n"
