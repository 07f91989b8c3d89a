"""Which pull request to review, from the variables that GitHub Actions sets."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from sselint.model import InputError
from sselint.model.index import at

DEFAULT_API_URL = "https://api.github.com"


class Context(NamedTuple):
    api_url: str
    token: str | None
    step_summary: str | None
    repository: str | None
    number: int | None
    base: str | None
    head: str | None
    # The branch to merge into, for when its commit is not known.
    base_branch: str | None

    @property
    def pull_path(self) -> str:
        """Raises InputError."""
        if not self.number:
            raise InputError("no pull request: run on a pull_request event, or pass --pr, or use --base REV --dry-run")
        if not re.fullmatch(r"[\w-][\w.-]*/(?!\.\.?$)[\w.-]+", self.repository or "", re.ASCII):
            raise InputError("set GITHUB_REPOSITORY to the pull request's repository, as owner/name")
        return f"repos/{self.repository}/pulls/{self.number}"


def read_context(environment: Mapping[str, str]) -> Context:
    """Raises InputError."""
    event = _event(environment.get("GITHUB_EVENT_PATH"))
    from_ref = re.match(r"refs/pull/([0-9]{1,12})/", environment.get("GITHUB_REF", ""))
    # A comment on a pull request arrives as one on an issue.
    number = at(event, "pull_request", "number") or at(event, "number")
    number = number or (at(event, "issue", "pull_request") and at(event, "issue", "number"))
    return Context(
        environment.get("GITHUB_API_URL") or DEFAULT_API_URL,
        (environment.get("GITHUB_TOKEN") or environment.get("GH_TOKEN") or "").strip() or None,
        environment.get("GITHUB_STEP_SUMMARY"),
        environment.get("GITHUB_REPOSITORY"),
        number if isinstance(number, int) else int(from_ref[1]) if from_ref else None,
        *commits_of(at(event, "pull_request")),
        f"origin/{branch}" if (branch := environment.get("GITHUB_BASE_REF")) else None,
    )


def commits_of(pull_request: Any) -> tuple[str | None, str | None]:
    base, head = (at(pull_request, side, "sha") for side in ("base", "head"))
    return base if isinstance(base, str) else None, head if isinstance(head, str) else None


def _event(path: str | None) -> Any:
    if not path:
        return None
    try:
        with open(path, "rb") as file:
            return json.load(file)
    except OSError as error:
        raise InputError(f"GITHUB_EVENT_PATH cannot be read: {error.strerror}", path) from None
    except (ValueError, RecursionError):
        raise InputError("GITHUB_EVENT_PATH is not JSON", path) from None
