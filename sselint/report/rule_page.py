"""`sselint explain`: the list of rules, and one rule in full."""

from collections.abc import Iterable, Sequence
from difflib import ndiff
from textwrap import fill, indent

import yaml

from sselint.engine.rule_files import Example, Rule
from sselint.report.terminal import BOLD, DIM, GREEN, RED, styled


def render_list(rules: Iterable[Rule]) -> str:
    return "".join(f"{styled(f'{rule.id:34}', BOLD)}{rule.summary}\n" for rule in rules)


def render_rule(rule: Rule) -> str:
    parts = [
        f"{styled(rule.id, BOLD)}: {rule.summary}",
        *(fill(paragraph, 100, break_on_hyphens=False) for paragraph in rule.why.splitlines() if paragraph),
        styled("Bad", RED),
        *_example(rule.bad),
        styled("Good", GREEN),
        *_example(rule.good),
        "\n".join([styled("Sources", BOLD), *(f"  {source}" for source in rule.sources)]),
    ]
    return "\n\n".join(parts) + "\n"


def example_files(example: Example) -> dict[str, str]:
    config = {".sselint.yaml": yaml.safe_dump(example.config, sort_keys=False)} if example.config else {}
    return {**example.files, **config}


def _example(example: Example) -> list[str]:
    return [f"  {styled(name, DIM)}\n{indent(text.rstrip(), '    ')}" for name, text in example_files(example).items()]


def render_reference(rules: Sequence[Rule]) -> str:
    """The whole catalogue as Markdown: docs/rules.md."""
    parts = [
        "# Rules",
        "Generated from `rules/` by `sselint explain --markdown`. An `error` breaks the stream. A `warning` works for\n"
        "some clients or apps only, hides a failure, or rests on an unknown value. A `note` is harmless today.",
        "\n".join(["| Rule | Finds |", "|---|---|", *(f"| [{r.id}](#{r.id}) | {r.summary} |" for r in rules)]),
    ]
    for rule in rules:
        parts += [f"## {rule.id}", f"{rule.summary}.", *map(_escaped, rule.why.splitlines())]
        bad, good = example_files(rule.bad), example_files(rule.good)
        changes = [_change(name, bad.get(name, ""), good.get(name, "")) for name in bad | good]
        parts += ["<details><summary>Example</summary>", "\n".join(["```diff", *changes, "```"])]
        parts += ["</details>", "Sources: " + ", ".join(rule.sources)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _escaped(prose: str) -> str:
    return prose.replace("*", "\\*").replace("<", "&lt;")


def _change(name: str, bad: str, good: str) -> str:
    """One file of both examples, whole: `-` marks the bad one's lines and `+` the good one's."""
    lines = (line.rstrip() for line in ndiff(bad.splitlines(), good.splitlines()) if not line.startswith("?"))
    return "\n".join([f"@@ {name} @@", *lines])
