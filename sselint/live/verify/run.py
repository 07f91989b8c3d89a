"""Running trials: judge the files, start a copy of each config, and observe each stream through it."""

import asyncio
import os
import re
import time
from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from urllib.parse import quote

from sselint.engine.run import JudgeProject
from sselint.fix.interrupts import deferred_interrupts
from sselint.fix.run import Fixes, preview_fixes
from sselint.live.diagnosis import Diagnosis, Outcome, diagnose, inconclusive
from sselint.live.observation import Ending, Observation
from sselint.live.observer import Call, observe
from sselint.live.origin import Origin, Script
from sselint.live.origin.server import LOOPBACK
from sselint.live.runner import Nginx, Refused, Sandbox
from sselint.live.verify.copy import Copy, has_brotli
from sselint.live.verify.pace import HARMLESS_STALL, LATE, Pace
from sselint.live.verify.trials import Client, Measurement, Trial, trials_of
from sselint.model import InputError, Problem, Report
from sselint.platforms.nginx.behaviour import cache_zone
from sselint.platforms.nginx.reading.syntax import Directive
from sselint.platforms.nginx.route import Route
from sselint.sources.project import STDIN, Project

MAX_TRIALS = 500
_MOST_AT_ONCE = 50
_SOCKETS_A_TRIAL = 12
_ATTEMPTS = 3
# Beyond the silence. Only a rate limit takes that long.
_OVERTIME = 8
# Two such events stand for the few hundred bytes a second that a slow stream needs.
_RATE_PADDING = 800
# With these findings nginx refuses the files themselves, though it may accept the copy.
_FATAL_RULES = ("nginx-bom", "nginx-invalid-directive")


@dataclass
class Verification:
    nginx: Nginx
    report: Report
    trials: list[Trial]
    # With --fix: the same trials on the fixed text.
    fixes: Fixes | None = None
    fixed_trials: list[Trial] = field(default_factory=list)
    left_out: set[Directive] = field(default_factory=set)
    emptied: set[str] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)

    @property
    def exit_status(self) -> int:
        """With fixes, that of the fixed text."""
        statuses = [trial.measured.exit_status for trial in self.fixed_trials or self.trials]
        return 2 if self.problems else max(statuses, default=2)


def verify(project: Project, judge: JudgeProject, nginx: Nginx, *, fix: bool = False) -> Verification:
    """Writes nothing outside temporary directories. Raises InputError, and KeyboardInterrupt once all is removed."""
    stdin = project.read_bytes(STDIN) if STDIN in project.named else None
    options = project.options
    report = judge(project)
    if not any(isinstance(hop, Route) and hop.server.tree.version.number for hop in report.hops):
        options = replace(options, nginx_version=nginx.release)
        report = judge(Project(project.paths, options, stdin=stdin))
    fixes = preview_fixes(Project(project.paths, options, stdin=stdin), judge) if fix else None
    report = fixes.before if fixes else report
    result = Verification(nginx, report, trials_of(report), fixes)
    if fixes and fixes.changes:
        result.fixed_trials = trials_of(fixes.after)
    if len(result.trials) > MAX_TRIALS:
        raise InputError(f"{len(result.trials):,} routes are past the limit of {MAX_TRIALS}: pick some with --stream")
    result.problems = _problems(fixes.after if fixes else report, result.trials)
    _run([trial for trial in (*result.trials, *result.fixed_trials) if _can_run(trial, nginx)], result)
    result.problems = list(dict.fromkeys(result.problems))
    return result


def _problems(report: Report, trials: Sequence[Trial]) -> list[Problem]:
    problems = list(report.problems)
    for finding in report.findings:
        if finding.rule in (*_FATAL_RULES, "stream-unrouted"):
            place = (finding.span.file, finding.span.line) if finding.rule in _FATAL_RULES else ()
            problems.append(Problem(finding.message, *place))
    return problems or ([] if trials else [Problem("nothing to verify: no stream passes an nginx route here")])


def _can_run(trial: Trial, nginx: Nginx) -> bool:
    compressors = [step.behaviour.compression for step in trial.steps if step.behaviour.compression]
    if any(found.on and found.setting.name == "brotli" for found in compressors) and not has_brotli(nginx):
        trial.obstacle = f"brotli compresses this stream, and {nginx.path} has no brotli module"
    return not trial.obstacle


def _script(trial: Trial) -> Script:
    stream, pace = trial.stream, Pace.of(trial.stream)
    routes = [step.forward.hop for step in trial.steps]
    limited = any(route.sets("limit_rate") or route.sets(f"{route.family}_limit_rate") for route in routes)
    script = Script(2, pace.silence, pace.ping, content_type=stream.content_type, padding=_RATE_PADDING * limited)
    # The origin does not compress. To nginx, any Content-Encoding says the same: leave this alone.
    headers = {
        name: "identity" if name.lower() == "content-encoding" else value
        for name, value in stream.origin_headers.items()
    }
    return script.with_headers(headers)


class _Visit(NamedTuple):
    trial: Trial
    client: Client
    call: Call


def _run(waiting: Sequence[Trial], result: Verification) -> None:
    """To a stalled client every event looks held, so such a wave is run again, with fewer routes at once."""
    size = max(1, min(_MOST_AT_ONCE, os.sysconf("SC_OPEN_MAX") // _SOCKETS_A_TRIAL))
    stalls = 0
    while waiting and stalls < _ATTEMPTS:
        if _run_wave(waiting[:size], result):
            waiting, stalls = waiting[size:], 0
        else:
            size, stalls = max(1, size // 2), stalls + 1
    for trial in waiting:
        trial.obstacle = trial.obstacle or "this machine is too busy to time events. Try again when it is quieter"


def _run_wave(trials: Sequence[Trial], result: Verification) -> bool:
    """False, with nothing measured, if the machine stalled."""
    groups: dict[Hashable, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(_copy_key(trial), []).append(trial)
    with deferred_interrupts() as interrupts, ExitStack() as stack:
        visits = [visit for group in groups.values() for visit in _start(group, stack, result)]
        return asyncio.run(_visit_all(visits, interrupts))


def _copy_key(trial: Trial) -> Hashable:
    """Trials with one key can share a copy. It has one target for each pass directive, and one arm of a template."""
    route = trial.steps[0].forward.hop
    hops = tuple(step.forward.hop for step in trial.steps) if len(trial.steps) > 1 else ()
    directives = [route.pass_directive, *(block.directive for block in route.block.lineage())]
    arms = tuple(
        block.guards[directive]
        for block, directive in zip(route.block.lineage(), directives, strict=False)
        if block.guards and directive in block.guards
    )
    return route.server.tree, hops, arms, trial.stands_in, Pace.of(trial.stream), repr(_script(trial))


def _start(trials: Sequence[Trial], stack: ExitStack, result: Verification) -> Iterator[_Visit]:
    script = _script(trials[0])
    origin = stack.enter_context(Origin(lambda _: script))
    sandbox = stack.enter_context(Sandbox(result.nginx))
    copy = Copy(trials, Pace.of(trials[0].stream), sandbox, origin.port)
    sandbox.config.write_bytes(copy.text().encode("utf-8", "surrogateescape"))
    if trials[0] in result.trials:
        result.left_out |= copy.left_out
        result.emptied |= copy.emptied
    try:
        sandbox.start()
    except Refused as refusal:
        message, line = re.split(r" in nginx\.conf:(?=\d+$)|$", str(refusal), maxsplit=1)
        source = copy.source_of(int(line or 0))
        place = (source.file, source.line) if source else ()
        problem = Problem(f"{result.nginx} refuses this: {message}", *place)
        for trial in trials:
            trial.obstacle = str(problem)
        # A refusal that the fixes mend is part of the picture, not a failure of the run.
        result.problems += [problem] if trials[0] in (result.fixed_trials or result.trials) else []
        return
    for trial in trials:
        for listener, client in trial.entrances():
            yield _Visit(trial, client, _call(trial, client, sandbox.port(listener), script))


def _call(trial: Trial, client: Client, port: int, script: Script) -> Call:
    stream = trial.stream
    target = trial.path + (f"?{stream.query}" if stream.query else "")
    target = quote(target, safe="/?%&=:@+,;$!*'()", errors="surrogateescape")
    method = stream.method if stream.method not in (None, "HEAD") else None
    limit = script.silence + _OVERTIME
    return Call(
        f"{'https' if client.tls else 'http'}://{LOOPBACK}:{port}{target}",
        method or "GET",
        [("Host", trial.host or "localhost"), ("Accept", stream.media_type)],
        b"{}" if method in ("POST", "PUT", "PATCH", "QUERY") else None,
        client.http2,
        idle_timeout=2 * limit,
        timeout=limit,
        trust=False,
    )


async def _visit_all(visits: Sequence[_Visit], interrupts: Sequence[int]) -> bool:
    stalled = False
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(_visit(visit)) for visit in visits]
        while not interrupts and not all(task.done() for task in tasks):
            began = time.monotonic()
            await asyncio.sleep(0.02)
            stalled |= time.monotonic() - began > HARMLESS_STALL
        for task in tasks:
            task.cancel()
    if stalled or interrupts:
        return False
    for visit, task in zip(visits, tasks, strict=True):
        visit.trial.measurements += task.result()
    return True


async def _visit(visit: _Visit) -> list[Measurement]:
    trial, client, call = visit
    seen = await observe(call)
    measurements = [Measurement(str(client), seen, _diagnose(trial, seen))]
    if seen.ending is Ending.COMPLETE and any(
        cache_zone(step.forward.hop, step.forward.request) for step in trial.steps
    ):
        seen = await observe(call)
        measurements.append(Measurement(f"{client}, again", seen, _diagnose(trial, seen)))
    return measurements


def _diagnose(trial: Trial, seen: Observation) -> Diagnosis:
    """Here the origin and the proxy are both known, so nothing needs guessing."""
    if seen.status == 301 and any(step.forward.slash_redirect for step in trial.steps):
        return Diagnosis(Outcome.CUT, "nginx answered 301, to add a slash")
    if seen.status not in (None, 200, 504):
        return inconclusive(f"nginx answered {seen.status}: the route may depend on what the copy leaves out", "")
    if seen.ending is Ending.TOTAL_LIMIT:
        return Diagnosis(Outcome.HELD, f"{seen.events} of 2 events had arrived long after the origin's end")
    if seen.ending is not Ending.UNREACHABLE and seen.events < 2:
        ending = "a 504" if seen.status == 504 else seen.error or "it ended as if complete"
        arrived = "1 of 2 events" if seen.events else "nothing"
        return Diagnosis(Outcome.CUT, seen.error if seen.malformed else f"{arrived} arrived, then {ending}")
    diagnosis = diagnose(seen, late=LATE)
    if diagnosis.outcome is Outcome.STREAMS:
        return Diagnosis(Outcome.STREAMS, "both events arrived on time")
    return diagnosis._replace(cause=diagnosis.cause.partition(": likely")[0])
