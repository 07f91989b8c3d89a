"""How much work the evaluation of templates may take. A template that needs more is listed as skipped."""

from typing import Self

from sselint.model import Span
from sselint.model.problem import SkippedInputError
from sselint.sources.project import Project

MAX_STEPS = 200_000
MAX_OUTPUT = 2**23
MAX_DEPTH = 50
# All templates of a run draw on one reserve, to which each adds its share. So many costly ones cannot add up to hours.
_RESERVE = 10 * MAX_STEPS
_SHARE = MAX_STEPS // 20
_CHARACTERS_A_STEP = 200


class OverBudgetError(SkippedInputError):
    """`Project.reading` lists the template as skipped."""


class _Reserve:
    def __init__(self, _: Project) -> None:
        self.steps = _RESERVE


class Budget:
    """For one template in one deployment, with all that it includes. Each method raises OverBudgetError."""

    def __init__(self, project: Project, template: Span | str) -> None:
        self._template = template
        self._reserve = project.once(_Reserve)
        self._reserve.steps = max(self._reserve.steps, 0) + _SHARE
        self._steps = self._output = self._depth = 0

    def step(self, count: int = 1) -> None:
        """For each expression, statement and turn of a loop, and for each item of a list that is made."""
        self._steps += count
        if self._steps > MAX_STEPS:
            raise self._over(f"takes more than the limit of {MAX_STEPS:,} steps")
        self._reserve.steps -= count
        if self._reserve.steps < 0:
            raise self._over(f"takes more than the {_SHARE:,} steps that other templates have left for it")

    def write(self, length: int) -> None:
        """Before text of that length is made."""
        self._output += length
        if self._output > MAX_OUTPUT:
            raise self._over(f"makes more than the limit of {MAX_OUTPUT // 2**20} MB of text")
        self.step(1 + length // _CHARACTERS_A_STEP)

    def nested(self) -> Self:
        """For a `with` around an include, or around the lookup of a value that is itself a template."""
        return self

    def __enter__(self) -> None:
        if self._depth == MAX_DEPTH:
            raise self._over(f"refers to itself, or nests deeper than the limit of {MAX_DEPTH}")
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1

    def _over(self, what: str) -> OverBudgetError:
        return OverBudgetError(f"this template {what}", self._template)
