import sys
from typing import Any

import click

from sselint.cli.linting import lint_options, on_platforms, run_lint
from sselint.cli.options import PATH
from sselint.cli.output import write
from sselint.model import Report
from sselint.report.wording import printable
from sselint.sources.project import Project


@click.command("cloudflare")
@click.argument("paths", nargs=-1, type=PATH, metavar="[FILE...]")
@click.option("--live", is_flag=True, help="Read zones from the API with the token in CLOUDFLARE_API_TOKEN.")
@click.option(
    "--zone", "zones", multiple=True, metavar="NAME-OR-ID", help="With --live. Repeatable.  [default: every zone]"
)
@lint_options
def command(paths: tuple[str, ...], live: bool, zones: tuple[str, ...], **values: Any) -> None:
    """Lint Cloudflare zones and tunnels.

    FILE is a response of the API (rulesets, page rules, zone settings), Terraform, the JSON of a plan, a cloudflared
    config, a directory of these, or - for standard input. Nothing is ever written to an account.
    """
    if live == bool(paths):
        raise click.UsageError("give files or --live, not both" if live else "give files, or --live --zone NAME")
    if zones and not live:
        raise click.UsageError("--zone is for --live")
    run_lint(paths, (lambda project: _judge_live(project, zones)) if live else on_platforms("cloudflare"), values)


def _judge_live(project: Project, zones: tuple[str, ...]) -> Report:
    from sselint.engine.run import judge_platforms
    from sselint.platforms.cloudflare.live import read_live

    return judge_platforms(project, [read_live(project, zones, _show_progress)])


def _show_progress(zone: str) -> None:
    if sys.stderr.isatty():
        write(f"Reading {printable(zone)}\n", err=True)
