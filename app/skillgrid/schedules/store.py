"""Finding and showing schedules."""

from collections.abc import Sequence

from sqlalchemy import Select, func, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.batches.tables import BatchRow
from skillgrid.kit.problems import Conflict, NotFound
from skillgrid.kit.terms import ACTIVE_STATUSES
from skillgrid.schedules.drift import worst_standings
from skillgrid.schedules.schemas import Firing, Schedule
from skillgrid.schedules.tables import FiringRow, ScheduleRow
from skillgrid.schedules.timetable import Timetable
from skillgrid.storage.columns import now


async def find_schedule(db: AsyncSession, project_id: str, schedule_id: str) -> ScheduleRow:
    row = await db.scalar(select(ScheduleRow).filter_by(id=schedule_id, project_id=project_id))
    if row is None:
        raise NotFound("schedule", schedule_id)
    return row


async def refuse_if_firing(db: AsyncSession, schedule_id: str) -> None:
    batches = select(BatchRow.id).filter_by(schedule_id=schedule_id)
    if batch_id := await db.scalar(batches.where(BatchRow.status.in_(ACTIVE_STATUSES))):
        detail = f"The last firing, {batch_id}, has not ended. Wait for it, or cancel it."
        raise Conflict("still_running", detail)


def with_last_firings(project_id: str) -> Select[ScheduleRow, FiringRow]:
    last = (
        select(func.max(FiringRow.id))
        .where(FiringRow.schedule_id == ScheduleRow.id)
        .correlate(ScheduleRow)
    )
    return (
        select(ScheduleRow, FiringRow)
        .outerjoin(FiringRow, FiringRow.id == last.scalar_subquery())
        .where(ScheduleRow.project_id == project_id)
    )


async def load_schedule(db: AsyncSession, project_id: str, schedule_id: str) -> Schedule:
    query = with_last_firings(project_id).where(ScheduleRow.id == schedule_id)
    if (found := (await db.execute(query)).first()) is None:
        raise NotFound("schedule", schedule_id)
    [schedule] = await with_drift(db, [show_schedule(*found)])
    return schedule


async def with_drift(db: AsyncSession, schedules: Sequence[Schedule]) -> list[Schedule]:
    worst = await worst_standings(db, [each.id for each in schedules])
    return [each.model_copy(update={"drift_status": worst.get(each.id)}) for each in schedules]


def show_schedule(row: ScheduleRow, last_firing: FiringRow | None) -> Schedule:
    timetable = Timetable(row.cron, row.timezone)
    derived = {
        "cron_in_words": timetable.in_words,
        "drift_status": None,
        "firings_per_month": timetable.firings_in_month_after(now()),
        "last_firing": Firing.model_validate(last_firing) if last_firing else None,
    }
    stored = {name: getattr(row, name) for name in Schedule.model_fields.keys() - derived.keys()}
    return Schedule.model_validate(stored | derived)
