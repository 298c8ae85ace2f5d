"""Deleting runs, batches, and skills with their runs."""

from fastapi import Response
from sqlalchemy import ColumnElement, delete, select, update

from skillgrid.api.dependencies import AppServices, MayAdminister
from skillgrid.api.requests import json_router
from skillgrid.batches.store import find_batch
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.problems import Conflict
from skillgrid.kit.terms import ACTIVE_STATUSES
from skillgrid.projects.store import lock_project
from skillgrid.retention.deleting import delete_work, forget_deliveries
from skillgrid.runs import store
from skillgrid.runs.blobs import sweep_blobs
from skillgrid.runs.tables import RunRow
from skillgrid.skills import store as skills
from skillgrid.skills.tables import SkillRow
from skillgrid.storage.database import Transaction
from skillgrid.storage.outages import once_more_if_disk_is_full
from skillgrid.suites.tables import SuiteRow
from skillgrid.work.tables import WorkRow

router = json_router("/v1")


@router.delete("/runs/{run_id}", status_code=204, response_class=Response, tags=["Runs"])
@once_more_if_disk_is_full
async def delete_run(run_id: str, services: AppServices, project_id: MayAdminister) -> None:
    """Delete a run that has ended, with its trials and events. Its cost stays in the usage."""
    async with services.database.write() as db:
        await lock_project(db, project_id)
        run = await store.find_run(db, project_id, run_id)
        await _refuse_if_active(db, WorkRow.id.in_([run_id, run.carrier_id]))
        await db.execute(
            update(SuiteRow).filter_by(pinned_run_id=run_id).values(pinned_run_id=None)
        )
        await delete_work(db, [run_id])
        await sweep_blobs(db, project_id)


@router.delete("/batches/{batch_id}", status_code=204, response_class=Response, tags=["Batches"])
@once_more_if_disk_is_full
async def delete_batch(batch_id: str, services: AppServices, project_id: MayAdminister) -> None:
    """Delete a batch that has ended, with its report and events. Its runs stay."""
    async with services.database.write() as db:
        await lock_project(db, project_id)
        await find_batch(db, project_id, batch_id)
        await _refuse_if_active(db, WorkRow.id == batch_id)
        await delete_work(db, [batch_id])


@router.delete("/skills/{skill_id}", status_code=204, response_class=Response, tags=["Skills"])
@once_more_if_disk_is_full
async def delete_skill(skill_id: str, services: AppServices, project_id: MayAdminister) -> None:
    """Delete a skill, with all its versions, suites and runs."""
    async with services.database.write() as db:
        await lock_project(db, project_id)
        await skills.find_version(db, project_id, skill_id)
        await _refuse_if_active(db, WorkRow.skill_id == skill_id)
        # A batch goes on needing a run that has ended.
        batches = select(WorkRow.batch_id).filter_by(skill_id=skill_id)
        await _refuse_if_active(db, WorkRow.id.in_(batches))
        await _refuse_if_competing(db, project_id, skill_id)
        await forget_deliveries(db, WorkRow.skill_id == skill_id)
        await db.execute(delete(SkillRow).filter_by(id=skill_id))
        await sweep_blobs(db, project_id)


async def _refuse_if_active(db: Transaction, runs: ColumnElement[bool]) -> None:
    if active := await db.scalar(
        select(WorkRow.id).where(runs, WorkRow.status.in_(ACTIVE_STATUSES))
    ):
        raise Conflict("run_active", f"{active} has not ended. Wait for it, or cancel it.")


async def _refuse_if_competing(db: Transaction, project_id: str, skill_id: str) -> None:
    for table in (RunRow, JobRow):
        active = select(table.id, table.plan).filter_by(project_id=project_id)
        for work_id, plan in await db.execute(active.where(table.status.in_(ACTIVE_STATUSES))):
            if plan and any(competitor.skill_id == skill_id for competitor in plan.competitors):
                detail = f"The skill is a competitor in {work_id}. Wait for that, or cancel it."
                raise Conflict("run_active", detail)
