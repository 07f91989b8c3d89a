"""A corrected block for each faulty route."""

from collections.abc import Iterator, Sequence

from sselint.model import Finding, Severity, Snippet
from sselint.model.finding import BY_HAND
from sselint.platforms.nginx.fixing.correcting import Corrected, Correction
from sselint.platforms.nginx.fixing.dead import refuse_dead
from sselint.platforms.nginx.fixing.losses import has_own_path, loss, takes_others
from sselint.platforms.nginx.fixing.planning import DECLARE, NO_REMEDY, SLASH_RULE, faulty_steps, whole_site_caveat
from sselint.platforms.nginx.fixing.reach import is_catch_all
from sselint.platforms.nginx.fixing.splitting import has_parameter, is_wide
from sselint.platforms.nginx.fixing.wanted import Explaining, UnfixableError, Wanted, route_of, wanted_in_a_copy
from sselint.platforms.nginx.route import Route

_TEMPLATE = "nginx/corrected.conf.j2"


def emit(findings: Sequence[Finding]) -> Iterator[Snippet]:
    by_route: dict[Route, list[Finding]] = {}
    for finding in findings:
        if finding.severity > Severity.NOTE:
            finding.fix_note = "" if finding.hop else BY_HAND
            if finding.hop:
                by_route.setdefault(route_of(finding), []).append(finding)
    for route in sorted(by_route, key=lambda route: (route.span.file, route.span.start)):
        own = by_route[route]
        for finding in own:
            finding.fix_note = "" if finding.rule == SLASH_RULE else NO_REMEDY.get(finding.rule, "")
        with Explaining(own):
            refuse_dead(route)
            yield from (_snippet(route, block) for block in _blocks(route, own))


def _blocks(route: Route, findings: Sequence[Finding]) -> Iterator[Corrected]:
    steps = faulty_steps(findings)
    shared = all(map(takes_others, steps))
    settings = wanted_in_a_copy(findings, shared=shared or "location" in route.block.own)
    losses = {wanted: lost for wanted in settings if (lost := loss(wanted, route, shared=shared))}
    apart = [step for step in steps if has_own_path(step) and (losses or is_wide(step))]
    if len(apart) < len(steps):
        with Explaining(findings):
            yield from _in_place(route, findings, settings, losses)
    if not apart:
        return
    alone, refused = Correction.for_a_stream_alone(route, findings), dict[str, dict[str, None]]()
    # A prefix location takes other requests too, so it gets only settings that cost them nothing.
    harmless = wanted_in_a_copy(findings, shared=True)
    exact = any(loss(wanted, route, shared=True) for wanted in harmless)
    for step in apart:
        try:
            correction = Correction(route, findings, harmless) if has_parameter(step) and not exact else alone
            yield from correction.dedicated(step, exact=exact)
        except UnfixableError as refusal:
            refused.setdefault(str(refusal), {})[step.stream.label] = None
    notes = [f"no block for {' or '.join(labels)} alone: {reason}" for reason, labels in refused.items()]
    for finding in findings if notes else ():
        finding.fix_note = "; ".join([*notes, "--diff shows what can be changed for the location as a whole"])


def _in_place(
    route: Route, findings: Sequence[Finding], settings: dict[Wanted, list[Finding]], losses: dict[Wanted, str]
) -> Iterator[Corrected]:
    for wanted, lost in losses.items():
        if wanted.stops_caching:
            raise UnfixableError(f"{lost}: {DECLARE}")
        for finding in settings[wanted]:
            finding.fix_note = f"{lost}: {DECLARE}"
    correction = Correction(route, findings, {wanted: own for wanted, own in settings.items() if wanted not in losses})
    yield from (blocks := correction.whole())
    for finding in findings:
        if blocks and not finding.fix_note and is_catch_all(route):
            finding.fix_note = whole_site_caveat(finding)
        if finding.rule == SLASH_RULE:
            with Explaining([finding]):
                yield correction.without_slash()


def _snippet(route: Route, block: Corrected) -> Snippet:
    directive = block.original.directive
    variables = {
        **block._asdict(),
        **block.copy._asdict(),
        "text": block.text(),
        "original": directive.written if directive else "the directives",
        "place": (directive or route.pass_directive).span.place,
        "server": route.context if set(route.server.names) - {"", "_"} else "",
    }
    del variables["copy"]
    return Snippet(_TEMPLATE, variables)
