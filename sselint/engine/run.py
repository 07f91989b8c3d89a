"""One run: read each platform, judge each stream, and gather the report."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from itertools import chain
from operator import attrgetter
from types import ModuleType

from sselint.engine.assuming import Assumer
from sselint.engine.judging import Judge
from sselint.engine.origins import carry_edits_back, name_deployments, place
from sselint.engine.stream_checks import impatient_clients, place_of, unrouted, ways_around
from sselint.engine.streams import Streams
from sselint.engine.suppression import Suppressions, is_selected
from sselint.model import (
    Certainty,
    Endpoint,
    Finding,
    Platform,
    Problem,
    Report,
    Sign,
    Span,
    Suppression,
    Trace,
)
from sselint.model.index import grouped
from sselint.model.names import some_of
from sselint.model.problem import NothingToCheck
from sselint.platforms import PACKAGES, WORKLOADS
from sselint.sources.project import NOT_CHECKED, Project, path_from
from sselint.topology.catalogue import catalogue_of
from sselint.topology.graph import Graph
from sselint.topology.walk import is_called

# The application's source is no proxy, but can be left out like one.
APP = "app"
PLATFORMS = (APP, *PACKAGES)
JudgeProject = Callable[[Project], Report]
_UNPLACED_NAMED = 5
_RULE = attrgetter("rule")


def judge_project(project: Project, names: Sequence[str] = PLATFORMS) -> Report:
    proxies = [name for name in PACKAGES if name in names]
    project.sole_platform = proxies[0] if len(proxies) == 1 else None
    if not project.sole_platform:
        project.start_search()
    packages = [import_module(f"sselint.platforms.{PACKAGES[name]}") for name in proxies]
    if not project.sole_platform:
        from sselint.sources.unread import list_unread

        list_unread(project)
    catalogue_of(project).read_workloads = lambda: import_module(f"sselint.platforms.{WORKLOADS}").containers(project)
    with collector_paused():
        return judge_platforms(project, [_read(one, project) for one in packages], searches=APP in names)


def judge_platforms(
    project: Project, platforms: list[Platform], *, searches: bool = False, remembered: Sequence[Sign] = ()
) -> Report:
    """Judge what was read from files or from a live account. `remembered` are streams that the files no longer show."""
    report = Report(project.options, project.root, platforms)
    graph = Graph(project, platforms)
    endpoints = _endpoints(project) if searches else None
    streams = Streams(graph, endpoints, remembered)
    governed = grouped((id(graph.options_of(proxy)), proxy) for proxy in graph.platform_of)
    samples = grouped((id(graph.options_of(leg.at.proxy)), leg) for leg in graph.samples)
    configs, known = project.all_options(), list[Trace]()
    # The hops inside an app, and so the files that may hold comments, are known only once its streams are.
    placed = [streams.known(one, set(governed.get(id(one), ())) if configs[1:] else None) for one in configs]
    report.hops = [hop for one in platforms for hop in one.hops]
    suppressions = Suppressions(project.claimed.values())
    judge = Judge(graph, report, suppressions)
    for options, own in zip(configs, placed, strict=True):
        for stream, paths in own:
            known.append(judge.judge(stream, paths, options, asked=stream.certainty is Certainty.DECLARED))
            report.traces.append(known[-1])
        Assumer(graph, streams, judge, report, options).assume(samples.get(id(options), ()))
    about_files = [finding for platform in platforms for finding in platform.findings]
    if known or endpoints:
        from sselint.engine.disabled import if_enabled

        notes, waiting = if_enabled(project, platforms, endpoints)
        known = [trace for trace in known if trace.paths or trace.stream.label not in waiting]
        about_files += notes
    about_files += _about_streams(report, project, known, streams)
    found = {
        finding: key[-1] for key, finding in judge.worst.items() if not (key[-1] and (*key[:-1], None) in judge.worst)
    }
    suppressions = Suppressions(project.claimed.values()) if about_files else suppressions
    first: dict[object, Finding] = {}
    for finding in about_files:
        place(finding)
        # A template has the same fault in each deployment.
        kept = first.setdefault((finding.rule, finding.span, finding.anchor, finding.message), finding)
        if kept is not finding and finding.as_read.source.is_rendered:
            kept.joined_by(finding)
            continue
        report.governed[finding] = project.options_for(finding.anchor.source.path)
        found[finding] = suppressions.covering(finding, report.governed[finding])
    _list_findings(report, found)
    project.notices += chain(suppressions.misspelt(), *(platform.notices() for platform in platforms))
    _account_for_input(report, project)
    return report


def _endpoints(project: Project) -> list[Endpoint]:
    if all(one.streams == [] for one in project.all_options()):
        return []
    from sselint.app.search import endpoints_of

    return endpoints_of(project)


def _about_streams(report: Report, project: Project, known: Sequence[Trace], streams: Streams) -> Iterator[Finding]:
    stated = (name for trace in report.traces for name in (*trace.stream.order, *trace.stream.bypasses))
    for name in dict.fromkeys(stated) if not project.sole_platform else ():
        if not any(is_called(hop, name) for hop in report.hops):
            project.notices.append(f'"{name}" under order or bypasses names no hop; `sselint routes` lists them')
    first = report.hops[0].span.in_file.source if report.hops else next(iter(project.claimed.values()), None)
    if first is None:
        return
    routed = {trace.stream.label for trace in known if streams.is_routed(trace)}
    lost = {one.stream.label: one for one in known if one.stream.certainty is Certainty.DECLARED}
    detected = (trace for trace in known if trace.stream.certainty is Certainty.DETECTED)
    if unplaced := [_title(trace) for trace in detected if streams.misses_the_proxies(trace)]:
        project.notices.append(f"no route here is known to carry {some_of(unplaced, _UNPLACED_NAMED)}")
    for label, trace in lost.items():
        if label in routed:
            continue
        span = place_of(trace, Span(first))
        if streams.walk(trace.stream).from_client(trace.stream.request):
            project.skip(f"{label} is routed only under another config file: declare it there", span)
        elif project.problems:
            # The run fails as it is, and what could not be read may well route the stream.
            project.notices.append(f"the declared stream {label} reaches no proxying route in what could be read")
        else:
            yield (finding := unrouted(trace, report.platforms, span))
            finding.advice += "; an input that is listed as not checked may be that file" * bool(project.skipped)
    yield from impatient_clients([] if project.options.client_idle_timeout else report.traces, Span(first))
    for finding in ways_around(known):
        project.claim(finding.span.source)
        yield finding


def _title(trace: Trace) -> str:
    span = next((evidence.span for evidence in trace.stream.evidence if evidence.span), None)
    return (trace.stream.label if trace.stream.path else "a stream") + (f" ({span.place})" if span else "")


def _list_findings(report: Report, found: dict[Finding, Suppression | None]) -> None:
    findings = sorted(_identified(list(found), report.root), key=attrgetter("severity"), reverse=True)
    if report.governed or report.options.select or report.options.ignore:
        findings = [one for one in findings if is_selected(one, report.governed.get(one, report.options))]
    for finding in findings:
        if finding.deployment or finding.alike:
            name_deployments(finding)
        if suppression := found[finding]:
            report.suppressed.append((finding, suppression))
        else:
            report.findings.append(finding)


def _account_for_input(report: Report, project: Project) -> None:
    """A run that judged nothing is not a clean one."""
    report.files = [source.name for source in project.claimed.values()]
    taken = {*report.files, *(entry.file for entry in (*project.problems, *project.skipped))}
    untaken = (problem for source, problem in project.unrecognised.items() if source.name not in taken)
    report.problems = list(dict.fromkeys([*project.problems, *untaken]))
    failed = {(problem.file, problem.line) for problem in report.problems}
    skipped = dict.fromkeys([*project.skipped, *project.unentered.values()])
    report.skipped = [entry for entry in skipped if (entry.file, entry.line) not in failed]
    report.notices = list(dict.fromkeys([*map(str, report.skipped), *project.notices]))
    if report.problems or report.hops or report.findings or any(one.complete for one in report.platforms):
        return
    where = ", ".join(project.name_of(path) for path in project.named + project.directories) or "the input"
    wanted = "proxying route" if project.sole_platform or report.files else "proxy, load balancer or CDN config"
    cause = report.skipped[0] if report.skipped else Problem(f"found no {wanted} in {where}")
    message = f"nothing to check: {cause.message.removeprefix(NOT_CHECKED)}"
    report.problems.append(NothingToCheck(message, cause.file, cause.line))


def plan_fixes(report: Report, findings: Sequence[Finding]) -> None:
    """Set `edits` and `fix_note` on findings. Writes nothing."""
    paths = [path for trace in report.traces for path in trace.paths]
    for platform, own in findings_by_platform(report, findings):
        platform.plan_fixes(own, paths)
    carry_edits_back(findings)


def findings_by_platform(report: Report, findings: Sequence[Finding]) -> Iterator[tuple[Platform, list[Finding]]]:
    for platform in report.platforms:
        hops, faults = set(platform.hops), set(platform.findings)
        if own := [finding for finding in findings if finding.hop in hops or finding in faults]:
            yield platform, own


@contextmanager
def collector_paused() -> Iterator[None]:
    """A run makes millions of objects and frees few, so collecting would only double its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _read(package: ModuleType, project: Project) -> Platform:
    """One platform's failure does not hide the findings of the others."""
    with project.reading():
        platform: Platform = package.read(project)
        return platform
    return Platform()


def _identified(findings: list[Finding], root: str) -> list[Finding]:
    """In the order of their places, each with all that its identity needs."""
    by_place = grouped((finding.hop or finding.anchor, finding) for finding in findings)
    anchored = [(group[0].anchor, group) for group in by_place.values()]
    anchored.sort(key=lambda pair: (pair[0].source.name, pair[0].start))
    name_of = cache(lambda source: path_from(root, source))
    by_home: dict[str, list[list[Finding]]] = {}
    for anchor, group in anchored:
        hop = group[0].hop
        home = name_of(anchor.source) + (f"\0{hop.context}\0{hop.name}" if hop else "\0")
        by_home.setdefault(home, []).append(group)
        for finding in group:
            finding.home = home
    for twins in by_home.values():
        if len(twins) > 1 or len(set(map(_RULE, twins[0]))) < len(twins[0]):
            _number_repeats(twins)
    return [finding for _, group in anchored for finding in group]


def _number_repeats(twins: list[list[Finding]]) -> None:
    """The findings of each route that has the same file and name."""
    counts: dict[tuple[str, str, str], int] = {}
    for group in twins:
        own: set[tuple[str, str]] = set()
        for finding in group:
            # The same fault in a further deployment must not take the number of a twin route's.
            if (finding.rule, finding.subject) in own and finding.deployments:
                finding.home += f"\0{finding.deployments[0]}"
            own.add((finding.rule, finding.subject))
            key = finding.rule, finding.home, finding.subject
            finding.repeat = counts[key] = counts.get(key, -1) + 1
