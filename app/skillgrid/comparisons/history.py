"""A suite's results, version by version."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Row, select

from skillgrid.cases.case import Case
from skillgrid.comparisons.conditions import conditions_of
from skillgrid.comparisons.references import ON_DEFAULT_BRANCH
from skillgrid.runs.schemas import Plan
from skillgrid.runs.tables import RunCaseRow, RunRow
from skillgrid.scoring.history import History, PastCell, case_histories
from skillgrid.skills.store import find_version
from skillgrid.storage.database import Database
from skillgrid.suites.tables import SuiteRow

_RUNS_IN_A_HISTORY = 200


async def load_history(database: Database, suite: SuiteRow, target: str | None) -> History:
    """Return the history of the suite's latest runs, but for those of other branches."""
    latest_runs = (
        select(RunRow.id)
        .filter_by(suite_id=suite.id)
        .where(RunRow.git.is_(None) | ON_DEFAULT_BRANCH)
        .order_by(RunRow.id.desc())
        .limit(_RUNS_IN_A_HISTORY)
    )
    query = (
        select(
            RunRow.id,
            RunRow.version,
            RunRow.simulated,
            RunCaseRow.key,
            RunCaseRow.fingerprint,
            RunCaseRow.outcomes,
        )
        .join(RunCaseRow)
        .where(RunRow.id.in_(latest_runs))
        .order_by(RunRow.id)
    )
    async with database.read() as db:
        current = (await find_version(db, suite.project_id, suite.skill_id)).version.number
        rows = (await db.execute(query)).all()
        planned = select(RunRow.id, RunRow.plan).where(RunRow.id.in_({row.id for row in rows}))
        plans = dict((await db.execute(planned)).all())
    cases = await asyncio.to_thread(
        case_histories, suite.cases, _past_cells(rows, plans, suite.cases, target), current
    )
    return History(
        suite_id=suite.id,
        simulated=any(row.simulated for row in rows),
        versions=sorted({result.version for case in cases for result in case.results}),
        cases=cases,
    )


def _past_cells(
    rows: Sequence[Row[*tuple[Any, ...]]],
    plans: Mapping[str, Plan],
    cases: Sequence[Case],
    only_target: str | None,
) -> Iterator[PastCell]:
    by_key = {case.key: case for case in cases}
    for row in rows:
        if row.key not in by_key or row.id not in plans:
            continue  # The case has left the suite, or the run has just been deleted.
        for target, arm, outcome in row.outcomes or []:
            if only_target in (None, target):
                conditions = conditions_of(plans[row.id], target, by_key[row.key])
                yield PastCell(
                    row.id, row.version, row.key, row.fingerprint, target, arm, outcome, conditions
                )
