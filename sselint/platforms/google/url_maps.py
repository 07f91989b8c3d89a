"""A URL map's host rules, path rules and route rules. google-cloud-compute 1.59.0 on PyPI: compute_v1/types."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from math import inf

from sselint.model import Limit, Span, Target
from sselint.model.regexes import lazy_regex
from sselint.platforms.google import BACKENDS
from sselint.platforms.google.backends import RULE, Backend, speaks_http
from sselint.platforms.hosted.routing import Route, Router, Rule, Site, longest_first, rewrite_to
from sselint.sources.resource import Resource, ResourceIndex, block, heading
from sselint.sources.values import UNKNOWN_PART, Value, unknown

_VARIABLE = lazy_regex(r"\{\w+(?:=([^{}]*))?\}")
_WILDCARDS = {"**": ".*", "*": "[^/]+"}


class UrlMap(Router):
    def __init__(self, resource: Resource, index: ResourceIndex, backend: Callable[[Resource], Backend]) -> None:
        self._resource, self._index, self._backend = resource, index, backend
        self.services: set[Resource] = set()
        matchers = {one["name"].partial: one for one in resource["path_matcher"].items}
        hidden = unknown(resource.span, "no path matcher is known to have the host rule's name")
        rules = cache(lambda name: self._rules(matchers.get(name, hidden)))
        sites = [
            Site(host.partial.partition(":")[0], rules(rule["path_matcher"].partial))
            for rule in resource["host_rule"].items
            for host in rule["hosts"].items
        ]
        sites.sort(key=lambda site: ("*" in site.host, -len(site.host)))
        if not any(site.host == "*" for site in sites):
            sites.append(Site("*", [Rule("/*", self._route("default route", resource.values, "", "default_"))]))
        super().__init__(resource.span, resource.scope, sites)

    def _rules(self, matcher: Value) -> list[Rule]:
        name, rules = matcher["name"].partial, list[Rule]()
        if matcher.unknown:
            return [Rule("/*", self._route("default route", matcher, name, "default_"))]
        for rule in matcher["path_rule"].items:
            paths = [path.partial for path in rule["paths"].items]
            rules += [Rule(path, self._route(f"path {path}", rule, name)) for path in paths]
        rules.sort(key=longest_first)
        for rule in sorted(matcher["route_rules"].items, key=lambda rule: rule["priority"].number or 0):
            for match in _matches(rule):
                rules.append(match._replace(route=self._route(f"route {match.pattern}", rule, name)))
        return [*rules, Rule("/*", self._route("default route", matcher, name, "default_"))]

    def _route(self, name: str, rule: Value, matcher: str, prefix: str = "") -> Route | None:
        action, resource = rule[f"{prefix}route_action"], self._resource
        weighted = [
            one["backend_service"] for one in action["weighted_backend_services"].items if one["weight"].number != 0
        ]
        named = rule[f"{prefix}service"].items or weighted
        services = [one for value in named for one in self._index.find(value, *BACKENDS)]
        self.services.update(services)
        backends = [self._backend(one) for one in services if speaks_http(one)]
        if not services and not all(map(_is_bucket, named)):
            reason = rule.provenance if rule.unknown else "the backend service is not in these files"
            hidden = unknown(named[0].place, reason).setting("timeout_sec", None)
            backends = [Backend(Limit(RULE, hidden, ""), [Target()], named[0])]
        if not backends:
            return None
        # A route has the longest timeout of its backends, unless it sets one itself.
        limit, _, value = max(backends, key=lambda one: one.limit.setting.value or inf)
        if action["timeout"] and value is not None and services:
            value = action["timeout"]["seconds"]
            limit = Limit(RULE, value.setting("the route's timeout", None), "set its seconds to {seconds}")
        rewrite = action["url_rewrite"]
        texts: list[Span] = [block(rule) if not prefix else heading(rule[f"{prefix}service"]), resource.span]
        return Route(
            "google",
            name,
            heading(rule) if matcher else resource.span,
            f"{resource.address} {matcher}".strip(),
            texts + [one.region for one in services],
            [target for one in backends for target in one.targets],
            None if rewrite["path_template_rewrite"].partial else rewrite_to(rewrite["path_prefix_rewrite"]),
            total=limit,
            editable={} if value is None else {RULE: value},
        )


def _is_bucket(service: Value) -> bool:
    return "/backendBuckets/" in service.partial or any("backend_bucket" in ref.address for ref in service.refs)


def _matches(rule: Value) -> Iterator[Rule]:
    for match in rule["match_rules"].items or [Value(None, rule.place)]:
        if regex := match["regex_match"].partial or _template_regex(match["path_template_match"].partial):
            found = Rule(regex, None, is_regex=True)
        else:
            pattern = match["full_path_match"].partial or f"{match['prefix_match'].partial or '/'}*"
            found = Rule(pattern, None, bool(match["ignore_case"].flag))
        yield found._replace(
            is_conditional=bool(match["header_matches"].items or match["query_parameter_matches"].items)
        )


def _template_regex(template: str) -> str:
    if UNKNOWN_PART in template:
        return UNKNOWN_PART
    parts = re.split(r"(\*\*?)", _VARIABLE.sub(lambda found: found[1] or "*", template))
    return "".join(_WILDCARDS.get(part) or re.escape(part) for part in parts)
