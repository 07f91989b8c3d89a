"""What each library adds to a stream: one row a library. tests/app/libraries runs them and compares."""

from typing import NamedTuple


class Library(NamedTuple):
    # As an import spells it.
    package: str
    # The release and the file that the row was read from.
    source: str
    # Whether it sends `X-Accel-Buffering: no`.
    header: bool = False
    # Seconds between pings, unless told otherwise.
    heartbeat: float | None = None
    # The option that sets the interval: in seconds in Python, in milliseconds in JavaScript.
    option: str = ""
    # The first release that has the header and the heartbeat.
    since: str = ""
    # The first release that has `option`, in each major version that gained it.
    option_since: tuple[str, ...] = ()
    # It pings only on requests of this method, or only where an option has this value.
    pings_on: str = ""
    pings_if: tuple[str, str] | None = None
    # A route's option that switches the pings off when it is false.
    route_switch: str = ""
    # `option` is given where the plugin is registered.
    is_plugin: bool = False
    # It does nothing for a handler that returns its response.
    needs_yield: bool = False
    # It pings only once this is called, and `option` is then set in what the call is given.
    switch: str = ""
    # The `Content-Encoding` that it sends.
    encoding: str = ""
    # Whether it sends `Cache-Control: no-transform`, which keeps most compressors off.
    no_transform: bool = False


SSE_STARLETTE = Library("sse_starlette", "5.0.1 sse.py", True, 15, "ping")
FASTAPI = Library("fastapi", "0.170.10 routing.py", True, 15, needs_yield=True)
AIOHTTP_SSE = Library("aiohttp_sse", "3.0 __init__.py", True, 15, "ping_interval")
DJANGO_EVENTSTREAM = Library("django_eventstream", "5.3.4 views.py, utils.py", True, 20)
MCP_PYTHON = Library("mcp", "2.4.1 server/streamable_http.py", True, 15, no_transform=True)

_MCP, _INDEX = "@modelcontextprotocol", "dist/index.mjs"
MCP_SDK = Library(
    f"{_MCP}/sdk", "1.32.3 dist/esm/server/sseKeepAlive.js", True, 15, "keepAliveMs", since="1.30.0", no_transform=True
)
SSE_TRANSPORT = Library(MCP_SDK.package, "1.32.3 dist/esm/server/sse.js", no_transform=True)
MCP_SERVER = Library(f"{_MCP}/server", f"2.6.0 {_INDEX}", True, 15, "keepAliveMs", no_transform=True)
MCP_NODE = Library(f"{_MCP}/node", f"2.1.3 {_INDEX}", True, 15, "keepAliveMs", no_transform=True)
# Its `createMcpHandler` otherwise opens the stream only with a call's first notification.
MCP_SERVER_HANDLER = MCP_SERVER._replace(pings_if=("responseMode", "sse"))
# It wraps that handler, and passes no `responseMode` on.
MCP_HANDLER = Library("mcp-handler", f"2.4.0 {_INDEX}", True, since="2.0.0", no_transform=True)
HONO_MCP = Library("@hono/mcp", f"0.3.5 {_INDEX}", False, 30, pings_on="GET")
FASTIFY_SSE = Library(
    "@fastify/sse", "0.6.0 index.js", True, 30, "heartbeatInterval", route_switch="heartbeat", is_plugin=True
)
FASTIFY_SSE_V2 = Library("fastify-sse-v2", "4.2.2 lib/plugin.js", no_transform=True)
H3 = Library("h3", f"1.15.11 {_INDEX}", True, no_transform=True)
AI_SDK = Library(
    "ai", "7.1.24 src/ui-message-stream/", True, None, "keepAliveMs", option_since=("5.0.270", "6.0.297", "7.0.123")
)
BETTER_SSE = Library("better-sse", "0.16.1 build/index.mjs", True, 10, "keepAlive", no_transform=True)
NEST = Library("@nestjs/common", "@nestjs/core 12.8.0 router/sse-stream.js", True, no_transform=True)
