"""Routes that are switched off fail nothing. A note says what each would do to a known stream."""

from collections.abc import Sequence

from sselint.engine.judging import Judge
from sselint.engine.streams import Streams
from sselint.engine.suppression import Suppressions
from sselint.model import Certainty, Endpoint, Finding, Platform, Report, Severity, Tier
from sselint.sources.project import Project
from sselint.topology.graph import Graph


def if_enabled(
    project: Project, platforms: Sequence[Platform], endpoints: Sequence[Endpoint] | None
) -> tuple[list[Finding], set[str]]:
    """The notes, and the labels of the streams that such routes would carry."""
    # They have a graph of their own, and leave no other trace in the report.
    kept = list(project.problems), list(project.skipped), list(project.notices), dict(project.claimed)
    disabled = list(filter(None, (platform.disabled() for platform in platforms)))
    if not disabled:
        return [], set()
    servers = [one for one in platforms if any(proxy.tier is Tier.SERVER for proxy in one.proxies)]
    graph, hops = Graph(project, disabled + servers), {hop for platform in disabled for hop in platform.hops}
    streams, carried = Streams(graph, endpoints), set()
    judge = Judge(graph, Report(project.options, project.root, disabled), Suppressions(()))
    for stream, paths in streams.known(project.options, None):
        if own := [path for path in paths if (path[0].forward.hop.shown_as or path[0].forward.hop) in hops]:
            judge.judge(stream, own, project.options, asked=stream.certainty is Certainty.DECLARED)
            carried.add(stream.label)
    project.problems[:], project.skipped[:], project.notices[:], project.claimed = kept
    breaking = (one for one in judge.worst.values() if one.hop in hops and one.uncapped is Severity.ERROR)
    return [_note(finding) for finding in breaking], carried


def _note(finding: Finding) -> Finding:
    name = finding.hop.name if finding.hop else ""
    message, subject = f"if {name} is enabled: {finding.message}", f"{name} {finding.subject}"
    told = finding.span, finding.label, finding.consequence, finding.advice, finding.related
    return Finding(Severity.NOTE, finding.effect, message, *told, subject=subject, rule=finding.rule, kind=finding.kind)
