"""The smallest edits that make a route stream and leave every other route as it is."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from sselint.model import Edit, Finding, Severity
from sselint.model.duration import format_duration
from sselint.platforms.nginx import layout
from sselint.platforms.nginx.blocks import Block
from sselint.platforms.nginx.fixing.correcting import Correction
from sselint.platforms.nginx.fixing.dead import refuse_dead
from sselint.platforms.nginx.fixing.losses import has_own_path, loss, takes_others
from sselint.platforms.nginx.fixing.overriding import HEADER_RULE, forbidden_headers, own_directive
from sselint.platforms.nginx.fixing.placing import placed, refuse_unlike_twins
from sselint.platforms.nginx.fixing.reach import Reach, header_of, heirs, is_catch_all
from sselint.platforms.nginx.fixing.splitting import is_wide
from sselint.platforms.nginx.fixing.wanted import Explaining, UnfixableError, Wanted, route_of, step_of, wanted_by
from sselint.platforms.nginx.forward import NginxStep
from sselint.platforms.nginx.reading.includes import is_stock
from sselint.platforms.nginx.reading.syntax import HOLE, Directive
from sselint.platforms.nginx.route import Route
from sselint.sources.origins import written_at
from sselint.sources.project import Project
from sselint.sources.walk import is_within

SLASH_RULE = "nginx-slash-redirect"
DECLARE = "declare the stream's path, and it gets a location of its own"
_WHOLE_SITE, _WHOLE_SITE_UNDECLARED = (
    f"this location is the catch-all, so the change affects the whole site; {first}--emit prints a block for the "
    "stream alone"
    for first in ("", "declare the stream's path, and ")
)
_PROBE = re.compile(r"(?<![a-z])(?:health|ready|readiness|liveness|ping)(?:z|check)?/?\$?$", re.IGNORECASE)
NO_REMEDY = {
    "nginx-shutdown-timeout": "this setting is the whole server's: change it by hand",
    SLASH_RULE: "this needs a second location: --emit prints it",
}


class _Change(NamedTuple):
    """One setting to make in a location."""

    wanted: Wanted
    # The positions of the findings that it clears, among the location's.
    clears: list[int]
    refusal: str = ""


def faulty_steps(findings: Sequence[Finding]) -> list[NginxStep]:
    """A route keeps only its worst finding of each rule, so it may have more streams than it has findings."""
    others = [step for finding in findings if finding.alike for step in finding.steps]
    return list(dict.fromkeys([*map(step_of, findings), *others]))


def whole_site_caveat(finding: Finding) -> str:
    return _WHOLE_SITE if is_wide(step_of(finding)) else _WHOLE_SITE_UNDECLARED


def plan(findings: Sequence[Finding], reach: Reach, project: Project) -> None:
    by_location: dict[Directive, list[Finding]] = {}
    for finding in findings:
        if finding.hop is None or finding.severity is Severity.NOTE:
            continue
        finding.edits, finding.fix_note = (), NO_REMEDY.get(finding.rule, "")
        if not finding.is_assumed or project.options.all_routes:
            by_location.setdefault(header_of(route_of(finding)), []).append(finding)
    decided: dict[Hashable, list[_Change]] = {}
    for own in by_location.values():
        with Explaining(own):
            _Location(reach.twins(route_of(own[0])), own[0], reach, project).plan(own, decided)


class _Location:
    """One written location, which is several routes where its file is included several times."""

    def __init__(self, routes: Sequence[Route], worst: Finding, reach: Reach, project: Project) -> None:
        self._routes = routes
        self._worst = worst
        self._route = route_of(worst)
        self._reach = reach
        self._project = project
        self._site_caveat = whole_site_caveat(worst) if any(map(is_catch_all, routes)) else ""
        self._insert: layout.Inserter | None = None

    def plan(self, findings: Sequence[Finding], decided: dict[Hashable, list[_Change]]) -> None:
        """`decided` holds the changes for each kind of location. Raises UnfixableError where none may be made."""
        self._refuse_unwritable(header_of(self._route))
        if not self._project.options.all_routes:
            self._refuse_bystanders()
        if self._worst.is_assumed and self._reach.is_auth_check(self._route):
            raise UnfixableError("this location answers auth_request, so it carries no stream and should fail fast")
        refuse_dead(self._route)
        steps = faulty_steps(findings)
        shared = all(map(takes_others, steps))
        # Routes that are set up alike were judged once, so their steps share a behaviour.
        kind = shared, *[(finding.rule, step_of(finding).behaviour) for finding in findings]
        is_plain = len(self._routes) == 1 and not self._route.block.children
        if (changes := decided.get(kind) if is_plain else None) is None:
            if (changes := self._decide(findings, steps, shared=shared)) is None:
                return
            # A reason for a refusal names this location's own lines.
            is_explained = any(one.fix_note != NO_REMEDY.get(one.rule, "") for one in findings)
            if is_plain and not (is_explained or any(change.refusal for change in changes)):
                decided[kind] = changes
        self._edit_in_place(findings, changes)

    def _decide(self, findings: Sequence[Finding], steps: Sequence[NginxStep], *, shared: bool) -> list[_Change] | None:
        """None where the streams get locations of their own instead. Raises UnfixableError."""
        settings = wanted_by(findings, shared=shared or "location" in self._route.block.own)
        losses = {
            wanted: lost
            for wanted in settings
            for route in self._routes
            if (lost := loss(wanted, route, shared=shared))
        }
        try:
            if losses:
                self._split(findings, steps, [finding for wanted in losses for finding in settings[wanted]])
                return None
        except UnfixableError as refusal:
            losses = {wanted: f"{lost}; {refusal}" for wanted, lost in losses.items()}
        for wanted, lost in losses.items():
            if wanted.stops_caching:
                raise UnfixableError(lost)
        position = {finding: position for position, finding in enumerate(findings)}
        changes = (
            _Change(wanted, [position[finding] for finding in cleared], losses.get(wanted, ""))
            for wanted, cleared in settings.items()
        )
        return [change if change.refusal else self._checked(change) for change in changes]

    def _checked(self, change: _Change) -> _Change:
        """Against what each of the location's routes has in force."""
        wanted = change.wanted
        try:
            for route in self._routes:
                own_directive(route, wanted)
        except UnfixableError as refusal:
            return change._replace(refusal=str(refusal))
        in_force = max(route.idle_limit.value or 0 for route in self._routes) if wanted.is_timeout else 0
        if in_force > wanted.seconds:
            return change._replace(wanted=wanted._replace(value=format_duration(in_force)))
        return change

    def _edit_in_place(self, findings: Sequence[Finding], changes: Sequence[_Change]) -> None:
        for wanted, clears, refusal in changes:
            try:
                edits, note = ((), refusal) if refusal else (self._edits(wanted), self._caveat(wanted))
            except UnfixableError as reason:
                edits, note = (), str(reason)
            for position in clears:
                finding = findings[position]
                finding.edits, finding.fix_note = edits and finding.edits + edits, note
        for finding in findings:
            if finding.rule == HEADER_RULE:
                with Explaining([finding]):
                    finding.edits = tuple(self._header_edits(route_of(finding)))

    def _split(self, findings: Sequence[Finding], steps: Sequence[NginxStep], costly: Sequence[Finding]) -> None:
        """Give each stream a location of its own. Raises UnfixableError where none can have one."""
        edits: dict[Edit, None] = {}
        labels: dict[str, None] = {}
        cleared: set[Finding] = set()
        refusal = DECLARE
        for step in filter(has_own_path, steps):
            correction = Correction.for_a_stream_alone(step.forward.hop, findings)
            if correction.cleared.isdisjoint(costly):
                raise UnfixableError(costly[0].fix_note)
            try:
                refuse_unlike_twins(step, self._routes)
                blocks = correction.dedicated(step, exact=True)
                for block in blocks:
                    self._refuse_unwritable(block.original.directive or step.forward.hop.pass_directive)
                edits |= dict.fromkeys([placed(block, step.forward.hop.server.block) for block in blocks])
            except UnfixableError as reason:
                refusal = f"{step.stream.label} cannot have a location of its own: {reason}"
            else:
                labels[step.stream.label] = None
                cleared |= correction.cleared
        if not edits:
            raise UnfixableError(refusal)
        note = f"other requests stay as they are, since a copy of this location takes {', '.join(labels)}"
        for finding in cleared:
            finding.edits, finding.fix_note = tuple(edits), note

    def _refuse_unwritable(self, directive: Directive) -> None:
        document = directive.document
        if document.quoted:
            raise UnfixableError("config in a quoted string is not edited: use --emit")
        if document.source.path and self._project.is_excluded(document.source.path):
            raise UnfixableError(f"{document.source.name} is excluded, so it is not edited")

    def _refuse_bystanders(self) -> None:
        streaming = [route for route in self._routes if route in self._reach.streaming]
        if not streaming:
            raise UnfixableError(
                "this path falls into the catch-all of several servers: "
                "give the stream's full URL, such as --stream https://HOST/PATH"
            )
        # The same site on another port is no bystander.
        sites = {name for route in streaming for name in route.server.names if name not in ("", "_")}
        for route in set(self._routes).difference(streaming):
            if not (route.server.names and sites.issuperset(route.server.names)):
                raise UnfixableError(
                    f"{len(self._routes)} servers include this location, and not all of them carry the stream: "
                    "declare it on each, or give this server its own copy with --emit"
                )

    def _edits(self, wanted: Wanted) -> tuple[Edit, ...]:
        route = self._route
        if directive := self._routes[0].block.own.get(wanted.name):
            self._refuse_shared(directive)
            if wanted.is_timeout and self._worst.is_assumed and _PROBE.search(route.selector.path):
                raise UnfixableError("a health check is meant to fail fast, so its own timeout stays")
        elif owner := route.block.owner(wanted.name):
            # A literal here would override the variable in every deployment, also in those that give it more.
            filled = [one for one in owner.all(wanted.name) if wanted.is_timeout and written_at(one.span)]
            directive = filled[0] if filled else self._outer_for_this_route_alone(owner, wanted.name)
        if directive is None:
            if route.block.directive is None and route.pass_directive.document.key is not None:
                raise UnfixableError(f"the block that these directives go into is not here, and may set {wanted.name}")
            self._insert = self._insert or layout.inserter(route)
            return (self._insert(wanted.statement),)
        edit = layout.replacement(directive, wanted.value, wanted.dropped)
        if [evidence.span for evidence in self._reach.evidence(route)] == [directive.span]:
            # Without the only sign of a stream, the next run would stop judging this route.
            return edit, layout.trailing_comment(header_of(route), "Server-Sent Events")
        return (edit,)

    def _refuse_shared(self, directive: Directive) -> None:
        """For a directive in the route's own block."""
        if directive.document is header_of(self._route).document:
            return
        source = directive.document.source
        # A lone site file does not show who else includes the same snippet.
        in_view = self._route.server.tree.is_main or source is self._route.span.source
        in_view = in_view or any(is_within(source.path or "", top) for top in self._project.directories)
        if len(self._reach.holders(directive)) > len(self._routes) or is_stock(source.name):
            sharing = "which other blocks share"
        elif not in_view:
            sharing = "which files outside this run may share"
        else:
            self._refuse_unwritable(directive)
            return
        by_nginx = any(entry.name == "include" for entry in layout.written_in(self._route.block, self._route))
        raise UnfixableError(
            f"{directive.name} comes from an include ({directive.span.place}), {sharing}, and a second one in this "
            "block would be a duplicate that nginx refuses; "
            + ("--emit prints the block with that include written out" if by_nginx else "change it by hand")
        )

    def _outer_for_this_route_alone(self, owner: Block, name: str) -> Directive | None:
        """Never one of the http block: that is also the default for sites that are not in the input."""
        route = self._route
        if owner.directive is None or owner.kind not in ("server", "location"):
            return None
        if (
            len(self._routes) > 1
            or not name.startswith(route.family)
            or owner.pass_directive
            or owner.guards
            or owner.gap
        ):
            return None
        lineage = route.block.lineage()
        if any(heir not in lineage for heir in heirs(owner, name)) or len(owner.all(name)) > 1:
            return None
        includes = any(entry.name in ("include", HOLE) for entry in owner.directive.children or ())
        return owner.own[name] if owner.own[name].args and not includes else None

    def _header_edits(self, route: Route) -> Iterator[Edit]:
        for directive, arguments in forbidden_headers(route).items():
            self._refuse_shared(directive)
            yield layout.removal(directive) if arguments is None else layout.replacement(directive, arguments)

    def _caveat(self, wanted: Wanted) -> str:
        route = self._route
        if self._site_caveat:
            return self._site_caveat
        if route.block.directive is None and wanted.name not in route.block.own:
            return "the location that includes this file must not set the same directives"
        nested = route.block.children and heirs(route.block, wanted.name)
        if nested and any(heir.pass_directive or not wanted.name.startswith(route.family) for heir in nested):
            return "the locations nested in this one inherit the change"
        if wanted.name in route.block.own and layout.has_trailing_comment(route.block.own[wanted.name]):
            return f"the comment beside {wanted.name} may need an update too"
        return ""
