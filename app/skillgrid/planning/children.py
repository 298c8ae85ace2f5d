"""Retry and regrade: a child run that starts from copies of what needs no redoing."""

from dataclasses import replace
from typing import Any

from sqlalchemy import Row, select

from skillgrid.kit.problems import Conflict
from skillgrid.kit.terms import Ending, Origin, Outcome, Role, RunStatus
from skillgrid.llm.faults import FaultCode
from skillgrid.planning.copies import ReusedTrial, copy_trials, forecast_with_seeds
from skillgrid.planning.drafting import Draft
from skillgrid.planning.plan import PlannedTrial
from skillgrid.planning.planner import with_judge
from skillgrid.prompts import VERSIONS
from skillgrid.runs import store
from skillgrid.runs.requests import RegradeRequest
from skillgrid.runs.schemas import Plan
from skillgrid.runs.tables import RunRow, TrialRow
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.spending.estimate import estimate_run
from skillgrid.spending.schemas import Estimate, Spending
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction

_INHERITED_COLUMNS = ("suite_id", "whole_suite", "reference_run_id", "symptoms", "git")


async def draft_child(
    services: Services, project_id: str, parent_id: str, request: Spending
) -> Draft:
    """A regrade if the request is one, and otherwise a retry."""
    regrade = request if isinstance(request, RegradeRequest) else None
    catalog, today = await services.catalog(project_id), now().date()
    async with services.database.read() as db:
        parent = await store.find_run(db, project_id, parent_id)
        if not parent.status.ended:
            raise Conflict("run_active", "The run has not ended. Wait for it, or cancel it.")
        if parent.job_id:
            raise Conflict("job_step", f"The run is a step of {parent.job_id}. Start another job.")
        request = request.inheriting(parent.plan.allow_unpriced)
        run = await store.load_planned(db, parent)
        resampling = run.resampling and run.resampling.not_begun()
        if resampling and regrade:
            # Confirming a regression would call the targets, so any that remain are untested.
            resampling = resampling.model_copy(update={"flips": []})
        run = replace(run, plan=_child_plan(run.plan, request), resampling=resampling)
        run = with_judge(run, catalog, today)
        query = select(
            TrialRow.number,
            TrialRow.id,
            TrialRow.ending,
            TrialRow.outcome,
            TrialRow.error,
            TrialRow.review,
        )
        rows = {row.number: row for row in await db.execute(query.filter_by(run_id=parent.id))}
        stored = ((trial, rows[trial.number]) for trial in run.trials() if trial.number in rows)
        seeds = [
            seed
            for pair in stored
            if (seed := _regraded(*pair, regrade) if regrade else _retried(*pair))
        ]
        seeded = {seed.trial.number for seed in seeds}
        fresh = [trial for trial in run.trials() if trial.number not in seeded and not regrade]
        forecasts = await forecast_with_seeds(db, run, seeds, fresh)

    if regrade:
        if not any(f.role is Role.JUDGE and f.calls for f in forecasts) and not any(
            s.review for s in seeds
        ):
            raise Conflict(
                "nothing_to_regrade", "The run has no answer to judge, and no review to apply."
            )
    elif parent.status is RunStatus.COMPLETED and not any(
        _is_unsettled(row) for row in rows.values()
    ):
        raise Conflict("nothing_to_retry", "Every trial of the run was graded.")
    estimate = estimate_run(run, forecasts, request, catalog, services.settings, today)

    async def add(db: Transaction, estimate: Estimate) -> RunRow:
        again = await store.find_run(db, project_id, parent_id)
        saved = await skills.find_version(db, project_id, *again.skill_version)
        links = {name: getattr(again, name) for name in _INHERITED_COLUMNS}
        origin = Origin.REGRADE if regrade else Origin.RETRY
        child = await store.add_run(
            db,
            project_id,
            saved,
            run,
            estimate,
            again.labels,
            parent_id=parent_id,
            origin=origin,
            **links,
        )
        await copy_trials(db, child, seeds)
        return child

    counts = {"trials": len(seeds) + len(fresh), "reused_trials": len(seeds)}
    return Draft(estimate.model_copy(update=counts), request, add)


def _is_unsettled(row: Row[*tuple[Any, ...]]) -> bool:
    unjudged = row.ending is Ending.ANSWERED and row.error is not None
    return unjudged or row.outcome in (None, Outcome.UNGRADED)


def _retried(trial: PlannedTrial, row: Row[*tuple[Any, ...]]) -> ReusedTrial | None:
    # A model that had no shell could not do what it would have done.
    lacked_shell = row.error and row.error.code is FaultCode.SHELL_OFF
    if lacked_shell or (_is_unsettled(row) and row.ending is not Ending.ANSWERED):
        return None
    return ReusedTrial(trial, row.id, grade_again=_is_unsettled(row))


def _regraded(
    trial: PlannedTrial, row: Row[*tuple[Any, ...]], request: RegradeRequest
) -> ReusedTrial:
    if request.apply_reviews and row.review:
        return ReusedTrial(trial, row.id, review=row.review)
    return ReusedTrial(
        trial, row.id, grade_again=request.judge_again and row.ending is Ending.ANSWERED
    )


def _child_plan(plan: Plan, request: Spending) -> Plan:
    changes = {"allow_unpriced": request.allow_unpriced, "prompts": VERSIONS}
    if isinstance(request, RegradeRequest) and request.judge:
        changes["judge"] = request.judge
        if plan.assistant_model == plan.judge:
            changes["assistant_model"] = request.judge
    return plan.model_copy(update=changes)
