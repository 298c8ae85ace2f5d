from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any

import structlog
from fastapi import Query, Response
from pydantic import AfterValidator
from sqlalchemy import select

from skillgrid.api.dependencies import AppServices, MayRead, MayRun
from skillgrid.api.errors import ProblemDetails
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.kit.schema import Page
from skillgrid.kit.terms import KindName, RunStatus
from skillgrid.planning import drafting as intake
from skillgrid.planning.children import draft_child
from skillgrid.runs import store
from skillgrid.runs.requests import RegradeRequest, RunRequest
from skillgrid.runs.schemas import Run
from skillgrid.runs.tables import RunRow
from skillgrid.services import Services
from skillgrid.spending.schemas import Estimate, Spending
from skillgrid.work import worker
from skillgrid.work.idempotency import Idempotency, IdempotencyKey

log = structlog.get_logger(__name__)
router = json_router("/v1", "Runs")


class CostProblem(ProblemDetails):
    """`cost_confirmation_required` has the two extra fields, and `monthly_limit_reached` not."""

    estimate: Estimate | None = None
    suggested_budget_usd: float | None = None


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("is out of range") from None


_Moment = Annotated[datetime, AfterValidator(_in_utc)]
GATE: dict[int | str, dict[str, Any]] = {
    402: {"model": CostProblem, "description": "The cost needs confirming. Nothing was spent."}
}


async def start(
    services: Services,
    idempotency: Idempotency,
    response: Response,
    make_draft: Callable[[], Awaitable[intake.Draft]],
) -> RunRow:
    row, new = await intake.accept(services, idempotency, make_draft)
    response.headers["Location"] = f"/v1/{'jobs' if row.job_type else 'runs'}/{row.id}"
    if not new:
        response.headers["Idempotent-Replayed"] = "true"
    log.info("run.accepted" if new else "run.replayed", run_id=row.id, project_id=row.project_id)
    return row


@router.post("/estimates")
async def create_estimate(body: RunRequest, services: AppServices, project_id: MayRead) -> Estimate:
    """Price a run. This stores nothing and calls no model."""
    return (await intake.draft_run(services, project_id, body)).estimate


@router.post("/runs", status_code=202, responses=GATE)
async def create_run(
    body: RunRequest, response: Response, services: AppServices, key: IdempotencyKey
) -> Run:
    """Start a run."""
    draft = partial(intake.draft_run, services, key.project_id, body)
    return store.show_run(await start(services, key, response, draft))


@router.post("/runs/{run_id}/retry", status_code=202, responses=GATE)
async def retry_run(
    run_id: str,
    response: Response,
    services: AppServices,
    key: IdempotencyKey,
    body: Spending | None = None,
) -> Run:
    """Start a child run that redoes only what is ungraded or unfinished."""
    draft = partial(draft_child, services, key.project_id, run_id, body or Spending())
    return store.show_run(await start(services, key, response, draft))


@router.post("/runs/{run_id}/regrade", status_code=202, responses=GATE)
async def regrade_run(
    run_id: str,
    response: Response,
    services: AppServices,
    key: IdempotencyKey,
    body: RegradeRequest | None = None,
) -> Run:
    """Start a child run that judges the stored answers again, and calls no target."""
    draft = partial(draft_child, services, key.project_id, run_id, body or RegradeRequest())
    return store.show_run(await start(services, key, response, draft))


@router.get("/runs")
async def list_runs(
    services: AppServices,
    project_id: MayRead,
    paging: Paging,
    skill_id: str | None = None,
    suite_id: str | None = None,
    job_id: Annotated[
        str | None, Query(description="A job's steps are listed only by this.")
    ] = None,
    status: Annotated[list[RunStatus] | None, Query()] = None,
    kind: KindName | None = None,
    created_after: Annotated[
        _Moment | None, Query(description="Inclusive. UTC by default.")
    ] = None,
    created_before: Annotated[_Moment | None, Query(description="Exclusive.")] = None,
) -> Page[Run]:
    """List runs, newest first."""
    query = select(RunRow).filter_by(project_id=project_id, job_type=None, job_id=job_id)
    if skill_id is not None:
        query = query.filter_by(skill_id=skill_id)
    if suite_id is not None:
        query = query.filter_by(suite_id=suite_id)
    if status:
        query = query.where(RunRow.status.in_(status))
    if kind:
        query = query.filter_by(kind=kind)
    if created_after:
        query = query.where(RunRow.created_at >= created_after)
    if created_before:
        query = query.where(RunRow.created_at < created_before)
    async with services.database.read() as db:
        return await paging.fetch(db, query, RunRow.id, store.show_run, descending=True)


@router.get("/runs/{run_id}")
async def get_run(run_id: str, services: AppServices, project_id: MayRead) -> Run:
    """Get a run, with its report and diagnosis once it has them."""
    async with services.database.read() as db:
        return store.show_run(await store.find_run(db, project_id, run_id))


@router.post("/runs/{run_id}/cancel", status_code=202)
async def cancel_run(run_id: str, services: AppServices, project_id: MayRun) -> Run:
    """Stop a run. What is done is kept and scored."""
    await get_run(run_id, services, project_id)
    await worker.cancel(services, project_id, run_id)
    return await get_run(run_id, services, project_id)
