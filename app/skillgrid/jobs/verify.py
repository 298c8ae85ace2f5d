"""The run that verifies a job's applied suggestions."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.authoring.schemas import Theme
from skillgrid.jobs.schemas import Improvement
from skillgrid.jobs.store import find_job
from skillgrid.kit.problems import Conflict
from skillgrid.kit.terms import FailOn, Origin, Outcome
from skillgrid.planning.estimate import estimate_run
from skillgrid.planning.forecast import forecast_run
from skillgrid.planning.history import load_history
from skillgrid.planning.planner import under_current_rules
from skillgrid.planning.programs import with_programs
from skillgrid.planning.store import add_run, load_planned
from skillgrid.runs.store import find_run
from skillgrid.runs.tables import RunRow, TrialRow
from skillgrid.scoring.follow_up import ThemeCell
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.spending.schemas import Estimate, Spending
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.work.intake import Draft


async def draft_verify(
    services: Services, project_id: str, job_id: str, request: Spending
) -> Draft[RunRow]:
    """Draft the improved run again, with its cases, targets and judge, on the applied version."""
    catalog = await services.catalog(project_id)
    async with services.database.read() as db:
        job = await find_job(db, project_id, job_id)
        result = job.result
        if not (isinstance(result, Improvement) and result.applied):
            detail = "Only an improve job whose suggestions have been applied can be verified."
            raise Conflict("nothing_to_verify", detail)
        parent = await find_run(db, project_id, job.parent_id or "")
        version = (parent.skill_version[0], result.applied.version)
        request = request.inheriting(parent.plan.allow_unpriced)
        changes = {
            "allow_unpriced": request.allow_unpriced,
            "fail_on": FailOn.FAILURE,
            "reuse": False,
            "until_decided": False,
        }
        run = await load_planned(db, parent, parent.plan.model_copy(update=changes))
        run = under_current_rules(run, catalog, now().date())
        run = replace(run, skill=await skills.load_version(db, project_id, *version))
        theme_cells = await _theme_cells(db, parent.id, result.themes)
    run = await with_programs(run, services, catalog)
    async with services.database.read() as db:
        history = await load_history(db, catalog, parent.skill_id, run)
        forecasts = await forecast_run(db, run, history, [], run.trials())

    async def add(db: Transaction, estimate: Estimate) -> RunRow:
        again = await find_run(db, project_id, parent.id)
        return await add_run(
            db,
            await skills.find_version(db, project_id, *version),
            run,
            estimate,
            again.labels,
            suite_id=again.suite_id,
            whole_suite=again.whole_suite,
            reference_run_id=again.id,
            parent_id=again.id,
            origin=Origin.VERIFY,
            theme_cells=theme_cells,
        )

    return Draft(estimate_run(run, forecasts, request, catalog, services.settings), request, add)


async def _theme_cells(db: AsyncSession, run_id: str, themes: Sequence[Theme]) -> list[ThemeCell]:
    cited = [trial_id for theme in themes for trial_id in theme.trial_ids]
    query = select(TrialRow).filter_by(run_id=run_id).where(TrialRow.id.in_(cited))
    trials = {trial.id: trial for trial in await db.scalars(query)}
    return [
        ThemeCell(
            theme=theme.name,
            case_key=trial.case_key,
            target=trial.target,
            arm=trial.arm,
            adherence=None if trial.outcome is Outcome.FAILED else trial.adherence,
        )
        for theme in themes
        for trial in map(trials.__getitem__, theme.trial_ids)
    ]
