from ipaddress import ip_address
from typing import Any

import click

from sselint.cli.generating import print_config, proxy_options, variables_from


@click.command("envoy")
@proxy_options
def command(**values: Any) -> None:
    """Print a static Envoy config that lets a stream through."""
    variables = variables_from(values)
    try:
        variables["address"] = str(ip_address(variables["address"].strip("[]") or "0.0.0.0"))
    except ValueError:
        raise click.UsageError("Envoy listens on an IP address, not a name: write --listen 127.0.0.1:8080") from None
    print_config("envoy/envoy.yaml.j2", variables, values)
