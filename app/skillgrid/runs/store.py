"""Adding and reading runs. Once a run is queued, only its Recorder changes it."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

from sqlalchemy import Row, insert, select, update
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import undefer

from skillgrid.cases.case import Case
from skillgrid.formats.edits import with_description
from skillgrid.formats.file_map import as_bytes, from_bytes
from skillgrid.grading.checks import checks_outcome
from skillgrid.grading.known_answers import NO_SKILL
from skillgrid.kit.problems import NotFound
from skillgrid.kit.terms import Outcome, RunStatus, Side, TrialStatus
from skillgrid.planning.competitors import load_competitors
from skillgrid.planning.plan import PlannedRun
from skillgrid.runs.schemas import Run
from skillgrid.runs.tables import RunCaseRow, RunRow, SetupRow, TrialRow
from skillgrid.scoring.comparison import Results
from skillgrid.scoring.grid import Observation
from skillgrid.skills import store as skills
from skillgrid.spending.schemas import Estimate, Spend
from skillgrid.storage.columns import new_id
from skillgrid.storage.database import Transaction
from skillgrid.work.schemas import Progress

QUEUE = "run"


def trial_id(run_id: str, number: int) -> str:
    return f"trial_{run_id.partition('_')[2]}_{number}"


async def add_run(
    db: Transaction,
    project_id: str,
    saved: skills.SavedSkill | None,
    run: PlannedRun,
    estimate: Estimate,
    metadata: dict[str, Any],
    **links: Any,
) -> RunRow:
    """`links` are the columns that tie it to a suite and to other runs."""
    row = RunRow(
        id=links.pop("id", None) or new_id("job" if "job_type" in links else "run"),
        project_id=project_id,
        skill_id=saved.skill.id if saved else None,
        version=saved.version.number if saved else None,
        resampling=run.resampling,
        kind=run.plan.kind,
        status=RunStatus.QUEUED,
        plan=run.plan,
        estimate=estimate,
        labels=metadata,
        progress=Progress(total=estimate.trials),
        spend=Spend(),
        **links,
    )
    db.add(row)
    await db.flush()
    cases = [
        {
            "run_id": row.id,
            "number": n,
            "key": case.key,
            "fingerprint": case.fingerprint,
            "advisory": bool(case.advisory),
            "case": case,
        }
        for n, case in enumerate(run.cases, 1)
    ]
    if run.setup and run.plan.workspace:
        db.add(SetupRow(run_id=row.id, files={p: from_bytes(d) for p, d in run.setup.items()}))
    if cases:
        await db.execute(insert(RunCaseRow), cases)
    return row


async def find_work(
    db: AsyncSession, project_id: str, work_id: str, noun: str | None = None
) -> RunRow:
    """A run or a job. `noun` says which, if it must be one of them."""
    row = await db.scalar(select(RunRow).filter_by(id=work_id, project_id=project_id))
    if row is None or noun not in (None, "job" if row.job_type else "run"):
        raise NotFound(noun or "run", work_id)
    return row


find_run = partial(find_work, noun="run")
find_job = partial(find_work, noun="job")


async def find_trial(db: AsyncSession, project_id: str, trial_id: str) -> TrialRow:
    query = (
        select(TrialRow)
        .join(RunRow)
        .where(TrialRow.id == trial_id, RunRow.project_id == project_id)
    )
    if (row := await db.scalar(query.options(undefer(TrialRow.attempt)))) is None:
        raise NotFound("trial", trial_id)
    return row


async def save_outcomes(db: Transaction, run_id: str, side: Results) -> None:
    rows = [
        {
            "run_id": run_id,
            "number": number,
            "outcomes": [(*at, c.outcome) for at, c in cells.items()],
        }
        for number, cells in enumerate(side.by_case().values(), 1)
    ]
    await db.execute(update(RunCaseRow), rows)


async def load_cases(db: AsyncSession, run_id: str) -> Sequence[Case]:
    query = select(RunCaseRow.case).where(RunCaseRow.run_id == run_id).order_by(RunCaseRow.number)
    return (await db.scalars(query)).all()


async def load_planned(db: AsyncSession, row: RunRow) -> PlannedRun:
    skill, base_skill = NO_SKILL, None
    if row.skill_id:
        skill = await skills.load_version(db, row.project_id, row.skill_id, row.version)
    if row.skill_id and row.resampling:
        base_skill = await skills.load_version(
            db, row.project_id, row.skill_id, row.resampling.base_version
        )
    if row.plan.description is not None:
        skill = with_description(skill, row.plan.description)
    competitors = await load_competitors(db, row.project_id, row.plan.competitors)
    cases = await load_cases(db, row.id)
    setup = as_bytes(await db.scalar(select(SetupRow.files).filter_by(run_id=row.id)) or {})
    return PlannedRun(row.plan, skill, cases, row.resampling, base_skill, competitors, setup)


async def load_observations(
    db: AsyncSession, run_id: str, cases: Sequence[Case], side: Side | None = None
) -> list[Observation]:
    query = select(
        *(TrialRow.id, TrialRow.reused_from, TrialRow.attempt_cost_usd),
        *(TrialRow.input_tokens, TrialRow.output_tokens, TrialRow.latency_ms),
        TrialRow.case_key,
        TrialRow.target,
        TrialRow.arm,
        TrialRow.outcome,
        TrialRow.ending,
        TrialRow.activated,
        TrialRow.activation_source,
        TrialRow.taken_by,
        TrialRow.adherence,
        TrialRow.checks,
        TrialRow.limits_hit,
        TrialRow.error,
    ).filter_by(run_id=run_id, status=TrialStatus.FINISHED, side=side)
    by_key = {case.key: case for case in cases}
    rows = await db.execute(query.order_by(TrialRow.number))
    return [observe(row, by_key[row.case_key]) for row in rows]


def observe(trial: TrialRow | Row[*tuple[Any, ...]], case: Case) -> Observation:
    return Observation(
        case=case,
        target=trial.target,
        arm=trial.arm,
        outcome=trial.outcome or Outcome.UNGRADED,
        activated=trial.activated,
        activation_source=trial.activation_source,
        taken_by=trial.taken_by,
        adherence=trial.adherence,
        checks_outcome=checks_outcome(trial.checks, case.threshold)
        if trial.ending
        else Outcome.UNGRADED,
        lacks_answer=trial.outcome is Outcome.FAILED
        and bool(trial.ending and trial.ending.lacks_answer),
        fault=trial.error.code if trial.error else None,
        trial_id=trial.id,
        attempt_id=trial.reused_from or trial.id,
        checks=tuple((sys.intern(check.text), check.outcome) for check in trial.checks),
        weak_checks=tuple((check.text, check.weak) for check in trial.checks if check.weak),
        misquotes=sum(check.quote_found is False for check in trial.checks),
        limits_hit=tuple(trial.limits_hit),
        input_tokens=trial.input_tokens,
        output_tokens=trial.output_tokens,
        latency_ms=trial.latency_ms,
        attempt_cost_usd=trial.attempt_cost_usd,
    )


def show_run(row: RunRow) -> Run:
    derived = {
        **dict(row.plan),
        "metadata": row.labels,
        "budget_usd": row.estimate.budget_usd,
        "cost_usd": row.spend.cost_usd,
    }
    stored = {name: getattr(row, name) for name in Run.model_fields.keys() - derived.keys()}
    return Run.model_validate(stored | derived)


def events_topic(run_id: str) -> str:
    return f"events:{run_id}"


def cancel_topic(run_id: str) -> str:
    return f"cancel:{run_id}"
