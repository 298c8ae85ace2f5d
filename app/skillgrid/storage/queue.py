"""The queue of work: PgQueuer on Postgres, and its in-memory form beside SQLite."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial

import structlog
from pgqueuer import InMemoryDriver, InMemoryQueries, Job, Queries, QueueManager, RetryRequested
from pgqueuer.domain.settings import db_settings
from sqlalchemy import Select, func, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.storage.database import Database, Transaction, driver_connection
from skillgrid.storage.outages import through_outages
from skillgrid.storage.queue_driver import LeaseLost, RetryingDriver, RetryingQueries
from skillgrid.storage.signals import Signals

log = structlog.get_logger(__name__)

_AFTER_A_CRASH = timedelta(seconds=10)

Handler = Callable[[str], Awaitable[timedelta | None]]
"""A function of an item's id. It returns None when done, or the wait before its next turn."""


class Queue:
    def __init__(self, database: Database, signals: Signals, heartbeat_timeout: timedelta) -> None:
        self._database = database
        self._signals = signals
        self._heartbeat_timeout = heartbeat_timeout
        self._in_memory = None if database.postgres_dsn else InMemoryQueries(InMemoryDriver())

    async def enqueue(self, db: Transaction, name: str, item_id: str, priority: int = 0) -> None:
        """Queue an item if `db` commits. One that is queued already is not added again."""
        if self._in_memory:
            queries: Queries | InMemoryQueries = self._in_memory
        else:
            connection = await driver_connection(await db.connection())
            assert connection.is_in_transaction(), "write the item before queueing it"
            queries = Queries.from_asyncpg_connection(connection)

        async def add() -> None:
            await queries.enqueue(
                name, item_id.encode(), priority, dedupe_key=item_id, on_conflict="skip"
            )

        if self._in_memory:
            db.after_commit(add)
        else:
            await add()

    @through_outages
    async def restore(self, name: str, unfinished_ids: Select[str]) -> None:
        """Queue the unfinished items again, since the queue in memory starts empty."""
        async with self._database.write() as db:
            for item_id in sorted(await db.scalars(unfinished_ids)):
                await self.enqueue(db, name, item_id)

    async def works(self, db: AsyncSession) -> bool:
        if self._in_memory:
            return True
        table = await db.scalar(select(func.to_regclass(db_settings().queue_table).is_not(None)))
        return bool(table) and self._signals.listening

    async def consume(self, name: str, handle: Handler, at_once: int, stop: asyncio.Event) -> None:
        """Handle items until `stop` is set, then wait for those in hand.

        Each name has a manager of its own, so that one kind of work cannot hold up another.
        """
        queries = self._in_memory or RetryingQueries(RetryingDriver(self._database, self._signals))
        manager = QueueManager(queries)
        manager.shutdown = stop
        if isinstance(queries, RetryingQueries):
            queries.running_jobs = manager.job_context
        manager.entrypoint(name)(partial(_handle_job, handle, queries))
        await manager.run(
            # A dead worker's job is found only by looking.
            dequeue_timeout=timedelta(seconds=1),
            batch_size=1,
            max_concurrent_tasks=at_once,
            heartbeat_timeout=self._heartbeat_timeout,
        )


async def _handle_job(
    handle: Handler, queries: RetryingQueries | InMemoryQueries, job: Job
) -> None:
    try:
        delay = await handle((job.payload or b"").decode())
    except LeaseLost:
        if isinstance(queries, RetryingQueries):
            queries.mark_lost(job)
        return
    except Exception:
        log.exception("job.crashed", queue=job.entrypoint)
        delay = _AFTER_A_CRASH
    if delay is not None:
        raise RetryRequested(delay)
