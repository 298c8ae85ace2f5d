"""Finding earlier trials whose inputs are provably those of a planned one."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.kit.terms import Outcome, TrialStatus
from skillgrid.planning.copies import ReusedTrial
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.planning.reuse_keys import attempt_key, grade_key
from skillgrid.runs.tables import TrialRow
from skillgrid.storage.columns import now
from skillgrid.work.tables import WorkRow

_KEYS_IN_A_QUERY = 500


async def find_reusable(
    db: AsyncSession,
    project_id: str,
    run: PlannedRun,
    addresses: Mapping[str, str],
    max_age: timedelta,
) -> list[ReusedTrial]:
    def inputs(trial: PlannedTrial) -> object:
        # A catalog's order changes with each repeat.
        return trial.cell, trial.repeat if run.competitors else 1

    def keys_by_inputs() -> dict[object, tuple[str, str]]:
        distinct = {inputs(trial): trial for trial in run.trials()}
        return {
            key: (attempt_key(run, trial, addresses), grade_key(run, trial, addresses))
            for key, trial in distinct.items()
        }

    keys = await asyncio.to_thread(keys_by_inputs)
    wanted = sorted({for_attempt for for_attempt, _ in keys.values()})
    query = (
        select(TrialRow.id, TrialRow.reused_from, TrialRow.attempt_key, TrialRow.grade_key)
        .join(WorkRow)
        .where(WorkRow.project_id == project_id, TrialRow.status == TrialStatus.FINISHED)
        .where(TrialRow.outcome != Outcome.UNGRADED, TrialRow.error.is_(None))
        # The attempt's own age, which copying does not renew.
        .where(TrialRow.attempted_at >= now() - max_age)
        .order_by(TrialRow.run_id.desc(), TrialRow.number)
    )
    # By their inputs, then by the one attempt that they are all copies of.
    found: defaultdict[str | None, defaultdict[str, list[Row[Any, Any, Any, Any]]]]
    found = defaultdict(lambda: defaultdict(list))
    for at in range(0, len(wanted), _KEYS_IN_A_QUERY):
        for row in await db.execute(
            query.where(TrialRow.attempt_key.in_(wanted[at : at + _KEYS_IN_A_QUERY]))
        ):
            found[row.attempt_key][row.reused_from or row.id].append(row)

    reused = []
    for trial in run.trials():
        for_attempt, for_grade = keys[inputs(trial)]
        if attempts := found[for_attempt]:
            copies = attempts.pop(next(iter(attempts)))
            source = next((copy for copy in copies if copy.grade_key == for_grade), copies[0])
            reused.append(ReusedTrial(trial, source.id, grade_again=source.grade_key != for_grade))
    return reused
