"""aiosqlite, with one trip to its thread for each statement.

Left to itself it makes five for a read: to open a cursor, execute, fetch, close and roll back.
Each costs more than most statements do.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any, Self

import aiosqlite

_BUSY_SECONDS = 30
_is_brief = ContextVar("is_brief", default=False)


@contextmanager
def brief_statements() -> Iterator[None]:
    """Run the block's statements on the event loop, once their transaction has the lock.

    They must touch few rows. On a busy loop each trip to the thread waits behind all other tasks.
    Taking the lock and committing can block, and are still left to the thread.
    """
    token = _is_brief.set(True)
    try:
        yield
    finally:
        _is_brief.reset(token)


class SqliteConnection(aiosqlite.Connection):
    def __init__(self, path: Path) -> None:
        connect = partial(
            sqlite3.connect,
            path,
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        super().__init__(connect, iter_chunk_size=64)
        # A connection that was left open must not keep the process from ending.
        self._thread.daemon = True

    def cursor(self) -> Any:
        return _Cursor(self)

    async def rollback(self) -> None:
        if self.in_transaction:
            await super().rollback()

    async def with_cursor(self, use: Callable[[sqlite3.Cursor], None]) -> None:
        def run() -> None:
            with closing(self._conn.cursor()) as cursor:
                use(cursor)

        if _is_brief.get() and self.in_transaction:
            run()
        else:
            await self._execute(run)  # type: ignore[no-untyped-call]


class _Cursor:
    """What SQLAlchemy needs of a cursor. It holds a statement's whole result, and nothing open."""

    def __init__(self, connection: SqliteConnection) -> None:
        self._connection = connection
        self._rows: list[Any] = []
        self.description: Any = None
        self.rowcount = -1
        self.lastrowid: int | None = None

    async def __aenter__(self) -> Self:
        return self

    async def execute(self, sql: str, parameters: Any = ()) -> None:
        await self._connection.with_cursor(lambda own: self._keep(own.execute(sql, parameters)))

    async def executemany(self, sql: str, parameters: Any) -> None:
        await self._connection.with_cursor(lambda own: self._keep(own.executemany(sql, parameters)))

    async def fetchall(self) -> list[Any]:
        rows, self._rows = self._rows, []
        return rows

    async def close(self) -> None:
        pass

    def _keep(self, cursor: sqlite3.Cursor) -> None:
        self._rows = cursor.fetchall()
        self.description = cursor.description
        self.rowcount = cursor.rowcount
        self.lastrowid = cursor.lastrowid
