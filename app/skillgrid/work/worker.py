"""Taking runs from the queue, so that every run that was accepted ends."""

import asyncio
import random
from contextlib import suppress
from datetime import timedelta
from functools import partial

import structlog
from sqlalchemy import ColumnElement, select, update

from skillgrid.execution.handler import Runner
from skillgrid.kit.problems import Conflict
from skillgrid.kit.tasks import alongside
from skillgrid.kit.terms import ACTIVE_STATUSES, RunStatus
from skillgrid.runs import store
from skillgrid.runs.tables import RunRow
from skillgrid.services import Services
from skillgrid.storage.outages import through_outages
from skillgrid.storage.queue_driver import LeaseLost
from skillgrid.work.ending import fail_run
from skillgrid.work.recorder import HandedOver, Recorder, take_lease

log = structlog.get_logger(__name__)

_LONGEST_STAGGER_SECONDS = 10
_ANOTHER_WORKERS_CHANCE = timedelta(seconds=1)


async def work_on_runs(services: Services) -> None:
    """Until the process is told to stop, and its runs are handed over."""
    unfinished = select(RunRow.id).filter_by(job_id=None).where(RunRow.status.in_(ACTIVE_STATUSES))
    await services.queue.restore(store.QUEUE, unfinished)
    await services.call_pool()
    handle = partial(_handle, services)
    await services.queue.consume(
        store.QUEUE, handle, services.settings.worker_runs, services.stopping
    )


async def _handle(services: Services, run_id: str) -> timedelta | None:
    # A worker's death counts against every run that it held. Starting the suspects at different
    # times lets the innocent make progress, and so clear themselves.
    if (crashes := await _starts_without_progress(services, run_id)) > 1:
        with suppress(TimeoutError):
            delay_seconds = random.uniform(0, min(4 * (crashes - 1), _LONGEST_STAGGER_SECONDS))
            await asyncio.wait_for(services.stopping.wait(), delay_seconds)
    return await take_up(services, run_id)


@through_outages
async def _starts_without_progress(services: Services, run_id: str) -> int:
    async with services.database.read() as db:
        return await db.scalar(select(RunRow.starts_without_progress).filter_by(id=run_id)) or 0


async def take_up(
    services: Services, run_id: str, *conditions: ColumnElement[bool]
) -> timedelta | None:
    """Returns None once the run has ended, and a delay if it needs taking up again."""
    with structlog.contextvars.bound_contextvars(run_id=run_id):
        if not (recorder := await take_lease(services, run_id, *conditions)):
            return None
        if (crashes := recorder.run.starts_without_progress - 1) >= services.settings.max_crashes:
            detail = f"{crashes} workers in a row died on this run (SKILLGRID_MAX_CRASHES)."
            # If the last worker died while ending the run, scoring it may be what kills them.
            await fail_run(
                services, recorder, detail, score=crashes == services.settings.max_crashes
            )
            return None
        log.info("run.taken_up", lease=recorder.run.lease)
        try:
            return await _run(services, recorder)
        except LeaseLost:
            log.warning("run.disowned")
            raise
        except Exception:
            log.exception("run.crashed")
        try:
            await recorder.salvage_calls()
        except Exception:
            # Storing may be the very thing that is broken, and the run must still end.
            log.exception("run.unstorable")
        # A new lease drops whatever the last could not store.
        if recorder := await take_lease(services, run_id, RunRow.lease == recorder.run.lease):
            await fail_run(services, recorder, "The run met a bug. The server's log has the cause.")
        return None


async def cancel(services: Services, project_id: str, run_id: str) -> None:
    async with services.database.write() as db:
        run = await store.find_work(db, project_id, run_id)
        if run.status.ended and run.status is not RunStatus.CANCELLED:
            raise Conflict("run_ended", f"It has already ended, as {run.status}.")
        run_id = run.job_id or run_id  # A job cannot go on without one of its steps.
        # Steps first, which is the order in which their recorder takes the two locks.
        for which in (RunRow.job_id, RunRow.id):
            await db.execute(update(RunRow).where(which == run_id).values(cancel_requested=True))
        await services.signals.send(db, store.cancel_topic(run_id))
    # No worker may be free to end a queued run, and ending it takes no call.
    with suppress(LeaseLost):
        await take_up(services, run_id, RunRow.status == RunStatus.QUEUED)


async def _run(services: Services, recorder: Recorder) -> timedelta | None:
    runner = await Runner.load(services, recorder)
    if runner.lacks_key and recorder.run.starts_without_progress < services.settings.max_crashes:
        log.error(
            "run.secret_key_missing", advice="Give every process the same SKILLGRID_SECRET_KEYS."
        )
        return _ANOTHER_WORKERS_CHANCE
    async with alongside(recorder.write_batches()):
        try:
            await runner.run(take_up)
        except HandedOver:
            recorder.change_run(status=RunStatus.QUEUED, starts_without_progress=0)
            await recorder.commit()
            log.info("run.handed_over")
            return timedelta(0)
    return None
