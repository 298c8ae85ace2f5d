"""Routes that look across runs, and that feed a run's results back into a suite."""

import asyncio
from typing import Annotated

from fastapi import Query
from sqlalchemy import select

from skillgrid.api.dependencies import AppServices, MayRead, MayRun
from skillgrid.api.requests import json_router
from skillgrid.cases.case import key_for, unused_key
from skillgrid.comparisons import compare as comparisons
from skillgrid.comparisons.references import ON_DEFAULT_BRANCH
from skillgrid.comparisons.schemas import Comparison
from skillgrid.runs import store
from skillgrid.runs.tables import RunCaseRow, RunRow
from skillgrid.scoring.history import History, PastCell, case_histories
from skillgrid.skills.store import find_version
from skillgrid.suites import store as suites
from skillgrid.suites.schemas import AddedCase, CaseFromTrial

router = json_router("/v1")

_RUNS_IN_A_HISTORY = 200
_CATCH_ALL_SUITE = "regressions"


@router.get("/comparisons", tags=["Runs"])
async def compare_runs(
    services: AppServices,
    project_id: MayRead,
    head: Annotated[str, Query(description="The later run.")],
    base: Annotated[str | None, Query(description="Default: the head's reference run.")] = None,
) -> Comparison:
    """Compare two runs that have ended, case by case."""
    async with services.database.read() as db:
        pair = await comparisons.find_pair(db, project_id, base, head)
        return await comparisons.compare_runs(db, *pair)


@router.get("/suites/{suite_id}/history", tags=["Suites"])
async def get_history(
    suite_id: str,
    services: AppServices,
    project_id: MayRead,
    target: Annotated[str | None, Query(description="Only this target's results.")] = None,
) -> History:
    """Get a suite's cases by version, from its last 200 runs."""
    latest = (
        select(RunRow.id)
        .filter_by(suite_id=suite_id)
        .where(RunRow.git.is_(None) | ON_DEFAULT_BRANCH)
        .order_by(RunRow.id.desc())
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
        .where(RunRow.id.in_(latest.limit(_RUNS_IN_A_HISTORY)))
        .order_by(RunRow.id)
    )
    async with services.database.read() as db:
        suite = await suites.find_suite(db, project_id, suite_id)
        current = (await find_version(db, project_id, suite.skill_id)).version.number
        rows = (await db.execute(query)).all()
    past = (
        PastCell(row.id, row.version, row.key, row.fingerprint, *cell)
        for row in rows
        for cell in row.outcomes or []
        if target in (None, cell[0])
    )
    cases = await asyncio.to_thread(case_histories, suite.cases, past, current)
    return History(
        suite_id=suite.id,
        simulated=any(row.simulated for row in rows),
        versions=sorted({result.version for case in cases for result in case.results}),
        cases=cases,
    )


@router.post("/trials/{trial_id}/case", status_code=201, tags=["Suites"])
async def create_case_from_trial(
    trial_id: str, services: AppServices, project_id: MayRun, body: CaseFromTrial | None = None
) -> AddedCase:
    """Turn a bad output into a new case: its prompt and files, with the checks that you give."""
    body = body or CaseFromTrial()
    async with suites.changing(services, project_id) as db:
        trial = await store.find_trial(db, project_id, trial_id)
        run = await store.find_run(db, project_id, trial.run_id)
        if suite_id := body.suite_id or run.suite_id:
            suite = await suites.find_suite(db, project_id, suite_id)
        else:
            place = (db, project_id, run.skill_version[0], _CATCH_ALL_SUITE)
            suite = await suites.suite_named(*place) or await suites.add_suite(*place)
        ran = select(RunCaseRow.case).where(
            RunCaseRow.run_id == run.id, RunCaseRow.key == trial.case_key
        )
        case = body.applied_to((await db.scalars(ran)).one())
        key = body.key or unused_key(key_for(case.prompt), {each.key for each in suite.cases})
        case = case.edited(key=key)
        suites.set_cases(suite, [*suite.cases, case], services.settings)
    return AddedCase(suite_id=suite.id, case=case)
