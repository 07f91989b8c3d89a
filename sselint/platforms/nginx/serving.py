"""Which servers a request arrives at, by its host and port."""

from collections.abc import Collection, Iterator, Sequence

from sselint.model import Request
from sselint.platforms.nginx.servers import Server
from sselint.platforms.nginx.sites import Config, Site

_CATCH_ALL_NAMES = frozenset({"", "_", "localhost"})
_WEB_PORTS = (80, 443, 8080, 8443)


def from_client(configs: Sequence[Config], request: Request) -> list[Site]:
    forwarders = [site for config in configs for site in _forwarders(config, request.asked_port)]
    if forwarders and request.port:
        return forwarders
    if request.host is None:
        return forwarders + [site for config in configs for site in config.sites]
    port = request.asked_port or 80
    if request.port and (on_port := _by_name(configs, request.host, [port]) or _by_default(configs, [port])):
        return on_port
    # A container's port is mapped, or TLS ends further out, so the URL's port need not be nginx's.
    ports = list(dict.fromkeys(other for config in configs for other in config.index.by_port))
    return forwarders + (
        _by_name(configs, request.host, [port])
        or _by_name(configs, request.host, ports)
        or _by_default(configs, [port])
        or _by_default(configs, ports)
    )


class Reachable:
    """The servers that a hop in front can reach. Thousands can share its port."""

    def __init__(self, sites: Collection[Site]) -> None:
        self._among = sites
        self._sites = sorted(sites, key=lambda site: (site.config.file, site.home or ""))
        self._configs = list(dict.fromkeys(site.of for site in self._sites))

    def serving(self, request: Request) -> list[Site]:
        if request.host is None or len(self._sites) == 1:
            return self._sites
        configs = self._configs
        every_port = (port for one in configs for port in one.index.by_port)
        ports = [request.port] if request.port else list(dict.fromkeys(every_port))
        defaults = (one.site_of[server] for one in configs for port in ports if (server := one.index.default(port)))
        choices = (_by_name(configs, request.host, ports), _by_default(configs, ports), defaults, self._sites)
        return next(filter(None, ([site for site in choice if site in self._among] for choice in choices)))


def _forwarders(config: Config, port: int | None) -> Iterator[Site]:
    for site in config.tcp_sites:
        ports = [listen.port for listen in site.server.listens if "udp" not in listen.flags]
        # With a bare path, a forwarder for some other protocol must not be taken for the stream's.
        if port in ports if port else any(other in _WEB_PORTS for other in ports) or not config.sites:
            yield site


def _by_name(configs: Sequence[Config], host: str, ports: Sequence[int | None]) -> list[Site]:
    found = ((config, config.index.named(host, port), port) for config in configs for port in ports)
    return list(
        dict.fromkeys(site for config, server, port in found if server for site in _in_any_branch(config, server, port))
    )


def _in_any_branch(config: Config, server: Server, port: int | None) -> list[Site]:
    """A server, and those that other branches of a template put in its place."""
    guards = (server.block.parent.guards if server.block.parent else None) or {}
    others = config.index.by_port[port] if server.block.directive in guards else [server]
    own = (one for one in others if one is server or (one.block.directive in guards and one.names == server.names))
    return [config.site_of[one] for one in own]


def _by_default(configs: Sequence[Config], ports: Sequence[int | None]) -> list[Site]:
    """Among several lone sites, the first server of each is not a default for other hosts."""
    configs, sites = [config for config in configs if config.sites], []
    is_alone = len({config.tree.template for config in configs}) == 1
    for config in configs:
        for port in ports:
            templated = config.index.templated.get(port, ())
            default = config.index.default(port)
            if default and not templated and (config.tree.is_main or is_alone or _takes_any_host(default)):
                sites += _in_any_branch(config, default, port)
            sites += map(config.site_of.__getitem__, templated)
    return list(dict.fromkeys(sites))


def _takes_any_host(server: Server) -> bool:
    is_default = any(listen.is_default for listen in server.listens)
    return is_default or not server.names or not _CATCH_ALL_NAMES.isdisjoint(server.names)
