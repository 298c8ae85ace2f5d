"""What a new model changes, from the stored trials of a batch that compares two."""

import asyncio
from collections.abc import Mapping, Sequence

from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.batches.schemas import BatchEntry
from skillgrid.runs.observations import load_observations
from skillgrid.runs.store import load_cases
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.model_change import RunOnBoth, model_change
from skillgrid.scoring.model_change_schemas import ModelChange

_MARGIN = 0.2


async def measure_model_change(
    db: AsyncSession, entries: Sequence[BatchEntry], runs: Mapping[str, RunRow]
) -> ModelChange:
    on_both = []
    for entry in entries:
        old, new, trials, whole = "", "", [], False
        if run := runs.get(entry.run_id):
            old, new = (target.label for target in run.plan.targets)
            trials = await load_observations(db, run.id, await load_cases(db, run.id))
            whole = run.error is None
        on_both.append(RunOnBoth(entry.run_id, entry.skill, entry.suite, old, new, trials, whole))
    margin = min((run.plan.detect_change or _MARGIN for run in runs.values()), default=_MARGIN)
    return await asyncio.to_thread(model_change, on_both, margin)
