"""The job that turns a run's diagnosis into suggestions."""

from collections.abc import Sequence
from contextlib import suppress

from skillgrid.authoring.diagnose import diagnose, needs_diagnosis, not_the_wording, worst_excerpts
from skillgrid.authoring.improve import Improver
from skillgrid.authoring.schemas import Theme
from skillgrid.authoring.suggestions import (
    Proposal,
    as_suggestions,
    check_edits,
    compatibility_note,
)
from skillgrid.comparisons.references import find_reference
from skillgrid.execution.diagnosis import load_excerpts
from skillgrid.execution.lanes import announce_grid
from skillgrid.formats.lint import lint_warnings
from skillgrid.formats.skill import Skill
from skillgrid.jobs.schemas import Improvement, ImproveRequest, JobSettings
from skillgrid.jobs.store import add_job, load_skill_and_cases
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.problems import Conflict
from skillgrid.kit.terms import JobType, Role
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.planning.auto import choose_assistant
from skillgrid.planning.forecast import forecast_diagnosis, forecast_suggestions
from skillgrid.planning.store import load_planned
from skillgrid.runs.store import freeze_cases
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.report_schema import Report
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.spending.estimate import estimate_cost
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.storage.outages import through_outages
from skillgrid.work.active import ActiveWork
from skillgrid.work.intake import Draft


async def draft_improve(
    services: Services, project_id: str, run_id: str, request: ImproveRequest
) -> Draft[JobRow]:
    async with services.database.read() as db:
        parent = await find_reference(db, project_id, run_id)
        saved = await skills.find_version(db, project_id, *parent.skill_version)
        run = await load_planned(db, parent, parent.plan)
        owner = await db.get(JobRow, parent.owner_id) if parent.owner_id else None
    # The steps of other jobs are not of the skill as it stands.
    if owner and owner.job_type is not JobType.ASSESS:
        detail = f"The run is a step of {parent.owner_id}. See that job."
        raise Conflict("nothing_to_improve", detail)
    trials = await load_excerpts(services, run_id, run.cases)
    excerpts = worst_excerpts(trials)
    weak = bool(parent.report and excerpts and needs_diagnosis(parent.report))
    if not (weak or (parent.report and _compatibility_notes(run.skill, parent.report))):
        detail = "The run shows no weakness to mend. Add harder cases, or retry what is ungraded."
        if cause := not_the_wording(trials):
            detail = f"No edit would mend this run. {cause} See its next steps."
        raise Conflict("nothing_to_improve", detail)
    skills.check_is_current(saved, "Run the current version, and improve that run.")

    request = request.inheriting(parent.plan.allow_unpriced)
    catalog = await services.catalog(project_id)
    named = request.assistant_model or parent.plan.assistant_model
    model, auto = choose_assistant(named, catalog, now().date())
    max_tokens = parent.plan.judge_max_output_tokens
    settings = JobSettings(
        assistant_model=model,
        auto_assistant=auto,
        max_output_tokens=max_tokens,
        allow_unpriced=request.allow_unpriced,
    )
    themes, forecasts = _themes(parent), []
    if weak:
        forecasts.append(forecast_suggestions(run, model, themes, excerpts))
    if weak and not themes:
        forecasts.append(forecast_diagnosis(run, model))
    warnings = lint_warnings(run.skill)
    estimate = estimate_cost(
        forecasts, request, catalog, services.settings, cells=run.cells, warnings=warnings
    )

    async def add(db: Transaction, estimate: Estimate) -> JobRow:
        job = await add_job(
            db,
            project_id,
            JobType.IMPROVE,
            request,
            settings,
            estimate,
            skill_id=parent.skill_id,
            version=parent.version,
            parent_id=run_id,
        )
        await freeze_cases(db, job.id, run.cases)
        return job

    return Draft(estimate, request, add)


async def carry_out_improve(work: ActiveWork[JobRow]) -> Improvement:
    job = work.row
    skill, cases = await load_skill_and_cases(work.services, job)
    parent = await _load_parent(work.services, job)
    if parent is None or parent.report is None:
        announce_grid(work.recorder, cases, targets=[], arms=[])
        raise CallFailed(FaultCode.CANCELLED, "The run to be improved has been deleted.")
    announce_grid(work.recorder, cases, parent.plan.targets, parent.plan.arms)

    model, max_tokens = job.settings.assistant_model, job.settings.max_output_tokens
    assistant = work.session(model, Role.ASSISTANT)
    trials = await load_excerpts(work.services, parent.id, cases)
    excerpts, themes = worst_excerpts(trials), _themes(parent)
    proposals, warnings = [], []
    if excerpts and needs_diagnosis(parent.report):
        if not themes:
            # The run's own diagnosis failed or was skipped.
            diagnosis = await diagnose(assistant, model, skill, parent.report, trials, max_tokens)
            if diagnosis.error:
                raise CallFailed(diagnosis.error.name, diagnosis.error.detail)
            themes = diagnosis.themes
        proposed = await Improver(skill, themes, excerpts).propose(assistant, max_tokens)
        proposals, warnings = proposed.proposals, proposed.rejected
    suggestions = as_suggestions(skill, [*proposals, *_compatibility_notes(skill, parent.report)])
    return Improvement(themes=themes, suggestions=suggestions, warnings=warnings)


@through_outages
async def _load_parent(services: Services, job: JobRow) -> RunRow | None:
    async with services.database.read() as db:
        return await db.get(RunRow, job.parent_id)


def _themes(run: RunRow) -> list[Theme]:
    return run.diagnosis.themes if run.diagnosis else []


def _compatibility_notes(skill: Skill, report: Report) -> Sequence[Proposal]:
    with suppress(ValueError):
        if note := compatibility_note(skill, report.provider_gaps):
            check_edits(skill, note.edits)
            return [note]
    return []
