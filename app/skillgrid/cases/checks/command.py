"""The check that runs a command on what the attempt left."""

from typing import Annotated, Literal

from pydantic import Field

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.cases.checks.fields import PatternText, Text
from skillgrid.cases.checks.pattern_words import pattern_in_words
from skillgrid.cases.searching import first_match
from skillgrid.kit.terms import Limit
from skillgrid.llm.faults import CallFailed, FaultCode


class Command(BaseCheck):
    """Run in the sandbox after the attempt, on a copy of the workspace."""

    type: Literal["command"]
    command: Text
    exit_code: Annotated[int, Field(ge=0, le=255)] = 0
    pattern: PatternText | None = None
    """Must match its output."""

    @property
    def statement(self) -> str:
        printing = f" and prints {self.pattern}" if self.pattern else ""
        return f"Exits with {self.exit_code}{printing}: {self.command}"

    @property
    def meaning(self) -> str:
        printing = f", and its output {pattern_in_words(self.pattern)}" if self.pattern else ""
        return f"Exits with {self.exit_code}{printing}: {self.command}"

    @property
    def needs_workspace(self) -> bool:
        return True

    async def evaluate(self, context: AttemptView) -> Evaluation:
        output = await context.run(self.command)
        matched = self.pattern is None or await first_match(self.pattern, [output.text]) is not None
        evidence = f"Exit code {output.exit_code}. {output.text[-900:].strip()}"
        if matched and output.exit_code == self.exit_code:
            return Evaluation.of(True, evidence)

        # Output that was cut short can explain a missing match, but not a wrong exit code.
        only_output_cut = output.limits_hit == [Limit.OUTPUT]
        if output.limits_hit and not (only_output_cut and matched):
            detail = f"A check's command reached the limit on {output.limits_hit[0].in_prose}."
            raise CallFailed(FaultCode.CHECK_TIMEOUT, detail)
        if missing := await context.not_installed(self.command, output):
            detail = f"A check needs {missing[0]}, which is not installed."
            raise CallFailed(FaultCode.CHECK_UNRUNNABLE, detail)
        return Evaluation.of(False, evidence)
