"""Work that a worker has in hand: its budget, its calls, and what can stop it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Generic, Self

from sqlalchemy import ColumnElement, select

from skillgrid.connections.catalog import Catalog
from skillgrid.kit.problems import Invalid
from skillgrid.kit.tasks import alongside
from skillgrid.llm.budget import Budget
from skillgrid.llm.caller import Caller
from skillgrid.llm.faults import CallFailed, Fault, FaultCode
from skillgrid.llm.models import Model
from skillgrid.services import Services
from skillgrid.storage.outages import through_outages
from skillgrid.storage.queue_driver import LeaseLost
from skillgrid.work.journal import WorkJournal
from skillgrid.work.recorder import Recorder
from skillgrid.work.store import cancel_topic
from skillgrid.work.tables import AnyWork, WorkRow

_CANCEL_GRACE_SECONDS = 2
_LOOK_SECONDS = 3

TakeUp = Callable[[str, ColumnElement[bool]], Awaitable[timedelta | None]]


class HandedOver(Exception):
    """The process is stopping, and has left the work for another to finish."""


@dataclass
class ActiveWork(Generic[AnyWork]):
    """Work that is resumed starts again from the top, and the journal answers what was bought."""

    services: Services
    recorder: Recorder[AnyWork]
    catalog: Catalog
    journal: WorkJournal
    budget: Budget
    caller: Caller
    take_up: TakeUp
    """Carries out other work, in this worker."""
    handing_over: bool = False

    @classmethod
    @through_outages
    async def load(cls, services: Services, recorder: Recorder[AnyWork], take_up: TakeUp) -> Self:
        row, journal = recorder.row, WorkJournal(recorder)
        catalog = await services.catalog(row.project_id)
        async with services.database.read() as db:
            budget = await journal.load_budget(db)
            await journal.load_replies(db)
        models = {name: _resolve(catalog, name, row) for name in row.model_names}
        caller = Caller(await services.call_pool(), models, budget, journal)
        return cls(services, recorder, catalog, journal, budget, caller, take_up)

    @property
    def row(self) -> AnyWork:
        return self.recorder.row

    @property
    def lacks_key(self) -> bool:
        """Whether it needs a key that this process cannot decrypt. Another may be able to."""
        if self.row.cancel_requested:
            return False
        return any(self.catalog.key_lost(name) for name in self.row.model_names)

    def raise_if_ended(self) -> None:
        if error := self.row.error:
            raise CallFailed(error.code, error.detail)

    @asynccontextmanager
    async def stoppable(self) -> AsyncIterator[None]:
        """Within the block, a cancellation or the process's shutdown stops the calls."""
        if self.row.cancel_requested:
            self._cancel()
        async with alongside(self._watch_for_cancel(), self._watch_for_shutdown()):
            yield

    def _cancel(self) -> None:
        self.caller.stop(self._cancelled, _CANCEL_GRACE_SECONDS)
        self.recorder.change(error=self._cancelled().fault)

    def _cancelled(self) -> CallFailed:
        return CallFailed(FaultCode.CANCELLED, f"The {self.row.work_type} was cancelled.")

    async def _watch_for_cancel(self) -> None:
        with self.services.signals.watch(cancel_topic(self.row.owner_id or self.row.id)) as watch:
            while not await asyncio.shield(self._cancel_requested()):
                await watch.wait(_LOOK_SECONDS)
        self._cancel()

    @through_outages
    async def _cancel_requested(self) -> bool:
        row, flag = self.row, select(WorkRow.cancel_requested)
        async with self.services.database.read() as db:
            requested = await db.scalar(flag.filter_by(id=row.id, lease=row.lease))
            if requested is None:
                raise LeaseLost
            if row.owner_id:
                return bool(await db.scalar(flag.filter_by(id=row.owner_id)))
        return requested

    async def _watch_for_shutdown(self) -> None:
        await self.services.stopping.wait()
        error = self.row.error
        if not (error and error.code is FaultCode.CANCELLED):
            self.handing_over = True
            self.caller.stop(HandedOver, self.services.settings.drain_seconds)


def _resolve(catalog: Catalog, name: str, row: WorkRow) -> Model | Fault:
    """Return the model, or why it cannot be called: connections can change while work is queued."""
    try:
        model = catalog.resolve(name)
    except Invalid as problem:
        return Fault(code=FaultCode.NOT_CONNECTED, detail=problem.detail)
    if model.price is None and not row.allow_unpriced:
        detail = f"{name} has lost its price since the {row.work_type} was accepted."
        return Fault(code=FaultCode.NOT_CONNECTED, detail=detail)
    return model
