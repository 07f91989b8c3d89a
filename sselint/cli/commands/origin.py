import signal
import time
from contextlib import suppress
from functools import partial

import click

from sselint.cli.options import Parsed
from sselint.cli.output import write
from sselint.live.durations import read_seconds
from sselint.model import InputError

_SECONDS = Parsed("duration", read_seconds)


@click.command("origin")
@click.option("--silence", type=_SECONDS, default="240s", show_default=True, help="Between one event and the next.")
@click.option("--ping", type=_SECONDS, help="Send a comment this often during the silence.")
@click.option("--events", type=click.IntRange(1, 10_000), default=2, show_default=True, help="The last is the end.")
@click.option("--delay", type=_SECONDS, default="0", help="A silence before the response's headers.")
@click.option("-H", "--header", "headers", multiple=True, metavar='"NAME: VALUE"', help="A response header.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on; 0.0.0.0 for all.")
@click.option("--port", type=click.IntRange(0, 65535), default=9000, show_default=True, help="0 picks a free one.")
def command(
    silence: float, ping: float | None, events: int, delay: float, headers: tuple[str, ...], host: str, port: int
) -> None:
    """Serve a test stream: an event, a silence, a last event.

    Put it behind a load balancer or CDN and run `sselint probe` against that. Any path streams, except /healthz, which
    answers at once. A query such as ?silence=90s&ping=15s overrides the options for one request.
    """
    from sselint.live.origin import Origin, Script
    from sselint.live.origin.service import log_line, script_for
    from sselint.live.probe.request import parse_headers

    extra = {name: value for name, value in parse_headers(headers) if value is not None}
    script = Script(events, silence, ping, delay).with_headers(extra)
    if not host.strip():
        raise InputError("--host is empty: write 0.0.0.0 to listen on every address")
    try:
        origin = Origin(partial(script_for, script), host, port, lambda exchange: write(log_line(exchange)))
    except (OSError, UnicodeError, TypeError) as error:
        raise InputError(f"cannot listen on {host}, port {port}: {getattr(error, 'strerror', error)}") from None
    # In a container this is process 1, which has no default handler.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), origin:
        pings = f"a ping every {ping:g}s" if ping else "no pings"
        address = f"[{host}]" if ":" in host else host
        write(
            f"Listening on http://{address}:{origin.port}/ with {silence:g}s of silence and {pings}. Ctrl-C stops it.\n"
        )
        while True:
            time.sleep(3600)
