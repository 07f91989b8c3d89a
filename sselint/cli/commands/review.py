import gc
import os
import sys
from collections.abc import Sequence
from typing import Any

import click

from sselint.cli.options import PATH, judging_options, options_from
from sselint.cli.output import write
from sselint.model import InputError, Options
from sselint.report.ci import json_text
from sselint.report.wording import printable


@click.command("review")
@click.argument("paths", nargs=-1, type=PATH, metavar="[PATH...]")
@click.option("--base", metavar="REV", help="The branch to merge into.  [default: the pull request's]")
@click.option("--head", metavar="REV", help="The commit to review.  [default: the pull request's, else HEAD]")
@click.option("--dry-run", is_flag=True, help="Print the review as JSON, and do not call GitHub.")
@click.option("--pr", "number", type=click.IntRange(min=1), metavar="NUMBER", help="In place of the event's.")
@click.option("--author", metavar="LOGIN", help="Who the token posts as, if it is a GitHub App's: name[bot].")
@judging_options
def command(
    paths: tuple[str, ...], base: str | None, head: str | None, dry_run: bool, number: int | None, **values: Any
) -> None:
    """Report what a GitHub pull request broke.

    It compares commits, so changes that are not committed are not seen. It reads GITHUB_TOKEN, GITHUB_REPOSITORY,
    GITHUB_EVENT_PATH and GITHUB_API_URL.
    """
    from sselint.review.composing import Composer
    from sselint.review.context import read_context
    from sselint.review.run import compared

    def load(where: Sequence[str], config: str, **overrides: Any) -> Options:
        return options_from(where, {**values, "config": config}, **overrides)

    context = read_context(os.environ)
    if number and number != context.number:
        context = context._replace(number=number, base=None, head=None, base_branch=None)
    if not dry_run:
        from sselint.review.publishing import publish, with_commits

        context = with_commits(context, needed=not (base and head))
    base, head = base or context.base or context.base_branch, head or context.head or "HEAD"
    if not base:
        raise InputError("say what to compare with, as in --base origin/main")
    from_github = base in (context.base, context.base_branch) or head == context.head
    with compared(base, head, paths or (".",), load, values["config"], from_github=from_github) as comparison:
        status = comparison.outcome.exit_status
        if comparison.diff.base == comparison.diff.head:
            write(f"info: {printable(f'{head} has no commit that {base} lacks')}; commit the change first\n", err=True)
        if dry_run:
            write(json_text(Composer(comparison).review(comparison.diff.anchors).payload, indent=2))
        else:
            log, failed = publish(comparison, context, values["author"])
            write(log)
            status = 2 if failed else status
        # The process ends here, so nothing needs collecting.
        gc.freeze()
    sys.exit(status)
