from typing import Any

import click

from sselint.cli.linting import lint_options, run_lint
from sselint.cli.options import PATH
from sselint.engine.run import judge_project


@click.command("check")
@click.argument("paths", nargs=-1, type=PATH, metavar="[PATH...]")
@lint_options
@click.option("--allow-empty", is_flag=True, help="Pass where there is no proxy config at all, as the hook does.")
def command(paths: tuple[str, ...], **values: Any) -> None:
    """Lint everything that is recognised in a project."""
    run_lint(paths or (".",), judge_project, values)
