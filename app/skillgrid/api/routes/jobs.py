"""Routes for jobs. Their events and trials are served beside those of runs."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated

from fastapi import Query, Response
from sqlalchemy import select

from skillgrid.api.dependencies import AppServices, MayRead, MayRun
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.api.routes.runs import GATE, start
from skillgrid.jobs.applying import apply_suggestions, draft_verify
from skillgrid.jobs.confirm import draft_confirm
from skillgrid.jobs.generate import draft_generate
from skillgrid.jobs.improve import draft_improve
from skillgrid.jobs.judge_check import draft_judge_check
from skillgrid.jobs.optimize import draft_optimize
from skillgrid.jobs.schemas import (
    ApplyRequest,
    ConfirmRequest,
    GenerateRequest,
    ImproveRequest,
    Job,
    JudgeCheckRequest,
    OptimizeRequest,
)
from skillgrid.kit.schema import Page
from skillgrid.kit.terms import JobType, RunStatus
from skillgrid.planning.drafting import Draft
from skillgrid.runs import store
from skillgrid.runs.schemas import Run
from skillgrid.runs.tables import RunRow
from skillgrid.services import Services
from skillgrid.skills.schemas import StoredSkill
from skillgrid.skills.store import show_skill
from skillgrid.spending.schemas import Spending
from skillgrid.work import worker
from skillgrid.work.idempotency import Idempotency, IdempotencyKey

router = json_router("/v1", "Jobs")

_Drafter = Callable[..., Awaitable[Draft]]


def _show(row: RunRow) -> Job:
    derived = {
        "type": row.job_type,
        "run_id": row.parent_id,
        "judge": row.plan.judge,
        "assistant_model": row.plan.assistant_model,
        "cost_usd": row.spend.cost_usd,
        "result": row.job_result,
    }
    return Job.model_validate(
        {name: getattr(row, name) for name in Job.model_fields.keys() - derived.keys()} | derived
    )


async def _start(
    services: Services, key: Idempotency, response: Response, draft: _Drafter, *asked: object
) -> Job:
    return _show(
        await start(services, key, response, partial(draft, services, key.project_id, *asked))
    )


@router.post("/suites/{suite_id}/generate", status_code=202, responses=GATE)
async def generate_cases(
    suite_id: str,
    response: Response,
    services: AppServices,
    key: IdempotencyKey,
    body: GenerateRequest | None = None,
) -> Job:
    """Have a model write probes, or regression cases, into a suite."""
    return await _start(
        services, key, response, draft_generate, suite_id, body or GenerateRequest()
    )


@router.post("/runs/{run_id}/improve", status_code=202, responses=GATE)
async def improve_run(
    run_id: str,
    response: Response,
    services: AppServices,
    key: IdempotencyKey,
    body: ImproveRequest | None = None,
) -> Job:
    """Have a model turn a run's diagnosis into edits. The skill stays as it is."""
    return await _start(services, key, response, draft_improve, run_id, body or ImproveRequest())


@router.post("/suites/{suite_id}/optimize", status_code=202, responses=GATE)
async def optimize_description(
    suite_id: str,
    body: OptimizeRequest,
    response: Response,
    services: AppServices,
    key: IdempotencyKey,
) -> Job:
    """Search for a description that does better on a suite's probes. The skill stays as it is."""
    return await _start(services, key, response, draft_optimize, suite_id, body)


@router.post("/jobs/{job_id}/apply", status_code=201)
async def apply_job(
    job_id: str, services: AppServices, project_id: MayRun, body: ApplyRequest | None = None
) -> StoredSkill:
    """Save a job's suggestions as a new version. 409 if the skill has moved on."""
    async with services.database.write() as db:
        saved = await apply_suggestions(
            db, project_id, job_id, body.suggestion_ids if body else None
        )
    return show_skill(saved.skill, saved.version)


@router.post("/jobs/{job_id}/verify", status_code=202, responses=GATE)
async def verify_job(
    job_id: str,
    response: Response,
    services: AppServices,
    key: IdempotencyKey,
    body: Spending | None = None,
) -> Run:
    """Run again on the applied version, to see which themes are resolved and what regressed."""
    draft = partial(draft_verify, services, key.project_id, job_id, body or Spending())
    return store.show_run(await start(services, key, response, draft))


@router.post("/comparisons/confirm", status_code=202, responses=GATE)
async def confirm_comparison(
    body: ConfirmRequest, response: Response, services: AppServices, key: IdempotencyKey
) -> Job:
    """Re-sample the cells that flipped between two runs, to tell change from noise."""
    return await _start(services, key, response, draft_confirm, body)


@router.post("/judges/check", status_code=202, responses=GATE)
async def check_judge(
    body: JudgeCheckRequest, response: Response, services: AppServices, key: IdempotencyKey
) -> Job:
    """Have a model grade answers that are right or wrong by construction."""
    return await _start(services, key, response, draft_judge_check, body)


@router.get("/jobs")
async def list_jobs(
    services: AppServices,
    project_id: MayRead,
    paging: Paging,
    job_type: Annotated[JobType | None, Query(alias="type")] = None,
    skill_id: str | None = None,
    run_id: str | None = None,
    status: Annotated[list[RunStatus] | None, Query()] = None,
) -> Page[Job]:
    """List jobs, newest first."""
    query = select(RunRow).where(RunRow.project_id == project_id, RunRow.job_type.is_not(None))
    filters = {"job_type": job_type, "skill_id": skill_id, "parent_id": run_id}
    query = query.filter_by(**{name: value for name, value in filters.items() if value is not None})
    if status:
        query = query.where(RunRow.status.in_(status))
    async with services.database.read() as db:
        return await paging.fetch(db, query, RunRow.id, _show, descending=True)


@router.get("/jobs/{job_id}")
async def get_job(job_id: str, services: AppServices, project_id: MayRead) -> Job:
    """Get a job, with its result once it has ended."""
    async with services.database.read() as db:
        return _show(await store.find_job(db, project_id, job_id))


@router.post("/jobs/{job_id}/cancel", status_code=202)
async def cancel_job(job_id: str, services: AppServices, project_id: MayRun) -> Job:
    """Stop a job. What is done is kept."""
    await get_job(job_id, services, project_id)
    await worker.cancel(services, project_id, job_id)
    return await get_job(job_id, services, project_id)
