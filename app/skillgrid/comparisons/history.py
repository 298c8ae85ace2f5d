"""A suite's results, version by version."""

import asyncio

from sqlalchemy import select

from skillgrid.comparisons.references import ON_DEFAULT_BRANCH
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
    past = (
        PastCell(row.id, row.version, row.key, row.fingerprint, cell_target, *outcome)
        for row in rows
        for cell_target, *outcome in row.outcomes or []
        if target in (None, cell_target)
    )
    cases = await asyncio.to_thread(case_histories, suite.cases, past, current)
    return History(
        suite_id=suite.id,
        simulated=any(row.simulated for row in rows),
        versions=sorted({result.version for case in cases for result in case.results}),
        cases=cases,
    )
