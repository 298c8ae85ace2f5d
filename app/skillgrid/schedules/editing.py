"""Making and changing schedules. Each is checked and priced as a firing would be."""

from typing import Any

from sqlalchemy import func, select

from skillgrid.kit.problems import Conflict, Invalid
from skillgrid.kit.text import dollars
from skillgrid.projects.store import lock_project
from skillgrid.schedules.drafting import draft_firing
from skillgrid.schedules.schemas import ScheduleCreate, ScheduleUpdate
from skillgrid.schedules.store import find_schedule
from skillgrid.schedules.tables import ScheduleRow
from skillgrid.schedules.timetable import Timetable
from skillgrid.services import Services
from skillgrid.spending.gate import pass_gate
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import new_id, now
from skillgrid.storage.database import Transaction

_MOST_SCHEDULES = 500
# Proving a fall in most of a suite's cases often takes this many times the run's own trials.
_COST_WITH_PROOF = 5


async def create_schedule(services: Services, project_id: str, request: ScheduleCreate) -> str:
    row = ScheduleRow(id=new_id("schedule"), project_id=project_id, timezone=request.timezone)
    _apply(row, request, paused=request.paused)
    row.estimate = await _price(services, row, strict=True)
    async with services.database.write() as db:
        await lock_project(db, project_id)
        await _check_name(db, row, request.name)
        count = select(func.count(ScheduleRow.id)).filter_by(project_id=project_id)
        if (await db.scalar(count) or 0) >= _MOST_SCHEDULES:
            detail = f"The project has its {_MOST_SCHEDULES} schedules. Delete one."
            raise Invalid("limit_exceeded", detail)
        db.add(row)
    return row.id


async def update_schedule(
    services: Services, project_id: str, schedule_id: str, request: ScheduleUpdate
) -> None:
    estimate = None
    if request.batch or request.budget_usd is not None:
        async with services.database.read() as reading:
            proposed = await find_schedule(reading, project_id, schedule_id)
        _apply(proposed, request, paused=proposed.paused)
        estimate = await _price(services, proposed, strict=request.batch is not None)
    async with services.database.write() as db:
        await lock_project(db, project_id)
        row = await find_schedule(db, project_id, schedule_id)
        await _check_name(db, row, request.name)
        _apply(row, request, paused=row.paused if request.paused is None else request.paused)
        row.estimate = estimate or row.estimate


def _apply(row: ScheduleRow, request: ScheduleUpdate, *, paused: bool) -> None:
    times_before = (row.cron, row.timezone)
    for name, value in _columns(request).items():
        setattr(row, name, value)
    next_at = Timetable(row.cron, row.timezone).next_after(now())
    if paused:
        row.next_at = None
    elif row.paused or times_before != (row.cron, row.timezone):
        row.next_at = next_at
    row.updated_at = now()


def _columns(request: ScheduleUpdate) -> dict[str, Any]:
    given: dict[str, Any] = {
        "cron": request.cron,
        "timezone": request.timezone,
        "budget_usd": request.budget_given,
    }
    columns = {name: value for name, value in given.items() if value is not None}
    if "name" in request.model_fields_set:
        columns["name"] = request.name
    if batch := request.batch:
        columns["batch"] = batch.model_dump(mode="json", exclude_unset=True, exclude={"budget_usd"})
    return columns


async def _price(services: Services, schedule: ScheduleRow, *, strict: bool) -> Estimate:
    draft = await draft_firing(services, schedule, strict=strict)
    pass_gate(draft.estimate, draft.spending, services.settings)
    estimate = draft.estimate
    with_proof_usd = _COST_WITH_PROOF * estimate.known_cost_usd
    if with_proof_usd <= schedule.budget_usd:
        return estimate
    warning = (
        f"A firing that must prove drift may need {dollars(with_proof_usd)} or more. If the budget"
        f" of {dollars(schedule.budget_usd)} ends it first, the proof takes several firings."
    )
    return estimate.model_copy(update={"warnings": [*estimate.warnings, warning]})


async def _check_name(db: Transaction, row: ScheduleRow, name: str | None) -> None:
    others = select(ScheduleRow.id).filter_by(project_id=row.project_id, name=name)
    if name and (other := await db.scalar(others.where(ScheduleRow.id != row.id))):
        raise Conflict("name_taken", f"The schedule {other} is named {name!r}. Choose another.")
