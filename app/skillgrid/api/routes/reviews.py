"""Reviews of trials, and how far each judge agrees with them."""

from collections import defaultdict

from sqlalchemy import select

from skillgrid.api.dependencies import AppServices, MayRead, MayRun
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.kit.problems import Conflict
from skillgrid.kit.schema import Page
from skillgrid.kit.terms import Outcome, TrialStatus
from skillgrid.runs import store
from skillgrid.runs.requests import ReviewRequest
from skillgrid.runs.schemas import JudgeRecord, Review, Trial
from skillgrid.runs.tables import TrialRow
from skillgrid.scoring.stats.agreement import measure_agreement
from skillgrid.storage.columns import now
from skillgrid.work.tables import WorkRow

router = json_router("/v1", "Judges")


@router.post("/trials/{trial_id}/review")
async def review_trial(
    trial_id: str, body: ReviewRequest, services: AppServices, project_id: MayRun
) -> Trial:
    """Say how a trial should have been graded. Its own outcome stays."""
    async with services.database.write() as db:
        trial = await store.find_trial(db, project_id, trial_id)
        if trial.status is not TrialStatus.FINISHED or trial.attempt is None or trial.attempt.fault:
            raise Conflict(
                "nothing_to_review", "The trial has not finished, or a fault cut it short."
            )
        trial.review = Review.model_validate({**dict(body), "created_at": now()})
    return Trial.model_validate(trial)


@router.get("/judges")
async def list_judges(
    services: AppServices, project_id: MayRead, paging: Paging
) -> Page[JudgeRecord]:
    """List the judges whose verdicts have been reviewed, and how far the reviews agree."""
    query = (
        select(TrialRow)
        .join(WorkRow)
        .where(
            WorkRow.project_id == project_id,
            TrialRow.review.is_not(None),
            TrialRow.judge.is_not(None),
        )
    )
    verdicts = defaultdict(list)
    async with services.database.read() as db:
        for trial in await db.scalars(query):
            if trial.judge and trial.review and _decided_by_judge(trial):
                pair = (trial.outcome is Outcome.PASSED, trial.review.outcome is Outcome.PASSED)
                verdicts[trial.judge, trial.simulated].append(pair)
    return paging.slice(
        [
            JudgeRecord(judge=judge, simulated=simulated, **dict(measure_agreement(pairs)))
            for (judge, simulated), pairs in sorted(verdicts.items())
        ]
    )


def _decided_by_judge(trial: TrialRow) -> bool:
    judged = {check.outcome for check in trial.checks if check.type == "expectation"}
    if trial.outcome is Outcome.FAILED:
        return Outcome.FAILED in judged
    return trial.outcome is Outcome.PASSED and bool(judged)
