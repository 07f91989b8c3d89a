"""HAProxy as the engine sees it."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from sselint.model import (
    Certainty,
    Evidence,
    Finding,
    Platform,
    Proxy,
    Request,
    Sign,
    Source,
    Span,
    Step,
)
from sselint.model.hop import shown_once
from sselint.model.http import EVENT_STREAM
from sselint.model.index import grouped
from sselint.model.problem import SkippedInputError
from sselint.platforms.haproxy.checks import findings_at, refusals
from sselint.platforms.haproxy.fixes import change_for
from sselint.platforms.haproxy.frontends import PROGRAM, Config, Frontend
from sselint.platforms.haproxy.routes import HAProxyForward
from sselint.platforms.haproxy.sections import sections_of
from sselint.platforms.haproxy.syntax import Reader
from sselint.sources.changes import plan_changes
from sselint.sources.project import Project
from sselint.sources.signs import shown_by_routes
from sselint.sources.unread import unless_template
from sselint.topology.catalogue import catalogue_of
from sselint.topology.deployments import DOLLAR, proxy_variants

_IMAGE = r"haproxy(?:-(?:alpine|debian|ubuntu)(?:-quic)?)?"
_WEB_PORTS = (80, 443)


class HAProxy(Platform):
    def __init__(self, project: Project, paths: Sequence[str], embedded: Sequence[Source]) -> None:
        self._project = project
        self._configs: list[Config] = []
        for files in grouped((_whole(path), path) for path in sorted(paths, key=_load_order)).values():
            with project.reading():
                sources = list(dict.fromkeys(project.read(path) for path in files if not project.is_claimed(path)))
                self._configs += list(self._deployments(sources)) if sources else []
                for source in sources:
                    project.claim(source)
        for source in embedded:
            with project.reading():
                self._configs += list(self._deployments([source]))
                project.claim(source)
        self.proxies = frontends = [one for config in self._configs for one in config.frontends if one.routes]
        routes = [route for frontend in frontends for route in frontend.routes]
        self.hops = shown_once(
            (
                (
                    one.span.in_file,
                    one.frontend.header.span.in_file,
                    one.backend and one.backend.header.span.in_file,
                    one.name,
                ),
                one,
            )
            for one in routes
        )
        for route in (route for route in routes if route.backend is None):
            project.skip("no file here defines this backend", route.span)
        sections = (section for config in self._configs for section in config.sections)
        self.findings = list({fault.span: fault for one in sections for fault in refusals(one)}.values())
        self.complete = bool(self._configs)

    def _deployments(self, sources: Sequence[Source]) -> Iterator[Config]:
        """The files as each kind of container reads them. Raises InputError."""
        catalogue, span = catalogue_of(self._project), Span(sources[0])
        tag = catalogue.oldest_tag(span, _IMAGE)
        for render, own, graphs in proxy_variants(self._project, sources, PROGRAM, DOLLAR):
            reader = Reader(catalogue.environment(own[0]) if own else {}, tag.version if tag else ())
            with unless_template(map(render, sources)):
                config = Config(sections_of(line for one in sources for line in reader.lines(render(one))), span, tag)
                for section in config.sections:
                    # A faulty condition is reported whether or not a request meets it.
                    _rules = section.request_rules, section.response_rules
            if not config.frontends:
                raise SkippedInputError("this HAProxy config has no frontend or listen section", span)
            for frontend in config.frontends:
                frontend.graphs = graphs
            yield config

    def serving(self, request: Request, among: Collection[Proxy] | None = None) -> Iterable[Proxy]:
        """In each config, the frontends on the request's port. With none there, the port is taken to be mapped."""
        port, found = request.asked_port, list[Frontend]()
        frontends = (one for one in among or self.proxies if isinstance(one, Frontend) and one.routes)
        for own in grouped((one.group, one) for one in frontends).values():
            own.sort(key=lambda one: (one.section.region.file, one.section.region.start))
            on_port = [one for one in own if port and any(port == bound for _, bound in one.addresses)]
            # Beside a frontend that speaks HTTP, a TCP port of another number is there for another protocol.
            web = [one for one in own if one.section.mode != "tcp" or any(map(one.listens_on, _WEB_PORTS))]
            found += on_port or [one for one in web if one.is_public] or web or own
        return found

    def signs(self, samples: Sequence[tuple[Proxy, HAProxyForward]]) -> Iterator[Sign]:
        yield from shown_by_routes(samples)
        for proxy, sample in samples:
            if any(EVENT_STREAM in test.patterns for test in sample.hop.wanted):
                evidence = Evidence(f'"{EVENT_STREAM}" in the condition', sample.hop.span)
                yield Sign(proxy, sample, Certainty.DETECTED, (evidence,))

    def check(self, step: Step[HAProxyForward]) -> list[Finding]:
        return findings_at(step)

    def explain_miss(self, request: Request) -> str:
        return "no HAProxy frontend passes this host and path to a server" if self._configs else ""

    def plan_fixes(self, findings: Sequence[Finding], paths: Sequence[Sequence[Step[Any]]]) -> None:
        plan_changes(findings, change_for)


def _whole(path: str) -> str:
    """The same for the files that one HAProxy loads together: those of a `conf.d`, or numbered ones in a directory."""
    directory, name = os.path.split(path)
    if directory.endswith(".d") and name.endswith(".cfg"):
        return os.path.join(os.path.dirname(directory), "haproxy.cfg")
    return directory if re.fullmatch(r"[0-9]{2,3}[-_].*\.cfg", name) else path


def _load_order(path: str) -> tuple[bool, str]:
    return _whole(path) != path, path
