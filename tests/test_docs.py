"""What the README and the manual show is run, in a copy of the fixtures."""

import re
import shlex
import shutil
from pathlib import Path

import click
import pytest

from sselint.cli import main
from sselint.engine.rules import rule_ids
from sselint.platforms.nginx.reading.version import installed_program

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(*languages):
    """The fenced blocks at the margin. The rule reference's examples are run by test_rules."""
    for page in PAGES:
        for language, body in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text()):
            if language in languages:
                yield page.name, body


def commands():
    for page, body in blocks("sh", "console", "text"):
        for line in body.replace("\\\n", " ").splitlines():
            if match := re.search(r"(?:^|^\$ |\| |&& \.venv/bin/)sselint ([a-z][^|>]*)", line):
                yield pytest.param(shlex.split(match[1], comments=True), id=f"{page}: {match[1][:50]}")


def needs_the_outside(words):
    return words[0] in ("probe", "origin", "review", "init") or "--live" in words or "-" in words


@pytest.fixture
def checkout(workspace):
    shutil.copytree(ROOT / "fixtures", workspace.path / "fixtures")
    return workspace


@pytest.mark.parametrize("words", list(commands()))
def test_commands(checkout, words):
    """A command on the fixtures runs. One that names the reader's own files or servers has its options parsed."""
    on_fixtures = any(word.startswith("fixtures") for word in words) or words[0] in ("generate", "explain")
    if needs_the_outside(words) or not on_fixtures:
        context = click.Context(main)
        command = main.get_command(context, words[0])
        assert command.make_parser(click.Context(command)).parse_args(words[1:])[1] == []
        return
    if words[0] == "verify" and not installed_program():
        pytest.skip("nginx is not installed")
    if "--baseline" in words:
        checkout.run(*("--write-baseline" if word == "--baseline" else word for word in words))
    result = checkout.run(*words)
    assert result.exit_code in (0, 1), result.output
    assert result.output


@pytest.mark.parametrize(("page", "body"), list(blocks("console")))
def test_shown_output_is_real(checkout, page, body):
    """A line of `...` stands for lines left out."""
    command, _, shown = body.partition("\n")
    output = checkout.run(*shlex.split(command)[2:]).output
    pattern = "(?:.*\n)*?".join(map(re.escape, re.split(r"(?m)^ *\.\.\.\n", shown)))
    assert re.fullmatch(pattern, output), output


@pytest.mark.parametrize(("page", "body"), list(blocks("python")))
def test_python_examples(checkout, page, body):
    names = {}
    exec(body, names)
    assert "sselint" in names


def test_the_config_file_example_is_valid(workspace):
    example = next(body for page, body in blocks("yaml") if page == "configuration.md")
    report = workspace.write({".sselint.yaml": example}).report("check", "--allow-empty")
    assert report["problems"] == []


def test_the_symptoms_name_real_rules():
    named = set(re.findall(r"`([a-z]+(?:-[a-z0-9]+)+)`", (ROOT / "docs/symptoms.md").read_text()))
    assert named - set(rule_ids()) == {"proxy-buffering", "proxy-read-timeout"}


def test_the_rule_reference_is_current(workspace):
    assert workspace.run("explain", "--markdown").stdout == (ROOT / "docs/rules.md").read_text(encoding="utf-8")


def anchors(page):
    """As GitHub makes them of headings."""
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in set(re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
