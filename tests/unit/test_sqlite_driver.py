"""Which thread a statement runs in."""

import asyncio
import threading

from skillgrid.storage.sqlite_driver import SqliteConnection, brief_statements


def test_only_brief_statements_within_a_transaction_run_on_the_loop(tmp_path):
    on_loop = []

    def note(_cursor):
        on_loop.append(threading.current_thread() is threading.main_thread())

    async def use():
        async with SqliteConnection(tmp_path / "tea.db") as connection:
            with brief_statements():
                await connection.with_cursor(note)  # It might have to wait for the lock.
                await connection.cursor().execute("BEGIN IMMEDIATE")
                await connection.with_cursor(note)
            await connection.with_cursor(note)

    asyncio.run(use())

    assert on_loop == [False, True, False]
