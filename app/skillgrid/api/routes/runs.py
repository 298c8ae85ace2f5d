"""Routes that start, find and cancel runs."""

from datetime import UTC, datetime
from functools import partial
from typing import Annotated

from fastapi import Query, Response
from pydantic import AfterValidator
from sqlalchemy import select

from skillgrid.api.dependencies import AppServices, AppWorker, MayRead, MayRun
from skillgrid.api.first_values import AllValues, run_in_first_values
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.api.starting import GATE, IdempotencyKey, start
from skillgrid.kit.schema import Page
from skillgrid.kit.terms import KindName, Origin, RunStatus
from skillgrid.planning.children import draft_child
from skillgrid.planning.drafting import draft_run
from skillgrid.planning.retries import RunRetries, draft_run_retry, find_retries
from skillgrid.runs import store
from skillgrid.runs.requests import RegradeRequest, RetryRequest, RunRequest
from skillgrid.runs.schemas import Run
from skillgrid.runs.tables import RunRow
from skillgrid.spending.schemas import Estimate

router = json_router("/v1", "Runs")


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("is out of range") from None


_Moment = Annotated[datetime, AfterValidator(_in_utc)]


@router.post("/estimates")
async def create_estimate(body: RunRequest, services: AppServices, project_id: MayRead) -> Estimate:
    """Price a run. This stores nothing and calls no model."""
    return (await draft_run(services, project_id, body)).estimate


@router.post("/runs", status_code=202, responses=GATE)
async def create_run(
    body: RunRequest, response: Response, services: AppServices, key: IdempotencyKey
) -> Run:
    """Start a run."""
    draft = partial(draft_run, services, key.project_id, body)
    return store.show_run(await start(services, key, response, draft))


@router.post("/runs/{run_id}/retry", status_code=202, responses=GATE)
async def retry_run(
    run_id: str,
    response: Response,
    services: AppServices,
    key: IdempotencyKey,
    body: RetryRequest | None = None,
) -> Run:
    """Start a child run that redoes only what is ungraded, unfinished or undecided.

    A run that has been retried goes on from its last retry. If that is under way, or has left
    nothing to redo, it is the reply, with `Idempotent-Replayed: true`, and nothing is spent.
    """
    draft = partial(draft_run_retry, services, key.project_id, run_id, body or RetryRequest())
    return store.show_run(await start(services, key, response, draft))


@router.get("/runs/{run_id}/retries")
async def get_run_retries(run_id: str, services: AppServices, project_id: MayRead) -> RunRetries:
    """Get a run's retries, and whether another would have anything to do."""
    async with services.database.read() as db:
        return await find_retries(db, await store.find_run(db, project_id, run_id))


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
    batch_id: str | None = None,
    parent_id: str | None = None,
    origin: Origin | None = None,
    status: Annotated[list[RunStatus] | None, Query()] = None,
    kind: KindName | None = None,
    created_after: Annotated[
        _Moment | None, Query(description="Inclusive. UTC by default.")
    ] = None,
    created_before: Annotated[_Moment | None, Query(description="Exclusive.")] = None,
    all_values: AllValues = False,
) -> Page[Run]:
    """List runs, newest first."""
    query = select(RunRow).filter_by(project_id=project_id, owner_id=job_id)
    if skill_id is not None:
        query = query.filter_by(skill_id=skill_id)
    if suite_id is not None:
        query = query.filter_by(suite_id=suite_id)
    if batch_id is not None:
        query = query.filter_by(batch_id=batch_id)
    if parent_id is not None:
        query = query.filter_by(parent_id=parent_id)
    if origin:
        query = query.filter_by(origin=origin)
    if status:
        query = query.where(RunRow.status.in_(status))
    if kind:
        query = query.filter_by(kind=kind)
    if created_after:
        query = query.where(RunRow.created_at >= created_after)
    if created_before:
        query = query.where(RunRow.created_at < created_before)

    def show(row: RunRow) -> Run:
        run = store.show_run(row)
        return run if all_values else run_in_first_values(run)

    async with services.database.read() as db:
        return await paging.fetch(db, query, RunRow.id, show, descending=True)


@router.get("/runs/{run_id}")
async def get_run(run_id: str, services: AppServices, project_id: MayRead) -> Run:
    """Get a run, with its report and diagnosis once it has them."""
    async with services.database.read() as db:
        return store.show_run(await store.find_run(db, project_id, run_id))


@router.post("/runs/{run_id}/cancel", status_code=202)
async def cancel_run(
    run_id: str, services: AppServices, worker: AppWorker, project_id: MayRun
) -> Run:
    """Stop a run. What is done is kept and scored."""
    await worker.cancel(project_id, RunRow, run_id)
    return await get_run(run_id, services, project_id)
