"""Routes that assess a skill, and trim it. Each is a job, and is followed and cancelled as one."""

import asyncio
from functools import partial

from fastapi import Response
from sqlalchemy import select

from skillgrid.api.dependencies import AppServices, MayRead, MayRun
from skillgrid.api.downloads import download
from skillgrid.api.lookups import ReadJob
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.api.starting import GATE, IdempotencyKey, start
from skillgrid.formats.archive import pack
from skillgrid.formats.edits import apply_edits
from skillgrid.jobs.experiments.assess import draft_assess
from skillgrid.jobs.experiments.assess_cases import save_generated
from skillgrid.jobs.experiments.assess_trials import trial_ids_behind
from skillgrid.jobs.experiments.passages import SkillPassage, passages_of
from skillgrid.jobs.experiments.requests import AssessRequest, TrimRequest
from skillgrid.jobs.experiments.trim import draft_trim
from skillgrid.jobs.schemas import Assessment, Job, Suggested, Trimming
from skillgrid.jobs.store import show_job
from skillgrid.kit.problems import Conflict, NotFound
from skillgrid.kit.schema import Page
from skillgrid.runs.schemas import Trial
from skillgrid.runs.tables import TrialRow
from skillgrid.scoring.assessment.schemas import AssessedFigure
from skillgrid.skills import store as skills
from skillgrid.spending.schemas import Estimate
from skillgrid.suites import store as suites
from skillgrid.suites.schemas import Suite

router = json_router("/v1", "Jobs")

_ZIP = "application/zip"


@router.post("/skills/{skill_id}/assess", status_code=202, responses=GATE)
async def assess_skill(
    skill_id: str,
    body: AssessRequest,
    response: Response,
    services: AppServices,
    key: IdempotencyKey,
) -> Job:
    """Find out whether a skill is any good, and what to change. It needs no cases."""
    draft = partial(draft_assess, services, key.project_id, skill_id, body)
    return show_job(await start(services, key, response, draft))


@router.post("/skills/{skill_id}/assess/estimate")
async def estimate_assess_skill(
    skill_id: str, body: AssessRequest, services: AppServices, project_id: MayRead
) -> Estimate:
    """Price an assessment. This stores nothing and calls no model."""
    return (await draft_assess(services, project_id, skill_id, body)).estimate


@router.post("/jobs/{job_id}/save")
async def save_generated_cases(job_id: str, services: AppServices, project_id: MayRun) -> Suite:
    """Keep the cases that an assessment generated, in the skill's suite named `generated`."""
    async with suites.changing(services, project_id) as db:
        return Suite.model_validate(await save_generated(db, project_id, job_id, services.settings))


@router.get("/jobs/{job_id}/evidence")
async def list_assessment_trials(
    job: ReadJob, target: str, figure: AssessedFigure, services: AppServices, paging: Paging
) -> Page[Trial]:
    """List the trials behind one figure of an assessment, with any that went ungraded."""
    async with services.database.read() as db:
        ids = paging.slice(await trial_ids_behind(db, job, target, figure))
        rows = await db.scalars(select(TrialRow).where(TrialRow.id.in_(ids.items)))
        trials = {row.id: Trial.model_validate(row) for row in rows}
    return Page(items=[trials[each] for each in ids.items], next_cursor=ids.next_cursor)


@router.get("/jobs/{job_id}/passages")
async def list_job_passages(
    job: ReadJob, services: AppServices, paging: Paging
) -> Page[SkillPassage]:
    """List the text that was trimmed or assessed, in passages that each name their section."""
    if not isinstance(job.result, Assessment | Trimming):
        raise Conflict("no_sections", "The job is no trim or assessment that has a result.")
    async with services.database.read() as db:
        skill = await skills.load_version(db, job.project_id, *job.skill_version)
    return paging.slice(await asyncio.to_thread(passages_of, skill, job.result.sections))


@router.get(
    "/jobs/{job_id}/edited-skill", response_class=Response, responses={200: {"content": {_ZIP: {}}}}
)
async def download_edited_skill(
    job: ReadJob, suggestion_id: int, services: AppServices
) -> Response:
    """Download the job's version of the skill with one suggestion made. Nothing is stored."""
    if not isinstance(job.result, Suggested):
        raise Conflict("no_suggestions", "The job has not ended, or has no suggestion to make.")
    edits = {each.id: each.edits for each in job.result.suggestions}
    if suggestion_id not in edits:
        raise NotFound("suggestion", str(suggestion_id))
    async with services.database.read() as db:
        skill = await skills.load_version(db, job.project_id, *job.skill_version)
    edited = await asyncio.to_thread(apply_edits, skill, edits[suggestion_id])
    packed = await asyncio.to_thread(pack, edited.folder_name, edited.files)
    return download(packed, f"{edited.folder_name}-edited.zip", _ZIP)


@router.post("/suites/{suite_id}/trim", status_code=202, responses=GATE)
async def trim_skill(
    suite_id: str,
    body: TrimRequest,
    response: Response,
    services: AppServices,
    key: IdempotencyKey,
) -> Job:
    """Find which sections make a difference, and propose a shorter skill. It stays as it is."""
    draft = partial(draft_trim, services, key.project_id, suite_id, body)
    return show_job(await start(services, key, response, draft))


@router.post("/suites/{suite_id}/trim/estimate")
async def estimate_trim_skill(
    suite_id: str, body: TrimRequest, services: AppServices, project_id: MayRead
) -> Estimate:
    """Price the trimming of a skill. This stores nothing and calls no model."""
    return (await draft_trim(services, project_id, suite_id, body)).estimate
