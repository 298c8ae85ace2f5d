"""The rows that a prune removes, and how large they are."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any

from sqlalchemy import (
    JSON,
    ColumnElement,
    LargeBinary,
    Text,
    cast,
    exists,
    func,
    literal,
    select,
)
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.events.batch_events import BatchProgressed
from skillgrid.events.schemas import TrialAnswered, TrialFinished, TrialStarted
from skillgrid.retention.schemas import Removal
from skillgrid.runs.blobs import is_unused
from skillgrid.runs.tables import (
    BlobRow,
    BlobUseRow,
    DriftRecordRow,
    RunCaseRow,
    SetupRow,
    TrialRow,
)
from skillgrid.storage.columns import Table
from skillgrid.webhooks.schemas import DeliveryStatus
from skillgrid.webhooks.tables import DeliveryRow, WebhookRow
from skillgrid.work.events import RunWaiting
from skillgrid.work.journal_changes import JOURNAL_TABLES
from skillgrid.work.tables import CommandRow, EventRow, ReplyRow, WorkRow

WorkTable = type[EventRow] | type[ReplyRow] | type[CommandRow]

_IDS_AT_ONCE = 100
_OF_A_RUN = (TrialRow, RunCaseRow, SetupRow, DriftRecordRow)
_OF_ANY_WORK: tuple[WorkTable, ...] = (EventRow, *JOURNAL_TABLES)
# The others stay, so that a stream still begins, gives the result and ends.
_PASSING_EVENTS = (TrialStarted, TrialAnswered, TrialFinished, RunWaiting, BatchProgressed)
IS_PASSING_EVENT = EventRow.type.in_([event.type_name() for event in _PASSING_EVENTS])
IS_SETTLED_DELIVERY = DeliveryRow.status != DeliveryStatus.PENDING


def in_groups(ids: Iterable[str], size: int = _IDS_AT_ONCE) -> Iterator[list[str]]:
    remaining = iter(ids)
    while group := list(islice(remaining, size)):
        yield group


async def ended_work_with(
    db: AsyncSession,
    project_id: str,
    before: datetime,
    table: WorkTable,
    which: ColumnElement[bool],
) -> list[str]:
    """Return the ids of the work that ended by then, and that has such rows."""
    query = select(WorkRow.id).where(
        WorkRow.project_id == project_id,
        WorkRow.finished_at <= before,
        exists().where(table.work_id == WorkRow.id, which),
    )
    return list(await db.scalars(query))


async def old_deliveries(
    db: AsyncSession, project_id: str, before: datetime, but_of: Collection[str]
) -> list[str]:
    query = select(DeliveryRow.id, DeliveryRow.run_id).join(WebhookRow)
    query = query.where(
        WebhookRow.project_id == project_id, IS_SETTLED_DELIVERY, DeliveryRow.created_at <= before
    )
    return [row.id for row in await db.execute(query) if row.run_id not in but_of]


async def unused_blobs(db: AsyncSession, project_id: str, without: Collection[str]) -> list[str]:
    """Return the digests of the blobs that no work would use, if that of these ids were gone."""
    own = select(BlobRow.digest).filter_by(project_id=project_id)
    unused = list(await db.scalars(own.where(is_unused(project_id))))
    theirs: set[str] = set()
    for ids in in_groups(without):
        theirs.update(await db.scalars(select(BlobUseRow.digest).where(BlobUseRow.run_id.in_(ids))))
    uses = select(BlobUseRow.digest, BlobUseRow.run_id).join(WorkRow)
    for digests in in_groups(theirs):
        found = await db.execute(
            uses.where(WorkRow.project_id == project_id, BlobUseRow.digest.in_(digests))
        )
        unused += set(digests) - {digest for digest, run_id in found if run_id not in without}
    return unused


async def measure(db: AsyncSession, table: type[Table], *where: ColumnElement[bool]) -> Removal:
    size: ColumnElement[Any] = literal(0)
    for column in table.__table__.columns:
        if isinstance(
            getattr(column.type, "impl_instance", column.type), Text | JSON | LargeBinary
        ):
            size += func.coalesce(_stored_bytes(db, column), 0)
    query = select(func.count(), func.sum(size)).select_from(table.__table__).where(*where)
    count, size_bytes = (await db.execute(query)).one()
    return Removal(count=count, size_bytes=size_bytes or 0)


async def measure_work(db: AsyncSession, ids: Collection[str]) -> Removal:
    """Count the work, and add up all that goes with it but its files."""
    total = await measure(db, WorkRow, WorkRow.__table__.c.id.in_(ids))
    parts = [
        await measure(db, DeliveryRow, DeliveryRow.run_id.in_(ids), IS_SETTLED_DELIVERY),
        *[await measure(db, table, table.run_id.in_(ids)) for table in _OF_A_RUN],
        *[await measure(db, table, table.work_id.in_(ids)) for table in _OF_ANY_WORK],
    ]
    return total + Removal(size_bytes=sum(part.size_bytes for part in parts))


def _stored_bytes(db: AsyncSession, column: ColumnElement[Any]) -> ColumnElement[int]:
    if db.get_bind().dialect.name == "postgresql":
        return func.pg_column_size(column)
    return func.length(cast(column, LargeBinary))
