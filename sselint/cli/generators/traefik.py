from typing import Any

import click

from sselint.cli.generating import generating_options, print_config, upstream_option, variables_from


@click.command("traefik")
@generating_options
@upstream_option
def command(**values: Any) -> None:
    """Print routers for Traefik's file provider that let a stream through."""
    variables = variables_from(values)
    if variables["upstream"].socket:
        raise click.UsageError("Traefik cannot proxy to a Unix socket: give --upstream a host and a port")
    print_config("traefik/dynamic.yml.j2", variables, values)
