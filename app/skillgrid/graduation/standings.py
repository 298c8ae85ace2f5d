"""Each case's standing, from its suite's CI runs and their reviews."""

from collections import defaultdict
from datetime import timedelta

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.comparisons.references import ON_DEFAULT_BRANCH
from skillgrid.graduation.tables import AuditRow
from skillgrid.kit.terms import Arm, Decision, Outcome
from skillgrid.runs.tables import RunCaseRow, RunRow, TrialRow
from skillgrid.scoring.graduation import (
    CiResult,
    FailedCell,
    GraduationRules,
    LastRuns,
    advisory_by_default,
    standing,
    unreviewed_failures,
    verdict_of,
)
from skillgrid.scoring.graduation_schemas import Standing
from skillgrid.settings import Settings
from skillgrid.storage.columns import now
from skillgrid.suites.tables import SuiteRow

_CellOfRun = tuple[str, str, str, Arm]
"""A run's id, a case's key, a target and an arm."""


def graduation_rules(settings: Settings) -> GraduationRules:
    return GraduationRules(
        min_runs=settings.graduation_min_runs,
        max_rate=settings.graduation_max_false_positive_rate,
        window=timedelta(days=settings.graduation_window_days),
        watch=timedelta(days=settings.graduation_watch_days),
    )


async def standings(db: AsyncSession, suite: SuiteRow, settings: Settings) -> list[Standing]:
    rules = graduation_rules(settings)
    log = select(AuditRow).filter_by(project_id=suite.project_id, suite_id=suite.id)
    last = {
        (e.case_key, e.action): e.created_at for e in await db.scalars(log.order_by(AuditRow.id))
    }
    results = await _ci_results(db, suite)
    last_runs = await _last_runs(db, suite)
    moment = now()
    found = []
    for case in suite.cases:
        graduated = last.get((case.key, Decision.GRADUATE))
        rolled_back = last.get((case.key, Decision.ROLLBACK))
        if graduated and rolled_back and rolled_back > graduated:
            graduated = None
        own = results[case.key, case.fingerprint]
        advisory, remark = case.advisory, None
        if advisory is None:
            advisory, remark = advisory_by_default(last_runs[case.key])
        reached = standing(case.key, advisory, own, graduated, rolled_back, rules, moment)
        found.append(reached.model_copy(update={"prompt": case.prompt, "remark": remark}))
    return found


async def _last_runs(db: AsyncSession, suite: SuiteRow) -> dict[str, LastRuns]:
    # A pull request may change the project's default, so its run counts only if no other does.
    in_ci = await _last_advisory(db, suite, RunRow.git.is_not(None))
    in_ci |= await _last_advisory(db, suite, ON_DEFAULT_BRANCH)
    elsewhere = await _last_advisory(db, suite, RunRow.git.is_(None))
    return {c.key: LastRuns(in_ci.get(c.key), elsewhere.get(c.key)) for c in suite.cases}


async def _last_advisory(
    db: AsyncSession, suite: SuiteRow, among: ColumnElement[bool]
) -> dict[str, bool]:
    """Return, by key, whether each case was advisory in the last of these runs to have it."""
    # A retry or a regrade has its cases as they were in an earlier run.
    last = (
        select(RunCaseRow.key, func.max(RunCaseRow.run_id).label("run_id"))
        .join(RunRow)
        .where(RunRow.suite_id == suite.id, RunRow.origin.is_(None), among)
        .group_by(RunCaseRow.key)
        .subquery()
    )
    query = select(RunCaseRow.key, RunCaseRow.advisory).join(
        last, (RunCaseRow.run_id == last.c.run_id) & (RunCaseRow.key == last.c.key)
    )
    return dict((await db.execute(query)).all())


async def _ci_results(db: AsyncSession, suite: SuiteRow) -> dict[tuple[str, str], list[CiResult]]:
    """Return the results of the suite's CI runs, oldest first, by case key and fingerprint."""
    # A retry, a regrade or a run of reused trials is the same evidence again.
    of_ci = (RunRow.suite_id == suite.id) & RunRow.git.is_not(None) & RunRow.origin.is_(None)
    runs = select(RunRow.id, RunRow.created_at, RunRow.git, RunRow.simulated, RunRow.plan)
    fresh = {run.id: run for run in await db.execute(runs.where(of_ci)) if not run.plan.reuse}
    reviews = await _reviews_of_failures(db, of_ci)
    columns = (RunCaseRow.key, RunCaseRow.fingerprint, RunCaseRow.advisory, RunCaseRow.outcomes)
    ran = select(RunCaseRow.run_id, *columns).join(RunRow).where(of_ci).order_by(RunRow.id)
    results = defaultdict(list)
    for run_id, key, fingerprint, advisory, cells in await db.execute(ran):
        run = fresh.get(run_id)
        failed = [
            FailedCell(target, arm, reviews[run_id, key, target, arm])
            for target, arm, outcome in cells or []
            if outcome is Outcome.FAILED
        ]
        passed = cells and all(outcome is Outcome.PASSED for _, _, outcome in cells)
        if run and (failed or passed):
            results[key, fingerprint].append(
                CiResult(
                    run_id,
                    run.created_at,
                    advisory,
                    run.git.on_default_branch,
                    run.simulated,
                    verdict_of(failed),
                    unreviewed_failures(run_id, failed),
                )
            )
    return results


async def _reviews_of_failures(
    db: AsyncSession, of_runs: ColumnElement[bool]
) -> defaultdict[_CellOfRun, dict[str, Outcome | None]]:
    """Return each cell's failed trials, with what a review says of each."""
    place = (TrialRow.run_id, TrialRow.case_key, TrialRow.target, TrialRow.arm)
    query = (
        select(*place, TrialRow.id, TrialRow.review)
        .join(RunRow)
        .where(of_runs, TrialRow.outcome == Outcome.FAILED, TrialRow.side.is_(None))
        .order_by(TrialRow.run_id, TrialRow.number)
    )
    reviews: defaultdict[_CellOfRun, dict[str, Outcome | None]] = defaultdict(dict)
    for run_id, key, target, arm, trial_id, review in await db.execute(query):
        said = review.outcome if review and not review.outdated else None
        reviews[run_id, key, target, arm][trial_id] = said
    return reviews
