"""Bringing the schema up to date."""

from contextlib import AsyncExitStack

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from pgqueuer import Queries
from sqlalchemy import Connection

from skillgrid.kit.bundled import bundled_folder
from skillgrid.kit.problems import Conflict
from skillgrid.storage.database import Database

_ADVISORY_LOCK = int.from_bytes(b"skillgrd")


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(bundled_folder("migrations")).replace("%", "%%"))
    return config


async def migrate(database: Database) -> None:
    """Apply the missing migrations. Processes that start together take turns, under a lock."""
    async with AsyncExitStack() as stack:
        if database.postgres_dsn:
            guard = await database.connect_to_postgres()
            stack.push_async_callback(guard.close)
            await guard.execute("SELECT pg_advisory_lock($1)", _ADVISORY_LOCK)
            await Queries.from_asyncpg_connection(guard).upgrade()
        async with database.writing_engine.begin() as connection:
            await connection.run_sync(_upgrade)


def _upgrade(connection: Connection) -> None:
    try:
        command.upgrade(alembic_config(connection), "head")
    except CommandError as error:
        detail = f"The database comes from a newer Skillgrid, so upgrade this one. ({error})"
        raise Conflict("database_too_new", detail) from None
