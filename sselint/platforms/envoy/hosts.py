"""Each virtual host as a proxy, and how a listener picks one."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import TypeVar

from sselint.model import Forward, Proxy, Request, Span, Target
from sselint.model.index import ByPrefix, grouped
from sselint.platforms.envoy.fields import field
from sselint.platforms.envoy.limits import TIMEOUT_HEADER, protocol_options, runs, timers
from sselint.platforms.envoy.matching import Match
from sselint.platforms.envoy.reading import PROGRAM
from sselint.platforms.envoy.routes import Route, Scope
from sselint.sources.values import Value
from sselint.topology.graph import LOOPBACK

T = TypeVar("T")
# Stands for a name that a template fills in.
_HIDDEN = "$"
_MAX_ENDPOINTS = 32
_ELSEWHERE = "come from a control plane or another file"


def _best(by_name: Mapping[str, list[T]], host: str, port: str = "") -> list[T]:
    """The name itself, then the longest wildcard at the start, then the longest at the end, then `*`."""
    whole = host + port
    cuts = range(1, len(whole))
    names = (whole, *("*" + whole[cut:] for cut in cuts), *(whole[:-cut] + "*" for cut in cuts), _HIDDEN, "*")
    return next(filter(None, map(by_name.get, names)), [])


def _names(value: Value) -> list[str]:
    return [_HIDDEN if one.text is None else one.text.lower() for one in value.items] or ["*"]


def _port(socket: Value) -> int | None:
    return int(field(socket, "port_value").number or 0) or None


def _speaks_http2(cluster: Value) -> bool:
    options = protocol_options(cluster)
    return bool(field(field(options, "explicit_http_config") or options, "http2_protocol_options"))


class Bootstrap:
    """One Envoy's config."""

    def __init__(self, value: Value) -> None:
        self.span, static = value.span, field(value, "static_resources")
        # What was left unread, each with its reason.
        self.unread: list[tuple[str, Span]] = []
        if discovery := field(value, "dynamic_resources.lds_config"):
            self.unread.append((f"these listeners {_ELSEWHERE}", discovery.span))
        self.clusters = {cluster["name"].partial: cluster for cluster in static["clusters"].items}
        self.admin_port = _port(field(value, "admin.address.socket_address"))
        self.targets = cache(self._targets)
        self.listeners = [Listener(self, listener) for listener in static["listeners"].items]
        self.hosts = [host for listener in self.listeners for table in listener.tables for host in table.hosts]

    def _targets(self, name: str) -> list[Target]:
        cluster = self.clusters.get(name) or Value(None, self.span)
        groups = field(cluster, "load_assignment.endpoints").items
        addresses = [field(one, "endpoint.address") for group in groups for one in field(group, "lb_endpoints").items]
        sockets = [field(one, "socket_address") for one in (addresses or cluster["hosts"].items)[:_MAX_ENDPOINTS]]
        hosts = ((_names(one["address"])[0], _port(one)) for one in sockets if one["address"])
        return [Target(host, port, f"{name} {host}".lower()) for host, port in hosts] or [Target(words=name.lower())]

    def serving(self, request: Request, *, from_client: bool) -> Iterator["VirtualHost"]:
        # The port that a client asks for is often mapped to another.
        fitting = [one for one in self.listeners if one.port == request.asked_port and one.port]
        for listener in fitting or self.listeners:
            for table in listener.serving(request):
                yield from table.serving(request, from_client=from_client)


class Listener:
    def __init__(self, bootstrap: Bootstrap, value: Value) -> None:
        socket = field(value, "address.socket_address")
        self.bootstrap, self.port = bootstrap, _port(socket)
        self.is_public = bool(socket) and not LOOPBACK.fullmatch(socket["address"].partial.replace("0.0.0.0", ""))
        self.tables: list[Table] = []
        by_name = []
        for chain in (*field(value, "filter_chains").items, *field(value, "default_filter_chain").items):
            for one in chain["filters"].items:
                config = field(one, "typed_config") or one["config"]
                kind = (one["name"].partial + config["@type"].partial).lower().replace("_", "")
                if "httpconnectionmanager" in kind:
                    self.tables.append(table := Table(self, config))
                    by_name += [(name, table) for name in _names(field(chain, "filter_chain_match.server_names"))]
                elif config.unknown:
                    bootstrap.unread.append(("a template fills in this part of a listener", config.span))
                elif "tcpproxy" in kind:
                    bootstrap.unread.append(("this listener forwards TCP, and has no routes", one.span))
        self._by_server_name = grouped(by_name)

    def serving(self, request: Request) -> list["Table"]:
        host = request.asked_host
        return (host and request.scheme != "http" and _best(self._by_server_name, host)) or self.tables


class Table:
    """An HTTP connection manager, with its routes."""

    def __init__(self, listener: Listener, manager: Value) -> None:
        self.listener, self.manager, self.config = listener, manager, field(manager, "route_config")
        filters, hosts = field(manager, "http_filters"), field(self.config, "virtual_hosts")
        self.filter_sets_timeout = bool(filters) and TIMEOUT_HEADER in filters.span.text.lower()
        self.has_grpc_web = any("grpc_web" in one["name"].partial for one in filters.items)
        if not hosts.known or self.config["vhds"]:
            source = manager["rds"] or field(manager, "scoped_routes") or self.config["vhds"]
            reason = f"these routes {_ELSEWHERE}" if source else "no routes are written out here"
            listener.bootstrap.unread.append((reason, (source or hosts).span))
        self.hosts = [VirtualHost(self, host) for host in hosts.items if host.known]
        self._by_domain = grouped((domain, host) for host in self.hosts for domain in host.domains)
        self._by_bare_domain = grouped(
            (domain.partition(":")[0], host) for host in self.hosts for domain in host.domains
        )

    def serving(self, request: Request, *, from_client: bool) -> list["VirtualHost"]:
        """The port is part of the name. Behind another proxy, the one in the Host header is not known."""
        if not (host := request.asked_host):
            return self.hosts
        if not (from_client and request.scheme):
            return _best(self._by_bare_domain, host)
        strips = (
            field(self.manager, "strip_any_host_port").flag
            or field(self.config, "ignore_port_in_host_matching").flag
            or (field(self.manager, "strip_matching_host_port").flag and request.port == self.listener.port)
        )
        return _best(self._by_domain, host, "" if strips or request.port in (None, 80, 443) else f":{request.port}")


class VirtualHost(Proxy):
    program = PROGRAM

    def __init__(self, table: Table, value: Value) -> None:
        listener = table.listener
        self._table, self._value, self._bootstrap = table, value, listener.bootstrap
        self.config, self.is_public = self._bootstrap.span, listener.is_public
        self.domains = _names(value["domains"])
        self.names = list(dict.fromkeys(one.partition(":")[0] for one in self.domains if not {"*", "$"} & set(one)))
        self._scope = Scope(f"{self.domains[0].partition(':')[0]}:{listener.port or '*'}", (value, table.config))
        if hidden := value["matcher"] or (value["routes"].unknown and value["routes"]):
            self._bootstrap.unread.append(("these routes are not written as a list", hidden.span))
        self._entries = list(map(self._entry, value["routes"].items))
        self.routes = [route for _, route in self._entries if route]
        self._by_start = ByPrefix((match.start, number) for number, (match, _) in enumerate(self._entries))
        self._routed = cache(self._route)

    @property
    def is_complete(self) -> bool:  # type: ignore[override]
        return not self._bootstrap.unread

    @property
    def group(self) -> object:
        return self._bootstrap

    def _entry(self, value: Value) -> tuple[Match, Route | None]:
        """No route where Envoy answers by itself, or no stream can match."""
        match, action, bootstrap, table = Match(value["match"]), value["route"], self._bootstrap, self._table
        weighted = field(action, "weighted_clusters.clusters").items
        names = [one["name"].partial for one in weighted if one["weight"].number != 0] or [action["cluster"].partial]
        targets = [target for name in names for target in bootstrap.targets(name)]
        is_admin = all(
            one.port and one.port == bootstrap.admin_port and LOOPBACK.fullmatch(one.host) for one in targets
        )
        if not action or is_admin or match.takes(Request(headers={})) is False:
            return match, None
        clusters = {name: bootstrap.clusters[name] for name in names if name in bootstrap.clusters}
        own = timers(action, self._value, table.manager, clusters, filter_sets_timeout=table.filter_sets_timeout)
        route = Route(value, match, self._scope, targets, list(filter(runs, own)))
        is_bridged = table.has_grpc_web and any(map(_speaks_http2, clusters.values()))
        route.is_for_grpc = is_bridged or bool(field(action, "max_grpc_timeout"))
        return match, route

    def listens_on(self, port: int | None) -> bool:
        return port is None or self._table.listener.port in (None, port)

    def route(self, request: Request) -> Sequence[Forward[Route]]:
        return self._routed(request) if request.path else []

    def _route(self, request: Request) -> list[Forward[Route]]:
        """The first match, and each before it that may match."""
        path, forwards, doubt = (request.path or "").lower(), list[Forward[Route]](), ""
        for number in self._by_start.starting(path):
            match, route = self._entries[number]
            takes = match.takes(request)
            if route and takes is not False:
                if not (takes or doubt):
                    doubt = f"the match at {route.span.place} may or may not take the request"
                forwards.append(route.forward(request))
                forwards[-1].doubt = doubt or forwards[-1].doubt
            if takes:
                break
        return forwards

    def samples(self) -> Iterator[Forward[Route]]:
        bare = {one.partition(":")[0] for one in self.domains}
        host = next(iter(self.names), None) if len(bare) == 1 else None
        return (route.forward(Request(route.match.prefixes[0], host=host)) for route in self.routes)

    def candidates(self, sample: Forward[Route], path: str) -> list[str]:
        return sample.hop.rewrite.undone(path)
