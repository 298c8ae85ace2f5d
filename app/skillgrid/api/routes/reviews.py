"""Reviews of trials, and how far each judge agrees with them."""

from skillgrid.api.dependencies import AppServices, MayRead, MayRun
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.kit.problems import Conflict
from skillgrid.kit.schema import Page
from skillgrid.kit.terms import TrialStatus
from skillgrid.runs import store
from skillgrid.runs.requests import ReviewRequest
from skillgrid.runs.reviews import add_review, judge_records
from skillgrid.runs.schemas import JudgeRecord, Review, Trial
from skillgrid.storage.columns import now

router = json_router("/v1", "Judges")


@router.post("/trials/{trial_id}/review")
async def review_trial(
    trial_id: str, body: ReviewRequest, services: AppServices, project_id: MayRun
) -> Trial:
    """Say how a trial should have been graded. Its outcome stays. Copies of it get the review."""
    async with services.database.write() as db:
        trial = await store.find_trial(db, project_id, trial_id)
        if trial.status is not TrialStatus.FINISHED or trial.attempt is None or trial.attempt.fault:
            raise Conflict(
                "nothing_to_review", "The trial has not finished, or a fault cut it short."
            )
        await add_review(db, trial, Review.model_validate({**dict(body), "created_at": now()}))
    return Trial.model_validate(trial)


@router.get("/judges")
async def list_judges(
    services: AppServices, project_id: MayRead, paging: Paging
) -> Page[JudgeRecord]:
    """List the judges whose verdicts have been reviewed, and how far the reviews agree."""
    async with services.database.read() as db:
        return paging.slice(await judge_records(db, project_id))
