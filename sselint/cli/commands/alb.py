import sys
from collections.abc import Sequence
from typing import Any

import click

from sselint.cli.linting import lint_options, on_platforms, run_lint
from sselint.cli.options import PATH
from sselint.engine.run import JudgeProject, judge_platforms
from sselint.model import Report
from sselint.sources.project import Project

_CLEAR_LINE = "\r\x1b[K"


@click.command("alb")
@click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")
@click.option("--live", is_flag=True, help="Read the load balancers of an account, and change nothing.")
@click.option("--region", help="With --live.  [default: the profile's]")
@click.option("--profile", help="With --live: a profile of the AWS config file.")
@click.option("--name", "names", multiple=True, metavar="NAME-OR-ARN", help="With --live: only this one. Repeatable.")
@lint_options
def command(
    paths: tuple[str, ...], live: bool, region: str | None, profile: str | None, names: tuple[str, ...], **values: Any
) -> None:
    """Lint AWS load balancers: Application, Network and Classic.

    PATH is Terraform, a plan or state as JSON, a CloudFormation, SAM or CDK template, saved AWS CLI output, a
    directory of those, or - for standard input.
    """
    if live == bool(paths):
        raise click.UsageError("give either files or --live")
    if not live and (region or profile or names):
        raise click.UsageError("--region, --profile and --name are for --live")
    if live and (values["fix"] or values["diff"]):
        raise click.UsageError("an account is never changed: use --emit to print the commands")
    run_lint(paths, _scanning(profile, region, names) if live else on_platforms("alb"), values)


def _scanning(profile: str | None, region: str | None, names: Sequence[str]) -> JudgeProject:
    def judge(project: Project) -> Report:
        from sselint.platforms.aws.elb.live import Scan, connect

        watched = sys.stderr.isatty()
        try:
            platform = Scan(project, connect(profile, region), _show_progress if watched else None).platform(names)
        finally:
            click.echo(_CLEAR_LINE if watched else "", err=True, nl=False)
        return judge_platforms(project, [platform])

    return judge


def _show_progress(done: int, total: int) -> None:
    click.echo(f"{_CLEAR_LINE}Reading load balancer {done + 1} of {total}", err=True, nl=False)
