"""The rules that turn an attempt, and perhaps a verdict, into a trial's outcome."""

from dataclasses import dataclass

from skillgrid.attempts.attempt import Attempt
from skillgrid.grading.checks import CheckResult, Mark, checks_outcome
from skillgrid.grading.judge import Rubric, Verdict
from skillgrid.grading.text_checks import mark_by_code
from skillgrid.llm.faults import Fault, FaultCode
from skillgrid.suites.cases import Case
from skillgrid.suites.checks import Check, Expectation
from skillgrid.terms import ActivationSource, Arm, Ending, Outcome
from skillgrid.text import clip

_NO_ANSWER = {
    Ending.EMPTY: "The answer was empty.",
    Ending.OUT_OF_TURNS: "The model ran out of turns with the task unfinished.",
}


@dataclass(frozen=True)
class Grade:
    outcome: Outcome
    reason: str
    activated: bool | None
    adherence: float | None
    reasoning: str | None
    checks: list[CheckResult]
    error: Fault | None


@dataclass(frozen=True)
class Grader:
    """Grades the trials of one cell."""

    case: Case
    arm: Arm
    activation_source: ActivationSource
    grades_answer: bool
    """False when only activation matters."""
    scores_adherence: bool

    @property
    def _graded_checks(self) -> list[Check]:
        return self.case.checks if self.grades_answer else []

    @property
    def may_need_judge(self) -> bool:
        return bool(self._rubric(fired=self.arm is Arm.DISCOVER))

    def rubric(self, attempt: Attempt) -> Rubric:
        if attempt.ending is not Ending.ANSWERED:
            return Rubric(activation=False, adherence=False, expectations=[])
        return self._rubric(attempt.fired)

    def _rubric(self, fired: bool) -> Rubric:
        undecided = self.arm is Arm.DISCOVER and self.activation_source is ActivationSource.JUDGE
        may_be_loaded = fired or undecided or self.arm is Arm.FORCED
        return Rubric(
            activation=undecided,
            adherence=self.scores_adherence and may_be_loaded,
            expectations=[
                check.text for check in self._graded_checks if isinstance(check, Expectation)
            ],
        )

    def observed_activation(self, attempt: Attempt) -> bool | None:
        if self.arm is not Arm.DISCOVER or self.activation_source is ActivationSource.JUDGE:
            return None
        # An interrupted model might yet have fired.
        return attempt.fired or (None if attempt.ending is Ending.INTERRUPTED else False)

    async def grade(self, attempt: Attempt, judged: Verdict | Fault | None) -> Grade:
        verdict = judged if isinstance(judged, Verdict) else None
        error = judged if isinstance(judged, Fault) else attempt.fault
        activated = self.observed_activation(attempt)
        if activated is None and verdict:
            activated = verdict.activated
        checks = await self._checks(attempt, verdict)
        if not error and checks_outcome(checks, self.case.threshold) is Outcome.UNGRADED:
            error = Fault(code=FaultCode.CHECK_TIMEOUT, detail="A check's pattern ran too long.")

        if failure := self._failure(attempt, activated, checks):
            outcome, reason = Outcome.FAILED, failure
        elif error:
            outcome, reason = Outcome.UNGRADED, error.detail
        else:
            outcome, reason = Outcome.PASSED, _success(activated, checks)
        return Grade(
            outcome=outcome,
            reason=reason,
            activated=activated,
            adherence=verdict.adherence if verdict else None,
            reasoning=verdict.reasoning if verdict else None,
            checks=checks,
            error=error,
        )

    async def _checks(self, attempt: Attempt, verdict: Verdict | None) -> list[CheckResult]:
        checks, marks, unmarked = self._graded_checks, {}, Mark(Outcome.UNGRADED)
        if attempt.ending is Ending.ANSWERED:
            marks = await mark_by_code(checks, attempt.output)
        elif attempt.ending.lacks_answer:
            unmarked = Mark(Outcome.FAILED, _NO_ANSWER[attempt.ending])
        judged = (index for index, check in enumerate(checks) if isinstance(check, Expectation))
        for index, found in zip(judged, verdict.checks if verdict else [], strict=False):
            weak = found.weak if found.weak and isinstance(found.weak, str) else None
            marks[index] = Mark(
                Outcome.PASSED if found.passed else Outcome.FAILED, found.evidence, weak
            )
        return [
            CheckResult(
                type=c.type, text=c.statement, weight=c.weight, **marks.get(i, unmarked)._asdict()
            )
            for i, c in enumerate(checks)
        ]

    def _failure(
        self, attempt: Attempt, activated: bool | None, checks: list[CheckResult]
    ) -> str | None:
        failures = []
        if {activated, self.case.should_trigger} == {True, False}:
            failures.append(
                "The skill fired, and should not have."
                if activated
                else "The skill did not fire, and should have."
            )
            if attempt.taken_by and not activated:
                failures.append(f"{attempt.taken_by} took the request.")
        # Where only activation matters, a model that worked on without the skill has answered.
        worked_on = attempt.ending is Ending.OUT_OF_TURNS and not self.grades_answer
        if attempt.ending.lacks_answer and not worked_on:
            failures.append(_NO_ANSWER[attempt.ending])
        elif checks_outcome(checks, self.case.threshold) is Outcome.FAILED:
            failed = (check for check in checks if check.outcome is Outcome.FAILED)
            failures += [f"Not met: {clip(check.text, 200)!r}." for check in failed]
        return " ".join(failures) or None


def _success(activated: bool | None, checks: list[CheckResult]) -> str:
    parts = {True: ["The skill fired."], False: ["The skill stayed dormant."], None: []}[activated]
    if checks:
        passed = sum(check.outcome is Outcome.PASSED for check in checks)
        parts.append(f"{passed} of {len(checks)} checks passed.")
    return " ".join(parts) or "The model answered."
