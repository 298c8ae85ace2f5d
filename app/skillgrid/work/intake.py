"""Accepting paid work: the gate, the quotas and the queue."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Generic, cast

from skillgrid.projects.store import lock_project
from skillgrid.services import Services
from skillgrid.spending.gate import pass_gate
from skillgrid.spending.schemas import Estimate, Spending
from skillgrid.storage.database import Transaction
from skillgrid.work import quotas
from skillgrid.work.idempotency import Idempotency
from skillgrid.work.store import QUEUE, find_work
from skillgrid.work.tables import AnyWork, WorkRow


@dataclass(frozen=True)
class Draft(Generic[AnyWork]):
    """Work that is planned and priced. Nothing has been stored, and no model called."""

    estimate: Estimate
    spending: Spending
    add: Callable[[Transaction, Estimate], Awaitable[AnyWork]]
    """Stores it, under the estimate that the quotas allow."""


class AlreadyStarted(Exception):
    """Raised by a draft when other work answers its request. The caller is given that work."""

    def __init__(self, work_id: str) -> None:
        super().__init__(work_id)
        self.work_id = work_id


async def accept(
    services: Services,
    idempotency: Idempotency,
    make_draft: Callable[[], Awaitable[Draft[AnyWork]]],
) -> tuple[AnyWork, bool]:
    """Return the work, and whether it is new. Its row, queue entry and key commit together."""
    try:
        return await _accept(services, idempotency, make_draft)
    except AlreadyStarted as started:
        work_id = started.work_id
    async with services.database.write() as db:
        await lock_project(db, idempotency.project_id)
        if earlier := await idempotency.earlier_work(db):
            return cast(AnyWork, earlier), False
        work = await find_work(db, idempotency.project_id, WorkRow, work_id)
        await idempotency.remember(db, work_id)
    return cast(AnyWork, work), False


async def _accept(
    services: Services,
    idempotency: Idempotency,
    make_draft: Callable[[], Awaitable[Draft[AnyWork]]],
) -> tuple[AnyWork, bool]:
    # A key that is replayed came to the same route, so its work is of the same type.
    async with services.database.read() as reading:
        if earlier := await idempotency.earlier_work(reading):
            return cast(AnyWork, earlier), False
    await services.database.reserve.require_room()
    draft = await make_draft()
    pass_gate(draft.estimate, draft.spending, services.settings)
    async with services.database.write() as db:
        project = await lock_project(db, idempotency.project_id)
        if earlier := await idempotency.earlier_work(db):
            return cast(AnyWork, earlier), False
        priority = await quotas.check_queue(db, project.id, services.settings)
        row = await draft.add(db, await quotas.fit_to_month(db, project, draft.estimate))
        await idempotency.remember(db, row.id)
        await services.queue.enqueue(db, QUEUE, row.id, priority)
    return row, True
