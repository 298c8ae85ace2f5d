"""Accepting drift as the new normal."""

from collections.abc import Sequence

from sqlalchemy import select

from skillgrid.kit.problems import Conflict
from skillgrid.projects.store import lock_project
from skillgrid.runs.tables import DriftRecordRow, RunRow
from skillgrid.schedules.store import find_schedule, refuse_if_firing
from skillgrid.skills.store import find_by_id_or_slug
from skillgrid.storage.database import Transaction


async def accept_drift(
    db: Transaction, project_id: str, schedule_id: str, skills: Sequence[str] | None
) -> list[str]:
    """Make each latest run whose results have fallen a baseline, and return their ids."""
    await lock_project(db, project_id)
    await find_schedule(db, project_id, schedule_id)
    # A run in progress would hand on the record that it started from.
    await refuse_if_firing(db, schedule_id)
    runs = select(RunRow.id).filter_by(schedule_id=schedule_id)
    if skills is not None:
        ids = [(await find_by_id_or_slug(db, project_id, name)).skill.id for name in skills]
        runs = runs.where(RunRow.skill_id.in_(ids))
    fallen = select(DriftRecordRow).where(
        DriftRecordRow.has_fallen, DriftRecordRow.run_id.in_(runs)
    )
    rows = (await db.scalars(fallen.order_by(DriftRecordRow.run_id))).all()
    if not rows:
        raise Conflict("no_drift", "No drift is reported or suspected, so there is none to accept.")
    for row in rows:
        assert row.record is not None
        row.record, row.good_run_id, row.has_fallen = row.record.restarted(), row.run_id, False
    return [row.run_id for row in rows]
