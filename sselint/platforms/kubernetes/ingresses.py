"""From Ingresses to hops and rules."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from sselint.model import InputError, Span
from sselint.platforms.kubernetes.admission import Admission
from sselint.platforms.kubernetes.controllers import (
    ALB_IDENTIFIERS,
    ALB_PREFIX,
    CONTOUR,
    F5,
    GKE,
    INGRESS_NGINX,
    OPENSHIFT,
    OTHER_CONTROLLERS,
    TRAEFIK,
    NginxController,
    OtherController,
    go_boolean,
)
from sselint.platforms.kubernetes.hops import KubernetesHop, Match, Rule, UnknownIngress
from sselint.platforms.kubernetes.installations import Installations, Served
from sselint.platforms.kubernetes.manifests import Cluster, Manifest, Places, entry_span
from sselint.platforms.kubernetes.proxies import NginxRoute, PassthroughRoute
from sselint.platforms.kubernetes.proxy_settings import Slot
from sselint.platforms.kubernetes.routing import host_matches, host_of
from sselint.sources.project import Project
from sselint.sources.values import Value

if TYPE_CHECKING:
    from sselint.platforms.kubernetes.balancers import Balancers
    from sselint.platforms.kubernetes.traefik import Traefik

_MERGEABLE = f"{F5.prefix}mergeable-ingress-type"
_F5_PATH_REGEX = {"case_sensitive": Match.REGEX, "case_insensitive": Match.REGEX_ANY_CASE, "exact": Match.EXACT}


class _Path(NamedTuple):
    host: str | None
    path: str | None
    type: str
    span: Span
    service: Value
    port: Value
    around: Span | None = None
    is_default: bool = False


class Ingresses:
    def __init__(self, project: Project, cluster: Cluster, installations: Installations) -> None:
        self._cluster = cluster
        self._project = project
        self._installations = installations
        self._served = {ingress: installations.serving(ingress) for ingress in cluster.all("Ingress")}
        self._masters: dict[str | None, list[Manifest]] = {}
        for ingress, served in self._served.items():
            if served.identifier in ALB_IDENTIFIERS:
                self._balancers.join(ingress, served)
            elif ingress.annotations[_MERGEABLE].text == "master":
                self._masters.setdefault(host_of(ingress.field(ingress.spec, "rules", "host")), []).append(ingress)

    @cached_property
    def _balancers(self) -> "Balancers":
        from sselint.platforms.kubernetes.balancers import Balancers

        return Balancers(self._cluster)

    @cached_property
    def _traefik(self) -> "Traefik":
        from sselint.platforms.kubernetes.traefik import Traefik

        return Traefik(self._project, self._cluster)

    def rules(self) -> list[Rule]:
        rules: list[Rule] = []
        paths = {ingress: list(_paths(ingress)) for ingress in self._served if ingress.in_input}
        if not any(paths.values()):
            # An excerpt or a patch that is checked alone still has its annotations, for a path that is not known.
            paths = {
                ingress: [_Path(None, None, "", ingress.span, ingress.spec, ingress.spec["port"])] for ingress in paths
            }
        for ingress, own in paths.items():
            with self._project.reading():
                rules += self._rules(ingress, self._served[ingress], own) if own else []
        _spread_regexes(rules)
        return rules

    def _rules(self, ingress: Manifest, served: Served, paths: Sequence[_Path]) -> list[Rule]:
        """Raises InputError."""
        if ingress.annotations.known and not ingress.annotations.is_mapping:
            raise InputError('annotations must be "key: value" pairs, with no dashes', ingress.annotations.span)
        table = (served.identifier, served.class_name, ingress.overlay)
        if served.guessed:
            self._project.notices.append("with no IngressClass in the input, nginx is taken to be ingress-nginx")
        if served.identifier in ALB_IDENTIFIERS:
            return list(self._alb_rules(ingress, paths))
        if served.identifier == F5.identifier:
            masters = self._masters.get(paths[0].host, []) if ingress.annotations[_MERGEABLE].text == "minion" else []
            owners = [ingress, *Places(masters).nearest(ingress)[:1]]
            route = self._route(F5, served, owners)
            return [_f5_rule(route, table, path, _tls(owners[-1], path.host)) for path in paths]
        if served.identifier == INGRESS_NGINX.identifier:
            return self._ingress_nginx_rules(ingress, served, table, paths)
        return self._other_rules(ingress, served, table, paths)

    def _other_rules(
        self, ingress: Manifest, served: Served, table: tuple[str, ...], paths: Sequence[_Path]
    ) -> list[Rule]:
        controller = _other_controller(ingress, served)
        hop: KubernetesHop = UnknownIngress(ingress, served.class_name)
        rewrite = None
        if controller is TRAEFIK:
            return list(self._traefik.ingress_rules(ingress, [_rule(hop, table, path, Match.START) for path in paths]))
        if controller is GKE:
            from sselint.platforms.kubernetes.gke import GkeIngress

            hop = GkeIngress(self._cluster, ingress)
            return [_gke_rule(hop, table, path) for path in paths]
        if controller is CONTOUR:
            from sselint.platforms.kubernetes.contour import contour_hop

            hop = contour_hop(ingress)
        elif controller is OPENSHIFT:
            from sselint.platforms.kubernetes.openshift import REWRITE, openshift_hop

            hop = openshift_hop(self._cluster, ingress, ingress.annotations["route.openshift.io/termination"])
            rewrite = ingress.annotations[REWRITE]
        # Their pattern languages are not read.
        rules = [_rule(hop, table, path, Match.START) for path in map(_up_to_pattern, paths)]
        for rule in rules:
            rule.rewrite = rewrite
        return rules

    def _route(self, controller: NginxController, served: Served, owners: Sequence[Manifest]) -> KubernetesHop:
        ingress = owners[0]
        setup = self._installations.of(controller, served.class_name, ingress)
        admission = Admission(ingress, setup)
        if admission.passes_through:
            return PassthroughRoute(ingress, admission)

        def slots(key: str) -> list[Slot]:
            return [
                Slot(
                    owner,
                    owner.annotations,
                    controller.prefix + key,
                    "" if owner is ingress else "inherited from the master",
                )
                for owner in owners
            ]

        return NginxRoute(ingress, setup, admission, slots)

    def _ingress_nginx_rules(
        self, ingress: Manifest, served: Served, table: tuple[str, ...], paths: Sequence[_Path]
    ) -> list[Rule]:
        def annotation(name: str) -> Value:
            return ingress.annotations[INGRESS_NGINX.prefix + name]

        if annotation("permanent-redirect").known or annotation("temporal-redirect").known:
            return []
        if go_boolean(annotation("canary").text):
            self._project.notices.append(f"{ingress.title} is a canary, so the main Ingress's settings count")
            return []
        route = self._route(INGRESS_NGINX, served, [ingress])
        rewrite, rules = annotation("rewrite-target"), []
        for path in paths:
            rule = _rule(route, table, path, Match.START)
            rule.tls = _tls(ingress, path.host)
            if go_boolean(annotation("use-regex").text) or rewrite.text not in (None, "", path.path):
                _make_regex(rule)
            rule.rewrite = rewrite if rewrite.text not in ("", path.path) else None
            rules.append(rule)
        return rules

    def _alb_rules(self, ingress: Manifest, paths: Sequence[_Path]) -> Iterator[Rule]:
        """The controller puts exact paths first, then prefixes by length, then the rest as they are written."""
        order = ingress.annotations[f"{ALB_PREFIX}group.order"].number or 0
        paths = [path for path in paths if not _answers_itself(ingress, path)]
        balancer = self._balancers.of_ingress(ingress)
        for index, path in enumerate(paths):
            rule = _rule(balancer, balancer.table, path, Match.GLOB if path.path != "" else Match.START)
            rule.rank = (-order, 0, -index) if rule.match is Match.GLOB else (-order, 1 + rule.rank[0], rule.rank[1])
            rule.rank = (-float("inf"),) if path.is_default else rule.rank
            rule.conditional = ingress.annotations[f"{ALB_PREFIX}conditions.{path.service.text}"].known
            yield rule


def _other_controller(ingress: Manifest, served: Served) -> OtherController | None:
    """By its IngressClass, else by its class's name. Annotations count only where it has no class."""
    if served.identifier:
        fitting = [one for one in OTHER_CONTROLLERS if served.identifier.startswith(one.identifier)]
    elif served.class_name:
        fitting = [one for one in OTHER_CONTROLLERS if re.fullmatch(one.class_names, served.class_name)]
    elif ingress.annotations["kubernetes.io/ingress.class"] or ingress.field(ingress.spec, "ingressClassName"):
        return None
    else:
        keys = ingress.annotations.entries
        fitting = [one for one in OTHER_CONTROLLERS if any(key.startswith(one.prefixes) for key in keys)]
    return fitting[0] if len(fitting) == 1 else None


def _gke_rule(hop: KubernetesHop, table: tuple[object, ...], path: _Path) -> Rule:
    """A path of no other type is exact, unless it ends in a star."""
    if path.path and not path.path.endswith("*"):
        return _rule(hop, table, path, Match.EXACT)
    return _rule(hop, table, path._replace(path=path.path and path.path[:-1]), Match.START)


def _paths(ingress: Manifest) -> Iterator[_Path]:
    field, spec = ingress.field, ingress.spec

    def backend(value: Value) -> tuple[Value, Value]:
        service = value["service"]
        port = (named := service["port"])["name"] or named["number"] or field(value, "servicePort")
        return service["name"] or field(value, "serviceName"), port

    hosts: dict[str | None, None] = {}
    for rule in field(spec, "rules").items:
        host = host_of(rule["host"])
        hosts[host] = None
        for entry in field(rule, "http", "paths").items:
            path = entry["path"]
            kind = field(entry, "pathType").text or ""
            yield _Path(
                host, None if path.unknown else path.text or "", kind, entry.span, *backend(entry["backend"]), rule.span
            )
    if (default := field(spec, "defaultBackend") or spec["backend"]).known:
        for host in hosts or [""]:
            yield _Path(host, "", "", default.span, *backend(default), is_default=True)


def _rule(hop: KubernetesHop, table: tuple[object, ...], path: _Path, otherwise: Match) -> Rule:
    match = {"Exact": Match.EXACT, "Prefix": Match.SEGMENTS}.get(path.type, otherwise)
    rank = (match is Match.EXACT, -1 if path.is_default else len((path.path or "").rstrip("/")))
    written = path.path if path.path != "" else "/"
    return Rule(
        hop, table, path.host, written, match, path.span, path.service, rank, port=path.port, around=path.around
    )


def _up_to_pattern(path: _Path) -> _Path:
    start = path.path and path.path.partition("*")[0].partition("(")[0].rstrip("/.")
    return path._replace(path=start) if path.type != "Exact" else path


def _f5_rule(route: KubernetesHop, table: tuple[object, ...], path: _Path, tls: Span | None) -> Rule:
    """A prefix is a plain nginx prefix, and the first regex that matches beats it."""
    rule = _rule(route, table, path._replace(type="" if path.type == "Prefix" else path.type), Match.START)
    rule.tls = tls
    rewrites = route.manifest.annotations[f"{F5.prefix}rewrites"]
    if to := dict(re.findall(r"serviceName=(\S+) +rewrite=([^\s;]+)", rewrites.partial)).get(path.service.text):
        rule.rewrite = Value(to, rewrites.place)
    match = _F5_PATH_REGEX.get(route.manifest.annotations[f"{F5.prefix}path-regex"].text or "")
    if match is Match.EXACT:
        rule.match, rule.rank = match, (1, *rule.rank[1:])
    elif match and rule.path:
        rule.match, rule.path, rule.rank = match, f"^{rule.path}", (0.5, -path.span.start)
    return rule


def _make_regex(rule: Rule) -> None:
    if rule.path is not None and rule.match is not Match.REGEX_ANY_CASE:
        rule.match, rule.path, rule.rank = Match.REGEX_ANY_CASE, f"^{rule.path}", (0, rule.rank[1])


def _spread_regexes(rules: Sequence[Rule]) -> None:
    """In ingress-nginx one regex makes regexes of all the paths of its host, and the longest is tried first."""
    own = [rule for rule in rules if rule.table[0] == INGRESS_NGINX.identifier and rule.host is not None]
    servers = {(rule.table, rule.host) for rule in own if rule.match is Match.REGEX_ANY_CASE}
    for rule in own:
        if (rule.table, rule.host) in servers:
            _make_regex(rule)


def _tls(ingress: Manifest, host: str | None) -> Span | None:
    for entry in ingress.spec["tls"].items:
        hosts = [host_of(name) for name in entry["hosts"].items]
        if entry.known and (not hosts or not host or any(host_matches(name, host) for name in hosts)):
            return entry_span(entry["hosts"] or entry)
    return None


def _answers_itself(ingress: Manifest, path: _Path) -> bool:
    """Whether an ALB path is a redirect or a fixed response."""
    if path.port.text != "use-annotation":
        return False
    action = ingress.annotations[f"{ALB_PREFIX}actions.{path.service.text}"].decoded()
    return (action["type"] or action["Type"]).text in ("redirect", "fixed-response")
