"""Adding, finding and showing batches."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.batches.schemas import Batch, BatchPlan
from skillgrid.batches.tables import BatchRow
from skillgrid.runs.tables import RunRow
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import new_id
from skillgrid.storage.database import Transaction
from skillgrid.work.intake import Draft
from skillgrid.work.store import add_work, find_work


async def add_batch(
    db: Transaction,
    project_id: str,
    plan: BatchPlan,
    estimate: Estimate,
    metadata: dict[str, Any],
    parent_id: str | None = None,
) -> BatchRow:
    batch = BatchRow(
        id=new_id("batch"),
        project_id=project_id,
        contents=plan,
        labels=metadata,
        parent_id=parent_id,
    )
    await add_work(db, batch, estimate)
    return batch


async def add_run_of(
    db: Transaction, batch: BatchRow, draft: Draft[RunRow], own_budget_usd: float | None = None
) -> RunRow:
    """Store one of the batch's runs. Without a budget of its own, it may draw on all there is."""
    budget_usd = batch.estimate.budget_usd
    if own_budget_usd is not None:
        budget_usd = min(budget_usd, own_budget_usd)
    agreed = {"budget_usd": budget_usd, "needs_confirmation": False}
    run = await draft.add(db, draft.estimate.model_copy(update=agreed))
    run.batch_id, run.told_by_batch = batch.id, batch.contents.webhook == "batch"
    return run


async def find_batch(db: AsyncSession, project_id: str, batch_id: str) -> BatchRow:
    return await find_work(db, project_id, BatchRow, batch_id)


async def load_runs(db: AsyncSession, batch: BatchRow) -> Mapping[str, RunRow]:
    """Return the runs of its entries by id, but for any that have been deleted."""
    ids = [entry.run_id for entry in batch.contents.entries]
    return {run.id: run for run in await db.scalars(select(RunRow).where(RunRow.id.in_(ids)))}


def show_batch(batch: BatchRow) -> Batch:
    plan = batch.contents
    derived = {
        "result": batch.summary.result if batch.summary else None,
        "report": batch.summary,
        "run_ids": [entry.run_id for entry in plan.entries],
        "runs": plan.entries,
        "skipped": plan.skipped,
        "concurrency": plan.concurrency,
        "budget_usd": batch.estimate.budget_usd,
        "metadata": batch.labels,
    }
    stored = {name: getattr(batch, name) for name in Batch.model_fields.keys() - derived.keys()}
    return Batch.model_validate(stored | derived)
