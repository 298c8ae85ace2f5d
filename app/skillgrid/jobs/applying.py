"""Applying a job's suggestions, and the run that verifies them."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.authoring.schemas import Theme
from skillgrid.formats.edits import apply_edits
from skillgrid.jobs.schemas import Applied, Improvement, Optimization
from skillgrid.kit.problems import Conflict, Invalid
from skillgrid.kit.terms import FailOn, Origin, Outcome
from skillgrid.planning.copies import forecast_with_seeds
from skillgrid.planning.drafting import Draft
from skillgrid.projects.store import lock_project
from skillgrid.prompts import VERSIONS
from skillgrid.runs import store
from skillgrid.runs.tables import RunRow, TrialRow
from skillgrid.scoring.follow_up import ThemeCell
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.spending.estimate import estimate_run
from skillgrid.spending.schemas import Estimate, Spending
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction


async def apply_suggestions(
    db: Transaction, project_id: str, job_id: str, ids: Sequence[int] | None
) -> skills.SavedSkill:
    await lock_project(db, project_id)
    job = await store.find_job(db, project_id, job_id)
    result = job.job_result
    if not (
        job.status.ended and isinstance(result, Improvement | Optimization) and result.suggestions
    ):
        raise Conflict("no_suggestions", "The job has not ended, or has no suggestion to apply.")
    offered = {suggestion.id: suggestion for suggestion in result.suggestions}
    ids = sorted(set(ids or offered))
    for number in ids:
        if number not in offered:
            raise Invalid("unknown_suggestion", f"The job has no suggestion {number}.")
        if clash := set(offered[number].conflicts_with) & set(ids):
            detail = f"Suggestions {number} and {min(clash)} change the same text. Choose one."
            raise Invalid("conflicting_suggestions", detail)
    base = await skills.find_version(db, project_id, *job.skill_version)
    skills.check_is_current(base, "These suggestions were written for the earlier one.")
    edits = [edit for number in ids for edit in offered[number].edits]
    edited = apply_edits(await skills.load_skill(db, base.version), edits)
    saved = await skills.save_skill(db, project_id, edited, base.skill.slug)
    applied = Applied(version=saved.version.number, suggestion_ids=ids)
    job.job_result = result.model_copy(update={"applied": applied})
    return saved


async def draft_verify(
    services: Services, project_id: str, job_id: str, request: Spending
) -> Draft:
    """The improved run again, with the same cases, targets and judge, on the applied version."""
    async with services.database.read() as db:
        job = await store.find_job(db, project_id, job_id)
        if not (isinstance(result := job.job_result, Improvement) and result.applied):
            detail = "Only an improve job whose suggestions have been applied can be verified."
            raise Conflict("nothing_to_verify", detail)
        parent = await store.find_run(db, project_id, job.parent_id or "")
        version = (parent.skill_version[0], result.applied.version)
        request = request.inheriting(parent.plan.allow_unpriced)
        changes = {
            "allow_unpriced": request.allow_unpriced,
            "prompts": VERSIONS,
            "fail_on": FailOn.FAILURE,
            "reuse": False,
        }
        run = replace(
            await store.load_planned(db, parent),
            plan=parent.plan.model_copy(update=changes),
            skill=await skills.load_version(db, project_id, *version),
            resampling=None,
        )
        symptoms = await _symptoms(db, parent.id, result.themes)
        forecasts = await forecast_with_seeds(db, run, [], list(run.trials()))
    catalog = await services.catalog(project_id)

    async def add(db: Transaction, estimate: Estimate) -> RunRow:
        again = await store.find_run(db, project_id, parent.id)
        return await store.add_run(
            db,
            project_id,
            await skills.find_version(db, project_id, *version),
            run,
            estimate,
            again.labels,
            suite_id=again.suite_id,
            whole_suite=again.whole_suite,
            reference_run_id=again.id,
            parent_id=again.id,
            origin=Origin.VERIFY,
            symptoms=symptoms,
        )

    estimate = estimate_run(run, forecasts, request, catalog, services.settings, now().date())
    return Draft(estimate, request, add)


async def _symptoms(db: AsyncSession, run_id: str, themes: Sequence[Theme]) -> list[ThemeCell]:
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
