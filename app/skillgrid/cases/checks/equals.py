"""The check that the answer is exactly some text."""

from typing import Literal

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.cases.checks.fields import Phrase, TurnNumber
from skillgrid.kit.text import clip


class Equals(BaseCheck):
    """The answer is this text, but for the space around it."""

    negate: bool = False
    text: Phrase
    case_sensitive: bool = True
    type: Literal["equals"]
    turn: TurnNumber = None

    @property
    def statement(self) -> str:
        verb = "Does not equal" if self.negate else "Equals"
        return f"{verb}: {self.text}"

    async def evaluate(self, context: AttemptView) -> Evaluation:
        answer = context.answer(self.turn)
        if self.case_sensitive:
            same = answer.strip() == self.text.strip()
        else:
            same = answer.strip().casefold() == self.text.strip().casefold()
        return Evaluation.of(same != self.negate, f"The answer is: {clip(answer, 200)}")
