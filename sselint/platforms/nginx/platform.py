"""nginx as the engine sees it."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from sselint.model import Finding, Platform, Proxy, Request, Sign, Snippet, Span, Step
from sselint.platforms.nginx import serving
from sselint.platforms.nginx.checks import check
from sselint.platforms.nginx.checks.validity import file_findings
from sselint.platforms.nginx.detection import evidence_for
from sselint.platforms.nginx.entry_points import Forest
from sselint.platforms.nginx.forward import NginxForward, NginxStep
from sselint.platforms.nginx.reading.globs import is_glob
from sselint.platforms.nginx.reading.includes import is_host_config
from sselint.platforms.nginx.route import Route
from sselint.platforms.nginx.sites import Config
from sselint.platforms.nginx.tree import Tree
from sselint.sources.project import LEADS_OUT, Project


class Nginx(Platform):
    def __init__(self, project: Project, forest: Forest) -> None:
        self._project = project
        self._reachable = cache(serving.Reachable)
        self._configs = [Config(tree) for tree in forest.trees]
        self.proxies = [site for config in self._configs for site in config.sites + config.tcp_sites]
        self.hops = _shown(self._configs)
        faults = file_findings(forest.library.documents, forest.trees)
        # The main config around a subfolder includes other sites too.
        self.findings = [fault for fault in faults if not (path := fault.span.source.path) or path in project.claimed]
        self.complete = any(tree.servers and not any(block.gap for block in tree.blocks) for tree in forest.trees)
        _account_for_missing_includes(project, forest.trees)

    def serving(self, request: Request, among: Collection[Proxy] | None = None) -> Iterable[Proxy]:
        if among is None:
            return serving.from_client(self._configs, request)
        return self._reachable(frozenset(among)).serving(request)

    def signs(self, samples: Sequence[tuple[Proxy, NginxForward]]) -> Iterator[Sign]:
        for site, sample in samples:
            certainty, evidence = evidence_for(sample.hop)
            if evidence:
                yield Sign(site, sample, certainty, tuple(evidence))

    def check(self, step: NginxStep) -> list[Finding]:
        return check(step)

    def notices(self) -> Iterable[str]:
        return _notices(
            [config.tree for config in self._configs if any(config.tree.servers.values()) or config.tcp_sites]
        )

    def explain_miss(self, request: Request) -> str:
        from sselint.platforms.nginx.requests import follow

        for site in [site for site in serving.from_client(self._configs, request) if not site.is_tcp][:1]:
            outcome = follow(site.server, request)
            directive = outcome.block.directive
            where = f" in {directive.shown} ({directive.span.place})" if directive else ""
            return f"nginx itself answers {outcome.status}{where}" if outcome.status else ""
        return "no nginx server takes this host" if self._configs else ""

    def plan_fixes(self, findings: Sequence[Finding], paths: Sequence[Sequence[Step[Any]]]) -> None:
        from sselint.platforms.nginx.base_config import base_of
        from sselint.platforms.nginx.fixing import fragments
        from sselint.platforms.nginx.fixing.planning import plan
        from sselint.platforms.nginx.fixing.reach import Reach

        plan([one for one in findings if not base_of(one.hop)], Reach(self._configs, paths), self._project)
        fragments.plan([one for one in findings if base_of(one.hop)], self._project)

    def emit(self, findings: Sequence[Finding]) -> Iterable[Snippet]:
        from sselint.platforms.nginx.base_config import base_of
        from sselint.platforms.nginx.fixing import fragments
        from sselint.platforms.nginx.fixing.emitting import emit

        yield from emit([one for one in findings if not base_of(one.hop)])
        yield from fragments.emit([one for one in findings if base_of(one.hop)])


def _shown(configs: Sequence[Config]) -> list[Route]:
    """All routes, but once where several deployments have the same."""
    with_variants = {config.tree.variant_of for config in configs}
    first: dict[object, Route] = {}
    for config in (
        config
        for config in configs
        if config.tree.variant_of or config.tree in with_variants or config.tree.entry.source.is_rendered
    ):
        seen = Counter[object]()
        for route in config.routes:
            server = route.server.block.directive
            place = config.tree.template.source.path, server and server.span.in_file[:2], route.span.in_file[:2]
            # A template's loop prints one location several times.
            seen[place] += 1
            key = place, seen[place]
            route.shown_as = None if first.setdefault(key, route) is route else first[key]
    return [route for config in configs for route in config.routes if route.shown_as is None]


def _notices(trees: Sequence[Tree]) -> Iterator[str]:
    for tree in trees:
        base = tree.entry.source
        if hasattr(base, "program") and hasattr(base, "where"):
            yield f"{base.program} generates the config around {base.name}; a route's directives go in {base.where}"
        if tree.adopted_by:
            yield f"{tree.entry.source.name} is taken to be included in {tree.adopted_by.entry.source.name}"
    if lone := [tree.entry.source.name for tree in trees if not tree.is_main and not tree.adopted_by]:
        names = ", ".join(list(dict.fromkeys(lone))[:3]) + (" and others" if len(set(lone)) > 3 else "")
        yield f"no main config includes {names}, so nginx's defaults stand in for the outer blocks"
    for tree in trees:
        if not tree.version.number:
            yield "nginx is taken to be older than 1.29.7; --nginx-version says otherwise"
        elif tree.version.provenance != "as configured":
            yield f"nginx {tree.version}, {tree.version.provenance}"


def _account_for_missing_includes(project: Project, trees: Sequence[Tree]) -> None:
    """List each path as skipped once, however many places name it."""
    adopters = {tree.adopted_by for tree in trees}
    by_reason: dict[str, dict[Span, None]] = {}
    for tree in trees:
        for block, include in tree.missing:
            # The sites that were taken to be mounted there stand for what it names.
            is_filled = tree in adopters and block is tree.http and is_host_config(include.value)
            if not is_filled and (reason := _why_missing(project, tree, include.value)):
                by_reason.setdefault(f"{include.shown} {reason}", {})[include.span.in_file] = None
                if reason is LEADS_OUT:
                    # Unlike a glob that matches nothing, it may set anything.
                    block.gap = block.gap or include
    for reason, (first, *others) in by_reason.items():
        more = f" (and in {len(others):,} more place{'s' * (len(others) > 1)})" if others else ""
        project.skip(reason + more, first)


def _why_missing(project: Project, tree: Tree, pattern: str) -> str:
    """Empty for a glob that merely matches nothing."""
    entry = tree.entry.source.path
    is_elsewhere = pattern.startswith("/") and not is_host_config(entry or "/etc/nginx")
    path = os.path.join(os.path.dirname(entry) if entry else project.cwd, pattern)
    if entry and not is_elsewhere and not project.may_read(path, entry):
        return LEADS_OUT
    if not is_glob(pattern):
        return "was not found; what it could set is unknown"
    return "matches no file here; include_map can point to it" if is_elsewhere else ""
