"""Real proxies and app servers other than nginx, started on loopback.

`SSELINT_TEST_<NAME>` lists the binaries of a program, as PATH does. Without it, the one on PATH is used.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress

import pytest

from sselint.live.origin import Origin
from tests.rig import PATIENCE, Site


def each_binary(name, *, only_last=False, argument=None):
    """Gives the test an argument of that name: the path of each binary, or of the last, which is the newest."""
    listed = os.environ.get(f"SSELINT_TEST_{name.upper().replace('-', '_')}", "").split(os.pathsep)
    own = shutil.which(name, path=os.path.dirname(sys.executable)) or shutil.which(name)
    paths = list(filter(None, listed)) or list(filter(None, [own]))
    absent = [pytest.param(None, marks=pytest.mark.skip(reason=f"{name} is not installed"))]
    return pytest.mark.parametrize(
        argument or name, paths[-only_last:] or absent, ids=lambda path: f"{name}{paths.index(path) if path else ''}"
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Refused(Exception):
    """The program ended before it listened. Holds its output."""


@contextmanager
def listening(command, port, directory, variables=None):
    """Runs a program until the block ends. Raises Refused."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(directory), **(variables or {})}
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, cwd=directory, env=environment, stdout=log, stderr=log, process_group=0)
        try:
            deadline = time.monotonic() + PATIENCE
            while not _accepts(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise Refused(log.read().decode(errors="replace"))
                time.sleep(0.02)
            yield
        finally:
            # Asked to quit, gunicorn can wait for a threaded worker. The group holds only the program and its workers.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait(PATIENCE)


def _accepts(port):
    with socket.socket() as client:
        # Where nothing listens, a client that is given the same port connects to itself.
        return client.connect_ex(("127.0.0.1", port)) == 0 and client.getsockname()[1] != port


class Fronted(Site):
    """The simulated origin, as a client sees it through a program that listens on `port`."""

    def __init__(self):
        super().__init__()
        self.port = free_port()
        self.origin_port = 0

    def url(self, path="/", port=None):
        return f"http://127.0.0.1:{self.port}{path}"


@contextmanager
def fronted():
    site = Fronted()
    with Origin(site.answer) as origin:
        site.origin_port = origin.port
        yield site
