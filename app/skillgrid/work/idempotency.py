"""Idempotency keys: a request that is sent twice spends once."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.kit.problems import Conflict, Invalid
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.work.tables import IdempotencyRow, WorkRow

_KEPT_FOR = timedelta(hours=24)


@dataclass(frozen=True)
class Idempotency:
    project_id: str
    key: str | None
    fingerprint: str

    async def earlier_work(self, db: AsyncSession) -> WorkRow | None:
        if self.key is None:
            return None
        query = select(IdempotencyRow).filter_by(project_id=self.project_id, key=self.key)
        row = await db.scalar(query.where(IdempotencyRow.created_at > now() - _KEPT_FOR))
        if row is None:
            return None
        if row.fingerprint != self.fingerprint:
            detail = "This Idempotency-Key was used for a different request. Use a new one."
            raise Invalid("idempotency_key_reused", detail)
        if (work := await db.get(WorkRow, row.work_id)) is None:
            detail = (
                f"This Idempotency-Key started {row.work_id}, which was deleted. Use a new one."
            )
            raise Conflict("run_deleted", detail)
        return work

    async def remember(self, db: Transaction, work_id: str) -> None:
        if self.key is not None:
            expired = IdempotencyRow.created_at <= now() - _KEPT_FOR
            await db.execute(
                delete(IdempotencyRow).filter_by(project_id=self.project_id).where(expired)
            )
            db.add(IdempotencyRow(**vars(self), work_id=work_id))
