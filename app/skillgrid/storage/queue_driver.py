"""PgQueuer on our own connections, made to outlast a database restart and a frozen worker."""

import asyncio
from collections.abc import AsyncIterator, Sized
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Self

import asyncpg
from pgqueuer import Job, Queries
from pgqueuer.core.tm import TaskManager
from pgqueuer.ports.driver import NotifyCallback

from skillgrid.storage.database import Database, driver_connection
from skillgrid.storage.outages import through_outages
from skillgrid.storage.signals import Signals

_PAUSE_SECONDS_PER_JOB = 0.012
_LONGEST_PAUSE_SECONDS = 0.08


class LeaseLost(Exception):
    """Another worker has taken the item over. Its job is now theirs to finish."""


class RetryingDriver:
    """A PgQueuer driver whose statements wait for the database to come back."""

    def __init__(self, database: Database, signals: Signals) -> None:
        self._database = database
        self._signals = signals
        self.shutdown = asyncio.Event()
        self.tm = TaskManager()

    @through_outages
    async def fetch(self, query: str, *args: object) -> list[dict[str, object]]:
        async with self._connection() as connection:
            rows = await connection.fetch(query, *args)
        return [dict(row) for row in rows]

    @through_outages
    async def execute(self, query: str, *args: object) -> str:
        async with self._connection() as connection:
            return await connection.execute(query, *args)

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator["asyncpg.Connection[asyncpg.Record]"]:
        try:
            async with self._database.engine.connect() as connection:
                yield await driver_connection(connection)
        except asyncpg.PostgresError as error:
            await self._database.reserve.release_if_full(error)
            raise

    async def notify(self, channel: str, payload: str) -> None:
        await self.execute("SELECT pg_notify($1, $2)", channel, payload)

    async def add_listener(self, channel: str, callback: NotifyCallback) -> None:
        self._signals.queue_listeners.append(callback)

    async def remove_listener(self, channel: str, callback: NotifyCallback) -> None:
        self._signals.queue_listeners.remove(callback)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        pass


@dataclass
class RetryingQueries(Queries):
    running_jobs: Sized = ()
    _lost: list[Job] = field(default_factory=list)

    def mark_lost(self, job: Job) -> None:
        self._lost.append(job)

    async def dequeue(self, *args: Any, **options: Any) -> list[Job]:
        # Every worker hears of a job at once. The one that holds the fewest should get it.
        pause_seconds = len(self.running_jobs) * _PAUSE_SECONDS_PER_JOB
        await asyncio.sleep(min(pause_seconds, _LONGEST_PAUSE_SECONDS))
        [row] = await self.driver.fetch("SELECT now() - pg_postmaster_start_time() AS uptime")
        # After a restart every heartbeat is stale. Live workers get time to send a new one.
        if row["uptime"] < options["heartbeat_timeout"]:
            options["heartbeat_timeout"] = timedelta(days=365)
        return await super().dequeue(*args, **options)

    async def log_jobs(self, job_status: list[tuple[Job, Any, Any]]) -> None:
        """Log, and so delete, the jobs that are done. Others go stale, and are handled again."""
        ended = [job for job, _, _ in job_status]
        done = [
            (job, status, traceback)
            for job, status, traceback in job_status
            if status == "successful" and job not in self._lost
        ]
        if done:
            await super().log_jobs(done)
        self._lost = [job for job in self._lost if job not in ended]
