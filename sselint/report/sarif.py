"""`--format sarif`: SARIF 2.1.0, within the stricter rules of GitHub code scanning."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from sselint import __version__
from sselint.engine.rule_files import Rule, load_rule
from sselint.model import Finding, Label, Problem, Report, Span
from sselint.report.ci import full_message, json_text, problem_path, region, root_path
from sselint.report.markup import fenced, plain
from sselint.report.wording import counted, printable, summary

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# GitHub rejects a run with more results, or a rule with a longer description.
MAX_RESULTS = 25_000
_MAX_DESCRIPTION = 1024
_SYNTAX = re.compile(r"[\\\[\]]")


def render(report: Report) -> str:
    findings = report.findings[:MAX_RESULTS]
    index = {rule: position for position, rule in enumerate(sorted({finding.rule for finding in findings}))}
    notifications = [_problem(problem, report) for problem in report.problems]
    if left_out := len(report.findings) - len(findings):
        text = f"Left out, past the limit of {MAX_RESULTS:,} results: {counted(left_out, 'finding')}."
        notifications.append({"level": "warning", "message": _message(text)})
    notifications += [{"level": "note", "message": _message(text)} for text in (*report.notices, summary(report))]
    driver = {"name": "sselint", "version": __version__, "rules": [_rule(load_rule(rule)) for rule in index]}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": not report.problems, "toolExecutionNotifications": notifications}],
        "results": [_result(finding, index[finding.rule], report) for finding in findings],
    }
    return json_text({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(rule: Rule) -> dict[str, Any]:
    paragraphs = [paragraph for paragraph in rule.why.splitlines() if paragraph]
    examples = [
        f"**{heading}** ({plain(name)})\n\n{fenced(text)}"
        for heading, example in (("Bad", rule.bad), ("Good", rule.good))
        for name, text in example.files.items()
    ]
    sources = "\n".join(f"- {source}" for source in rule.sources)
    return {
        "id": rule.id,
        "shortDescription": {"text": _braces_doubled(rule.summary)[:_MAX_DESCRIPTION]},
        "fullDescription": {"text": _braces_doubled(paragraphs[0])[:_MAX_DESCRIPTION]},
        "help": {
            "text": _braces_doubled("\n\n".join([*paragraphs, sources])),
            # GitHub shows this as it is, and doubled braces would spoil the examples.
            "markdown": "\n\n".join([*map(plain, paragraphs), *examples, sources]),
        },
    }


def _result(finding: Finding, rule_index: int, report: Report) -> dict[str, Any]:
    message = _message(full_message(finding))
    labels = [*finding.related, Label(finding.anchor, "the route")]
    related = []
    for number, (span, text) in enumerate(dict.fromkeys(label for label in labels if label.span != finding.span), 1):
        related.append({"id": number, **_location(span, report), "message": _message(text)})
        # GitHub shows only the related locations that the message links to.
        message["text"] += f" See [{_message(text)['text']}]({number})."
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": str(finding.severity),
        "message": message,
        "locations": [_location(finding.span, report)],
        **({"relatedLocations": related} if related else {}),
        "partialFingerprints": {"sselint/v1": finding.fingerprint},
    }


def _problem(problem: Problem, report: Report) -> dict[str, Any]:
    notification: dict[str, Any] = {"level": "error", "message": _message(str(problem))}
    if path := problem_path(problem, report):
        lines = {"region": {"startLine": problem.line}} if problem.line else {}
        notification["locations"] = [{"physicalLocation": {"artifactLocation": {"uri": _uri(path)}, **lines}}]
    return notification


def _location(span: Span, report: Report) -> dict[str, Any]:
    line, column, end_column = region(span)
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": _uri(root_path(span, report))},
            "region": {"startLine": line, "startColumn": column, "endLine": line, "endColumn": end_column},
        }
    }


def _uri(path: str) -> str:
    return Path(path).as_uri() if os.path.isabs(path) else quote(path, errors="surrogateescape")


def _message(text: str) -> dict[str, str]:
    """Brackets would make a link (section 3.11.6), and braces a placeholder (3.11.5)."""
    return {"text": _braces_doubled(_SYNTAX.sub(r"\\\g<0>", printable(text)))}


def _braces_doubled(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
