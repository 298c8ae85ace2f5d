"""Each case's standing, from its suite's CI runs and their reviews."""

from collections import defaultdict
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.graduation.tables import AuditRow
from skillgrid.kit.terms import Arm, Decision, Outcome
from skillgrid.runs.tables import CellOutcome, RunCaseRow, RunRow, TrialRow
from skillgrid.scoring.graduation import CiResult, CiVerdict, GraduationRules, standing
from skillgrid.scoring.graduation_schemas import Standing
from skillgrid.settings import Settings
from skillgrid.storage.columns import now
from skillgrid.suites.tables import SuiteRow

_Reviews = list[tuple[str, Arm, Outcome]]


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
    moment = now()
    found = []
    for case in suite.cases:
        graduated = last.get((case.key, Decision.GRADUATE))
        rolled_back = last.get((case.key, Decision.ROLLBACK))
        if graduated and rolled_back and rolled_back > graduated:
            graduated = None
        own = results[case.key, case.fingerprint]
        # A case that does not say is what its runs' kind has made it.
        advisory = (not own or own[-1].advisory) if case.advisory is None else case.advisory
        found.append(standing(case.key, advisory, own, graduated, rolled_back, rules, moment))
    return found


async def _ci_results(db: AsyncSession, suite: SuiteRow) -> dict[tuple[str, str], list[CiResult]]:
    """Return the results of the suite's CI runs, oldest first, by case key and fingerprint."""
    # A retry, a regrade or a run of reused trials is the same evidence again.
    of_ci = (RunRow.suite_id == suite.id) & RunRow.git.is_not(None) & RunRow.origin.is_(None)
    runs = select(RunRow.id, RunRow.created_at, RunRow.git, RunRow.simulated, RunRow.plan)
    fresh = {run.id: run for run in await db.execute(runs.where(of_ci)) if not run.plan.reuse}
    reviewed = (
        select(TrialRow.run_id, TrialRow.case_key, TrialRow.target, TrialRow.arm, TrialRow.review)
        .join(RunRow)
        .where(of_ci, TrialRow.outcome == Outcome.FAILED, TrialRow.review.is_not(None))
    )
    reviews: defaultdict[tuple[str, str], _Reviews] = defaultdict(list)
    for run_id, key, target, arm, review in await db.execute(reviewed):
        if review and not review.outdated:
            reviews[run_id, key].append((target, arm, review.outcome))
    columns = (RunCaseRow.key, RunCaseRow.fingerprint, RunCaseRow.advisory, RunCaseRow.outcomes)
    ran = select(RunCaseRow.run_id, *columns).join(RunRow).where(of_ci).order_by(RunRow.id)
    results = defaultdict(list)
    for run_id, key, fingerprint, advisory, cells in await db.execute(ran):
        run = fresh.get(run_id)
        verdict = _verdict(cells or [], reviews[run_id, key])
        if run and verdict:
            results[key, fingerprint].append(
                CiResult(
                    run_id,
                    run.created_at,
                    advisory,
                    run.git.on_default_branch,
                    run.simulated,
                    verdict,
                )
            )
    return results


def _verdict(cells: list[CellOutcome], reviews: _Reviews) -> CiVerdict | None:
    """Judge a case in one CI run. One failure that a review upholds makes a true failure."""
    failing = {(target, arm) for target, arm, outcome in cells if outcome is Outcome.FAILED}
    if not failing:
        return "passed" if cells and all(cell[2] is Outcome.PASSED for cell in cells) else None
    reviewed_as = {outcome for target, arm, outcome in reviews if (target, arm) in failing}
    if Outcome.FAILED in reviewed_as:
        return "true_failure"
    return "false_positive" if reviewed_as else "unreviewed"
