"""The options that say what to judge, shared by every command that judges."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

from sselint.engine.config import load_options
from sselint.engine.option_values import duration_value, rules_value, version_value
from sselint.engine.rules import rule_ids
from sselint.model import Certainty, InputError, Options, Severity
from sselint.sources.project import Project

F = TypeVar("F", bound=Callable[..., Any])
Decorator = Callable[[Any], Any]


class Parsed(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """An option's value, read by a function that raises InputError."""

    def __init__(self, name: str, parse: Callable[[str], object]) -> None:
        self.name = name
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except InputError as error:
            self.fail(str(error), param, ctx)


def _address(text: str) -> str:
    Options().template(Certainty.DECLARED).at(text)
    return text


def complete_rule(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    """For the shell. Only the part after the last comma is completed."""
    before, comma, _ = typed.rpartition(",")
    return [whole for rule in rule_ids() if (whole := before + comma + rule).startswith(typed)]


def combined(*decorators: Decorator) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


# For the shell to complete. The run itself says what is wrong with a file.
PATH = click.Path(readable=False)
DURATION = Parsed("duration", duration_value)
_RULES = Parsed("rules", rules_value)

silence_options = combined(
    click.option("--think-gap", type=DURATION, help="The longest silence to survive.  [default: 240s]"),
    click.option("--heartbeat", type=DURATION, help="How often the app sends a ping."),
)
config_option = click.option(
    "--config", type=PATH, metavar="FILE", help="Use this file in place of every .sselint.yaml."
)
verbose_option = click.option("-v", "--verbose", is_flag=True, help="Show notes in full, and shorten no list.")
app_option = click.option(
    "--app", "app_paths", type=PATH, multiple=True, metavar="DIR", help="Find streams in this source. Repeatable."
)
stream_options = combined(
    click.option(
        "--stream",
        "streams",
        type=Parsed("stream", _address),
        multiple=True,
        metavar='"[METHOD ]PATH-OR-URL"',
        help="A route that streams. Repeatable.",
    ),
    silence_options,
    click.option("--nginx-version", type=Parsed("version", version_value), help="For defaults that depend on it."),
    config_option,
)
judging_options = combined(
    stream_options,
    click.option("--all", "all_routes", is_flag=True, help="Judge every proxying route as a stream."),
    click.option("--client-idle-timeout", type=DURATION, help="How long the client waits for a byte."),
    click.option(
        "--select",
        type=_RULES,
        multiple=True,
        shell_complete=complete_rule,
        help="Only these rules: ids or prefixes, with commas.",
    ),
    click.option("--ignore", type=_RULES, multiple=True, shell_complete=complete_rule, help="Not these rules."),
    click.option(
        "--fail-on",
        type=click.Choice([str(severity) for severity in Severity], case_sensitive=False),
        help="The least severity that makes the exit status 1.  [default: warning]",
    ),
)


def project_from(paths: Sequence[str], values: dict[str, Any], **overrides: Any) -> Project:
    """Under --config, or else each file under the nearest config file. Arguments are as for `options_from`."""

    def load(config: str) -> Options:
        return options_from((), {**values, "config": config}, **overrides)

    return Project(paths, options_from(paths, values, **overrides), load=None if values["config"] else load)


def options_from(paths: Sequence[str], values: dict[str, Any], **overrides: Any) -> Options:
    """Options from the values of `stream_options` or `judging_options`. Raises InputError."""
    return load_options(
        paths,
        values["config"],
        values["streams"],
        think_gap=values["think_gap"],
        heartbeat=values["heartbeat"],
        nginx_version=values["nginx_version"],
        client_idle_timeout=values.get("client_idle_timeout"),
        all_routes=values.get("all_routes"),
        select=[rule for rules in values.get("select", ()) for rule in rules] or None,
        ignore=[rule for rules in values.get("ignore", ()) for rule in rules] or None,
        fail_on=values.get("fail_on"),
        **overrides,
    )
