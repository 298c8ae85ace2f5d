"""The check that there is an answer at all."""

from typing import Literal

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.kit.text import count


class Answered(BaseCheck):
    """The model finishes, and says something."""

    type: Literal["answered"]

    @property
    def statement(self) -> str:
        return "Gives an answer"

    async def evaluate(self, context: AttemptView) -> Evaluation:
        answer = context.answer().strip()
        return Evaluation.of(bool(answer), f"{count(len(answer), 'character')}.")
