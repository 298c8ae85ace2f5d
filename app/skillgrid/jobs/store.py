"""Adding, finding and showing jobs."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import delete
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.cases.case import Case
from skillgrid.formats.skill import Skill
from skillgrid.jobs.schemas import Job, JobSettings
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.terms import JobType
from skillgrid.planning.plan import PlannedRun
from skillgrid.planning.store import load_planned
from skillgrid.runs.store import freeze_cases, load_cases
from skillgrid.runs.tables import RunCaseRow
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.spending.schemas import Estimate, Spending
from skillgrid.storage.columns import new_id
from skillgrid.storage.database import Transaction
from skillgrid.storage.outages import through_outages
from skillgrid.suites.store import find_suite
from skillgrid.work.steps import open_steps
from skillgrid.work.store import add_work, find_work
from skillgrid.work.tables import WorkRow


async def add_job(
    db: Transaction,
    project_id: str,
    job_type: JobType,
    request: Spending,
    settings: JobSettings,
    estimate: Estimate,
    **columns: Any,
) -> JobRow:
    """Store a job as queued. Its skill and suite are looked for again, in case one was deleted."""
    job = JobRow(
        id=new_id("job"),
        project_id=project_id,
        job_type=job_type,
        request=request.model_dump(mode="json"),
        settings=settings,
        **columns,
    )
    if job.skill_id:
        await skills.find_version(db, project_id, *job.skill_version)
    if job.suite_id:
        await find_suite(db, project_id, job.suite_id)
    await add_work(db, job, estimate)
    return job


async def replace_cases(job_id: str, cases: Sequence[Case], db: Transaction) -> None:
    await db.execute(delete(RunCaseRow).filter_by(run_id=job_id))
    await freeze_cases(db, job_id, cases)


async def find_job(db: AsyncSession, project_id: str, job_id: str) -> JobRow:
    return await find_work(db, project_id, JobRow, job_id)


@through_outages
async def load_skill_and_cases(services: Services, job: JobRow) -> tuple[Skill, Sequence[Case]]:
    async with services.database.read() as db:
        skill = await skills.load_version(db, job.project_id, *job.skill_version)
        return skill, await load_cases(db, job.id)


@through_outages
async def load_planned_job(services: Services, job: JobRow) -> PlannedRun:
    assert job.plan is not None
    async with services.database.read() as db:
        return await load_planned(db, job, job.plan)


async def show_job_so_far(db: AsyncSession, job: JobRow) -> Job:
    """Show a job with the run that it is making, which its own row counts only once that ends."""
    return show_job(job, await open_steps(db, job))


def show_job(job: JobRow, uncounted: Sequence[WorkRow] = ()) -> Job:
    spend, progress = job.spend, job.progress
    for step in uncounted:
        spend += step.spend
        waiting = {"waiting_until": step.progress.waiting_until}
        progress = progress.with_step(step.progress).model_copy(update=waiting)
    derived = {
        "type": job.job_type,
        "run_id": job.parent_id,
        "judge": job.plan.judge if job.plan else None,
        "assistant_model": job.settings.assistant_model,
        "cost_usd": None if job.cost_usd is None else spend.cost_usd,
        "spend": spend,
        "progress": progress,
        "simulated": job.simulated or any(step.simulated for step in uncounted),
    }
    stored = {name: getattr(job, name) for name in Job.model_fields.keys() - derived.keys()}
    return Job.model_validate(stored | derived)
