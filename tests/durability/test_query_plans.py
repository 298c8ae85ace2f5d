"""Postgres's plans for what a run writes, as its tables grow."""

import asyncio

from sqlalchemy import text

from skillgrid.storage.database import Database

ADD = text("INSERT INTO lines SELECT n, false FROM generate_series(0 + :first, 0 + :last) AS n")
SETTLE = text("UPDATE lines SET answered = true WHERE id = :id")
SCANNED = text("SELECT seq_tup_read FROM pg_stat_xact_user_tables WHERE relname = 'lines'")


def test_a_table_that_was_analysed_while_small_is_not_scanned_once_it_has_grown(
    postgres_url, tmp_path
):
    async def rows_scanned_to_settle_one():
        database = Database(postgres_url, tmp_path)
        try:
            async with database.write() as db:
                await db.execute(text("CREATE TABLE lines (id int PRIMARY KEY, answered bool)"))
                await db.execute(ADD, {"first": 1, "last": 10})
                await db.execute(text("ANALYZE lines"))
                # Left to itself, Postgres keeps a statement's plan from its sixth use on.
                await db.execute(SETTLE, [{"id": number} for number in range(1, 11)])
                await db.execute(ADD, {"first": 11, "last": 5000})
                before = await db.scalar(SCANNED)
                await db.execute(SETTLE, {"id": 5000})
                return before, await db.scalar(SCANNED) - before
        finally:
            await database.engine.dispose()

    while_small, once_grown = asyncio.run(rows_scanned_to_settle_one())

    assert (while_small > 0, once_grown) == (True, 0)
