"""--fix, --diff and --emit."""

import sys
from typing import TYPE_CHECKING, Any

import click

from sselint.cli.options import combined
from sselint.cli.output import write
from sselint.engine.run import JudgeProject
from sselint.model import Report
from sselint.report.wording import printable
from sselint.sources.project import Project

if TYPE_CHECKING:
    from sselint.fix.run import Fixes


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


def judge_and_fix(project: Project, judge: JudgeProject, values: dict[str, Any]) -> Report:
    """Do what `fixing_options` ask, and return the report on the files as they then are. Raises InputError."""
    if values["diff"] and values["emit"]:
        raise click.UsageError("--diff and --emit both print to standard output: choose one")
    if values["diff"]:
        from sselint.fix.diff import unified_diff
        from sselint.fix.run import preview_fixes

        fixes = preview_fixes(project, judge)
        write_config("".join(unified_diff(*change) for change in fixes.changes))
        if any(source.is_private for source, _ in fixes.changes) and not values["quiet"]:
            write("An env file's other lines are left out, so apply this with git apply --unidiff-zero.\n", err=True)
        _tell(fixes, "would fix", values, err=True)
        return fixes.before
    if values["fix"]:
        from sselint.fix.run import apply_fixes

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


def _tell(fixes: "Fixes", verb: str, values: dict[str, Any], *, err: bool) -> None:
    from sselint.report.fixes import render

    if not values["quiet"]:
        write(render(fixes, verb, verbose=values["verbose"]), err=err)
