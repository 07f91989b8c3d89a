"""OpenShift's Routes. github.com/openshift/router at 4b401a86d: images/router/haproxy/conf/haproxy-config.template."""

from collections.abc import Iterator

from sselint.model import Kind, Limit, Origin
from sselint.model.duration import parse_go_duration
from sselint.model.regexes import lazy_regex
from sselint.platforms.kubernetes.hops import Match, Rule
from sselint.platforms.kubernetes.manifests import Cluster, Manifest, entry_span
from sselint.platforms.kubernetes.routing import host_of
from sselint.platforms.kubernetes.timers import TimedRoute, Timer, default, written
from sselint.sources.values import Value

_PREFIX = "haproxy.router.openshift.io/"
_TIMEOUT, _TUNNEL, REWRITE = (_PREFIX + name for name in ("timeout", "timeout-tunnel", "rewrite-target"))
# The router passes no other spelling on to HAProxy.
_TIME = lazy_regex(r"[1-9][0-9]*(?:us|ms|[smhd])?")


def openshift_rules(cluster: Cluster) -> Iterator[Rule]:
    for route in cluster.all("Route"):
        spec = route.spec
        if not (route.in_input and spec["to"]):
            continue
        hop = openshift_hop(cluster, route, spec["tls"]["termination"])
        # The router makes up a host for a Route that has none.
        host, path = host_of(spec["host"]) or None, None if spec["path"].unknown else spec["path"].text or "/"
        if host and spec["wildcardPolicy"].text == "Subdomain":
            host = "*." + host.partition(".")[2]
        # pkg/router/template/util/util.go: /mcp takes /mcp/, but /mcp/ does not take /mcp.
        match = Match.START if (path or "").endswith("/") else Match.SEGMENTS
        for backend in (spec["to"], *spec["alternateBackends"].items):
            rule = Rule(hop, ("openshift", route.overlay), host, path, match, route.span, backend["name"])
            rule.rank, rule.site = (False, len(path or "")), spec["host"].partial
            rule.port, rule.rewrite = spec["port"]["targetPort"], route.annotations[REWRITE]
            yield rule


def openshift_hop(cluster: Cluster, route: Manifest, termination: Value) -> TimedRoute:
    from sselint.platforms.haproxy.timeouts import LONGEST, parse_time

    is_tunnel = (termination.text or "").lower() == "passthrough"
    keys = [_TUNNEL, _TIMEOUT] if is_tunnel else [_TIMEOUT]
    usable = (key for key in keys if route.annotations[key].unknown or _TIME.fullmatch(route.annotations[key].partial))
    key = next(usable, None) or next((key for key in keys if route.annotations[key]), _TIMEOUT)
    value = route.annotations[key]
    router = cluster.find("IngressController", Value("default", route.span), route)
    tuned = router and router.spec["tuningOptions"]["tunnelTimeout" if is_tunnel else "serverTimeout"]
    if value.unknown or termination.unknown:
        setting = written(key, value if value.unknown else termination, None)
    elif _TIME.fullmatch(text := value.partial):
        note = "a number with no unit is milliseconds" * text.isdigit()
        setting = written(key, value, parse_time(text) or LONGEST, note)
    elif router and tuned and (seconds := parse_go_duration(tuned.partial)) != 0:
        setting = written(key, tuned, seconds, f"set by {router.title}")
    else:
        setting = default(key, 3600 if is_tunnel else 30, "OpenShift's router")
        if value:
            why = "the router ignores all but a number above 0 with at most one unit, so its default applies"
            setting = setting._replace(origin=Origin.EXPLICIT, span=entry_span(value), provenance=why)
    limit = Limit("kubernetes-openshift-timeout", setting, f"set the annotation {key}: {{seconds}}s", LONGEST)
    hop = TimedRoute(route)
    hop.timers = [Timer(Kind.IDLE, limit, route.annotations, key)]
    return hop
