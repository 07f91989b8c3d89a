from typing import Any

import click

from sselint.cli.linting import lint_options, on_platforms, run_lint
from sselint.cli.options import PATH, app_option


@click.command("nginx")
@click.argument("paths", nargs=-1, type=PATH, required=True, metavar="PATH...")
@app_option
@lint_options
def command(paths: tuple[str, ...], app_paths: tuple[str, ...], **values: Any) -> None:
    """Lint nginx configs.

    PATH is a file, a directory such as /etc/nginx, or - for a config or an `nginx -T` dump on standard input.
    """
    platforms = ("app", "nginx") if app_paths else ("nginx",)
    run_lint(paths, on_platforms(*platforms), values, app_paths=app_paths)
