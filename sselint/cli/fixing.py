"""--fix, --diff and --emit."""

import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any

import click

from sselint.cli.options import combined
from sselint.cli.output import write
from sselint.fix.run import Fixes, Judge, apply_fixes, preview_fixes
from sselint.model import Finding, Report, Severity
from sselint.model.index import grouped
from sselint.report.terminal import BOLD, DIM, GREEN, styled
from sselint.report.wording import counted, printable
from sselint.sources.project import Project

_ROUTES_SHOWN = 50

template_option = click.option(
    "--template-dir",
    type=click.Path(exists=True, file_okay=False),
    help="Jinja2 templates to use in place of the built-in ones.",
)
fixing_options = combined(
    click.option("--fix", is_flag=True, help="Make the safe edits, then report what remains."),
    click.option("--diff", is_flag=True, help="Print those edits as a patch, and write nothing."),
    click.option("--emit", is_flag=True, help="Print corrected config for each faulty route."),
    template_option,
)


def takes_stdout(values: dict[str, Any]) -> bool:
    """Whether standard output holds a patch or config, so that the report goes to standard error."""
    return bool(values["diff"] or values["emit"])


def judge_and_fix(project: Project, judge: Judge, values: dict[str, Any]) -> Report:
    """Do what `fixing_options` ask, and return the report on the files as they then are. Raises InputError."""
    if values["diff"] and values["emit"]:
        raise click.UsageError("--diff and --emit both print to standard output: choose one")
    if values["diff"]:
        from sselint.fix.diff import unified_diff

        fixes = preview_fixes(project, judge)
        write_config("".join(unified_diff(*change) for change in fixes.changes))
        if any(source.is_private for source, _ in fixes.changes) and not values["quiet"]:
            write("An env file's other lines are left out, so apply this with git apply --unidiff-zero.\n", err=True)
        _tell(fixes, "would fix", values, err=True)
        return fixes.before
    if values["fix"]:
        fixes = apply_fixes(project, judge)
        _tell(fixes, "fixed", values, err=values["emit"] or values["format_name"] != "text")
        report = fixes.after
    else:
        report = judge(project)
    if values["emit"]:
        from sselint.fix.emitting import snippets_for
        from sselint.fix.render import render_snippets

        write_config(render_snippets(snippets_for(report), values["template_dir"]))
    return report


def write_config(text: str) -> None:
    """Print a patch or config byte for byte, except to a terminal, which would obey control characters."""
    if sys.stdout.isatty():
        lines = text.replace("\r\n", "\n").split("\n")
        write("\n".join("\t".join(map(printable, line.split("\t"))) for line in lines))
    else:
        write(text.encode("utf-8", "surrogateescape"))


def _tell(fixes: Fixes, verb: str, values: dict[str, Any], *, err: bool) -> None:
    if not values["quiet"]:
        write("".join(_fix_lines(fixes, verb, sys.maxsize if values["verbose"] else _ROUTES_SHOWN)), err=err)


def _route_of(finding: Finding) -> tuple[str, str]:
    return finding.hop.title if finding.hop else finding.message, finding.anchor.place


def _fix_lines(fixes: Fixes, verb: str, shown: int) -> Iterator[str]:
    by_hop = grouped((finding.hop or finding, finding) for finding in fixes.fixed)
    by_route = grouped((_route_of(own[0]), own) for own in by_hop.values())
    for (title, place), groups in islice(by_route.items(), shown):
        findings = [finding for own in groups for finding in own]
        rules = ", ".join(dict.fromkeys(finding.rule for finding in findings))
        yield f"{styled(verb, GREEN)}: {styled(title, BOLD)} ({printable(place)}): {rules}\n"
        for note in dict.fromkeys(finding.fix_note for finding in findings if finding.fix_note):
            yield f"  note: {printable(note)}\n"
    if len(by_route) > shown:
        yield f"and {counted(len(by_route) - shown, 'more route')}\n"
    if not fixes.after.options.all_routes and any(
        finding.is_assumed and finding.severity > Severity.NOTE for finding in fixes.after.findings
    ):
        yield styled("Routes that are only assumed to stream are left alone: declare the stream, or add --all.", DIM)
        yield "\n"
    total = f"{verb.capitalize()} {counted(len(fixes.fixed), 'finding')} in {counted(len(fixes.changes), 'file')}."
    yield styled(total if fixes.fixed else "Nothing was changed.", BOLD) + "\n\n"
