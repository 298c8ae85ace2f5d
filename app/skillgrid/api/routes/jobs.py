"""Routes for jobs. Their events and trials are served beside those of runs."""

from functools import partial
from typing import Annotated

from fastapi import Query, Response
from sqlalchemy import select

from skillgrid.api.dependencies import AppServices, AppWorker, MayRead, MayRun
from skillgrid.api.first_values import AllValues, job_in_first_values
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.api.starting import GATE, IdempotencyKey, start
from skillgrid.jobs.applying import apply_suggestions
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
from skillgrid.jobs.store import find_job, show_job, show_job_so_far
from skillgrid.jobs.tables import JobRow
from skillgrid.jobs.verify import draft_verify
from skillgrid.kit.schema import Page
from skillgrid.kit.terms import JobType, RunStatus
from skillgrid.runs.schemas import Run
from skillgrid.runs.store import show_run
from skillgrid.skills.schemas import StoredSkill
from skillgrid.skills.store import show_skill
from skillgrid.spending.schemas import Estimate, Spending

router = json_router("/v1", "Jobs")


@router.post("/suites/{suite_id}/generate", status_code=202, responses=GATE)
async def generate_cases(
    suite_id: str,
    response: Response,
    services: AppServices,
    key: IdempotencyKey,
    body: GenerateRequest | None = None,
) -> Job:
    """Have a model write probes, or regression cases, into a suite."""
    draft = partial(draft_generate, services, key.project_id, suite_id, body or GenerateRequest())
    return show_job(await start(services, key, response, draft))


@router.post("/suites/{suite_id}/generate/estimate")
async def estimate_generate_cases(
    suite_id: str, services: AppServices, project_id: MayRead, body: GenerateRequest | None = None
) -> Estimate:
    """Price the writing of cases. This stores nothing and calls no model."""
    return (
        await draft_generate(services, project_id, suite_id, body or GenerateRequest())
    ).estimate


@router.post("/runs/{run_id}/improve", status_code=202, responses=GATE)
async def improve_run(
    run_id: str,
    response: Response,
    services: AppServices,
    key: IdempotencyKey,
    body: ImproveRequest | None = None,
) -> Job:
    """Have a model turn a run's diagnosis into edits. The skill stays as it is."""
    draft = partial(draft_improve, services, key.project_id, run_id, body or ImproveRequest())
    return show_job(await start(services, key, response, draft))


@router.post("/runs/{run_id}/improve/estimate")
async def estimate_improve_run(
    run_id: str, services: AppServices, project_id: MayRead, body: ImproveRequest | None = None
) -> Estimate:
    """Price the edits for a run. This stores nothing and calls no model."""
    return (await draft_improve(services, project_id, run_id, body or ImproveRequest())).estimate


@router.post("/suites/{suite_id}/optimize", status_code=202, responses=GATE)
async def optimize_description(
    suite_id: str,
    body: OptimizeRequest,
    response: Response,
    services: AppServices,
    key: IdempotencyKey,
) -> Job:
    """Search for a description that does better on a suite's probes. The skill stays as it is."""
    draft = partial(draft_optimize, services, key.project_id, suite_id, body)
    return show_job(await start(services, key, response, draft))


@router.post("/suites/{suite_id}/optimize/estimate")
async def estimate_optimize_description(
    suite_id: str, body: OptimizeRequest, services: AppServices, project_id: MayRead
) -> Estimate:
    """Price the search for a description. This stores nothing and calls no model."""
    return (await draft_optimize(services, project_id, suite_id, body)).estimate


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
    return show_run(await start(services, key, response, draft))


@router.post("/comparisons/confirm", status_code=202, responses=GATE)
async def confirm_comparison(
    body: ConfirmRequest, response: Response, services: AppServices, key: IdempotencyKey
) -> Job:
    """Re-sample the cells that flipped between two runs, to tell change from noise."""
    draft = partial(draft_confirm, services, key.project_id, body)
    return show_job(await start(services, key, response, draft))


@router.post("/comparisons/confirm/estimate")
async def estimate_confirm_comparison(
    body: ConfirmRequest, services: AppServices, project_id: MayRead
) -> Estimate:
    """Price the re-sampling of flips. This stores nothing and calls no model."""
    return (await draft_confirm(services, project_id, body)).estimate


@router.post("/judges/check", status_code=202, responses=GATE)
async def check_judge(
    body: JudgeCheckRequest, response: Response, services: AppServices, key: IdempotencyKey
) -> Job:
    """Have a model grade answers that are right or wrong by construction."""
    draft = partial(draft_judge_check, services, key.project_id, body)
    return show_job(await start(services, key, response, draft))


@router.post("/judges/check/estimate")
async def estimate_check_judge(
    body: JudgeCheckRequest, services: AppServices, project_id: MayRead
) -> Estimate:
    """Price the check of a judge. This stores nothing and calls no model."""
    return (await draft_judge_check(services, project_id, body)).estimate


@router.get("/jobs")
async def list_jobs(
    services: AppServices,
    project_id: MayRead,
    paging: Paging,
    job_type: Annotated[JobType | None, Query(alias="type")] = None,
    skill_id: str | None = None,
    run_id: str | None = None,
    status: Annotated[list[RunStatus] | None, Query()] = None,
    all_types: bool = False,
    all_values: AllValues = False,
) -> Page[Job]:
    """List jobs, newest first.

    Those of `doctor`, `collisions`, `assess` and `trim` need `type` or `all_types`.
    """
    query = select(JobRow).filter_by(project_id=project_id)
    if job_type is None and not all_types:
        # Clients of release 0.1 cannot read a page with a type that they do not know.
        newer = [JobType.DOCTOR, JobType.COLLISIONS, JobType.ASSESS, JobType.TRIM]
        query = query.where(JobRow.job_type.not_in(newer))
    filters = {"job_type": job_type, "skill_id": skill_id, "parent_id": run_id}
    query = query.filter_by(**{name: value for name, value in filters.items() if value is not None})
    if status:
        query = query.where(JobRow.status.in_(status))
    async with services.database.read() as db:
        page = await paging.fetch(db, query, JobRow.id, lambda job: job, descending=True)
        jobs = [
            show_job(job) if job.status.ended else await show_job_so_far(db, job)
            for job in page.items
        ]
    if not all_values:
        jobs = [job_in_first_values(job) for job in jobs]
    return Page(items=jobs, next_cursor=page.next_cursor)


@router.get("/jobs/{job_id}")
async def get_job(job_id: str, services: AppServices, project_id: MayRead) -> Job:
    """Get a job, with its result once it has ended."""
    async with services.database.read() as db:
        return await show_job_so_far(db, await find_job(db, project_id, job_id))


@router.post("/jobs/{job_id}/cancel", status_code=202)
async def cancel_job(
    job_id: str, services: AppServices, worker: AppWorker, project_id: MayRun
) -> Job:
    """Stop a job. What is done is kept."""
    await worker.cancel(project_id, JobRow, job_id)
    return await get_job(job_id, services, project_id)
