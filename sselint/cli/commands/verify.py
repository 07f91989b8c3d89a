import sys
from typing import Any

import click

from sselint.cli.linting import on_platforms
from sselint.cli.options import PATH, app_option, options_from, stream_options
from sselint.cli.output import write
from sselint.model import InputError
from sselint.sources.project import Project

_INTERRUPTED = 130


@click.command("verify")
@click.argument("paths", nargs=-1, type=PATH, required=True, metavar="PATH...")
@app_option
@stream_options
@click.option("--all", "all_routes", is_flag=True, help="Run every proxying route as a stream.")
@click.option(
    "--fix", is_flag=True, help="Also run the config as `sselint nginx --fix` would leave it. Writes nothing."
)
@click.option("--nginx", "program", metavar="PROGRAM", help="The nginx to run.  [default: the installed one]")
@click.option("--format", "format_name", type=click.Choice(["text", "json"]), default="text", show_default=True)
def command(paths: tuple[str, ...], app_paths: tuple[str, ...], **values: Any) -> None:
    """Run a config's stream routes in real nginx.

    A loopback-only copy runs against a simulated origin, and each prediction is shown beside what was measured.
    Exit status: 0 all stream, 1 held or cut, 2 could not tell. With --fix, that of the fixed config.
    """
    from sselint.live.runner import find_nginx
    from sselint.live.verify import display
    from sselint.live.verify.run import verify

    nginx = find_nginx(values["program"])
    project = Project(paths, options_from(paths, values, app_paths=app_paths))
    judge = on_platforms("app", "nginx") if app_paths else on_platforms("nginx")
    try:
        result = verify(project, judge, nginx, fix=values["fix"])
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except OSError as error:
        raise InputError(f"cannot run a copy of the config: {error.strerror}") from None
    write(display.render_json(result) if values["format_name"] == "json" else display.render_text(result))
    sys.exit(result.exit_status)
