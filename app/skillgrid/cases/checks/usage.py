"""The check on how much an attempt used."""

from typing import Annotated, Literal

from pydantic import Field

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.llm.faults import CallFailed, FaultCode


class UsageCheck(BaseCheck):
    """The model takes no more replies, or tokens in and out, than this."""

    type: Literal["usage"]
    of: Literal["turns", "tokens"]
    max: Annotated[int, Field(ge=1)]

    @property
    def statement(self) -> str:
        return f"Uses at most {self.max:,} {self.of}"

    async def evaluate(self, context: AttemptView) -> Evaluation:
        used = len(context.replies) if self.of == "turns" else context.tokens
        if used is None:
            raise CallFailed(FaultCode.CHECK_UNRUNNABLE, "The trial's tokens were not reported.")
        return Evaluation.of(used <= self.max, f"It used {used:,}.")
