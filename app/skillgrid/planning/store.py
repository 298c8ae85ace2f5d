"""Storing a planned run, and loading it again."""

from typing import Any

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.formats.edits import with_description
from skillgrid.formats.file_map import as_bytes, from_bytes
from skillgrid.grading.known_answers import NO_SKILL
from skillgrid.planning.competitors import load_competitors
from skillgrid.planning.plan import PlannedRun
from skillgrid.runs.schemas import Plan, Resampling
from skillgrid.runs.store import freeze_cases, load_cases
from skillgrid.runs.tables import RunRow, SetupRow
from skillgrid.skills import store as skills
from skillgrid.skills.store import SavedSkill
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import new_id
from skillgrid.storage.database import Transaction
from skillgrid.work.store import add_work
from skillgrid.work.tables import WorkRow


async def add_run(
    db: Transaction,
    saved: SavedSkill,
    run: PlannedRun,
    estimate: Estimate,
    metadata: dict[str, Any],
    **links: Any,
) -> RunRow:
    """Store a run as queued. `links` are the columns that tie it to a suite and to other work."""
    row = RunRow(
        id=links.pop("id", None) or new_id("run"),
        project_id=saved.skill.project_id,
        skill_id=saved.skill.id,
        version=saved.version.number,
        kind=run.plan.kind,
        plan=run.plan,
        resampling=run.resampling,
        labels=metadata,
        **links,
    )
    await add_work(db, row, estimate)
    await freeze_inputs(db, row.id, run)
    return row


async def freeze_inputs(db: Transaction, work_id: str, run: PlannedRun) -> None:
    """Store a copy of the cases and the overlay, which a suite's later edits do not reach."""
    await freeze_cases(db, work_id, run.cases)
    if run.setup:
        files = {path: from_bytes(data) for path, data in run.setup.items()}
        db.add(SetupRow(run_id=work_id, files=files))


async def load_planned(
    db: AsyncSession, row: WorkRow, plan: Plan, resampling: Resampling | None = None
) -> PlannedRun:
    """Return the plan together with the skill, cases and overlay that were stored for `row`."""
    skill, base_skill = NO_SKILL, None
    if row.skill_id:
        skill = await skills.load_version(db, row.project_id, row.skill_id, row.version)
    if row.skill_id and resampling:
        base_skill = await skills.load_version(
            db, row.project_id, row.skill_id, resampling.base_version
        )
    if plan.description is not None:
        skill = with_description(skill, plan.description)
    competitors = await load_competitors(db, row.project_id, plan.competitors)
    cases = await load_cases(db, row.id)
    setup = as_bytes(await db.scalar(select(SetupRow.files).filter_by(run_id=row.id)) or {})
    return PlannedRun(plan, skill, cases, resampling, base_skill, competitors, setup)
