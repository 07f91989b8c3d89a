"""Contour's HTTPProxies and annotations.

github.com/projectcontour/contour at 31c4bb3: internal/dag/policy.go, internal/dag/conditions.go,
internal/timeout/timeout.go and internal/sorter/sorter.go.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from sselint.model import Kind, Limit
from sselint.model.duration import parse_go_duration
from sselint.platforms.kubernetes.hops import Match, Rule
from sselint.platforms.kubernetes.manifests import Cluster, Manifest
from sselint.platforms.kubernetes.routing import host_of
from sselint.platforms.kubernetes.timers import TimedRoute, Timer, default, written
from sselint.sources.project import Project
from sselint.sources.values import Value

_RULE = "kubernetes-contour-timeout"
_DEFAULTS = {Kind.TOTAL: 15, Kind.IDLE: 300}
_MATCHES = {"exact": Match.EXACT, "regex": Match.REGEX, "prefix": Match.START}
# The second is an older name of the first.
_ANNOTATIONS = ("projectcontour.io/response-timeout", "projectcontour.io/request-timeout")
_MAX_INCLUSIONS = 32
_LONGEST_PATH = 2048


class _Conditions(NamedTuple):
    # None where a template hides a part of it.
    path: str | None = ""
    match: Match = Match.START
    # Those on headers and on the query.
    others: int = 0

    def below(self, entry: Value) -> "_Conditions":
        path, match, others = self
        for condition in entry["conditions"].items:
            if key := next((key for key in _MATCHES if condition[key]), None):
                text, match = condition[key].text, _MATCHES[key]
                path = None if path is None or text is None else re.sub("//+", "/", path + text)[:_LONGEST_PATH]
            else:
                others += 1
        return _Conditions(path, match, others)


def contour_rules(project: Project, cluster: Cluster) -> Iterator[Rule]:
    proxies = [one for one in cluster.all("HTTPProxy") if one.in_input]
    hops, visits = cache(_hops), Counter[Manifest]()
    for root in (one for one in proxies if one.spec["virtualhost"]):
        waiting = [(root, _Conditions())]
        for proxy, above in waiting:
            visits[proxy] += 1
            if visits[proxy] > _MAX_INCLUSIONS:
                if visits[proxy] == _MAX_INCLUSIONS + 1:
                    project.skip(f"{proxy.title} is included more than {_MAX_INCLUSIONS} times", proxy.span)
                continue
            for route, hop in hops(proxy):
                yield from _rules(root, hop, route, above.below(route))
            for one in proxy.spec["includes"].items:
                if found := cluster.find("HTTPProxy", one["name"], proxy, one["namespace"].text or proxy.namespace):
                    waiting.append((found, above.below(one)))
                else:
                    project.skip("the HTTPProxy that is included here is not in the input", one.span)
    for proxy in proxies:
        if proxy.spec["tcpproxy"]:
            project.skip(f"the tcpproxy of {proxy.title} is not read", proxy.span)
        elif not visits[proxy]:
            project.skip(f"{proxy.title} has no virtualhost, and no HTTPProxy that was read includes it", proxy.span)


def _hops(proxy: Manifest) -> list[tuple[Value, TimedRoute]]:
    routes = proxy.spec["routes"].items
    hops = [(route, TimedRoute(proxy, route, _Conditions().below(route).path or "/")) for route in routes]
    for route, hop in hops:
        policy = route["timeoutPolicy"]
        hop.timers = [
            _timer(kind, policy, key, f"timeoutPolicy.{key}")
            for kind, key in ((Kind.TOTAL, "response"), (Kind.IDLE, "idle"))
        ]
    return hops


def _rules(root: Manifest, hop: TimedRoute, route: Value, conditions: _Conditions) -> Iterator[Rule]:
    fqdn, (path, match, others) = root.spec["virtualhost"]["fqdn"], conditions
    table = ("contour", root.spec["ingressClassName"].partial, root.overlay)
    rank = (match is Match.EXACT, match is Match.REGEX, len(path or "/"), others)
    replacements = {one["prefix"].text: one["replacement"] for one in route["pathRewritePolicy"]["replacePrefix"].items}
    pattern = path if path is None else f"^(?:{path})$" if match is Match.REGEX else path or "/"
    for service in route["services"].items:
        if not service["mirror"].flag:
            rule = Rule(hop, table, host_of(fqdn), pattern, match, route.span, service["name"], rank, site=fqdn.partial)
            rule.conditional, rule.port = bool(others), service["port"]
            rule.rewrite = replacements.get(pattern) or replacements.get(None)
            yield rule


def contour_hop(ingress: Manifest) -> TimedRoute:
    hop = TimedRoute(ingress)
    key = next((key for key in _ANNOTATIONS if ingress.annotations[key].partial), _ANNOTATIONS[0])
    idle = default("stream-idle-timeout", _DEFAULTS[Kind.IDLE], "Contour")
    hop.timers = [
        _timer(Kind.TOTAL, ingress.annotations, key, key),
        Timer(Kind.IDLE, Limit(_RULE, idle, "use an HTTPProxy with timeoutPolicy.idle: {seconds}s", subject="idle")),
    ]
    return hop


def _timer(kind: Kind, mapping: Value, key: str, name: str) -> Timer:
    value = mapping[key]
    seconds = parse_go_duration(value.partial)
    if value.text in ("infinity", "infinite"):
        setting = written(name, value, 0)
    elif not value.partial:
        setting = default(name, _DEFAULTS[kind], "Contour")
    elif seconds == 0:
        setting = written(name, value, _DEFAULTS[kind], "to Contour 0s means the default, not no limit")
    elif seconds is None and value.known and key in _ANNOTATIONS:
        setting = written(
            name, value, _DEFAULTS[kind], "Contour takes the default for what is not a number with a unit"
        )
    else:
        setting = written(name, value, seconds)
    advice = f"set {name}: {{seconds}}s, or infinity for no limit"
    return Timer(kind, Limit(_RULE, setting, advice, subject="idle" * (kind is Kind.IDLE)), mapping, key)
