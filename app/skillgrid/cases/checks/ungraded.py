"""The stand-in for a check that could not be read, or that nothing here can grade."""

from typing import Literal

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.cases.checks.fields import Text
from skillgrid.llm.faults import Fault, FaultCode


class Ungraded(BaseCheck):
    """A check that cannot be graded. Its case cannot pass, unless a run skips such checks."""

    type: Literal["ungraded"]
    text: Text
    """What the check says."""
    cause: Text
    stands_for: Literal["check", "files", "setup", "case"] = "check"
    """A case that lacks its `files` or its `setup`, or that could not be read, is not attempted."""

    needs_answer = False

    @property
    def statement(self) -> str:
        return self.text

    @property
    def fault(self) -> Fault:
        return Fault(code=FaultCode.CHECK_UNRUNNABLE, detail=self.cause)

    async def evaluate(self, context: AttemptView) -> Evaluation:
        return Evaluation.ungraded(self.fault)
