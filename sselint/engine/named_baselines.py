"""The `baseline` key: each config file's baseline accepts findings of the routes that the file governs."""

from dataclasses import replace

from sselint.model import Finding, InputError, Options, Report
from sselint.sources.project import LEADS_OUT, Project


def named_baselines(project: Project) -> dict[str, Options]:
    """Each file, with the options of a config file that names it."""
    return {options.baseline: options for options in project.all_options() if options.baseline}


def baseline_of(finding: Finding, report: Report) -> str | None:
    return report.governed.get(finding, report.options).baseline


def checked_name(path: str, options: Options, project: Project) -> str:
    """As messages show it. Raises InputError, since a checkout's config file may point at nothing outside it."""
    if project.holds(options.directory) and not project.holds(path):
        raise InputError(f"this baseline {LEADS_OUT}", project.name_of(path))
    return project.name_of(path)


def apply_named_baselines(project: Project, report: Report) -> Report:
    """A baseline that cannot be read is a problem of the report, and accepts nothing."""
    accepted: set[Finding] = set()
    for path, options in named_baselines(project).items():
        from sselint.engine.baseline import apply_baseline, read_baseline

        # Among all findings, so that an entry for another file's route is not called stale.
        trial = replace(report)
        try:
            apply_baseline(trial, read_baseline(checked_name(path, options, project)))
        except InputError as error:
            report.problems.append(error.problem)
        accepted.update(finding for finding in trial.baselined if baseline_of(finding, report) == path)
    if accepted:
        report.baselined = [finding for finding in report.findings if finding in accepted]
        report.findings = [finding for finding in report.findings if finding not in accepted]
    return report
