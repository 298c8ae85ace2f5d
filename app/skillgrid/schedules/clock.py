"""The loop in each worker that fires the schedules that are due."""

import asyncio
import random
from contextlib import suppress

import structlog
from sqlalchemy import select

from skillgrid.schedules.firing import fire
from skillgrid.schedules.tables import ScheduleRow
from skillgrid.services import Services
from skillgrid.storage.columns import now
from skillgrid.storage.database import is_outage

log = structlog.get_logger(__name__)

_LOOK_SECONDS = 1


async def fire_when_due(services: Services) -> None:
    """Fire schedules until the process is told to stop."""
    while not services.stopping.is_set():
        try:
            await _fire_all_due(services)
        except Exception as error:
            # What was due still is, so the next look tries again.
            if not is_outage(error):
                log.exception("schedule.look_failed")
        with suppress(TimeoutError):
            await asyncio.wait_for(services.stopping.wait(), _LOOK_SECONDS)


async def _fire_all_due(services: Services) -> None:
    due = select(ScheduleRow).where(ScheduleRow.next_at <= now())
    async with services.database.read() as db:
        ids = (await db.scalars(due.with_only_columns(ScheduleRow.id))).all()
    # Workers go in different orders, so that they share the work and seldom draft the same batch.
    for schedule_id in random.sample(ids, len(ids)):
        async with services.database.read() as db:
            schedule = await db.scalar(due.filter_by(id=schedule_id))
        if schedule and not services.stopping.is_set():
            await fire(services, schedule)
