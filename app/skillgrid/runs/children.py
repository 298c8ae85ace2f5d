"""Retry and regrade: a child run that starts from copies of what needs no redoing."""

from dataclasses import replace

from sqlalchemy import JSON, ColumnElement, String, case, cast, insert, literal, null, select, true

from skillgrid.attempts.attempt import Attempt
from skillgrid.problems import Conflict
from skillgrid.prompts import VERSIONS
from skillgrid.runs import store
from skillgrid.runs.estimate import estimate_run
from skillgrid.runs.forecast import forecast, forecast_verdict
from skillgrid.runs.intake import Draft
from skillgrid.runs.plan import PlannedRun
from skillgrid.runs.planning import with_judge
from skillgrid.runs.requests import RegradeRequest, Spending
from skillgrid.runs.schemas import Estimate, Plan
from skillgrid.runs.tables import RunRow, TrialRow
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.terms import Ending, Origin, Outcome, TrialStatus

_ANSWERED = TrialRow.ending.is_not_distinct_from(Ending.ANSWERED)
# For each origin: the trials that the child copies, and those of them that it judges again.
_RULES: dict[Origin, tuple[ColumnElement[bool], ColumnElement[bool]]] = {
    Origin.RETRY: (
        _ANSWERED | (TrialRow.outcome != Outcome.UNGRADED),
        _ANSWERED & TrialRow.error.is_not(None),
    ),
    Origin.REGRADE: (true(), _ANSWERED),
}
_INHERITED_COLUMNS = ("suite_id", "selection", "reference_run_id", "simulated")
_GRADE_COLUMNS = ("outcome", "reason", "adherence", "reasoning", "error")


async def draft_child(
    services: Services, project_id: str, parent_id: str, origin: Origin, request: Spending
) -> Draft:
    copied, judged_again = _RULES[origin]
    async with services.database.read() as db:
        parent = await store.find_run(db, project_id, parent_id)
        if not parent.status.ended:
            raise Conflict("run_active", "The run has not ended. Wait for it, or cancel it.")
        run = await store.load_planned(db, parent)
        trials = select(TrialRow.number).filter_by(run_id=parent.id)
        kept = set(await db.scalars(trials.where(copied)))
        answers = trials.add_columns(TrialRow.activated, TrialRow.output).where(judged_again)
        attempts = {
            number: Attempt(
                ending=Ending.ANSWERED, fired=bool(fired), output=output or "", transcript=[]
            )
            for number, fired, output in await db.execute(answers)
        }
    fresh = [t for t in run.trials() if t.number not in kept and origin is Origin.RETRY]
    if origin is Origin.RETRY and not (fresh or attempts):
        raise Conflict("nothing_to_retry", "Every trial of the run was graded.")
    answered = [trial for trial in run.trials() if trial.number in attempts]
    if origin is Origin.REGRADE and not any(
        run.grader(t).rubric(attempts[t.number]) for t in answered
    ):
        raise Conflict("nothing_to_regrade", "The run has no answer that a judge grades.")

    catalog, today = await services.catalog(project_id), now().date()
    if parent.plan.allow_unpriced and "allow_unpriced" not in request.model_fields_set:
        request = request.model_copy(update={"allow_unpriced": True})
    run = with_judge(replace(run, plan=_child_plan(run.plan, request)), catalog, today)
    forecasts = [each async for each in forecast(run, fresh)]
    forecasts += [forecast_verdict(run, trial, attempts[trial.number]) for trial in answered]
    estimate = estimate_run(run, forecasts, request, catalog, services.settings, today)

    async def add(db: Transaction, estimate: Estimate) -> RunRow:
        return await _add_child(
            db, await store.find_run(db, project_id, parent_id), origin, run, estimate
        )

    return Draft(estimate.model_copy(update={"trials": len(kept) + len(fresh)}), request, add)


def _child_plan(plan: Plan, request: Spending) -> Plan:
    changes = {"allow_unpriced": request.allow_unpriced, "prompts": VERSIONS}
    if isinstance(request, RegradeRequest) and request.judge:
        changes["judge"] = request.judge
        if plan.assistant_model == plan.judge:
            changes["assistant_model"] = request.judge
    return plan.model_copy(update=changes)


async def _add_child(
    db: Transaction, parent: RunRow, origin: Origin, run: PlannedRun, estimate: Estimate
) -> RunRow:
    saved = await skills.find_version(db, parent.project_id, parent.skill_id, parent.version)
    inherited = {name: getattr(parent, name) for name in _INHERITED_COLUMNS}
    child = await store.add_run(
        db, saved, run, estimate, parent.labels, parent_id=parent.id, origin=origin, **inherited
    )

    copied, judged_again = _RULES[origin]
    columns = dict(TrialRow.__table__.columns.items())
    values = {
        **columns,
        **{name: case((judged_again, null()), else_=columns[name]) for name in _GRADE_COLUMNS},
        "checks": case((judged_again, literal([], JSON)), else_=TrialRow.checks),
        "id": literal(store.trial_id_prefix(child.id)) + cast(TrialRow.number, String),
        "run_id": literal(child.id),
        "reused_from": TrialRow.id,
        "status": literal(TrialStatus.QUEUED.value),
        "cost_usd": literal(0.0),
        "judge_cost_usd": literal(0.0),
    }
    copies = select(*values.values()).where(TrialRow.run_id == parent.id, copied)
    await db.execute(insert(TrialRow).from_select(list(values), copies))
    return child
