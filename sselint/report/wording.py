"""Phrases that every format shares, and making users' text safe to print."""

from sselint.model import Certainty, Hop, Report, Severity
from sselint.model.regexes import lazy_regex

# Control characters, which a terminal would obey, direction overrides, and bytes that were not UTF-8.
_UNPRINTABLE = lazy_regex("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line of plain text of the same length."""
    # GitHub's runner obeys "##[command]" anywhere in a line of a log.
    text = text.replace("##[", "##(")
    return text if text.isprintable() else _UNPRINTABLE.sub(lambda odd: " " if odd[0].isspace() else "\ufffd", text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def summary(report: Report) -> str:
    """How much was judged, and what was found. Every run ends with this."""
    known = sum(trace.stream.certainty > Certainty.ASSUMED for trace in report.traces)
    assumed = len(report.traces) - known
    streams = counted(known, "stream") + (f" and {assumed:,} assumed" if assumed else "")
    results = [counted(count, str(severity)) for severity in reversed(Severity) if (count := report.count(severity))]
    results += [f"{len(report.suppressed):,} suppressed"] if report.suppressed else []
    results += [f"{len(report.baselined):,} in the baseline"] if report.baselined else []
    results += [f"{counted(len(report.problems), 'problem')} with the input"] if report.problems else []
    results = results or ["no findings"]
    results += [f"{counted(len(report.skipped), 'input')} not checked"] if report.skipped else []
    judged = f"{counted(len(report.files), 'file')}, {counted(len(report.hops), 'route')}, {streams}"
    return f"Judged {judged}: {', '.join(results)}."


def verdict_of(hop: Hop, report: Report) -> str:
    certainty, verdict, _ = report.of(hop)
    return str(verdict) + " if it streams" * (certainty is Certainty.ASSUMED)


def unjudged_count(report: Report) -> int:
    """The routes with no sign of a stream, unless the user says that there is none."""
    return 0 if report.options.streams == [] else sum(hop not in report.judged for hop in report.hops)
