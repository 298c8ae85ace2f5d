"""The one writer of work that is under way.

Changes and their events are handed over without waiting, and are committed in groups, in
order. Every commit checks the lease, so a worker that has been replaced writes nothing.
"""

import asyncio
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, Generic

import structlog
from sqlalchemy import ColumnElement, bindparam, func, insert, inspect, select, update

from skillgrid.kit.terms import ACTIVE_STATUSES, RunStatus
from skillgrid.services import Services
from skillgrid.spending.schemas import Spend
from skillgrid.storage.columns import Table, now
from skillgrid.storage.database import Transaction
from skillgrid.storage.outages import through_outages
from skillgrid.storage.queue_driver import LeaseLost
from skillgrid.storage.signals import Watch
from skillgrid.storage.sqlite_driver import brief_statements
from skillgrid.work.bill import Settlement, settle_if_open, write_lines
from skillgrid.work.events import WorkEvent
from skillgrid.work.journal_changes import JournalChanges
from skillgrid.work.store import events_topic
from skillgrid.work.tables import AnyWork, EventRow, WorkRow

log = structlog.get_logger(__name__)

# Between commits, unless one is waited for. A commit costs about as much CPU as a call.
_REST_SECONDS = 0.05
# A trial's end is followed at once by the next one's call, which should not wait for two commits.
_LINGER_SECONDS = 0.01

# Building a statement takes longer than running it.
_WORK = Table.metadata.tables[WorkRow.__tablename__]
_ADVANCE = update(_WORK).where(
    _WORK.c.id == bindparam("its_id"),
    _WORK.c.lease == bindparam("its_lease"),
    _WORK.c.revision == bindparam("its_revision"),
)
_ADD_EVENTS = insert(EventRow)

_Values = dict[str, Any]


@dataclass
class _Changes:
    """What one transaction will write."""

    work: _Values = field(default_factory=dict)
    rows: defaultdict[type[Table], dict[object, _Values]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    holds: list[_Values] = field(default_factory=list)
    settlements: list[Settlement] = field(default_factory=list)
    journal: JournalChanges = field(default_factory=JournalChanges)
    events: list[_Values] = field(default_factory=list)
    writes: list[Callable[[Transaction], Awaitable[object]]] = field(default_factory=list)
    is_awaited: bool = False
    committed: asyncio.Event = field(default_factory=asyncio.Event)


@cache
def _columns_of(row_type: type[Table]) -> tuple[list[str], list[str]]:
    """Return the names of its columns, and of those in its primary key."""
    table = inspect(row_type).local_table
    return list(table.columns.keys()), [column.key for column in table.primary_key]


@through_outages
async def take_lease(
    services: Services, work_id: str, *conditions: ColumnElement[bool]
) -> "Recorder[WorkRow] | None":
    """Become the work's one writer. Return None if it has ended, or fails the conditions."""
    query = (
        update(WorkRow)
        .where(WorkRow.id == work_id, WorkRow.status.in_(ACTIVE_STATUSES), *conditions)
        .values(
            status=RunStatus.RUNNING,
            lease=WorkRow.lease + 1,
            starts_without_progress=WorkRow.starts_without_progress + 1,
            started_at=func.coalesce(WorkRow.started_at, now()),
        )
        .returning(WorkRow.id)
    )
    async with services.database.write() as db:
        if await db.scalar(query) is None:
            return None
        return Recorder(services, await db.get_one(WorkRow, work_id))


class Recorder(Generic[AnyWork]):
    def __init__(self, services: Services, row: AnyWork) -> None:
        self.row = row
        """The work as it will be once everything handed over is committed."""
        self._services = services
        self._open = _Changes()
        self._closed: deque[_Changes] = deque()
        self._pending = asyncio.Event()
        self._awaited = asyncio.Event()

    def change(self, **values: Any) -> None:
        """Set columns of the work's own row."""
        for name, value in values.items():
            setattr(self.row, name, value)
        self._changes().work.update(values)

    def save(self, row: Table) -> None:
        """Insert or replace a row, as it stands now. Only the last of several saves is written."""
        columns, key = _columns_of(type(row))
        # A new row has all its values at hand, and the ORM's way to them is ten times as slow.
        read = vars(row).get if inspect(row).transient else partial(getattr, row)
        values = {name: read(name) for name in columns}
        self._changes().rows[type(row)][tuple(values[name] for name in key)] = values

    @property
    def journal_changes(self) -> JournalChanges:
        """What the next commit will do to the journal."""
        return self._changes().journal

    def add_hold(self, line: _Values) -> None:
        """Add a line to the bill, for a call that is about to be sent."""
        self._changes().holds.append(line)
        self.change(spend=self.row.spend + Spend(unconfirmed_cost_usd=line["unconfirmed_cost_usd"]))

    def settle(self, settlement: Settlement) -> None:
        self._changes().settlements.append(settlement)
        self.change(
            spend=self.row.spend + settlement.spend,
            simulated=self.row.simulated or settlement.simulated,
        )
        if settlement.reply:
            self.change(starts_without_progress=0)

    def emit(self, event: WorkEvent) -> None:
        row, number = self.row, self.row.last_event + 1
        numbered = event.model_copy(
            update={"run_id": row.id, "number": number, "simulated": row.simulated}
        )
        data = numbered.model_dump_json()
        self._changes().events.append(
            {"work_id": row.id, "number": number, "type": event.type_name(), "data": data}
        )
        self.change(last_event=number)  # Last, so that an event that fails leaves no gap.

    def add_write(self, write: Callable[[Transaction], Awaitable[object]]) -> None:
        """Run `write` in the transaction of what has just been handed over."""
        self._changes().writes.append(write)

    async def commit(self) -> None:
        """Wait until all that was handed over is stored. `keep_writing` must be running."""
        changes = self._changes()
        changes.is_awaited = True
        self._awaited.set()
        await changes.committed.wait()

    async def keep_writing(self) -> None:
        """Commit changes until cancelled. Raise LeaseLost if another worker has the work."""
        while True:
            await self._pending.wait()
            if not self._open.is_awaited:
                await Watch(self._awaited).wait(_LINGER_SECONDS)
            self._awaited.clear()
            self._pending.clear()
            self._closed.append(self._open)
            self._open = _Changes()
            await self._write_closed()
            await Watch(self._awaited).wait(_REST_SECONDS)

    async def salvage_calls(self) -> None:
        """Store what each call came to before a crash, whatever else cannot be stored."""
        try:
            # These are whole, and their write was only cut short. The open ones may be half made.
            await self._write_closed()
        except Exception:
            log.exception("run.unstorable")
        unwritten = (*self._closed, self._open)
        if settlements := [each for changes in unwritten for each in changes.settlements]:
            await self._write_settlements_alone(settlements)

    def _changes(self) -> _Changes:
        self._pending.set()
        return self._open

    @property
    def _leased(self) -> ColumnElement[bool]:
        return (WorkRow.id == self.row.id) & (WorkRow.lease == self.row.lease)

    async def _write_closed(self) -> None:
        while self._closed:
            await self._write(self._closed[0])
            self.row.revision += 1
            self._closed.popleft().committed.set()

    @through_outages
    async def _write(self, changes: _Changes) -> None:
        async with self._services.database.write() as db:
            with brief_statements():
                if not await self._advance(db, changes):
                    return  # An earlier try committed just as the connection broke.
                await self._write_rows(db, changes)
            for write in changes.writes:
                await write(db)

    async def _advance(self, db: Transaction, changes: _Changes) -> bool:
        """Bring the work's own row to its next revision. Return False if it has that already."""
        row, columns = self.row, inspect(type(self.row)).columns
        values = {columns[name].key: value for name, value in changes.work.items()}
        values |= {"revision": row.revision + 1}
        values |= {"its_id": row.id, "its_lease": row.lease, "its_revision": row.revision}
        if (await (await db.connection()).execute(_ADVANCE, values)).rowcount:
            return True
        if await db.scalar(select(WorkRow.id).where(self._leased)) is None:
            raise LeaseLost
        return False

    async def _write_rows(self, db: Transaction, changes: _Changes) -> None:
        row, connection = self.row, await db.connection()
        if row.owner_id and any(each.reply for each in changes.settlements):
            # A step's progress is its owner's too.
            owner = update(WorkRow).where(
                WorkRow.id == row.owner_id, WorkRow.starts_without_progress > 0
            )
            await connection.execute(owner.values(starts_without_progress=0))
        await write_lines(connection, changes.holds, changes.settlements)
        await changes.journal.write(connection, row.id)
        for table, rows in changes.rows.items():
            await connection.execute(db.replace(table), list(rows.values()))
        if changes.events:
            await connection.execute(_ADD_EVENTS, changes.events)
            await self._services.signals.send(db, events_topic(row.id))

    @through_outages
    async def _write_settlements_alone(self, settlements: Sequence[Settlement]) -> None:
        """Add them to the stored spend. Ours may count a step that was never stored."""
        async with self._services.database.write() as db:
            stored = await db.scalar(select(WorkRow).where(self._leased).with_for_update())
            if stored is None:
                raise LeaseLost
            for settlement in settlements:
                if await settle_if_open(await db.connection(), settlement):
                    stored.spend += settlement.spend
                    stored.simulated |= settlement.simulated
