import os
import sys

import click

from sselint.cli.output import write
from sselint.engine.first_config import config_text, found_streams
from sselint.engine.run import judge_project
from sselint.model import InputError, Options
from sselint.report.wording import counted, printable
from sselint.sources.config_files import CONFIG_NAMES
from sselint.sources.project import Project


@click.command("init")
@click.argument("directory", default=".", type=click.Path(exists=True, file_okay=False))
@click.option("--print", "to_stdout", is_flag=True, help="Print the file and write nothing.")
def command(directory: str, to_stdout: bool) -> None:
    """Write a first .sselint.yaml.

    It holds only what is left for you to decide. An existing file is never overwritten.
    """
    paths = [os.path.normpath(os.path.join(directory, name)) for name in CONFIG_NAMES]
    for path in filter(os.path.lexists, () if to_stdout else paths):
        raise InputError(
            "exists already and was left as it is; `sselint init --print` shows what would be written", path
        )
    project = Project([directory], Options())
    # The comments name files as seen from the config file.
    project.cwd = os.path.realpath(directory)
    report = judge_project(project)
    text = config_text(report)
    problems = [problem for problem in report.problems if not problem.nothing_to_check]
    for problem in problems:
        write(f"cannot check: {printable(str(problem))}\n", err=True)
    if to_stdout:
        write(text)
    else:
        try:
            with open(paths[0], "x", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror}", paths[0]) from None
        _, unsure = found_streams(report)
        rest = f", and the {counted(len(unsure), 'stream')} that it could not place" if unsure else ""
        write(f"Wrote {printable(paths[0])}. Check its think gap{rest}. Next: sselint check\n")
    sys.exit(2 if problems else 0)
