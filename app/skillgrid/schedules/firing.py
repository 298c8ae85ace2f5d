"""Firing a schedule. Its batch, its firing and its next time commit together, or none does."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial

import structlog

from skillgrid.batches.tables import BatchRow
from skillgrid.kit.problems import Problem
from skillgrid.projects.store import lock_project
from skillgrid.schedules.drafting import draft_firing
from skillgrid.schedules.schemas import SkipMessage, SkippedFiring
from skillgrid.schedules.store import find_schedule, refuse_if_firing
from skillgrid.schedules.tables import FiringRow, ScheduleRow
from skillgrid.schedules.timetable import Timetable
from skillgrid.scoring.schemas import Finding
from skillgrid.services import Services
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import new_id, now
from skillgrid.storage.database import Transaction, is_outage
from skillgrid.webhooks import outbox
from skillgrid.work.idempotency import Idempotency
from skillgrid.work.intake import Draft, accept

log = structlog.get_logger(__name__)


class _NoLongerDueError(Exception):
    """Another worker has fired the schedule, or it was changed while its batch was drafted."""


async def draft_now(services: Services, project_id: str, schedule_id: str) -> Draft[BatchRow]:
    """Draft a firing that a user asks for. It leaves the schedule's next time alone."""
    async with services.database.read() as db:
        schedule = await find_schedule(db, project_id, schedule_id)
    return await _draft(services, schedule, due_at=None)


async def fire(services: Services, schedule: ScheduleRow) -> None:
    """Start a schedule that is due, or record why not. Any number of workers may try at once."""
    with suppress(_NoLongerDueError):
        if why_not := await _start(services, schedule):
            await _skip(services, schedule, why_not)


async def _start(services: Services, schedule: ScheduleRow) -> Finding | None:
    """Start its batch, or return why that cannot be done."""
    make_draft = partial(_draft, services, schedule, schedule.next_at)
    try:
        batch, _ = await accept(services, Idempotency(schedule.project_id, None, ""), make_draft)
    except Problem as problem:
        return Finding(code=problem.code, detail=problem.detail)
    except Exception as error:
        if isinstance(error, _NoLongerDueError) or is_outage(error):
            raise
        log.exception("schedule.unplannable", schedule_id=schedule.id)
        detail = "Skillgrid could not plan the batch. The server's log has the cause."
        return Finding(code="internal_error", detail=detail)
    log.info("schedule.fired", schedule_id=schedule.id, batch_id=batch.id)
    return None


async def _draft(
    services: Services, schedule: ScheduleRow, due_at: datetime | None
) -> Draft[BatchRow]:
    # Looked at first as well, since the runs follow on from the last firing's results.
    async with services.database.read() as reading:
        await refuse_if_firing(reading, schedule.id)
    draft = await draft_firing(services, schedule)

    async def add(db: Transaction, estimate: Estimate) -> BatchRow:
        if due_at:
            await _claim(db, schedule)
        else:
            await find_schedule(db, schedule.project_id, schedule.id)
        await refuse_if_firing(db, schedule.id)
        batch = await draft.add(db, estimate)
        db.add(
            FiringRow(
                id=new_id("firing"), schedule_id=schedule.id, due_at=due_at, batch_id=batch.id
            )
        )
        return batch

    return replace(draft, add=add)


async def _claim(db: Transaction, seen: ScheduleRow) -> ScheduleRow:
    """Move the schedule on, if it is still as it was seen. Lock the project first."""
    row = await db.get(ScheduleRow, seen.id)
    if row is None or (row.next_at, row.updated_at) != (seen.next_at, seen.updated_at):
        raise _NoLongerDueError
    # From now and not from when it was due, so that downtime leaves no backlog.
    row.next_at = Timetable(row.cron, row.timezone).next_after(now())
    return row


async def _skip(services: Services, schedule: ScheduleRow, why: Finding) -> None:
    due_at = schedule.next_at
    async with services.database.write() as db:
        await lock_project(db, schedule.project_id)
        row = await _claim(db, schedule)
        db.add(FiringRow(id=new_id("firing"), schedule_id=row.id, due_at=due_at, skipped=why))
        skipped = SkippedFiring(
            **dict(why), schedule_id=row.id, name=row.name, due_at=due_at, next_at=row.next_at
        )
        message = SkipMessage(timestamp=now(), data=skipped)
        await outbox.announce(db, services.queue, row.project_id, message, None)
    log.warning("schedule.skipped", schedule_id=schedule.id, code=why.code)
