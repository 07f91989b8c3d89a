import gc
import sys
from typing import Any

import click

from sselint.cli.options import judging_options, project_from
from sselint.cli.output import write
from sselint.engine.run import judge_project
from sselint.report import json_report, routes


@click.command("routes")
@click.argument("paths", nargs=-1, metavar="[PATH...]")
@judging_options
@click.option("--format", "format_name", type=click.Choice(["text", "json"]), default="text", show_default=True)
def command(paths: tuple[str, ...], **values: Any) -> None:
    """List each stream and the hops that it passes.

    This is a listing, so findings do not change the exit status.
    """
    # The process ends with the listing, so nothing needs collecting.
    gc.disable()
    paths = paths or (".",)
    report = judge_project(project_from(paths, values))
    write((json_report if values["format_name"] == "json" else routes).render(report))
    gc.freeze()
    sys.exit(2 if report.problems else 0)
