"""What a job found, in the one sentence that every front end shows first."""

from typing import assert_never

from skillgrid.doctor.schemas import FindingStatus
from skillgrid.jobs.schemas import (
    Assessment,
    Confirmation,
    Generation,
    Improvement,
    JobResult,
    JudgeCheck,
    ModelCheckup,
    Optimization,
    Trimming,
)
from skillgrid.kit.text import count
from skillgrid.scoring.collision_schemas import Collisions
from skillgrid.scoring.schemas import FlipStatus


def headline_of(result: JobResult) -> str:
    match result:
        case Assessment():
            return result.verdict.advice
        case Trimming() | Collisions() | Optimization():
            return result.summary
        case Generation():
            return f"{count(len(result.cases), 'model-labelled case')} added to the suite."
        case Improvement():
            return f"{count(len(result.suggestions), 'edit')} suggested."
        case Confirmation():
            return _of_confirmation(result)
        case JudgeCheck():
            return _of_judge_check(result)
        case ModelCheckup():
            return _of_checkup(result)
        case _:
            assert_never(result)


def _of_confirmation(result: Confirmation) -> str:
    statuses = [flip.status for flip in result.flips]
    confirmed = statuses.count(FlipStatus.CONFIRMED)
    found = f"Fresh trials confirm {confirmed:,} of {count(len(statuses), 'change')}."
    return _and_ungraded(found, statuses.count(FlipStatus.UNGRADED))


def _of_judge_check(result: JudgeCheck) -> str:
    graded = result.agreement.n
    right = graded - result.false_passes - result.false_fails
    found = f"The judge was right about {right:,} of {count(graded, 'graded answer')}."
    return _and_ungraded(found if graded else "The judge graded no answer.", result.ungraded)


def _of_checkup(result: ModelCheckup) -> str:
    words = {
        FindingStatus.FAILED: "failed",
        FindingStatus.WARNING: "with a warning",
        FindingStatus.SKIPPED: "skipped",
        FindingStatus.OK: "passed",
    }
    statuses = [finding.status for finding in result.findings]
    counted = [f"{statuses.count(each):,} {words[each]}" for each in words if each in statuses]
    if not counted:
        return "No model was tested."
    return f"Of {count(len(statuses), 'test')} of the models, {', '.join(counted)}."


def _and_ungraded(found: str, ungraded: int) -> str:
    return f"{found} {ungraded:,} could not be graded." if ungraded else found
