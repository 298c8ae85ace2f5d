"""The reference run: what a run is compared with."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import JSON, Select, bindparam, func, select, type_coerce
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.cases.case import Case
from skillgrid.kit.problems import Conflict, Invalid
from skillgrid.kit.terms import Origin, RunStatus
from skillgrid.runs.schemas import Plan
from skillgrid.runs.store import find_run
from skillgrid.runs.tables import RunCaseRow, RunRow
from skillgrid.scoring.schemas import Result
from skillgrid.suites.tables import SuiteRow

# The newest few mostly settle the choice, and each that is read costs its plan and its report.
_LOOK_BACKS = (3, 100)
_REPORT = type_coerce(RunRow.report, JSON)
BINDING_FAILURES = (
    _REPORT["cells", "failed"].as_integer() - _REPORT["advisory", "failed"].as_integer()
)
ON_DEFAULT_BRANCH = type_coerce(RunRow.git, JSON)["on_default_branch"].as_boolean()


class ComparableRun(NamedTuple):
    """All that is needed of a reference, to choose it and to plan. A whole run is slow to read."""

    id: str
    skill_id: str
    version: int
    plan: Plan
    in_ci: bool
    result: str
    binding_failures: int
    parent_id: str | None
    origin: Origin | None
    suite_has_ci: bool
    """Whether CI has made any run of its suite on the default branch."""

    @property
    def skill_version(self) -> tuple[str, int]:
        return self.skill_id, self.version


Reference = RunRow | ComparableRun


class _Candidates(NamedTuple):
    runs: list[ComparableRun]
    """Newest first."""
    are_all: bool
    """If not, they are the newest of those that looking further back would give."""


def _candidates_query() -> Select[*tuple[Any, ...]]:
    shared = (
        select(func.count())
        .where(RunCaseRow.run_id == RunRow.id, RunCaseRow.key.in_(bindparam("keys")))
        .scalar_subquery()
    )
    of_suite = RunRow.suite_id == bindparam("suite_id")
    in_ci = select(RunRow.id).where(of_suite, RunRow.git.is_not(None), ON_DEFAULT_BRANCH)
    return (
        select(
            RunRow.id,
            RunRow.skill_id,
            RunRow.version,
            RunRow.plan,
            RunRow.git.is_not(None),
            _REPORT["result"].as_string(),
            BINDING_FAILURES,
            RunRow.parent_id,
            RunRow.origin,
            in_ci.correlate(None).exists(),
        )
        .where(of_suite, RunRow.kind == bindparam("kind"), RunRow.status == RunStatus.COMPLETED)
        .where(RunRow.whole_suite | (shared > bindparam("half")))
        .where(_REPORT["pass_rate", "n"].as_integer() > 0)
        .order_by(RunRow.id.desc())
        .limit(bindparam("look_back"))
    )


# Building these takes longer than running them.
_ON_ANY_BRANCH = _candidates_query()
_BUT_FOR_BRANCHES = _ON_ANY_BRANCH.where(RunRow.git.is_(None) | ON_DEFAULT_BRANCH)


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
) -> Reference | None:
    """Return the pinned run, else the last comparable run that did not fail.

    A suite with one stubborn case always fails, and its author still needs to hear what changed.
    So a failed run serves when there is no other, except in CI, where it would excuse the failure.
    """
    if suite.pinned_run_id:
        return await db.get(RunRow, suite.pinned_run_id)
    for look_back in _LOOK_BACKS:
        found = await _candidates(db, _BUT_FOR_BRANCHES, suite.id, plan, cases, look_back)
        runs = [run for run in found.runs if run.in_ci] or found.runs
        chosen = next((run for run in runs if _is_unfailed(run, in_ci=in_ci)), None)
        # A run of CI's comes first, however far back it is.
        if found.are_all or (chosen and (chosen.in_ci or not chosen.suite_has_ci)):
            break
    if chosen is None and runs and not in_ci:
        chosen = runs[0]
    if chosen is None:
        return None
    # Under this run's judge, the same answers are the fairer reference, whatever their result.
    regrades = (run for run in runs if (run.parent_id, run.origin) == (chosen.id, Origin.REGRADE))
    if chosen.plan.judge != plan.judge:
        chosen = next((run for run in regrades if run.plan.judge == plan.judge), chosen)
    return chosen


def _is_unfailed(run: ComparableRun, *, in_ci: bool) -> bool:
    if run.result == Result.FAILED:
        return False
    # Only CI's own pass excuses a failure. Another run may hold one that nobody has ruled on.
    return not (in_ci and run.binding_failures) or (run.in_ci and run.result == Result.PASSED)


async def previous_run_id(db: AsyncSession, run: RunRow, cases: Sequence[Case]) -> str | None:
    """Return the suite's last comparable run before this one, but for those that it retries."""
    if run.suite_id is None:
        return None
    for look_back in _LOOK_BACKS:
        found = await _candidates(db, _ON_ANY_BRANCH, run.suite_id, run.plan, cases, look_back)
        if (previous_id := _last_before(run, found.runs)) or found.are_all:
            break
    return previous_id


def _last_before(run: RunRow, others: Sequence[ComparableRun]) -> str | None:
    # A retry is its parent over again, so against that it would show no repair.
    retried_id = run.parent_id if run.origin is Origin.RETRY else None
    for each in others:
        if each.id == retried_id:
            retried_id = each.parent_id if each.origin is Origin.RETRY else None
        elif each.id < run.id:
            return each.id
    return None


async def _candidates(
    db: AsyncSession,
    query: Select[*tuple[Any, ...]],
    suite_id: str,
    plan: Plan,
    cases: Sequence[Case],
    look_back: int,
) -> _Candidates:
    """Return the comparable runs among the suite's latest.

    If some have all the plan's targets, or failing that any of them, only those are returned.
    """
    keys, labels = [case.key for case in cases], {target.label for target in plan.targets}
    wanted = {"suite_id": suite_id, "kind": plan.kind, "keys": keys, "half": len(keys) // 2}
    rows = (await db.execute(query, wanted | {"look_back": look_back})).all()
    by_unlikeness = defaultdict(list)
    for run in map(ComparableRun._make, rows):
        if are_comparable(run.plan, plan):
            own = {target.label for target in run.plan.targets}
            by_unlikeness[not own & labels, not own >= labels].append(run)
    with_all_targets = (False, False)
    if len(rows) == look_back < max(_LOOK_BACKS):
        return _Candidates(by_unlikeness[with_all_targets], are_all=False)
    return _Candidates(by_unlikeness[min(by_unlikeness, default=with_all_targets)], are_all=True)


def are_comparable(one: Plan, other: Plan) -> bool:
    return (
        one.rules_version == other.rules_version
        and one.arms == other.arms
        and bool(one.competitors) == bool(other.competitors)
        and one.all_in_workspace == other.all_in_workspace
        and one.has_programs == other.has_programs
    )
