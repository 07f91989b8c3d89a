from typing import Any

import click

from sselint.cli.generating import print_config, proxy_options, variables_from

# httpd reads a timeout into a C int.
_LONGEST = 2**31 - 1


@click.command("apache")
@proxy_options
def command(**values: Any) -> None:
    """Print an Apache httpd virtual host that lets a stream through."""
    print_config("apache/httpd.conf.j2", variables_from(values, _LONGEST), values)
