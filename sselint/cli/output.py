"""Writing reports to the terminal or a pipe."""

import os
import sys

import click


class Finished(SystemExit):
    """Ends a command that has written all its output and holds nothing but memory, which need not be freed."""


def write(text: str | bytes, *, err: bool = False) -> None:
    """Print text as it is, in colour only where that is wanted. A reader that has left is no error."""
    colour = False if os.environ.get("NO_COLOR") else True if os.environ.get("FORCE_COLOR") else None
    stream = sys.stderr if err else sys.stdout
    encoding = stream.encoding or "utf-8"
    if isinstance(text, str) and not text.isascii():
        text = text.encode(encoding, "replace").decode(encoding)
    if isinstance(text, str) and "\x1b" not in text:
        # This spares click the search for colours to strip.
        colour = True
    try:
        click.echo(text, nl=False, err=err, color=colour)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        click.echo(f"sselint: cannot write the report: {error.strerror}", err=True)
        sys.exit(2)
