"""Carrying one run from wherever it was left to its end."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from sqlalchemy import select
from sqlalchemy.orm import undefer

from skillgrid.connections.catalog import Catalog
from skillgrid.events.schemas import GridRow, RunStarted
from skillgrid.execution.diagnosis import diagnose_run
from skillgrid.execution.early_stop import EarlyStop
from skillgrid.execution.reporting import plan_resampling, score_run
from skillgrid.execution.trials import TrialCloser, TrialMaker
from skillgrid.jobs.handler import conclude_job
from skillgrid.jobs.work import TakeUp, Work
from skillgrid.kit.problems import Invalid
from skillgrid.kit.tasks import alongside
from skillgrid.kit.terms import Origin, TrialStatus
from skillgrid.llm.budget import Budget
from skillgrid.llm.caller import Caller
from skillgrid.llm.faults import CallFailed, Fault, FaultCode
from skillgrid.llm.models import Model
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.planning.workspaces import with_shell
from skillgrid.runs import store
from skillgrid.runs.tables import RunRow, TrialRow
from skillgrid.services import Services
from skillgrid.storage.outages import through_outages
from skillgrid.storage.queue_driver import LeaseLost
from skillgrid.work.ending import finish_run
from skillgrid.work.journal import RunJournal
from skillgrid.work.recorder import HandedOver, Recorder

_CANCEL_GRACE_SECONDS = 2
_LOOK_SECONDS = 3
# About a call's CPU. Lanes that start together stay together, each waiting on all the others' CPU.
_STAGGER_SECONDS = 0.018


def _cancelled() -> CallFailed:
    return CallFailed(FaultCode.CANCELLED, "The run was cancelled.")


@dataclass
class Runner:
    _services: Services
    _recorder: Recorder
    _run: PlannedRun
    _budget: Budget
    _caller: Caller
    _maker: TrialMaker
    _early_stop: EarlyStop
    _statuses: dict[int, TrialStatus]
    lacks_key: bool
    """This process cannot decrypt a key that the run needs. Another may be able to."""
    _handing_over: bool = False
    _skipped: int = 0

    @classmethod
    @through_outages
    async def load(cls, services: Services, recorder: Recorder) -> Self:
        row = recorder.run
        catalog = await services.catalog(row.project_id)
        async with services.database.read() as db:
            run = await store.load_planned(db, row)
            journal = await RunJournal.load(db, recorder)
            finished = await store.load_observations(db, row.id, run.cases)
            begun = await db.execute(
                select(TrialRow.number, TrialRow.status).filter_by(run_id=row.id)
            )
        if row.last_event == 0:
            # Settled once, by the first worker, so that every trial has the same tools.
            run = await with_shell(run, services.sandbox)
        models = {
            name: _resolve(catalog, name, row.plan.allow_unpriced) for name in run.model_names
        }
        budget = journal.budget()
        caller = Caller(await services.call_pool(), models, budget, journal)
        closer = TrialCloser(recorder, run.cases, finished)
        maker = TrialMaker(
            services, run, caller, journal, recorder, closer, catalog.addresses(run.model_names)
        )
        early_stop = EarlyStop(run.plan, closer.finished_in_cell)
        lacks_key = not row.cancel_requested and any(map(catalog.key_lost, models))
        return cls(
            services, recorder, run, budget, caller, maker, early_stop, dict(begun.all()), lacks_key
        )

    async def run(self, take_up: TakeUp) -> None:
        if self._recorder.run.cancel_requested:
            self._cancel()
        if self._recorder.run.last_event == 0:
            self._announce()
        async with alongside(self._watch_for_cancel(), self._watch_for_shutdown()):
            await self._make_all(self._run.trials())
            if resampling := await plan_resampling(self._services, self._recorder):
                await self._make_all(self._run.resampled_trials(resampling))
            if job_type := self._recorder.run.job_type:
                parts = (self._services, self._recorder, self._run, self._caller, self._budget)
                await conclude_job(Work(*parts, take_up), job_type)
            else:
                report = await score_run(self._services, self._recorder)
                await diagnose_run(self._services, self._recorder, self._run, report, self._caller)
        await finish_run(self._services, self._recorder)

    def _announce(self) -> None:
        plan = self._run.plan
        self._recorder.change_run(plan=plan)
        self._recorder.emit(
            RunStarted(
                cases=[GridRow.of(case) for case in self._run.cases],
                targets=plan.targets,
                arms=plan.arms,
                repeats=plan.repeats,
                progress=self._recorder.run.progress,
            )
        )

    async def _make_all(self, trials: Iterator[PlannedTrial]) -> None:
        async with asyncio.TaskGroup() as lanes:
            for _ in range(self._run.plan.concurrency):
                lane = lanes.create_task(self._make_trials(trials))
                if (await asyncio.wait([lane], timeout=_STAGGER_SECONDS))[0]:
                    break  # It found nothing left to do.
        if self._handing_over:
            raise HandedOver

    async def _make_trials(self, trials: Iterator[PlannedTrial]) -> None:
        """A trial has one call in flight at a time, so these lanes are the run's concurrency."""
        with suppress(HandedOver):
            for trial in trials:
                if self._handing_over:
                    return
                status = self._statuses.get(trial.number)
                if status is TrialStatus.FINISHED or not (status or self._may_start_trials):
                    continue
                if status or await self._early_stop.needs(trial):
                    with self._early_stop.in_flight(trial):
                        await self._maker.make(
                            trial, await self._load_trial(trial) if status else None
                        )
                else:
                    # Counted afresh by each worker, as each passes over the same trials.
                    self._skipped += 1
                    progress = self._recorder.run.progress.skipping(self._skipped)
                    self._recorder.change_run(progress=progress)
                if self._budget.exhausted and not self._recorder.run.error:
                    self._recorder.change_run(error=self._budget.exhausted)
                # Trials that fail fast never wait, and would hold the event loop.
                await asyncio.sleep(0)

    @property
    def _may_start_trials(self) -> bool:
        """If not, the trials that are already stored are still brought to an end."""
        return not self._recorder.run.error and self._recorder.run.origin is not Origin.REGRADE

    @through_outages
    async def _load_trial(self, trial: PlannedTrial) -> TrialRow:
        key = (self._recorder.run.id, trial.number)
        async with self._services.database.read() as db:
            return await db.get_one(TrialRow, key, options=[undefer(TrialRow.attempt)])

    def _cancel(self) -> None:
        self._caller.stop(_cancelled, _CANCEL_GRACE_SECONDS)
        self._recorder.change_run(error=_cancelled().fault)

    async def _watch_for_cancel(self) -> None:
        run = self._recorder.run
        with self._services.signals.watch(store.cancel_topic(run.job_id or run.id)) as watch:
            while not await asyncio.shield(self._cancel_requested()):
                await watch.wait(_LOOK_SECONDS)
        self._cancel()

    @through_outages
    async def _cancel_requested(self) -> bool:
        run = self._recorder.run
        async with self._services.database.read() as db:
            query = select(RunRow.cancel_requested).filter_by(id=run.id, lease=run.lease)
            if (requested := await db.scalar(query)) is None:
                raise LeaseLost
            if run.job_id:
                return bool(
                    await db.scalar(select(RunRow.cancel_requested).filter_by(id=run.job_id))
                )
        return requested

    async def _watch_for_shutdown(self) -> None:
        await self._services.stopping.wait()
        error = self._recorder.run.error
        if not (error and error.code is FaultCode.CANCELLED):
            self._handing_over = True
            self._caller.stop(HandedOver, self._services.settings.drain_seconds)


def _resolve(catalog: Catalog, name: str, allow_unpriced: bool) -> Model | Fault:
    """Connections can change between a run's acceptance and its start."""
    try:
        model = catalog.resolve(name)
    except Invalid as problem:
        return Fault(code=FaultCode.NOT_CONNECTED, detail=problem.detail)
    if model.price is None and not allow_unpriced:
        detail = f"{name} has lost its price since the run was accepted."
        return Fault(code=FaultCode.NOT_CONNECTED, detail=detail)
    return model
