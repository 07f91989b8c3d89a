"""Go's `net/http` server, and the routers and middleware on top of it."""

from sselint.platforms.apps.go.tracing import hops

__all__ = ["hops"]
