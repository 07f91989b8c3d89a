import re
from typing import Any

import click

from sselint.cli.generating import generating_options, print_config, variables_from

_TEMPLATES = {"terraform": "cloudfront/distribution.tf.j2", "cloudformation": "cloudfront/distribution.yaml.j2"}


@click.command("cloudfront")
@generating_options
@click.option("--upstream", metavar="URL", help="The origin, such as https://app.example.com.  [default: a variable]")
@click.option(
    "--kind", "--format", "kind", type=click.Choice(list(_TEMPLATES), False), default="terraform", show_default=True
)
def command(kind: str, **values: Any) -> None:
    """Print a CloudFront distribution that lets a stream through.

    CloudFront waits at most 120s for a byte, so a longer think gap needs --heartbeat.
    """
    from sselint.platforms.aws.cloudfront.defaults import CACHING_DISABLED, READ_TIMEOUT_QUOTA

    variables = variables_from(values, READ_TIMEOUT_QUOTA.value)
    routes = {route for site in variables["sites"] for route in site.routes}
    if origin := variables["upstream"]:
        if re.fullmatch(r"[0-9.]*|\[.*", origin.host):
            raise click.UsageError("a CloudFront origin is a domain name, not an IP address or a socket")
        if origin.port < 1024 and origin.port not in (80, 443):
            raise click.UsageError("a CloudFront origin listens on port 80, 443, or 1024 and above")
        if any(route.replacement for route in routes):
            raise click.UsageError("CloudFront cannot replace the start of a path: leave the path out of --upstream")
    paths = sorted((route.path for route in routes if route.path != "/"), key=lambda path: (-len(path), path))
    if any("=" in path for path in paths):
        raise click.UsageError('a CloudFront path pattern cannot hold "=": give only the part before it')
    print_config(_TEMPLATES[kind], {**variables, "paths": paths, "cache_policy": CACHING_DISABLED}, values)
