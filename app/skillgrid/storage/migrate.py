"""Bringing the schema up to date."""

import sys
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from pgqueuer import Queries
from sqlalchemy import Connection, inspect, text

from skillgrid.kit.bundled import bundled_folder
from skillgrid.kit.problems import Conflict
from skillgrid.storage.database import Database

# Alembic is slow to import, and most starts have nothing to migrate.
if TYPE_CHECKING:
    from alembic.config import Config

_ADVISORY_LOCK = int.from_bytes(b"skillgrd")


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(stdout=sys.stdout, attributes={"connection": connection})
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
            if not await connection.run_sync(_is_up_to_date):
                await connection.run_sync(_upgrade)


def _is_up_to_date(connection: Connection) -> bool:
    """Each migration's file starts with its revision, and those are numbered in order."""
    if not inspect(connection).has_table("alembic_version"):
        return False
    files = (bundled_folder("migrations") / "versions").glob("*.py")
    latest = max(file.name.partition("_")[0] for file in files)
    applied: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return applied == latest


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.util import CommandError

    try:
        command.upgrade(alembic_config(connection), "head")
    except CommandError as error:
        detail = f"The database comes from a newer Skillgrid, so upgrade this one. ({error})"
        raise Conflict("database_too_new", detail) from None
