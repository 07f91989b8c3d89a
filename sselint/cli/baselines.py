"""`--baseline` and `--write-baseline`."""

import os
from dataclasses import replace
from typing import Any

import click

from sselint.cli.options import PATH, combined
from sselint.cli.output import write
from sselint.engine.named_baselines import apply_named_baselines, baseline_of, checked_name, named_baselines
from sselint.model import Finding, InputError, Problem, Report
from sselint.report.wording import counted, printable
from sselint.sources.project import Project
from sselint.sources.walk import is_within

baseline_options = combined(
    click.option(
        "--baseline",
        type=PATH,
        metavar="FILE",
        help="Report only the findings that this baseline does not hold.  [default: that of .sselint.yaml]",
    ),
    click.option(
        "--write-baseline",
        type=PATH,
        is_flag=False,
        flag_value="",
        metavar="[FILE]",
        help="Accept every current finding into this baseline, or into that of .sselint.yaml.",
    ),
)


def with_baseline(project: Project, report: Report, values: dict[str, Any]) -> Report:
    """Called on every report of a linting command, also the one made again after --fix. Raises InputError."""
    given, target = values["baseline"], values["write_baseline"]
    if target is None and given is None:
        return apply_named_baselines(project, report)
    from sselint.engine.baseline import apply_baseline, faults_of, read_baseline, write_baseline

    if target is None:
        apply_baseline(report, [] if given == os.devnull else read_baseline(given))
        return report
    if any(values[option] for option in ("fix", "diff", "emit")):
        raise click.UsageError("--write-baseline accepts every finding, so run --fix, --diff or --emit before it")
    targets = {target: report.findings} if target else _named_targets(project, report)
    if report.problems:
        report.problems += [Problem("not written, because it would lack what could not be checked", f) for f in targets]
        return report
    for file, findings in targets.items():
        write_baseline(file, faults_of(replace(report, findings=findings)))
        report.baselined += findings
        if not values["quiet"]:
            write(f"Wrote {counted(len(findings), 'finding')} to {printable(file)}.\n", err=True)
    written = set(report.baselined)
    report.findings = [finding for finding in report.findings if finding not in written]
    if named_baselines(project) and (left := sum(not baseline_of(one, report) for one in (*written, *report.findings))):
        report.notices.append(f'the config file that governs {counted(left, "finding")} has no "baseline" of its own')
    return report


def _named_targets(project: Project, report: Report) -> dict[str, list[Finding]]:
    """A file is replaced whole, so a run on a part of what it covers would drop the rest."""
    targets = {}
    for path, options in named_baselines(project).items():
        # One that lies above its config file may be that of other folders too.
        directory = os.path.commonpath([os.path.realpath(one) for one in (options.directory, os.path.dirname(path))])
        name = checked_name(path, options, project)
        if project.sole_platform or not any(is_within(directory, top) for top in project.directories):
            whole = f"sselint check {project.name_of(directory)} --write-baseline"
            raise InputError(f"not written, because this run judges only part of what it covers: run {whole}", name)
        targets[name] = [finding for finding in report.findings if baseline_of(finding, report) == path]
    if not targets:
        raise InputError(
            'give --write-baseline a file, or name one in .sselint.yaml: "baseline: sselint-baseline.json"'
        )
    return targets
