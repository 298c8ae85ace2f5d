"""Bringing the schema up to date."""

import sys
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from pgqueuer import Queries
from sqlalchemy import (
    Column,
    Connection,
    MetaData,
    PrimaryKeyConstraint,
    String,
    Table,
    insert,
    inspect,
    select,
)

from skillgrid.kit.bundled import bundled_folder
from skillgrid.kit.problems import Conflict
from skillgrid.storage.database import Database

# Alembic is slow to import, and most starts have nothing to migrate.
if TYPE_CHECKING:
    from alembic.config import Config

_ADVISORY_LOCK = int.from_bytes(b"skillgrd")
_VERSION = Table(
    "alembic_version",
    MetaData(),
    Column("version_num", String(32)),
    PrimaryKeyConstraint("version_num", name="alembic_version_pkc"),
)


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(stdout=sys.stdout, attributes={"connection": connection})
    config.set_main_option("script_location", str(bundled_folder("migrations")).replace("%", "%%"))
    return config


async def migrate(database: Database, create_tables: Callable[[Connection], None]) -> None:
    """Apply the missing migrations. Processes that start together take turns, under a lock.

    A new database gets today's tables at once, which spares a first command loading Alembic.
    """
    async with AsyncExitStack() as stack:
        if database.postgres_dsn:
            guard = await database.connect_to_postgres()
            stack.push_async_callback(guard.close)
            await guard.execute("SELECT pg_advisory_lock($1)", _ADVISORY_LOCK)
            await Queries.from_asyncpg_connection(guard).upgrade()
        async with database.writing_engine.begin() as connection:
            await connection.run_sync(_bring_up_to_date, create_tables)


def _bring_up_to_date(connection: Connection, create_tables: Callable[[Connection], None]) -> None:
    if not inspect(connection).has_table(_VERSION.name):
        create_tables(connection)
        _VERSION.create(connection)
        connection.execute(insert(_VERSION).values(version_num=_latest_revision()))
    elif connection.scalar(select(_VERSION)) != _latest_revision():
        _upgrade(connection)


def _latest_revision() -> str:
    """Each migration's file starts with its revision, and those are numbered in order."""
    files = (bundled_folder("migrations") / "versions").glob("*.py")
    return max(file.name.partition("_")[0] for file in files)


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.util import CommandError

    try:
        command.upgrade(alembic_config(connection), "head")
    except CommandError as error:
        detail = f"The database comes from a newer Skillgrid, so upgrade this one. ({error})"
        raise Conflict("database_too_new", detail) from None
