"""A suite's results, version by version."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.cases.case import Case
from skillgrid.comparisons.conditions import conditions_of
from skillgrid.comparisons.references import ON_DEFAULT_BRANCH
from skillgrid.kit.terms import KindName, TrialStatus
from skillgrid.runs.schemas import Plan
from skillgrid.runs.tables import RunCaseRow, RunRow, TrialRow
from skillgrid.scoring.check_history import CheckHistory, PastTrial, check_histories
from skillgrid.scoring.grid import CheckMark
from skillgrid.scoring.history import History, PastCell, case_histories, cells_shown
from skillgrid.scoring.version_scores import runs_to_score, version_scores
from skillgrid.skills.store import find_version
from skillgrid.storage.database import Database
from skillgrid.suites.tables import SuiteRow

_RUNS_IN_A_HISTORY = 200
# Checks are read from the trials themselves, which are many more than the cells.
_VERSIONS_OF_CHECKS = 12


@dataclass(frozen=True)
class _Past:
    """A suite's latest runs, but for those of other branches."""

    cells: list[PastCell]
    """The oldest run's first."""
    kinds: dict[str, KindName]
    targets: list[str]
    simulated: bool


async def load_history(database: Database, suite: SuiteRow, target: str | None) -> History:
    past = await _load_past(database, suite, target)
    runs = await asyncio.to_thread(runs_to_score, suite.cases, past.cells, past.kinds)
    scored = select(RunRow.id, RunRow.report).where(RunRow.id.in_([run.id for run in runs]))
    async with database.read() as db:
        current = (await find_version(db, suite.project_id, suite.skill_id)).version.number
        reports = {run_id: report for run_id, report in await db.execute(scored) if report}
    cases = await asyncio.to_thread(case_histories, suite.cases, past.cells, current)
    scores = await asyncio.to_thread(list, version_scores(runs, reports, len(suite.cases), target))
    return History(
        suite_id=suite.id,
        simulated=past.simulated,
        versions=sorted({result.version for case in cases for result in case.results}),
        targets=past.targets,
        scores=scores,
        cases=cases,
    )


async def load_check_history(
    database: Database, suite: SuiteRow, target: str | None
) -> CheckHistory:
    past = await _load_past(database, suite, target)
    cases = [case for case in suite.cases if case.checks]
    keys = {case.key for case in cases}
    # A trigger run grades no check.
    cells = [
        cell
        for cell in past.cells
        if cell.case_key in keys and past.kinds[cell.run_id] is not KindName.TRIGGER
    ]
    versions = sorted({cell.version for cell in cells})[-_VERSIONS_OF_CHECKS:]
    recent = [cell for cell in cells if cell.version in versions]
    shown = await asyncio.to_thread(cells_shown, cases, recent)
    async with database.read() as db:
        trials = await _load_trials(db, shown)
    return CheckHistory(
        suite_id=suite.id,
        simulated=past.simulated,
        versions=versions,
        targets=past.targets,
        cases=await asyncio.to_thread(check_histories, cases, trials),
    )


async def _load_past(database: Database, suite: SuiteRow, target: str | None) -> _Past:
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
        rows = (await db.execute(query)).all()
        planned = select(RunRow.id, RunRow.plan).where(RunRow.id.in_({row.id for row in rows}))
        plans = dict((await db.execute(planned)).all())
    return _Past(
        cells=await asyncio.to_thread(list, _past_cells(rows, plans, suite.cases, target)),
        kinds={run_id: plan.kind for run_id, plan in plans.items()},
        targets=sorted({label for row in rows for label, _, _ in row.outcomes or []}),
        simulated=any(row.simulated for row in rows),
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


async def _load_trials(db: AsyncSession, cells: Sequence[PastCell]) -> list[PastTrial]:
    by_run: defaultdict[str, list[PastCell]] = defaultdict(list)
    for cell in cells:
        by_run[cell.run_id].append(cell)
    trials = []
    for run_id, own in sorted(by_run.items()):
        by_place = {(cell.case_key, cell.target, cell.arm): cell for cell in own}
        query = (
            select(TrialRow.case_key, TrialRow.target, TrialRow.arm, TrialRow.checks)
            .filter_by(run_id=run_id, status=TrialStatus.FINISHED, side=None)
            .where(TrialRow.case_key.in_({cell.case_key for cell in own}))
            .order_by(TrialRow.number)
        )
        for key, target, arm, checks in await db.execute(query):
            if (key, target, arm) in by_place:
                marks = [CheckMark(check.text, check.outcome, check.weight) for check in checks]
                trials.append(PastTrial(by_place[key, target, arm], marks))
    return trials
