"""Routes that look across runs, and that feed a run's results back into a suite."""

from typing import Annotated

from fastapi import Query
from sqlalchemy import select

from skillgrid.api.dependencies import AppServices, MayRead, MayRun
from skillgrid.api.requests import json_router
from skillgrid.cases.case import key_for, unused_key
from skillgrid.comparisons import compare
from skillgrid.comparisons.history import load_check_history, load_history
from skillgrid.comparisons.schemas import Comparison
from skillgrid.execution.next_steps import regrade_steps
from skillgrid.execution.step_prices import StepPricer
from skillgrid.jobs.confirm import find_confirm_job_ids
from skillgrid.runs import store
from skillgrid.runs.tables import RunCaseRow
from skillgrid.scoring.check_history import CheckHistory
from skillgrid.scoring.history import History
from skillgrid.suites import store as suites
from skillgrid.suites.schemas import AddedCase, CaseFromTrial

router = json_router("/v1")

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
        pair = await compare.find_pair(db, project_id, base, head)
        comparison = await compare.compare_runs(db, *pair)
        job_ids = await find_confirm_job_ids(db, *pair)
    steps = await regrade_steps(StepPricer(services, await services.catalog(project_id)), *pair)
    return comparison.model_copy(update={"next_steps": steps, "confirm_job_ids": job_ids})


@router.get("/suites/{suite_id}/history", tags=["Suites"])
async def get_history(
    suite_id: str,
    services: AppServices,
    project_id: MayRead,
    target: Annotated[str | None, Query(description="Only this target's results.")] = None,
) -> History:
    """Get a suite's cases and scores by version, from its last 200 runs."""
    async with services.database.read() as db:
        suite = await suites.find_suite(db, project_id, suite_id)
    return await load_history(services.database, suite, target)


@router.get("/suites/{suite_id}/checks", tags=["Suites"])
async def get_check_history(
    suite_id: str,
    services: AppServices,
    project_id: MayRead,
    target: Annotated[str | None, Query(description="Only this target's results.")] = None,
) -> CheckHistory:
    """Get how often each of a suite's checks passed, for the last 12 versions that were run."""
    async with services.database.read() as db:
        suite = await suites.find_suite(db, project_id, suite_id)
    return await load_check_history(services.database, suite, target)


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
            skill_id, _ = run.skill_version
            suite = await suites.find_or_add_suite(db, project_id, skill_id, _CATCH_ALL_SUITE)
        ran = select(RunCaseRow.case).where(
            RunCaseRow.run_id == run.id, RunCaseRow.key == trial.case_key
        )
        case = body.applied_to((await db.scalars(ran)).one())
        key = body.key or unused_key(key_for(case.prompt), {each.key for each in suite.cases})
        case = case.edited(key=key)
        suites.set_cases(suite, [*suite.cases, case], services.settings)
    return AddedCase(suite_id=suite.id, case=case)
