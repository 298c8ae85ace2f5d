"""A process that froze in the middle of a statement does not keep its locks."""

import asyncio

import asyncpg

from skillgrid.storage.database import Database
from skillgrid.storage.frozen import end_frozen_connections


async def freeze_with_lock(connection, number):
    await connection.execute(f"BEGIN; SELECT pg_advisory_xact_lock({number})")
    await connection.prepare("SELECT 1")  # Postgres then waits for the rest of the statement.


def test_only_our_own_connection_that_holds_another_up_is_ended(postgres_url, tmp_path):
    async def main():
        database = Database(postgres_url, tmp_path)
        frozen, harmless, *heirs = [await database.connect_to_postgres() for _ in range(4)]
        foreign = await asyncpg.connect(postgres_url)
        for number, connection in enumerate((frozen, foreign, harmless)):
            await freeze_with_lock(connection, number)
        freed, held_up = (
            asyncio.create_task(heir.execute(f"SELECT pg_advisory_xact_lock({number})"))
            for number, heir in enumerate(heirs)
        )
        async with asyncio.timeout(30):
            while not freed.done():
                await end_frozen_connections(database, seconds=0)
        alive = [await each.execute("COMMIT") for each in (harmless, foreign)]
        await held_up
        for connection in (frozen, harmless, foreign, *heirs):
            connection.terminate()
        await database.engine.dispose()
        return freed.result(), alive

    assert asyncio.run(main()) == ("SELECT 1", ["COMMIT", "COMMIT"])
