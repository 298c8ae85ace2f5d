"""Carrying out a batch's runs side by side, in its own worker and out of its own budget."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

from sqlalchemy import select, update

from skillgrid.batches.outcomes import outcome_of
from skillgrid.batches.report import headline_of_run
from skillgrid.batches.tables import BatchRow
from skillgrid.events.batch_events import BatchProgressed, BatchRunFinished, BatchStarted
from skillgrid.kit.tasks import alongside
from skillgrid.kit.terms import ACTIVE_STATUSES
from skillgrid.llm.budget import Budget
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.schemas import Result
from skillgrid.spending.schemas import Spend
from skillgrid.storage.outages import through_outages
from skillgrid.storage.queue_driver import LeaseLost
from skillgrid.work.active import ActiveWork, HandedOver
from skillgrid.work.journal import budget_left
from skillgrid.work.schemas import Progress
from skillgrid.work.share import Share
from skillgrid.work.tables import EventRow, WorkRow

_TELL_SECONDS = 1
# Runs are started ahead of need, so that no turn goes unused while one is loaded or scored.
_LANES_FOR_A_TURN = 2


def totals_of(runs: Sequence[WorkRow]) -> dict[str, Any]:
    """Return the batch's columns that are sums of its runs'."""
    return {
        "progress": Progress.of_all([run.progress for run in runs]),
        "spend": Spend.of_all([run.spend for run in runs]),
        "simulated": any(run.simulated for run in runs),
    }


def _may_still_cost_usd(run: WorkRow) -> float:
    high_usd = run.estimate.high_cost_usd or run.estimate.known_cost_usd
    return max(0, high_usd - run.spend.known_cost_usd)


class BatchCarrier:
    def __init__(
        self, work: ActiveWork[BatchRow], runs: Sequence[RunRow], budget: Budget, told: set[str]
    ) -> None:
        self._work = work
        self._budget = budget
        concurrency = work.row.contents.concurrency
        turns = asyncio.Semaphore(concurrency)
        self._shares = [
            Share(budget, concurrency, turns, rank, run) for rank, run in enumerate(runs)
        ]
        self._told = told
        """The runs whose end an earlier worker has sent the event for."""
        self._under_way: dict[str, Share] = {}
        self._run_ended = asyncio.Event()

    @classmethod
    @through_outages
    async def load(cls, work: ActiveWork[BatchRow]) -> Self:
        batch = work.row
        own = WorkRow.batch_id == batch.id
        async with work.services.database.write() as db:
            # A frozen worker may wake with runs in hand, and must spend no more of this budget.
            unfinished = update(WorkRow).where(own, WorkRow.status.in_(ACTIVE_STATUSES))
            fence = unfinished.where(WorkRow.lease > 0, work.still_leased)
            await db.execute(fence.values(lease=WorkRow.lease + 1))
        async with work.services.database.read() as db:
            by_id = {run.id: run for run in await db.scalars(select(RunRow).where(own))}
            runs = [
                by_id[entry.run_id] for entry in batch.contents.entries if entry.run_id in by_id
            ]
            spend = Spend.of_all([run.spend for run in runs])
            budget = await budget_left(db, batch.estimate, spend, own, of="batch")
            ends = select(EventRow.data).filter_by(
                work_id=batch.id, type=BatchRunFinished.type_name()
            )
            told = {json.loads(data)["finished_run_id"] for data in await db.scalars(ends)}
        return cls(work, runs, budget, told)

    @property
    def runs(self) -> list[WorkRow]:
        return [share.row for share in self._shares]

    async def carry_out_all(self) -> None:
        recorder = self._work.recorder
        if recorder.row.last_event == 0:
            run_ids = [entry.run_id for entry in recorder.row.contents.entries]
            recorder.emit(BatchStarted(run_ids=run_ids, progress=recorder.row.progress))
        async with alongside(self._keep_telling()), asyncio.TaskGroup() as tasks:
            for share in self._shares:
                if share.row.id in self._told:
                    continue
                await self._until_room_for(share.row)
                if self._work.handing_over:
                    break
                self._under_way[share.row.id] = share
                tasks.create_task(self._carry_out(share))
        self._add_up()
        if not all(run.status.ended for run in self.runs):
            raise HandedOver

    async def _until_room_for(self, run: WorkRow) -> None:
        while self._under_way and not self._has_room_for(run):
            self._run_ended.clear()
            await self._run_ended.wait()

    def _has_room_for(self, run: WorkRow) -> bool:
        under_way = [share.row for share in self._under_way.values()]
        wanted_lanes = _LANES_FOR_A_TURN * self._work.row.contents.concurrency
        # A budget that may not see them all through should finish some, and not half of each.
        may_need_usd = sum(map(_may_still_cost_usd, (*under_way, run)))
        lacks_lanes = sum(each.lanes for each in under_way) < wanted_lanes
        return lacks_lanes and may_need_usd <= self._budget.left_usd

    async def _carry_out(self, share: Share) -> None:
        work, run_id = self._work, share.row.id
        while True:
            # A worker that has the batch after us may have taken the run.
            with suppress(LeaseLost):
                await work.take_up(run_id, work.still_leased, share=share)
            share.row = run = await self._load_run(run_id)
            if run.status.ended or work.services.stopping.is_set():
                break
            await work.recorder.commit()  # Ends this worker's part if the lease is lost.
        del self._under_way[run_id]
        self._run_ended.set()
        if run.status.ended:
            self._tell_of_end(run)

    @through_outages
    async def _load_run(self, run_id: str) -> RunRow:
        async with self._work.services.database.read() as db:
            return await db.get_one(RunRow, run_id)

    def _tell_of_end(self, run: RunRow) -> None:
        self._add_up()
        batch = self._work.row
        self._work.recorder.change(starts_without_progress=0)
        self._work.recorder.emit(
            BatchRunFinished(
                finished_run_id=run.id,
                status=run.status,
                result=run.result or Result.INCONCLUSIVE,
                outcome=outcome_of(run.status, run.result),
                headline=headline_of_run(run),
                cost_usd=run.cost_usd,
                progress=batch.progress,
                batch_cost_usd=batch.cost_usd,
            )
        )

    async def _keep_telling(self) -> None:
        batch = self._work.row
        told: tuple[Progress, list[str]] = (batch.progress, [])
        while True:
            await asyncio.sleep(_TELL_SECONDS)
            self._add_up()
            under_way = {run_id: share.row.progress for run_id, share in self._under_way.items()}
            if (batch.progress, list(under_way)) != told:
                told = (batch.progress, list(under_way))
                self._work.recorder.emit(
                    BatchProgressed(
                        running=list(under_way),
                        run_progress=under_way,
                        progress=batch.progress,
                        batch_cost_usd=batch.cost_usd,
                    )
                )

    def _add_up(self) -> None:
        recorder = self._work.recorder
        calls_before = recorder.row.spend.calls
        recorder.change(**totals_of(self.runs))
        if recorder.row.spend.calls > calls_before:
            recorder.change(starts_without_progress=0)
