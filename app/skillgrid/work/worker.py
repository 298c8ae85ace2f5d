"""Taking paid work from the queue, so that all that was accepted ends."""

import asyncio
import random
from contextlib import suppress
from datetime import timedelta

import structlog
from sqlalchemy import ColumnElement, select, update

from skillgrid.kit.problems import Conflict
from skillgrid.kit.tasks import alongside
from skillgrid.kit.terms import ACTIVE_STATUSES, RunStatus
from skillgrid.services import Services
from skillgrid.storage.frozen import end_frozen_connections
from skillgrid.storage.outages import once_more_if_disk_is_full, through_outages
from skillgrid.storage.queue_driver import LeaseLost
from skillgrid.work.active import ActiveWork, HandedOver
from skillgrid.work.ending import fail_work, finish_work
from skillgrid.work.handler import WorkHandlers
from skillgrid.work.recorder import Recorder, take_lease
from skillgrid.work.share import Share
from skillgrid.work.store import QUEUE, cancel_topic, find_work
from skillgrid.work.tables import QUEUED_BY_ITSELF, WorkRow

log = structlog.get_logger(__name__)

_LONGEST_STAGGER_SECONDS = 10
_ANOTHER_WORKERS_CHANCE = timedelta(seconds=1)
_LOOK_SECONDS = 2


class Worker:
    def __init__(self, services: Services, handlers: WorkHandlers) -> None:
        self._services = services
        self._handlers = handlers

    async def consume_queue(self) -> None:
        """Carry out queued work until the process is told to stop, and has handed it over."""
        services = self._services
        unfinished = select(WorkRow.id).where(QUEUED_BY_ITSELF, WorkRow.status.in_(ACTIVE_STATUSES))
        await services.queue.restore(QUEUE, unfinished)
        await self._hold_reserve()
        await services.call_pool()
        async with alongside(self._watch_postgres()):
            await services.queue.consume(
                QUEUE, self._handle, services.settings.worker_runs, services.stopping
            )

    @through_outages
    async def _hold_reserve(self) -> None:
        await self._services.database.reserve.has_room()

    async def _watch_postgres(self) -> None:
        """Look for what other processes have met: a full disk, or a freeze with locks in hand."""
        database, settings = self._services.database, self._services.settings
        while database.postgres_dsn:
            await asyncio.sleep(_LOOK_SECONDS)
            try:
                await database.reserve.look()
                await end_frozen_connections(database, settings.heartbeat_timeout_seconds)
            except Exception as error:
                log.warning("database.not_watched", error=type(error).__name__)

    @once_more_if_disk_is_full
    async def cancel(self, project_id: str, row_class: type[WorkRow], work_id: str) -> None:
        async with self._services.database.write() as db:
            row = await find_work(db, project_id, row_class, work_id)
            if row.status.ended and row.status is not RunStatus.CANCELLED:
                raise Conflict("run_ended", f"It has already ended, as {row.status}.")
            work_id = row.owner_id or work_id  # An owner cannot go on without one of its steps.
            # Runs first, which is the order in which their recorder takes the two locks.
            for which in (WorkRow.owner_id, WorkRow.batch_id, WorkRow.id):
                await db.execute(
                    update(WorkRow).where(which == work_id).values(cancel_requested=True)
                )
            await self._services.signals.send(db, cancel_topic(row.batch_id or work_id))
        # No worker may be free to end queued work, and ending it takes no call.
        with suppress(LeaseLost):
            await self._take_up(work_id, WorkRow.status == RunStatus.QUEUED)

    async def _handle(self, work_id: str) -> timedelta | None:
        # A worker's death counts against all the work that it held. Starting each piece at a
        # different time lets those that did not cause it make progress, which resets their count.
        crashes = await self._starts_without_progress(work_id)
        if crashes > 1:
            delay_seconds = random.uniform(0, min(4 * (crashes - 1), _LONGEST_STAGGER_SECONDS))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._services.stopping.wait(), delay_seconds)
        if self._services.database.reserve.spent.is_set():
            await self._hold_reserve()  # Room may have been made since.
        return await self._take_up(work_id)

    @through_outages
    async def _starts_without_progress(self, work_id: str) -> int:
        query = select(WorkRow.starts_without_progress).filter_by(id=work_id)
        async with self._services.database.read() as db:
            return await db.scalar(query) or 0

    async def _take_up(
        self, work_id: str, *conditions: ColumnElement[bool], share: Share | None = None
    ) -> timedelta | None:
        """Return None once the work has ended, and a delay if it needs taking up again."""
        with structlog.contextvars.bound_contextvars(run_id=work_id):
            recorder = await take_lease(self._services, work_id, *conditions)
            if recorder is None:
                return None
            crashes = recorder.row.starts_without_progress - 1
            if crashes >= self._services.settings.max_crashes:
                await self._give_up(recorder, crashes)
                return None
            log.info("run.taken_up", lease=recorder.row.lease)
            try:
                return await self._carry_out(recorder, share)
            except LeaseLost:
                log.warning("run.disowned")
                raise
            except asyncio.CancelledError:
                # A step is cancelled when its owner crashes.
                await _salvage_calls(recorder)
                raise
            except Exception:
                log.exception("run.crashed")
            await _salvage_calls(recorder)
            # A new lease drops whatever the last could not store.
            ours = WorkRow.lease == recorder.row.lease
            if recorder := await take_lease(self._services, work_id, ours):
                detail = f"The {recorder.row.work_type} met a bug. The server's log has the cause."
                await fail_work(self._services, self._handlers, recorder, detail)
            return None

    async def _give_up(self, recorder: Recorder[WorkRow], crashes: int) -> None:
        work_type = recorder.row.work_type
        detail = f"{crashes} workers in a row died on this {work_type} (SKILLGRID_MAX_CRASHES)."
        # If the last worker died while ending the work, scoring it may be what kills them.
        score = crashes == self._services.settings.max_crashes
        await fail_work(self._services, self._handlers, recorder, detail, score=score)

    async def _carry_out(
        self, recorder: Recorder[WorkRow], share: Share | None
    ) -> timedelta | None:
        services, row = self._services, recorder.row
        work = await ActiveWork.load(services, recorder, self._take_up, share)
        if work.lacks_key and row.starts_without_progress < services.settings.max_crashes:
            advice = "Give every process the same SKILLGRID_SECRET_KEYS."
            log.error("run.secret_key_missing", advice=advice)
            return _ANOTHER_WORKERS_CHANCE
        async with alongside(recorder.keep_writing()):
            try:
                async with work.stoppable():
                    await self._handlers[row.work_type].carry_out(work)
            except HandedOver:
                recorder.change(status=RunStatus.QUEUED, starts_without_progress=0)
                await recorder.commit()
                log.info("run.handed_over")
                return timedelta(0)
            await finish_work(services, self._handlers, recorder)
        return None


async def _salvage_calls(recorder: Recorder[WorkRow]) -> None:
    try:
        await recorder.salvage_calls()
    except Exception:
        # Storing may be the very thing that is broken, and the work must still end.
        log.exception("run.unstorable")
