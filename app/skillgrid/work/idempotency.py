"""Idempotency keys: a request that is sent twice spends once."""

import json
from dataclasses import dataclass
from datetime import timedelta
from hashlib import sha256
from typing import Annotated

from fastapi import Depends, Header, Request
from sqlalchemy import delete, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.api.dependencies import MayRun
from skillgrid.kit.problems import Conflict, Invalid
from skillgrid.runs.tables import IdempotencyRow, RunRow
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction

_KEPT_FOR = timedelta(hours=24)


@dataclass(frozen=True)
class Idempotency:
    project_id: str
    key: str | None
    fingerprint: str

    async def earlier_run(self, db: AsyncSession) -> RunRow | None:
        if self.key is None:
            return None
        query = select(IdempotencyRow).filter_by(project_id=self.project_id, key=self.key)
        row = await db.scalar(query.where(IdempotencyRow.created_at > now() - _KEPT_FOR))
        if row is None:
            return None
        if row.fingerprint != self.fingerprint:
            detail = "This Idempotency-Key was used for a different request. Use a new one."
            raise Invalid("idempotency_key_reused", detail)
        if (run := await db.get(RunRow, row.run_id)) is None:
            detail = f"This Idempotency-Key started {row.run_id}, which was deleted. Use a new one."
            raise Conflict("run_deleted", detail)
        return run

    async def remember(self, db: Transaction, run_id: str) -> None:
        if self.key is not None:
            expired = IdempotencyRow.created_at <= now() - _KEPT_FOR
            await db.execute(
                delete(IdempotencyRow).filter_by(project_id=self.project_id).where(expired)
            )
            db.add(IdempotencyRow(**vars(self), run_id=run_id))


async def _idempotency(
    request: Request,
    project_id: MayRun,
    idempotency_key: Annotated[
        str | None,
        Header(
            pattern=r"^[ -~]{1,255}$",
            description="For 24 hours, the same request with the same key gives the same run.",
        ),
    ] = None,
) -> Idempotency:
    if idempotency_key is None:
        return Idempotency(project_id, None, "")
    body = await request.json() if await request.body() else None
    asked = json.dumps([request.url.path, body or {}], sort_keys=True)
    # The IETF draft quotes its keys, and Stripe's convention does not.
    return Idempotency(project_id, idempotency_key.strip('"'), sha256(asked.encode()).hexdigest())


IdempotencyKey = Annotated[Idempotency, Depends(_idempotency)]
