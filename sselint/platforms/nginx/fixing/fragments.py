"""Fixes for a location that a program generates: they go into the user's fragments around it."""

from collections.abc import Iterator, Sequence

from sselint.model import Edit, Finding, Severity, Snippet, Span
from sselint.model.finding import BY_HAND
from sselint.model.index import grouped
from sselint.platforms.nginx import layout
from sselint.platforms.nginx.base_config import Base, base_of
from sselint.platforms.nginx.blocks import Block
from sselint.platforms.nginx.fixing.losses import loss
from sselint.platforms.nginx.fixing.wanted import Explaining, UnfixableError, Wanted, route_of, wanted_by
from sselint.platforms.nginx.reading.syntax import Directive
from sselint.platforms.nginx.route import Route
from sselint.platforms.nginx.servers import Server
from sselint.sources.project import Project


def _by_route(findings: Sequence[Finding]) -> dict[Route, list[Finding]]:
    return grouped((route_of(finding), finding) for finding in findings if finding.severity > Severity.NOTE)


def plan(findings: Sequence[Finding], project: Project) -> None:
    own = [finding for finding in findings if not finding.is_assumed or project.options.all_routes]
    # Hosts share fragments, so all of them write the longest timeout.
    longest = {wanted.name: wanted for wanted in wanted_by(own, shared=True) if wanted.is_timeout}
    for route, faults in _by_route(own).items():
        for finding in faults:
            finding.edits, finding.fix_note = (), BY_HAND
        for wanted, cleared in wanted_by(faults, shared=True).items():
            with Explaining(cleared):
                edit = _edit(route, longest.get(wanted.name, wanted), project)
                for finding in cleared:
                    finding.edits = (*finding.edits, edit)
                    finding.fix_note = f"the change affects every route that takes {edit.span.file}"


def _edit(route: Route, wanted: Wanted, project: Project) -> Edit:
    """Raises UnfixableError."""
    base, owner = base_of(route), route.block.owner(wanted.name)
    assert base
    by_hand = f'put "{wanted.statement}" in {base.where}'
    if wanted.is_timeout and route.idle_limit.unknown:
        raise UnfixableError("the present value is unknown, and a fix never lowers a limit")
    in_force = owner.own[wanted.name] if owner else None
    if in_force and _is_users(in_force):
        anchor, edit = in_force, layout.replacement(in_force, wanted.value, wanted.dropped)
    else:
        # Only further in than the program's own directive, since nginx refuses a second one in a block.
        lineage = route.block.lineage()
        inner = lineage[: lineage.index(owner)] if owner else lineage[:-1]
        found = next(filter(None, map(_last_of_users, inner)), None)
        if found is None:
            raise UnfixableError(f"no fragment here can hold it: {by_hand}")
        anchor, edit = found, _after(found, wanted.statement)
    tree = route.server.tree
    holders = {block for block in tree.blocks if anchor in block.all(anchor.name)}
    if anchor is not in_force and any(wanted.name in block.own for block in holders):
        raise UnfixableError(
            f"nginx would refuse a second {wanted.name} where {anchor.span.file} is included: {by_hand}"
        )
    if project.is_excluded(anchor.span.source.path or ""):
        raise UnfixableError(f"{anchor.span.file} is excluded, so it is not edited")
    for server, blocks in tree.servers.items():
        for block in blocks:
            takes_it = next((one for one in block.lineage() if one in holders or wanted.name in one.own), None)
            if takes_it in holders and block.pass_directive:
                other = Route(block, Server(server, tree), block.pass_directive)
                if lost := loss(wanted, other, shared=True):
                    raise UnfixableError(f"{lost}: give the stream a location of its own")
    return edit


def _is_users(directive: Directive) -> bool:
    return not isinstance(directive.document.source, Base)


def _last_of_users(block: Block) -> Directive | None:
    """In the fragment that has the most to do with proxying."""
    own = [entry for entry in reversed(block.entries) if _is_users(entry) and entry not in (block.guards or ())]
    return max(own, key=lambda entry: (entry.name.startswith("proxy_"), entry.children is None), default=None)


def _after(anchor: Directive, statement: str) -> Edit:
    if anchor.children is None:
        return layout.after(anchor, layout.margin_of(anchor))(statement)
    source, start = anchor.document.source, anchor.document.start
    return Edit(Span(source, start, start), statement + source.newline)


def emit(findings: Sequence[Finding]) -> Iterator[Snippet]:
    for route, own in _by_route(findings).items():
        settings, base = wanted_by(own, shared=True), base_of(route)
        kept = [wanted for wanted in settings if not loss(wanted, route, shared=True)]
        for finding in own:
            finding.fix_note = "" if any(finding in settings[wanted] for wanted in kept) else BY_HAND
        if kept and base:
            yield Snippet("nginx/fragment.conf.j2", {"where": base.where, "settings": kept})
