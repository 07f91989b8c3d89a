"""Traefik's IngressRoutes, Middlewares and annotations. github.com/traefik/traefik: pkg/provider/kubernetes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from sselint.model import (
    Behaviour,
    Buffering,
    Finding,
    Forward,
    Hop,
    InputError,
    Origin,
    Request,
    Response,
    Setting,
    Span,
    Step,
)
from sselint.platforms.kubernetes.changes import Remedy
from sselint.platforms.kubernetes.hops import Match, Rule
from sselint.platforms.kubernetes.manifests import Cluster, Manifest, entry_span
from sselint.platforms.kubernetes.templates import hides_a_value
from sselint.platforms.kubernetes.timers import ObjectRoute
from sselint.platforms.traefik import rules
from sselint.platforms.traefik.middlewares import Middleware, passed_on, swaps
from sselint.platforms.traefik.options import Option
from sselint.sources.project import Project
from sselint.sources.values import Value

_RULE = "kubernetes-traefik-buffering"
_PREFIX = "traefik.ingress.kubernetes.io/router."
_MAX_MIDDLEWARES = 100
_MAX_PATHS = 32
_LONGEST_NAME = 320


class TraefikRoute(ObjectRoute):
    middlewares: Sequence[Middleware] = ()

    def files(self) -> Iterable[Span]:
        return self.span, *(one.options.span for one in self.middlewares)

    def behaviour(self, forward: Forward[Hop], response: Response) -> Behaviour:
        return Behaviour(response._replace(unchunked_by=None), buffering=self._buffering())

    def _buffering(self) -> Buffering | None:
        for name, options, used_at in sorted(self.middlewares, key=lambda one: not one.options):
            if not options:
                hidden = Setting(f"the Middleware {name}", None, Origin.UNKNOWN, used_at, "it is not in the input")
                return Buffering(_RULE, hidden, None, "", "make sure that it does not buffer")
            if options["buffering"].is_on and not options["buffering.disableresponsebuffer"].is_on:
                setting = Setting(
                    "buffering", True, Origin.EXPLICIT, options["buffering"].span, f"used at {used_at.place}"
                )
                state = f"the Middleware {name} holds the whole response, even if it only limits requests"
                return Buffering(_RULE, setting, True, state, "give the stream's path a route of its own without it")
        return None

    def remedy(self, finding: Finding, step: Step[Any]) -> Remedy:
        return Remedy(note="the route's other requests may need the Middleware, so change it by hand")


@dataclass(eq=False, repr=False)
class _Router(Rule):
    hop: TraefikRoute
    matcher: rules.Rule = rules.UNKNOWN
    # Its host as the matcher spells it.
    spelled_host: str = ""

    @cached_property
    def prefixes(self) -> list[str]:
        return [one for one in self.matcher.needs(rules.spelled_starts)[:_MAX_PATHS] if one] or ["/"]

    def answer(self, request: Request) -> bool | None:
        holds = self.matcher.holds(lambda one: rules.takes(one, request, self.spelled_host, self.span))
        return None if holds and self.conditional else holds

    def rewritten(self, path: str | None) -> str | None:
        return passed_on(self.hop.middlewares, path, is_v2=False)

    def before_rewrite(self, path: str) -> list[str]:
        paths = [path]
        for middleware in self.hop.middlewares[::-1]:
            for outer, inner in swaps(middleware.options, self.prefixes):
                paths += [outer + one.removeprefix(inner) for one in paths if one.startswith(inner)]
                del paths[_MAX_PATHS:]
        return paths[1:]


class Traefik:
    def __init__(self, project: Project, cluster: Cluster) -> None:
        self._project = project
        self._cluster = cluster
        self._options = cache(lambda middleware: _option(middleware.spec))

    def rules(self) -> Iterator[Rule]:
        for manifest in self._cluster.all("IngressRoute"):
            for route in manifest.spec["routes"].items if manifest.in_input else ():
                text = route["match"].partial
                if (matcher := _parse(text)) is None:
                    self._project.skip(
                        "this match is not a rule of Traefik 2 or 3 that can be read", route["match"].span
                    )
                    continue
                hop = TraefikRoute(manifest, route, next(iter(matcher.needs(rules.spelled_starts)), "/"))
                with self._project.reading():
                    hop.middlewares = self._middlewares(route["middlewares"].items, manifest)
                    for one in route["services"].items:
                        if not one["name"].partial.endswith("@internal"):
                            yield from _routers(hop, text, route["priority"], route.span, one["name"], one["port"])

    def ingress_rules(self, ingress: Manifest, paths: Iterable[Rule]) -> Iterator[Rule]:
        """Each path becomes the rule that Traefik writes for it, whose length is its priority. Raises InputError."""
        hop, listed = TraefikRoute(ingress), ingress.annotations[f"{_PREFIX}middlewares"]
        names = [Value(one.strip(), entry_span(listed)) for one in listed.partial.split(",") if one.strip()]
        hop.middlewares = self._middlewares([Value({"name": one}, one.span) for one in names], ingress)
        priority, kind = (ingress.annotations[_PREFIX + key] for key in ("priority", "pathmatcher"))
        for path in paths:
            name = {Match.EXACT: "Path", Match.SEGMENTS: "PathPrefix"}.get(path.match) or kind.text or "PathPrefix"
            host = "${HOST}" if path.host is None else path.host
            text = f"Host(`{host}`) && " * bool(host) + f"{name}(`{path.path or '${PATH}'}`)"
            for router in _routers(hop, text, priority, path.span, path.service, path.port):
                # The default backend comes after every rule.
                router.around, router.rank = path.around, router.rank if path.rank[-1] >= 0 else (-float("inf"),)
                yield router

    def _middlewares(self, references: Sequence[Value], user: Manifest) -> list[Middleware]:
        """In their order, with chains opened. Raises InputError."""
        found, waiting = list[Middleware](), [(one, user, one.span) for one in reversed(references)]
        while waiting:
            reference, near, used_at = waiting.pop()
            if len(found) + len(waiting) >= _MAX_MIDDLEWARES:
                raise InputError(f"these chains loop, or name more than {_MAX_MIDDLEWARES} Middlewares", used_at)
            name = reference["name"].partial
            if one := self._find(reference, near):
                found.append(Middleware(name, self._options(one), used_at))
                waiting += [(inner, one, used_at) for inner in reversed(one.spec["chain"]["middlewares"].items)]
            elif not name.endswith("@internal"):
                found.append(Middleware(name, Option(name, used_at, is_set=False), used_at))
        return found

    def _find(self, reference: Value, near: Manifest) -> Manifest | None:
        name, _, provider = reference["name"].partial.partition("@")
        places = [] if provider else [(reference["namespace"].text or near.namespace, name)]
        if provider == "kubernetescrd" and len(name) <= _LONGEST_NAME:
            # A dash joins the namespace and the name, and either may hold more.
            places = [(name[:at], name[at + 1 :]) for at, letter in enumerate(name) if letter == "-"]
        each = (self._cluster.find("Middleware", Value(own, near.span), near, space) for space, own in places)
        return next(filter(None, each), None)


def _parse(text: str) -> rules.Rule | None:
    # In Traefik 3 the braces of Traefik 2's patterns would be plain text.
    first, second = (rules.V2, rules.V3) if "{" in text else (rules.V3, rules.V2)
    return rules.parse(text, first) or rules.parse(text, second)


def _routers(
    hop: TraefikRoute, text: str, priority: Value, span: Span, service: Value, port: Value | None
) -> Iterator[_Router]:
    matcher = _parse(text) or rules.UNKNOWN
    hosts = matcher.needs(lambda one: rules.host_of(one) or list(one.args[: one.name == "hostregexp"]))
    patterns = {one.args[0] for one in matcher.matchers() if one.name == "hostregexp"}
    rank = (float("inf") if priority.unknown else priority.number or len(text),)
    for host in hosts or [""]:
        known = None if host in patterns or hides_a_value(host) or hides_a_value(host.upper()) else host
        router = _Router(hop, ("traefik", hop.manifest.overlay), known, "/", Match.START, span, service, rank)
        router.matcher, router.spelled_host, router.site = matcher, host, host
        router.port, router.conditional = port, priority.unknown
        yield router


def _option(value: Value, depth: int = 3) -> Option:
    """A Middleware's spec, as deep as any setting that is read."""
    option = Option("", entry_span(value), "${VALUE}" if value.unknown else value.text)
    if depth:
        option.entries = {key.lower(): _option(inner, depth - 1) for key, inner in value.entries.items()}
        option.listed = [_option(item, 0) for item in value.items] if value.is_list else []
    return option
