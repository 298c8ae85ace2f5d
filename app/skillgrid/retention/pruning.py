"""A prune of one project. Each transaction is small, so that no other writer waits for long."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import structlog
from sqlalchemy import ColumnElement, Delete, delete, select, true, tuple_

from skillgrid.kit.terms import ACTIVE_STATUSES
from skillgrid.kit.text import count
from skillgrid.projects.store import lock_project
from skillgrid.retention import rows
from skillgrid.retention.deleting import delete_work
from skillgrid.retention.expiry import Expiry, find_expired, pinned_runs
from skillgrid.retention.rows import IS_PASSING_EVENT, WorkTable, in_groups
from skillgrid.retention.schemas import PruneReport, Removal, Retention
from skillgrid.runs.blobs import is_unused
from skillgrid.runs.tables import BlobRow, RunRow, TrialRow
from skillgrid.services import Services
from skillgrid.storage.database import Transaction
from skillgrid.storage.outages import once_more_if_disk_is_full
from skillgrid.webhooks.tables import DeliveryRow
from skillgrid.work.journal_changes import JOURNAL_TABLES
from skillgrid.work.tables import EventRow, WorkRow

log = structlog.get_logger(__name__)

_ROWS_AT_ONCE = 500
_BLOBS_AT_ONCE = 10


async def prune(
    services: Services, project_id: str, retention: Retention, as_of: datetime, *, dry_run: bool
) -> PruneReport:
    pruning = _Pruning(services, project_id, as_of, dry_run)
    # Results go first, so that nothing of theirs is counted twice.
    results, expiry = await pruning.results(retention.results_days)
    events = await pruning.rows_of_work(EventRow, IS_PASSING_EVENT, retention.events_days)
    journals = Removal()
    for table in JOURNAL_TABLES:
        journals += await pruning.rows_of_work(table, true(), retention.journals_days)
    report = PruneReport(
        dry_run=dry_run,
        as_of=as_of,
        retention=retention,
        events=events,
        journals=journals,
        deliveries=await pruning.deliveries(retention.deliveries_days),
        results=results,
        files=await pruning.files(),
        result_ids=list(pruning.removed),
        kept=dict(expiry.kept),
        warnings=_warnings(list(pruning.removed)),
    )
    if report.total.count and not dry_run:
        parts = {name: part.count for name, part in report if isinstance(part, Removal)}
        log.info("project.pruned", project_id=project_id, **parts)
    return report


def _warnings(result_ids: list[str]) -> list[str]:
    if not (runs := sum(work_id.startswith("run_") for work_id in result_ids)):
        return []
    return [
        f"Suites' histories lose {count(runs, 'run')}, and may show fewer versions. A removed run"
        " cannot be reused, regraded or compared, and estimates cannot learn from it."
    ]


@dataclass
class _Pruning:
    services: Services
    project_id: str
    as_of: datetime
    dry_run: bool
    removed: dict[str, None] = field(default_factory=dict)
    """The ids of the work that has gone, or would have, in order."""

    async def results(self, days: float | None) -> tuple[Removal, Expiry]:
        if days is None:
            return Removal(), Expiry()
        total = Removal()
        while True:
            async with self.services.database.read() as db:
                expiry = await find_expired(
                    db, self.project_id, self._before(days), self.services.settings
                )
            total += await self._measure_work(expiry.ids)
            if not (left := await self._delete_all(expiry)):
                return total, expiry
            total -= await self._measure_work(left)

    async def _measure_work(self, ids: Iterable[str]) -> Removal:
        async with self.services.database.read() as db:
            return sum([await rows.measure_work(db, some) for some in in_groups(ids)], Removal())

    async def _delete_all(self, expiry: Expiry) -> set[str]:
        """Stop if any of the work has come into use, and return the ids of what is left."""
        left = set(expiry.ids)
        for group in expiry.groups:
            if not self.dry_run and not await self._delete(group, left):
                break
            self.removed |= dict.fromkeys(group)
            left.difference_update(group)
        return left

    @once_more_if_disk_is_full
    async def _delete(self, group: list[str], expired: set[str]) -> bool:
        """Delete some work, unless what may go must be worked out again."""
        async with self.services.database.write() as db:
            await lock_project(db, self.project_id)
            if expired & await self._in_use(db, group):
                return False
            await delete_work(db, group)
        return True

    async def _in_use(self, db: Transaction, group: list[str]) -> set[str | None]:
        """Return work that may have been taken up since it was found to have expired."""
        in_use = set(await db.scalars(pinned_runs(self.project_id)))
        active = select(WorkRow.parent_id, WorkRow.reference_run_id).where(
            WorkRow.project_id == self.project_id, WorkRow.status.in_(ACTIVE_STATUSES)
        )
        in_use.update(work_id for row in await db.execute(active) for work_id in row)
        named = select(RunRow.id).filter_by(named_as_reference=True).where(RunRow.id.in_(group))
        in_use.update(await db.scalars(named))
        # Locked, as a review does not wait for the project.
        trials = select(TrialRow.run_id, TrialRow.review.is_not(None))
        trials = trials.where(TrialRow.run_id.in_(group)).with_for_update()
        return in_use | {run_id for run_id, reviewed in await db.execute(trials) if reviewed}

    async def rows_of_work(
        self, table: WorkTable, which: ColumnElement[bool], days: float | None
    ) -> Removal:
        if days is None:
            return Removal()
        database, total = self.services.database, Removal()
        async with database.read() as db:
            found = await rows.ended_work_with(
                db, self.project_id, self._before(days), table, which
            )
        key = list(table.__table__.primary_key)
        for ids in in_groups(work_id for work_id in found if work_id not in self.removed):
            where = (table.work_id.in_(ids), which)
            async with database.read() as db:
                removal = await rows.measure(db, table, *where)
            total += removal
            some = select(*key).where(*where).limit(_ROWS_AT_ONCE).correlate(None)
            for _ in range(0, removal.count, _ROWS_AT_ONCE):
                await self._execute(delete(table).where(tuple_(*key).in_(some)))
        return total

    async def deliveries(self, days: float | None) -> Removal:
        if days is None:
            return Removal()
        database, total = self.services.database, Removal()
        async with database.read() as db:
            found = await rows.old_deliveries(db, self.project_id, self._before(days), self.removed)
        for ids in in_groups(found):
            async with database.read() as db:
                total += await rows.measure(db, DeliveryRow, DeliveryRow.id.in_(ids))
            await self._execute(delete(DeliveryRow).where(DeliveryRow.id.in_(ids)))
        return total

    async def files(self) -> Removal:
        database, total = self.services.database, Removal()
        async with database.read() as db:
            found = await rows.unused_blobs(db, self.project_id, self.removed)
        for digests in in_groups(found, _BLOBS_AT_ONCE):
            where = (BlobRow.project_id == self.project_id, BlobRow.digest.in_(digests))
            async with database.read() as db:
                total += await rows.measure(db, BlobRow, *where)
            # A trial may have written the same file just now.
            await self._execute(delete(BlobRow).where(*where, is_unused(self.project_id)))
        return total

    def _before(self, days: float) -> datetime:
        return self.as_of - timedelta(days=days)

    @once_more_if_disk_is_full
    async def _execute(self, deletion: Delete) -> None:
        if not self.dry_run:
            async with self.services.database.write() as db:
                await lock_project(db, self.project_id)
                await db.execute(deletion.execution_options(synchronize_session=False))
