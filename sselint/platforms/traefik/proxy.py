"""One Traefik as a proxy: which router takes a request."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from sselint.model import Proxy, Request
from sselint.model.index import ByPrefix, grouped
from sselint.platforms.traefik.deployments import PROGRAM, Deployment
from sselint.platforms.traefik.entry_points import EntryPoint, defaults_among, entry_points_of
from sselint.platforms.traefik.middlewares import swaps
from sselint.platforms.traefik.options import VARIABLE, Option
from sselint.platforms.traefik.providers import Defined, Providers
from sselint.platforms.traefik.routers import Router, TraefikForward
from sselint.platforms.traefik.rules import V2, V3, Rule, host_of, literal_start, parse, takes
from sselint.sources.patterns import glob_matches
from sselint.sources.project import Project

_MAX_CANDIDATES = 64
# An entry point, and whether with TLS. A router competes only with those in its own lanes.
Lane = tuple[EntryPoint, bool]


class Server(Proxy):
    program = PROGRAM
    # Another container or provider can add routers.
    is_complete = False

    def __init__(self, project: Project, deployment: Deployment) -> None:
        """Raises InputError."""
        self.config, self._deployment = deployment.place, deployment
        self.graphs = [deployment.container.graph] if deployment.container else ()
        providers = Providers(deployment)
        self._entry_points = {one.options.name.lower(): one for one in entry_points_of(deployment, providers)}
        # With no static config, the entry points are those that the routers name.
        names = [name.lower() for one in providers.routers for name in one.options["entrypoints"].words] or [""]
        self._unseen = {name: EntryPoint(Option(name, self.config, is_set=False)) for name in names}
        self._lanes: dict[Router, list[Lane]] = {}
        for defined in providers.routers:
            with project.reading():
                if option := providers.lacks(defined):
                    project.skip("Traefik drops this router, since it names what is not defined", option.span)
                elif rule := self._rule(providers.rule_of(defined), defined.options, project):
                    self._add(Router(defined, rule, providers, deployment))
        if not (self.routers or deployment.is_shared) and any(one.has_settings for one in self._entry_points.values()):
            # Its routers are defined elsewhere, but each has to pass an entry point.
            unseen = Defined(Option("*", deployment.static["entrypoints"].span), "")
            self._add(Router(unseen, Rule("pathprefix", ("/",)), providers, deployment))
        starts = grouped((start, one) for one in self._lanes for start in one.rule.needs(literal_start) or [""])
        # For each start of a path, its routers by host.
        self._by_host = {
            start: grouped((host, one) for one in own for host in one.hosts or [""]) for start, own in starts.items()
        }
        self._starts = ByPrefix((start, start) for start in sorted(starts, key=len))
        self._hosts = {host for one in self._lanes for matcher in one.rule.matchers() for host in host_of(matcher)}
        self._patterns = {host: VARIABLE.sub("*", host) for host in sorted(self._hosts) if re.search("[$*]", host)}
        self.names = self._hosts - self._patterns.keys()
        self._routed = cache(self._route)

    @property
    def routers(self) -> list[Router]:
        return [one for one, lanes in self._lanes.items() if lanes and not one.is_internal]

    @property
    def group(self) -> object:
        return self

    def _rule(self, text: str, options: Option, project: Project) -> Rule | None:
        major, static = self._deployment.major, self._deployment.static
        stated = options["rulesyntax"].text or static["core.defaultrulesyntax"].text
        # With no version or no static config to go by, a rule that only Traefik 2 reads is meant for that syntax.
        may_be_old = not stated and (major is None or not static)
        is_old = major == 2 or stated == "v2" or (may_be_old and re.search(r"(?<![$\\])\{[a-z]\w*[:}]", text))
        rule = parse(text, V2 if is_old else V3) or (parse(text, V2) if may_be_old else None)
        if options["parentrefs"]:
            project.skip("a router under another router is not read", options.span)
        elif not rule:
            project.skip("Traefik drops this router, since it cannot read its rule", options["rule"].span)
        return None if options["parentrefs"] else rule

    def _add(self, router: Router) -> None:
        named, known = router.options["entrypoints"], self._entry_points
        if not known:
            own = [self._unseen[name.lower()] for name in named.words] or list(self._unseen.values())
        elif named.words and not named.is_unknown:
            own = [known[name.lower()] for name in named.words if name.lower() in known]
        else:
            own = defaults_among(list(known.values()))
        tls = router.options["tls"]
        lanes = [(one, (tls or one.options["http.tls"]).is_on) for one in own]
        self._lanes[router] = [(one, tls) for one, tls in lanes if tls or not one.options["http.redirections"]]

    def listens_on(self, port: int | None) -> bool:
        known = self._entry_points.values()
        return port is None or not known or any(port in one.ports or not one.ports for one in known)

    def route(self, request: Request) -> Sequence[TraefikForward]:
        return self._routed(request) if request.path else ()

    def _route(self, request: Request) -> list[TraefikForward]:
        near = [self._by_host[start] for start in self._starts.starting(request.path or "")]
        anywhere = [one for own in near for one in own.get("", ()) if _may_take(one, request)]
        found: dict[tuple[Router, Lane], str] = {}
        by_regex = grouped((regex, one) for one in anywhere for regex in one.rule.needs(_naming_regex) or [""])
        for host in self._hosts_for(request, [host for own in near for host in own], anywhere):
            # A regex that stands for its host is taken to name another host than the other regexes do.
            rivals = [*by_regex.get("", ()), *by_regex[host]] if host and host in by_regex else anywhere
            routers = dict.fromkeys([*rivals, *(one for own in near for one in own.get(host, ()))])
            answers = {one: _answer(one, request, host) for one in routers}
            taking = grouped((lane, one) for one in routers if answers[one] is not False for lane in self._lanes[one])
            for lane, competing in taking.items():
                best = max((one for one in competing if answers[one]), key=lambda one: one.least_priority, default=None)
                competing = [one for one in competing if not (best and best.beats(one))]
                for one in (one for one in competing if not one.is_internal):
                    other = next((other for other in competing if other is not one), None)
                    doubt = f"the router at {other.span.place} may take the request instead" if other else ""
                    found[one, lane] = found.get((one, lane), doubt) and doubt
        return self._likeliest(found, request)

    def _hosts_for(self, request: Request, named: list[str], anywhere: Sequence[Router]) -> list[str]:
        """The request's host, as the rules spell it. With none, each that they name, and one that none does."""
        host = (request.asked_host or (request.host if request.host in self._hosts else None) or "").lower()
        if not host:
            patterns = (one.args[0] for own in anywhere for one in own.rule.matchers() if one.name == "hostregexp")
            return list(dict.fromkeys([*named, *patterns]))
        if host in self._hosts:
            return [host]
        fitting = [one for one, glob in self._patterns.items() if glob_matches(glob, host)]
        longest = max((len(self._patterns[one]) for one in fitting), default=0)
        return [one for one in fitting if len(self._patterns[one]) == longest] or [host]

    def _likeliest(self, found: dict[tuple[Router, Lane], str], request: Request) -> list[TraefikForward]:
        """A hop in front can change the port and end TLS, so these only choose among the lanes that take it."""
        fits = {}
        for router, (entry_point, tls) in found:
            redirects = not tls and any(one.options["redirectscheme"] for one in router.middlewares)
            fits[router, (entry_point, tls)] = (
                not redirects,
                request.asked_port in entry_point.ports,
                request.scheme == ("https" if tls else "http"),
            )
        best, forwards = max(fits.values(), default=None), []
        for router, own in grouped((key[0], key[1]) for key, fit in fits.items() if fit == best).items():
            reach = max(one.reach for one, _ in own)
            is_named = bool(router.options["entrypoints"]) and not router.options["entrypoints"].is_unknown
            own = [lane for lane in own if is_named or lane[0].reach == reach]
            has_choice = not (is_named or reach[1] or all(one.has_settings for one, _ in own))
            for lane in own:
                doubt = "clients may use another entry point" * (has_choice and lane[0].has_settings)
                forwards.append(TraefikForward(router, lane[0], request, found[router, lane] or doubt))
        return forwards

    def samples(self) -> Iterator[TraefikForward]:
        for router in self.routers:
            # Asked with no host, the path that undoes its rewrite would be tried on every other host's router.
            rewrites = router.prefixes == ["/"] and any(swaps(one.options, ["/"]) for one in router.middlewares)
            host = next((host for host in router.hosts if host in self.names or (rewrites and "$" in host)), None)
            request = Request(router.prefixes[0], host=host)
            yield from self._likeliest({(router, lane): "" for lane in self._lanes[router]}, request)

    def candidates(self, sample: TraefikForward, path: str) -> list[str]:
        paths = [path]
        for one in reversed(sample.middlewares):
            pairs = swaps(one.options, sample.prefixes)
            paths += [outer + own[len(inner) :] for outer, inner in pairs for own in paths if own.startswith(inner)]
            del paths[_MAX_CANDIDATES:]
        return paths


def _naming_regex(matcher: Rule) -> list[str]:
    """That of a HostRegexp which spells a word, as `.+` does not."""
    return [one for one in matcher.args if matcher.name == "hostregexp" and re.search("[A-Za-z]{2}|[$]\\{", one)]


def _answer(router: Router, request: Request, host: str) -> bool | None:
    where = router.options["rule"].span
    return router.rule.holds(lambda matcher: takes(matcher, request, host, where))


def _may_take(router: Router, request: Request) -> bool:
    """For some host."""
    where = router.options["rule"].span
    return router.rule.holds(lambda one: None if "host" in one.name else takes(one, request, "", where)) is not False
