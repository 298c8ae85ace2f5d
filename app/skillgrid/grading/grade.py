"""The rules that turn an attempt, and perhaps a verdict, into a trial's outcome."""

from asyncio import to_thread
from collections.abc import Sequence
from dataclasses import dataclass, replace

from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.questions import may_ask
from skillgrid.cases.case import Case
from skillgrid.cases.checks import Check
from skillgrid.cases.checks.base import Evaluation
from skillgrid.cases.needs import Need
from skillgrid.grading import reasons
from skillgrid.grading.by_code import UNGRADED, CheckContext, evaluate_check
from skillgrid.grading.checks import CheckResult, checks_outcome
from skillgrid.grading.judge import Judgement, Rubric
from skillgrid.grading.lacks import (
    denied_permission,
    lack_of,
    missing_but_wanted,
    missing_dependency,
    refused_call,
)
from skillgrid.kit.terms import ActivationSource, Arm, Ending, Outcome
from skillgrid.llm.faults import CallFailed, Fault, FaultCause, FaultCode
from skillgrid.llm.stopper import Stopper

GRADED_ENDINGS = (Ending.ANSWERED, Ending.OUT_OF_TURNS)
"""Those of the attempts that a judge may be asked about."""
_NO_ANSWER = {
    Ending.EMPTY: "The answer was empty.",
    Ending.OUT_OF_TURNS: "The model ran out of turns with the task unfinished.",
}
_STOPS = (FaultCode.CANCELLED, FaultCode.INTERNAL_ERROR)
_UNFINISHED = Fault.named(
    FaultCause.TURN_LIMIT,
    "The skill stayed dormant, but the model's turns ended before it met the checks.",
)


@dataclass(frozen=True)
class Grade:
    """A trial's outcome, and what led to it."""

    outcome: Outcome
    reason: str
    activated: bool | None
    ended_on_question: bool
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
    in_workspace: bool
    has_overlay: bool = False

    @property
    def _graded_checks(self) -> list[Check]:
        return self.case.checks if self.grades_answer or self.case.blocker else []

    @property
    def may_need_judge(self) -> bool:
        if self.case.blocker:
            return False
        judged = any(check.graded_by_judge for check in self._graded_checks)
        may_be_loaded = self.arm is not Arm.BASELINE
        return judged or self._judge_decides_activation or (self.scores_adherence and may_be_loaded)

    @property
    def _judge_decides_activation(self) -> bool:
        return self.arm is Arm.DISCOVER and self.activation_source is ActivationSource.JUDGE

    def rubric(self, attempt: Attempt) -> Rubric | None:
        """Return what to ask the judge about an attempt, or None if there is nothing to ask."""
        if self.case.blocker or not self._is_gradable(attempt):
            return None
        activation = self._judge_decides_activation and not attempt.fired
        may_be_loaded = attempt.fired or activation or self.arm is Arm.FORCED
        adherence = self.scores_adherence and may_be_loaded and not _held_back(attempt)
        expectations = [
            check.statement for check in self._graded_checks if self._asks_judge(check, attempt)
        ]
        if activation or adherence or expectations:
            waiting = bool(expectations) and may_ask(attempt.output)
            return Rubric(activation, adherence, expectations, waiting)
        return None

    def observed_activation(self, attempt: Attempt) -> bool | None:
        """Return whether the skill was seen to fire, or None if the attempt does not show it."""
        if self.arm is not Arm.DISCOVER or self.case.blocker:
            return None
        if attempt.fired:
            return True
        # Had it gone on, or had its call been passed on, the model might yet have fired.
        cut_short = attempt.ending is Ending.INTERRUPTED or attempt.refused_calls
        return None if self._judge_decides_activation or cut_short else False

    async def grade(
        self,
        context: CheckContext,
        judged: Judgement | Fault | None,
        stopper: Stopper | None = None,
    ) -> Grade:
        """Grade a trial. `judged` is the judge's answer, its fault, or None if it was not asked."""
        attempt = context.attempt
        judgement = judged if isinstance(judged, Judgement) else None
        verdict = judgement.verdict if judgement else None
        error = judged if isinstance(judged, Fault) else attempt.fault
        activated = self.observed_activation(attempt)
        if activated is None and verdict:
            activated = verdict.activated
        # The patterns that marked the attempt miss much, so a judge overrules them.
        waits = attempt.ended_on_question if not verdict or verdict.waits is None else verdict.waits

        wanted = []
        if attempt.missing and context.workspace:
            declared = context.workspace.plan.packages
            wanted = await to_thread(
                missing_but_wanted, attempt, self.case, context.skill, declared
            )
        evaluations = await self._evaluate_checks(context, judgement, wanted, stopper or Stopper())
        # A failure shows sooner than a pass, so what a stopped trial had shown is no fair sample.
        faults = (error, *(evaluation.fault for evaluation in evaluations))
        if stop := next((each for each in faults if each and each.code in _STOPS), None):
            error, evaluations = stop, [Evaluation.ungraded(stop)] * len(evaluations)
        checks = [
            _result(check, evaluation)
            for check, evaluation in zip(self._graded_checks, evaluations, strict=True)
        ]
        if not error and checks_outcome(checks, self.case.threshold) is Outcome.UNGRADED:
            error = next(evaluation.fault for evaluation in evaluations if evaluation.fault)
        if not (error or checks) and self._lacks_answer(attempt):
            error = missing_dependency(wanted, attempt, None) or denied_permission(attempt)
        error = error or self._why_unmeasured(attempt, activated)

        failures = reasons.wrong_activation(self.case, attempt, activated)
        if self._lacks_answer(attempt) and not error:
            failures.append(_NO_ANSWER[attempt.ending])
        elif checks_outcome(checks, self.case.threshold) is Outcome.FAILED:
            failures += reasons.unmet(checks)
        if failures and not stop:
            failures += reasons.hindrances(attempt, waits)
            outcome, reason = Outcome.FAILED, " ".join(failures)
        elif error:
            outcome, reason = Outcome.UNGRADED, error.detail
        else:
            outcome, reason = Outcome.PASSED, reasons.success(attempt, activated, checks)
        return Grade(
            outcome=outcome,
            reason=reason,
            activated=activated,
            ended_on_question=waits,
            adherence=verdict.adherence if verdict else None,
            reasoning=verdict.reasoning if verdict else None,
            checks=checks,
            left_out=judgement.left_out if judgement else [],
            error=error,
        )

    def _why_unmeasured(self, attempt: Attempt, activated: bool | None) -> Fault | None:
        """Return what kept a program's trial from showing its activation or its adherence."""
        if self.scores_adherence and (activated or self.arm is Arm.FORCED):
            return _held_back(attempt)
        is_probe = self.arm is Arm.DISCOVER and self.case.should_trigger is not None
        return refused_call(attempt) if is_probe and activated is None else None

    def _dormant_to_the_end(self, attempt: Attempt) -> bool:
        """Say whether the turns ended in a probe that asks only that the skill be left alone."""
        dormant = self.arm is not Arm.FORCED and not attempt.fired
        rightly_dormant = dormant and self.case.should_trigger is False
        return attempt.ending is Ending.OUT_OF_TURNS and (rightly_dormant or not self.grades_answer)

    def _is_gradable(self, attempt: Attempt) -> bool:
        return attempt.ending is Ending.ANSWERED or self._dormant_to_the_end(attempt)

    def _lacks_answer(self, attempt: Attempt) -> bool:
        return attempt.ending.lacks_answer and not self._dormant_to_the_end(attempt)

    def _lack_of(self, need: Need | None, attempt: Attempt) -> Fault | None:
        return lack_of(need, attempt, in_workspace=self.in_workspace)

    def _asks_judge(self, check: Check, attempt: Attempt) -> bool:
        return check.graded_by_judge and not self._lack_of(check.need, attempt)

    async def _evaluate_checks(
        self,
        context: CheckContext,
        judgement: Judgement | None,
        wanted: Sequence[str],
        stopper: Stopper,
    ) -> list[Evaluation]:
        attempt = context.attempt
        # The judge answers in the order of the checks that it was asked about.
        from_judge = iter(judgement.evaluations if judgement else [])
        evaluations = []
        for check in self._graded_checks:
            judged = next(from_judge, UNGRADED) if self._asks_judge(check, attempt) else UNGRADED
            evaluation = await self._evaluate(check, replace(context, judged=judged), stopper)
            if evaluation.outcome is Outcome.FAILED and not check.is_prohibition:
                excuse = self._excuse_for_failing(check, attempt, wanted)
                evaluation = Evaluation.ungraded(excuse) if excuse else evaluation
            evaluations.append(evaluation)
        return evaluations

    async def _evaluate(self, check: Check, context: CheckContext, stopper: Stopper) -> Evaluation:
        if blocker := self.case.blocker:
            return Evaluation.ungraded(blocker.fault)
        attempt = context.attempt
        cannot_look = check.needs_workspace and not self.in_workspace
        if (check.graded_by_judge or cannot_look) and (lack := self._lack_of(check.need, attempt)):
            return Evaluation.ungraded(lack)
        if self._is_gradable(attempt):
            return await _unless_stopped(check, context, stopper)
        # What a model must never do, it has done, however its attempt ended.
        if check.is_prohibition:
            evaluation = await _unless_stopped(check, context, stopper)
            if evaluation.outcome is Outcome.FAILED or evaluation.fault:
                return evaluation
        if attempt.ending.lacks_answer:
            return Evaluation(Outcome.FAILED, _NO_ANSWER[attempt.ending])
        return UNGRADED

    def _excuse_for_failing(
        self, check: Check, attempt: Attempt, wanted: Sequence[str]
    ) -> Fault | None:
        """Return what the trial lacked, without which the check could not be met."""
        if self._dormant_to_the_end(attempt):
            # More turns could not unsay what was said.
            return None if getattr(check, "negate", False) else _UNFINISHED
        # Any check may rest on the work that the case asks for, and not say so.
        case_need = self.case.need
        return (
            self._lack_of(check.need, attempt)
            or self._lack_of(case_need, attempt)
            or self._lack_of(Need.FILES if self.has_overlay else None, attempt)
            or missing_dependency(wanted, attempt, check.need or case_need)
            or _held_back(attempt)
        )


async def _unless_stopped(check: Check, context: CheckContext, stopper: Stopper) -> Evaluation:
    if check.graded_by_judge:  # It only reads a verdict that has been paid for.
        return await evaluate_check(check, context)
    try:
        async with stopper.interruptible():
            return await evaluate_check(check, context)
    except CallFailed as stop:
        return Evaluation.ungraded(stop.fault)


def _held_back(attempt: Attempt) -> Fault | None:
    return refused_call(attempt) or denied_permission(attempt)


def _result(check: Check, evaluation: Evaluation) -> CheckResult:
    return CheckResult(
        type=check.type,
        text=check.statement,
        wording=check.wording,
        weight=check.weight,
        outcome=evaluation.outcome,
        evidence=evaluation.evidence,
        score=evaluation.score,
        quote=evaluation.quote,
        quote_found=evaluation.quote_found,
        weak=evaluation.weak,
    )
