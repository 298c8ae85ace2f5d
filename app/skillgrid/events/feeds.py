"""Following the events of a run or a job: stored ones first, then live.

All the readers of a run in one process share one Feed, so an event costs one query however many
are reading. Nobody holds a database connection while waiting.
"""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import structlog
from sqlalchemy import bindparam, select

from skillgrid.kit import metrics
from skillgrid.services import Services
from skillgrid.storage.outages import through_outages
from skillgrid.work.store import events_topic
from skillgrid.work.tables import EventRow, WorkRow

log = structlog.get_logger(__name__)

_PAGE = 500
_LOOK_SECONDS = 3
# A run commits before each call, and a read after each commit would hold its calls up. So once a
# feed has shown itself to be busy, it rests between reads.
_READS_WITHOUT_REST = 25
_REST_SECONDS = 0.075
_NEXT_PAGE = (
    select(EventRow.number, EventRow.type, EventRow.data)
    .where(EventRow.work_id == bindparam("work_id"), EventRow.number > bindparam("after"))
    .order_by(EventRow.number)
    .limit(bindparam("most"))
)


class StoredEvent(NamedTuple):
    number: int
    type: str
    data: str


@dataclass
class _Feed:
    latest: int
    recent: deque[StoredEvent] = field(default_factory=lambda: deque(maxlen=_PAGE))
    grew: asyncio.Event = field(default_factory=asyncio.Event)
    closed: bool = False
    readers: int = 0

    def wake_readers(self) -> None:
        self.grew.set()
        self.grew = asyncio.Event()


class Feeds:
    def __init__(self, services: Services, tasks: asyncio.TaskGroup) -> None:
        self._services = services
        self._tasks = tasks
        self._feeds: dict[str, _Feed] = {}
        self.readers: Counter[str] = Counter()
        """How many are reading, by project."""

    async def follow(
        self, work: WorkRow, after: int
    ) -> AsyncGenerator[Sequence[StoredEvent], None]:
        """Yield events several at a time, until the last one or until the process stops.

        While there are none, yield an empty list every few seconds, so that the reader can leave.
        """
        if not (feed := self._feeds.get(work.id)):
            feed = _Feed(work.last_event, closed=work.status.ended)
            if not feed.closed:
                self._feeds[work.id] = feed
                self._tasks.create_task(self._fill(work.id, feed))
        self._count(work, feed, +1)
        try:
            while (behind := feed.latest - after) > 0 or not feed.closed:
                if behind <= 0:
                    await feed.grew.wait()
                    if feed.latest <= after:
                        yield []
                    continue
                if behind <= len(feed.recent):
                    events: Sequence[StoredEvent] = list(
                        islice(feed.recent, len(feed.recent) - behind, None)
                    )
                # Shielded: a reader that leaves mid-query would take the connection with it.
                elif not (events := await asyncio.shield(self._read(work.id, after))):
                    return  # The run was deleted.
                yield events
                after = events[-1].number
        finally:
            self._count(work, feed, -1)

    def _count(self, work: WorkRow, feed: _Feed, readers: int) -> None:
        feed.readers += readers
        self.readers[work.project_id] += readers
        metrics.OPEN_STREAMS.inc(readers)

    async def _fill(self, work_id: str, feed: _Feed) -> None:
        stopping, reads = self._services.stopping, 0
        try:
            with self._services.signals.watch(events_topic(work_id)) as watch:
                while feed.readers and not stopping.is_set():
                    if events := await self._read(work_id, feed.latest):
                        feed.recent.extend(events)
                        feed.latest = events[-1].number
                        feed.wake_readers()
                        if events[-1].type == "run.finished":
                            return
                    elif await self._gone(work_id):
                        return
                    else:
                        feed.wake_readers()
                    reads += 1
                    if len(events) < _PAGE:
                        if reads > _READS_WITHOUT_REST:
                            await asyncio.sleep(_REST_SECONDS)
                        await watch.wait(_LOOK_SECONDS)
        except Exception:
            # Its readers will reconnect, and the other runs' feeds must go on.
            log.exception("feed.crashed", run_id=work_id)
        finally:
            del self._feeds[work_id]
            feed.closed = True
            feed.wake_readers()

    @through_outages
    async def _gone(self, work_id: str) -> bool:
        async with self._services.database.read() as db:
            return await db.scalar(select(WorkRow.id).filter_by(id=work_id)) is None

    @through_outages
    async def _read(self, work_id: str, after: int) -> Sequence[StoredEvent]:
        page = {"work_id": work_id, "after": after, "most": _PAGE}
        async with self._services.database.engine.connect() as connection:
            return [StoredEvent(*row) for row in await connection.execute(_NEXT_PAGE, page)]
