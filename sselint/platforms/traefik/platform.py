"""Traefik as the engine sees it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from sselint.model import Finding, Forward, Hop, InputError, Platform, Proxy, Request, Sign, Source, Span, Step
from sselint.model.hop import shown_once
from sselint.model.regexes import lazy_regex
from sselint.platforms.traefik.checks import checks, refusals
from sselint.platforms.traefik.deployments import Deployment, Finder
from sselint.platforms.traefik.fixes import change_for
from sselint.platforms.traefik.proxy import Server
from sselint.platforms.traefik.routers import TraefikForward
from sselint.sources.changes import plan_changes
from sselint.sources.project import Project
from sselint.sources.signs import shown_by_routes
from sselint.topology.catalogue import catalogue_of
from sselint.topology.deployments import is_jinja, variants_of

_ROUTER_LABEL = lazy_regex(r"""(?im)^[ \t"'-]*traefik\.http\.routers\.""")


class Traefik(Platform):
    def __init__(self, project: Project, configs: Sequence[str], mentions: Sequence[str]) -> None:
        """`configs` look like Traefik's own files. `mentions` may run it, or hold its labels."""
        servers, faults = list[Server](), dict[Span, Finding]()
        inputs = {project.real_path(path) for path in (*configs, *mentions)}
        finders = (Finder(project, render) for render in _renderers(project, configs))
        for deployment in (one for finder in finders for one in finder.deployments(configs)):
            sources = {span.source: None for span in _places(deployment)}
            if not any(source.path in inputs or not source.path for source in sources):
                continue
            if deployment.major == 1 or deployment.static["defaultentrypoints"]:
                project.skip("this is for Traefik 1", deployment.place)
                continue
            with project.reading():
                servers.append(server := Server(project, deployment))
                faults |= {fault.span: fault for fault in refusals(deployment.static)}
                if not (server.routers or deployment.is_shared):
                    project.skip("no router of this Traefik is among these files", deployment.place)
                for source in sources if server.routers or faults else ():
                    project.claim(source)
        self.proxies, self.findings = servers, list(faults.values())
        self.hops = shown_once(((one.span.in_file, one.name), one) for server in servers for one in server.routers)
        composed = {label.span.source for one in catalogue_of(project).services for label in one.labels.values()}
        for path in mentions:
            with project.reading():
                if (source := project.read(path)) not in composed and (found := _ROUTER_LABEL.search(source.text)):
                    project.skip("these labels are on no service of a Compose file", Span(source, *found.span()))

    def signs(self, samples: Sequence[tuple[Proxy, Forward[Hop]]]) -> Iterator[Sign]:
        return shown_by_routes(samples)

    def check(self, step: Step[TraefikForward]) -> list[Finding]:
        return checks.run(step)

    def explain_miss(self, request: Request) -> str:
        return "no router of Traefik takes this host and path" if self.hops else ""

    def plan_fixes(self, findings: Sequence[Finding], paths: Sequence[Sequence[Step[Any]]]) -> None:
        plan_changes(findings, change_for)


def _renderers(project: Project, configs: Sequence[str]) -> list[Callable[[Source], Source]]:
    """One for each thing that Ansible makes of the templates among them."""
    templates = []
    for path in configs:
        with suppress(InputError):
            templates += [source] if is_jinja(source := project.read(path)) else []
    return [one.render for one in variants_of(project, templates, (), lambda _, source: source)]


def _places(deployment: Deployment) -> Iterator[Span]:
    """One in each file that it is read from, at the least."""
    yield deployment.place
    yield from (one.span for one in (deployment.static, *deployment.files) if one)
    yield from (one.span for one in deployment.static.entries.values())
    yield from filter(None, [deployment.container and deployment.container.span])
    yield from (label.span for one in deployment.labelled for label in one.labels.values())
