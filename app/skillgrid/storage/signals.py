"""Signals: hints, sent on commit, that something changed. They reach every process.

A signal can be lost while the database is away, so whoever waits for one also looks for
themselves now and then.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import func, select

from skillgrid.storage.database import Database, Transaction
from skillgrid.storage.outages import through_outages

_CHANNEL = "skillgrid"
_PING_SECONDS = 10


class Signals:
    def __init__(self, database: Database, queue_channel: str) -> None:
        self._database = database
        self._queue_channel = queue_channel
        self._watchers: defaultdict[str, set[asyncio.Event]] = defaultdict(set)
        self.listening = False
        self.queue_listeners: list[Callable[[str], None]] = []
        """PgQueuer's, so that they are reconnected along with ours."""

    async def send(self, db: Transaction, topic: str) -> None:
        async def deliver_here() -> None:
            self._deliver(topic)

        if db.on_postgres:
            await db.execute(select(func.pg_notify(_CHANNEL, topic)))
        else:
            db.after_commit(deliver_here)

    @contextmanager
    def watch(self, topic: str) -> Iterator["Watch"]:
        """Watch a topic. Do so before reading, or a change committed in between is missed."""
        signalled = asyncio.Event()
        self._watchers[topic].add(signalled)
        try:
            yield Watch(signalled)
        finally:
            self._watchers[topic].discard(signalled)
            if not self._watchers[topic]:
                del self._watchers[topic]

    def wake_all(self) -> None:
        for topic in self._watchers:
            self._deliver(topic)

    def _deliver(self, topic: str) -> None:
        for signalled in self._watchers.get(topic, ()):
            signalled.set()

    @through_outages
    async def listen(self) -> None:
        """Relay Postgres's notifications until cancelled."""

        def relay(_connection: object, _pid: int, channel: str, payload: object) -> None:
            for deliver in [self._deliver] if channel == _CHANNEL else self.queue_listeners:
                deliver(str(payload))

        closed = asyncio.Event()
        connection = await self._database.connect_to_postgres()
        try:
            connection.add_termination_listener(lambda _: closed.set())
            await connection.add_listener(_CHANNEL, relay)
            await connection.add_listener(self._queue_channel, relay)
            self.listening = True
            self.wake_all()
            while True:
                await Watch(closed).wait(_PING_SECONDS)
                await connection.execute("SELECT 1", timeout=_PING_SECONDS)
        finally:
            self.listening = False
            connection.terminate()


class Watch:
    def __init__(self, signalled: asyncio.Event) -> None:
        self._signalled = signalled

    async def wait(self, at_most_seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(at_most_seconds):
                await self._signalled.wait()
        self._signalled.clear()
