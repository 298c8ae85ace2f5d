"""The check on how long an attempt took."""

from typing import Annotated, Literal

from pydantic import Field

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.cases.checks.fields import TurnNumber


class WallTime(BaseCheck):
    """The model's calls and commands take no longer than this."""

    type: Literal["wall_time"]
    max_seconds: Annotated[float, Field(gt=0)]
    turn: TurnNumber = None

    @property
    def statement(self) -> str:
        return f"Takes at most {self.max_seconds:g} s"

    async def evaluate(self, context: AttemptView) -> Evaluation:
        times = context.turn_seconds
        if self.turn is not None:
            times = times[self.turn : self.turn + 1]
        seconds = sum(times)
        return Evaluation.of(seconds <= self.max_seconds, f"It took {seconds:.1f} s.")
