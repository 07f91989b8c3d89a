import json
import sys
from typing import Any

import click

from sselint.cli.options import PATH, Parsed
from sselint.cli.output import write
from sselint.live.durations import read_interval

_INTERVAL = Parsed("duration", read_interval)


@click.command("probe")
@click.argument("url")
@click.option("-X", "--request", "method", metavar="METHOD", help="The method.  [default: GET; POST with a body]")
@click.option("-H", "--header", "headers", multiple=True, metavar='"NAME: VALUE"', help="A header, or @FILE of them.")
@click.option("-d", "--data", multiple=True, metavar="BODY", help="The body, or @FILE, or @- for standard input.")
@click.option("--mcp", is_flag=True, help="Speak MCP over Streamable HTTP. Without --tool, list the tools.")
@click.option("--tool", metavar="NAME", help="With --mcp: the tool to call. It really runs.")
@click.option("--arguments", metavar="JSON", help="With --tool: its arguments.  [default: {}]")
@click.option(
    "--preset",
    type=click.Choice(["anthropic", "openai"], case_sensitive=False),
    help="Post a streaming request in this API's style. Pass the key with -H.",
)
@click.option("--model", metavar="NAME", help="With --preset: the model.")
@click.option("--prompt", help="With --preset: the prompt.  [default: counting to 60]")
@click.option("--idle-timeout", type=_INTERVAL, default="300s", show_default=True, help="Fail after such a silence.")
@click.option("--timeout", type=_INTERVAL, default="10m", show_default=True, help="Stop, and judge what has arrived.")
@click.option("--http2/--http1.1", "http2", default=False, help="The protocol.  [default: HTTP/1.1]")
@click.option("--cacert", type=PATH, metavar="FILE", help="Trust the certificates in this file.")
@click.option("-k", "--insecure", is_flag=True, help="Do not check the server's certificate.")
@click.option("--format", "format_name", type=click.Choice(["text", "json"]), default="text", show_default=True)
def command(**values: Any) -> None:
    """Measure whether a deployed stream's bytes keep arriving.

    Ctrl-C stops it and judges what has arrived. Exit status: 0 streams, 1 held or cut, 2 could not tell.
    """
    from dataclasses import replace

    from sselint.live.probe import display
    from sselint.live.probe.plan import call_for, measure

    values["arguments"] = values["arguments"] and _tool_arguments(values["arguments"])
    call = call_for(values, reads_files=True)
    timeline = display.Timeline(write) if values["format_name"] == "text" else None
    if timeline:
        write(display.title(replace(call, method="MCP") if values["mcp"] else call))
    result = measure(call, values, timeline)
    if timeline:
        timeline.flush()
    write(display.render_text(result) if timeline else display.result_of(result).to_json())
    sys.exit(result.diagnosis.outcome.exit_status)


def _tool_arguments(text: str) -> dict[str, object]:
    try:
        arguments = json.loads(text)
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise click.UsageError("""--arguments takes a JSON object, such as '{"seconds": 30}'""")
    return arguments
