"""Giving the room of deleted rows back to the disk."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

import structlog
from sqlalchemy import select

from skillgrid.kit.terms import ACTIVE_STATUSES
from skillgrid.storage.database import Database
from skillgrid.work.tables import WorkRow

log = structlog.get_logger(__name__)

_PAGES_AT_ONCE = 1000
_BUSY_SECONDS = 1
_INCREMENTAL = 2


async def shrink_sqlite(database: Database, *, may_rewrite: bool) -> int:
    """Return how many bytes were given back.

    A file from an earlier release cannot shrink in steps until it has been rewritten once.
    That holds up every writer, so it takes `may_rewrite` and a server with no work under way.
    """
    path = Path(database.engine.url.database or "")
    before = _size_on_disk(path)

    async def run(*statements: str) -> int:
        # For its turn alone: these cannot run inside a transaction.
        async with database.write():
            return await asyncio.to_thread(_run, path, statements)

    try:
        free_pages = await run("PRAGMA freelist_count")
        if await run("PRAGMA auto_vacuum") == _INCREMENTAL:
            for _ in range(0, free_pages, _PAGES_AT_ONCE):
                await run(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})")
        elif free_pages and may_rewrite and await _is_idle(database):
            await run("PRAGMA auto_vacuum = INCREMENTAL", "VACUUM")
        if free_pages:
            await run("PRAGMA wal_checkpoint(TRUNCATE)")
    except sqlite3.OperationalError as error:
        # The disk may be too full for it. The room is still there for new rows.
        log.warning("database.not_shrunk", error=str(error))
    return max(0, before - _size_on_disk(path))


async def vacuum_postgres(database: Database) -> None:
    """Let new rows take the room at once, without waiting for autovacuum. It blocks nobody."""
    async with database.engine.connect() as connection:
        await connection.exec_driver_sql(
            "VACUUM (SKIP_LOCKED) runs, run_cases, trials, events, replies, deliveries, blobs"
        )


async def _is_idle(database: Database) -> bool:
    active = select(WorkRow.id).where(WorkRow.status.in_(ACTIVE_STATUSES)).limit(1)
    async with database.read() as db:
        return await db.scalar(active) is None


def _run(path: Path, statements: tuple[str, ...]) -> int:
    """Return the first value that the last statement gives, or 0."""
    with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)) as connection:
        results = [connection.execute(statement).fetchall() for statement in statements]
    return next((value for row in results[-1] for value in row), 0)


def _size_on_disk(path: Path) -> int:
    files = (path, path.with_name(f"{path.name}-wal"))
    return sum(file.stat().st_size for file in files if file.exists())
