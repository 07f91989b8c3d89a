"""One request at a zone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

from sselint.model import Behaviour, Forward, Response, Step
from sselint.platforms.cloudflare.checks.timeouts import idle_limit
from sselint.platforms.cloudflare.rulings import Rulings
from sselint.platforms.cloudflare.zone import Zone


@dataclass(slots=True, kw_only=True, repr=False)
class _Ruled(Behaviour):
    rulings: Rulings


class ZoneForward(Forward[Zone]):
    # Rules can read the response too.
    rule_on: Callable[[Response], Rulings]

    def behaviour(self, response: Response) -> Behaviour:
        seen = self.rule_on(response)
        return _Ruled(response, None if seen.interception else idle_limit(seen), rulings=seen)


def rulings_at(step: Step[Any] | None) -> Rulings:
    return cast(_Ruled, step and step.behaviour).rulings
