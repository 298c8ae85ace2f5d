"""Making the trials of a run or a job, side by side."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import select

from skillgrid.cases.case import Case
from skillgrid.events.schemas import GridRow, RunStarted
from skillgrid.execution.closing import TrialCloser
from skillgrid.execution.early_stop import EarlyStop
from skillgrid.execution.trials import TrialMaker
from skillgrid.kit.terms import Arm, TrialStatus
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.planning.store import load_planned
from skillgrid.planning.workspaces import with_shell
from skillgrid.runs.observations import load_observations
from skillgrid.runs.schemas import Plan, Resampling, Target
from skillgrid.runs.tables import WITH_ATTEMPT, TrialRow
from skillgrid.scoring.grid import Observation
from skillgrid.storage.outages import through_outages
from skillgrid.work.active import ActiveWork, HandedOver
from skillgrid.work.recorder import Recorder

# About the CPU of a call and its commit. Lanes that start together stay together, and each then
# waits on all the others' CPU at every call.
_STAGGER_SECONDS = 0.01


def announce_grid(
    recorder: Recorder[Any],
    cases: Sequence[Case],
    targets: Sequence[Target],
    arms: Sequence[Arm],
    repeats: int = 0,
) -> None:
    """Send the first event, unless an earlier worker has."""
    if recorder.row.last_event == 0:
        recorder.emit(
            RunStarted(
                cases=[GridRow.of(case) for case in cases],
                targets=list(targets),
                arms=list(arms),
                repeats=repeats,
                progress=recorder.row.progress,
            )
        )


async def start_trials(
    work: ActiveWork[Any], plan: Plan, resampling: Resampling | None = None
) -> "TrialLanes":
    """Load a plan's trials as an earlier worker left them, or else announce its grid."""
    run, finished, statuses = await _load(work, plan, resampling)
    if work.row.last_event == 0:
        # Settled once, by the first worker, so that every trial has the same tools.
        run = await with_shell(run, work.services.sandbox)
        work.recorder.change(plan=run.plan)
    announce_grid(work.recorder, run.cases, plan.targets, plan.arms, plan.repeats)
    return TrialLanes(work, run, finished, statuses)


@through_outages
async def _load(
    work: ActiveWork[Any], plan: Plan, resampling: Resampling | None
) -> tuple[PlannedRun, list[Observation], dict[int, TrialStatus]]:
    work_id = work.row.id
    begun = select(TrialRow.number, TrialRow.status).filter_by(run_id=work_id)
    finished = select(TrialRow.number).filter_by(run_id=work_id, status=TrialStatus.FINISHED)
    judged = select(TrialRow.id).filter_by(run_id=work_id).where(TrialRow.judge.is_not(None))
    async with work.services.database.read() as db:
        run = await load_planned(db, work.row, plan, resampling)
        # Copies of earlier trials bring their verdicts, and one judge grades the whole run.
        if await db.scalar(judged.limit(1)):
            work.fallback.settle()
        await work.journal.load_trials(db, finished)
        observations = await load_observations(db, work_id, run.cases)
        return run, observations, dict((await db.execute(begun)).all())


class TrialLanes:
    """A trial has one call in flight at a time, so the number of lanes is the concurrency."""

    def __init__(
        self,
        work: ActiveWork[Any],
        run: PlannedRun,
        finished: Iterable[Observation],
        statuses: Mapping[int, TrialStatus],
    ) -> None:
        closer = TrialCloser(work.recorder, run.cases, run.plan.thresholds, finished)
        self.run = run
        self._work = work
        self._maker = TrialMaker(work, run, closer)
        self._early_stop = EarlyStop(run.plan, closer.finished_in_cell)
        self._statuses = statuses
        self._skipped = 0
        self._has_made_one = False

    async def make_all(self, trials: Iterator[PlannedTrial]) -> None:
        self._has_made_one = False
        async with asyncio.TaskGroup() as lanes:
            for _ in range(self.run.plan.concurrency):
                lane = lanes.create_task(self._run_lane(trials))
                if self._has_made_one:
                    continue  # Calls are so quick that the CPU is the limit, however they start.
                done, _ = await asyncio.wait([lane], timeout=_STAGGER_SECONDS)
                if done:
                    break  # It found nothing left to do.
        if self._work.handing_over:
            raise HandedOver

    def is_stored(self, trial: PlannedTrial) -> bool:
        """Return whether the trial had a row when this worker took the work up."""
        return trial.number in self._statuses

    async def _run_lane(self, trials: Iterator[PlannedTrial]) -> None:
        work = self._work
        with suppress(HandedOver):
            for trial in trials:
                if work.handing_over:
                    return
                if self._statuses.get(trial.number) is TrialStatus.FINISHED:
                    continue
                # After an error none is started, but those that are stored are brought to an end.
                if work.row.error and not self.is_stored(trial):
                    continue
                await self._make_or_skip(trial)
                work.end_if_exhausted()
                # Trials that fail fast never wait, and would hold the event loop.
                await asyncio.sleep(0)

    async def _make_or_skip(self, trial: PlannedTrial) -> None:
        if self.is_stored(trial) or await self._early_stop.needs(trial):
            with self._early_stop.in_flight(trial):
                stored = await self._load_trial(trial) if self.is_stored(trial) else None
                await self._maker.make(trial, stored)
            self._has_made_one = True
        else:
            # Counted afresh by each worker, as each passes over the same trials.
            self._skipped += 1
            self._work.recorder.change(progress=self._work.row.progress.skipping(self._skipped))

    @through_outages
    async def _load_trial(self, trial: PlannedTrial) -> TrialRow:
        key = (self._work.row.id, trial.number)
        async with self._work.services.database.read() as db:
            return await db.get_one(TrialRow, key, options=[WITH_ATTEMPT])
