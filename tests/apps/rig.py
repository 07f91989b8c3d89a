"""Runs a rule's example in its real server, and tells what a client sees.

An example's stream sends `data: one` at once and `data: time` last, a second or more later. A test first shortens the
example's limit, and gives it a free port, with `replacing`.
"""

import time

import httpx

from sselint.engine.rule_files import load_rule
from tests.programs import listening
from tests.rig import PATIENCE

STREAMS, HELD, CUT = "streams", "held", "cut"
FIRST, LAST = "data: one", "data: time"


def example(rule_id, kind, replacing=None):
    """The files of a rule's `bad` or `good` example."""
    files = dict(getattr(load_rule(rule_id), kind).files)
    for old, new in (replacing or {}).items():
        files = {name: text.replace(old, str(new)) for name, text in files.items()}
    return files


def seen(url, method="GET", headers=None):
    """Held where the first event comes only with the last, and cut where the last never does."""
    asked = {"Accept": "text/event-stream" if method == "GET" else "*/*", "Accept-Encoding": "gzip", **(headers or {})}
    body, first_at = "", None
    try:
        with httpx.stream(method, url, headers=asked, timeout=PATIENCE) as response:
            for text in response.iter_text():
                body += text
                if LAST in body:
                    # A held response can come in several reads, but with no pause between them.
                    return STREAMS if first_at and time.monotonic() - first_at > 0.1 else HELD
                first_at = first_at or (FIRST in body and time.monotonic())
    except (httpx.TransportError, httpx.DecodingError):
        pass
    return CUT


def served(command, port, directory, path="/chat", method="GET", variables=None):
    """What a client sees of the program that `command` starts."""
    with listening(command, port, directory, variables):
        return seen(f"http://127.0.0.1:{port}{path}", method)
