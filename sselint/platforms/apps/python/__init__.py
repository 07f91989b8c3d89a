"""Python's servers and middleware. gunicorn's sync worker is a platform of its own."""

from collections.abc import Iterator

from sselint.platforms.apps.app import App
from sselint.platforms.apps.hop import AppHop
from sselint.platforms.apps.python import blocking, body_reads, django, flask, relays, starlette, uwsgi


def hops(app: App) -> Iterator[AppHop]:
    for module in (uwsgi, starlette, flask, django, body_reads, blocking, relays):
        yield from module.hops(app)
