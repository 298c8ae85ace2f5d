"""Work that a worker has in hand: its budget, its calls, and what can stop it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Generic, Protocol, Self

from sqlalchemy import ColumnElement, exists, select
from sqlalchemy.orm import aliased

from skillgrid.connections.catalog import Catalog
from skillgrid.kit.problems import Invalid
from skillgrid.kit.tasks import alongside
from skillgrid.kit.terms import Role
from skillgrid.kit.text import dollars
from skillgrid.llm.budget import Budget, BudgetWithin
from skillgrid.llm.caller import Caller, CallRules
from skillgrid.llm.fallback import Fallback
from skillgrid.llm.faults import CallFailed, Fault, FaultCause, FaultCode
from skillgrid.llm.models import Model
from skillgrid.llm.session import ModelSession
from skillgrid.llm.stopper import Stopper
from skillgrid.services import Services
from skillgrid.storage.outages import through_outages
from skillgrid.storage.queue_driver import LeaseLost
from skillgrid.storage.reserve import HOW_TO_MAKE_ROOM
from skillgrid.work.journal import WorkJournal
from skillgrid.work.recorder import Recorder
from skillgrid.work.share import Share
from skillgrid.work.store import cancel_topic
from skillgrid.work.tables import AnyWork, WorkRow

_CANCEL_GRACE_SECONDS = 2
_LOOK_SECONDS = 3


class TakeUp(Protocol):
    async def __call__(
        self, work_id: str, *conditions: ColumnElement[bool], share: Share | None = None
    ) -> timedelta | None: ...


def disk_full_fault(row: WorkRow) -> Fault:
    detail = (
        f"The database's disk is full, so the {row.work_type} was stopped. What was stored is kept."
        f" {HOW_TO_MAKE_ROOM} Then try again: a retry buys only what is missing."
    )
    return Fault.named(FaultCause.DISK_FULL, detail)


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
    stopper: Stopper
    caller: Caller
    fallback: Fallback
    take_up: TakeUp
    """Carries out other work, in this worker."""
    handing_over: bool = False

    @classmethod
    @through_outages
    async def load(
        cls, services: Services, recorder: Recorder[AnyWork], take_up: TakeUp, share: Share | None
    ) -> Self:
        row = recorder.row
        journal = WorkJournal(recorder, keep_all=services.settings.keep_journals_days > 0)
        catalog = await services.catalog(row.project_id)
        fallback = Fallback(
            row.auto_models, lambda fault: recorder.change(**row.after_refusal(fault))
        )
        async with services.database.read() as db:
            budget = await journal.load_budget(db)
            await journal.load_replies(db)
            if row.auto_models and await journal.has_helped(db, fallback.model):
                fallback.settle()
        turns: AbstractAsyncContextManager[None] = nullcontext()
        if share:
            share.row, turns = row, share.turns
            budget = BudgetWithin(budget, share.budget, share.concurrency, share.rank)
        models = {name: _resolve(catalog, name, row) for name in row.model_names}
        room = dict.fromkeys(Role, services.settings.judge_thinking_tokens)
        rules = CallRules(row.lanes, room | {Role.TARGET: row.target_thinking_tokens}, turns)
        stopper = Stopper()
        caller = Caller(await services.call_pool(), models, rules, budget, journal, stopper)
        return cls(services, recorder, catalog, journal, budget, stopper, caller, fallback, take_up)

    @property
    def row(self) -> AnyWork:
        return self.recorder.row

    @property
    def lacks_key(self) -> bool:
        """Whether it needs a key that this process cannot decrypt. Another may be able to."""
        if self.row.cancel_requested:
            return False
        return any(self.catalog.key_lost(name) for name in self.row.model_names)

    def session(self, model: str, role: Role, trial_number: int = 0) -> ModelSession:
        is_auto = role is not Role.TARGET and self.row.auto_models[:1] == [model]
        fallback = self.fallback if is_auto else None
        return ModelSession(self.caller, model, role, trial_number, fallback)

    def end_if_exhausted(self) -> None:
        fault = self.budget.exhausted
        if fault is None or self.row.error:
            return
        unconfirmed_usd = self.row.spend.unconfirmed_cost_usd
        if fault.code is FaultCode.BUDGET_EXHAUSTED and unconfirmed_usd:
            detail = (
                f"{fault.detail} {dollars(unconfirmed_usd)} of it is set aside for calls that may"
                " have been billed, and whose cost is not known."
            )
            fault = fault.model_copy(update={"detail": detail})
        self.recorder.change(error=fault)

    def raise_if_ended(self) -> None:
        if error := self.row.error:
            raise CallFailed(error.name, error.detail)

    @cached_property
    def still_leased(self) -> ColumnElement[bool]:
        """A condition for taking up other work, which a worker that was replaced must not do."""
        own = aliased(WorkRow)
        return exists().where(own.id == self.row.id, own.lease == self.row.lease)

    @asynccontextmanager
    async def stoppable(self) -> AsyncIterator[None]:
        """Within the block, a cancel, a shutdown or a full disk stops all that is under way."""
        was_full = self.row.error is not None and self.row.error.cause == FaultCause.DISK_FULL
        if self.row.cancel_requested:
            self._cancel()
        elif self.services.database.reserve.spent.is_set() or was_full:
            self._stop_for_full_disk()
        watches = (self._watch_for_cancel(), self._watch_for_shutdown(), self._watch_the_disk())
        async with alongside(*watches):
            yield

    async def _watch_the_disk(self) -> None:
        await self.services.database.reserve.spent.wait()
        if not self.stopper.has_stopped:
            self._stop_for_full_disk()

    def _stop_for_full_disk(self) -> None:
        self.stopper.stop(self._out_of_room, self.services.settings.drain_seconds)
        self.recorder.change(error=disk_full_fault(self.row))

    def _out_of_room(self) -> CallFailed:
        fault = disk_full_fault(self.row)
        return CallFailed(fault.name, fault.detail)

    def _cancel(self) -> None:
        self.stopper.stop(self._cancelled, _CANCEL_GRACE_SECONDS)
        self.recorder.change(error=self._cancelled().fault)

    def _cancelled(self) -> CallFailed:
        return CallFailed(FaultCode.CANCELLED, f"The {self.row.work_type} was cancelled.")

    async def _watch_for_cancel(self) -> None:
        with self.services.signals.watch(cancel_topic(self.row.carrier_id or self.row.id)) as watch:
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
            self.stopper.stop(HandedOver, self.services.settings.drain_seconds)


def _resolve(catalog: Catalog, name: str, row: WorkRow) -> Model | Fault:
    """Return the model, or why it cannot be called: connections can change while work is queued."""
    try:
        model = catalog.resolve(name)
    except Invalid as problem:
        return Fault(code=FaultCode.NOT_CONNECTED, detail=problem.detail)
    if model.price is None and not (row.allow_unpriced or model.subscription):
        detail = f"{name} has lost its price since the {row.work_type} was accepted."
        return Fault(code=FaultCode.NOT_CONNECTED, detail=detail)
    return model
