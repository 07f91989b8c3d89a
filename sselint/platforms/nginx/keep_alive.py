"""Raising `keepalive_timeout`, for a load balancer in front whose idle timeout is the longer."""

from sselint.model import Edit
from sselint.platforms.nginx import layout
from sselint.platforms.nginx.route import Route


def keep_alive_edits(route: Route, seconds: int) -> tuple[Edit, ...]:
    """Every request to the server meets the race, so a new directive goes into the server block."""
    setting, server = route.keep_alive, route.server.block
    if setting is None or setting.value is None or setting.value >= seconds:
        return ()
    for directive in route.block.inherited("keepalive_timeout")[-1:]:
        return () if directive.document.quoted else (Edit(directive.arg_spans[0], f"{seconds}s"),)
    written = server.directive.children if server.directive else None
    anchors = [entry for entry in written or () if entry.name in ("listen", "server_name")]
    if not anchors or server.guards or anchors[-1].document.quoted:
        return ()
    return (layout.after(anchors[-1], layout.margin_of(anchors[-1]))(f"keepalive_timeout {seconds}s;"),)
