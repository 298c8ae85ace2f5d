"""Stored trials, as scoring sees them."""

import asyncio
import sys
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.cases.case import Case
from skillgrid.grading.checks import checks_outcome
from skillgrid.kit.terms import Outcome, Role, Side, TrialStatus
from skillgrid.runs.tables import TrialRow
from skillgrid.scoring.grid import CheckMark, Observation


async def load_observations(
    db: AsyncSession, run_id: str, cases: Sequence[Case], side: Side | None = None
) -> list[Observation]:
    query = select(
        TrialRow.id,
        TrialRow.reused_from,
        TrialRow.attempt_cost_usd,
        TrialRow.input_tokens,
        TrialRow.output_tokens,
        TrialRow.latency_ms,
        TrialRow.case_key,
        TrialRow.target,
        TrialRow.arm,
        TrialRow.repeat,
        TrialRow.outcome,
        TrialRow.ending,
        TrialRow.ended_on_question,
        TrialRow.missing,
        TrialRow.activated,
        TrialRow.activation_source,
        TrialRow.taken_by,
        TrialRow.listed_as,
        TrialRow.adherence,
        TrialRow.checks,
        TrialRow.limits_hit,
        TrialRow.error,
        TrialRow.judge,
        TrialRow.reported_model,
        TrialRow.reported_judge,
        TrialRow.program_version,
    ).filter_by(run_id=run_id, status=TrialStatus.FINISHED, side=side)
    by_key = {case.key: case for case in cases}
    rows = (await db.execute(query.order_by(TrialRow.number))).all()
    return await asyncio.to_thread(lambda: [observe(row, by_key[row.case_key]) for row in rows])


def observe(trial: TrialRow | Row[*tuple[Any, ...]], case: Case) -> Observation:
    by_checks = checks_outcome(trial.checks, case.threshold) if trial.ending else Outcome.UNGRADED
    lacks_answer = trial.ending is not None and trial.ending.lacks_answer
    return Observation(
        case=case,
        target=trial.target,
        arm=trial.arm,
        outcome=trial.outcome or Outcome.UNGRADED,
        repeat=trial.repeat,
        activated=trial.activated,
        activation_source=trial.activation_source,
        taken_by=trial.taken_by,
        listed_as=trial.listed_as,
        adherence=trial.adherence,
        checks_outcome=by_checks,
        lacks_answer=lacks_answer and trial.outcome is Outcome.FAILED,
        ended_on_question=bool(trial.ended_on_question),
        missing=tuple(trial.missing or ()),
        fault=trial.error.name if trial.error else None,
        trial_id=trial.id,
        attempt_id=trial.reused_from or trial.id,
        checks=tuple(CheckMark(sys.intern(c.text), c.outcome, c.weight) for c in trial.checks),
        weak_checks=tuple((check.text, check.weak) for check in trial.checks if check.weak),
        misquotes=sum(check.quote_found is False for check in trial.checks),
        limits_hit=tuple(trial.limits_hit),
        input_tokens=trial.input_tokens,
        output_tokens=trial.output_tokens,
        latency_ms=trial.latency_ms,
        attempt_cost_usd=trial.attempt_cost_usd,
        judge=trial.judge,
        judge_failed=trial.error is not None and trial.error.role is Role.JUDGE,
        fault_role=trial.error.role if trial.error else None,
        reported_model=trial.reported_model,
        reported_judge=trial.reported_judge,
        program_version=trial.program_version,
    )
