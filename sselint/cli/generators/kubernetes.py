from typing import Any

import click

from sselint.cli.generating import generating_options, print_config, variables_from

_KINDS = ["ingress-nginx", "f5", "alb", "httproute"]


@click.command("kubernetes")
@generating_options
@click.option("--upstream", required=True, metavar="URL", help="The Service and its port, such as http://app:8000.")
@click.option(
    "--kind",
    type=click.Choice(_KINDS, case_sensitive=False),
    default=_KINDS[0],
    show_default=True,
    help="An Ingress for one of these controllers, or a Gateway API route.",
)
@click.option("--name", help="The object's name.  [default: SERVICE-stream]")
@click.option("--class", "--gateway", "parent", metavar="NAME", help="The IngressClass, or the HTTPRoute's Gateway.")
def command(kind: str, name: str | None, parent: str | None, **values: Any) -> None:
    """Print an Ingress or an HTTPRoute that lets a stream through."""
    from sselint.platforms.kubernetes.generating import CEILINGS, manifest

    print_config(*manifest(kind, name, parent, variables_from(values, CEILINGS.get(kind))), values)
