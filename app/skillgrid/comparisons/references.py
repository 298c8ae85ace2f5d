"""The reference run: what a run is compared with."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import JSON, func, select, type_coerce
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.cases.case import Case
from skillgrid.kit.problems import Conflict, Invalid
from skillgrid.kit.terms import Origin, RunStatus
from skillgrid.runs.schemas import Plan
from skillgrid.runs.store import find_run
from skillgrid.runs.tables import RunCaseRow, RunRow
from skillgrid.scoring.schemas import Result
from skillgrid.suites.tables import SuiteRow

_LOOK_BACK = 100
ON_DEFAULT_BRANCH = type_coerce(RunRow.git, JSON)["on_default_branch"].as_boolean()
_REPORT = type_coerce(RunRow.report, JSON)


class ComparableRun(NamedTuple):
    """All that the choice of a reference turns on. Whole runs would be slow to read."""

    id: str
    plan: Plan
    in_ci: bool
    result: str
    binding_failures: int
    parent_id: str | None
    origin: Origin | None


async def find_reference(
    db: AsyncSession, project_id: str, run_id: str, skill_id: str | None = None
) -> RunRow:
    """Return the run that a user has named as the reference, if it can be one."""
    run = await find_run(db, project_id, run_id)
    if not run.status.ended:
        raise Conflict("run_active", f"{run_id} has not ended, so nothing can be compared with it.")
    if skill_id not in (None, run.skill_id):
        raise Invalid("other_skill", f"{run_id} is a run of another skill.")
    return run


async def default_reference(
    db: AsyncSession, suite: SuiteRow, plan: Plan, cases: Sequence[Case], *, in_ci: bool
) -> RunRow | None:
    """Return the pinned run, else the last comparable run that did not fail.

    A suite with one stubborn case always fails, and its author still needs to hear what changed.
    So a failed run serves when there is no other, except in CI, where it would excuse the failure.
    """
    if suite.pinned_run_id:
        return await db.get(RunRow, suite.pinned_run_id)
    runs = await comparable_runs(db, suite.id, plan, cases, skip_branches=True)
    runs = [run for run in runs if run.in_ci] or runs
    unfailed = (run for run in runs if run.result != Result.FAILED)
    if in_ci:
        # Only CI's own pass excuses a failure. Another run may hold one that nobody has ruled on.
        unfailed = (
            r for r in unfailed if not r.binding_failures or (r.in_ci and r.result == Result.PASSED)
        )
    chosen = next(unfailed, runs[0] if runs and not in_ci else None)
    if chosen is None:
        return None
    # Under this run's judge, the same answers are the fairer reference, whatever their result.
    regrades = (run for run in runs if (run.parent_id, run.origin) == (chosen.id, Origin.REGRADE))
    if chosen.plan.judge != plan.judge:
        chosen = next((run for run in regrades if run.plan.judge == plan.judge), chosen)
    return await db.get(RunRow, chosen.id)


async def previous_run_id(db: AsyncSession, run: RunRow, cases: Sequence[Case]) -> str | None:
    """Return the suite's last comparable run before this one, but for those that it retries."""
    if run.suite_id is None:
        return None
    # A retry is its parent over again, so against that it would show no repair.
    retried_id = run.parent_id if run.origin is Origin.RETRY else None
    for each in await comparable_runs(db, run.suite_id, run.plan, cases):
        if each.id == retried_id:
            retried_id = each.parent_id if each.origin is Origin.RETRY else None
        elif each.id < run.id:
            return each.id
    return None


async def comparable_runs(
    db: AsyncSession,
    suite_id: str,
    plan: Plan,
    cases: Sequence[Case],
    *,
    skip_branches: bool = False,
) -> list[ComparableRun]:
    """Return the suite's comparable runs, newest first.

    If some have all the plan's targets, or failing that any of them, only those are returned.
    """
    keys, labels = [case.key for case in cases], {target.label for target in plan.targets}
    shared = (
        select(func.count())
        .where(RunCaseRow.run_id == RunRow.id, RunCaseRow.key.in_(keys))
        .scalar_subquery()
    )
    query = (
        select(
            RunRow.id,
            RunRow.plan,
            RunRow.git.is_not(None),
            _REPORT["result"].as_string(),
            _REPORT["cells", "failed"].as_integer() - _REPORT["advisory", "failed"].as_integer(),
            RunRow.parent_id,
            RunRow.origin,
        )
        .filter_by(suite_id=suite_id, kind=plan.kind, status=RunStatus.COMPLETED)
        .where(RunRow.whole_suite | (shared > len(keys) // 2))
        .where(_REPORT["pass_rate", "n"].as_integer() > 0)
        .order_by(RunRow.id.desc())
    )
    if skip_branches:
        query = query.where(RunRow.git.is_(None) | ON_DEFAULT_BRANCH)
    by_unlikeness = defaultdict(list)
    for run in map(ComparableRun._make, await db.execute(query.limit(_LOOK_BACK))):
        if are_comparable(run.plan, plan):
            own = {target.label for target in run.plan.targets}
            by_unlikeness[not own & labels, not own >= labels].append(run)
    return by_unlikeness[min(by_unlikeness, default=(False, False))]


def are_comparable(one: Plan, other: Plan) -> bool:
    return (
        one.rules_version == other.rules_version
        and one.arms == other.arms
        and bool(one.competitors) == bool(other.competitors)
        and one.all_in_workspace == other.all_in_workspace
        and one.has_programs == other.has_programs
    )
