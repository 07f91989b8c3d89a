from typing import Any

import click

from sselint.cli.generating import print_config, proxy_options, variables_from


@click.command("caddy")
@proxy_options
def command(**values: Any) -> None:
    """Print a Caddyfile that lets a stream through.

    For an https URL in --path, Caddy serves TLS itself, unless --listen is given.
    """
    print_config("caddy/Caddyfile.j2", {**variables_from(values), "ends_tls": not values["listen"]}, values)
