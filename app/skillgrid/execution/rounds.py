"""The trials that a run adds, round by round, while its question is open.

Each round is stored before it starts, so a later worker finishes it and does not choose another.
"""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice

from skillgrid.comparisons.resampling import load_fresh_trials
from skillgrid.execution.drift import record_before
from skillgrid.execution.earlier_runs import load_own, reference_of
from skillgrid.execution.lanes import TrialLanes
from skillgrid.kit.terms import Side
from skillgrid.planning.limits import trial_caps
from skillgrid.planning.plan import PlannedRun
from skillgrid.runs.grid import grid_of
from skillgrid.runs.schemas import Resampling
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.by_check import TrialsPair
from skillgrid.scoring.comparison import compare
from skillgrid.scoring.drift.detection import drift_test
from skillgrid.scoring.falls import compared_cells, with_fresh_trials
from skillgrid.scoring.regression import RegressionTest
from skillgrid.scoring.schemas import Flip
from skillgrid.scoring.until_decided import more_repeats_for_lift
from skillgrid.work.active import ActiveWork


async def make_rounds(work: ActiveWork[RunRow], lanes: TrialLanes) -> None:
    if work.row.resampling:
        await _resample(work, lanes, work.row.resampling)
    elif lanes.run.adds_repeats:
        await _add_repeats(work, lanes)


async def _resample(work: ActiveWork[RunRow], lanes: TrialLanes, resampling: Resampling) -> None:
    services, row, run = work.services, work.row, lanes.run
    await lanes.make_all(run.resampled_trials(resampling))
    if not await _may_go_on(work) or not (next_round := await _chooser(work, run, resampling)):
        return
    while await _may_go_on(work):
        fresh = await load_fresh_trials(services, row.id, run.cases)
        due = await asyncio.to_thread(next_round, fresh)
        due = due[: _room(work) // len(Side)]
        if not due:
            return
        made = resampling.trials
        resampling = resampling.with_round(due)
        await _store_round(work, resampling.trials - made, resampling=resampling)
        await lanes.make_all(islice(run.resampled_trials(resampling), made, None))


async def _chooser(
    work: ActiveWork[RunRow], run: PlannedRun, resampling: Resampling
) -> Callable[[TrialsPair], list[Flip]] | None:
    """Return what picks a round's cells, given the fresh trials. None if the past is deleted."""
    services, row = work.services, work.row
    own = await load_own(services, row)
    if stored_side := resampling.stored_side:
        if not (record := await record_before(services, row)):
            return None
        against = partial(drift_test, record, stored_side.allowance, grid_of(run.plan, run.cases))
        return lambda fresh: against(own.trials, fresh[1]).next_round()

    if not (reference := await reference_of(services, row)):
        return None
    pairs = await asyncio.to_thread(compare, reference.results, own)
    cells = await asyncio.to_thread(compared_cells, reference.results, own, pairs)

    def next_round(fresh: TrialsPair) -> list[Flip]:
        test = RegressionTest(with_fresh_trials(cells, *fresh), run.plan.margin)
        return [cell.flip for cell in test.next_round()]

    return next_round


async def _add_repeats(work: ActiveWork[RunRow], lanes: TrialLanes) -> None:
    run = lanes.run
    while await _may_go_on(work):
        own, repeats = await load_own(work.services, work.row), run.plan.repeats
        grid = grid_of(run.plan, run.cases)
        more = await asyncio.to_thread(more_repeats_for_lift, grid, own.trials, repeats)
        more = min(more, _room(work) // run.cells)
        if not more:
            return
        run = replace(run, plan=work.row.plan).with_plan(repeats=repeats + more)
        await _store_round(work, more * run.cells, plan=run.plan)
        await lanes.make_all(islice(run.trials(), repeats * run.cells, None))


async def _may_go_on(work: ActiveWork[RunRow]) -> bool:
    """Wait until the trials so far can be read, and say whether the run may make more."""
    await work.recorder.commit()
    return not (work.row.error or work.row.report)


def _room(work: ActiveWork[RunRow]) -> int:
    most = min(trial_caps(work.services.settings, work.row.estimate).values())
    return max(0, most - work.row.progress.total)


async def _store_round(work: ActiveWork[RunRow], trials: int, **columns: object) -> None:
    progress = work.row.progress
    progress = progress.model_copy(update={"total": progress.total + trials})
    work.recorder.change(progress=progress, **columns)
    await work.recorder.commit()
