"""The options that say which streams `sselint generate` writes config for."""

from collections.abc import Sequence
from typing import Any

import click

from sselint.cli.fixing import template_option, write_config
from sselint.cli.options import combined, config_option, silence_options
from sselint.engine.config import load_options
from sselint.model import Certainty, InputError, Snippet, Stream
from sselint.model.duration import format_duration
from sselint.platforms.generating import idle_limit, longest_silence, read_listen, read_upstream, sites_for

generating_options = combined(
    click.option(
        "--path", "--stream", "paths", multiple=True, metavar="PATH-OR-URL", help="A route that streams. Repeatable."
    ),
    silence_options,
    config_option,
    template_option,
)


upstream_option = click.option(
    "--upstream", required=True, metavar="URL", help="The app, such as http://127.0.0.1:8000."
)
proxy_options = combined(
    generating_options,
    upstream_option,
    click.option("--listen", metavar="[ADDRESS:]PORT", help="[default: the port of an http URL in --path, else 80]"),
)


def variables_from(values: dict[str, Any], ceiling: float | None = None) -> dict[str, Any]:
    """What every proxy's template gets. `ceiling` is the longest idle limit that the proxy takes. Raises InputError."""
    streams = streams_from(values)
    upstream = None if values["upstream"] is None else read_upstream(values["upstream"])
    variables = {
        "sites": sites_for(streams, upstream),
        "upstream": upstream,
        "silence": format_duration(longest_silence(streams)),
        "seconds": idle_limit(streams, ceiling),
    }
    if "listen" in values:
        variables["address"], variables["port"] = read_listen(values["listen"] or _port_of(streams))
    return variables


def _port_of(streams: Sequence[Stream]) -> str:
    """An https URL's port is that of whatever ends TLS."""
    ports = {str(stream.port or 80) for stream in streams if stream.scheme == "http"}
    if len(ports) > 1:
        raise InputError("the streams name several ports: pick one with --listen")
    return min(ports, default="80")


def print_config(template: str, variables: dict[str, Any], values: dict[str, Any]) -> None:
    from sselint.fix.render import render_snippet

    write_config(render_snippet(Snippet(template, variables), values["template_dir"]))


def streams_from(values: dict[str, Any], *, need_paths: bool = True) -> Sequence[Stream]:
    """Those of --path, else those of the config file. Raises InputError."""
    options = load_options(
        config=values["config"], streams=values["paths"], think_gap=values["think_gap"], heartbeat=values["heartbeat"]
    )
    if need_paths and not options.streams:
        raise click.UsageError("name a stream with --path, or under streams: in .sselint.yaml")
    return options.streams or [options.template(Certainty.DECLARED)]
