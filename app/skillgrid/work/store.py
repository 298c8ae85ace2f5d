"""Adding and finding paid work. Once it is queued, only its Recorder changes it."""

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.kit.problems import NotFound
from skillgrid.kit.terms import RunStatus
from skillgrid.spending.schemas import Estimate, Spend
from skillgrid.storage.database import Transaction
from skillgrid.work.schemas import Progress
from skillgrid.work.tables import AnyWork, WorkRow

QUEUE = "run"


async def add_work(db: Transaction, row: WorkRow, estimate: Estimate) -> None:
    """Store new work as queued, with nothing done and nothing spent."""
    row.status = RunStatus.QUEUED
    row.estimate = estimate
    row.progress = Progress(total=estimate.trials)
    row.spend = Spend()
    db.add(row)
    await db.flush()


async def find_work(
    db: AsyncSession, project_id: str, row_class: type[AnyWork], work_id: str
) -> AnyWork:
    row = await db.scalar(select(row_class).filter_by(id=work_id, project_id=project_id))
    if row is None:
        raise NotFound(str(row_class.__mapper__.polymorphic_identity), work_id)
    return row


def events_topic(work_id: str) -> str:
    return f"events:{work_id}"


def cancel_topic(work_id: str) -> str:
    return f"cancel:{work_id}"
