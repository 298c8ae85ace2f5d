"""Giving the room of deleted rows back to the disk."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

import structlog
from sqlalchemy import select, text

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

    async def run(script: str) -> None:
        # For its turn alone: a script cannot run inside a transaction.
        async with database.write():
            await asyncio.to_thread(_run_script, path, script)

    async with database.read() as db:
        free_pages = await db.scalar(text("PRAGMA freelist_count"))
        shrinks_in_steps = await db.scalar(text("PRAGMA auto_vacuum")) == _INCREMENTAL
    if not free_pages:
        return 0
    try:
        if shrinks_in_steps:
            for _ in range(0, free_pages, _PAGES_AT_ONCE):
                await run(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})")
        elif may_rewrite and await _is_idle(database):
            await run("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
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


def _run_script(path: Path, script: str) -> None:
    # With `execute`, an incremental vacuum would stop after one page.
    with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as connection:
        connection.executescript(script)


def _size_on_disk(path: Path) -> int:
    files = (path, path.with_name(f"{path.name}-wal"))
    return sum(file.stat().st_size for file in files if file.exists())
