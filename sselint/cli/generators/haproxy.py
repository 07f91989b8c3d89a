from typing import Any

import click

from sselint.cli.generating import print_config, proxy_options, variables_from


@click.command("haproxy")
@proxy_options
def command(**values: Any) -> None:
    """Print an HAProxy frontend and backends that let a stream through."""
    from sselint.platforms.haproxy.timeouts import LONGEST

    print_config("haproxy/haproxy.cfg.j2", variables_from(values, int(LONGEST)), values)
