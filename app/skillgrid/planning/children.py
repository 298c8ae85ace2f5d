"""Retry and regrade: a child run that starts from copies of what needs no redoing."""

import asyncio
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.attempts.clients import CLIENTS
from skillgrid.connections.catalog import Catalog
from skillgrid.grading.grade import GRADED_ENDINGS
from skillgrid.kit.problems import Conflict, Invalid
from skillgrid.kit.terms import Ending, Origin, Outcome, Role, RunStatus
from skillgrid.llm.faults import FaultCause, FaultCode
from skillgrid.planning.copies import ReusedTrial, copy_trials, fresh_trials
from skillgrid.planning.estimate import estimate_run
from skillgrid.planning.forecast import forecast_run
from skillgrid.planning.history import load_history
from skillgrid.planning.limits import check_until_decided
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.planning.planner import with_judge
from skillgrid.planning.programs import with_programs
from skillgrid.planning.store import add_run, load_planned
from skillgrid.prompts import VERSIONS
from skillgrid.runs.requests import RegradeRequest, RetryRequest
from skillgrid.runs.schemas import Plan, Target
from skillgrid.runs.store import find_run
from skillgrid.runs.tables import RunRow, TrialRow
from skillgrid.scoring.round_schemas import Stop
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.spending.forecast import Forecast
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.work.intake import Draft

_INHERITED_COLUMNS = ("suite_id", "whole_suite", "reference_run_id", "theme_cells", "git")
# A model that met one of these could not do what it would have done.
_LACKS = (FaultCode.SHELL_OFF, FaultCause.MISSING_DEPENDENCY)

_StoredTrial = Row[*tuple[Any, ...]]


@dataclass(frozen=True)
class Child:
    run: PlannedRun
    reused: list[ReusedTrial]
    fresh: list[PlannedTrial]
    forecasts: list[Forecast]

    @property
    def calls_the_judge(self) -> bool:
        return any(each.role is Role.JUDGE and each.calls for each in self.forecasts)


async def plan_child(
    db: AsyncSession, catalog: Catalog, parent: RunRow, request: RetryRequest | RegradeRequest
) -> Child:
    resampling = parent.resampling
    if resampling and isinstance(request, RegradeRequest):
        resampling = resampling.not_begun()
    run = await load_planned(db, parent, _child_plan(parent.plan, request), resampling)
    run = with_judge(run, catalog, now().date())

    rows = await _load_trials(db, parent.id)
    stored = [(trial, rows[trial.number]) for trial in run.all_trials() if trial.number in rows]
    if isinstance(request, RegradeRequest):
        # Rounds would call the targets, so any doubt that remains is left untested.
        run = replace(run, makes_rounds=False)
        reused = [_regraded(trial, row, request) for trial, row in stored]
        fresh = []
    else:
        reused = [
            ReusedTrial(trial, row.id, grade_again=_is_unsettled(row))
            for trial, row in stored
            if not (_needs_another_attempt(row) or _client_has_changed(trial.target, parent.plan))
        ]
        fresh = fresh_trials(run, reused)
    history = await load_history(db, catalog, parent.skill_id, run)
    # A report quotes this price before its own diagnosis is made, which must not then change it.
    history = replace(history, like_runs=())
    return Child(run, reused, fresh, await forecast_run(db, run, history, reused, fresh))


async def draft_child(
    services: Services, project_id: str, parent_id: str, request: RetryRequest | RegradeRequest
) -> Draft[RunRow]:
    regrade = isinstance(request, RegradeRequest)
    catalog = await services.catalog(project_id)
    async with services.database.read() as db:
        parent = await find_run(db, project_id, parent_id)
        if not parent.status.ended:
            raise Conflict("run_active", "The run has not ended. Wait for it, or cancel it.")
        if parent.owner_id:
            detail = f"The run is a step of {parent.owner_id}. Start another job."
            raise Conflict("job_step", detail)
        request = request.inheriting(parent.plan.allow_unpriced)
        planned = await plan_child(db, catalog, parent, request)
        more_to_do = not regrade and await has_more_to_do(db, parent)
    run, reused = planned.run, planned.reused

    check_until_decided(run.plan)
    if run.plan.until_decided and run.resampling and run.resampling.stored_side:
        detail = "until_decided is not for drift, whose earlier side cannot be sampled again."
        raise Invalid("invalid_request", detail)
    if regrade:
        if not (planned.calls_the_judge or any(each.review for each in reused)):
            detail = "The run has no answer to judge, and no review to apply."
            raise Conflict("nothing_to_regrade", detail)
    elif not more_to_do and run.plan.margin in (None, parent.plan.margin):
        raise Conflict("nothing_to_retry", "Every trial of the run was graded.")
    if planned.fresh or (run.makes_rounds and (run.resampling or run.adds_repeats)):
        run = await with_programs(run, services, catalog)
    estimate = await asyncio.to_thread(
        estimate_run, run, planned.forecasts, request, catalog, services.settings
    )

    async def add(db: Transaction, estimate: Estimate) -> RunRow:
        again = await find_run(db, project_id, parent_id)
        child = await add_run(
            db,
            await skills.find_version(db, project_id, *again.skill_version),
            run,
            estimate,
            again.labels,
            parent_id=parent_id,
            origin=Origin.REGRADE if regrade else Origin.RETRY,
            **{name: getattr(again, name) for name in _INHERITED_COLUMNS},
        )
        await copy_trials(db, child, reused)
        return child

    counts = {"trials": len(reused) + len(planned.fresh), "reused_trials": len(reused)}
    return Draft(estimate.model_copy(update=counts), request, add)


async def has_more_to_do(db: AsyncSession, run: RunRow) -> bool:
    """Say whether a run that has ended left anything ungraded, unfinished or undecided."""
    if run.status is not RunStatus.COMPLETED or run.progress.ungraded or run.report is None:
        return True
    rounds = run.report.until_decided
    if rounds and rounds.stop is Stop.UNDECIDED:
        return True
    if any(reason.code == "regression_untested" for reason in run.report.reasons):
        return True
    trials = await _load_trials(db, run.id)
    return any(_is_unsettled(row) and not _needs_another_attempt(row) for row in trials.values())


async def _load_trials(db: AsyncSession, run_id: str) -> dict[int, _StoredTrial]:
    query = select(
        TrialRow.number,
        TrialRow.id,
        TrialRow.ending,
        TrialRow.outcome,
        TrialRow.error,
        TrialRow.review,
    )
    return {row.number: row for row in await db.execute(query.filter_by(run_id=run_id))}


def _is_unsettled(row: _StoredTrial) -> bool:
    unjudged = row.ending is Ending.ANSWERED and row.error is not None
    return unjudged or row.outcome in (None, Outcome.UNGRADED)


def _needs_another_attempt(row: _StoredTrial) -> bool:
    lacked_means = row.error is not None and row.error.name in _LACKS
    return lacked_means or (_is_unsettled(row) and row.ending is not Ending.ANSWERED)


def _regraded(trial: PlannedTrial, row: _StoredTrial, request: RegradeRequest) -> ReusedTrial:
    if request.apply_reviews and row.review and not row.review.outdated:
        return ReusedTrial(trial, row.id, review=row.review)
    grade_again = request.judge_again and row.ending in GRADED_ENDINGS
    return ReusedTrial(trial, row.id, grade_again=grade_again)


def _client_has_changed(target: Target, plan: Plan) -> bool:
    return not target.program and plan.prompts.get(target.client) != VERSIONS.get(target.client)


def _child_plan(plan: Plan, request: RetryRequest | RegradeRequest) -> Plan:
    prompts = dict(VERSIONS)
    if isinstance(request, RegradeRequest):
        # Its attempts are the parent's.
        prompts |= {name: version for name, version in plan.prompts.items() if name in CLIENTS}
    changes = {"allow_unpriced": request.allow_unpriced, "prompts": prompts}
    if isinstance(request, RetryRequest):
        # Trials that stopped when they looked good must go on being tested as such.
        changes["until_decided"] = plan.until_decided or request.until_decided
        changes["detect_change"] = request.detect_change or plan.detect_change
    elif request.judge:
        changes |= {"judge": request.judge, "auto_judge": None}
        if plan.assistant_model == plan.judge:
            changes["assistant_model"] = request.judge
    return plan.model_copy(update=changes)
