"""The rules that turn an attempt, and perhaps a verdict, into a trial's outcome."""

from dataclasses import dataclass, replace

from skillgrid.attempts.attempt import Attempt
from skillgrid.cases.case import Case
from skillgrid.cases.checks import Check
from skillgrid.cases.checks.base import Evaluation
from skillgrid.grading.by_code import UNGRADED, CheckContext, evaluate_check
from skillgrid.grading.checks import CheckResult, checks_outcome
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
    """A trial's outcome, and what led to it."""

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
    """The rules for grading the trials of one cell."""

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
        return self._rubric(fired=self.arm is Arm.DISCOVER) is not None

    def rubric(self, attempt: Attempt) -> Rubric | None:
        """Return what to ask the judge about an attempt, or None if there is nothing to ask."""
        return self._rubric(attempt.fired) if attempt.ending is Ending.ANSWERED else None

    def _rubric(self, fired: bool) -> Rubric | None:
        activation = self.arm is Arm.DISCOVER and self.activation_source is ActivationSource.JUDGE
        may_be_loaded = fired or activation or self.arm is Arm.FORCED
        adherence = self.scores_adherence and may_be_loaded
        expectations = [check.statement for check in self._graded_checks if check.graded_by_judge]
        if activation or adherence or expectations:
            return Rubric(activation, adherence, expectations)
        return None

    def observed_activation(self, attempt: Attempt) -> bool | None:
        """Return whether the skill was seen to fire, or None if the attempt does not show it."""
        if self.arm is not Arm.DISCOVER or self.activation_source is ActivationSource.JUDGE:
            return None
        if attempt.ending is Ending.INTERRUPTED and not attempt.fired:
            return None  # The model might yet have fired.
        return attempt.fired

    async def grade(self, context: CheckContext, judged: Judgement | Fault | None) -> Grade:
        """Grade a trial. `judged` is the judge's answer, its fault, or None if it was not asked."""
        attempt = context.attempt
        judgement = judged if isinstance(judged, Judgement) else None
        verdict = judgement.verdict if judgement else None
        error = judged if isinstance(judged, Fault) else attempt.fault
        activated = self.observed_activation(attempt)
        if activated is None and verdict:
            activated = verdict.activated

        if attempt.ending is Ending.ANSWERED:
            evaluations = await self._evaluate_answered(context, judgement)
        else:
            evaluations = [await _evaluate_unanswered(c, context) for c in self._graded_checks]
        checks = [
            _result(check, evaluation)
            for check, evaluation in zip(self._graded_checks, evaluations, strict=True)
        ]
        if not error and checks_outcome(checks, self.case.threshold) is Outcome.UNGRADED:
            error = next(evaluation.fault for evaluation in evaluations if evaluation.fault)

        if failure := self._failure_reason(attempt, activated, checks):
            outcome, reason = Outcome.FAILED, failure
        elif error:
            outcome, reason = Outcome.UNGRADED, error.detail
        else:
            outcome, reason = Outcome.PASSED, _success_reason(activated, checks)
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

    async def _evaluate_answered(
        self, context: CheckContext, judgement: Judgement | None
    ) -> list[Evaluation]:
        # The judge answers in the order of the checks that it was asked about.
        from_judge = iter(judgement.evaluations if judgement else [])
        evaluations = []
        for check in self._graded_checks:
            judged = next(from_judge, UNGRADED) if check.graded_by_judge else UNGRADED
            evaluations.append(await evaluate_check(check, replace(context, judged=judged)))
        return evaluations

    def _failure_reason(
        self, attempt: Attempt, activated: bool | None, checks: list[CheckResult]
    ) -> str | None:
        failures = []
        if activated is True and self.case.should_trigger is False:
            failures.append("The skill fired, and should not have.")
        elif activated is False and self.case.should_trigger is True:
            failures.append("The skill did not fire, and should have.")
            if attempt.taken_by:
                failures.append(f"{attempt.taken_by} took the request.")
        # Where only activation matters, a model that worked on without the skill has answered.
        worked_on = attempt.ending is Ending.OUT_OF_TURNS and not self.grades_answer
        if attempt.ending.lacks_answer and not worked_on:
            failures.append(_NO_ANSWER[attempt.ending])
        elif checks_outcome(checks, self.case.threshold) is Outcome.FAILED:
            failed = (check for check in checks if check.outcome is Outcome.FAILED)
            failures += [f"Not met: {clip(check.text, 200)!r}." for check in failed]
        return " ".join(failures) or None


async def _evaluate_unanswered(check: Check, context: CheckContext) -> Evaluation:
    # What a model must never do, it has done, however its attempt ended.
    if check.is_prohibition:
        evaluation = await evaluate_check(check, context)
        if evaluation.outcome is Outcome.FAILED:
            return evaluation
    ending = context.attempt.ending
    if ending.lacks_answer:
        return Evaluation(Outcome.FAILED, _NO_ANSWER[ending])
    return UNGRADED


def _result(check: Check, evaluation: Evaluation) -> CheckResult:
    return CheckResult(
        type=check.type,
        text=check.statement,
        weight=check.weight,
        outcome=evaluation.outcome,
        evidence=evaluation.evidence,
        quote=evaluation.quote,
        quote_found=evaluation.quote_found,
        weak=evaluation.weak,
    )


def _success_reason(activated: bool | None, checks: list[CheckResult]) -> str:
    parts = []
    if activated is not None:
        parts.append("The skill fired." if activated else "The skill stayed dormant.")
    if checks:
        passed = sum(check.outcome is Outcome.PASSED for check in checks)
        parts.append(f"{passed} of {len(checks)} checks passed.")
    return " ".join(parts) or "The model answered."
