"""Finding and showing runs, and their cases and trials."""

from collections.abc import Sequence

from sqlalchemy import insert, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.cases.case import Case
from skillgrid.kit.problems import NotFound
from skillgrid.runs.schemas import Run
from skillgrid.runs.tables import WITH_ATTEMPT, RunCaseRow, RunRow, TrialRow
from skillgrid.scoring.comparison import Results
from skillgrid.storage.database import Transaction
from skillgrid.work.store import find_work
from skillgrid.work.tables import WorkRow


def trial_id(run_id: str, number: int) -> str:
    return f"trial_{run_id.partition('_')[2]}_{number}"


async def find_run(db: AsyncSession, project_id: str, run_id: str) -> RunRow:
    return await find_work(db, project_id, RunRow, run_id)


async def find_trial(db: AsyncSession, project_id: str, trial_id: str) -> TrialRow:
    query = (
        select(TrialRow)
        .join(WorkRow)
        .where(TrialRow.id == trial_id, WorkRow.project_id == project_id)
    )
    if (row := await db.scalar(query.options(WITH_ATTEMPT))) is None:
        raise NotFound("trial", trial_id)
    return row


async def save_outcomes(db: Transaction, run_id: str, results: Results) -> None:
    rows = [
        {
            "run_id": run_id,
            "number": number,
            "outcomes": [(*at, c.outcome) for at, c in cells.items()],
        }
        for number, cells in enumerate(results.by_case().values(), 1)
    ]
    await db.execute(update(RunCaseRow), rows)


async def freeze_cases(db: Transaction, work_id: str, cases: Sequence[Case]) -> None:
    """Store a copy of the cases, which a suite's later edits do not reach."""
    rows = [
        {
            "run_id": work_id,
            "number": number,
            "key": case.key,
            "fingerprint": case.fingerprint,
            "advisory": bool(case.advisory),
            "case": case,
        }
        for number, case in enumerate(cases, 1)
    ]
    if rows:
        await db.execute(insert(RunCaseRow), rows)


async def load_cases(db: AsyncSession, run_id: str) -> Sequence[Case]:
    query = select(RunCaseRow.case).where(RunCaseRow.run_id == run_id).order_by(RunCaseRow.number)
    return (await db.scalars(query)).all()


def show_run(row: RunRow) -> Run:
    derived = {
        **dict(row.plan),
        "metadata": row.labels,
        "job_id": row.owner_id,
        "budget_usd": row.estimate.budget_usd,
        "cost_usd": row.cost_usd,
    }
    stored = {name: getattr(row, name) for name in Run.model_fields.keys() - derived.keys()}
    return Run.model_validate(stored | derived)
