"""The links: what stands behind each route, and which routes lead to a proxy or a service."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from sselint.model import Forward, Hop, Link, LinkCertainty, Platform, Proxy, Request, Service, Target, Tier
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.sources.programs import plain_name
from sselint.sources.project import Project
from sselint.topology.catalogue import catalogue_of
from sselint.topology.images import names_other_program, other_program_in, words_of
from sselint.topology.projects import Projects

LOOPBACK = lazy_regex(r"localhost|127\.[0-9.]+|0\.0\.0\.0|\[::1\]")
_HOST_MACHINE = lazy_regex(rf"{LOOPBACK.pattern}|host\.docker\.internal|172\.17\.0\.1")
_CLUSTER_NAME = lazy_regex(r"([\w-]+)\.[\w$-]+(?:\.svc(?:\..*)?)?")
STATED, INFERRED, GUESSED = LinkCertainty.STATED, LinkCertainty.INFERRED, LinkCertainty.GUESSED


class Instance(NamedTuple):
    """A proxy as one container runs it, so that no path mixes two deployments."""

    proxy: Proxy
    container: Service | None = None


class Leg(NamedTuple):
    """One hop of a path, with the link that leads on from it. That is None where nothing is known."""

    at: Instance
    forward: Forward[Hop]
    link: Link | None = None

    @property
    def targets(self) -> Sequence[Target]:
        return (self.forward.behind or self.forward).targets


class Destination(NamedTuple):
    """What a target turns out to be: proxies, else the link's service."""

    link: Link
    proxies: frozenset[Proxy] = frozenset()
    container: Service | None = None
    # The port at which the request arrives, where that is known.
    port: int | None = None


class Graph:
    def __init__(self, project: Project, platforms: Sequence[Platform]) -> None:
        self.project = project
        self.platforms = platforms
        self.catalogue = catalogue_of(project)
        self.platform_of = {proxy: platform for platform in platforms for proxy in platform.proxies}
        self.options_of = cache(lambda proxy: project.options_for(proxy.home))
        self.projects = Projects(project, self.catalogue, [proxy.home for proxy in self.platform_of])
        self.has_proxy = any(one.complete for one in platforms) or any(
            one.tier > Tier.PROGRAM for one in self.platform_of
        )
        self._in_program = grouped((proxy.source_root, proxy) for proxy in self.platform_of if proxy.source_root)
        self.instances = cache(self._instances)
        self._resolved: dict[object, list[Destination]] = {}

    def _instances(self, proxy: Proxy) -> list[Instance]:
        catalogue, root = self.catalogue, proxy.source_root
        if not catalogue.services:
            return [Instance(proxy)]
        running = catalogue.running_source(root) if root else catalogue.running(proxy.config, proxy.program)
        containers = [container for container in running if not proxy.graphs or container.graph in proxy.graphs]
        return [Instance(proxy, container) for container in containers] or [Instance(proxy)]

    @cached_property
    def samples(self) -> list[Leg]:
        """Every route of every proxy."""
        samples: list[Leg] = []
        for proxy in (proxy for proxy in self.platform_of if proxy.tier > Tier.APP):
            with self.project.reading():
                instances = self.instances(proxy)
                samples += [Leg(at, sample) for sample in proxy.samples() for at in instances]
        return samples

    def route(self, proxy: Proxy, request: Request) -> Sequence[Forward[Hop]]:
        with self.project.reading():
            return proxy.route(request)
        return ()

    def serving(self, request: Request, among: frozenset[Proxy] | None = None) -> list[Proxy]:
        found: list[Proxy] = []
        for platform in self.platforms if among is None else [self.platform_of[next(iter(among))]]:
            with self.project.reading():
                serving = platform.serving(request, among)
                found += serving if among else (proxy for proxy in serving if proxy.tier > Tier.APP)
        return found

    def behind(self, leg: Leg) -> list[tuple[Target, Destination | None]]:
        """What each of a route's targets is. None for one of which the files say nothing."""
        at = leg.at
        found: list[tuple[Target, Destination | None]] = []
        for target in leg.targets:
            if self._leads_nowhere(target):
                found.append((target, None))
                continue
            key = target, at.container or at.proxy.config.source
            if key not in self._resolved:
                self._resolved[key] = [one for to in self._resolve(target, at) for one in (*self._within(to, at), to)]
            own = [one for one in self._resolved[key] if one.proxies != {at.proxy} or target.proxies]
            found += [(target, destination) for destination in own] or [(target, None)]
        return found

    def _leads_nowhere(self, target: Target) -> bool:
        """The quick answer for a fleet of configs, which has no service and no source to lead to."""
        if self.catalogue.services or self.catalogue.programs.roots:
            return False
        return not (self._may_name_a_proxy(target) or names_other_program(target.words))

    def _may_name_a_proxy(self, target: Target) -> bool:
        return bool(target.proxies or target.services or target.references) or target.host in self._by_name

    def _resolve(self, target: Target, at: Instance) -> Iterable[Destination]:
        """By the first of these rules that gives an answer."""
        if target.proxies:
            return self._to(target.proxies, Link(STATED, "the same config holds it"), at.container, target.port)
        for rule in (self._named_by_platform, self._named_service, self._on_same_machine, self._named_proxy):
            if found := list(rule(target, at)):
                return found
        return [Destination(link) for link in self._inferred(target, at)]

    def _within(self, to: Destination, at: Instance) -> list[Destination]:
        """The proxies that are part of a service's program."""
        service = to.link.service
        runs = self.catalogue.runs(service) if service and self._in_program else None
        roots = [root for root in runs.roots if root != at.proxy.source_root] if runs else []
        proxies = [proxy for root in roots for proxy in self._in_program.get(root, ())]
        return self._to(proxies, to.link._replace(service=None), None if service and service.code else service, to.port)

    def _to(self, proxies: Iterable[Proxy], link: Link, host: Service | None, port: int | None) -> list[Destination]:
        by_platform: dict[Platform, set[Proxy]] = {}
        for proxy in proxies:
            by_platform.setdefault(self.platform_of[proxy], set()).add(proxy)
        return [Destination(link, frozenset(own), host, port) for own in by_platform.values()]

    def _into(self, service: Service, port: int | None, link: Link) -> list[Destination]:
        """A container's proxy takes the request, unless it is for another port of the container."""
        proxies = [proxy for proxy in self._run_by.get(service, ()) if proxy.listens_on(port)]
        return self._to(proxies, link, service, port) or [Destination(link._replace(service=service), port=port)]

    def _named_by_platform(self, target: Target, at: Instance) -> Iterator[Destination]:
        for service in target.services:
            port = service.ports.get(target.port or 0, target.port)
            yield from self._into(service, port, Link(STATED, "the files name it as the target"))

    def _named_service(self, target: Target, at: Instance) -> Iterator[Destination]:
        in_cluster = _CLUSTER_NAME.fullmatch(target.host) if not Request(host=target.host).public_host else None
        named = self._by_host.get(target.host) or (self._by_host.get(in_cluster[1], []) if in_cluster else [])
        listening = [service for service in named if target.port in service.ports]
        for service, certainty in self._within_reach(listening or named, at):
            link = Link(certainty, f"{target.host} is a service in {service.span and service.span.file}")
            yield from self._into(service, service.ports.get(target.port or 0, target.port), link)

    def _within_reach(self, services: Sequence[Service], at: Instance) -> list[tuple[Service, LinkCertainty]]:
        """Those of the proxy's own deployment, else the nearest of the same project."""
        config, graph = at.proxy.config, at.container and at.container.graph
        if own := [service for service in services if service.graph == graph]:
            return [(service, STATED) for service in self.catalogue.nearest(own, config)]
        others = [one for one in services if self.is_with(one.span and one.span.source.path, at.proxy)]
        return [(service, INFERRED if graph else STATED) for service in self.catalogue.nearest(others, config)]

    def is_with(self, file: str | None, proxy: Proxy) -> bool:
        """Whether a file is part of the same project as a proxy."""
        config, projects = proxy.home, self.projects
        return projects.is_aside(file) == projects.is_aside(config) and not projects.are_apart(file, config)

    def _on_same_machine(self, target: Target, at: Instance) -> Iterator[Destination]:
        if not (target.port and _HOST_MACHINE.fullmatch(target.host)):
            return
        own = at.container
        beside = [one for one in self._by_pod.get(own and own.pod, ()) if one is not own]
        if beside and LOOPBACK.fullmatch(target.host):
            for service in [one for one in beside if target.port in one.listens] or beside[: len(beside) == 1]:
                yield from self._into(service, target.port, Link(STATED, f"{service.name} shares its localhost"))
            return
        for service, certainty in self._within_reach(self._by_published_port.get(target.port, ()), at):
            port = next(one.targets[0] for one in service.published if one.published == target.port)
            if service is not own:
                yield from self._into(service, port, Link(certainty, f"{service.name} publishes port {target.port}"))

    def _named_proxy(self, target: Target, at: Instance) -> Iterable[Destination]:
        names = [name.lower() for name in (*target.references, Request(host=target.host).public_host or "")]
        named = [proxy for name in names for proxy in self._by_name.get(name, ()) if proxy.tier <= at.proxy.tier]
        inner = [proxy for proxy in named if proxy.group != at.proxy.group or proxy.tier > Tier.SERVER]
        return self._to(inner, Link(STATED, "the files name it as the target"), None, target.port)

    def _inferred(self, target: Target, at: Instance) -> Iterator[Link]:
        """What the target's name or its port says, where they fit one program and no other."""
        catalogue, proxy, words = self.catalogue, at.proxy, words_of(target.words)
        if not words or not (catalogue.programs.roots or other_program_in(words)):
            return
        is_public = Request(host=target.host).public_host and not _CLUSTER_NAME.fullmatch(target.host)
        host = "" if is_public else plain_name(target.host.partition(".")[0])
        for names in ([host], [] if is_public else sorted(words)):
            roots = {root for name in names for root in catalogue.nearest_roots(name, proxy.config)}
            if len(roots := {root for root in roots if self.is_with(root, proxy)}) == 1:
                yield Link(INFERRED, "the upstream is named after this source", catalogue.source(min(roots)))
                return
        if program := other_program_in(words):
            yield Link(INFERRED, "the upstream is named after it", Service(program, image=program))
        elif target.port and not is_public:
            listening = [root for root in self._by_program_port.get(target.port, ()) if self.is_with(root, proxy)]
            if len(listening) == 1:
                yield Link(INFERRED, f"only this source listens on port {target.port}", catalogue.source(listening[0]))

    @cached_property
    def _by_host(self) -> dict[str, list[Service]]:
        return grouped((host, service) for service in self.catalogue.services for host in service.hosts)

    @cached_property
    def _by_pod(self) -> dict[object, list[Service]]:
        return grouped((service.pod, service) for service in self.catalogue.services if service.pod)

    @cached_property
    def _by_published_port(self) -> dict[int | None, list[Service]]:
        return grouped((port.published, service) for service in self.catalogue.services for port in service.published)

    @cached_property
    def _by_program_port(self) -> dict[int, list[str]]:
        programs = self.catalogue.programs
        return grouped((port, root) for root in programs.roots for port in programs.ports(root))

    @cached_property
    def _by_name(self) -> dict[str, list[Proxy]]:
        return grouped((name.lower(), proxy) for proxy in self.platform_of for name in proxy.names if name)

    @cached_property
    def _run_by(self) -> dict[Service | None, list[Proxy]]:
        proxies = (proxy for proxy in self.platform_of if not proxy.source_root)
        return grouped((at.container, proxy) for proxy in proxies for at in self.instances(proxy))

    @cached_property
    def leads(self) -> list[tuple[Leg, Target, Destination | None]]:
        """Every route, with each of its targets."""
        return [(leg, *found) for leg in self.samples for found in self.behind(leg)]

    @cached_property
    def _fronts(self) -> dict[Proxy, list[tuple[Leg, Destination]]]:
        has_services = self.catalogue.services or self._in_program
        legs = (leg for leg in self.samples if has_services or any(map(self._may_name_a_proxy, leg.targets)))
        leads = ((leg, to) for leg in legs for _, to in self.behind(leg) if to)
        return grouped((proxy, (leg, to)) for leg, to in leads for proxy in to.proxies)

    def fronts(self, at: Instance) -> list[tuple[Leg, Destination]]:
        """The routes that the files link to a proxy."""
        found = self._fronts.get(at.proxy, ())
        return [(leg, to) for leg, to in found if to.container in (None, at.container) and leg.at.proxy is not at.proxy]

    def is_entry(self, at: Instance, within: Collection[Proxy] | None = None) -> bool:
        """Whether a client can ask the proxy itself: nothing fronts it, or it is published too."""
        container = at.container
        if at.proxy.is_public and not (at.proxy.source_root or (container and container.hosts)):
            return True
        return self.is_published(at) or not any(within is None or leg.at.proxy in within for leg, _ in self.fronts(at))

    def is_published(self, at: Instance) -> bool:
        ports = (port for port in (at.container.published if at.container else ()) if port.on_every_interface)
        return at.proxy.is_public and any(at.proxy.listens_on(port.targets[0]) for port in ports)
