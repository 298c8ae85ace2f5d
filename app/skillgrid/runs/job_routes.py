"""Routes for jobs. Their events and trials are served beside those of runs."""

from functools import partial

from fastapi import Response
from sqlalchemy import select

from skillgrid.api.dependencies import AppServices, MayRead, MayRun
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.runs import jobs, store, worker
from skillgrid.runs.idempotency import IdempotencyKey
from skillgrid.runs.job_schemas import ConfirmRequest, Job, JudgeCheckRequest
from skillgrid.runs.routes import GATE, start
from skillgrid.runs.tables import RunRow
from skillgrid.schema import Page

router = json_router("/v1", "Jobs")


@router.post("/comparisons/confirm", status_code=202, responses=GATE)
async def confirm_comparison(
    body: ConfirmRequest, response: Response, services: AppServices, key: IdempotencyKey
) -> Job:
    """Re-sample the cells that flipped between two runs, to tell change from noise."""
    draft = partial(jobs.draft_confirm, services, key.project_id, body)
    return jobs.show_job(await start(services, key, response, draft))


@router.post("/judges/check", status_code=202, responses=GATE)
async def check_judge(
    body: JudgeCheckRequest, response: Response, services: AppServices, key: IdempotencyKey
) -> Job:
    """Have a model grade answers that are right or wrong by construction."""
    draft = partial(jobs.draft_judge_check, services, key.project_id, body)
    return jobs.show_job(await start(services, key, response, draft))


@router.get("/jobs")
async def list_jobs(services: AppServices, project_id: MayRead, paging: Paging) -> Page[Job]:
    """List jobs, newest first."""
    query = select(RunRow).where(RunRow.project_id == project_id, RunRow.job_type.is_not(None))
    async with services.database.read() as db:
        return await paging.fetch(db, query, RunRow.id, jobs.show_job, descending=True)


@router.get("/jobs/{job_id}")
async def get_job(job_id: str, services: AppServices, project_id: MayRead) -> Job:
    """Get a job, with its result once it has ended."""
    async with services.database.read() as db:
        return jobs.show_job(await store.find_job(db, project_id, job_id))


@router.post("/jobs/{job_id}/cancel", status_code=202)
async def cancel_job(job_id: str, services: AppServices, project_id: MayRun) -> Job:
    """Stop a job. What is done is kept."""
    await get_job(job_id, services, project_id)
    await worker.cancel(services, project_id, job_id)
    return await get_job(job_id, services, project_id)
