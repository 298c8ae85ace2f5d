"""Routes for schedules and their firings."""

from functools import partial

from fastapi import Response
from sqlalchemy import select

from skillgrid.api.dependencies import AppServices, MayAdminister, MayRead, MayRun
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.api.starting import GATE, IdempotencyKey, start
from skillgrid.batches.schemas import Batch
from skillgrid.batches.store import show_batch
from skillgrid.kit.schema import Page
from skillgrid.projects.store import lock_project
from skillgrid.schedules import accepting, drift, editing, store
from skillgrid.schedules.firing import draft_now
from skillgrid.schedules.schemas import (
    AcceptedDrift,
    DriftAcceptance,
    Firing,
    Schedule,
    ScheduleCreate,
    ScheduleUpdate,
    SuiteDrift,
)
from skillgrid.schedules.tables import FiringRow, ScheduleRow

router = json_router("/v1/schedules", "Schedules")


@router.post("", status_code=201, responses=GATE)
async def create_schedule(
    body: ScheduleCreate, response: Response, services: AppServices, project_id: MayRun
) -> Schedule:
    """Have a batch start by itself at set times. It is checked and priced, and nothing is spent."""
    schedule_id = await editing.create_schedule(services, project_id, body)
    response.headers["Location"] = f"/v1/schedules/{schedule_id}"
    return await get_schedule(schedule_id, services, project_id)


@router.get("")
async def list_schedules(
    services: AppServices, project_id: MayRead, paging: Paging, name: str | None = None
) -> Page[Schedule]:
    """List schedules, newest first."""
    query = store.with_last_firings(project_id)
    if name is not None:
        query = query.where(ScheduleRow.name == name)
    async with services.database.read() as db:
        page = await paging.fetch(db, query, ScheduleRow.id, store.show_schedule, descending=True)
        return Page(items=await store.with_drift(db, page.items), next_cursor=page.next_cursor)


@router.get("/{schedule_id}")
async def get_schedule(schedule_id: str, services: AppServices, project_id: MayRead) -> Schedule:
    """Get a schedule, with its last firing."""
    async with services.database.read() as db:
        return await store.load_schedule(db, project_id, schedule_id)


@router.patch("/{schedule_id}", responses=GATE)
async def update_schedule(
    schedule_id: str, body: ScheduleUpdate, services: AppServices, project_id: MayRun
) -> Schedule:
    """Change a schedule. A new batch or budget is checked and priced again."""
    await editing.update_schedule(services, project_id, schedule_id, body)
    return await get_schedule(schedule_id, services, project_id)


@router.post("/{schedule_id}/pause")
async def pause_schedule(schedule_id: str, services: AppServices, project_id: MayRun) -> Schedule:
    """Stop a schedule from firing by itself. A batch that has started goes on."""
    return await update_schedule(schedule_id, ScheduleUpdate(paused=True), services, project_id)


@router.post("/{schedule_id}/resume")
async def resume_schedule(schedule_id: str, services: AppServices, project_id: MayRun) -> Schedule:
    """Let a schedule fire again, from its next time."""
    return await update_schedule(schedule_id, ScheduleUpdate(paused=False), services, project_id)


@router.delete("/{schedule_id}", status_code=204, response_class=Response)
async def delete_schedule(
    schedule_id: str, services: AppServices, project_id: MayAdminister
) -> None:
    """Delete a schedule and its firings. Its batches and runs stay."""
    async with services.database.write() as db:
        await lock_project(db, project_id)
        await db.delete(await store.find_schedule(db, project_id, schedule_id))


@router.post("/{schedule_id}/fire", status_code=202, responses=GATE)
async def fire_schedule(
    schedule_id: str, response: Response, services: AppServices, key: IdempotencyKey
) -> Batch:
    """Start a schedule's batch now, even if it is paused."""
    draft = partial(draft_now, services, key.project_id, schedule_id)
    return show_batch(await start(services, key, response, draft))


@router.get("/{schedule_id}/firings")
async def list_firings(
    schedule_id: str, services: AppServices, project_id: MayRead, paging: Paging
) -> Page[Firing]:
    """List a schedule's firings, newest first, with why any was skipped."""
    query = select(FiringRow).filter_by(schedule_id=schedule_id)
    async with services.database.read() as db:
        await store.find_schedule(db, project_id, schedule_id)
        return await paging.fetch(db, query, FiringRow.id, Firing.model_validate, descending=True)


@router.get("/{schedule_id}/drift")
async def list_drift(
    schedule_id: str, services: AppServices, project_id: MayRead, paging: Paging
) -> Page[SuiteDrift]:
    """List where each of a schedule's suites stands, the most serious first, with its history."""
    async with services.database.read() as db:
        await store.find_schedule(db, project_id, schedule_id)
        page = paging.slice(await drift.latest_runs(db, [schedule_id]))
        items = await drift.describe_drift(db, schedule_id, page.items)
        return Page(items=items, next_cursor=page.next_cursor)


@router.post("/{schedule_id}/accept")
async def accept_drift(
    schedule_id: str, services: AppServices, project_id: MayRun, body: DriftAcceptance | None = None
) -> AcceptedDrift:
    """Take drift as the new normal: the latest runs whose results fell become baselines."""
    skills = body.skills if body else None
    async with services.database.write() as db:
        return AcceptedDrift(
            run_ids=await accepting.accept_drift(db, project_id, schedule_id, skills)
        )
