import gc
import sys
from typing import Any

import click

from sselint.cli.options import PATH, judging_options, project_from, verbose_option
from sselint.cli.output import write
from sselint.engine.run import judge_project
from sselint.report import json_report, mermaid, routes, text


@click.command("routes")
@click.argument("paths", nargs=-1, type=PATH, metavar="[PATH...]")
@judging_options
@click.option(
    "--format", "format_name", type=click.Choice(["text", "json", "mermaid"]), default="text", show_default=True
)
@verbose_option
def command(paths: tuple[str, ...], **values: Any) -> None:
    """List the streams and the hops that they pass.

    Each link says why it is believed. This is a listing, so findings do not change the exit status.
    """
    # The process ends with the listing, so nothing needs collecting.
    gc.disable()
    paths = paths or (".",)
    report = judge_project(project_from(paths, values))
    if values["format_name"] == "mermaid":
        write(mermaid.render(report))
        write("".join(f"{line}\n" for line in text.problem_lines(report)), err=True)
    elif values["format_name"] == "json":
        write(json_report.render(report))
    else:
        write(routes.render(report, verbose=values["verbose"]))
    gc.freeze()
    sys.exit(2 if report.problems else 0)
