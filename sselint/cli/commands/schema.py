from importlib.resources import files

import click

from sselint.cli.output import write


@click.command("schema")
def command() -> None:
    """Print the JSON Schema of .sselint.yaml, for editors."""
    write(files("sselint").joinpath("sselint.schema.json").read_bytes())
