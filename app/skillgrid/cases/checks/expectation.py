"""The check that the judge grades."""

from typing import Literal

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.cases.checks.fields import Text
from skillgrid.cases.needs import Need, need_of_expectation


class Expectation(BaseCheck):
    """A statement about the answer, the files or the transcript, which the judge grades."""

    type: Literal["expectation"] = "expectation"
    text: Text

    graded_by_judge = True

    @property
    def statement(self) -> str:
        return self.text

    @property
    def need(self) -> Need | None:
        return need_of_expectation(self.text)

    async def evaluate(self, context: AttemptView) -> Evaluation:
        return context.judged
