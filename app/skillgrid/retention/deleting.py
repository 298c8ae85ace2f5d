"""Deleting work that has ended, whether a user or its age asks for that. Its bill stays."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, delete, select, update

from skillgrid.retention.rows import IS_SETTLED_DELIVERY
from skillgrid.storage.database import Transaction
from skillgrid.webhooks.tables import DeliveryRow
from skillgrid.work.tables import WorkRow


async def delete_work(db: Transaction, ids: Collection[str]) -> None:
    """Delete work with its trials, events and steps. A batch's runs stay."""
    await forget_deliveries(db, WorkRow.id.in_(ids))
    await db.execute(update(WorkRow).where(WorkRow.batch_id.in_(ids)).values(batch_id=None))
    await db.execute(delete(WorkRow).where(WorkRow.id.in_(ids)))


async def forget_deliveries(db: Transaction, work: ColumnElement[bool]) -> None:
    """Delete the deliveries that hold the work's scores, but for those still to be sent."""
    of_work = DeliveryRow.run_id.in_(select(WorkRow.id).where(work))
    await db.execute(delete(DeliveryRow).where(of_work, IS_SETTLED_DELIVERY))
