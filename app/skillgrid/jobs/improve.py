"""The job that turns a run's diagnosis into suggestions."""

from collections.abc import Sequence
from contextlib import suppress

from skillgrid.authoring.diagnose import diagnose, needs_diagnosis, worst_excerpts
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
from skillgrid.formats.skill import Skill
from skillgrid.jobs.drafting import draft_job
from skillgrid.jobs.schemas import Improvement, ImproveRequest
from skillgrid.jobs.work import Work
from skillgrid.kit.problems import Conflict
from skillgrid.kit.terms import JobType
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.planning.drafting import Draft
from skillgrid.planning.forecast import forecast_assistant, forecast_diagnosis
from skillgrid.planning.planner import pick_assistant
from skillgrid.runs import store
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.report_schema import Report
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.storage.columns import now
from skillgrid.storage.outages import through_outages

_SUGGESTIONS_TOKENS = 1200


async def draft_improve(
    services: Services, project_id: str, run_id: str, request: ImproveRequest
) -> Draft:
    async with services.database.read() as db:
        parent = await find_reference(db, project_id, run_id)
        saved = await skills.find_version(db, project_id, *parent.skill_version)
        run = await store.load_planned(db, parent)
    if parent.job_id:
        raise Conflict("nothing_to_improve", f"The run is a step of {parent.job_id}. See that job.")
    excerpts = worst_excerpts(await load_excerpts(services, run_id, run.cases))
    weak = bool(parent.report and excerpts and needs_diagnosis(parent.report))
    if not (weak or (parent.report and _notes(run.skill, parent.report))):
        detail = "The run shows no weakness to mend. Add harder cases, or retry what is ungraded."
        raise Conflict("nothing_to_improve", detail)
    skills.check_is_current(saved, "Run the current version, and improve that run.")
    catalog = await services.catalog(project_id)
    model = pick_assistant(
        request.assistant_model or run.plan.assistant_model, catalog, now().date()
    )
    run = run.with_plan(assistant_model=model, judge=None)
    themes = _themes(parent)
    call = Improver(run.skill, themes, excerpts).request(run.plan.judge_max_output_tokens)
    forecasts = [forecast_assistant(run, call, _SUGGESTIONS_TOKENS)] if weak else []
    forecasts += [forecast_diagnosis(run)] if weak and not themes else []
    request = request.inheriting(parent.plan.allow_unpriced)
    links = {"job_type": JobType.IMPROVE, "parent_id": run_id}
    return draft_job(services, catalog, saved, run, request, forecasts, **links)


async def conclude_improve(work: Work) -> Improvement:
    skill, plan = work.run.skill, work.run.plan
    parent, report = await _load_parent(work)
    trials = await load_excerpts(work.services, parent.id, work.run.cases)
    themes, proposals, warnings = _themes(parent), [], []
    if needs_diagnosis(report) and (excerpts := worst_excerpts(trials)):
        limit = plan.judge_max_output_tokens
        if not themes:
            # The run's own diagnosis failed or was skipped.
            found = await diagnose(
                work.assistant, plan.assistant_model, skill, report, trials, limit
            )
            if found.error:
                raise CallFailed(found.error.code, found.error.detail)
            themes = found.themes
        proposed = await Improver(skill, themes, excerpts).propose(work.assistant, limit)
        proposals, warnings = proposed.proposals, proposed.rejected
    suggestions = as_suggestions(skill, [*proposals, *_notes(skill, report)])
    return Improvement(themes=themes, suggestions=suggestions, warnings=warnings)


@through_outages
async def _load_parent(work: Work) -> tuple[RunRow, Report]:
    async with work.services.database.read() as db:
        parent = await db.get(RunRow, work.job.parent_id)
    if parent is None or parent.report is None:
        raise CallFailed(FaultCode.CANCELLED, "The run to be improved has been deleted.")
    return parent, parent.report


def _themes(run: RunRow) -> list[Theme]:
    return run.diagnosis.themes if run.diagnosis else []


def _notes(skill: Skill, report: Report) -> Sequence[Proposal]:
    with suppress(ValueError):
        if note := compatibility_note(skill, report.provider_gaps):
            check_edits(skill, note.edits)
            return [note]
    return []
