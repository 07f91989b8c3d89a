"""What every linting command does once it knows what to read."""

import gc
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NoReturn

import click

from sselint.cli.baselines import baseline_options, with_baseline
from sselint.cli.fixing import fixing_options, judge_and_fix, takes_stdout
from sselint.cli.options import combined, judging_options, project_from, verbose_option
from sselint.cli.output import Finished, write
from sselint.engine.run import JudgeProject, judge_project
from sselint.model import InputError, Options, Report
from sselint.report import FORMATS, pieces
from sselint.report.wording import printable, summary

# These go to a file, which would leave a CI log with an exit status and no word on why.
_UPLOADED_FORMATS = ("sarif", "gitlab", "rdjson")
# A program that reads any other format needs a document even where nothing fails.
_READ_BY_PEOPLE = ("github", "markdown")

lint_options = combined(
    judging_options,
    baseline_options,
    fixing_options,
    click.option("--format", "format_name", type=click.Choice(list(FORMATS)), default="text", show_default=True),
    click.option("-q", "--quiet", is_flag=True, help="Print only what fails the run."),
    verbose_option,
)


def on_platforms(*platforms: str) -> JudgeProject:
    return lambda project: judge_project(project, platforms)


def run_lint(paths: Sequence[str], judge: JudgeProject, values: dict[str, Any], **overrides: Any) -> NoReturn:
    """Judge, print the report and exit. `values` are those of `lint_options`; `overrides` are fields of Options."""
    # The process ends with the report, so nothing needs collecting.
    gc.disable()
    try:
        project = project_from(paths, values, **overrides)
        report = judge_and_fix(project, lambda project: with_baseline(project, judge(project), values), values)
    except InputError as error:
        report = Report(Options(), ".", problems=[error.problem])
    if values.get("allow_empty"):
        report.problems = [problem for problem in report.problems if not problem.nothing_to_check]
    if values["quiet"]:
        report = replace(report, findings=list(filter(report.fails, report.findings)), notices=[])
    is_silent = values["quiet"] and not report.exit_status
    if values["format_name"] == "text":
        from sselint.report import text

        write(text.render(report, verbose=values["verbose"], quiet=values["quiet"]), err=takes_stdout(values))
    elif not (is_silent and values["format_name"] in _READ_BY_PEOPLE):
        for piece in pieces(report, values["format_name"]):
            write(piece, err=takes_stdout(values))
    if values["format_name"] in _UPLOADED_FORMATS and not (takes_stdout(values) or is_silent):
        lines = [*(f"cannot check: {printable(str(problem))}" for problem in report.problems), summary(report)]
        write("\n".join([*lines, ""]), err=True)
    raise Finished(report.exit_status)
