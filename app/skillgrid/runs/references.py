"""The reference run: what a run is compared with."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.problems import Conflict, Invalid
from skillgrid.runs.schemas import Plan
from skillgrid.runs.store import find_run
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.schemas import Result
from skillgrid.suites.tables import SuiteRow
from skillgrid.terms import RunStatus

_LOOK_BACK = 100


async def find_reference(
    db: AsyncSession, project_id: str, run_id: str, skill_id: str | None = None
) -> RunRow:
    """A run that a user has named as the reference."""
    run = await find_run(db, project_id, run_id)
    if not run.status.ended:
        raise Conflict("run_active", f"{run_id} has not ended, so nothing can be compared with it.")
    if skill_id not in (None, run.skill_id):
        raise Invalid("other_skill", f"{run_id} is a run of another skill.")
    return run


async def default_reference(
    db: AsyncSession, suite: SuiteRow, plan: Plan, selection: str | None
) -> RunRow | None:
    if suite.pinned_run_id:
        return await db.get(RunRow, suite.pinned_run_id)
    query = (
        select(RunRow)
        .filter_by(suite_id=suite.id, kind=plan.kind, status=RunStatus.COMPLETED)
        .where(RunRow.selection.is_(None) | (RunRow.selection == selection))
        .order_by(RunRow.id.desc())
    )
    return _last_like((await db.scalars(query.limit(_LOOK_BACK))).all(), plan)


def _last_like(runs: Sequence[RunRow], plan: Plan) -> RunRow | None:
    """The last that did not fail, on the same targets if there is one.

    A suite with one stubborn case always fails, and its author still needs to hear what changed.
    So a failed run serves when there is no other.
    """
    labels = {target.label for target in plan.targets}

    def unlikeness(run: RunRow) -> tuple[bool, bool, bool]:
        own = {target.label for target in run.plan.targets}
        failed = run.report is not None and run.report.result is Result.FAILED
        return not own & labels, not own >= labels, failed

    usable = (
        run for run in runs if run.plan.arms == plan.arms and run.report and run.report.pass_rate.n
    )
    return min(usable, key=unlikeness, default=None)
