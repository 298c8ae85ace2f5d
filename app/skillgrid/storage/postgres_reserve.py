"""The reserve on Postgres: a table of nearly empty pages. Every process sees when it is dropped."""

from sqlalchemy import text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncEngine

from skillgrid.storage.reserve import Reserve, is_disk_full

_PAGES = 1024
_PAGE_BYTES = 8192
_ADVISORY_LOCK = int.from_bytes(b"sgrdroom")
# Not `to_regclass`, whose cache can miss a table that was made during the transaction.
_IS_HELD = text(
    "SELECT true FROM pg_class WHERE relname = 'disk_reserve' AND pg_table_is_visible(oid)"
)
# One such row fills a tenth of a page, which keeps the table small in the log and in a dump.
_CREATE = """
    CREATE TABLE {name} WITH (fillfactor = 10, autovacuum_enabled = false)
    AS SELECT repeat(' ', 420) AS filler FROM generate_series(1, {pages})
"""


class PostgresReserve(Reserve):
    def __init__(self, engine: AsyncEngine, writing_engine: AsyncEngine) -> None:
        super().__init__()
        self._engine = engine
        self._writing_engine = writing_engine

    @property
    def needed_bytes(self) -> int:
        return _PAGES * _PAGE_BYTES * 3 // 2

    async def look(self) -> None:
        async with self._turn:
            if not (self.spent.is_set() or await self._is_held()):
                self._note_full()

    async def _is_held(self) -> bool:
        async with self._engine.connect() as connection:
            return bool(await connection.scalar(_IS_HELD))

    async def _hold(self) -> bool:
        if await self._is_held():
            return True
        try:
            async with self._writing_engine.begin() as connection:
                await connection.execute(text(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})"))
                if await connection.scalar(_IS_HELD):
                    return True
                # Postgres does not say how much room it has, so the room beside it is tried too.
                for name, pages in (("disk_reserve", _PAGES), ("disk_probe", _PAGES // 2)):
                    await connection.execute(text(_CREATE.format(name=name, pages=pages)))
                await connection.execute(text("DROP TABLE disk_probe"))
        except DBAPIError as error:
            if not is_disk_full(error):
                raise
            return False
        return True

    async def _release(self) -> None:
        async with self._engine.connect() as connection:
            await connection.execute(text("DROP TABLE IF EXISTS disk_reserve"))
