"""Connections and transactions, on Postgres or on SQLite in the data folder."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

import asyncpg
from pydantic_core import from_json
from sqlalchemy import URL, Connection, Insert, event, func, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, AsyncSession, create_async_engine

from skillgrid.kit.problems import Invalid
from skillgrid.storage.columns import Table
from skillgrid.storage.postgres_reserve import PostgresReserve
from skillgrid.storage.reserve import Reserve
from skillgrid.storage.sqlite_driver import SqliteConnection
from skillgrid.storage.sqlite_reserve import SqliteReserve

_CONNECT_TIMEOUT_SECONDS = 10
_POSTGRES_SCHEMES = ("postgres", "postgresql", "postgresql+asyncpg")
# SQLSTATE classes: connection lost or timed out, deadlock, out of resources, shutting down.
_TRANSIENT_STATES = ("08", "25P03", "40", "53", "57")
_TRANSIENT_SQLITE_ERRORS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_BUSY")
_OPTIONS = {"hide_parameters": True, "json_deserializer": from_json}


class Transaction(AsyncSession):
    def after_commit(self, action: Callable[[], Awaitable[object]]) -> None:
        self.info.setdefault("after_commit", []).append(action)

    @property
    def on_postgres(self) -> bool:
        return self.get_bind().dialect.name == "postgresql"

    def upsert(self, table: type[Table]) -> postgresql.Insert | sqlite.Insert:
        """Return an INSERT that takes ON CONFLICT."""
        return postgresql.insert(table) if self.on_postgres else sqlite.insert(table)

    def replace(self, table: type[Table]) -> Insert:
        """Return an INSERT that overwrites any row with the same primary key."""
        return _replacing(table, self.on_postgres)


@cache  # Building it takes longer than running it.
def _replacing(table: type[Table], on_postgres: bool) -> Insert:
    new = postgresql.insert(table) if on_postgres else sqlite.insert(table)
    values: dict[str, Any] = dict(new.excluded)
    for column in new.table.columns:
        if column.info.get("written_once"):  # Postgres would otherwise store a long one again.
            values[column.key] = func.coalesce(column, new.excluded[column.key])
    return new.on_conflict_do_update(index_elements=new.table.primary_key, set_=values)


class Database:
    def __init__(self, url: str | None, data_dir: Path) -> None:
        self.postgres_dsn = _postgres_dsn(url) if url else None
        self.engine: AsyncEngine
        self.reserve: Reserve
        self._write_turn: AbstractAsyncContextManager[Any]
        if self.postgres_dsn:
            self.engine = create_async_engine(
                "postgresql+asyncpg://",
                async_creator=self.connect_to_postgres,
                pool_pre_ping=True,
                pool_size=10,
                # A read gains nothing from a transaction, and saves two round trips without one.
                isolation_level="AUTOCOMMIT",
                **_OPTIONS,
            )
            self.writing_engine = self.engine.execution_options(isolation_level="READ COMMITTED")
            self._write_turn = nullcontext()
            self.reserve = PostgresReserve(self.engine, self.writing_engine)
        else:
            path = data_dir / "skillgrid.db"
            self.reserve = SqliteReserve(path)
            self.engine = _sqlite_engine(path, self.reserve)
            # SQLite takes one writer. Queueing here is fair; its own busy-waiting is not.
            self._write_turn = asyncio.Lock()
            self.writing_engine = self.engine.execution_options(writing=True)

    async def connect_to_postgres(self) -> "asyncpg.Connection[asyncpg.Record]":
        # asyncpg reads the URL itself, so `sslmode` and its kin mean what they do in libpq.
        connection = await asyncpg.connect(self.postgres_dsn, timeout=_CONNECT_TIMEOUT_SECONDS)
        # A frozen process must not hold its locks for ever. Poolers refuse these at start-up.
        await connection.execute(
            "SET idle_in_transaction_session_timeout = '10s'; SET timezone = 'UTC';"
            # A plan kept from when a table was small would read all of it for each row written.
            " SET plan_cache_mode = force_custom_plan;"
            " SELECT set_config('application_name', 'skillgrid', false)"
            " WHERE current_setting('application_name') = ''"
        )
        return connection

    def read(self) -> AsyncSession:
        return AsyncSession(self.engine, expire_on_commit=False)

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Transaction]:
        try:
            async with (
                self._write_turn,
                Transaction(self.writing_engine, expire_on_commit=False) as db,
                db.begin(),
            ):
                yield db
        except (DBAPIError, asyncpg.PostgresError) as error:
            await self.reserve.release_if_full(error)
            raise
        for action in db.info.get("after_commit", ()):
            await action()


async def driver_connection(connection: AsyncConnection) -> "asyncpg.Connection[asyncpg.Record]":
    raw = await connection.get_raw_connection()
    return cast("asyncpg.Connection[asyncpg.Record]", raw.driver_connection)


def is_outage(error: BaseException) -> bool:
    """Return whether the same statement could work once the database is back."""
    if isinstance(error, sqlite3.OperationalError):
        return error.sqlite_errorname.startswith(_TRANSIENT_SQLITE_ERRORS)
    if isinstance(error, DBAPIError):
        cause = error.orig and (error.orig.__cause__ or error.orig)
        return error.connection_invalidated or (cause is not None and is_outage(cause))
    if isinstance(error, asyncpg.PostgresError):
        return str(getattr(error, "sqlstate", "")).startswith(_TRANSIENT_STATES)
    if isinstance(error, asyncpg.InterfaceError):
        return not isinstance(error, ValueError)
    # asyncpg raises the first if a shutdown notice comes between two steps of a statement.
    return isinstance(error, asyncpg.InternalClientError | OSError | PoolTimeout)


def _postgres_dsn(url: str) -> str:
    try:
        scheme = make_url(url).drivername
    except (ArgumentError, ValueError):
        scheme = None
    if scheme not in _POSTGRES_SCHEMES:
        raise Invalid(
            "invalid_setting",
            "SKILLGRID_DATABASE_URL must look like postgresql://user:password@host/database."
            " For SQLite leave it unset, and choose the folder with SKILLGRID_DATA_DIR.",
        )
    return "postgresql://" + url.partition("://")[2]


def _sqlite_engine(path: Path, reserve: SqliteReserve) -> AsyncEngine:
    url = URL.create("sqlite+aiosqlite", database=str(path))
    connect = partial(SqliteConnection, path.absolute())
    engine = create_async_engine(url, async_creator=connect, **_OPTIONS)

    @event.listens_for(engine.sync_engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        cursor = connection.cursor()
        cursor.execute("PRAGMA page_count")
        if cursor.fetchall()[0][0] == 0:  # Only a new file takes this without being rewritten.
            cursor.execute("PRAGMA auto_vacuum = INCREMENTAL")
        # With less than FULL, a power cut could take a call that was sent off the bill.
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            cursor.execute(f"PRAGMA {pragma}")
        # On a full disk, deleting must not write each page again, nor need the temporary folder.
        for pragma in ("secure_delete = FAST", "temp_store = MEMORY"):
            cursor.execute(f"PRAGMA {pragma}")
        cursor.execute(f"PRAGMA wal_autocheckpoint = {reserve.log_pages}")
        cursor.close()

    event.listen(engine.sync_engine, "engine_disposed", lambda _engine: reserve.close())

    @event.listens_for(engine.sync_engine, "begin")
    def begin(connection: Connection) -> None:
        # Left to itself, the driver would run schema changes outside the transaction. A writer
        # takes the lock first, as the operator's commands write from another process.
        if connection.get_execution_options().get("writing"):
            connection.exec_driver_sql("BEGIN IMMEDIATE")

    return engine
