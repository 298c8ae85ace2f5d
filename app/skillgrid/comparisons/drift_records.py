"""The records that scheduled runs hand on to one another, and which run follows which."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import func, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.cases.case import Case
from skillgrid.comparisons.conditions import by_same_rules, changed_conditions
from skillgrid.comparisons.references import are_comparable
from skillgrid.runs.requests import AUTO
from skillgrid.runs.schemas import Plan
from skillgrid.runs.tables import DriftRecordRow, RunCaseRow, RunRow
from skillgrid.scoring.drift.record import Record
from skillgrid.storage.database import Transaction

_LOOK_BACK = 30


class PreviousRun(NamedTuple):
    id: str
    version: int
    last_good: RunRow
    """It or an earlier run. If it was an edit that did not pass, that is of another version."""


async def previous_scheduled_run(
    db: AsyncSession,
    schedule_id: str,
    skill_id: str | None,
    version: int | None,
    suite_id: str | None,
    plan: Plan,
    cases: Sequence[Case],
) -> PreviousRun | None:
    """Return the schedule's last run of the same thing that graded anything."""
    shared_cases = (
        select(func.count())
        .where(RunCaseRow.run_id == RunRow.id, RunCaseRow.key.in_([case.key for case in cases]))
        .scalar_subquery()
    )
    query = (
        select(
            RunRow.id,
            RunRow.version,
            RunRow.plan,
            RunRow.batch_id,
            shared_cases.label("shared_cases"),
        )
        .filter_by(schedule_id=schedule_id, skill_id=skill_id, suite_id=suite_id, kind=plan.kind)
        .join(DriftRecordRow, DriftRecordRow.run_id == RunRow.id)
        .add_columns(DriftRecordRow.good_run_id)
        .where(DriftRecordRow.record.is_not(None), shared_cases > 0)
        .order_by(RunRow.id.desc())
    )
    runs = [run for run in await db.execute(query.limit(_LOOK_BACK)) if _follows(plan, run.plan)]
    if not runs:
        return None
    # One firing may run a suite in parts, or twice under other conditions.
    runs = [run for run in runs if 2 * run.shared_cases > len(cases)] or runs
    # An edit that is undone goes on from its own version's record.
    runs = [run for run in runs if run.version == version] or runs
    alike = (run for run in runs if not _unlikeness(run.plan, plan, cases))
    last_firing = (run for run in runs if run.batch_id == runs[0].batch_id)
    previous = next(alike, None) or min(last_firing, key=lambda r: _unlikeness(r.plan, plan, cases))
    last_good = await db.get(RunRow, previous.good_run_id) or await db.get(RunRow, previous.id)
    return PreviousRun(previous.id, previous.version, last_good) if last_good else None


async def load_record(db: AsyncSession, run_id: str) -> Record | None:
    return await db.scalar(select(DriftRecordRow.record).filter_by(run_id=run_id))


async def save_record(
    db: Transaction, run_id: str, record: Record, *, good_run_id: str, has_fallen: bool
) -> None:
    """Store a run's record, which takes the place of the previous run's."""
    row = await db.get_one(DriftRecordRow, run_id)
    row.record, row.good_run_id, row.has_fallen = record, good_run_id, has_fallen
    previous = update(DriftRecordRow).filter_by(run_id=row.previous_run_id)
    await db.execute(previous.values(has_fallen=False))


def _follows(plan: Plan, earlier: Plan) -> bool:
    """Say whether a fall between them could be drift, and not the work of an upgrade of ours."""
    labels = {target.label for target in earlier.targets}
    return (
        any(target.label in labels for target in plan.targets)
        and are_comparable(earlier, plan)
        and by_same_rules(earlier, plan)
        and earlier.prompts.get("judge") == plan.prompts.get("judge")
    )


def _unlikeness(earlier: Plan, plan: Plan, cases: Sequence[Case]) -> int:
    """Count the conditions that differ, of those that a request sets."""
    targets = [target.model_copy(update={"program_version": None}) for target in earlier.targets]
    judge = AUTO if plan.judge == AUTO else earlier.judge or plan.judge
    as_asked = earlier.model_copy(update={"targets": targets, "judge": judge})
    return len(changed_conditions(as_asked, plan, cases))
