"""The one writer of a run that is under way.

Changes and their events are handed over without waiting, and are committed in batches, in
order. Every commit checks the lease, so a worker that has been replaced writes nothing.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, func, insert, select, update

from skillgrid.events.schemas import Event
from skillgrid.kit.terms import ACTIVE_STATUSES, RunStatus
from skillgrid.runs.store import events_topic
from skillgrid.runs.tables import CallRow, EventRow, RunRow, TrialRow
from skillgrid.services import Services
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.storage.outages import through_outages
from skillgrid.storage.queue_driver import LeaseLost
from skillgrid.storage.signals import Watch

_TRIAL_COLUMNS = TrialRow.__table__.columns.keys()
# Between commits, unless one is waited for. A commit costs about as much CPU as a call.
_REST_SECONDS = 0.05


class HandedOver(Exception):
    """The process is stopping, and has left the run for another to finish."""


@dataclass
class _Batch:
    run: dict[str, Any] = field(default_factory=dict)
    trials: dict[int, dict[str, Any]] = field(default_factory=dict)
    calls: list[dict[str, Any]] = field(default_factory=list)
    events: list[dict[str, Any]] = field(default_factory=list)
    extras: list[Callable[[Transaction], Awaitable[object]]] = field(default_factory=list)
    committed: asyncio.Event = field(default_factory=asyncio.Event)


@through_outages
async def take_lease(
    services: Services, run_id: str, *conditions: ColumnElement[bool]
) -> "Recorder | None":
    """None if the run has ended, or does not meet the conditions."""
    query = (
        update(RunRow)
        .where(RunRow.id == run_id, RunRow.status.in_(ACTIVE_STATUSES), *conditions)
        .values(
            status=RunStatus.RUNNING,
            lease=RunRow.lease + 1,
            starts_without_progress=RunRow.starts_without_progress + 1,
            started_at=func.coalesce(RunRow.started_at, now()),
        )
        .returning(RunRow)
    )
    async with services.database.write() as db:
        row = await db.scalar(query)
    return Recorder(services, row) if row else None


class Recorder:
    def __init__(self, services: Services, run: RunRow) -> None:
        self.run = run
        """As it will be once everything handed over is committed."""
        self._services = services
        self._batch = _Batch()
        self._closed: deque[_Batch] = deque()
        self._pending = asyncio.Event()
        self._awaited = asyncio.Event()

    def change_run(self, **values: Any) -> None:
        for name, value in values.items():
            setattr(self.run, name, value)
        self._open_batch().run.update(values)

    def save_trial(self, trial: TrialRow) -> None:
        self._open_batch().trials[trial.number] = {c: getattr(trial, c) for c in _TRIAL_COLUMNS}

    def add_call(self, **values: Any) -> None:
        self._open_batch().calls.append(values)

    def emit(self, event: Event) -> None:
        self.change_run(last_event=self.run.last_event + 1)
        place = {"run_id": self.run.id, "number": self.run.last_event}
        data = event.model_copy(update={**place, "simulated": self.run.simulated})
        self._open_batch().events.append(
            {**place, "type": event.type, "data": data.model_dump_json()}
        )

    def add_write(self, write: Callable[[Transaction], Awaitable[object]]) -> None:
        """Runs `write` in the transaction of what has just been handed over."""
        self._open_batch().extras.append(write)

    def checkpoint(self) -> Callable[[], Awaitable[None]]:
        """Gives a way to wait until all that was handed over so far is stored."""
        batch = self._open_batch()

        async def stored() -> None:
            if not batch.committed.is_set():
                self._awaited.set()
                await batch.committed.wait()

        return stored

    async def commit(self) -> None:
        """Needs `write_batches` running."""
        await self.checkpoint()()

    async def write_batches(self) -> None:
        """Until cancelled. Raises LeaseLost once the lease is lost."""
        while True:
            await self._pending.wait()
            await self._flush()
            await Watch(self._awaited).wait(_REST_SECONDS)

    async def salvage_calls(self) -> None:
        """After a crash, stores what was paid for. The rest of the open batch may be half made."""
        paid = {"spend": self.run.spend, "simulated": self.run.simulated}
        self._batch = _Batch(run=paid, calls=self._batch.calls)
        await self._flush()

    async def _flush(self) -> None:
        """A write that was cut short is made again first."""
        self._pending.clear()
        self._closed.append(self._batch)
        self._batch = _Batch()
        while self._closed:
            await self._write(self._closed[0])
            self.run.revision += 1
            self._closed.popleft().committed.set()

    def _open_batch(self) -> _Batch:
        self._pending.set()
        return self._batch

    @through_outages
    async def _write(self, batch: _Batch) -> None:
        run = self.run
        leased = (RunRow.id == run.id) & (RunRow.lease == run.lease)
        advance = (
            update(RunRow)
            .where(leased, RunRow.revision == run.revision)
            .values(revision=run.revision + 1, **batch.run)
            .returning(RunRow.id)
            .execution_options(synchronize_session=False)
        )
        async with self._services.database.write() as db:
            if await db.scalar(advance) is None:
                if await db.scalar(select(RunRow.id).where(leased)) is None:
                    raise LeaseLost
                return  # An earlier try committed just as the connection broke.
            connection = await db.connection()
            if run.job_id and batch.calls:
                # A step's progress is its job's too.
                job = update(RunRow).where(
                    RunRow.id == run.job_id, RunRow.starts_without_progress > 0
                )
                await connection.execute(job.values(starts_without_progress=0))
            if batch.calls:
                await connection.execute(insert(CallRow), batch.calls)
            if batch.trials:
                await connection.execute(db.replace(TrialRow), list(batch.trials.values()))
            if batch.events:
                await connection.execute(insert(EventRow), batch.events)
                await self._services.signals.send(db, events_topic(run.id))
            for write in batch.extras:
                await write(db)
