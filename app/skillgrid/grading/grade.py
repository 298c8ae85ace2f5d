"""The rules that turn an attempt, and perhaps a verdict, into a trial's outcome."""

from dataclasses import dataclass

from skillgrid.attempts.attempt import Attempt
from skillgrid.cases.case import Case
from skillgrid.cases.checks import Check, Expectation, FileUnchanged, ToolNotCalled
from skillgrid.grading.by_code import CheckContext
from skillgrid.grading.checks import CheckResult, Mark, checks_outcome
from skillgrid.grading.judge import Judgement, Rubric
from skillgrid.kit.terms import ActivationSource, Arm, Ending, Outcome
from skillgrid.kit.text import clip
from skillgrid.llm.faults import Fault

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
    left_out: list[str]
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

    async def grade(self, scene: CheckContext, judged: Judgement | Fault | None) -> Grade:
        attempt, judgement = scene.attempt, judged if isinstance(judged, Judgement) else None
        verdict = judgement.verdict if judgement else None
        error = judged if isinstance(judged, Fault) else attempt.fault
        activated = self.observed_activation(attempt)
        if activated is None and verdict:
            activated = verdict.activated
        marks = await self._marks(scene, judgement.marks if judgement else [])
        checks = [
            CheckResult(
                type=check.type, text=check.statement, weight=check.weight, **mark._asdict()
            )
            for check, mark in zip(self._graded_checks, marks, strict=True)
        ]
        if not error and checks_outcome(checks, self.case.threshold) is Outcome.UNGRADED:
            error = next(mark.fault for mark in marks if mark.fault)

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
            left_out=judgement.left_out if judgement else [],
            error=error,
        )

    async def _marks(self, scene: CheckContext, by_judge: list[Mark]) -> list[Mark]:
        ending, judged, unmarked = scene.attempt.ending, iter(by_judge), Mark(Outcome.UNGRADED)
        if ending is Ending.ANSWERED:
            return [await scene.mark(c) or next(judged, unmarked) for c in self._graded_checks]
        if ending.lacks_answer:
            unmarked = Mark(Outcome.FAILED, _NO_ANSWER[ending])
        # What a model must never do, it has done, however its attempt ended.
        bans = (FileUnchanged, ToolNotCalled)
        marks = [await scene.mark(c) if isinstance(c, bans) else None for c in self._graded_checks]
        return [m if m and m.outcome is Outcome.FAILED else unmarked for m in marks]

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
